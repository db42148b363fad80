"""Record what the gate said of one change, and put it in words."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from statistics import median
from typing import Any

Verdict = dict[str, Any]

ALONE, PROVEN, OTHER = "check", "proofs", "other"


@dataclass
class Judged:
    name: str
    subject: str
    verdicts: dict[str, Verdict] = field(default_factory=dict)  # after `fix`, where that was run
    amended: dict[str, Verdict] = field(default_factory=dict)  # the red ones, after `amend`
    needed_fix: list[str] = field(default_factory=list)  # the ways that were red until `fix`
    suite_cpu: float = 0
    proofs_cpu: float | None = None

    def is_red(self, way: str) -> bool:
        return bool(self.verdicts[way]["verdict"] == "fail")

    def outcome(self, way: str) -> str:
        verdict = self.verdicts[way]
        if self.is_red(way):
            is_cleared = way in self.amended and self.amended[way]["verdict"] == "pass"
            return "amended" if is_cleared else "red"
        if verdict["verdict"] != "pass":
            return "unjudged"
        if way in self.needed_fix:
            return "fixed"
        return "warning" if _rules(verdict, "warning") else "quiet"

    def row(self) -> str:
        """Give each outcome with its rules, errors in capitals, and the cost of the proofs."""
        cells = [f"{self.name}  {self.subject[:50]:<50}"]
        for way, verdict in self.verdicts.items():
            rules = [*map(str.upper, _rules(verdict, "error")), *_rules(verdict, "warning")]
            cells.append(" ".join([f"{way}: {self.outcome(way)}", *rules]))
        if self.proofs_cpu is not None:
            cells.append(f"CPU: {self.proofs_cpu:.1f} s, suite {self.suite_cpu:.1f} s")
        return " | ".join(cells)


def totals(changes: Sequence[Judged]) -> Iterator[str]:
    for way in changes[0].verdicts:
        outcomes = Counter(change.outcome(way) for change in changes)
        counts = ", ".join(f"{number} {outcome}" for outcome, number in sorted(outcomes.items()))
        yield f"{len(changes)} changes, {way}: {counts}"
    costs = []
    for change in changes:
        touches_a_law = any(law["touched"] for law in change.verdicts[ALONE].get("laws", []))
        if touches_a_law and change.proofs_cpu is not None and change.suite_cpu:
            costs.append(change.proofs_cpu / change.suite_cpu)
    if costs:
        yield f"{len(costs)} touch a law; their median proofs take {median(costs):.2f}x the suite"


def _rules(verdict: Verdict, level: str) -> list[str]:
    return sorted({finding["rule"] for finding in verdict["findings"] if finding["level"] == level})
