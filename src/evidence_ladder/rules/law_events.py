"""What differs between two versions of a manifest, for `log`."""

from collections.abc import Iterator

from evidence_ladder.model.law_log import Event, EventKind
from evidence_ladder.model.law_pairs import earlier_laws, removed_laws
from evidence_ladder.model.laws import Evidence, Law, Manifest
from evidence_ladder.model.verdict import Waiver
from evidence_ladder.model.words import one_line
from evidence_ladder.rules.setting_edits import lowered_cells


def law_events(base: Manifest | None, head: Manifest) -> Iterator[Event]:
    earlier = earlier_laws(base, head)
    for law in head.laws:
        old = earlier.get(law.id)
        if old is None:
            message = f"{law.id} ({law.severity}) was added{_quoted(law)}"
            yield Event(EventKind.ADDED, law.id, message, after=law.statement)
        else:
            yield from _wording(old, law)
            yield from _bar(old, law)
        if law.waivers or (old and old.waivers):
            yield from _waivers(old, law)
    for old in removed_laws(base, head):
        message = f"{old.id} ({old.severity}) was removed{_quoted(old)}"
        yield Event(EventKind.REMOVED, old.id, message, before=old.statement)


def _quoted(law: Law) -> str:
    return f": “{one_line(law.statement)}”" if law.statement else "."


def _wording(old: Law, law: Law) -> Iterator[Event]:
    if old.id != law.id:
        message = f"{old.id} was renamed to {law.id}."
        yield Event(EventKind.RENAMED, law.id, message, old.id, law.id)
    fields = (
        (EventKind.REWORDED, "statement", old.statement, law.statement),
        (EventKind.NEW_OWNER, "owner", old.owner, law.owner),
    )
    for kind, field, before, after in fields:
        was, now = (f"“{one_line(text)}”" if text else "none" for text in (before, after))
        if was != now:
            message = f"The {field} of {law.id} changed from {was} to {now}."
            yield Event(kind, law.id, message, before, after)


def _bar(old: Law, law: Law) -> Iterator[Event]:
    if old.severity is not law.severity:
        kind = EventKind.RAISED if law.severity < old.severity else EventKind.LOWERED
        message = f"{law.id} was {kind} from {old.severity} to {law.severity}."
        yield Event(kind, law.id, message, old.severity, law.severity)
    elif old.bar != law.bar:
        if cells := list(lowered_cells(old.bar, law.bar)):
            message = f"The requirements of {law.id} were lowered: {'; '.join(cells)}."
            yield Event(EventKind.LOWERED, law.id, message)
        if any(lowered_cells(law.bar, old.bar)):
            yield Event(EventKind.RAISED, law.id, f"The requirements of {law.id} were raised.")


def _waivers(old: Law | None, law: Law) -> Iterator[Event]:
    before, after = _latest_waivers(old), _latest_waivers(law)
    for kind in Evidence:
        was, now = before.get(kind), after.get(kind)
        subject = f"The {kind} waiver of {law.id}"
        if now and not was:
            message = f"{subject} was opened by {now.owner}, until {now.until}: {now.reason}"
            yield Event(EventKind.WAIVER_OPENED, law.id, message, after=str(now.until))
        elif was and not now:
            message = f"{subject} was closed."
            yield Event(EventKind.WAIVER_CLOSED, law.id, message, before=str(was.until))
        elif was and now and was.until != now.until:
            verb = "extended" if now.until > was.until else "shortened"
            message = f"{subject} was {verb} from {was.until} to {now.until}: {now.reason}"
            yield Event(EventKind.WAIVER_CHANGED, law.id, message, str(was.until), str(now.until))


def _latest_waivers(law: Law | None) -> dict[Evidence, Waiver]:
    waivers = sorted(law.waivers, key=lambda waiver: waiver.until) if law else []
    return {waiver.evidence: waiver for waiver in waivers}
