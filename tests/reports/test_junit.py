import itertools
import tracemalloc

import pytest
from junitparser import JUnitXml

from evidence_ladder.model.results import Failure, Outcome
from evidence_ladder.reports.junit import read_junit
from evidence_ladder.reports.stream import EXCERPT_LIMIT
from tests.reports.samples import COVERAGE, JUNIT, case, suite


def properties(**values):
    rows = "".join(f'<property name="{name}" value="{value}"/>' for name, value in values.items())
    return f"<properties>{rows}</properties>"


@pytest.mark.parametrize(
    ("body", "attributes", "outcome"),
    [
        ("", "", "passed"),
        ("<failure/>", "", "failed"),
        ("<error/>", "", "errored"),
        ("<skipped/><failure/>", "", "failed"),
        ("<failure/><skipped/>", "", "failed"),
        ("<error/><failure/><skipped/>", "", "errored"),
        ('<skipped type="pytest.xfail"/>', "", "skipped"),
        ('<skipped type="todo"/><failure type="testCodeFailure"/>', "", "skipped"),
        ("<flakyFailure><stackTrace>x</stackTrace></flakyFailure>", "", "flaky"),
        ('<skipped message="TEST_CASE tagged with !mayfail"/><failure/>', "", "skipped"),
        ("<flakyError/>", "", "flaky"),
        ("<failure/><rerunFailure/>", "", "failed"),
        ("<rerunError/>", "", "failed"),
        ("<flakyFailure/><failure/>", "", "failed"),
        ("", 'status="run" result="completed"', "passed"),
        ("", 'status="notrun" result="completed"', "skipped"),
        ("", 'status="run" result="suppressed"', "skipped"),
        ("", 'status="Disabled"', "skipped"),
        ("", 'status="fail"', "failed"),
        ("<skipped/>", 'result="Error"', "errored"),
        ("<failure/>", 'status="skipped"', "failed"),
        ("<system-out><failure/><testcase/></system-out>", "", "passed"),
        ("<system-err>x</system-err><failure/>", "", "failed"),
    ],
)
def test_a_case_has_the_worst_outcome_that_it_shows(reports, body, attributes, outcome):
    """Only a case that shows nothing wrong is a pass."""
    first, after = reports.junit(suite(case(body, attributes) + case())).results
    assert (first.outcome, after.outcome) == (outcome, "passed")


@pytest.mark.parametrize(
    ("classname", "body", "outcome"),
    [("a.spec.ts", "", "skipped"), ("a.spec.ts", "<failure/>", "failed"), ("a", "", "passed")],
)
def test_playwrights_mark_of_an_expected_failure_is_a_skip(reports, classname, body, outcome):
    one = f'<testcase classname="{classname}" name="t">{properties(fail="")}{body}</testcase>'
    assert reports.junit(suite(one)).results[0].outcome == outcome


def test_a_plain_case_is_read_the_same_with_and_without_its_time(reports):
    """The usual case takes a shorter way through the reader."""
    bodies = ("", "<failure/>", "<system-out>" + case() + "</system-out>", case("<error/>"))
    report = suite("".join(case(body, name=name) for body in bodies for name in ("t", "\x1b[0mu")))
    assert reports.junit(
        report.replace('classname="c"', 'classname="c" time="1"')
    ) == reports.junit(report)


def test_repeats_are_kept_as_written_with_the_suite_they_are_in(reports):
    twice = f'<testsuite name="s">{case() * 2}</testsuite>'
    results = reports.junit(f"<testsuites>{twice * 2}</testsuites>").results
    assert len(results) == 4
    assert results[0].suite == results[1].suite != results[2].suite


def test_suites_nest_and_hand_down_their_file(reports):
    results = reports.junit("""
        <testsuite name="all" file="AllTest.php">
          <testsuite name="inner" file="StockTest.php">
            <testcase name="a" class="StockTest"/>
            <testcase name="b" file="Base.php" line="12"/>
          </testsuite>
          <testsuite><testcase name="c" line="none"/></testsuite>
        </testsuite>
    """).results
    assert [(r.classname, r.name, r.suite.names, r.file, r.line) for r in results] == [
        ("StockTest", "a", ("all", "inner"), "StockTest.php", None),
        ("", "b", ("all", "inner"), "Base.php", 12),
        ("", "c", ("all",), "AllTest.php", None),
    ]


