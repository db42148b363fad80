"""For test files that have no syntax tree: whether fewer of their lines assert than before."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from evidence_ladder.change.scope import ComparedFiles
from evidence_ladder.languages import code_lines
from evidence_ladder.linking.ids import IdIndex
from evidence_ladder.model.findings import Place
from evidence_ladder.model.laws import Law
from evidence_ladder.model.links import Links
from evidence_ladder.model.test_changes import BaseTest, Harm, TestEdit

_ASSERTION = re.compile(
    r"\b(?:assert|expect|should|require[._(]|t\.(?:error|fatal))", re.IGNORECASE
)


def edits_by_lines(
    files: ComparedFiles, laws: Iterable[Law], links: Links | None
) -> Iterator[tuple[str, list[TestEdit]]]:
    """Each law whose unparsed files, taken together, lose assertions, with the lines that went."""
    by_id = {law.id: law for law in laws}
    ids = IdIndex(by_id)
    lines = {path: [code_lines(path, text) for text in files.texts(path)] for path in files.unread}
    holders: dict[str, set[str]] = {}
    for path in files.unread:
        text = b"\n".join(files.texts(path)).decode()
        for line in filter(ids.mentions, text.splitlines()):
            for law in ids.in_name(line).known:
                holders.setdefault(law, set()).add(path)
    for law, tests in links.by_law.items() if links and lines else ():
        places = (test.place.file for test in tests if test.place and law in by_id)
        holders.setdefault(law, set()).update(filter(lines.__contains__, places))
    for law, paths in holders.items():
        before, after = (_assertions(lines[path][side] for path in paths) for side in (0, 1))
        if after.total() < before.total():
            path = min(paths, key=lambda one: (not _assertions([lines[one][0]]) - after, one))
            test = BaseTest(path, (posixpath.basename(path),), 1, None)
            place = Place(path) if lines[path][1] else by_id[law].place
            yield law, [TestEdit(test, Harm.FEWER_LINES, place, line) for line in before - after]


def _assertions(files: Iterable[list[str]]) -> Counter[str]:
    lines = (" ".join(line.split()) for lines in files for line in lines)
    return Counter(line for line in lines for _ in _ASSERTION.finditer(line))
