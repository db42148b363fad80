"""From matched statements to what the rules are told: changed lines and changed functions."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from evidence_ladder.change.refusals import dropped_refusal
from evidence_ladder.change.restated import Restatements
from evidence_ladder.change.sequences import hunks
from evidence_ladder.change.statements import Spot, StatementDiff
from evidence_ladder.change.versions import Definition, Source, digest_of
from evidence_ladder.model.change import ChangedFunction, EditedStatement, FileChange, Origin
from evidence_ladder.syntax.statements import CLOSE, OPEN, Statement, words

_MOST_AROUND = 6  # lines, of each kind that may stand in for a line that no report lists

_BRANCHING = frozenset({"if", "unless", "for", "while", "and", "or", "&&", "||", "?", "??", "?."})
_DECLARATION = re.compile(r"(?:const|let|var|type|(?:async )?function|def) (?:\( [:\"]?)?([\w$]+)")
_STUB = re.compile(
    r"pass$|(?:raise|throw new) (?:NotImplemented|UnsupportedOperation)|(?:unimplemented|todo) !"
    r"|(?:panic|throw new Error) \( .(?i:not (?:yet )?implemented|unimplemented)"
)
_IF_TYPE_CHECKING = re.compile(r"if (?:\w+ \. )?TYPE_CHECKING(?: :)?")

_Holder = Definition | Source  # a file holds the statements outside any definition


@dataclass
class _FileEdits:
    lines: dict[int, tuple[int, ...]] = field(default_factory=dict)
    cuts: set[int] = field(default_factory=set)
    origins: dict[int, Origin] = field(default_factory=dict)
    new_logic: set[int] = field(default_factory=set)  # those of `lines` that are not restated


@dataclass
class _HolderEdits:
    gained: list[Spot] = field(default_factory=list)
    lost: list[Spot] = field(default_factory=list)
    edited_lines: set[int] = field(default_factory=set)
    is_logic: bool = False


class SyntaxEdits:
    """Sorts the statements that were gained and lost by their file and by their definition."""

    def __init__(self, diff: StatementDiff) -> None:
        self._diff, self._restated = diff, Restatements(diff)
        self._successors = {old: new for new, old in diff.matches.items()}
        self._files = {source: _FileEdits() for source in diff.gained}
        self._holders: dict[_Holder, _HolderEdits] = {}
        for gained in diff.gained.values():
            for spot in gained:
                self._add_gained(spot)
        for lost in diff.lost.values():
            for spot in lost:
                self._add_lost(spot)
        for definition in diff.matches:
            if not diff.has_its_owner(definition):
                heads = definition.source.lines(definition.heads)
                self._files[definition.source].cuts |= heads
                self._of(definition).edited_lines |= heads - definition.source.test_lines

    def file_change(self, old: Source | None, new: Source) -> FileChange:
        edits = self._files[new]
        lines = sorted(edits.lines.keys() - new.test_lines)
        routines = [
            name for name, found in new.definitions.items() if found.is_routine and not found.owner
        ]
        return FileChange(
            new.path,
            old.path if old else None,
            {line: edits.lines[line] for line in lines},
            frozenset(edits.cuts - new.test_lines),
            executable=new.is_executable,
            test_lines=new.test_lines.intersection([*edits.lines, *edits.cuts]),
            routines=() if old else tuple(routines),
            origins=edits.origins,
            restated=frozenset(lines) - edits.new_logic,
        )

    def functions(self) -> Iterator[ChangedFunction]:
        """Yield each definition that is new, edited or gone, but for tests among the code."""
        gained = {spot.statement.tokens for own in self._diff.gained.values() for spot in own}
        for holder, edits in self._holders.items():
            source = _source_of(holder)
            is_gone = source not in self._files
            old = holder if is_gone else self._predecessor(holder)
            lost = [spot for spot in edits.lost if spot.line not in spot.source.test_lines]
            if not (lost or edits.edited_lines):
                continue
            successor = self._diff.successors.get(source, source)
            yield ChangedFunction(
                name=_name_of(holder),
                path=successor.path,
                lines=range(0) if is_gone else _span(holder, edits.gained),
                digest="" if is_gone else _digest(holder, edits),
                old_path=_source_of(old).path if old else None,
                old_name=_name_of(old) if old else "",
                old_lines=_span(old, lost) if old else range(0),
                edited=frozenset(edits.edited_lines),
                removed=frozenset(spot.line for spot in lost),
                is_logic=edits.is_logic,
                dropped_refusal="" if is_gone else dropped_refusal(lost, edits.gained, gained),
            )

    def statements(self, edited: Sequence[Spot]) -> tuple[EditedStatement, ...]:
        """Describe the gained or the lost statements of one file."""
        found = []
        new_blocks: dict[Spot | None, tuple[str, ...]] = {}
        for spot in edited:
            spelled = tuple(words(spot.statement.tokens))
            if spot.source in self._files and spot not in self._diff.was:
                new_blocks[spot] = new_blocks.get(spot.parent) or spelled
            block = new_blocks.get(spot, ("",))
            holder = spot.holder.name if spot.holder else _local_name(block)
            tokens = spot.statement.tokens
            found.append(EditedStatement(spot.line, tokens, spelled, holder, _opening_word(block)))
        return tuple(sorted(found, key=lambda statement: statement.line))

    def _add_gained(self, spot: Spot) -> None:
        diff, file = self._diff, self._files[spot.source]
        holder = self._of(spot.holder or spot.source)
        holder.gained.append(spot)
        old = diff.was.get(spot)
        is_in_place = old is not None and diff.keeps_its_place(spot)
        if diff.only_states_types(spot) or (is_in_place and diff.is_only_renamed(spot)):
            file.cuts.add(spot.line)
            holder.edited_lines |= {spot.line} - spot.source.test_lines
            return
        tokens: Iterable[int] = range(len(spot.statement.tokens))
        if old and is_in_place:
            tokens = _edited_tokens(old.statement, spot.statement)
        lines = _with_surroundings(spot, tokens)
        file.lines |= lines
        holder.edited_lines |= lines.keys() - spot.source.test_lines
        is_reworded = is_in_place and spot in self._restated.reworded
        holder.is_logic |= not is_reworded
        restates = self._restated.reworded.get(spot) or self._restated.moved.get(spot)
        is_a_stub = spot.holder is not None and self._is_a_new_stub(spot.holder)
        if not (restates or is_a_stub or _is_for_the_type_checker(spot)):
            file.new_logic.update(lines)
        if origin := restates or old:
            branches = _count_branches(spot) - _count_branches(origin)
            old_lines = origin.source.token_lines(origin.number)
            file.origins |= dict.fromkeys(
                lines, Origin(origin.source.path, old_lines, branches > 0)
            )

    def _is_a_new_stub(self, definition: Definition) -> bool:
        if definition in self._diff.matches or len(definition.indexes) != 2:
            return False
        body = " ".join(words(definition.statements[1].tokens))
        return definition.is_routine and bool(_STUB.match(body))

    def _add_lost(self, spot: Spot) -> None:
        diff = self._diff
        holder = self._of(self._successor(spot.holder or spot.source))
        holder.lost.append(spot)
        if spot in diff.became:
            return
        holder.is_logic |= bool(Source.without_types(*spot))
        if cut := diff.cut_at(spot):
            source, line = cut
            self._files[source].cuts.add(line)
            if line not in source.test_lines and spot.line not in spot.source.test_lines:
                holder.edited_lines.add(line)

    def _of(self, holder: _Holder) -> _HolderEdits:
        if holder not in self._holders:
            self._holders[holder] = _HolderEdits()
        return self._holders[holder]

    def _successor(self, old: _Holder) -> _Holder:
        """Return what it became, or itself if it is gone."""
        if isinstance(old, Source):
            return self._diff.successors.get(old, old)
        return self._successors.get(old, old)

    def _predecessor(self, new: _Holder) -> _Holder | None:
        return self._diff.homes.get(new) if isinstance(new, Source) else self._diff.matches.get(new)


def _is_for_the_type_checker(spot: Spot) -> bool:
    """Return True for what stands under `if TYPE_CHECKING:`, which no test can run."""
    child, parent = spot, spot.parent
    while parent:
        is_its_else = child.statement.tokens[0] in ("else", "elif")
        spelled = " ".join(words(parent.statement.tokens))
        if _IF_TYPE_CHECKING.fullmatch(spelled) and not is_its_else:
            return True
        child, parent = parent, parent.parent
    return False


def _count_branches(spot: Spot) -> int:
    return sum(token in _BRANCHING for token in spot.statement.tokens)


def _local_name(spelled: Sequence[str]) -> str:
    """Find what a statement declares in a `describe` block, where names are no symbols."""
    declared = _DECLARATION.match(" ".join(spelled[:4]))
    return declared[1] if declared else ""


def _opening_word(spelled: Sequence[str]) -> str:
    """Pass over the decorators and modifiers of a class."""
    is_class = "class" in spelled and spelled[spelled.index("class") - 1] != "."
    return "class" if is_class else spelled[0]


def _source_of(holder: _Holder) -> Source:
    return holder if isinstance(holder, Source) else holder.source


def _name_of(holder: _Holder) -> str:
    return "" if isinstance(holder, Source) else holder.name


def _span(holder: _Holder, edited: list[Spot]) -> range:
    if isinstance(holder, Source):
        return holder.span([spot.number for spot in edited if spot.source is holder])
    return holder.source.span(holder.indexes)


def _digest(holder: _Holder, edits: _HolderEdits) -> str:
    """Digest the whole of a function, and of a class or a file only the edits outside members."""
    if isinstance(holder, Source) or holder.members:
        lost, gained = ([spot.statement.tokens for spot in s] for s in (edits.lost, edits.gained))
        return digest_of([lost, gained])
    numbers = {index: number for number, index in enumerate(holder.indexes)}
    return digest_of(
        (statement.tokens, numbers.get(-1 if statement.parent is None else statement.parent))
        for statement in holder.statements
    )


def _edited_tokens(before: Statement, now: Statement) -> list[int]:
    """List the indexes of the new tokens; and where some are only gone, of the one before them."""
    kept = [index for index, token in enumerate(now.tokens) if token not in (OPEN, CLOSE)]
    old, new = words(before.tokens), words(now.tokens)
    if old == new:  # only the grouping differs
        kept, old, new = list(range(len(now.tokens))), list(before.tokens), list(now.tokens)
    edited = []
    for _, added in hunks(old, new):
        edited += [kept[at] for at in added or [max(added.start - 1, 0)]]
    return edited


def _with_surroundings(spot: Spot, tokens: Iterable[int]) -> dict[int, tuple[int, ...]]:
    """Map the line of each token to the lines of its expressions, statement and parents."""
    statement, wanted = spot.statement, set(tokens)
    lines = [spot.source.line_at(offset) for offset in statement.offsets]
    outer = [spot.line, *list(dict.fromkeys(lines))[:_MOST_AROUND]]
    parent = spot.parent
    for _ in range(_MOST_AROUND):
        if parent:
            outer.append(parent.line)
            parent = parent.parent
    found: dict[int, tuple[int, ...]] = {}
    opened: list[int] = []
    for at, (token, line) in enumerate(zip(statement.tokens, lines, strict=True)):
        if at in wanted and line not in found:
            around = dict.fromkeys([*reversed(opened[-_MOST_AROUND:]), *outer])
            found[line] = tuple(other for other in around if other != line)
        if token == OPEN:
            opened.append(line)
        elif token == CLOSE:
            del opened[-1:]
    return found
