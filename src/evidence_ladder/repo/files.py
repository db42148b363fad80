"""Reading files within limits, and writing them whole or not at all."""

import contextlib
import os
import stat

from evidence_ladder.model.errors import UnusableInput, remedy_for
from evidence_ladder.model.findings import Place

MIB = 1 << 20
_MOST_LINKS = 40
STATE_FOLDER = ".evidence-ladder"
PROOFS_FOLDER = f"{STATE_FOLDER}/proofs"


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
        raise UnusableInput(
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
    data = content if isinstance(content, bytes) else content.encode("utf-8", "backslashreplace")
    folder, name = os.path.split(os.path.abspath(path))
    draft = os.path.join(folder, f".{name}.{os.urandom(6).hex()}.tmp")
    try:
        if os.path.exists(path) and not os.path.isfile(path):  # a pipe or a device
            with open(path, "wb") as file:
                file.write(data)
            return
        os.makedirs(folder, exist_ok=True)
        with open(draft, "xb") as file:
            file.write(data)
        if os.path.isfile(path) and not os.path.islink(path):
            os.chmod(draft, stat.S_IMODE(os.stat(path).st_mode))
        os.replace(draft, path)
    except OSError as error:
        raise unwritable(path, error) from None
    finally:
        with contextlib.suppress(OSError):
            os.unlink(draft)


def write_through(path: str, text: str) -> None:
    """Write to a path that the user chose, following a link to its file, pipe or device."""
    target = os.path.realpath(path)
    if not _is_a_descriptor(path):
        write_atomically(target if os.path.islink(path) else path, text)
        return
    try:
        with open(path, "ab") as stream:  # the shell has already emptied it, if it was asked to
            stream.write(text.encode("utf-8", "backslashreplace"))
    except OSError as error:
        raise unwritable(path, error) from None


def _is_a_descriptor(path: str) -> bool:
    """Whether the path, or a link on its way, names an open stream, as /dev/stdout does."""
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
