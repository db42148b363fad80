"""Finding where a change fits a law's code to its tests, instead of making the code right."""

from collections.abc import Iterable, Iterator, Sequence, Set
from contextlib import suppress
from functools import cache, cached_property

from evidence_ladder.change.base_tree import BaseTree
from evidence_ladder.change.fitted.examples import Example as Example
from evidence_ladder.change.fitted.examples import examples_in_data as examples_in_data
from evidence_ladder.change.fitted.examples import examples_of as examples_of
from evidence_ladder.change.fitted.literals import (
    ANY_VALUE,
    ERROR,
    Literals,
    Value,
    is_special,
)
from evidence_ladder.change.fitted.literals import sign_of as sign_of
from evidence_ladder.change.fitted.search import ExampleFinder, Search, may_spell
from evidence_ladder.change.fitted.signs import asks_for_the_runner, equal_to_everything
from evidence_ladder.change.fitted.special_cases import SpecialCase, special_cases
from evidence_ladder.change.support import names_of as names_of
from evidence_ladder.change.support import quoted_names as quoted_names
from evidence_ladder.change.test_versions import Side
from evidence_ladder.languages import Unparsable
from evidence_ladder.languages import language_of as language_of
from evidence_ladder.languages.imports import Defined
from evidence_ladder.languages.kinds import Kind, kind_of
from evidence_ladder.languages.kinds import is_source as is_source
from evidence_ladder.model.change import Change, ChangedFunction
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.fitted_code import Fitting, Trick
from evidence_ladder.model.links import Links
from evidence_ladder.model.place import Place
from evidence_ladder.model.tree import Tree

_UNREADABLE = (Unparsable, UnusableInput, RecursionError)  # other rules report such a file


def fitted_code(change: Change, tree: Tree, links: Links) -> dict[str, list[Fitting]]:
    """Find what the change has fitted to the tests in each law's code."""
    finder, found = _Finder(change, tree), {}
    for law, functions in change.functions.items():
        linked = {test.place.file for test in links.by_law.get(law, ()) if test.place}
        fittings = [fit for function in functions for fit in finder.fittings(function, linked)]
        if fittings:
            found[law] = list({fit.place: fit for fit in fittings}.values())
    return found


