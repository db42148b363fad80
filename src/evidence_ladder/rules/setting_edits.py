"""How a change edits the manifest's settings, which hold for all laws."""

from collections.abc import Iterable, Iterator, Sequence

from evidence_ladder.languages.kinds import is_source
from evidence_ladder.model.change import Change
from evidence_ladder.model.change_rules import UNTESTED_CHANGE
from evidence_ladder.model.edits import Effect, GateEdit
from evidence_ladder.model.laws import ANY_DROP, Bar, Manifest, Need, Selector, Severity, Suite
from evidence_ladder.model.place import Place
from evidence_ladder.model.rule import Rule, Weight
from evidence_ladder.model.words import code, percent, some
from evidence_ladder.repo import globs
from evidence_ladder.rules.facts import Facts

# The subjects of the edits that can keep a test from running, or from being read.
SELECT_TESTS = ("suites", "reports")
_NEEDS, _WEIGHTS = list(Need), list(Weight)  # both from the strictest


def setting_edits(
    facts: Facts, change: Change, base: Manifest, rules: Iterable[Rule]
) -> Iterator[GateEdit]:
    """`rules` are those whose level a manifest may set."""
    head = facts.manifest
    yield from _policy(base, head)
    yield from _rules(base, head, rules)
    yield from _exemptions(base, head, facts, change)
    for edit in selector_edits(base.levels, head.levels, head.place("levels"), change):
        yield edit._replace(what=f"{edit.what} in `levels`")
    yield from _reports(base, head)
    yield from _suites(base, head)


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


def selector_edits(
    old: Sequence[Selector], new: Sequence[Selector], place: Place, change: Change
) -> Iterator[GateEdit]:
    """Report the selectors that were added, and those taken from a level or `violation`.

    Removing a level moves tests to another rung, which may close a gap there.
    """
    followed = [now for was in old for now in change.followed_selectors.get(was, (was,))]
    expected, before, after = (
        {selector._replace(place=place): selector for selector in selectors}
        for selectors in (followed, old, new)
    )
    for key, selector in after.items():
        if key not in before and key not in expected:
            what = f"adds {code(selector.text)} to the {_heading(selector)}tests"
            yield GateEdit(what, selector.place, "tests", [selector.text], effect=Effect.IS_LISTED)
    for key, selector in before.items():
        has_heading = selector.level or selector.violation
        if key not in after and has_heading and after.keys() != expected.keys():
            what = f"takes {code(selector.text)} from the {_heading(selector)}tests"
            yield GateEdit(what, place, "tests", [selector.text], effect=Effect.IS_LISTED)


def _heading(selector: Selector) -> str:
    if selector.violation:
        return "violation "
    return f"{selector.level} " if selector.level else ""


def _policy(base: Manifest, head: Manifest) -> Iterator[GateEdit]:
    place = head.place("policy")
    for severity in Severity:
        for cell in lowered_cells(base.policy[severity], head.policy[severity]):
            what = f"lowers the policy for {severity}: {cell}"
            yield GateEdit(what, place, f"policy-{severity}", [cell])
    floors = ("overall", base.overall, head.overall), ("changed", base.changed, head.changed)
    for key, old, new in floors:
        if old and (new or 0) < old:
            what = f"lowers `policy.{key}` from {percent(old)} to {percent(new or 0)}"
            yield GateEdit(what, place, f"policy-{key}", [new])
    if head.allowed_drop > base.allowed_drop:
        before, after = _points(base.allowed_drop), _points(head.allowed_drop)
        what = f"raises `policy.drop` from {before} to {after}"
        yield GateEdit(what, place, "policy-drop", [after])


def _rules(base: Manifest, head: Manifest, rules: Iterable[Rule]) -> Iterator[GateEdit]:
    for rule in rules:
        old, new = base.weight(rule), head.weight(rule)
        if rule is UNTESTED_CHANGE and rule.id not in head.rules and base.rules.get(rule.id) is new:
            new = Weight.WARNING  # what it falls back to for code of no law
        if _WEIGHTS.index(new) > _WEIGHTS.index(old):
            what = f"lowers the rule {code(rule.id)} from {old} to {new}"
            yield GateEdit(what, head.place("rules"), f"rule-{rule.id}", [new])


