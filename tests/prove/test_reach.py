import pytest

from tests.support.gate import case, junit
from tests.support.proving import FIRM, LAWS, club, prove

pytestmark = pytest.mark.usefixtures("quick")


def test_a_test_that_never_calls_the_code_is_off_target(project):
    """Importing the code is not executing it."""
    club(project)
    project.write(
        "tests/test_door.py",
        """
        def test_law_adult_exists():
            from club.door import admits
            assert callable(admits)

        def test_law_adult_admits():
            from club.door import admits
            assert admits(18)
        """,
    )
    proved = prove(project, "reach")
    assert proved.says().startswith("refuted: 1 of 2 tests on target")
    (finding,) = proved.findings
    assert (finding["rule"], finding["file"]) == ("off-target", "tests/test_door.py")
    assert (finding["line"], finding["level"], proved.status) == (1, "warning", 0)


@pytest.mark.slow
def test_code_is_reached_through_a_shared_fixture_a_program_or_an_inherited_test(project):
    club(
        project,
        """
        import subprocess, sys, pytest

        @pytest.fixture(scope="module")
        def answer():
            return admits(18)

        @pytest.mark.parametrize("text", ["a::b", "[c]"])
        def test_law_adult_first(answer, text):
            assert answer

        def test_law_adult_second(answer):
            assert answer

        def test_law_adult_in_a_program():
            script = "from club.door import admits; assert admits(18)"
            subprocess.run([sys.executable, "-c", script], cwd="src", check=True)

        class Contract:
            def test_law_adult_holds(self):
                assert admits(18)
        """,
    )
    project.write(
        "tests/test_heir.py", "from test_door import Contract\nclass TestHeir(Contract): pass\n"
    )
    assert prove(project, "reach").says().startswith("proven: 5 of 5 tests on target")


@pytest.mark.slow
def test_coverage_by_its_own_tests_stands_beside_that_by_all(project, monkeypatch):
    monkeypatch.delenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD")
    monkeypatch.setattr("evidence_ladder.runners.pytest._FEW_TESTS", 0)  # so a worker is traced
    club(project, FIRM + "def test_other():\n    assert admits(None) is None\n")
    project.write("laws.yaml", LAWS + "suites: {unit: {runner: pytest, timeout: 120}}")
    project.write("pytest.ini", "[pytest]\npythonpath = src\naddopts = --cov=src -n1\n")
    project.write(".coveragerc", "[report]\nexclude_also = TypeError\n")
    project.write(
        "src/club/door.py",
        """
        def admits(age):
            if age is None:
                return None
            try:
                return age >= 18
            except TypeError:
                return False
        """,
    )
    figures = prove(project, "reach").law()["figures"]
    assert figures == {"tests": 1, "on_target": 1, "own_coverage": 71.4, "coverage": 100}


def test_what_cannot_be_measured_is_not_proven(project):
    club(project, "def test_any():\n    '''LAW-limit, LAW-sql: hold'''\n    assert admits(18)\n")
    project.write("src/club/limits.py", "LEAST = 18\n")
    project.write("src/club/door.sql", "SELECT 1;\n")
    project.write(
        "laws.yaml",
        """
        laws:
          LAW-limit: {severity: S3, files: [src/club/limits.py]}
          LAW-sql: {severity: S3, files: [src/club/door.sql]}
          LAW-java: {severity: S3, files: [src/club/door.py]}
          LAW-skipped: {severity: S3, files: [src/club/door.py]}
          LAW-gone: {severity: S3, files: [src/club/gone.py]}
          LAW-untested: {severity: S3, files: [src/club/door.py]}
          LAW-bare: {severity: S3}
        """,
    )
    cases = (
        case("test_any", classname="tests.test_door"),
        case("holds", classname="club.DoorTest", law="LAW-java"),
        case("test_later", "skipped", law="LAW-skipped"),
    )
    project.write("junit.xml", junit(*cases))
    proved = prove(project, "reach", "--junit", "junit.xml")
    assert [proved.says(law["id"]) for law in proved.json["laws"]] == [
        "exempt: its code has no function to call",
        "unknown: 0 of 1 test on target",
        "unknown: 0 of 1 test on target",
        "unknown: none of its tests ran",
        "unknown: its code was not found",
        "exempt: no test is linked to it",
        "exempt: it names no files",
    ]
    assert "`club.DoorTest::holds` cannot be run alone" in proved.not_checked
    assert proved.json["status"] == "unknown"


def test_a_test_that_goes_off_target_is_told_of_once(project):
    club(project).write("laws.yaml", LAWS + "suites: {unit: {runner: pytest}}\n")
    real = "def test_law_adult_exists():\n    from club.door import admits\n    assert admits(18)\n"
    project.write("tests/test_more.py", real)
    project.commit()
    project.cli("run")
    project.write("base.json", project.cli("check", "--format", "json").out)
    project.write("tests/test_more.py", real.replace("admits(18)", "admits.__name__.title()"))
    project.cli("run")
    project.cli("prove", "reach")
    shown = project.cli("check", "--baseline", "base.json").out
    assert shown.count("test_law_adult_exists") == 1, shown
    assert "[off-target]" in shown
