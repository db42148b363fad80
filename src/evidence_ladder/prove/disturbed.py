"""Which of the base's tests a change may have made pass by editing the tests' side.

The one diff says which tests and statements are edited. This adds whom those edits may reach.
Where in doubt, a test counts as disturbed: that costs a run, and cannot cause a false alarm.
"""

import posixpath
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property

from evidence_ladder.change.mocks import mocks_in
from evidence_ladder.languages.kinds import Kind, is_source, kind_of
from evidence_ladder.languages.source import SourceFile, source_file
from evidence_ladder.model.change import Change, EditedStatement
from evidence_ladder.model.source import ANY_TEXT, TestSource
from evidence_ladder.model.test_changes import TestChanges
from evidence_ladder.model.text import lenient_text
from evidence_ladder.model.tree import Tree
from evidence_ladder.prove.helper_users import ACTS_ON_OTHERS, affected_tests
from evidence_ladder.prove.hunks import import_lines, imported_words
from evidence_ladder.prove.sandbox import Files
from evidence_ladder.runners import all_runners
from evidence_ladder.runners.detect import is_test_file, runners_of
from evidence_ladder.runners.node import ENDINGS as SCRIPT_ENDINGS
from evidence_ladder.testcode import read_tests

Steps = tuple[str, ...]
# By file, the tests that are meant. None stands for all that the file runs.
TestsByFile = Mapping[str, Collection[Steps] | None]

_WORD = re.compile(r"\w+")
_NAME = re.compile(r"(?<![\w.])\w+|(?<=\.\.)\w+")  # no member, but what `...` spreads
# Support that a runner loads by itself, though no test imports it.
_LOADED_BY_THE_RUNNER = re.compile(
    r"(?:^|/)(?:conftest|__init__|sitecustomize|(?:spec|rails|test)_helper|package)\.\w+$"
    r"|(?:^|/)(?:__mocks__|support)/|(?i:setup|settings|config)[^/]*$"
)
_BENCHMARK = re.compile(r"(?:^|[/._])bench(?:marks?)?[/._]")
# Go's build tags, a runner's pragmas, and doctests.
_COMMENTS_THAT_RUN = re.compile(r"go:build|@(?:vitest|jest)-|>>> ")
_OUTPUT = re.compile(r"(?is)// *(?:unordered )?output:.*")  # of a Go example
_IMPORT_WITH_EFFECTS = re.compile(r'(?:^|\s)[_.] "')  # in Go
# The part of an import that binds no name. In Go, the path gives the name.
_MODULE = re.compile(r"""\bfrom +\S+|\brequire\(.*""")
_SETS_AN_ATTRIBUTE = re.compile(r"^ *(?:(\w+)(?:\.\w+)+ *=[^=]|setattr\((\w+))", re.MULTILINE)
_LASTS = re.compile(
    r"\bpatch\b.*\.start\(\)|environ\[.*\] *=[^=]|^var _ = "
    r"|\bdef [A-Z]\w*\.|\b(?:class|module)_eval\b",
    re.MULTILINE,
)
_NAMED_FOR_ITS_FOLDER = ("__init__", "index", "mod")
# How a file is mentioned. A script is always loaded by a path in quotes.
_AS_A_WORD = r"(?<!\w)(?:{})(?!\w)"
_IN_A_PATH = r"""(?<=[/'"`@#~$:])(?:{})(?=[./'"`?])"""


