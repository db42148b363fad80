import pytest

from tests.support.gate import check

MESSAGE = "<message>no</message><stack-trace>at A</stack-trace>"


def trx(*results, summary="Completed", more="", info=""):
    return (
        f'<TestRun xmlns="urn:trx"><Results>{"".join(results)}</Results><TestDefinitions>'
        f'<UnitTest id="1">{more}<TestMethod className="A.T, A" name="Adds"/></UnitTest>'
        f'</TestDefinitions><ResultSummary outcome="{summary}">{info}</ResultSummary></TestRun>'
    )


def result(outcome, name="A.T.Adds", body=""):
    return (
        f'<UnitTestResult testId="1" testName="{name}" outcome="{outcome}">{body}</UnitTestResult>'
    )


def nunit(outcome, body="", suite='result="Passed"', around="", name="Adds"):
    one = f'<test-case name="{name}" classname="A.T" methodname="Adds" {outcome}>{body}</test-case>'
    return f'<test-run><test-suite name="T" {suite}>{around}{one}</test-suite></test-run>'


def xunit(outcome, body="", around="", totals="", name="A.T.Adds"):
    one = f'<test name="{name}" type="A.T" method="Adds" result="{outcome}">{body}</test>'
    assembly = f"<assembly {totals}>{around}<collection>{one}</collection></assembly>"
    return f"<assemblies>{assembly}</assemblies>"


ERROR_INFO = (
    "<Output><ErrorInfo><Message>no</Message><StackTrace>at A</StackTrace></ErrorInfo></Output>"
)
FAILED = [
    trx(result("Failed", body=ERROR_INFO), summary="Failed"),
    nunit('result="Failed"', f"<failure>{MESSAGE}</failure>", 'result="Failed" site="Child"'),
    xunit("Fail", f"<failure>{MESSAGE}</failure>", totals='failed="1"'),
]


@pytest.mark.parametrize("report", FAILED)
def test_the_three_formats_give_the_same_failure_once(reports, report):
    read = reports.junit(report)
    [one] = read.results
    assert (*one[:3], one.failure, read.suite_failures) == (
        "A.T",
        "Adds",
        "failed",
        ("no", "at A"),
        (),
    )


@pytest.mark.parametrize(
    ("report", "outcome"),
    [
        (trx(result("Passed")), "passed"),
        (trx(result("Timeout")), "errored"),
        (trx(result("Inconclusive")), "skipped"),
        (trx(result("")), "skipped"),
        (nunit('result="Passed"', '<output><test-case result="Failed"/></output>'), "passed"),
        (nunit('result="Failed" label="Invalid"'), "errored"),
        (nunit('result="Inconclusive"'), "skipped"),
        (xunit("Pass"), "passed"),
        (xunit("NotRun"), "skipped"),
    ],
)
def test_only_a_stated_pass_is_a_pass(reports, report, outcome):
    """An outcome that we do not know is no evidence."""
    assert [one.outcome for one in reports.junit(report).results] == [outcome]


@pytest.mark.parametrize(
    ("parent", "outcomes"), [("Passed", ["passed"]), ("Failed", ["passed", "failed"])]
)
def test_a_data_driven_test_is_its_rows_and_any_failure_that_they_lack(reports, parent, outcomes):
    rows = f"<InnerResults>{result('Passed', 'Adds (1)')}</InnerResults>"
    assert [
        one.outcome for one in reports.junit(trx(result(parent, body=rows))).results
    ] == outcomes


@pytest.mark.parametrize(
    "report",
    [
        trx(
            result("Passed"),
            summary="Failed",
            info='<RunInfo outcome="Error"><Text>no</Text></RunInfo>',
        ),
        nunit('result="Failed"', suite='result="Failed" site="TearDown"', around=MESSAGE),
        nunit('result="Passed"', suite='result="Failed" label="Invalid"', around=MESSAGE),
        xunit(
            "Pass",
            around=f'<errors><error name="T">{MESSAGE}</error></errors>',
            totals='errors="1"',
        ),
    ],
)
def test_a_failure_outside_the_tests_is_told_once(reports, report):
    """A crashed host or a failed cleanup fails the run."""
    [failure] = reports.junit(report).suite_failures
    assert failure.message.endswith("no")


@pytest.mark.parametrize(
    "report",
    [
        trx(
            result("Passed"),
            more='<TestCategory><TestCategoryItem TestCategory="Integration"/></TestCategory>'
            "<Properties><Property><Key>law</Key><Value>LAW-fee</Value></Property></Properties>",
        ),
        nunit(
            'result="Passed"',
            '<properties><property name="Category" value="LAW-fee"/></properties>',
            around='<properties><property name="Category" value="Integration"/></properties>',
        ),
        xunit(
            "Pass", '<traits><trait name="Category" value="e2e"/></traits>', name="Rounds"
        ).replace('"Adds"', '"LawFee_Rounds"'),
    ],
)
def test_categories_properties_and_methods_link_and_give_a_level(project, report):
    project.write("laws.yaml", "laws: {LAW-fee: {severity: S2}}")
    project.write("results/run.trx", report)
    assert check(project, "--junit", "results").stands("L2") == "met"


@pytest.mark.parametrize("report", FAILED)
def test_a_cut_report_is_refused_and_the_limits_hold(reports, report):
    for length in range(12, len(report), 7):
        assert "cut off" in reports.refusal(reports.junit, report[:length])
    deep = report.replace("at A", "<a>" * 200 + "</a>" * 200)
    assert "deeper than the limit" in reports.refusal(reports.junit, deep)
