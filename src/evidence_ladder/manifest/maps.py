"""The YAML files of the Law/Term method: cards, grounding maps and link maps.

Unlike a manifest, each may hold keys that mean nothing here.
"""

import re
from collections.abc import Iterator

from evidence_ladder.manifest import paths, prose
from evidence_ladder.manifest.document import LAW_KEYS, read_entry, read_severity
from evidence_ladder.manifest.entries import Form, LawEntry, is_id, is_term, require_id
from evidence_ladder.manifest.fields import Keys, Origin, YamlField, YamlRecord
from evidence_ladder.manifest.forms import is_card
from evidence_ladder.manifest.nodes import YamlNode, pairs_of
from evidence_ladder.model.laws import Level, Selector, Severity, UnreadLaw
from evidence_ladder.model.place import Place
from evidence_ladder.model.words import code, nearest

_CARD_KEYS = Keys(
    *("id", "severity", "scope", "statement", "definition", "category", "observation", "source")
)
_SECTIONS = Keys("laws", "terms", "links")
_ENTRY_KEYS = Keys(*LAW_KEYS.all, "verification", "grounding", "laws")
_LEVELS = {"unit": Level.L1, "integration": Level.L2}
_SEVERITY = re.compile(r"(S[0-3])(?:\s*[(（:：].*|\s+[-–—]\s.*)?", re.IGNORECASE)
_TYPO_LIKENESS = 0.8  # how alike an unknown key and one of ours must be


def read_card_or_map(node: YamlNode, origin: Origin) -> list[LawEntry]:
    top = YamlField(origin, "", node.line, node)
    if is_card(node):
        return list(_card(top))
    sections = _known(top, _SECTIONS)
    entries = [entry for link in sections["links"].items() for entry in _link(link)]
    for name in ("laws", "terms"):
        section = sections[name]
        if isinstance(section.node.value, list):
            entries += [entry for item in section.items() for entry in _listed(item)]
        else:
            for id, field in section.members():
                entries += _by_id(id, field, name == "terms")
    return entries


def _known(field: YamlField, keys: Keys) -> YamlRecord:
    """Give a mapping in which other keys are passed over, with a warning if they look misspelt."""
    record = field.known(keys)
    absent = [key for key in keys.all if key not in record.fields]
    for word, (key, _) in pairs_of(field.node).items():
        is_ours = keys.find(word) or _SECTIONS.find(word)
        if not is_ours and (meant := nearest(word[:80], absent, _TYPO_LIKENESS)):
            field.origin.errors.unread.append(
                UnreadLaw(
                    f"The key {code(word)} is not read.",
                    f"Did you mean {code(meant)}?",
                    Place(field.origin.path, key.line),
                )
            )
    return record


def _card(top: YamlField) -> Iterator[LawEntry]:
    card = _known(top, _CARD_KEYS)
    id = card["id"].text() or ""
    if not require_id(id, card["id"]):
        return
    severity, scope = read_severity(card["severity"]), card["scope"]
    stated = _SEVERITY.fullmatch(scope.node.value) if isinstance(scope.node.value, str) else None
    source = _known(card["source"], Keys("file"))["file"] if card["source"].is_mapping else None
    entry = LawEntry(
        id,
        card["id"].place,
        Form.YAML_CARD,
        is_term(id),
        severity,
        _prose(card["statement"]) or _prose(card["definition"]),
        type=_prose(card["category"]) if is_term(id) else None,
        observation=tuple(text for text, _ in _texts_within(card["observation"])) * is_term(id),
        scope=prose.mentioned(_texts_within(scope), top.origin),
        source=prose.mentioned(_texts_within(source or card["source"]), top.origin),
        has_error=card["severity"].given,
    )
    if stated and severity:  # a second entry, so that the two must agree
        yield LawEntry(id, scope.place, Form.MAP, is_term(id), Severity(stated[1].upper()))
    elif stated:
        entry = entry._replace(severity=Severity(stated[1].upper()))
    yield entry


