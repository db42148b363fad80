"""From tests to laws, in two steps: the reports tell which sources are worth reading."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from evidence_ladder.languages import language_of
from evidence_ladder.languages.naming import without_parameters
from evidence_ladder.linking.claims import Claim, LevelSources, is_plain_run
from evidence_ladder.linking.definitions import Catalog, Definition
from evidence_ladder.linking.ids import IdIndex
from evidence_ladder.linking.locate import naming_of, stands_for_a_file
from evidence_ladder.linking.merge import MergedTest, TestClass, count_tests
from evidence_ladder.linking.selectors import (
    Group,
    Picked,
    Selection,
    needs_parameters,
    respellings,
    selectors_of,
)
from evidence_ladder.model.findings import Place
from evidence_ladder.model.laws import Level, Manifest, Selector
from evidence_ladder.model.links import FailedTest, Link, LinkedTest, Links, Mention
from evidence_ladder.model.results import FAILING, Outcome
from evidence_ladder.model.source import SourceTest, TestSource
from evidence_ladder.model.verdict import STATUS_RANKS, Status

IsDeleted = Callable[[TestClass, MergedTest], bool]
_ByLaw = list[tuple[str, LinkedTest]]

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


def written_tests(
    manifest: Manifest, ids: IdIndex, sources: Mapping[str, TestSource]
) -> Mapping[str, Sequence[LinkedTest]]:
    """Each law's tests as the sources alone link them, with no report."""
    return Linker(manifest, ids, (), {}).by_law(sources)


