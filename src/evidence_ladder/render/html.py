"""The verdict as one self-contained page, for a reviewer or an auditor."""

from base64 import b64encode
from collections import Counter, defaultdict
from hashlib import sha256

from markupsafe import Markup

from evidence_ladder import __version__
from evidence_ladder.model.findings import Finding
from evidence_ladder.model.laws import Evidence, Need
from evidence_ladder.model.verdict import Verdict
from evidence_ladder.render import ladder, review
from evidence_ladder.render.ladder import Tone
from evidence_ladder.render.templates import load_template, read_source


def render_html(verdict: Verdict) -> str:
    style, script = read_source("report.css"), read_source("report.js")
    laws = ladder.ordered(verdict.laws)
    findings_of: dict[str | None, list[Finding]] = defaultdict(list)
    for finding in verdict.findings:
        findings_of[finding.law].append(finding)
    # Anchors are numbers, so that no id of a user's can take the name of one of the page's own.
    anchors = {law.id: f"law-{number}" for number, law in enumerate(laws, 1)}
    statements = review.statements(verdict)
    macros = load_template(
        "report-parts.html.j2", ladder=ladder, review=review, anchors=anchors, statements=statements
    ).module
    return load_template("report.html.j2").render(
        verdict=verdict,
        laws=laws,
        findings=ladder.grouped(verdict),
        findings_of=findings_of,
        owners=sorted({law.owner or "" for law in laws}),
        rungs=_rungs(verdict),
        ladder=ladder,
        review=review,
        parts=macros,
        version=__version__,
        policy=Markup(
            f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; "
            "base-uri 'none'; form-action 'none'"
        ),
        style=Markup(style),
        script=Markup(script),
    )


def _rungs(verdict: Verdict) -> dict[Evidence, Counter[Tone]]:
    """Say how the laws stand on each rung. One that is not asked to counts only if it is there."""
    rungs: dict[Evidence, Counter[Tone]] = {kind: Counter() for kind in Evidence}
    for law in verdict.laws:
        for kind, result in law.evidence.items():
            tone = ladder.cell(result).tone
            if result.need is not Need.OPTIONAL or tone in (Tone.MET, Tone.GAP):
                rungs[kind][tone] += 1
    return rungs


def _hash(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"
