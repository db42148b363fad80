"""Whether each law's signal is being reported, as Prometheus tells it."""

import json
import math
import re
from collections.abc import Mapping, Sequence

from evidence_ladder.collect.signals import series_name
from evidence_ladder.model.laws import Law
from evidence_ladder.model.proofs import Doubt, Flaw, Showing
from evidence_ladder.model.words import code, count
from evidence_ladder.prove.prometheus import NONSENSE, Answer, Prometheus, Unanswered

FRESH_MINUTES = 5

_MATCHER = re.compile(
    r"""\s*([A-Za-z_][A-Za-z0-9_]*)\s*(=~|!~|!=|=)\s*"""
    r"""("(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|[\w.:/-]+)\s*(?:,\s*|\Z)"""
)
_LABEL = "figure"
_PARTIAL = Doubt(
    "Prometheus found no fresh series, but warned that its answer may be partial",
    "Check the stores that Prometheus reads from, then prove it again.",
)


def prove_telemetry(
    laws: Sequence[Law], url: str, environ: Mapping[str, str]
) -> dict[str, Showing]:
    """Raises UnusableInput for an address or a token that cannot be used."""
    server = Prometheus(url, environ)
    showings: dict[str, Showing] = {}
    outage: Doubt | None = None
    for law in laws:
        if not law.telemetry:
            showings[law.id] = Showing.nothing_to_prove("it has no `telemetry`")
        elif outage:
            showings[law.id] = _unknown(outage)
        else:
            try:
                showings[law.id] = _ask(server, law, law.telemetry)
            except Unanswered as failure:
                showings[law.id] = _unknown(failure.doubt)
                outage = failure.doubt if failure.is_for_all else None
    return showings


def _ask(server: Prometheus, law: Law, signal: str) -> Showing:
    selector = _selector(signal)
    if selector is None:
        action = 'Write the `telemetry` as `name` or `name{label="value"}`.'
        return _unknown(Doubt(f"{code(signal)} is not the name of a series", action))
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
        raise Unanswered(NONSENSE)
    return _unknown(_PARTIAL) if answer.is_partial else _silent(law, signal, answer)


def _selector(signal: str) -> str | None:
    """Built anew from the name's characters and its labels, so that no PromQL gets through."""
    name = series_name(signal)
    _, brace, labels = signal.partition("{")
    if not name or (brace and not labels.endswith("}")):
        return None
    pattern = "".join(map(_spellings, name)) + "([._]total)?"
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
    """An exporter may write `_` for what the classic names do not allow."""
    if character.isascii() and character.isalnum():
        return character
    return "[._]" if character == "_" else rf"[_\x{{{ord(character):x}}}]"


def _live(signal: str, series: float, violations: float) -> Showing:
    if not (series >= 1 and series.is_integer()):
        raise Unanswered(NONSENSE)
    if not (math.isfinite(violations) and violations >= 0):
        reason = f"the value of {code(signal)} is {violations:g}, which is no count"
        return _unknown(Doubt(reason, "Name a counter of violations in the law's `telemetry`."))
    counted = math.ceil(violations)
    summary = (
        f"{count(counted, 'violation')} in {count(int(series), 'fresh series', 'fresh series')}"
    )
    return Showing(summary, figures={"series": int(series), "violations": counted})


def _silent(law: Law, signal: str, answer: Answer) -> Showing:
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
    flaw = Flaw(f"The signal of {law.id} is silent: {message}.", action, law.place)
    return Showing(summary, (flaw,), figures={"series": 0, "violations": None})


def _unknown(doubt: Doubt) -> Showing:
    return Showing(doubt.reason, doubt=doubt, figures={"series": None, "violations": None})
