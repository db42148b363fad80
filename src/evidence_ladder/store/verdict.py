"""The verdict as JSON, and back again as a baseline or as another run's verdict to publish."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar, cast

from evidence_ladder.model.coverage import Tally
from evidence_ladder.model.findings import NotChecked, Place, Weight
from evidence_ladder.model.laws import Evidence, Need, Severity, Waiver
from evidence_ladder.model.verdict import (
    Comparison,
    Decision,
    EvidenceResult,
    LawResult,
    LawStatus,
    Proof,
    ProofKind,
    ProofStatus,
    Shift,
    Signal,
    Status,
    TestCounts,
    Uncovered,
    Verdict,
)
from evidence_ladder.store.json import SIZE_LIMIT, Field, finding_json, load, read_finding

if TYPE_CHECKING:
    from evidence_ladder.model import document

VERSION = 1

_Value = TypeVar("_Value")
_REMEDY = "Give the unedited output of `evidence-ladder check --format json`."


def verdict_json(verdict: Verdict) -> document.VerdictDocument:
    tests = verdict.tests._asdict() if verdict.tests else None
    return {
        "version": VERSION,
        "verdict": verdict.decision.value,
        "gaps": verdict.gaps,
        "commit": verdict.commit,
        "base": verdict.base,
        "date": verdict.date.isoformat(),
        "tests": cast("document.TestCountsDocument | None", tests),
        "coverage": _tally_json(verdict.coverage),
        "laws": [law_json(law) for law in verdict.laws],
        "findings": [cast("document.FindingDocument", finding_json(f)) for f in verdict.findings],
        "not_checked": [{"rule": rule, "reason": why} for rule, why in verdict.not_checked],
        "change": _change_json(verdict.change) if verdict.change else None,
        "missed": dict(verdict.missed),
    }


def law_json(law: LawResult) -> document.LawDocument:
    return {
        "id": law.id,
        "severity": law.severity.value,
        "status": law.status.value,
        "statement": law.statement,
        "owner": law.owner,
        "file": law.place.file,
        "line": law.place.line,
        "touched": law.touched,
        "evidence": {kind.value: _evidence_json(kind, law.evidence[kind]) for kind in Evidence},
        "tests": {name: status.value for name, status in law.tests.items()},
        "waivers": [_waiver_json(waiver) for waiver in law.waivers],
        "proofs": {
            kind.value: {"status": proof.status.value, "summary": proof.summary}
            for kind, proof in law.proofs.items()
        },
    }


def _evidence_json(kind: Evidence, result: EvidenceResult) -> document.EvidenceDocument:
    entry: document.EvidenceDocument = {"need": result.need.value, "status": result.status.value}
    if kind is Evidence.COVERAGE:
        threshold = result.threshold
        entry["percent"] = result.percent
        entry["threshold"] = int(threshold) if threshold and threshold % 1 == 0 else threshold
        entry["tally"] = _tally_json(result.tally)
        entry["uncovered"] = [
            {"file": file, "lines": lines, "branches": branches}
            for file, lines, branches in result.uncovered
        ]
    else:
        entry["tests"] = list(result.tests)
    if kind is Evidence.L4:
        entry["signal"] = result.signal.value if result.signal else None
    if result.remark is not None:
        entry["remark"] = result.remark
    return entry


def _tally_json(tally: Tally | None) -> document.TallyDocument | None:
    return cast("document.TallyDocument", tally._asdict()) if tally else None


def _waiver_json(waiver: Waiver) -> document.WaiverDocument:
    return {
        "evidence": waiver.evidence.value,
        "reason": waiver.reason,
        "owner": waiver.owner,
        "until": waiver.until.isoformat(),
        "file": waiver.place.file,
        "line": waiver.place.line,
    }


def _change_json(change: Comparison) -> document.ChangeDocument:
    return {
        "files": change.files,
        "laws_added": list(change.laws_added),
        "laws_removed": list(change.laws_removed),
        "laws_gained": list(change.laws_gained),
        "laws_lost": list(change.laws_lost),
        "coverage": [
            {"law": law, "before": old, "after": new} for law, old, new in change.coverage
        ],
    }


def load_verdict(path: str, name: str, limit: int = SIZE_LIMIT) -> Verdict:
    """`name` is what messages call the file, which may be a stranger's."""
    root = load(path, name, _REMEDY, limit)
    root.require_version(VERSION)
    verdict = Verdict(
        root["verdict"].choice(Decision),
        root["date"].day(),
        root["commit"].optional(Field.text),
        root["base"].optional(Field.text),
        root["tests"].optional(_read_test_counts),
        root["coverage"].optional(_read_tally),
        tuple(map(_read_law, root["laws"].elements())),
        tuple(map(read_finding, root["findings"].elements())),
        _each(root["not_checked"], lambda f: NotChecked(f["rule"].text(), f["reason"].text())),
        root["change"].optional(_read_change),
        {file.text(): missed.count() for file, missed in _members(root["missed"])},
    )
    _refuse_contradictions(root, verdict)
    return verdict


