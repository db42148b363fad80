"""Finding statements that left one function for another, as when a helper is extracted."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import TypeVar

from evidence_ladder.change.statements import Spot, StatementDiff
from evidence_ladder.change.test_paths import is_test_code
from evidence_ladder.change.versions import Definition, Source, features_of
from evidence_ladder.model.change import Transfer
from evidence_ladder.syntax.statements import Statement, words

_Holder = Definition | Source  # a function or a class; or a file, for what stands in neither
_Key = TypeVar("_Key")

_FEWEST_WORDS = 3  # of a statement that is known again by its words
_FEWEST_WORDS_OF_A_SHAPE = 5  # of one that is known again though its variables are renamed
_FEWEST_WORDS_UNCALLED = 25  # of all that moved, where nothing else ties the two places
_FEWEST_WORDS_TO_A_CALLER = 10  # more than a check for an error has
_SHARE_OF_A_HELPER = 0.5
_MOST_HOLDERS = 20  # a name or a statement that more functions have says nothing of which it is


def extractions(diff: StatementDiff) -> Iterator[Transfer]:
    """Yield a transfer for each function that took statements from another."""
    origins = _by_holder(diff.lost)
    if not origins:
        return
    targets = _Targets(diff)
    for origin, lost in origins.items():
        gone, successor = [spot.statement for spot in lost], targets.successors.get(origin)
        called = dict.fromkeys(targets.called_helpers(gone, successor))
        for target in called | dict.fromkeys(targets.copies(gone, origin, successor)):
            if target is not successor and not is_a_stand_in(target, lost[0].source, diff):
                old, new = lost[0].source, target.source
                before = frozenset(spot.line for spot in lost) - old.test_lines
                now = frozenset(spot.line for spot in targets.gained[target]) - new.test_lines
                yield Transfer(old.path, before, new.path, now, target.name, target in called)


def is_a_stand_in(target: Definition, origin: Source, diff: StatementDiff) -> bool:
    """Return True for a function of the tests, such as a fake, that the product does not import."""
    if not is_test_code(target.source.path) or is_test_code(origin.path):
        return False
    now = diff.successors.get(origin)
    module = posixpath.splitext(posixpath.basename(target.source.path))[0]
    return now is None or module not in now.file.text


class _Targets:
    """The functions that gained statements, indexed by their names and by those statements."""

    def __init__(self, diff: StatementDiff) -> None:
        self.gained = _by_holder(diff.gained)
        self.successors: dict[_Holder, _Holder] = {old: new for new, old in diff.matches.items()}
        self.successors.update(diff.successors.items())
        by_name: dict[str, list[Definition]] = defaultdict(list)
        by_tokens: dict[tuple[str, ...], list[Definition]] = defaultdict(list)
        for target, gained in self.gained.items():
            if isinstance(target, Definition):
                owner = target.owner or target  # a constructor is called by its class's name
                for name in {target.own_name, owner.own_name}:
                    by_name[name].append(target)
                for tokens in {spot.statement.tokens for spot in gained}:
                    by_tokens[tokens].append(target)
        self._by_name, self._by_tokens = _rare(by_name), _rare(by_tokens)
        self._methods = cache(lambda: _methods(diff.gained))
        self._mentions = cache(lambda new: _words_of(new) | _words_of(diff.matches.get(new)))

    def called_helpers(
        self, gone: Sequence[Statement], successor: _Holder | None
    ) -> Iterator[Definition]:
        """Yield the functions that the edit calls, directly or not, and that took its code."""
        if successor not in self.gained:
            return
        callers = [spot.statement for spot in self.gained[successor]]
        lost = cache(lambda: _LostCode(gone, callers))
        pending, seen = list(callers), set()
        while pending:
            for helper in self._named_in(pending.pop()):
                if helper not in seen:
                    seen.add(helper)
                    body = self._body(helper)
                    if lost().went_into(body):
                        yield helper
                        pending += body

    def _named_in(self, statement: Statement) -> Iterator[Definition]:
        """Yield the targets that a statement may call. `Base.clear` is no other class's `clear`."""
        tokens = ("", "", *statement.tokens)
        for receiver, dot, name in zip(tokens, tokens[1:], tokens[2:], strict=False):
            targets = self._by_name.get(name, ())
            if targets and dot in (".", "::") and (receiver, name) in self._methods():
                targets = [t for t in targets if t.owner and t.owner.own_name == receiver]
            yield from targets

    def copies(
        self, gone: Sequence[Statement], origin: _Holder, successor: _Holder | None
    ) -> Iterator[Definition]:
        """Yield the functions that gained more of the statements, word for word, than by chance."""
        shared: dict[Definition, list[int]] = {}
        for tokens in dict.fromkeys(old.tokens for old in gone if not old.defines):
            for target in self._by_tokens.get(tokens, ()):
                shared.setdefault(target, []).append(len(words(tokens)))
        names = {held.own_name for held in (origin, successor) if isinstance(held, Definition)}
        for target, sizes in shared.items():
            is_much = len(sizes) > 2 and sum(sizes) >= _FEWEST_WORDS_UNCALLED
            is_some = sum(sizes) >= _FEWEST_WORDS_TO_A_CALLER
            if is_much or (is_some and names & self._mentions(target)):
                yield target

    def _body(self, helper: Definition) -> list[Statement]:
        """List what it has gained, less its head unless that is all of it."""
        is_all_head = len(helper.heads) == len(helper.indexes)
        gained = self.gained[helper]
        return [spot.statement for spot in gained if is_all_head or spot.number not in helper.heads]


