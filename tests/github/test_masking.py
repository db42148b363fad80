"""No secret is printed, posted or written."""

import json

import pytest

from evidence_ladder.github.masking import mask_proofs, mask_reports
from evidence_ladder.repo.secrets import Secrets
from tests.support.action import write_reports

KEY, PASSWORD = "made_up*<9f8e7d6c5b4a>", "madeUpPw123"
URL = f"postgres://shop:{PASSWORD}@db.example/shop"
VIEWS = {"html": "out/laws.html", "sarif": "out/laws.sarif"}


def everything(runner, step):
    files = [runner.workspace.read(path) for path in VIEWS.values()]
    return "\n".join([str(step), *files, str(runner.github.comments), str(runner.github.statuses)])


def test_a_secret_in_a_failure_or_a_tests_name_is_shown_nowhere(runner):
    """The text is shortened and escaped on its way."""
    runner.variables["PAYMENTS_API_KEY"] = KEY
    failure = f"{'x' * 185} {KEY}\ncannot reach {URL}\nwith {KEY}"
    write_reports(runner.workspace, (f"test_law_stock[{URL}]", failure), (f"test_{KEY}", "no"))

    shown = everything(runner, runner.call(status="laws", **VIEWS))

    assert "cannot reach postgres://shop:***@db.example/shop" in shown
    assert [part for part in (PASSWORD, "9f8e7", "made_up") if part in shown] == []


def test_a_received_verdict_is_masked_before_it_is_published(runner):
    write_reports(runner.workspace, ("test_law_stock", "cannot reach HERE"))
    verdict = json.dumps(runner.call(comment="off").report)
    runner.workspace.write("received.json", verdict.replace("HERE", URL))

    shown = everything(runner, runner.call(publish="received.json", **VIEWS))

    assert ("shop:***@db" in shown, PASSWORD in shown) == (True, False)


def test_an_error_that_quotes_a_secret_is_masked(runner):
    step = runner.call(junit=URL, **VIEWS)

    assert (step.status, PASSWORD in everything(runner, step)) == (2, False)


def test_a_test_whose_name_is_masked_in_the_baseline_is_not_taken_for_removed(runner):
    write_reports(runner.workspace, "test_law_stock", f"test_law_stock_connects[{URL}]")
    runner.push(runner.base)
    runner.call(baseline="auto")
    runner.pull_request()

    step = runner.call(baseline="auto")

    assert (step.status, step.commands()) == (0, [])


@pytest.mark.parametrize("variables", [{}, {"PAYMENTS_API_KEY": KEY}])
def test_a_report_or_a_proof_without_a_secret_is_not_rewritten(project, variables):
    report = project.write("junit.xml", '<testsuite><testcase name="a"/></testsuite>')
    proof = project.write(".evidence-ladder/proofs/kept.json", '{"laws": [{"summary": "fine"}]}')
    before = [file.stat().st_ino for file in (report, proof)]

    mask_reports([str(report)], Secrets(variables))
    mask_proofs(str(project.root), Secrets(variables))

    assert [file.stat().st_ino for file in (report, proof)] == before
