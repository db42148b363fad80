"""What a reviewer is shown of amendments and touched laws, in every format."""

import re

import pytest

from evidence_ladder.model.laws import Severity
from evidence_ladder.model.records import replace
from evidence_ladder.model.verdict import Edited, EditKind, Proof, ProofKind, ProofStatus, Review
from evidence_ladder.render.html import render_html
from evidence_ladder.render.markdown import Permalinks, render_markdown
from evidence_ladder.render.terminal import Terminal
from evidence_ladder.render.text import render_text
from tests.support.gfm import assert_inert, in_plain_sight, parse
from tests.support.verdicts import finding, full_verdict, law, verdict

FORMATS = {
    "markdown": lambda shown: in_plain_sight(render_markdown(shown)),
    "text": lambda shown: render_text(shown, Terminal()),
    "html": lambda shown: re.sub("<[^>]*>", "", render_html(shown).partition("<details")[0]),
}


def touched(now="S1", before="S1", functions=1, **fields):
    edits = [Edited(f"f{n}", EditKind.CHANGED, "src/a.py", n + 1) for n in range(functions)]
    tests = (Edited("test_gone", EditKind.DELETED, "tests/test_a.py", None),)
    review = Review(Severity(before), "Old words", "@shop/stock", tuple(edits), tests)
    return verdict(law("LAW-a", now, statement="New words", touched=True, review=review, **fields))


@pytest.mark.parametrize("name", FORMATS)
def test_an_amendment_comes_before_the_errors(name):
    shown = FORMATS[name](full_verdict())
    assert shown.index("Agreed with finance") < shown.index("has no L2 test")
    assert "changed after it was written" in shown


@pytest.mark.parametrize("name", FORMATS)
def test_a_touched_law_is_shown_as_the_base_has_it_with_what_was_not_proven(name):
    proofs = {ProofKind.KEPT: Proof(ProofStatus.UNKNOWN, "out of time")}
    shown = FORMATS[name](touched("S3", proofs=proofs))
    wanted = ["Old words", "shop/stock", "S1 → S3", "f0", "test_gone", "unknown", "out of time"]
    assert [words for words in wanted if words not in shown] == []
    assert "not run: reach, red, mutants" in shown
    assert "none ran" in FORMATS[name](touched())
    assert "Old words" not in FORMATS[name](touched("S2", "S2"))


def test_what_still_exists_is_linked_and_nobody_is_mentioned():
    markdown = render_markdown(touched(functions=12), links=Permalinks("https://h.example/b/"))
    links = parse(markdown).xpath(".//li//a/@href")
    assert links[1:] == [f"https://h.example/b/src/a.py#L{n}" for n in range(1, 11)]
    assert "and 2 more" in markdown
    assert_inert(markdown)


def test_a_file_to_paste_is_whole_or_left_out():
    (draft,) = full_verdict().drafts
    long = replace(draft.amendment, items=draft.amendment.items * 500)
    shown = replace(full_verdict(), drafts=(replace(draft, amendment=long),))
    assert render_markdown(shown, limit=2**20).count("digest:") == 500
    comment = render_markdown(shown, limit=65_000)
    assert ("digest:" in comment, "too long to show" in comment) == (False, True)


def test_one_edit_is_shown_once_for_all_its_laws_and_folded_once_it_is_amended():
    def weakened(id, level):
        found = finding("test-weakened", level, f"{id} is weakened.", law=id, detail="- assert x")
        return replace(found, amended=level == "warning")

    red, green = (
        render_markdown(verdict(findings=[weakened("LAW-a", level), weakened("LAW-b", level)]))
        for level in ("error", "warning")
    )
    assert (red.count("assert x"), "also for LAW-b" in in_plain_sight(red)) == (1, True)
    assert "1 amended finding" in green
    assert "assert x" not in in_plain_sight(green)
