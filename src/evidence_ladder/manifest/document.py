"""One YAML file, a manifest or a severity map, apart from what it includes."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from evidence_ladder.manifest import paths
from evidence_ladder.manifest.entries import Entry, Policy
from evidence_ladder.manifest.fields import Field, Keys, Origin, Record
from evidence_ladder.manifest.ids import is_id, is_term, prefix
from evidence_ladder.manifest.laws import SEVERITY_MAP_KEYS, read_entry
from evidence_ladder.manifest.nodes import Node, Pairs
from evidence_ladder.manifest.suites import read_suite
from evidence_ladder.model.laws import Bar, Evidence, Level, Manifest, Need, ReportPattern, Severity
from evidence_ladder.model.rules import DEFAULT_WEIGHTS, Place, Rule, Weight
from evidence_ladder.model.words import code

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
POLICY_KEYS = Keys(*Severity, "overall")
BAR_KEYS = Keys(*Evidence)
RULES_KEYS = Keys(
    *DEFAULT_WEIGHTS,
    instead={Rule.UNUSABLE_INPUT: "Remove it: input that cannot be used is always exit 2."},
)
WEIGHTS = (Weight.ERROR, Weight.WARNING, Weight.OFF)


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
    return Bar(needs, inherited.coverage if coverage is None else coverage)


def _rules(field: Field) -> Mapping[Rule, Weight]:
    settings = field.record(RULES_KEYS).fields
    return {
        Rule(rule): weight
        for rule, setting in settings.items()
        if (weight := setting.choice(WEIGHTS))
    }
