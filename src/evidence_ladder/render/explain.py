"""Why a law stands as it does, and what a rule means."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from evidence_ladder.collect.laws_of_code import GoverningLaw, Role
from evidence_ladder.model.findings import Finding
from evidence_ladder.model.laws import Evidence, Law
from evidence_ladder.model.links import LinkedTest, NearMiss, Status
from evidence_ladder.model.place import Place
from evidence_ladder.model.rule import Rule, SetBy
from evidence_ladder.model.verdict import LawResult, Signal
from evidence_ladder.model.words import count, percent, some
from evidence_ladder.render import ladder
from evidence_ladder.render.terminal import Colour, Terminal, inert
from evidence_ladder.render.text import TONE_COLOURS
from evidence_ladder.rules.ladder import TEST_EVIDENCE, tests_for

_ROLES = {
    Role.CODE: "",
    Role.USED: ", which relies on this code",
    Role.TESTS: ", whose tests are here",
}


class Explanation(NamedTuple):
    law: Law
    result: LawResult
    tests: Sequence[LinkedTest]
    files: Sequence[str]
    signals: Mapping[str, Place | None]  # where each is emitted, if it is
    findings: Sequence[Finding]
    near_misses: Sequence[NearMiss]
    no_report: str | None = None  # why none was read


def render_rule(rule: Rule, terminal: Terminal) -> str:
    default = "" if rule.set_by is SetBy.NOBODY else f" ({rule.level} by default)"
    meaning, remedy = rule.meaning, rule.remedy
    lines = [terminal.paint(rule.id, Colour.BOLD) + default, *terminal.paragraph(meaning, "  ")]
    return "\n".join([*lines, *terminal.paragraph(remedy, "  To fix it: ", "  ")])


def render_laws_at(place: Place, laws: Sequence[GoverningLaw], terminal: Terminal) -> str:
    if not laws:
        return inert(f"No law covers {place}.")
    lines = [inert(f"{place} is covered by {count(len(laws), 'law')}.")]
    for law, role, tests, commands in laws:
        title = f"{law.id} ({law.severity}){_ROLES[role]}"
        lines += ["", terminal.paint(inert(title), Colour.BOLD), *_about_law(law, terminal)]
        if commands:
            lines.append("  Run its tests with:")
            lines += [inert(f"    {command}") for command in commands]
        elif tests:
            files = dict.fromkeys(test.place.file for test in tests if test.place)
            lines += terminal.paragraph(f"Its tests are in {some(list(files))}", "  ")
        else:
            lines.append("  No test is linked to it in the sources.")
    return "\n".join(lines)


def render_law(explanation: Explanation, terminal: Terminal) -> str:
    law, result = explanation.law, explanation.result
    title = terminal.paint(inert(f"{law.id} ({law.severity}): {result.status}"), Colour.BOLD)
    lines = [title, *_about_law(law, terminal)]
    if explanation.no_report:
        note = f"This is what it needs, before any test has run. {explanation.no_report}"
        lines += terminal.paragraph(note, "  ")
    lines.append("")
    for kind, evidence in result.evidence.items():
        name = ladder.RUNG_NAMES[kind]
        name = name if name == kind else f"{kind} {name}"
        status = terminal.paint(evidence.status, TONE_COLOURS[ladder.cell(evidence).tone])
        lines.append(f"{terminal.paint(name, Colour.BOLD)}, {evidence.need}: {status}")
        for indent, text in _about_evidence(kind, explanation):
            lines += terminal.paragraph(text, "  " * indent)
    for kind_of_proof, proof in result.proofs.items():
        lines += terminal.paragraph(f"Proof, {kind_of_proof}: {proof.status}: {proof.summary}")
    if explanation.near_misses:
        lines += ["", terminal.paint("Near misses", Colour.BOLD)]
    for place, text, reason in explanation.near_misses:
        lines += terminal.paragraph(f"{place}: {text}" if place else text, "  ")
        lines += terminal.paragraph(reason, "    ")
    return "\n".join([*lines, "", *terminal.findings(explanation.findings)])


def _about_law(law: Law, terminal: Terminal) -> list[str]:
    texts = [
        law.statement,
        law.type and f"Type: {law.type}",
        *(f"Observed in: {where}" for where in law.observation),
        law.owner and f"Owner: {law.owner}",
        f"Defined at {law.place}",
    ]
    return [line for text in texts if text for line in terminal.paragraph(text, "  ")]


def _about_evidence(kind: Evidence, explanation: Explanation) -> Iterator[tuple[int, str]]:
    """Yield lines, each with how far it is indented."""
    law, evidence = explanation.law, explanation.result.evidence[kind]
    if evidence.remark:
        yield 1, evidence.remark
    for waiver in law.waivers:
        if waiver.evidence is kind:
            yield 1, f"waiver until {waiver.until}, from {waiver.owner}: {waiver.reason}"
    if kind in TEST_EVIDENCE:
        for test in tests_for(kind, explanation.tests):
            yield from _about_test(test, kind)
    elif kind is Evidence.L4:
        for signal, place in explanation.signals.items():
            state = f"{evidence.signal or Signal.WIRED} at {place}" if place else "not emitted"
            yield 1, f"{signal} is {state}"
    else:
        yield from _about_coverage(explanation)


def _about_coverage(explanation: Explanation) -> Iterator[tuple[int, str]]:
    evidence = explanation.result.evidence[Evidence.COVERAGE]
    required = f"{percent(explanation.law.bar.coverage)} is required"
    if evidence.percent is not None and evidence.tally:
        share = f"{evidence.tally.covered:,} of {evidence.tally.total:,} lines and branches"
        yield 1, f"{percent(evidence.percent)} ({share}); {required}"
    elif explanation.law.bar.coverage:
        yield 1, required
    uncovered = {gap.file: gap for gap in evidence.uncovered}
    for file in explanation.files:
        yield 1, file
        gap = uncovered.get(file)
        if gap and gap.lines:
            yield 2, f"never run: {gap.lines}"
        if gap and gap.branches:
            yield 2, f"a branch not taken: {gap.branches}"


def _about_test(test: LinkedTest, kind: Evidence) -> Iterator[tuple[int, str]]:
    yield 1, f"{test.status}: {test.id}"
    where = f"{test.place}; " if test.place else ""
    why = f"{test.level} is {test.level_from}"
    if kind is Evidence.VIOLATION:
        why = "its source expects an error" if test.expects_error else "stated as a violation"
    yield 2, f"{where}linked by {test.link}; {why}"
    if not (test.place and test.place.line):
        yield 2, "its source was not found, so nothing shows that it checks anything"
    if test.skip_reason and test.status is Status.SKIPPED:
        yield 2, f"its reason: {test.skip_reason}"
