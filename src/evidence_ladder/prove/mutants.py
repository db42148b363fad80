"""`prove mutants`: a law's own tests notice small bugs that are put into its code."""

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
from evidence_ladder.model.proofs import Incomplete, ProofFinding, ProofResult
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
    found_mutants: list[Mutant]
    incomplete: Incomplete | None  # why some of the law's code has none


def prove_mutants(
    cases: Sequence[Case],
    change: Change | None,
    tree: Tree,
    sandbox: Sandbox,
    budget: float,
    seed: int,
) -> dict[str, ProofResult]:
    read = cache(tree.read)
    plans = [_plan(case, change, tree, seed) for case in cases]
    trials = _Trials(sandbox, time.monotonic() + budget)
    # A turn for each law, so that a short budget is not spent on the first.
    turns = itertools.zip_longest(
        *(
            [(plan.case, one) for one in plan.found_mutants]
            for plan in plans
            if plan.case.cast.members
        )
    )
    mutants = [mutant for turn in turns for mutant in turn if mutant]
    trials.time_tests(list({case.law.id: case for case, _ in mutants}.values()))
    tried = sandbox.each(
        "Trying mutants",
        mutants,
        lambda one: trials.fate(one[0], one[1].path, one[1].applied(read(one[1].path))),
    )
    fates: dict[str, dict[Mutant, Fate]] = {case.law.id: {} for case in cases}
    for (case, mutant), fate in zip(mutants, tried, strict=True):
        fates[case.law.id][mutant] = fate
    return {plan.case.law.id: _result(plan, fates[plan.case.law.id], tree) for plan in plans}


def mutants_of(
    case: Case, change: Change | None, tree: Tree
) -> tuple[list[Mutant], Incomplete | None]:
    found_mutants: list[Mutant] = []
    foreign, incomplete = [], None
    for path in case.code.files:
        if path in case.code.inert or (change and path not in change.files):
            continue
        try:
            found = mutants_in(path, tree.read(path))
        except Unparsable as error:
            incomplete = Incomplete(f"{code(path)} does not parse: {error}", "Fix its syntax.")
            continue
        foreign += [code(path)] * (found is None)
        found_mutants += [
            mutant
            for mutant in found or ()
            if case.code.holds(path, mutant.line)
            and not (change and change.files[path].lines.keys().isdisjoint(_lines(mutant)))
        ]
    if foreign:
        incomplete = Incomplete(
            f"only Python, JavaScript and TypeScript are mutated, and not {some(foreign)}",
            "Leave `mutant-survived` a warning, and use that language's own mutation tool.",
        )
    return found_mutants, incomplete


def shuffled(found_mutants: Sequence[Mutant], seed: int) -> list[Mutant]:
    """By their ids, so that a new mutant leaves the order of the others as it was."""
    return sorted(
        found_mutants, key=lambda mutant: hashlib.sha256(f"{seed} {mutant.id}".encode()).digest()
    )


def _lines(mutant: Mutant) -> range:
    return range(mutant.line, mutant.last_line + 1)


def _plan(case: Case, change: Change | None, tree: Tree, seed: int) -> _Plan:
    found_mutants, incomplete = mutants_of(case, change, tree)
    return _Plan(case, shuffled(found_mutants, seed), incomplete)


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


def _result(plan: _Plan, fates: Mapping[Mutant, Fate], tree: Tree) -> ProofResult:
    case, total = plan.case, len(plan.found_mutants)
    if not total:
        if plan.incomplete:
            return ProofResult("no mutant could be made", incomplete=plan.incomplete)
        return ProofResult.nothing_to_prove("no line to mutate")
    found_mutants = sorted(fates, key=lambda mutant: (mutant.path, mutant.line, mutant.id))
    by_fate = {fate: [mutant for mutant in found_mutants if fates[mutant] is fate] for fate in Fate}
    killed, survivors = len(by_fate[Fate.KILLED]), by_fate[Fate.SURVIVED]
    untried = total - killed - len(survivors)
    incomplete = plan.incomplete
    if killed < total:
        incomplete = _unfinished(by_fate) or cannot_run(case.cast.unrunnable) or incomplete
    return ProofResult(
        f"{killed:,} of {count(total, 'mutant')} killed" + f", {untried:,} untried" * bool(untried),
        tuple(_survivor(case, mutant, tree) for mutant in survivors),
        incomplete,
        figures={
            "mutants": total,
            "killed": killed,
            "survived": len(survivors),
            "untried": untried,
        },
    )


def _unfinished(by_fate: Mapping[Fate, Sequence[Mutant]]) -> Incomplete | None:
    if unloaded := by_fate[Fate.UNLOADED]:
        files = some(list(dict.fromkeys(code(mutant.path) for mutant in unloaded)))
        return Incomplete(
            f"its tests never load {files} from the copy that holds the mutants",
            "Add a test of that code. If the tests use a built or installed form of it, have them "
            "import the source.",
        )
    if untried := by_fate[Fate.UNTRIED]:
        places = some(list(dict.fromkeys(code(Place(one.path, one.line)) for one in untried)))
        return Incomplete(
            f"the budget ran out with {count(len(untried), 'mutant')} untried, at {places}",
            "Raise `--budget`, or mutate only what changed, with `--base`.",
        )
    return None


def _survivor(case: Case, mutant: Mutant, tree: Tree) -> ProofFinding:
    return ProofFinding(
        f"The tests of {case.law.id} still pass with this mutant: {mutant.description}.",
        "Add a test that it breaks. If none can, add to the law's `equivalent_mutants`: "
        + code(f"{{id: {mutant.id}, reason: …}}"),
        Place(mutant.path, mutant.line),
        mutant.diff(tree.read(mutant.path)),
        mutant.id,
    )
