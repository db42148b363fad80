"""From tests to laws, in two steps: the reports tell which sources are worth reading."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from evidence_ladder.languages.naming import without_parameters
from evidence_ladder.linking.claims import Claim, Levels
from evidence_ladder.linking.definitions import Catalog, TestDefinition, runs_of
from evidence_ladder.linking.ids import IdIndex
from evidence_ladder.linking.locate import stands_for_a_file
from evidence_ladder.linking.merge import MergedTest, TestClass, count_tests
from evidence_ladder.linking.selectors import (
    Group,
    Picked,
    SelectorPicks,
    needs_parameters,
    respellings,
    selectors_of,
)
from evidence_ladder.model.laws import Level, Manifest, Selector
from evidence_ladder.model.links import (
    STATUS_RANKS,
    FailedTest,
    LinkedTest,
    Links,
    Status,
    UnknownId,
)
from evidence_ladder.model.place import Place
from evidence_ladder.model.results import FAILING, Outcome, TestResult
from evidence_ladder.model.source import Judgement, TestSource
from evidence_ladder.snapshot import Snapshot

if TYPE_CHECKING:
    from evidence_ladder.linking.scenarios import Scenarios, Written

IsDeleted = Callable[[TestClass, MergedTest, Sequence[TestDefinition]], bool]
_ByLaw = list[tuple[str, LinkedTest]]

_SWITCHED_OFF = "the report is old: its source is commented out, or no longer marked as a test"
_UNJUDGED = Judgement()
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
    classname: str
    name: str
    status: Status
    file: str
    path: str  # its file, or what its class's name says of that
    picked: Sequence[Picked] = ()  # by the names in its report
    reports: tuple[str, ...] = ()
    skip_reason: str = ""
    skip_lines: tuple[int, ...] = ()
    scenario: Place | None = None  # in a feature file


def written_tests(
    manifest: Manifest, ids: IdIndex, sources: Mapping[str, TestSource]
) -> Mapping[str, Sequence[LinkedTest]]:
    """Return each law's tests as the sources alone link them, with no report."""
    return Linker(manifest, ids, (), {}).by_law(sources)


