"""The formats as `check` writes them, from the real judge's verdict."""

import json

import pytest
from jsonschema import validate

JUNIT = '<testsuite><testcase classname="tests.test_a" name="test_law_a"/></testsuite>'


@pytest.fixture
def check(project):
    project.write("laws.yaml", "laws: {LAW-a: {severity: S2}, LAW-b: {severity: S0}}")
    project.write("junit.xml", JUNIT)
    return lambda *flags: project.cli("check", "--junit", "junit.xml", *flags)


@pytest.mark.parametrize("format", ["markdown", "html"])
def test_a_stand_in_is_not_shown_as_the_evidence_itself(check, format):
    assert "by L1" in check("--format", format).out


@pytest.mark.parametrize("junit", [JUNIT, JUNIT[:-5]], ids=["fail", "error"])
def test_what_check_writes_fits_what_schema_prints(project, check, junit):
    project.write("junit.xml", junit)
    written = json.loads(check("--format", "json").out)
    validate(written, json.loads(project.cli("schema", "verdict").out))
    assert written["verdict"] == ("fail" if junit == JUNIT else "error")


@pytest.mark.parametrize("format", ["markdown", "html", "sarif"])
def test_every_format_gives_the_cause_of_an_error(project, check, format):
    """No format goes silent on a cut report."""
    project.write("junit.xml", JUNIT[:-5])
    result = check("--format", format)
    assert result.status == 2
    assert "unusable-input" in result.out
