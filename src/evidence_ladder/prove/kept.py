"""`prove kept`: the base's tests of a law still pass on the change's code."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from functools import cached_property
from typing import NamedTuple

from evidence_ladder.languages.kinds import Kind, kind_of
from evidence_ladder.model.change import Change
from evidence_ladder.model.findings import Place
from evidence_ladder.model.proofs import Incomplete, ProofFinding, ProofResult
from evidence_ladder.model.results import Outcome
from evidence_ladder.model.test_changes import BaseTest
from evidence_ladder.model.tree import Tree
from evidence_ladder.model.verdict import Status
from evidence_ladder.model.words import code, count, shorten, some
from evidence_ladder.prove.sandbox import Batch, Files, Sandbox, last_lines, went_red
from evidence_ladder.prove.selection import LawTests, RunnableTest, TestPicker, cannot_run
from evidence_ladder.prove.set_up import SetUpChanges
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.runners.attempt import Attempt
from evidence_ladder.runners.provers import prover_of

_WORD = re.compile(rb"[\w\x80-\xff]+")
_TOKEN = re.compile(rb"[\w\x80-\xff]+|\S")
_MOST_RERUNS = 8  # each follows the names that the one before it missed
_MOST_SHOWN, _WIDTH = 10, 240
_LACKING = "need something that the change removed"


class _Rerun(NamedTuple):
    """The base's tests of one file, run on the change's code."""

    attempt: Attempt
    moved: set[bytes]  # names that they miss, which still exist somewhere
    before: Attempt | None  # the same on the base's code, if any failed


class _FileResult(NamedTuple):
    """How a law's tests fared in a rerun, by their ids."""

    ran: Collection[str] = ()
    failures: Mapping[str, str] = {}
    incomplete: Incomplete | None = None


class _Plan(NamedTuple):
    edited: list[Batch]  # one for each file, since it may not load
    whole: list[Batch]  # files whose tests are set up otherwise now
    unrunnable: list[str]


