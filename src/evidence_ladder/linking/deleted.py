"""Telling that a change deleted a test, which an old report may still hold."""

import re
from collections.abc import Mapping
from functools import cache, cached_property

from evidence_ladder.languages import code_lines, language_of, read_tests
from evidence_ladder.languages.kinds import Kind, kind_of
from evidence_ladder.languages.naming import bare_name
from evidence_ladder.linking.definitions import Catalog
from evidence_ladder.linking.locate import Locator
from evidence_ladder.linking.merge import MergedTest, TestClass
from evidence_ladder.model.change import Change
from evidence_ladder.model.source import ANY_TEXT
from evidence_ladder.model.tree import Tree

# What parts a test's own name from the suites before it, or from the subtests after it.
_OWN_NAME = re.compile(r"(?:.*(?: [>›] |::))?([^/]*)", re.DOTALL)


class Deletions:
    """Asked only of linked tests for which the sources have no definition."""

    def __init__(
        self, change: Change, tree: Tree, root: str, directories: Mapping[str, str]
    ) -> None:
        self._change, self._tree, self._base = change, tree, change.base_tree
        self._locator = cache(lambda: Locator(self._base, root, self._base.paths, directories))
        self._old_code = cache(lambda path: "\n".join(code_lines(path, self._base.read(path))))
        self._code_beside_tests = cache(self._less_test_names)

    def holds(self, tests: TestClass, test: MergedTest) -> bool:
        """Whether the base had the test, and nothing that the change left can be making it."""
        if not self._touched:
            return False
        file = self._locator()(test.reports[0], test.result)
        before = tests._replace(file=file, tests={test.name: test})
        if definitions := self._old_tests.find_each(before).get(test.name):
            name = max(definitions[0].test.name.split(ANY_TEXT), key=len).strip()
            return not self._is_written(name, *self._change.files)
        name = bare_name(found[1]) if (found := _OWN_NAME.match(test.name)) else test.name
        if file in self._touched:
            was_there = not self._tree.has(file) or _holds(self._old_code(file), name)
            return was_there and not self._is_written(name, *self._change.files)
        if self._base.has(file):
            return False
        # Nothing tells its file, as with GoogleTest: its name must be gone from all tests.
        unparsed = (path for path in self._touched if path not in self._old_tests.by_file)
        return any(
            _holds(self._old_code(path), name) for path in unparsed
        ) and not self._is_written(
            name, *(path for path in self._tree.paths if kind_of(path) is Kind.TEST)
        )

    def _is_written(self, name: str, *paths: str) -> bool:
        """A test may be made by a helper or a macro, or inherited from code that is no test."""
        return any(_holds(self._code_beside_tests(path), name) for path in paths)

    def _less_test_names(self, path: str) -> str:
        """A file's code, less the lines that name the tests which we find in it."""
        data = self._tree.read(path)
        taken = {test.line for test in read_tests(path, data).tests if test.collected}
        lines = enumerate(code_lines(path, data), 1)
        return "\n".join(line for number, line in lines if number not in taken)

    @cached_property
    def _touched(self) -> frozenset[str]:
        """The base's files that may hold tests, and that the change deleted, renamed or edited."""
        old_paths = (one.old_path for one in self._change.files.values() if one.old_path)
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


def _holds(code: str, name: str) -> bool:
    return name in code and bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", code))
