import pytest
from hypothesis import given
from hypothesis import strategies as st

from evidence_ladder.reports.xml import made_legal
from tests.reports.samples import case, suite


@pytest.mark.parametrize("escape", ["\x1b", "&#27;", "&#x1b;", "&#x001B;", "#x1B", "&amp;amp#27;"])
def test_colour_codes_are_removed_however_they_are_spelled(reports, escape):
    red = f"{escape}[1;31mred{escape}[0m"
    [result] = reports.junit(suite(case(f'<failure message="{red}">{red}</failure>'))).results
    assert result.failure == ("red", "red")


def test_colour_codes_and_links_are_removed_from_names(reports):
    name = "\x1b]8;;file:///a\x07\x1b[32mLAW-a\x1b(B\x1b]8;;\x1b\\"
    assert reports.junit(suite(case(name=name))).results[0].name == "LAW-a"


def test_other_forbidden_characters_stay_visible_so_that_names_stay_apart(reports):
    names = ["\0", "&#1;", "\x08", "&#xFFFF;", "&#55357;", "&#65;", "&#9;"]
    results = reports.junit(suite("".join(case(name=name) for name in names))).results
    assert [result.name for result in results] == ["␀", "␁", "␈", "\ufffd", "\\ud83d", "A", "\t"]


def test_a_colour_code_cannot_end_captured_output(reports):
    """What a test prints never becomes a case."""
    printed = f"]]\x1b[0m></system-out></testcase>{case()}<testcase><system-out><![CDATA["
    report = reports.junit(suite(case(f"<system-out><![CDATA[{printed}]]></system-out>")))
    assert len(report.results) == 1


def test_a_block_of_the_file_that_was_never_written_is_refused(reports):
    """The lost block may have held a failure."""
    assert "not well-formed" in reports.refusal(reports.junit, suite(case("\0" * 4096)))


@given(st.lists(st.sampled_from(["&#27;", "&#x1b;", "&amp;", "&", "\x1b", "a"])), st.integers(1, 9))
def test_it_does_not_matter_where_the_pieces_end(parts, size):
    text = "".join(parts)
    pieces = [text[at : at + size] for at in range(0, len(text), size)]
    assert "".join(made_legal(pieces)) == "".join(made_legal([text]))
