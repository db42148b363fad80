"""What changed in the code of a file, with comments left out, and which files were renamed."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher

from evidence_ladder.languages import code_lines
from evidence_ladder.model.change import FileChange

_MOST_HOLDERS = 20  # a line that more files hold says nothing of which is which
_Hunk = tuple[range, range]  # indexes of old lines, and of the new lines in their place


def file_change(path: str, old_path: str | None, old: bytes, new: bytes) -> FileChange:
    before, after = code_lines(old_path or path, old), code_lines(path, new)
    filled = [index for index, line in enumerate(after) if line]
    changed: set[int] = set()
    cuts = set()
    for removed, added in hunks([line for line in before if line], [after[n] for n in filled]):
        changed.update(filled[at] + 1 for at in added)
        if removed and not added:
            cuts.add(filled[added.start - 1] + 1 if added.start else 1)
    lines = {number: above for number, above in _enclosing(after) if number in changed}
    return FileChange(path, old_path, lines, frozenset(cuts))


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


def hunks(old: Sequence[str], new: Sequence[str]) -> Iterator[_Hunk]:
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
