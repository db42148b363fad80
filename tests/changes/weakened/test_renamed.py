"""Tests that follow the code's new names and shapes, and check what they did."""

import re

import pytest

from tests.changes.weakened.edits import (
    ALTERED,
    LOOSENED,
    LOSS,
    QUIET,
    compared,
    edited,
    outcome,
    project,
)
from tests.changes.weakened.test_stand_ins import with_body
from tests.languages.reading import around

CODE = {"py": "a.py", "go": "a.go", "rb": "lib/a.rb", "rs": "src/b.rs", "js": "a.ts"}
CHECKS = {
    "py": "assert f()",
    "js": "expect(f()).toBe(1)",
    "rb": "expect(f).to eq(1)",
    "go": "assert.True(t, F())",
    "rs": "assert!(f());",
}
IMPORTS = {"py": "from a import *\n", "rb": "require_relative '../lib/a'\n"}


def with_code(ending, code, body):
    path, text = around(ending, body)
    files = project(path, {path: IMPORTS.get(ending, "") + text, CODE[ending]: code})
    return edited(files, "severity: S1,", f"severity: S1, files: [{CODE[ending]}],")


@pytest.mark.parametrize(
    ("ending", "code", "body"),
    [
        ("go", 'package a\nvar ErrDry = errors.New("x")\n', "require.ErrorIs(t, F(), ErrDry)"),
        ("rs", "pub enum Fault { Full, Dry }\n", "assert_eq!(f(), Err(Fault::Dry));"),
        ("js", "export enum Level {\n  Dry,\n}\n", "expect(f()).toBe(Level.Dry)"),
    ],
)
def test_a_constant_may_be_renamed_but_not_swapped(ending, code, body):
    before = with_code(ending, code, body)
    after = edited(before, "Dry", "Empty")
    assert outcome(before, after) == QUIET
    assert outcome(before, after | {CODE[ending]: code}) == ALTERED


def test_another_error_of_the_language_is_no_new_name():
    before = with_code("py", "def f():\n    raise KeyError\n", "with raises(KeyError):\n    f()")
    assert outcome(before, edited(before, "KeyError", "TypeError")) == ALTERED


@pytest.mark.parametrize(
    ("ending", "code", "body", "narrower"),
    [
        (
            "rb",
            "module A\n  class Dry < Short; end\nend\n",
            "expect { f }.to raise_error(Short)",
            "A::Dry",
        ),
        ("rb", "Dry = Class.new(Short)\n", "expect { f }.to raise_error(Short)", "Dry"),
        (
            "go",
            'package a\nvar Dry = fmt.Errorf("dry: %w", Short)\n',
            "require.ErrorIs(t, F(), Short)",
            "Dry",
        ),
    ],
)
def test_an_error_may_get_narrower_but_not_wider(ending, code, body, narrower):
    before = with_code(ending, code, body)
    after = with_code(ending, code, body.replace("Short", narrower))
    assert outcome(before, after) == QUIET
    assert outcome(after, before) != QUIET


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (
            "test_a.py",
            "@parametrize('n', [param(1, id='few')])\ndef test_a(n):\n    assert f(n) == 3\n",
        ),
        ("a.test.ts", "it.each([['few', 1]])('%s', (name, n) => { expect(f(n)).toBe(3) })"),
        (
            "a.test.ts",
            "it.each([{ name: 'few', n: 1 }])('$name', (c) => { expect(f(c.n)).toBe(3) })",
        ),
        (
            "a_test.go",
            "package a\nfunc TestA(t *testing.T) {\n"
            'for _, c := range []struct{ name string; n int }{{"few", 1}} {\n'
            "if f(c.n) != 3 { t.Error(c.name) }\n}\n}\n",
        ),
        (
            "a_test.go",
            "package a\ntype other struct{ text string }\n"
            "type row struct {\nname string\nn int\n}\n"
            'func TestA(t *testing.T) {\nfor _, c := range []row{{"few", 1}} {\n'
            "got := f(c.n)\nif got != 3 { t.Error(c.name) }\n}\n}\n",
        ),
        (
            "test_a.py",
            "class Row(NamedTuple):\n    name: str\n    n: int\n"
            '@pytest.mark.parametrize("c", [Row("few", 1)])\n'
            "def test_a(c):\n    assert f(c.n) == 3\n",
        ),
        (
            "ATest.java",
            "class ATest {\nrecord Row(String name, int n) {}\n@Test void a() {\n"
            'for (Row c : List.of(new Row("few", 1), new Row("many", 9)))\n'
            "assertEquals(3, f(c.n));\n}\n}\n",
        ),
    ],
)
def test_a_row_may_get_another_title_unless_that_is_an_input(path, text):
    before = project(path, {path: text})
    assert outcome(before, edited(before, "few", "some")) == QUIET
    if "name" in text:
        before[path] = re.sub(r"f\((c\.)?n\)", r"f(\1name)", text)
        assert outcome(before, edited(before, "few", "some")) == ALTERED


