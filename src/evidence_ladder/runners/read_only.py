"""Starting programs that can read some paths, but cannot write to them.

Linux applies both of its mechanisms to one thread and to the programs that this thread starts. So
one thread is restricted and starts every program, and the rest of our own process is not affected.
"""

import contextlib
import ctypes
import os
import stat
import struct
import subprocess
import sys
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import PurePath
from typing import NamedTuple

# From the kernel's headers. These system calls have the same numbers on every architecture.
_MOUNT_SETATTR, _CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 442, 444, 445, 446
_CLONE_NEWNS, _MS_BIND, _MS_REC, _MS_SLAVE = 0x20000, 0x1000, 0x4000, 0x80000
_AT_FDCWD, _AT_RECURSIVE, _MOUNT_ATTR_RDONLY = -100, 0x8000, 1
_PR_SET_NO_NEW_PRIVS, _ASK_VERSION, _PATH_BENEATH = 38, 1, 1
_WRITE_FILE, _TRUNCATE = 1 << 1, 1 << 14
_CHANGE_FOLDER = sum(1 << bit for bit in range(4, 14))  # make, remove, link or move an entry


class Launcher(NamedTuple):
    """Starts programs under a restriction."""

    thread: ThreadPoolExecutor  # has one worker, which must start each program
    prefix: tuple[str, ...] = ()  # goes before each command
    allows_temp_files: bool = True  # whether a file can be made in the usual temporary folder


def read_only(paths: Collection[str], writable: str, temp: str) -> Launcher | None:
    """Make `paths` read-only, except for the folder `writable`. Return None if the system cannot.

    All paths must be real paths. `temp` is the usual temporary folder.
    """
    for restrict in MECHANISMS.get(sys.platform, ()):
        thread = ThreadPoolExecutor(1)
        try:
            prefix = thread.submit(restrict, paths, writable).result()
        except OSError:
            thread.shutdown()
            continue
        return Launcher(thread, prefix, thread.submit(_can_make_a_file, temp).result())
    return None


def by_mounts(paths: Collection[str], writable: str) -> tuple[str, ...]:
    """Mount each path read-only, in a mount namespace of this thread's own. Only root may."""
    _call("unshare", _CLONE_NEWNS)
    _call("mount", None, b"/", None, _MS_REC | _MS_SLAVE, None)  # keeps our mounts to ourselves
    for path in paths:
        _mount_again(path, attributes=struct.pack("4Q", _MOUNT_ATTR_RDONLY, 0, 0, 0))
    if any(PurePath(writable).is_relative_to(path) for path in paths):
        _mount_again(writable, attributes=struct.pack("4Q", 0, _MOUNT_ATTR_RDONLY, 0, 0))
    return ()


def _mount_again(path: str, attributes: bytes) -> None:
    name = os.fsencode(path)
    if path != "/":
        _call("mount", name, name, None, _MS_BIND | _MS_REC, None)
    _call("syscall", _MOUNT_SETATTR, _AT_FDCWD, name, _AT_RECURSIVE, attributes, len(attributes))


def by_landlock(paths: Collection[str], writable: str) -> tuple[str, ...]:
    """Restrict this thread with Landlock, which needs no privilege and no user namespace.

    Landlock has only rules that allow. So writing is allowed in all that lies beside the paths and
    beside the folders above them. Nothing new can be made directly in a folder above them.
    """
    version = _call("syscall", _CREATE_RULESET, None, 0, _ASK_VERSION)
    if version < 2:
        raise OSError("Before Linux 5.19, Landlock forbids every move between folders.")
    file_rights = _WRITE_FILE | _TRUNCATE if version >= 3 else _WRITE_FILE
    ruleset = _call(
        "syscall", _CREATE_RULESET, struct.pack("Q", file_rights | _CHANGE_FOLDER), 8, 0
    )
    try:
        for path in (writable, "/dev", *_all_but(paths)):
            with contextlib.suppress(OSError):  # it is gone, or closed to us
                _allow(ruleset, path, file_rights)
        _call("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
        _call("syscall", _RESTRICT_SELF, ruleset, 0)
    finally:
        os.close(ruleset)
    return ()


def _all_but(paths: Collection[str]) -> Iterator[str]:
    """List the entries that together hold everything except these paths."""
    above = {str(folder) for path in paths for folder in PurePath(path).parents}
    closed = above.union(paths)
    for folder in above:
        with contextlib.suppress(OSError):
            yield from (entry.path for entry in os.scandir(folder) if entry.path not in closed)


def _allow(ruleset: int, path: str, file_rights: int) -> None:
    descriptor = os.open(path, os.O_PATH | os.O_NOFOLLOW)
    try:
        is_folder = stat.S_ISDIR(os.fstat(descriptor).st_mode)
        rights = file_rights | _CHANGE_FOLDER if is_folder else file_rights
        _call(
            "syscall", _ADD_RULE, ruleset, _PATH_BENEATH, struct.pack("=Qi", rights, descriptor), 0
        )
    finally:
        os.close(descriptor)


def by_seatbelt(paths: Collection[str], writable: str) -> tuple[str, ...]:
    """Give the prefix that runs a command in a sandbox of macOS, once it is seen to work."""
    profile = "(version 1)(allow default)"
    parameters = ["-D", f"WRITABLE={writable}"]
    for number, path in enumerate(paths):
        profile += f'(deny file-write* (subpath (param "PATH{number}")))'
        parameters += ["-D", f"PATH{number}={path}"]
    profile += '(allow file-write* (subpath (param "WRITABLE")))'
    prefix = ("/usr/bin/sandbox-exec", *parameters, "-p", profile)
    probe = ("/bin/test", "-w", writable, "-a", "!", "-w", next(iter(paths)))
    if subprocess.run([*prefix, *probe], capture_output=True).returncode:
        raise OSError("sandbox-exec does not work here.")
    return prefix


MECHANISMS: dict[str, Sequence[Callable[[Collection[str], str], tuple[str, ...]]]] = {
    "linux": (by_mounts, by_landlock),
    "darwin": (by_seatbelt,),
}


def _can_make_a_file(folder: str) -> bool:
    path = os.path.join(folder, f"evidence-ladder-{os.urandom(8).hex()}")
    try:
        os.mkdir(path)
    except OSError:
        return False
    os.rmdir(path)
    return True


def _call(function: str, *arguments: int | bytes | None) -> int:
    """Call a function of the C library, and raise OSError if it fails."""
    values = [ctypes.c_long(value) if isinstance(value, int) else value for value in arguments]
    result: int = getattr(ctypes.CDLL(None, use_errno=True), function)(*values)
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result
