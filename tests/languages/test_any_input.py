"""What holds of every reader, whatever it is given."""

import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evidence_ladder.languages import code_lines, outline
from evidence_ladder.snapshot import Snapshot
from evidence_ladder.testcode import OneFile, read_tests

SAMPLES = {
    "test_a.py": (
        'class TestA(B):\n    # LAW-a 在庫\n    def test_a(self):\n        """Doc."""\n'
        '        assert f"{a!r:>{b}}"\n\n    def test_b(self): f()\n'
    ),
    "a.test.tsx": (
        'describe("d", () => {\n  // LAW-a 在庫\n  it.each([1])(`a ${b}\\u00e9`, (t) => {\n'
        "    expect(<p>a</p>).toThrow();\n  });\n});\nexport const f = () => 1;\n"
    ),
    "a_test.go": (
        'package a\n// LAW-a 在庫\nfunc TestA(t *testing.T) {\n\tt.Run("a\\n", func(t *testing.T) {'
        "\n\t\tif err == nil { t.Fail() }\n\t})\n}\nfunc (s *S) TestB() {}\n"
    ),
    "ATest.java": (
        'class A extends B {\n  /** LAW-a 在庫 */\n  @Test @DisplayName("a")\n'
        "  void a() { assertThat(1).isOne(); }\n}\n"
    ),
    "a.rs": (
        "impl A { fn f() {} }\n#[cfg(test)]\nmod t {\n  /// LAW-a 在庫\n  #[test]\n"
        '  fn a() { assert_eq!(f("é"), Err(1)); }\n}\n'
    ),
    "a_spec.rb": (
        'describe A, :b do\n  # LAW-a 在庫\n  it "a #{b}" do\n'
        "    expect { f }.to raise_error\n  rescue\n  end\nend\n"
    ),
}
SAVED_AS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-unmarked": lambda text: text.encode("utf-16-be"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "no-last-newline": lambda text: text.rstrip().encode(),
}


def everything(path, data):
    return read_tests(path, data), outline(path, data), code_lines(path, data)


@pytest.mark.parametrize("path", SAMPLES)
@pytest.mark.parametrize("form", SAVED_AS)
def test_a_source_reads_the_same_however_it_was_saved(path, form):
    """On Windows as anywhere else."""
    clean = everything(path, SAMPLES[path].encode())
    assert "LAW-a 在庫" in clean[0].tests[0].notes
    assert everything(path, SAVED_AS[form](SAMPLES[path])) == clean


@pytest.mark.parametrize("path", SAMPLES)
def test_a_legacy_encoding_costs_only_the_letters_beyond_ascii(path):
    source = read_tests(path, SAMPLES[path].replace("在庫", "é").encode("latin-1"))
    assert "LAW-a \ufffd" in source.tests[0].notes


@pytest.mark.parametrize("path", SAMPLES)
def test_a_source_that_does_not_parse_is_unread_and_says_nothing_else(path):
    """Nothing is made out from the part that parsed."""
    text = SAMPLES[path] + ")\n"
    source, shape, _ = everything(path, text.encode())
    assert (source.tests, source.unread) == ((), f"line {len(text.splitlines())}: invalid syntax")
    assert shape[:3] == ({}, True, source.unread)


def test_another_language_is_unread_with_the_ones_that_are_read():
    assert "only in Python, JavaScript" in read_tests("ATest.kt", b"fn a() {}").unread


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", "def test_a(): assert " + "[" * 2000 + "f()" + "]" * 2000),
        ("a.js", 'describe("a", () => {' * 2000 + "})" * 2000),
        ("A.java", "class A {" * 2000 + "}" * 2000),
    ],
    ids=["python", "javascript", "java"],
)
def test_endless_nesting_is_unread(path, text):
    snapshot = Snapshot(OneFile(path, text.encode()))
    reasons = [test.judgement.unread for test in snapshot.tests(path)]
    assert (reasons or [snapshot.test_files.source(path).unread]) == ["it is nested too deeply"]


def test_a_source_that_would_take_quadratic_time_is_given_up_on():
    assert read_tests("a.js", b"/* " * 100_000).unread == "it takes too much work to parse"


@st.composite
def damaged(draw):
    path = draw(st.sampled_from(sorted(SAMPLES)))
    data = SAMPLES[path].encode()
    marks = st.sampled_from([b"", b'"', b"'''", b"`", b"/*", b"//", b"#", b"\\", b"\n", b"(", b"}"])
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(data)))
        end = start + draw(st.integers(0, 12))
        data = data[:start] + draw(marks | st.binary(max_size=3)) + data[end:]
    return path, data


@settings(max_examples=150)
@given(damaged())
def test_any_damage_gives_tests_within_the_file_or_a_reason(sample):
    path, data = sample
    source, shape, lines = everything(path, data)
    tests = source.tests
    spans = [test.span for test in tests] + [one for all_ in shape.symbols.values() for one in all_]
    assert not (source.unread and source.tests)
    assert all(test.line in test.span for test in tests)
    assert all(1 <= span.start < span.stop <= len(lines) + 1 for span in spans)


def test_a_grammar_is_imported_only_when_one_of_its_files_is_parsed():
    program = (
        "import sys; from evidence_ladder.testcode import read_tests\n"
        "read_tests('a_test.go', b'')\n"
        "print(*(name for name in sys.modules if name.startswith(('tree_sitter_', 'pygments'))))"
    )
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert {name.partition(".")[0] for name in loaded} == {"tree_sitter_go"}
