"""`prove mutants`: a law's own tests notice small faults that are put into its code."""

import hashlib
import itertools
import shutil
import time
from collections.abc import Mapping, Sequence
from enum import Enum, auto
from functools import cache
from typing import NamedTuple

from evidence_ladder.languages.text import Unparsable
from evidence_ladder.model.change import Change
from evidence_ladder.model.findings import Place
from evidence_ladder.model.proofs import Doubt, Flaw, Showing
from evidence_ladder.model.tree import Tree
from evidence_ladder.model.words import code, count, some
from evidence_ladder.prove.mutation import Mutant, mutants_in
from evidence_ladder.prove.sandbox import (
    Batch,
    Sandbox,
    patience,
    require_green,
    timed_out,
    went_red,
)
from evidence_ladder.prove.selection import Case, batches, cannot_run
from evidence_ladder.runners.attempt import Attempt
from evidence_ladder.runners.job import DEFAULT_TIMEOUT

_UNLOADABLE = b")(\n"  # in any language


class Fate(Enum):
    KILLED = auto()
    SURVIVED = auto()
    UNTRIED = auto()  # the budget ran out
    UNLOADED = auto()  # the tests pass even if its file cannot be loaded


class _Plan(NamedTuple):
    case: Case
    faults: list[Mutant]
    doubt: Doubt | None  # why some of the law's code has none


def prove_mutants(
    cases: Sequence[Case],
    change: Change | None,
    tree: Tree,
    sandbox: Sandbox,
    budget: float,
    seed: int,
) -> dict[str, Showing]:
    read = cache(tree.read)
    plans = [_plan(case, change, tree, seed) for case in cases]
    trials = _Trials(sandbox, time.monotonic() + budget)
    # A turn for each law, so that a short budget is not spent on the first.
    turns = itertools.zip_longest(
        *([(plan.case, one) for one in plan.faults] for plan in plans if plan.case.cast.members)
    )
    mutants = [mutant for turn in turns for mutant in turn if mutant]
    trials.time_tests(list({case.law.id: case for case, _ in mutants}.values()))
    tried = sandbox.each(
        "Trying mutants",
        mutants,
        lambda one: trials.fate(one[0], one[1].path, one[1].applied(read(one[1].path))),
    )
    fates: dict[str, dict[Mutant, Fate]] = {case.law.id: {} for case in cases}
    for (case, fault), fate in zip(mutants, tried, strict=True):
        fates[case.law.id][fault] = fate
    return {plan.case.law.id: _showing(plan, fates[plan.case.law.id], tree) for plan in plans}


def faults_of(case: Case, change: Change | None, tree: Tree) -> tuple[list[Mutant], Doubt | None]:
    faults: list[Mutant] = []
    foreign, doubt = [], None
    for path in case.code.files:
        if path in case.code.inert or (change and path not in change.files):
            continue
        try:
            found = mutants_in(path, tree.read(path))
        except Unparsable as error:
            doubt = Doubt(f"{code(path)} does not parse: {error}", "Mend its syntax.")
            continue
        foreign += [code(path)] * (found is None)
        faults += [
            fault
            for fault in found or ()
            if case.code.holds(path, fault.line)
            and not (change and change.files[path].lines.keys().isdisjoint(_lines(fault)))
        ]
    if foreign:
        doubt = Doubt(
            f"only Python, JavaScript and TypeScript are mutated, and not {some(foreign)}",
            "Leave `mutant-survived` a warning, and use that language's own mutation tool.",
        )
    return faults, doubt


def shuffled(faults: Sequence[Mutant], seed: int) -> list[Mutant]:
    """By their ids, so that a new fault leaves the order of the others as it was."""
    return sorted(faults, key=lambda fault: hashlib.sha256(f"{seed} {fault.id}".encode()).digest())


def _lines(fault: Mutant) -> range:
    return range(fault.line, fault.last_line + 1)


def _plan(case: Case, change: Change | None, tree: Tree, seed: int) -> _Plan:
    faults, doubt = faults_of(case, change, tree)
    return _Plan(case, shuffled(faults, seed), doubt)


