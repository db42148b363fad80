"""Which of the changed functions are a law's: its own, those that it uses, or its tests'."""

import posixpath
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, cached_property

from evidence_ladder.change.references import References, Target
from evidence_ladder.change.test_paths import has_a_test_name, may_hold_tests
from evidence_ladder.change.users import Users
from evidence_ladder.languages import Unparsable
from evidence_ladder.languages.imports import Defined
from evidence_ladder.languages.kinds import Kind, kind_of, serves_tests
from evidence_ladder.languages.production import is_production
from evidence_ladder.linking.ids import IdIndex
from evidence_ladder.linking.selectors import path_pattern
from evidence_ladder.model.change import Change, ChangedFunction
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.law_code import LawCode, Lines
from evidence_ladder.model.laws import Law, Manifest
from evidence_ladder.repo import globs
from evidence_ladder.snapshot import Snapshot
from evidence_ladder.syntax.nodes import SyntaxTree
from evidence_ladder.syntax.words import words_in

_ByLaw = Mapping[str, LawCode]


def changes_by_law(
    change: Change, manifest: Manifest, head: Snapshot, code: _ByLaw, code_before: _ByLaw
) -> tuple[dict[str, tuple[ChangedFunction, ...]], dict[str, LawCode]]:
    """Find each law's changed functions, and its code in the wider sense."""
    changed = _ChangedCode(change, head)
    imported = _ImportedCode(change, manifest, head)
    functions, guarded = {}, dict(code)
    for law in manifest.laws:
        own = changed.among(code[law.id], code_before.get(law.id, LawCode()))
        if law.files:
            others = [used for used in changed.used_by(code[law.id]) if used not in own]
            guarded[law.id] = _with_functions(code[law.id], others)
        else:
            guarded[law.id] = LawCode(dict.fromkeys(imported.of(law)))
            others = changed.among(guarded[law.id], guarded[law.id])
        if own or others:
            functions[law.id] = (*own, *(other._replace(is_own=False) for other in others))
    return functions, guarded


class Uses:
    """Finds which of some definitions a law's code uses: directly, or as a helper's own helper."""

    def __init__(self, head: Snapshot, definitions: Iterable[Defined]) -> None:
        self._head = head
        self._by_target: dict[Target, list[Defined]] = {}
        callers = cache(lambda path: Users(head.file(path)))
        for defined in definitions:
            for target in callers(defined.path).chain(defined.symbol):
                self._by_target.setdefault(target, []).append(defined)
        self._references = References(head, self._by_target)
        self._used: dict[tuple[str, Lines], set[Target]] = {}

    def of(self, code: LawCode) -> set[Defined]:
        if not self._by_target:
            return set()
        targets: set[Target] = set()
        for part in code.files.items():
            if part not in self._used:
                self._used[part] = self._targets_in(*part)
            targets |= self._used[part]
        return {defined for target in targets for defined in self._by_target[target]}

    def _targets_in(self, path: str, lines: Lines) -> set[Target]:
        others = any(target.path != path for target in self._by_target)
        if lines is None and not others:
            return set()
        with suppress(Unparsable, UnusableInput):
            if self._references.may_be_in(path):
                spans = _byte_spans(self._head.file(path).tree, lines)
                return self._references.within(path, spans)
        return set()


class _ChangedCode:
    def __init__(self, change: Change, head: Snapshot) -> None:
        self._by_path: dict[str, list[ChangedFunction]] = {}
        self._edited: dict[Defined, list[ChangedFunction]] = {}
        for function in sorted(change.changed_functions, key=_position):
            for path in {function.path, function.old_path or function.path}:
                self._by_path.setdefault(path, []).append(function)
            # Code cannot begin to use what is new, or go without what is gone, and stay the same.
            is_edited = function.digest and function.old_path
            if function.name and is_edited and not serves_tests(function.path):
                self._edited.setdefault(Defined(function.path, function.name), []).append(function)
        self._uses = Uses(head, self._edited)

    def among(self, now: LawCode, before: LawCode) -> list[ChangedFunction]:
        found = {}
        for path in dict.fromkeys([*now.files, *before.files]):
            for function in self._by_path.get(path, ()):
                is_edited = any(now.holds(function.path, line) for line in function.edited)
                old_path = function.old_path or ""
                if is_edited or any(before.holds(old_path, line) for line in function.removed):
                    found[id(function)] = function
        return list(found.values())

    def used_by(self, code: LawCode) -> list[ChangedFunction]:
        return sorted(
            (f for used in self._uses.of(code) for f in self._edited[used]), key=_position
        )


