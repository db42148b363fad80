import re

import pytest
from hypothesis import example, given, settings

from evidence_ladder.model.laws import Severity
from evidence_ladder.model.place import Place
from evidence_ladder.model.verdict import NO_TEST_EDITED, Proof, ProofKind, ProofStatus, Review
from evidence_ladder.render.markdown import Permalinks, render_markdown
from tests.support.gfm import assert_inert, in_plain_sight, parse, prose, structure, words
from tests.support.verdicts import (
    COMMIT,
    HOSTILE,
    error_verdict,
    finding,
    full_verdict,
    hostile_texts,
    large_verdict,
    law,
    verdict,
)

LINKS = Permalinks(
    "https://github.example/o/r/blob/4f0c/", "https://github.example/o/r/actions/runs/1"
)


def assert_well_formed(markdown):
    assert markdown.count("<details>") == markdown.count("</details>")
    tree = parse(markdown)
    assert tree[0].tag == "h3"
    assert "Judged" in words(tree[-1])
    assert "|" not in "".join(prose(markdown))


def test_the_comment_goes_from_verdict_to_gaps_to_ladder_to_the_folded_rest_to_commit():
    tree = parse(render_markdown(full_verdict(), name="web"))
    assert words(tree[0]) == "❌ Evidence Ladder (web) failed: 2 gaps in 1 law"
    assert [words(node) for node in tree.xpath("p[strong]")] == [
        "Amendments",
        "Errors",
        "Changed laws, tests and settings",
        "S0 and S1 laws that this change touches",
    ]
    assert words(tree[4][0]) == (
        "LAW-stock-non-negative has no L2 test. The law: Stock is never negative "
        "Next: Add tests/integration/a.py . "
        "evidence-gap · laws.yaml:8"
    )
    tags = [node.tag for node in tree]
    assert tags.index("table") < tags.index("details")
    assert [words(node) for node in tree.iter("summary")] == [
        "If the change is intended: 1 amendment to paste",
        "1 warning",
        "The whole ladder: 3 laws",
        "Against the base",
        "Not checked",
        "1 waiver",
        "Proofs of 1 law",
        "1 suggestion",
    ]
    assert COMMIT in words(tree[-1])


def test_the_ladder_has_laws_by_rungs_with_gaps_first_and_shows_proofs():
    rows = parse(render_markdown(full_verdict())).find("details/table/tbody")
    assert [words(row[0]) for row in rows] == [
        "LAW-stock-non-negative ✏️",
        "LAW-price-in-cents",
        "TERM-product",
    ]
    assert " | ".join(map(words, rows[0][1:])) == (
        "S0 | ✅ | ✅ | ❌ missing | ○ missing | ✅ wired | "
        "❌ 88.8% needs 100% | ✅ reach ❌ mutants"
    )


@pytest.mark.parametrize(
    "sentence",
    [
        "LAW-price-in-cents has a new waiver",
        "1 rule not checked",
        "Coverage of the project is up: 85% → 86.9%",
    ],
)
def test_a_weakened_gate_what_was_not_checked_and_the_change_are_never_folded(sentence):
    assert sentence in in_plain_sight(render_markdown(full_verdict()))


def test_a_green_comment_is_short_and_has_nothing_red():
    markdown = render_markdown(verdict(law()))
    assert markdown.startswith("### ✅ Evidence Ladder passed: 1 law met\n")
    assert [node.tag for node in parse(markdown)] == ["h3", "table", "p", "p"]
    assert "❌" not in markdown


def test_an_error_gives_its_cause_and_next_action_and_no_ladder():
    """Also where there is no verdict."""
    markdown = render_markdown(error_verdict(), links=LINKS)
    assert "no verdict could be reached junit.xml is cut off. Next: Run the tests again." in (
        in_plain_sight(markdown)
    )
    assert parse(markdown).xpath(".//a/@href") == [LINKS.run]
    assert parse(markdown).find("table") is None


@pytest.mark.parametrize(
    ("file", "addresses"),
    [
        ("a b/(在).py", [LINKS.blob + "a%20b/%28%E5%9C%A8%29.py#L3"]),
        ("50%#?.py", [LINKS.blob + "50%25%23%3F.py#L3"]),
        ("../../../other/repository", []),
        ("/tmp/junit.xml", []),
        ("C:\\junit.xml", []),
    ],
)
def test_only_files_in_the_root_are_linked(file, addresses):
    red = verdict(findings=[finding(place=Place(file, 3))])
    assert (
        parse(render_markdown(red, links=Permalinks(LINKS.blob))).xpath(".//a/@href") == addresses
    )