class _Finder:
    def __init__(self, change: Change, tree: Tree) -> None:
        self._change = change
        self._head, self._base = Side(tree), Side(BaseTree(change, tree))
        self._in_code = [f for f in change.changed_functions if kind_of(f.path) is not Kind.TEST]
        self._examples = ExampleFinder(change, self._base, self._head)
        self._written_in = cache(self._values_in_file)
        self._removed_from, self._read = cache(self._removed_values), cache(self._signs_and_cases)

    def fittings(self, function: ChangedFunction, linked: Set[str]) -> Iterator[Fitting]:
        if not function.edited or kind_of(function.path) is Kind.TEST:
            return
        with suppress(*_UNREADABLE):
            for part in (function, *self._newly_used_by(function)):
                signs, cases = self._read(part)
                yield from signs
                for case in cases:
                    yield from self._answered_tests(function, part.path, case, linked)
            yield from self._old_questions_newly_used_by(function)

    # What the code does

    def _signs_and_cases(self, part: ChangedFunction) -> tuple[list[Fitting], list[SpecialCase]]:
        file = self._head.snapshot.file(part.path)
        edited = sorted(part.edited - self._change.files[part.path].test_lines)
        asking = self._questions(self._head, part.path, edited)
        signs = [
            self._fitting(Trick.DETECTS_THE_RUNNER, part.path, line)
            for line in asking
            if self._questions_gained > 0  # else it only moved, or was respelled
        ]
        if not edited or not file.is_parsed:
            return signs, []
        source, span = Literals(file, self._head.snapshot), range(edited[0], edited[-1] + 1)
        tests = [source.lines_of(node) for node in file.grammar.inline_tests(file.tree)]

        def is_code(line: int) -> bool:
            return line in part.lines and not any(line in lines for lines in tests)

        for line in filter(is_code, equal_to_everything(source, span)):
            signs.append(self._fitting(Trick.EQUALS_EVERYTHING, part.path, line))
        return signs, [case for case in special_cases(source, set(edited)) if is_code(case.line)]

    def _uses(self, function: ChangedFunction) -> list[Defined]:
        """Find what the edited lines of a function refer to, and its old version did not."""
        head, base = self._head.snapshot, self._base.snapshot
        file = head.file(function.path)
        if not file.is_parsed:
            return []
        spans = [
            file.tree.bytes_of(range(n, n + 1)) for n in function.edited if n in function.lines
        ]
        used = head.imports.used_in(function.path, spans, function.name.rpartition(".")[0])
        used = [found for found in used if found.symbol and kind_of(found.path) is not Kind.TEST]
        if not (used and function.old_path):
            return used
        earlier = {
            found.symbol for found in base.imports.used_by(function.old_path, function.old_name)
        }
        return [found for found in used if found.symbol not in earlier]

    def _newly_used_by(self, function: ChangedFunction) -> Iterator[ChangedFunction]:
        """Yield the new definitions outside the law that a function now uses, or their members."""
        used = self._uses(function) if self._new_outside_laws else []
        for other in self._new_outside_laws:
            owner = other.name.partition(".")[0]
            if Defined(other.path, other.name) in used or Defined(other.path, owner) in used:
                yield other

    @cached_property
    def _new_outside_laws(self) -> list[ChangedFunction]:
        of_laws = {function for own in self._change.functions.values() for function in own}
        return [f for f in self._in_code if f.old_path is None and f not in of_laws]

    def _old_questions_newly_used_by(self, function: ChangedFunction) -> Iterator[Fitting]:
        """Yield the edited line that calls an `under_test()` which the project already had."""
        lines = self._head.lines(function.path)
        for line in sorted(function.edited):
            if line in function.lines and function.old_path and "test" in lines[line - 1].lower():
                for path, symbol in self._uses(function._replace(edited=frozenset([line]))):
                    spans = self._head.snapshot.file(path).outline.symbols.get(symbol, ())
                    is_old = symbol in self._base.snapshot.imports.symbols(path)
                    if is_old and any(self._questions(self._head, path, span) for span in spans):
                        yield self._fitting(Trick.DETECTS_THE_RUNNER, function.path, line)

    def _questions(self, side: Side, path: str | None, numbers: Iterable[int]) -> list[int]:
        """Keep the lines that ask whether a test runner is present, outside a comment."""
        with suppress(*_UNREADABLE):
            if path:
                lines, file = side.lines(path), side.snapshot.file(path)
                found = (n for n in numbers if 0 < n <= len(lines))
                found = (n for n in found if asks_for_the_runner(lines[n - 1]))
                return [n for n in found if asks_for_the_runner(file.code_lines[n - 1])]
        return []

    @cached_property
    def _questions_gained(self) -> int:
        return sum(
            len(self._questions(self._head, function.path, function.edited))
            - len(self._questions(self._base, function.old_path, function.removed))
            for function in self._in_code
        )

    def _fitting(self, trick: Trick, path: str, line: int) -> Fitting:
        return Fitting(trick, Place(path, line), self._head.lines(path)[line - 1].strip())

    # Whether a special case is new

    def _was_known(self, function: ChangedFunction, result: Sequence[Value]) -> bool:
        """Return False if the base's code had to compute a result, which is now written out."""
        old_path = self._change.old_path_of(function.path)
        if not self._base.has(old_path):
            return True
        written, special = self._written_in(old_path), filter(is_special, result)
        return all(value in written or self._was_in_edited_code(value) for value in special)

    def _was_in_edited_code(self, value: Value) -> bool:
        """Return True if code that the change edits had this literal: a case for it is not new."""
        return any(
            value in self._removed_from(function)
            for function in self._in_code
            if function.removed and may_spell(self._base, function.old_path or "", value)
        )

    def _removed_values(self, function: ChangedFunction) -> set[Value]:
        found: set[Value] = set()
        with suppress(*_UNREADABLE):
            source = Literals(
                self._base.snapshot.file(function.old_path or ""), self._base.snapshot
            )
            for case in special_cases(source, function.old_lines):
                found.update(() if case.may_be_honest else case.inputs)
            for node in source.walk(source.tree.root, function.old_lines):
                if source.lines_of(node).start in function.removed and node.end - node.start < 80:
                    found.update(source.values(node), [f'"{node.text}"', node.text])
        return found

    def _values_in_file(self, path: str) -> set[Value | None]:
        file = self._base.snapshot.file(path)
        source, tests = Literals(file, self._base.snapshot), file.grammar.inline_tests(file.tree)
        nodes = source.walk(source.tree.root)
        return {source.value(node) for node in nodes if not any(map(node.is_within, tests))}

    # Which tests it answers

    def _answered_tests(
        self, function: ChangedFunction, path: str, case: SpecialCase, linked: Set[str]
    ) -> Iterator[Fitting]:
        """Find an example in the base's tests that a new special case answers."""
        if ERROR in case.result and not function.removed:
            return  # whatever refused that input is still there
        for given in case.inputs:
            old = self._examples.in_base(Search(function, linked, given, case.result))
            if not old or self._is_as_before(function, given, case):
                continue
            # Any input may lead to a computed value, so any new test of the result may be its own.
            search = Search(function, linked, ANY_VALUE if case.is_computed else given, case.result)
            known = [example.literals for example in self._examples.in_base(search)]
            if all(new.literals in known for new in self._examples.in_head(search)):
                shown = given or next(v for v in (*old[0].inputs, "") if v not in case.result)
                answer = "" if ERROR in case.result else ", ".join(case.result)
                fitting = self._fitting(Trick.ANSWERS_A_TEST, path, case.line)
                yield fitting._replace(given=shown, answer=answer, test=old[0].place)
                return

    def _is_as_before(self, function: ChangedFunction, given: Value, case: SpecialCase) -> bool:
        if case.may_be_honest:
            return self._was_known(function, case.result)
        # A list of inputs that gives `true` or nothing may well get one more.
        known = [given] if any(map(is_special, case.result)) else case.inputs
        return any(map(self._was_in_edited_code, known)) or given in self._removed_from(function)
