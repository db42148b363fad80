"""Mapping all the paths of one coverage report, where each can tell something of the others."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, cached_property
from typing import Protocol

from evidence_ladder.model.text import lenient_text
from evidence_ladder.model.tree import Tree
from evidence_ladder.repo.files import MIB
from evidence_ladder.repo.foreign import installed_module, is_third_party
from evidence_ladder.repo.links import RealPaths
from evidence_ladder.repo.report_paths import Candidates, PathIndex, folders_above, normal

_FEW_SOURCES = 10
_SEPARATOR = re.compile(r"[\W_]+")
_PACKAGE = re.compile(r"^[ \t]*package[ \t]+([\w.`]+)", re.MULTILINE)
_FREE_LAYOUT = (".kt", ".scala", ".groovy")  # their folders need not spell their packages
_IMPORT_PATH = re.compile(r"[\w-]+(?:\.[\w-]+)+/.*\.go")


class RootedTree(Tree, Protocol):
    @property
    def root(self) -> str:
        """The folder on disk that the paths start from."""


class Mapper:
    def __init__(self, tree: RootedTree) -> None:
        self._tree = tree
        self._index = PathIndex(tree.paths, tree.root)
        self._real = RealPaths(tree).real
        self._folder_of = cache(self._index.folder_named)
        self._package_of = cache(self._declared_package)
        self._is_absolute = cache(lambda source: normal(source).startswith("/"))

    def map(
        self, written: Iterable[str], report: str, sources: Sequence[str] = ()
    ) -> dict[str, Candidates]:
        """Return the files that each written path could be."""
        records = Counter(written)
        readings = {path: self._readings(path, sources) for path in records}
        finds = {full: self._find(full, report) for fulls in readings.values() for full in fulls}
        self._keep_to_the_checkout(finds)
        if all(len(fulls) == 1 for fulls in readings.values()):
            repeated = {readings[path][0] for path, times in records.items() if times > 1}
            self._start_from_one_folder(finds, report, repeated)
        found = {
            path: _any_of([finds[full] for full in fulls]) or self._alone(path, report, sources)
            for path, fulls in readings.items()
        }
        self._keep_to_the_package(found, report)
        _keep_the_closest(found)
        return {path: tuple(sorted({*map(self._real, files)})) for path, files in found.items()}

    def _readings(self, written: str, sources: Sequence[str]) -> list[str]:
        """Return the path under each source, less the folders of ours that are known to lack it."""
        path = normal(written)
        if not sources or path.startswith("/") or self._in_go_module(path, "") is not None:
            return [written]
        likely = [source for source in sources if not self._lacks(source, path)]
        # A source may only look like a folder of ours, as a checkout named for its package does.
        tried = likely or (sources if len(sources) <= _FEW_SOURCES else ())
        return [f"{source or '.'}/{written}" for source in tried]

    def _lacks(self, source: str, path: str) -> bool:
        folder = self._folder_of(source)
        return bool(folder) and self._is_absolute(source) and folder + path not in self._index

    def _alone(self, written: str, report: str, sources: Sequence[str]) -> Candidates:
        """Some tools write a source that has nothing to do with their paths."""
        path = normal(written)
        ours = [source for source in sources if not is_third_party(normal(f"{source}/{path}"))]
        if not ours or path.startswith("/"):
            return ()
        if not all(map(self._folder_of, ours)):
            return self._find(written, report)
        return (path,) if "/" in path and path in self._index else ()

    def _find(self, written: str, report: str) -> Candidates:
        path = normal(written)
        found = self._in_go_module(path, report)
        if found is None and path.endswith(_FREE_LAYOUT):
            found = self._index.nearest(self._in_package(path), report) or None
        return self._index.find(written, report) if found is None else found

    def _in_package(self, path: str) -> Candidates:
        """Return the files of that name that declare the package which the path's folders spell."""
        package, _, name = path.rpartition("/")
        return tuple(file for file in self._index.named(name) if self._package_of(file) == package)

    def _declared_package(self, path: str) -> str:
        clauses = _PACKAGE.findall(lenient_text(self._tree.read(path, 16 * MIB)))
        return "/".join(clauses).replace(".", "/").replace("`", "")

    def _in_go_module(self, path: str, report: str) -> Candidates | None:
        """None if it is no import path."""
        if not path.endswith(".go"):
            return None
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
        from evidence_ladder.languages.go.naming import go_modules

        modules: dict[str, list[str]] = {}
        for home, name in go_modules(self._tree).items():
            modules.setdefault(f"{name}/", []).append(home)
        return modules

    def _keep_to_the_checkout(self, found: dict[str, Candidates]) -> None:
        """Most absolute paths show where the repository was. Below there, a path is exact."""
        absolute = {written: path for written in found if (path := normal(written))[0] == "/"}
        checkout = self._checkout(absolute, found)
        if not checkout:
            return
        for written, path in absolute.items():
            inside = path.removeprefix(checkout)
            if inside in self._index:
                found[written] = (inside,)
            elif inside != path and not installed_module(path) and _same_case(path, found[written]):
                found[written] = ()

    def _checkout(self, absolute: Mapping[str, str], found: Mapping[str, Candidates]) -> str:
        """Find the folder that, taken as the root, explains at least half of the known paths."""
        hints: Counter[str] = Counter()
        for written, path in absolute.items():
            files = found[written]
            if len(files) == 1 and path.endswith("/" + files[0]):
                hints[path.removesuffix(files[0])] += 1
        best, most = "", 0
        for folder in sorted(folder for folder, _ in hints.most_common(3)):
            explained = sum(path.removeprefix(folder) in self._index for path in absolute.values())
            if explained > most:
                best, most = folder, explained
        known = sum(bool(found[written]) for written in absolute)
        return best if most * 2 >= known else ""

    def _start_from_one_folder(
        self, found: dict[str, Candidates], report: str, repeated: set[str]
    ) -> None:
        """Where one folder has every relative path of a report, the paths start from there.

        A path that the report repeats may be of several packages, so it stays as it is.
        """
        paths = {written: normal(written) for written, files in found.items() if files}
        for home in self._index.homes(report)[:-1]:
            if any(found[written] == (home + path,) for written, path in paths.items()):
                return  # the report lies in its package
        if (folder := self._folder_with_all(list(paths.values()), report)) is not None:
            for written in paths.keys() - repeated:
                found[written] = (folder + paths[written],)

    def _folder_with_all(self, paths: Sequence[str], report: str) -> str | None:
        has_namesake = any(self._namesakes[path.rpartition("/")[2]] > 1 for path in paths)
        if not has_namesake or any(path.startswith("/") for path in paths):
            return None
        rivals = {path: self._index.ending_with(path) for path in paths}
        if max(map(len, rivals.values()), default=0) < 2:
            return None
        rarest = min(paths, key=lambda path: len(rivals[path]))
        folders = []
        for file in self._index.nearest(rivals[rarest], report):
            folder = file.removesuffix(rarest)
            if all(folder + path in self._index for path in paths):
                folders.append(folder)
        return folders[0] if len(folders) == 1 else None

    @cached_property
    def _namesakes(self) -> Counter[str]:
        """How many files have each name."""
        return Counter(path.rpartition("/")[2] for path in self._tree.paths)

    def _keep_to_the_package(self, found: dict[str, Candidates], report: str) -> None:
        """Where paths start from a folder around the report, none is another package's file."""
        for home in self._index.homes(report)[:-1]:
            if any(files == (home + normal(written),) for written, files in found.items()):
                for written, files in found.items():
                    ending = "/" + normal(written)
                    if files and files[0].endswith(ending) and not files[0].startswith(home):
                        found[written] = ()
                return