class Linker:
    """`report_levels` has the level that was stated for each report, if one was.

    Only with a `snapshot` are imports followed, and the bodies of the linked tests judged.
    """

    def __init__(
        self,
        manifest: Manifest,
        ids: IdIndex,
        classes: Sequence[TestClass],
        report_levels: Mapping[str, Level | None],
        is_deleted: IsDeleted | None = None,
        snapshot: Snapshot | None = None,
        scenarios: "Scenarios | None" = None,
    ) -> None:
        self._snapshot = snapshot
        self._scenarios = [scenarios.of(tests) for tests in classes] if scenarios else []
        self._laws_with_code = {law.id for law in manifest.laws if law.files}
        self._unread: dict[str, str] = {}
        self._manifest, self._ids, self._classes = manifest, ids, classes
        self._levels, self._is_deleted = Levels(report_levels), is_deleted
        self._groups = [Group(group.address, group.classname, group.tests) for group in classes]
        self._selection = SelectorPicks(manifest, self._groups)
        self._claims_around: dict[tuple[str, ...], Claim] = {}
        self._notable = [self._notable_names(number) for number in range(len(classes))]
        self._picked: dict[int, list[Picked]] = {}  # by the `id` of a definition
        self._used: set[Selector] = set()
        self._by_law: dict[str, list[LinkedTest]] = {law.id: [] for law in manifest.laws}
        self._unknown: dict[str, list[UnknownId]] = {}
        self._failed: list[FailedTest] = []
        self._ran: list[TestDefinition] = []
        self._unexplained: set[str] = set()
        self._ids_taken: set[str] = set()

    def wanted(self) -> dict[str, str]:
        """The files whose definitions matter whatever they say, each with the names that do."""
        heads = {
            selector.text.partition("::")[0]
            for law in self._manifest.laws
            for selector in law.tests
        }
        names: dict[str, list[str]] = {}
        for tests, notable in zip(self._classes, self._notable, strict=True):
            if notable or tests.classname in heads:
                names.setdefault(tests.file, []).extend(notable)
        return {file: "\n".join(each) for file, each in names.items()}

    def by_law(
        self, sources: Mapping[str, TestSource], with_unrun: bool = True
    ) -> dict[str, list[LinkedTest]]:
        catalog = Catalog(sources, self._snapshot)
        self._picked = catalog.picks(self._manifest)
        for number in range(len(self._classes)):
            self._link_class(number, catalog)
        if with_unrun:
            self._link_unrun(catalog.unrun(self._ran, self._unexplained))
        return {law: sorted(tests, key=lambda test: test.id) for law, tests in self._by_law.items()}

    def link(self, sources: Mapping[str, TestSource], with_unrun: bool = True) -> Links:
        by_law = self.by_law(sources, with_unrun)
        stale = [
            selector
            for selector, law in selectors_of(self._manifest)
            if selector not in self._used and (law or selector not in self._selection.used)
        ]
        return Links(
            count_tests(chain.from_iterable(tests.tests.values() for tests in self._classes)),
            by_law,
            sorted(self._failed, key=lambda test: test.id),
            self._unknown,
            respellings(stale, self._groups),
            self._unread | {path: file.unread for path, file in sources.items() if file.unread},
        )

    def _notable_names(self, number: int) -> Collection[str]:
        """Return the tests that the reports alone give a reason to look at. Most give none."""
        tests = self._classes[number]
        notable = self._ids.mentioning(tests.tests)
        if number in self._selection.for_laws:
            notable.update(name for name in tests.tests if self._selection.of(number, name))
        notable.update(name for name, found in self._scenarios_of(number).items() if found.tags)
        suite, is_linked = None, False
        for name, (result, _, _) in tests.tests.items():
            if result.suite is not suite:
                suite = result.suite
                is_linked = bool(self._claim_around(tests, suite.names).laws)
            if is_linked or result.properties or result.outcome in FAILING:
                notable.add(name)
        return notable

    def _claim_around(self, tests: TestClass, suites: tuple[str, ...]) -> Claim:
        """Return what the names of a test's suites and class say. Copy it before adding to it."""
        names = (*suites, tests.classname)
        if tests.is_named_by_title:  # jest-junit names a file's suite after its first `describe`
            names = ()
        elif "[" not in tests.classname and not self._ids.mentions(tests.classname):
            names = suites
        if names not in self._claims_around:
            claim = self._claims_around[names] = Claim(self._ids)
            for name in names:
                claim.add_scope_name(name, lisp=_is_fiveam(suites))
        return self._claims_around[names]

    def _scenarios_of(self, number: int) -> "Mapping[str, Written]":
        return self._scenarios[number] if self._scenarios else {}

    def _link_class(self, number: int, catalog: Catalog) -> None:
        tests, notable = self._classes[number], self._notable[number]
        found = catalog.find_each(tests)
        runs = runs_of(tests, found) if found else {}
        for name, definitions in found.items():
            if not definitions:
                self._unexplained.add(tests.file)
            elif not 0 < runs.get(name, 0) < len(definitions):
                self._ran += definitions
        for name in tests.tests if found else sorted(notable):
            test, definitions = tests.tests[name], found.get(name, [])
            if name in notable or any(self._may_link(tests, test, known) for known in definitions):
                subject = self._subject(number, test)
                is_off = not definitions and catalog.is_switched_off(tests.file, name)
                if is_off and subject.status is Status.MET:
                    subject = subject._replace(status=Status.SKIPPED, skip_reason=_SWITCHED_OFF)
                self._link_test(number, test, subject, definitions, runs.get(name, 0))
            elif definitions:
                self._unique(test.id, tests.file)  # so that a twin's id is the same either way

    def _may_link(self, tests: TestClass, test: MergedTest, definition: TestDefinition) -> bool:
        if definition.is_annotated or self._picked.get(id(definition)):
            return True
        return bool(self._claim_around(tests, test.result.suite.names).unknown)

    def _subject(self, number: int, test: MergedTest) -> _Subject:
        tests, result = self._classes[number], test.result
        file = "" if tests.file.endswith("/") else tests.file
        scenario, status = self._scenarios_of(number).get(result.name), _STATUSES[result.outcome]
        if scenario and scenario.is_empty and status is Status.MET:
            status = Status.HOLLOW
        return _Subject(
            self._unique(test.id, file),
            tests.classname,
            result.name,
            status,
            file,
            self._groups[number].address.path,
            self._selection.of(number, result.name),
            test.reports,
            result.skip_reason,
            result.skip_lines,
            scenario.place if scenario else None,
        )

    def _link_test(
        self,
        number: int,
        test: MergedTest,
        subject: _Subject,
        definitions: list[TestDefinition],
        runs: int,
    ) -> None:
        tests, result = self._classes[number], test.result
        claim = self._reported_claim(number, result)
        readings = [self._read(subject, claim.copy(), definition) for definition in definitions]
        found = _agreed(readings, runs) if readings else self._read(subject, claim, None)
        if len(readings) > 1 and all(len(reading) == len(found) for reading in readings):
            # Two loops may give names alike. Whichever of them ran, the same laws are held.
            self._ran += (definition for definition in definitions if definition.is_template)
        if subject.status is Status.FAILED:
            place = _place(subject, definitions[0] if len(definitions) == 1 else None)
            errored, laws = result.outcome is Outcome.ERRORED, tuple(dict(found))
            self._failed.append(
                FailedTest(subject.id, test.reports[0], errored, result.failure, place, laws)
            )
        elif stands_for_a_file(result) or (
            found and self._is_deleted and self._is_deleted(tests, test, definitions)
        ):
            return
        for law, linked in found:
            self._by_law[law].append(linked)

    def _reported_claim(self, number: int, result: TestResult) -> Claim:
        """Return what a result's names, properties and scenario say of its laws."""
        claim = self._claim_around(self._classes[number], result.suite.names).copy()
        claim.add_ids_in(result.name, lisp=_is_fiveam(result.suite.names))
        claim.add_properties(result.properties)
        if scenario := self._scenarios_of(number).get(result.name):
            claim.add_tags(scenario.tags)
        return claim

    def _link_unrun(self, unrun: Iterable[TestDefinition]) -> None:
        # pytest reports a module that was skipped as a whole as one case with no class.
        skipped_files = {
            tests.file
            for tests in self._classes
            if not tests.classname and tests.file.endswith(".py")
            if all(test.outcome is Outcome.SKIPPED for test in tests.tests.values())
        }
        unplaced: dict[str, str] = {}  # by law, the names of its tests with no known file
        for definition in unrun:
            (path, _, _), classname, name = definition.spelling
            claim = Claim(self._ids)
            claim.add_scope_name(classname)
            claim.add_ids_in(name)
            status = Status.SKIPPED if path in skipped_files else Status.NOT_RUN
            test_id = self._unique(f"{classname}::{name}", path)
            subject = _Subject(test_id, classname, name, status, path, path)
            for law, linked in self._read(subject, claim, definition):
                if law not in unplaced:
                    unplaced[law] = "\n".join(
                        test.name for test in self._by_law[law] if not test.place
                    )
                if definition.test.name not in unplaced[law]:
                    self._by_law[law].append(linked)

    def _read(self, subject: _Subject, claim: Claim, definition: TestDefinition | None) -> _ByLaw:
        """Return what a test is to each of its laws, if it has that definition."""
        if definition:
            claim.add_definition(definition)
        else:
            claim.add_words_of(without_parameters(subject.name))
        if subject.reports:
            self._note_unknown_ids(subject, claim, definition)
        picked = self._picks(subject, definition)
        by_levels = []
        for selector, law in picked:
            self._used.add(selector)
            if law:
                claim.add_selector(law, selector.level)
            elif selector.level:
                by_levels.append(selector.level)
        if not claim.laws:
            return []
        judgement = self._judgement(definition)
        linked = self._as_evidence(subject, claim, definition, judgement, by_levels)
        return self._for_each_law(linked, claim, picked, judgement)

    def _note_unknown_ids(
        self, subject: _Subject, claim: Claim, definition: TestDefinition | None
    ) -> None:
        for unknown in dict.fromkeys(claim.unknown):
            use = UnknownId(subject.id, _place(subject, definition))
            self._unknown.setdefault(unknown, []).append(use)

    def _for_each_law(
        self, linked: LinkedTest, claim: Claim, picked: Sequence[Picked], judgement: Judgement
    ) -> _ByLaw:
        """Add what differs by law: the link, a selector's `violation`, and whether it has code."""
        violations = {law for selector, law in picked if selector.violation}
        by_law = []
        for law, link in claim.laws.items():
            test = linked
            if link is not linked.link or law in violations:
                test = linked._replace(link=link, violation=linked.violation or law in violations)
            is_off_target = judgement.is_self_contained and law in self._laws_with_code
            if is_off_target and test.status is Status.MET:
                test = test._replace(status=Status.OFF_TARGET)
            by_law.append((law, test))
        return by_law

    def _picks(self, subject: _Subject, definition: TestDefinition | None) -> Sequence[Picked]:
        """Return the selectors that pick a test, by its reported name or by its definition."""
        picked = subject.picked
        if definition is None:
            return picked
        if picked and (definition.test.parameterized or definition.is_template):
            steps = definition.steps
            picked = [pick for pick in picked if not needs_parameters(pick.selector, steps)]
        return [*picked, *self._picked.get(id(definition), ())]

    def _judgement(self, definition: TestDefinition | None) -> Judgement:
        if not (definition and self._snapshot):
            return _UNJUDGED
        path = definition.source.path
        judgement = self._snapshot.test_files.judgement(path, definition.test)
        if judgement.unread:
            self._unread.setdefault(path, judgement.unread)
        if definition.source is not definition.home or definition.ancestors:
            return judgement._replace(is_self_contained=False)  # whoever runs it may add anything
        return judgement

    def _as_evidence(
        self,
        subject: _Subject,
        claim: Claim,
        definition: TestDefinition | None,
        judgement: Judgement,
        by_levels: Collection[Level],
    ) -> LinkedTest:
        status, reason, expects_error = subject.status, subject.skip_reason, False
        if definition:
            status = definition.status(status, subject.name, subject.skip_lines, judgement)
            if status is Status.MET and definition.is_off_in(subject.classname):
                status = Status.SKIPPED
            reason = reason or definition.test.never_runs
            if status is Status.MET and definition.test.is_ignored and self._why_ignored_never_run:
                status, reason = Status.SKIPPED, self._why_ignored_never_run
            expects_error = definition.expects_error(subject.name, judgement)
            claim.seems_violation |= expects_error
        path = definition.home.path if definition else subject.path
        return LinkedTest(
            subject.id,
            subject.classname,
            subject.name,
            status,
            next(iter(claim.laws.values())),
            *self._levels.of(claim, path, subject.reports, by_levels),
            claim.violation,
            _place(subject, definition),
            definition.test.span if definition else None,
            reason,
            expects_error,
            judgement.smoke,
        )

    @cached_property
    def _why_ignored_never_run(self) -> str:
        from evidence_ladder.linking.ignored import REASON, runs_ignored_tests

        return REASON if self._snapshot and not runs_ignored_tests(self._snapshot.tree) else ""

    def _unique(self, test_id: str, file: str) -> str:
        """An id for one test. Tests in two files or `describe`s may share their class and name."""
        unique, tries = test_id, 1
        while unique in self._ids_taken:
            unique = f"{test_id} ({file})" if file and tries == 1 else f"{test_id} ({tries + 1})"
            tries += 1
        self._ids_taken.add(unique)
        return unique


