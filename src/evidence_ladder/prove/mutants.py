"""`prove mutants`: a law's own tests notice small bugs that are put into its code."""

import contextlib
import hashlib
import itertools
import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from evidence_ladder import __version__
from evidence_ladder.collect.proofs import used_digest
from evidence_ladder.languages import Unparsable
from evidence_ladder.model.change import Change
from evidence_ladder.model.laws import Manifest
from evidence_ladder.model.place import Place
from evidence_ladder.model.proofs import (
    Incomplete,
    MutantResult,
    MutantStatus,
    ProofFinding,
    ProofResult,
)
from evidence_ladder.model.tree import Tree
from evidence_ladder.model.words import code, count, some
from evidence_ladder.prove.mutation import Mutant, mutants_in, without_overlap
from evidence_ladder.prove.sandbox import Batch, Sandbox, all_used
from evidence_ladder.prove.selection import LawTests, TestPicker, batches, cannot_run
from evidence_ladder.prove.trials import COMPILER, Trials, Untried
from evidence_ladder.repo.freshness import proof_digest
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.runners.detect import is_test_file
from evidence_ladder.runners.job import Pick
from evidence_ladder.store.proofs import CachedMutants, load_cache, save_cache

_TO_CONFIRM = 0.2  # the share of the budget that is kept to confirm survivors
_MOST_OTHER_FILES = 10  # of tests, in which an unlinked killer is looked for


@dataclass
class _Plan:
    """One law's mutants, and what has become of them so far."""

    tests: LawTests
    mutants: list[Mutant]
    incomplete: Incomplete | None  # why some of its code has none
    used: tuple[str, ...] | None = None
    killed: dict[str, str] = field(default_factory=dict)  # these two are as in CachedMutants
    survived: dict[str, str | None] = field(default_factory=dict)
    cached: frozenset[str] = frozenset()
    suspects: list[Mutant] = field(default_factory=list)
    unloaded: list[str] = field(default_factory=list)  # files without which the tests pass too

    @property
    def untried(self) -> list[Mutant]:
        tried = self.killed.keys() | self.survived.keys()
        return [mutant for mutant in self.mutants if mutant.id not in tried]


