"""The test to write for a law: a name that would link, and a file at the right level."""

import posixpath
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property

from evidence_ladder.languages.kinds import (
    SCRIPTS,
    Kind,
    Language,
    ending,
    is_source,
    kind_of,
    language_of,
)
from evidence_ladder.linking.claims import folder_level
from evidence_ladder.linking.ids import id_words
from evidence_ladder.linking.selectors import path_pattern
from evidence_ladder.model.laws import Evidence, Law, Level
from evidence_ladder.model.links import LevelFrom, LinkedTest
from evidence_ladder.model.words import code
from evidence_ladder.repo import globs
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


class Adviser:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._folders: dict[tuple[str, Level], str] = {}

    def test_to_add(self, law: Law, kind: Evidence) -> str:
        level = Level.L1 if kind is Evidence.VIOLATION else Level(kind)
        tests = self._facts.links.by_law[law.id]
        sample = self._sample(law)
        language = language_of(sample)
        known = _file_at(level, tests)
        file = known or self._new_file(sample, level)
        name = _test_name(law, language, kind)
        tag = ""
        if not known and kind is not Evidence.VIOLATION and not self._gets(file, level):
            mark = "#" if language is Language.PYTHON else "//"
            tag = f" under {code(f'{mark} [{level}]')}"
            if language is None:  # its comments are not read
                tag = f" with {code(f'[{level}]')} in its name"
        return f"Add {code(name)} to {code(file)}{tag}{_PURPOSES[kind]}."

    def _gets(self, file: str, level: Level) -> bool:
        """Whether a test there would have that level without saying so."""
        stated = self._facts.report_levels
        return self._level(file) is level if None in stated else stated == {level}

    def _sample(self, law: Law) -> str:
        """A file that tells the law's language, and gives a name to a new file of tests."""
        own = list(self._facts.code[law.id].files)
        own += [test.place.file for test in self._facts.links.by_law[law.id] if test.place]
        return next(filter(is_source, own), f"{id_words(law.id)[-1]}.{self._usual_ending}")

    @cached_property
    def _usual_ending(self) -> str:
        endings = Counter(ending(path) for path in self._facts.paths if is_source(path))
        return endings.most_common(1)[0][0] if endings else "py"

    def _new_file(self, sample: str, level: Level) -> str:
        folder, name = posixpath.split(sample)
        stem, suffix, language = name.split(".")[0], ending(sample), language_of(sample)
        if stem in ("__init__", "index"):
            stem = posixpath.basename(folder) or "laws"
        if language is Language.GO:
            return posixpath.join(folder, f"{stem.removesuffix('_test')}_test.go")
        if language is Language.JAVA:
            folder = posixpath.join(folder.replace("src/main/", "src/test/"), _USUAL_FOLDERS[level])
            return posixpath.join(folder, f"{stem.removesuffix('Test')}Test.java")
        if (suffix, level) not in self._folders:
            self._folders[suffix, level] = self._folder(suffix, level)
        stem = stem.removeprefix("test_")
        name = f"{stem}.test.{suffix}" if language in SCRIPTS else f"test_{stem}.{suffix}"
        path = posixpath.join(self._folders[suffix, level], name)
        return self._with_a_name_of_its_own(path, level) if language is Language.PYTHON else path

    def _with_a_name_of_its_own(self, path: str, level: Level) -> str:
        """Outside packages, pytest refuses two modules of one name."""
        if path in self._modules.setdefault(posixpath.basename(path), {path}):
            return path
        return f"{path.removesuffix('.py')}_{_USUAL_FOLDERS[level] or 'unit'}.py"

    @cached_property
    def _modules(self) -> dict[str, set[str]]:
        """The files of tests that exist or were advised, by their names."""
        modules: dict[str, set[str]] = {}
        for path in self._test_files:
            modules.setdefault(posixpath.basename(path), set()).add(path)
        return modules

    def _folder(self, suffix: str, level: Level) -> str:
        """Where the project keeps such tests, else where it would by convention."""
        files = [path for path in self._test_files if ending(path) == suffix]
        fitting = Counter(posixpath.dirname(one) for one in files if self._level(one) is level)
        if fitting:
            return fitting.most_common(1)[0][0]
        tops = Counter(_top_test_folder(path) for path in files)
        top = tops.most_common(1)[0][0] if tops else "tests"
        return posixpath.join(top, _USUAL_FOLDERS[level]).rstrip("/")

    def _level(self, path: str) -> Level:
        whole_files = (one for one in self._facts.manifest.levels if "::" not in one.text)
        stated = [one.level for one in whole_files if globs.matches(path_pattern(one), path)]
        return min(filter(None, stated), default=None) or folder_level(path) or Level.L1

    @cached_property
    def _test_files(self) -> list[str]:
        named = (path for path in self._facts.paths if "test" in path or "spec" in path)
        return [path for path in named if kind_of(path) is Kind.TEST and _holds_tests(path)]


def _holds_tests(path: str) -> bool:
    name = posixpath.basename(path)
    return name != "conftest.py" and ("test" in name.lower() or "spec" in name)


def _top_test_folder(path: str) -> str:
    folders = path.split("/")[:-1]
    ends: Iterator[int] = (at + 1 for at, name in enumerate(folders) if name in ("test", "tests"))
    return "/".join(folders[: next(ends, 0)]) or "tests"


def _file_at(level: Level, tests: Iterable[LinkedTest]) -> str | None:
    """A file of the law's, in which a new test would get that level without saying so."""
    for test in tests:
        if test.place and test.level is level and test.level_from is not LevelFrom.TEST:
            return test.place.file
    return None


def _test_name(law: Law, language: Language | None, kind: Evidence) -> str:
    words = id_words(law.id) + _NAME_ENDINGS[kind].split()
    if language in SCRIPTS:
        return f'it("{law.id}: {_NAME_ENDINGS[kind]}", …)'
    if language in (Language.GO, Language.JAVA):
        camel = "".join(f"_{word}" if word[0].isdigit() else word.title() for word in words)
        return f"Test{camel}" if language is Language.GO else f"test{camel}"
    return "_".join(["test", *words])
