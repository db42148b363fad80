"""What the timing history decides: the order of suites, their shards, and what is slow."""

from collections.abc import Iterator, Sequence
from statistics import mean, median

from evidence_ladder.model.findings import Finding
from evidence_ladder.model.laws import Suite
from evidence_ladder.model.runs import RunTiming, Shard
from evidence_ladder.model.suite_rules import SLOW_RUN, SLOW_SUITE
from evidence_ladder.model.words import code

_WINDOW = 5  # runs
_NOISE_SECONDS = 0.5
_SLOW_SUITE = 2.0
_SLOW_RUN = 1.5


def longest_first(suites: Sequence[Suite], history: Sequence[RunTiming]) -> list[Suite]:
    usual = _usual_seconds(suites, history)
    return sorted(suites, key=lambda suite: -usual[suite.name])


def share_of(shard: Shard, suites: Sequence[Suite], history: Sequence[RunTiming]) -> list[Suite]:
    """Longest first, each suite goes to the shard with the least to do."""
    usual = _usual_seconds(suites, history)
    shares: list[list[Suite]] = [[] for _ in range(min(shard.of, len(suites)))]
    for suite in longest_first(suites, history):
        lightest = min(shares, key=lambda share: (sum(usual[s.name] for s in share), len(share)))
        lightest.append(suite)
    own = shares[shard.number - 1] if shard.number <= len(shares) else []
    return [suite for suite in suites if suite in own]


def slowness(
    run: RunTiming, history: Sequence[RunTiming], suites: Sequence[Suite]
) -> Iterator[Finding]:
    for suite in suites:
        if timing := run.suites.get(suite.name):
            earlier = _times(suite, history)
            if took := _over(_SLOW_SUITE, timing.elapsed, earlier):
                yield SLOW_SUITE.finding(
                    f"Suite {code(suite.name)} {took}.",
                    "Look for a new sleep, network call or heavy fixture.",
                    suite.place,
                )
    whole = [past.total_wall for past in history if not past.partial][-_WINDOW:]
    if not run.partial and (took := _over(_SLOW_RUN, run.total_wall, whole)):
        remedy = SLOW_RUN.remedy
        yield SLOW_RUN.finding(f"The run {took}.", remedy)


def _times(suite: Suite, history: Sequence[RunTiming]) -> list[float]:
    times = [run.suites[suite.name].elapsed for run in history if suite.name in run.suites]
    return times[-_WINDOW:]


def _usual_seconds(suites: Sequence[Suite], history: Sequence[RunTiming]) -> dict[str, float]:
    """A suite that has never run is taken to be an average one."""
    known = {suite.name: median(times) for suite in suites if (times := _times(suite, history))}
    average = mean(known.values()) if known else 1.0
    return {suite.name: known.get(suite.name, average) for suite in suites}


def _over(factor: float, seconds: float, earlier: Sequence[float]) -> str | None:
    if len(earlier) < _WINDOW:
        return None
    usual = median(earlier)
    if seconds <= usual * factor or seconds - usual < _NOISE_SECONDS:
        return None
    return f"took {seconds:.1f} s, over {factor:g}× the {usual:.1f} s median of the last five runs"
