"""`prove kept`: the base's tests that guard a law still pass on the change's code."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from evidence_ladder.model.edits import edit_key
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.laws import Law, Suite
from evidence_ladder.model.place import Place
from evidence_ladder.model.proofs import UNFINISHED, Incomplete, ProofFinding, ProofResult
from evidence_ladder.model.source import ANY_TEXT
from evidence_ladder.model.test_changes import Harm, TestChanges
from evidence_ladder.model.verdict import NO_TEST_EDITED
from evidence_ladder.model.words import code, count, shorten, some
from evidence_ladder.prove.adapting import Adapter
from evidence_ladder.prove.base_side import BaseSide
from evidence_ladder.prove.blame import LawEdits
from evidence_ladder.prove.comparison import Comparer, Comparison, Fate, Judged
from evidence_ladder.prove.disturbed import TestsByFile, united
from evidence_ladder.prove.reruns import Reruns, Row, RowKey, misfit_pattern
from evidence_ladder.prove.sandbox import OutOfTime, Sandbox
from evidence_ladder.runners.detect import runners_of

_MOST_SHOWN, _WIDTH = 10, 240
_REFUTING = (Fate.FAILS, Fate.DOES_NOT_RUN, Fate.FAILED_BEFORE)
_SAYS_NOTHING = ("", "failed", "collection failure")
_TESTS_OF_TYPES = re.compile(r"\.(?:test|spec)-d\.[cm]?tsx?$")  # only a compiler reads them
_DOUBTS = {
    Fate.MISFIT: (
        "no longer fits the code's interface",
        "Review the old and new versions of those tests by hand, or change the interface in "
        "a separate pull request.",
    ),
    Fate.REWIRED: (
        "crashes, and passes with the change's new set-up",
        "Review that set-up by hand: its mocks, fakes and fixtures.",
    ),
    Fate.REPORTED: ("fails, and so does its new version", "Make it pass first."),
    Fate.FLAKY: ("failed on the change's code, and then passed", "Fix the flaky test."),
    Fate.UNDECIDED: (
        "fails on the base's code too",
        "Give `prove` the services, variables and packages that the base's tests need. If a "
        "test passes only after others, make it pass alone.",
    ),
}


class _Share(NamedTuple):
    """What one suite's run says of one law."""

    suite: Suite
    tests: Sequence[Judged] = ()
    unfinished: str = ""
    unrunnable: str = ""


def guarding_tests(side: BaseSide, law: str) -> TestsByFile:
    """Find the base's tests that must be run for a law. Any may run code that changed."""
    if law not in side.earlier:
        return {}
    # A test in another language reaches the code only if its suite is set up for that.
    runners = [runners_of(function.path) for function in side.change.functions.get(law, ())]
    others = {
        path: tests
        for path, tests in (side.disturbed() if runners else {}).items()
        if not all(runners) or runners_of(path) in runners or side.stated_suite(path)
        if not _TESTS_OF_TYPES.search(path)
    }
    return united([side.linked(law), others])


def unfinished(reason: str) -> ProofResult:
    """Make the result of a proof that crashed or ran out of time."""
    action = "Find what hangs or crashes. If the tests are only slow, raise `--budget`."
    incomplete = Incomplete(
        f"the base's tests did not finish on the change's code: {reason}", action
    )
    return ProofResult("it did not finish", incomplete=incomplete, figures={UNFINISHED: 1})