def _byte_spans(tree: SyntaxTree, lines: Lines) -> list[range]:
    """Turn line numbers into runs of bytes. None stands for the whole file."""
    if lines is None:
        return [range(len(tree.data))]
    firsts = sorted(line for line in lines if line - 1 not in lines)
    lasts = sorted(line for line in lines if line + 1 not in lines)
    return [
        tree.bytes_of(range(first, last + 1)) for first, last in zip(firsts, lasts, strict=True)
    ]


def _with_functions(code: LawCode, functions: Sequence[ChangedFunction]) -> LawCode:
    files = dict(code.files)
    for function in functions:
        lines = files.get(function.path, frozenset())
        files[function.path] = None if lines is None else lines.union(function.lines)
    return code._replace(files=files)


def _position(function: ChangedFunction) -> tuple[str, int, str]:
    return function.path, function.lines.start, function.name


class _ImportedCode:
    """The code of laws with no `files`, as far as the change has to do with it."""

    def __init__(self, change: Change, manifest: Manifest, head: Snapshot) -> None:
        self._change, self._manifest, self._head = change, manifest, head
        self._changed = {f.path for f in change.changed_functions if is_production(f.path)}

    def of(self, law: Law) -> list[str]:
        """List the files that its tests import, if those tests or some such file changed."""
        if not self._change.changed_functions:
            return []
        found: set[str] = set()
        for test in self._tests_of(law):
            if test in self._change.files or (self._changed - found and self._may_import(test)):
                found.update(self._head.imports.code_of_test(test))
        return sorted(filter(is_production, found))

    def _tests_of(self, law: Law) -> Iterator[str]:
        yield from self._naming.get(law.id, ())
        for selector in law.tests:
            if paths := self._tests.select(path_pattern(selector)):
                yield from paths
            else:  # it spells a class or a package, as a report does
                names = selector.text.partition("::")[0].replace("/", ".").split(".")
                yield from (path for name in names[-2:] for path in self._by_stem.get(name, ()))

    def _may_import(self, test: str) -> bool:
        return test in self._naming_changed_code or any(
            not has_a_test_name(path) for path in self._naming_changed_code
        )

    @cached_property
    def _naming_changed_code(self) -> set[str]:
        """Find the tests and helpers with the name of a changed file, its folder or its code."""
        names: set[str] = set()
        for path in self._changed:
            names.update(words_in(posixpath.splitext(path)[0].encode()))
            if self._head.tree.has(path):
                names.update(symbol.partition(".")[0] for symbol in self._head.file(path).symbols)
        return {
            path for path, text in self._texts() if not names.isdisjoint(words_in(text.encode()))
        }

    @cached_property
    def _naming(self) -> dict[str, list[str]]:
        """Find the files of tests that name each law."""
        ids = IdIndex(law.id for law in self._manifest.laws)
        found: dict[str, list[str]] = {}
        for path, text in self._texts():
            lines = [path, *text.splitlines()] if ids.mentions(text) else [path]
            for law in {
                law for line in filter(ids.mentions, lines) for law in ids.in_name(line).known
            }:
                found.setdefault(law, []).append(path)
        return found

    def _texts(self) -> Iterator[tuple[str, str]]:
        for path in self._paths:
            with suppress(UnusableInput):
                yield path, self._head.file(path).text

    @cached_property
    def _paths(self) -> list[str]:
        return [path for path in self._head.paths if may_hold_tests(path)]

    @cached_property
    def _tests(self) -> globs.PathSet:
        return globs.PathSet(self._paths)

    @cached_property
    def _by_stem(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in filter(lambda path: kind_of(path) is Kind.TEST, self._paths):
            folder, name = posixpath.split(path)
            stem = posixpath.basename(folder) if name.endswith(".go") else name.partition(".")[0]
            found.setdefault(stem, []).append(path)
        return found
