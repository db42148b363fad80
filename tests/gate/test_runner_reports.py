"""Reports that look greener than their runs were, as real runners wrote them."""

import pytest

from tests.support.gate import check
from tests.support.tools import outside_data

STOCK, RESERVE = "LAW-stock-non-negative", "LAW-reserve-subtracts"
LAWS = f"laws: {{{STOCK}: {{severity: S1}}, {RESERVE}: {{severity: S1}}}}"


def judged(project, case):
    folder = outside_data(f"runners/{case}")
    manifest = project.write("laws.yaml", LAWS)
    return check(project, "--root", folder, "--manifest", manifest, "--junit", f"{folder}.xml")


@pytest.mark.parametrize(
    "case",
    [
        *(
            f"{runner}/pass"
            for runner in ("pytest", "jest", "vitest", "vitest5", "node-test", "go")
        ),
        *("pytest/pass-xunit1", "jest/pass-file-attribute", "node-test/pass-node24"),
    ],
)
def test_an_honest_run_passes_with_every_way_of_linking(project, case):
    verdict = judged(project, case)
    assert (verdict.status, verdict.stands("violation")) == (0, "met")
    linked = {test for law in verdict.json["laws"] for test in law["tests"]}
    assert len(linked) == verdict.json["tests"]["total"] - case.startswith("go")  # a bare parent


@pytest.mark.parametrize(
    "case", ["pytest/interrupted", "pytest/exit-zero", "pytest/no-tests", "go/no-tests"]
)
def test_a_run_that_stopped_early_or_had_no_test_is_exit_2(project, case):
    assert judged(project, case).status == 2


@pytest.mark.parametrize(
    ("case", "law", "evidence", "status"),
    [
        ("pytest/rerun-then-pass", STOCK, "L1", "flaky"),
        ("pytest/rerun-then-fail", STOCK, "L1", "failed"),
        ("pytest/teardown-error", STOCK, "L1", "failed"),
        ("pytest/deselected", STOCK, "violation", "not-run"),
        ("pytest/stop-early", STOCK, "L1", "not-run"),
        ("pytest/shadowed", STOCK, "L1", "hollow"),
        ("pytest/skip", RESERVE, "L1", "skipped"),
        ("pytest/xfail", STOCK, "L1", "skipped"),
        ("pytest/collection-error", STOCK, "L1", "not-run"),
        ("pytest/inherited-xunit1", STOCK, "L1", "met"),
        ("go/rerun-then-pass", STOCK, "L1", "flaky"),
        ("go/skip", RESERVE, "L1", "skipped"),
        ("jest/missing-import", STOCK, "L1", "not-run"),
        ("jest/syntax-error", STOCK, "L1", "not-run"),
        ("jest/todo", STOCK, "L1", "skipped"),
        ("jest/todo", RESERVE, "L1", "skipped"),
        ("vitest/todo", RESERVE, "L1", "skipped"),
        ("node-test/process-exit", STOCK, "L1", "not-run"),
        ("node-test/empty-file", STOCK, "L1", "missing"),
        *((f"{runner}/only", STOCK, "L1", "skipped") for runner in ("jest", "vitest", "node-test")),
    ],
)
def test_a_law_gets_the_status_that_the_run_earned(project, case, law, evidence, status):
    """Reports that flatter."""
    assert judged(project, case).stands(evidence, law) == status


@pytest.mark.parametrize(
    ("case", "failures"),
    [
        ("go/missing-import", 1),
        ("go/missing-name", 1),
        ("go/syntax-error", 1),
        ("node-test/parent-fails", 1),
        ("node-test/same-name-two-files", 1),
        ("pytest/rerun-then-fail", 1),
        ("pytest/teardown-error", 2),
    ],
)
def test_a_failure_is_found_however_it_is_hidden(project, case, failures):
    assert len(judged(project, case).findings("test-failed")) == failures
