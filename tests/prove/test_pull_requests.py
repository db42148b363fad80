"""`prove all --base` as a step of every pull request, and what the gate's job makes of it."""

import shutil

import pytest

from evidence_ladder.gate import reach_verdict
from evidence_ladder.model.laws import ReportPattern
from evidence_ladder.model.request import Request
from tests.support.gate import case, check, junit
from tests.support.project import Project
from tests.support.proving import FIRM, LAWS, WEAK, club, prove, write_tests

pytestmark = pytest.mark.usefixtures("quick")

GRAVE = LAWS.replace("S3", "S1") + "policy: {S1: {coverage: 0}}\n"
FLAGS = ("--base", "main", "--junit", "junit.xml")
BAR = "from club.door import admits\ndef serves(age):\n    return admits(age) and 'tea'\n"
BAR_TEST = "from club.bar import serves\ndef test_bar():\n    assert not serves(17)\n"


def start(project, tests=FIRM + WEAK, **files):
    club(project, tests).write("laws.yaml", GRAVE)
    project.write(".gitignore", "junit.xml\n")
    for path, text in files.items():
        project.write(path, text)
    project.commit()
    project.git("checkout", "-qb", "change")


def report(project, *names):
    project.commit()
    project.write("junit.xml", junit(*(case(n, classname="tests.test_door") for n in names)))


def undo(project):
    """Break the law, and blind its test through a hook, which no syntax rule can judge."""
    project.edit("src/club/door.py", "18", "16")
    project.write("tests/conftest.py", "import club.door\nclub.door.admits = (17).__lt__\n")
    report(project, "test_law_adult_starts_at_18", "test_law_adult_answers")


def statuses(project, *flags):
    ran = project.cli("prove", "all", *FLAGS, *flags, "--format", "json")
    return {proof["proof"]: proof["status"] for proof in ran.json["proofs"]}


def test_a_change_that_touches_no_law_runs_no_test(project):
    start(project, "raise SystemExit('a test ran')\n" + FIRM)
    project.write("src/club/bar.py", "def price():\n    return 3\n")
    project.write("tests/test_bar.py", "raise SystemExit('a test ran')\n")
    project.commit()
    ran = project.cli("prove", "all", "--base", "main")
    assert (ran.status, ran.out, ran.err) == (0, "Nothing to prove.\n", "")


@pytest.mark.parametrize(
    ("least", "drink", "status"),
    [
        ("16", "tea", "refuted"),
        pytest.param("16", "beer", "refuted", marks=pytest.mark.slow),
        pytest.param("9 + 9", "beer", "proven", marks=pytest.mark.slow),
    ],
)
def test_an_unlinked_test_guards_the_law_if_its_edits_break_it(project, least, drink, status):
    """Also where other edits break the same test."""
    test = BAR_TEST + "    assert serves(30) == 'tea'\n"
    start(project, WEAK, **{"src/club/bar.py": BAR, "tests/test_bar.py": test})
    project.edit("src/club/door.py", "18", least)
    project.edit("src/club/bar.py", "tea", drink)
    project.write("tests/test_bar.py", test.replace("17", "15").replace("tea", drink))
    assert prove(project, "kept", "--base", "main").law()["status"] == status


ASKS = "call([sys.executable, '-c', 'import club.door as d; assert d.admits(%d)'], cwd='src')"


@pytest.mark.parametrize(
    ("check", "status"),
    [
        ("len(open('src/club/door.py').read()) < 90", "proven"),
        pytest.param(ASKS % 17 + " != 0", "refuted", marks=pytest.mark.slow),
        pytest.param(ASKS % 99 + " == 0", "refuted", marks=pytest.mark.slow),
    ],
)
def test_an_unlinked_test_that_only_reads_the_code_guards_no_law(project, check, status):
    test = f"import sys\nfrom subprocess import call\ndef test_it():\n    assert {check}\n"
    start(project, WEAK, **{"tests/test_outside.py": test})
    project.edit("src/club/door.py", "age >= 18", " and ".join(["16 < age < 90"] * 9))
    project.write("tests/test_outside.py", "")
    assert prove(project, "kept", "--base", "main").law()["status"] == status


