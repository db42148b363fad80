"""What one place says of a law, and how such entries add up to the laws."""

import re
from collections.abc import Iterable, Mapping, Sequence
from enum import IntEnum
from typing import TYPE_CHECKING, NamedTuple

from evidence_ladder.languages.kinds import Kind, kind_of
from evidence_ladder.linking.ids import identity
from evidence_ladder.manifest.fields import ManifestErrors, YamlField
from evidence_ladder.model.laws import (
    Bar,
    EquivalentMutant,
    FilePattern,
    Law,
    Selector,
    Severity,
    UnreadLaw,
)
from evidence_ladder.model.place import Place
from evidence_ladder.model.words import code, nearest
from evidence_ladder.repo import globs

if TYPE_CHECKING:
    from evidence_ladder.model.verdict import Waiver


ID = r"[^\W\d_][^\W_]*(?:-[^\W_]+(?:[._][^\W_]+)*)+"

_ID = re.compile(ID)
_SEVERITIES = {
    spelling: severity
    for severity in Severity
    for spelling in (severity.value, severity.lower(), severity[1])
}

_SEVERITY_WORDS = {"critical": 0, "functional": 1, "high": 1, "quality": 2, "medium": 2, "low": 3}
_MOST_SUGGESTIONS = 20  # each is a search through all ids
Policy = Mapping[Severity, Bar]


def is_id(text: str) -> bool:
    return bool(_ID.fullmatch(text))


def require_id(text: str, field: YamlField) -> bool:
    """Return True if the text is an id. If not, that is an error of the field."""
    if not is_id(text):
        field.error(
            f"{code(text)} is not an id.",
            "Write a prefix and words, joined by plain hyphens, such as `LAW-stock-non-negative`. "
            "If it is a law's key, indent it under that law.",
        )
    return is_id(text)


def prefix(id: str) -> str:
    return id.partition("-")[0]


def is_term(id: str) -> bool:
    return prefix(id).upper() == "TERM"


def parse_severity(text: str) -> Severity | None:
    return _SEVERITIES.get(text)


def severity_remedy(text: str) -> str:
    """Return the next action for text that is no severity."""
    slip = re.fullmatch(r"\D{0,9}([0-3])", text.replace("O", "0"))
    number = slip[1] if slip else _SEVERITY_WORDS.get(text.lower())
    guess = "" if number is None else f"Did you mean `S{number}`? "
    return f"{guess}Use one of S0 (critical), S1 (functional), S2 (quality) and S3."


class Form(IntEnum):
    """Where an entry stands. If entries of one law differ, the earlier form holds."""

    MANIFEST = 0  # or a severity map
    CARD = 1
    YAML_CARD = 2
    ROW = 3  # of a catalog
    VOCABULARY = 4  # a row of a vocabulary catalog
    MAP = 5  # a grounding map or a link map; it defines a law only by giving a severity


_ALWAYS_MERGED = (Form.YAML_CARD, Form.VOCABULARY, Form.MAP)
_HOW_TO_ADD_A_SEVERITY = {Form.CARD: "Add `- Severity: S1`", Form.ROW: "Fill in its Severity cell"}


class LawEntry(NamedTuple):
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
    waivers: "tuple[Waiver, ...]" = ()
    equivalent_mutants: tuple[EquivalentMutant, ...] = ()
    type: str | None = None
    observation: tuple[str, ...] = ()
    scope: tuple[FilePattern, ...] = ()  # what may be paths in a card's Scope
    source: tuple[FilePattern, ...] = ()  # and in its Source
    has_error: bool = False  # its severity could not be read, which has been reported
    severity_beside: Severity | None = None  # of an id that is only mentioned


def merge_entries(
    entries: Iterable[LawEntry],
    policies: Mapping[str, Policy],
    paths: Sequence[str],
    errors: ManifestErrors,
    complete: bool,
) -> tuple[Law, ...]:
    """The laws. `policies` is by file; `complete` says that every included file could be read."""
    groups: dict[str, list[LawEntry]] = {}
    for entry in sorted(entries, key=lambda entry: not _defines(entry)):
        group = groups.setdefault(identity(entry.id), [])
        if _joins(group, entry, errors):
            group.append(entry)
    defined = {key: sorted(group, key=_rank) for key, group in groups.items() if _defines(group[0])}
    ids = {key: group[0].id for key, group in defined.items()}
    if complete:
        for group in defined.values():
            _check_severity(group, errors)
    undefined = (group for key, group in groups.items() if key not in defined)
    for number, group in enumerate(undefined):
        entry = min(group, key=lambda entry: entry.severity_beside or "none")  # the gravest
        errors.unread.append(_undefined(entry, ids.values() if number < _MOST_SUGGESTIONS else ()))
    return tuple(_law(group, policies, ids, paths) for group in defined.values())


def _defines(entry: LawEntry) -> bool:
    return entry.form is not Form.MAP or entry.severity is not None


