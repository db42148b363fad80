"""`gate-weakened`: a change that lowers the bar, or changes what counts as evidence."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from evidence_ladder.languages.kinds import is_source
from evidence_ladder.model.change import Change
from evidence_ladder.model.findings import Finding, NotChecked, Place, Rule, SetBy, Weight
from evidence_ladder.model.law_code import LawCode
from evidence_ladder.model.laws import (
    ANY_DROP,
    Bar,
    Evidence,
    Law,
    Manifest,
    Need,
    Selector,
    Severity,
)
from evidence_ladder.model.verdict import LawResult, Status
from evidence_ladder.model.words import code, percent, some
from evidence_ladder.repo import globs
from evidence_ladder.rules.changes import GRAVE, UNTESTED_CHANGE
from evidence_ladder.rules.facts import Facts, Ladder
from evidence_ladder.rules.ladder import coverage_evidence
from evidence_ladder.rules.maintenance import fix_command
from evidence_ladder.rules.measure import measure_code

GATE_WEAKENED = Rule(
    "gate-weakened",
    Weight.ERROR,
    meaning="The change lowers the bar, or changes what counts as evidence.",
    remedy="Undo that part, or have a reviewer accept it with `--accept-weakening` or the "
    "action's `accept-weakening`.",
    details="""\
Its level comes from the **base's** manifest, so a change cannot switch it off. Accepted, it is a
warning.

