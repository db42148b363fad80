"""Two versions of a text as the hunks in which they differ, and a version with only some hunks."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from evidence_ladder.change.sequences import hunks
from evidence_ladder.languages.source import source_file
from evidence_ladder.model.text import lenient_text

_IMPORT_STARTS = (
    *("import ", "import(", "from ", "use ", "require ", "require_relative ", "} from "),
    *("export * from ", "extern crate "),
)


class Hunk(NamedTuple):
    """Lines of the old version, and those that stand in their place. Numbers start at 1."""

    old_lines: range
    new_lines: range
    old: str
    new: str


def edited(path: str, old: bytes, new: bytes, choose: Callable[[Hunk], str]) -> bytes:
    """Return the old version, with the text that `choose` gives for each hunk."""
    old_file = source_file(path, old)
    before, after = lines_of(old_file.text), lines_of(source_file(path, new).text)
    pieces, done = [], 0
    for hunk in _hunks(before, after):
        pieces += [*before[done : hunk.old_lines.start - 1], choose(hunk)]
        done = hunk.old_lines.stop - 1
    text = "".join([*pieces, *before[done:]])
    return old if text == old_file.text else encoded(path, text, old)


def encoded(path: str, text: str, like: bytes) -> bytes:
    """Encode a text as the file that it was read from."""
    language = source_file(path, like).language
    return text.encode(language.encoding(like) if language else "utf-8", "backslashreplace")


def lines_of(text: str) -> list[str]:
    """Split a text at newlines alone, as a parser numbers its lines."""
    return [f"{line}\n" for line in text.split("\n")[:-1]]


def import_lines(text: str) -> set[int]:
    """Find the lines of import statements, also of those that take several."""
    found, open_brackets = set(), 0
    for number, line in enumerate(lines_of(text), 1):
        is_require = line.startswith(("const ", "let ", "var ")) and "require(" in line
        if open_brackets > 0 or is_require or line.lstrip().startswith(_IMPORT_STARTS):
            found.add(number)
            open_brackets = max(0, open_brackets) + sum(map(line.count, "({"))
            open_brackets -= sum(map(line.count, ")}"))
    return found


def words_in(*contents: bytes) -> set[str]:
    return {word for data in contents for word in re.findall(r"\w+", lenient_text(data))}


def imported_words(text: str) -> set[str]:
    lines = lines_of(text)
    return {word for n in import_lines(text) for word in re.findall(r"\w+", lines[n - 1].lower())}


def _hunks(before: list[str], after: list[str]) -> Iterator[Hunk]:
    """Where as many lines come as go, each pair of them is a hunk."""
    for removed, added in hunks(before, after):
        spans = [(removed, added)]
        if len(removed) == len(added):
            pairs = zip(removed, added, strict=True)
            spans = [(range(old, old + 1), range(new, new + 1)) for old, new in pairs]
        for old_span, new_span in spans:
            yield Hunk(
                range(old_span.start + 1, old_span.stop + 1),
                range(new_span.start + 1, new_span.stop + 1),
                "".join(before[old_span.start : old_span.stop]),
                "".join(after[new_span.start : new_span.stop]),
            )
