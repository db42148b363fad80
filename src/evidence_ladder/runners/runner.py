"""What a test runner is to us, and the helpers that runners share to recognise a project."""

import posixpath
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from evidence_ladder.model.cycle import FailureKind
from evidence_ladder.model.laws import Suite
from evidence_ladder.model.place import Place
from evidence_ladder.model.text import text_or_nothing
from evidence_ladder.model.tree import Tree
from evidence_ladder.repo.files import MIB

if TYPE_CHECKING:
    from evidence_ladder.runners.job import Job, Ran
    from evidence_ladder.runners.process import Processes

# Only such names are put in a workflow, where `${{` and quotes have meanings of their own.
PLAIN_PATH = re.compile(r"(?:\w[\w./@+ -]*)?")

# Parts of the patterns in a Wording.
NAME = r"['\"]?(?P<name>[^\s'\"]{1,200})['\"]?"
EXPECTED, ACTUAL = r"(?P<expected>.+?)", r"(?P<actual>.+?)"

_LARGEST_SETTINGS = 2 * MIB


class Toolchain(NamedTuple):
    """The action that sets a language up on GitHub's runner."""

    action: str
    inputs: tuple[str, ...] = ()
    version_file: tuple[str, str] | None = None  # an input, and a file that pins the version


class RecipeStep(NamedTuple):
    """A shell command of a recipe."""

    folder: str
    text: str
    comment: str = ""

    def __str__(self) -> str:
        return f'(cd "{self.folder}" && {self.text})' if self.folder else self.text


class Recipe(NamedTuple):
    """How CI installs a runner and has it write its reports. Paths are from the root."""

    toolchain: Toolchain
    install: tuple[RecipeStep, ...]
    test: RecipeStep
    junit: tuple[str, ...]  # `[LEVEL=]GLOB`
    coverage: tuple[str, ...] = ()
    lacks: str | None = None  # packages that the reports need, and that the project does not have
    add: RecipeStep | None = None  # the command that adds them


class Wording(NamedTuple):
    """Regular expressions for the words in which a runner says that a test failed."""

    # The first that matches gives the kind. Put assertions early: their values may hold any text.
    signs: Sequence[tuple[FailureKind, str]] = ()
    comparisons: Sequence[str] = ()  # each holds EXPECTED and ACTUAL
    test_mistakes: Sequence[str] = ()  # errors that no code can fix, if they arise in a test's file
    misfit: str = "(?!)"  # a test cannot call the code: a name or a signature is not as it expects
    imports_all: str | None = None  # in a test's source: code could still supply a missing name
    no_report: str | None = None  # in the output, when tests do not load and leave no report
    compiler_line: str | None = None  # of the output, where the report says only `unbuilt`
    unbuilt: tuple[str, ...] = ()  # how such a failure's text ends


class Runner(NamedTuple):
    """All that we know of one runner. Paths are from the root."""

    name: str  # as a suite's `runner` spells it
    title: str  # as its makers do
    endings: tuple[str, ...]  # of the files whose tests it takes
    collects: Callable[[str], bool]  # whether it takes a file for tests, unless told otherwise
    project_files: tuple[str, ...]  # patterns of names that can show it before the first test
    detect: Callable[[Tree, str], Suite | None]  # its suite for a test file or a project file
    recipe: Callable[[Tree, Suite], Recipe]
    run: "Callable[[Job, Processes], Ran] | None" = None  # None if only `init` knows it
    wording: Wording = Wording()
    # What a report calls a file of tests, or its package.
    reported_as: Callable[[str], str] = lambda path: posixpath.basename(path).partition(".")[0]
    # For a language that we do not parse: from a file's text, each test's name and assertions.
    assertions_in: Callable[[str], Mapping[str, Sequence[str]]] | None = None
    proving: str | None = None  # the module that `prove` imports to trace and pick its tests


def suite_in(runner: str, directory: str) -> Suite:
    """Return a suite that no manifest names. It is unsafe, and has no `paths`."""
    name = f"{runner} in {directory}" if directory else runner
    return Suite(name, Place(directory or "."), runner, directory=directory)


def upwards(folder: str) -> list[str]:
    """Return a folder and those around it, up to the root, which is empty."""
    names = folder.split("/") if folder else []
    return ["/".join(names[:depth]) for depth in range(len(names), -1, -1)]


def folders_with(tree: Tree, path: str, names: Iterable[str]) -> list[str]:
    """Return the folders around a file that hold one of these names, the nearest first."""
    wanted = list(names)
    return [
        folder
        for folder in upwards(posixpath.dirname(path))
        if any(tree.has(posixpath.join(folder, name)) for name in wanted)
    ]


def nearest_folder(tree: Tree, path: str, names: Iterable[str]) -> str | None:
    return next(iter(folders_with(tree, path, names)), None)


def text_of(tree: Tree, folder: str, *names: str) -> str:
    """Return the text of those of a folder's files that can be read: a guess can do without any."""
    texts = []
    for name in names:
        path = posixpath.join(folder, name)
        texts.append(text_or_nothing(tree, path, _LARGEST_SETTINGS) if tree.has(path) else "")
    return "\n".join(texts)


def version_file(tree: Tree, folder: str, *names: str) -> str | None:
    """Return the nearest file of one of these names, if a workflow can name it."""
    paths = (posixpath.join(around, name) for around in upwards(folder) for name in names)
    return next(filter(tree.has, paths), None) if PLAIN_PATH.fullmatch(folder) else None
