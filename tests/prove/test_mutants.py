import os

import pytest

from evidence_ladder.prove import mutants, warm
from evidence_ladder.prove.mutation import mutants_in
from evidence_ladder.render.proofs import ProofProgress
from evidence_ladder.render.terminal import Terminal
from tests.support.docs import blocks
from tests.support.gate import case, check, junit
from tests.support.proving import FIRM, WEAK, club, prove

pytestmark = pytest.mark.usefixtures("quick")

REPORT = ("--junit", "junit.xml")


def reported(project, *names):
    """Saves the run that would find the law's tests."""
    project.write("junit.xml", junit(*(case(name, classname="tests.test_door") for name in names)))
    return REPORT


def test_a_test_that_asserts_only_is_not_none_lets_a_mutant_survive(project):
    """Though a test of no law would have noticed."""
    club(project, WEAK + FIRM.replace("law_adult", "other"))
    proved = prove(project, "mutants")
    assert proved.says() == "refuted: 1 of 3 mutants killed"
    always, finding = proved.findings
    assert (finding["rule"], finding["line"]) == ("mutant-survived", 2)
    assert finding["detail"] == "- return age >= 18\n+ return age > 18"
    assert always["detail"] == "- return age >= 18\n+ return True"
    assert "Link the test `tests/test_door.py: test_other_starts_at_18`" in finding["next"]

    survivors = proved.law()["survivors"]
    assert survivors[1] in finding["next"]
    flags = reported(project, "test_law_adult_answers")
    assert check(project, *flags).findings("mutant-survived")[1]["detail"] == finding["detail"]
    excuses = ", ".join(f"{{id: {mutant}, reason: Nobody is 18}}" for mutant in survivors)
    project.edit("laws.yaml", "files", f"equivalent_mutants: [{excuses}], files")
    assert check(project, *flags).law()["proofs"]["mutants"] == {
        "status": "proven",
        "summary": "1 of 3 mutants killed, 2 marked equivalent",
    }
    statuses = [one["status"] for one in prove(project, "mutants", *flags).law()["mutants"]]
    assert sorted(statuses) == ["equivalent", "equivalent", "killed"]


@pytest.mark.slow
def test_only_changed_lines_of_the_named_law_are_mutated(project):
    club(project)
    project.write("laws.yaml", blocks("docs/proving.md", "yaml")[0])
    project.write("src/club/door.py", "def admits(age):\n    years = age + 0\n    return years\n")
    project.commit()
    project.edit("src/club/door.py", "return years", "return years >= 18")
    flags = reported(project, "test_law_adult_starts_at_18")
    proved = prove(project, "mutants", "law-ADULT", "--base", "main", *flags)
    assert proved.says() == "proven: 3 of 3 mutants killed"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("tests", "expected"),
    [
        ("def test_law_adult():\n    assert admits(1)\n", "fail with no mutant"),
        ("import missing\n" + FIRM, "No module named 'missing'"),
    ],
)
def test_tests_that_fail_with_no_mutant_give_no_proof(project, tests, expected):
    """They would kill every mutant."""
    proved = prove(club(project, tests), "mutants")
    assert (proved.status, expected in proved.err) == (2, True), proved.err
    assert not (project.root / ".evidence-ladder/proofs").exists()


def test_tests_that_are_skipped_in_the_copy_give_no_proof(project):
    club(project, "import pytest\ndef test_law_adult():\n    assert admits(18) and pytest.skip()\n")
    proved = prove(project, "mutants", *reported(project, "test_law_adult"))
    assert (proved.status, "did not all run in a copy" in proved.err) == (2, True)


def endless(project):
    """Without the `pop`, its loop never ends."""
    club(project, "def test_law_adult():\n    assert admits(1) is None\n")
    project.write(
        "src/club/door.py",
        "import time\ndef admits(age):\n    left = [age]\n"
        "    while left and time.sleep(0.01) is None:\n        left.pop()\n",
    )
    return reported(project, "test_law_adult")