| The change | Level |
|---|---|
| Removes a law, or lowers a severity, a policy or a rule | error |
| Loosens `policy.changed` or a `drop` | error |
| Narrows `files`, also by moving a file out of a pattern | error |
| Moves lines of an S0 or S1 law into code that it does not name: a helper, another file, or \
another name whose entry is dropped. [`fix`](changes.md#laws-follow-their-code) adds that \
place | error |
| Adds or extends a waiver, `legacy`, `ignore` or `prototype_branches` | error |
| Newly excludes a law's lines from coverage, by a mark such as `pragma: no cover` or \
`istanbul ignore` on or around them, or by a pattern in coverage.py's config | error |
| Replaces the code of an S0 or S1 law under such a mark: its first line, and more than three \
quarters in all | error |
| Puts other new code of a law under such a mark that was there already | warning |
| Changes what counts: a selector, `levels`, `reports`, `suites`, a `telemetry` name, \
`equivalent_mutants` | warning |
| Drops an entry of `files` that named nothing in the base, or a law's last one | warning |
| Meets the coverage by adding files | warning |

An edit of the manifest that only follows renamed, moved or deleted code or tests is no finding.

It cannot see a change to the workflow, or a forged report.
[CODEOWNERS](workflows.md#what-codeowners-must-cover) must cover those.""",
    set_by=SetBy.BASE,
    holds_in_prototypes=True,
    noun=("weakening of the gate", "weakenings of the gate"),
)


_NEEDS, _WEIGHTS = list(Need), list(Weight)  # both from the strictest
UNDO = (
    "Undo it, or have a reviewer accept it: `--accept-weakening`, or the action's "
    "`accept-weakening`."
)
ACCEPTED = "It was accepted. Check that the pull request says why."
_REVIEW = "This is allowed. Reviewer: check that what now counts is real evidence."


class _Step(NamedTuple):
    what: str  # completes "The change …"
    place: Place
    law: str | None = None
    allowed: bool = False  # it is only listed, for the reviewer to see
    action: str = UNDO


def check(facts: Facts, ladder: Ladder) -> Iterator[Finding]:
    change = facts.change
    base = change.base_manifest if change else None
    if change and base:
        steps = _steps(facts, change, base, ladder.laws)
        yield from filter(None, (_finding(step, change) for step in steps))


def weakened(what: str, place: Place, law: str | None, change: Change) -> Finding | None:
    """Report that "The change `what`", unless the base switches the rule off."""
    return _finding(_Step(what, place, law), change)


def _finding(step: _Step, change: Change) -> Finding | None:
    base = change.base_manifest
    weight, action = base.weight(GATE_WEAKENED) if base else GATE_WEAKENED.level, step.action
    if weight is Weight.OFF:
        return None
    if step.allowed or change.accept_weakening:
        weight = Weight.WARNING
        action = (_REVIEW if step.allowed else ACCEPTED) if action == UNDO else action
    message = f"The change {step.what}."
    return GATE_WEAKENED.at(weight).finding(message, action, step.place, step.law)


def not_checked(facts: Facts) -> Iterator[NotChecked]:
    if facts.change is None:
        yield GATE_WEAKENED.not_checked("no base")


def _steps(
    facts: Facts, change: Change, base: Manifest, results: Mapping[str, LawResult]
) -> Iterator[_Step]:
    head = facts.manifest
    earlier = {law.id.casefold(): law for law in base.laws}
    for law in head.laws:
        old = earlier.pop(law.id.casefold(), None)
        yield from _waivers(old, law)
        yield from _joined(_exclusions(law, facts, change))
        if old and old is not law:
            yield from _bar(old, law, base, head)
            yield from _links(old, law, change)
        if law.id in change.base_code:
            yield from _narrowed(law, facts.code[law.id], change)
            yield from _escaped(law, old or law, change)
            yield from _diluted(law, results[law.id], change.base_code[law.id], facts)
    for old in earlier.values():
        yield _Step(f"removes {old.id} ({old.severity})", head.place("laws"), old.id)
    for law_id, pattern, config, match in change.config_exclusions:
        what = f"excludes code of {law_id} from coverage: {code(pattern)} matches {code(match)}"
        yield _Step(what, config, law_id)
    yield from _policy(base, head)
    yield from _rules(base, head)
    yield from _exemptions(base, head, facts, change)
    yield from _inputs(base, head, change)


def _waivers(old: Law | None, law: Law) -> Iterator[_Step]:
    for waiver in law.waivers:
        ends = [
            one.until for one in (old.waivers if old else ()) if one.evidence is waiver.evidence
        ]
        if not ends or waiver.until > max(ends):
            verb = "extends the" if ends else "adds a"
            what = f"{verb} waiver of {waiver.evidence} for {law.id}, until {waiver.until}"
            yield _Step(what, waiver.place, law.id)


def _exclusions(law: Law, facts: Facts, change: Change) -> Iterator[_Step]:
    law_code = facts.code[law.id]
    for file in (change.files[path] for path in law_code.files if path in change.files):
        for lines, text, is_new, is_replaced in file.exclusions:
            held = [line for line in lines if law_code.holds(file.path, line)]
            edited = [line for line in held if line in file.lines and line != lines.start]
            if held and is_new:
                what = f"excludes code of {law.id} from coverage, with {code(text)}"
                yield _Step(what, Place(file.path, lines.start), law.id)
            elif edited:
                what = f"has new code of {law.id} that {code(text)} keeps out of coverage"
                is_allowed = not (is_replaced and law.severity in GRAVE)
                yield _Step(what, Place(file.path, edited[0]), law.id, is_allowed)


def _joined(steps: Iterable[_Step]) -> Iterator[_Step]:
    """One step for all that differ only in their place."""
    places: dict[_Step, list[Place]] = {}
    for step in steps:
        places.setdefault(step._replace(place=Place("")), []).append(step.place)
    for step, (first, *others) in places.items():
        more = f", here and at {some([*map(code, others)])}" if others else ""
        yield step._replace(what=step.what + more, place=first)


def _bar(old: Law, law: Law, base: Manifest, head: Manifest) -> Iterator[_Step]:
    if law.severity > old.severity:
        yield _Step(f"lowers {law.id} from {old.severity} to {law.severity}", law.place, law.id)
        return
    # What the root's policy explains is said once, and not for each law.
    told = set(lowered_cells(base.policy[law.severity], head.policy[law.severity]))
    for cell in lowered_cells(old.bar, law.bar):
        if cell not in told:
            yield _Step(f"lowers what is asked of {law.id}: {cell}", law.place, law.id)


def lowered_cells(old: Bar, new: Bar) -> Iterator[str]:
    """Describe each cell in which `new` asks for less."""
    for kind, need in new.needs.items():
        if _NEEDS.index(need) > _NEEDS.index(old.needs[kind]):
            yield f"{kind} from {old.needs[kind]} to {need}"
    if new.coverage < old.coverage:
        yield f"coverage from {percent(old.coverage)} to {percent(new.coverage)}"
    # Where no coverage is asked for any more, that alone allows any drop.
    if new.allowed_drop > old.allowed_drop and (new.coverage or not old.coverage):
        yield f"`drop` from {_points(old.allowed_drop)} to {_points(new.allowed_drop)}"


def _points(drop: float) -> str:
    return "any" if drop == ANY_DROP else f"{drop:g}"


def _links(old: Law, law: Law, change: Change) -> Iterator[_Step]:
    for what, place in _selector_steps(old.tests, law.tests, law.place, change):
        yield _Step(f"{what} of {law.id}", place, law.id, allowed=True)
    if law.signals and set(law.signals) != set(old.signals):
        what = f"names {some([*map(code, law.signals)])} as the telemetry of {law.id}"
        yield _Step(what, law.place, law.id, allowed=True)
    known = {mutant.id for mutant in old.equivalent_mutants}
    for mutant in law.equivalent_mutants:
        if mutant.id not in known:
            what = f"calls the mutant {code(mutant.id)} of {law.id} equivalent"
            yield _Step(what, mutant.place, law.id, allowed=True)


def _selector_steps(
    old: Sequence[Selector], new: Sequence[Selector], place: Place, change: Change
) -> Iterator[tuple[str, Place]]:
    """The selectors that were added, and those with a level that were taken away.

    Taking away a level moves tests to another rung, which may close a gap there.
    """
    followed = [now for one in old for now in change.followed_selectors.get(one, (one,))]
    known, before, now = (
        {one._replace(place=place): one for one in each} for each in (old, followed, new)
    )
    for key, selector in now.items():
        if key not in before and key not in known:
            yield f"adds {code(selector.text)} to the {_under(selector)}tests", selector.place
    for key, selector in before.items():
        if key not in now and selector.level and now.keys() != known.keys():
            yield f"takes {code(selector.text)} from the {_under(selector)}tests", place


def _under(selector: Selector) -> str:
    return "violation " if selector.violation else f"{selector.level} " if selector.level else ""


def _narrowed(law: Law, now: LawCode, change: Change) -> Iterator[_Step]:
    place = law.files[0].place if law.files else law.place
    kept, before = change.kept_code[law.id], change.base_code[law.id]
    lost = [
        f"part of {code(path)}" if path in now.files else code(path)
        for path, lines in kept.files.items()
        if path not in kept.inert and now.lacks(path, lines)
    ]
    if lost:
        yield _Step(f"narrows the `files` of {law.id}, which lose {some(lost)}", place, law.id)
    # To drop an entry with the code that it named is only to follow, unless it was the last.
    dropped = [*(one.pattern for one in before.stale)]
    dropped += [one.pattern for one in before.followed if not one.now and not law.files]
    still = set(map(str, law.files))
    if gone := [code(pattern) for pattern in dropped if str(pattern) not in still]:
        what = f"takes {some(gone)}, which is gone, from the `files` of {law.id}"
        yield _Step(what, place, law.id, allowed=True)


def _escaped(law: Law, old: Law, change: Change) -> Iterator[_Step]:
    escapes = [one for one in change.escapes if one.law == law.id]
    if not escapes:
        return
    entries = [code(one.entry) for one in escapes]
    what = f"moves code of {law.id} to {some(entries)}, outside its `files`"
    files = (change.files.get(one.entry.glob) if not one.entry.symbol else None for one in escapes)
    if all(file and file.old_path for file in files):
        what = f"narrows the `files` of {law.id}, which lose {some(entries)}"
    action = f"Run {fix_command(change)}, which adds {some(entries, 12)} to the law's `files`."
    if any(one.is_excluded for one in escapes):
        action = f"An entry with `!` leaves that place out of the law. {UNDO}"
    is_minor = old.severity not in GRAVE and all(one.entry.symbol for one in escapes)
    yield _Step(what, escapes[0].place, law.id, is_minor, action)


def _diluted(law: Law, result: LawResult, before: LawCode, facts: Facts) -> Iterator[_Step]:
    """Well-covered code that is added to `files` can hide what is missed in the rest."""
    now = result.evidence[Evidence.COVERAGE]
    is_wider = any(
        before.files.get(p, ()) not in (None, n) for p, n in facts.code[law.id].files.items()
    )
    if now.status is Status.MET and now.need is Need.REQUIRED and is_wider and not before.stale:
        measure = measure_code(before, facts.coverage, facts.manifest.legacy)
        if coverage_evidence(law, before, measure).status is not Status.MET:
            what = f"meets the coverage of {law.id} by adding to its `files`"
            yield _Step(what, law.files[0].place, law.id, allowed=True)


def _policy(base: Manifest, head: Manifest) -> Iterator[_Step]:
    place = head.place("policy")
    for severity in Severity:
        for cell in lowered_cells(base.policy[severity], head.policy[severity]):
            yield _Step(f"lowers the policy for {severity}: {cell}", place)
    floors = ("overall", base.overall, head.overall), ("changed", base.changed, head.changed)
    for key, old, new in floors:
        if old and (new or 0) < old:
            yield _Step(f"lowers `policy.{key}` from {percent(old)} to {percent(new or 0)}", place)
    if head.allowed_drop > base.allowed_drop:
        before, now = _points(base.allowed_drop), _points(head.allowed_drop)
        yield _Step(f"raises `policy.drop` from {before} to {now}", place)


def _rules(base: Manifest, head: Manifest) -> Iterator[_Step]:
    from evidence_ladder.rules.registry import settable_rules  # which imports this module

    for rule in settable_rules().values():
        old, new = base.weight(rule), head.weight(rule)
        if rule is UNTESTED_CHANGE and rule.id not in head.rules and base.rules.get(rule.id) is new:
            new = Weight.WARNING  # what it falls back to for code of no law
        if _WEIGHTS.index(new) > _WEIGHTS.index(old):
            yield _Step(f"lowers the rule {code(rule.id)} from {old} to {new}", head.place("rules"))


def _exemptions(base: Manifest, head: Manifest, facts: Facts, change: Change) -> Iterator[_Step]:
    gains = {
        "legacy": newly_exempt(base.legacy, head.legacy, facts, change),
        "ignore": newly_exempt(base.ignore, head.ignore, facts, change),
        "prototype_branches": newly_matched(base.prototype_branches, head.prototype_branches),
    }
    for key, added in gains.items():
        if added:
            yield _Step(f"extends {code(key)} to {some([*map(code, added)])}", head.place(key))


def _inputs(base: Manifest, head: Manifest, change: Change) -> Iterator[_Step]:
    for what, place in _selector_steps(base.levels, head.levels, head.place("levels"), change):
        yield _Step(f"{what} in `levels`", place, allowed=True)
    before, now = ({one[:2] for one in (*each.junit, *each.coverage)} for each in (base, head))
    for verb, patterns in (("adds {} to", now - before), ("takes {} from", before - now)):
        if patterns:
            names = sorted(code(f"{level}={glob}" if level else glob) for glob, level in patterns)
            what = verb.replace("{}", some(names))
            yield _Step(f"{what} `reports`", head.place("reports"), allowed=True)
    suites = {suite.name: suite for suite in head.suites}
    for old in base.suites:
        new = suites.pop(old.name, None)
        if new is None or new._replace(place=old.place, safe=old.safe, timeout=old.timeout) != old:
            what = f"{'alters' if new else 'removes'} the suite {code(old.name)}"
            yield _Step(what, new.place if new else head.place("suites"), allowed=True)
    for new in suites.values():
        yield _Step(f"adds the suite {code(new.name)}", new.place, allowed=True)


def newly_matched(old: Sequence[str], new: Sequence[str]) -> list[str]:
    """The patterns that now match a name which was not matched, whether or not it exists."""
    patterns = [one for one in new if one[0] != "!"] + [one[1:] for one in old if one[0] == "!"]
    return [
        pattern
        for pattern in dict.fromkeys(patterns if old != new else ())
        if any(_is_gained(name, name, old, new) for name in _examples(pattern))
    ]


def newly_exempt(old: Sequence[str], new: Sequence[str], facts: Facts, change: Change) -> list[str]:
    """Such patterns, less those that only follow their files; else the files that are gained."""
    origins = {path: old for old, path in change.renamed.items()}

    def is_gained(path: str) -> bool:
        return _is_gained(origins.get(path) or path, path, old, new)

    def only_follows(pattern: str) -> bool:
        sources = list(filter(is_source, globs.select(pattern, facts.paths)))
        return any(path in origins for path in sources) and not any(map(is_gained, sources))

    if patterns := [one for one in newly_matched(old, new) if not only_follows(one)]:
        return patterns
    of_laws = {path for law in facts.code.values() for path in law.files}
    paths = filter(is_source, facts.paths) if old != new else of_laws.intersection(origins)
    return sorted(filter(is_gained, paths))


def _is_gained(was: str, name: str, old: Sequence[str], new: Sequence[str]) -> bool:
    return globs.matches_any(new, name) and not globs.matches_any(old, was)


def _examples(pattern: str) -> list[str]:
    """As written, which only a wildcard matches in turn; and with each wildcard drawn out."""
    return [pattern, pattern.replace("**", "\0/\0").replace("*", "\0\0")]
