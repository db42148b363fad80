"""Fitting the base's tests to code whose names or signatures have changed.

A test that cannot even call the code says nothing about its behaviour. So it takes over the
change's edits of how it calls the code, and keeps its own inputs and expected values. The same
goes for set-up: where code gains a dependency, a fake lacks a method or a mock misses its target.
"""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from evidence_ladder.languages import Unparsable, parse
from evidence_ladder.languages.kinds import Kind, ending, is_among_tests, is_source, kind_of
from evidence_ladder.languages.source import source_file
from evidence_ladder.model.laws import Suite
from evidence_ladder.model.text import lenient_text
from evidence_ladder.prove.base_side import BaseSide
from evidence_ladder.prove.disturbed import TestsByFile
from evidence_ladder.prove.go_packages import copies_in_old_packages
from evidence_ladder.prove.hunks import Hunk, edited, encoded, words_in
from evidence_ladder.prove.overlay import Overlay
from evidence_ladder.prove.porting import Scope, ported, without
from evidence_ladder.prove.reruns import (
    Rerun,
    Reruns,
    is_failed_check,
    is_misfit,
    misfit_pattern,
    places_in,
)
from evidence_ladder.prove.sandbox import Files, timed_out
from evidence_ladder.prove.signatures import called_otherwise
from evidence_ladder.runners.node import ENDINGS
from evidence_ladder.runners.provers import prover_of
from evidence_ladder.testcode import read_tests

_MOST_ADAPTATIONS = 8
_WORD = re.compile(r"\w+")
_QUOTED_OR_NAMED = re.compile(
    r"""['"`]([^'"`\s]+)['"`]|(?::|constant|method|function) +([\w.:]+)"""
)
_MISSING_KEY = re.compile(r"""(?:KeyError|key not found): [:'"](\w+)""")
_DECLARED = re.compile(
    r"""(?:^|[{,.]|function|async|get|readonly) *([a-z_]\w*)(?:\??:| = |\(.*\{$)""", re.M
)
_REFUSES = re.compile(r"\b(?:raise|throw|panic|assert)\b")


class Adapted(NamedTuple):
    """The base's tests as they were last run on the change's code."""

    files: Files
    result: Rerun
    misfit: str  # the last failure of a whole file to call the code


