"""The test to write for a law: a name that would link, in a file that the runner will load.

A runner's settings are not read. A new file is named and placed like the tests that are there.
"""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from typing import TYPE_CHECKING

from evidence_ladder.languages import language_of
from evidence_ladder.languages.kinds import Kind, ending, is_among_tests, is_source, kind_of
from evidence_ladder.languages.language import Language
from evidence_ladder.languages.table import PYTHON
from evidence_ladder.linking.claims import folder_level
from evidence_ladder.linking.ids import id_words
from evidence_ladder.linking.selectors import path_pattern
from evidence_ladder.model.laws import Evidence, Law, Level, Manifest, Selector
from evidence_ladder.model.links import LevelFrom
from evidence_ladder.model.words import code
from evidence_ladder.repo import globs

if TYPE_CHECKING:
    from evidence_ladder.rules.facts import Facts

_USUAL_FOLDERS = {Level.L1: "", Level.L2: "integration", Level.L3: "faults"}
_NAME_ENDINGS = {
    Evidence.L1: "holds",
    Evidence.VIOLATION: "refuses violation",
    Evidence.L2: "end to end",
    Evidence.L3: "under failure",
}
_PURPOSES = {
    Evidence.L1: "",
    Evidence.VIOLATION: ", which tries to break the law and checks the refusal",
    Evidence.L2: ", which runs the real parts together",
    Evidence.L3: ", which makes a dependency fail and checks that the law holds",
}
_TEST_FOLDERS = ("test", "tests", "spec", "__tests__")
_UNIT_FOLDER = re.compile(r"(?:^|[/_.-])units?(?:[_.-]?tests?)?/", re.IGNORECASE)
_LARGER_TESTS = re.compile(
    r"(?:^|[/_.-])(?:functional|acceptance|browser|system|features?|ui|selenium|playwright|cypress"
    r"|e2e|smoke|requests|perf|performance|load|bench|benchmarks?)(?:[_.-]?tests?)?/",
    re.IGNORECASE,
)
_JVM_SOURCES = re.compile(r"(?:^|/)src/(?:main|test)/(?:java|kotlin|scala|groovy)/")
_NAMING = re.compile(r"(test[_-])?.+?((?:[._-](?:test|spec)|Tests?|Spec|(?<=[a-z])IT)?\.\w+)")


class Adviser:
    def __init__(self, facts: "Facts") -> None:
        self._facts = facts
        self._layout = _Layout(facts.paths, facts.manifest)

    def test_to_add(self, law: Law, kind: Evidence) -> str:
        level = Level.L1 if kind is Evidence.VIOLATION else Level(kind)
        # A file of the law's tests at that level is surely loaded.
        known = [
            (test.place.file, test.level_from is LevelFrom.REPORT)
            for test in self._facts.links.by_law[law.id]
            if test.place and test.level is level and test.level_from is not LevelFrom.TEST
        ]
        file, by_report = known[0] if known else (self._new_file(law, level), False)
        language, tag = _language(file), ""
        if kind is not Evidence.VIOLATION and not by_report and not self._gets(file, level):
            tag = f" under {code(f'{language.comment} [{level}]')}"
            if not language.is_parsed:  # its comments are not read
                tag = f" with {code(f'[{level}]')} in its name"
        return f"Add {code(_test_name(law, language, kind))} to {code(file)}{tag}{_PURPOSES[kind]}."

    def _gets(self, file: str, level: Level) -> bool:
        """Return True if a test in the file would have that level without a tag."""
        stated = self._facts.report_levels
        return self._layout.level(file) is level if None in stated else stated == {level}

    def _new_file(self, law: Law, level: Level) -> str:
        own = list(self._facts.code[law.id].files)
        own += [test.place.file for test in self._facts.links.by_law[law.id] if test.place]
        return self._layout.new_file(self._layout.sample(law, own), level)


def first_test(
    law: Law, code_file: str, paths: Sequence[str], manifest: Manifest
) -> tuple[str, str]:
    """Return the name and the file of a unit test for code that may not exist yet."""
    layout = _Layout(paths, manifest)
    file = layout.new_file(layout.sample(law, [code_file]), Level.L1)
    return _test_name(law, _language(file), Evidence.L1), file


def _test_name(law: Law, language: Language, kind: Evidence) -> str:
    return language.test_name(law.id, id_words(law.id), _NAME_ENDINGS[kind])


