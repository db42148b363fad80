"""Adding to findings the code that they are about, for the comment and the HTML report."""

import os
from collections.abc import Collection, Sequence
from functools import cache

from evidence_ladder.languages.kinds import is_source
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.findings import Finding
from evidence_ladder.model.records import replace
from evidence_ladder.model.rule import Weight
from evidence_ladder.model.text import lenient_text
from evidence_ladder.model.verdict import Verdict
from evidence_ladder.model.words import shorten
from evidence_ladder.repo.files import MIB, read_bytes
from evidence_ladder.rules.facts import Facts

_MOST_EXCERPTS = 100
_MOST_LINES, _MOST_COLUMNS = 10, 160
_CONTEXT = 2


def with_excerpts(verdict: Verdict, facts: Facts, root: str) -> Verdict:
    root = os.path.realpath(root)
    own_files = cache(lambda: frozenset(facts.paths))

    @cache
    def lines_of(path: str) -> list[str]:
        """A comment is public, so no link is followed: one could lead to a secret."""
        full = os.path.normpath(os.path.join(root, path))
        if not is_source(path) or path not in own_files() or os.path.realpath(full) != full:
            return []
        try:
            return lenient_text(read_bytes(full, path, 4 * MIB)).split("\n")
        except UnusableInput:
            return []

    def shown(finding: Finding) -> Finding:
        path, line = finding.place or ("", None)
        if not line or finding.detail or finding.weight is Weight.NOTE:
            return finding
        measured = facts.coverage.files.get(path) if facts.coverage else None
        missed = {*measured.missed_lines, *measured.partial_lines} if measured else set()
        return replace(finding, excerpt=_excerpt(lines_of(path), line, missed))

    first, rest = verdict.findings[:_MOST_EXCERPTS], verdict.findings[_MOST_EXCERPTS:]
    return replace(verdict, findings=(*map(shown, first), *rest))


def _excerpt(lines: Sequence[str], line: int, missed: Collection[int]) -> str | None:
    """Numbered lines from about `line` on. A `!` marks those that the tests miss."""
    import textwrap

    if line > len(lines):
        return None
    is_untested = line in missed
    first = last = line
    while is_untested and first > max(1, line - _CONTEXT) and lines[first - 2].strip():
        first -= 1
    for number in range(line + 1, min(first + _MOST_LINES, len(lines) + 1)):
        if not is_untested and not lines[number - 1].strip():
            break
        if not is_untested or number in missed:
            last = number
    cut = (shorten(text.expandtabs(4).rstrip(), _MOST_COLUMNS) for text in lines[first - 1 : last])
    texts = textwrap.dedent("\n".join(cut)).split("\n")
    marked, width = missed if is_untested else (), len(str(last))
    return "\n".join(
        f"{'!' if number in marked else ' '} {number:>{width}}  {text}".rstrip()
        for number, text in enumerate(texts, first)
    )
