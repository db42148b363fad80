"""Finding where a change fits a law's code to its tests, instead of making the code right."""

import contextlib
from collections.abc import Iterator, Sequence
from functools import cache, cached_property

from evidence_ladder.change.base_tree import BaseTree
from evidence_ladder.change.fitted.examples import Example, examples_in
from evidence_ladder.change.fitted.literals import Literals, Value, is_special, sign_of
from evidence_ladder.change.fitted.signs import ASKS_FOR_THE_RUNNER, equal_to_everything
from evidence_ladder.change.fitted.special_cases import SpecialCase, special_cases
from evidence_ladder.languages import Unparsable, language_of
from evidence_ladder.languages.kinds import Kind, is_source, kind_of
from evidence_ladder.languages.source import SourceFile
from evidence_ladder.model.change import Change, ChangedFunction
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.fitted_code import Fitting, Trick
from evidence_ladder.model.links import Links
from evidence_ladder.model.place import Place
from evidence_ladder.model.tree import Tree
from evidence_ladder.snapshot import Snapshot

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
        self._head, self._base = Snapshot(tree), Snapshot(BaseTree(change, tree))
        self._signs: dict[ChangedFunction, list[Fitting]] = {}
        self._cases: dict[ChangedFunction, list[SpecialCase]] = {}
        self._before: dict[ChangedFunction, set[Value]] = {}
        self._written_in = cache(_values_outside_tests)
        self._examples, self._may_hold = cache(_read_examples), cache(_may_hold)

    def fittings(self, function: ChangedFunction, linked_files: set[str]) -> Iterator[Fitting]:
        if function not in self._signs:
            self._signs[function], self._cases[function] = [], []
            if function.edited and kind_of(function.path) is not Kind.TEST:
                with contextlib.suppress(*_UNREADABLE):
                    self._read(function)
        yield from self._signs[function]
        for case in self._cases[function]:
            with contextlib.suppress(*_UNREADABLE):
                yield from self._answered_tests(function, case, linked_files)

    def _read(self, function: ChangedFunction) -> None:
        file = self._head.file(function.path)
        lines = file.text.split("\n")
        edited = sorted(function.edited - self._change.files[function.path].test_lines)
        asking = [n for n in edited if 0 < n <= len(lines) and _asks(lines[n - 1])]
        for line in asking:
            if self._is_new_question(file.code_lines[line - 1]):
                self._add_sign(function, Trick.DETECTS_THE_RUNNER, line)
        if not edited or not file.is_parsed:
            return
        source, span = Literals(file), range(edited[0], edited[-1] + 1)
        among_tests = [source.lines_of(node) for node in file.grammar.inline_tests(file.tree)]
        for line in equal_to_everything(source, span):
            if line in function.lines and not any(line in tests for tests in among_tests):
                self._add_sign(function, Trick.EQUALS_EVERYTHING, line)
        for case in special_cases(source, span):
            is_code = not any(case.line in tests for tests in among_tests)
            if is_code and case.line in function.lines:
                self._cases[function].append(case)

    def _add_sign(self, function: ChangedFunction, trick: Trick, line: int) -> None:
        place = Place(function.path, line)
        self._signs[function].append(Fitting(trick, place, self._text_at(place)))

    def _is_new_question(self, line: str) -> bool:
        """Return False if the line is a comment, or if the question only moved or was respelled."""
        return _asks(line) and self._questions_gained > 0

    @cached_property
    def _questions_gained(self) -> int:
        gained = 0
        for function in self._change.changed_functions:
            if kind_of(function.path) is not Kind.TEST:
                gained += _count_questions(self._head, function.path, function.edited)
                gained -= _count_questions(self._base, function.old_path, function.removed)
        return gained

    def _answered_tests(
        self, function: ChangedFunction, case: SpecialCase, linked_files: set[str]
    ) -> Iterator[Fitting]:
        """Find an example in the base's tests that a new special case answers."""
        if case.may_be_honest and self._was_known(function, case.result):
            return
        for given in case.inputs:
            if not case.may_be_honest and self._was_in_edited_code(given):
                continue
            files = self._test_files(function, [given, *case.result], linked_files)
            old = self._showing(self._base, [self._old_path(path) for path in files], given, case)
            if not old:
                continue
            known = [example.literals for _, example in old]
            new = self._showing(self._head, files, given, case)
            if all(example.literals in known for _, example in new):
                place, test = Place(function.path, case.line), Place(old[0][0], old[0][1].line)
                line, answer = self._text_at(place), ", ".join(case.result)
                shown = given or next(v for v in (*old[0][1].values, "") if v not in case.result)
                yield Fitting(Trick.ANSWERS_A_TEST, place, line, shown, answer, test)
                return

    def _was_known(self, function: ChangedFunction, result: Sequence[Value]) -> bool:
        """Return False if the base's code had to compute a result, which is now written out."""
        old_path = self._old_path(function.path)
        if not self._base.tree.has(old_path):
            return True
        written = self._written_in(self._base.file(old_path))
        special = filter(is_special, result)
        return all(value in written or self._was_in_edited_code(value) for value in special)

    def _was_in_edited_code(self, value: Value) -> bool:
        """Return True if code that the change edits had this literal: a case for it is not new."""
        for function in self._change.changed_functions:
            path = function.old_path
            if path is None or not function.removed or kind_of(path) is Kind.TEST:
                continue
            with contextlib.suppress(*_UNREADABLE):
                if function not in self._before and self._may_hold(self._base.file(path), value):
                    self._before[function] = set(self._values_in_base(path, function))
            if value in self._before.get(function, ()):
                return True
        return False

    def _values_in_base(self, path: str, function: ChangedFunction) -> Iterator[Value]:
        source = Literals(self._base.file(path))
        for case in special_cases(source, function.old_lines):
            if not case.may_be_honest:
                yield from case.inputs
        for node in source.walk(source.tree.root, function.old_lines):
            if not node.first and source.lines_of(node).start in function.removed:
                yield from source.values(node)  # a name here may stand for a literal
                yield f'"{node.text}"'

    def _test_files(
        self, function: ChangedFunction, values: list[Value], linked: set[str]
    ) -> list[str]:
        """List the files of tests that hold these values, and that may be about this code."""
        language = language_of(function.path)
        names = [*function.name.split("."), language.stem(function.path) if language else ""]
        words = [name.lower() for name in names if name]
        found = []
        for path in dict.fromkeys([function.path, *sorted(linked), *self._tests]):
            if language_of(path) is not language:
                continue
            if path == function.path and not (language and language.has_inline_tests):
                continue
            with contextlib.suppress(UnusableInput):
                file = self._head.file(path)
                holds_all = all(self._may_hold(file, value) for value in filter(is_special, values))
                if holds_all and (path in linked or any(map(file.text.lower().count, words))):
                    found.append(path)
        return found

    @cached_property
    def _tests(self) -> list[str]:
        return [path for path in self._head.paths if is_source(path) and kind_of(path) is Kind.TEST]

    def _showing(
        self, snapshot: Snapshot, paths: Sequence[str], given: Value, case: SpecialCase
    ) -> list[tuple[str, Example]]:
        found = []
        value = max(filter(is_special, [given, *case.result]), key=len, default=None)
        for path in filter(snapshot.tree.has, paths):
            examples = self._examples(snapshot.file(path), value)
            found += [(path, example) for example in examples if example.shows(given, case.result)]
        return found

    def _old_path(self, path: str) -> str:
        file = self._change.files.get(path)
        return file.old_path or path if file else path

    def _text_at(self, place: Place) -> str:
        return self._head.file(place.file).text.split("\n")[(place.line or 1) - 1].strip()


def _may_hold(file: SourceFile, value: Value) -> bool:
    """Look for a value without parsing."""
    return bool(sign_of(value).search(file.text.encode(errors="replace")))


def _read_examples(file: SourceFile, value: Value | None) -> list[Example]:
    with contextlib.suppress(*_UNREADABLE):
        return list(examples_in(Literals(file), value))
    return []


def _values_outside_tests(file: SourceFile) -> set[Value | None]:
    source, tests = Literals(file), file.grammar.inline_tests(file.tree)
    nodes = source.walk(source.tree.root)
    return {source.value(node) for node in nodes if not any(map(node.is_within, tests))}


def _asks(line: str) -> bool:
    return len(line) < 1000 and ASKS_FOR_THE_RUNNER.search(line) is not None


def _count_questions(snapshot: Snapshot, path: str | None, numbers: frozenset[int]) -> int:
    with contextlib.suppress(*_UNREADABLE):
        lines = snapshot.file(path).code_lines if path and numbers else []
        return sum(_asks(line) for number, line in enumerate(lines, 1) if number in numbers)
    return 0
