"""Where a source mentions a name or a string, and what it does with it there."""

import re
from bisect import bisect_right
from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple, Protocol

from evidence_ladder.languages import Unparsable, code_lines, language_of, parse
from evidence_ladder.syntax.grammar import Grammar
from evidence_ladder.syntax.nodes import ABSENT, Node, SyntaxTree
from evidence_ladder.telemetry.error_texts import is_error_line, is_error_text

_ALIAS = re.compile(r"\w+\s+as\s+(\w+)")
_CONSTANT = re.compile(
    r"""(?:#\s*define\s+(\w+)|(\w+)(?:\[\])?\s*(?::[^=(]+)?:?=)\s*[@\w]?["'][^(]*$"""
)
_EXPORTS = re.compile(r"^(?:module\.)?exports(?:\.|$)")
_MOST_LINES_OF_A_CALL = 12


class Mention(NamedTuple):
    line: int
    is_use: bool  # in code that runs, and not only the value of a constant
    holder: str | None = None  # the constant or variable that is given it
    call: str = ""  # the whole call that it stands in, else its line
    key: str = ""  # under which the holder, a literal map, has it


class CodeText(Protocol):
    @property
    def text(self) -> str:
        """Without its comments."""

    def mention_at(self, offset: int) -> Mention | None:
        """What stands at that offset of `text`. None for a definition, an import or an export."""

    def defines(self, name: str) -> bool: ...


def read_source(path: str, data: bytes) -> CodeText:
    """By its syntax if it parses, else line by line."""
    language = language_of(path)
    if language and language.is_parsed:
        try:
            tree = parse(path, data)
            if not tree.spoiled:
                return _Parsed(language.grammar, tree)
        except Unparsable:
            pass
    return _Lines(code_lines(path, data))


class _Parsed:
    def __init__(self, grammar: Grammar, tree: SyntaxTree) -> None:
        self._grammar, self._tree = grammar, tree
        self._children: dict[Node, list[Node]] = {}
        bindings = list(grammar.bindings(tree.root))
        self._holders = {value: name for name, value, _ in bindings}
        self._definitions = {whole: value for _, value, whole in bindings}
        self._tests = set(grammar.inline_tests(tree))
        self._names = set(self._holders.values())
        self._data = bytearray(tree.data)
        for comment in tree.comments:
            self._data[comment.start : comment.end] = b" " * (comment.end - comment.start)
        self.text = self._data.decode()

    def defines(self, name: str) -> bool:
        return name in self._names

    def mention_at(self, offset: int) -> Mention | None:
        byte = offset if self.text.isascii() else len(self.text[:offset].encode())
        grammar, line = self._grammar, self._tree.line(byte)
        path = list(self._path_to(byte))
        if any(node.kind in grammar.kinds.imports for node in path):
            alias = _ALIAS.match(self.text, offset)
            return Mention(line, False, alias[1]) if alias else None
        for node in path:
            if (
                node.kind in grammar.kinds.types
                or grammar.is_docstring(node)
                or node in self._tests
            ):
                return None
        if path and (lazy := grammar.lazy_variable(path[0], byte)):
            return Mention(line, False, *lazy)
        return self._in_code(path, offset, byte)

    def _in_code(self, path: list[Node], offset: int, byte: int) -> Mention | None:
        kinds = self._grammar.kinds
        functions = [depth for depth, node in enumerate(path) if node.kind in kinds.functions]
        inner = path[functions[-1] + 1 :] if functions else path
        if is_error_text(self._grammar, inner):
            return None
        call = _first(inner, kinds.calls)
        text = self._data[call.start : call.end].decode() if call else _line_at(self.text, offset)
        key = "" if call else _key_before(inner, byte)
        mention = Mention(self._tree.line(byte), True, None, text, key)
        if value := next((node for node in reversed(inner) if node in self._holders), None):
            return self._given_to_a_name(mention, value, call, is_local=bool(functions))
        if key and not functions and path[0].kind == "export_statement":
            return Mention(mention.line, False, key)  # `export default {…}`
        is_use = _first(path, kinds.strings) or self._is_read(inner, bool(call or functions))
        return mention._replace(key="") if is_use else None

    def _given_to_a_name(
        self, mention: Mention, value: Node, call: Node, is_local: bool
    ) -> Mention:
        holder = _EXPORTS.sub("", self._holders[value])
        if mention.key and not (holder or is_local):
            return Mention(mention.line, False, mention.key)  # `module.exports = {…}`
        # A counter that a module only creates never counts, unless it has a function to ask.
        runs = is_local or holder == "_" or value.holds(self._grammar.kinds.functions)
        text = mention.call if call else ""
        return Mention(mention.line, bool(call) and runs, holder or None, text, mention.key)

    def _is_read(self, around: Sequence[Node], runs: bool) -> bool:
        """Return False for a name that is being defined, or is only listed, as among exports."""
        return runs and not any(node in self._definitions for node in around)

    def _path_to(self, offset: int) -> Iterator[Node]:
        node = self._tree.root
        while True:
            if node not in self._children:
                self._children[node] = node.children
            children = self._children[node]
            index = bisect_right(children, offset, key=lambda child: child.start) - 1
            if index < 0 or offset >= children[index].end:
                return
            node = children[index]
            yield node


class _Lines:
    def __init__(self, lines: Sequence[str]) -> None:
        self._lines = lines
        self.text = "\n".join(lines)
        self._starts = [0, *(newline.end() for newline in re.finditer("\n", self.text))]

    def defines(self, name: str) -> bool:
        return any(name in found.groups() for found in map(_CONSTANT.search, self._lines) if found)

    def mention_at(self, offset: int) -> Mention | None:
        number = bisect_right(self._starts, offset)
        line = self._lines[number - 1]
        if line.endswith("="):  # its value is on the next line
            line += "".join(self._lines[number : number + 1])
        elif number > 1 and self._lines[number - 2].endswith("="):
            line = self._lines[number - 2] + line
        if is_error_line(line, self.text[offset : offset + 8]):
            return None
        constant = _CONSTANT.search(line)
        if constant and "(" not in line[: constant.start()] and not line.endswith(","):
            holder = constant[1] or constant[2]
            return None if self.text.startswith(holder, offset) else Mention(number, False, holder)
        for following in self._lines[number : number + _MOST_LINES_OF_A_CALL]:
            if line.count("(") <= line.count(")") and not line.endswith(","):
                break
            line += following
        return Mention(number, True, None, line)


def _first(nodes: Sequence[Node], kinds: Container[str]) -> Node:
    return next((node for node in nodes if node.kind in kinds), ABSENT)


def _key_before(nodes: Sequence[Node], byte: int) -> str:
    """Return the key under which a literal map has what stands at a place."""
    for node in nodes:
        if node.kind == "pair" and node["key"].end <= byte:
            return node["key"].text.strip("\"':")
    return ""


def _line_at(text: str, offset: int) -> str:
    end = text.find("\n", offset)
    return text[text.rfind("\n", 0, offset) + 1 : None if end < 0 else end]
