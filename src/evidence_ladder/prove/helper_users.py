"""Which tests of a file an edit of that file's own helpers, constants or imports can affect."""

import re
from collections.abc import Collection
from difflib import SequenceMatcher

from evidence_ladder.languages.source import SourceFile
from evidence_ladder.prove.disturbed import ACTS_ON_OTHERS, Steps
from evidence_ladder.prove.hunks import import_lines
from evidence_ladder.testcode import read_tests

_WORD = re.compile(r"\w+")
_RUNS_UNNAMED = re.compile(r"(?i)set_?up|tear_?down|load_tests|^__")


class _Layout:
    """What each line of a test file is part of."""

    def __init__(self, file: SourceFile) -> None:
        self.lines = file.code_lines
        self.tests = read_tests(file.path, file.data).tests
        self.imports = import_lines(file.text)
        self.in_tests = {number for test in self.tests for number in test.span}
        self.helper_at: dict[int, str] = {}
        for name, spans in file.symbols.items():
            lines = {n for span in spans for n in file.tree.lines(span.start, span.stop)}
            if "." not in name and self.in_tests.isdisjoint(lines):
                self.helper_at |= dict.fromkeys(lines, name)

    def names_set_by(self, numbers: Collection[int]) -> set[str] | None:
        """Name what these lines define. None if one of them may act on a test that names none."""
        names: set[str] = set()
        for number in numbers:
            line = self.lines[number - 1]
            if number in self.imports and _names_all_that_it_imports(line):
                names.update(_WORD.findall(line))
            elif number in self.helper_at and not self._acts_unnamed(self.helper_at[number]):
                names.add(self.helper_at[number])
            elif line.strip() and number not in self.in_tests:
                return None
        return names - {"import", "from", "as"}

    def lines_using(self, names: set[str]) -> set[int]:
        numbered = enumerate(self.lines, 1)
        return {
            n for n, line in numbered if not names.isdisjoint(_WORD.findall(line))
        } - self.imports

    def _acts_unnamed(self, helper: str) -> bool:
        own = [self.lines[n - 1] for n, name in self.helper_at.items() if name == helper]
        return bool(_RUNS_UNNAMED.search(helper) or ACTS_ON_OTHERS.search("\n".join(own)))


def _names_all_that_it_imports(line: str) -> bool:
    """Return False for `import *`, and for the line of a long import that names its module."""
    return "*" not in line and sum(map(line.count, "({")) == sum(map(line.count, ")}"))


def affected_tests(old_file: SourceFile, new_file: SourceFile) -> set[Steps] | None:
    """Find the old tests that are edited, or that use an edited name. None if it may be any."""
    old, new = _Layout(old_file), _Layout(new_file)
    lost: set[int] = set()
    gained: set[int] = set()
    grown: set[int] = set()  # the old lines beside which new ones stand
    for edit, start, stop, first, last in SequenceMatcher(None, old.lines, new.lines).get_opcodes():
        if edit != "equal":
            lost.update(range(start + 1, stop + 1))
            gained.update(range(first + 1, last + 1))
            grown.update((start, start + 1))
    before, after = old.names_set_by(lost), new.names_set_by(gained)
    if (
        before is None
        or after is None
        or any(ACTS_ON_OTHERS.search(new.lines[n - 1]) for n in gained)
    ):
        return None
    names: set[str] = set()
    found: set[str] | None = before | after
    while found and not found <= names:  # a helper that uses an edited name is as good as edited
        names |= found
        found = old.names_set_by(old.lines_using(names))
    if found is None:
        return None
    touched = lost | grown | old.lines_using(names)
    return {test.steps for test in old.tests if not touched.isdisjoint(test.span)}
