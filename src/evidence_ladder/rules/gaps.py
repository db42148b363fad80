"""`evidence-gap`: what a law lacks, and how to supply it."""

from collections.abc import Iterator
from datetime import date

from evidence_ladder.linking.ids import id_words
from evidence_ladder.model.findings import Finding
from evidence_ladder.model.laws import Evidence, Law, Need
from evidence_ladder.model.links import LinkedTest, Status
from evidence_ladder.model.place import Place
from evidence_ladder.model.rule import Rule, Weight
from evidence_ladder.model.verdict import LawResult
from evidence_ladder.model.words import code, percent, some
from evidence_ladder.rules import maintenance
from evidence_ladder.rules.advice import Adviser
from evidence_ladder.rules.facts import Facts, Ladder
from evidence_ladder.rules.inherited import marked_if_inherited
from evidence_ladder.rules.ladder import TEST_EVIDENCE, missing_signals, tests_for, weakness
from evidence_ladder.rules.measure import Measure, describe_uncovered, first_line

EVIDENCE_GAP = Rule(
    "evidence-gap",
    Weight.ERROR,
    meaning="A law lacks a piece of evidence that its severity asks for.",
    remedy="Add the test, the coverage or the telemetry that the finding names, or give the "
    "law a dated waiver.",
    details="Missing evidence that is only recommended is a note: it shows in the ladder, and is "
    "never "
    "annotated. See [the policy](manifest.md#the-policy) and [the "
    "statuses](linking.md#statuses).",
)


_TEST_NOUNS = {
    Evidence.L1: "unit test (L1)",
    Evidence.VIOLATION: "violation test",
    Evidence.L2: "integration test (L2)",
    Evidence.L3: "failure-injection test (L3)",
}
AFTER_THE_FAILURE = "Fix the failed tests, and run them again."
_Gap = tuple[str, str, Place]  # what is wrong, the next action, and where


def check(facts: Facts, ladder: Ladder) -> Iterator[Finding]:
    adviser = Adviser(facts)
    for law in sorted(facts.manifest.laws, key=lambda law: law.severity):
        yield from _gaps(law, ladder.laws[law.id], ladder.measures[law.id], facts, adviser)


def _gaps(
    law: Law, result: LawResult, measure: Measure, facts: Facts, adviser: Adviser
) -> Iterator[Finding]:
    for kind, evidence in result.evidence.items():
        if evidence.need is Need.OPTIONAL or evidence.status in (Status.MET, Status.WAIVED):
            continue
        if kind in TEST_EVIDENCE:
            gap = _test_gap(law, kind, evidence.status, facts, adviser)
        elif kind is Evidence.L4:
            gap = _telemetry_gap(law, missing_signals(law, facts))
        elif evidence.status is Status.BELOW:
            gap = _coverage_gap(law, measure)
        elif evidence.is_gap and not _has_lost_its_code(law, facts):
            gap = _unmeasured_gap(law, measure, facts)
        else:
            continue  # `no-files` or `stale-files` says it
        wrong, action, place = gap
        ended = _ended_waiver(law, kind, facts.today)
        message = f"{law.id} ({law.severity}) {wrong}.{ended}"
        weight = EVIDENCE_GAP.level if evidence.is_gap else Weight.NOTE
        finding = EVIDENCE_GAP.at(weight).finding(message, action, place, law.id)
        yield marked_if_inherited(finding, kind, facts)


def _has_lost_its_code(law: Law, facts: Facts) -> bool:
    """Return True if the change deleted the last of its code, which is an error already."""
    found = facts.code[law.id]
    is_error = facts.manifest.weight(maintenance.STALE_FILES) is Weight.ERROR
    return bool(found.followed) and not found.files and is_error


def _test_gap(law: Law, kind: Evidence, status: Status, facts: Facts, adviser: Adviser) -> _Gap:
    noun = _TEST_NOUNS[kind]
    if status is Status.MISSING:
        change = facts.change
        if change and any(selector in change.followed_selectors for selector in law.tests):
            action = f"Its tests have moved: run {maintenance.fix_command(change)}."
            return f"has no {noun}", action, law.place
        return f"has no {noun}", adviser.test_to_add(law, kind), law.place
    tests = tests_for(kind, facts.links.by_law[law.id])
    culprits = [test for test in tests if test.status is status]
    wrong, action = weakness(culprits[0])
    lead = f"has a failing {noun}" if status is Status.FAILED else f"has no {noun} that counts"
    return f"{lead}: {name_tests(culprits)} {wrong}", action, culprits[0].place or law.place


