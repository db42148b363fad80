"""Reading files within limits, and writing them whole or not at all."""

import contextlib
import functools
import os
import re
import stat
from collections.abc import Iterator, Mapping

from evidence_ladder.model.errors import UnusableInput, remedy_for
from evidence_ladder.model.place import Place

MIB = 1 << 20
_MOST_LINKS = 40
_DRAFT = re.compile(r"\..+\.(?P<process>\d{1,9})-[0-9a-f]{12}\.tmp")
STATE_FOLDER = ".evidence-ladder"
CYCLE_FILE = f"{STATE_FOLDER}/cycle.json"
PROOFS_FOLDER = f"{STATE_FOLDER}/proofs"


class TooLarge(UnusableInput):
    """A file has more bytes than its limit."""


def require_file(path: str, name: str, limit: int | None = None) -> int:
    """A file's size. Refuses what is missing, too large, or a device or pipe that could hang."""
    try:
        status = os.stat(path)
    except OSError as error:
        raise unreadable(name, error) from None
    if not stat.S_ISREG(status.st_mode):
        raise UnusableInput(f"{name} is not a regular file.", "Name a file.", Place(name))
    require_size(status.st_size, name, limit)
    return status.st_size


def require_size(size: int, name: str, limit: int | None) -> None:
    if limit is not None and size > limit:
        shown = f"{limit >> 30} GiB" if limit >> 30 else f"{limit >> 20} MiB"
        raise TooLarge(
            f"{name} is over the size limit of {shown}.",
            "Split it into smaller files.",
            Place(name),
        )


def read_bytes(path: str, name: str, limit: int | None = None) -> bytes:
    require_file(path, name, limit)
    try:
        with open(path, "rb", buffering=0) as file:
            return file.readall()
    except OSError as error:
        raise unreadable(name, error) from None


def unreadable(name: str, error: OSError) -> UnusableInput:
    message = f"{name} cannot be read: {error.strerror}."
    return UnusableInput(message, remedy_for(error), Place(name))


def unwritable(name: str, error: OSError) -> UnusableInput:
    return UnusableInput(f"{name} cannot be written: {error.strerror}.", remedy_for(error))


def write_atomically(path: str, content: str | bytes) -> None:
    """Replace a file, making folders as needed. A reader sees the old or the new, never half.

    Text is written as UTF-8. A link is replaced, and not followed.
    """
    if os.path.exists(path) and not os.path.isfile(path):  # a pipe or a device
        with _writing(path), open(path, "wb") as file:
            file.write(_encoded(content))
        return
    with _draft_of(path, _encoded(content)) as draft, _writing(path):
        os.replace(draft, path)


def write_together(contents: Mapping[str, str | bytes]) -> None:
    """Replace several files. If one cannot be written, all are left as they were."""
    with contextlib.ExitStack() as drafts, contextlib.ExitStack() as undo:
        steps = []
        for path, content in contents.items():
            old = read_bytes(path, path) if os.path.exists(path) else None
            backup = None if old is None else drafts.enter_context(_draft_of(path, old))
            steps.append((path, drafts.enter_context(_draft_of(path, _encoded(content))), backup))
        for path, draft, backup in steps:
            with _writing(path):
                os.replace(draft, path)
            if backup:
                undo.callback(os.replace, backup, path)
            else:
                undo.callback(os.unlink, path)
        undo.pop_all()


@contextlib.contextmanager
def _draft_of(path: str, data: bytes) -> Iterator[str]:
    """Write the data beside `path`, with its mode. Remove the draft unless it was moved."""
    folder, name = os.path.split(os.path.abspath(path))
    draft = os.path.join(folder, f".{name}.{os.getpid()}-{os.urandom(6).hex()}.tmp")
    try:
        with _writing(path):
            os.makedirs(folder, exist_ok=True)
            _remove_abandoned_drafts(folder)
            with open(draft, "xb") as file:
                file.write(data)
            if os.path.isfile(path) and not os.path.islink(path):
                os.chmod(draft, stat.S_IMODE(os.stat(path).st_mode))
        yield draft
    finally:
        with contextlib.suppress(OSError):
            os.unlink(draft)


@functools.cache  # once for each folder is enough
def _remove_abandoned_drafts(folder: str) -> None:
    """Remove the drafts of processes that were killed while they wrote."""
    with contextlib.suppress(OSError):
        for name in os.listdir(folder):
            if draft := _DRAFT.fullmatch(name):
                import psutil

                if not psutil.pid_exists(int(draft["process"])):
                    os.unlink(os.path.join(folder, name))


@contextlib.contextmanager
def _writing(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise unwritable(path, error) from None


def _encoded(content: str | bytes) -> bytes:
    return content if isinstance(content, bytes) else content.encode("utf-8", "backslashreplace")


def write_through(path: str, text: str) -> None:
    """Write to a path that the user chose, following a link to its file, pipe or device."""
    target = os.path.realpath(path)
    if not _is_a_descriptor(path):
        write_atomically(target if os.path.islink(path) else path, text)
        return
    # The shell has already emptied it, if it was asked to.
    with _writing(path), open(path, "ab") as stream:
        stream.write(_encoded(text))


def _is_a_descriptor(path: str) -> bool:
    """Return True if the path, or a link on its way, names an open stream, as /dev/stdout does."""
    for _ in range(_MOST_LINKS):
        folder = os.path.realpath(os.path.dirname(os.path.abspath(path)))
        if folder.startswith(("/dev/", "/proc/")) and folder.endswith("/fd"):
            return True
        if not os.path.islink(path):
            break
        path = os.path.join(folder, os.readlink(path))
    return False


def state_folder(root: str) -> str:
    """Make the folder that we keep our own files in. It tells git to ignore it."""
    folder = os.path.join(root, STATE_FOLDER)
    ignore = os.path.join(folder, ".gitignore")
    if not os.path.exists(ignore):
        write_atomically(ignore, "*\n")
    return folder
