"""Finding the user's files that a test in a copy could reach, and so must not write to."""

import contextlib
import os
import shutil
from collections.abc import Iterator
from pathlib import PurePath
from urllib.parse import unquote, urlsplit

import msgspec

from evidence_ladder.model.text import lenient_text
from evidence_ladder.prove.copy_plan import CopyPlan, entries, is_within
from evidence_ladder.repo.foreign import is_environment

_NOT_FILES = ("/dev", "/proc", "/sys")


def originals_of(plan: CopyPlan) -> list[str]:
    """List the repository, the Python environments, and all that their links and installs lead to.

    No path in the list lies within another.
    """
    found = {plan.top, *plan.originals}
    searched: set[str] = set()
    pending = [*filter(os.path.isabs, plan.links.values()), *_environments()]
    while pending:
        path = os.path.realpath(pending.pop())
        is_real = os.path.exists(path) and not any(is_within(path, top) for top in _NOT_FILES)
        if not is_real or _is_covered(path, searched):
            continue
        found.add(path)
        if not is_within(plan.top, path):  # the plan has all the links of the repository itself
            searched.add(path)
            pending += _ways_out(path)
    return sorted(path for path in found if path == "/" or not _is_covered_by_parent(path, found))


def _is_covered(path: str, folders: set[str]) -> bool:
    return path in folders or _is_covered_by_parent(path, folders)


def _is_covered_by_parent(path: str, folders: set[str]) -> bool:
    return any(str(parent) in folders for parent in PurePath(path).parents)


def _environments() -> set[str]:
    """Find the virtual environments that the tests may run in, wherever they are."""
    folders = {os.environ.get("VIRTUAL_ENV", "")}
    for program in filter(None, map(shutil.which, ("python", "python3", "pytest"))):
        for path in (program, os.path.realpath(program)):
            folders.add(os.path.dirname(os.path.dirname(path)))
    return {folder for folder in folders if folder and is_environment(folder)}


def _ways_out(folder: str) -> Iterator[str]:
    """List the links in a folder, and the sources of the editable installs in it."""
    pending = [folder]
    while pending:
        for entry in entries(pending.pop()):
            if entry.is_symlink():
                yield entry.path
            elif entry.is_dir():
                if entry.name != "__pycache__":
                    pending.append(entry.path)
            elif entry.name.endswith((".pth", "direct_url.json")) and "site-packages" in entry.path:
                with contextlib.suppress(OSError, msgspec.DecodeError):
                    yield from _installed_from(entry.path)


class _Folder(msgspec.Struct):
    editable: bool = False


class _DirectUrl(msgspec.Struct):
    url: str
    dir_info: _Folder = msgspec.field(default_factory=_Folder)


def _installed_from(path: str) -> Iterator[str]:
    """Read the folders that a .pth file or a package's direct_url.json names."""
    with open(path, "rb") as file:
        content = file.read(65536)  # a model's weights are .pth files too
    if path.endswith(".json"):
        origin = msgspec.json.decode(content, type=_DirectUrl)
        if origin.dir_info.editable:
            yield unquote(urlsplit(origin.url).path)
        return
    for line in lenient_text(content).splitlines():
        folder = os.path.join(os.path.dirname(path), line.strip())
        if line.strip() and os.path.isdir(folder):
            yield folder