@settings(max_examples=40)
@given(hostile_texts.filter(bool))
@example(HOSTILE)
@example(" ")
def test_no_text_of_a_user_changes_the_comment_s_structure(text):
    """In every field at once."""
    markdown = render_markdown(full_verdict(text), name=text)
    assert structure(parse(markdown)) == structure(parse(render_markdown(full_verdict("a"))))
    assert_inert(markdown)


@pytest.mark.parametrize("limit", [65_000, pytest.param(2**20, marks=pytest.mark.slow)])
def test_thousands_of_laws_fit_and_every_dropped_row_is_counted(limit):
    markdown = render_markdown(large_verdict(5000, gaps=4500), limit=limit, links=LINKS)
    assert limit - 1000 < len(markdown.encode()) <= limit
    assert_well_formed(markdown)
    shown = sum(len(parse(markdown).findall(rows)) for rows in (".//li", ".//tbody/tr"))
    assert f"**{9500 - shown:,} more rows left out**" in markdown


def test_laws_that_are_met_are_dropped_before_any_gap():
    markdown = render_markdown(large_verdict(3000, gaps=50), limit=30_000)
    for number in range(2950, 3000):
        assert markdown.count(f"LAW-number-{number} ") == 2


def test_a_long_ladder_and_a_long_list_of_errors_are_folded():
    tree = parse(render_markdown(large_verdict(50, gaps=30)))
    assert [words(node) for node in tree.iter("summary")] == ["20 more errors", "30 more laws"]
    assert len(tree.xpath(".//tbody/tr")) == 50


def test_a_flood_of_failures_pushes_out_neither_the_ladder_nor_a_weakened_gate():
    flood = [finding("test-failed")] * 2000 + [finding("gate-weakened", message="Law removed.")]
    red = verdict(law(statuses={"L1": "failed"}), findings=flood)
    seen = in_plain_sight(render_markdown(red, limit=5000))
    assert "Law removed." in seen
    assert "LAW-a S0 ❌ failed" in seen


@pytest.mark.parametrize("unit", ["在", "@ ", "`", "a:", "<", "\n", "\0"])
def test_giant_strings_leave_a_comment_that_fits(unit):
    giant = "a" + unit * 1_000_000 + "a"
    markdown = render_markdown(full_verdict(giant), limit=65_000, name=giant, links=LINKS)
    assert len(markdown.encode()) <= 65_000
    assert_well_formed(markdown)
    assert "Next:" in markdown


@pytest.mark.parametrize("limit", [4, 100, 400, 900, 1500, 2200])
def test_any_limit_is_kept_and_still_tells_the_verdict(limit):
    markdown = render_markdown(full_verdict(), limit=limit)
    assert len(markdown.encode()) <= limit
    assert re.match("fail|### ❌", markdown)


def test_a_comment_that_just_fits_loses_nothing():
    whole = render_markdown(full_verdict())
    assert render_markdown(full_verdict(), limit=len(whole.encode())) == whole


def test_a_place_is_shown_from_the_top_of_the_repository():
    red = verdict(findings=[finding(place=Place("src/a.py", 3))])
    assert "`app/src/a.py:3`" in render_markdown(red, links=Permalinks(prefix="app/"))


@pytest.mark.parametrize(
    ("kept", "expected"),
    [
        (Proof(ProofStatus.PROVEN, NO_TEST_EDITED), ["➖ kept not needed", "✅ red proven"]),
        (Proof(ProofStatus.PROVEN, "1 of 1"), ["✅ kept proven", "✅ red proven"]),
        (Proof(ProofStatus.REFUTED, "0 of 1"), ["❌ kept refuted", "➖ red is no assurance"]),
    ],
)
def test_a_proof_gets_a_tick_only_if_it_shows_that_the_law_is_kept(kept, expected):
    proofs = {ProofKind.KEPT: kept, ProofKind.RED: Proof(ProofStatus.PROVEN, "1 of 1")}
    touched = law(touched=True, proofs=proofs, review=Review(Severity.S0, None, None, (), ()))
    seen = " ".join(in_plain_sight(render_markdown(verdict(touched))).split())
    assert re.findall(r"(. (?:kept|red) [a-z ]+):", seen) == expected


def test_a_touched_law_lists_no_proof_that_had_nothing_to_prove():
    proofs = {
        ProofKind.KEPT: Proof(ProofStatus.PROVEN, "1 of 1"),
        ProofKind.RED: Proof(ProofStatus.EXEMPT, "the change adds no test of it"),
    }
    touched = law(touched=True, proofs=proofs, review=Review(Severity.S0, None, None, (), ()))
    comment = render_markdown(verdict(touched))
    assert "adds no test" in comment
    assert "adds no test" not in in_plain_sight(comment)
