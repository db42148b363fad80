"""`untested-change` and `uncovered-change`: is the code that changed tested?"""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from evidence_ladder.languages.kinds import Kind, kind_of
from evidence_ladder.languages.production import is_production
from evidence_ladder.model.change import Change, ChangedFunction, FileChange
from evidence_ladder.model.change_rules import UNCOVERED_CHANGE, UNTESTED_CHANGE
from evidence_ladder.model.edits import LAW_CODE
from evidence_ladder.model.findings import Finding
from evidence_ladder.model.law_code import LawCode
from evidence_ladder.model.laws import GRAVE, Evidence, Law, Severity
from evidence_ladder.model.links import Status
from evidence_ladder.model.place import Place
from evidence_ladder.model.rule import Weight
from evidence_ladder.model.verdict import LawResult
from evidence_ladder.model.words import code, percent, some
from evidence_ladder.repo import globs
from evidence_ladder.rules.facts import Facts, Ladder
from evidence_ladder.rules.gaps import why_unmeasured
from evidence_ladder.rules.inherited import in_baseline
from evidence_ladder.rules.measure import Measure, describe_uncovered, first_line, measure_changes
from evidence_ladder.rules.owed import owed_lines

_RAN = (Status.MET, Status.FAILED, Status.FLAKY)


class EditedLines(NamedTuple):
    """Some of the lines that changed in one file."""

    change: FileChange
    lines: Iterable[int]


def check(facts: Facts, ladder: Ladder) -> Iterator[Finding]:
    change, results = facts.change, ladder.laws
    if change is None:
        return
    ignore = facts.manifest.ignore
    files = {
        path: file for path, file in change.files.items() if not globs.matches_any(ignore, path)
    }
    of_grave_laws: dict[str, set[int]] = {}
    for law in facts.manifest.laws:
        if law.id not in change.edited_laws:
            continue
        edits = _edits(facts.code[law.id], files)
        for escape in change.escapes:
            if escape.law == law.id and escape.is_used:
                edits += _edits(escape.code, files)
        owed = [(file, owed_lines(file, lines, facts, law.id)) for file, lines in edits]
        measure = measure_changes(owed, facts.coverage)
        yield from _uncovered(law, results[law.id], measure, facts)
        if law.severity in GRAVE:
            yield from _untested(law, results[law.id], measure, facts, change)
            for file, lines in edits:
                of_grave_laws.setdefault(file.path, set()).update(lines)
    if not _any_test_changed(facts, change):
        for file in files.values():
            if is_production(file.path):
                yield from _other_code(file, of_grave_laws.get(file.path, set()), facts)


def touches(law: Law, facts: Facts, change: Change) -> bool:
    """Return True if the change is to the law's code or its tests."""
    tests = facts.links.by_law[law.id]
    return law.id in change.edited_laws or any(change.edits_test(test) for test in tests)


def _edits(law: LawCode, files: Mapping[str, FileChange]) -> list[EditedLines]:
    edits = []
    for path in law.files:
        if path in files and (lines := [n for n in files[path].lines if law.holds(path, n)]):
            edits.append(EditedLines(files[path], lines))
    return edits


def _any_test_changed(facts: Facts, change: Change) -> bool:
    for file in change.files.values():
        if file.test_lines or (file.lines and kind_of(file.path) is Kind.TEST):
            return True
    linked = (test for tests in facts.links.by_law.values() for test in tests)
    return any(change.edits_test(test) for test in linked)


def _is_retested(law: Law, facts: Facts, change: Change) -> bool:
    """Return True if a guarding test is new or edited, or failed in the baseline and passes."""
    tests = [test for test in facts.links.by_law[law.id] if test.status in _RAN]
    if law.id in facts.test_changes.retested or any(map(change.edits_test, tests)):
        return True
    before = in_baseline(law.id, facts)
    return before is not None and any(
        test.status is Status.MET and before.tests.get(test.id) is Status.FAILED for test in tests
    )


def _untested(
    law: Law, result: LawResult, measure: Measure, facts: Facts, change: Change
) -> Iterator[Finding]:
    if _is_retested(law, facts, change):
        return
    findings = list(_without_a_net(law, result, change))
    if not findings and not facts.test_changes.edits.get(law.id):  # `test-weakened` has those
        findings += _dropped_refusals(law, change)
    yield from findings
    if not (_every_line_ran(measure) or law.id in facts.test_changes.retested_from_afar):
        why, action, place = _shortfall(measure, facts)
        yield UNTESTED_CHANGE.finding(
            f"The code of {law.id} ({law.severity}) changed, none of its tests did, and {why}.",
            f"{action} A test counts if it leads to the changed function, or if its name or "
            f"docstring starts with {law.id}.",
            place,
            law.id,
        )


