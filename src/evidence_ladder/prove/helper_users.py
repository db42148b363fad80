"""Which tests an edit of helpers, fixtures, constants or imports can affect, by their names."""

import re
from collections.abc import Collection, Sequence

from evidence_ladder.change.sequences import hunks
from evidence_ladder.languages.source import SourceFile
from evidence_ladder.prove.hunks import import_lines
from evidence_ladder.testcode import read_tests

_Steps = tuple[str, ...]

# New code that can change what other tests do: a hook, a patch, a focus or an exit.
ACTS_ON_OTHERS = re.compile(
    r"autouse|(?<!from )(?<!^import )\bpytest_\w+\b(?!\.)"  # a hook, and no plugin's module
    r"|\bcollect_ignore|\bpytestmark\b|\bsys\.(?:modules|path)\b"
    r"|\bfunc (?:init|TestMain)\(|\.only\b|\bf(?:it|describe|context)\b|\b_?[eE]xit\("
    r"|^ *focus\b|[\"'], *:?focus\b|(?::focus\b(?![\"'])|\bfocus:).*(?:\bdo|\{)(?: *\|.*)? *$"
    r"|^(?:[\w.]+\.\w+ *=[^=]|[\w.]*(?:patch|setattr)\b|RSpec\.configure|module |class \w+$)",
    re.MULTILINE,
)
_WORD = re.compile(r"\w+")
# Whoever imports these may give them any name.
_EXPORTS_UNNAMED = re.compile(r"export default|module\.exports")
_GUARDS_AN_IMPORT = re.compile(r"""(?:if [\w. "'=!<>]+|else|try|except \w+):\s*""")
_OPENS_OR_ENDS_A_GROUP = re.compile(
    r"""\s*(?:describe\((?:"[^"]*"|'[^']*'), \(\) => \{|\}\);?|class Test\w+:)\s*"""
)
_IS_REGISTERED = re.compile(
    r"^@(?!\S*(?:fixture|contextmanager|dataclass|composite))", re.MULTILINE
)
_RUNS_UNNAMED = re.compile(r"(?i)set_?up|tear_?down|load_tests|^__|^(?:init|TestMain)$")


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
        self.words = [set(_WORD.findall(line)) for line in self.lines]
        self.edited_names: set[str] = set()
        self.imported = {word for number in self.imports for word in self.words[number - 1]}

    def shared_names(self) -> set[str]:
        """Give the edited names that other files may use. Tests pass on none that they import."""
        return self.edited_names - self.imported if self.tests else self.edited_names

    def names_set_by(self, numbers: Collection[int]) -> set[str] | None:
        """Name what these lines define. None if one of them may act on a test that names none."""
        names: set[str] = set()
        for number in numbers:
            line = self.lines[number - 1]
            if number in self.imports and _names_all_that_it_imports(line):
                names.update(_WORD.findall(line))
            elif number in self.helper_at and not self._acts_unnamed(self.helper_at[number]):
                names.add(self.helper_at[number])
            elif number + 1 in self.imports and _GUARDS_AN_IMPORT.fullmatch(line):
                names.update(self.words[number])
            elif line.strip() and number not in self.in_tests:
                return None
        return names - {"import", "from", "as"}

    def lines_using(self, names: set[str]) -> set[int]:
        using = {n for n, words in enumerate(self.words, 1) if not names.isdisjoint(words)}
        return {n for n in using if n not in self.imports or "as" in self.words[n - 1]}

    def _acts_unnamed(self, helper: str) -> bool:
        own = [self.lines[n - 1] for n, name in self.helper_at.items() if name == helper]
        text = "\n".join(own)
        is_renamed = _EXPORTS_UNNAMED.search(text) or ("fixture" in text and "name=" in text)
        is_hook = _RUNS_UNNAMED.search(helper) or _IS_REGISTERED.search(text)
        return bool(is_hook or ACTS_ON_OTHERS.search(text) or is_renamed)


def _names_all_that_it_imports(line: str) -> bool:
    """Return False for `import *`, and for the line of a long import that names its module."""
    is_whole = sum(map(line.count, "({")) == sum(map(line.count, ")}"))
    return is_whole and "*" not in line.replace("* as ", "")


def affected_tests(
    edited: Sequence[tuple[SourceFile, SourceFile]], others: Sequence[SourceFile] = ()
) -> dict[str, set[_Steps]] | None:
    """Find the old tests that are edited, or that use an edited name. None if it may be any.

    `edited` has both versions of files of tests or helpers. `others` are as they were.
    """
    layouts: dict[str, _Layout] = {}
    touched: dict[str, set[int]] = {}
    for old_file, new_file in edited:
        layouts[old_file.path] = old = _Layout(old_file)
        new = _Layout(new_file)
        old.imported |= new.imported
        edits = _edits(old, new)
        if edits is None:
            return None
        touched[old_file.path], old.edited_names = edits
    shared: set[str] = set()
    is_growing = True
    while is_growing:  # a helper that uses an edited name is as good as edited
        is_growing = False
        for layout in layouts.values():
            shared |= layout.shared_names()
        for file in others:
            if file.path not in layouts and any(name in file.text for name in shared):
                layouts[file.path] = _Layout(file)
        for layout in layouts.values():
            users = layout.names_set_by(layout.lines_using(shared | layout.edited_names))
            if users is None:
                return None
            is_growing |= not users <= layout.edited_names
            layout.edited_names |= users
    if any(_may_be_found_unnamed(layouts[old.path], layouts.values()) for old, _ in edited):
        return None
    affected = {}
    for path, layout in layouts.items():
        lines = layout.lines_using(shared | layout.edited_names).union(touched.get(path, ()))
        affected[path] = {test.steps for test in layout.tests if not lines.isdisjoint(test.span)}
    return affected


def _may_be_found_unnamed(edited: _Layout, layouts: Collection[_Layout]) -> bool:
    """Return True if an edited helper has no user, like a `urlpatterns` that a framework reads.

    Go cannot look up a function by its name.
    """
    for name in edited.edited_names.intersection(edited.helper_at.values()):
        uses = (layout.helper_at.get(n) for layout in layouts for n in layout.lines_using({name}))
        is_go_function = any(line.startswith(f"func {name}(") for line in edited.lines)
        if all(user == name for user in uses) and not is_go_function:
            return True
    return False


def _edits(old: _Layout, new: _Layout) -> tuple[set[int], set[str]] | None:
    """Give the old lines that are edited or have a new neighbour, and the names that they set."""
    lost: set[int] = set()
    gained: set[int] = set()
    grown: set[int] = set()
    for removed, added in hunks(old.lines, new.lines):
        lost.update(index + 1 for index in removed)
        gained.update(index + 1 for index in added)
        grown.update((removed.start, removed.start + 1))
    groups = {
        number for number in gained if _OPENS_OR_ENDS_A_GROUP.fullmatch(new.lines[number - 1])
    }
    before, after = (
        old.names_set_by(lost),
        new.names_set_by(gained - (groups - new.helper_at.keys())),
    )
    acts_on_others = any(ACTS_ON_OTHERS.search(new.lines[number - 1]) for number in gained)
    if before is None or after is None or acts_on_others:
        return None
    return lost | grown, before | after
