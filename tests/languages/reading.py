"""Reading a source that a test spells out."""

from textwrap import dedent, indent

from evidence_ladder.languages import outline
from evidence_ladder.model.source import ANY_TEXT
from evidence_ladder.snapshot import Snapshot
from evidence_ladder.testcode import OneFile


def saved(text):
    return dedent(text).removeprefix("\n").encode()


class Judged:
    """A test's description and its judgement, as one."""

    def __init__(self, test):
        vars(self).update(test.source._asdict(), **test.judgement._asdict())
        self.steps = test.source.steps


def read(path, text):
    snapshot = Snapshot(OneFile(path, saved(text)))
    tests = tuple(map(Judged, snapshot.tests(path)))
    source = snapshot.test_files.source(path)._replace(tests=tests)
    assert source.unread is None
    return source


def by_name(path, text):
    """Each test under its scopes' names and its own, with `*` for what only a run can tell."""
    return {full_name(test): test for test in read(path, text).tests}


def full_name(test, joint="/"):
    return joint.join([*(scope.name for scope in test.scopes), test.name]).replace(ANY_TEXT, "*")


def those(flag, path, text):
    return [name for name, test in by_name(path, text).items() if getattr(test, flag)]


def symbols(path, text):
    """The first and last line of each definition of each name."""
    found = outline(path, saved(text))
    assert found.unread is None
    return {name: [(one[0], one[-1]) for one in spans] for name, spans in found.symbols.items()}


_AROUND_A_BODY = {
    "py": ("test_a.py", "def test_a(self):\n", ""),
    "js": ("a.test.ts", 'test("a", async (t) => {\n', "\n})"),
    "go": ("a_test.go", "package a\nfunc TestA(t *testing.T) {\n", "\n}"),
    "java": ("ATest.java", "class A { @Test void a() {\n", "\n} }"),
    "rs": ("src/a.rs", "#[test]\nfn a() {\n", "\n}"),
    "rb": ("spec/a_spec.rb", 'it "a" do\n', "\nend"),
}


def around(ending, body):
    """The path and the text of a file whose one test has that body."""
    path, before, after = _AROUND_A_BODY[ending]
    return path, before + indent(body, "    ") + after


def with_body(ending, body):
    return read(*around(ending, body)).tests[0]