def in_module(candidates: Candidates, module: str) -> Candidates:
    """Narrow several files to those in the folder that a build's module is named for."""
    if len(candidates) < 2 or not module:
        return candidates
    name = _hyphenated(module)
    homes = {path: path.partition("/src/")[0] for path in candidates}
    # `stock` may be in `services/stock`, and `shop-stock` in `stock`.
    named = [path for path, home in homes.items() if _hyphenated(home).endswith(name)] or [
        path for path, home in homes.items() if name.endswith(_hyphenated(posixpath.basename(home)))
    ]
    return tuple(named) or candidates


def _hyphenated(name: str) -> str:
    return "-" + _SEPARATOR.sub("-", name.lower())


def _any_of(finds: list[Candidates]) -> Candidates:
    return finds[0] if len(finds) == 1 else tuple(sorted(set().union(*finds)))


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
            unmatched = {written: _distance(normal(written), file) for written in rivals}
            least = min(unmatched.values())
            found.update((written, ()) for written in rivals if unmatched[written] > least)


def _distance(path: str, file: str) -> tuple[int, bool]:
    """Say how many of the file's folders the path lacks; then whether it is an installed copy."""
    theirs, ours = path.casefold().split("/"), file.casefold().split("/")
    while theirs and ours and theirs[-1] == ours[-1]:
        theirs.pop()
        ours.pop()
    return len(ours), bool(installed_module(path))
