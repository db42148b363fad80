"""A YAML file that is edited in place. Each edit is read back, and must change nothing else."""

import copy
import re
from collections.abc import Sequence
from typing import Any

from evidence_ladder.init.joining import Unsure
from evidence_ladder.init.steps import indented, value_text
from evidence_ladder.manifest import splices
from evidence_ladder.manifest.nodes import Pairs, YamlNode, pairs_of, parse_yaml
from evidence_ladder.manifest.splices import YamlSplice
from evidence_ladder.model.errors import UnusableInput

Keys = tuple[str | int, ...]  # the way from the top of the file to a value

_SCALAR_HEADER = re.compile(r"(?:&\S+\s+)?(?:[|>].*\n)?")


class Document:
    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.original = self.text = text if text.endswith("\n") else f"{text}\n"
        self._top = parse_yaml(self.text, path)
        self.data = mapping(_plain(self._top))

    def set(self, keys: Keys, value: Any) -> None:
        """Give a key a value. The mappings on the way are made if they are absent."""
        parent, name = keys[:-1], keys[-1]
        siblings = self.value(parent)
        if siblings is None:
            self.set(parent, {name: value})
            return
        if not isinstance(siblings, dict):
            raise self._unsure()
        if name in siblings:
            splice = self._replacement(keys, value)
        elif self.text[self._node(parent).start] == "{":
            splice = splices.into_flow(self.text, self._node(parent), [f"{name}: {_flow(value)}"])
        else:
            splice = self._after_last_key(parent, _block({name: value}, self._step_width()))
        self._apply([splice], keys, value)

    def append(self, keys: Keys, item: str) -> None:
        """Add a text to the list under two or more keys, none of which is an index."""
        additions: Any = [splices.scalar(item)]
        for key in reversed(keys):
            additions = {key: additions}
        old = self.value(keys)
        items = [*old, item] if isinstance(old, list) else [old, item]
        self._apply(list(splices.added(self.text, self._top, additions)), keys, items)

    def add_entry(self, keys: Keys, lines: Sequence[str]) -> None:
        """Add a key and its value, given as lines of YAML, at the end of a mapping."""
        splice = self._after_last_key(keys, ["", *lines])
        self._apply([splice], keys, {**self.value(keys), **_parsed(lines)})

    def insert(self, keys: Keys, index: int, lines: Sequence[str]) -> None:
        """Add an item, given as lines of YAML, to a list. It comes after the item at `index`."""
        items, item = self._node(keys), self._node((*keys, index))
        end = self.text.index("\n", item.end - 1)
        if isinstance(item.value, Pairs) and self.text[item.start] not in "{*":
            end = splices.below(self.text, item.value.items[-1][0], [], 0).start
        depth = splices.column(self.text, self.text.rfind("-", 0, self._node((*keys, 0)).start))
        is_spaced = re.search(rf"\n\n {{{depth}}}-", self.text[items.start : items.end])
        added = ("\n\n" if is_spaced else "\n") + "\n".join(indented(lines, depth))
        old = self.value(keys)
        expected = [*old[: index + 1], *_parsed(lines), *old[index + 1 :]]
        self._apply([YamlSplice(end, end, added)], keys, expected)

    def edit_text(self, keys: Keys, edits: Sequence[YamlSplice]) -> None:
        """Edit a text, such as a script. Each edit starts and ends at the edge of a word."""
        old, node = self.value(keys), self._node(keys)
        new = splices.spliced(old, edits)
        in_file = [self._in_file(edit, old, node) for edit in edits]
        try:
            self._apply(in_file, keys, new)
        except Unsure:  # the new words need quotes, or the old ones had them
            self._apply([splices.replaced(self.text, node, new)], keys, new)

    def _in_file(self, edit: YamlSplice, value: str, node: YamlNode) -> YamlSplice:
        """Move an edit from a text to the file, where only the white space differs."""
        header = _SCALAR_HEADER.match(self.text, node.start)
        body = range(header.end() if header else node.start, node.end)
        places = [offset for offset in body if not self.text[offset].isspace()]
        before = len("".join(value[: edit.start].split()))
        is_after_a_word = value[edit.start : edit.start + 1].strip() == ""
        start = places[before - 1] + 1 if is_after_a_word else places[before]
        return YamlSplice(start, start + edit.end - edit.start, edit.text)

    def _replacement(self, keys: Keys, value: Any) -> YamlSplice:
        parent, node = self._node(keys[:-1]), self._node(keys)
        key = pairs_of(parent)[str(keys[-1]).casefold()][0]
        colon = self.text.index(":", key.end) + 1
        end = max(node.end, colon)
        if isinstance(node.value, list) and self.text[node.start] == "-":
            end = node.value[-1].end
        if not isinstance(value, dict) or self.text[parent.start] == "{":
            in_flow = self.text[parent.start] == "{" or not isinstance(value, str)
            newline = "\n" if self.text[end - 1] == "\n" else ""
            text = _flow(value) if in_flow else value_text(value)
            return YamlSplice(colon, end, f" {text}{newline}")
        line_end = self.text.index("\n", end)
        comments = "".join(re.findall(r" +#.*", self.text[colon:line_end]))
        width = self._step_width()
        lines = indented(_block(value, width), splices.column(self.text, key.start) + width)
        return YamlSplice(colon, line_end, "\n".join([comments, *lines]))

    def _after_last_key(self, keys: Keys, lines: Sequence[str]) -> YamlSplice:
        key = max((key for key, _ in pairs_of(self._node(keys)).values()), key=lambda k: k.start)
        return splices.below(self.text, key, lines, splices.column(self.text, key.start))

    def _step_width(self) -> int:
        """Return by how much the file indents a mapping."""
        first = re.search(r"^ +(?=\w)", self.text, re.MULTILINE)
        return 4 if first and len(first[0]) == 4 else 2

    def _apply(self, edits: Sequence[YamlSplice], keys: Keys, value: Any) -> None:
        expected = copy.deepcopy(self.data)
        parent: Any = expected
        for key in keys[:-1]:
            parent = parent[key]
        parent[keys[-1]] = value
        text = splices.spliced(self.text, edits)
        try:
            top = parse_yaml(text, self.path)
        except UnusableInput:
            raise self._unsure() from None
        if _plain(top) != expected:
            raise self._unsure()
        self.text, self._top, self.data = text, top, expected

    def _unsure(self) -> Unsure:
        return Unsure("it uses YAML anchors or a layout that `init` cannot edit safely")

    def value(self, keys: Keys) -> Any:
        value: Any = self.data
        for key in keys:
            value = value[key] if isinstance(key, int) else mapping(value).get(str(key))
        return value

    def _node(self, keys: Keys) -> YamlNode:
        node = self._top
        for key in keys:
            if isinstance(key, int) and isinstance(node.value, list):
                node = node.value[key]
            else:
                node = pairs_of(node)[str(key).casefold()][1]
        return node


