"""One YAML file, a manifest or a severity map, apart from what it includes."""

import re
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, NamedTuple

from evidence_ladder.manifest import paths
from evidence_ladder.manifest.entries import (
    Form,
    LawEntry,
    Policy,
    is_id,
    is_term,
    parse_severity,
    prefix,
    require_id,
    severity_remedy,
)
from evidence_ladder.manifest.fields import Keys, Origin, YamlField, YamlRecord
from evidence_ladder.manifest.nodes import Pairs, YamlNode
from evidence_ladder.model.errors import UNUSABLE_INPUT
from evidence_ladder.model.laws import (
    ANY_DROP,
    Bar,
    EquivalentMutant,
    Evidence,
    FilePattern,
    Level,
    Manifest,
    Need,
    ReportPattern,
    Selector,
    Severity,
    Suite,
)
from evidence_ladder.model.place import Place
from evidence_ladder.model.rule import Weight
from evidence_ladder.model.words import code
from evidence_ladder.runners import RUNNABLE

if TYPE_CHECKING:
    from evidence_ladder.model.verdict import Waiver


TOP_KEYS = Keys(
    *("version", "reports", "levels", "laws", "terms", "policy", "rules", "legacy", "ignore"),
    *("prototype_branches", "include", "suites", "timing_history"),
    instead={
        "junit": "Move it under `reports`.",
        "coverage": "Move report patterns under `reports`, and a threshold under `policy`.",
        "exclude": "Did you mean `ignore`?",
    },
)
REPORTS_KEYS = Keys("junit", "coverage")
LEVELS_KEYS = Keys(*Level)
POLICY_KEYS = Keys(*Severity, "overall", "changed", "drop")
BAR_KEYS = Keys(*Evidence, "drop")
WEIGHTS = (Weight.ERROR, Weight.WARNING, Weight.OFF)
SUITE_KEYS = Keys(
    *("runner", "run", "paths", "directory", "args", "safe", "level", "timeout", "typecheck"),
    *("system", "suite"),
    instead={"command": "Did you mean `run`?", "cwd": "Did you mean `directory`?"},
)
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
_NAME = r"\w(?:[\w.-]{0,62}\w)?"


class Document(NamedTuple):
    settings: Manifest  # with no laws yet
    entries: tuple[LawEntry, ...]
    includes: tuple[tuple[str, Place], ...]  # as written


def read_document(node: YamlNode, origin: Origin, inherited: Policy) -> Document:
    """`inherited` is the policy of the manifest that includes this one, else the default."""
    top, entries = _without_top_level_laws(YamlField(origin, "", node.line, node))
    keys = top.record(TOP_KEYS)
    for section in keys.fields:
        if section in ("laws", "terms"):
            members = keys[section].members()
            entries += [read_entry(id, field, section == "terms") for id, field in members]
    return Document(_settings(keys, inherited), tuple(entries), tuple(keys["include"].texts()))


def is_severity_map(node: YamlNode) -> bool:
    pairs = node.value.items if isinstance(node.value, Pairs) else []
    has_laws = any(isinstance(key.value, str) and key.value.lower() == "laws" for key, _ in pairs)
    return not has_laws and any(map(_is_law, pairs))


def _is_law(pair: tuple[YamlNode, YamlNode]) -> bool:
    """A misspelt `prototype-branches` has the shape of an id too."""
    key, value = pair[0].value, pair[1].value
    if not isinstance(key, str) or not is_id(key):
        return False
    return prefix(key).upper() in ("LAW", "TERM") or isinstance(value, Pairs)


def _without_top_level_laws(top: YamlField) -> tuple[YamlField, list[LawEntry]]:
    if not isinstance(top.node.value, Pairs):
        return top, []
    pairs = top.node.value.items
    laws = top._replace(node=top.node._replace(value=Pairs(list(filter(_is_law, pairs)))))
    rest = top.node._replace(value=Pairs([pair for pair in pairs if not _is_law(pair)]))
    entries = [
        read_entry(id, field, is_term(id), SEVERITY_MAP_KEYS) for id, field in laws.members()
    ]
    if not is_severity_map(top.node):
        for entry in entries:
            top.origin.errors.add(
                f"Unknown key {code(entry.id)}.", "Indent it under `laws`.", entry.place
            )
    return top._replace(node=rest), entries


