"""Reading a job's `if`, to tell whether every pull request runs the job."""

import re

# What differs between two pull requests, or between them and other events.
_VARIES = re.compile(
    r"event_name|\.outputs\.|labels|github\.(?:head_|base_)?ref|inputs\.|\.head\.repo\."
)
_TRUE_BEFORE_A_MERGE = re.compile(
    r"github\.event_name *!= *'(?!pull_request'|merge_group')\w+'", re.IGNORECASE
)
_TOKEN = re.compile(r"'[^']*'|[()]|&&|\|\|")


def condition_of(value: object) -> str:
    """Return the text of an `if` on one line, without its `${{ }}`."""
    return re.sub(r"^\$\{\{ ?(.*?) ?\}\}$", r"\1", " ".join(str(value or "").split()))


def may_skip_a_pull_request(condition: str) -> bool:
    return bool(_VARIES.search(condition)) and not holds_before_every_merge(condition)


def holds_before_every_merge(condition: str) -> bool:
    """Return True if the condition is sure to hold for a pull request and in a merge queue."""
    condition = condition.strip()
    if len(choices := _split(condition, "||")) > 1:
        return any(map(holds_before_every_merge, choices))
    if len(parts := _split(condition, "&&")) > 1:
        return all(map(holds_before_every_merge, parts))
    if condition.startswith("(") and condition.endswith(")"):
        return holds_before_every_merge(condition[1:-1])
    return bool(_TRUE_BEFORE_A_MERGE.fullmatch(condition))


def _split(condition: str, operator: str) -> list[str]:
    """Split at an operator, where it stands outside brackets and quotes."""
    parts, start, depth = [], 0, 0
    for token in _TOKEN.finditer(condition):
        depth += {"(": 1, ")": -1}.get(token[0], 0)
        if token[0] == operator and not depth:
            parts.append(condition[start : token.start()])
            start = token.end()
    return [*parts, condition[start:]]