def test_an_edit_of_a_hook_touches_the_laws_whose_tests_it_serves(project):
    start(project, FIRM + WEAK)
    project.write("tests/conftest.py", "def pytest_configure(config):\n    pass\n")
    report(project, "test_law_adult_starts_at_18", "test_law_adult_answers")
    prove(project, "kept", *FLAGS)
    assert [law["touched"] for law in check(project, *FLAGS).json["laws"]] == [True]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("pytest.ini", "[pytest]\npythonpath = src\naddopts = -k answers\n"),
        ("laws.yaml", GRAVE + "suites: {all: {runner: pytest, args: [-k, answers]}}\n"),
        (".github/workflows/ci.yml", "jobs: {test: {steps: [{run: pytest -k answers}]}}\n"),
        ("src/club/__init__.py", "import pytest\npytest.skip('no', allow_module_level=True)\n"),
    ],
)
def test_a_test_that_the_change_keeps_from_running_does_not_count_as_passing(project, file, text):
    start(project)
    project.edit("src/club/door.py", "18", "16")
    project.write(file, text)
    project.commit()
    skipped = case("test_law_adult_starts_at_18", "skipped", classname="tests.test_door")
    answers = case("test_law_adult_answers", classname="tests.test_door")
    project.write("junit.xml", junit(answers, *[skipped] * file.startswith("src")))
    assert prove(project, "kept", *FLAGS).law()["status"] == "refuted"


@pytest.mark.slow
def test_an_edited_test_that_the_base_filters_out_too_is_not_proven(project):
    start(project, **{"pytest.ini": "[pytest]\npythonpath = src\naddopts = -k answers\n"})
    project.edit("src/club/door.py", "18", "16")
    write_tests(project, FIRM.replace("17", "15") + WEAK.replace("30", "40"))
    proved = prove(project, "kept", "--base", "main")
    assert proved.law()["status"] == "unknown"
    assert "`test_law_adult_starts_at_18` did not run" in proved.not_checked


@pytest.mark.slow
@pytest.mark.parametrize(("least", "status"), [("18", "proven"), ("16", "refuted")])
def test_a_setting_that_the_new_code_needs_is_added_to_the_bases_helper(project, least, status):
    helper = "import os\nos.environ['CLUB'] = 'Tea'\n"
    start(project, "import club_env\n" + FIRM, **{"tests/club_env.py": helper})
    door = f"import os\ndef admits(age):\n    return bool(os.environ['OPEN']) and age >= {least}\n"
    project.write("src/club/door.py", door)
    project.write("tests/club_env.py", helper + "os.environ['OPEN'] = 'yes'\n")
    project.edit("tests/test_door.py", "17", "15")
    assert prove(project, "kept", "--base", "main").law()["status"] == status


@pytest.mark.slow
def test_a_flaky_test_does_not_change_the_law(project, tmp_path_factory):
    runs = tmp_path_factory.mktemp("outside") / "runs"
    test = f"""
    def test_law_adult():
        with open({str(runs)!r}, "a") as runs:
            runs.write("x")
            assert admits(30) and runs.tell() > 1
    """
    start(project, test)
    project.edit("src/club/door.py", "age >= 18", "18 <= age")
    project.edit("tests/test_door.py", "(30)", "(40)")
    proved = prove(project, "kept", "--base", "main")
    assert (proved.law()["status"], proved.findings) == ("unknown", [])
    assert "and then passed" in proved.not_checked


