"""Reading and writing an amendment's YAML."""

from typing import Any

import msgspec
import yaml

from evidence_ladder.manifest.nodes import SIZE_LIMIT, Pairs, YamlNode, parse_yaml
from evidence_ladder.model.amendments import Amendment
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.place import Place
from evidence_ladder.model.text import decode
from evidence_ladder.model.tree import Tree
from evidence_ladder.store.json import typed

_REMEDY = "Delete the file, and run `evidence-ladder amend` again."
_NO_WRAPPING = 1 << 30


def is_amendment(path: str, folder: str) -> bool:
    return path.startswith(folder) and path.lower().endswith((".yaml", ".yml"))


def read_amendment(tree: Tree, path: str) -> Amendment:
    """Raises UnusableInput, with the file's name, if it is damaged."""
    document = _plain(parse_yaml(decode(tree.read(path, SIZE_LIMIT), path), path), path)
    if not isinstance(document, dict):
        cause = "is empty" if document is None else "is not an amendment"
        raise UnusableInput(f"{path} {cause}.", _REMEDY, Place(path))
    if document.get("version") != "1":
        message = f"{path}: version must be 1; a later one needs a newer evidence-ladder."
        raise UnusableInput(message, _REMEDY, Place(path))
    return typed({**document, "version": 1}, path, Amendment, _REMEDY)


def _plain(node: YamlNode, path: str) -> object:
    if isinstance(node.value, list):
        return [_plain(child, path) for child in node.value]
    if not isinstance(node.value, Pairs):
        return node.value
    mapping: dict[str, object] = {}
    for key, value in node.value.items:
        name = str(key.value).casefold()
        if name in mapping:
            raise UnusableInput(f"{path} has `{name}` twice.", _REMEDY, Place(path, key.line))
        mapping[name] = _plain(value, path)
    return mapping


def amendment_text(amendment: Amendment) -> str:
    document = msgspec.to_builtins(amendment)
    if not amendment.related:
        del document["related"]
    return yaml.safe_dump(document, sort_keys=False, allow_unicode=True, width=_NO_WRAPPING)


def amendment_schema() -> dict[str, Any]:
    definitions = msgspec.json.schema(Amendment)["$defs"]
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **definitions.pop("Amendment"),
        "title": "Evidence Ladder amendment",
        "$defs": definitions,
    }