class MutantsProof:
    """Proves laws within one budget. It reads and writes the cache."""

    def __init__(
        self, manifest: Manifest, tree: WorkTree, picker: TestPicker, sandbox: Sandbox
    ) -> None:
        self._manifest, self._tree, self._picker, self._sandbox = manifest, tree, picker, sandbox

    def prove(
        self, laws: Sequence[LawTests], changes: Mapping[str, Change], budget: float, seed: int
    ) -> dict[str, ProofResult]:
        """Mutate each law's code: all of it, or only the lines of its entry in `changes`."""
        cache, plans = load_cache(self._tree), []
        for law in laws:
            mutants, incomplete = mutants_of(law, changes.get(law.law.id), self._tree)
            plans.append(plan := _Plan(law, shuffled(mutants, seed), incomplete))
            if (held := cache.get(law.law.id)) and held.key == self._key(law, held.used):
                plan.used, plan.killed, plan.survived = held[1:]
                plan.cached = frozenset({*held.killed, *held.survived})
        trials = Trials(self._tree, self._sandbox, time.monotonic() + budget)
        if pending := [plan for plan in plans if plan.untried and plan.tests.tests]:
            keys = self._try(pending, trials, budget)
            for plan in pending:
                law_id = plan.tests.law.id
                if law_id in keys:
                    cache[law_id] = CachedMutants(
                        keys[law_id], plan.used, plan.killed, plan.survived
                    )
            known = (law.id for law in self._manifest.laws)
            save_cache(self._tree, {law: cache[law] for law in known if law in cache})
        return {plan.tests.law.id: _result(plan, trials.dirty, self._tree) for plan in plans}

    def _key(self, law: LawTests, used: Collection[str] | None) -> str:
        """A digest of all that decides a mutant's fate."""
        runs = [(run.suite._replace(place=Place("")), run.picks) for run in batches(law.tests)]
        if used is None:
            files = proof_digest(self._tree, self._manifest)
        else:
            files = used_digest(self._tree, [*used, *law.code.files])
        return hashlib.sha256(ascii((__version__, runs, files)).encode()).hexdigest()

    def _try(self, plans: Sequence[_Plan], trials: Trials, budget: float) -> dict[str, str]:
        """Fill in the plans, and give the cache's key for each law whose tests were run."""
        keys, deadline = {}, trials.deadline
        everyone = [plan.tests for plan in plans]

        def start(plan: _Plan) -> None:
            with contextlib.suppress(Untried):
                plan.used = all_used(trials.start(plan.tests, everyone))
                keys[plan.tests.law.id] = self._key(plan.tests, plan.used)

        def first_pass(turn: tuple[_Plan, Mutant]) -> None:
            plan, mutant = turn
            with contextlib.suppress(Untried):
                if killer := trials.killer(plan.tests, mutant):
                    plan.killed[mutant.id] = killer
                else:
                    plan.suspects.append(mutant)
                    trials.deadline = deadline - _TO_CONFIRM * budget

        self._sandbox.each("Running each law's tests with no mutant", plans, start)
        # A turn for each law, so that a short budget is not spent on the first.
        by_law = [[(plan, mutant) for mutant in plan.untried] for plan in plans]
        turns = itertools.chain.from_iterable(itertools.zip_longest(*by_law))
        self._sandbox.each("Trying mutants", list(filter(None, turns)), first_pass)
        trials.deadline = deadline
        self._sandbox.end_warm()
        suspected = [plan for plan in plans if plan.suspects]
        self._sandbox.each("Confirming survivors", suspected, lambda plan: _confirm(plan, trials))
        for plan in suspected:
            with contextlib.suppress(Untried):
                self._find_unlinked_killers(plan, trials)
            self._sandbox.end_warm()
        return keys

    def _find_unlinked_killers(self, plan: _Plan, trials: Trials) -> None:
        survivors = [mutant for mutant in plan.suspects if mutant.id in plan.survived]
        excused = {mutant.id.casefold() for mutant in plan.tests.law.equivalent_mutants}
        if survivors := [mutant for mutant in survivors if mutant.id not in excused]:
            for batch in self._other_tests(plan.tests, {mutant.path for mutant in survivors}):
                for mutant, test in trials.unlinked_killers(plan.tests, batch, survivors):
                    plan.survived[mutant.id] = test

    def _other_tests(self, law: LawTests, paths: Collection[str]) -> list[Batch]:
        """Files with unlinked tests: the law's own, and those that name one of these modules."""
        tree, own = self._tree, {test.pick.file for test in law.tests}
        linked = {row.place for test in law.tests for row in test.rows}
        modules = [path.rpartition("/")[2].partition(".")[0].encode() for path in paths]
        files = [
            path
            for path in sorted(filter(is_test_file, tree.paths), key=lambda path: path not in own)
            if (path in own or any(module in tree.read(path) for module in modules))
            and any(Place(path, t.line) not in linked for t in self._picker.defined(tree, path))
        ][:_MOST_OTHER_FILES]
        suites = dict.fromkeys(test.suite for test in law.tests)
        found = (
            Batch(suite, tuple(Pick(f) for f in files if self._picker.suite(f, tree) == suite))
            for suite in suites
        )
        return [batch for batch in found if batch.picks]


def mutants_of(
    law: LawTests, change: Change | None, tree: Tree, *, of_limits: bool = False
) -> tuple[list[Mutant], Incomplete | None]:
    """The mutants of a law's code, and why some of it has none."""
    mutants: list[Mutant] = []
    foreign, incomplete = [], None
    for path in law.code.files:
        if path in law.code.inert or (change and path not in change.files):
            continue
        try:
            found = mutants_in(path, tree.read(path), of_limits=of_limits)
        except Unparsable as error:
            incomplete = Incomplete(f"{code(path)} does not parse: {error}", "Fix its syntax.")
            continue
        if found is None:
            foreign.append(code(path))
        mutants += [
            mutant
            for mutant in found or ()
            if law.code.holds(path, mutant.line)
            and not (change and change.files[path].lines.keys().isdisjoint(mutant.lines))
        ]
    if foreign:
        incomplete = Incomplete(
            f"only Python, JavaScript, TypeScript and Go are mutated, and not {some(foreign)}",
            "Leave `mutant-survived` a warning, and use that language's own mutation tool.",
        )
    return mutants, incomplete


