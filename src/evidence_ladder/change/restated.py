"""Statements that the base had too, and that the change only moves, respells or rewords."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from evidence_ladder.change.sequences import hunks
from evidence_ladder.change.statements import Spot, StatementDiff
from evidence_ladder.change.versions import Definition
from evidence_ladder.syntax.statements import words
from evidence_ladder.testcode.status_names import with_numbers

# A word after which a string is a message for people.
_STARTS_A_MESSAGE = re.compile(
    r"raise|throw|panic|fail|bail|anyhow|unreachable|expect|abort|errors|Errorf|Wrapf?|Err"
    r"|\w*(?:Error|Exception|Warning)|_*(?i:log|logger|logging|slog|console|warnings|warn)"
    r"|e?(?i:print(?:ln|f)?)|requireNonNull|checkNotNull"
)
_STRING = re.compile(r"[a-z]?#*[\"'`]")
_VARIABLE = re.compile(r"(?!(?:true|false|nil|null|undefined|and|or|not|in|is)$)[a-z_]\w*")
_CONDITIONS = ("if", "elif", "else", "while", "unless")
_FORMATTERS = {"format", "Sprintf", "Errorf", "str", "repr"}
_PLAINER = {"var": "let", "const": "let", "final": "", ".": ""}
_CAUSE = re.compile(r"(?<=\)) from \w+$")
_JOINTS = (".", "::")
_FEWEST_WORDS = 4  # of a statement that is known again in another function

_Rename = tuple[Definition | None, str, str]


class Restatements:
    """Finds the old statement that a gained one only says again."""

    def __init__(self, diff: StatementDiff) -> None:
        self.reworded: dict[Spot, Spot] = {}  # with another message, or respelled
        self.moved: dict[Spot, Spot] = {}
        gained = [spot for spots in diff.gained.values() for spot in spots]
        edited = {spot: diff.was[spot] for spot in gained if spot in diff.was}
        renames, values = _renamed_variables(edited), _named_values(gained)
        for new, old in edited.items():
            has_other_words = words(old.statement.tokens) != words(new.statement.tokens)
            is_restyled = has_other_words and _plain_text(old) == _plain_text(new)
            if (
                is_restyled
                or _has_only_another_message(old, new)
                or _is_respelled(old, new, renames)
                or _only_names_a_value(old, new, values)
            ):
                self.reworded[new] = old
        self._find_moved(diff, [spot for spot in gained if spot not in self.reworded])

    def _find_moved(self, diff: StatementDiff, gained: Sequence[Spot]) -> None:
        waiting: defaultdict[object, deque[Spot]] = defaultdict(deque)
        for lost in diff.lost.values():
            for spot in lost:
                waiting[_identity(spot, spot.holder)].append(spot)
        left = {spot for spots in waiting.values() for spot in spots}
        for spot in gained:
            old_holder = diff.matches.get(spot.holder) if spot.holder else None
            candidates = waiting.get(_identity(spot, old_holder), deque())
            while candidates and candidates[0] not in left:
                candidates.popleft()
            old = self._moved_with_its_neighbour(spot, left) or next(iter(candidates), None)
            if old:
                self.moved[spot] = old
                left.remove(old)

    def _moved_with_its_neighbour(self, spot: Spot, left: set[Spot]) -> Spot | None:
        """Find its old self after the statement that it follows, however short it is."""
        neighbour = self.moved.get(spot._replace(number=spot.number - 1))
        old = neighbour and neighbour._replace(number=neighbour.number + 1)
        return old if old in left and _tokens(old) == _tokens(spot) else None


def _tokens(spot: Spot) -> tuple[str, ...]:
    """Give a statement's tokens. A link of a chain of conditions is a condition like any other."""
    first, *rest = spot.statement.tokens or ("",)
    return ("if" if first in ("elif", "elsif") else first, *rest)


def _identity(spot: Spot, old_holder: Definition | None) -> object:
    """Return what a moved statement is known by. A short one counts only in its own function."""
    tokens = _tokens(spot)
    return tokens if len(words(tokens)) >= _FEWEST_WORDS else (tokens, old_holder)


def _plain_text(spot: Spot) -> str:
    """Spell a statement without what a linter asks for: `const`, a status's name, a cause."""
    plainer = (_PLAINER.get(word, word) for word in words(spot.statement.tokens))
    kept = list(filter(None, plainer))
    text = " ".join(with_numbers(kept, ""))
    return _CAUSE.sub("", text.replace("fmt Errorf", "errors New"))


def _named_values(gained: Sequence[Spot]) -> dict[str, list[str]]:
    """Give the words of each value that the change assigns, once, to a name outside functions."""
    found: defaultdict[str, list[list[str]]] = defaultdict(list)
    for spot in gained:
        spelled = words(spot.statement.tokens)
        if "=" in spelled[1:] and not (spot.holder and spot.holder.is_routine):
            at = spelled.index("=")
            name = spelled[spelled.index(":") - 1] if ":" in spelled[:at] else spelled[at - 1]
            found[name].append(spelled[at + 1 :])
    return {name: values[0] for name, values in found.items() if len(values) == 1}


