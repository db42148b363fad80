"""Reading files within limits, and writing them whole or not at all."""

import contextlib
import os
import stat

from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.findings import Place

MIB = 1 << 20
STATE_FOLDER = ".evidence-ladder"
PROOFS_FOLDER = f"{STATE_FOLDER}/proofs"


def require_file(path: str, name: str, limit: int | None = None) -> int:
    """A file's size. Refuses what is missing, too large, or a device or pipe that could hang."""
    try:
        status = os.stat(path)
    except OSError as error:
        raise _unreadable(name, error) from None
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
        raise _unreadable(name, error) from None


def _unreadable(name: str, error: OSError) -> UnusableInput:
    return UnusableInput(
        f"{name} cannot be read: {error.strerror}.",
        "Check the path and its permissions.",
        Place(name),
    )


def write_atomically(path: str, text: str) -> None:
    """Write UTF-8, making folders as needed. A reader sees the old file or the new, never half."""
    data = text.encode("utf-8", "backslashreplace")
    folder, name = os.path.split(os.path.abspath(path))
    draft = os.path.join(folder, f".{name}.{os.urandom(6).hex()}.tmp")
    try:
        if os.path.exists(path) and not os.path.isfile(path):  # /dev/stdout, a pipe
            with open(path, "wb") as file:
                file.write(data)
            return
        os.makedirs(folder, exist_ok=True)
        with open(draft, "xb") as file:
            file.write(data)
        os.replace(draft, path)
    except OSError as error:
        raise UnusableInput(
            f"{path} cannot be written: {error.strerror}.",
            "Choose another path, or check its permissions and the free space.",
        ) from None
    finally:
        with contextlib.suppress(OSError):
            os.unlink(draft)


def state_folder(root: str) -> str:
    """Make the folder that we keep our own files in. It tells git to ignore it."""
    folder = os.path.join(root, STATE_FOLDER)
    ignore = os.path.join(folder, ".gitignore")
    if not os.path.exists(ignore):
        write_atomically(ignore, "*\n")
    return folder
