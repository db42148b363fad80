"""The entry of one law or term in YAML."""

from collections.abc import Iterator

from evidence_ladder.manifest import paths
from evidence_ladder.manifest.entries import Entry, Form, is_id, parse_severity, severity_remedy
from evidence_ladder.manifest.fields import Field, Keys
from evidence_ladder.model.laws import (
    EquivalentMutant,
    Evidence,
    FilePattern,
    Level,
    Selector,
    Severity,
    Waiver,
)
from evidence_ladder.model.words import code

LAW_KEYS = Keys(
    *("severity", "statement", "owner", "files", "terms", "tests", "telemetry", "waivers"),
    *("equivalent_mutants", "type", "observation"),
    instead={"description": "Did you mean `statement`?", "paths": "Did you mean `files`?"},
)
SEVERITY_MAP_KEYS = Keys(*LAW_KEYS.all, "description")
TESTS_KEYS = Keys(
    *Level, Evidence.VIOLATION, instead={"l4": "L4 is not a test: name a `telemetry` signal."}
)
WAIVER_KEYS = Keys(
    "evidence", "reason", "owner", "until", instead={"expires": "Did you mean `until`?"}
)
MUTANT_KEYS = Keys("id", "reason")


def read_entry(id: str, field: Field, is_term: bool, keys: Keys = LAW_KEYS) -> Entry:
    if not is_id(id):
        field.fault(
            f"{code(id)} is not an id.",
            "Write a prefix and words, joined by hyphens, such as `LAW-stock-non-negative`. "
            "If it is a law's key, indent it under that law.",
        )
        return Entry(id, field.place, Form.YAML, is_term, faulty=True)
    if field.given and not field.is_mapping:
        field.refuse("a mapping", f"Write `{id}: {{severity: S1}}`.")
        return Entry(id, field.place, Form.YAML, is_term, faulty=True)
    faults_before = len(field.origin.faults)
    law = field.record(keys)
    severity = _severity(law["severity"])
    faulty = severity is None and len(field.origin.faults) > faults_before
    return Entry(
        id,
        field.place,
        Form.YAML,
        is_term,
        severity,
        law["statement"].text() or law["description"].text(),
        law["owner"].text(),
        _files(law["files"]),
        tuple(text for text, _ in law["terms"].texts()),
        tuple(_tests(law["tests"])),
        _optional_texts(law["telemetry"]),
        tuple(filter(None, map(_waiver, law["waivers"].items()))),
        tuple(filter(None, map(_mutant, law["equivalent_mutants"].items()))),
        law["type"].text(),
        _optional_texts(law["observation"]),
        faulty,
    )


def _optional_texts(field: Field) -> tuple[str, ...]:
    """A list of texts, for which an empty string stands for none."""
    if isinstance(field.node.value, str) and not field.text():
        return ()
    return tuple(text for text, _ in field.texts())


def _severity(field: Field) -> Severity | None:
    word = field.text()
    severity = parse_severity(word) if word else None
    if word and not severity:
        field.fault(f"{field.name} cannot be {code(word)}.", severity_remedy(word))
    return severity


def _files(field: Field) -> tuple[FilePattern, ...]:
    files = tuple(paths.file_pattern(text, place, field.origin) for text, place in field.texts())
    if files and all(pattern.excludes for pattern in files):
        field.fault(f"{field.name} only excludes.", "Name the files to exclude from, first.")
    return files


def _tests(field: Field) -> Iterator[Selector]:
    groups = field.record(TESTS_KEYS).fields if field.is_mapping else {"": field}
    for key, group in groups.items():
        level = key if isinstance(key, Level) else None
        for text, place in group.texts():
            yield paths.selector(text, place, field.origin, level, key == Evidence.VIOLATION)


def _waiver(field: Field) -> Waiver | None:
    example = "{evidence: L2, reason: Why, owner: Who, until: 2027-01-31}"
    if not field.is_mapping:
        field.refuse("a list of waivers", f"Write `- {example}`.")
        return None
    waiver = field.record(WAIVER_KEYS)
    if lacking := waiver.lacking(WAIVER_KEYS):
        field.fault(
            f"A waiver in {field.name} has no {' and no '.join(map(code, lacking))}.",
            f"Give all four fields: `{example}`.",
        )
    evidence, until = waiver["evidence"].choice(list(Evidence)), waiver["until"].day()
    reason, owner = waiver["reason"].text(), waiver["owner"].text()
    if evidence and reason and owner and until:
        return Waiver(evidence, reason, owner, until, field.place)
    return None


def _mutant(field: Field) -> EquivalentMutant | None:
    mutant = field.record(MUTANT_KEYS)
    id, reason = mutant["id"].text(), mutant["reason"].text()
    if id and reason:
        return EquivalentMutant(id, reason, field.place)
    field.fault(
        f"An entry of {field.name} needs an `id` and a `reason`.",
        "Give the id that `prove mutants` shows, and say why no test can notice that mutant.",
    )
    return None
