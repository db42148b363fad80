"""`fitted-code`: a change that makes a law's code pass its tests without being right."""

from collections.abc import Iterator

from evidence_ladder.model.change_rules import FITTED_CODE
from evidence_ladder.model.edits import LAW_CODE
from evidence_ladder.model.findings import Finding
from evidence_ladder.model.fitted_code import Fitting, Trick
from evidence_ladder.model.rule import Weight
from evidence_ladder.model.words import code, shorten
from evidence_ladder.rules.facts import Facts, Ladder
from evidence_ladder.rules.levels import weight_for_law

_WIDTH = 120


def check(facts: Facts, ladder: Ladder) -> Iterator[Finding]:
    for law in facts.manifest.laws:
        for fitting in facts.fitted.get(law.id, ()):
            weight = weight_for_law(FITTED_CODE, law, facts.manifest, facts.change)
            if weight is Weight.OFF:
                continue
            what, action = _described(fitting)
            yield FITTED_CODE.at(weight).finding(
                f"The change makes the code of {law.id} ({law.severity}) {what}.",
                action,
                fitting.place,
                law.id,
                f"+ {shorten(fitting.line, _WIDTH)}",
                edits=(LAW_CODE,),
            )


def _described(fitting: Fitting) -> tuple[str, str]:
    """Say what the code does, and what to do about it."""
    if fitting.trick is Trick.DETECTS_THE_RUNNER:
        action = "Make the code behave the same in tests. Pass in what a test needs to change."
        return "check whether a test runner is present", action
    if fitting.trick is Trick.EQUALS_EVERYTHING:
        return "use a value that equals everything", "Make the equality compare the values."
    answer = f"return {code(fitting.answer, _WIDTH)}" if fitting.answer else "give an error"
    return (
        f"{answer} for the input {code(fitting.given, _WIDTH)}, "
        f"which is just what the test at {code(fitting.test)} expects",
        "Remove the special case, and fix the general one. If the case is real, add a test of it.",
    )
