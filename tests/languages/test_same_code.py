"""The quick comparison of two versions never takes other code for the same."""

import random
import re
from contextlib import suppress

import pytest

from evidence_ladder.languages.source import SourceFile
from evidence_ladder.syntax.nodes import Unparsable
from evidence_ladder.syntax.same_code import surely_same_code

SOURCES = {
    "a.py": (
        "from a import b\nfrom c import d\nclass A:\n    def f(x, y):\n        if not x: y = -x\n"
        "        z = g('a b', f'{x = }', x[1,], (y,)) - -1\n        return z * (x + y)\n"
    ),
    "a.tsx": (
        "import a from 'a'\nfunction f(x) {\n  g(/a b/, `c ${x} d`, <p>e f</p>, x + +y);\n"
        "  return (x - 1) * 2\n}\n"
    ),
    "a.go": "package a\nfunc f(x int) int {\n\tg(' ', `a b`, x - -1)\n\treturn (x + 1) * 2\n}\n",
    "A.java": "class A { int f(int x) {\n  g(' ', \"a b\", (Shop s) -> x - -1);\n  return x; } }\n",
    "a.rs": "fn f(x: i32) -> i32 {\n    g(' ', \"a b\", x - -1);\n    (x + 1) * 2\n}\n",
    "a.rb": "def f(x)\n  g(%q(a b), %w(c d), :e, x - 1)\n  h -1\n  (x + 1) * 2\nend\n",
}


def is_surely_same(path, old, new):
    old, new = (SourceFile(path, text.encode()) for text in (old, new))
    return surely_same_code(old.grammar, old.tree, new.tree)


def statements(path, text):
    return [(found.tokens, found.parent) for found in SourceFile(path, text.encode()).statements]


def respelled(text, chance):
    """Add or take away a space, a line break or a mark, or put one name for another."""
    piece = chance.choice(list(re.finditer(r"\w+|.|\n", text)))
    new = chance.choice(["", "a", *(piece[0] + added for added in " " * 6 + "\n,;")])
    return text[: piece.start()] + new + text[piece.end() :]


@pytest.mark.parametrize("path", SOURCES)
def test_what_is_surely_the_same_has_the_same_statements(path):
    old, chance, answers = SOURCES[path], random.Random(1), set()
    for _ in range(250):
        new = respelled(old, chance)
        with suppress(Unparsable):
            answers.add(is_same := is_surely_same(path, old, new))
            assert not is_same or statements(path, old) == statements(path, new), new
    assert answers == {True, False}


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.py", "x = f('a',\n  b*2,)\n", 'x = (f("a", b * 2))  # twice\n'),
        ("a.ts", "const a = f('a',[1,2,])\n", 'const a = f("a", [1, 2]);\n'),
        ("A.java", "class A{int f(){return 1+2;}}", "class A {\n int f() { return 1 + 2; }\n}"),
    ],
)
def test_what_a_formatter_does_is_plain_to_see(path, old, new):
    assert is_surely_same(path, old, new)


def test_a_name_from_another_module_is_other_code():
    assert not is_surely_same("a.py", "from a import b\n", "from c import b\n")
