"""Which of the base's tests a change may have made pass by editing the tests' side.

Where in doubt, a test counts as disturbed: that costs a run, and cannot cause a false alarm.
"""

import posixpath
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property

from evidence_ladder.languages.kinds import Kind, is_source, kind_of
from evidence_ladder.languages.source import source_file
from evidence_ladder.model.source import ANY_TEXT
from evidence_ladder.model.tree import Tree
from evidence_ladder.prove.hunks import import_lines
from evidence_ladder.prove.sandbox import Files
from evidence_ladder.runners import all_runners
from evidence_ladder.runners.detect import is_test_file, runners_of
from evidence_ladder.testcode import read_tests

Steps = tuple[str, ...]
# By file, the tests that are meant. None stands for all that the file runs.
TestsByFile = Mapping[str, Collection[Steps] | None]

_WORD = re.compile(r"\w+")
# Support that a runner loads by itself, though no test imports it.
_LOADED_BY_THE_RUNNER = re.compile(
    r"(?:^|/)(?:conftest|__init__|sitecustomize|(?:spec|rails|test)_helper|package)\.\w+$"
    r"|(?:^|/)(?:__mocks__|support)/|(?i:setup|settings|config)[^/]*$"
)
# New code that can change what other tests do: a hook, a patch, a focus or an exit.
ACTS_ON_OTHERS = re.compile(
    r"autouse|\bpytest_\w+|\bcollect_ignore|\bpytestmark\b|\bsys\.(?:modules|path)\b"
    r"|\bfunc (?:init|TestMain)\(|\.only\b|\bf(?:it|describe|context)\b|\bfocus\b|\b_?[eE]xit\("
    r"|^(?:[\w.]+\.\w+ *=[^=]|[\w.]*(?:patch|setattr)\b|RSpec\.configure|module |class \w+$)",
    re.MULTILINE,
)
# Go's examples and build tags, a runner's pragmas, and doctests.
_COMMENTS_THAT_RUN = re.compile(rb"(?i:// *(?:unordered )?output:)|go:build|@(?:vitest|jest)-|>>> ")
_NAMED_FOR_ITS_FOLDER = ("__init__", "index", "mod")


def united(parts: Iterable[TestsByFile]) -> TestsByFile:
    found: dict[str, set[Steps] | None] = {}
    for part in parts:
        for path, tests in part.items():
            earlier = found.get(path, set())
            found[path] = None if tests is None or earlier is None else earlier.union(tests)
    return found


class Disturbance:
    """`old_files` is the base's version of each file of the tests that differs."""

    def __init__(
        self,
        base: Tree,
        head: Tree,
        old_files: Files,
        settings: Collection[str],
        reformatted: Collection[str],
    ) -> None:
        self._base, self._head, self._old_files = base, head, old_files
        self._settings, self._reformatted = settings, reformatted
        self._texts: dict[str, str] = {}

    @cached_property
    def tests(self) -> TestsByFile:
        edited: dict[str, Collection[Steps] | None] = {}
        whole: set[str] = set()
        for path, old in self._old_files.items():
            if path in self._settings:
                whole.update(self._tests_below(_project_folder(path), path))
            elif old is None:
                whole.update(self._disturbed_by_new_file(path))
            elif not is_source(path):
                whole.update(self._users_of(path))
            elif kind_of(path) is Kind.CODE and self._has_tests_among_code(path):
                whole.add(path)
            elif (own := self._edited_in(path)) is None:
                whole.update(self._users_of(path))
            elif own:
                edited[path] = own
                whole.update(self._heirs_of(path))
        return {**edited, **dict.fromkeys(sorted(whole))}

    @cached_property
    def test_files(self) -> list[str]:
        """List the base's files that a runner takes tests from."""
        return [path for path in self._base.paths if self._holds_tests(path)]

    def _holds_tests(self, path: str) -> bool:
        if is_test_file(path):
            return True
        if kind_of(path) is not Kind.TEST:
            return False
        source = read_tests(path, self._base.read(path))
        return any(test.collected for test in source.tests)

    def _has_tests_among_code(self, path: str) -> bool:
        return ">>>" in self._text(path) or "#[test]" in self._text(path)

    def _tests_below(self, folder: str, support: str) -> list[str]:
        """List the test files in a folder, of the runners that may load a file of support."""
        name, start = posixpath.basename(support), posixpath.join(folder, "")
        endings = tuple(
            f".{end}"
            for runner in all_runners()
            if runner.name in name or name in runner.project_files or runner in runners_of(support)
            for end in runner.endings
        )
        return [
            path
            for path in self.test_files
            if path.startswith(start) and path.endswith(endings or "")
        ]

    def _disturbed_by_new_file(self, path: str) -> list[str]:
        """Other new files count through the edited ones that use them."""
        if not is_source(path):
            return []
        if "__mocks__/" in path:
            return self.test_files
        code = "\n".join(source_file(path, self._head.read(path)).code_lines)
        if not ACTS_ON_OTHERS.search(code) and not path.endswith("conftest.py"):
            return []
        is_for_its_folder = path.endswith(".go") or (
            path.endswith("conftest.py") and not ACTS_ON_OTHERS.search(code)
        )
        return self._tests_below(posixpath.dirname(path) if is_for_its_folder else "", path)

    def _edited_in(self, path: str) -> set[Steps] | None:
        """Find the tests of a file whose own text differs. None if more than that does."""
        if not self._head.has(path):
            return None
        versions = self._base.read(path), self._head.read(path)
        with_comments = any(map(_COMMENTS_THAT_RUN.search, versions))
        if path in self._reformatted and not with_comments:
            return set()
        old, new = (_Parts(path, data, with_comments) for data in versions)
        old_words = set(_WORD.findall("\n".join(old.lines)))
        added = new.additions(old, old_words)
        if ACTS_ON_OTHERS.search("\n".join(new.lines[number - 1] for number in sorted(added))):
            return None
        if _imports_may_matter(old, new, old_words):
            return None
        if old.around_tests(()) != new.around_tests(added):
            return None
        edited = {steps for steps in old.tests if old.text_of(steps) != new.text_of(steps)}
        has_plain_names = not any(ANY_TEXT in "".join(steps) for steps in edited)
        return edited if not edited or (has_plain_names and not old.shares_tests) else None

    def _heirs_of(self, path: str) -> list[str]:
        """Find the other files that may run this one's tests, having imported them."""
        return [other for other in self._naming(path) if other in self.test_files]

    def _users_of(self, path: str) -> set[str]:
        """Find the test files that use a file, also through helpers. In doubt, all of them."""
        found, pending = {path}, [path]
        for used in pending:
            users = self._naming(used)
            if used.endswith("_test.go"):
                folder = posixpath.dirname(used)
                users += [test for test in self.test_files if posixpath.dirname(test) == folder]
            if used not in self.test_files and (not users or _LOADED_BY_THE_RUNNER.search(used)):
                is_conftest = used.endswith("conftest.py")
                found.update(
                    self._tests_below(posixpath.dirname(used) if is_conftest else "", used)
                )
            pending += [user for user in users if user not in found]
            found.update(users)
        return found.intersection(self.test_files)

    def _naming(self, path: str) -> list[str]:
        """Find the other sources of the tests that mention a file, or a data file's folder."""
        folder, name = posixpath.split(path)
        names = [name.partition(".")[0] or name]
        if is_test_file(path):
            names = [name.rpartition(".")[0]]
        elif not is_source(path) or names[0] in _NAMED_FOR_ITS_FOLDER or path.endswith(".go"):
            names.append(posixpath.basename(folder) or name)
        mention = re.compile("|".join(rf"(?<!\w){re.escape(name)}(?!\w)" for name in names))
        snapshot_of = name.rpartition(".")[0]
        return [
            other
            for other in self._sources
            if other != path
            and (mention.search(self._text(other)) or snapshot_of in _file_names(other))
        ]

    @cached_property
    def _sources(self) -> list[str]:
        return [path for path in self._base.paths if kind_of(path) is Kind.TEST]

    def _text(self, path: str) -> str:
        if path not in self._texts:
            self._texts[path] = self._base.read(path).decode(errors="replace")
        return self._texts[path]


