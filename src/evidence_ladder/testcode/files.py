"""The files of tests of one tree, and what the names in them stand for, also in other files."""

import posixpath
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, cached_property
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakValueDictionary

from evidence_ladder.languages.imports import OWN_OBJECT, Defined, Imports
from evidence_ladder.languages.kinds import Kind, kind_of, serves_tests
from evidence_ladder.languages.source import OutOfMemory, SourceFile, unsupported
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.source import Judgement, SourceTest, TestSource
from evidence_ladder.model.tree import Tree
from evidence_ladder.syntax.blocks import Block
from evidence_ladder.syntax.nodes import TOO_DEEP, Node, Unparsable
from evidence_ladder.testcode.descriptions import describe

if TYPE_CHECKING:
    from evidence_ladder.testcode.around_tests import CodeAroundTests
    from evidence_ladder.testcode.bodies import Body
    from evidence_ladder.testcode.declarations import Declaration, Declarations
    from evidence_ladder.testcode.tests import Test
    from evidence_ladder.testcode.tokens import Speller, Tokens

_SILENCER = re.compile(
    rb"\.only\b|\bf(?:it|describe)\b|\bfocus\b|importorskip|allow_module_level|pytestmark"
    rb"|go:build|\+build|#!?\[cfg\("
)
_TEST_CALLS = (  # each starts with its word, which makes the search quick
    re.compile(rb"""it(?<=[ \t\n]it)[( ]["'`]"""),
    re.compile(rb"""test(?<=[ \t\n]test)[( ]["'`]"""),
)
_MOST_NAMESAKES = 3  # files of support that define one name


class Helper(NamedTuple):
    """The function of a test's own, or of its support, that a call stands for."""

    candidates: "Sequence[Declaration]"  # the likeliest first; overloads and namesakes add more
    is_certain: bool  # False if only its last name fits, as for a method of some object


class TestFiles:
    """The files of tests of one tree, and of their support. Each is parsed when first needed."""

    def __init__(self, tree: Tree, read: Callable[[str], SourceFile]) -> None:
        self.tree, self.read = tree, read
        self.imports = Imports(tree, read, opens=serves_tests)
        self.unread: dict[str, str] = {}  # why each file that was asked for did not parse
        self._files: WeakValueDictionary[str, TestFile] = WeakValueDictionary()
        self._sources: dict[str, TestSource] = {}
        self._judgements: dict[str, dict[int, Judgement]] = {}
        self._holds_tests = cache(self._search_for_tests)

    def file(self, path: str) -> "TestFile | None":
        """Parse a file. None if it cannot be read, and then `unread` says why."""
        file = self._files.get(path)
        if file is None and path not in self.unread:
            try:
                source = self.read(path)
                if not source.is_parsed:
                    raise Unparsable(unsupported("tests", path))
                file = self._files[path] = TestFile(source, self)
            except OutOfMemory:
                raise
            except (Unparsable, UnusableInput) as error:
                self.unread[path] = str(error)
            except RecursionError:
                self.unread[path] = TOO_DEEP
        if file:
            file.version.keep(file.tree, file.forget)
        return file

    def source(self, path: str) -> TestSource:
        """Return what a file says of its tests. It is plain data, and outlives the file's tree."""
        if path not in self._sources:
            self._sources[path] = self._read_source(path)
        return self._sources[path]

    def _read_source(self, path: str) -> TestSource:
        with suppress(UnusableInput):
            if known := self.read(path).test_source:
                return known
        file = self.file(path)
        return file.source if file else TestSource(path, unread=self.unread[path])

    def judgement(self, path: str, test: SourceTest) -> Judgement:
        """Judge a test of a file's `source`. That too outlives the tree."""
        known = self._judgements.setdefault(path, {})
        if test.number not in known:
            file = self.file(path)
            known[test.number] = file.tests[test.number].judgement if file else Judgement()
        return known[test.number]

    def remember(self, source: TestSource, judgements: Mapping[int, Judgement]) -> None:
        """Take over what another process has read."""
        self._sources.setdefault(source.path, source)
        self._judgements.setdefault(source.path, {}).update(judgements)

    def declarations(self, defined: Defined | None) -> "list[Declaration]":
        """Return the declarations of a definition, if it is in a file of tests or of support."""
        if not (defined and defined.symbol and serves_tests(defined.path)):
            return []
        file = self.file(defined.path)
        if file is None:
            return []
        spans = file.version.symbols[defined.symbol]
        namesakes = file.declarations.shared.get(defined.symbol.rpartition(".")[2], ())
        return [found for found in namesakes if any(found.value.start in span for span in spans)]

    def lenders(self, user: str) -> list[str]:
        """Return the files whose tests a file may run: its support, and code that holds tests."""
        code = (path for path in self.imports.named_by(user) if not serves_tests(path))
        return [*self.imports.support_of(user), *filter(self._holds_tests, dict.fromkeys(code))]

    def _search_for_tests(self, path: str) -> bool:
        data = self.imports.data(path)
        is_marked = b"def test" in data or b"#[test]" in data or b"*testing.T" in data
        return is_marked or any(pattern.search(data) for pattern in _TEST_CALLS)


