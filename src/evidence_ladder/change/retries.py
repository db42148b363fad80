"""Settings and commands that newly make a runner try its failed tests again."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from evidence_ladder.change.support import edits_of_runners, folder_served_by
from evidence_ladder.change.test_versions import Side
from evidence_ladder.languages.javascript import JAVASCRIPT
from evidence_ladder.model.change import Change
from evidence_ladder.model.tree import Tree

_RETRY = re.compile(
    r"(?:\b(?:retry|retries|reruns|retryTimes|rerunFailingTestsCount|maxRetries|\w*retry_count)"
    r"[\"']?(?:\.set)?[ =:>(]+(?:[\w.]+ \? |\{.*count = )?[\"']?|--rerun-fails(?![-\w])=?)(\d*)"
)
_SCRIPTS = tuple(f".{ending}" for ending in JAVASCRIPT.endings)
# The first whose word is in a setting, its section or its file's name says whose tests are meant.
_RUNNERS = {
    re.compile(r"pytest|PYTEST|tox"): (".py",),
    re.compile(r"gotestsum"): (".go",),
    re.compile(r"nextest"): (".rs",),
    re.compile(r"surefire|failsafe|pom\.xml|mvn|gradle"): (".java",),
    re.compile(r"\.rb\b|rspec"): (".rb",),
    re.compile(r"jest|vite|mocha|playwright|npm|yarn"): _SCRIPTS,
}


class Retry(NamedTuple):
    path: str
    text: str
    endings: tuple[str, ...]

    def applies_to(self, path: str, side: Side) -> bool:
        if not (path.endswith(self.endings) and path.startswith(folder_served_by(self.path))):
            return False
        is_playwrights = "playwright" in f"{self.path} {self.text}"
        return is_playwrights == ("@playwright/test" in side.text(path))


def new_retries(change: Change, tree: Tree) -> Iterator[Retry]:
    for path, lines in edits_of_runners(change, tree):
        before = max((_times(line.text) for line in lines if not line.is_new), default=0)
        for line in lines:
            if line.is_new and _times(line.text) > before:
                whole = f"{path} {line.context} {line.text}"
                known = (endings for words, endings in _RUNNERS.items() if words.search(whole))
                yield Retry(path, line.text, next(known, ()))


def _times(text: str) -> int:
    """Count the further tries that a line asks for. gotestsum's flag needs no number."""
    found = _RETRY.search(text)
    if found is None or "curl " in text:
        return 0
    return int(found[1][:9]) if found[1] else 2 * found[0].startswith("--rerun-fails")