def are_nested(steps: Steps, other: Steps) -> bool:
    """Return True if two tests are the same, or one is in the other."""
    return steps[: len(other)] == other[: len(steps)]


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
        change: Change,
        test_changes: TestChanges,
    ) -> None:
        self._base, self._head, self._old_files = base, head, old_files
        self._settings, self._change, self._test_changes = settings, change, test_changes
        self._texts: dict[str, str] = {}
        self._served: set[str] = set()  # files with a test that uses an edited name

    @cached_property
    def tests(self) -> TestsByFile:
        edited: list[TestsByFile] = []
        whole: set[str] = set()
        for path, old in self._old_files.items():
            if path in self._settings:
                whole.update(self._tests_below(_project_folder(path), path))
            elif self._patches_for_good(path):
                whole.update(self._tests_below("", path))
            elif old is None:
                whole.update(self._disturbed_by_new_file(path))
            elif not is_source(path):
                whole.update(self._users_of(path))
            elif kind_of(path) is Kind.CODE and self._has_tests_among_code(path):
                whole.add(path)
            elif (own := self._edited_in(path)) is None:
                whole.update(self._users_of(path))
            else:
                edited.append(own)
        return united([*edited, dict.fromkeys(sorted(whole))])

    def is_edited_only_in_tests(self, path: str) -> bool:
        """Return True if some of a file's tests are edited, and nothing that they use is."""
        return bool(self.tests.get(path)) and path not in self._served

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

    def _patches_for_good(self, path: str) -> bool:
        """Return True if new lines replace what later tests of other files may use."""
        if path not in self._change.files or not path.endswith((".py", ".rb", ".go")):
            return False
        file = source_file(path, self._head.read(path))
        new_code = self._new_code(file)
        owners = {"".join(names).lower() for names in _SETS_AN_ATTRIBUTE.findall(new_code)}
        return bool(_LASTS.search(new_code) or (owners and owners & imported_words(file.text)))

    def _new_code(self, file: SourceFile) -> str:
        change = self._change.files[file.path]
        return "\n".join(
            file.code_lines[n - 1] for n in sorted({*change.lines, *change.test_lines})
        )

    def _shadowed_by(self, path: str) -> list[str]:
        """Find the test files that may load a new file in place of another of that name."""
        folder, name = posixpath.split(path)
        stem = name.partition(".")[0]
        stem = posixpath.basename(folder) if stem in _NAMED_FOR_ITS_FOLDER else stem
        is_namesake = name in map(posixpath.basename, self._base.paths)
        users = [
            user
            for user in self._naming(path)
            if stem.lower() in imported_words(self._text(user))
            or (is_namesake and path.endswith(".java"))
        ]
        return [test for user in users for test in self._users_of(user)]

    def _disturbed_by_new_file(self, path: str) -> list[str]:
        """Other new files count through the edited ones that use them."""
        if not is_source(path):
            return []
        if "__mocks__/" in path or "spec/support/" in path:
            return self.test_files
        code = "\n".join(source_file(path, self._head.read(path)).code_lines)
        if is_test_file(path):
            code = re.sub("autouse|pytestmark", "", code)  # these serve only its own tests
        if not ACTS_ON_OTHERS.search(code) and not path.endswith("conftest.py"):
            return [] if is_test_file(path) else self._shadowed_by(path)
        is_for_its_folder = path.endswith(".go") or (
            path.endswith("conftest.py") and not ACTS_ON_OTHERS.search(code)
        )
        return self._tests_below(posixpath.dirname(path) if is_for_its_folder else "", path)

    def _edited_in(self, path: str) -> TestsByFile | None:
        """Find the tests that a file's edits are in, or serve. None if that may be any."""
        if path not in self._change.files:
            return None
        old, new = (source_file(path, tree.read(path)) for tree in (self._base, self._head))
        if _differ_in_comments_that_run(old, new):
            return None
        own = _examples_with_other_output(old, new)
        if self._change.files[path].same_code:
            return {path: own} if own else {}
        if self._acts_on_any_test(old, new):
            return None
        served = self._served_by_edits(old, new) if self._edits_around_tests(old, new) else {}
        if served is None:
            return None
        self._served.update(served)
        own.update(test.steps for test in self._test_changes.all_edited if test.path == path)
        if path.endswith(".go"):  # a subtest runs with its parent, whatever its name
            own = {steps[:1] for steps in own}
        edited = {file: tests for file, tests in united([served, {path: own}]).items() if tests}
        for file, tests in edited.items():
            has_computed_names = any(ANY_TEXT in "".join(steps) for steps in tests or ())
            if has_computed_names or _shares_tests(file, read_tests(file, self._base.read(file))):
                return None
        return united([edited, dict.fromkeys(self._heirs_of(path))]) if edited else {}

    def _served_by_edits(self, old: SourceFile, new: SourceFile) -> TestsByFile | None:
        """Follow the edited names of a file of tests. A framework may load other files unnamed."""
        if not is_test_file(old.path):
            return None
        users = sorted({*self._users_of(old.path), *self._naming(old.path)} - {old.path})
        return affected_tests([(old, new)], [source_file(p, self._base.read(p)) for p in users])

    def _acts_on_any_test(self, old: SourceFile, new: SourceFile) -> bool:
        """Return True if an edit of a file may change tests that name nothing edited."""
        change, path = self._change, old.path
        old_tests, new_tests = read_tests(path, old.data), read_tests(path, new.data)
        if path not in change.lost_statements or old_tests.unread or new_tests.unread:
            return True  # it was compared by its lines
        new_code = self._new_code(new)
        if ACTS_ON_OTHERS.search(new_code) or _imports_may_matter(old, new):
            return True
        return self._moves_a_helper(path, old_tests, new_tests) or _redefines_a_name(old, new)

    def _edits_around_tests(self, old: SourceFile, new: SourceFile) -> bool:
        """Return True if the change edits what a file has besides its tests and imports."""
        change, path, code = self._change, old.path, new.code_lines
        old_tests, new_tests = read_tests(path, old.data), read_tests(path, new.data)
        old_words = _words(old.code_lines)
        old_lines = old_tests.lines_of_tests | import_lines(old.text)
        if any(lost.line not in old_lines for lost in change.lost_statements[path]):
            return True
        new_lines = new_tests.lines_of_tests | import_lines(new.text)
        around = (
            gained for gained in change.gained_statements[path] if gained.line not in new_lines
        )
        return not all(_serves_only_new_code(gained, code, old_words) for gained in around)

    def _moves_a_helper(self, path: str, *sources: TestSource) -> bool:
        """Return True if one comes or goes unedited. A hook serves other tests in another place."""
        tests = {test.name for source in sources for test in source.tests}
        return any(
            path in (move.old_path, move.path)
            and tests.isdisjoint(name.rpartition(".")[2] for name in (move.old_name, move.name))
            for move in self._change.moves
        )

    def _heirs_of(self, path: str) -> list[str]:
        """Find the other files that may run this one's tests, having imported them."""
        if path.endswith(".go"):  # `package door_test` names no file
            return []
        return [other for other in self._naming(path) if other in self.test_files]

    def _users_of(self, path: str) -> set[str]:
        """Find the test files that use a file, also through helpers. In doubt, all of them."""
        found, pending = {path}, [path]
        for used in pending:
            users = self._naming(used)
            if used.endswith("_test.go"):
                users += self._users_in_its_package(used)
            may_be_loaded = _LOADED_BY_THE_RUNNER.search(used) or not (
                users or _BENCHMARK.search(used)
            )
            if used not in self.test_files and may_be_loaded:
                is_conftest = used.endswith("conftest.py")
                found.update(
                    self._tests_below(posixpath.dirname(used) if is_conftest else "", used)
                )
            pending += [user for user in users if user not in found]
            found.update(users)
        return found.intersection(self.test_files)

    def _users_in_its_package(self, path: str) -> list[str]:
        """Find the Go tests that use a name of a file. An edited file may serve any of them."""
        folder, text = posixpath.dirname(path), self._text(path)
        tests = [test for test in self.test_files if posixpath.dirname(test) == folder]
        has_effects = any(
            sign.search(text) for sign in (ACTS_ON_OTHERS, _LASTS, _IMPORT_WITH_EFFECTS)
        )
        if has_effects or (path in self._old_files and self._head.has(path)):
            return tests
        symbols = source_file(path, self._base.read(path)).symbols
        names = {name for symbol in symbols for name in symbol.split(".")}
        return [test for test in tests if not names.isdisjoint(_WORD.findall(self._text(test)))]

    def _naming(self, path: str) -> list[str]:
        """Find the other sources of the tests that mention a file, or a data file's folder."""
        folder, name = posixpath.split(path)
        names = [name.partition(".")[0] or name]
        if is_test_file(path):
            names = [name.rpartition(".")[0]]
        elif not is_source(path) or names[0] in _NAMED_FOR_ITS_FOLDER or path.endswith(".go"):
            names.append(posixpath.basename(folder) or name)
        form = _IN_A_PATH if name.rpartition(".")[2] in SCRIPT_ENDINGS else _AS_A_WORD
        mention = re.compile(form.format("|".join(map(re.escape, names))))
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
            self._texts[path] = lenient_text(self._base.read(path))
        return self._texts[path]


