"""Adding to YAML as a person would: in place, with all comments and layout left as they are."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from textwrap import indent
from typing import NamedTuple

from evidence_ladder.manifest.nodes import Node, Pairs
from evidence_ladder.model.tree import Tree

Pair = tuple[Node, Node]
_PLAIN = re.compile(r"[^\W\d][\w./*@+-]*(?: [\w./*@+-]+)*")
_OTHER_THAN_TEXT = frozenset({"null", "true", "false", "yes", "no", "on", "off", "y", "n"})


class Splice(NamedTuple):
    start: int
    end: int
    text: str


def spliced(text: str, splices: Iterable[Splice]) -> str:
    """Splices at the same spot keep their order."""
    pieces, done = [], 0
    for splice in sorted(splices, key=lambda splice: splice.start):
        pieces += [text[done : splice.start], splice.text]
        done = splice.end
    return "".join([*pieces, text[done:]])


def own_pairs(mapping: Node) -> dict[str, Pair]:
    """By key in lower case, less those that a `<<` brought in."""
    pairs = mapping.value.items if isinstance(mapping.value, Pairs) else []
    return {
        str(key.value).casefold(): (key, value)
        for key, value in pairs
        if mapping.start <= key.start < mapping.end
    }


def is_flow(text: str, node: Node) -> bool:
    return node.value is not None and text[node.start] in "[{"


def is_shared(text: str, node: Node) -> bool:
    """An anchor or an alias. What is added to it would be added elsewhere too."""
    return node.start < node.end and text[node.start] in "&*"


def column(text: str, node: Node) -> int:
    return node.start - text.rfind("\n", 0, node.start) - 1


def into_flow(text: str, node: Node, items: Sequence[str]) -> Splice:
    """At the end of a `[list]` or a `{mapping}`; at its start, if a comment is in the way."""
    before = text[node.start : node.end - 1].rstrip()
    if re.search(r"\s#", before.rpartition("\n")[2]):
        return Splice(node.start + 1, node.start + 1, ", ".join(items) + ",")
    comma = "" if before[-1] in "[{" else " " if before[-1] == "," else ", "
    return Splice(node.start + len(before), node.start + len(before), comma + ", ".join(items))


def below(text: str, key: Node, lines: Sequence[str], depth: int) -> Splice:
    """Lines, indented by `depth`, after all that stands under a key."""
    end = _end_of_block(text, key)
    return Splice(end, end, "\n" + indent("\n".join(lines), " " * depth))


def instead(node: Node, value: str) -> Splice:
    """In place of an empty value, an alias, or a value in brackets."""
    return Splice(node.start, node.end, " " * (node.start == node.end) + value)


def merged_in(text: str, key: Node, value: Node) -> Splice:
    """Move a shared value one level down, under `<<`, so that keys can be added beside it."""
    end = _end_of_block(text, key)
    moved = text[value.start : end].replace("\n ", "\n   ")
    start = len(text[: value.start].rstrip(" "))
    return Splice(start, end, f"\n{' ' * (column(text, key) + 2)}<<: {moved}")


def _end_of_block(text: str, key: Node) -> int:
    """A list's dashes and a closing bracket may stand level with their key."""
    depth = column(text, key)
    inner = rf" {{{depth + 1},}}\S| {{{depth}}}(?:-\s|[\]}}])"
    block = re.compile(rf".*(?:(?:\n(?!{inner}) *(?:#.*)?(?=\n))*+\n(?={inner}).*)*+")
    found = block.match(text, key.start)
    return found.end() if found else key.end


def scalar(text: str) -> str:
    if _PLAIN.fullmatch(text) and text.lower() not in _OTHER_THAN_TEXT:
        return text
    quoted = json.dumps(text, ensure_ascii=False)
    return "".join(char if char.isprintable() else f"\\U{ord(char):08x}" for char in quoted)


def flow_list(texts: Iterable[str]) -> str:
    return f"[{', '.join(map(scalar, texts))}]"


class EditedTree:
    """A Tree."""

    def __init__(self, tree: Tree, texts: Mapping[str, str]) -> None:
        self._tree, self._texts = tree, texts
        self.paths: Sequence[str] = sorted({*tree.paths, *texts})

    def has(self, path: str) -> bool:
        return path in self._texts or self._tree.has(path)

    def read(self, path: str, limit: int | None = None) -> bytes:
        if path in self._texts:
            return self._texts[path].encode("utf-8", "backslashreplace")
        return self._tree.read(path, limit)
