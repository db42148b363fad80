"""What a change edits in a file that is not parsed, told from its lines and tokens."""

import re
from collections.abc import Iterator, Sequence

from evidence_ladder.change.sequences import hunks
from evidence_ladder.change.versions import digest_of
from evidence_ladder.languages import Piece, code_lines, language_of, lexed_pieces
from evidence_ladder.languages.language import Spacing
from evidence_ladder.model.change import ChangedFunction, FileChange
from evidence_ladder.model.text import lenient_text

_Line = tuple[str, ...]

_TOKEN = re.compile(r"\w+|\+\+|--|&&|\|\||<<|->|=>|::|\?\?|\.\.|[-+*/%&|^<>=!:]=|\S")
_MOST_AROUND = 6


def line_edits(
    old_path: str | None, old: bytes, path: str | None, new: bytes
) -> tuple[FileChange, ChangedFunction]:
    """Compare two versions. The whole file counts as one function, with no name."""
    name = path or old_path or ""
    language = language_of(name)
    spacing = language.spacing if language and not language.is_parsed else None
    before, after = _lines(old_path or name, old, spacing), _lines(name, new, spacing)
    change, function = _compare(old_path, before, path, after, by_tokens=spacing is Spacing.FREE)
    code = code_lines(name, new)
    enclosing = dict(_enclosing(code))
    lines = {line: enclosing.get(line, ()) for line in change.lines}
    return change._replace(lines=lines, executable=any(code)), function


def raw_line_edits(
    old_path: str | None, old: bytes, path: str | None, new: bytes
) -> tuple[FileChange, ChangedFunction]:
    """Compare two versions quickly, with their comments and their layout."""

    def lines_of(data: bytes) -> dict[int, _Line]:
        return {n: (line,) for n, line in enumerate(lenient_text(data).split("\n"), 1) if line}

    return _compare(old_path, lines_of(old), path, lines_of(new), by_tokens=False)


def _compare(
    old_path: str | None,
    before: dict[int, _Line],
    path: str | None,
    after: dict[int, _Line],
    *,
    by_tokens: bool,
) -> tuple[FileChange, ChangedFunction]:
    changed: set[int] = set()
    lost: set[int] = set()
    cuts = set()
    for removed, added, above in _differences(before, after, by_tokens=by_tokens):
        changed.update(added)
        lost.update(removed)
        if not added:
            cuts.add(above)
    name = path or old_path or ""
    function = ChangedFunction(
        name="",
        path=name,
        lines=_span(changed),
        digest=digest_of(token for line in after.values() for token in line) if path else "",
        old_path=old_path,
        old_lines=_span(lost),
        edited=frozenset(changed | cuts),
        removed=frozenset(lost),
    )
    is_same = old_path is not None and not (changed or lost)
    lines = dict.fromkeys(sorted(changed), ())
    return FileChange(name, old_path, lines, frozenset(cuts), same_code=is_same), function


def _span(lines: set[int]) -> range:
    return range(min(lines), max(lines) + 1) if lines else range(0)


def _lines(path: str, data: bytes, spacing: Spacing | None) -> dict[int, _Line]:
    """Return the tokens of each line that has some. With no `spacing`, a line is one token."""
    if spacing is None:
        return {number: (line,) for number, line in enumerate(code_lines(path, data), 1) if line}
    rows: list[list[tuple[str, bool]]] = [[]]
    for text, piece in lexed_pieces(path, data):
        is_string = piece is Piece.STRING
        for at, part in enumerate(text.split("\n")):
            if at:
                rows[-1] += [("\n", True)] if is_string else []
                rows.append([])
            if part:
                rows[-1].append((" " if piece is Piece.COMMENT else part, is_string))
    lines = ((number, tuple(_tokens(row, spacing))) for number, row in enumerate(rows, 1))
    return {number: tokens for number, tokens in lines if tokens}


def _tokens(row: Sequence[tuple[str, bool]], spacing: Spacing) -> Iterator[str]:
    # White space in a string is spelled out, so that it is no gap.
    text = "".join(_spelled_out(part) if is_string else part for part, is_string in row)
    code = text.strip()
    if not code:
        return
    if spacing is Spacing.INDENTED:
        yield text[: len(text) - len(text.lstrip())]
    if spacing in (Spacing.FREE, Spacing.LINES) and not code.startswith("#"):
        yield from _TOKEN.findall(code)
    else:  # a line of the preprocessor is one of these too
        yield " ".join(code.split()) + "\n"


def _spelled_out(string: str) -> str:
    return re.sub(r"\s", lambda space: f"\0{ord(space[0])}\0", string)


def _differences(
    before: dict[int, _Line], after: dict[int, _Line], *, by_tokens: bool
) -> Iterator[tuple[list[int], list[int], int]]:
    """Yield the old and the new lines of each edit, and the new line above it."""
    olds, news = (
        [(unit, n) for n, line in side.items() for unit in (line if by_tokens else [line])]
        for side in (before, after)
    )
    for removed, added in hunks([unit for unit, _ in olds], [unit for unit, _ in news]):
        above = news[added.start - 1][1] if added.start else 0
        below = news[added.stop][1] if added.stop < len(news) else None
        lines = [news[at][1] for at in added] or ([above] if above == below else [])
        yield [olds[at][1] for at in removed], lines, above


def _enclosing(lines: Sequence[str]) -> Iterator[tuple[int, tuple[int, ...]]]:
    """Yield each line's number, and those of the few lines that it is indented under."""
    above: list[tuple[int, int]] = []
    for number, line in enumerate(lines, 1):
        if text := line.lstrip():
            # A closing bracket belongs to the line that opened it.
            depth = len(line) - len(text) + (text[0] in ")]}")
            while above and above[-1][0] >= depth:
                above.pop()
            yield number, tuple(parent for _, parent in above[: -_MOST_AROUND - 1 : -1])
            above.append((depth, number))
