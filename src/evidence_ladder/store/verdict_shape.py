"""The shape of the verdict's JSON: the types, what is checked on reading, and the schema.

A key that version 1 was released without is `NotRequired`, though it is always written.
"""

from collections.abc import Iterable
from typing import Annotated, Any, Literal, NotRequired, TypedDict

import msgspec
from msgspec import Meta

from evidence_ladder.model.findings import Weight
from evidence_ladder.model.laws import Evidence, Need, Severity
from evidence_ladder.model.verdict import (
    Decision,
    LawStatus,
    ProofKind,
    ProofStatus,
    Signal,
    Status,
)


def _one_of(choices: Iterable[str]) -> Meta:
    """Callers get plain strings, so an enum is only the source of the choices."""
    names = list(map(str, choices))
    return Meta(pattern=f"^({'|'.join(names)})(?![\\s\\S])", extra_json_schema={"enum": names})


def _is(description: str) -> Meta:
    return Meta(description=description)


Count = Annotated[int, Meta(ge=0, le=2**63 - 1)]
Percent = Annotated[float, Meta(ge=0, le=100)]
Day = Annotated[str, Meta(extra_json_schema={"format": "date"})]
RuleId = Annotated[str, Meta(pattern=r"^[a-z]+(-[a-z]+)*(?![\s\S])", max_length=64)]
StatusName = Annotated[str, _one_of(Status)]


class TestCountsDocument(TypedDict):
    """Merged tests, each under one outcome."""

    total: Count
    passed: Count
    failed: Count
    errored: Count
    skipped: Count
    flaky: Count


class TallyDocument(TypedDict):
    lines: Count
    lines_covered: Count
    branches: Count
    branches_covered: Count


class UncoveredDocument(TypedDict):
    file: str
    lines: Annotated[str, _is("Never run, such as `4-6, 9`.")]
    branches: Annotated[str, _is("Lines that ran, but with a branch not taken.")]


class EvidenceDocument(TypedDict):
    """Coverage has `percent`, `threshold`, `tally` and `uncovered`; all others have `tests`."""

    need: Annotated[str, _one_of(Need)]
    status: StatusName
    remark: NotRequired[Annotated[str, _is("Why it stands so, where that is not plain.")]]
    tests: NotRequired[Annotated[list[str], _is("The linked tests, each `classname::name`.")]]
    signal: NotRequired[
        Annotated[
            Annotated[str, _one_of(Signal)] | None,
            _is("L4 only. Wired: the name is in the code. Live: `prove telemetry` saw it."),
        ]
    ]
    percent: NotRequired[
        Annotated[Percent | None, _is("Rounded down. Null unless all of the code was measured.")]
    ]
    threshold: NotRequired[Percent | None]
    tally: NotRequired[TallyDocument | None]
    uncovered: NotRequired[list[UncoveredDocument]]


class WaiverDocument(TypedDict):
    evidence: Annotated[str, _one_of(Evidence)]
    reason: str
    owner: str
    until: Annotated[Day, _is("The last day that it holds.")]
    file: str
    line: Count | None


class ProofDocument(TypedDict):
    status: Annotated[str, _one_of(ProofStatus)]
    summary: str


class LawDocument(TypedDict):
    id: str
    severity: Annotated[str, _one_of(Severity)]
    status: Annotated[str, _one_of(LawStatus)]
    statement: str | None
    owner: str | None
    file: Annotated[str, _is("The manifest that holds it.")]
    line: Count | None
    touched: Annotated[bool, _is("The change is to its code, its tests or its entry.")]
    carried: NotRequired[Annotated[bool, _is("Its evidence is the baseline's: `--affected`.")]]
    evidence: dict[Annotated[str, _one_of(Evidence)], EvidenceDocument]
    tests: Annotated[dict[str, StatusName], _is("Every linked test, and how it stands.")]
    waivers: list[WaiverDocument]
    proofs: Annotated[
        dict[Annotated[str, _one_of(ProofKind)], ProofDocument], _is("Only the fresh ones.")
    ]


class FindingDocument(TypedDict):
    rule: RuleId
    level: Annotated[str, _one_of(weight for weight in Weight if weight is not Weight.OFF)]
    law: str | None
    message: Annotated[str, _is("What is wrong.")]
    next: Annotated[str, _is("The next action.")]
    file: str | None
    line: Count | None
    detail: Annotated[str | None, _is("Lines to show as they are: a diff, a failure's text.")]
    inherited: NotRequired[Annotated[bool, _is("A gap that the baseline has too.")]]
    excerpt: NotRequired[Annotated[str | None, _is("Numbered lines of the code in question.")]]


class NotCheckedDocument(TypedDict):
    rule: RuleId
    reason: str


class ShiftDocument(TypedDict):
    """Coverage in the baseline and now."""

    law: Annotated[str | None, _is("Null for the whole project.")]
    before: Percent
    after: Percent


class ChangeDocument(TypedDict):
    files: Annotated[Count, _is("How many files changed.")]
    laws_added: list[str]
    laws_removed: list[str]
    laws_gained: Annotated[list[str], _is("Had a gap in the baseline, and have none now.")]
    laws_lost: Annotated[list[str], _is("Had no gap in the baseline, and have one now.")]
    coverage: list[ShiftDocument]
    lines: NotRequired[Annotated[Count, _is("The changed lines of code that a report measures.")]]
    lines_covered: NotRequired[Count]


class VerdictDocument(TypedDict):
    """What `evidence-ladder check --format json` prints. Later releases may add keys and rules."""

    version: Literal[1]
    verdict: Annotated[str, _one_of(Decision)]
    gaps: Annotated[Count, _is("How many pieces of required evidence are unmet.")]
    commit: Annotated[str | None, _is("The commit that was judged.")]
    checkout: NotRequired[Annotated[str | None, _is("The commit of its lines, if not `commit`.")]]
    base: Annotated[str | None, _is("The commit that the change was judged against.")]
    date: Annotated[Day, _is("The day of the verdict, in UTC.")]
    tests: Annotated[TestCountsDocument | None, _is("Null for an error.")]
    coverage: Annotated[TallyDocument | None, _is("Of the whole project. Null without a report.")]
    laws: Annotated[list[LawDocument], _is("In the manifest's order. Empty for an error.")]
    findings: Annotated[list[FindingDocument], _is("Errors, then warnings, then notes.")]
    not_checked: Annotated[list[NotCheckedDocument], _is("The rules that could not be judged.")]
    change: Annotated[ChangeDocument | None, _is("Null unless a change was judged.")]
    missed: Annotated[dict[str, Count], _is("Lines and branches not covered, for each file.")]


def verdict_schema() -> dict[str, Any]:
    definitions = msgspec.json.schema(VerdictDocument)["$defs"]
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **definitions.pop(VerdictDocument.__name__),
        "title": "Evidence Ladder verdict",
        "$defs": definitions,
    }
