"""Temporary folders that the next run removes if this one is killed."""

import contextlib
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator

_PREFIX = "evidence-ladder-"
_MARKER = ".removable-when-unlocked"


@contextlib.contextmanager
def temporary_folder() -> Iterator[str]:
    """Make a folder, and remove it afterwards. It is locked for as long as this process lives."""
    _remove_abandoned()
    folder = os.path.realpath(tempfile.mkdtemp(prefix=_PREFIX))
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError):  # with no lock it gets no marker, and so is left alone
            stack.enter_context(_locked(folder))
            open(os.path.join(folder, _MARKER), "x").close()
        stack.callback(_remove_marker_last, folder)
        yield folder


def remove(path: str) -> None:
    """Remove a file, a link or a folder, also a read-only one. No link is followed."""
    if os.path.islink(path) or not os.path.isdir(path):
        with contextlib.suppress(OSError):
            os.unlink(path)
        return
    shutil.rmtree(path, ignore_errors=True)
    with contextlib.suppress(OSError):  # as a rule, it is gone by now
        os.chmod(path, 0o700)
        for name in os.listdir(path):
            remove(os.path.join(path, name))
        os.rmdir(path)


def _remove_abandoned() -> None:
    temp = tempfile.gettempdir()
    if not os.access(temp, os.R_OK):
        return
    for name in os.listdir(temp):
        folder = os.path.join(temp, name)
        if name.startswith(_PREFIX) and os.path.exists(os.path.join(folder, _MARKER)):
            with contextlib.suppress(OSError), _locked(folder):
                _remove_marker_last(folder)


def _remove_marker_last(folder: str) -> None:
    """Remove a folder so that the next run finishes the job if this one is killed meanwhile."""
    with contextlib.suppress(OSError):
        for name in os.listdir(folder):
            if name != _MARKER:
                remove(os.path.join(folder, name))
    remove(folder)


@contextlib.contextmanager
def _locked(folder: str) -> Iterator[None]:
    """Lock a folder of this user's. Raise OSError if another process has locked it."""
    if sys.platform == "win32":
        raise OSError("Windows cannot lock a folder.")
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        if os.fstat(descriptor).st_uid != os.geteuid():
            raise PermissionError(folder)
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)
