"""Drafting laws: each is a function whose refusal a test expects.

Where there are too few of those, other functions with tests of their own make up the number.
"""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from evidence_ladder.init.drafts.functions import Function
from evidence_ladder.init.drafts.matching import Match, Sign, tests_by_function
from evidence_ladder.init.drafts.wording import wording
from evidence_ladder.manifest.splices import flow_list, scalar
from evidence_ladder.model.laws import Law, Severity
from evidence_ladder.model.words import count
from evidence_ladder.repo import globs
from evidence_ladder.repo.git import Git
from evidence_ladder.repo.own_files import OwnFiles
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.snapshot import Snapshot

MOST_DRAFTS = 10
_MOST_CANDIDATES = 30  # whose own history is read
_MOST_TESTS = 5  # of one draft
_MOST_COMMITS = 2000

_FIX = re.compile(r"\b(?:fix(?:e[sd])?|bug(?:fix)?|hotfix|regression)\b", re.IGNORECASE)


class Draft(NamedTuple):
    id: str
    statement: str
    files: list[str]
    tests: list[str]
    fixes: int  # commits that fixed a bug in it


def draft_laws(tree: WorkTree, laws: Sequence[Law] = ()) -> list[Draft]:
    """Draft laws for code that none of `laws` has. Those with the most bug fixes come first."""
    tests = tests_by_function(Snapshot(OwnFiles(tree)))
    lawless = {function: own for function, own in tests.items() if not _has_a_law(function, laws)}
    fixes = _best_first(lawless, Git(tree.root))
    drafts: list[Draft] = []
    taken = {law.id.casefold() for law in laws}
    for function in _apart(list(fixes))[:MOST_DRAFTS]:
        chosen = _chosen(tests[function])
        id, statement = wording(function, chosen)
        id = _free_id(id, taken)
        taken.add(id.casefold())
        selectors = list(dict.fromkeys(test.selector for test in chosen))
        files = [f"{function.path}::{function.symbol}"]
        drafts.append(Draft(id, statement, files, selectors, fixes[function]))
    return drafts


def _best_first(tests: Mapping[Function, Sequence[Match]], git: Git) -> dict[Function, int]:
    """Order the likeliest functions by rank, bug fixes and tests. Give each one's bug fixes."""
    ranks, weights = {}, {}
    for function, own in tests.items():
        if (rank := _rank(function, own)) is not None:
            ranks[function] = rank
            weights[function] = sum(test.is_refusal for test in own) or len(own)
    history = _recent_history(git)
    in_file = _fixes_by_file(git, history)
    likely = sorted(ranks, key=lambda f: (ranks[f], -in_file[f.path], -weights[f]))
    worst_rank = max((ranks[function] for function in likely[:MOST_DRAFTS]), default=0)
    fixes = {}
    for function in likely[:_MOST_CANDIDATES]:
        if ranks[function] <= worst_rank:
            fixes[function] = _fixes_of(git, history, function) if in_file[function.path] else 0
    best = sorted(fixes, key=lambda f: (ranks[f], -fixes[f], -weights[f]))
    return {function: fixes[function] for function in best}


def _apart(functions: Sequence[Function]) -> list[Function]:
    """Keep only the first of a class and its methods."""
    kept: list[Function] = []
    for function in functions:
        neighbours = [other.lines for other in kept if other.path == function.path]
        if all(set(lines).isdisjoint(function.lines) for lines in neighbours):
            kept.append(function)
    return kept


def _rank(function: Function, tests: Sequence[Match]) -> int | None:
    """Rank a function by how surely it holds a rule, 0 being the best. None means not at all."""
    if any(test.is_refusal and test.sign for test in tests):
        if not function.refuses_itself:
            return 1
        return 0 if function.decides else 2  # an error page refuses everything
    if any(test.is_refusal for test in tests):
        return 2
    if any(test.sign for test in tests):
        return 3 if function.decides else 4
    return None


def _chosen(tests: Sequence[Match]) -> list[Match]:
    """Pick a draft's tests: those that expect a refusal first, and room for one that does not."""
    refusals = _surest([test for test in tests if test.is_refusal])
    weakest = min(refusals[0].sign if refusals else Sign.TITLE, Sign.TITLE)
    others = _surest([test for test in tests if not test.is_refusal and test.sign >= weakest])
    return [*refusals[: _MOST_TESTS - bool(others)], *others][:_MOST_TESTS]


def _surest(tests: Sequence[Match]) -> list[Match]:
    best = max((test.sign for test in tests), default=None)
    return [test for test in tests if test.sign is best]


def as_comments(drafts: Sequence[Draft]) -> list[str]:
    """Write the drafts as commented entries of `laws`. Removing `# ` makes each a law."""
    lines = []
    for draft in drafts:
        history = f" # {count(draft.fixes, 'bug fix', 'bug fixes')}" if draft.fixes else ""
        entry = [
            f"{draft.id}:{history}",
            f"  severity: {Severity.S1}",
            f"  statement: {scalar(draft.statement)}",
            f"  files: {flow_list(draft.files)}",
            "  tests:",
            *(f"    - {scalar(selector)}" for selector in draft.tests),
        ]
        lines += [f"  # {line}" for line in entry] + [""]
    return lines[:-1]


def _has_a_law(function: Function, laws: Sequence[Law]) -> bool:
    for law in laws:
        for pattern in law.files:
            is_its_symbol = not pattern.symbol or function.is_within(pattern.symbol)
            if is_its_symbol and globs.matches(pattern.glob, function.path):
                return True
    return False


def _free_id(id: str, taken: Collection[str]) -> str:
    numbered = (f"{id}-{number}" for number in range(2, len(taken) + 3))
    return next(name for name in (id, *numbered) if name.casefold() not in taken)


def _recent_history(git: Git) -> str:
    oldest = git.ask("rev-list", "--max-count=1", f"--skip={_MOST_COMMITS}", "HEAD")
    return f"{oldest}..HEAD" if oldest else "HEAD"


def _fixes_by_file(git: Git, history: str) -> Counter[str]:
    log = git.ask(
        *("-c", "core.quotePath=false", "log", "--no-merges", "--no-renames", "--relative"),
        *("--name-only", "--format=%x00%s", history, "--"),
    )
    fixes: Counter[str] = Counter()
    for commit in (log or "").split("\0"):
        subject, *paths = commit.split("\n")
        if _FIX.search(subject):
            fixes.update(paths)
    return fixes


def _fixes_of(git: Git, history: str, function: Function) -> int:
    lines = f"{function.lines.start},{function.lines.stop - 1}:{function.path}"
    subjects = git.ask("log", "--no-merges", "--no-patch", "--format=%s", f"-L{lines}", history)
    return sum(bool(_FIX.search(subject)) for subject in (subjects or "").split("\n"))
