"""The one comment on a pull request: finding it again, and editing it in place."""

import re
from typing import NamedTuple

from evidence_ladder.github.api import Api, ApiFailed
from evidence_ladder.github.event import Event
from evidence_ladder.store.json import Field

TEXT_LIMIT = 65_536 - 256  # leaves room for the marker and the stamp

_STAMP = re.compile(r"<!-- run (\d{1,20}) commit (\w+) -->")


class _Posted(NamedTuple):
    id: int
    author: str
    by_bot: bool
    body: str


def put_comment(
    api: Api, pull_request: int, event: Event, key: str, text: str, *, new: bool
) -> None:
    """Edit our comment; if there is none and `new` allows, create it.

    This is safe to repeat: after a POST whose answer was lost, it finds what that POST created.
    """
    marker = f"<!-- evidence-ladder {key} -->"
    body = f"{marker}\n<!-- run {event.run} commit {event.head} -->\n\n{text}"
    thread = f"{api.repository}/issues/{pull_request}/comments"
    if ours := _find(api, thread, marker):
        stamp = _STAMP.search(ours.body)
        if stamp and 0 < event.run < int(stamp[1]) and stamp[2] != event.head:
            return  # a later run has posted its verdict on a later commit
        try:
            api.send("PATCH", f"{api.repository}/issues/comments/{ours.id}", body=body)
            return
        except ApiFailed as failure:
            if failure.status != 404:  # someone has just deleted it
                raise
    if new:
        api.send("POST", thread, body=body)


def _find(api: Api, thread: str, marker: str) -> _Posted | None:
    """The first that is a bot's, or else the token's own user's: a copy follows its original."""
    by_people = []
    for comment in filter(None, map(_read, api.each(thread))):
        if comment.body.startswith(marker):
            if comment.by_bot:
                return comment
            by_people.append(comment)
    login = _own_login(api) if by_people else None
    return next((comment for comment in by_people if comment.author == login), None)


def _read(comment: Field) -> _Posted | None:
    """None for a comment whose author's account is gone."""
    return comment["user"].optional(
        lambda user: _Posted(
            comment["id"].count(),
            user["login"].text(),
            user["type"].text() == "Bot",
            comment["body"].optional(Field.text) or "",
        )
    )


def _own_login(api: Api) -> str | None:
    try:
        return api.get("/user")["login"].text()
    except ApiFailed as failure:
        if failure.wait is not None:
            raise
        return None  # a job's token, like any App's, is refused here
