"""Whether one object can have the members of two classes, so that `self.save` may mean either."""

from collections.abc import Iterator

from evidence_ladder.languages.imports import Defined
from evidence_ladder.languages.source import SourceFile
from evidence_ladder.snapshot import Snapshot


class Lineages:
    """Takes as a class's ancestors all that it names outside its members: bases and mixins."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._parents: dict[Defined, list[Defined]] = {}
        self._classes: dict[str, dict[str, list[range]]] = {}

    def may_share_an_object(self, file: SourceFile, offset: int, path: str, owner: str) -> bool:
        """Return False if no class of the two files joins the class at `offset` with `owner`."""
        around = {
            Defined(file.path, name)
            for name in self._classes_in(file.path)
            if any(offset in span for span in file.symbols[name])
        }
        owners = {
            Defined(path, name)
            for name in self._classes_in(path)
            if name.rpartition(".")[2] == owner
        }
        # A mixin is joined with others in files that we do not look at.
        if not (around and owners) or any("Mixin" in held.symbol for held in around):
            return True
        for home in {file.path, path}:
            for name in self._heirs_in(home):
                lineage = self._lineage(Defined(home, name))
                if lineage & around and lineage & owners:
                    return True
        return False

    def _heirs_in(self, path: str) -> set[str]:
        """Find the classes, with those that have no member of their own."""
        names = self._snapshot.file(path).symbols
        return {
            *self._classes_in(path),
            *(name for name in names if name[:1].isupper() and "." not in name),
        }

    def _lineage(self, heir: Defined) -> set[Defined]:
        found, pending = {heir}, [heir]
        while pending:
            parents = set(self._parents_of(pending.pop())) - found
            found |= parents
            pending += parents
        return found

    def _parents_of(self, heir: Defined) -> list[Defined]:
        if heir not in self._parents:
            file = self._snapshot.file(heir.path)
            members = self._classes_in(heir.path).get(heir.symbol, [])
            spans = file.symbols.get(heir.symbol, [])
            outside = [part for span in spans for part in _without(span, members)]
            self._parents[heir] = self._snapshot.imports.used_in(heir.path, outside)
        return self._parents[heir]

    def _classes_in(self, path: str) -> dict[str, list[range]]:
        """Find the definitions that have members, each with the bytes of those."""
        if path not in self._classes:
            classes = self._classes[path] = {}
            symbols = self._snapshot.file(path).symbols if self._snapshot.tree.has(path) else {}
            for symbol, spans in symbols.items():
                if (owner := symbol.rpartition(".")[0]) in symbols:
                    classes.setdefault(owner, []).extend(spans)
        return self._classes[path]


def _without(span: range, holes: list[range]) -> Iterator[range]:
    start = span.start
    for hole in sorted(holes, key=lambda hole: hole.start):
        if hole.start in span:
            yield range(start, hole.start)
            start = max(start, hole.stop)
    yield range(start, span.stop)