class Linker:
    """`report_levels` has the level that was stated for each report, if one was."""

    def __init__(
        self,
        manifest: Manifest,
        ids: IdIndex,
        classes: Sequence[TestClass],
        report_levels: Mapping[str, Level | None],
        is_deleted: IsDeleted | None = None,
    ) -> None:
        self._manifest, self._ids, self._classes = manifest, ids, classes
        self._report_levels, self._is_deleted = report_levels, is_deleted
        self._groups = [Group(one.address, one.classname, one.tests) for one in classes]
        self._selection = Selection(manifest, self._groups)
        self._suite_claims: dict[tuple[str, ...], Claim] = {}
        self._notable = [self._notable_names(number) for number in range(len(classes))]
        self._picked: dict[int, list[Picked]] = {}  # by the `id` of a definition
        self._used: set[Selector] = set()
        self._by_law: dict[str, list[LinkedTest]] = {law.id: [] for law in manifest.laws}
        self._unknown: dict[str, list[Mention]] = {}
        self._failed: list[FailedTest] = []
        self._ran: set[int] = set()
        self._unexplained: set[str] = set()
        self._ids_taken: set[str] = set()

    def wanted(self) -> set[str]:
        """The files whose definitions matter, whatever they say."""
        heads = {
            law_test.text.partition("::")[0]
            for law in self._manifest.laws
            for law_test in law.tests
        }
        return {
            tests.file
            for tests, notable in zip(self._classes, self._notable, strict=True)
            if notable or tests.classname in heads
        }

    def by_law(self, sources: Mapping[str, TestSource]) -> dict[str, list[LinkedTest]]:
        catalog = Catalog(sources)
        self._pick_definitions(catalog)
        for number in range(len(self._classes)):
            self._link_class(number, catalog)
        self._link_unrun(catalog.unrun(self._ran, self._unexplained))
        return {law: sorted(tests, key=lambda test: test.id) for law, tests in self._by_law.items()}

    def link(self, sources: Mapping[str, TestSource]) -> Links:
        by_law = self.by_law(sources)
        stale = [
            selector
            for selector, law in selectors_of(self._manifest)
            if selector not in self._used and (law or selector not in self._selection.used)
        ]
        return Links(
            count_tests(test for tests in self._classes for test in tests.tests.values()),
            by_law,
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
        any_named = mentions("\n".join(tests.tests))
        suite, suite_links = None, False
        notable = []
        for name, (result, _, _) in tests.tests.items():
            if result.suite is not suite:
                suite = result.suite
                suite_links = bool(self._suite_claim(tests, suite.names).laws)
            if (
                result.properties
                or result.outcome in FAILING
                or suite_links
                or (any_named and mentions(name))
                or (selected and self._selection.of(number, name))
            ):
                notable.append(name)
        return notable

    def _class_claim(self, tests: TestClass) -> Claim:
        claim = Claim(self._ids)
        if not tests.is_named_by_title:
            suites = next(iter(tests.tests.values())).result.suite.names
            claim.add_scope_name(tests.classname, lisp=_is_fiveam(suites))
        return claim

    def _suite_claim(self, tests: TestClass, names: tuple[str, ...]) -> Claim:
        # jest-junit names a file's suite after its first `describe`, whatever else it holds.
        names = () if tests.is_named_by_title else names
        if names not in self._suite_claims:
            claim = self._suite_claims[names] = Claim(self._ids)
            for name in names:
                claim.add_scope_name(name, lisp=_is_fiveam(names))
        return self._suite_claims[names]

    def _pick_definitions(self, catalog: Catalog) -> None:
        """Try the selectors on the sources' own names, which a report may spell otherwise."""
        groups: dict[tuple[object, ...], tuple[Group, dict[str, list[Definition]]]] = {}
        for definitions in catalog.by_file.values() if any(selectors_of(self._manifest)) else ():
            for definition in definitions:
                address, classname, name = definition.spelling
                if (address, classname) not in groups:
                    named: dict[str, list[Definition]] = {}
                    groups[address, classname] = Group(address, classname, named), named
                groups[address, classname][1].setdefault(name, []).append(definition)
        selection = Selection(self._manifest, [group for group, _ in groups.values()])
        for number, (_, named) in enumerate(groups.values()):
            for name, definitions in named.items():
                self._picked.update(dict.fromkeys(map(id, definitions), selection.of(number, name)))

    def _link_class(self, number: int, catalog: Catalog) -> None:
        tests, notable = self._classes[number], self._notable[number]
        found = catalog.find_each(tests)
        if not (found or notable):
            return
        shared = self._class_claim(tests)
        is_notable = set(notable).__contains__
        tables = _tables_that_ran(tests, found)
        for name in found or notable:
            definitions, test = found.get(name, []), tests.tests[name]
            if not definitions:
                self._unexplained.add(tests.file)
            runs = tables.get(tuple(map(id, definitions)), test.runs) if tables else test.runs
            if not 0 < runs < len(definitions):
                self._ran.update(map(id, definitions))
            if definitions or is_notable(name):
                self._link_test(number, test._replace(runs=runs), shared, definitions)

    def _link_test(
        self, number: int, test: MergedTest, shared: Claim, definitions: list[Definition]
    ) -> None:
        tests, result = self._classes[number], test.result
        claim = shared.copy()
        claim.add_claim(self._suite_claim(tests, result.suite.names))
        claim.add_ids_in(result.name, lisp=_is_fiveam(result.suite.names))
        claim.add_properties(result.properties)
        file = "" if tests.file.endswith("/") else tests.file
        subject = _Subject(
            self._unique(test.id, file),
            tests.classname,
            result.name,
            _STATUSES[result.outcome],
            file,
            self._groups[number].address.path,
            self._selection.of(number, result.name),
            test.reports,
            result.skip_reason,
            result.skip_lines,
        )
        readings = [self._read(subject, claim.copy(), one) for one in definitions]
        found = _agreed(readings, test.runs) if readings else self._read(subject, claim, None)
        if subject.status is Status.FAILED:
            place = _place(file, definitions[0] if len(definitions) == 1 else None)
            errored, laws = result.outcome is Outcome.ERRORED, (*dict(found),)
            self._failed.append(
                FailedTest(subject.id, test.reports[0], errored, result.failure, place, laws)
            )
        elif found and not definitions and self._is_no_test(tests, test):
            return
        for law, linked in found:
            self._by_law[law].append(linked)

    def _is_no_test(self, tests: TestClass, test: MergedTest) -> bool:
        return stands_for_a_file(test.result) or bool(
            self._is_deleted and self._is_deleted(tests, test)
        )

    def _link_unrun(self, unrun: Iterable[Definition]) -> None:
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
                        one.name for one in self._by_law[law] if not one.place
                    )
                if definition.test.name not in unplaced[law]:
                    self._by_law[law].append(linked)

    def _read(self, subject: _Subject, claim: Claim, definition: Definition | None) -> _ByLaw:
        """What a test is to each of its laws, if it has that definition."""
        picked, status, expects_error = subject.picked, subject.status, False
        if definition:
            test = definition.test
            expects_error = test.expects_error and _is_among(subject.name, test.error_rows)
            claim.add_definition(definition, expects_error)
            status = _status_by_source(subject, test)
            if picked and (test.parameterized or definition.is_template):
                steps = definition.steps
                picked = [one for one in picked if not needs_parameters(one.selector, steps)]
            picked = [*picked, *self._picked.get(id(definition), ())]
        else:
            claim.add_words_of(without_parameters(subject.name))
        place = _place(subject.file, definition)
        for unknown in dict.fromkeys(claim.unknown) if subject.reports and claim.unknown else ():
            self._unknown.setdefault(unknown, []).append(Mention(subject.id, place))
        by_levels, violations = [], set()
        for selector, law in picked:
            self._used.add(selector)
            if law:
                claim.laws.setdefault(law, Link.SELECTOR)
                claim.levels += (selector.level,) if selector.level else ()
                violations.update([law] if selector.violation else [])
            elif selector.level:
                by_levels.append(selector.level)
        if not claim.laws:
            return []
        level = self._level_sources(subject, claim, definition, by_levels).level(
            self._report_levels
        )
        return [
            (
                law,
                LinkedTest(
                    subject.id,
                    subject.classname,
                    subject.name,
                    status,
                    link,
                    *level,
                    claim.violation or law in violations,
                    place,
                    definition.test.span if definition else None,
                    subject.skip_reason,
                    expects_error,
                    bool(definition and definition.test.smoke),
                ),
            )
            for law, link in claim.laws.items()
        ]

    def _level_sources(
        self, subject: _Subject, claim: Claim, definition: Definition | None, by_levels: list[Level]
    ) -> LevelSources:
        path = definition.home.path if definition else subject.path
        language, reports = language_of(path), subject.reports
        convention = claim.convention or (language.level_of(path) if language else None)
        if naming_of(path).reruns_unit_tests and not convention:
            plain = tuple(report for report in reports if is_plain_run(report, self._report_levels))
            reports = plain or reports
        return LevelSources(claim.levels, reports, by_levels, path, convention)

    def _unique(self, test_id: str, file: str) -> str:
        """An id for one test. Tests in two files or `describe`s may share their class and name."""
        unique, tries = test_id, 1
        while unique in self._ids_taken:
            unique = f"{test_id} ({file})" if file and tries == 1 else f"{test_id} ({tries + 1})"
            tries += 1
        self._ids_taken.add(unique)
        return unique


