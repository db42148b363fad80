import sqlite3
from contextlib import closing

import pytest
from coverage import CoverageData

from evidence_ladder.model.coverage import Tally
from evidence_ladder.model.errors import UnusableInput

TRAP = "open('imported', 'w').close()\n"


def measure(project, lines, tracers=None):
    data = CoverageData(str(project.root / ".coverage"))
    data.add_lines(lines)
    data.add_file_tracers(tracers or {})
    data.close()


def test_data_from_another_machine_is_read_against_our_sources(reports, project):
    project.write("src/a.py", "x = 1\nif x:\n    y = 2\nz = 3  # pragma: no cover\n")
    project.write("src/never.py", "x = 1\n")
    measure(project, {"/ci/src/a.py": [1, 2], "/ci/src/never.py": [], "/ci/gone.py": [1]})
    coverage = reports.unite(reports.read(".coverage"))
    assert [file.missed_lines for file in coverage.files.values()] == [[3], [1]]
    assert coverage.total == Tally(4, 2)


def test_nothing_of_the_project_is_loaded_or_changed(reports, project, monkeypatch):
    monkeypatch.chdir(project.root)
    monkeypatch.syspath_prepend(project.root)
    project.write(".coveragerc", "[run]\nplugins = plugin\n[report]\nexclude_lines = open\n")
    for path in ("plugin.py", "a.py", "page.html"):
        project.write(path, TRAP)
    measure(project, {"a.py": [1], "page.html": [1]}, {"page.html": "plugin.Tracer"})
    before = {path: path.read_bytes() for path in project.root.iterdir()}
    coverage = reports.unite(reports.read(".coverage"))
    assert (list(coverage.files), coverage.total) == (["a.py"], Tally(1, 1))
    assert {path: path.read_bytes() for path in project.root.iterdir()} == before


def test_a_path_that_could_be_two_files_is_ambiguous(reports, project):
    reports.sources("a/util.py", "b/util.py")
    measure(project, {"util.py": [1]})
    assert set(reports.unite(reports.read(".coverage")).ambiguous) == {"a/util.py", "b/util.py"}


@pytest.mark.parametrize("source", [b"def (:", b"\xff\0", b"# coding: klingon\n"])
def test_a_source_that_does_not_parse_is_refused(reports, project, source):
    """A file that cannot be counted is not left out."""
    project.write("a.py", source)
    measure(project, {"a.py": [1]})
    with pytest.raises(UnusableInput, match=r"`a\.py`.*cannot parse"):
        reports.read(".coverage")


def test_data_without_its_sources_is_refused(reports, project):
    measure(project, {"/ci/a.py": [1]})
    with pytest.raises(UnusableInput, match="measures no file of this project"):
        reports.read(".coverage")


def test_cut_data_is_refused(reports, project):
    reports.sources("a.py")
    measure(project, {"a.py": [1]})
    whole = (project.root / ".coverage").read_bytes()
    for length in (20, 5000, len(whole) - 100):
        assert "cut off" in reports.refusal(reports.coverage, whole[:length])


def test_another_database_is_refused(reports, project):
    with closing(sqlite3.connect(project.root / "db")) as database:
        database.execute("create table meta (other)")
    content = (project.root / "db").read_bytes()
    assert "cannot be read by coverage.py" in reports.refusal(reports.coverage, content)


@pytest.mark.parametrize(
    ("ran", "tally"),
    [([1, 2, 3], Tally(3, 3)), ([1, 3], Tally(2, 2)), ([], Tally(3, 0))],
    ids=["before 3.14", "from 3.14", "never imported"],
)
def test_a_bare_annotation_counts_as_in_the_python_that_ran_it(reports, project, ran, tally):
    """The Python that reads the data makes no difference."""
    project.write("a.py", "class A:\n    size: int\n    most: int = 3\n")
    measure(project, {"a.py": ran})
    assert reports.unite(reports.read(".coverage")).total == tally
