"""The verdict as an SVG badge. It holds none of users' text."""

from evidence_ladder.model.verdict import Decision, LawStatus, Verdict
from evidence_ladder.model.words import count
from evidence_ladder.render.templates import load_template

# Each is dark enough for white text.
_GREEN, _AMBER, _RED, _GREY = "#1a7f37", "#9a6700", "#cf222e", "#6e7781"
_NARROW = frozenset("fijlrt ,/")


def render_badge(verdict: Verdict) -> str:
    message, colour = _message(verdict)
    template = load_template("badge.svg.j2", width=_width)
    return template.render(label="evidence ladder", message=message, colour=colour)


def _message(verdict: Verdict) -> tuple[str, str]:
    if verdict.decision is Decision.ERROR:
        return "error", _GREY
    if verdict.decision is Decision.FAIL:
        return (f"fail, {count(verdict.gaps, 'gap')}" if verdict.gaps else "fail"), _RED
    met = sum(law.status is LawStatus.MET for law in verdict.laws)
    if met < len(verdict.laws):
        return f"pass, {met:,} of {count(len(verdict.laws), 'law')}", _AMBER
    return f"pass, {count(met, 'law')}", _GREEN


def _width(text: str) -> int:
    """Roughly, in 11-pixel Verdana. `textLength` makes any font fill just that."""
    return sum(4 if character in _NARROW else 7 for character in text)
