"""How a change edits one law's entry in the manifest, and what counts as that law's code."""

import re
import unicodedata
from collections.abc import Iterator, Mapping

from evidence_ladder.model.change import Change, FileChange
from evidence_ladder.model.edits import Effect, GateEdit
from evidence_ladder.model.law_code import LawCode
from evidence_ladder.model.law_pairs import earlier_laws, removed_laws
from evidence_ladder.model.laws import GRAVE, Bar, Evidence, Law, Manifest, Need
from evidence_ladder.model.links import Status
from evidence_ladder.model.place import Place
from evidence_ladder.model.verdict import LawResult
from evidence_ladder.model.words import code, some
from evidence_ladder.rules.facts import Facts
from evidence_ladder.rules.ladder import coverage_evidence
from evidence_ladder.rules.measure import measure_code
from evidence_ladder.rules.moved_code import moved_code_edits
from evidence_ladder.rules.setting_edits import lowered_cells, selector_edits

# What carries meaning in a statement: numbers with their signs, letters, and operators.
_MEANINGFUL = re.compile(
    r"(?<!\w)-(?=\d)|(?<=\d)[.,:/-](?=\d)|[^\W_]|!=|(?<=\s)[*/](?=\s)"
    r"|[^\w\s.,;:!?'\"`()\[\]*/\-‐-‧«»¡¿、。，；：！？「」（）]"
)


def law_edits(
    facts: Facts, change: Change, base: Manifest, results: Mapping[str, LawResult]
) -> Iterator[GateEdit]:
    head = facts.manifest
    earlier = earlier_laws(base, head)
    for law in head.laws:
        old = earlier.get(law.id)
        if old and old is not law:
            yield from _waivers(old, law)
            yield from _lowered_bar(old, law, base, head)
            yield from _rewording(old, law)
            yield from _links(old, law, change)
        yield from _exclusions(law, facts.code[law.id], change)
        if old and law.id in change.base_code:
            yield from _files(old, law, results.get(law.id), facts, change)
            yield from moved_code_edits(old, law, change)
    for old in removed_laws(base, head):
        what = f"removes {old.id} ({old.severity})"
        detail = f"- {old.statement}" if old.statement else None
        yield GateEdit(what, head.place("laws"), "law", ["removed"], old.id, detail=detail)
    for law_id, pattern, config, match in change.config_exclusions:
        what = f"excludes code of {law_id} from coverage: {code(pattern)} matches {code(match)}"
        yield GateEdit(what, config, "coverage-settings", [config.file, pattern], law_id)


def _waivers(old: Law, law: Law) -> Iterator[GateEdit]:
    for waiver in law.waivers:
        kind = waiver.evidence
        if _requires(law.bar, kind) and not _requires(old.bar, kind):
            continue  # the change raises the bar, and waives only what it adds
        ends = [earlier.until for earlier in old.waivers if earlier.evidence is kind]
        if not ends or waiver.until > max(ends):
            verb = "extends the" if ends else "adds a"
            what = f"{verb} waiver of {kind} for {law.id}, until {waiver.until}"
            yield GateEdit(what, waiver.place, f"waiver-{kind}", [waiver.until], law.id)


def _requires(bar: Bar, kind: Evidence) -> bool:
    return bar.coverage > 0 if kind is Evidence.COVERAGE else bar.needs[kind] is Need.REQUIRED


def _lowered_bar(old: Law, law: Law, base: Manifest, head: Manifest) -> Iterator[GateEdit]:
    if law.severity > old.severity:
        what = f"lowers {law.id} from {old.severity} to {law.severity}"
        yield GateEdit(what, law.place, "severity", [law.severity], law.id)
        return
    # What the root's policy explains is reported once, and not for each law.
    reported = set(lowered_cells(base.policy[law.severity], head.policy[law.severity]))
    for cell in lowered_cells(old.bar, law.bar):
        if cell not in reported:
            what = f"lowers the requirements of {law.id}: {cell}"
            yield GateEdit(what, law.place, "policy", [cell], law.id)


def _rewording(old: Law, law: Law) -> Iterator[GateEdit]:
    fields = (
        ("statement", old.statement, law.statement, _meaning),
        ("owner", old.owner, law.owner, _account),
    )
    for field, old_text, new_text, normalised in fields:
        before, after = _as_seen(old_text), _as_seen(new_text)
        if before == after:
            continue
        is_real = bool(before) and normalised(before) != normalised(after)
        effect = Effect.WEAKENS if is_real and old.severity in GRAVE else Effect.IS_LISTED
        if not before:
            what = f"gives {law.id} the {field} “{after}”"
        elif not after:
            what = f"removes the {field} of {law.id}, “{before}”"
        else:
            what = f"replaces the {field} of {law.id}, “{before}”, with “{after}”"
        yield GateEdit(what, law.place, field, [normalised(after)], law.id, effect)


def _as_seen(text: str | None) -> str:
    """Even out the spacing, and join accents to their letters, since no reader sees those."""
    return unicodedata.normalize("NFC", " ".join((text or "").split()))


