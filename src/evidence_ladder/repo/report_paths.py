"""Finding the repository's file behind a path that a report wrote."""

import posixpath
import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import accumulate

from evidence_ladder.repo.foreign import installed_module, is_dependency

Candidates = tuple[str, ...]  # none: unknown; one: found; more: ambiguous

_LENGTH_LIMIT = 4096  # no file system has a longer path
_DEPTH_LIMIT = 256
_MOST_WORDS = 6  # in a folder's name
_WORD = re.compile(r"[^\W_]+")
# A report's path may have these words for other reasons than the folders of these names.
_SAYS_NO_PACKAGE = frozenset(
    {
        *("test", "tests", "spec", "unit", "integration", "e2e", "functional", "system", "all"),
        *("report", "reports", "results", "coverage", "junit", "lcov", "xml", "json", "info"),
        *("build", "target", "out", "dist", "tmp", "temp", "site", "artifacts", "ci", "github"),
        *("src", "lib", "main", "packages", "apps", "libs", "services", "modules", "crates"),
        *("python", "node", "java", "go", "linux", "windows", "macos", "home", "work", "runner"),
    }
)
_DRIVE = re.compile(r"/?[A-Za-z]:(?=/|$)")
_WORKSPACE = re.compile(r"/(?:.*/)?(?:_*work|__w|a)/([^/]+)/\1/")  # a GitHub runner's


@lru_cache(1 << 14)  # each step of mapping a report asks for the same paths
def normal(written: str) -> str:
    """With forward slashes, and no drive, URL scheme or needless dots."""
    path = written.strip().replace("\\", "/")
    if path.startswith("file://"):
        from urllib.parse import unquote

        path = unquote(path.removeprefix("file://"))
    path = path.removeprefix("//?/")
    if drive := _DRIVE.match(path):
        path = path[drive.end() :] or "/"
    return posixpath.normpath(path).replace("//", "/")


def folders_above(path: str) -> list[str]:
    """`a/b/c` gives `a/b/`, `a/` and the root, which is empty."""
    folders = accumulate((name + "/" for name in path.split("/")[:-1][:_DEPTH_LIMIT]), initial="")
    return list(folders)[::-1]


