"""Finding the code that a law's `files` name."""

import re
from collections.abc import Container, Iterable, Sequence
from functools import cached_property

from evidence_ladder.languages import outline
from evidence_ladder.languages.kinds import (
    Kind,
    ending,
    is_among_tests,
    is_data,
    is_left_out,
    is_source,
    kind_of,
)
from evidence_ladder.law_code.idle import is_idle
from evidence_ladder.model.coverage import Coverage
from evidence_ladder.model.law_code import LawCode, Lines, StalePattern
from evidence_ladder.model.laws import FilePattern
from evidence_ladder.model.source import Outline
from evidence_ladder.model.tree import Tree
from evidence_ladder.model.words import code, nearest
from evidence_ladder.repo import globs
from evidence_ladder.repo.links import RealPaths
from evidence_ladder.rules.measure import measured_file
from evidence_ladder.testcode import read_tests

_MOST_HINTS = 20  # each is a search through all paths
# These are for tests even if they contain none.
_TEST_SUPPORT_NAME = re.compile(
    r"_test\.go$|conftest|util|helper|support|fixture|factor(?:y|ies)|setup|settings|common|base",
    re.IGNORECASE,
)
_TEST_WORDS = re.compile(
    rb"(?i)pytest|unittest|django\.test|mock|jest|vitest|node:test|rspec|minitest|junit|testing"
    rb"|\b(?:describe|it|test|expect)\s*[.(]|\bassert"
)