def _rank(entry: LawEntry) -> tuple[Form, bool, str]:
    """The order of includes decides nothing among the method's files."""
    return entry.form, not _defines(entry), entry.place.file if entry.form in _ALWAYS_MERGED else ""


def _undefined(entry: LawEntry, ids: Iterable[str]) -> UnreadLaw:
    close = nearest(entry.id[:80], ids, likeness=0.8)
    guess = f"Did you mean {close}? If not, include" if close else "Include"
    return UnreadLaw(
        f"{entry.id} is named here, but no card, catalog or manifest defines it.",
        f"{guess} the file that gives its severity, or remove this entry.",
        entry.place,
        entry.severity_beside,
    )


def _joins(group: Sequence[LawEntry], entry: LawEntry, errors: ManifestErrors) -> bool:
    if not _defines(entry):
        return True
    conflict = next(filter(None, (_conflict(earlier, entry) for earlier in group)), None)
    if conflict:
        errors.add(*conflict, entry.place)
    return not conflict


def _conflict(earlier: LawEntry, entry: LawEntry) -> tuple[str, str] | None:
    """Say why two entries cannot be one law's, and the next action."""
    pair = (earlier, entry)
    duplicate = f"Duplicate id {entry.id}: it is also at {earlier.place}."
    if earlier.id.casefold() != entry.id.casefold():
        return (
            f"Duplicate id: a test's name cannot tell {entry.id} from {earlier.id} "
            f"at {earlier.place}.",
            "Rename one of them.",
        )
    if all(side.form not in _ALWAYS_MERGED for side in pair):
        same_file = earlier.place.file == entry.place.file
        if earlier.form is entry.form and (entry.form is not Form.ROW or same_file):
            return duplicate, "Rename one of them, or merge the two."
        if any(side.form is Form.MANIFEST and side.severity for side in pair):
            return duplicate, (
                "Rename one of them. To add to a card or a catalog, leave `severity` out of the "
                "YAML."
            )
    if earlier.severity and entry.severity and earlier.severity is not entry.severity:
        return (
            f"{entry.id} is {entry.severity} here, but {earlier.severity} at {earlier.place}.",
            "Give it the same severity in both.",
        )
    return None


def _check_severity(group: Sequence[LawEntry], errors: ManifestErrors) -> None:
    if not any(entry.severity or entry.is_term or entry.has_error for entry in group):
        first = group[0]
        how = _HOW_TO_ADD_A_SEVERITY.get(first.form, "Add `severity: S1`")
        errors.add(f"{first.id} has no severity.", f"{how}: S0, S1, S2 or S3.", first.place)


def _law(
    group: Sequence[LawEntry],
    policies: Mapping[str, Policy],
    ids: Mapping[str, str],
    paths: Sequence[str],
) -> Law:
    """Unite the entries of one id. They come in the order of their forms."""
    first = group[0]
    # Adding to a card from elsewhere does not take the law from under the card's policy.
    home = next((entry for entry in group if entry.severity), first)
    severity = home.severity or Severity.S1  # only a term may go without
    united = first
    for entry in group[1:]:
        united = _with(united, entry)
    files = united.files or _existing_code(united.scope, paths)
    terms = (ids.get(identity(term), term) for term in united.terms)
    return Law(
        first.id,
        severity,
        policies[home.place.file][severity],
        first.place,
        united.statement or None,
        united.owner or None,
        files=files or _existing_code(united.source, paths),
        terms=tuple(dict.fromkeys(terms)),
        tests=united.tests,
        waivers=united.waivers,
        equivalent_mutants=united.equivalent_mutants,
        signals=_signals(group),
        type=united.type or None,
        observation=tuple(dict.fromkeys(united.observation)),
    )


def _with(entry: LawEntry, later: LawEntry) -> LawEntry:
    """Add a later entry's lists, and the single values that the first entry lacks."""
    return entry._replace(
        statement=entry.statement or later.statement,
        owner=entry.owner or later.owner,
        type=entry.type or later.type,
        files=later.files + entry.files,  # a manifest's `!` comes after the files of a card
        terms=later.terms + entry.terms,
        tests=later.tests + entry.tests,
        waivers=entry.waivers + later.waivers,
        equivalent_mutants=entry.equivalent_mutants + later.equivalent_mutants,
        observation=entry.observation + later.observation,
        scope=entry.scope + later.scope,
        source=entry.source + later.source,
    )


def _signals(group: Sequence[LawEntry]) -> tuple[str, ...]:
    """Add up the signals. A manifest's `telemetry` replaces that of the card that it adds to."""
    if group[0].form is Form.MANIFEST and group[0].signals:
        group = [entry for entry in group if entry.form not in (Form.CARD, Form.ROW)]
    return tuple(dict.fromkeys(signal for entry in group for signal in entry.signals))


def _existing_code(
    patterns: Iterable[FilePattern], paths: Sequence[str]
) -> tuple[FilePattern, ...]:
    return tuple(
        pattern
        for pattern in {pattern.glob: pattern for pattern in patterns}.values()
        if any(kind_of(path) is Kind.CODE for path in globs.select(pattern.glob, paths))
    )
