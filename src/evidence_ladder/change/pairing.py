"""One version of a test, and which version of the change each one of the base became."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TypeVar

from evidence_ladder.change.sequences import paired
from evidence_ladder.model.findings import Place
from evidence_ladder.model.source import SourceTest
from evidence_ladder.model.test_changes import TestPath
from evidence_ladder.syntax.assertions import Relation
from evidence_ladder.syntax.blocks import Block
from evidence_ladder.testcode.checklists import Check, Checklists
from evidence_ladder.testcode.files import TestFile, Tokens, literals_in, values_in

_One = TypeVar("_One")
_Key = Callable[[_One], Hashable]
_CONDITIONAL = re.compile(r"(?i:if|unless|enabled|assum)|DisabledOn|DisabledFor")
_MARK = re.compile(rb"(?:@|#\[)[\w.]+|\b(?:private|async)\b")
_TOO_COMMON = 20  # a check that more new tests share says nothing of which one is meant


class Version:
    """A test as the base or the change has it."""

    def __init__(self, file: TestFile, test: SourceTest, block: Block, reader: Checklists) -> None:
        self.file, self.test, self._block, self._reader = file, test, block, reader
        self.path: TestPath = (file.path, test.steps)
        self.place = Place(file.path, test.line)
        self.laws: set[str] = set()  # in lower case
        self.is_silenced = False  # the change keeps it from running, by more than a plain skip

    @cached_property
    def checks(self) -> list[Check]:
        if self.test.hollow:
            return []
        checks = self._reader.of(self.file, self._block)
        return checks if self.test.smoke or not all(one.is_row for one in checks) else []

    @cached_property
    def body(self) -> Tokens:
        return self.file.tokens(self._block.body or self._block.node, depth=0)

    @cached_property
    def rows(self) -> set[Tokens]:
        return {one.subject for one in self.checks if one.is_row}

    @cached_property
    def rows_as_written(self) -> set[tuple[Tokens, str]]:
        """Tokens alone would take `(1, (2, 3))` for `((1, 2), 3)`."""
        return {(one.subject, one.text) for one in self.checks if one.is_row}

    @cached_property
    def assertions(self) -> list[Check]:
        return [one for one in self.checks if not one.is_row]

    @cached_property
    def asserted_values(self) -> set[str]:
        return {value for one in self.assertions for value in values_in(one.subject + one.expected)}

    @cached_property
    def error_values(self) -> set[str]:
        """What it asks of the errors that it expects."""
        raising = (one for one in self.checks if one.relation is Relation.RAISES)
        return {value for one in raising for value in values_in(one.expected)}

    @cached_property
    def claims(self) -> Counter[Hashable]:
        return Counter((one.relation, one.subject, one.expected) for one in self.checks)

    @cached_property
    def literals(self) -> Counter[str]:
        """Those of its body, and of the fixtures, hooks and helpers that prepare it."""
        found = Counter(literals_in(self.body))
        for file, body, _ in self._reader.preparations(self.file, self._block):
            found.update(literals_in(file.tokens(body, depth=0)))
        return found

    def gets_an_error_from(self, function: str) -> bool:
        """Whether it calls the function as one that has several results, or drops them all."""
        kinds, language = self.file.kinds, self.file.language
        for call in self._block.body.find(kinds.calls):
            if language.call(call).name == function:
                holder = call.parent if call.parent.kind in kinds.bindings else call.parent.parent
                names = holder[kinds.bindings.get(holder.kind, ("left",))[0]].children
                if names[1:] or call.parent.kind == "expression_statement":
                    return True
        return False

    @cached_property
    def content(self) -> Hashable:
        """Equal for two tests that do and check the same."""
        return self.body, tuple((one.relation, one.untitled, one.expected) for one in self.checks)

    @cached_property
    def only_runs_code(self) -> bool:
        """Whether it can fail, though by no assertion that is known."""
        is_group = any(one.is_test for one in self._block.inner)
        return not (self.test.hollow or is_group) and all(one.is_row for one in self.checks)

    @cached_property
    def skips(self) -> set[Tokens]:
        own = {self.file.tokens(one) for one in self._reader.skips(self.file, self._block)}
        others = self._reader.preparations(self.file, self._block)
        return own | {file.tokens(one) for file, _, skips in others for one in skips}

    @cached_property
    def is_skipped(self) -> bool:
        """Whether it is skipped or expected to fail, under no condition."""
        marks = (one.text.partition("(")[0] for one in self._block.skips)
        plain = (mark for mark in marks if not _CONDITIONAL.search(mark))
        statements = self.file.language.statements(self._block.body)
        starts = {one.start for one in statements}
        calls = (one for one in self._reader.skips(self.file, self._block) if one.start in starts)
        return self.test.disabled or any(plain) or (any(calls) and not self.checks)

    def has_more_to_stop_it_than(self, old: "Version", *, was_skipped: bool) -> bool:
        """Whether the change gave it, or its file, something that may be why it did not run."""
        had_its_reason = was_skipped and bool(old.skips)
        return (
            not self.skips <= old.skips
            or not (had_its_reason or self._hurdles <= old._hurdles)
            or self.file.silencers > old.file.silencers
            or self.file.has_a_test_name < old.file.has_a_test_name
        )

    @property
    def _hurdles(self) -> set[Hashable]:
        """Its marks, by which a runner may leave it out, and what decides whether it is defined."""
        block = self._block
        start = (block.attributes or block.node).start
        found: set[Hashable] = set(_MARK.findall(self.file.tree.data, start, block.body.start))
        node = block.body.parent
        while node := node.parent:
            found |= self.file.gates(node)
        return found

    @property
    def runs(self) -> bool:
        return not (self.is_skipped or self.is_silenced)


def counterparts(
    before: Sequence[Version], after: Sequence[Version], renamed: Mapping[str, str]
) -> dict[Version, Version]:
    """For each test of the base, the test that it became, if there is one."""
    found: dict[Version, Version] = {}

    def left() -> tuple[list[Version], list[Version]]:
        taken = set(found.values())
        return [one for one in before if one not in found], [a for a in after if a not in taken]

    def where(test: Version) -> Hashable:
        return renamed.get(test.file.path, test.file.path), test.test.steps

    # Titles need not be unique, so those that are also unedited go first.
    found.update(paired(*left(), lambda t: (where(t), t.body), lambda t: (t.path, t.body)))
    found.update(paired(*left(), where, lambda test: test.path))
    keys: list[_Key[Version]] = [
        lambda test: test.content if test.checks or test.only_runs_code else None,
        lambda test: test.test.steps,
    ]
    for key in keys:
        found.update(paired(*left(), key, key))
    found.update(_by_shared_checks(*left()))
    return found


def _by_shared_checks(
    before: Sequence[Version], after: Sequence[Version]
) -> Iterator[tuple[Version, Version]]:
    """A test that was renamed and edited is the new one that has most of its checks."""

    def traits(test: Version) -> set[Hashable]:
        checks = (one for one in test.checks if not one.is_incidental)
        return {test.test.name, *(one.subject or one.expected for one in checks)}

    holders: defaultdict[Hashable, list[Version]] = defaultdict(list)
    for test in after if before else ():
        for trait in traits(test):
            holders[trait].append(test)
    taken: set[Version] = set()
    for test in before if after else ():
        own = traits(test)
        shared = (holders[trait] for trait in own if len(holders[trait]) <= _TOO_COMMON)
        votes = Counter(other for each in shared for other in each if other not in taken)
        best = min(votes, key=lambda other: (-votes[other], other.place), default=None)
        if best and 2 * votes[best] >= len(own):
            taken.add(best)
            yield test, best