def _status_by_source(subject: _Subject, test: SourceTest) -> Status:
    """Correct a report's status by what only the source shows."""
    status = subject.status
    if (
        status is Status.SKIPPED
        and subject.skip_lines
        and {*subject.skip_lines} <= {*test.row_skips}
    ):
        status = Status.MET  # only some of its subtests were skipped
    if status is not Status.MET:
        return status
    if test.disabled or _is_among(subject.name, test.failing_rows):
        return Status.SKIPPED
    return Status.HOLLOW if test.hollow else status


def _is_among(name: str, rows: Iterable[str] | None) -> bool:
    """Whether a test is one of those rows of its table; None stands for all of them."""
    ids = f"-{name.partition('[')[2].rpartition(']')[0]}-"  # stacked tables join theirs with `-`
    return rows is None or any(f"-{row}-" in ids for row in rows)


def _tables_that_ran(
    tests: TestClass, found: Mapping[str, list[Definition]]
) -> dict[tuple[int, ...], int]:
    """How many ran of each set of definitions whose rows a report does not tell apart."""
    tables: dict[tuple[int, ...], int] = {}
    for name, definitions in found.items():
        if len(definitions) > 1 and naming_of(tests.file).first_row.match(name):
            test, key = tests.tests[name], tuple(map(id, definitions))
            if test.outcome is not Outcome.SKIPPED:
                tables[key] = tables.get(key, 0) + test.runs
    return tables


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
            level, violation = min(one.level for one in tests), all(one.violation for one in tests)
            agreed.append((law, tests[-1]._replace(level=level, violation=violation)))
    return agreed


def _place(file: str, definition: Definition | None) -> Place | None:
    if definition:
        return Place(definition.source.path, definition.test.line)
    return Place(file) if file else None


def _is_fiveam(suites: tuple[str, ...]) -> bool:
    return bool(suites) and suites[0].startswith("fiveam")
