"""A guard that is dropped from a law's code, though no test checked it."""

import pytest

from evidence_ladder.change.diff import Diff, Versions
from tests.changes.test_amendments import amend, merge

FRAMES = {
    "py": "def take(n):\n    %s\n    return n\n",
    "ts": "function take(n) {\n  %s\n  return n\n}\n",
    "go": "package a\nfunc Take(n int) (int, error) {\n%s\nreturn n, nil\n}\n",
    "java": "class A { int take(int n) {\n%s\nreturn n;\n} }\n",
    "rb": "def take(n)\n  %s\n  n\nend\n",
    "rs": "fn take(n: u8) -> R {\n%s\nOk(n)\n}\n",
}
GUARD = "if n > 9: raise Short(n)"


@pytest.mark.parametrize(
    ("ending", "before", "after", "is_dropped"),
    [
        ("py", GUARD, "", True),
        ("ts", "if (n > 9) throw new Short(n)", "if (n > 9) return ''", True),
        ("go", 'if n > 9 { return 0, errors.New("short") }', "", True),
        ("go", "if n > 9 { return 0, ErrShort }", "", True),
        ("java", "if (n > 9) throw new Short();", "", True),
        ("rb", "raise Short if n > 9", "", True),
        ("rs", "if n > 9 { return Err(Short); }", "", True),
        ("py", GUARD, "require_at_most(n, 9)", False),
        ("py", GUARD, "if n > 9: raise Oversell(n)", False),
        ("py", f"{GUARD}\n    if n < 0: raise Low(n)", "if n > 9 or n < 0: raise Short(n)", False),
        ("py", "if n > 9: raise NotImplementedError", "", False),
        ("go", 'if err := log(); err != nil { return 0, fmt.Errorf("%w", err) }', "", False),
    ],
)
def test_a_refusal_is_dropped_if_nothing_may_do_its_work(ending, before, after, is_dropped):
    old, new = ((FRAMES[ending] % body).encode() for body in (before, after))
    diff = Diff([Versions(f"a.{ending}", old, f"a.{ending}", new)])
    assert any(function.dropped_refusal for function in diff.functions) is is_dropped


def test_it_needs_a_test_or_an_amendment(repo):
    guard = "    if stock is None:\n        raise TypeError(stock)\n"
    repo.edit("src/stock.py", "    if quantity", f"{guard}    if quantity")
    repo.write(".github/CODEOWNERS", "* @shop/stock\n")
    merge(repo)
    repo.edit("src/stock.py", guard, "")
    repo.test()
    assert "raise TypeError(stock)" in repo.judge().finding("untested-change", "error")["detail"]
    amend(repo)
    assert repo.judge().status == 0
