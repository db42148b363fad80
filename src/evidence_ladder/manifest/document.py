"""One YAML file, a manifest or a severity map, apart from what it includes."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from evidence_ladder.manifest import paths
from evidence_ladder.manifest.entries import Entry, Policy, is_id, is_term, prefix
from evidence_ladder.manifest.fields import Field, Keys, ManifestErrors, Origin, Record
from evidence_ladder.manifest.laws import SEVERITY_MAP_KEYS, read_entry
from evidence_ladder.manifest.nodes import Node, Pairs
from evidence_ladder.model.errors import UNUSABLE_INPUT
from evidence_ladder.model.findings import Place, Weight
from evidence_ladder.model.laws import (
    ANY_DROP,
    Bar,
    Evidence,
    Level,
    Manifest,
    Need,
    ReportPattern,
    Runner,
    Severity,
    Suite,
)
from evidence_ladder.model.words import code
from evidence_ladder.rules.registry import settable_rules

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
_NAME = r"\w(?:[\w.-]{0,62}\w)?"


class Document(NamedTuple):
    settings: Manifest  # with no laws yet
    entries: tuple[Entry, ...]
    includes: tuple[tuple[str, Place], ...]  # as written


def read_document(node: Node, origin: Origin, inherited: Policy) -> Document:
    """`inherited` is the policy of the manifest that includes this one, else the default."""
    top, entries = _without_top_level_laws(Field(origin, "", node.line, node))
    keys = top.record(TOP_KEYS)
    for section in keys.fields:
        if section in ("laws", "terms"):
            members = keys[section].members()
            entries += [read_entry(id, field, section == "terms") for id, field in members]
    return Document(_settings(keys, inherited), tuple(entries), tuple(keys["include"].texts()))


def is_severity_map(node: Node) -> bool:
    pairs = node.value.items if isinstance(node.value, Pairs) else []
    has_laws = any(isinstance(key.value, str) and key.value.lower() == "laws" for key, _ in pairs)
    return not has_laws and any(map(_is_law, pairs))


def _is_law(pair: tuple[Node, Node]) -> bool:
    """A misspelt `prototype-branches` has the shape of an id too."""
    key, value = pair[0].value, pair[1].value
    if not isinstance(key, str) or not is_id(key):
        return False
    return prefix(key).upper() in ("LAW", "TERM") or isinstance(value, Pairs)


def _without_top_level_laws(top: Field) -> tuple[Field, list[Entry]]:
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
            top.origin.faults.add(
                f"Unknown key {code(entry.id)}.", "Indent it under `laws`.", entry.place
            )
    return top._replace(node=rest), entries


def _settings(keys: Record, inherited: Policy) -> Manifest:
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


def _reports(field: Field, takes_level: bool) -> Iterator[ReportPattern]:
    """Unlike sources, reports may lie outside the root."""
    for text, place in field.texts():
        pattern = ReportPattern.parse(text, place)
        if pattern.level and not (takes_level and pattern.glob):
            field.origin.faults.add(
                f"{code(text)} is not a pattern for {field.name}.",
                "Only a JUnit pattern takes a level: `L2=reports/api.xml`.",
                place,
            )
        yield pattern._replace(glob=paths.joined(field.origin.folder, pattern.glob))


def _bar(field: Field, inherited: Bar) -> Bar:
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


def _drop(field: Field) -> float | None:
    if (field.text() or "").lower() == "any":
        return ANY_DROP
    return field.percent("Write the points of coverage that may be lost, such as 0.5, or `any`.")


def rules_keys() -> Keys:
    return Keys(
        *settable_rules(),
        instead={UNUSABLE_INPUT.id: "Remove it: input that cannot be used is always exit 2."},
    )


def _rules(field: Field) -> Mapping[str, Weight]:
    if field.node.value is None:
        return {}  # and no rule needs to be imported
    settings = field.record(rules_keys()).fields
    return {
        rule: weight for rule, setting in settings.items() if (weight := setting.choice(WEIGHTS))
    }


def read_suite(name: str, field: Field) -> Suite:
    if not re.fullmatch(_NAME, name):
        field.fault(
            f"{code(name)} cannot name a suite, whose reports go in a folder of that name.",
            "Use up to 64 letters, digits and `_`, with `-` or `.` between them.",
        )
    keys = field.record(SUITE_KEYS)
    directory = paths.path_of(keys["directory"]) or field.origin.folder
    suite = Suite(
        name,
        field.place,
        runner=keys["runner"].choice(list(Runner)),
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
        field.fault(
            f"{field.name} needs either `runner` or `run`, and only one of them.",
            f"Name a runner ({', '.join(Runner)}), or a command that writes JUnit to {{junit}}.",
        )
    elif suite.runner is Runner.FIVEAM and not suite.system:
        field.fault(f"{field.name} has no `system`.", "Name the ASDF system that holds the tests.")
    return suite


def named_apart(suites: Sequence[Suite], root: str, faults: ManifestErrors) -> tuple[Suite, ...]:
    """Where services each have a `unit`, those of included manifests take their folder's name."""
    uses = Counter(suite.name.casefold() for suite in suites)
    named: dict[str, Suite] = {}
    for suite in suites:
        if uses[suite.name.casefold()] > 1 and suite.place.file != root:
            folder = suite.place.file.rpartition("/")[0]
            suite = suite._replace(name=".".join([*re.findall(r"\w[\w-]*", folder), suite.name]))
        earlier = named.setdefault(suite.name.casefold(), suite)
        if earlier is not suite:
            faults.add(
                f"Duplicate suite {code(suite.name)}: it is also at {earlier.place}.",
                "Rename one of them.",
                suite.place,
            )
    return tuple(named.values())