class _Parts:
    """One version of a file of tests or helpers."""

    def __init__(self, path: str, data: bytes, with_comments: bool) -> None:
        file, source = source_file(path, data), read_tests(path, data)
        self.lines = file.text.split("\n")[:-1] if with_comments else file.code_lines
        self._symbols = file.outline.symbols
        self.tests: dict[Steps, list[range]] = {}
        for test in source.tests:
            self.tests.setdefault(test.steps, []).append(test.span)
        own_classes = {scope.name for test in source.tests for scope in test.scopes}
        bases = {base for way in source.classes for base in way[-1].bases}
        has_mixins = any(not test.collected for test in source.tests) and path.endswith(".py")
        self.shares_tests = has_mixins or not own_classes.isdisjoint(bases)
        self._imports = import_lines("".join(f"{line}\n" for line in self.lines))

    def text_of(self, steps: Steps) -> list[str]:
        spans = self.tests.get(steps, ())
        return [
            line for span in spans for line in self.lines[span.start - 1 : span.stop - 1] if line
        ]

    def imported_words(self) -> Counter[str]:
        words = (word for n in self._imports for word in _WORD.findall(self.lines[n - 1]))
        return Counter(word for word in words if word not in ("import", "from", "const", "require"))

    def used_words(self) -> set[str]:
        lines = (line for n, line in enumerate(self.lines, 1) if n not in self._imports)
        return {word for line in lines for word in _WORD.findall(line)}

    def additions(self, old: "_Parts", old_words: Collection[str]) -> set[int]:
        """Find the lines of new tests, and of new top-level definitions with names of their own."""
        spans = [
            span for steps, own in self.tests.items() if steps not in old.tests for span in own
        ]
        for name, own in self._symbols.items():
            if "." not in name and name not in old_words:
                spans += own
        return {number for span in spans for number in span}

    def around_tests(self, added: Collection[int]) -> list[str]:
        inside = {number for spans in self.tests.values() for span in spans for number in span}
        left_out = inside.union(added, self._imports)
        return [line for n, line in enumerate(self.lines, 1) if line and n not in left_out]


def _project_folder(settings: str) -> str:
    """Return the folder whose tests a settings file applies to."""
    folder = posixpath.dirname(settings)
    return re.split(r"(?:^|/)(?:\.\w+|src|config|scripts?|ci)(?:/|$)", folder)[0]


def _file_names(path: str) -> tuple[str, str]:
    name = posixpath.basename(path)
    return name, name.rpartition(".")[0]


def _imports_may_matter(old: _Parts, new: _Parts, old_words: set[str]) -> bool:
    """Return True if an import that comes or goes may change what the unedited tests do."""
    old_imports, new_imports = old.imported_words(), new.imported_words()
    if not old_words.isdisjoint(new_imports - old_imports):  # it may hide another name
        return True
    # An import may go with its last use. One that had no use was there for its effects.
    dropped = (old_imports - new_imports).keys()
    return bool(dropped and (dropped & new.used_words() or not dropped & old.used_words()))
