"""Private helpers that a change writes out where they were called."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from evidence_ladder.change.test_versions import Side
from evidence_ladder.model.change import ChangedFunction

# What stays as it is when a helper's parameters give way to the arguments of its call.
_LOGIC = re.compile(
    r"""\d[\w.]*|"[^"\n]*"|'[^'\n]*'|[=!<>]==?|(?<![-=])[<>]|&&|\|\||[-+*/%!](?!>)"""
    r"|\.\w+|\w+(?=\()|\b(?:and|or|not|in|is|if|raise|throw|(?i:true|false))\b"
)
_PRIVATE = re.compile(
    r"\s*(?:(?:async )?def _|(?:async )?fn |func (?:\(.*?\) )?[a-z]|private |function |const )"
)


def inlined_helpers(functions: Sequence[ChangedFunction], base: Side, head: Side) -> set[str]:
    """Name those that are gone, while the edited lines of their callers have all of their logic."""
    found = set()
    for helper in functions:
        if helper.digest or not helper.old_path or len(helper.old_lines) < 2:
            continue
        name, lines = helper.old_name.rpartition(".")[2], base.lines(helper.old_path)
        if not _PRIVATE.match(lines[helper.old_lines.start - 1]):
            continue
        logic = _logic(base, helper.old_path, helper.old_lines[1:])
        callers = [other for other in functions if other.digest and _lost_a_call(base, other, name)]
        if callers and all(logic <= _logic(head, caller.path, caller.edited) for caller in callers):
            found.add(name)
    return found


def _lost_a_call(base: Side, function: ChangedFunction, name: str) -> bool:
    lost = _logic(base, function.old_path, function.removed) if function.old_path else Counter()
    return name in lost or f".{name}" in lost


def _logic(side: Side, path: str, numbers: Iterable[int]) -> Counter[str]:
    lines = side.snapshot.file(path).code_lines
    return Counter(
        part for n in numbers if 0 < n <= len(lines) for part in _LOGIC.findall(lines[n - 1])
    )