def shuffled(mutants: Sequence[Mutant], seed: int) -> list[Mutant]:
    """Order mutants by a hash of their ids, so that a new one leaves the others as they were."""
    return sorted(mutants, key=lambda m: hashlib.sha256(f"{seed} {m.id}".encode()).digest())


def _confirm(plan: _Plan, trials: Trials) -> None:
    with contextlib.suppress(Untried):
        loaded = {mutant.path for mutant in plan.mutants if mutant.id in plan.killed}
        for path in sorted({mutant.path for mutant in plan.suspects} - loaded):
            if not trials.loads(plan.tests, path):
                plan.unloaded.append(path)
        suspects = [mutant for mutant in plan.suspects if mutant.path not in plan.unloaded]
        for group in without_overlap(suspects):
            for mutant, killer in trials.confirm(plan.tests, group):
                if killer:
                    plan.killed[mutant.id] = killer
                else:
                    plan.survived[mutant.id] = None


def _result(plan: _Plan, dirty: Incomplete | None, tree: Tree) -> ProofResult:
    mutants = [mutant for mutant in plan.mutants if plan.killed.get(mutant.id) != COMPILER]
    if not mutants:
        if plan.incomplete:
            return ProofResult("no mutant could be made", incomplete=plan.incomplete)
        return ProofResult.nothing_to_prove("no line to mutate")
    mutants.sort(key=lambda mutant: (mutant.path, mutant.splices))
    survivors = [mutant for mutant in mutants if mutant.id in plan.survived]
    total, untried = len(mutants), len(plan.untried)
    killed = total - untried - len(survivors)
    incomplete = plan.incomplete
    if killed < total:
        unrunnable = cannot_run([test.id for test in plan.tests.unrunnable])
        incomplete = (
            (_why_untried(plan, dirty) if plan.tests.tests else None) or unrunnable or incomplete
        )
    summary = f"{killed:,} of {count(total, 'mutant')} killed"
    if untried:
        summary += f", {untried:,} untried"
    return ProofResult(
        summary,
        tuple(_survivor(plan, mutant, tree) for mutant in survivors),
        incomplete,
        figures={
            "mutants": total,
            "killed": killed,
            "survived": len(survivors),
            "untried": untried,
        },
        used=plan.used,
        mutants=tuple(_mutant_result(plan, mutant) for mutant in mutants),
    )


def _mutant_result(plan: _Plan, mutant: Mutant) -> MutantResult:
    status = MutantStatus.KILLED if mutant.id in plan.killed else MutantStatus.UNTRIED
    if mutant.id in plan.survived:
        is_excused = any(
            mutant.id == listed.id.casefold() for listed in plan.tests.law.equivalent_mutants
        )
        status = MutantStatus.EQUIVALENT if is_excused else MutantStatus.SURVIVED
    killer, is_cached = plan.killed.get(mutant.id), mutant.id in plan.cached
    return MutantResult(mutant.id, mutant.kind, mutant.path, mutant.line, status, killer, is_cached)


def _why_untried(plan: _Plan, dirty: Incomplete | None) -> Incomplete | None:
    if plan.unloaded:
        return Incomplete(
            f"its tests never load {some(list(map(code, plan.unloaded)))} from the copy that holds "
            "the mutants",
            "Add a test of that code. If the tests use a built or installed form of it, have them "
            "import the source.",
        )
    if not (untried := plan.untried):
        return None
    places = sorted({Place(mutant.path, mutant.line) for mutant in untried})
    return dirty or Incomplete(
        f"the budget ran out with {count(len(untried), 'mutant')} untried, at "
        + some(list(map(code, places))),
        "Raise `--budget`, run it again to resume from the cache, or mutate only what changed, "
        "with `--base`.",
    )


def _survivor(plan: _Plan, mutant: Mutant, tree: Tree) -> ProofFinding:
    action = (
        "Add a test that fails with this mutant. If no test can, add to the law's "
        "`equivalent_mutants`: "
    )
    action += code(f"{{id: {mutant.id}, reason: …}}")
    if unlinked := plan.survived[mutant.id]:
        action = f"Link the test {code(unlinked)} to the law: it kills this mutant, {mutant.id}."
    return ProofFinding.at(
        f"The tests of {plan.tests.law.id} still pass with this mutant: {mutant.description}.",
        action,
        Place(mutant.path, mutant.line),
        mutant.diff(tree.read(mutant.path)),
        mutant.id,
    )