def read_entry(id: str, field: YamlField, is_term: bool, keys: Keys = LAW_KEYS) -> LawEntry:
    if not require_id(id, field):
        return LawEntry(id, field.place, Form.MANIFEST, is_term, has_error=True)
    if field.given and not field.is_mapping:
        field.refuse("a mapping", f"Write `{id}: {{severity: S1}}`.")
        return LawEntry(id, field.place, Form.MANIFEST, is_term, has_error=True)
    errors_before = len(field.origin.errors)
    law = field.record(keys)
    severity = read_severity(law["severity"])
    has_error = severity is None and len(field.origin.errors) > errors_before
    return LawEntry(
        id,
        field.place,
        Form.MANIFEST,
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
        has_error=has_error,
    )


def _optional_texts(field: YamlField) -> tuple[str, ...]:
    """Return a list of texts, for which an empty string stands for none."""
    if isinstance(field.node.value, str) and not field.text():
        return ()
    return tuple(text for text, _ in field.texts())


def read_severity(field: YamlField) -> Severity | None:
    word = field.text()
    severity = parse_severity(word) if word else None
    if word and not severity:
        field.error(f"{field.name} cannot be {code(word)}.", severity_remedy(word))
    return severity


def _files(field: YamlField) -> tuple[FilePattern, ...]:
    files = tuple(paths.file_pattern(text, place, field.origin) for text, place in field.texts())
    if files and all(pattern.excludes for pattern in files):
        field.error(
            f"{field.name} only excludes.", "List the files to include before those to exclude."
        )
    return files


def _tests(field: YamlField) -> Iterator[Selector]:
    groups = field.record(TESTS_KEYS).fields if field.is_mapping else {"": field}
    for key, group in groups.items():
        level = key if isinstance(key, Level) else None
        for text, place in group.texts():
            yield paths.selector(text, place, field.origin, level, key == Evidence.VIOLATION)


def _waiver(field: YamlField) -> "Waiver | None":
    from evidence_ladder.model.verdict import Waiver

    example = "{evidence: L2, reason: Why, owner: Who, until: 2027-01-31}"
    if not field.is_mapping:
        field.refuse("a list of waivers", f"Write `- {example}`.")
        return None
    waiver = field.record(WAIVER_KEYS)
    if lacking := waiver.lacking(WAIVER_KEYS):
        field.error(
            f"A waiver in {field.name} has no {' and no '.join(map(code, lacking))}.",
            f"Give all four fields: `{example}`.",
        )
    evidence, until = waiver["evidence"].choice(list(Evidence)), waiver["until"].day()
    reason, owner = waiver["reason"].text(), waiver["owner"].text()
    if evidence and reason and owner and until:
        return Waiver(evidence, reason, owner, until, *field.place)
    return None


def _mutant(field: YamlField) -> EquivalentMutant | None:
    mutant = field.record(MUTANT_KEYS)
    id, reason = mutant["id"].text(), mutant["reason"].text()
    if id and reason:
        return EquivalentMutant(id, reason, field.place)
    field.error(
        f"An entry of {field.name} needs an `id` and a `reason`.",
        "Give the id that `prove mutants` shows, and say why no test can notice that mutant.",
    )
    return None


