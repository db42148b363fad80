"""`prove red`: a law's new tests fail on the base's code."""

import re
from collections.abc import Mapping, Sequence

from evidence_ladder.languages import read_tests
from evidence_ladder.languages.kinds import Kind, kind_of
from evidence_ladder.model.change import Change
from evidence_ladder.model.proofs import Incomplete, ProofFinding, ProofResult
from evidence_ladder.model.tree import Tree
from evidence_ladder.model.words import count
from evidence_ladder.prove.deferred_imports import with_lenient_imports
from evidence_ladder.prove.sandbox import Batch, Sandbox, patience, require_green, went_red
from evidence_ladder.prove.selection import Case, Member, batches, cannot_run
from evidence_ladder.repo.commits import StoredTree
from evidence_ladder.rules.changes import is_changed
from evidence_ladder.runners.attempt import Attempt

_SUPPORT = re.compile(r"(?:^|[/_.-])(?:testing|helper|factorie|fixture|fake|mock|stub)s?[/_.-]")
_Name = tuple[str, ...]


def prove_red(
    cases: Sequence[Case], change: Change, base: StoredTree, tree: Tree, sandbox: Sandbox
) -> dict[str, ProofResult]:
    """`cases` are the laws whose code the change touched."""
    old_code = _old_code(change, base, {path for case in cases for path in case.code.files})
    cases = [_changed_tests(case, change, old_code) for case in cases]
    members = [member for case in cases for member in case.cast.members]

    def as_it_is(batch: Batch) -> float:
        with sandbox.turn(batch.suite) as copy:
            job = sandbox.job(batch, copy)._replace(stop_early=True)
            attempt = sandbox.attempt(job, one_of_many=True)
        require_green(attempt, batch, "The change's tests", "on its own code")
        return attempt.seconds

    seconds = sandbox.each("Running the change's tests", batches(members), as_it_is)

    def on_the_base(batch: Batch) -> Attempt:
        """Alone, since a file that does not load stops some runners before any test."""
        file = batch.picks[0].file
        lenient = {file: with_lenient_imports(tree.read(file))} if file.endswith(".py") else {}
        with sandbox.turn(batch.suite, {**old_code, **lenient}) as copy:
            suite = batch.suite._replace(timeout=patience(max(seconds)))
            job = sandbox.job(batch._replace(suite=suite), copy)._replace(stop_early=True)
            return sandbox.attempt(job, one_of_many=True)

    singles = list(dict.fromkeys(member.alone for member in members))
    attempts = sandbox.each("Running them on the base's code", singles, on_the_base)
    by_test = dict(zip(singles, attempts, strict=True))
    earlier = _Earlier(change, base, tree)
    return {case.law.id: _result(case, by_test, earlier) for case in cases}


def _old_code(change: Change, base: StoredTree, named: set[str]) -> dict[str, bytes | None]:
    """The tests, their support and the runner's configuration stay as they are now."""
    renamed = [file.old_path for file in change.files.values() if file.old_path]
    paths = [
        path
        for path in dict.fromkeys([*change.files, *renamed, *change.deleted])
        if path in named or (kind_of(path) is Kind.CODE and not _is_new_support(path, change))
    ]
    base.load(paths)
    return {path: base.read(path) if base.has(path) else None for path in paths}


def _is_new_support(path: str, change: Change) -> bool:
    file = change.files.get(path)
    return bool(file and not file.old_path and _SUPPORT.search(path))


def _changed_tests(case: Case, change: Change, old_code: Mapping[str, object]) -> Case:
    changed = [member for member in case.cast.members if is_changed(member.test, change)]
    # A test that is written among the code would go back with it.
    unrunnable = [member.test for member in changed if member.pick.file in old_code]
    unrunnable += [t for t in case.cast.unrunnable if not t.place or is_changed(t, change)]
    members = tuple(member for member in changed if member.pick.file not in old_code)
    return case._replace(cast=case.cast._replace(members=members, unrunnable=tuple(unrunnable)))


class _Earlier:
    """Tells a new test from one that was edited, or moved from another file."""

    def __init__(self, change: Change, base: StoredTree, tree: Tree) -> None:
        self._tree = tree
        olds = {path: file.old_path for path, file in change.files.items()}
        olds |= {path: path for path in change.deleted}
        self._before = {
            path: set(_names(base, old).values())
            for path, old in olds.items()
            if old and kind_of(path) is Kind.TEST
        }
        self._moved = {
            name
            for path, names in self._before.items()
            for name in names - set(_names(tree, path).values())
        }

    def has(self, member: Member) -> bool:
        place = member.test.place
        if place is None or member.test.span is None:
            return False
        name = _names(self._tree, place.file).get(place.line)
        return name in self._before.get(place.file, ()) or name in self._moved


def _names(tree: Tree, path: str) -> dict[int | None, _Name]:
    tests = read_tests(path, tree.read(path)).tests if tree.has(path) else ()
    return {test.line: test.steps for test in tests}


def _result(case: Case, attempts: Mapping[Batch, Attempt], earlier: _Earlier) -> ProofResult:
    red, findings, incomplete = 0, [], cannot_run(case.cast.unrunnable)
    for member in case.cast.members:
        attempt = attempts[member.alone]
        if went_red(attempt):
            red += 1
        elif earlier.has(member):
            continue  # an edit need not make an old test fail
        elif attempt.ran_nothing:
            incomplete = Incomplete(
                f"{member.title} is skipped on the base's code",
                "Let the test fail where what it needs is missing.",
            )
        elif member.test.span is None:
            incomplete = Incomplete(
                f"{member.title} passes on the base's code, and may or may not be new",
                "Put the change's new tests in a file of their own, or see each fail with "
                "`evidence-ladder tdd red`.",
            )
        else:
            findings.append(_never_red(case, member))
    total = red + len(findings)
    if not total and not incomplete:
        return ProofResult.nothing_to_prove("the change adds no test of it")
    summary = f"{red:,} of {count(total, 'new test')} failed on the base"
    return ProofResult(summary, tuple(findings), incomplete, figures={"tests": total, "red": red})


def _never_red(case: Case, member: Member) -> ProofFinding:
    return ProofFinding(
        f"{member.title} is a new test of {case.law.id}, and passes on the base's code too.",
        "Make it assert what the change brings. If it only pins down what the code did before, "
        "add it in a change of its own.",
        member.test.place,
    )
