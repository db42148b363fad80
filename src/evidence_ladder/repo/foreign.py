"""Which folders hold files that are not the project's own."""

import os
import re

from evidence_ladder.repo.files import STATE_FOLDER

ENVIRONMENTS = frozenset({".venv", ".tox", ".nox", "site-packages"})
CACHES = frozenset({"__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".hypothesis"})
# Never the project's own, whether or not git is told to ignore them.
FOREIGN_FOLDERS = ENVIRONMENTS | CACHES | {".git", ".hg", ".svn", "node_modules", STATE_FOLDER}

_INSTALL_FOLDERS = frozenset(
    {"vendor", "bower_components", "_deps", "Pods", "__pypackages__"}
    | {".bundle", ".cargo", ".gradle", ".m2", ".nuget", ".pixi", ".pnpm-store", ".yarn"}
)
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")
_INSTALLED = re.compile(r"(?:.*/)?(?:site|dist)-packages/")
_DEPENDENCY = re.compile(
    r"(?:^|/)(?:node_modules|bower_components|vendor|third[_-]?party|_deps|\.cargo|\.rustup|\.nuget"
    r"|\.gradle|\.m2|\.yarn|gems|pkg/mod|lib/python[\d.]+|hostedtoolcache)/"
    r"|^/usr/(?:local/)?(?:include|lib\w*|go)/|^/rustc/"
)


def is_foreign(path: str) -> bool:
    """Return True if a path from the root lies in one of the FOREIGN_FOLDERS."""
    return not FOREIGN_FOLDERS.isdisjoint(path.split("/"))


def is_installed(path: str) -> bool:
    """Return True if a file that git does not track lies where a package manager puts files."""
    return not _INSTALL_FOLDERS.isdisjoint(path.split("/")[:-1]) or "/pkg/mod/" in f"/{path}"


def is_environment(folder: str) -> bool:
    """Return True if a folder on disk is a virtual environment, whatever it is called."""
    return any(os.path.exists(os.path.join(folder, mark)) for mark in _ENVIRONMENT_MARKS)


def installed_module(path: str) -> str:
    """Return the part of a path below `site-packages`; empty if it is not there."""
    installed = _INSTALLED.match(path)
    return path[installed.end() :] if installed else ""


def is_dependency(path: str) -> bool:
    """Return True if a path leads into a package manager's or a toolchain's folders."""
    return bool(_DEPENDENCY.search(path))


def is_third_party(path: str) -> bool:
    """Return True if a path, on any machine, is of a dependency or of an installed package."""
    return bool(installed_module(path)) or is_dependency(path)
