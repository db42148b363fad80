"""What `check` makes of stored proofs."""

import sys
from datetime import timedelta

import pytest

from evidence_ladder.collect.facts import collect
from evidence_ladder.collect.proofs import Bases
from evidence_ladder.model.laws import ReportPattern
from evidence_ladder.model.proofs import Basis, Incomplete, LawProof, ProofFinding, ProofResult
from evidence_ladder.model.records import replace
from evidence_ladder.model.request import Request
from evidence_ladder.model.verdict import ProofKind
from evidence_ladder.repo.clock import today
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.store.proofs import save_proofs
from tests.support import gate
from tests.support.gate import case, junit

LAWS = """
laws:
  LAW-a: {severity: S3, files: [a.py, rates.tpl], telemetry: a.violated}
  LAW-b: {severity: S3}
"""
PROVEN = ProofResult("all is well")
REFUTED = ProofResult("not so", (ProofFinding.at("It is wrong.", "Fix it."),))
UNKNOWN = ProofResult("cut short", incomplete=Incomplete("time ran out", "Give it more."))


@pytest.fixture(autouse=True)
def _shop(project):
    project.write("laws.yaml", LAWS)
    project.write("a.py", "NAME = 'a.violated'\ncount(NAME)\n")
    project.write("rates.tpl", "1\n")
    project.write("junit.xml", junit(case("test_law_a"), case("test_other")))


def store(project, kind, result=PROVEN, age=0, base=None):
    tree, kind = WorkTree(project.root), ProofKind(kind)
    facts = collect(Request(project.root, junit=(ReportPattern("junit.xml"),)))
    law = facts.manifest.laws[0]
    proof = LawProof.of(law.id, result, Basis("", "", "", ""), today() - timedelta(days=age), base)
    basis = Bases(tree, facts.manifest).of(proof, kind, law, (), facts.links.by_law[law.id])
    proof = replace(proof, basis=basis)
    save_proofs(tree, kind, [proof], [law.id])


def check(project, rules="", *flags):
    project.write("laws.yaml", project.read("laws.yaml").partition("rules:")[0])
    project.write("laws.yaml", project.read("laws.yaml") + f"rules: {{{rules}}}\n")
    return gate.check(project, "--junit", "junit.xml", *flags)


@pytest.mark.parametrize(
    ("result", "weight", "status", "findings"),
    [
        (PROVEN, "error", "proven", []),
        (ProofResult.nothing_to_prove("none"), "error", "exempt", []),
        (REFUTED, "warning", "refuted", [("off-target", "warning")]),
        (REFUTED, "error", "refuted", [("off-target", "error")]),
        (REFUTED, "off", "refuted", []),
        (UNKNOWN, "warning", "unknown", []),
        (UNKNOWN, "error", "unknown", [("stale-proof", "error")]),
    ],
)
def test_a_fresh_proof_is_shown_and_weighed_by_its_rule(project, result, weight, status, findings):
    store(project, "reach", result)
    verdict = check(project, f"off-target: {weight}")
    assert verdict.law()["proofs"] == {"reach": {"status": status, "summary": result.summary}}
    said = [(one["rule"], one["level"]) for one in verdict.json["findings"]]
    assert [one for one in said if one[1] != "note"] == findings
    assert ("time ran out" in verdict.not_checked("off-target")) == (result is UNKNOWN)


@pytest.mark.parametrize(
    ("kind", "file", "old", "new", "reason"),
    [
        ("mutants", "a.py", "NAME", "OTHER", "the sources have changed"),
        ("mutants", "rates.tpl", "1", "2", "the sources have changed"),
        ("reach", "laws.yaml", "a.py, ", "", "`files` have changed"),
        ("reach", "junit.xml", "test_other", "test_law_a_too", "tests that ran has changed"),
        ("reach", "laws.yaml", "S3, files", "S3, tests: [x], files", "tests that ran has changed"),
        ("telemetry", "laws.yaml", "a.violated", "a.broken", "`telemetry` has changed"),
    ],
)
def test_a_proof_goes_stale_with_what_it_rests_on(project, kind, file, old, new, reason):
    store(project, kind)
    project.edit(file, old, new)
    verdict = check(project)
    assert verdict.law()["proofs"] == {}
    assert reason in verdict.finding("stale-proof", "warning")["message"]
    assert f"evidence-ladder prove {kind}" in verdict.finding("stale-proof")["next"]
    assert not check(project, "stale-proof: off").findings("stale-proof")


