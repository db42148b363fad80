"""Whether the edits of one law's code are why a test fails that the law does not link.

That is found by running, so it needs no coverage: once with only those edits, once with all others.
"""

import re
from collections.abc import Sequence

from evidence_ladder.languages.kinds import ending
from evidence_ladder.languages.production import is_production
from evidence_ladder.languages.source import source_file
from evidence_ladder.model.change import ChangedFunction
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.prove.base_side import BaseSide
from evidence_ladder.prove.disturbed import TestsByFile
from evidence_ladder.prove.hunks import Hunk, edited, import_lines
from evidence_ladder.prove.reruns import Reruns, Row, is_misfit
from evidence_ladder.prove.sandbox import Files, OutOfTime
from evidence_ladder.prove.tripwires import with_exits
from evidence_ladder.snapshot import Snapshot

_WORD = re.compile(r"\w+")
_PROSE = ("md", "rst", "adoc")


class LawEdits:
    """The part of a change that is in one law's code."""

    def __init__(self, side: BaseSide, functions: Sequence[ChangedFunction]) -> None:
        self._side, self._functions = side, functions
        self._naming: dict[str, set[str]] = {}

    def broken(self, rows: Sequence[Row], tests: TestsByFile, reruns: Reruns) -> list[Row]:
        """Find those of the failing rows that these edits break, alone or with the others."""
        broken = self._failing_by_them(rows, tests, reruns)
        imported = Snapshot(self._side.tree).imports.code_of_test
        outsiders = [
            row
            for row in broken
            if row.source and not any(map(is_production, imported(row.source)))
        ]
        onlookers = self._that_never_run_them(outsiders, tests, reruns)
        return [row for row in broken if row not in onlookers]

    def _that_never_run_them(
        self, rows: Sequence[Row], tests: TestsByFile, reruns: Reruns
    ) -> Sequence[Row]:
        """Find the tests that only read the code, such as one of a bundle's size.

        They pass on the base even if the edited functions end the process. Both statuses are tried,
        since a test may expect another process to fail, or only to succeed.
        """
        for status in (0, 1):
            if not rows:
                break
            files = self._with_exits(self._side.whole_base, status)
            if files != self._with_exits(self._base_with_them(), status):
                return []  # more than the bodies differ
            try:
                rows = list(filter(reruns.again(rows, files, tests).passes, rows))
            except (OutOfTime, UnusableInput):
                return []
        return rows

    def _with_exits(self, files: Files, status: int) -> Files:
        wired = dict(files)
        for path in self._paths():
            if data := files[path]:
                names = [edit.name for edit in self._functions if edit.path == path]
                wired[path] = with_exits(path, data, names, status)
        return wired

    def _failing_by_them(
        self, rows: Sequence[Row], tests: TestsByFile, reruns: Reruns
    ) -> list[Row]:
        if not rows or self._are_all_edits():
            return list(rows)
        alone = reruns.again(rows, self._base_with_them(), tests)
        found = [
            row
            for row in rows
            if (failure := alone.failure_of(row)) is not None
            and not is_misfit(failure, reruns.suite)
        ]
        if rest := [row for row in rows if row not in found]:
            without = reruns.again(rest, self._change_without_them(), tests)
            found += [
                row
                for row in rest
                if without.passes(row) or (not alone.passes(row) and self.are_named_by(row))
            ]
        return found

    def are_named_by(self, row: Row) -> bool:
        """Return True if the test's own text names one of the changed functions."""
        if row.source not in self._naming:
            self._naming[row.source] = self._tests_that_name_them(row.source)
        return not self._naming[row.source].isdisjoint(row.steps[-1:])

    def _tests_that_name_them(self, path: str) -> set[str]:
        side = self._side
        if not side.tree.has(path):
            return set()
        names = {function.old_name.rpartition(".")[2] for function in self._functions}
        lines = source_file(path, side.tree.read(path)).code_lines
        naming = {n for n, line in enumerate(lines, 1) if names.intersection(_WORD.findall(line))}
        defined = side.picker.defined(side.tree, path)
        return {test.name for test in defined if not naming.isdisjoint(test.span)}

    def _are_all_edits(self) -> bool:
        side, with_them = self._side, self._base_with_them()
        for path in side.whole_base:
            if path in side.files or ending(path) in _PROSE or path in side.manifest.sources:
                continue
            if path in with_them and with_them[path] != self._new(path):
                return False
        return True

    def _base_with_them(self) -> Files:
        files = dict(self._side.whole_base)
        for path in self._paths():
            files[path] = self._version(path, with_law=True)
        return files

    def _change_without_them(self) -> Files:
        files = dict(self._side.files)
        for path in self._paths():
            files[path] = self._version(path, with_law=False)
        return files

    def _paths(self) -> list[str]:
        paths = {path for edit in self._functions for path in (edit.path, edit.old_path) if path}
        return sorted(paths.intersection(self._side.whole_base))

    def _version(self, path: str, with_law: bool) -> bytes | None:
        """Make the file with only the law's edits, or with only the others."""
        old, new = self._side.whole_base[path], self._new(path)
        if old is None or new is None:
            return new if with_law else old or new
        new = self._side.files.get(path) or new  # with the base's tests, if they are among the code
        old_lines = {n for edit in self._functions if edit.old_path == path for n in edit.old_lines}
        new_lines = {n for edit in self._functions if edit.path == path for n in edit.lines}
        old_imports, new_imports = (
            import_lines(source_file(path, data).text) for data in (old, new)
        )

        def choose(hunk: Hunk) -> str:
            is_import = old_imports.intersection(hunk.old_lines) or new_imports.intersection(
                hunk.new_lines
            )
            if is_import and path.endswith(".py"):  # either half may need either version's
                return hunk.new if with_law and not hunk.old else hunk.old + hunk.new
            is_laws = old_lines.intersection(hunk.old_lines) or new_lines.intersection(
                hunk.new_lines
            )
            return hunk.new if bool(is_laws or is_import) == with_law else hunk.old

        return edited(path, old, new, choose)

    def _new(self, path: str) -> bytes | None:
        return self._side.head.read(path) if self._side.head.has(path) else None