class PathIndex:
    """The repository's files, by how their paths end."""

    def __init__(self, paths: Iterable[str], root: str) -> None:
        self._paths = frozenset(paths)
        self._root = normal(root).rstrip("/") + "/"
        self._longer: dict[str, dict[str, Candidates]] = {}
        self._homes: dict[str, list[str]] = {}
        self._named: dict[str, list[list[str]]] = {}

    def __contains__(self, path: object) -> bool:
        return path in self._paths

    def find(self, written: str, report: str) -> Candidates:
        """The files that `written` could be. `report` is the path of the report that holds it."""
        path = normal(written)
        if len(path) > _LENGTH_LIMIT or path.count("/") > _DEPTH_LIMIT:
            return ()
        found = self._find(path, report)
        if not found and ("\\" in written or _DRIVE.match(written) or not written.isascii()):
            index, spellings = self._folded
            folded = index._find(_fold(path), _fold(report))
            return tuple(sorted(path for key in folded for path in spellings[key]))
        return found

    def named(self, name: str) -> Candidates:
        """Return the files of one name, in whatever folder."""
        return self._longest_ending(name)[1]

    def nearest(self, candidates: Candidates, report: str) -> Candidates:
        """Narrow sorted paths to those that the report's own path points at.

        Those are in the innermost folder around the report that has any; or else in a folder that
        the report is named for, as `coverage/packages/cart/lcov.info` and `junit-cart.xml` are.
        """
        if len(candidates) < 2:
            return candidates
        for home in self.homes(report)[:-1]:
            if inside := _inside(home, candidates):
                return inside
        for folders in self._named_folders(report):
            if named := {path for folder in folders for path in _inside(folder, candidates)}:
                return tuple(sorted(named))
        return candidates

    def ending_with(self, path: str) -> Candidates:
        """Find the files whose paths end with the whole of a relative path."""
        ending, candidates = self._longest_ending(path)
        return candidates if ending == path else ()

    def _named_folders(self, report: str) -> list[list[str]]:
        """Find the folders whose names are in the report's path. The best matches come first."""
        if report not in self._named:
            path = normal(report).removeprefix(self._root)
            if path.startswith("/"):  # the folders above it are the machine's
                path = "/".join(path.split("/")[-3:])
            around = set(self.homes(report))
            names = _names_in(
                path, lambda name: not around.issuperset(self._folders_by_name.get(name, ()))
            )
            by_score: dict[int, list[str]] = {}
            for name in names - _SAYS_NO_PACKAGE:
                for folder in self._folders_by_name[name]:
                    score = len(names.intersection(map(_plain_name, folder.split("/"))))
                    by_score.setdefault(score, []).append(folder)
            self._named[report] = [by_score[score] for score in sorted(by_score, reverse=True)]
        return self._named[report]

    def homes(self, report: str) -> list[str]:
        """Return the folders that a report's paths may start from: its own first, the root last."""
        if report not in self._homes:
            path = normal(report).removeprefix(self._root)
            self._homes[report] = [""] if path.startswith(("/", "../")) else folders_above(path)
        return self._homes[report]

    def folder_named(self, written: str) -> str:
        """Return the deepest of our folders that a written folder ends in; empty if none."""
        folder = normal(written)[-_LENGTH_LIMIT:] + "/"
        workspace = _WORKSPACE.match(folder)
        names = folder.removeprefix(workspace[0] if workspace else self._root).split("/")[:-1]
        endings = ("/".join(names[at:]) + "/" for at in range(len(names)))
        return next((ending for ending in endings if ending in self._folders), "")

    def _find(self, path: str, report: str) -> Candidates:
        if path.startswith("/"):
            workspace = _WORKSPACE.match(path)
            for checkout in (self._root, workspace[0] if workspace else self._root):
                if path.startswith(checkout) and path[len(checkout) :] in self._paths:
                    return (path[len(checkout) :],)
        else:
            for home in self.homes(report):
                joined = posixpath.normpath(home + path) if path.startswith("../") else home + path
                if joined in self._paths:
                    return (joined,)
        if module := installed_module(path):
            return self.nearest(self._installed_from(module), report)
        return self._by_ending(path, report)

    def _installed_from(self, module: str) -> Candidates:
        """tox and its kin test a copy of the project. Only a whole package's path tells so."""
        if "/" not in module:
            return ()
        ending, candidates = self._longest_ending(module)
        return tuple(
            path
            for path in candidates
            if ending == module
            and (home := path.removesuffix(module)) + "__init__.py" not in self._paths
            and (not home or home.endswith("src/") or home + "pyproject.toml" in self._paths)
        )

    def _by_ending(self, path: str, report: str) -> Candidates:
        ending, candidates = self._longest_ending(path)
        before = path.removesuffix(ending)  # what the report has in front of the ending
        is_absolute = path.startswith("/")
        if not is_absolute and not before.strip("./"):
            return self.nearest(candidates, report)
        if not candidates or self._leads_elsewhere(before, ending):
            return ()
        for home in self.homes(report):
            if home + ending in self._paths and not _are_siblings(before, home):
                return (home + ending,)
        if not is_absolute or "/" not in ending:
            return ()
        # A folder of the repository was mounted somewhere, as in a container.
        candidates = self.nearest(candidates, report)
        return () if _are_siblings(before, candidates[0].removesuffix(ending)) else candidates

    def _leads_elsewhere(self, before: str, ending: str) -> bool:
        """Say if the folders in front of a shared ending show that it is some other file."""
        if before.startswith(self._root) and self._root != "/":
            return before != self._root
        if workspace := _WORKSPACE.match(before):
            before = before[workspace.end() :]
        if self._root.endswith("/" + before):  # the project is a subfolder of its repository
            return False
        if is_dependency(before):
            return True
        if before.startswith("/"):
            # One shared name is chance, and so is `src/NAME`: projects are kept and mounted there.
            folder = self.folder_named(before)
            return folder.count("/") > 1 and not folder.startswith("src/")
        return "/" not in ending or before.partition("/")[0] + "/" in self._folders

    def _longest_ending(self, path: str) -> tuple[str, Candidates]:
        """Return the most that `path` shares with any file, in whole names, and those files."""
        ending, candidates = "", self._sorted
        for name in reversed(path.split("/")):
            if ending not in self._longer:
                self._longer[ending] = _by_next_name(candidates, ending)
            if not name or name not in self._longer[ending]:
                break
            ending, candidates = f"/{name}{ending}", self._longer[ending][name]
        return (ending[1:], candidates) if ending else ("", ())

    @cached_property
    def _sorted(self) -> Candidates:
        return tuple(sorted(self._paths))

    @cached_property
    def _folders(self) -> frozenset[str]:
        innermost = {path[: path.rfind("/") + 1] for path in self._paths}
        return frozenset(folder for path in innermost for folder in folders_above(path))

    @cached_property
    def _folders_by_name(self) -> dict[str, list[str]]:
        folders: dict[str, list[str]] = {}
        for folder in self._folders - {""}:
            folders.setdefault(_plain_name(folder.split("/")[-2]), []).append(folder)
        return folders

    @cached_property
    def _folded(self) -> tuple["PathIndex", dict[str, list[str]]]:
        spellings: dict[str, list[str]] = {}
        for path in self._paths:
            spellings.setdefault(_fold(path), []).append(path)
        return PathIndex(spellings, _fold(self._root)), spellings


def _inside(folder: str, paths: Candidates) -> Candidates:
    after_the_slash = folder[:-1] + chr(ord("/") + 1)
    return paths[bisect_left(paths, folder) : bisect_left(paths, after_the_slash)]


def _plain_name(name: str) -> str:
    """Spell `Cart_API` and `cart.api` as `cart-api`."""
    return "-".join(_WORD.findall(name.lower()))


def _names_in(report: str, is_folder: Callable[[str], bool]) -> set[str]:
    """Find the names of folders among the words of a report's path. The longest name wins."""
    names = set()
    *folders, file = report.split("/")
    # The rest of Surefire's TEST-shop.cart.CartTest.xml is a class, not a folder.
    for part in folders if file.startswith("TEST-") else [*folders, file]:
        words = _WORD.findall(part.lower())[:_DEPTH_LIMIT]
        while words:
            starts = reversed(list(accumulate(words[:_MOST_WORDS], "{}-{}".format)))
            name = next(filter(is_folder, starts), "")
            if name and not name.isdigit():
                names.add(name)
            del words[: name.count("-") + 1]
    return names


def _by_next_name(paths: Sequence[str], ending: str) -> dict[str, Candidates]:
    groups: dict[str, list[str]] = {}
    for path in paths:
        front = path[: max(len(path) - len(ending), 0)]
        groups.setdefault(front.rpartition("/")[2], []).append(path)
    return {name: tuple(group) for name, group in groups.items()}


def _are_siblings(theirs: str, ours: str) -> bool:
    """`…/packages/a/` is not `packages/b/` under another name."""
    parent = ours.rstrip("/").rpartition("/")[0]
    return bool(parent) and theirs.rstrip("/").rpartition("/")[0].endswith("/" + parent)


def _fold(path: str) -> str:
    """Windows ignores letter case, and macOS takes accents apart."""
    from unicodedata import normalize

    return normalize("NFC", path).casefold()
