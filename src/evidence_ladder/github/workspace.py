"""Writing into a workspace that is another user's, and whose contents are the pull request's."""

import contextlib
import os

from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.words import code
from evidence_ladder.repo.files import STATE_FOLDER, state_folder, write_atomically


class Workspace:
    def __init__(self, top: str) -> None:
        self.top = self.root = os.path.realpath(top)

    def enter(self, working_directory: str) -> None:
        root = os.path.realpath(os.path.join(self.top, working_directory))
        self._require_inside(root, working_directory)
        if not os.path.isdir(root):
            raise UnusableInput(
                f"The working-directory {code(working_directory)} is not a folder.",
                "Check out the repository first, and name a folder in it.",
            )
        self.root = root

    @property
    def prefix(self) -> str:
        """What turns a path from the root into one from the workspace: empty, or ending in `/`."""
        return "" if self.root == self.top else os.path.relpath(self.root, self.top) + "/"

    def write(self, path: str, text: str) -> str:
        """Write at a path from the root, through no link. Returns the path from the workspace."""
        full = os.path.normpath(os.path.join(self.root, path))
        self._require_inside(os.path.dirname(full), path)
        self._make_folder(os.path.dirname(full))
        if os.path.islink(full):
            os.unlink(full)
        write_atomically(full, text)
        self._hand_over(full)
        return os.path.relpath(full, self.top)

    def keep(self, name: str, text: str) -> str:
        """Write into our own folder, which git ignores."""
        path = self.write(f"{STATE_FOLDER}/{name}", text)
        self._hand_over(os.path.join(state_folder(self.root), ".gitignore"))
        return path

    def _require_inside(self, full: str, name: str) -> None:
        if os.path.commonpath([full, self.top]) != self.top:
            raise UnusableInput(
                f"{code(name)} is outside the workspace, "
                "which is all that the action's container sees.",
                "Name a path inside the workspace.",
            )

    def _make_folder(self, folder: str) -> None:
        if folder == self.top:
            return
        self._make_folder(os.path.dirname(folder))
        if os.path.islink(folder):
            raise UnusableInput(
                f"{code(os.path.relpath(folder, self.top))} is a symbolic link, "
                "and the action writes through none.",
                "Remove the link, or name another folder.",
            )
        if not os.path.isdir(folder):
            os.mkdir(folder)
            self._hand_over(folder)

    def _hand_over(self, path: str) -> None:
        """The container runs as root, and the runner must be able to clean up after it."""
        owner = os.stat(self.top)
        with contextlib.suppress(OSError):  # only root may, and not on every file system
            os.chown(path, owner.st_uid, owner.st_gid, follow_symlinks=False)
