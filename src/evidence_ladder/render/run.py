"""What `run` shows: progress while the suites run, then the result as text or JSON."""

import threading
import time
from collections.abc import Callable
from typing import Self

from evidence_ladder.model.records import asdict
from evidence_ladder.model.runs import RunResult, SuiteResult
from evidence_ladder.model.verdict import Decision
from evidence_ladder.model.words import count, shorten
from evidence_ladder.render.terminal import ERASE_LINE, Colour, Terminal, inert
from evidence_ladder.store.json import finding_json

_COLOURS = {Decision.PASS: Colour.GREEN, Decision.FAIL: Colour.RED, Decision.ERROR: Colour.RED}
_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
_FRAME_SECONDS = 0.1
_QUIET_SECONDS = 15  # between two lines of a log


class SuiteProgress:
    """A line as each suite ends. What is running shows below them, or in a log now and then."""

    def __init__(self, write: Callable[[str], None], terminal: Terminal, live: bool) -> None:
        self._write, self._terminal, self._live = write, terminal, live
        self._lock = threading.Lock()
        self._running: dict[str, float] = {}
        self._over = threading.Event()
        self._ticker = threading.Thread(target=self._tick, daemon=True)

    def __enter__(self) -> Self:
        self._ticker.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._over.set()
        self._ticker.join()
        if self._live:
            self._write(ERASE_LINE)

    def started(self, name: str) -> None:
        with self._lock:
            self._running[name] = time.monotonic()
            if not self._live:
                self._write(inert(f"{name}: started") + "\n")

    def ended(self, name: str, status: Decision | None = None) -> None:
        """Without a status, nothing is written: in `tdd`, a suite that fails may be right."""
        with self._lock:
            seconds = time.monotonic() - self._running.pop(name)
            if status:
                painted = self._terminal.paint(status, _COLOURS[status])
                line = f"{inert(f'{name}:')} {painted} in {seconds:.1f} s\n"
                self._write(ERASE_LINE + line if self._live else line)

    def _tick(self) -> None:
        while not self._over.wait(_FRAME_SECONDS if self._live else _QUIET_SECONDS):
            with self._lock:
                if self._running:
                    self._show_running(time.monotonic())

    def _show_running(self, now: float) -> None:
        running = ", ".join(f"{name} {now - since:.0f} s" for name, since in self._running.items())
        if not self._live:
            self._write(inert(f"Still running: {running}") + "\n")
            return
        frame = _SPINNER[int(now / _FRAME_SECONDS) % len(_SPINNER)]
        # A line that wrapped could not be erased.
        line = shorten(inert(f"{frame} {running}"), (self._terminal.width or 80) - 1)
        self._write(f"\r\x1b[?7l{line}\x1b[?7h\x1b[K")


def run_text(result: RunResult, terminal: Terminal) -> str:
    lines = []
    if result.suites:
        head: list[tuple[str, Colour | None]]
        head = [(word, Colour.DIM) for word in ("Suite", "Status", "Time", "Checks", "")]
        lines += ["", *terminal.table([head, *map(_row, result.suites)]), ""]
    failures = [finding for suite in result.suites for finding in suite.findings]
    lines += terminal.findings([*failures, *result.findings])
    decision = terminal.paint(result.decision.upper(), _COLOURS[result.decision])
    lines.append(f"{decision}  {_summary(result)}")
    if result.stale:
        lines += terminal.paragraph(
            "The sources changed while the suites ran, so `check` will refuse these reports as "
            "stale. Run the suites again. If the tests write source files, add those to .gitignore."
        )
    return "\n".join(lines)


def run_json(result: RunResult) -> dict[str, object]:
    return {
        "version": 1,
        "status": result.decision.value,
        "total-wall": round(result.total_wall, 3),
        "safe-wall": round(result.safe_wall, 3),
        "unsafe-wall": round(result.unsafe_wall, 3),
        "stale": result.stale,
        "suites": {
            suite.name: {
                "status": suite.status.value,
                "elapsed": round(suite.elapsed, 3),
                "checks": suite.checks,
                "tests": asdict(suite.tests),
                "findings": [finding_json(finding) for finding in suite.findings],
            }
            for suite in result.suites
        },
        "findings": [finding_json(finding) for finding in result.findings],
    }


def _row(suite: SuiteResult) -> list[tuple[str, Colour | None]]:
    outcomes = asdict(suite.tests).items()
    remarks = [f"{n:,} {kind}" for kind, n in outcomes if n and kind not in ("total", "passed")]
    if suite.unmeasured:
        remarks.append(f"no coverage: {suite.unmeasured}")
    return [
        (suite.name, None),
        (suite.status, _COLOURS[suite.status]),
        (f"{suite.elapsed:.1f} s", None),
        (f"{suite.checks:,}", None),
        (", ".join(remarks), Colour.DIM),
    ]


def _summary(result: RunResult) -> str:
    if not result.suites:
        return f"Shard {result.shard} has no suite to run."
    checks = count(sum(suite.checks for suite in result.suites), "check")
    summary = f"{count(len(result.suites), 'suite')}, {checks} in {result.total_wall:.1f} s"
    if result.safe_wall and result.unsafe_wall:
        summary += f" (safe {result.safe_wall:.1f} s, unsafe {result.unsafe_wall:.1f} s)"
    return f"Shard {result.shard}: {summary}" if result.shard else summary
