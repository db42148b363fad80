"""Mapping all the paths of one coverage report, where each can tell something of the others."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Protocol

from evidence_ladder.model.tree import Tree
from evidence_ladder.project.files import MIB, sniff_encoding
from evidence_ladder.reports.paths import (
    Candidates,
    PathIndex,
    folders_above,
    is_installed,
    is_third_party,
    normal,
    overlap,
)

_MODULE = re.compile(r'^\s*module\s+\(?\s*"?([^\s"]+)', re.MULTILINE)
_IMPORT_PATH = re.compile(r"[\w-]+(?:\.[\w-]+)+/.*\.go")


class RootedTree(Tree, Protocol):
    @property
    def root(self) -> str:
        """The folder on disk that the paths start from."""


class Mapper:
    def __init__(self, tree: RootedTree) -> None:
        self._tree = tree
        self._index = PathIndex(tree.paths, tree.root)

    def map(
        self, written: Iterable[str], report: str, sources: Sequence[str] = ()
    ) -> dict[str, Candidates]:
        """The files that each written path could be."""
        found = {path: self._find(path, report, sources) for path in dict.fromkeys(written)}
        self._keep_to_the_checkout(found)
        self._keep_to_the_package(found, report)
        _keep_the_closest(found)
        return found

    def _find(self, written: str, report: str, sources: Sequence[str]) -> Candidates:
        path = normal(written)
        if path.startswith("/"):
            return self._index.find(written, report)
        if path.endswith(".go") and (found := self._in_go_module(path, report)) is not None:
            return found
        if not sources:
            return self._index.find(written, report)
        joined = [f"{source}/{written}" if source else written for source in sources]
        finds = [(normal(path), self._index.find(path, report)) for path in joined]
        # Under a source that lacks the file, the path may still end like a file elsewhere.
        whole: list[Candidates] = [
            files
            for full, files in finds
            if len(files) == 1 and files[0].count("/") > path.count("/") and full.endswith(files[0])
        ]
        if len(whole) == len(finds) == 1:
            return whole[0]
        files = {file for files in whole or [files for _, files in finds] for file in files}
        if files or all(map(is_third_party, joined)):
            return tuple(sorted(files))
        return self._index.find(written, report)

    def _in_go_module(self, path: str, report: str) -> Candidates | None:
        """None if it is no import path."""
        for module in folders_above(path):
            if homes := self._go_modules.get(module):
                files = sorted(home + path.removeprefix(module) for home in homes)
                return self._index.nearest(tuple(filter(self._index.__contains__, files)), report)
        if not _IMPORT_PATH.fullmatch(path) or path in self._index:
            return None
        return () if "go.mod" in self._index else self._index.find("/" + path, report)

    @cached_property
    def _go_modules(self) -> Mapping[str, list[str]]:
        """Each module's name, to the folders that declare it."""
        modules: dict[str, list[str]] = {}
        for path in self._tree.paths:
            if posixpath.basename(path) == "go.mod":
                data = self._tree.read(path, 16 * MIB)
                if named := _MODULE.search(data.decode(sniff_encoding(data) or "utf-8", "replace")):
                    modules.setdefault(named[1] + "/", []).append(path.removesuffix("go.mod"))
        return modules

    def _keep_to_the_checkout(self, found: dict[str, Candidates]) -> None:
        """Most absolute paths show where the repository was. Below there, a path is exact."""
        absolute = {written: path for written in found if (path := normal(written))[0] == "/"}
        votes = Counter(
            path.removesuffix(files[0]) if path.endswith("/" + files[0]) else None
            for written, path in absolute.items()
            if len(files := found[written]) == 1
        )
        checkout = max(votes, key=lambda key: (votes[key], -len(key or "")), default=None)
        if checkout is None or votes[checkout] * 2 < votes.total():
            return
        for written, path in absolute.items():
            inside = path.removeprefix(checkout)
            if inside in self._index:
                found[written] = (inside,)
            elif inside != path and not is_installed(path) and _same_case(path, found[written]):
                found[written] = ()

    def _keep_to_the_package(self, found: dict[str, Candidates], report: str) -> None:
        """Where paths start from a folder around the report, none is another package's file."""
        for home in self._index.homes(report)[:-1]:
            if any(files == (home + normal(written),) for written, files in found.items()):
                for written, files in found.items():
                    ending = "/" + normal(written)
                    if files and files[0].endswith(ending) and not files[0].startswith(home):
                        found[written] = ()
                return


def _same_case(path: str, files: Candidates) -> bool:
    """False for a file that was found only by ignoring letter case."""
    return not files or not path.casefold().endswith(files[0].casefold()) or path.endswith(files[0])


def _keep_the_closest(found: dict[str, Candidates]) -> None:
    """Of several paths in one report that end like one file, the file is the most alike."""
    claims: dict[str, list[str]] = {}
    for written, files in found.items():
        if len(files) == 1:
            claims.setdefault(files[0], []).append(written)
    for file, rivals in claims.items():
        if len(rivals) > 1:
            unmatched = {written: len(overlap(normal(written), file)[1]) for written in rivals}
            least = min(unmatched.values())
            found.update((written, ()) for written in rivals if unmatched[written] > least)
