"""Any input gives a result or a refusal."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evidence_ladder.model.errors import UnusableInput
from tests.reports.samples import COVERAGE, JUNIT

WORDS = [
    *(b"", b"\0", b"\xff", b"\x1b", b"\n", b"-1", b"9" * 30, b"1e999", b"NaN", b"null", b"[]"),
    *(b"<", b">", b"/>", b'"', b"&", b",", b":", b"<!--", b"]]>", b"<line/>", b"<testcase>"),
]
EDITS = st.lists(
    st.tuples(st.integers(0, 700), st.integers(0, 6), st.sampled_from(WORDS)),
    min_size=1,
    max_size=3,
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=4,
)


def edited(sample, edits):
    content = sample.encode()
    for position, length, word in edits:
        at = position % (len(content) + 1)
        content = content[:at] + word + content[at + length :]
    return content


def result_of(read, content):
    try:
        return read(content)
    except UnusableInput:
        return None


def assert_sound(reports, content):
    if report := result_of(reports.coverage, content):
        total = reports.unite(report, report).total
        assert 0 <= total.lines_covered <= total.lines
        assert 0 <= total.branches_covered <= total.branches


@given(edits=EDITS)
def test_damaged_junit_gives_no_more_cases_than_it_holds_or_is_refused(reports, edits):
    content = edited(JUNIT, edits)
    report = result_of(reports.junit, content)
    assert report is None or len(report.results) <= content.count(b"testcase")


@pytest.mark.parametrize("format", COVERAGE)
@given(edits=EDITS)
def test_damaged_coverage_gives_sound_counts_or_is_refused(reports, format, edits):
    assert_sound(reports, edited(COVERAGE[format], edits))


@pytest.mark.parametrize("format", ["istanbul", "coverage.py-json", "simplecov"])
@given(data=st.data(), value=VALUES)
def test_json_with_any_value_anywhere_gives_sound_counts_or_is_refused(
    reports, format, data, value
):
    inner = document = json.loads(COVERAGE[format])
    for _ in range(data.draw(st.integers(1, 6))):
        if inner and isinstance(inner, dict | list):
            keys = list(inner) if isinstance(inner, dict) else range(len(inner))
            outer, key = inner, data.draw(st.sampled_from(keys))
            inner = outer[key]
    outer[key] = value
    assert_sound(reports, json.dumps(document))