def name_tests(tests: list[LinkedTest]) -> str:
    """Name the first test and count the rest, so that a verb in the singular can follow."""
    first = code(tests[0].id)
    return f"{first} (and {len(tests) - 1:,} more)" if tests[1:] else first


def _telemetry_gap(law: Law, missing: list[str]) -> _Gap:
    if missing:
        has_labels = any("{" in signal for signal in missing)
        labelled = ", with its labels' values in the same call" if has_labels else ""
        return (
            f"has no telemetry (L4): production code does not emit {some([*map(code, missing)])}",
            f"Emit that signal where the law is enforced{labelled}. Tests, scripts, comments and "
            "unused constants do not count.",
            law.place,
        )
    name = ".".join([*id_words(law.id), "violated_total"])
    return (
        "names no telemetry (L4)",
        f"Count its violations in the code, and add {code(f'telemetry: {name}')} to the law.",
        law.place,
    )


def _coverage_gap(law: Law, measure: Measure) -> _Gap:
    first = measure.uncovered[0]
    wrong = f"is {percent(measure.tally.percent)} covered, and needs {percent(law.bar.coverage)}"
    if measure.tally.reaches(law.bar.coverage):
        wrong = "is not covered: the tests load its code, but call none of its functions"
    return (
        wrong,
        f"Test {describe_uncovered(measure.uncovered)}.",
        Place(first.file, first_line(first)),
    )


def _unmeasured_gap(law: Law, measure: Measure, facts: Facts) -> _Gap:
    lead = "has unmeasured coverage"
    if measure.unmeasured:
        why, action = why_unmeasured(measure.unmeasured, facts)
        return f"{lead}: {why}", action, law.place
    if stale := facts.code[law.id].stale:
        pattern = stale[0].pattern
        return f"{lead}: {code(pattern)} names no code", "Correct that entry.", pattern.place
    why = "its `files` hold no code" if law.files else "it names no `files`"
    return f"{lead}: {why}", "List the code that keeps the law under `files`.", law.place


def why_unmeasured(paths: tuple[str, ...], facts: Facts) -> tuple[str, str]:
    """Say why these files have no coverage, and what to do about it."""
    coverage = facts.coverage
    if facts.run_broke_off:
        return "the run failed before it wrote its coverage", AFTER_THE_FAILURE
    if coverage is None:
        return (
            "no coverage report was given",
            "Run the tests with coverage, and name the report with `--coverage`, the action's "
            "`coverage` or the manifest's `reports`.",
        )
    if stale := [path for path in paths if path in coverage.misfits]:
        return (
            f"the coverage report is for another version of {code(stale[0])}: "
            + coverage.misfits[stale[0]],
            "Run the tests again with coverage, and delete older reports that the pattern matches.",
        )
    if ambiguous := [path for path in paths if path in coverage.ambiguous]:
        written = coverage.ambiguous[ambiguous[0]]
        twins = sorted(path for path, other in coverage.ambiguous.items() if other == written)
        return (
            f"a report's path {code(written)} is ambiguous: it could be "
            + some([code(path) for path in twins]),
            "Make the coverage tool write paths from the repository's root.",
        )
    files = some([code(path) for path in paths])
    if all(path in coverage.files for path in paths):
        return (
            f"the reports measure none of its lines in {files}",
            "Remove what excludes those lines from coverage.",
        )
    return (
        f"no coverage report includes {files}",
        "Have the coverage tool measure that code, even where no test loads it, and run the tests.",
    )


def _ended_waiver(law: Law, kind: Evidence, today: date) -> str:
    ends = [waiver.until for waiver in law.waivers if waiver.evidence is kind]
    return f" Its waiver ended on {max(ends)}." if ends and max(ends) < today else ""