class Adapter:
    """Gives the next version of the base's tests to try, after a run that they did not fit."""

    def __init__(self, side: BaseSide) -> None:
        self._side, self._change, self._head = side, side.change, side.head

    def until_they_fit(self, tests: TestsByFile, first: Rerun, reruns: Reruns) -> Adapted:
        """Adapt the base's tests and run them again, for as long as that may help."""
        files, now, misfit, suite = self._side.files, first, "", reruns.suite
        for _ in range(_MOST_ADAPTATIONS):
            misfit = next((text for text in now.outside_tests if is_misfit(text, suite)), misfit)
            adapted = None if timed_out(now.attempt) else self._next_version(files, now, suite)
            if adapted is None:
                break
            after = reruns.run(tests, adapted)
            if after.outside_tests and not now.outside_tests and not after.misfits(suite):
                break  # our own edits keep a file from loading
            # Adapting one test may crash another in its file. That one has passed all the same.
            passed = {
                key: row
                for key, row in now.rows.items()
                if row.passed and not is_failed_check(after.failure_of(row) or "", suite)
            }
            files, now = adapted, after._replace(rows={**after.rows, **passed})
        return Adapted(files, now, misfit)

    def _next_version(self, files: Files, rerun: Rerun, suite: Suite) -> Files | None:
        """Take the mildest step that changes something. None if there is none left."""
        misfits, failures = rerun.misfits(suite), rerun.failures()
        if not failures:
            return None
        if misfits and (adapted := self._with_moved_code(files, misfits)):
            return adapted
        if adapted := self._with_new_interface(files, rerun, suite):
            return adapted
        if adapted := self._with_new_keys(files, failures):
            return adapted
        if adapted := self._renamed(files, self._silently_renamed):
            return adapted
        all_crashed = all(self.may_lack_set_up(failure, suite) for failure in failures)
        if all_crashed and (adapted := self._ported(files, Scope(new_words=self._new_words))):
            return adapted
        has_run = any(row.ran for row in rerun.rows.values() if row.steps or row.passed)
        if (misfits or not has_run) and (adapted := self._with_new_settings(files)):
            return adapted
        return self._without_misfits(files, rerun, suite)

    def with_new_mocks(self) -> Iterator[Files]:
        """Give the tests the change's set-up: first what the code's new names need, then all."""
        for words in (self._new_words, None):
            if files := self._ported(self._side.files, Scope(new_words=words, with_mocks=True)):
                yield files

    def may_lack_set_up(self, failure: str, suite: Suite) -> bool:
        """Return False if a check failed, or if a law's code raised the error on purpose."""
        if is_failed_check(failure, suite):
            return False
        for code in self._change.guarded_code.values():
            for path, numbers in places_in(failure, filter(self._head.has, code.files)).items():
                lines = enumerate(source_file(path, self._head.read(path)).code_lines, 1)
                passed = (text for n, text in lines if n in numbers and code.holds(path, n))
                if any(map(_REFUSES.search, passed)):
                    return False
        return True

    def _ported(
        self, files: Files, scope: Scope, places: Mapping[str, set[int]] | None = None
    ) -> Files | None:
        """Take over the change's edits of each file, or only those around some places."""
        changed = {}
        for path, old in files.items():
            is_set_up = places is None and self._side.is_helper_or_data(path)
            if path in self._side.settings or not (is_set_up or (old and is_source(path))):
                continue
            own = scope if places is None else scope._replace(lines=places.get(path, ()))
            versions = (ported(path, old, self._head.read(n), own) for n in self._successors(path))
            changed[path] = next((version for version in versions if version != old), old)
        return _if_changed(files, changed)

    def _successors(self, path: str) -> list[str]:
        """List what a file of the base has become: itself, and the files that its tests went to."""
        moved = self._side.test_changes.moved.items()
        others = (new_path for (old_path, _), (new_path, _) in moved if old_path == path)
        paths = dict.fromkeys([self._change.renamed.get(path, path), *others])
        return list(filter(self._head.has, paths))

    def _with_moved_code(self, files: Files, misfits: Sequence[str]) -> Files | None:
        """Try the copies of moved Go code once, and take them away if they do not compile."""
        if self._copies.keys() - files.keys():
            return {**files, **self._copies}
        if places_in("\n".join(misfits), self._copies):
            return {**files, **dict.fromkeys(self._copies)}
        return None

    def _with_new_interface(self, files: Files, rerun: Rerun, suite: Suite) -> Files | None:
        misfits = rerun.misfits(suite)
        if not misfits and not self._resigned:
            return None
        pattern = misfit_pattern(suite)
        said = "\n".join(
            line for text in misfits for line in text.split("\n") if pattern.search(line)
        )
        names = {
            word
            for found in _QUOTED_OR_NAMED.finditer("\n".join(misfits) if "symbol" in said else said)
            for word in _WORD.findall(found[0])
        }
        places = self._places(files, "\n".join(misfits))
        for row in rerun.rows.values():
            if row.failure in misfits and row.line:
                places.setdefault(row.source, set()).add(row.line)
        renamed = self._renamed(files, set(_WORD.findall(said)) | names)
        used = (names & self._lost_words) | self._resigned
        scope = Scope(names=used)
        return renamed or self._ported(files, scope, places) or self._with_new_helpers(files)

    def _with_new_keys(self, files: Files, failures: Sequence[str]) -> Files | None:
        """Rename a key whose new name the code misses in what a test gives it."""
        said = {key for failure in failures for key in _MISSING_KEY.findall(failure)}
        if not said:
            return None
        return self._renamed(files, {old for old, new in self._renames.items() if new in said})

    def _renamed(self, files: Files, missing: set[str]) -> Files | None:
        renames = {old: new for old, new in self._renames.items() if old in missing}
        changed = {}
        for path, content in files.items():
            if renames and content and is_source(path):
                changed[path] = self._with_names(path, content, renames)
        return _if_changed(files, changed)

    def _with_names(self, path: str, content: bytes, renames: Mapping[str, str]) -> bytes:
        """Replace names, but not in the tests' titles, nor in the names of their data files.

        Where the change's own version still has a name, it means something else, as `list` may.
        """
        tests = read_tests(path, content).tests
        titles = "|".join(re.escape(name) for test in tests for name in test.steps)
        title = rf"(?<=[\"'`])(?:{titles})(?=[\"'`]\s*(?:,|do\b))"
        words = re.compile(f"{title}|{self._data_name_or_word}")
        newer = self._change.renamed.get(path, path)
        now = source_file(newer, self._head.read(newer)).text if self._head.has(newer) else ""
        kept = {_with_neighbours(word) for word in words.finditer(now) if word[0] in renames}

        def new_name(word: re.Match[str]) -> str:
            is_renamed = word[0] in renames and _with_neighbours(word) not in kept
            return renames[word[0]] if is_renamed else word[0]

        text = source_file(path, content).text
        renamed = words.sub(new_name, text)
        return content if renamed == text else encoded(path, renamed, content)

    def _with_new_helpers(self, files: Files) -> Files | None:
        """Bring back the change's new helpers that the ported lines import."""
        words = words_in(*filter(None, files.values()))
        needed = [
            path
            for path, content in files.items()
            if content is None and path.rpartition("/")[2].rpartition(".")[0] in words
        ]
        return {path: files[path] for path in files if path not in needed} if needed else None

    def _with_new_settings(self, files: Files) -> Files | None:
        """Use the change's settings: they may say where the code has moved to."""
        rest = {path: files[path] for path in files if path not in self._side.settings}
        return rest if len(rest) < len(files) else None

    def _without_misfits(self, files: Files, rerun: Rerun, suite: Suite) -> Files | None:
        """Take out what keeps a whole file from loading, so that its other tests can run."""
        tree, prover, changed = Overlay(self._head, files), prover_of(suite), {}
        texts = [text for text in rerun.misfits(suite) if text in rerun.outside_tests]
        for path, lines in self._places(files, "\n".join(texts)).items():
            content = tree.read(path)
            lenient = prover.with_optional_imports(content)
            changed[path] = lenient if path.endswith(".py") else without(path, content, lines)
        return _if_changed(files, changed)

    def _places(self, files: Files, failure: str) -> dict[str, set[int]]:
        """Find the lines of the tests' sources that a failure points at."""
        tree = Overlay(self._head, files)
        own = [path for path in tree.paths if path in files or kind_of(path) is Kind.TEST]
        return places_in(failure, own)

    @cached_property
    def _data_name_or_word(self) -> str:
        """Make a pattern for the name of a file of the tests' data, or else for a word."""
        data = (p for p in self._side.tree.paths if is_among_tests(p) and not is_source(p))
        return "|".join([*(rf"{re.escape(posixpath.basename(p))}\b" for p in data), r"\w+"])

    @cached_property
    def _renames(self) -> dict[str, str]:
        """Map old names to new: of definitions, of files, and those that tests swap too."""
        change = self._change
        pairs = [(m.old_name.rpartition(".")[2], m.name.rpartition(".")[2]) for m in change.moves]
        for old, new in change.renamed.items():
            if kind_of(new) is Kind.CODE:
                old_steps, new_steps = (reversed(re.split("[/.]", path)) for path in (old, new))
                pairs += zip(old_steps, new_steps, strict=False)
        renames = {old: new for old, new in pairs if old != new}
        before = {word for old, _ in self._code_words for word in old}
        after = {word for _, new in self._code_words for word in new}
        gone, come = before - after, after - before
        for path, content in self._side.files.items():
            newer = change.renamed.get(path, path)
            if content and is_source(path) and self._head.has(newer):
                for old, new in _swaps(path, content, self._head.read(newer)):
                    if old in gone and new in come:
                        renames.setdefault(old, new)
        packages = {step for copy in self._copies for step in copy.split("/")}  # these stay
        return {old: new for old, new in renames.items() if old not in packages}

    @cached_property
    def _copies(self) -> Files:
        return copies_in_old_packages(self._side)

    @cached_property
    def _silently_renamed(self) -> set[str]:
        """Name the renamed members of scripts. An old one is `undefined`, and no error names it."""
        scripts = (old for path, old in self._old_code.items() if ending(path) in ENDINGS)
        declared = {name for old in scripts for name in _DECLARED.findall(lenient_text(old))}
        return declared & self._renames.keys() & self._lost_words

    @cached_property
    def _lost_words(self) -> set[str]:
        """Give the words that the changed code no longer has in some file."""
        lost = {word for old, new in self._code_words for word in old - new}
        return lost | {word for path in self._change.deleted for word in _WORD.findall(path)}

    @cached_property
    def _new_words(self) -> set[str]:
        return {word for old, new in self._code_words for word in new - old}

    @cached_property
    def _code_words(self) -> list[tuple[set[str], set[str]]]:
        """Give the words of each changed file of code, in the base and now."""
        return [
            (
                words_in(old or b""),
                words_in(self._head.read(path)) if self._head.has(path) else set(),
            )
            for path, old in self._side.whole_base.items()
            if kind_of(path) is Kind.CODE
        ]

    @cached_property
    def _old_code(self) -> dict[str, bytes]:
        old_files = self._side.whole_base.items()
        return {path: old for path, old in old_files if old and kind_of(path) is Kind.CODE}

    @cached_property
    def _resigned(self) -> set[str]:
        return called_otherwise(self._side, self._old_code)


