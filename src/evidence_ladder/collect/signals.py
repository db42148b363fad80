"""Finding each law's `telemetry` name in the code."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping

from evidence_ladder.languages import code_lines
from evidence_ladder.languages.kinds import Kind, is_data, is_source, kind_of
from evidence_ladder.model.findings import Place
from evidence_ladder.model.law_code import LawCode
from evidence_ladder.model.laws import Manifest
from evidence_ladder.model.links import Links
from evidence_ladder.model.text import lenient_text
from evidence_ladder.model.tree import Tree

_RUN = re.compile(r"[\w.:/-]+")
_QUOTES = tuple("\"'`")


def find_signals(
    manifest: Manifest, code: Mapping[str, LawCode], links: Links, tree: Tree
) -> dict[str, Place]:
    """Where each name is, if anywhere. The laws' own files are the likeliest, so they go first."""
    wanted: dict[str, set[str]] = {}
    for law in manifest.laws:
        if law.telemetry:
            wanted.setdefault(series_name(law.telemetry), set()).add(law.telemetry)
    if not wanted:
        return {}
    own = dict.fromkeys(p for law in manifest.laws if law.telemetry for p in code[law.id].files)
    tests: dict[str, list[range]] = {}  # a test may stand in a file whose name does not say so
    for test in (test for linked in links.by_law.values() for test in linked):
        if test.place and test.span:
            tests.setdefault(test.place.file, []).append(test.span)
    found: dict[str, Place] = {}
    openings = {name[:8] for name in wanted}
    for path in dict.fromkeys([*own, *tree.paths]):
        if kind_of(path) is Kind.CODE or (
            path in own and not is_source(path) and not is_data(path)
        ):
            for name, line in _occurrences(path, tree.read(path), wanted, openings):
                if not any(line in span for span in tests.get(path, ())):
                    found |= dict.fromkeys(wanted.pop(name, ()), Place(path, line))
            if not wanted:
                break
    return found


def series_name(name: str) -> str:
    """The same for all spellings of a signal: `.` and `_` alike, `_total` or not, no labels."""
    return name.partition("{")[0].strip().replace(".", "_").removesuffix("_total")


def _occurrences(
    path: str, data: bytes, wanted: Collection[str], openings: Collection[str]
) -> Iterator[tuple[str, int]]:
    text = lenient_text(data).replace(".", "_")
    present = [opening for opening in openings if opening in text]
    for number, line in enumerate(code_lines(path, data) if present else (), 1):
        plain = line.replace(".", "_")
        if any(opening in plain for opening in present):
            yield from ((name, number) for name in _names(line) if name in wanted)


def _names(line: str) -> Iterable[str]:
    """A string that is one name is that name alone. Elsewhere a dot may part two names."""
    for run in _RUN.finditer(line):
        yield series_name(run[0])
        if not (line.endswith(_QUOTES, 0, run.start()) and line.startswith(_QUOTES, run.end())):
            yield from map(series_name, re.split(r"[:/-]", run[0]))
            yield from map(series_name, re.split(r"[.:/-]", run[0]))