def _settings(keys: YamlRecord, inherited: Policy) -> Manifest:
    version = keys["version"]
    if version.text() not in (None, "1"):
        version.refuse("1", "Write `version: 1`, or upgrade evidence-ladder.")
    reports = keys["reports"].record(REPORTS_KEYS)
    policy = keys["policy"].record(POLICY_KEYS)
    return Manifest(
        path=version.origin.path,
        laws=(),
        junit=tuple(_reports(reports["junit"], takes_level=True)),
        coverage=tuple(_reports(reports["coverage"], takes_level=False)),
        levels=tuple(
            paths.selector(text, place, field.origin, Level(level))
            for level, field in keys["levels"].record(LEVELS_KEYS).fields.items()
            for text, place in field.texts()
        ),
        policy={severity: _bar(policy[severity], inherited[severity]) for severity in Severity},
        overall=policy["overall"].percent(),
        changed=policy["changed"].percent(),
        drop=_drop(policy["drop"]),
        rules=_rules(keys["rules"]),
        legacy=paths.globs_of(keys["legacy"]),
        ignore=paths.globs_of(keys["ignore"]),
        prototype_branches=tuple(text for text, _ in keys["prototype_branches"].texts()),
        suites=tuple(read_suite(name, field) for name, field in keys["suites"].members()),
        timing_history=paths.path_of(keys["timing_history"]),
        places={key: field.place for key, field in keys.fields.items()},
    )


def _reports(field: YamlField, takes_level: bool) -> Iterator[ReportPattern]:
    """Unlike sources, reports may lie outside the root."""
    for text, place in field.texts():
        pattern = ReportPattern.parse(text, place)
        if pattern.level and not (takes_level and pattern.glob):
            field.origin.errors.add(
                f"{code(text)} is not a pattern for {field.name}.",
                "Only a JUnit pattern takes a level: `L2=reports/api.xml`.",
                place,
            )
        yield pattern._replace(glob=paths.joined(field.origin.folder, pattern.glob))


def _bar(field: YamlField, inherited: Bar) -> Bar:
    cells = field.record(BAR_KEYS)
    needs = {
        evidence: cells[evidence].choice(list(Need)) or need
        for evidence, need in inherited.needs.items()
    }
    coverage = cells[Evidence.COVERAGE].percent()
    drop = _drop(cells["drop"])
    return Bar(
        needs,
        inherited.coverage if coverage is None else coverage,
        inherited.drop if drop is None else drop,
    )


def _drop(field: YamlField) -> float | None:
    if (field.text() or "").lower() == "any":
        return ANY_DROP
    return field.percent("Write the points of coverage that may be lost, such as 0.5, or `any`.")


def rules_keys() -> Keys:
    from evidence_ladder.rules.registry import settable_rules  # `tdd guard` must start quickly

    return Keys(
        *settable_rules(),
        instead={UNUSABLE_INPUT.id: "Remove it: input that cannot be used is always exit 2."},
    )


def _rules(field: YamlField) -> Mapping[str, Weight]:
    if field.node.value is None:
        return {}  # and no rule needs to be imported
    settings = field.record(rules_keys()).fields
    return {
        rule: weight for rule, setting in settings.items() if (weight := setting.choice(WEIGHTS))
    }


def read_suite(name: str, field: YamlField) -> Suite:
    if not re.fullmatch(_NAME, name):
        field.error(
            f"{code(name)} cannot name a suite, whose reports go in a folder of that name.",
            "Use up to 64 letters, digits and `_`, with `-` or `.` between them.",
        )
    keys = field.record(SUITE_KEYS)
    directory = paths.path_of(keys["directory"]) or field.origin.folder
    suite = Suite(
        name,
        field.place,
        runner=keys["runner"].choice(RUNNABLE),
        run=keys["run"].text(),
        paths=paths.globs_of(keys["paths"]),
        directory="" if directory == "." else directory,
        args=tuple(text for text, _ in keys["args"].texts()),
        safe=keys["safe"].flag(),
        level=keys["level"].choice(list(Level)),
        timeout=keys["timeout"].seconds(),
        typecheck=keys["typecheck"].text(),
        system=keys["system"].text(),
        suite=keys["suite"].text(),
    )
    if bool(keys["runner"].text()) == bool(suite.run):
        field.error(
            f"{field.name} needs either `runner` or `run`, and only one of them.",
            f"Name a runner ({', '.join(RUNNABLE)}), or a command that writes JUnit to {{junit}}.",
        )
    for key in RUNNABLE.get(suite.runner or "", ()):
        if not keys[key].text():
            field.error(f"{field.name} has no `{key}`.", f"Add it: {suite.runner} needs one.")
    return suite
