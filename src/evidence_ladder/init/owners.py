"""The CODEOWNERS lines that have the forge ask for a review of amendments and of the gate."""

from collections.abc import Sequence
from typing import NamedTuple

from evidence_ladder.model.amendments import amendments_folder
from evidence_ladder.model.laws import Law
from evidence_ladder.model.text import lenient_text
from evidence_ladder.model.tree import Tree
from evidence_ladder.repo.codeowners import CodeOwners, account, parse_codeowners, read_codeowners

NO_OWNER = "@YOUR-TEAM"
_HEADING = "# A change to a law, or to the gate that checks the laws, needs its owner's review."
_ANY_FILE = "a-file-that-only-a-star-matches"


class OwnerLines(NamedTuple):
    path: str  # of the CODEOWNERS file, from the top of the repository
    lines: list[str]  # that it lacks
    text: str | None  # the file with them; None if they are only to be shown
    problem: str | None = None  # why the forge ignores the file


def owner_lines(top: Tree, manifest: str, laws: Sequence[Law], owner: str | None) -> OwnerLines:
    """Work out the missing lines. `manifest` is its path from the top, and `owner` an account."""
    file, amendments = read_codeowners(top), amendments_folder(manifest)
    general = _lines_for_the_gate(file, amendments, owner)
    lines = [*general, *_lines_for_laws(file, amendments, laws)]
    if not lines or file.problem or any(NO_OWNER in line for line in general):
        return OwnerLines(file.path, lines, None, file.problem)
    old = lenient_text(top.read(file.path)).rstrip("\n") if top.has(file.path) else ""
    heading = [] if _HEADING in old else ["", _HEADING]
    return OwnerLines(file.path, lines, "\n".join([old, *heading, *lines, ""]).lstrip("\n"))


def _lines_for_the_gate(file: CodeOwners, amendments: str, owner: str | None) -> list[str]:
    of_everything = file.owners_of(_ANY_FILE)
    owners = [owner] if owner else of_everything or [NO_OWNER]
    lines = []
    for path in (amendments, ".github/workflows/", file.path):
        has_a_closer_owner = file.owners_of(_file_in(path)) not in ((), of_everything)
        if not has_a_closer_owner and not _is_listed(file, path):
            lines.append(file.line_for(path, owners))
    return lines


def _lines_for_laws(file: CodeOwners, amendments: str, laws: Sequence[Law]) -> list[str]:
    lines = []
    for law in laws:
        path, owner = f"{amendments}{law.id}/", account(law.owner or "")
        if owner and not _is_listed(file, path):
            lines.append(file.line_for(path, [owner]))
    return lines


def _file_in(path: str) -> str:
    return path + _ANY_FILE if path.endswith("/") else path


def _is_listed(file: CodeOwners, path: str) -> bool:
    """Return True if the file has a line for just this path, with an owner."""
    (wanted,) = parse_codeowners(file.path, file.line_for(path, [NO_OWNER]).encode()).lines
    return any(line.pattern == wanted.pattern and line.owners for line in file.lines)
