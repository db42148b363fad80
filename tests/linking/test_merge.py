import pytest

from tests.support.gate import case, check, judge, junit

LAWS = "laws: {LAW-stock: {severity: S1}}"


def outcomes(verdict):
    return {key: n for key, n in verdict.json["tests"].items() if n and key != "total"}


@pytest.mark.parametrize(
    ("attempts", "outcome", "status"),
    [
        (["passed", "passed", "failed"], "failed", "failed"),
        (["failed", "passed"], "failed", "failed"),
        (["passed", "passed"], "flaky", "flaky"),
        (["flaky"], "flaky", "flaky"),
        (["passed", "errored"], "errored", "failed"),
        (["skipped"], "skipped", "skipped"),
    ],
)
def test_repeats_within_a_pytest_suite_are_one_test(project, attempts, outcome, status):
    verdict = judge(project, LAWS, *(case("test_law_stock", one) for one in attempts))
    assert (outcomes(verdict), verdict.stands("L1"), verdict.status) == ({outcome: 1}, status, 1)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("other", "outcome"), [("failed", "failed"), ("passed", "passed"), ("skipped", "passed")]
)
def test_a_matrix_merges_in_any_order(project, other, outcome, order):
    """The order of the reports makes no difference."""
    project.write("laws.yaml", LAWS)
    project.write("linux.xml", junit(case("test_law_stock")))
    project.write("windows.xml", junit(case("test_law_stock", other)))
    verdict = check(project, "--junit", *["linux.xml", "windows.xml"][::order])
    assert outcomes(verdict) == {outcome: 1}
    failures = [finding["message"] for finding in verdict.findings("test-failed")]
    assert ["windows.xml" in message for message in failures] == [True] * (other == "failed")


def test_a_rerun_failure_beside_a_failure_is_failed(project):
    one = case("lawStock", "failed", "com.shop.StockTest", body="<rerunFailure/>")
    assert judge(project, LAWS, one).stands("L1") == "failed"


@pytest.mark.parametrize(
    "report",
    [
        f'<testsuite tests="1" failures="1">{case("test_law_stock")}</testsuite>',
        f"<testsuite><error/>{case('test_law_stock')}</testsuite>",
        '<testsuites errors="1"/>',
    ],
)
def test_a_failure_that_no_case_shows_is_not_a_pass(project, report):
    """A suite that failed outside its tests has failed."""
    project.write("laws.yaml", LAWS)
    project.write("j.xml", report)
    assert check(project, "--junit", "j.xml").finding("test-failed", "error")["file"] == "j.xml"


def test_nested_suites_are_all_counted_whatever_their_totals_say(project):
    project.write("laws.yaml", LAWS)
    inner = '<testsuite name="b"><testcase name="LAW-stock"/></testsuite>'
    project.write("j.xml", f'<testsuite name="a" tests="9"><testcase name="x"/>{inner}</testsuite>')
    verdict = check(project, "--junit", "j.xml")
    assert (outcomes(verdict), verdict.status) == ({"passed": 2}, 0)


@pytest.mark.parametrize(("parent", "status"), [("passed", "skipped"), ("failed", "failed")])
def test_a_go_test_whose_subtests_were_all_skipped_can_fail_but_not_pass(project, parent, status):
    cases = (case("TestLawStock", parent, "shop"), case("TestLawStock/zero", "skipped", "shop"))
    assert judge(project, LAWS, *cases).stands("L1") == status


def test_a_file_in_which_node_finished_no_test_is_no_pass(project):
    assert outcomes(judge(project, LAWS, case("a.test.js", classname="test"))) == {"skipped": 1}


@pytest.mark.parametrize(
    ("suites", "outcome"),
    [
        ([["failed", "failed", "passed"]], "flaky"),
        ([["failed", "failed"]], "failed"),
        ([["passed", "passed"]], "passed"),
        ([["failed"], ["passed"]], "failed"),
    ],
)
def test_a_pass_after_a_failure_in_one_of_gotestsums_suites_is_flaky(project, suites, outcome):
    version = '<properties><property name="go.version" value="go1.26"/></properties>'
    bodies = ("".join(case("TestLawStock", one, "shop") for one in tries) for tries in suites)
    report = "".join(f'<testsuite name="shop">{version}{body}</testsuite>' for body in bodies)
    project.write("laws.yaml", LAWS)
    project.write("j.xml", f"<testsuites>{report}</testsuites>")
    assert outcomes(check(project, "--junit", "j.xml")) == {outcome: 1}
