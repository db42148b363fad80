"""From tests to laws, in two steps: the reports tell which sources are worth reading."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from evidence_ladder.linking.addresses import address_of, bare_name, is_named_by_title
from evidence_ladder.linking.claims import Claim, level_of
from evidence_ladder.linking.definitions import Catalog, Definition, Unrun, unrun_tests
from evidence_ladder.linking.ids import IdIndex
from evidence_ladder.linking.merge import MergedTest, TestClass, count_tests, stands_for_a_file
from evidence_ladder.linking.selectors import Group, Picked, Selection, respellings, selectors_of
from evidence_ladder.model.findings import Place
from evidence_ladder.model.laws import Level, Manifest
from evidence_ladder.model.links import FailedTest, Link, LinkedTest, Links, Mention
from evidence_ladder.model.results import FAILING, Outcome
from evidence_ladder.model.source import TestSource
from evidence_ladder.model.verdict import STATUS_RANKS, Status

_STATUSES = {
    Outcome.PASSED: Status.MET,
    Outcome.FAILED: Status.FAILED,
    Outcome.ERRORED: Status.FAILED,
    Outcome.FLAKY: Status.FLAKY,
    Outcome.SKIPPED: Status.SKIPPED,
}


class _Subject(NamedTuple):
    """A test, whether it ran or not."""

    id: str
    group: Group
    name: str
    status: Status
    file: str
    picked: Sequence[Picked]
    reports: tuple[str, ...] = ()
    skip_reason: str = ""


class Linker:
    """`report_levels` has the level that was stated for each report, if one was."""

    def __init__(
        self,
        manifest: Manifest,
        ids: IdIndex,
        classes: Sequence[TestClass],
        report_levels: Mapping[str, Level | None],
    ) -> None:
        self._manifest, self._ids, self._classes = manifest, ids, classes
        self._report_levels = report_levels
        self._groups = [Group(address_of(one), one.classname, one.tests) for one in classes]
        self._selection = Selection(manifest, self._groups)
        self._suite_claims: dict[tuple[str, ...], Claim] = {}
        self._notable = [self._notable_names(number) for number in range(len(classes))]
        self._by_law: dict[str, list[LinkedTest]] = {law.id: [] for law in manifest.laws}
        self._unknown: dict[str, list[Mention]] = {}
        self._failed: list[FailedTest] = []
        self._ran: set[int] = set()
        self._unexplained: set[str] = set()
        self._ids_taken: set[str] = set()

    def wanted(self) -> dict[str, set[str] | None]:
        """For each file, the tests whose definitions matter whatever they say. None: all."""
        wanted: dict[str, set[str] | None] = {}
        for tests, notable in zip(self._classes, self._notable, strict=True):
            names = wanted.setdefault(tests.file, set()) if tests.file and notable else None
            if notable is tests.tests:
                wanted[tests.file] = None
            elif names is not None:
                names.update(map(bare_name, notable))
        return wanted

    def link(self, sources: Mapping[str, TestSource]) -> Links:
        catalog = Catalog(sources)
        for number in range(len(self._classes)):
            self._link_class(number, catalog)
        unrun = unrun_tests(catalog, self._ran, self._unexplained)
        selection = Selection(self._manifest, [test.group for test in unrun])
        self._link_unrun(unrun, selection)
        used = self._selection.used | selection.used
        stale = [one.selector for one in selectors_of(self._manifest) if one.selector not in used]
        return Links(
            count_tests(test for tests in self._classes for test in tests.tests.values()),
            {law: sorted(tests, key=lambda test: test.id) for law, tests in self._by_law.items()},
            sorted(self._failed, key=lambda test: test.id),
            self._unknown,
            respellings(stale, self._groups),
            {path: source.unread for path, source in sources.items() if source.unread},
        )

    def _notable_names(self, number: int) -> Iterable[str]:
        """The tests that the reports alone give a reason to look at. Most give none."""
        tests = self._classes[number]
        mentions = self._ids.mentions
        if mentions(tests.classname) and self._class_claim(tests).laws:
            return tests.tests
        selected = number in self._selection.for_laws
        suite, suite_links = None, False
        notable = []
        for name, test in tests.tests.items():
            result = test.result
            if result.suite is not suite:
                suite = result.suite
                suite_links = bool(self._suite_claim(tests, test).laws)
            if (
                result.properties
                or mentions(name)
                or result.outcome in FAILING
                or suite_links
                or (selected and self._selection.of(number, name))
            ):
                notable.append(name)
        return notable

    def _class_claim(self, tests: TestClass) -> Claim:
        claim = Claim(self._ids)
        if not is_named_by_title(tests):
            claim.add_scope_name(tests.classname, lisp=_is_lisp(next(iter(tests.tests.values()))))
        return claim

    def _suite_claim(self, tests: TestClass, test: MergedTest) -> Claim:
        # jest-junit names a file's suite after its first `describe`, whatever else it holds.
        names = () if is_named_by_title(tests) else test.result.suite.names
        if names not in self._suite_claims:
            claim = self._suite_claims[names] = Claim(self._ids)
            for name in names:
                claim.add_scope_name(name, lisp=_is_lisp(test))
        return self._suite_claims[names]

    def _link_class(self, number: int, catalog: Catalog) -> None:
        tests, group, notable = self._classes[number], self._groups[number], self._notable[number]
        defined = catalog.may_define(tests)
        if not (defined or notable):
            return
        shared = self._class_claim(tests)
        is_notable = set(notable).__contains__
        found = catalog.find_each(tests, group.address.scopes) if defined else {}
        for name in tests.tests if defined else notable:
            definitions = found.get(name, [])
            if not definitions:
                self._unexplained.add(tests.file)
            if definitions or is_notable(name):
                self._link_test(number, tests.tests[name], shared, definitions)

    def _link_test(
        self, number: int, test: MergedTest, shared: Claim, definitions: list[Definition]
    ) -> None:
        tests, result = self._classes[number], test.result
        claim = shared.copy()
        claim.add_claim(self._suite_claim(tests, test))
        claim.add_name(result.name, lisp=_is_lisp(test))
        claim.add_properties(result.properties)
        file = "" if tests.file.endswith("/") else tests.file
        subject = _Subject(
            self._unique(test.id, file),
            self._groups[number],
            result.name,
            _STATUSES[result.outcome],
            file,
            self._selection.of(number, result.name),
            test.reports,
            result.skip_reason,
        )
        readings = [self._read(subject, claim.copy(), one) for one in definitions]
        found = _agreed(readings or [self._read(subject, claim, None)], test.runs)
        if not 0 < test.runs < len(definitions):
            self._ran.update(map(id, definitions))
        if subject.status is Status.FAILED or not stands_for_a_file(result):
            for law, linked in found.items():
                self._by_law[law].append(linked)
        if subject.status is Status.FAILED:
            place = _place(file, definitions[0] if len(definitions) == 1 else None)
            errored = result.outcome is Outcome.ERRORED
            self._failed.append(
                FailedTest(subject.id, test.reports[0], errored, result.failure, place, (*found,))
            )

    def _link_unrun(self, unrun: Sequence[Unrun], selection: Selection) -> None:
        # pytest reports a module that was skipped as a whole as one case with no class.
        skipped_files = {
            tests.file
            for tests in self._classes
            if not tests.classname and tests.file.endswith(".py")
            if all(test.outcome is Outcome.SKIPPED for test in tests.tests.values())
        }
        unplaced: dict[str, str] = {}  # by law, the names of its tests with no known definition
        for number, test in enumerate(unrun):
            path = test.address.path
            claim = Claim(self._ids)
            claim.add_scope_name(test.classname)
            claim.add_name(test.name)
            status = Status.SKIPPED if path in skipped_files else Status.NOT_RUN
            picked = selection.of(number, test.name)
            name = self._unique(f"{test.classname}::{test.name}", path)
            subject = _Subject(name, test.group, test.name, status, path, picked)
            for law, linked in self._read(subject, claim, test.definition).items():
                if law not in unplaced:
                    ran = (one for one in self._by_law[law] if not one.place)
                    unplaced[law] = "\n".join(one.name for one in ran)
                if test.definition.test.name not in unplaced[law]:
                    self._by_law[law].append(linked)

    def _read(
        self, subject: _Subject, claim: Claim, definition: Definition | None
    ) -> dict[str, LinkedTest]:
        status, span = subject.status, None
        if definition:
            claim.add_definition(definition)
            span = definition.test.span
            if status is Status.MET and (definition.test.disabled or definition.test.hollow):
                status = Status.SKIPPED if definition.test.disabled else Status.HOLLOW
        place = _place(subject.file, definition)
        for unknown in dict.fromkeys(claim.unknown) if subject.reports else ():
            self._unknown.setdefault(unknown, []).append(Mention(subject.id, place))
        by_levels, violations = [], set()
        for selector, law in subject.picked:
            if law:
                claim.laws.setdefault(law, Link.SELECTOR)
                claim.levels += (selector.level,) if selector.level else ()
                violations.update([law] if selector.violation else [])
            elif selector.level:
                by_levels.append(selector.level)
        if not claim.laws:
            return {}
        path = definition.home.path if definition else subject.group.address.path
        level = level_of(claim.levels, path, subject.reports, self._report_levels, by_levels)
        return {
            law: LinkedTest(
                subject.id,
                subject.group.classname,
                subject.name,
                status,
                link,
                *level,
                claim.violation or law in violations,
                place,
                span,
                subject.skip_reason,
                bool(definition and definition.test.expects_error),
            )
            for law, link in claim.laws.items()
        }

    def _unique(self, test_id: str, file: str) -> str:
        """Tests in two files or two `describe`s may share their class and name."""
        unique, tries = test_id, 1
        while unique in self._ids_taken:
            unique = f"{test_id} ({file})" if file and tries == 1 else f"{test_id} ({tries + 1})"
            tries += 1
        self._ids_taken.add(unique)
        return unique


def _agreed(readings: list[dict[str, LinkedTest]], runs: int) -> dict[str, LinkedTest]:
    """One result may fit several definitions. Unless all of them ran, take what all support."""
    if len(readings) == 1:
        return readings[0]
    by_law: dict[str, list[LinkedTest]] = {}
    for reading in readings:
        for law, linked in reading.items():
            by_law.setdefault(law, []).append(linked)
    if not 0 < runs < len(readings):
        return {
            law: min(tests, key=lambda t: STATUS_RANKS[t.status]) for law, tests in by_law.items()
        }
    return {
        law: max(tests, key=lambda test: STATUS_RANKS[test.status])._replace(
            level=min(test.level for test in tests),
            violation=all(test.violation for test in tests),
        )
        for law, tests in by_law.items()
        if len(tests) == len(readings)
    }


def _place(file: str, definition: Definition | None) -> Place | None:
    if definition:
        return Place(definition.source.path, definition.test.line)
    return Place(file) if file else None


def _is_lisp(test: MergedTest) -> bool:
    names = test.result.suite.names
    return bool(names) and names[0].startswith("fiveam")
