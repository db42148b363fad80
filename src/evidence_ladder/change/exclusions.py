"""The marks that keep lines out of coverage, such as `pragma: no cover`, and which are new."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from difflib import get_close_matches
from functools import cache

from evidence_ladder.change.diff import Diff, Versions
from evidence_ladder.change.omitted import coverage_py_values
from evidence_ladder.change.sequences import hunks
from evidence_ladder.languages import code_lines
from evidence_ladder.languages.outlines import COVERAGE_MARK, coverage_marks
from evidence_ladder.model.change import ConfigExclusion, Exclusion, FileChange, Origin
from evidence_ladder.model.law_code import LawCode
from evidence_ladder.model.place import Place
from evidence_ladder.model.text import lenient_text
from evidence_ladder.model.tree import Tree

_TRAILING_COMMENT = re.compile(r"(?<=\S)\s*(?:#|//|/\*).*")
_OPENING = re.compile(r"start|disable|:nocov:", re.IGNORECASE)
_CLOSING = re.compile(
    r"ignore(?:\s+stop|-?end)|(?:node:coverage\s+|simplecov:)enable|EXCL_(?:BR_)?STOP|:nocov:",
    re.IGNORECASE,
)
_WORD = re.compile(r"\w")
_STRING_OR_COMMENT = re.compile(r"""/\*.*?\*/|//.*|#.*|(["'`])(?:\\.|(?!\1)[^\\])*\1""")
_MOSTLY = 0.75
_LAYOUT = re.compile(r"[\s(),\\]")
CONFIG_NAMES = (".coveragerc", ".coveragerc.toml", "pyproject.toml", "setup.cfg", "tox.ini")

_KEYS = ("exclude_lines", "exclude_also", "partial_branches", "partial_also")


def marks_in(changed: Iterable[Versions], tree: Tree) -> dict[str, list[Exclusion]]:
    """Find the marks of each changed file that has some, and which are new by their lines."""
    configs = cache(lambda: _patterns_in_force(tree))
    found = {}
    for _, old, path, new in changed:
        if path and old != new and (marks := [*_marks(old, new, _patterns_for(path, configs()))]):
            found[path] = marks
    return found


def with_marks(
    edits: Diff, marks: Mapping[str, list[Exclusion]], base: Tree, tree: Tree
) -> dict[str, FileChange]:
    """Give the changed files their marks, each judged by the code under it."""
    in_the_base = excluded_lines(base)
    was_excluded = cache(lambda path: frozenset[int]().union(*in_the_base(path, base.read(path))))
    files = dict(edits.files)
    for path, found in marks.items():
        rows = enumerate(code_lines(path, tree.read(path)), 1)
        code = [number for number, row in rows if _WORD.search(row)]
        origins = edits.origins.get(path, {})
        judged = (_judged(mark, code, files[path], origins, was_excluded) for mark in found)
        files[path] = files[path]._replace(exclusions=tuple(judged))
    return files


def _judged(
    mark: Exclusion,
    code: Sequence[int],
    file: FileChange,
    origins: Mapping[int, Origin],
    was_excluded: Callable[[str], frozenset[int]],
) -> Exclusion:
    """A mark is old if what it excludes was excluded, wherever that stood and however it looked."""
    start, stop = bisect_left(code, mark.lines.start), bisect_left(code, mark.lines.stop)
    lines = code[start:stop] or code[start - 1 : start]  # it may be left on a closing bracket
    before = (origins[line] for line in lines if line in origins)
    is_known = bool(lines) and lines[0] in origins
    is_old = is_known and all(was_excluded(origin.path) & origin.lines for origin in before)
    edited = [line for line in lines if line in file.lines]
    is_replaced = len(edited) > max(1, _MOSTLY * len(lines)) and edited[0] == lines[0]
    return mark._replace(is_new=mark.is_new and not is_old, is_replaced=is_replaced)


