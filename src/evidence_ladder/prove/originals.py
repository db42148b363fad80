"""Finding the user's files that a test in a copy could reach, and so must not write to."""

import contextlib
import glob
import os
import shutil
import site
from collections.abc import Iterator
from pathlib import PurePath
from urllib.parse import unquote, urlsplit

import msgspec

from evidence_ladder.model.text import lenient_text
from evidence_ladder.prove.copy_plan import CopyPlan, is_within
from evidence_ladder.repo.foreign import is_environment

_NOT_FILES = ("/dev", "/proc", "/sys")
_OF_AN_INSTALL = (".pth", "direct_url.json")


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


def _environments() -> Iterator[str]:
    """List the tests' virtual environments, and the editable installs of any other Python."""
    prefixes = {os.environ.get("VIRTUAL_ENV", ""), site.getuserbase()}
    for program in filter(None, map(shutil.which, ("python", "python3", "pytest"))):
        for path in (program, os.path.realpath(program)):
            prefixes.add(os.path.dirname(os.path.dirname(path)))
    for prefix in filter(None, prefixes):
        if is_environment(prefix):
            yield prefix
            continue
        for pattern in ("*.pth", "*.dist-info/direct_url.json"):
            for path in glob.glob(f"{glob.escape(prefix)}/lib/python*/site-packages/{pattern}"):
                yield from _installed_from(path)


def _ways_out(folder: str) -> Iterator[str]:
    """List the links in a folder, and the sources of the editable installs in it."""
    pending = [folder]
    while pending:
        with contextlib.suppress(OSError), os.scandir(pending.pop()) as entries:
            for entry in entries:
                if entry.is_symlink():
                    yield entry.path
                elif entry.is_dir():
                    if entry.name not in (".git", "__pycache__"):
                        pending.append(entry.path)
                elif entry.name.endswith(_OF_AN_INSTALL) and "site-packages" in entry.path:
                    yield from _installed_from(entry.path)


class _Folder(msgspec.Struct):
    editable: bool = False


class _DirectUrl(msgspec.Struct):
    url: str
    dir_info: _Folder = msgspec.field(default_factory=_Folder)


def _installed_from(path: str) -> Iterator[str]:
    """Read the folders that a .pth file or a package's direct_url.json names."""
    try:
        with open(path, "rb") as file:
            content = file.read(65536)  # a model's weights are .pth files too
        origin = msgspec.json.decode(content, type=_DirectUrl) if path.endswith(".json") else None
    except (OSError, msgspec.DecodeError):
        return
    if origin:
        if origin.dir_info.editable:
            yield unquote(urlsplit(origin.url).path)
        return
    for line in lenient_text(content).splitlines():
        folder = os.path.join(os.path.dirname(path), line.strip())
        if line.strip() and os.path.isdir(folder):
            yield folder
