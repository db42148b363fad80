"""Say why a law stands as it does, or what a rule means and how to clear it."""

from argparse import ArgumentParser, Namespace

from evidence_ladder.cli.check import add_report_flags, reports_request
from evidence_ladder.cli.output import (
    add_output_flags,
    add_project_flags,
    emit,
    emit_json,
    result_terminal,
)
from evidence_ladder.collect.facts import collect, collect_before_any_run, manifest_of
from evidence_ladder.collect.near_misses import near_misses
from evidence_ladder.collect.report_files import find_reports
from evidence_ladder.linking.ids import IdIndex
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.findings import Place, SetBy
from evidence_ladder.model.laws import Law, Manifest
from evidence_ladder.model.request import Request
from evidence_ladder.model.words import code, nearest
from evidence_ladder.render.explain import Explanation, render_law, render_rule
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.rules.registry import all_rules, rule_named
from evidence_ladder.rules.verdict import judge
from evidence_ladder.store.json import finding_json
from evidence_ladder.store.verdict import law_json

EXAMPLES = """\
  evidence-ladder explain LAW-stock-non-negative
  evidence-ladder explain LAW-stock-non-negative --junit junit.xml --coverage coverage.xml
  evidence-ladder explain gate-weakened
"""


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("subject", metavar="LAW-or-RULE")
    add_project_flags(parser)
    add_report_flags(parser)
    add_output_flags(parser)


def run(arguments: Namespace) -> int:
    terminal = result_terminal(arguments)
    rule = rule_named(arguments.subject.lower())
    if rule and arguments.format == "json":
        default = None if rule.set_by is SetBy.NOBODY else rule.level
        texts = {"meaning": rule.meaning, "remedy": rule.remedy}
        emit_json({"rule": rule.id, "default": default, **texts}, arguments)
    elif rule:
        emit(render_rule(rule, terminal), arguments)
    else:
        explanation = _explain(arguments.subject, reports_request(arguments))
        if arguments.format == "json":
            emit_json(_as_json(explanation), arguments)
        else:
            emit(render_law(explanation, terminal), arguments)
    return 0


def _explain(subject: str, request: Request) -> Explanation:
    tree = WorkTree(request.root)
    law = _law_named(subject, request, tree)
    manifest = manifest_of(request, tree, tree)
    no_report = _why_no_report(request, manifest, tree)
    facts = collect_before_any_run(manifest, tree) if no_report else collect(request)
    verdict = judge(facts)
    return Explanation(
        law,
        next(result for result in verdict.laws if result.id == law.id),
        facts.links.by_law[law.id],
        list(facts.code[law.id].files),
        {signal: facts.signals.get(signal) for signal in law.signals},
        [finding for finding in verdict.findings if finding.law == law.id],
        near_misses(law, facts, tree),
        no_report,
    )


def _why_no_report(request: Request, manifest: Manifest, tree: WorkTree) -> str | None:
    """A report that a flag names must be there; the manifest's may be still to come."""
    if not request.junit and not request.coverage:
        try:
            find_reports(request, manifest, tree)
        except UnusableInput as error:
            return str(error)
    return None


def _law_named(subject: str, request: Request, tree: WorkTree) -> Law:
    try:
        laws = {law.id: law for law in manifest_of(request, tree, tree).laws}
    except UnusableInput:
        if not nearest(subject, all_rules()):
            raise
        laws = {}  # a misspelled rule needs no manifest
    if found := IdIndex(laws).find(subject):
        return laws[found]
    close = nearest(subject, [*laws, *all_rules()])
    raise UnusableInput(
        f"{code(subject)} is neither a law of the manifest nor a rule.",
        f"Did you mean {code(close)}?" if close else f"The rules are: {', '.join(all_rules())}.",
    )


def _as_json(explanation: Explanation) -> dict[str, object]:
    return {
        "law": law_json(explanation.result),
        "type": explanation.law.type,
        "observation": list(explanation.law.observation),
        "no_report": explanation.no_report,
        "tests": [
            {
                "test": test.id,
                "status": test.status,
                "linked_by": test.link.name.lower(),
                "level": test.level,
                "level_from": test.level_from.name.lower(),
                "violation": test.violation,
                **_place_json(test.place),
            }
            for test in explanation.tests
        ],
        "near_misses": [
            {"text": text, "reason": reason, **_place_json(place)}
            for place, text, reason in explanation.near_misses
        ],
        "findings": [finding_json(finding) for finding in explanation.findings],
    }


def _place_json(place: Place | None) -> dict[str, object]:
    return {"file": place.file if place else None, "line": place.line if place else None}
