"""The rules that keep a manifest and its tests from rotting."""

from collections.abc import Iterator, Sequence
from datetime import date
from typing import TYPE_CHECKING

from evidence_ladder.model.findings import Finding
from evidence_ladder.model.law_code import LawCode
from evidence_ladder.model.laws import Evidence, Law, Need, Selector
from evidence_ladder.model.links import LinkedTest, Status
from evidence_ladder.model.place import Place
from evidence_ladder.model.records import replace
from evidence_ladder.model.rule import Rule, Weight
from evidence_ladder.model.verdict import LawResult, Waiver
from evidence_ladder.model.words import code, count, nearest, some
from evidence_ladder.rules.facts import Facts, Ladder
from evidence_ladder.rules.inherited import in_baseline
from evidence_ladder.rules.ladder import TEST_EVIDENCE, tests_for, weakness

if TYPE_CHECKING:
    from evidence_ladder.model.change import Change


STALE_FILES = Rule(
    "stale-files",
    Weight.ERROR,
    meaning="An entry of a law's `files` matches no file or no symbol.",
    remedy="Point the entry at where the code is now.",
    details="If the change renamed, moved or deleted that code, the law is judged at the new "
    "place, and [`fix`](pull-requests.md#when-code-moves) makes the edit. Otherwise the law's "
    "coverage is `unmeasured` until then. An entry with `!` may match nothing.",
    noun=("stale files entry", "stale files entries"),
)

STALE_SELECTOR = Rule(
    "stale-selector",
    Weight.WARNING,
    meaning="A selector matches no test.",
    remedy="Correct the selector, or remove it.",
    details="If the change renamed or moved its tests, "
    "[`fix`](pull-requests.md#when-code-moves) makes the edit.",
)

UNKNOWN_LAW = Rule(
    "unknown-law",
    Weight.WARNING,
    meaning="A test names a law id that is not in the manifest.",
    remedy="Correct the id in the test, or add the law to the manifest.",
)

NO_FILES = Rule(
    "no-files",
    Weight.WARNING,
    meaning="A law needs coverage but lists no `files`, so its coverage cannot be measured.",
    remedy="List the code that implements the law under `files`.",
)

WEAK_TEST = Rule(
    "weak-test",
    Weight.WARNING,
    meaning="A law's test is skipped, flaky, hollow or not run, though its other tests pass. Or "
    "the only tests at a required level assert nothing. Or Jest or Vitest retries them unseen.",
    remedy="Fix the test so that it runs, asserts and passes, or delete it.",
    details="With `--base`, it is only a note if the change cannot have caused it, unless "
    "`rules` sets the level.",
)

WAIVER_EXPIRING = Rule(
    "waiver-expiring",
    Weight.WARNING,
    meaning="A waiver ends within 14 days, has ended, or is no longer needed.",
    remedy="Add the evidence, and remove the waiver.",
)

UNREAD_SOURCE = Rule(
    "unread-source",
    Weight.WARNING,
    meaning="A test's source does not parse, so its docstrings, comments and assertions are "
    "unknown.",
    remedy="Fix the syntax, or link its tests by name, property or selector.",
    details="One note also lists the passed tests of laws whose source was not found at all.",
)


WAIVER_NOTICE_DAYS = 14
_MOST_SPELLING_HINTS = 50  # each is a search through all ids


def check(facts: Facts, ladder: Ladder) -> Iterator[Finding]:
    for law in facts.manifest.laws:
        yield from stale_files(law, facts.code[law.id])
        yield from _followed(law, facts.code[law.id], facts.change)
        yield from _no_files(law, ladder.laws[law.id])
        yield from _weak_tests(law, ladder.laws[law.id], facts)
        yield from _smoke_tests(law, ladder.laws[law.id], facts)
        for waiver in law.waivers:
            yield from _waiver_expiring(law, waiver, ladder.laws[law.id], facts.today)
    yield from _stale_selectors(facts)
    yield from _unknown_laws(facts)
    yield from _unread_sources(facts)
    yield from _sources_not_found(facts)
    yield from _hidden_retries(facts)


def stale_files(law: Law, found: LawCode) -> Iterator[Finding]:
    for pattern, reason, close in found.stale:
        hint = f" Did you mean {code(close)}?" if close else ""
        message = f"{law.id} lists {code(pattern)} under `files`, but {reason}."
        yield STALE_FILES.finding(message, STALE_FILES.remedy + hint, pattern.place, law.id)


def fix_command(change: "Change") -> str:
    return code(f"evidence-ladder fix --base {(change.base or 'HEAD')[:12]}")


