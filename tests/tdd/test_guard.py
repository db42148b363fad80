import io
import json
from unicodedata import normalize

import pytest

from tests.support.suites import junit

LAWS = """
laws:
  LAW-seat-once: {severity: S0, files: [src/seats, "!src/seats/views.py", "lib/*.ts::book"]}
  LAW-seat-once-again: {severity: S3}
  LAW-banner: {severity: S2, files: [src/banner.py]}
"""
CODE = "src/seats/book.py"


@pytest.fixture
def guard(project):
    project.write("laws.yaml", LAWS)
    return lambda *files: project.cli("tdd", "guard", *files, "--format", "json")


@pytest.fixture
def hook(project, guard, monkeypatch):
    def call(data, *arguments):
        data = data if isinstance(data, bytes) else json.dumps(data).encode()
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data)))
        return project.cli("tdd", "guard", "--hook", *arguments)

    return call


def edit(path, **more):
    return {"tool_name": "Write", "tool_input": {"file_path": str(path), "content": ""}, **more}


@pytest.mark.parametrize(
    ("path", "status"),
    [
        *((path, 1) for path in (CODE, "./src/x/../seats/new/deep.py", "lib/seats.ts")),
        *((path, 0) for path in ("src/banner.py", "src/seats/views.py", "src/seatsx.py")),
        *((path, 0) for path in ("src/seats/README.md", "src/seats/test_a.py", "lib/a.test.ts")),
        ("../src/seats/book.py", 0),
    ],
)
def test_only_the_code_of_a_serious_law_is_guarded(guard, path, status):
    assert guard(path).status == status


def test_a_link_to_the_code_is_the_code(project, guard):
    (project.root / "other.py").symlink_to(project.write(CODE))
    assert guard("other.py").json["refusals"][0]["file"] == CODE


@pytest.mark.parametrize(
    ("path", "text", "status"),
    [
        ("tests/test_a.py", "def test_law_seat_once_holds(): ...", 0),
        ("tests/test_a.py", 'def test_a():\n    "LAW-seat-once"'.encode("utf-16"), 0),
        ("tests/test_a.py", "def test_a(note):\n    note('law', 'LAW-seat-once')", 0),
        ("tests/test_law_seat_once.py", "def test_a(): ...", 0),
        ("lib/a.test.ts", 'it("LAW-seat-once: holds", () => {})', 0),
        ("t/seats.lisp", "(test law-seat-once-holds (is (book)))", 0),
        ("src/seats.rs", "#[cfg(test)]\nmod tests {\n#[test]\nfn law_seat_once() { a() }\n}", 0),
        ("t/seats.lisp", ";; LAW-seat-once needs a test", 1),
        ("tests/test_a.py", "def test_a(): ...\n\n# LAW-seat-once needs a test\n", 1),
        ("tests/test_a.py", "def test_law_seat_once_again(): ...", 1),
        ("tests/test_law_seat_once.py", "", 1),
        ("src/seats/other.py", "def test_law_seat_once(): ...", 1),
    ],
)
def test_the_law_needs_a_test_and_not_a_mention(project, guard, path, text, status):
    project.write(path, text)
    assert guard(CODE).status == status


@pytest.mark.parametrize("selector", ["tests/test_a.py::test_b", "tests.test_a::test_b", "tests"])
def test_a_selector_counts_once_it_picks_a_test(project, guard, selector):
    project.edit("laws.yaml", "S0,", f"S0, tests: ['{selector}'],")
    project.write("tests/test_a.py")
    assert guard(CODE).status == 1
    project.write("tests/test_a.py", "def test_b(): ...")
    assert guard(CODE).status == 0


def test_a_stop_refuses_every_edit_until_it_is_reset(project, guard):
    for _ in range(3):
        project.cli("tdd", "green", "--junit", project.write("j.xml", junit(a="fail")))
    assert "tdd reset" in guard("src/banner.py").json["refusals"][0]["next"]
    project.cli("tdd", "reset")
    assert guard("src/banner.py").json == {"version": 1, "allowed": True, "refusals": []}


def test_the_hook_finds_the_project_from_any_folder(project, hook):
    project.write("docs/index.md")
    ran = hook(edit("../" + CODE, cwd=str(project.root / "docs")), "--root", "docs")
    assert (ran.status, ran.out) == (2, "")
    assert "LAW-seat-once" in ran.err
    assert hook(edit(project.root / "src/banner.py")) == (0, "", "")


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (b"", "is not JSON"),
        (b'{"tool_input": {"file_pa', "is not JSON"),
        (b"\xff\xfe\xfd", "is not JSON"),
        ([], "no path"),
        ({"tool_input": {"command": "ls"}}, "no path"),
        ({"tool_input": {"file_path": 7}}, "no path"),
    ],
)
def test_input_that_the_hook_cannot_read_is_refused_with_the_cause(hook, data, said):
    ran = hook(data)
    assert (ran.status, said in ran.err) == (2, True)


def test_a_broken_manifest_refuses_code_and_can_itself_be_fixed(project, hook):
    project.write("laws.yaml", "laws: [")
    assert [hook(edit(path)).status for path in ("src/banner.py", "laws.yaml")] == [2, 0]


def test_the_edit_that_brings_an_inline_test_passes(hook):
    def status(path, text):
        return hook({"tool_input": {"file_path": path, "new_string": text}}).status

    test = "#[test]\nfn law_seat_once_holds() {}"
    assert [status("src/seats/lib.rs", text) for text in ("fn book() {}", test)] == [2, 0]
    assert status(CODE, test) == 2


@pytest.mark.parametrize(("in_manifest", "in_edit"), [("NFC", "NFD"), ("NFD", "NFC")])
@pytest.mark.parametrize("entry", ["src/café.py", "src/café*"])
def test_accents_match_however_they_are_composed(project, guard, entry, in_manifest, in_edit):
    laws = f"laws: {{LAW-a: {{severity: S1, files: ['{entry}']}}}}"
    project.write("laws.yaml", normalize(in_manifest, laws))
    assert guard(normalize(in_edit, "src/café.py")).status == 1


@pytest.mark.parametrize("flags", [(), ("--manifest", "laws.yaml")])
def test_a_worktree_is_judged_by_its_own_manifest_and_tests(project, guard, flags):
    project.write("tests/test_a.py", "def test_law_seat_once(): ...")
    project.write("trees/task/.git", "gitdir: elsewhere")
    project.write("trees/task/laws.yaml", LAWS)
    assert (guard(CODE, *flags).status, guard(f"trees/task/{CODE}", *flags).status) == (0, 1)
    project.write("trees/task/laws.yaml", "laws: {LAW-other: {severity: S3}}")
    project.write("laws.yaml", "laws: {LAW-all: {severity: S1, files: ['**/book.py']}}")
    assert (guard(CODE, *flags).status, guard(f"trees/task/{CODE}", *flags).status) == (1, 0)


def test_an_included_manifest_is_judged_with_the_root_s_laws_and_tests(project, guard):
    project.write(
        "laws.yaml", "include: [a/laws.yaml]\nlaws: {LAW-x: {severity: S1, files: [a/x.py]}}"
    )
    project.write("a/laws.yaml", "laws: {LAW-y: {severity: S1, files: [y.py]}}")
    project.write("tests/test_a.py", "def test_law_y(): ...")
    assert (guard("a/x.py").status, guard("a/y.py").status) == (1, 0)