def mapping(value: Any) -> dict[str, Any]:
    """Return the value if it is a mapping, and otherwise an empty one."""
    return value if isinstance(value, dict) else {}


def listed(value: Any) -> list[Any]:
    """Return the items of a list. A single value stands for a list of one."""
    if isinstance(value, list):
        return value
    return [] if value is None else [value]


def _plain(node: YamlNode) -> Any:
    if isinstance(node.value, Pairs):
        return {str(key.value): _plain(value) for key, value in node.value.items}
    if isinstance(node.value, list):
        return [_plain(item) for item in node.value]
    return node.value


def _parsed(lines: Sequence[str]) -> Any:
    return _plain(parse_yaml("\n".join(lines) + "\n", "the added lines"))


def _flow(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_flow(inner)}" for key, inner in value.items()) + "}"
    if isinstance(value, list):
        return splices.flow_list(value)
    return "null" if value is None else splices.scalar(value)


def _block(entries: dict[Any, Any], width: int) -> list[str]:
    lines = []
    for key, value in entries.items():
        if isinstance(value, dict):
            lines += [f"{key}:", *indented(_block(value, width), width)]
        elif value is None:
            lines.append(f"{key}:")
        else:
            lines.append(f"{key}: {value_text(value) if isinstance(value, str) else _flow(value)}")
    return lines
