import subprocess
import sys

import pytest

from evidence_ladder.languages import parse
from tests.languages.reading import by_name, symbols


@pytest.mark.parametrize(
    ("path", "text", "symbol"),
    [
        ("a.py", "x = = 1\ndef take(): pass\n", "take"),
        ("a.py", "def odd():\n    f(1 2,\n      3)\ndef take(): pass\n", "take"),
        ("a.ts", "class A {\n  static accessor a = 0\n  take() {}\n}\n", "A.take"),
        ("a.go", "package a\nfunc (s S) M[T any]() {}\nfunc take() {}\n", "take"),
        ("A.java", "class A {\n  A() { f(); super(); }\n  void take() {}\n}\n", "A.take"),
        ("a.rs", "fn f(a: Box<dyn 'static + Send>) {}\nfn take() {}\n", "take"),
        ("a.rb", 'def no = raise A, "no"\ndef take\nend\n', "take"),
    ],
)
def test_what_a_grammar_refuses_spoils_no_other_definition(path, text, symbol):
    assert symbol in symbols(path, text)


def test_only_the_test_that_holds_such_syntax_is_not_judged():
    tests = by_name("test_a.py", "def test_a():\n    x = = 1\ndef test_b():\n    pass\n")
    assert (tests["test_a"].unread, tests["test_a"].hollow) == ("line 2: invalid syntax", False)
    assert (tests["test_b"].unread, tests["test_b"].hollow) == ("", True)


def test_the_tree_still_holds_the_text_that_was_refused():
    assert "= = 1" in parse("a.py", b"x = = 1\n").root.first.text


@pytest.mark.skipif(sys.platform != "linux", reason="needs RLIMIT_AS")
def test_too_little_memory_for_a_tree_is_an_error_and_no_crash():
    program = (
        "import resource; from evidence_ladder.languages import parse\n"
        "resource.setrlimit(resource.RLIMIT_AS, (400 << 20,) * 2)\n"
        "parse('big.py', b'x = [1, 2]\\n' * 500_000)"
    )
    ran = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert ran.returncode == 1
    assert "too little memory to parse big.py" in ran.stderr