@pytest.mark.slow
@pytest.mark.parametrize("end", ["time.sleep(600)", "os._exit(0)"])
def test_a_run_that_hangs_or_crashes_is_unknown_and_an_error(project, end):
    """One budget ends all proofs."""
    start(project)
    hangs = f"import os, time\ndef admits(age):\n    return age > 17 or {end}\n"
    project.write("src/club/door.py", hangs)
    write_tests(project, WEAK)
    report(project, "test_law_adult_answers")
    assert statuses(project, "--budget", "8")["kept"] == "unknown"
    assert "did not finish" in check(project, *FLAGS).finding("law-changed", "error")["message"]


def test_proofs_stay_fresh_in_a_checkout_without_what_the_job_wrote(project, tmp_path_factory):
    start(project, **{"package.json": "{}", "uv.lock": "1"})
    undo(project)
    project.write("src/club/_version.py", "VERSION = 2\n")
    project.write("package.json", '{"name": "club"}')
    project.write("uv.lock", "2")
    assert statuses(project)["kept"] == "refuted"
    other = Project(tmp_path_factory.mktemp("gate"))
    other.git("clone", "-q", str(project.root), ".")
    other.git("branch", "main", "origin/main")
    shutil.copytree(project.root / ".evidence-ladder", other.root / ".evidence-ladder")
    shutil.copy(project.root / "junit.xml", other.root)
    verdict = check(other, *FLAGS)
    assert verdict.law()["proofs"]["kept"]["status"] == "refuted"
    assert not verdict.findings("stale-proof")

    other.write("src/club/_version.py", "VERSION = 3\n")
    assert "proof is stale" in check(other, *FLAGS).finding("law-changed", "error")["message"]

    project.git("add", "--force", ".evidence-ladder/proofs/kept.json")
    verdict = check(project, *FLAGS)
    assert "kept" not in verdict.law()["proofs"]
    assert "git tracks it" in verdict.finding("law-changed", "error")["message"]


@pytest.mark.parametrize("step", ["acme/evidence-ladder/prove@v0", "acme/evidence-ladder@v0"])
def test_the_gates_job_misses_the_proofs_of_the_bases_workflow(project, step):
    start(project, **{".github/workflows/ci.yml": f"steps:\n  - uses: {step}\n"})
    undo(project)
    reports = (ReportPattern("junit.xml"),)
    request = Request(str(project.root), junit=reports, base="main", expects_proofs=True)
    rules = [finding.rule for finding in reach_verdict(request).findings]
    assert ("law-changed" in rules) == ("prove" in step)


@pytest.mark.parametrize(
    ("body", "status", "evidence"),
    [
        ("assert admits.__name__.title() == 'Admits'", "refuted", "off-target"),
        ("assert not subprocess.run(['true']).returncode", "unknown", "met"),
        ("assert club.door.LEAST == 18", "unknown", "met"),
    ],
)
def test_a_new_test_holds_no_rung_unless_it_may_run_the_code(project, body, status, evidence):
    start(project, "", **{"laws.yaml": GRAVE.replace("::admits", "")})
    project.edit("src/club/door.py", "def", "LEAST = 18\ndef")
    write_tests(
        project, f"import club, subprocess\ndef test_law_adult():\n    admits\n    {body}\n"
    )
    report(project, "test_law_adult")
    assert statuses(project)["reach"] == status
    assert check(project, *FLAGS).evidence("L1")["status"] == evidence


@pytest.mark.parametrize(("call", "evidence"), [("admits(None)", "met"), ("len(1)", "missing")])
def test_a_violation_tests_error_must_come_through_the_code(project, call, evidence):
    test = "import pytest\ndef test_law_adult():\n    admits(1)\n    with pytest.raises(TypeError):"
    start(project, f"{test}\n        {call}\n")
    project.write("junit.xml", junit(case("test_law_adult", classname="tests.test_door")))
    prove(project, "reach", "--junit", "junit.xml")
    assert check(project, "--junit", "junit.xml").evidence("violation")["status"] == evidence