def _language(path: str) -> Language:
    return language_of(path) or PYTHON


class _Layout:
    """Where a project keeps its tests, and how it names their files."""

    def __init__(self, paths: Sequence[str], manifest: Manifest) -> None:
        self._paths, self._manifest = paths, manifest
        self._model = cache(self._find_model)
        self._fitting = cache(self._find_fitting)
        self.level = cache(self._find_level)

    def sample(self, law: Law, own: Iterable[str]) -> str:
        """Name a file, perhaps made up, that gives a new test file its language and name."""
        file = next(filter(is_source, own), id_words(law.id)[-1])
        language = language_of(file)
        if language and (language.is_parsed or (language, "") in self._tests or not self._tests):
            return file
        return f"{posixpath.splitext(file)[0]}.{self._usual_ending}"  # SQL is tested from elsewhere

    def _find_level(self, path: str) -> Level:
        """Return the level that the manifest, or else convention, gives a file's tests."""
        names, stated = path.split("/"), []
        for depth in range(len(names)):
            for selector in self._levels_by_folder.get("/".join(names[:depth]), ()):
                if globs.matches(path_pattern(selector), path):
                    stated.append(selector.level)
        by_convention = folder_level(path) or _language(path).level_of(path)
        return min(filter(None, stated), default=None) or by_convention or Level.L1

    def new_file(self, sample: str, level: Level) -> str:
        language = _language(sample)
        folder, model = self._model(
            language, self._project_of(sample), level, posixpath.dirname(sample)
        )
        naming = _naming(model) if model else None
        if _JVM_SOURCES.search(sample):
            return self._in_its_package(sample, naming, level)
        if model and not naming and not language.is_parsed:
            return model  # as in Lisp, where a system has to list each file
        path = language.test_file(sample, folder, _USUAL_FOLDERS[level])
        if naming and _naming(path) not in (naming, None):
            path = posixpath.join(folder, naming.format(language.stem(sample)))
        return self._with_a_name_of_its_own(path, level) if language.unique_test_names else path

    def _in_its_package(self, sample: str, naming: str | None, level: Level) -> str:
        """Maven and Gradle compile only what is below a module's `src/test/LANGUAGE`."""
        package = posixpath.dirname(sample).replace("src/main/", "src/test/")
        name = (naming or f"{{}}Test.{ending(sample)}").format(_language(sample).stem(sample))
        has_level = self.level(f"{package}/{name}") is level
        return posixpath.join(package, "" if has_level else _USUAL_FOLDERS[level], name)

    def _project_of(self, sample: str) -> str:
        """Find the nearest folder around a file with tests; if there are none, with a suite."""
        folder, language = posixpath.dirname(sample), _language(sample)
        is_untested = (language, "") not in self._tests
        while folder.strip("/."):
            tests = self._tests.get((language, folder), [])
            if tests[1:] or any(map(_is_surely_a_test, tests)):
                return folder
            if is_untested and any(suite.directory == folder for suite in self._manifest.suites):
                return folder
            folder = posixpath.dirname(folder)
        return ""

    def _find_model(
        self, language: Language, project: str, level: Level, code_folder: str
    ) -> tuple[str, str | None]:
        """Choose the folder for a new file at a level, and a file to name it like."""
        tests = self._tests.get((language, project), [])
        if by_folder := self._fitting(language, project, level):
            # Tests often mirror the code: `shop/orders/` has its tests in `tests/unit/orders/`.
            model = by_folder.get(posixpath.basename(code_folder), by_folder[""])
            return posixpath.dirname(model), model
        if not tests:
            return posixpath.join(project, "tests", _USUAL_FOLDERS[level]).rstrip("/"), None
        model = _typical([path for path in tests if self.level(path) is Level.L1] or tests)
        own, name = posixpath.split(model)
        folder = posixpath.join(_top_test_folder(model), _USUAL_FOLDERS[level]).rstrip("/")
        is_run = self._is_in_a_suite(f"{folder}/{name}") or not self._is_in_a_suite(model)
        return folder if is_run else own, model

    def _find_fitting(self, language: Language, project: str, level: Level) -> dict[str, str]:
        """Pick a typical file of that level for each folder's name, and under "" one for all."""
        paths = [
            path for path in self._tests.get((language, project), []) if self.level(path) is level
        ]
        if level is Level.L1:
            paths = _likeliest_units(paths)
        by_name = defaultdict(list)
        for path in paths:
            by_name[""].append(path)
            folder = posixpath.basename(posixpath.dirname(path))
            if folder and _is_surely_a_test(path):
                by_name[folder].append(path)
        return {name: _typical(files) for name, files in by_name.items()}

    @cached_property
    def _levels_by_folder(self) -> dict[str, list[Selector]]:
        """Index the manifest's `levels` for whole files by the folder that each starts in."""
        index = defaultdict(list)
        for selector in self._manifest.levels:
            if "::" not in selector.text:
                start = globs.fixed_start(path_pattern(selector)).rstrip("/")
                index[posixpath.dirname(posixpath.normpath(start))].append(selector)
        return index

    def _is_in_a_suite(self, path: str) -> bool:
        return any(globs.matches_any(suite.paths, path) for suite in self._manifest.suites)

    def _with_a_name_of_its_own(self, path: str, level: Level) -> str:
        """Outside packages, pytest refuses two modules of one name."""
        folder, name = posixpath.split(path)
        if path in self._by_name.setdefault(name, {path}):
            return path
        stem = f"{_language(path).stem(path)}_{_USUAL_FOLDERS[level] or 'unit'}"
        return posixpath.join(folder, (_naming(path) or name).format(stem))

    @cached_property
    def _by_name(self) -> dict[str, set[str]]:
        """Index the test files that exist, or were advised, by their names."""
        files: dict[str, set[str]] = {}
        for path in self._test_files:
            files.setdefault(posixpath.basename(path), set()).add(path)
        return files

    @cached_property
    def _tests(self) -> dict[tuple[Language, str], list[str]]:
        """Index the test files by their language and by each folder around them."""
        files = defaultdict(list)
        for path in self._test_files:
            names = path.split("/")
            for depth in range(len(names)):
                files[_language(path), "/".join(names[:depth])].append(path)
        return dict(files)

    @cached_property
    def _test_files(self) -> list[str]:
        """List the test files, without their helpers."""
        return [
            path
            for path in self._paths
            if kind_of(path) is Kind.TEST
            and (_naming(path) or "__tests__/" in path or not _language(path).is_parsed)
        ]

    @cached_property
    def _usual_ending(self) -> str:
        endings = Counter(map(ending, self._test_files or filter(is_source, self._paths)))
        return endings.most_common(1)[0][0] if endings else PYTHON.endings[0]


