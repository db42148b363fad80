"""What became of the laws over a range of commits."""

import datetime
from enum import StrEnum

from evidence_ladder.model.records import Record


class EventKind(StrEnum):
    ADDED = "added"
    REMOVED = "removed"
    RENAMED = "renamed"
    REWORDED = "reworded"
    NEW_OWNER = "new-owner"
    RAISED = "raised"
    LOWERED = "lowered"
    WAIVER_OPENED = "waiver-opened"
    WAIVER_CHANGED = "waiver-changed"
    WAIVER_CLOSED = "waiver-closed"
    AMENDED = "amended"
    AMENDMENT_EDITED = "amendment-edited"
    AMENDMENT_DELETED = "amendment-deleted"
    UNREADABLE = "unreadable"


class Event(Record, frozen=True):
    kind: EventKind
    law: str | None
    message: str
    before: str | None = None
    after: str | None = None
    file: str | None = None
    items: tuple[str, ...] = ()  # what an amendment accepts


class LoggedCommit(Record, frozen=True):
    commit: str
    date: datetime.date
    author: str
    subject: str
    events: tuple[Event, ...] = ()


class LawLog(Record, frozen=True):
    since: str  # as it was given
    head: str
    commits: tuple[LoggedCommit, ...]  # the oldest first; only those with an event