def _serves_only_new_code(
    gained: EditedStatement, code: Sequence[str], old_words: Counter[str]
) -> bool:
    """Return True for a part of a definition with a new name, or of a new group of tests."""
    if gained.new_block in ("describe", "context", "suite", "RSpec"):
        line = code[gained.line - 1].strip()
        return not (ACTS_ON_OTHERS.search(line) or mocks_in(gained.words))
    definition = gained.holder.partition(".")[0]
    return bool(definition) and definition not in old_words


def _redefines_a_name(old: SourceFile, new: SourceFile) -> bool:
    return any(len(new.symbols.get(name, ())) > len(spans) for name, spans in old.symbols.items())


def _words(lines: Iterable[str]) -> Counter[str]:
    return Counter(_WORD.findall("\n".join(lines)))


def _shares_tests(path: str, source: TestSource) -> bool:
    """Return True if some of a file's tests run as those of another class."""
    own_classes = {scope.name for test in source.tests for scope in test.scopes}
    bases = {base for scopes in source.classes for base in scopes[-1].bases}
    has_mixins = path.endswith(".py") and any(not test.collected for test in source.tests)
    return has_mixins or not own_classes.isdisjoint(bases)


def _examples_with_other_output(old: SourceFile, new: SourceFile) -> set[Steps]:
    before, after = _outputs(old), _outputs(new)
    return {steps for steps, output in before.items() if after.get(steps) != output}