def _only_names_a_value(old: Spot, new: Spot, values: Mapping[str, list[str]]) -> bool:
    """Return True for `fail(403)` and `fail(DENIED)`, where the change sets `DENIED = 403`."""
    now = words(new.statement.tokens)
    spelled_out = [part for word in now for part in values.get(word, [word])]
    return spelled_out != now and spelled_out == words(old.statement.tokens)


def _has_only_another_message(old: Spot, new: Spot) -> bool:
    """Return True for `raise Short("sold")` and `raise Short(f"{sku} is sold out")`."""
    before, now = words(old.statement.tokens), words(new.statement.tokens)
    start = _start_of_a_message(before)
    if start is None or before[: start + 1] != now[: start + 1] or before[0] in _CONDITIONS:
        return False
    old_texts, old_rest = _split_strings(before[start:])
    texts, rest = _split_strings(now[start:])
    if not (old_texts and texts) or old_texts == texts or _called(now) - _called(before):
        return False
    return not any(word[0].isdigit() or word[0].isupper() for word in old_rest ^ rest)


def _start_of_a_message(spelled: Sequence[str]) -> int | None:
    for index, (word, following) in enumerate(pairwise(spelled)):
        is_a_key = word in ("error", "message", "detail") and following == ":"
        if is_a_key or _STARTS_A_MESSAGE.fullmatch(word):
            return index
    if spelled[:1] == ["assert"] and spelled[-2:-1] in ([","], [":"]):
        return len(spelled) - 2
    return None


def _called(spelled: Sequence[str]) -> set[str]:
    return {word for word, after in pairwise(spelled) if after == "("} - _FORMATTERS


def _split_strings(spelled: Sequence[str]) -> tuple[list[str], set[str]]:
    strings = [word for word in spelled if _STRING.match(word)]
    return strings, set(spelled).difference(strings)


def _is_respelled(old: Spot, new: Spot, renames: set[_Rename]) -> bool:
    """Return True if names only gain or lose a prefix, as `os.environ` may, or are renamed."""
    differences = list(_differences(old, new))
    for removed, added in differences:
        is_renamed = (new.holder, *removed, *added) in renames and len(removed) == 1
        is_prefix = not (removed and added) and _is_a_prefix(removed or added)
        if not (
            is_renamed or is_prefix or (_is_a_module(removed, old) and _is_a_module(added, new))
        ):
            return False
    return bool(differences)


def _differences(old: Spot, new: Spot) -> Iterator[tuple[list[str], list[str]]]:
    """Yield the words that go and come at each edit, with a following `.` for a prefix."""
    before, now = _with_prefixes(old), _with_prefixes(new)
    for removed, added in hunks(before, now):
        yield before[removed.start : removed.stop], now[added.start : added.stop]


def _with_prefixes(spot: Spot) -> list[str]:
    joined: list[str] = []
    for word in words(spot.statement.tokens):
        if word in _JOINTS and joined and joined[-1].isidentifier():
            joined[-1] += "."
        else:
            joined.append(word)
    return joined


def _is_a_module(spelled: Sequence[str], spot: Spot) -> bool:
    """Return True for a prefix that the file imports, as `ioutil.` and `io.` may be."""
    if not spelled or not _is_a_prefix(spelled):
        return False
    imports = (" ".join(spot.source.statements[index].tokens) for index in spot.source.imports)
    return spelled[0][:-1] in re.findall(r"\w+", " ".join(imports))


def _is_a_prefix(spelled: Sequence[str]) -> bool:
    return all(word.endswith(".") and word[:-1].isidentifier() for word in spelled)


def _renamed_variables(edited: dict[Spot, Spot]) -> set[_Rename]:
    """Find the variables that have a new name in several statements, and keep the old in none."""
    counts: Counter[tuple[Definition, Definition, str, str]] = Counter()
    for new, old in edited.items():
        if new.holder and old.holder:
            swaps = {
                (removed[0].removesuffix("."), added[0].removesuffix("."))
                for removed, added in _differences(old, new)
                if len(removed) == len(added) == 1
            }
            counts.update((old.holder, new.holder, *swap) for swap in swaps)
    renames: set[_Rename] = set()
    for (old_holder, holder, before, now), count in counts.items():
        if count > 1 and _VARIABLE.fullmatch(before) and _VARIABLE.fullmatch(now):
            old_names, names = _variables(old_holder), _variables(holder)
            if before in old_names - names and now in names - old_names:
                renames |= {(holder, before, now), (holder, f"{before}.", f"{now}.")}
    return renames


def _variables(definition: Definition) -> set[str]:
    """Find the words that are neither called nor members of something."""
    found = set()
    for statement in definition.statements:
        spelled = ["", *words(statement.tokens), ""]
        for before, word, after in zip(spelled, spelled[1:], spelled[2:], strict=False):
            if before not in _JOINTS and after != "(":
                found.add(word)
    return found