class KeptProof:
    """Runs the tests that a change edited, removed or sets up otherwise, as the base has them."""

    def __init__(
        self, change: Change, support: Files, tree: WorkTree, picker: TestPicker, sandbox: Sandbox
    ) -> None:
        """`support` is the base's version of the tests' files that differ."""
        self._change, self._base, self._old_tests = change, change.base_tree, support
        self._tree, self._picker, self._sandbox = tree, picker, sandbox
        self._set_up = SetUpChanges(change, support, tree, picker)

    def prove(
        self, laws: Sequence[LawTests], edited: Mapping[str, Sequence[BaseTest]]
    ) -> dict[str, ProofResult]:
        plans = [self._plan(law, edited.get(law.law.id, ())) for law in laws]
        runs = list(dict.fromkeys(batch for plan in plans for batch in plan.edited + plan.whole))
        done = self._sandbox.each("Running the base's tests on the change", runs, self._rerun)
        reruns, results = dict(zip(runs, done, strict=True)), {}
        linked = {
            batch: self._set_up.tests_by_law(batch, reruns[batch].before or reruns[batch].attempt)
            for batch in {batch for plan in plans for batch in plan.whole}
        }
        for law, plan in zip(laws, plans, strict=True):
            fared = [(one, self._of_edited(one, reruns[one])) for one in plan.edited]
            for batch in plan.whole:
                own = linked[batch][law.law.id.casefold()]
                fared.append((batch, self._of_whole(batch, reruns[batch], law, own)))
            results[law.law.id] = self._result(law, fared, plan.unrunnable)
        return results

    def _plan(self, law: LawTests, edited: Sequence[BaseTest]) -> _Plan:
        found = {one: self._runs_of(one, law) for one in edited}
        by_file: dict[str, list[RunnableTest]] = {}
        for test in (test for runs in found.values() for test in runs):
            by_file.setdefault(test.pick.file, []).append(test)
        planned = [
            Batch(own[0].suite, tuple(dict.fromkeys(test.pick._replace(cases=()) for test in own)))
            for own in by_file.values()
        ]
        unrunnable = [" > ".join(one.steps) for one, runs in found.items() if not runs]
        return _Plan(planned, self._set_up.files_to_rerun(law), unrunnable)

    def _runs_of(self, old: BaseTest, law: LawTests) -> list[RunnableTest]:
        """A test of the base as it runs: itself, and in each class that inherits it."""
        test = self._picker.of_source(self._base, old.path, old.steps)
        if test is None or not prover_of(test.suite).inherits_tests:
            return [test] if test else []
        now = self._picker.defined(self._tree, old.path) if self._tree.has(old.path) else ()
        siblings = {Place(old.path, one.line) for one in now if one.steps[:-1] == old.steps[:-1]}
        heirs = [
            other._replace(pick=other.pick._replace(name=test.pick.name))
            for other in law.tests
            if old.steps[1:] and other.rows[0].place in siblings and self._base.has(other.pick.file)
        ]
        defined = self._picker.defined(self._base, old.path)
        runs_itself = any(one.collected for one in defined if one.steps == old.steps)
        return [test] * runs_itself + heirs

    def _rerun(self, batch: Batch) -> _Rerun:
        attempt, moved = self._on_the_change(batch)
        before = self._sandbox.run(batch, self._whole_base) if went_red(attempt) else None
        return _Rerun(attempt, moved, before)

    def _of_edited(self, batch: Batch, rerun: _Rerun) -> _FileResult:
        attempt, missing, before = rerun
        ran = _ran(attempt)
        if before is None:
            return _FileResult(ran, incomplete=None if ran else _not_run(batch, "are skipped"))
        if before.error or before.suite_errors or before.ran_nothing:
            return _FileResult(incomplete=_not_run(batch, "do not run on the base's code either"))
        failed_before = {test.id for test in before.failed}
        failures = {
            test: why for test, why in _failures(attempt, batch) if test not in failed_before
        }
        if not failures:
            return _FileResult(ran, incomplete=_not_run(batch, "fail on the base's code too"))
        if self._unloaded_for_others(batch, failures, before):
            return _FileResult(incomplete=_not_run(batch, _LACKING))
        moved = {test for test, why in failures.items() if missing & self._missing(batch, why)}
        incomplete = None
        if moved:
            names = some(sorted(code(name.decode(errors="replace")) for name in missing))
            incomplete = _not_run(batch, f"use {names}, which the change moved or renamed")
        blamed = {test: _gist(why, batch) for test, why in failures.items() if test not in moved}
        return _FileResult(ran | failures.keys(), blamed, incomplete)

    def _unloaded_for_others(
        self, batch: Batch, failures: Mapping[str, str], before: Attempt
    ) -> bool:
        """Whether the tests did not load for want of removed names, none of which they use."""
        path, names = batch.picks[0].file, {pick.names[0] for pick in batch.picks if pick.names}
        lines = self._base.read(path).splitlines()
        own = (one for one in self._picker.defined(self._base, path) if one.steps[0] in names)
        spans = {number for one in own for number in one.span}
        used = _WORD.findall(b" ".join(line for n, line in enumerate(lines, 1) if n in spans))
        was, now = self._code_words
        gone = (was - now) & self._missing(batch, "\n".join(failures.values()))
        return bool(gone) and gone.isdisjoint(used) and _ran(before).isdisjoint(failures)

    def _of_whole(self, batch: Batch, rerun: _Rerun, law: LawTests, own: set[str]) -> _FileResult:
        """Only the law's `own` tests count. A name that they miss may have been for another."""
        attempt, _, before = rerun
        if before is None:
            return _FileResult(_ran(attempt) & own)
        passed = _ran(before) - {test.id for test in before.failed}
        held = passed & own
        ran = _ran(attempt) & held
        failures = {test: why for test, why in _failures(attempt, batch) if test in held}
        blamed = {
            test: _gist(why, batch)
            for test, why in failures.items()
            if not self._missing(batch, why)
        }
        incomplete = None
        if held - ran or len(blamed) < len(failures):
            incomplete = _not_run(batch, _LACKING)
        elif not passed and any(test.pick.file == batch.picks[0].file for test in law.tests):
            incomplete = _not_run(batch, "do not run on the base's code either")
        return _FileResult(ran - (failures.keys() - blamed.keys()), blamed, incomplete)

    def _on_the_change(self, batch: Batch) -> tuple[Attempt, set[bytes]]:
        """Run the base's tests, following the names that they miss to where those are now.

        Also gives the names that still exist somewhere, and could not be followed.
        """
        prover, path = prover_of(batch.suite), batch.picks[0].file
        files = {path: self._base.read(path), **self._old_tests}
        newer = self._change.renamed.get(path, path)
        renames: dict[bytes, bytes] = {}
        has_new_imports = not self._tree.has(newer)
        for _ in range(_MOST_RERUNS):
            attempt = self._sandbox.run(batch, files)
            missing = set[bytes]().union(
                *(self._missing(batch, why) for _, why in _failures(attempt, batch))
            )
            more = {
                old: self._renames[old] for old in missing & self._renames.keys() - renames.keys()
            }
            if more:
                renames |= more
                titles = [name for pick in batch.picks for name in pick.names]
                titles += (n for one in self._picker.defined(self._base, path) for n in one.steps)
                files = {name: old and _renamed(old, more, titles) for name, old in files.items()}
            elif missing and not has_new_imports:
                has_new_imports = True
                files[path] = prover.with_imports_of(
                    path, files[path] or b"", self._tree.read(newer)
                )
            else:
                break
        moves = {move.old_name.rpartition(".")[2].encode() for move in self._change.moves}
        return attempt, missing & {*moves, *renames, *renames.values()}

    def _missing(self, batch: Batch, failure: str) -> set[bytes]:
        """The words of those lines of a failure which say that a name is not there."""
        pattern = re.compile(prover_of(batch.suite).missing_name)
        lines = (line for line in failure.split("\n") if pattern.search(line))
        return {word for line in lines for word in _WORD.findall(line.encode(errors="replace"))}

    @cached_property
    def _renames(self) -> dict[bytes, bytes]:
        """Old names and new: of definitions, of files, and those that the tests swap likewise."""
        change = self._change
        pairs = [(m.old_name.rpartition(".")[2], m.name.rpartition(".")[2]) for m in change.moves]
        for old, new in change.renamed.items():
            steps = (re.split("[/.]", path) for path in (old, new))
            pairs += zip(*map(reversed, steps), strict=False) if kind_of(new) is Kind.CODE else ()
        renames = {old.encode(): new.encode() for old, new in pairs if old != new}
        before, after = self._code_words
        for path, old_source in self._old_tests.items():
            if (
                old_source
                and kind_of(path) is Kind.TEST
                and self._tree.has(now := change.renamed.get(path, path))
            ):
                for old_word, new_word in _swaps(old_source, self._tree.read(now)):
                    if old_word in before - after and new_word in after - before:
                        renames.setdefault(old_word, new_word)
        return renames

    @cached_property
    def _code_words(self) -> tuple[set[bytes], set[bytes]]:
        """The words of the changed code, in the base and now."""
        named = (*self._change.files, *self._change.renamed, *self._change.deleted)
        paths = [path for path in named if kind_of(path) is Kind.CODE]
        return _words(self._base, paths), _words(self._tree, paths)

    @cached_property
    def _whole_base(self) -> Files:
        change, base = self._change, self._base
        paths = (*change.files, *change.renamed, *change.deleted)
        return {**{p: base.read(p) if base.has(p) else None for p in paths}, **self._old_tests}

    def _result(
        self, law: LawTests, fared: Sequence[tuple[Batch, _FileResult]], unrunnable: Sequence[str]
    ) -> ProofResult:
        ran = len({test for _, one in fared for test in one.ran})
        failures = {test: why for _, one in fared for test, why in one.failures.items()}
        incomplete = next(filter(None, (one.incomplete for _, one in fared)), None)
        incomplete = incomplete or cannot_run(unrunnable) or _failing_as_it_is(law)
        summary = f"{ran - len(failures):,} of {count(ran, 'test')} of the base still pass"
        if not ran:
            summary = "none of its tests was run" if incomplete else "its tests are as in the base"
        findings: tuple[ProofFinding, ...] = ()
        if failures:
            file = next(batch.picks[0].file for batch, one in fared if one.failures)
            findings = (_law_changed(law, failures, self._place(law, file)),)
        figures = {"tests": ran, "failed": len(failures)}
        return ProofResult(summary, findings, incomplete, figures=figures)

    def _place(self, law: LawTests, test_file: str) -> Place:
        """The first changed line of the law's code; else the tests' file, or the law."""
        for path in law.code.files.keys() & self._change.files.keys():
            file = self._change.files[path]
            if lines := [n for n in (*file.lines, *file.cuts) if law.code.holds(path, n)]:
                return Place(path, max(1, min(lines)))
        return Place(test_file) if self._tree.has(test_file) else law.law.place


