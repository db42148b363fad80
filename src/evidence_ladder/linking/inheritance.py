"""The classes of tests that a class extends, also in other files."""

import posixpath
import re
from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

from evidence_ladder.model.source import INCLUDED, Scope, SourceTest, TestSource
from evidence_ladder.snapshot import Snapshot

_TEST_CLASS = re.compile(r"Test.*|.*(?:Tests?|TestCase|IT)")


class SourceClass(NamedTuple):
    source: TestSource
    scopes: tuple[Scope, ...]  # the way to it, itself last


class Inheritance:
    """Follows imports if it has a snapshot. Otherwise a base is the nearest class of its name."""

    def __init__(self, sources: Mapping[str, TestSource], snapshot: Snapshot | None) -> None:
        self._sources, self._snapshot = sources, snapshot
        self._members: dict[str, dict[tuple[Scope, ...], list[SourceTest]]] = {}
        self._shared_by_file: dict[str, dict[str, list[SourceClass]]] = {}
        self._classes_by_file: dict[str, dict[str, SourceClass]] = {}

    def members(self, owner: SourceClass) -> list[SourceTest]:
        """Return the tests that a class defines itself."""
        source = owner.source
        if source.path not in self._members:
            by_owner = self._members[source.path] = {}
            for test in source.tests:
                by_owner.setdefault(test.scopes, []).append(test)
        return self._members[source.path].get(owner.scopes, [])

    def runs_its_tests(self, heir: SourceClass) -> bool:
        """Return True if its runner surely collects it: it is named so, and nothing extends it."""
        name = heir.scopes[-1].name
        return bool(_TEST_CLASS.fullmatch(name)) and name not in self._extended

    def ancestors(self, heir: SourceClass) -> list[SourceClass]:
        """Return the classes that a class extends, nearest first."""
        found: dict[tuple[str, str], SourceClass] = {}
        pending = [heir]
        while pending:
            current = pending.pop(0)
            for name in current.scopes[-1].bases:
                base = self._base(name, current)
                if base and (key := (base.source.path, name.rpartition(".")[2])) not in found:
                    found[key] = base
                    pending.append(base)
        return list(found.values())

    def _base(self, name: str, heir: SourceClass) -> SourceClass | None:
        if name.startswith(INCLUDED):
            return self._shared_group(name.removeprefix(INCLUDED), heir.source)
        path, last = heir.source.path, name.rpartition(".")[2]
        own = self._classes_in(heir.source).get(last)
        if own and own.scopes != heir.scopes and name == last:
            return own
        if self._snapshot:
            tests = self._snapshot.test_files
            # A class that is no test may extend the project's code, which is not worth parsing.
            is_test = _TEST_CLASS.fullmatch(heir.scopes[-1].name) or self.members(heir)
            imports = self._snapshot.imports if is_test else tests.imports
            defined = imports.definition(path, name)
            if defined and defined.symbol:
                classes = self._classes_in(tests.source(defined.path))
                return classes.get(defined.symbol.rpartition(".")[2])
            if name.partition(".")[0] in self._snapshot.file(path).imports_by_name:
                return None
        return self._nearest(last, path)

    def _shared_group(self, name: str, user: TestSource) -> SourceClass | None:
        """Find shared examples in a file, or else in its support. None if there are several."""
        groups = self._shared_in(user).get(name, [])
        if not groups and self._snapshot:
            files = self._snapshot.test_files
            support = map(files.source, files.imports.support_of(user.path))
            groups = [
                group for source in support for group in self._shared_in(source).get(name, ())
            ]
        return groups[0] if len(groups) == 1 else None

    def _shared_in(self, source: TestSource) -> dict[str, list[SourceClass]]:
        if source.path not in self._shared_by_file:
            groups = self._shared_by_file[source.path] = {}
            for scopes in dict.fromkeys(test.scopes for test in source.tests if test.scopes):
                groups.setdefault(scopes[-1].shared_as, []).append(SourceClass(source, scopes))
        return self._shared_by_file[source.path]

    def _nearest(self, name: str, near: str) -> SourceClass | None:
        """Return the nearest class of that name, if one is nearest."""
        by_folder = self._classes_by_folder.get(name, {})
        folder = near
        while by_folder and folder:
            folder = posixpath.dirname(folder).rstrip("/")
            if found := by_folder.get(folder):
                return found[0] if len(found) == 1 else None
        return None

    def _classes_in(self, source: TestSource) -> dict[str, SourceClass]:
        if source.path not in self._classes_by_file:
            ways = (*source.classes, *(test.scopes for test in source.tests))
            classes = {way[-1].name: SourceClass(source, way) for way in ways if way}
            self._classes_by_file[source.path] = classes
        return self._classes_by_file[source.path]

    @cached_property
    def _classes_by_folder(self) -> dict[str, dict[str, list[SourceClass]]]:
        """Return the classes by name, and then by each folder above them."""
        classes: dict[str, dict[str, list[SourceClass]]] = {}
        for source in self._sources.values():
            parts = source.path.split("/")
            for name, found in self._classes_in(source).items():
                for depth in range(len(parts)):
                    folder = "/".join(parts[:depth])
                    classes.setdefault(name, {}).setdefault(folder, []).append(found)
        return classes

    @cached_property
    def _extended(self) -> set[str]:
        heirs = (scopes[-1] for source in self._sources.values() for scopes in source.classes)
        return {base.rpartition(".")[2] for heir in heirs for base in heir.bases}