def _without_a_net(law: Law, result: LawResult, change: Change) -> Iterator[Finding]:
    """Object to new logic in an S0 law whose unit or violation test is waived."""
    kinds = (Evidence.L1, Evidence.VIOLATION)
    waived = [kind for kind in kinds if result.evidence[kind].status is Status.WAIVED]
    logic = [function for function in change.functions[law.id] if function.is_logic]
    if law.severity is not Severity.S0 or not waived or not logic:
        return
    test = "violation test" if Evidence.VIOLATION in waived else "unit test"
    names = some([code(function.name or function.path) for function in logic])
    what = f"The logic of {law.id} (S0) changed in {names}, its {test} is waived"
    action = "Add or edit a test that checks that the changed code keeps the law."
    yield _unchecked(law, change, logic[0], what, action)


def _dropped_refusals(law: Law, change: Change) -> Iterator[Finding]:
    """Object to a guard that goes unnoticed: if the tests still pass, none of them checked it."""
    for function in change.functions[law.id]:
        if function.is_own and function.dropped_refusal:
            name = code(function.name or function.path)
            what = f"The change removes a refusal from {name}, in the code of {law.id}"
            action = "Restore it, or add a test of what happens instead."
            detail = f"- {function.dropped_refusal}"
            yield _unchecked(law, change, function, f"{what} ({law.severity})", action, detail)


def _unchecked(
    law: Law,
    change: Change,
    function: ChangedFunction,
    what: str,
    action: str,
    detail: str | None = None,
) -> Finding:
    """Report an edit of a law's code that no test answers for. An amendment can accept it."""
    rule = UNTESTED_CHANGE
    if change.accept_weakening:
        rule, action = rule.at(Weight.WARNING), "It was accepted. Check the changed code by hand."
    place = Place(function.path, min(function.edited - {0}, default=None))
    message = f"{what}, and none of its tests changed."
    return rule.finding(message, action, place, law.id, detail, edits=(LAW_CODE,))


def _uncovered(law: Law, result: LawResult, measure: Measure, facts: Facts) -> Iterator[Finding]:
    if not law.bar.coverage or measure.reaches(law.bar.coverage):
        return
    if not measure.unmeasured:
        state = f"{percent(measure.tally.percent)} covered, and need {percent(law.bar.coverage)}"
    elif result.evidence[Evidence.COVERAGE].status is Status.UNMEASURED:
        return  # the law's own gap says just that
    else:
        state = f"unmeasured: {why_unmeasured(measure.unmeasured, facts)[0]}"
    _, action, place = _shortfall(measure, facts)
    message = f"The changed lines of {law.id} ({law.severity}) are {state}."
    yield UNCOVERED_CHANGE.finding(message, action, place, law.id)


def _other_code(file: FileChange, judged: set[int], facts: Facts) -> Iterator[Finding]:
    lines = owed_lines(file, file.lines.keys() - judged, facts)
    measure = measure_changes([EditedLines(file, lines)] if lines else [], facts.coverage)
    if _every_line_ran(measure):
        return
    why, action, place = _shortfall(measure, facts)
    if measure.unmeasured:
        action, place = (
            "Add a test for it, or list the file under `ignore`.",
            Place(file.path, min(lines)),
        )
    message = f"{code(file.path)} changed, no test did, and {why}."
    yield UNTESTED_CHANGE.at(Weight.WARNING).finding(message, action, place)


def _every_line_ran(measure: Measure) -> bool:
    return not measure.unmeasured and measure.tally.lines_covered == measure.tally.lines


def _shortfall(measure: Measure, facts: Facts) -> tuple[str, str, Place]:
    """Return what is wrong with the changed lines, the next action, and where."""
    if measure.unmeasured:
        return *why_unmeasured(measure.unmeasured, facts), Place(measure.unmeasured[0])
    first = measure.uncovered[0]
    action = f"Test {describe_uncovered(measure.uncovered)}."
    return "not every changed line is covered", action, Place(first.file, first_line(first))
