"""Nothing but a law's own tests may earn its proof."""

import pytest

from tests.support.gate import check
from tests.support.proving import FIRM, LAWS, WEAK, club, prove, snapshot, write_tests

UNLINKED = FIRM.replace("law_adult", "other")


@pytest.mark.slow
def test_a_path_in_addopts_brings_no_other_test_to_kill_mutants(project):
    club(project, WEAK + UNLINKED)
    project.edit("pytest.ini", "[pytest]", "[pytest]\naddopts = tests")
    assert prove(project, "mutants").law()["status"] == "refuted"


@pytest.mark.slow
@pytest.mark.parametrize("proof", ["reach", "mutants"])
def test_only_the_linked_parameters_count(project, proof):
    tests = """
    import pytest
    mine, other = pytest.mark.law("LAW-adult"), pytest.mark.law("LAW-other")
    @pytest.mark.parametrize("age", [pytest.param(0, marks=mine), pytest.param(18, marks=other)])
    def test_door(age):
        assert not age or (admits(age), admits(17)) == (True, False)
    """
    club(project, tests)
    project.edit("laws.yaml", "}}", "}, LAW-other: {severity: S3, files: [src]}}")
    proved = prove(project, proof)
    assert [law["status"] for law in proved.json["laws"]] == ["refuted", "proven"]


@pytest.mark.slow
def test_what_runs_on_import_is_not_reached_by_the_test_that_imports(project):
    club(project)
    project.write("src/club/door.py", "def admits(age): return age >= 18\nadmits(1)\n")
    project.write("tests/test_door.py", "def test_law_adult():\n    import club.door\n    str(1)\n")
    assert prove(project, "reach").law()["status"] == "refuted"


@pytest.mark.slow
def test_a_new_name_or_helper_in_the_imports_makes_only_its_users_red(project):
    club(project).commit()
    project.edit("src/club/door.py", "age >= 18", "18 <= age\ndef senior(age): return age > 64")
    project.write("src/factories.py", "ADULT = 40\n")
    tests = """
    from club.door import (
        senior,
    )
    import factories
    def test_law_adult_old(): assert admits(factories.ADULT)
    def test_law_adult_new(): assert senior(65)
    """
    write_tests(project, tests)
    (finding,) = prove(project, "red", "--base", "main").findings
    assert "test_law_adult_old" in finding["message"]


@pytest.mark.slow
@pytest.mark.parametrize(("data", "status"), [("tests/ages.json", 0), ("limits.json", 2)])
def test_data_of_the_tests_outdates_a_proof_and_a_laws_own_outdates_the_run(project, data, status):
    club(project, FIRM + f"    with open({data!r}) as file: file.read()\n").write(data, "1")
    laws = LAWS.replace("admits'", "admits', limits.json" if status else "admits'")
    project.write("laws.yaml", laws + "suites: {unit: {runner: pytest, safe: true}}")
    project.cli("run")
    prove(project, "reach")
    assert check(project).findings("stale-proof") == []
    project.write(data, "2")
    verdict = check(project)
    assert (verdict.status, len(verdict.findings("stale-proof"))) == (status, 0 if status else 1)


def test_a_proof_of_an_empty_change_does_not_stand_for_the_whole(project):
    club(project, WEAK)
    project.write("laws.yaml", LAWS + "rules: {mutant-survived: error}")
    project.commit()
    project.run("pytest", "--junitxml=junit.xml")
    prove(project, "mutants", "--base", "HEAD", "--junit", "junit.xml")
    assert check(project, "--junit", "junit.xml", "--base", "HEAD").status == 0
    assert check(project, "--junit", "junit.xml").finding("stale-proof", "error")


@pytest.mark.slow
def test_a_test_that_writes_beside_the_root_writes_to_the_copy(project):
    service = club(type(project)(project.root / "service"))
    service.write("conftest.py", "open('../lib/out.txt', 'w').close()\n")
    project.write("lib/util.py")
    project.commit()
    before = snapshot(project.root / "lib")
    assert prove(service, "reach").law()["status"] == "proven"
    assert snapshot(project.root / "lib") == before
