"""What changed in the code of a file, with comments left out, and which files were renamed."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher, get_close_matches

from evidence_ladder.model.change import Exclusion, FileChange
from evidence_ladder.project.files import lenient_text
from evidence_ladder.sources import code_lines

_EXCLUSION = re.compile(
    r"pragma[:\s]?\s*no\s*(?:cover|branch)|(?:istanbul|c8|v8)\s+ignore(?:\s+\w+)?"
    r"|node:coverage\s+(?:ignore|disable)|[GL]COVR?_EXCL_(?:LINE|START|BR_LINE|BR_START)"
    r"|@codeCoverageIgnore(?!End)\w*|ExcludeFromCodeCoverage|coverage:ignore(?:-\w+)?|:nocov:"
    r"|@Generated\b",
    re.IGNORECASE,
)
_TRAILING_COMMENT = re.compile(r"(?<=\S)\s*(?:#|//|/\*).*")
_OPEN_ENDED = re.compile(r"file|start|disable|:nocov:", re.IGNORECASE)
_MOST_HOLDERS = 20  # a line that more files hold says nothing of which is which
_Hunk = tuple[range, range]  # indexes of old lines, and of the new lines in their place


def file_change(path: str, old_path: str | None, old: bytes, new: bytes) -> FileChange:
    before, after = code_lines(old_path or path, old), code_lines(path, new)
    filled = [index for index, line in enumerate(after) if line]
    changed: set[int] = set()
    cuts = set()
    for removed, added in _hunks([line for line in before if line], [after[n] for n in filled]):
        changed.update(filled[at] + 1 for at in added)
        if removed and not added:
            cuts.add(filled[added.start - 1] + 1 if added.start else 1)
    lines = {number: above for number, above in _enclosing(after) if number in changed}
    return FileChange(path, old_path, lines, frozenset(cuts), tuple(_new_exclusions(old, new)))


def renames(gone: Mapping[str, bytes], new: Mapping[str, bytes]) -> dict[str, str]:
    """For new files, the file that is gone with which they share half or more of their lines."""
    old_lines = {path: _distinct_lines(data) for path, data in gone.items()}
    holders: dict[bytes, list[str]] = {}
    for path, lines in old_lines.items():
        for line in lines:
            holders.setdefault(line, []).append(path)
    namesakes: dict[tuple[str, bytes], list[str]] = {}
    for path, data in gone.items():
        namesakes.setdefault((_name(path), data), []).append(path)
    scored = []
    for path, data in new.items():
        lines = _distinct_lines(data)
        telling = (holders[line] for line in lines & holders.keys())
        shared = Counter(old for olds in telling if len(olds) <= _MOST_HOLDERS for old in olds)
        for old in {*dict(shared.most_common(3)), *namesakes.get((_name(path), data), ())[:50]}:
            size = max(len(lines), len(old_lines[old]))
            likeness = len(lines & old_lines[old]) / size if size else 1
            if likeness >= 0.5:
                scored.append((-likeness, _name(old) != _name(path), path, old))
    found: dict[str, str] = {}
    for _, _, path, old in sorted(scored):
        if path not in found and old_lines.pop(old, None) is not None:
            found[path] = old
    return found


def _name(path: str) -> str:
    return path.rpartition("/")[2]


def _distinct_lines(data: bytes) -> set[bytes]:
    return set(map(bytes.strip, data.splitlines())) - {b""}


def _hunks(old: Sequence[str], new: Sequence[str]) -> Iterator[_Hunk]:
    """The ends that are alike are cut off first, which leaves little for the slow part."""
    start = _alike(old, new)
    end = _alike(old[start:][::-1], new[start:][::-1])
    matcher = SequenceMatcher(None, old[start : len(old) - end], new[start : len(new) - end])
    for action, old_from, old_to, new_from, new_to in matcher.get_opcodes():
        if action != "equal":
            yield range(start + old_from, start + old_to), range(start + new_from, start + new_to)


def _alike(old: Sequence[str], new: Sequence[str]) -> int:
    differing = (at for at, (one, other) in enumerate(zip(old, new, strict=False)) if one != other)
    return next(differing, min(len(old), len(new)))


def _enclosing(lines: Sequence[str]) -> Iterator[tuple[int, tuple[int, ...]]]:
    """Each line's number, and those of the few lines that it is indented under."""
    above: list[tuple[int, int]] = []
    for number, line in enumerate(lines, 1):
        if text := line.lstrip():
            # A closing bracket belongs to the line that opened it.
            depth = len(line) - len(text) + (text[0] in ")]}")
            while above and above[-1][0] >= depth:
                above.pop()
            yield number, tuple(parent for _, parent in above[:-7:-1])
            above.append((depth, number))


def _new_exclusions(old: bytes, new: bytes) -> Iterator[Exclusion]:
    """A mark is not new if its line only moved, or was edited where it stood."""
    after = _text_lines(new)
    if not any(map(_EXCLUSION.search, after)):
        return
    before = _text_lines(old)
    hunks = [
        ([before[n] for n in removed if _EXCLUSION.search(before[n])], added)
        for removed, added in _hunks(before, after)
    ]
    moved = Counter(line for marked, _ in hunks for line in marked if not _stands_alone(line))
    for marked, added in hunks:
        # Where a line's code is still there without its mark, the mark has left it.
        unmarked = {after[index] for index in added if not _EXCLUSION.search(after[index])}
        edited = [code for code in map(_less_comment, marked) if code not in unmarked]
        for index in added:
            mark = _EXCLUSION.search(after[index])
            if mark and moved[after[index]]:
                moved[after[index]] -= 1
            elif mark and (
                was := get_close_matches(_less_comment(after[index]), edited[:20], 1, 0.5)
            ):
                edited.remove(was[0])
            elif mark:
                yield Exclusion(index + 1, mark[0], bool(_OPEN_ENDED.search(mark[0])))


def _less_comment(line: str) -> str:
    return _TRAILING_COMMENT.sub("", line[:200])


def _stands_alone(line: str) -> bool:
    """Such a mark excludes whatever follows it, so in a new place it excludes something new."""
    return line.startswith(("#", "/", "*", "@", "["))


def _text_lines(data: bytes) -> list[str]:
    return [line.strip() for line in lenient_text(data).split("\n")]
