"""YAML text as a tree of nodes that know their line.

The tree is built here from the parser's events. PyYAML's own composer recurses in C, where deep
nesting ends the process, and its resolver follows YAML 1.1, where `off` is a boolean. Every scalar
stays text: the key that it stands under decides what it means.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple, NoReturn

import yaml

from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.place import Place
from evidence_ladder.model.words import code, shorten
from evidence_ladder.repo.files import MIB

SIZE_LIMIT = 10 * MIB
DEPTH_LIMIT = 50

_NULLS = frozenset({"", "~", "null", "Null", "NULL"})
_CORE_TAG = "tag:yaml.org,2002:"
_Parser = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


class Pairs(NamedTuple):
    """A mapping in the order written, duplicate keys included."""

    items: list[tuple["YamlNode", "YamlNode"]]


class YamlNode(NamedTuple):
    value: "str | list[YamlNode] | Pairs | None"
    line: int
    start: int  # where it stands in the text, in characters
    end: int


Pair = tuple[YamlNode, YamlNode]


def pairs_of(mapping: YamlNode) -> dict[str, Pair]:
    """Return a mapping's keys and values, by key in lower case."""
    pairs = mapping.value.items if isinstance(mapping.value, Pairs) else []
    return {str(key.value).casefold(): (key, value) for key, value in pairs}


class _Open(NamedTuple):
    """A list or a mapping whose end is still to come."""

    event: Any
    children: list[YamlNode]
    size_before: int


def parse_yaml(text: str, path: str) -> YamlNode:
    """Raises UnusableInput at the first error of syntax, since nothing after it can be trusted."""
    try:
        return _Composer(text, path).document()
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(error, text, path) from None
    except yaml.reader.ReaderError as error:
        number = error.character if isinstance(error.character, int) else ord(error.character)
        line = text.count("\n", 0, max(text.find(chr(number)), 0)) + 1
        raise UnusableInput(
            f"{code(path)} holds the control character U+{number:04X}, which YAML forbids.",
            "Remove it, and save the file as UTF-8 text.",
            Place(path, line),
        ) from None


class _Composer:
    def __init__(self, text: str, path: str) -> None:
        self._text, self._path = text, path
        self._anchors: dict[str, tuple[YamlNode, int]] = {}
        self._size = 0  # about how long the text so far would be with its aliases written out

    def document(self) -> YamlNode:
        documents: list[YamlNode] = []
        opened: list[_Open] = []
        siblings = documents
        for event in iter(_Parser(self._text).get_event, None):
            kind = type(event)
            if kind is yaml.ScalarEvent:
                siblings.append(self._scalar(event))
            elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
                opened.append(self._open(event, len(opened)))
                siblings = opened[-1].children
            elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
                node = self._close(opened.pop(), event.end_mark.index)
                siblings = opened[-1].children if opened else documents
                siblings.append(node)
            elif kind is yaml.AliasEvent:
                siblings.append(self._alias(event))
        filled = [node for node in documents if node.value is not None]
        if len(filled) > 1:
            self._refuse("holds a second YAML document", "Remove the `---`.", filled[1].line)
        return filled[0] if filled else YamlNode(None, 1, 0, 0)

    def _scalar(self, event: Any) -> YamlNode:
        if event.tag:
            self._check_tag(event)
        value, mark = event.value, event.start_mark
        is_null = value in _NULLS and not event.style
        node = YamlNode(None if is_null else value, mark.line + 1, mark.index, event.end_mark.index)
        self._size += len(value) + 1
        if event.anchor:
            self._anchors[event.anchor] = node, len(value) + 1
        return node

    def _open(self, event: Any, depth: int) -> _Open:
        if event.tag:
            self._check_tag(event)
        if depth >= DEPTH_LIMIT:
            raise _too_deep(self._path, event.start_mark.line + 1)
        self._size += 1
        return _Open(event, [], self._size - 1)

    def _close(self, opened: _Open, end: int) -> YamlNode:
        event, children, size_before = opened
        value = self._pairs(children) if type(event) is yaml.MappingStartEvent else children
        node = YamlNode(value, event.start_mark.line + 1, event.start_mark.index, end)
        if event.anchor:
            self._anchors[event.anchor] = node, self._size - size_before
        return node

    def _mappings_in(self, merge: YamlNode) -> Iterator[Pairs]:
        sources = merge.value if isinstance(merge.value, list) else [merge]
        for source in sources:
            if not isinstance(source.value, Pairs):
                cause = "uses `<<` on a value that is not a mapping"
                self._refuse(cause, "Write `<<: *anchor`.", merge.line)
            yield source.value

    def _pairs(self, children: list[YamlNode]) -> Pairs:
        pairs = list(zip(children[::2], children[1::2], strict=True))
        merges = [value for key, value in pairs if key.value == "<<"]
        if not merges:
            return Pairs(pairs)
        pairs = [pair for pair in pairs if pair[0].value != "<<"]
        taken = {_folded(key) for key, _ in pairs}
        for merge in merges:
            for merged in self._mappings_in(merge):
                pairs += [pair for pair in merged.items if _folded(pair[0]) not in taken]
                taken.update(_folded(key) for key, _ in merged.items)
        return Pairs(pairs)

    def _alias(self, event: Any) -> YamlNode:
        line = event.start_mark.line + 1
        if event.anchor not in self._anchors:
            name = shorten(event.anchor, 80)
            self._refuse(
                f"uses the alias *{name}, but no &{name} is complete before it",
                f'If it is a pattern, quote it: "*{name}".',
                line,
            )
        node, size = self._anchors[event.anchor]
        self._size += size
        if self._size > SIZE_LIMIT:
            self._refuse(
                f"has aliases that expand past the size limit of {SIZE_LIMIT // MIB} MiB",
                "Use fewer aliases within aliases.",
                line,
            )
        return node._replace(start=event.start_mark.index, end=event.end_mark.index)

    def _check_tag(self, event: Any) -> None:
        if event.tag.removeprefix(_CORE_TAG) not in ("str", "int", "float", "bool", "seq", "map"):
            tag = shorten(event.tag.replace(_CORE_TAG, "!!"), 80)
            self._refuse(
                f"has {tag} without quotes, which YAML takes for a tag",
                f'If it is a pattern, quote it: "{tag}".',
                event.start_mark.line + 1,
            )

    def _refuse(self, what: str, next: str, line: int) -> NoReturn:
        raise UnusableInput(f"{code(self._path)} {what}.", next, Place(self._path, line))


