"""Writing JSON, and reading it back into typed values, which msgspec checks."""

import contextlib
import json
import math
import os
import re
import sys
from collections.abc import Callable, Iterator
from datetime import date
from enum import StrEnum
from typing import NoReturn, TypeVar

from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.findings import Finding, Place
from evidence_ladder.model.text import decode
from evidence_ladder.model.words import shorten
from evidence_ladder.repo.files import MIB, read_bytes

SIZE_LIMIT = 256 * MIB
_READ_BY_EYE = MIB

_Value = TypeVar("_Value")
_Choice = TypeVar("_Choice", bound=StrEnum)
_ESCAPED_SURROGATE = re.compile(r"\\ud[89a-f]", re.IGNORECASE)
_CHOICES = re.compile(r"`str` matching regex '\^\(([\w|-]+)\)[^']*'")
_SURROGATE = re.compile("[\ud800-\udfff]")


def dumps(document: object) -> str:
    """ASCII, and with no `##[` in it, so that it is inert in a terminal and in a CI log."""
    text = json.dumps(document)
    if len(text) <= _READ_BY_EYE:  # indenting is five times as slow
        text = json.dumps(document, indent=2)
    return text.replace("##[", "#\\u0023[")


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
        if type(version) is not int or not 1 <= version <= newest:
            expected = f"{newest} or older; a newer one needs a newer evidence-ladder"
            raise UnusableInput(f"{name}: version must be {expected}.", remedy, Place(name))
    return typed(value, name, shape, remedy)


def typed(value: object, name: str, shape: type[_Value], remedy: str) -> _Value:
    """Check and convert parsed JSON. Keys that `shape` lacks are passed over."""
    import msgspec  # only what reads JSON pays for the import

    try:
        return msgspec.convert(value, shape)
    except msgspec.ValidationError as error:
        choices = _CHOICES.sub(lambda found: "one of " + found[1].replace("|", ", "), str(error))
        cause = shorten(choices.replace("$.", ""), 300)
        raise UnusableInput(f"{name}: {cause}.", remedy, Place(name)) from None


def _refuse_constant(word: str) -> NoReturn:
    raise ValueError(f"{word} is not a number")


def load(path: str, name: str, remedy: str, limit: int = SIZE_LIMIT) -> "Field":
    """`name` is what messages call the file, and `remedy` their next action."""
    text = decode(read_bytes(path, name, limit), name)
    try:
        return Field(json.loads(text), name, remedy)
    except (ValueError, RecursionError) as error:
        raise UnusableInput(f"{name} is not valid JSON: {error}.", remedy, Place(name)) from None


class Field:
    """One value of a JSON file. Asking for the wrong type raises UnusableInput."""

    __slots__ = ("_file", "_key", "_remedy", "_value")

    def __init__(self, value: object, file: str, remedy: str, key: str = "") -> None:
        self._value, self._file, self._remedy, self._key = value, file, remedy, key

    def refuse(self, expected: str) -> NoReturn:
        raise UnusableInput(
            f"{self._file}: {self._key.lstrip('.') or 'the document'} must be {expected}.",
            self._remedy,
            Place(self._file),
        )

    def __getitem__(self, key: str) -> "Field":
        """A key that is absent reads as null."""
        if not isinstance(self._value, dict):
            self.refuse("an object")
        return self._inner(self._value.get(key), f".{key}")

    def optional(self, read: Callable[["Field"], _Value]) -> _Value | None:
        return None if self._value is None else read(self)

    def elements(self) -> list["Field"]:
        if not isinstance(self._value, list):
            self.refuse("a list")
        return [self._inner(value, f"[{index}]") for index, value in enumerate(self._value)]

    def members(self) -> list[tuple["Field", "Field"]]:
        """Keys are fields too, so that they can be checked in the same way."""
        if not isinstance(self._value, dict):
            self.refuse("an object")
        return [(self._inner(key, f".{key[:80]}"), self[key]) for key in self._value]

    def text(self) -> str:
        if not isinstance(self._value, str):
            self.refuse("a string")
        return _SURROGATE.sub("\ufffd", self._value)

    def flag(self) -> bool:
        if not isinstance(self._value, bool):
            self.refuse("true or false")
        return self._value

    def count(self) -> int:
        if type(self._value) is not int or not 0 <= self._value < 2**63:
            self.refuse("a whole number, zero or more")
        return self._value

    def number(self) -> float:
        if type(self._value) is float and math.isfinite(self._value):
            return self._value
        if type(self._value) is not int or abs(self._value) >= 2**63:
            self.refuse("a number")
        return self._value

    def day(self) -> date:
        try:
            return date.fromisoformat(self.text())
        except ValueError:
            self.refuse("a date such as 2027-01-31")

    def choice(self, choices: type[_Choice]) -> _Choice:
        try:
            return choices(self.text())
        except ValueError:
            self.refuse("one of " + ", ".join(choices))

    def require_version(self, newest: int) -> None:
        if not 1 <= self["version"].count() <= newest:
            self["version"].refuse(f"{newest} or older; a newer one needs a newer evidence-ladder")

    def _inner(self, value: object, key: str) -> "Field":
        return Field(value, self._file, self._remedy, self._key + key)


def finding_json(finding: Finding) -> dict[str, object]:
    return {
        "rule": finding.rule,
        "level": finding.weight.value,
        "law": finding.law,
        "message": finding.message,
        "next": finding.next,
        "file": finding.place.file if finding.place else None,
        "line": finding.place.line if finding.place else None,
        "detail": finding.detail,
        "inherited": finding.inherited,
        "excerpt": finding.excerpt,
    }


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
