import pytest

from evidence_ladder.manifest import load_manifest
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.store.runs import RUNS, stored_reports

UNIT = f"{RUNS}/suite-unit"


@pytest.fixture
def stored(project):
    """What the first version left of shard 1/1."""
    project.copy("tests/store/fixtures/run-version-1")
    (project.root / ".evidence-ladder").mkdir()
    (project.root / "runs").rename(project.root / RUNS)

    def read():
        tree = WorkTree(project.root)
        return stored_reports(tree, load_manifest(tree))

    return read


def test_version_1_records_open(stored):
    assert stored().junit == ((f"{UNIT}/junit.xml", "L2"),)


def test_docs_and_laws_may_change_after_the_run(project, stored):
    project.write("README.md", "# Shop")
    project.edit("laws.yaml", "S3", "S2")
    assert stored()


@pytest.mark.parametrize(
    ("path", "old", "new", "said"),
    [
        ("test.sh", "test_a", "test_b", "the sources have changed"),
        ("laws.yaml", "sh test.sh", "bash test.sh", "its definition has changed"),
        ("laws.yaml", "unit", "other", "no report of suite `other`"),
        (f"{UNIT}/run.json", '"junit.xml"', '"../junit.xml"', "inside the suite's folder"),
        (f"{UNIT}/run.json", '"version": 1', '"version": 2', "needs a newer evidence-ladder"),
        (f"{UNIT}/run.json", "}", "", "not valid JSON"),
    ],
)
def test_stale_or_damaged_reports_are_refused(project, stored, path, old, new, said):
    project.edit(path, old, new)
    with pytest.raises(UnusableInput, match=said):
        stored()
    assert project.cli("check").status == 2


def test_shards_that_ran_the_same_suite_are_refused(project, stored):
    """One's pass may have replaced the other's failure."""
    text = project.read(f"{RUNS}/shard-1-of-1.json")
    (project.root / RUNS / "shard-1-of-1.json").unlink()
    for number in (1, 2):
        project.write(f"{RUNS}/shard-{number}-of-2.json", text)
    with pytest.raises(UnusableInput, match="both ran suite `unit`"):
        stored()