def _outputs(file: SourceFile) -> dict[Steps, str]:
    if not (file.path.endswith(".go") and _OUTPUT.search(file.text)):
        return {}
    lines, outputs = file.text.split("\n"), {}
    for test in read_tests(file.path, file.data).tests:
        if found := _OUTPUT.search("\n".join(lines[test.span.start - 1 : test.span.stop - 1])):
            outputs[test.steps] = found[0]
    return outputs


def _differ_in_comments_that_run(old: SourceFile, new: SourceFile) -> bool:
    if not (_COMMENTS_THAT_RUN.search(old.text) or _COMMENTS_THAT_RUN.search(new.text)):
        return False
    return _comments_that_run(old) != _comments_that_run(new)


def _comments_that_run(file: SourceFile) -> list[str]:
    """Give each such comment with all others up to the next line of plain code."""
    blocks = [""]
    for line, code in zip(file.text.split("\n"), file.code_lines, strict=False):
        if line.strip() != code.strip():
            blocks[-1] += f"{line}\n"
        elif line.strip():
            blocks.append("")
    return list(filter(_COMMENTS_THAT_RUN.search, blocks))


def _project_folder(settings: str) -> str:
    """Return the folder whose tests a settings file applies to."""
    folder = posixpath.dirname(settings)
    return re.split(r"(?:^|/)(?:\.\w+|src|config|scripts?|ci)(?:/|$)", folder)[0]


def _file_names(path: str) -> tuple[str, str]:
    name = posixpath.basename(path)
    return name, name.rpartition(".")[0]


def _imports_may_matter(old: SourceFile, new: SourceFile) -> bool:
    """Return True if an import that comes or goes may change what the unedited tests do."""
    old_lines, new_lines = _imports(old), _imports(new)
    old_imports, new_imports = _imported_words(old_lines), _imported_words(new_lines)
    dropped = old_imports - new_imports
    if not dropped and old.path.endswith(".go"):  # its compiler lets no import hide a name
        return False
    if not dropped:  # then only a name that is newly bound can hide another
        old_imports, new_imports = (
            _imported_words(_MODULE.sub("", line) for line in lines)
            for lines in (old_lines, new_lines)
        )
    if (new_imports - old_imports) & _names_from_outside(old):
        return True
    # An import may go with its last use. One that had no use was there for its effects.
    is_still_used = dropped & (_words(new.code_lines) - new_imports)
    was_used = dropped & (_words(old.code_lines) - old_imports)
    return bool(dropped and (is_still_used or not was_used))


def _imports(file: SourceFile) -> list[str]:
    """List the imports outside its tests. One in a test serves that test alone."""
    numbers = _import_lines(file) - read_tests(file.path, file.data).lines_of_tests
    return [file.code_lines[number - 1] for number in numbers]


def _import_lines(file: SourceFile) -> set[int]:
    return import_lines("".join(f"{line}\n" for line in file.code_lines))


def _names_from_outside(file: SourceFile) -> Counter[str]:
    """Count the words that a new import could hide: no members, and none that a test imports."""
    lines, imports = list(file.code_lines), _import_lines(file)
    for test in read_tests(file.path, file.data).tests:
        own = _words(lines[number - 1] for number in imports.intersection(test.span))
        for number in test.span:
            lines[number - 1] = " ".join(set(_NAME.findall(lines[number - 1])) - own.keys())
    return Counter(_NAME.findall("\n".join(lines)))


def _imported_words(lines: Iterable[str]) -> Counter[str]:
    words = _words(lines)
    for keyword in ("import", "from", "as", "type", "const", "require"):
        del words[keyword]
    return words
