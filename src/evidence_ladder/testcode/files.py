"""The test files of the base or of the change, and what the names in them stand for."""

import posixpath
import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from types import MappingProxyType
from typing import NamedTuple

from evidence_ladder.languages import Unparsable, language_of, source_text
from evidence_ladder.languages.source import source_file
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.source import ANY_TEXT, SIZE_LIMIT
from evidence_ladder.model.tree import Tree
from evidence_ladder.syntax.nodes import ABSENT, Node
from evidence_ladder.testcode.descriptions import describe
from evidence_ladder.testcode.hollow import Examiner

# An expression without its layout, commas and parentheses. A literal is marked by a
# leading LITERAL, after which a string has its own quotes.
Tokens = tuple[str, ...]
Arguments = Mapping[str, Tokens]  # of the call by which a helper was reached, by parameter
LITERAL = '"'

_NONE: Arguments = MappingProxyType({})
_NO_MEANING = frozenset({",", ";", "(", ")", "\n", "", "await", "self", "this", "."})
_LONGEST_VALUE = 200  # tokens; a longer value of a variable becomes one literal
_LONGEST_TEXT = 100_000
_DEEPEST_VALUE = 4  # variables that are defined by variables
_NEAREST_FILES = 3
_WORD = re.compile(rb"[A-Za-z_$][\w$]*")
_SILENCER = re.compile(
    rb"\.only\b|\bf(?:it|describe)\b|\bfocus\b|importorskip|allow_module_level|pytestmark"
    rb"|go:build|\+build|#!?\[cfg\("
)
# A quick look for what a file may define, so that few files need parsing.
_DEFINITION = re.compile(
    rb"(?:\b(?:def|fn|function|class|const|let|var|void|module) +(?:self\.)?"
    rb"|\bfunc (?:\([^()\n]*\) )?|\bstatic [^=(\n]* |\n(?=\w+(?::[^=\n]*)? = ))([\w$]+)"
)


class Declaration(NamedTuple):
    """What a name stands for: a function, or the value that it was given."""

    file: "TestFile"
    value: Node
    scope: Node  # the function that it is local to, if any
    end: int
    is_one_of_several: bool = False  # of a call's results