def excluded_lines(tree: Tree) -> Callable[[str, bytes], list[range]]:
    """Make a function that gives all that marks and the config may keep out of a file's report."""
    configs = cache(lambda: _patterns_in_force(tree))

    def of_file(path: str, data: bytes) -> list[range]:
        text = lenient_text(data)
        lines = text.split("\n")
        found = [reach for _, reach in _marked(lines, ()).values()]
        for pattern in _patterns_for(path, configs()):
            for first, last in _matching_lines(pattern, text):
                found.append(range(first, max(_end_of_statement(lines, first - 1) + 2, last + 1)))
        return found

    return of_file


def _marks(old: bytes, new: bytes, own: Sequence[re.Pattern[str]]) -> Iterator[Exclusion]:
    """Yield the marks in a changed file. `own` are the config's patterns, which may add some."""
    lines = lenient_text(new).split("\n")
    marks = _marked(lines, own)
    if not marks:
        return
    old_lines = lenient_text(old).split("\n")
    old_marks = _marked(old_lines, own)
    before, after = ([line.strip() for line in each] for each in (old_lines, lines))
    fresh = set(_fresh(before, set(old_marks), after, set(marks)))
    # A range also grows when its end is moved or dropped. Then it takes in lines that were there.
    hidden = {before[n - 1] for _, reach in old_marks.values() for n in reach}
    spared = set(filter(_WORD.search, before)) - hidden
    for at, (mark, reach) in marks.items():
        has_grown = _OPENING.search(mark) and any(after[n - 1] in spared for n in reach)
        yield Exclusion(reach, mark, at in fresh or bool(has_grown))


def _marked(lines: Sequence[str], own: Sequence[re.Pattern[str]]) -> dict[int, tuple[str, range]]:
    """Return each mark by the index of its line, with the numbers of the lines that it excludes."""
    candidates = _may_be_marked(lines, own)
    if not candidates:
        return {}
    last_line = len(lines) - 1
    ends = [at for at, line in enumerate(lines) if _CLOSING.search(line)]
    found, end = {}, -1
    for at in candidates:
        if at == end or not (mark := _mark_in(lines[at].strip(), own)):
            continue
        if _OPENING.search(mark):
            following = bisect_right(ends, at)
            last = end = ends[following] if following < len(ends) else last_line
        else:
            last = last_line if "file" in mark.lower() else _end_of_statement(lines, at)
        found[at] = mark, range(at + 1, last + 2)
    return found


def _may_be_marked(lines: Sequence[str], own: Sequence[re.Pattern[str]]) -> list[int]:
    """List the indexes of the lines that are worth a closer look."""
    text = "\n".join(lines)
    found = {first - 1 for first, _ in _lines_of(coverage_marks(text), text)}
    if own:  # these make a mark only of a comment
        for at, line in enumerate(lines):
            if ("#" in line or "pragma" in line) and any(p.search(line.strip()) for p in own):
                found.add(at)
    return sorted(found)


def _is_in_a_string(line: str, position: int) -> bool:
    """Return True inside quotes that open and close on the line, before any comment."""
    for piece in _STRING_OR_COMMENT.finditer(line):
        if piece.start() <= position < piece.end():
            return piece[0][0] in "\"'`"
    return False


def _mark_in(line: str, own: Sequence[re.Pattern[str]]) -> str | None:
    """A pattern for code, such as `if TYPE_CHECKING:`, is no mark: the team has let that go."""
    for usual in COVERAGE_MARK.finditer(line):
        # coverage.py and lcov look for their marks in the whole line, strings and all.
        counts_anywhere = usual[0].startswith("#") or "EXCL" in usual[0]
        if counts_anywhere or not _is_in_a_string(line, usual.start()):
            return usual[0].lstrip("# ")
    found = (mark for pattern in own if (mark := pattern.search(line)) and mark[0])
    return next((m[0] for m in found if "#" in line[: m.end()] or "pragma" in m[0]), None)


def _fresh(before: list[str], marked: set[int], after: list[str], marks: set[int]) -> Iterator[int]:
    """A mark is not new if its line only moved, was laid out anew, or was edited where it stood."""
    edits = [
        ([before[at] for at in removed if at in marked], added)
        for removed, added in hunks(before, after)
        if _squeezed(before, removed) != _squeezed(after, added)
    ]
    moved = Counter(line for lost, _ in edits for line in lost if not _stands_alone(line))
    for lost, added in edits:
        # Where a line's code is still there without its mark, the mark has left it.
        unmarked = {after[at] for at in added if at not in marks}
        edited = [code for code in map(_less_comment, lost) if code not in unmarked]
        for at in filter(marks.__contains__, added):
            if moved[after[at]]:
                moved[after[at]] -= 1
            elif was := get_close_matches(_less_comment(after[at]), edited[:20], 1, 0.5):
                edited.remove(was[0])
            else:
                yield at


