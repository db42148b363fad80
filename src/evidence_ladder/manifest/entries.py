"""What one place says of a law, and how such entries add up to the laws."""

import re
from collections.abc import Iterable, Mapping
from enum import IntEnum
from typing import NamedTuple

from evidence_ladder.linking.ids import identity
from evidence_ladder.manifest.fields import ManifestErrors
from evidence_ladder.model.findings import Place
from evidence_ladder.model.laws import (
    Bar,
    EquivalentMutant,
    FilePattern,
    Law,
    Selector,
    Severity,
    Waiver,
)

ID = r"[^\W\d_][^\W_]*(?:-[^\W_]+(?:[._][^\W_]+)*)+"

_ID = re.compile(ID)
_SEVERITIES = {
    spelling: severity
    for severity in Severity
    for spelling in (severity.value, severity.lower(), severity[1])
}

_SEVERITY_WORDS = {"critical": 0, "functional": 1, "high": 1, "quality": 2, "medium": 2, "low": 3}
Policy = Mapping[Severity, Bar]


def is_id(text: str) -> bool:
    return bool(_ID.fullmatch(text))


def prefix(id: str) -> str:
    return id.partition("-")[0]


def is_term(id: str) -> bool:
    return prefix(id).upper() == "TERM"


def parse_severity(text: str) -> Severity | None:
    return _SEVERITIES.get(text)


def severity_remedy(text: str) -> str:
    """The next action for text that is no severity."""
    slip = re.fullmatch(r"\D{0,9}([0-3])", text.replace("O", "0"))
    number = slip[1] if slip else _SEVERITY_WORDS.get(text.lower())
    guess = "" if number is None else f"Did you mean `S{number}`? "
    return f"{guess}Use one of S0 (critical), S1 (functional), S2 (quality) and S3."


class Form(IntEnum):
    """Where entries for one law differ, the earlier form holds."""

    YAML = 0
    CARD = 1
    ROW = 2  # of a catalog


class Entry(NamedTuple):
    id: str
    place: Place
    form: Form
    is_term: bool
    severity: Severity | None = None
    statement: str | None = None
    owner: str | None = None
    files: tuple[FilePattern, ...] = ()
    terms: tuple[str, ...] = ()
    tests: tuple[Selector, ...] = ()
    signals: tuple[str, ...] = ()
    waivers: tuple[Waiver, ...] = ()
    equivalent_mutants: tuple[EquivalentMutant, ...] = ()
    type: str | None = None
    observation: tuple[str, ...] = ()
    faulty: bool = False  # its severity could not be read, which has been said


def laws_of(
    entries: Iterable[Entry], policies: Mapping[str, Policy], complete: bool, faults: ManifestErrors
) -> tuple[Law, ...]:
    """`policies` is by file. Unless every file could be read, `complete`, no absence is a fault."""
    groups: dict[str, list[Entry]] = {}
    for entry in entries:
        group = groups.setdefault(identity(entry.id), [])
        if all(_agree(earlier, entry, faults) for earlier in group):
            group.append(entry)
    ids = {key: min(group, key=_rank).id for key, group in groups.items()}
    laws = []
    for group in groups.values():
        group.sort(key=_rank)
        if complete:
            _check_severity(group, faults)
        laws.append(_law(group, policies, ids))
    return tuple(laws)


def _rank(entry: Entry) -> Form:
    return entry.form


def _agree(earlier: Entry, entry: Entry, faults: ManifestErrors) -> bool:
    """Whether two entries are one law's. YAML that states no severity adds to a card or a row."""
    pair = (earlier, entry)
    same_file = earlier.place.file == entry.place.file
    if earlier.id.casefold() != entry.id.casefold():
        faults.add(
            f"Duplicate id: a test's name cannot tell {entry.id} from {earlier.id} "
            f"at {earlier.place}.",
            "Rename one of them.",
            entry.place,
        )
    elif earlier.form is entry.form and (entry.form is not Form.ROW or same_file):
        faults.add(
            f"Duplicate id {entry.id}: it is also at {earlier.place}.",
            "Rename one of them, or merge the two.",
            entry.place,
        )
    elif any(one.form is Form.YAML and one.severity for one in pair):
        faults.add(
            f"Duplicate id {entry.id}: it is also at {earlier.place}.",
            "Rename one of them. To add to a card or a catalog, leave `severity` out of the YAML.",
            entry.place,
        )
    elif earlier.severity and entry.severity and earlier.severity is not entry.severity:
        faults.add(
            f"{entry.id} is {entry.severity} here, but {earlier.severity} at {earlier.place}.",
            "Give it the same severity in both.",
            entry.place,
        )
    else:
        return True
    return False


def _check_severity(group: list[Entry], faults: ManifestErrors) -> None:
    if not any(entry.severity or entry.is_term or entry.faulty for entry in group):
        first = group[0]
        line = "severity: S1" if first.form is Form.YAML else "- Severity: S1"
        how = "Fill in its Severity cell" if first.form is Form.ROW else f"Add `{line}`"
        faults.add(f"{first.id} has no severity.", f"{how}: S0, S1, S2 or S3.", first.place)


def _law(group: list[Entry], policies: Mapping[str, Policy], ids: Mapping[str, str]) -> Law:
    entry = group[0]
    for other in group[1:]:
        entry = entry._replace(
            severity=entry.severity or other.severity,
            statement=entry.statement or other.statement,
            owner=entry.owner or other.owner,
            signals=entry.signals or other.signals,
            files=other.files + entry.files,
            terms=other.terms + entry.terms,
            tests=other.tests + entry.tests,
        )
    severity = entry.severity or Severity.S1  # only a term may go without
    # Adding to a card from elsewhere does not take the law from under the card's policy.
    home = next((one for one in group if one.severity), entry)
    return Law(
        entry.id,
        severity,
        policies[home.place.file][severity],
        entry.place,
        entry.statement,
        entry.owner,
        entry.files,
        tuple(dict.fromkeys(ids.get(identity(term), term) for term in entry.terms)),
        entry.tests,
        next(iter(entry.signals), None),
        entry.waivers,
        entry.equivalent_mutants,
        tuple(dict.fromkeys(entry.signals)),
        entry.type,
        entry.observation,
    )