def _meaning(statement: str) -> str:
    """Drop spacing, case and punctuation. `-1.5` still differs from `15`, and `<` from `>`."""
    return "".join(_MEANINGFUL.findall(statement.casefold()))


def _account(owner: str) -> str:
    """Drop spacing, case and `@`. Other punctuation is part of the name of a user or a team."""
    return "".join(owner.casefold().split()).removeprefix("@").rstrip(".")


def _links(old: Law, law: Law, change: Change) -> Iterator[GateEdit]:
    for edit in selector_edits(old.tests, law.tests, law.place, change):
        yield edit._replace(what=f"{edit.what} of {law.id}", law=law.id)
    if law.signals and set(law.signals) != set(old.signals):
        what = f"names {some([*map(code, law.signals)])} as the telemetry of {law.id}"
        yield GateEdit(what, law.place, "telemetry", sorted(law.signals), law.id, Effect.IS_LISTED)
    known = {mutant.id for mutant in old.equivalent_mutants}
    for mutant in law.equivalent_mutants:
        if mutant.id not in known:
            what = f"marks the mutant {code(mutant.id)} of {law.id} as equivalent"
            yield GateEdit(what, mutant.place, "mutants", [mutant.id], law.id, Effect.IS_LISTED)


def _exclusions(law: Law, law_code: LawCode, change: Change) -> Iterator[GateEdit]:
    """Report comments such as `pragma: no cover`, with one edit for all that read the same."""
    places: dict[tuple[str, Effect], list[Place]] = {}
    for path in law_code.files:
        if file := change.files.get(path):
            for what, effect, line in _exclusions_in(file, law, law_code):
                places.setdefault((what, effect), []).append(Place(path, line))
    for (what, effect), (first, *others) in places.items():
        state = [place.file for place in (first, *others)]
        more = f", here and at {some([*map(code, others)])}" if others else ""
        yield GateEdit(what + more, first, "coverage-comments", state, law.id, effect)


def _exclusions_in(
    file: FileChange, law: Law, law_code: LawCode
) -> Iterator[tuple[str, Effect, int]]:
    for lines, text, is_new, is_replaced in file.exclusions:
        held = [line for line in lines if law_code.holds(file.path, line)]
        edited = [line for line in held if line in file.lines and line != lines.start]
        if held and is_new:
            what = f"excludes code of {law.id} from coverage, with {code(text)}"
            yield what, Effect.WEAKENS, lines.start
        elif edited:
            what = f"has new code of {law.id} that {code(text)} keeps out of coverage"
            is_serious = is_replaced and law.severity in GRAVE
            yield what, Effect.WEAKENS if is_serious else Effect.IS_LISTED, edited[0]


def _files(
    old: Law, law: Law, result: LawResult | None, facts: Facts, change: Change
) -> Iterator[GateEdit]:
    """Report each fault of the law's `files`. All have one state, so one amendment covers them."""
    before, after = set(map(str, old.files)), set(map(str, law.files))
    added, removed = sorted(after - before), sorted(before - after)
    place = law.files[0].place if law.files else law.place
    edit = GateEdit("", place, "files", [added, removed], law.id)
    has_fault = False
    if lost := _lost_code(change.kept_code[law.id], facts.code[law.id]):
        has_fault = True
        yield edit._replace(what=f"narrows the `files` of {law.id}, which lose {some(lost)}")
    if result and _is_diluted(law, result, change.base_code[law.id], facts):
        has_fault = True
        what = f"meets the coverage of {law.id} by adding to its `files`"
        yield edit._replace(what=what, action="Test the code that the law already had.")
    if gone := _dropped_entries(law, change.base_code[law.id]):
        what = f"takes {some(gone)}, which no longer exists, from the `files` of {law.id}"
        yield edit._replace(what=what, effect=Effect.IS_LISTED)
    if added and not has_fault:
        what = f"adds {some([*map(code, added)])} to the `files` of {law.id}"
        yield edit._replace(what=what, effect=Effect.NONE)


def _lost_code(kept: LawCode, now: LawCode) -> list[str]:
    lost = []
    for path, lines in kept.files.items():
        if path not in kept.inert and now.lacks(path, lines):
            lost.append(f"part of {code(path)}" if path in now.files else code(path))
    return lost


def _dropped_entries(law: Law, before: LawCode) -> list[str]:
    """List the dropped entries that named nothing, or that named the law's last code."""
    dropped = [stale.pattern for stale in before.stale]
    if not law.files:
        dropped += [followed.pattern for followed in before.followed if not followed.now]
    remaining = set(map(str, law.files))
    return [code(pattern) for pattern in dropped if str(pattern) not in remaining]


def _is_diluted(law: Law, result: LawResult, before: LawCode, facts: Facts) -> bool:
    """Return True if only the code that was added to `files` lifts the law to its threshold."""
    now = result.evidence[Evidence.COVERAGE]
    if now.status is not Status.MET or now.need is not Need.REQUIRED or before.stale:
        return False
    if before.takes_in(facts.code[law.id].files):
        return False
    measure = measure_code(before, facts.coverage, facts.manifest.legacy)
    # A law that had no measured code had no coverage to hide.
    return coverage_evidence(law, before, measure).status is Status.BELOW