def test_a_case_within_a_case_keeps_its_own_outcome(reports):
    results = reports.junit(suite(case(case("<error/>") + "<failure/>"))).results
    assert [result.outcome for result in results] == ["failed", "errored"]


def test_a_case_with_no_name_marks_an_interrupted_run(reports):
    """pytest's mark of a run that stopped early is kept."""
    assert reports.junit(suite(case() + '<testcase time="0.000"/>')).interrupted
    assert not reports.junit(suite(case(name=""))).interrupted


@pytest.mark.parametrize(
    ("report", "message"),
    [
        (
            suite(case(), 'failures="1"'),
            "The suite `s` counts 1 failure, but its test cases show none.",
        ),
        (
            suite(case("<failure/>"), 'failures="1" errors="2"'),
            "2 errors, but its test cases show only 1",
        ),
        ('<testsuites errors="2"><testsuite/></testsuites>', "The run counts 2 errors"),
        ('<testsuites failures="1"><testsuite failures="1"/></testsuites>', "counts 1 failure"),
        (suite("", f'errors="{"9" * 5000}"'), "errors"),
        (suite(case() + "<error/>", 'errors="1"'), "The suite `s` failed outside any test."),
        (suite('<failure message="beforeAll threw"/>'), "beforeAll threw"),
        (f"<testsuites>{case()}<!-- fail 1 --><!-- cancelled 2 --></testsuites>", "`fail 1`"),
    ],
)
def test_a_failure_that_no_case_shows_is_one_suite_failure(reports, report, message):
    """Totals and suites that tell of a failure are heeded."""
    [failure] = reports.junit(report).suite_failures
    assert message in failure.message


@pytest.mark.parametrize(
    "report",
    [
        suite(case(), 'tests="9" failures="0" errors="" skipped="4"'),
        suite(case("<failure/>"), 'failures="0"'),
        suite(case("<error/>"), 'failures="1"'),
        suite(case("<failure/><failure/>"), 'failures="2"'),
        suite(case("<flakyFailure/>"), 'failures="1"'),
        f"<testsuites>{case('<failure/>')}<!-- fail 2 --></testsuites>",
        f"<testsuites>{case()}<!-- fail 0 --></testsuites>",
        suite(case("<system-out><!-- fail 1 --></system-out>")),
    ],
)
def test_totals_that_the_cases_account_for_are_no_failure(reports, report):
    assert reports.junit(report).suite_failures == ()


def test_only_our_properties_are_kept(reports):
    body = properties(Law="LAW-a, LAW-b", secret="x") + '<property name="level"> L2 </property>'
    [result] = reports.junit(suite(case(body, 'violation="true"'))).results
    assert result.properties == (("violation", "true"), ("law", "LAW-a, LAW-b"), ("level", "L2"))


def test_a_suites_properties_reach_its_cases_but_a_cases_own_level_stays(reports):
    inner = case(properties(law="LAW-b", level="L1")) + case() + properties(law="LAW-a", level="L2")
    own, plain, outside = reports.junit(suite(f"<testsuite>{inner}</testsuite>{case()}")).results
    assert own.properties == (("law", "LAW-b"), ("level", "L1"), ("law", "LAW-a"))
    assert plain.properties == (("law", "LAW-a"), ("level", "L2"))
    assert outside.properties == ()


def test_a_property_of_a_whole_run_links_no_test(reports):
    """One test's `record_testsuite_property` is not every test's."""
    body = properties(law="LAW-a", level="debug") + case()
    assert reports.junit(f'<testsuite name="pytest">{body}</testsuite>').results[0].properties == ()


