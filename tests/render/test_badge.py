from xml.etree import ElementTree

import pytest

from evidence_ladder.render.badge import render_badge
from tests.support.verdicts import HOSTILE, error_verdict, finding, full_verdict, law, verdict

SVG = "{http://www.w3.org/2000/svg}"
GREEN = verdict(law(), law("LAW-b"))


@pytest.mark.parametrize(
    ("judged", "message"),
    [
        (GREEN, "pass, 2 laws"),
        (verdict(law(), law("LAW-b", statuses={"L2": "waived"})), "pass, 1 of 2 laws"),
        (full_verdict(HOSTILE), "fail, 2 gaps"),
        (verdict(law(), findings=[finding("test-failed")]), "fail"),
        (error_verdict(), "error"),
    ],
)
def test_the_badge_says_the_verdict_in_words_and_is_green_only_if_all_is_met(judged, message):
    badge, green = (ElementTree.fromstring(render_badge(it)) for it in (judged, GREEN))
    assert [text.text for text in badge.iter(f"{SVG}text")] == ["evidence ladder", message]
    assert badge.get("aria-label") == f"evidence ladder: {message}"
    colours = {it.find(f"{SVG}rect").get("fill") for it in (badge, green)}
    assert len(colours) == (1 if judged is GREEN else 2)
