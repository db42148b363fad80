from tests.support.gate import case, junit, lcov

BASELINE = ("--baseline", "reports/base.json")


def test_a_first_run_has_no_baseline_and_says_so(repo):
    verdict = repo.judge("--baseline", "reports/none.json")
    assert (verdict.status, verdict.not_checked("coverage-drop")) == (0, "no baseline")


def test_a_baseline_that_is_cut_is_exit_2(repo):
    repo.write("reports/base.json", repo.read("reports/base.json")[:200])
    assert repo.judge(*BASELINE).finding("unusable-input")["file"] == "reports/base.json"


def test_a_baseline_from_another_commit_is_compared_and_said_to_be_so(repo):
    repo.git("branch", "-f", "main", repo.commit())
    repo.edit("reports/lcov.info", "SF:src/label.py", "SF:src/label.py\nDA:3,0")
    repo.edit("src/label.py", "title", "upper")
    verdict = repo.judge(*BASELINE)
    assert "not from the merge base" in verdict.not_checked("coverage-drop")
    assert "`src/label.py` (1 more)" in verdict.finding("coverage-drop")["next"]


def test_a_lower_share_with_no_more_missed_is_no_drop(repo):
    repo.write("reports/lcov.info", lcov("src/stock.py", range(1, 20), [20]))
    repo.store_baseline()
    repo.write("reports/lcov.info", lcov("src/stock.py", range(1, 6), [6]))
    assert repo.judge(*BASELINE).status == 0


def test_a_test_that_is_gone_is_reported_but_not_one_that_moved(repo):
    repo.git("mv", "tests/test_stock.py", "tests/test_moved.py")
    cases = [case(name, classname="tests.test_moved") for name in ("test_takes", "test_refuses")]
    repo.write("reports/junit.xml", junit(*cases))
    assert repo.judge(*BASELINE).findings("evidence-removed") == []
    repo.write("reports/junit.xml", junit(cases[0]))
    assert "test_refuses" in repo.judge(*BASELINE).finding("evidence-removed", "warning")["message"]


def test_the_verdict_says_which_laws_were_lost_gained_and_added(repo):
    passing = repo.read("reports/junit.xml")
    repo.write("reports/junit.xml", junit(case("test_other")))
    (repo.root / "tests/test_stock.py").unlink()
    verdict = repo.judge(*BASELINE)
    assert (verdict.json["change"]["laws_lost"], verdict.law()["touched"]) == (["LAW-stock"], True)
    repo.git("restore", "tests")
    repo.store_baseline()
    repo.write("reports/junit.xml", passing)
    repo.edit("laws.yaml", "laws:", "laws:\n  LAW-new: {severity: S3}")
    change = repo.judge(*BASELINE).json["change"]
    assert (change["laws_gained"], change["laws_added"]) == (["LAW-stock"], ["LAW-new"])


def test_adding_to_a_laws_files_hides_no_drop_in_the_old_ones(repo):
    repo.write(
        "reports/lcov.info", lcov("src/stock.py", range(1, 6), [6]) + lcov("src/label.py", [1])
    )
    repo.edit("laws.yaml", "src/stock.py", "src")
    verdict = repo.judge("--baseline", "reports/base.json")
    assert "LAW-stock" in [one["law"] for one in verdict.findings("coverage-drop")]


def test_new_code_under_ignore_is_no_drop(repo):
    repo.edit("laws.yaml", "policy:", "ignore: [src/scripts]\npolicy:")
    repo.git("branch", "-f", "main", repo.commit())
    repo.write("src/scripts/seed.py", "seed()")
    repo.write(
        "reports/lcov.info", repo.read("reports/lcov.info") + lcov("src/scripts/seed.py", [], [1])
    )
    assert repo.judge("--baseline", "reports/base.json").findings("coverage-drop") == []
