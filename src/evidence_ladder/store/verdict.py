"""Writing the verdict as JSON, and reading it back as a baseline or as a verdict to publish."""

from collections.abc import Iterator
from typing import Any

import msgspec

from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.laws import Evidence
from evidence_ladder.model.place import Place
from evidence_ladder.model.rule import Weight
from evidence_ladder.model.text import decode
from evidence_ladder.model.verdict import Decision, LawResult, Verdict
from evidence_ladder.repo.files import read_bytes
from evidence_ladder.store.json import SIZE_LIMIT, as_json, parse_json, typed

_REMEDY = "Give the unedited output of `evidence-ladder check --format json`."
_COVERAGE_KEYS = ("percent", "threshold", "tally", "uncovered")
# These have defaults in the code, but every release has written them.
_ALWAYS_WRITTEN = {
    "Verdict": "version gaps base tests coverage not_checked change missed",
    "LawResult": "status touched proofs",
    "Comparison": "files laws_added laws_removed laws_gained laws_lost coverage",
    "TestCounts": "total passed failed errored skipped flaky",
    "Tally": "lines lines_covered branches branches_covered",
}


def verdict_json(verdict: Verdict) -> dict[str, Any]:
    document = as_json(verdict)
    for law in document["laws"]:
        _trim_evidence(law)
    for finding in document["findings"]:
        del finding["edits"]
    return document


def law_json(law: LawResult) -> dict[str, Any]:
    document = as_json(law)
    _trim_evidence(document)
    return document


def _trim_evidence(law: dict[str, Any]) -> None:
    """Remove from each piece of evidence the keys that only other kinds have."""
    for kind, entry in law["evidence"].items():
        if kind == Evidence.COVERAGE:
            del entry["tests"]
            if entry["threshold"] is not None and entry["threshold"] % 1 == 0:
                entry["threshold"] = int(entry["threshold"])
        else:
            for key in _COVERAGE_KEYS:
                del entry[key]
        if kind != Evidence.L4:
            del entry["signal"]
        if entry["remark"] is None:
            del entry["remark"]


def verdict_schema() -> dict[str, Any]:
    definitions = msgspec.json.schema(Verdict)["$defs"]
    definitions["Weight"]["enum"].remove(Weight.OFF)
    del definitions["Finding"]["properties"]["edits"]
    for name, keys in _ALWAYS_WRITTEN.items():
        definitions[name]["required"] += keys.split()
    for definition in definitions.values():
        for key in definition.get("properties", {}).values():
            key.pop("default", None)
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **definitions.pop("Verdict"),
        "title": "Evidence Ladder verdict",
        "$defs": definitions,
    }


def load_verdict(path: str, name: str, limit: int = SIZE_LIMIT) -> Verdict:
    """Read a stored verdict, which may be a stranger's. `name` is what messages call the file."""
    return parse_verdict(read_bytes(path, name, limit), name)


def parse_verdict(data: bytes, name: str) -> Verdict:
    document = parse_json(decode(data, name), name, dict[str, Any], _REMEDY, newest=1)
    verdict = typed(document, name, Verdict, _REMEDY)
    if problem := next(_problems(document, verdict), None):
        raise UnusableInput(f"{name}: {problem}.", _REMEDY, Place(name))
    return verdict


def _problems(document: dict[str, Any], verdict: Verdict) -> Iterator[str]:
    """Find what the types allow, but no run of ours can have written."""
    for key in _ALWAYS_WRITTEN["Verdict"].split():
        if key not in document:
            yield f"the key `{key}` is missing"
    for index, finding in enumerate(verdict.findings):
        if finding.weight is Weight.OFF:
            yield f"Expected one of error, warning, note - at `findings[{index}].level`"
    has_error = any(finding.weight is Weight.ERROR for finding in verdict.findings)
    if has_error and verdict.decision is Decision.PASS:
        yield "verdict must be fail or error, since a finding is an error"
    if not has_error and verdict.decision is not Decision.PASS:
        yield f"findings must be a list with an error, since the verdict is {verdict.decision}"
    yield from _problems_of_laws(document, verdict)
    yield from _problems_of_counts(verdict)


def _problems_of_laws(document: dict[str, Any], verdict: Verdict) -> Iterator[str]:
    for index, law in enumerate(verdict.laws):
        if len(law.evidence) < len(Evidence):
            yield f"laws[{index}].evidence must have all of {', '.join(Evidence)}"
        if document["laws"][index].get("status") != law.status:
            yield f"laws[{index}].status must be {law.status}, which is what its evidence shows"
    if document["gaps"] != verdict.gaps:
        yield f"gaps must be {verdict.gaps}, which is how many the laws have"
    if len({law.id.casefold() for law in verdict.laws}) < len(verdict.laws):
        yield "laws must be a list with no id twice"
    if verdict.laws and verdict.decision is Decision.ERROR:
        yield "laws must be empty, since the verdict is error"


def _problems_of_counts(verdict: Verdict) -> Iterator[str]:
    if tests := verdict.tests:
        outcomes = tests.passed + tests.failed + tests.errored + tests.skipped + tests.flaky
        if tests.total != outcomes:
            yield "tests.total must be the sum of the outcomes"
    of_laws = [law.evidence[Evidence.COVERAGE].tally for law in verdict.laws]
    for counts in (verdict.change, verdict.coverage, *of_laws):
        if counts and counts.lines_covered > counts.lines:
            yield "`lines_covered` exceeds `lines`"
    for tally in (verdict.coverage, *of_laws):
        if tally and tally.branches_covered > tally.branches:
            yield "`branches_covered` exceeds `branches`"
