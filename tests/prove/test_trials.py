"""No mutant is killed, or survives, by an accident of how it was run; nor by the cache."""

import json

import pytest

from evidence_ladder.store.proofs import CACHE_PATH
from tests.support.gate import case, check, junit
from tests.support.proving import FIRM, WEAK, club, prove

pytestmark = pytest.mark.usefixtures("quick")

REPORT = ("--junit", "junit.xml")


def mutants(project, *names, flags=()):
    project.write("laws.yaml", "laws: {LAW-adult: {severity: S3, files: [src/club/door.py]}}")
    project.write("junit.xml", junit(*(case(name, classname="tests.test_door") for name in names)))
    return prove(project, "mutants", *REPORT, *flags)


def by_line(proved, line):
    return {one["status"] for one in proved.law()["mutants"] if one["line"] == line}


@pytest.mark.parametrize("seed", ["0", "1"])
def test_what_one_mutant_leaves_outside_the_project_kills_no_other(project, tmp_path, seed):
    club(
        project,
        f"""
        import pathlib
        def test_law_adult():
            ticket = pathlib.Path({str(tmp_path / "ticket")!r})
            ticket.touch(exist_ok=False)
            admits(ticket, 1)
            assert not ticket.exists()
        """,
    )
    project.write(
        "src/club/door.py", "def admits(ticket, age):\n    ticket.unlink()\n    x = age + 1 < 3\n"
    )
    proved = mutants(project, "test_law_adult", flags=("--seed", seed, "--jobs", "1"))
    assert "killed" not in by_line(proved, 3)
    assert proved.law()["status"] == "unknown"
    assert "now fails even without a mutant" in proved.not_checked


@pytest.mark.slow
@pytest.mark.parametrize("period", [2, 3])
def test_a_flaky_test_kills_no_mutant(project, tmp_path, period):
    runs = tmp_path / "runs"
    runs.write_text("")
    club(
        project,
        f"""
        import pathlib
        def test_law_adult():
            runs = pathlib.Path({str(runs)!r})
            runs.write_text(runs.read_text() + "x")
            admits(18)
            assert len(runs.read_text()) % {period}
        """,
    )
    assert "killed" not in by_line(mutants(project, "test_law_adult", flags=("--jobs", "1")), 2)


@pytest.mark.slow
def test_a_test_that_only_reads_a_cached_result_still_kills(project):
    club(
        project,
        """
        def test_law_adult_fills():
            admits(17), admits(18)
        def test_law_adult_reads():
            assert (admits(17), admits(18)) == (False, True)
        """,
    )
    project.write(
        "src/club/door.py",
        "import functools\n@functools.cache\n" + project.read("src/club/door.py"),
    )
    proved = mutants(project, "test_law_adult_fills", "test_law_adult_reads")
    killers = {one["killed_by"] for one in proved.law()["mutants"]}
    assert killers == {"tests.test_door::test_law_adult_reads"}


@pytest.mark.slow
def test_a_mutant_meets_the_tests_that_reach_it_in_a_runner_that_stays_loaded(project, tmp_path):
    log = tmp_path / "log"
    note = f"__import__('os').system('echo %s >> {log}')"
    club(project, f"{note % 'loaded'}\n{FIRM}def test_law_adult_idle():\n    {note % 'idle'}\n")
    proved = mutants(
        project, "test_law_adult_starts_at_18", "test_law_adult_idle", flags=("--jobs", "1")
    )
    assert proved.says() == "proven: 3 of 3 mutants killed"
    assert log.read_text().split() == ["loaded", "idle", "loaded"]


@pytest.mark.slow
def test_code_that_runs_on_import_and_closures_made_then_are_mutated(project):
    club(project, FIRM)
    project.write(
        "src/club/door.py",
        """
        LEAST = 18

        def at_least(least):
            def admits(age):
                return age >= least
            return admits

        admits = at_least(LEAST)
        """,
    )
    assert mutants(project, "test_law_adult_starts_at_18").says() == "proven: 5 of 5 mutants killed"


@pytest.mark.slow
def test_a_weakened_law_is_mutated_whole(project):
    club(project).commit()
    project.edit("tests/test_door.py", "assert ", "")
    said = prove(project, "mutants", "--base", "main").says()
    assert said == "refuted: 0 of 3 mutants killed; 1 mutant lost"


@pytest.fixture
def proven(project):
    """The law's test reads a module and each file of a folder, and is proven once."""
    reads = "    assert all(file.read_text() for file in pathlib.Path('ages').glob('*.txt'))\n"
    club(project, "import club.hours, pathlib" + WEAK + reads)
    for path in ("src/club/hours.py", "src/club/bar.py", "ages/a.txt"):
        project.write(path, "1")
    assert not any(one["cached"] for one in again(project))
    return project


def again(project):
    return mutants(project, "test_law_adult_answers").law()["mutants"]


@pytest.mark.slow
def test_only_what_the_tests_can_have_used_outdates_a_proof_and_the_cache(proven):
    for path in ("src/club/bar.py", "src/club/new.py", "tests/test_new.py", "notes.txt"):
        proven.write(path, "2")
    assert check(proven, *REPORT).findings("stale-proof") == []
    assert all(one["cached"] for one in again(proven))
    for path in ("src/club/hours.py", "ages/a.txt", "ages/b.txt", "conftest.py"):
        proven.write(path, "2")
        assert check(proven, *REPORT).finding("stale-proof"), path
        assert not any(one["cached"] for one in again(proven)), path


@pytest.mark.slow
def test_a_damaged_cache_is_discarded(proven):
    """Even one that is still well formed."""
    cache = json.loads(proven.read(CACHE_PATH))
    *_, killed, survived = cache["laws"]["LAW-adult"]
    killed |= dict.fromkeys(survived, "some test")
    survived.clear()
    for damaged in (json.dumps(cache), json.dumps(cache)[:-9]):
        proven.write(CACHE_PATH, damaged)
        found = sorted((one["status"], one["cached"]) for one in again(proven))
        assert found == [("killed", False), ("survived", False), ("survived", False)]