def _exemptions(base: Manifest, head: Manifest, facts: Facts, change: Change) -> Iterator[GateEdit]:
    gains = {
        "legacy": _newly_exempt(base.legacy, head.legacy, facts, change),
        "ignore": _newly_exempt(base.ignore, head.ignore, facts, change),
        "prototype_branches": _newly_matched(base.prototype_branches, head.prototype_branches),
    }
    for key, added in gains.items():
        if added:
            what = f"extends {code(key)} to {some([*map(code, added)])}"
            # `added` may leave out a file that only the loss of a `!` entry exempts.
            state = [sorted(added), sorted(set(getattr(base, key)) - set(getattr(head, key)))]
            yield GateEdit(what, head.place(key), key, state)


def _reports(base: Manifest, head: Manifest) -> Iterator[GateEdit]:
    before, after = _report_patterns(base), _report_patterns(head)
    edit = GateEdit("", head.place("reports"), "reports", [], effect=Effect.IS_LISTED)
    if added := sorted(after - before):
        yield edit._replace(what=f"adds {some([*map(code, added)])} to `reports`", state=added)
    if removed := sorted(before - after):
        what = f"takes {some([*map(code, removed)])} from `reports`"
        yield edit._replace(what=what, state=removed)


def _report_patterns(manifest: Manifest) -> set[str]:
    patterns = (*manifest.junit, *manifest.coverage)
    return {f"{level}={glob}" if level else glob for glob, level, _ in patterns}


def _suites(base: Manifest, head: Manifest) -> Iterator[GateEdit]:
    edit = GateEdit("", head.place("suites"), "suites", [], effect=Effect.IS_LISTED)
    suites = {suite.name: suite for suite in head.suites}
    for old in base.suites:
        new = suites.pop(old.name, None)
        if new is None:
            yield edit._replace(what=f"removes the suite {code(old.name)}", state=[old.name])
        elif _what_it_runs(new) != _what_it_runs(old):
            what = f"alters the suite {code(old.name)}"
            yield edit._replace(what=what, place=new.place, state=_what_it_runs(new))
    for new in suites.values():
        what = f"adds the suite {code(new.name)}"
        yield edit._replace(what=what, place=new.place, state=_what_it_runs(new))


def _what_it_runs(suite: Suite) -> Suite:
    return suite._replace(place=Place(""), safe=None, timeout=None)


def _newly_matched(old: Sequence[str], new: Sequence[str]) -> list[str]:
    """List the patterns that now match a name which was not matched, whether or not it exists."""
    if old == new:
        return []
    patterns = [pattern for pattern in new if not pattern.startswith("!")]
    patterns += [pattern[1:] for pattern in old if pattern.startswith("!")]
    return [
        pattern
        for pattern in dict.fromkeys(patterns)
        if any(_is_gained(name, name, old, new) for name in _examples(pattern))
    ]


def _newly_exempt(
    old: Sequence[str], new: Sequence[str], facts: Facts, change: Change
) -> list[str]:
    """List such patterns, less those that only follow their files; else the files gained."""
    origins = {path: old_path for old_path, path in change.renamed.items()}

    def is_gained(path: str) -> bool:
        return _is_gained(origins.get(path) or path, path, old, new)

    def only_follows(pattern: str) -> bool:
        sources = list(filter(is_source, globs.select(pattern, facts.paths)))
        return any(path in origins for path in sources) and not any(map(is_gained, sources))

    if patterns := [pattern for pattern in _newly_matched(old, new) if not only_follows(pattern)]:
        return patterns
    of_laws = {path for law in facts.code.values() for path in law.files}
    paths = filter(is_source, facts.paths) if old != new else of_laws.intersection(origins)
    return sorted(filter(is_gained, paths))


def _is_gained(was: str, name: str, old: Sequence[str], new: Sequence[str]) -> bool:
    return globs.matches_any(new, name) and not globs.matches_any(old, was)


def _examples(pattern: str) -> list[str]:
    """Make up names for a pattern: itself, and one with each wildcard filled in."""
    return [pattern, pattern.replace("**", "\0/\0").replace("*", "\0\0")]