def _followed(law: Law, found: LawCode, change: "Change | None") -> Iterator[Finding]:
    """Yield one finding for all the entries that the change has left behind."""
    if not (change and found.followed):
        return
    fates, edits = [], []
    for pattern, now in found.followed:
        places = some([*map(code, now)])
        fates.append(f"{code(pattern)} {f'is now {places}' if now else 'is gone'}")
        edits += [f"- {pattern}", *(f"+ {entry}" for entry in now)]
    action = f"Run {fix_command(change)}, or make this edit to the law's `files`."
    if not found.files:
        edits, action = (
            [],
            "List the code that now implements the law under `files`, or remove the law.",
        )
    message = f"The `files` of {law.id} are out of date: {some(fates)}."
    place = found.followed[0].pattern.place
    yield STALE_FILES.finding(message, action, place, law.id, "\n".join(edits) or None)


def _no_files(law: Law, result: LawResult) -> Iterator[Finding]:
    if result.evidence[Evidence.COVERAGE].need is Need.RECOMMENDED:
        yield NO_FILES.finding(
            f"{law.id} ({law.severity}) names no `files`, so its coverage is not measured.",
            "List the code that implements the law under `files`.",
            law.place,
            law.id,
        )


def _weak_tests(law: Law, result: LawResult, facts: Facts) -> Iterator[Finding]:
    """Yield the law's tests that do not count, less those that a gap already names."""
    weak = [
        test
        for test in facts.links.by_law[law.id]
        if test.status not in (Status.MET, Status.FAILED)
    ]
    if not weak:
        return
    told: set[str] = set()
    for kind in TEST_EVIDENCE:
        evidence = result.evidence[kind]
        if evidence.is_gap or evidence.status is Status.WAIVED:
            told.update(evidence.tests)
    for test in weak:
        if test.id not in told:
            wrong, action = weakness(test)
            message = f"{code(test.id)} {wrong}, so it does not count for {law.id}."
            place = test.place or law.place
            yield _weak_test_rule(law, [test], facts).finding(message, action, place, law.id)


def _weak_test_rule(law: Law, tests: Sequence[LinkedTest], facts: Facts) -> Rule:
    """What was so before a change is only a note on it, unless the manifest sets the level."""
    change = facts.change
    if change is None or WEAK_TEST.id in facts.manifest.rules:
        return WEAK_TEST
    if before := in_baseline(law.id, facts):
        is_old = all(before.tests.get(test.id) is test.status for test in tests)
    else:
        is_steady = all(test.status not in (Status.FLAKY, Status.NOT_RUN) for test in tests)
        is_old = is_steady and not change.has_test_config
    is_old = is_old and not any(change.edits_test(test) for test in tests)
    return WEAK_TEST.at(Weight.NOTE) if is_old else WEAK_TEST


def _smoke_tests(law: Law, result: LawResult, facts: Facts) -> Iterator[Finding]:
    """Yield the required rungs that are held only by tests which call code and assert nothing."""
    rungs, tests = [], {}
    for kind in TEST_EVIDENCE:
        linked = tests_for(kind, facts.links.by_law[law.id])
        holding = [test for test in linked if test.status is Status.MET]
        is_required = result.evidence[kind].need is Need.REQUIRED
        if is_required and holding and all(test.smoke for test in holding):
            rungs.append(kind.value)
            tests.update({code(test.id): test for test in holding})
    if rungs:
        first, test = next(iter(tests.items()))
        is_edited = facts.change and law.id in facts.change.edited_laws
        rule = WEAK_TEST if is_edited else _weak_test_rule(law, [*tests.values()], facts)
        yield rule.finding(
            f"The only {' and '.join(rungs)} tests of {law.id} assert nothing: {some([*tests])}.",
            f"Assert on the result in {first}, so that it fails when the law is broken.",
            test.place or law.place,
            law.id,
        )


def _waiver_expiring(law: Law, waiver: Waiver, result: LawResult, today: date) -> Iterator[Finding]:
    evidence, days = result.evidence[waiver.evidence], (waiver.until - today).days
    renewed = any(
        other.evidence is waiver.evidence and other.until > waiver.until for other in law.waivers
    )
    if evidence.status is Status.MET or evidence.need is Need.OPTIONAL or renewed:
        yield _of_waiver(law, waiver, "is no longer needed", "Remove the waiver.")
    elif days < 0:
        yield expired_waiver(law, waiver)
    elif days <= WAIVER_NOTICE_DAYS:
        when = f"in {count(days, 'day')}" if days else "today"
        yield _of_waiver(law, waiver, f"ends on {waiver.until}, {when}")


def expired_waiver(law: Law, waiver: Waiver) -> Finding:
    return _of_waiver(law, waiver, f"expired on {waiver.until}")


def _of_waiver(law: Law, waiver: Waiver, state: str, action: str = "") -> Finding:
    action = action or f"Add the evidence, or ask {code(waiver.owner)} to renew the waiver."
    message = f"The {waiver.evidence} waiver of {law.id} {state}."
    return WAIVER_EXPIRING.finding(message, action, waiver.place, law.id)


