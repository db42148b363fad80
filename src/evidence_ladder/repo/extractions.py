"""Finding statements that left one function for another, as when a helper is extracted."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache

from evidence_ladder.model.change import Transfer
from evidence_ladder.repo.definitions import Definition, Source, SourcePair, features_of
from evidence_ladder.syntax.statements import Statement, words

_Changed = Mapping[Definition | Source, list[int]]  # statements, by what holds them

_FEWEST_WORDS = 3  # of a statement that is known again by its words
_FEWEST_WORDS_OF_A_SHAPE = 5  # of one that is known again though its variables are renamed
_FEWEST_WORDS_UNCALLED = 25  # of all that moved, where nothing else ties the two places
_FEWEST_WORDS_TO_A_CALLER = 10  # more than a check for an error has
_SHARE_OF_A_HELPER = 0.5
_MOST_HOLDERS = 20  # a name or a statement that more functions have says nothing of which it is


def extractions(
    files: Sequence[SourcePair],
    matches: Mapping[Definition, Definition],
    lost: Callable[[Source], list[int]],
    gained: Callable[[Source], list[int]],
) -> Iterator[Transfer]:
    """`lost` and `gained` give the statements of a file that the change edits."""
    origins = _by_holder({old: lost(old) for old, _ in files if old})
    targets = _by_holder({new: gained(new) for _, new in files if new})
    successors: dict[Definition | Source, Definition | Source] = {
        **{old: new for new, old in matches.items()},
        **{old: new for old, new in files if old and new},
    }
    by_name: dict[str, list[Definition]] = {}
    by_tokens: dict[tuple[str, ...], list[Definition]] = {}
    for target in targets:
        if isinstance(target, Definition):
            owner = target.owner or target  # a constructor is called by the name of its class
            for name in {target.own_name, owner.own_name}:
                by_name.setdefault(name, []).append(target)
            for tokens in {one.tokens for one in _statements(target, targets)}:
                by_tokens.setdefault(tokens, []).append(target)
    by_name = {name: each for name, each in by_name.items() if len(each) <= _MOST_HOLDERS}
    by_tokens = {tokens: each for tokens, each in by_tokens.items() if len(each) <= _MOST_HOLDERS}
    predecessors = {new: old for old, new in successors.items()}
    mentions = cache(lambda target: _words_of(target) | _words_of(predecessors.get(target)))
    for origin in origins:
        gone, successor = _statements(origin, origins), successors.get(origin)
        callers = _statements(successor, targets) if successor else []
        called = dict.fromkeys(_called_helpers(gone, callers, by_name, targets))
        names = {one.own_name for one in (origin, successor) if isinstance(one, Definition)}
        copies = (
            target
            for target, sizes in _shared(gone, by_tokens).items()
            if _is_telling(sizes, is_a_caller=not names.isdisjoint(mentions(target)))
        )
        for target in called | dict.fromkeys(copies):
            if target is not successor:
                old, new = _source(origin), target.source
                before, now = old.lines(origins[origin]), new.lines(targets[target])
                before, now = before - old.test_lines, now - new.test_lines
                yield Transfer(old.path, before, new.path, now, target.name, target in called)


def _by_holder(changed: Mapping[Source, list[int]]) -> _Changed:
    """Sort statements by the innermost function or class that holds them, else by their file."""
    found: dict[Definition | Source, list[int]] = {}
    for source, indexes in changed.items():
        routines = (one for one in source.definitions.values() if one.is_routine)
        holders = {index: one for one in routines for index in one.indexes} if indexes else {}
        for index in indexes:
            found.setdefault(holders.get(index, source), []).append(index)
    return found


def _source(holder: Definition | Source) -> Source:
    return holder if isinstance(holder, Source) else holder.source


def _statements(holder: Definition | Source, changed: _Changed) -> list[Statement]:
    return [_source(holder).statements[index] for index in changed.get(holder, ())]


def _called_helpers(
    gone: Sequence[Statement],
    callers: Sequence[Statement],
    by_name: Mapping[str, list[Definition]],
    targets: _Changed,
) -> Iterator[Definition]:
    """The functions that the edit calls, directly or through each other, and that took its code."""
    exact = {one.tokens for one in gone if len(words(one.tokens)) >= _FEWEST_WORDS}
    shapes = {shape for one in gone if len(shape := _shape(one)) >= _FEWEST_WORDS_OF_A_SHAPE}
    shapes -= set(map(_shape, callers))
    features = features_of(gone) - features_of(callers)
    spelled, kept = (
        " ".join(" ".join([*_shape(one), ""]) for one in each) for each in (gone, callers)
    )
    pending, seen = list(callers), set()
    while pending:
        for name in [word for word in pending.pop().tokens if word in by_name and word not in seen]:
            seen.add(name)
            for helper in by_name[name]:
                body = _body(helper, targets)
                own = {pair for pair in features_of(body) if pair[0]}
                shared = len(own & features)
                result = _result(body)
                if (
                    (shared > 1 and shared >= _SHARE_OF_A_HELPER * len(own))
                    or any(one.tokens in exact or _shape(one) in shapes for one in body)
                    or (result and spelled.count(result) > kept.count(result))
                ):
                    yield helper
                    pending += body


def _body(helper: Definition, targets: _Changed) -> list[Statement]:
    """What it has gained, less its head unless that is all of it."""
    is_all_head = len(helper.heads) == len(helper.indexes)
    indexes = (i for i in targets[helper] if is_all_head or i not in helper.heads)
    return [helper.source.statements[index] for index in indexes]


def _result(body: Sequence[Statement]) -> str:
    """The shape of the expression that is all of a helper, if there is one to know it by."""
    shape = _shape(body[0]) if len(body) == 1 else ()
    starts = [at + 1 for at, word in enumerate(shape) if word in ("return", "=>")]
    result = shape[starts[0] :] if starts else ()
    return f" {' '.join(result)} " if len(result) >= _FEWEST_WORDS else ""


def _shared(
    gone: Sequence[Statement], by_tokens: Mapping[tuple[str, ...], list[Definition]]
) -> dict[Definition, list[int]]:
    """The functions that gained some of the statements word for word, with the size of each."""
    sizes: dict[Definition, list[int]] = {}
    for tokens in dict.fromkeys(one.tokens for one in gone if not one.defines):
        for target in by_tokens.get(tokens, ()):
            sizes.setdefault(target, []).append(len(words(tokens)))
    return sizes


def _is_telling(sizes: Sequence[int], *, is_a_caller: bool) -> bool:
    """Whether so much is shared that it has moved, and is not alike by chance."""
    if is_a_caller:
        return sum(sizes) >= _FEWEST_WORDS_TO_A_CALLER
    return len(sizes) > 2 and sum(sizes) >= _FEWEST_WORDS_UNCALLED


def _words_of(holder: Definition | Source | None) -> set[str]:
    return {token for one in holder.statements for token in one.tokens} if holder else set()


def _shape(statement: Statement) -> tuple[str, ...]:
    """Its words, less the names of its variables."""
    spelled = ["", *words(statement.tokens), ""]
    return tuple(
        "_" if word.isidentifier() and before not in ("", ".") and after != "(" else word
        for before, word, after in zip(spelled, spelled[1:], spelled[2:], strict=False)
    )