def _folded(key: YamlNode) -> str | None:
    return key.value.casefold() if isinstance(key.value, str) else None


def _too_deep(path: str, line: int) -> UnusableInput:
    return UnusableInput(
        f"{code(path)} is nested deeper than the limit of {DEPTH_LIMIT} levels.",
        "Check the brackets and the indentation.",
        Place(path, line),
    )


def _syntax_error(error: yaml.MarkedYAMLError, text: str, path: str) -> UnusableInput:
    lines = text.rstrip("\n").split("\n")
    found, began = (
        min(mark.line + 1, len(lines)) if mark else None
        for mark in (error.problem_mark, error.context_mark)
    )
    # A quote or a colon that is missing shows only later; the error is where the value began.
    if re.search("quoted scalar|simple key", error.context or ""):
        found = began
    line = found or began or 1
    if "nesting depth" in (error.problem or ""):  # libyaml looks ahead, and has its own limit
        return _too_deep(path, line)
    within = f", {error.context} from line {began}" if began and began != line else ""
    return UnusableInput(
        f"{code(path)} is not valid YAML: {error.problem}{within}.",
        _lookalike_remedy(lines, line) or _syntax_remedy(lines[line - 1][:1000]),
        Place(path, line),
    )


def _lookalike_remedy(lines: list[str], line: int) -> str | None:
    """YAML takes such a line for text, and so may stumble only on the next."""
    for number in range(max(line - 1, 1), line + 1):
        if found := re.match(r" *+[A-Za-z0-9_.-]*+:? ?([\u00a0\u3000：])", lines[number - 1]):
            return f"On line {number}, replace U+{ord(found[1]):04X} with a plain space or colon."
    return None


def _syntax_remedy(line: str) -> str:
    if line.startswith("```"):
        return "Remove the Markdown code fence."
    if re.match(r"<{7}|={7}|>{7}", line):
        return "Resolve the merge conflict."
    if re.match(r" *\t", line):
        return "Indent with spaces, not tabs."
    if special := re.search(r"(?:[:-]\s|[\[,])\s*([*!@`%][^\s,\]]*)", line):
        return f'Quote a value that starts with {special[1][0]}: "{shorten(special[1], 80)}".'
    if re.search(r'"[^"]*\\', line):
        return "Write paths with /, or use single quotes around text that holds a backslash."
    if re.search(r"\[.*\w[./]?[\[{]", line):
        return "In a [list], quote each value that holds a bracket or a brace."
    return "Check the indentation, brackets and quotes there. Quote text that holds `: ` or ` #`."
