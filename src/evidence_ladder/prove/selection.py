"""From a law's linked tests to what a runner can be asked to run."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from evidence_ladder.languages import read_tests
from evidence_ladder.languages.naming import bare_name
from evidence_ladder.linking.ids import IdIndex
from evidence_ladder.linking.locate import Locator
from evidence_ladder.linking.merge import TestClass
from evidence_ladder.linking.selectors import fits_pieces
from evidence_ladder.model.findings import Place
from evidence_ladder.model.law_code import LawCode
from evidence_ladder.model.laws import Law, Runner, Suite
from evidence_ladder.model.links import Link, LinkedTest, Links
from evidence_ladder.model.proofs import Incomplete
from evidence_ladder.model.results import Outcome, TestResult, TestSuite
from evidence_ladder.model.source import ANY_TEXT
from evidence_ladder.model.verdict import Status
from evidence_ladder.model.words import code, some
from evidence_ladder.prove.sandbox import Batch
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.rules.proofs import tests_that_ran
from evidence_ladder.runners.detect import suite_for
from evidence_ladder.runners.job import Pick


class Member(NamedTuple):
    """One definition of a test, with the parameters that are linked."""

    suite: Suite
    pick: Pick
    test: LinkedTest
    beside: frozenset[tuple[str, ...]] = frozenset()  # in a script, the names of its file's tests

    @property
    def title(self) -> str:
        return code(" > ".join(self.pick.names).replace(ANY_TEXT, "…"))

    @property
    def alone(self) -> Batch:
        return Batch(self.suite, (self.pick,))


class Cast(NamedTuple):
    """The tests of one law, the lowest level first."""

    members: tuple[Member, ...] = ()
    unrunnable: tuple[LinkedTest, ...] = ()


class Case(NamedTuple):
    """All that a proof is told of one law."""

    law: Law
    code: LawCode
    cast: Cast


def batches(members: Iterable[Member]) -> list[Batch]:
    by_suite: dict[Suite, list[Member]] = {}
    for member in members:
        by_suite.setdefault(member.suite, []).append(member)
    picks: dict[tuple[Suite, str], dict[Pick, None]] = {}
    for suite, own in by_suite.items():
        by_file = _would_run_others(own)
        for member in own:
            picks.setdefault((suite, member.pick.file * by_file), {})[member.pick] = None
    return [Batch(suite, tuple(wanted)) for (suite, _), wanted in picks.items()]


def _would_run_others(members: Sequence[Member]) -> bool:
    """Vitest and Jest apply one list of names to every file."""
    names = {member.pick.names for member in members}
    picked = {(member.pick.file, member.pick.names) for member in members}
    files = {member.pick.file: member.beside for member in members if member.beside}
    return (len(files) > 1 and any(ANY_TEXT in "".join(one) for one in names)) or any(
        (file, one) not in picked for file, beside in files.items() for one in beside & names
    )


def cannot_run(tests: Sequence[LinkedTest]) -> Incomplete | None:
    if not tests:
        return None
    return Incomplete(
        f"{some([code(test.id) for test in tests])} cannot be run alone",
        "Give its file to a suite with a `runner`: pytest, vitest, jest, go or fiveam.",
    )


def _may_be_one_case(test: LinkedTest, law: str) -> bool:
    """Whether the link may be to these parameters alone, and not to the test's definition."""
    parameters = test.name.removeprefix(bare_name(test.name))
    return bool(parameters) and (
        test.link in (Link.PROPERTY, Link.SELECTOR)
        or bool(IdIndex([law]).in_name(parameters).known)
    )


def _lookalikes(pick: Pick, beside: Iterable[tuple[str, ...]]) -> tuple[tuple[str, ...], ...]:
    """`it.each(…)("age %i")` is run as "age *", which "age limits" fits too."""
    pieces = " ".join(pick.names).split(ANY_TEXT)
    plain = (one for one in beside if pieces[1:] and ANY_TEXT not in "".join(one))
    return tuple(sorted(one for one in plain if fits_pieces(pieces, " ".join(one))))


class Casting:
    """`side_by_side`: suites that the manifest does not name are taken to be safe."""

    def __init__(self, tree: WorkTree, suites: Sequence[Suite], side_by_side: bool) -> None:
        self._tree, self._suites, self._side_by_side = tree, suites, side_by_side
        self._locate = Locator(tree, tree.root, tree.paths, {})
        self._source = cache(lambda path: read_tests(path, tree.read(path)))
        self._suite = cache(self._suite_of)

    def of(self, law: str, links: Links) -> Cast:
        # The tests of a file that did not load count as not run, and must not be passed over.
        broken = {test.place.file for test in links.failed if test.place and not test.place.line}
        tests = tests_that_ran(links.by_law[law]) + [
            test
            for test in links.by_law[law]
            if test.status is Status.NOT_RUN and test.place and test.place.file in broken
        ]
        members: dict[Pick, Member] = {}
        unrunnable = []
        cases: dict[Pick, list[str]] = {}
        for test in sorted(tests, key=lambda test: test.level):
            if member := self._member(test):
                members.setdefault(member.pick, member)
                if member.suite.runner == Runner.PYTEST and _may_be_one_case(test, law):
                    cases.setdefault(member.pick, []).append(test.name)
            else:
                unrunnable.append(test)
        exact = (
            member._replace(pick=pick._replace(cases=tuple(cases.get(pick, ()))))
            for pick, member in members.items()
        )
        return Cast(tuple(exact), tuple(unrunnable))

    def _member(self, test: LinkedTest) -> Member | None:
        if test.place is None or not self._tree.has(test.place.file):
            return None
        file = test.place.file
        if file.endswith(".py") and f".{file.split('/')[-1][:-3]}." not in f".{test.classname}.":
            result = TestResult(test.classname, test.name, Outcome.PASSED, TestSuite((), 0))
            file = self._locate("", result) or file  # it is inherited, and runs from there
        suite = self._suite(file)
        if suite is None:
            return None
        if suite.runner == Runner.PYTEST:
            scopes = TestClass(file, test.classname, (), {}).address.scopes
            return Member(suite, Pick(file, scopes, bare_name(test.name)), test)
        pick = self._pick(test, test.place, suite)
        if suite.runner not in (Runner.VITEST, Runner.JEST):
            return Member(suite, pick, test)
        defined = self._source(pick.file).tests
        beside = frozenset(one.steps for one in defined)
        return Member(suite, pick._replace(lookalikes=_lookalikes(pick, beside)), test, beside)

    def _pick(self, test: LinkedTest, place: Place, suite: Suite) -> Pick:
        defined = [one for one in self._source(place.file).tests if one.line == place.line]
        if len(defined) == 1 and suite.runner != Runner.GO:
            steps = list(defined[0].steps)
            # A scope that is known only at run time may be several, or none.
            joined = re.sub(f"(^|\n){ANY_TEXT}\n", f"\\1{ANY_TEXT}", "\n".join(steps))
            *scopes, name = joined.split("\n") if ANY_TEXT in steps[:-1] else steps
        else:
            *scopes, name = test.name.strip().split("/" if suite.runner == Runner.GO else " > ")
        return Pick(place.file, tuple(scopes), name)

    def _suite_of(self, path: str) -> Suite | None:
        suite = suite_for(self._tree, self._suites, path)
        if suite and suite not in self._suites:
            return suite._replace(safe=self._side_by_side and not self._suites)
        return suite
