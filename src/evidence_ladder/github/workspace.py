"""Writing into a workspace that is another user's, and whose contents are the pull request's."""

import contextlib
import os
import shutil
import sys
from functools import cached_property
from pathlib import Path

from evidence_ladder.github.job import WorkflowJob
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.words import code
from evidence_ladder.repo.files import STATE_FOLDER, state_folder, write_atomically
from evidence_ladder.repo.git import Git

_NOT_FROM_ARTIFACTS = frozenset((".git", ".amendments"))


class Workspace:
    """`root` is the project's folder: the workspace, until `enter` names another."""

    def __init__(self, job: WorkflowJob) -> None:
        self._top = Path(job.workspace).resolve()
        self._writable = [self._top]
        if job.temp:  # as it is spelled, too: on macOS a link leads to it
            self._writable += [Path(job.temp).resolve(), Path(job.temp).absolute()]
        self.root = str(self._top)

    def enter(self, working_directory: str) -> None:
        root = Path(os.path.realpath(self._top / working_directory))
        self._writable_above(root, working_directory)
        if not root.is_dir():
            raise UnusableInput(
                f"The working-directory {code(working_directory)} is not a folder.",
                "Check out the repository first, and name a folder in it.",
            )
        self.root = str(root)

    @cached_property
    def prefix(self) -> str:
        """What turns a path from the root into the repository's: empty, or ending in `/`.

        The repository need not be checked out at the workspace's top.
        """
        prefix = Git(self.root).ask("rev-parse", "--show-prefix")
        if prefix is None and self._top in Path(self.root).parents:
            return self._shown(Path(self.root)) + "/"
        return prefix or ""

    def write(self, path: str, text: str) -> str:
        """Write at a path from the root, and return that path from the workspace."""
        file = self._prepare(path)
        write_atomically(str(file), text)
        self.give_to_owner(file)
        return self._shown(file)

    def copy(self, source: Path, path: str) -> None:
        """Copy a file that another job made to a path from the root."""
        if _NOT_FROM_ARTIFACTS.intersection(path.lower().split("/")):
            raise UnusableInput(
                f"The artifact's file {code(path)} lies in a folder where no report belongs.",
                "Remove that path from the report patterns.",
            )
        file = self._prepare(path)
        shutil.copyfile(source, file)
        self.give_to_owner(file)

    def write_state(self, name: str, text: str) -> str:
        """Write into our own folder, which git ignores."""
        self.make_state_folder()
        return self.write(f"{STATE_FOLDER}/{name}", text)

    def make_state_folder(self) -> None:
        ignore = self._prepare(f"{STATE_FOLDER}/.gitignore")
        state_folder(self.root)
        self.give_to_owner(ignore)

    def _prepare(self, path: str) -> Path:
        """Make the folders above a file that is about to be written. No link is followed."""
        file = Path(os.path.normpath(Path(self.root, path)))
        top = self._writable_above(file.parent, path)
        for folder in reversed(file.parents[: file.parents.index(top)]):
            if folder.is_symlink():
                raise UnusableInput(
                    f"{code(self._shown(folder))} is a symbolic link, "
                    "and the action does not write through links.",
                    "Remove the link, or name another folder.",
                )
            if not folder.is_dir():
                folder.mkdir()
                self.give_to_owner(folder)
        if file.is_symlink():
            file.unlink()
        return file

    def _writable_above(self, path: Path, name: str) -> Path:
        for top in self._writable:
            if path.is_relative_to(top):
                return top
        raise UnusableInput(
            f"{code(name)} is outside the workspace and `runner.temp`. "
            "The action and its container can use only those two folders.",
            "Name a path inside one of them.",
        )

    def _shown(self, path: Path) -> str:
        return (path.relative_to(self._top) if path.is_relative_to(self._top) else path).as_posix()

    def give_to_owner(self, path: Path) -> None:
        """The container runs as root, and the runner must be able to clean up after it."""
        if sys.platform != "win32":
            owner = self._top.stat()
            with contextlib.suppress(OSError):  # only root may, and not on every file system
                os.chown(path, owner.st_uid, owner.st_gid, follow_symlinks=False)