class _Trials:
    def __init__(self, sandbox: Sandbox, deadline: float) -> None:
        self._sandbox, self._deadline = sandbox, deadline
        self._patience: dict[Batch, float] = {}  # of those that passed with no mutant
        self._loaded: dict[tuple[str, str], bool] = {}  # by law and file

    def time_tests(self, cases: Sequence[Case]) -> None:
        laws = {batch: case.law.id for case in cases for batch in batches(case.cast.members)}

        def run(batch: Batch) -> None:
            if attempt := self._attempt(batch, {}, batch.suite.timeout or DEFAULT_TIMEOUT):
                require_green(attempt, batch, f"The tests of {laws[batch]}", "with no mutant")
                self._patience[batch] = patience(attempt.seconds)

        self._sandbox.each("Running each law's tests with no mutant", list(laws), run)

    def fate(self, case: Case, path: str, content: bytes) -> Fate:
        """Until a mutant of a file has died, the tests may be running a build of it, or none."""
        key = (case.law.id, path)
        if self._loaded.get(key) is False:
            return Fate.UNLOADED
        fate = self._try(case, path, content)
        if fate is Fate.KILLED:
            self._loaded[key] = True
        elif fate is Fate.SURVIVED and not self._loaded.get(key):
            answer = self._try(case, path, _UNLOADABLE)
            if answer is Fate.UNTRIED:
                return answer
            self._loaded[key] = answer is Fate.KILLED
            return fate if answer is Fate.KILLED else Fate.UNLOADED
        return fate

    def _try(self, case: Case, path: str, content: bytes) -> Fate:
        for batch in batches(case.cast.members):
            seconds = self._patience.get(batch)
            attempt = self._attempt(batch, {path: content}, seconds) if seconds else None
            if attempt is None:
                return Fate.UNTRIED
            if went_red(attempt):
                return Fate.KILLED
        return Fate.SURVIVED

    def _attempt(self, batch: Batch, files: Mapping[str, bytes], seconds: float) -> Attempt | None:
        """None if the budget ended it, which says nothing of the tests."""
        if time.monotonic() >= self._deadline:
            return None
        with self._sandbox.turn(batch.suite, files) as copy:
            left = self._deadline - time.monotonic()
            if left <= 0:
                return None
            suite = batch.suite._replace(timeout=min(seconds, left))
            job = self._sandbox.job(batch._replace(suite=suite), copy)
            attempt = self._sandbox.attempt(job._replace(stop_early=True), one_of_many=True)
            shutil.rmtree(job.folder, ignore_errors=True)
        return None if timed_out(attempt) and left < seconds else attempt


def _showing(plan: _Plan, fates: Mapping[Mutant, Fate], tree: Tree) -> Showing:
    case, total = plan.case, len(plan.faults)
    if not total:
        if plan.doubt:
            return Showing("no mutant could be made", doubt=plan.doubt)
        return Showing.nothing_to_prove("no line to mutate")
    faults = sorted(fates, key=lambda fault: (fault.path, fault.line, fault.id))
    by_fate = {fate: [fault for fault in faults if fates[fault] is fate] for fate in Fate}
    killed, survivors = len(by_fate[Fate.KILLED]), by_fate[Fate.SURVIVED]
    untried = total - killed - len(survivors)
    doubt = plan.doubt
    if killed < total:
        doubt = _unfinished(by_fate) or cannot_run(case.cast.unrunnable) or doubt
    return Showing(
        f"{killed:,} of {count(total, 'mutant')} killed" + f", {untried:,} untried" * bool(untried),
        tuple(_survivor(case, fault, tree) for fault in survivors),
        doubt,
        figures={
            "mutants": total,
            "killed": killed,
            "survived": len(survivors),
            "untried": untried,
        },
    )


def _unfinished(by_fate: Mapping[Fate, Sequence[Mutant]]) -> Doubt | None:
    if unloaded := by_fate[Fate.UNLOADED]:
        files = some(list(dict.fromkeys(code(fault.path) for fault in unloaded)))
        return Doubt(
            f"its tests never load {files} from the copy that holds the mutants",
            "Add a test of that code. If the tests use a built or installed form of it, have them "
            "import the source.",
        )
    if untried := by_fate[Fate.UNTRIED]:
        places = some(list(dict.fromkeys(code(Place(one.path, one.line)) for one in untried)))
        return Doubt(
            f"the budget ran out with {count(len(untried), 'mutant')} untried, at {places}",
            "Raise `--budget`, or mutate only what changed, with `--base`.",
        )
    return None


def _survivor(case: Case, fault: Mutant, tree: Tree) -> Flaw:
    return Flaw(
        f"The tests of {case.law.id} still pass with this fault: {fault.description}.",
        "Add a test that it breaks. If none can, add to the law's `equivalent_mutants`: "
        + code(f"{{id: {fault.id}, reason: …}}"),
        Place(fault.path, fault.line),
        fault.diff(tree.read(fault.path)),
        fault.id,
    )