def _with_neighbours(word: re.Match[str]) -> str:
    """Give a word with the nearest sign on each side, however those are spaced and quoted."""
    before, after = word.string[: word.start()].rstrip(), word.string[word.end() :].lstrip()
    return f"{before[-1:]}{word[0]}{after[:1]}".replace("'", '"')


def _if_changed(files: Files, changed: Files) -> Files | None:
    """Lay the new versions over the files, but none that our own edits have left unparsable."""
    new = {}
    for path, content in changed.items():
        old = files.get(path)
        if (
            content is not None
            and content != old
            and (parses(path, content) or not (old and parses(path, old)))
        ):
            new[path] = content
    return {**files, **new} if new else None


def parses(path: str, content: bytes) -> bool:
    try:
        tree = parse(path, content)
    except Unparsable:
        return False
    return not tree.spoiled_line(tree.root)


def _swaps(path: str, old: bytes, new: bytes) -> Iterator[tuple[str, str]]:
    """Find the words that differ between lines which are otherwise the same."""
    pairs: list[tuple[str, str]] = []

    def note(hunk: Hunk) -> str:
        was, now = _WORD.findall(hunk.old), _WORD.findall(hunk.new)
        if len(was) == len(now):
            pairs.extend(zip(was, now, strict=True))
        return hunk.old

    edited(path, old, new, note)
    return (pair for pair in pairs if pair[0] != pair[1])