class TestFile:
    """A parsed file of tests or of their helpers. Raises Unparsable."""

    def __init__(self, path: str, data: bytes, files: "TestFiles") -> None:
        self.path, self._files = path, files
        source = source_file(path, data)
        self.tree = source.tree
        self.language = language = source.grammar
        self.kinds = language.kinds
        found = language.find_tests(path, self.tree)
        examiner = Examiner(language, self.tree)
        # Which rows expect an error takes a walk for each, and does not matter here.
        self.source, self.blocks = describe(
            path, self.tree, found, lambda test: examiner.checks(test._replace(rows=()))
        )
        self._test_names = {test.name for test in self.source.tests}
        self._values: dict[tuple[Node, int], Tokens] = {}
        self._known_gates: dict[Node, set[Tokens]] = {}

    @cached_property
    def silencers(self) -> int:
        """How many marks it has that may keep other tests, or all, from running."""
        return len(_SILENCER.findall(self.tree.data))

    @property
    def has_a_test_name(self) -> bool:
        language = language_of(self.path)
        return bool(language and language.test_files.search(posixpath.basename(self.path)))

    def is_test(self, name: str) -> bool:
        return name in self._test_names

    @cached_property
    def definitions(self) -> dict[str, dict[Node, list[Declaration]]]:
        """By name, then by the function that they are local to, in order."""
        found: dict[str, dict[Node, list[Declaration]]] = {}
        around: list[Node] = []
        for node in self.tree.root.find({*self.kinds.functions, *self.kinds.bindings}):
            while around and around[-1].end <= node.start:
                around.pop()
            scope = around[-1] if around else ABSENT
            defined = list(self._defined_by(node))
            for name, value in defined:
                # A function may be called from above its definition.
                end = 0 if node.kind in self.kinds.functions else node.end
                definition = Declaration(self, value, scope, end, len(defined) > 1)
                found.setdefault(name, {}).setdefault(scope, []).append(definition)
            if node.kind in self.kinds.functions:
                around.append(node)
        return found

    @cached_property
    def callers(self) -> dict[Node, list[Node]]:
        """For each of its functions that it calls by a plain name, those calls."""
        found: dict[Node, list[Node]] = {}
        for call in self.tree.root.find(self.kinds.calls):
            name = call["function"]
            if name.kind in self.kinds.names and name.text in self.definitions:
                called = self.definition(name.text, call)
                if called and called.value.kind in self.kinds.functions:
                    found.setdefault(called.value, []).append(call)
        return found

    def gates(self, holder: Node) -> set[Tokens]:
        """The decorators, conditions and early exits by which a node may keep out a test in it."""
        if holder not in self._known_gates:
            self._known_gates[holder] = {
                self.tokens(one, depth=0) for one in self._gates(holder) if one
            }
        return self._known_gates[holder]

    def _gates(self, holder: Node) -> Iterator[Node]:
        kinds = self.kinds
        for one in holder.children:
            if one.kind == "decorator":
                yield one.first["function"] or one
            elif one.kind in kinds.loops and not one["body"] and not one.holds(kinds.collections):
                yield one[kinds.loops[one.kind]]  # Go's `range` stands beside the body
            elif one.kind in kinds.exits or one.kind in kinds.branches:
                found = one.find(kinds.exits | kinds.functions, stop=bool)
                yield from [one] if any(each.kind in kinds.exits for each in found) else []
        if holder.kind in kinds.branches:
            yield holder["condition"]

    def _defined_by(self, node: Node) -> Iterator[tuple[str, Node]]:
        if node.kind in self.kinds.functions:
            if node["name"]:
                yield node["name"].text, node
            return
        left, right = (node[field] for field in self.kinds.bindings[node.kind])
        names = [left] if left.kind in self.kinds.names else left.children
        values = right.children if right.kind == "expression_list" else [right]
        if values[1:] and left.kind in self.kinds.names:  # `want = 7, 8`
            values = [right]
        if right and not left.text.count(".") and not left.text[1:].count("["):
            for number, name in enumerate(names):  # `got, err := f()` gives both the call
                yield name.text, values[number if len(values) == len(names) else 0]

    def definition(self, name: str, at: Node) -> Declaration | None:
        """What a name means at a place: in the functions around it, this file, or another."""
        scopes = self.definitions.get(name)
        if not scopes:
            return self._files.definition(name, self)
        scope = at
        while scope and len(scopes) > (ABSENT in scopes):
            scope = scope.parent
            if scope and (local := scopes.get(scope)):
                before = bisect_left(local, at.start + 1, key=lambda one: one.end)
                if before:
                    return local[before - 1]
        outer = scopes.get(ABSENT)
        if not outer:
            return None
        # Classes may each have a method or a constant of the name.
        owner = self._class_around(at) if outer[1:] else ABSENT
        return next((one for one in outer if one.value.is_within(owner)), outer[-1])

    def _class_around(self, node: Node) -> Node:
        while node and node.kind not in self.kinds.classes:
            node = node.parent
        return node

    def tokens(
        self, node: Node, arguments: Arguments = _NONE, depth: int = _DEEPEST_VALUE
    ) -> Tokens:
        """Spell a node out, with each variable and parameter replaced by its value."""
        kinds, tokens = self.kinds, list[str]()
        pending = [(node, True)] if node else []
        while pending:
            node, is_variable = pending.pop()
            if node.kind in kinds.strings:
                value = self.language.string(node)
                is_bytes = node.data.startswith((b"b", b"rb"), node.start)
                tokens.append(f'{LITERAL}{"b" * is_bytes}"{value}"')
                if ANY_TEXT in value:
                    pending += ((name, True) for name in node.find(kinds.names))
            elif node.kind in kinds.literals:
                tokens.append(LITERAL + _plain_literal(node.text))
            elif parts := node.parts:
                pending += reversed(list(_with_roles(parts)))
            elif (text := node.text) not in _NO_MEANING:
                is_variable &= node.kind in kinds.names
                tokens += self._value(text, node, arguments, depth) if is_variable else (text,)
        return tuple(tokens)

    def _value(self, name: str, node: Node, arguments: Arguments, depth: int) -> Tokens:
        if name in arguments:
            return arguments[name]
        found = self.definition(name, node) if depth else None
        if not found or found.value.kind in self.kinds.functions:
            return (name,)
        if found.scope and arguments:
            return _bounded(self.tokens(found.value, arguments, depth - 1))
        known, key = found.file._values, (found.value, depth)
        if key not in known:
            known[key] = _bounded(found.file.tokens(found.value, depth=depth - 1))
        return known[key]


def _with_roles(parts: Sequence[Node]) -> Iterator[tuple[Node, bool]]:
    """Each part, with whether it may be a variable: not a member, a key or a keyword argument."""
    for number, part in enumerate(parts):
        is_member = number > 0 and parts[number - 1].kind in (".", "?.", "::")
        following = parts[number + 1].kind if number + 1 < len(parts) else ""
        # `cases[i]` means a row, and the rows are compared by themselves.
        is_table = following == "[" and parts[number + 2].text.isidentifier()
        yield part, not (is_member or is_table or following in ("=", ":", ":="))


def _plain_literal(text: str) -> str:
    """Formatters may change the case of a number, and the zeros around its point."""
    text = text.lower().replace("_", "")
    if re.fullmatch(r"\d*\.\d*", text):
        whole, _, fraction = text.partition(".")
        return f"{whole or 0}.{fraction.rstrip('0') or 0}"
    return text