def _ran(attempt: Attempt) -> set[str]:
    return {test.id for test in attempt.tests if test.outcome is not Outcome.SKIPPED}


def _failures(attempt: Attempt, batch: Batch) -> Iterator[tuple[str, str]]:
    """Each failed test with its message and text; the file, for a failure outside any test."""
    for test in attempt.failed:
        yield test.id, "\n".join(test.failure or ())
    if not attempt.failed and went_red(attempt):
        said = ["\n".join(error.failure) for error in attempt.suite_errors]
        yield batch.picks[0].file, "\n".join([*said, str(attempt.error or ""), last_lines(attempt)])


def _words(tree: Tree, paths: Sequence[str]) -> set[bytes]:
    return {word for path in paths if tree.has(path) for word in _WORD.findall(tree.read(path))}


def _swaps(old: bytes, new: bytes) -> Iterator[tuple[bytes, bytes]]:
    """The tokens that differ between lines which are otherwise the same."""
    before, after = (
        [tuple(_TOKEN.findall(line)) for line in one.splitlines()] for one in (old, new)
    )
    for kind, start, end, new_start, new_end in SequenceMatcher(None, before, after).get_opcodes():
        if kind == "replace":
            for was, now in zip(before[start:end], after[new_start:new_end], strict=False):
                if len(was) == len(now):
                    yield from (pair for pair in zip(was, now, strict=True) if pair[0] != pair[1])