@pytest.mark.parametrize(("inlined", "expected"), [("n - 1", ALTERED), ("n + 1", LOSS)])
def test_a_private_helper_may_be_inlined_and_take_its_test_along(inlined, expected):
    helper, test = "def _less(x):\n    return x - 1\n", "def test_b():\n    assert _less(5) == 4\n"
    before = with_code("py", f"{helper}def f(n):\n    return 2 * _less(n)\n", "assert f(3) == 4")
    before["test_a.py"] += f"\n{test}"
    after = edited(before, helper, "", test, "", "_less(n)", f"({inlined})")
    assert outcome(before, after) == expected


@pytest.mark.parametrize(
    ("ending", "code", "mock"),
    [
        ("py", "def f(): pass\n", "sys.modules['a'] = Fake()"),
        ("js", "export function f() {}\n", "vi.doMock(import('./a'), () => ({}))"),
        ("rb", "class A\n  def due; end\nend\n", "allow(bill).to receive_messages(due: 3)"),
        ("rb", "class A\n  def initialize; end\nend\n", "allow(A).to receive(:new)"),
    ],
)
def test_more_ways_to_mock_the_laws_code(ending, code, mock):
    check = CHECKS[ending]
    before, after = with_code(ending, code, check), with_code(ending, code, f"{mock}\n{check}")
    assert outcome(before, after | {CODE[ending]: f"{code}x = 1\n"}) == LOOSENED


@pytest.mark.parametrize(
    ("ending", "step"),
    [
        ("rs", 'yard.park("red")?;'),
        ("rs", 'let _ = yard.park("red");'),
        ("go", '_ = yard.Park("red")'),
        ("rb", "yard << 'red'"),
        ("py", "del yard.buses[0]"),
        ("js", "yard.size++"),
    ],
)
def test_a_statement_of_set_up_is_one_however_its_result_is_dropped(ending, step):
    check = CHECKS[ending]
    assert outcome(with_body(ending, f"{step}\n{check}"), with_body(ending, check)) == ALTERED


def test_an_example_is_followed_by_its_values_when_it_is_renamed_and_edited():
    example = 'func ExampleOpen() {\nfmt.Println(Open("door", 3))\n// Output: open\n}\n'
    before = project("a_test.go", {"a_test.go": f"package a\n{example}"})
    after = edited(before, "ExampleOpen", "ExampleUnlock", '"door", 3', 'Key{"door", 3}')
    assert [test.now for test in compared(before, after).all_edited] == [
        ("a_test.go", ("ExampleUnlock",))
    ]


def test_a_format_may_quote_a_value_by_itself():
    check = 'assert.Equal(t, fmt.Sprintf(`no "%s" here`, key), Find(key))'
    before = project(
        "a_test.go", {"a_test.go": f"package a\nfunc TestA(t *testing.T) {{\n{check}\n}}\n"}
    )
    assert outcome(before, edited(before, '`no "%s" here`', '"no %q here"')) == QUIET
    assert outcome(before, edited(before, '`no "%s" here`', '"no %s here"')) == ALTERED


def test_every_call_of_a_helper_counts_in_a_long_test():
    calls = "".join(f"    costs({n})\n" for n in range(300))
    text = f"def costs(n):\n    assert f(n) == 3\ndef test_a():\n{calls}"
    before = project("test_a.py", {"test_a.py": text})
    assert outcome(before, edited(before, "    costs(290)\n", "")) == LOSS
