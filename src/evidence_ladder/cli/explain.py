"""Explain a law's status, what a rule means and how to fix it, or which laws govern some code.

For a file, a folder or `FILE:LINE`, it needs no report.
"""

import os
import re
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
from evidence_ladder.collect.laws_of_code import GoverningLaw, laws_at
from evidence_ladder.collect.near_misses import near_misses
from evidence_ladder.collect.report_files import find_reports
from evidence_ladder.linking.ids import IdIndex
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.laws import Law, Manifest
from evidence_ladder.model.place import Place
from evidence_ladder.model.request import Request
from evidence_ladder.model.rule import Rule, SetBy
from evidence_ladder.model.words import code, nearest
from evidence_ladder.render.explain import Explanation, render_law, render_laws_at, render_rule
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.rules.registry import all_rules, rule_named
from evidence_ladder.rules.verdict import judge
from evidence_ladder.store.json import finding_json
from evidence_ladder.store.verdict import law_json

EXAMPLES = """\
  evidence-ladder explain LAW-stock-non-negative
  evidence-ladder explain LAW-stock-non-negative --junit junit.xml --coverage coverage.xml
  evidence-ladder explain gate-weakened
  evidence-ladder explain src/shop/stock.py:42
"""
_MOST_GUESSES = 5000


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("subject", metavar="LAW|RULE|PATH[:LINE]")
    add_project_flags(parser)
    add_report_flags(parser)
    add_output_flags(parser)


def run(arguments: Namespace) -> int:
    if rule := rule_named(arguments.subject.lower()):
        _explain_rule(rule, arguments)
        return 0
    request = reports_request(arguments)
    tree = WorkTree(request.root)
    manifest = _manifest(arguments.subject, request, tree)
    laws = {law.id: law for law in manifest.laws}
    place = _place(arguments.subject, tree)
    # An id is matched loosely, so `law_stock.py` must be tried as a file first.
    found = None if tree.has(place.file) else IdIndex(laws).find(arguments.subject)
    if found is None:
        _explain_place(place, manifest, tree, arguments)
        return 0
    explanation = _explain_law(laws[found], manifest, request, tree)
    if arguments.format == "json":
        emit_json(_as_json(explanation), arguments)
    else:
        emit(render_law(explanation, result_terminal(arguments)), arguments)
    return 0


def _explain_rule(rule: Rule, arguments: Namespace) -> None:
    if arguments.format == "json":
        default = None if rule.set_by is SetBy.NOBODY else rule.level
        texts = {"meaning": rule.meaning, "remedy": rule.remedy}
        emit_json({"rule": rule.id, "default": default, **texts}, arguments)
    else:
        emit(render_rule(rule, result_terminal(arguments)), arguments)


def _place(subject: str, tree: WorkTree) -> Place:
    """Read `PATH`, `PATH:LINE` or, as editors and compilers write it, `PATH:LINE:COLUMN`."""
    path, line = subject, None
    parts = re.fullmatch(r"(.+?):0*([1-9][0-9]{0,8})(?::[0-9]+)?:?", subject)
    if parts and not tree.has(subject):
        path, line = parts[1], int(parts[2])
    if os.path.realpath(tree.absolute(path)) == tree.root:
        return Place(".")
    return Place(tree.relative(path), line)


def _explain_place(place: Place, manifest: Manifest, tree: WorkTree, arguments: Namespace) -> None:
    laws = laws_at(place, manifest, tree)
    if not laws and not os.path.exists(tree.absolute(place.file)):
        raise _unknown(arguments.subject, [*(law.id for law in manifest.laws), *tree.paths])
    if arguments.format == "json":
        emit_json({**_place_json(place), "laws": [*map(_governing_json, laws)]}, arguments)
    else:
        emit(render_laws_at(place, laws, result_terminal(arguments)), arguments)


def _governing_json(found: GoverningLaw) -> dict[str, object]:
    law = found.law
    return {
        "id": law.id,
        "severity": law.severity,
        "statement": law.statement,
        "owner": law.owner,
        **_place_json(law.place),
        "role": found.role,
        "tests": [{"test": test.id, **_place_json(test.place)} for test in found.tests],
        "commands": found.commands,
    }


def _explain_law(law: Law, manifest: Manifest, request: Request, tree: WorkTree) -> Explanation:
    no_report = _why_no_report(request, manifest, tree)
    facts = (
        collect_before_any_run(manifest, tree)
        if no_report
        else collect(request._replace(only_law=law.id))
    )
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


def _manifest(subject: str, request: Request, tree: WorkTree) -> Manifest:
    try:
        return manifest_of(request, tree, tree)
    except UnusableInput:
        if nearest(subject, all_rules()):  # a misspelled rule needs no manifest
            raise _unknown(subject, []) from None
        raise


def _unknown(subject: str, names: list[str]) -> UnusableInput:
    close = nearest(subject, [*all_rules(), *names[:_MOST_GUESSES]])
    return UnusableInput(
        f"{code(subject)} is not a law of the manifest, a rule or a file.",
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