class CodeFinder:
    """Finds the files and lines that entries of `files` name, and parses each file once."""

    def __init__(self, tree: Tree, coverage: Coverage | None) -> None:
        self._tree, self._coverage = tree, coverage
        self._outlines: dict[str, Outline] = {}
        self._matches: dict[str, list[str]] = {}
        self._hints_left = _MOST_HINTS
        self.real_paths = RealPaths(tree)

    def find(self, patterns: Sequence[FilePattern]) -> LawCode:
        """Find what the patterns name, less what those with `!` name, in whatever order."""
        files = self.lines_of(patterns)
        stale = [self._stale(pattern) for pattern in patterns if self._is_stale(pattern)]
        return LawCode(
            files,
            tuple(stale),
            self._inert(files),
            is_idle=is_idle(files, self._coverage, self._tree),
        )

    def lines_of(
        self, patterns: Sequence[FilePattern], among: Container[str] | None = None
    ) -> dict[str, Lines]:
        """Return the lines alone, by file. With `among`, no other file is read."""
        files: dict[str, Lines] = {}
        for pattern in sorted(patterns, key=lambda pattern: pattern.excludes):
            for path, lines in self.named_by(pattern, among).items():
                files[path] = self._combined(path, files.get(path, frozenset()), lines, pattern)
        return {path: files[path] for path in sorted(files) if files[path] != frozenset()}

    def named_by(
        self, pattern: FilePattern, among: Container[str] | None = None
    ) -> dict[str, Lines]:
        paths = self._all(pattern) if pattern.excludes else self._code_among(pattern)
        paths = [path for path in paths if among is None or path in among]
        if not pattern.symbol:
            return dict.fromkeys(paths)
        spans = {path: self._outline(path).symbols.get(pattern.symbol, ()) for path in paths}
        return {path: frozenset().union(*spans[path]) for path in paths if spans[path]}

    def is_executable(self, path: str) -> bool:
        measured = measured_file(self._coverage, path)
        if measured and not measured.is_empty and (measured.has_run or not path.endswith(".py")):
            return True
        return self._outline(path).executable  # coverage.py lists even a file of stubs

    def _is_stale(self, pattern: FilePattern) -> bool:
        if pattern.excludes or pattern.implied:
            return False
        return not (self.named_by(pattern) if pattern.symbol else self._all(pattern))

    def _all(self, pattern: FilePattern) -> list[str]:
        glob = pattern.glob
        if glob not in self._matches:
            # A generated file may be named outright, though git ignores it.
            is_one = glob in self._listed or self._tree.has(glob)
            real = self.real_paths
            self._matches[glob] = [real.real(glob)] if is_one else list(real.select(glob))
        return self._matches[glob]

    def _code_among(self, pattern: FilePattern) -> list[str]:
        """Give the code that a pattern matches: a folder does not mean its docs, data and tests."""
        paths = self._all(pattern)
        if paths == [self.real_paths.real(pattern.glob)]:
            return [] if is_data(paths[0]) and not self._is_measured(paths[0]) else paths
        asked = "" if is_data(pattern.glob) else ending(pattern.glob)
        chosen = [path for path in paths if self._is_code(path, asked)]
        chosen = [path for path in chosen if not self._is_left_out(path)]
        return chosen or [path for path in paths if is_source(path)]

    def _is_code(self, path: str, asked_ending: str) -> bool:
        kind = kind_of(path)
        if kind is Kind.TEST:
            return self._only_sounds_a_test(path)
        if kind is Kind.CODE or self._is_measured(path):
            return True
        if is_source(path) or not ending(path):
            return False
        # Of a language that we do not know, but that the pattern or a report names.
        return ending(path) == asked_ending or ending(path) in self._measured_endings

    def _is_left_out(self, path: str) -> bool:
        """Of the tools that measure, only Rust's list such a file; the others spare reading it."""
        return (path.endswith(".rs") or not self._is_measured(path)) and is_left_out(
            path, self._tree
        )

    def _only_sounds_a_test(self, path: str) -> bool:
        """Return True if a file named like a test, as `src/ab_test.py`, holds none."""
        if is_among_tests(path):
            return False
        data = self._tree.read(path)
        if self._is_measured(path):
            source = read_tests(path, data)
            return not (source.tests or source.classes or source.unread)
        # A coverage tool may leave out a file for its name alone, so that does not settle it.
        if _TEST_SUPPORT_NAME.search(path.rpartition("/")[2]) or _TEST_WORDS.search(data):
            return False
        return bool(self._outline(path).functions) and not read_tests(path, data).tests

    def _combined(self, path: str, before: Lines, lines: Lines, pattern: FilePattern) -> Lines:
        if not pattern.excludes:
            return None if before is None or lines is None else before | lines
        if lines is None:
            return frozenset()
        if before is None:
            before = frozenset(range(self._tree.read(path).count(b"\n") + 2))
        return before - lines

    def _inert(self, paths: Iterable[str]) -> frozenset[str]:
        inert = set()
        for path in paths:
            if not self.is_executable(path):
                inert.add(path)
            elif self._coverage is None:
                break  # the law is unmeasured, whatever the others hold
        return frozenset(inert)

    def _stale(self, pattern: FilePattern) -> StalePattern:
        paths = self._code_among(pattern)
        self._hints_left -= 1
        if not paths or not pattern.symbol:
            hint = self._nearest_path(pattern.glob) if self._hints_left >= 0 else None
            return StalePattern(pattern, "it matches no file", hint)
        first = self._outline(paths[0])
        if first.unread:
            return StalePattern(pattern, f"{code(paths[0])} is unread: {first.unread}")
        methods = [name for name in first.symbols if name.endswith(f".{pattern.symbol}")]
        close = methods[0] if methods else nearest(pattern.symbol, first.symbols)
        hint = f"{pattern.glob}::{close}" if close else None
        return StalePattern(pattern, f"{code(pattern.symbol)} is not defined there", hint)

    def _nearest_path(self, glob: str) -> str | None:
        folder, _, name = glob.rpartition("/")
        if not globs.is_literal(glob):
            return None
        file, _, symbol = glob.rpartition(":")
        if file in self._listed:
            return f"{file}::{symbol}"
        moved = [path for path in self._tree.paths if path.rpartition("/")[2] == name]
        beside = [path for path in self._tree.paths if path.rpartition("/")[0] == folder]
        return nearest(glob, (moved or beside)[:500]) or next(iter(moved), None)

    def _outline(self, path: str) -> Outline:
        if path not in self._outlines:
            self._outlines[path] = outline(path, self._tree.read(path))
        return self._outlines[path]

    def _is_measured(self, path: str) -> bool:
        return self._coverage is not None and path in self._coverage.files

    @cached_property
    def paths(self) -> globs.PathSet:
        return globs.PathSet(self._tree.paths)

    @cached_property
    def _listed(self) -> frozenset[str]:
        return frozenset(self._tree.paths)

    @cached_property
    def _measured_endings(self) -> set[str]:
        return {ending(path) for path in self._coverage.files} - {""} if self._coverage else set()
