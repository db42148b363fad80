"""`prove telemetry`: each of a law's signals is being reported, as Prometheus tells it."""

import json
import math
import re
from collections.abc import Mapping, Sequence

from evidence_ladder.model.laws import Law
from evidence_ladder.model.proofs import Incomplete, ProofFinding, ProofResult
from evidence_ladder.model.signals import SignalPattern
from evidence_ladder.model.words import code, count
from evidence_ladder.prove.prometheus import NOT_PROMETHEUS, Prometheus, QueryFailed, QueryResult

FRESH_MINUTES = 5

_MATCHER = re.compile(
    r"""\s*([A-Za-z_][A-Za-z0-9_]*)\s*(=~|!~|!=|=)\s*"""
    r"""("(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|[\w.:/-]+)\s*(?:,\s*|\Z)"""
)
_LABEL = "figure"
_PARTIAL = Incomplete(
    "Prometheus found no fresh series, but warned that its answer may be partial",
    "Check the stores that Prometheus reads from, then prove it again.",
)


def prove_telemetry(
    laws: Sequence[Law], url: str, environ: Mapping[str, str]
) -> dict[str, ProofResult]:
    """Raises UnusableInput for an address or a token that cannot be used."""
    server = Prometheus(url, environ)
    results: dict[str, ProofResult] = {}
    outage: Incomplete | None = None
    for law in laws:
        if not law.signals:
            results[law.id] = ProofResult.nothing_to_prove("it has no `telemetry`")
        elif outage:
            results[law.id] = _unknown(outage)
        else:
            try:
                results[law.id] = _joined([_ask(server, law, signal) for signal in law.signals])
            except QueryFailed as failure:
                results[law.id] = _unknown(failure.incomplete)
                outage = failure.incomplete if failure.is_for_all else None
    return results


def _joined(results: Sequence[ProofResult]) -> ProofResult:
    """The result for a law, which needs all of its signals."""
    figures: dict[str, float | None] = {}
    for name in results[0].figures:
        known = [value for result in results if (value := result.figures[name]) is not None]
        figures[name] = sum(known) if len(known) == len(results) else None
    return ProofResult(
        "; ".join(result.summary for result in results),
        tuple(finding for result in results for finding in result.findings),
        next(filter(None, (result.incomplete for result in results)), None),
        figures=figures,
    )


def _ask(server: Prometheus, law: Law, signal: str) -> ProofResult:
    selector = _selector(signal)
    if selector is None:
        action = 'Write the `telemetry` as `name` or `name{label="value"}`.'
        return _unknown(Incomplete(f"{code(signal)} is not the name of a series", action))
    # The bare selector drops a series whose target is gone; the range holds whatever the lookback.
    fresh = f"{selector} and last_over_time({selector}[{FRESH_MINUTES}m])"
    figures = {
        "series": f"count({fresh})",
        "violations": f"sum({fresh})",
        "lately": f"count(last_over_time({selector}[1d]))",
    }
    promql = " or ".join(
        f'label_replace({figure}, "{_LABEL}", "{name}", "", "")' for name, figure in figures.items()
    )
    answer = server.query(promql, _LABEL)
    if set(answer.values) == set(figures):
        return _live(signal, answer.values["series"], answer.values["violations"])
    if set(answer.values) - {"lately"}:
        raise QueryFailed(NOT_PROMETHEUS)
    return _unknown(_PARTIAL) if answer.is_partial else _silent(law, signal, answer)


def _selector(signal: str) -> str | None:
    """Build a selector from the name's characters and its labels, so no PromQL gets through."""
    names = SignalPattern.parse(signal).names
    _, brace, labels = signal.partition("{")
    if not names or (brace and not labels.endswith("}")):
        return None
    pattern = "(" + "|".join("".join(map(_spellings, name)) for name in names) + ")([._]total)?"
    matchers = [f"__name__=~{json.dumps(pattern)}"]
    labels = labels[:-1].strip()
    while labels:
        if not (matcher := _MATCHER.match(labels)):
            return None
        label, operator, value = matcher.groups()
        matchers.append(label + operator + (value if value[0] in "\"'" else f'"{value}"'))
        labels = labels[matcher.end() :]
    return "{" + ",".join(matchers) + "}"


def _spellings(character: str) -> str:
    """Return a pattern for one character. An exporter may write `_` for what classic names lack."""
    if character == "*":
        return ".*"
    if character.isascii() and character.isalnum():
        return character
    return "[._]" if character == "_" else rf"[_\x{{{ord(character):x}}}]"


def _live(signal: str, series: float, violations: float) -> ProofResult:
    if not (series >= 1 and series.is_integer()):
        raise QueryFailed(NOT_PROMETHEUS)
    if not (math.isfinite(violations) and violations >= 0):
        reason = f"the value of {code(signal)} is {violations:g}, which is not a count"
        return _unknown(
            Incomplete(reason, "Name a counter of violations in the law's `telemetry`.")
        )
    counted = math.ceil(violations)
    summary = (
        f"{count(counted, 'violation')} in {count(int(series), 'fresh series', 'fresh series')}"
    )
    return ProofResult(summary, figures={"series": int(series), "violations": counted})


def _silent(law: Law, signal: str, answer: QueryResult) -> ProofResult:
    if answer.values:
        summary = "its series has stopped"
        message = f"Prometheus had {code(signal)} within the last day, but has no fresh sample"
        action = "Check that its target is up and scraped, and that it still exports the counter."
    else:
        summary = "no series"
        message = f"Prometheus has had no series {code(signal)} in the last day"
        action = (
            "Export the counter at 0 from start-up, not from its first violation, "
            "and check that Prometheus scrapes its target."
        )
    finding = ProofFinding.at(f"The signal of {law.id} is silent: {message}.", action, law.place)
    return ProofResult(summary, (finding,), figures={"series": 0, "violations": None})


def _unknown(incomplete: Incomplete) -> ProofResult:
    return ProofResult(
        incomplete.reason, incomplete=incomplete, figures={"series": None, "violations": None}
    )
