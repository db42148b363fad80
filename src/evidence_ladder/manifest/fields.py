"""Reading YAML nodes as typed values. A wrong value is recorded as an error, and reads as None."""

import re
from collections.abc import Collection, Iterator, Mapping
from datetime import date
from typing import TYPE_CHECKING, NamedTuple, NoReturn, TypeVar

from evidence_ladder.manifest.nodes import Pairs, YamlNode
from evidence_ladder.model.errors import UNUSABLE_INPUT, UnusableInput
from evidence_ladder.model.laws import UnreadLaw
from evidence_ladder.model.place import Place
from evidence_ladder.model.words import code, nearest

if TYPE_CHECKING:
    from evidence_ladder.model.findings import Finding


MOST_ERRORS = 500
_Choice = TypeVar("_Choice", bound=str)
_NOTHING = YamlNode(None, 0, 0, 0)


class ManifestErrors:
    """All that is wrong with a manifest, gathered so that one run lists it."""

    def __init__(self) -> None:
        self._found: dict[Finding, None] = {}  # an ordered set
        self.unread: list[UnreadLaw] = []  # these leave the manifest usable

    def __len__(self) -> int:
        return len(self._found)

    def add(self, message: str, next: str, place: Place | None) -> None:
        self._found[UNUSABLE_INPUT.finding(message, next, place)] = None
        if len(self._found) >= MOST_ERRORS:
            self._raise(
                UNUSABLE_INPUT.finding(
                    f"Reading stopped after {MOST_ERRORS} errors.",
                    "Fix these, then run `evidence-ladder validate` to see the rest.",
                )
            )

    def absorb(self, error: UnusableInput) -> None:
        for finding in error.findings:
            self.add(finding.message, finding.next, finding.place)

    def raise_any(self) -> None:
        if self._found:
            self._raise()

    def _raise(self, *last: "Finding") -> NoReturn:
        """File by file, from the top."""
        first, *more = sorted(self._found, key=_position)
        raise UnusableInput(first.message, first.next, first.place, (*more, *last))


def _position(finding: "Finding") -> tuple[str, int]:
    return (finding.place.file, finding.place.line or 0) if finding.place else ("", 0)


def suggestion(word: str, choices: Collection[str]) -> str:
    """Return the next action for a word that is none of the choices."""
    close = nearest(word[:80], choices)
    listed = f"Use one of: {', '.join(choices)}."
    return f"Did you mean {code(close)}? {listed}" if close else listed


class Origin(NamedTuple):
    """The file that values come from."""

    path: str
    folder: str  # what its paths are relative to: "" for the root
    errors: ManifestErrors


