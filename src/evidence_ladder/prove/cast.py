"""From a law's linked tests to what a runner can be asked to run."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from evidence_ladder.collect.locate import Locator
from evidence_ladder.judge.addresses import address_of, bare_name
from evidence_ladder.judge.merge import TestClass
from evidence_ladder.judge.proofs import tests_that_ran
from evidence_ladder.model.code import LawCode
from evidence_ladder.model.laws import Law, Runner, Suite
from evidence_ladder.model.links import LinkedTest, Links
from evidence_ladder.model.proofs import Doubt
from evidence_ladder.model.results import Outcome, TestResult, TestSuite
from evidence_ladder.model.rules import Place
from evidence_ladder.model.source import ANY_TEXT
from evidence_ladder.model.verdict import Status
from evidence_ladder.model.words import code, some
from evidence_ladder.project.worktree import WorkTree
from evidence_ladder.prove.workshop import Batch
from evidence_ladder.sources import read_tests
from evidence_ladder.suites.infer import suite_for
from evidence_ladder.suites.job import Pick


class Member(NamedTuple):
    """One definition of a test, with all its parameters."""

    suite: Suite
    pick: Pick
    test: LinkedTest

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
    picks: dict[Suite, dict[Pick, None]] = {}
    for member in members:
        picks.setdefault(member.suite, {})[member.pick] = None
    return [Batch(suite, tuple(picks[suite])) for suite in picks]


def cannot_run(tests: Sequence[LinkedTest]) -> Doubt | None:
    if not tests:
        return None
    return Doubt(
        f"{some([code(test.id) for test in tests])} cannot be run alone",
        "Give its file to a suite with a `runner`: pytest, vitest, jest, go or fiveam.",
    )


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
        for test in sorted(tests, key=lambda test: test.level):
            if member := self._member(test):
                members.setdefault(member.pick, member)
            else:
                unrunnable.append(test)
        return Cast(tuple(members.values()), tuple(unrunnable))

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
        if suite.runner is Runner.PYTEST:
            scopes = address_of(TestClass(file, test.classname, (), {})).scopes
            return Member(suite, Pick(file, scopes, bare_name(test.name)), test)
        return Member(suite, self._pick(test, test.place, suite), test)

    def _pick(self, test: LinkedTest, place: Place, suite: Suite) -> Pick:
        defined = [one for one in self._source(place.file).tests if one.line == place.line]
        if len(defined) == 1 and suite.runner is not Runner.GO:
            steps = [*(scope.name for scope in defined[0].scopes), defined[0].name]
            # A scope that is known only at run time may be several, or none.
            joined = re.sub(f"(^|\n){ANY_TEXT}\n", f"\\1{ANY_TEXT}", "\n".join(steps))
            *scopes, name = joined.split("\n") if ANY_TEXT in steps[:-1] else steps
        else:
            *scopes, name = test.name.strip().split("/" if suite.runner is Runner.GO else " > ")
        return Pick(place.file, tuple(scopes), name)

    def _suite_of(self, path: str) -> Suite | None:
        suite = suite_for(self._tree, self._suites, path)
        if suite and suite not in self._suites:
            return suite._replace(safe=self._side_by_side and not self._suites)
        return suite