class KeptProof:
    def __init__(self, side: BaseSide, test_changes: TestChanges, sandbox: Sandbox) -> None:
        self._side, self._sandbox, self._adapter = side, sandbox, Adapter(side)
        self._guarding = test_changes.edited
        edits = (edit for own in test_changes.edits.values() for edit in own)
        self._inlined = {(e.test.path, e.test.steps) for e in edits if e.harm is Harm.INLINED}
        self._edited = {(test.path, test.steps): test for test in test_changes.all_edited}

    def prove(
        self, laws: Sequence[Law], traced_tests: TestsByFile, traced_code: Collection[str]
    ) -> dict[str, ProofResult]:
        """A run of just the files of `traced_tests` is traced, since the mutants will need that."""
        side = self._side
        wanted = {law.id: guarding_tests(side, law.id) for law in laws}
        by_suite = side.by_suite(united(wanted.values()))

        def compare(suite: Suite) -> Comparison:
            tests = by_suite[suite]
            traced = traced_code if tests.keys() <= traced_tests.keys() else ()
            return Comparer(side, self._adapter, self._sandbox, suite, traced).compare(tests)

        done = self._sandbox.each("Running the base's tests on the change", list(by_suite), compare)
        results = {}
        for law in laws:
            shares = [
                self._share(law, suite, tests, comparison)
                for (suite, tests), comparison in zip(by_suite.items(), done, strict=True)
                if tests.keys() & wanted[law.id].keys()
            ]
            no_runner = [path for path in wanted[law.id] if not side.suite(path)]
            idle = self._never_run(law, wanted[law.id], done)
            results[law.id] = self._result(law, shares, no_runner, idle)
        return results

    def _never_run(self, law: Law, wanted: TestsByFile, done: Sequence[Comparison]) -> list[str]:
        """Name the law's edited tests that ran on neither side, as under a filter."""
        side, rows = self._side, [test.row for run in done for test in run.tests]
        seen = {(row.source, name) for row in rows for name in row.steps[-1:]}
        unplaced = {row.file for row in rows if not row.steps}
        idle = []
        for test in self._guarding.get(law.id, ()):
            if test.path not in wanted or unplaced & {test.path, ""} or ANY_TEXT in test.steps[-1]:
                continue
            defined = side.picker.defined(side.tree, test.path)
            is_off = any(source.disabled for source in defined if source.steps == test.steps)
            if not is_off and not any((test.path, name) in seen for name in test.steps):
                idle.append(code(" > ".join(test.steps)))
        return idle

    def _share(self, law: Law, suite: Suite, tests: TestsByFile, comparison: Comparison) -> _Share:
        """Keep the tests that the base links to the law, and those that its edits break."""
        side, earlier = self._side, self._side.earlier[law.id].id
        judged = [
            self._with_lost_misfits(test)
            for test in comparison.tests
            if test.fate is not Fate.MISFIT or self._written_as(test.row) not in self._inlined
        ]
        for at, test in enumerate(judged):
            if test.fate is not Fate.PASSES and side.fails_in_the_reports(test.row.id):
                judged[at] = test._replace(fate=Fate.REPORTED)
        own = [test for test in judged if earlier in test.row.laws]
        share = _Share(suite, own, comparison.unfinished, comparison.unrunnable)
        if law.id not in side.change.functions:
            return share
        edits = LawEdits(side, side.change.functions[law.id])
        others = [test for test in judged if earlier not in test.row.laws]
        failing = {t.row: t for t in others if t.fate in (Fate.FAILS, Fate.DOES_NOT_RUN)}
        own += [t for t in others if t.row not in failing and edits.are_named_by(t.row)]
        try:
            broken = edits.broken(list(failing), tests, Reruns(side, self._sandbox, suite))
        except (OutOfTime, UnusableInput):
            return share._replace(unfinished="the budget ran out")
        return share._replace(tests=[*own, *(failing[row] for row in broken)])

    def _with_lost_misfits(self, test: Judged) -> Judged:
        """Count it as a failure if the change removed a function together with its checks."""
        side, row = self._side, test.row
        edit = self._edited.get(self._written_as(row)) if test.fate is Fate.MISFIT else None
        if edit is None:
            return test
        if edit.now is not None:
            path, steps = edit.now
            old = [t for t in side.picker.defined(side.tree, edit.path) if t.steps == edit.steps]
            new = [t for t in side.picker.defined(side.head, path) if t.steps == steps]
            if old and new and len(new[0].span) >= len(old[0].span) and not new[0].disabled:
                return test
        return test._replace(fate=Fate.FAILS)

    def _written_as(self, row: Row) -> tuple[str, tuple[str, ...]]:
        """Give the file and steps of a row's definition, which a subclass may have inherited."""
        side = self._side
        defined = side.picker.defined(side.tree, row.source)
        own = [test.steps for test in defined if test.steps[-1:] == row.steps[-1:]]
        return row.source or row.file, row.steps if row.steps in own or not own else own[0]

    def _result(
        self, law: Law, shares: Sequence[_Share], no_runner: Sequence[str], idle: Sequence[str]
    ) -> ProofResult:
        tests = _without_parents({t.row.key: t for share in shares for t in share.tests})
        failed = [test for test in tests if test.fate in _REFUTING]
        passed = sum(test.fate is Fate.PASSES for test in tests)
        incomplete = _why_incomplete(shares, tests, no_runner)
        if idle and not incomplete:
            incomplete = Incomplete(
                f"the base's version of {some(idle)} did not run",
                "Give `prove` the variables that the test needs, or its suite the right `args`.",
            )
        total = passed + len(failed)
        figures = {"tests": total, "failed": len(failed)}
        if any(share.unfinished for share in shares):
            figures[UNFINISHED] = 1
        summary = _summary(passed, total, is_incomplete=bool(incomplete), has_run=bool(shares))
        findings: tuple[ProofFinding, ...] = ()
        if failed:
            suite = next(share.suite for share in shares if failed[0] in share.tests)
            findings = (self._finding(law, failed, suite),)
        return ProofResult(summary, findings, incomplete, figures=figures)

    def _finding(self, law: Law, failed: Sequence[Judged], suite: Suite) -> ProofFinding:
        names, is_one = some([code(test.row.id) for test in failed]), len(failed) == 1
        old = f"The base's {'version' if is_one else 'versions'} of {names}"
        fails = "fails" if is_one else "fail"
        message = f"{old} {fails} on the new code, so the change breaks {law.id}."
        action = "Restore the old behaviour and its test."
        if all(test.fate is Fate.FAILED_BEFORE for test in failed):
            message = (
                f"{old} {fails} on the old and the new code. The run passes only because the "
                f"change edits the tests of {law.id}."
            )
            action = "Restore the test, and make the code pass it."
        elif all(test.fate is Fate.DOES_NOT_RUN for test in failed):
            message = f"{old} guarded {law.id}, and can no longer run on the new code."
            action = "Undo the edit that causes the test to be skipped."
        detail = [f"{test.row.id}: {_gist(test, suite)}" for test in failed[:_MOST_SHOWN]]
        edits = dict.fromkeys(edit_key(*self._written_as(test.row)) for test in failed)
        place = self._place(law, failed[0].row)
        return ProofFinding.at(message, action, place, "\n".join(detail), edits=tuple(edits))

    def _place(self, law: Law, row: Row) -> Place:
        """Point at the law's first changed line; else at the test's file, or at the law."""
        change = self._side.change
        for function in change.functions.get(law.id, ()):
            if file := change.files.get(function.path):
                lines = [n for n in (*file.lines, *file.cuts) if n in function.lines]
                return Place(function.path, min(lines, default=function.lines.start or None))
        return Place(row.file) if self._side.head.has(row.file) else law.place