def _bounded(tokens: Tokens) -> Tokens:
    if len(tokens) <= _LONGEST_VALUE:
        return tokens
    return (
        LITERAL
        + " ".join(value.removeprefix(LITERAL) for value in values_in(tokens))[:_LONGEST_TEXT],
    )


def values_in(tokens: Tokens) -> Tokens:
    """What says which value is meant: the literals, signs, classes and constants."""
    return tuple(token for token in tokens if token[0] in '"-' or token[0].isupper())


def literals_in(tokens: Tokens) -> Tokens:
    return tuple(token for token in tokens if token[0] == LITERAL)


class TestFiles:
    """The test files of one tree. Each is parsed when it is first needed."""

    def __init__(self, tree: Tree, paths: Sequence[str]) -> None:
        self._tree, self.paths = tree, paths
        self._parsed: dict[str, TestFile | None] = {}
        self._found: dict[tuple[str, str], Declaration | None] = {}
        self._reach: dict[str, list[str]] = {}
        self._names: dict[str, set[str]] = {}
        self.unread: dict[str, str] = {}  # why each file did not parse

    def has(self, path: str) -> bool:
        return self._tree.has(path)

    def text(self, path: str) -> bytes:
        """A file as UTF-8, however it was saved, for a search. Empty if it cannot be read."""
        try:
            data = self._tree.read(path, SIZE_LIMIT) if self.has(path) else b""
            return source_text(path, data).encode(errors="replace")
        except UnusableInput:
            return b""

    def file(self, path: str) -> TestFile | None:
        if path not in self._parsed:
            self._parsed[path] = None
            try:
                self._parsed[path] = TestFile(path, self._tree.read(path, SIZE_LIMIT), self)
            except (Unparsable, UnusableInput) as error:
                self.unread[path] = str(error)
            except RecursionError:
                self.unread[path] = "it is nested too deeply"
        return self._parsed[path]

    def definition(self, name: str, user: TestFile) -> Declaration | None:
        """The definition in another test file. Imports are not followed: the nearest is taken."""
        if (name, user.path) not in self._found:
            files = filter(None, map(self.file, self.definers(name, user)))
            outer = (file.definitions.get(name, {}).get(ABSENT) for file in files)
            self._found[name, user.path] = next((found[-1] for found in outer if found), None)
        return self._found[name, user.path]

    def definers(self, name: str, user: TestFile) -> list[str]:
        """The files that `user` may take a name from, nearest first."""
        if user.path not in self._reach:
            self._reach[user.path] = self.within_reach(user.path, words_in(user.tree.data))
        paths = self._reach[user.path]
        for path in paths:
            if path not in self._names:
                self._names[path] = _names_defined_in(self.text(path))
        return [path for path in paths if name in self._names[path]][:_NEAREST_FILES]

    def within_reach(self, user: str, words: set[str]) -> list[str]:
        """The files whose names a file that holds those words can see, nearest first."""
        language, folder = language_of(user), posixpath.dirname(user)
        is_package = language is not None and language.shares_names_in_folder
        named = (path for word in words for path in self._by_word.get(word, ()))
        # The runner loads these, as it does `conftest.py`.
        loaded = (
            p for p in self._support if user.startswith(posixpath.dirname(p)) or "support" in p
        )
        paths = {*named, *loaded, *(self._by_folder.get(folder, ()) if is_package else ())}
        visible = sorted(path for path in paths - {user} if language_of(path) is language)
        return sorted(visible, key=lambda path: -len(posixpath.commonpath([path, user])))

    @cached_property
    def _support(self) -> list[str]:
        languages = ((path, language_of(path)) for path in self.paths)
        return [
            path
            for path, language in languages
            if language and not language.test_files.search(posixpath.basename(path))
        ]

    @cached_property
    def _by_word(self) -> dict[str, list[str]]:
        """Each file under a word that an import of it holds: of its name, or of its folder's."""
        found: dict[str, list[str]] = {}
        for path in self.paths:
            words = _WORD.findall(posixpath.basename(path).partition(".")[0].encode())
            found.setdefault(max(words, key=len, default=b"").decode(), []).append(path)
        for path in self._support:
            found.setdefault(posixpath.basename(posixpath.dirname(path)), []).append(path)
        return found

    @cached_property
    def _by_folder(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in self.paths:
            found.setdefault(posixpath.dirname(path), []).append(path)
        return found


def _names_defined_in(data: bytes) -> set[str]:
    return {name.decode() for name in _DEFINITION.findall(b"\n" + data)}


def words_in(data: bytes) -> set[str]:
    return {word.decode() for word in set(_WORD.findall(data))}
