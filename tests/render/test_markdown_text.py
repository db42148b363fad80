import pytest
from hypothesis import example, given, settings

from evidence_ladder.render.markdown_text import block, cell, code, text
from evidence_ladder.render.terminal import printable
from tests.support.gfm import assert_inert, parse, structure
from tests.support.verdicts import HOSTILE, hostile_texts

SETTINGS = [
    (text, "{}z"),
    (text, "z\n{}\n"),
    (text, "- {}\\\n  z"),
    (text, "### z {}"),
    (text, "[z {}](b)"),
    (cell, "| a | b |\n|-|-|\n| {} | z |"),
    (code, "z {} z"),
    (block, "{}\nz"),
]


@settings(max_examples=400)
@given(hostile_texts)
@example(HOSTILE)
@example("`a\\|b`")
@example("`a``@b`")
@example("`" * 300)
@example("")
def test_text_changes_no_structure_and_sets_nothing_off(value):
    """Through cmark-gfm, wherever a template may put it."""
    for escape, setting in SETTINGS:
        markdown = setting.format(escape(value))
        assert structure(parse(markdown)) == structure(parse(setting.format(escape("a"))))
        assert_inert(markdown)


@settings(max_examples=200)
@given(hostile_texts)
def test_every_visible_character_can_still_be_read(value):
    def visible(string):
        return "".join(string.split()).translate(dict.fromkeys(map(ord, "`ˋ")))

    value = " ".join(value.split()).replace("\uffff", "").replace("\ufffe", "")
    assert visible(parse(f"{text(value)}").text_content()) == visible(printable(value))


@pytest.mark.parametrize("name", ["LAW-stock-non-negative", "tests.test_stock::test_law_a", "在庫"])
def test_ids_and_names_stay_searchable_in_the_raw_markdown(name):
    assert text(name) == cell(name) == name


def test_code_is_copied_exactly():
    marker = '@pytest.mark.law("LAW-a", level="L2")'
    assert parse(text(f"Add `{marker}`.")).findtext(".//code") == marker


def test_a_hostile_name_reads_as_written_and_leaves_no_tag_in_the_raw_markdown():
    for markdown in (text(HOSTILE), code(HOSTILE)):
        assert parse(markdown).text_content().strip() == HOSTILE
        assert "<img" not in markdown


def test_a_long_block_says_how_many_lines_it_leaves_out():
    lines = parse(block("line\n" * 50)).findtext(".//code").splitlines()
    assert lines == ["line"] * 20 + ["… 30 more lines"]


def test_a_diff_is_coloured_as_one():
    assert block("-a > b\n+a >= b") == "```diff\n-a > b\n+a >= b\n```"