class TestFile:
    """A parsed file of tests or of their helpers. Whoever keeps it keeps its tree in memory."""

    def __init__(self, version: SourceFile, files: TestFiles) -> None:
        self.version, self.path, self.files = version, version.path, files
        self.tree, self.grammar = version.tree, version.grammar
        self.kinds = self.grammar.kinds
        self._looked_around = False
        self._may_be_helper: dict[str, bool] = {}

    def forget(self) -> None:
        """Drop what was derived. It points back here, and so would keep the tree in memory."""
        for name in ("_described", "tests", "declarations", "speller", "_bodies", "_helpers"):
            vars(self).pop(name, None)

    @property
    def source(self) -> TestSource:
        return self._described[0]

    @cached_property
    def tests(self) -> "list[Test]":
        from evidence_ladder.testcode.tests import Test

        source, blocks = self._described
        return [Test(self, test, block) for test, block in zip(source.tests, blocks, strict=True)]

    @cached_property
    def _described(self) -> tuple[TestSource, list[Block]]:
        try:
            found = self.grammar.find_tests(self.tree, self)
            source, blocks = describe(self.path, self.tree, found)
        except RecursionError:
            return TestSource(self.path, unread=TOO_DEEP), []
        language = self.version.language
        if language and not source.level:
            source = source._replace(level=language.level_of(self.path))
        if not self._looked_around:
            self.version.test_source = source
        return source, blocks

    @cached_property
    def hooks(self) -> list[tuple[Node, Node]]:
        """Find the functions that run around its tests, each after the block that it serves."""
        from evidence_ladder.testcode.tests import hooks_in

        return list(hooks_in(self))

    @cached_property
    def around_tests(self) -> "CodeAroundTests":
        from evidence_ladder.testcode.around_tests import CodeAroundTests

        return CodeAroundTests((test.block.node for test in self.tests), self.kinds)

    @cached_property
    def declarations(self) -> "Declarations":
        from evidence_ladder.testcode.declarations import Declarations

        return Declarations(self)

    @cached_property
    def speller(self) -> "Speller":
        from evidence_ladder.testcode.tokens import Speller

        return Speller(self)

    def tokens(self, node: Node, *, with_values: bool = True) -> "Tokens":
        """Spell a node out, whatever its layout. `with_values` puts values for variables."""
        return self.speller.tokens(node) if with_values else self.speller.as_written(node)

    def body(self, node: Node, subtests: Sequence[Node] = ()) -> "Body":
        """Return the one `Body` for the body of a test or a helper."""
        if node not in self._bodies:
            from evidence_ladder.testcode.bodies import Body

            self._bodies[node] = Body(self, node, subtests)
        return self._bodies[node]

    @cached_property
    def _bodies(self) -> "dict[Node, Body]":
        return {}

    # What a name stands for

    def definition(self, name: str, at: Node) -> "Declaration | None":
        """Find what a name means at a place: in the functions around it, this file, or another."""
        found = self.declarations.at(name, at)
        if not found and name in self.version.imports_by_name:
            found = self._imported(name)
        elif not found:
            found = self._imported(name) or self._in_support(name)
        return found[0] if found else None

    def helper(self, call: Node) -> Helper | None:
        """Find the function that a call runs, if a file of tests or of support defines it."""
        if call not in self._helpers:
            self._helpers[call] = self._find_helper(call)
        return self._helpers[call]

    @cached_property
    def _helpers(self) -> dict[Node, Helper | None]:
        return {}

    def helper_names_in(self, node: Node) -> list[str]:
        """List the names in some code that may be those of helpers which it calls."""
        names = set(self.grammar.called_name.findall(node.data, node.start, node.end))
        return [name for name in map(bytes.decode, names) if self.may_be_helper(name)]

    def may_be_helper(self, name: str) -> bool:
        """Return False only if no helper can have that last name."""
        if name not in self._may_be_helper:
            self._may_be_helper[name] = self._may_be_defined_for_tests(name)
        return self._may_be_helper[name]

    def _may_be_defined_for_tests(self, name: str) -> bool:
        if self.declarations.may_be_function(name) or self._definers(name):
            return True
        return name in self.version.imports_by_name and bool(self._imported(name))

    def is_code(self, node: Node) -> bool:
        """Return True for the code under test, in a file that has its tests inside it."""
        return bool(self._inline_tests) and not any(map(node.is_within, self._inline_tests))

    @cached_property
    def _inline_tests(self) -> list[Node]:
        return [] if serves_tests(self.path) else self.grammar.inline_tests(self.tree)

    def _find_helper(self, node: Node) -> Helper | None:
        call = self.grammar.call(node)
        owner, _, name = call.callee.rpartition(".")
        if not (name.isidentifier() and self.may_be_helper(name)):
            return None
        found, is_certain = self._meanings(owner, name, node)
        functions = [
            item for item in found if item.is_function and not item.file.is_code(item.value)
        ]
        if owner or len(functions) > 1:  # it calls an overload, or the method that it overrides
            functions = [item for item in functions if not node.is_within(item.value)]
        count = len(call.arguments)
        functions.sort(key=lambda item: len(item.value["parameters"].children) != count)
        return Helper(functions, is_certain) if functions else None

    def _meanings(self, owner: str, name: str, at: Node) -> "tuple[list[Declaration], bool]":
        """Return what a callee may be, and whether that is certain."""
        own = self.declarations.at(name, at)
        if own and not owner:
            return own, True
        callee = f"{owner}.{name}" if owner else name
        if imported := self._imported(callee):
            return imported, True
        first = callee.partition(".")[0]
        if first in self.version.imports_by_name and not self._is_from_support(first):
            return [], False
        found = own or self._in_support(name)
        if owner not in ("", *OWN_OBJECT):  # `shop/testing.py` may have any method's name
            found = [
                item for item in found if item.file is self or kind_of(item.file.path) is Kind.TEST
            ]
        is_own = owner in OWN_OBJECT or (not owner and self.path.endswith((".java", ".rb")))
        return found, is_own and len(found) == 1

    def _imported(self, name: str) -> "list[Declaration]":
        defined = self.files.imports.definition(self.path, name)
        if defined is None or defined.path == self.path:
            return []
        is_whole = "." not in name or defined.symbol.endswith(name.rpartition(".")[2])
        return self.files.declarations(defined) if is_whole else []

    def _in_support(self, name: str) -> "list[Declaration]":
        """Find a fixture, an inherited member, or a method of a helper, by its last name alone."""
        found: list[Declaration] = []
        for file in map(self.files.file, self._definers(name)):
            if file:
                found += reversed(file.declarations.shared.get(name, ()))
        return found

    def _definers(self, name: str) -> list[str]:
        return self.files.imports.definers(name, self.path)[:_MOST_NAMESAKES]

    def _is_from_support(self, name: str) -> bool:
        defined = self.files.imports.definition(self.path, name)
        return defined is not None and serves_tests(defined.path)

    # What a grammar may ask about the rest of the project

    def lookup(self, name: str) -> "tuple[Node, TestFile] | None":
        """Find the definition of a class or an annotation, in this file or in another."""
        self._looked_around = True
        defined = self.files.imports.definition(self.path, name)
        file = self.files.file(defined.path) if defined else None
        if not (defined and file):
            return None
        spans = file.version.symbols.get(defined.symbol or name.rpartition(".")[2])
        return (file.tree.node_at(spans[-1]), file) if spans else None

    def neighbours(self, word: bytes) -> Iterator[Node]:
        """Yield the root of each other file of tests in its folder that holds a word."""
        self._looked_around = True
        for path in self.files.imports.beside(self.path):
            if serves_tests(path) and word in self.files.imports.data(path):
                file = self.files.file(path)
                if file:
                    yield file.tree.root

    def has_files_in(self, folder: str) -> bool:
        self._looked_around = True
        modules = self.files.imports.modules(self.path)
        path = posixpath.join(posixpath.dirname(self.path), folder)
        return bool(modules and modules.in_folder(path))

    # What may keep its tests from running

    @cached_property
    def silencers(self) -> int:
        """Count its marks that may keep other tests, or all, from running."""
        return len(_SILENCER.findall(self.tree.data))

    @property
    def has_a_test_name(self) -> bool:
        language = self.version.language
        return bool(language and language.test_files.search(posixpath.basename(self.path)))

    def gates(self, holder: Node) -> "set[Tokens]":
        """Spell the decorators, conditions and exits by which a node may keep out a test in it."""
        if holder not in self._gates:
            nodes = filter(None, self._gates_of(holder))
            self._gates[holder] = {self.tokens(node, with_values=False) for node in nodes}
        return self._gates[holder]

    @cached_property
    def _gates(self) -> "dict[Node, set[Tokens]]":
        return {}

    def _gates_of(self, holder: Node) -> Iterator[Node]:
        kinds = self.kinds
        for child in holder.children:
            if child.kind == "decorator":
                yield child.first["function"] or child
            elif child.kind in kinds.loops and not child["body"]:  # Go's `range`, beside the body
                if not child.holds(kinds.collections):
                    yield child[kinds.loops[child.kind]]
            elif child.kind in kinds.exits or child.kind in kinds.branches:
                found = child.find(kinds.exits | kinds.functions, stop=bool)
                if any(node.kind in kinds.exits for node in found):
                    yield child
        if holder.kind in kinds.branches:
            yield holder["condition"]
