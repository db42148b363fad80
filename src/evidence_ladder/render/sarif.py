"""The verdict's errors and warnings as SARIF 2.1.0, for code scanning."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from hashlib import sha256
from pathlib import PureWindowsPath
from urllib.parse import quote

from evidence_ladder import __version__
from evidence_ladder.model.findings import Finding
from evidence_ladder.model.place import Place
from evidence_ladder.model.rule import Weight
from evidence_ladder.model.verdict import Decision, Verdict
from evidence_ladder.model.words import count, shorten
from evidence_ladder.render.terminal import printable
from evidence_ladder.rules.registry import rule_named
from evidence_ladder.store.json_text import dumps

MOST_RESULTS = 5000  # code scanning keeps no more of one run

_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
_LONGEST = 1000  # of a message and of its next action, which keeps an upload under its 10 MB
_DEFAULT_MANIFEST = Place("laws.yaml")
# Not `primaryLocationLineHash`: upload-sarif computes that, and warns of each that differs.
_FINGERPRINT = "evidenceLadderFinding/v1"
# Percentages, counts and line numbers, but neither the digits of `L2` nor those in a name.
_NAME_OR_FIGURES = re.compile(r"(`[^`]*`)|(?<![\w-])\d[\d.,\- ]*")

_Object = dict[str, object]


def render_sarif(verdict: Verdict, prefix: str = "") -> str:
    """`prefix` leads from the repository's top to the root."""
    # Code scanning annotates whatever it is given, and a note is never annotated.
    findings = [finding for finding in verdict.findings if finding.weight is not Weight.NOTE]
    shown = findings[:MOST_RESULTS]
    rules = sorted({finding.rule for finding in shown})
    results = [
        {
            "ruleId": finding.rule,
            "ruleIndex": rules.index(finding.rule),
            "level": finding.weight,
            "message": _message(finding.message, f"Next: {finding.next}"),
            "locations": [_location(place)],
            "partialFingerprints": {_FINGERPRINT: fingerprint},
            "properties": {"law": finding.law} if finding.law else {},
        }
        for finding, place, fingerprint in zip(
            shown, _places(shown, verdict, prefix), _fingerprints(shown), strict=True
        )
    ]
    driver = {"name": "evidence-ladder", "version": __version__, "rules": list(map(_rule, rules))}
    run = {
        "tool": {"driver": driver},
        "invocations": [_invocation(verdict, left_out=len(findings) - len(shown))],
        "results": results,
    }
    return dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}) + "\n"


def _rule(id: str) -> _Object:
    rule = rule_named(id)
    if rule is None:  # in a verdict of a later release
        return {"id": id}
    advice = f"{rule.remedy} See `evidence-ladder explain {id}`."
    return {
        "id": id,
        "name": id.title().replace("-", ""),
        "shortDescription": {"text": rule.meaning},
        "fullDescription": {"text": f"{rule.meaning} {rule.remedy}"},
        "help": {"text": advice, "markdown": advice},
        "defaultConfiguration": {"level": rule.level},
        "properties": {"tags": ["testing"]},
    }


def _invocation(verdict: Verdict, left_out: int) -> _Object:
    """Code scanning closes no alert after an unsuccessful run, so an error clears nothing."""
    unusable = verdict.findings if verdict.decision is Decision.ERROR else ()
    notices = [(Weight.ERROR, finding.message) for finding in unusable]
    notices += [
        (Weight.NOTE, f"{entry.rule} was not checked: {entry.reason}")
        for entry in verdict.not_checked
    ]
    if left_out:
        notices.append((Weight.WARNING, f"{count(left_out, 'more finding')} did not fit."))
    return {
        "executionSuccessful": verdict.decision is not Decision.ERROR,
        "exitCode": verdict.decision.exit_status,
        "toolExecutionNotifications": [
            {"level": level, "message": _message(text)} for level, text in notices
        ],
    }


def _message(*lines: str) -> _Object:
    """Even in SARIF's plain text, `{0}` is a placeholder and `[a](b)` is a link."""
    text = "\n".join(printable(shorten(line, _LONGEST)) for line in lines)
    return {"text": text.replace("{", "{{").replace("}", "}}").replace("](", "] (")}


def _places(findings: Sequence[Finding], verdict: Verdict, prefix: str) -> Iterator[Place]:
    """Code scanning needs a file of the repository for each: its own, its law's or the manifest."""
    laws = {law.id: law.place for law in verdict.laws}
    manifest = Place(verdict.laws[0].place.file) if verdict.laws else _DEFAULT_MANIFEST
    for finding in findings:
        choices = finding.place, laws.get(finding.law or ""), manifest
        inside = (_in_repository(place, prefix) for place in choices if place and place.file)
        yield next(filter(None, inside), _DEFAULT_MANIFEST)


def _in_repository(place: Place, prefix: str) -> Place | None:
    moved = place._replace(file=posixpath.normpath(posixpath.join(prefix, place.file)))
    return moved if moved.is_inside_root and not PureWindowsPath(place.file).anchor else None


def _location(place: Place) -> _Object:
    return {
        "physicalLocation": {
            "artifactLocation": {
                "uri": quote(place.file, errors="replace"),
                "uriBaseId": "%SRCROOT%",
            },
            "region": {"startLine": place.line or 1},
        }
    }


def _fingerprints(findings: Sequence[Finding]) -> Iterator[str]:
    """Yield an identity for each finding, which outlives moved lines and changed figures."""
    seen: Counter[str] = Counter()
    for finding in findings:
        gist = _NAME_OR_FIGURES.sub(r"\1", finding.message)
        identity = finding.rule, finding.law, finding.place and finding.place.file, gist
        digest = sha256(ascii(identity).encode()).hexdigest()[:16]
        seen[digest] += 1
        yield f"{digest}:{seen[digest]}"