def _without_parents(tests: Mapping[RowKey, Judged]) -> list[Judged]:
    """Leave out a Go test that only repeats the result of its subtests."""
    parents = {(test.row.id.rpartition("/")[0], test.fate) for test in tests.values()}
    return [test for test in tests.values() if (test.row.id, test.fate) not in parents]


def _why_incomplete(
    shares: Sequence[_Share], tests: Sequence[Judged], no_runner: Sequence[str]
) -> Incomplete | None:
    for share in shares:
        if share.unfinished:
            return unfinished(share.unfinished).incomplete
    for share in shares:
        if share.unrunnable:
            return Incomplete(
                f"the base's tests in suite {code(share.suite.name)} could not be run: "
                f"{share.unrunnable}",
                "Describe how the tests run under `suites` in the manifest.",
            )
    if no_runner:
        return Incomplete(
            f"no supported test runner can run {some([code(path) for path in no_runner])}",
            "Give those files a suite with a `run` command in the manifest.",
        )
    for fate, (what, action) in _DOUBTS.items():
        if names := [code(test.row.id) for test in tests if test.fate is fate]:
            others = f" and {count(len(names) - 1, 'other test')}" if names[1:] else ""
            return Incomplete(f"the base's version of {names[0]}{others} {what}", action)
    return None


def _gist(test: Judged, suite: Suite) -> str:
    """Find the line of a failure that says most."""
    if test.fate is Fate.DOES_NOT_RUN:
        return "it is skipped, or not run"
    lines = [line.strip() for line in test.failure.split("\n")]
    misfits = filter(misfit_pattern(suite).search, lines)
    errors = (line[1:].strip() for line in lines if line.startswith("E "))
    others = (
        line
        for line in lines
        if line.lower() not in _SAYS_NOTHING and not line.startswith(("=== ", "--- ", "FAIL", "# "))
    )
    gist = next(errors, None) or next(misfits, None) or next(others, "it failed")
    return shorten(f"{gist} {next(others, '')}" if gist.endswith(":") else gist, _WIDTH)


def _summary(passed: int, total: int, *, is_incomplete: bool, has_run: bool) -> str:
    if total:
        verb = "passes" if total == 1 else "pass"
        return f"{passed:,} of {count(total, 'test')} of the base still {verb}"
    if is_incomplete:
        return "none of the base's tests could be compared"
    if has_run:
        return "the change breaks no test of the base that guards it"
    return NO_TEST_EDITED
