"""A lost shard is one finding that says so."""

import json

import pytest

from tests.support.gate import case, check, junit, lcov

PARTS = ("a", "b", "c")


def sharded(project, lost, junit_name="junit-{}.xml", coverage_name="lcov-{}.info", numbers="123"):
    """Three laws, each tested in a shard of its own. `lost` are the files that were not kept."""
    laws = [f"LAW-{part}: {{severity: S1, files: [src/{part}.py]}}" for part in PARTS]
    project.write("laws.yaml", f"policy: {{overall: 90}}\nlaws: {{{', '.join(laws)}}}")
    for part, number in zip(PARTS, numbers, strict=True):
        project.write(f"src/{part}.py", "go()\n")
        test = f"from src import {part}\ndef test_law_{part}():\n    assert {part}.go()\n"
        project.write(f"tests/test_{part}.py", test)
        rows = [lcov(f"src/{p}.py", *([[1]] if p == part else [[], [1]])) for p in PARTS]
        if f"junit {part}" not in lost:
            report = junit(case(f"test_law_{part}", classname=f"tests.test_{part}"))
            project.write(f"reports/{junit_name.format(number)}", report)
        if f"coverage {part}" not in lost:
            project.write(f"reports/{coverage_name.format(number)}", "".join(rows))
    return check(project, "--junit", "reports/**/*.xml", "--coverage", "reports/**/*.info")


@pytest.mark.parametrize(
    ("lost", "names", "sign"),
    [
        ("junit b, coverage b", (), "There is no `reports/junit-2.xml`"),
        ("coverage c", (), "There is no `reports/lcov-3.info`"),
        ("junit c, coverage c", (), "No report has `tests.test_c::test_law_c`"),
        ("junit a, coverage a", ("shard{}/j.xml", "shard{}/c.info"), "No report has"),
        ("junit c, coverage c", ("{}-of-3.xml", "{}-of-3.info"), "`reports/3-of-3.xml`"),
    ],
)
def test_a_lost_shard_is_one_error_that_says_so(project, lost, names, sign):
    """The check still fails."""
    verdict = sharded(project, lost, *names)
    assert (verdict.status, verdict.rules("error")) == (1, {"missing-report"})
    finding = verdict.finding("missing-report")
    assert sign in finding["message"]
    assert "evidence-gap" in finding["detail"]


@pytest.mark.parametrize("numbers", ["123", "012", ("18", "20", "22"), ("3.9", "3.11", "3.13")])
def test_whole_series_and_versions_are_no_loss(project, numbers):
    verdict = sharded(project, "", numbers=numbers)
    assert (verdict.status, verdict.findings("missing-report")) == (0, [])


def test_a_hole_that_costs_no_law_its_evidence_is_a_warning(project):
    verdict = sharded(project, "", numbers="124")
    assert (verdict.status, verdict.finding("missing-report")["level"]) == (0, "warning")


def test_reports_without_numbers_keep_their_findings(project):
    verdict = sharded(project, "junit c, coverage c", numbers="xyz")
    assert verdict.rules("error") == {"evidence-gap", "coverage-floor"}


def test_a_shard_that_is_lost_on_a_pull_request_is_not_blamed_on_the_change(project):
    project.write(".gitignore", "reports/\nbase.json\n")
    sharded(project, "")
    base = project.commit()
    flags = ("--junit", "reports/*.xml", "--coverage", "reports/*.info")
    project.write("base.json", json.dumps(check(project, *flags).json))
    project.write("README.md", "Read me.\n")
    for name in ("junit-3.xml", "lcov-3.info"):
        (project.root / "reports" / name).unlink()
    verdict = check(project, *flags, "--base", base, "--baseline", "base.json")
    assert (verdict.rules("error"), verdict.rules("warning")) == ({"missing-report"}, set())
