"""Telling that a change deleted a test, which an old report may still hold."""

from collections.abc import Mapping, Sequence
from functools import cache, cached_property

from evidence_ladder.languages import code_lines, language_of
from evidence_ladder.languages.kinds import Kind, kind_of
from evidence_ladder.linking.definitions import Catalog, TestDefinition
from evidence_ladder.linking.locate import Locator
from evidence_ladder.linking.merge import MergedTest, TestClass
from evidence_ladder.linking.written_names import has_name, own_name
from evidence_ladder.model.change import Change
from evidence_ladder.model.source import ANY_TEXT
from evidence_ladder.model.tree import Tree
from evidence_ladder.testcode import read_tests


class Deletions:
    """The tests that a change took away. It is asked only of those that are linked."""

    def __init__(
        self, change: Change, tree: Tree, root: str, directories: Mapping[str, str]
    ) -> None:
        self._change, self._tree, self._base = change, tree, change.base_tree
        self._locator = cache(lambda: Locator(self._base, root, self._base.paths, directories))
        self._old_code = cache(lambda path: "\n".join(code_lines(path, self._base.read(path))))
        self._code_beside_tests = cache(self._less_test_names)

    def holds(self, tests: TestClass, test: MergedTest, now: Sequence[TestDefinition]) -> bool:
        """Return True if the base had the test, and nothing that the change left can be making it.

        `now` has the definitions that fit its name today.
        """
        if not self._touched or (now and not self._may_have_lost_tests(tests.file)):
            return False
        if any(_is_spelled_out(test.name, definition) for definition in now):
            return False
        file = self._locator()(test.reports[0], test.result)
        before = tests._replace(file=file, tests={test.name: test})
        if definitions := self._old_tests.find_each(before).get(test.name):
            was = definitions[0]
            name = max(was.test.name.split(ANY_TEXT), key=len).strip()
            is_replaced = any(_may_replace(definition, was) for definition in now)
            return not is_replaced and not self._is_written(name, *self._change.files)
        return not now and self._is_gone_from_the_text(file, test.name)

    def _may_have_lost_tests(self, path: str) -> bool:
        """Return False where the diff shows that a file only gains statements."""
        file = self._change.files.get(path)
        if file is None or (file.same_code and file.old_path == path):
            return False
        return file.old_path != path or self._change.lost_statements.get(path) != ()

    def _is_gone_from_the_text(self, file: str, reported_name: str) -> bool:
        """Judge by its name alone a test whose definition we cannot read."""
        name = own_name(reported_name)
        if file in self._touched:
            was_there = not self._tree.has(file) or has_name(self._old_code(file), name)
            return was_there and not self._is_written(name, *self._change.files)
        if self._base.has(file):
            return False
        # Nothing tells its file, as with GoogleTest: its name must be gone from all tests.
        unparsed = (path for path in self._touched if path not in self._old_tests.by_file)
        if not any(has_name(self._old_code(path), name) for path in unparsed):
            return False
        return not self._is_written(name, *(p for p in self._tree.paths if kind_of(p) is Kind.TEST))

    def _is_written(self, name: str, *paths: str) -> bool:
        """A test may be made by a helper or a macro, or inherited from code that is no test."""
        return any(has_name(self._code_beside_tests(path), name) for path in paths)

    def _less_test_names(self, path: str) -> str:
        """Return a file's code, less the lines that name the tests which we find in it."""
        data = self._tree.read(path)
        tests = read_tests(path, data).tests
        taken = {test.line for test in tests if test.collected}
        lines = enumerate(code_lines(path, data), 1)
        return "\n".join(line for number, line in lines if number not in taken)

    @cached_property
    def _touched(self) -> frozenset[str]:
        """The base's files that may hold tests, and that the change deleted, renamed or edited."""
        files = self._change.files.items()
        old_paths = (f.old_path for p, f in files if f.old_path and self._may_have_lost_tests(p))
        return frozenset(
            path
            for path in (*self._change.deleted, *old_paths)
            if (language := language_of(path))
            and (language.has_inline_tests or kind_of(path) is Kind.TEST)
        )

    @cached_property
    def _old_tests(self) -> Catalog:
        sources = (read_tests(path, self._base.read(path)) for path in sorted(self._touched))
        return Catalog({source.path: source for source in sources if not source.unread})


def _is_spelled_out(reported: str, definition: TestDefinition) -> bool:
    """Return True if a definition has the whole name of a result, but for its parameters."""
    name = definition.spelling.name
    return reported == name or reported.startswith((f"{name}[", f"{name}("))


def _may_replace(definition: TestDefinition, was: TestDefinition) -> bool:
    """Say if it is more than a test's parent, or a title of run-time text that fits any name."""
    has_own_text = len(definition.test.name.replace(ANY_TEXT, "").strip()) > 2
    is_as_deep = len(definition.steps) >= len(was.steps)
    return was.is_template or definition.test.name == was.test.name or (has_own_text and is_as_deep)