@cache
def _naming(path: str) -> str | None:
    """Return how a file's name marks it as tests: `test_{}.py`, `{}.spec.ts`."""
    parts = _NAMING.fullmatch(posixpath.basename(path))
    if parts and (parts[1] or parts[2] != posixpath.splitext(path)[1]):
        return f"{parts[1] or ''}{{}}{parts[2]}"
    return None


def _is_surely_a_test(path: str) -> bool:
    """Return False for a helper such as `test_utils` that stands among the code."""
    return is_among_tests(path) or not posixpath.basename(path).startswith("test")


def _likeliest_units(paths: list[str]) -> list[str]:
    """Prefer a folder that is named for unit tests, and avoid those named for larger tests."""
    units = [path for path in paths if _UNIT_FOLDER.search(path)]
    return units or [path for path in paths if not _LARGER_TESTS.search(path)] or paths


def _typical(paths: Sequence[str]) -> str:
    """Pick a file with the most usual naming, in the folder that has the most of those."""
    named = [path for path in paths if _naming(path)] or paths
    naming = Counter(map(_naming, named)).most_common(1)[0][0]
    alike = [path for path in named if _naming(path) == naming]
    folder = Counter(map(posixpath.dirname, alike)).most_common(1)[0][0]
    return next(path for path in alike if posixpath.dirname(path) == folder)


def _top_test_folder(path: str) -> str:
    """Return the outermost test folder around a file, or its own if it stands beside the code."""
    folders = path.split("/")[:-1]
    for depth, name in enumerate(folders):
        if name in _TEST_FOLDERS or folder_level(f"{name}/"):  # `e2e` is no home for other levels
            return "/".join([*folders[:depth], name if name in _TEST_FOLDERS else "tests"])
    return "/".join(folders) or "tests"