def test_an_endless_loop_is_killed(project, monkeypatch):
    monkeypatch.setattr(warm, "time_limit", lambda seconds: seconds + 1)
    proved = prove(project, "mutants", *endless(project))
    assert proved.law()["figures"]["untried"] == 0
    assert not any("left.pop()" in finding["detail"] for finding in proved.findings)
    assert proved.law()["figures"]["killed"] >= 1


def test_a_run_that_the_budget_ends_is_untried_not_killed(project):
    flags = endless(project)
    project.write("laws.yaml", project.read("laws.yaml") + "rules: {mutant-survived: error}\n")
    ran = project.cli("prove", "mutants", "--budget", "2", *flags)
    assert ran.status == 1
    assert "the budget ran out with" in ran.out
    assert "src/club/door.py:5" in ran.out
    assert check(project, *flags).finding("stale-proof", "error")


def test_the_seed_alone_decides_the_order_of_mutants():
    found = mutants_in("a.py", b"a = b * 1 + 2 - 3 < c or d\n")
    order = mutants.shuffled(found, 1)
    assert order == mutants.shuffled(found[::-1], 1) != mutants.shuffled(found, 2)
    assert sorted(order) == sorted(found)


@pytest.mark.slow
def test_what_a_run_leaves_behind_does_not_kill_the_next_mutant(project):
    club(project, WEAK + "    open('once', 'x').close()\n")
    flags = reported(project, "test_law_adult_answers")
    assert prove(project, "mutants", *flags).says() == "refuted: 1 of 3 mutants killed"


def test_code_that_cannot_be_mutated_is_unknown(project):
    club(project).write("src/club/door.rb", "def f\n  1\nend\n")
    project.write("src/club/broken.py", "def f(:\n")
    law = "{severity: S3, tests: [tests], files: [src/club/%s]}"
    project.write("laws.yaml", f"laws: {{LAW-a: {law % 'door.rb'}, LAW-b: {law % 'broken.py'}}}")
    ran = project.cli("prove", "mutants", *reported(project, "test_law_adult_starts_at_18"))
    assert "and not `src/club/door.rb`" in ran.out
    assert "`src/club/broken.py` does not parse" in ran.out
    assert ran.out.endswith("\n2 unknown.\n")


def test_a_report_that_is_older_than_a_source_is_not_relied_on(project):
    club(project, WEAK + FIRM)
    project.write("laws.yaml", project.read("laws.yaml") + "reports: {junit: [junit.xml]}\n")
    reported(project, "test_law_adult_answers")
    os.utime(project.root / "junit.xml", (1, 1))
    assert prove(project, "mutants").says() == "proven: 3 of 3 mutants killed"


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["mutants", "LAW-adlut"], "Did you mean `LAW-adult`?"),
        (["mutants", "--budget", "nan"], "a number of seconds above 0"),
        (["mutants", "--budget", "soon"], "a number of seconds above 0"),
        (["reach", "--jobs", "0"], "1 or more"),
        (["reach", "--junit", "none.xml"], "matches no file"),
        (["reach"], "There is no report, and no test"),
        (["red"], "--base"),
        ([], "PROOF"),
    ],
)
def test_wrong_usage_is_refused(project, words, expected):
    (club(project).root / "pytest.ini").unlink()
    (project.root / "tests/test_door.py").unlink()
    ran = project.cli("prove", *words)
    assert (ran.status, expected in ran.err) == (2, True), ran.err


def test_progress_is_one_line_on_a_terminal_and_sparing_in_a_log():
    shown = {True: [], False: []}
    for live, written in shown.items():
        with ProofProgress(written.append, Terminal(), live) as progress:
            for done in range(3):
                progress("Trying mutants", done, 2)
    assert shown[False] == ["Trying mutants: 0 of 2\n"]
    assert shown[True][2:] == ["\r\x1b[KTrying mutants: 2 of 2", "\r\x1b[K"]