class _LostCode:
    """What one function lost, less what it has gained back."""

    def __init__(self, gone: Sequence[Statement], kept: Sequence[Statement]) -> None:
        self._exact = {old.tokens for old in gone if len(words(old.tokens)) >= _FEWEST_WORDS}
        old_shapes, shapes = [*map(_shape, gone)], [*map(_shape, kept)]
        self._shapes = {shape for shape in old_shapes if len(shape) >= _FEWEST_WORDS_OF_A_SHAPE}
        self._shapes -= set(shapes)
        self._features = features_of(gone) - features_of(kept)
        self._old_text = " ".join(" ".join([*shape, ""]) for shape in old_shapes)
        self._text = " ".join(" ".join([*shape, ""]) for shape in shapes)

    def went_into(self, body: Sequence[Statement]) -> bool:
        features = {pair for pair in features_of(body) if pair[0]}
        shared = len(features & self._features)
        if shared > 1 and shared >= _SHARE_OF_A_HELPER * len(features):
            return True
        if any(new.tokens in self._exact or _shape(new) in self._shapes for new in body):
            return True
        result = _result(body)
        return bool(result) and self._old_text.count(result) > self._text.count(result)


def _by_holder(changed: Mapping[Source, list[Spot]]) -> dict[_Holder, list[Spot]]:
    """Sort statements by the innermost function or class that holds them, else by their file."""
    found: dict[_Holder, list[Spot]] = {}
    for source, edited in changed.items():
        for spot in edited:
            holder = spot.holder
            while holder and not holder.is_routine:
                holder = holder.owner
            found.setdefault(holder or source, []).append(spot)
    return found


def _methods(sources: Iterable[Source]) -> set[tuple[str, ...]]:
    """Pair the name of each class with that of each member."""
    described = (source for source in sources if source.definitions)
    return {tuple(name.split(".")[-2:]) for source in described for name in source.file.symbols}


def _rare(index: Mapping[_Key, list[Definition]]) -> dict[_Key, list[Definition]]:
    return {key: holders for key, holders in index.items() if len(holders) <= _MOST_HOLDERS}


def _result(body: Sequence[Statement]) -> str:
    """Spell the shape of the expression that is all of a helper, if it is enough to know it by."""
    if len(body) != 1:
        return ""
    shape = _shape(body[0])
    for at, word in enumerate(shape):
        if word in ("return", "=>"):
            result = shape[at + 1 :]
            return f" {' '.join(result)} " if len(result) >= _FEWEST_WORDS else ""
    return ""


def _words_of(definition: Definition | None) -> set[str]:
    """Give the words that a function uses. Its own name counts only if it says that again."""
    if definition is None:
        return set()
    tokens = [token for statement in definition.statements for token in statement.tokens]
    return set(Counter(tokens) - Counter([definition.own_name]))


def _shape(statement: Statement) -> tuple[str, ...]:
    """List its words, with `_` for the name of each variable."""
    spelled = ["", *words(statement.tokens), ""]
    return tuple(
        "_" if word.isidentifier() and before not in ("", ".") and after != "(" else word
        for before, word, after in zip(spelled, spelled[1:], spelled[2:], strict=False)
    )
