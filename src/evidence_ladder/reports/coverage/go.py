"""The profiles of `go test -coverprofile`."""

import re
from collections.abc import Iterable
from functools import lru_cache

from evidence_ladder.model.coverage import Block, CoverageReport, FileCoverage, Format
from evidence_ladder.model.words import code
from evidence_ladder.reports.coverage.rows import (
    MEMO,
    BadValue,
    amount,
    line_number,
    refusing,
    was_hit,
)
from evidence_ladder.reports.coverage.union import unite_blocks
from evidence_ladder.reports.text import Lines

_BLOCK = re.compile(r"(\d+)\.(\d{1,9}),(\d+)\.(\d{1,9})\s+(\d+)\s+(\d+)\s*", re.ASCII)


def read_go(pieces: Iterable[str], name: str) -> CoverageReport:
    """With -coverpkg each package's tests list every block again, so blocks are kept as a set."""
    files: dict[str, set[Block]] = {}
    lines = Lines(pieces, name)
    with refusing(lines):
        for text in lines:
            path, _, place = text.lstrip("\ufeff").rpartition(":")
            if not text.strip() or path.lower() == "mode":  # again where profiles were joined
                continue
            block = _block(place) if path else None
            if block is None:
                raise BadValue(f"has the line {code(text, 60)}, which is not a Go profile's")
            blocks = files.setdefault(path, set())
            if block.statements:
                blocks.add(block)
    records = [(path, FileCoverage(blocks=unite_blocks(blocks))) for path, blocks in files.items()]
    return CoverageReport(name, Format.GO, records)


@lru_cache(MEMO)
def _block(place: str) -> Block | None:
    found = _BLOCK.fullmatch(place)
    if not found:
        return None
    first, last = sorted((line_number(found[1]), line_number(found[3])))
    statements = amount(found[5], "statement count")
    return Block(first, int(found[2]), last, int(found[4]), statements, was_hit(found[6]))
