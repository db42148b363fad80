"""A git folder for a copy. It borrows the original's objects, and has the rest to itself."""

import glob
import os
from typing import NamedTuple

_OF_THE_CHECKOUT = ("HEAD", "index", "sharedindex.*")
_OF_THE_REPOSITORY = ("refs/**", "reftable/*", "packed-refs", "shallow", "info/*")
# The last setting wins. With no protocol, a test cannot push to the project's remotes.
_SETTINGS = b"""
[core]
    bare = false
    worktree = ..
    fsmonitor = false
[gc]
    auto = 0
[maintenance]
    auto = false
[protocol]
    allow = never
"""
# A git hook is started with these, and they lead to the original.
GIT_VARIABLES = (
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"),
    *("GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX"),
)


class GitFolder(NamedTuple):
    original: str  # the folder that holds the objects
    files: dict[str, str | bytes]  # by path in `.git`: the file to copy, or the content


def git_folder_of(checkout: str) -> GitFolder | None:
    """Plan the `.git` for a copy of a clone, a linked worktree or a submodule."""
    try:
        own = os.path.join(checkout, ".git")
        if os.path.isfile(own):
            own = _path_in(own)
        pointer = os.path.join(own, "commondir")
        shared = os.path.realpath(_path_in(pointer) if os.path.exists(pointer) else own)
        with open(os.path.join(shared, "config"), "rb") as file:
            config = file.read()
    except OSError:
        return None  # git could not use it either
    files: dict[str, str | bytes] = {
        "config": config + _SETTINGS,
        "objects/info/alternates": os.fsencode(f"{shared}/objects\n"),
    }
    for folder, patterns in ((shared, _OF_THE_REPOSITORY), (own, _OF_THE_CHECKOUT)):
        for pattern in patterns:
            for name in glob.glob(pattern, root_dir=folder, recursive=True):
                if os.path.isfile(path := os.path.join(folder, name)):
                    files[name] = path
    return GitFolder(shared, files)


def _path_in(pointer: str) -> str:
    with open(pointer, "rb") as file:
        path = os.fsdecode(file.read()).rstrip("\r\n").removeprefix("gitdir: ")
    return os.path.join(os.path.dirname(pointer), path)
