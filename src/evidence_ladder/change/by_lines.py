"""For test files that have no syntax tree: whether fewer of their lines assert than before."""

import posixpath
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator

from evidence_ladder.change.test_versions import Side
from evidence_ladder.languages import code_lines
from evidence_ladder.linking.ids import IdIndex
from evidence_ladder.model.laws import Law
from evidence_ladder.model.links import Links
from evidence_ladder.model.place import Place
from evidence_ladder.model.test_changes import BaseTest, Harm, TestEdit

# An assertion, or a row of a table that may have taken the place of one.
_CHECK = re.compile(
    r"\b(?:assert|expect|should|require[._(]|t\.(?:error|fatal)|(?:InlineData|TestCase|DataRow)\()",
    re.IGNORECASE,
)


def edits_by_lines(
    base: Side, head: Side, paths: Collection[str], laws: Iterable[Law], links: Links | None
) -> Iterator[tuple[str, list[TestEdit]]]:
    """Yield each law whose unparsed files, taken together, lose assertions; and those lines."""
    by_id = {law.id: law for law in laws}
    for law, own in _files_by_law(base, head, paths, by_id, links).items():
        before, after = ({path: _checks(side, path) for path in own} for side in (base, head))
        all_before, all_after = sum(before.values(), Counter()), sum(after.values(), Counter())
        if all_after.total() < all_before.total():
            path = min(path for path in own if before[path] - all_after)
            test = BaseTest(path, (posixpath.basename(path),), 1, None)
            place = Place(path) if head.has(path) else by_id[law].place
            lost = all_before - all_after
            yield law, [TestEdit(test, Harm.FEWER_LINES, place, line) for line in lost]


def _files_by_law(
    base: Side, head: Side, paths: Collection[str], laws: Collection[str], links: Links | None
) -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    if not paths:
        return found
    ids = IdIndex(laws)
    for path in paths:
        lines = f"{base.text(path)}\n{head.text(path)}".splitlines()
        for line in filter(ids.mentions, lines):
            for law in ids.in_name(line).known:
                found.setdefault(law, set()).add(path)
    if links:
        for law in laws:
            for test in links.by_law[law]:
                if test.place and test.place.file in paths:
                    found.setdefault(law, set()).add(test.place.file)
    return found


def _checks(side: Side, path: str) -> Counter[str]:
    lines = (" ".join(line.split()) for line in code_lines(path, side.text(path).encode()))
    return Counter(line for line in lines for _ in _CHECK.finditer(line))
