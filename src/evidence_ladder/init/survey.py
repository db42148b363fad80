"""What a repository already has: runners, reports, files of laws, and ids in its sources."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from evidence_ladder.init.drafts.functions import words_of
from evidence_ladder.init.includes import Includes, find_includes
from evidence_ladder.languages.kinds import Kind, is_among_tests, is_source, kind_of
from evidence_ladder.linking.ids import IdIndex, identity
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.laws import Severity, Suite
from evidence_ladder.model.place import Place
from evidence_ladder.repo.git import Git
from evidence_ladder.repo.own_files import OwnFiles, is_borrowed
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.reports.formats import Shape, shape_of
from evidence_ladder.runners import runner_named
from evidence_ladder.runners.detect import detected_suites
from evidence_ladder.runners.runner import PLAIN_PATH, Recipe, Runner

_LITERAL = re.compile(
    r"(?<![A-Za-z0-9-])((?:LAW|TERM)(?:-(?:[A-Za-z0-9]+(?:\.\d+)*|[^\W\x00-\x7f]++))++)"
    r"(?!-?[{<$%])(?:[\s:(\[]{1,3}(?:[Ss]everity:? *)?(S[0-3])\b)?"
)
_TEST_NAME = re.compile(
    r"\b(?:test_law_|(?<=fn )law_|[Tt]est_?(?:Law|LAW)_?(?=[A-Z0-9_]))([A-Za-z0-9_]+)"
)
_SIGNAL = re.compile(r"""["']law[._]([\w.]{1,200}?)[._]violat[a-z]*(?:[._]total)?["']""")
_REPORT_NAME = re.compile(
    r"\.(?:xml|trx|info|lcov|out|cov|coverprofile)$|^cover(?:age)?(?:-final)?\.(?:json|txt)$"
    r"|^\.coverage$|^\.resultset\.json$",
    re.IGNORECASE,
)
# One run is often written in several formats. The first of these is enough.
_COVERAGE_SHAPES = (
    *(Shape.COBERTURA, Shape.LCOV, Shape.JACOCO, Shape.GO),
    *(Shape.CLOVER, Shape.JSON, Shape.SQLITE),
)


class LawInSource(NamedTuple):
    id: str
    place: Place  # the first
    severity: Severity | None = None  # as in `LAW-a (S0)`
    files: tuple[str, ...] = ()  # the code that names it
    telemetry: str | None = None
    is_spelled_out: bool = True  # False where the id is cut from the names of tests


def mentions_in(files: OwnFiles, known: Sequence[str]) -> list[LawInSource]:
    """Find the ids that the sources name, other than the `known` ones."""
    found: dict[str, LawInSource] = {}
    test_names: dict[str, Place] = {}
    signals: dict[str, str] = {}
    for path in filter(is_source, files.paths):
        text = files.text(path)
        _add_spelled_out(found, text, path)
        if kind_of(path) is Kind.TEST:
            for name, place in _matches(_TEST_NAME, text, path):
                test_names.setdefault(name[0], place)
        elif kind_of(path) is Kind.CODE:
            for signal in _SIGNAL.finditer(text):
                signals[identity(f"law-{signal[1]}")] = signal[0][1:-1]
    _add_from_test_names(found, test_names, known)
    for id in known:
        found.pop(identity(id), None)
    return [found[key]._replace(telemetry=signals.get(key)) for key in sorted(found)]


def _add_spelled_out(found: dict[str, LawInSource], text: str, path: str) -> None:
    for literal, place in _matches(_LITERAL, text, path):
        key = identity(literal[1])
        mention = found.get(key) or LawInSource(literal[1], place)
        if literal[2] and not mention.severity:
            mention = mention._replace(severity=Severity(literal[2]))
        if kind_of(path) is Kind.CODE and path not in mention.files[-1:]:
            mention = mention._replace(files=(*mention.files, path))
        found[key] = mention


def _add_from_test_names(
    found: dict[str, LawInSource], names: dict[str, Place], known: Sequence[str]
) -> None:
    """Guess ids from the names of tests that name no id that we have."""
    index = IdIndex([*known, *(mention.id for mention in found.values())])
    unlinked = [(name, place) for name, place in names.items() if not index.in_name(name).known]
    for mention in _cut_from_names(unlinked):
        found.setdefault(identity(mention.id), mention)


def _matches(
    pattern: re.Pattern[str], text: str, path: str
) -> Iterator[tuple[re.Match[str], Place]]:
    line, counted = 1, 0
    for match in pattern.finditer(text):
        line += text.count("\n", counted, match.start())
        counted = match.start()
        yield match, Place(path, line)


def _cut_from_names(names: Iterable[tuple[str, Place]]) -> Iterator[LawInSource]:
    """Nothing marks where the id ends in a name, so it is what names that start alike share."""
    alike: dict[tuple[str, ...], tuple[Place, list[list[str]]]] = {}
    for name, place in names:
        words = words_of(_TEST_NAME.sub(r"\1", name))
        if len(words) > 1 and words[-1] == "violation":
            words.pop()
        if words:
            words = words[:1] if words[0].isdigit() else words
            alike.setdefault(tuple(words[:2]), (place, []))[1].append(words)
    for place, spellings in alike.values():
        columns = takewhile(lambda words: len(set(words)) == 1, zip(*spellings, strict=False))
        shared = (words[0] for words in columns)
        yield LawInSource("-".join(["LAW", *shared]), place, is_spelled_out=False)


class Setup(NamedTuple):
    """One runner in one folder, and how CI runs it there."""

    runner: Runner
    suite: Suite
    recipe: Recipe


def _setups(files: OwnFiles) -> list[Setup]:
    suites = sorted(detected_suites(files), key=lambda suite: (suite.directory, suite.name))
    setups = []
    for suite in suites:
        if suite.runner and PLAIN_PATH.fullmatch(suite.directory):
            runner = runner_named(suite.runner)
            setups.append(Setup(runner, suite, runner.recipe(files, suite)))
    return setups


class Reports(NamedTuple):
    """Patterns, as the manifest has them."""

    junit: tuple[str, ...] = ()
    coverage: tuple[str, ...] = ()

    @classmethod
    def of(cls, setups: Iterable[Setup]) -> "Reports":
        """What the setups write. None, if one needs `run`: `check` then finds what that left."""
        found = [setup.recipe for setup in setups]
        if not all(recipe.junit for recipe in found):
            return cls()
        junit = (pattern for recipe in found for pattern in recipe.junit)
        return cls(tuple(junit), tuple(pattern for recipe in found for pattern in recipe.coverage))


class Survey(NamedTuple):
    setups: list[Setup]
    reports: Reports  # those that lie on disk
    includes: Includes
    mentions: list[LawInSource]  # of ids that are not among those
    branch: str
    folder: str  # the root, from the top of its repository


def survey(tree: WorkTree) -> Survey:
    files, git = OwnFiles(tree), Git(tree.root)
    includes = find_includes(files)
    remote = git.ask("symbolic-ref", "--short", "refs/remotes/origin/HEAD") or ""
    usual = (name for name in ("main", "master", "trunk") if git.commit(f"refs/heads/{name}"))
    return Survey(
        _setups(files),
        _reports(tree, git),
        includes,
        mentions_in(files, includes.ids),
        remote.removeprefix("origin/") or next(usual, "main"),
        (git.ask("rev-parse", "--show-prefix") or "").rstrip("/"),
    )


def _reports(tree: WorkTree, git: Git) -> Reports:
    junit: list[str] = []
    coverage: dict[str, dict[Shape, list[str]]] = {}  # by folder
    for path, shape in _reports_on_disk(tree, git):
        if shape.holds_tests:
            junit.append(path)
        else:
            coverage.setdefault(posixpath.dirname(path), {}).setdefault(shape, []).append(path)
    if any(Shape.SQLITE not in shapes for shapes in coverage.values()):
        coverage.get("", {}).pop(Shape.SQLITE, None)  # the other report was made from this one
    best = []
    for shapes in filter(None, coverage.values()):
        best += shapes[min(shapes, key=_COVERAGE_SHAPES.index)]
    return Reports(_as_patterns(junit), tuple(best))


def _reports_on_disk(tree: WorkTree, git: Git) -> Iterator[tuple[str, Shape]]:
    """Find reports, even ignored ones. One that is committed among the tests is their data."""
    committed = (git.ask("ls-files", "-z") or "").split("\0")
    test_data = set(filter(is_among_tests, filter(_may_be_a_report, committed)))
    for path in sorted(set(filter(_may_be_a_report, tree.walk())) - test_data):
        try:
            shape = shape_of(tree.absolute(path), path)
        except UnusableInput:
            continue
        if isinstance(shape, Shape):
            yield path, shape


def _may_be_a_report(path: str) -> bool:
    return bool(_REPORT_NAME.search(posixpath.basename(path))) and not is_borrowed(path)


def _as_patterns(junit: list[str]) -> tuple[str, ...]:
    """Surefire and Gradle write a file for each class, and shards a file for each number."""
    patterns = {
        path: re.sub(r"(?<=TEST-)[^/]+(?=\.xml$)|\d+(?=\.xml$)", "*", path) for path in junit
    }
    uses = Counter(patterns.values())
    return tuple(
        dict.fromkeys(
            pattern if uses[pattern] > 1 or "TEST-" in path else path
            for path, pattern in patterns.items()
        )
    )