def _refuse_contradictions(root: Field, verdict: Verdict) -> None:
    blocked = any(finding.weight is Weight.ERROR for finding in verdict.findings)
    if blocked and verdict.decision is Decision.PASS:
        root["verdict"].refuse("fail or error, since a finding is an error")
    if not blocked and verdict.decision is not Decision.PASS:
        root["findings"].refuse(f"a list with an error, since the verdict is {verdict.decision}")
    if root["gaps"].count() != verdict.gaps:
        root["gaps"].refuse(f"{verdict.gaps}, which is how many the laws have")
    if len({law.id.casefold() for law in verdict.laws}) < len(verdict.laws):
        root["laws"].refuse("a list with no id twice")
    if verdict.laws and verdict.decision is Decision.ERROR:
        root["laws"].refuse("empty, since the verdict is error")


def _read_law(field: Field) -> LawResult:
    law = LawResult(
        field["id"].text(),
        field["severity"].choice(Severity),
        _read_place(field),
        {kind: _read_evidence(field["evidence"][kind]) for kind in Evidence},
        field["statement"].optional(Field.text),
        field["owner"].optional(Field.text),
        {name.text(): status.choice(Status) for name, status in _members(field["tests"])},
        _each(field["waivers"], _read_waiver),
        {
            kind.choice(ProofKind): Proof(f["status"].choice(ProofStatus), f["summary"].text())
            for kind, f in _members(field["proofs"])
        },
        field["touched"].optional(Field.flag) or False,
    )
    if field["status"].choice(LawStatus) is not law.status:
        field["status"].refuse(f"{law.status}, which is what its evidence shows")
    return law


def _read_evidence(field: Field) -> EvidenceResult:
    field["percent"].optional(_read_percent)  # only checked: it follows from the tally
    return EvidenceResult(
        field["need"].choice(Need),
        field["status"].choice(Status),
        _each(field["tests"], Field.text),
        field["remark"].optional(Field.text),
        field["threshold"].optional(_read_percent),
        field["tally"].optional(_read_tally),
        _each(field["uncovered"], lambda f: Uncovered(*(f[k].text() for k in Uncovered._fields))),
        field["signal"].optional(lambda f: f.choice(Signal)),
    )


def _read_waiver(field: Field) -> Waiver:
    return Waiver(
        field["evidence"].choice(Evidence),
        field["reason"].text(),
        field["owner"].text(),
        field["until"].day(),
        _read_place(field),
    )


def _read_change(field: Field) -> Comparison:
    return Comparison(
        field["files"].count(),
        _each(field["laws_added"], Field.text),
        _each(field["laws_removed"], Field.text),
        _each(field["laws_gained"], Field.text),
        _each(field["laws_lost"], Field.text),
        _each(field["coverage"], _read_shift),
    )


def _read_shift(field: Field) -> Shift:
    law = field["law"].optional(Field.text)
    return Shift(law, _read_percent(field["before"]), _read_percent(field["after"]))


def _read_test_counts(field: Field) -> TestCounts:
    total, *outcomes = (field[key].count() for key in TestCounts._fields)
    if total != sum(outcomes):
        field["total"].refuse("the sum of the outcomes")
    return TestCounts(total, *outcomes)


def _read_tally(field: Field) -> Tally:
    tally = Tally(*(field[key].count() for key in Tally._fields))
    if tally.lines_covered > tally.lines or tally.branches_covered > tally.branches:
        field.refuse("counts with no more covered than there are")
    return tally


def _read_percent(field: Field) -> float:
    if not 0 <= field.number() <= 100:
        field.refuse("a percentage from 0 to 100")
    return field.number()


def _read_place(field: Field) -> Place:
    return Place(field["file"].optional(Field.text) or "", field["line"].optional(Field.count))


def _each(field: Field, read: Callable[[Field], _Value]) -> tuple[_Value, ...]:
    """The elements of a list that may be absent."""
    return tuple(map(read, field.optional(Field.elements) or ()))


def _members(field: Field) -> list[tuple[Field, Field]]:
    """The members of an object that may be absent."""
    return field.optional(Field.members) or []
