"""Telling a manifest from a card or a map of the Law/Term method, by its content."""

from evidence_ladder.manifest.document import TOP_KEYS
from evidence_ladder.manifest.nodes import Pairs, YamlNode, pairs_of

_ONLY_IN_MAPS = {
    "laws": {"verification", "grounding", "evidence_level", "evaluator_quality"},
    "terms": {"verification", "grounding", "evidence_level", "laws", "boundaries"},
}
_ONLY_IN_MANIFESTS = set(TOP_KEYS.all) - {"version", "laws", "terms"}


def is_card_or_map(top: YamlNode) -> bool:
    keys = {name: value for name, (_, value) in pairs_of(top).items()}
    if is_card(top) or _lists_laws(keys.get("laws")):
        return True
    if has_settings(top):
        return False
    if "links" in keys and (not keys["links"].value or _lists_laws(keys["links"])):
        return True
    if "laws" in keys and "terms" not in keys and _only_links(keys["laws"]):
        return True
    sections = (section for section in _ONLY_IN_MAPS if section in keys)
    return any(_has_a_maps_key(keys[section], section) for section in sections)


def _has_a_maps_key(entries: YamlNode, section: str) -> bool:
    """Return True if an entry has a key that only a map's entries have."""
    for _, entry in pairs_of(entries).values():
        for key, (_, value) in pairs_of(entry).items():
            is_nested_observation = key == "observation" and isinstance(value.value, Pairs)
            if key in _ONLY_IN_MAPS[section] or is_nested_observation:
                return True
    return False


def has_settings(top: YamlNode) -> bool:
    return not _ONLY_IN_MANIFESTS.isdisjoint(pairs_of(top))


def _only_links(laws: YamlNode) -> bool:
    """A list that is still empty, or laws that have nothing but `terms`."""
    keys = [list(pairs_of(entry)) for _, entry in pairs_of(laws).values()]
    return laws.value == [] or (bool(keys) and all(own == ["terms"] for own in keys))


def is_card(top: YamlNode) -> bool:
    """A card may list `terms` or `laws`, but defines none."""
    keys = pairs_of(top)
    sections = (keys[name][1] for name in ("laws", "terms") if name in keys)
    return "id" in keys and not any(
        pairs_of(section) or _lists_laws(section) for section in sections
    )


def _lists_laws(node: YamlNode | None) -> bool:
    items = node.value if node and isinstance(node.value, list) else []
    return any("law" in pairs_of(item) for item in items)
