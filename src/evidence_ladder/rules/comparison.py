"""Which laws a change adds, removes and touches."""

from collections.abc import Iterable, Mapping

from evidence_ladder.model.change import Change
from evidence_ladder.model.findings import Finding
from evidence_ladder.model.law_pairs import earlier_laws, removed_laws
from evidence_ladder.model.laws import Manifest
from evidence_ladder.model.verdict import Comparison, LawResult
from evidence_ladder.rules.baseline import laws_with_other_tests
from evidence_ladder.rules.facts import Facts
from evidence_ladder.rules.registry import is_weakening


def compare(manifest: Manifest, change: Change) -> Comparison:
    earlier = earlier_laws(change.base_manifest, manifest)
    return Comparison(
        len(change.files) + len(change.deleted),
        tuple(law.id for law in manifest.laws if law.id not in earlier),
        tuple(law.id for law in removed_laws(change.base_manifest, manifest)),
    )


def touched_laws(
    facts: Facts,
    change: Change,
    comparison: Comparison,
    results: Mapping[str, LawResult],
    findings: Iterable[Finding],
) -> list[str]:
    """List the laws whose logic, tests or entry the change edits."""
    edited = {
        *comparison.laws_added,
        *(finding.law for finding in findings if is_weakening(finding.rule)),
    }
    edited.update(laws_with_other_tests(facts, results))
    for law, tests in facts.links.by_law.items():
        has_new_logic = any(function.is_logic for function in change.functions.get(law, ()))
        if has_new_logic or any(map(change.edits_test, tests)):
            edited.add(law)
    return [law.id for law in facts.manifest.laws if law.id in edited]