def _texts_within(field: YamlField) -> Iterator[tuple[str, Place]]:
    """Yield every text in a value of any shape."""
    if isinstance(field.node.value, str):
        yield field.node.value.strip(), field.place
    elif field.is_mapping:
        for _, member in field.members():
            yield from _texts_within(member)
    else:
        for item in field.items():
            yield from _texts_within(item)


def _prose(field: YamlField) -> str | None:
    return " ".join(text for text, _ in _texts_within(field)) or None


def _link(item: YamlField) -> Iterator[LawEntry]:
    link = _known(item, Keys("law", "term"))
    terms = tuple(text for text, _ in link["term"].texts())
    if not (link["law"].given and terms):
        item.error("A link needs a `law` and a `term`.", "Write `- {law: LAW-a, term: TERM-b}`.")
    yield from _links_to(terms, link["law"])


def _links_to(terms: tuple[str, ...], laws: YamlField) -> Iterator[LawEntry]:
    for id, place in laws.texts():
        if require_id(id, laws):
            yield LawEntry(id, place, Form.MAP, is_term(id), terms=terms)


def _by_id(id: str, field: YamlField, in_terms: bool) -> Iterator[LawEntry]:
    """An entry of a manifest, with more keys."""
    keys = _known(field, _ENTRY_KEYS)
    observation = keys["observation"]
    own = [key for key in LAW_KEYS.all if key != "observation" or not observation.is_mapping]
    entry = read_entry(id, field.only(Keys(*own)), in_terms or is_term(id))
    verification = keys["verification"]
    by_level = _known(verification, Keys(*_LEVELS)).fields if verification.is_mapping else {}
    grounding = _known(keys["grounding"], Keys("tests", "telemetry"))
    tests = [
        *(test for key, named in by_level.items() for test in _tests(named, _LEVELS[key])),
        *(() if verification.is_mapping else _tests(verification, None)),
        *_tests(grounding["tests"], None),
    ]
    signals = _signals(grounding["telemetry"])
    if observation.is_mapping:
        signals += _signals(_known(observation, Keys("telemetry"))["telemetry"])
    yield entry._replace(
        form=Form.MAP, tests=(*entry.tests, *tests), signals=entry.signals + signals
    )
    if in_terms and is_id(id):
        yield from _links_to((id,), keys["laws"])


def _listed(item: YamlField) -> Iterator[LawEntry]:
    keys = _known(item, Keys("law", "term", "severity", "evidence"))
    named = keys["law"] if keys["law"].given else keys["term"]
    id = named.text()
    if not id:
        item.error(f"An entry of {item.name} has no `law`.", "Add `law: LAW-stock-non-negative`.")
    if not id or not require_id(id, named):
        return
    tests: list[Selector] = []
    signals: tuple[str, ...] = ()
    for field in keys["evidence"].items():
        evidence = _known(field, Keys("level", "verification", "metric"))
        level = (evidence["level"].text() or "").upper()
        if level == "L4":
            signals += _signals(evidence["metric"])
        elif level != "L0":  # the method's rung for types and linters
            tests += _tests(evidence["verification"], evidence["level"].choice(list(Level)))
    severity = read_severity(keys["severity"])
    yield LawEntry(
        id, named.place, Form.MAP, is_term(id), severity, tests=tuple(tests), signals=signals
    )


def _tests(field: YamlField, level: Level | None) -> Iterator[Selector]:
    for text, place in field.texts():
        if not prose.is_placeholder(text):
            yield paths.selector(paths.in_any_file(text), place, field.origin, level)


def _signals(field: YamlField) -> tuple[str, ...]:
    names = (name.strip("` ") for text, _ in field.texts() for name in prose.SEPARATOR.split(text))
    return tuple(name for name in names if not prose.is_placeholder(name))
