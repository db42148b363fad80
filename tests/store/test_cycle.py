from datetime import UTC, datetime

import pytest

from evidence_ladder.model.cycle import NEW_CYCLE, Cycle, Green, LastStep, RedTest
from evidence_ladder.model.records import replace
from evidence_ladder.repo.files import CYCLE_FILE
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.store.cycle import read_cycle, write_cycle
from tests.support.tools import REPOSITORY

VERSION_1 = (REPOSITORY / "tests/store/fixtures/cycle-version-1.json").read_text()
OLD, NEW = ({"tests/test_a.py": (f"tests.test_a::test_{n}",)} for n in ("old", "new"))
CYCLE = Cycle(
    last=LastStep("green", "PARTIAL", "FAILURE", "fix", OLD, NEW),
    red_since=datetime(2027, 1, 31, 12, tzinfo=UTC),
    seen_red=True,
    failures_in_a_row=1,
    green=Green("tests", OLD, {"tests/__snapshots__/test_a.ambr": "0f"}),
)
RED = {"tests/test_a.py": {"test_new": RedTest(NEW, {"0f": "assert left(1) == 0"})}}
PASSING = {"tests/test_a.py": {"tests.test_a::test_old": "1e"}}


def test_a_version_1_cycle_opens(project):
    project.write(CYCLE_FILE, VERSION_1)
    assert read_cycle(WorkTree(project.root)) == CYCLE


@pytest.mark.parametrize(
    "cycle", [NEW_CYCLE, CYCLE, replace(CYCLE, red_by_file=RED, passing_by_file=PASSING)]
)
def test_what_is_written_is_read_back(project, cycle):
    write_cycle(WorkTree(project.root), cycle)
    assert read_cycle(WorkTree(project.root)) == cycle


@pytest.mark.parametrize(
    ("old", "new"), [("}", ""), ("+00:00", ""), ('"version": 1', '"version": 2'), ("true", "1")]
)
def test_a_damaged_cycle_is_refused_until_it_is_reset(project, old, new):
    project.write(CYCLE_FILE, VERSION_1.replace(old, new))
    ran = project.cli("tdd", "status")
    assert ran.status == 2
    assert "tdd reset" in ran.err
    assert project.cli("tdd", "reset").status == 0