def _renamed(source: bytes, renames: Mapping[bytes, bytes], titles: Sequence[str]) -> bytes:
    """A source with names replaced, but not in the titles by which its tests are picked."""
    escaped = (re.escape(title.encode()) for title in titles)
    kept = rb"(?<=[\"'`])(?:%s)(?=[\"'`]\s*,)|" % b"|".join(escaped)
    return re.sub(kept + _WORD.pattern, lambda word: renames.get(word[0], word[0]), source)


def _not_run(batch: Batch, why: str) -> Incomplete:
    return Incomplete(
        f"the base's tests in {code(batch.picks[0].file)} {why}",
        "Compare those tests with the change's by eye. Rename things in a change of their own.",
    )


def _failing_as_it_is(law: LawTests) -> Incomplete | None:
    rows = (*law.unrunnable, *(row for test in law.tests for row in test.rows))
    if failed := [code(row.id) for row in rows if row.status in (Status.FAILED, Status.NOT_RUN)]:
        return Incomplete(f"{some(failed)} fails in the change itself", "Make it pass first.")
    return None


def _law_changed(law: LawTests, failures: Mapping[str, str], place: Place) -> ProofFinding:
    shown = [f"{test}: {why}" for test, why in list(failures.items())[:_MOST_SHOWN]]
    names = some(list(map(code, failures)))
    return ProofFinding.at(
        f"{names}, as the base has {'them' if len(failures) > 1 else 'it'}, "
        f"{'fail' if len(failures) > 1 else 'fails'} on this change's code: it changes what "
        f"{law.law.id} holds.",
        "Restore that behaviour, with its test. If the law is meant to change, have its owner "
        "accept that with `--accept-weakening`.",
        place,
        "\n".join(shown),
    )


def _gist(failure: str, batch: Batch) -> str:
    """The line of a failure that says most."""
    lines = [line.strip() for line in failure.split("\n")]
    missing = (line for line in lines if re.search(prover_of(batch.suite).missing_name, line))
    telling = (line for line in lines if line.lower() not in ("", "failed", "collection failure"))
    errors = (line[1:].strip() for line in lines if line.startswith("E "))
    told = (line for line in telling if not line.startswith(("=== ", "--- ", "FAIL", "# ")))
    gist = next(errors, None) or next(missing, None) or next(told, "it failed")
    return shorten(f"{gist} {next(told, '')}" if gist.endswith(":") else gist, _WIDTH)
