"""One run of one suite: what is asked of a runner, and what it leaves."""

import os
import re
import shutil
from collections.abc import Mapping
from typing import NamedTuple

from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.laws import Suite
from evidence_ladder.model.place import Place
from evidence_ladder.model.source import ANY_TEXT
from evidence_ladder.model.words import code
from evidence_ladder.repo import globs
from evidence_ladder.repo.worktree import WorkTree, files_matching
from evidence_ladder.runners.detect import is_test_file
from evidence_ladder.runners.process import Command, Finished

DEFAULT_TIMEOUT = 3600.0

_WATCH_FLAG = re.compile(r"--(watch|watchAll|looponfail)(=.*)?")


class Pick(NamedTuple):
    """A test to run. Without `name` it is all of a scope, and without both, a file or folder."""

    file: str  # relative to the root
    scopes: tuple[str, ...] = ()
    name: str = ""  # as SourceTest spells it
    cases: tuple[str, ...] = ()  # pytest's names with parameters, where not all of them are meant
    lookalikes: tuple[tuple[str, ...], ...] = ()  # other tests that a name with ANY_TEXT would fit

    @property
    def names(self) -> tuple[str, ...]:
        return (*self.scopes, self.name) if self.name else self.scopes

    @property
    def id(self) -> str:
        return "::".join([self.file, *self.names])


class Job(NamedTuple):
    suite: Suite
    tree: WorkTree  # the project, or a copy of it
    folder: str  # absolute and empty: the reports are written here
    only: tuple[Pick, ...] = ()  # instead of the suite's paths. A `run` command ignores it.
    coverage: bool = False
    stop_early: bool = False  # at the first failure
    home: str | None = None  # for a copy: the project's root, with its .venv and node_modules
    env: Mapping[str, str] = {}

    @property
    def cwd(self) -> str:
        return os.path.normpath(self.tree.absolute(self.suite.directory))

    @property
    def junit(self) -> str:
        return os.path.join(self.folder, "junit.xml")

    def junit_files(self) -> list[str]:
        """What was written at `junit`: that file, or the XML files in a folder of that name."""
        return files_matching(self.junit, self.folder) if os.path.exists(self.junit) else []

    @property
    def timeout(self) -> float:
        return self.suite.timeout or DEFAULT_TIMEOUT

    @property
    def args(self) -> list[str]:
        return [word for word in self.suite.args if not _WATCH_FLAG.fullmatch(word)]

    def command(self, *argv: str, **env: str) -> Command:
        return Command(argv, self.cwd, {"NO_COLOR": "1", **env, **self.env})

    def picks(self) -> list[Pick]:
        """Return what to run. None at all leaves the choice to the runner's own configuration."""
        if self.only:
            return list(dict.fromkeys(self.only))
        return [Pick(path) for path in dict.fromkeys(_expanded(self.suite, self.tree))]

    def from_cwd(self, path: str) -> str:
        """Spelled so that no runner takes it for a flag."""
        relative = os.path.relpath(self.tree.absolute(path), self.cwd)
        return f"./{relative}" if relative.startswith(("-", "@")) else relative

    def nearby(self, name: str) -> list[str]:
        """Return where `name` exists in the suite's directory or above it, the nearest first."""
        found = []
        for root in (self.tree.root, self.home or self.tree.root):
            folder = os.path.normpath(os.path.join(root, self.suite.directory))
            while True:
                found.append(os.path.join(folder, name))
                # A workspace keeps its packages at the top of the repository, above our root.
                if folder == os.path.dirname(folder) or os.path.exists(f"{folder}/.git"):
                    break
                folder = os.path.dirname(folder)
        return [path for path in dict.fromkeys(found) if os.path.exists(path)]

    def program(self, name: str, remedy: str) -> str:
        if found := shutil.which(name):
            return os.path.abspath(found)
        raise UnusableInput(f"{code(name)} is not on the PATH.", remedy, self.suite.place)


class ListedTest(NamedTuple):
    """A test, as told by a runner that loads them all and then runs some: FiveAM."""

    id: str
    name: str
    place: Place | None  # None for a library's test
    own: bool  # it is one of those that were asked for
    groups: tuple[str, ...]  # what a suite's `suite` may name to run it, in lower case
    depends_on: tuple[str, ...]  # those of its dependencies that were not asked for
    checks: int


class Ran(NamedTuple):
    """What a runner left. Its JUnit report, or a folder of them, is at `Job.junit`."""

    finished: Finished
    coverage: str | None = None  # the file, if one was written
    unmeasured: str | None = None  # why none could be, though it was asked for
    listed: tuple[ListedTest, ...] = ()


def name_pattern(name: str) -> str:
    """Return a regular expression for a test's name, in what JavaScript and Go have in common."""
    return escaped(name).replace(ANY_TEXT, ".*")


def escaped(text: str) -> str:
    return re.sub(r"[\\^$.*+?()\[\]{}|]", r"\\\g<0>", text)


def existing(path: str) -> str | None:
    return path if os.path.isfile(path) and os.path.getsize(path) else None


def _expanded(suite: Suite, tree: WorkTree) -> list[str]:
    excludes = any(path.startswith("!") for path in suite.paths)
    found = []
    for path in suite.paths:
        if path.startswith("!"):
            continue
        if os.path.exists(tree.absolute(path.partition("::")[0])) and not excludes:
            found.append(path)
            continue
        files = [
            file
            for file in globs.select(path, tree.paths)
            if is_test_file(file) and globs.matches_any(suite.paths, file)
        ]
        if not files:
            raise UnusableInput(
                f"{code(path)} matches no test file.",
                "Correct the suite's `paths`, or write its first test.",
                suite.place,
            )
        found += files
    return found
