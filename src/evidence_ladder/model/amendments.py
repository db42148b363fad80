"""Amendments: the files in which a change records that it alters a law on purpose."""

import datetime
import posixpath
from collections.abc import Sequence
from typing import Annotated, Literal, NamedTuple, Protocol

from msgspec import Meta

from evidence_ladder.model.records import Record, doc

AMENDMENTS_FOLDER = ".amendments"
GATE_FOLDER = "gate"  # for edits that belong to no law; a law's id always has a hyphen


class AmendmentItem(Record, frozen=True):
    """One edit that an amendment accepts."""

    what: Annotated[str, doc("The edit in plain words, for the reviewer.")]
    edit: Annotated[str, doc("What was edited: a function, a test, a file or a setting.")]
    digest: Annotated[
        str,
        Meta(pattern="^[0-9a-f]{32}$"),
        doc("Of the edit's result. Layout and comments do not alter it."),
    ]


class Amendment(Record, frozen=True, kw_only=True):
    """A file under `.amendments/`, as `evidence-ladder amend` writes it."""

    version: Literal[1]
    law: Annotated[str | None, doc("Its id in the base. Null under `.amendments/gate/`.")]
    date: Annotated[datetime.date, doc("The day on which it was written, in UTC.")]
    reason: Annotated[str, Meta(pattern=r"\S"), doc("Why the law changes.")]
    items: Annotated[
        tuple[AmendmentItem, ...], doc("What it accepts. It ends when one is edited again.")
    ]
    related: Annotated[
        tuple[AmendmentItem, ...],
        doc("Other edits of the change, which it accepts if a proof objects to them."),
    ] = ()


class AmendmentFile(NamedTuple):
    """An amendment that the change adds or edits."""

    path: str
    amendment: Amendment
    problem: str | None = None  # why it cannot count, whatever it lists; a sentence
    is_new: bool = True


class Ownership(Protocol):
    """The base's CODEOWNERS. Paths start at the top of the repository."""

    @property
    def path(self) -> str: ...

    @property
    def problem(self) -> str | None: ...

    def owners_of(self, path: str) -> tuple[str, ...]: ...

    def paths_of(self, owner: str) -> list[str]: ...

    def line_for(self, path: str, owners: Sequence[str]) -> str: ...


class Amendments(NamedTuple):
    """What the rules are told about a change's amendments."""

    ownership: Ownership
    folder: str  # `.amendments/`, from the root
    prefix: str  # from the top of the repository to the root
    base_prefix: str  # the same in the base, which differs if the change moves the project
    flags: Sequence[str]  # with which `amend` finds this project and this base
    files: tuple[AmendmentFile, ...] = ()
    is_one_commit: bool = False  # only the next commit is judged, and not the whole branch

    def folder_of(self, law: str | None) -> str:
        return f"{self.folder}{law or GATE_FOLDER}/"


def amendments_folder(manifest_path: str) -> str:
    return posixpath.join(posixpath.dirname(manifest_path), AMENDMENTS_FOLDER, "")


class AmendmentResult(Record, frozen=True):
    """An amendment that the change adds or edits."""

    file: str
    law: Annotated[str | None, doc("Its id in the base. Null for the gate's settings.")]
    reason: str
    owners: Annotated[tuple[str, ...], doc("Whom the base's CODEOWNERS asks to review it.")]
    accepts: Annotated[tuple[str, ...], doc("Its edits, described from the change itself.")]
    problem: Annotated[str | None, doc("Why it does not count. Null if it does.")] = None


class Draft(Record, frozen=True):
    """An amendment that would accept errors of the change."""

    file: str
    amendment: Annotated[Amendment, doc("Its reason is a placeholder.")]
