import pytest

from evidence_ladder.reports import xml
from tests.reports.samples import COVERAGE, JUNIT, case, suite


def nested(depth):
    return "<testsuite>" * (depth - 1) + case() + "</testsuite>" * (depth - 1)


def test_nesting_is_read_up_to_the_limit_and_refused_past_it(reports):
    assert len(reports.junit(nested(200)).results) == 1
    assert "deeper than the limit of 200" in reports.refusal(reports.junit, nested(201))


@pytest.mark.parametrize(
    "declaration",
    [
        '<!ENTITY a "aaaa"><!ENTITY b "&a;&a;">',
        '<!ENTITY a SYSTEM "other.txt">',
        '<!ENTITY % a "b">',
        '<!ATTLIST testcase status CDATA "run">',
    ],
)
def test_declarations_are_refused(reports, declaration):
    doctype = f"<!DOCTYPE r [{declaration}]>"
    assert "entity declarations" in reports.refusal(reports.junit, doctype + JUNIT)
    assert "entity declarations" in reports.refusal(reports.coverage, doctype + COVERAGE["clover"])


def test_a_plain_doctype_is_fine_and_never_read(reports, project):
    dtd = project.write("report.dtd", '<!ENTITY a "reading this would be refused">')
    assert reports.junit(f'<!DOCTYPE r SYSTEM "{dtd}">{JUNIT}') == reports.junit(JUNIT)


def test_a_tag_is_limited_but_text_is_not(reports, monkeypatch):
    monkeypatch.setattr(xml, "TAG_LIMIT", 1 << 20)
    long = "x" * (3 << 20)
    assert reports.junit(suite(case(f"<failure>{long}</failure>")).encode()).results
    content = suite(case(f'<failure message="{long}"/>')).encode()
    assert "tag or comment over the limit" in reports.refusal(reports.junit, content)