def _end_of_statement(lines: Sequence[str], at: int) -> int:
    """The last line of the statement that a mark is on or above, with all indented under it."""
    while at + 1 < len(lines) and (not lines[at].strip() or _stands_alone(lines[at].strip())):
        at += 1
    depth, last = _indent(lines[at]), at
    for index in range(at + 1, len(lines)):
        text = lines[index].strip()
        if text and not text.startswith(("#", "//")):
            if _indent(lines[index]) + (text[0] in ")]}") <= depth:
                break
            last = index
    return last + 1


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _squeezed(lines: Sequence[str], part: range) -> str:
    return _LAYOUT.sub("", "".join(lines[part.start : part.stop]))


def _less_comment(line: str) -> str:
    return _TRAILING_COMMENT.sub("", line[:200])


def _stands_alone(line: str) -> bool:
    """Such a mark excludes whatever follows it, so in a new place it excludes something new."""
    return line.startswith(("#", "/", "*", "@", "["))


def new_patterns(path: str, old: bytes, new: bytes) -> list[tuple[Place, str]]:
    added = _patterns(path, lenient_text(new)) - _patterns(path, lenient_text(old))
    return [(Place(path), pattern) for pattern in sorted(added)]


def _patterns_in_force(tree: Tree) -> dict[str, list[re.Pattern[str]]]:
    """Read the patterns of every coverage config, by its folder."""
    found: dict[str, list[re.Pattern[str]]] = {}
    for path in tree.paths:
        name = path.rpartition("/")[2]
        if name in CONFIG_NAMES:
            patterns = sorted(_patterns(path, lenient_text(tree.read(path))))
            found.setdefault(path.removesuffix(name), []).extend(
                filter(None, map(_regex, patterns))
            )
    return found


def _patterns_for(path: str, configs: Mapping[str, list[re.Pattern[str]]]) -> list[re.Pattern[str]]:
    """Return those of the patterns in force that apply to a file."""
    folders = (folder for folder in configs if path.startswith(folder) and _is_configured(path))
    return [pattern for folder in folders for pattern in configs[folder]]


def _is_configured(path: str) -> bool:
    """Return True if coverage.py, whose config is the one that we read, measures such a file."""
    return path.endswith(".py")


def _regex(pattern: str) -> re.Pattern[str] | None:
    try:
        return re.compile(pattern, re.MULTILINE)
    except (re.error, RecursionError, OverflowError):
        return None  # coverage.py refuses it too


def laws_hit(
    patterns: tuple[tuple[Place, str], ...], code: Mapping[str, LawCode], tree: Tree
) -> Iterator[ConfigExclusion]:
    """For each pattern and law, the first line of the law's that it matches."""
    for place, pattern in patterns:
        regex = _regex(pattern)
        if regex is None:
            continue
        for law, law_code in code.items():
            lines = (
                Place(path, number)
                for path in law_code.files
                if _is_configured(path)
                for number, _ in _matching_lines(regex, lenient_text(tree.read(path)))
                if law_code.holds(path, number)
            )
            if first := next(lines, None):
                yield ConfigExclusion(law, pattern, place, first)


def _matching_lines(regex: re.Pattern[str], text: str) -> Iterator[tuple[int, int]]:
    return _lines_of(regex.finditer(text), text)


def _lines_of(matches: Iterable[re.Match[str]], text: str) -> Iterator[tuple[int, int]]:
    """Yield the first and the last line of each match."""
    line, position = 1, 0
    for found in matches:
        line, position = line + text.count("\n", position, found.start()), found.start()
        yield line, line + found[0].count("\n")


def _patterns(path: str, text: str) -> set[str]:
    return {value for key in _KEYS for value in coverage_py_values(path, text, "report", key)}