def _agreed(readings: list[_ByLaw], runs: int) -> _ByLaw:
    """Join the readings of a result that fits several definitions.

    If all of those ran, each one's evidence counts. If not, only what all of them support does.
    """
    if len(readings) == 1:
        return readings[0]
    by_law: dict[str, list[LinkedTest]] = {}
    for law, linked in (pair for reading in readings for pair in reading):
        by_law.setdefault(law, []).append(linked)
    agreed = []
    for law, tests in by_law.items():
        tests.sort(key=lambda test: (STATUS_RANKS[test.status], not test.violation))
        if not 0 < runs < len(readings):
            best = {test.level: test for test in reversed(tests) if test.status is tests[0].status}
            agreed += [(law, test) for test in best.values()]
        elif len(tests) == len(readings):
            level, violation = (
                min(test.level for test in tests),
                all(test.violation for test in tests),
            )
            agreed.append((law, tests[-1]._replace(level=level, violation=violation)))
    return agreed


def _place(subject: _Subject, definition: TestDefinition | None) -> Place | None:
    if definition:
        return Place(definition.source.path, definition.test.line)
    return subject.scenario or (Place(subject.file) if subject.file else None)


def _is_fiveam(suites: tuple[str, ...]) -> bool:
    return bool(suites) and suites[0].startswith("fiveam")