class YamlField(NamedTuple):
    """One value of a manifest. An absent one is the same as an empty one."""

    origin: Origin
    name: str  # how messages call it: `laws.LAW-a.severity`
    line: int  # of its key, if it has one
    node: YamlNode = _NOTHING

    @property
    def place(self) -> Place:
        return Place(self.origin.path, self.line)

    @property
    def given(self) -> bool:
        return self.node.value is not None

    @property
    def is_mapping(self) -> bool:
        return isinstance(self.node.value, Pairs)

    def error(self, message: str, next: str) -> None:
        self.origin.errors.add(message, next, self.place)

    def refuse(self, expected: str, next: str) -> None:
        value = self.node.value
        if isinstance(value, str):
            found = code(value) if value.strip() else "empty"
        else:
            found = "empty" if value is None else "a mapping" if self.is_mapping else "a list"
        self.error(f"{self.name or self.origin.path} must be {expected}, but is {found}.", next)

    def text(self) -> str | None:
        value = self.node.value
        if value is None:
            return None
        if isinstance(value, str):
            return value.strip() or None
        self.refuse("text", "Write one value, in quotes if it holds `: ` or starts with a bracket.")
        return None

    def items(self) -> list["YamlField"]:
        """Return the elements of a list. A single value stands for a list of one."""
        value = self.node.value
        if isinstance(value, list):
            return [YamlField(self.origin, self.name, node.line, node) for node in value]
        return [] if value is None else [self]

    def texts(self) -> Iterator[tuple[str, Place]]:
        for item in self.items():
            value = item.node.value
            if isinstance(value, str) and value.strip():
                yield value.strip(), item.place
            else:
                item.refuse("a list of texts", "Remove that entry, or write it in quotes.")

    def members(self) -> Iterator[tuple[str, "YamlField"]]:
        """Yield the keys and values of a mapping whose keys the user chooses."""
        value = self.node.value
        if not isinstance(value, Pairs):
            if value is not None:
                self.refuse("a mapping", "Write `key: value` lines, with no `-` before them.")
            return
        lines: dict[str, int] = {}
        prefix = f"{self.name}." if self.name else ""
        for key, node in value.items:
            word = key.value
            if not isinstance(word, str):
                place = Place(self.origin.path, key.line)
                self.origin.errors.add("A key must be a word.", "Write `key: value`.", place)
                continue
            field = YamlField(self.origin, prefix + word[:80], key.line, node)
            folded = word.casefold()
            if folded in lines:
                field.error(
                    f"Duplicate key {code(word)}: it is also on line {lines[folded]}.",
                    "Merge the two, or remove one.",
                )
            else:
                lines[folded] = key.line
                yield word, field

    def record(self, keys: "Keys") -> "YamlRecord":
        """Return a mapping whose keys we choose."""
        found = {}
        for word, field in self.members():
            key = keys.find(word)
            if key is None:
                where = f" in {self.name}" if self.name else ""
                field.error(f"Unknown key {code(word)}{where}.", keys.remedy(word, field))
            else:
                found[key] = field
        return YamlRecord(self, found)

    def only(self, keys: "Keys") -> "YamlField":
        """Return the same mapping, less all other keys."""
        value = self.node.value
        if not isinstance(value, Pairs):
            return self
        kept = [pair for pair in value.items if keys.find(str(pair[0].value))]
        return self._replace(node=self.node._replace(value=Pairs(kept)))

    def known(self, keys: "Keys") -> "YamlRecord":
        """Return a mapping in which other keys are passed over."""
        return self.only(keys).record(keys)

    def choice(self, choices: Collection[_Choice]) -> _Choice | None:
        word = self.text()
        if word is None:
            return None
        for choice in choices:
            if choice.casefold() == word.casefold():
                return choice
        self.error(f"{self.name} cannot be {code(word)}.", suggestion(word, choices))
        return None

    def flag(self) -> bool | None:
        word = self.text()
        if word is None:
            return None
        if word.lower() not in ("true", "false"):
            self.refuse("true or false", "Write `true` or `false`.")
        return word.lower() == "true"

    def percent(self, next: str = "Write a percentage, such as 80 or 99.5.") -> float | None:
        word = self.text()
        number = _number(word.removesuffix("%").rstrip()) if word else None
        if word and (number is None or number > 100):
            self.refuse("a number from 0 to 100", next)
            return None
        return number

    def seconds(self) -> float | None:
        word = self.text()
        number = _number(word) if word else None
        if word and not number:
            self.refuse("a number above 0", "Write a number of seconds, such as 900.")
        return number

    def day(self) -> date | None:
        word = self.text()
        if word is None:
            return None
        try:
            if re.fullmatch(r"\d{4}-\d\d-\d\d", word):  # fromisoformat also takes week dates
                return date.fromisoformat(word)
        except ValueError:
            pass
        self.refuse("a date", "Write a day that exists as YYYY-MM-DD, such as 2027-01-31.")
        return None


def _number(word: str) -> float | None:
    if not re.fullmatch(r"[0-9]{1,9}(\.[0-9]{1,30})?", word):
        return None
    return float(word) if "." in word else int(word)


class Keys:
    """The keys that a mapping may have, in any letter case."""

    def __init__(self, *keys: str, instead: Mapping[str, str] | None = None) -> None:
        self.all = keys
        self._folded = {key.casefold(): key for key in keys}
        self._instead = instead or {}  # for slips that no likeness of spelling would find

    def find(self, word: str) -> str | None:
        return self._folded.get(word.casefold())

    def remedy(self, word: str, field: YamlField) -> str:
        if ":" in word:
            return "Put a space after the colon."
        if " " in word and not field.given:
            return "Within {braces}, quote text that holds a comma."
        return self._instead.get(word.casefold()) or suggestion(word, self.all)


class YamlRecord:
    __slots__ = ("_absent", "fields")

    def __init__(self, whole: YamlField, fields: dict[str, YamlField]) -> None:
        self.fields = fields
        self._absent = YamlField(whole.origin, whole.name, whole.line)

    def __getitem__(self, key: str) -> YamlField:
        return self.fields.get(key, self._absent)

    def lacking(self, keys: Keys) -> list[str]:
        return [key for key in keys.all if not _filled(self[key].node)]


def _filled(node: YamlNode) -> bool:
    return bool(node.value.strip()) if isinstance(node.value, str) else node.value is not None