def _stale_selectors(facts: Facts) -> Iterator[Finding]:
    owners = {selector: law.id for law in facts.manifest.laws for selector in law.tests}
    followed: dict[str | None, list[Selector]] = {}
    for selector, close in facts.links.stale_selectors.items():
        law = owners.get(selector)
        if facts.change and facts.change.followed_selectors.get(selector):
            followed.setdefault(law, []).append(selector)
            continue
        action = "Write it as `path::Class::test`, or `classname::name` as the report has them"
        if _names_a_deleted_test(selector, law, facts):
            action = "The change deletes its test. Restore that"
        elif close:
            action = f"Did you mean {code(close)}? Correct it"
        yield STALE_SELECTOR.finding(
            f"The selector {code(selector.text)} of {law or '`levels`'} matches no test.",
            f"{action}; or remove the selector.",
            selector.place,
            law,
        )
    if facts.change:
        for law, selectors in followed.items():
            yield _followed_selectors(selectors, law, facts.change)


def _names_a_deleted_test(selector: Selector, law: str | None, facts: Facts) -> bool:
    deleted = (test for test in facts.test_changes.edited.get(law or "", ()) if test.now is None)
    return any(selector.text.endswith((test.path, test.steps[-1])) for test in deleted)


def _followed_selectors(
    selectors: Sequence[Selector], law: str | None, change: "Change"
) -> Finding:
    """Make one finding for all of a law's selectors whose tests have moved."""
    texts, edits = [], []
    for selector in selectors:
        own = [moved.text for moved in change.followed_selectors[selector] if moved != selector]
        texts += own
        edits += [f"- {selector.text}", *(f"+ {text}" for text in own)]
    owner, first = law or "`levels`", selectors[0]
    message = f"The selector {code(first.text)} of {owner} matches no test. Its tests are now"
    if selectors[1:]:
        message = f"{len(selectors):,} selectors of {owner} match no test. Their tests are now"
    return STALE_SELECTOR.finding(
        f"{message} {some([*map(code, texts)])}.",
        f"Run {fix_command(change)}, or make this edit." if law else "Make this edit.",
        first.place,
        law,
        "\n".join(edits),
    )


def _unknown_laws(facts: Facts) -> Iterator[Finding]:
    for number, (name, mentions) in enumerate(sorted(facts.links.unknown.items())):
        first = min(mentions, key=lambda mention: mention.test)
        more = f" (and {count(len(mentions) - 1, 'other test')})" if mentions[1:] else ""
        close = None
        if number < _MOST_SPELLING_HINTS:
            close = nearest(name.replace("_", "-")[:200], facts.links.by_law)
        yield UNKNOWN_LAW.finding(
            f"{code(first.test)}{more} names {code(name)}, which is not in the manifest.",
            (f"Did you mean {close}? " if close else "")
            + f"Correct the id, or add the law to {code(facts.manifest.path)}.",
            first.place or Place(facts.manifest.path),
        )


def _unread_sources(facts: Facts) -> Iterator[Finding]:
    for path, reason in sorted(facts.links.unread.items()):
        yield UNREAD_SOURCE.finding(
            f"{code(path)} could not be parsed, so its comments and assertions are unknown: "
            f"{reason.removesuffix('.')}.",
            "Fix the syntax, or link its tests by name, property or selector.",
            Place(path),
        )


def _hidden_retries(facts: Facts) -> Iterator[Finding]:
    """A change that adds a retry is `test-weakened`, so with a base this is only a note."""
    is_old = facts.change is not None and WEAK_TEST.id not in facts.manifest.rules
    for path in facts.links.hidden_retries:
        yield (WEAK_TEST.at(Weight.NOTE) if is_old else WEAK_TEST).finding(
            f"{code(path)} has failed tests run again, and their report does not show that. "
            "So a flaky test of a law counts as passed.",
            "Turn the retries off for the laws' tests.",
            Place(path),
        )


def _sources_not_found(facts: Facts) -> Iterator[Finding]:
    tests: dict[str, None] = {}
    for linked in facts.links.by_law.values():
        for test in linked:
            file, line = test.place or ("", None)
            if test.status is Status.MET and not line and file not in facts.links.unread:
                tests[test.id] = None
    if tests:
        note = UNREAD_SOURCE.finding(
            f"No source was found for {count(len(tests), 'linked test')}, so a pass counts even "
            f"if the test checks nothing: {some([code(test) for test in tests])}.",
            "Have the report name each test's file. Sources are read in Python, JavaScript, "
            "TypeScript, Go, Java, Rust and Ruby.",
        )
        yield replace(note, weight=Weight.NOTE)