def test_docs_and_statements_leave_a_proof_fresh(project):
    store(project, "mutants")
    project.write("README.md", "New")
    project.edit("laws.yaml", "S3, files", "S3, statement: It holds, files")
    assert check(project).law()["proofs"]["mutants"]["status"] == "proven"


@pytest.mark.parametrize(("age", "signal"), [(7, "live"), (8, "wired"), (-2, "wired")])
def test_a_signal_is_live_for_a_week(project, age, signal):
    store(project, "telemetry", age=age)
    assert check(project).evidence("L4")["signal"] == signal


@pytest.mark.parametrize("rule", ["off-target", "mutant-survived", "silent-signal"])
def test_a_rule_that_is_an_error_needs_its_proof(project, rule):
    """Whatever `stale-proof` is set to."""
    verdict = check(project, f"{rule}: error, stale-proof: off")
    assert verdict.status == 1
    assert verdict.finding("stale-proof", "error")["message"].endswith("proof of LAW-a.")


def test_red_is_needed_only_where_the_change_touches_the_code(project):
    assert check(project, "never-red: error").not_checked("never-red") == "no base"
    base = project.commit()
    flags = ("never-red: error", "--base", "main")
    store(project, "red", ProofResult.nothing_to_prove("left alone"), base=base)
    project.write("other.py", "X = 1\n")
    assert not check(project, *flags).findings("stale-proof")
    project.write("a.py", "NAME = 'b'\n")
    assert check(project, *flags).finding("stale-proof", "error")
    store(project, "red", base=base)
    assert not check(project, *flags).findings("stale-proof")
    store(project, "red", base="0" * 40)
    assert "another base" in check(project, *flags).finding("stale-proof", "error")["message"]


@pytest.mark.parametrize("kind", ["reach", "red", "mutants"])
def test_a_proof_of_an_earlier_change_is_no_warning_unless_its_law_is_touched(project, kind):
    check(project)
    base = project.commit()
    store(project, kind, base=base)
    project.write("other.py", "X = 1\n")
    assert not check(project, "", "--base", "main").findings("stale-proof")
    project.write("a.py", "NAME = 'b'\n")
    assert check(project, "", "--base", "main").finding("stale-proof", "warning")


def test_mutants_of_a_change_do_not_stand_for_all_the_code(project):
    store(project, "mutants", base="0" * 40)
    verdict = check(project, "mutant-survived: error")
    assert "only the lines of a change" in verdict.not_checked("mutant-survived")


def test_a_change_cannot_clear_an_error_by_calling_its_mutant_equivalent(project):
    base = project.commit()
    excuse = "S3, equivalent_mutants: [{id: boundary-aaaaaaaa, reason: Same}], files"
    project.edit("laws.yaml", "S3, files", excuse)
    survivor = ProofFinding("It survived.", "Kill it.", mutant="boundary-aaaaaaaa")
    store(project, "mutants", ProofResult("0 of 1", (survivor,)), base=base)
    assert check(project, "mutant-survived: error", "--base", "main").finding(
        "mutant-survived", "error"
    )
    assert not check(project, "", "--base", "main").findings("mutant-survived")


def test_a_damaged_file_is_no_proof(project):
    project.write(".evidence-ladder/proofs/reach.json", '{"version": 1, "pro')
    assert "reach.json" in check(project).finding("stale-proof", "warning")["message"]
    assert check(project, "off-target: error").status == 1


def test_a_check_without_proofs_imports_nothing_of_them(project):
    words = ("-X", "importtime", "-m", "evidence_ladder", "check", "--junit", "junit.xml")
    ran = project.run(sys.executable, *words)
    assert (ran.status, "evidence_ladder.rules.verdict" in ran.err) == (0, True)
    assert "collect.proofs" not in ran.err
    assert "store.proofs" not in ran.err
    assert ".prove" not in ran.err
