"""Records as JSON, and JSON as typed values, which msgspec checks."""

import contextlib
import json
import os
import re
import sys
from collections.abc import Iterator
from typing import Any, NoReturn, TypeVar

import msgspec

from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.findings import Finding
from evidence_ladder.model.place import Place
from evidence_ladder.model.records import Record
from evidence_ladder.model.text import decode
from evidence_ladder.model.words import shorten
from evidence_ladder.repo.files import MIB, read_bytes

SIZE_LIMIT = 256 * MIB

_Value = TypeVar("_Value")
_ESCAPED_SURROGATE = re.compile(r"\\ud[89a-f]", re.IGNORECASE)
_SURROGATE = re.compile("[\ud800-\udfff]")


def read_json(
    path: str,
    name: str,
    shape: type[_Value],
    remedy: str,
    limit: int = SIZE_LIMIT,
    newest: int | None = None,
) -> _Value:
    """Read a file into `shape`. `name` is what messages call it, and `remedy` their next action.

    With `newest`, the file's `version` may be no later than that.
    """
    return parse_json(decode(read_bytes(path, name, limit), name), name, shape, remedy, newest)


def parse_json(
    text: str, name: str, shape: type[_Value], remedy: str, newest: int | None = None
) -> _Value:
    try:
        value = json.loads(text, parse_constant=_refuse_constant)
        if _ESCAPED_SURROGATE.search(text):  # as a file name that is not UTF-8 is written
            value = json.loads(_SURROGATE.sub("\ufffd", json.dumps(value, ensure_ascii=False)))
    except (ValueError, RecursionError) as error:
        raise UnusableInput(f"{name} is not valid JSON: {error}.", remedy, Place(name)) from None
    if newest is not None and isinstance(value, dict):
        version = value.get("version")
        if type(version) is not int or version < 1:
            raise UnusableInput(f"{name}: version must be a whole number.", remedy, Place(name))
        if version > newest:
            cause = f"version {version} needs a newer evidence-ladder"
            raise UnusableInput(f"{name}: {cause}.", remedy, Place(name))
    return typed(value, name, shape, remedy)


def typed(value: object, name: str, shape: type[_Value], remedy: str) -> _Value:
    """Check and convert parsed JSON. Keys that `shape` lacks are passed over."""
    try:
        return msgspec.convert(value, shape)
    except msgspec.ValidationError as error:
        cause = shorten(str(error).replace("$.", ""), 300)
        raise UnusableInput(f"{name}: {cause}.", remedy, Place(name)) from None


def _refuse_constant(word: str) -> NoReturn:
    raise ValueError(f"{word} is not a number")


def as_json(record: Record) -> dict[str, Any]:
    """Return a record as `json.loads` would give it."""
    try:
        return msgspec.json.decode(msgspec.json.encode(record), type=dict[str, Any])
    except UnicodeEncodeError:  # a file name that is not UTF-8
        return dict(json.loads(json.dumps(msgspec.to_builtins(record))))


def finding_json(finding: Finding) -> dict[str, Any]:
    document = as_json(finding)
    del document["edits"]
    return document


@contextlib.contextmanager
def locked(folder: str) -> Iterator[None]:
    """The lock is on the folder itself, so it leaves no file and ends with its process."""
    os.makedirs(folder, exist_ok=True)
    if sys.platform == "win32":
        yield
        return
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with contextlib.suppress(OSError):  # some network file systems have no locks
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
