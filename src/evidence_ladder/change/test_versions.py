"""The tests of the base or of the change. What a test checks is read only when it is asked for."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence, Set
from contextlib import suppress
from functools import cache, cached_property, lru_cache

from evidence_ladder.change.test_paths import has_a_test_name, is_test_code, may_hold_tests
from evidence_ladder.languages.imports import Defined
from evidence_ladder.model.change import EditedStatement
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.place import Place
from evidence_ladder.model.source import TestSource
from evidence_ladder.model.test_changes import TestPath
from evidence_ladder.model.tree import Tree
from evidence_ladder.snapshot import Snapshot
from evidence_ladder.syntax.assertions import Relation
from evidence_ladder.syntax.nodes import Node
from evidence_ladder.syntax.words import words_in
from evidence_ladder.testcode.checks import Check
from evidence_ladder.testcode.files import TestFile
from evidence_ladder.testcode.tests import Test
from evidence_ladder.testcode.tokens import Tokens, literals_in, values_in

_CONDITIONAL = re.compile(r"(?i:if|unless|enabled|assum)|Disabled(?:On|For|In)")
_MARK = re.compile(rb"(?:@|#\[)[\w.]+|\b(?:private|async)\b")
_MAY_STOP_A_CHECK = re.compile(
    r"if|unless|else|elif|for|while|switch|case|match|try|catch|except|rescue|with|do|return|def"
    r"|raise|throw|func|function|fn|lambda|defer|go|=>|->|:=|@|#|\{|&&|\|\||\?"
    r"|(?i:\w*(?:skip|xfail|pending|omit|assum|exit|abort)\w*)"
)
_IMPORTS = (b"import ", b"from ", b"use ")
_COMMENT_LINE = re.compile(rb"^[ \t]*(?://|/?\*|# ).*", re.MULTILINE)
_NO_LAWS: frozenset[str] = frozenset()
_RECENT_FILES = 4


class Side:
    """The files of tests in one tree. `known` are such files with other names."""

    def __init__(self, tree: Tree, known: Collection[str] = ()) -> None:
        self.tree, self.snapshot, self._known = tree, Snapshot(tree), known
        self._outside_tests = lru_cache(_RECENT_FILES)(self._read_outside_tests)
        self.lines = lru_cache(_RECENT_FILES)(lambda path: self.text(path).split("\n"))
        self.words_of = lru_cache(1)(self._words_of)  # each row of a table asks for its test's
        self.definitions = cache(self._find_definitions)
        self.read_paths: list[str] = []  # those of which there are versions

    def has(self, path: str) -> bool:
        return self.tree.has(path)

    @cached_property
    def test_paths(self) -> list[str]:
        return [path for path in self.tree.paths if path in self._known or is_test_code(path)]

    def text(self, path: str) -> str:
        """Read a file for a search. It is empty if the file is not there or cannot be read."""
        with suppress(UnusableInput):
            if self.has(path):
                return self.snapshot.file(path).text
        return ""

    def text_of(self, path: str, lines: range) -> str:
        return "\n".join(self.lines(path)[lines.start - 1 : lines.stop - 1])

    def _words_of(self, path: str, lines: range) -> set[str]:
        return words_in(self.text_of(path, lines).encode())

    def source(self, path: str) -> TestSource:
        """Find the tests of a file, without judging their bodies."""
        return self.snapshot.test_files.source(path)

    def versions(self, path: str, edited: Sequence[EditedStatement]) -> list["Version"]:
        """Make a version of each test of a file, and hand each its share of the edits."""
        self.read_paths.append(path)
        lines, starts = self.lines(path), [statement.line for statement in edited]
        versions: list[Version] = []
        outer: Version | None = None
        for number, test in enumerate(self.source(path).tests):
            first, last = bisect_left(starts, test.span.start), bisect_left(starts, test.span.stop)
            text = hash(
                tuple(line.strip() for line in lines[test.span.start - 1 : test.span.stop - 1])
            )
            version = Version(self, path, number, edited[first:last], text)
            if outer and test.steps[: len(outer.path[1])] == outer.path[1] != test.steps:
                version.outer = outer
            else:
                outer = version
            versions.append(version)
        return versions

    def outside_tests(self, path: str, edited: Sequence[EditedStatement]) -> list[EditedStatement]:
        if not edited:
            return []
        inside = self.source(path).lines_of_tests
        return [statement for statement in edited if statement.line not in inside]

    def helpers(self, path: str) -> dict[str, set[str]]:
        """Find the words of each definition of a file that is no test and holds none."""
        return self._outside_tests(path)[0]

    def words_around(self, path: str) -> set[str]:
        """Find the words that stand in no test, no helper and no import."""
        return self._outside_tests(path)[1]

    def with_callers(self, path: str, names: set[str]) -> set[str]:
        """Add the helpers of a file that use one of the names, directly or through each other."""
        helpers = self.helpers(path)
        while callers := {name for name, words in helpers.items() if words & names} - names:
            names = names | callers
        return names

    def _read_outside_tests(self, path: str) -> tuple[dict[str, set[str]], set[str]]:
        file, tests = self.snapshot.file(path), self.source(path).tests
        taken = {name for test in tests for name in test.steps}
        data = file.text.encode(errors="replace")
        rest, helpers = bytearray(data), dict[str, set[str]]()
        for symbol, spans in file.symbols.items():
            name = symbol.rpartition(".")[2]
            if name not in taken:
                for span in spans:
                    code = data[span.start : span.stop]
                    helpers.setdefault(name, set()).update(words_in(code))
                    rest[span.start : span.stop] = (b"\n" * code.count(b"\n")).ljust(len(code))
        inside = self.source(path).lines_of_tests
        lines = (text for line, text in enumerate(rest.split(b"\n"), 1) if line not in inside)
        # An import says nothing of which test uses a name, unless it gives it another.
        around = (text for text in lines if b" as " in text or not text.startswith(_IMPORTS))
        return helpers, words_in(_COMMENT_LINE.sub(b"", b"\n".join(around)))

    def ancestors(self, path: str) -> Iterator[str]:
        """Yield the other files of tests that define a base of one of this file's classes."""
        bases = {base for scopes in self.source(path).classes for base in scopes[-1].bases}
        for base in bases:
            for found in self.definitions(path, base):
                if found.path != path and may_hold_tests(found.path):
                    yield found.path

    def _find_definitions(self, path: str, name: str) -> list[Defined]:
        """Find what a name means, with each of the prefixes that a file gives it."""
        text, spellings = self.text(path), []
        for found_at in re.finditer(rf"{re.escape(name)}\b", text):
            start = found_at.start()
            while start and (text[start - 1].isalnum() or text[start - 1] in "_.:"):
                start -= 1
            spelling = text[start : found_at.end()].lstrip(".:")
            if spelling == name or spelling.endswith((f".{name}", f":{name}")):
                spellings.append(spelling)
        dotted = (spelling.replace("::", ".") for spelling in sorted(set(spellings)))
        return list(filter(None, (self.snapshot.imports.definition(path, each) for each in dotted)))

    def release(self, path: str) -> None:
        """Free a file's tree. Reading its tests through makes it several times as large."""
        if self.has(path):
            self.snapshot.file(path).drop_tree()

    def code(self, path: str, number: int) -> Test:
        return self.snapshot.tests(path)[number]


