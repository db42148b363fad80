"""Edits to the text of a YAML file that leave its comments and layout as they are."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from textwrap import indent
from typing import NamedTuple

from evidence_ladder.manifest.nodes import Pair, YamlNode, pairs_of

_PLAIN = re.compile(r"(?:[^\W\d]|\.\.?/)(?:[\w./*@+-]|(?: |::)(?=[\w./*@+-]))*")
_OTHER_THAN_TEXT = frozenset({"null", "true", "false", "yes", "no", "on", "off", "y", "n"})
_ANCHOR = re.compile(r"(?:&\S+\s+)?")
_LONGEST_FLOW_LIST = 56


class YamlSplice(NamedTuple):
    start: int
    end: int
    text: str


def spliced(text: str, splices: Iterable[YamlSplice]) -> str:
    """Return the text with the splices made. Those at the same spot keep their order."""
    pieces, done = [], 0
    for splice in sorted(splices, key=lambda splice: splice.start):
        pieces += [text[done : splice.start], splice.text]
        done = max(done, splice.end)
    return "".join([*pieces, text[done:]])


def scalar(text: str) -> str:
    """YAML for any text, in quotes only if it needs them."""
    if _PLAIN.fullmatch(text) and text.lower() not in _OTHER_THAN_TEXT:
        return text
    return _double_quoted(text)


def _double_quoted(text: str) -> str:
    quoted = json.dumps(text, ensure_ascii=False)
    return "".join(char if char.isprintable() else f"\\U{ord(char):08x}" for char in quoted)


def flow_list(texts: Iterable[str]) -> str:
    return f"[{', '.join(map(scalar, texts))}]"


def replaced(text: str, node: YamlNode, value: str) -> YamlSplice:
    """Another text for a scalar, in the same kind of quotes."""
    start = node.start + len(_ANCHOR.findall(text[node.start : node.end])[0])
    if text[start] == "'" and value.isprintable():
        return YamlSplice(start, node.end, "'" + value.replace("'", "''") + "'")
    return YamlSplice(
        start, node.end, _double_quoted(value) if text[start] == '"' else scalar(value)
    )


def removed(text: str, whole: YamlNode, items: Sequence[YamlNode]) -> Iterator[YamlSplice]:
    """Take items out of a list, or out of a single value that stands for one."""
    if not isinstance(whole.value, list):
        yield YamlSplice(whole.start, whole.end, "[]")
        return
    starts = {item.start for item in items}
    last_kept = max((item.start for item in whole.value if item.start not in starts), default=-1)
    for item in items:
        line = text.rfind("\n", 0, item.start)
        rest = re.compile(r" *,? *(?:#.*)?(?=\n|\Z)").match(text, item.end)
        if rest and text[line + 1 : item.start].strip() in ("", "-"):
            yield YamlSplice(line, rest.end(), "")
        elif item.start > last_kept >= 0 and (
            comma := re.compile(r", *\Z").search(text, line + 1, item.start)
        ):
            yield YamlSplice(comma.start(), item.end, "")
        else:
            comma = re.compile(r" *, *").match(text, item.end)
            yield YamlSplice(item.start, comma.end() if comma else item.end, "")


# What to add to a value: items for a list, already in YAML; or, by key, what to add to a mapping.
Additions = list[str] | dict[str, "Additions"]


def added(text: str, top: YamlNode, additions: dict[str, Additions]) -> Iterator[YamlSplice]:
    """Add to lists in a document. The mappings and lists on the way are made if they are absent."""
    return _into_mapping(text, None, top, additions, within_flow=False)


def _into(text: str, pair: Pair, additions: Additions, within_flow: bool) -> Iterator[YamlSplice]:
    key, value = pair
    first = text[value.start : value.end][:1]
    if value.value is None and not first and not within_flow:
        yield below(text, key, _block(additions), column(text, key.start) + 2)
    elif isinstance(additions, list):
        yield _into_list(text, pair, additions)
    elif value.value is None or (first == "*" and within_flow):
        yield _instead(value, _flow(value, additions))
    elif first in "&*":  # what is added to it would be added to those that share it
        yield _under_merge_key(text, key, value)
        lines = _block_entries(pairs_of(value), additions)
        yield below(text, key, lines, column(text, key.start) + 2)
    else:
        yield from _into_mapping(text, key, value, additions, within_flow)


def _into_mapping(
    text: str,
    key: YamlNode | None,
    mapping: YamlNode,
    additions: dict[str, Additions],
    within_flow: bool,
) -> Iterator[YamlSplice]:
    is_flow = within_flow or text[mapping.start] == "{"
    pairs = pairs_of(mapping)
    own = {
        name: pair for name, pair in pairs.items() if mapping.start <= pair[0].start < mapping.end
    }
    for name, more in additions.items():
        if name.casefold() in own:
            yield from _into(text, own[name.casefold()], more, is_flow)
    new = {name: more for name, more in additions.items() if name.casefold() not in own}
    if new and is_flow:
        entries = [f"{name}: {_flow(_value(pairs, name), more)}" for name, more in new.items()]
        yield into_flow(text, mapping, entries)
    elif new:
        above = key or max((name for name, _ in own.values()), key=lambda node: node.start)
        yield below(text, above, _block_entries(pairs, new), column(text, mapping.start))


def _into_list(text: str, pair: Pair, items: list[str]) -> YamlSplice:
    key, value = pair
    if not isinstance(value.value, list) or text[value.start] == "*":
        return _instead(value, _flow(value, items))
    if text[value.end - 1] == "]" and not text.startswith("-", value.start):
        return into_flow(text, value, items)
    dash = text.rfind("-", 0, value.value[0].start)
    return below(text, key, _block(items), column(text, dash))


def _value(pairs: dict[str, Pair], name: str) -> YamlNode | None:
    return pairs[name.casefold()][1] if name.casefold() in pairs else None


def _flow(node: YamlNode | None, additions: Additions | None = None) -> str:
    """Write a value on one line, with the additions."""
    value = node.value if node else None
    if isinstance(additions, list) or isinstance(value, list):
        return _flow_list(node, additions or ())
    if isinstance(value, str):
        return scalar(value)
    if value is None and not additions:
        return "null"
    return _flow_mapping(node, additions or {})


def _flow_list(node: YamlNode | None, additions: Iterable[str]) -> str:
    """Write a list. A single value becomes its first item."""
    items: list[YamlNode] = []
    if node and node.value is not None:
        items = node.value if isinstance(node.value, list) else [node]
    return f"[{', '.join([*map(_flow, items), *additions])}]"


def _flow_mapping(node: YamlNode | None, additions: Mapping[str, Additions]) -> str:
    new = {name.casefold(): (name, added) for name, added in additions.items()}
    entries = []
    if node:
        for name, (key, value) in pairs_of(node).items():
            _, added = new.pop(name, ("", None))
            entries.append(f"{_flow(key)}: {_flow(value, added)}")
    for name, added in new.values():
        entries.append(f"{name}: {_flow(None, added)}")
    return f"{{{', '.join(entries)}}}"


def _block(additions: Additions) -> list[str]:
    if isinstance(additions, list):
        return [f"- {item}" for item in additions]
    return _block_entries({}, additions)


def _block_entries(inherited: dict[str, Pair], additions: dict[str, Additions]) -> list[str]:
    """Lines for new keys. A key that a `<<` brought in is repeated with all that it held."""
    lines = []
    for name, more in additions.items():
        old = _value(inherited, name)
        flow = _flow(old, more)
        if old or (isinstance(more, list) and len(flow) <= _LONGEST_FLOW_LIST):
            lines.append(f"{name}: {flow}")
        else:
            lines += [f"{name}:", *(f"  {line}" for line in _block(more))]
    return lines


def column(text: str, offset: int) -> int:
    return offset - text.rfind("\n", 0, offset) - 1


def into_flow(text: str, node: YamlNode, items: Sequence[str]) -> YamlSplice:
    """At the end of a `[list]` or a `{mapping}`; at its start, if a comment is in the way."""
    before = text[node.start : node.end - 1].rstrip()
    if re.search(r"\s#", before.rpartition("\n")[2]):
        return YamlSplice(node.start + 1, node.start + 1, ", ".join(items) + ",")
    comma = "" if before[-1] in "[{" else " " if before[-1] == "," else ", "
    return YamlSplice(node.start + len(before), node.start + len(before), comma + ", ".join(items))


def below(text: str, key: YamlNode, lines: Sequence[str], depth: int) -> YamlSplice:
    """Lines, indented by `depth`, after all that stands under a key."""
    end = _end_of_block(text, key)
    return YamlSplice(end, end, "\n" + indent("\n".join(lines), " " * depth))


def _instead(node: YamlNode, value: str) -> YamlSplice:
    return YamlSplice(node.start, node.end, f" {value}" if node.start == node.end else value)


def _under_merge_key(text: str, key: YamlNode, value: YamlNode) -> YamlSplice:
    """Move a shared value one level down, under `<<`, so that keys can be added beside it."""
    end = _end_of_block(text, key)
    moved = text[value.start : end].replace("\n ", "\n   ")
    start = len(text[: value.start].rstrip(" "))
    return YamlSplice(start, end, f"\n{' ' * (column(text, key.start) + 2)}<<: {moved}")


def _end_of_block(text: str, key: YamlNode) -> int:
    """A list's dashes and a closing bracket may stand level with their key."""
    depth = column(text, key.start)
    inner = rf" {{{depth + 1},}}\S| {{{depth}}}(?:-\s|[\]}}])"
    block = re.compile(rf".*(?:(?:\n(?!{inner}) *(?:#.*)?(?=\n))*+\n(?={inner}).*)*+")
    found = block.match(text, key.start)
    return found.end() if found else key.end
