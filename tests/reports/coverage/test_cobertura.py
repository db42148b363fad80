import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evidence_ladder.model.coverage import Tally
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.reports.coverage.xml import read_cobertura
from tests.reports.samples import cobertura, line

PLAIN = [line(1, 1), line(1, 0), line(2, 0), line(3, 1, "1/2", "5"), line(3, 1, "0/4"), "\n\t"]
ODD = [
    "<line number='4' hits='1' />",
    '<line number="&#53;" HITS="1"></line>',
    '<line number="6" hits="1" hits="0"/>',
    '<line number="7"hits="1"/>',
    '<line number="x" hits="1"/>',
    '<line number="8" hits="1" note="/>"/>',
    f"<!-- <lines>{line(9, 1)}</lines> -->",
    f"</lines><!-- <lines>{line(9, 1)}</lines> --><lines>",
    f"</lines><![CDATA[<lines>{line(9, 1)}</lines>]]><lines>",
    f"</lines><methods><method><lines>{line(10, 1)}</lines></method></methods><lines>",
    *("</lines><lines>", "<lines>", "</lines>", "<!--", "/>", "é", "\x0c", "&"),
]


def outcome(pieces, skim):
    try:
        return read_cobertura(pieces, "report", skim)
    except UnusableInput as error:
        return error.findings


@settings(max_examples=300)
@given(
    bodies=st.lists(st.lists(st.sampled_from(PLAIN * 12 + ODD), max_size=6), max_size=3),
    size=st.sampled_from([7, 90, 10_000]),
    cut=st.none() | st.integers(1, 500),
)
def test_skimming_gives_what_parsing_gives(bodies, size, cut):
    """The fast path reads, and refuses, just what the parser does."""
    text = cobertura({f"é{n}.py": "".join(rows) for n, rows in enumerate(bodies)})[:cut]
    pieces = [text[at : at + size] for at in range(0, len(text), size)]
    assert outcome(pieces, skim=True) == outcome([text], skim=False)


def test_skimming_keeps_the_depth_limit():
    text = "<a>" * 199 + f"<lines>{line(1, 1)}</lines>" + "</a>" * 199
    assert "deeper" in outcome([text], skim=True)[0].message


def test_a_methods_lines_count_only_if_its_class_lists_none(reports):
    method = f"</lines><methods><method><lines>{line(1, 1)}</lines></method></methods><lines>"
    assert reports.file(cobertura({"a.js": method})).run_lines == [1]
    assert reports.file(cobertura({"a.js": method + line(2, 1)})).run_lines == [2]


def test_repeats_of_a_line_are_merged(reports):
    rows = line(1, 0, "0/4") + line(1, 3, "3/4") + line(1, 0, "1/4")
    assert reports.file(cobertura({"a.cc": rows})).tally() == Tally(1, 1, 4, 3)


@pytest.mark.parametrize(("percent", "taken"), [("0%", 0), ("99,5 %", 1), ("100%", 2)])
def test_a_bare_percentage_is_whole_only_at_a_hundred(reports, percent, taken):
    row = f'<line number="1" hits="1" branch="True" condition-coverage="{percent}"/>'
    assert reports.file(cobertura({"a.cs": row})).tally() == Tally(1, 1, 2, taken)