class Version:
    """A test as the base or the change has it."""

    def __init__(
        self, side: Side, path: str, number: int, edited: Sequence[EditedStatement], text: int
    ) -> None:
        self.side, self._number = side, number
        self.test = side.source(path).tests[number]
        self.path: TestPath = (path, self.test.steps)
        self.place = Place(path, self.test.line)
        self.edited = edited  # those of its statements that the other side lacks
        self.text = text  # equal for two tests that read the same
        self.outer: Version | None = None  # the outermost test that it is a subtest of
        self.laws: set[str] = set()  # that it guards, by their ids in the change
        self.linked: set[str] = set()  # those of them that it is linked to
        self.distant: Set[str] = _NO_LAWS  # those whose code it reaches only through other code
        self.is_silenced = False  # the change keeps it from running, by more than a plain skip
        self.left_out_by = ""  # the edited file of settings or hooks that may be why

    @property
    def code(self) -> Test:
        """Return its syntax. Do not keep that: it holds its file's whole tree."""
        return self.side.code(self.place.file, self._number)

    def read_ahead(self) -> None:
        """Take from its syntax what the ledger asks of most tests, so that it is parsed once."""
        _ = self.is_skipped, self.content, self.only_runs_code, self.literals

    @property
    def is_edited(self) -> bool:
        return bool(self.edited or (self.outer and self.outer.edited))

    @property
    def text_as_written(self) -> str:
        """Return its lines, or those of the test around it. It parses nothing."""
        return self.side.text_of(self.place.file, (self.outer or self).test.span)

    @property
    def words(self) -> set[str]:
        return self.side.words_of(self.place.file, (self.outer or self).test.span)

    @property
    def only_gains_calls(self) -> bool:
        """Return True if each of its new statements is a plain call or assertion."""
        return all(_is_a_plain_call(statement.words) for statement in self.edited)

    @cached_property
    def is_hollow(self) -> bool:
        return self.code.hollow

    @cached_property
    def checks(self) -> list[Check]:
        test = self.code
        if test.hollow:
            return []
        checks = test.checks
        has_only_rows = bool(checks) and all(check.is_row for check in checks)
        return [] if has_only_rows and not test.smoke else checks

    @property
    def shared_claims(self) -> list[Hashable]:
        """List the checks that other tests than its fellow subtests may have too."""
        lines, claims = (self.outer or self).test.span, list[Hashable]()
        for check in self.checks:
            is_inside = check.place.file == self.place.file and check.place.line in lines
            if not (is_inside or check.is_in_a_called_helper):
                claims.append((check.relation, check.subject, check.expected, check.conditions))
        return claims

    @cached_property
    def body(self) -> int:
        """Return a key that is equal for two bodies that differ only in layout."""
        return hash(self._body_as_written)

    @property
    def _body_as_written(self) -> Tokens:
        file, block = self.code.file, self.code.block
        return file.tokens(block.body or block.node, with_values=False)

    @cached_property
    def called_helpers(self) -> set[str]:
        code = self.code
        return {code.file.grammar.call(call).callee for call, _ in code.body.helpers}

    @cached_property
    def rows(self) -> set[Tokens]:
        return {check.subject for check in self.checks if check.is_row}

    @cached_property
    def rows_as_written(self) -> set[tuple[Tokens, str]]:
        """Add each row's text: tokens alone would take `(1, (2, 3))` for `((1, 2), 3)`."""
        return {(check.subject, check.text) for check in self.checks if check.is_row}

    @cached_property
    def assertions(self) -> list[Check]:
        return [check for check in self.checks if not check.is_row]

    @cached_property
    def asserted_values(self) -> set[str]:
        return _values(check.subject + check.expected for check in self.assertions)

    @cached_property
    def error_values(self) -> set[str]:
        """Find what it asks of the errors that it expects."""
        return _values(check.expected for check in self.checks if check.relation is Relation.RAISES)

    @cached_property
    def claims(self) -> Counter[Hashable]:
        return Counter((check.relation, check.subject, check.expected) for check in self.checks)

    @cached_property
    def literals(self) -> Counter[str]:
        """Count those of its body, and of the fixtures, hooks and helpers that prepare it."""
        return Counter(literals_in(self._body_as_written)) + self._prepared_literals

    @cached_property
    def _prepared_literals(self) -> Counter[str]:
        found: Counter[str] = Counter()
        for file, body, _ in self.code.preparations:
            found.update(literals_in(file.tokens(body, with_values=False)))
        return found

    @cached_property
    def effect(self) -> int:
        """Sum up all that an edit outside it can alter. It is equal for tests that do the same."""
        checks = [
            (c.relation, c.untitled, c.expected, c.conditions, c.written) for c in self.checks
        ]
        rows_by_table = Counter(check.table for check in self.checks if check.is_row).values()
        prepared = frozenset(self._prepared_literals.items())
        return hash((self.is_skipped, *checks, *rows_by_table, prepared))

    def forget(self) -> None:
        """Free the largest of what was read. It is read again if it is asked for."""
        for name in ("checks", "assertions", "_prepared_literals"):
            vars(self).pop(name, None)

    def gets_an_error_from(self, function: str) -> bool:
        """Return True if it calls the function as one with several results, or drops them all."""
        file, block = self.code.file, self.code.block
        kinds = file.kinds
        for call in block.body.find(kinds.calls):
            if file.grammar.call(call).name == function:
                holder = call.parent if call.parent.kind in kinds.bindings else call.parent.parent
                names = holder[kinds.bindings.get(holder.kind, ("left",))[0]].children
                if len(names) > 1 or call.parent.kind == "expression_statement":
                    return True
        return False

    @cached_property
    def content(self) -> Hashable:
        """Return a key that is equal for two tests that do and check the same."""
        return hash((self.body, *((c.relation, c.untitled, c.expected) for c in self.checks)))

    @cached_property
    def only_runs_code(self) -> bool:
        """Return True if it can fail, though by no assertion that is known."""
        is_group = any(inner.is_test for inner in self.code.block.inner)
        return not (self.is_hollow or is_group or self.assertions)

    @cached_property
    def skips(self) -> set[Tokens]:
        """Spell each mark or call that may skip it, with the conditions that it stands under."""
        code = self.code
        skips = [(code.file, skip) for skip in code.skips]
        skips += [(file, skip) for file, _, own in code.preparations for skip in own]
        return {file.tokens(skip) + _conditions_of(skip, file) for file, skip in skips}

    @cached_property
    def is_skipped(self) -> bool:
        """Return True if it is skipped or expected to fail, under no condition."""
        file, block = self.code.file, self.code.block
        marks = (mark.text.partition("(")[0] for mark in block.skips)
        if self.test.disabled or any(not _CONDITIONAL.search(mark) for mark in marks):
            return True
        starts = {statement.start for statement in file.grammar.statements(block.body)}
        return any(skip.start in starts for skip in self.code.skips) and not self.checks

    @property
    def runs(self) -> bool:
        return not (self.is_silenced or self.is_skipped)

    def has_more_to_stop_it_than(self, old: "Version", *, was_skipped: bool) -> bool:
        """Return True if it, or its file, gained something that may keep it from running."""
        if not self.skips <= old.skips:
            return True
        had_its_reason = was_skipped and bool(old.skips)
        if not had_its_reason and not self._run_conditions() <= old._run_conditions():
            return True
        lost_its_name = has_a_test_name(old.place.file) and not has_a_test_name(self.place.file)
        return lost_its_name or self.code.file.silencers > old.code.file.silencers

    def _run_conditions(self) -> set[Hashable]:
        """Find its marks, by which a runner may leave it out, and what decides if it is defined."""
        file, block = self.code.file, self.code.block
        start = (block.attributes or block.node).start
        found: set[Hashable] = set(_MARK.findall(file.tree.data, start, block.body.start))
        node = block.body.parent
        while node := node.parent:
            found |= file.gates(node)
        return found


def _is_a_plain_call(spelled: Sequence[str]) -> bool:
    is_call = spelled[0] == "assert" or (
        "(" in spelled and "=" not in spelled[: spelled.index("(")]
    )
    return is_call and not any(map(_MAY_STOP_A_CHECK.fullmatch, spelled))


def _values(spelled: Iterable[Tokens]) -> set[str]:
    return {value for tokens in spelled for value in values_in(tokens)}


def _conditions_of(node: Node, file: TestFile) -> Tokens:
    tokens: Tokens = ()
    while (node := node.parent) and node.kind not in file.kinds.functions:
        if node.kind in file.kinds.branches:
            tokens += file.tokens(file.grammar.condition(node))
    return tokens
