"""A change to many files is read in another order than a small one, with the same result."""

from collections import Counter

import pytest

from evidence_ladder.change.diff import MANY_FILES
from evidence_ladder.model.test_changes import Harm
from evidence_ladder.syntax import parsing
from tests.changes.weakened.edits import compared, edited, project

TESTS = """
    import pytest
    from stock import reserve

    @pytest.fixture
    def shelf():
        shelf = Shelf()
        shelf.put("tea")
        return shelf

    def check_left(left):
        assert left < 4

    def test_takes():
        assert reserve(5, 2) == 3

    def test_by_a_helper():
        check_left(reserve(5, 2))

    def test_shelf(shelf):
        assert shelf.count() > 0
    """
PROJECT = project("tests/test_stock.py", {"tests/test_stock.py": TESTS})
OTHERS = {
    f"tests/test_other_{n}.py": f"def test_{n}():\n    assert other({n}) == 'old'\n"
    for n in range(MANY_FILES)
}


@pytest.mark.parametrize(
    ("old", "new", "harms"),
    [
        ("== 3", "== 4", [Harm.CHANGED]),
        ("left < 4", "left < 40", [Harm.LOOSENED]),
        ('    shelf.put("tea")\n', "", [Harm.LOST_SET_UP]),
        ("def test_takes", "def takes", [Harm.DELETED]),
        ("== 3\n", "== 3\n    assert reserve(5, 5) == 0\n", []),
        ("    shelf = Shelf()\n", "    print()\n    shelf = Shelf()\n", []),
    ],
)
def test_other_files_do_not_alter_what_is_found(old, new, harms):
    small = compared(PROJECT, edited(PROJECT, old, new))
    large = compared(PROJECT | OTHERS, edited(PROJECT | OTHERS, old, new, "'old'", "'new'"))
    assert [edit.harm for edit in large.edits.get("LAW-stock", ())] == harms
    assert (large.edits, large.edited) == (small.edits, small.edited)


def test_files_that_guard_no_law_are_parsed_once(monkeypatch):
    parses, parse = Counter(), parsing._parse_within_budget

    def counted(data, parser):
        parses[data] += 1
        return parse(data, parser)

    monkeypatch.setattr(parsing, "_parse_within_budget", counted)
    before = PROJECT | OTHERS | {"tests/test_last.py": "def test_last(): assert 'old'\n"}
    compared(before, edited(before, "'old'", "'new'"))
    assert len(parses) > 2 * MANY_FILES
    assert set(parses.values()) == {1}
