"""What a test hands to a helper, or declares for itself, is part of what it checks."""

import pytest

from tests.changes.weakened.edits import ALTERED, LOSS, QUIET, edited, outcome, project

ROWS = "{F(1), 3}, {F(2), 6}, {F(3), 9}"
LOOP = '{ for _, c := range cases { if c.got != c.want { t.Error("no") } } }'


def go(helper, body):
    text = f"package a\n{helper}\nfunc TestA(t *testing.T) {{\n{body}\n}}\n"
    return project("a_test.go", {"a_test.go": text})


def one_file(path, text):
    return project(path, {path: text})


TABLES = {
    "an argument in Go": (
        go(f"func run(t *testing.T, cases list) {LOOP}", f"run(t, list{{{ROWS}}})"),
        "{F(2), 6}, ",
    ),
    "a receiver": (
        go(f"func (cases list) validate(t *testing.T) {LOOP}", f"list{{{ROWS}}}.validate(t)"),
        "{F(2), 6}, ",
    ),
    "a receiver in a variable": (
        go(f"func (cases list) run(t *testing.T) {LOOP}", f"all := list{{{ROWS}}}\nall.run(t)"),
        "{F(2), 6}, ",
    ),
    "the last arguments": (
        go(f"func run(t *testing.T, cases ...row) {LOOP}", "run(t, row{F(2), 6}, row{F(3), 9})"),
        "row{F(2), 6}, ",
    ),
    "Python": (
        one_file(
            "test_a.py",
            "def run(cases):\n    for n, price in cases:\n        assert f(n) == price\n"
            "def test_a():\n    run([(1, 3), (2, 6), (3, 9)])\n",
        ),
        "(2, 6), ",
    ),
    "JavaScript": (
        one_file(
            "a.test.js",
            "function run(cases) { cases.forEach(([n, price]) => expect(f(n)).toBe(price)) }\n"
            "it('a', () => { run([[1, 3], [2, 6], [3, 9]]) })\n",
        ),
        "[2, 6], ",
    ),
    "Ruby": (
        one_file(
            "a_spec.rb",
            "def run(cases)\n  cases.each { |n, price| expect(f(n)).to eq(price) }\nend\n"
            "it 'a' do\n  run([[1, 3], [2, 6], [3, 9]])\nend\n",
        ),
        "[2, 6], ",
    ),
}


@pytest.mark.parametrize(("before", "row"), TABLES.values(), ids=TABLES)
def test_a_table_that_a_helper_loops_over_has_rows(before, row):
    assert outcome(before, edited(before, row, "")) == LOSS
    assert outcome(before, edited(before, "6", "7")) == ALTERED
    assert (
        outcome(before, edited(before, row, row.replace("2", "4").replace("6", "8") + row)) == QUIET
    )


NO_ERROR = "func ok(t *testing.T, err error) { if err != nil { t.Fatal(err) } }"


def test_a_helper_that_is_given_the_error_checks_it():
    before = go(NO_ERROR, "ok(t, Open(1))\nok(t, Open(2))")
    assert outcome(before, edited(before, "ok(t, Open(2))", "_ = Open(2)")) == LOSS


def test_that_check_may_go_with_the_error():
    before = go(NO_ERROR, "n, err := Open(1)\nok(t, err)\nif n != 3 { t.Fail() }")
    assert outcome(before, edited(before, "n, err :=", "n :=", "ok(t, err)\n", "")) == QUIET


DOOR = 'type door struct {\nKey string `env:"KEY,required"`\n}'
MODEL = "def test_a():\n    class Door(Model):\n        key = Field('required')\n"


@pytest.mark.parametrize(
    "before",
    [
        go("", f"{DOOR}\nif Parse(&door{{}}) == nil {{ t.Fail() }}"),
        one_file("test_a.py", f"{MODEL}    assert not parse(Door)\n"),
    ],
)
def test_a_value_in_a_tests_own_type_is_an_input(before):
    assert outcome(before, edited(before, "required", "optional")) == ALTERED


def test_such_a_type_may_grow_or_move_out():
    check = "if Parse(&door{}) == nil { t.Fail() }"
    before = go("", f"{DOOR}\n{check}")
    assert outcome(before, edited(before, "Key", 'Bell int `env:"BELL"`\nKey')) == QUIET
    assert outcome(before, go(DOOR, check)) == QUIET