def test_a_failure_keeps_its_words_but_not_captured_output(reports):
    body = '<failure message="3 &lt; 4">\nat a.py<system-out>noise</system-out>:3\n</failure>'
    [result] = reports.junit(suite(case(body + "<system-out>more</system-out>"))).results
    assert result.failure == Failure("3 < 4", "at a.py:3")


def test_a_long_failure_keeps_its_start_and_its_end(reports):
    text = "start" + "x" * 500_000 + "test_a.py:12"
    [result] = reports.junit(suite(case(f'<failure message="{text}">{text}</failure>'))).results
    for kept in result.failure:
        assert kept.startswith("start")
        assert kept.endswith("test_a.py:12")
        assert len(kept) <= EXCERPT_LIMIT


def test_memory_does_not_grow_with_captured_output(project):
    output = "\x1b[32mok\x1b[0m" + "x" * 1000
    body = f"<system-out><![CDATA[{output * 30_000}]]></system-out><failure/>"
    path = project.write("junit.xml", suite(case(body)).encode())
    tracemalloc.start()
    try:
        [result] = read_junit(str(path), "junit.xml").results
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert result.outcome is Outcome.FAILED
    assert peak < 4 << 20


@pytest.mark.parametrize(
    ("report", "seconds"),
    [
        ('<testsuites time="3"><testsuite time="1"/></testsuites>', 3),
        ('<testsuites><testsuite time="1,5"/><testsuite time="2"/></testsuites>', 3.5),
        ('<testsuite time="NaN"/>', None),
    ],
)
def test_the_time_is_the_outermost_that_is_stated(reports, report, seconds):
    assert reports.junit(report).seconds == seconds


def test_letter_case_and_namespaces_change_nothing(reports):
    [result] = reports.junit("""
        <j:TestSuite xmlns:j="urn:junit" Name="s">
          <j:TESTCASE className="c" NAME="t"><j:Failure Message="no"/></j:TESTCASE>
        </j:TestSuite>
    """).results
    assert result[:3] == ("c", "t", "failed")
    assert (result.suite.names, result.failure.message) == (("s",), "no")


def test_a_report_that_is_cut_anywhere_is_refused(reports):
    """A cut report is never judged from the part that is there."""
    whole = JUNIT.encode()
    for length in range(1, len(whole)):
        assert "cut off" in reports.refusal(reports.junit, whole[:length])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("\ufeff \n", "is empty"),
        ("3 passed in 0.1s", "text that starts with `3 passed in 0.1s`"),
        ("<test-results/>", "NUnit 2"),
        ("<suites/>", "the root `<suites>`"),
        (COVERAGE["cobertura"], "it is Cobertura coverage"),
        (b"\x1f\x8b\x08\x00", "compressed"),
        (JUNIT + JUNIT, "junk after document element"),
        (suite("\n\n<testcase></failure>"), "mismatched tag at line 3"),
    ],
)
def test_what_is_not_junit_is_refused_with_the_cause(reports, content, cause):
    """The message names the file, the cause and what to do."""
    assert cause in reports.refusal(reports.junit, content)


def test_every_case_has_the_outcome_that_junitparser_gives_it_when_it_reads_the_file(reports):
    """Also the cases that are not handed to it, since they hold nothing but captured output."""
    parts = ("", "<system-out>ok</system-out>", "<system-err/>", properties(law="LAW-a"))
    results = ("", "<skipped/>", "<failure/>", "<error/>")
    bodies = ["".join(body) for body in itertools.product(parts, results, parts)]
    cases = [f'<testcase classname="a" name="b" time="0">{body}</testcase>' for body in bodies]
    ours = reports.junit(f"<testsuite>{''.join(cases)}</testsuite>").results

    [read] = JUnitXml.fromfile(str(reports.project.root / "junit.xml"))
    theirs = [(it.is_passed, it.is_skipped, it.is_failure, it.is_error) for it in read]
    outcomes = (Outcome.PASSED, Outcome.SKIPPED, Outcome.FAILED, Outcome.ERRORED)
    assert [result.outcome for result in ours] == [outcomes[row.index(True)] for row in theirs]
