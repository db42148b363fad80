"""Verdicts for the tests of whatever stores or shows one."""

from datetime import date

from hypothesis import strategies as st

from evidence_ladder.model.amendments import Amendment, AmendmentItem, AmendmentResult, Draft
from evidence_ladder.model.change_rules import EVIDENCE_REMOVED
from evidence_ladder.model.coverage import Tally
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.findings import Finding
from evidence_ladder.model.laws import DEFAULT_POLICY, Evidence, Need, Severity
from evidence_ladder.model.links import Status
from evidence_ladder.model.place import Place
from evidence_ladder.model.records import replace
from evidence_ladder.model.rule import Weight
from evidence_ladder.model.verdict import (
    Comparison,
    Decision,
    Edited,
    EditKind,
    EvidenceResult,
    LawResult,
    Proof,
    ProofKind,
    ProofStatus,
    Review,
    Shift,
    Signal,
    TestCounts,
    Uncovered,
    Verdict,
    Waiver,
)

TODAY = date(2026, 12, 25)
COMMIT = "4f0c9a1be27d35c86a0f41d9b7e3c2a85d6e1f70"
BASE = "91b7d02c6e4a8f3517c0de9a2b64f8e1a3c5d7b9"
HOSTILE = "a|b <img> @team ::error::x #12"

_SYNTAX = (
    *"`|\\*_~[]()<>&#@$:!-+=.\"' \n\r\t\0\x1b\u2028\u202e\xa0a1é",
    *("```", "::error::", "##[", "<!--", "-->", "<img src=x>", "</details>", "</script>", "&lt;"),
    *("@team", "#12", "GH-1", "https://a.example", "www.a.example", "a@b.example", ":x:", "1. "),
    *("[a](b)", "[^1]", "---", "    ", "\n\n", "[ ] ", "{{ 1 }}"),
)
hostile_texts = st.lists(st.sampled_from(_SYNTAX) | st.text(max_size=2), max_size=10).map("".join)


def law(id="LAW-a", severity="S0", *, covered=(10, 10), statuses=None, **fields):
    """Every piece of evidence is met, but for `statuses`, such as `{"L2": "missing"}`."""
    bar = DEFAULT_POLICY[Severity(severity)]
    evidence = {}
    for kind, need in bar.needs.items():
        status = Status((statuses or {}).get(kind, "met"))
        if kind is Evidence.L4:
            signal = Signal.WIRED if status is Status.MET else None
            evidence[kind] = EvidenceResult(need, status, signal=signal)
        else:
            tests = () if status is Status.MISSING else (f"tests.test_law::test_{kind.lower()}",)
            evidence[kind] = EvidenceResult(need, status, tests)
    evidence[Evidence.COVERAGE] = _coverage(bar.coverage, covered)
    tests = {test: result.status for result in evidence.values() for test in result.tests}
    file, line = fields.pop("place", Place("laws.yaml", 8))
    fields = {"statement": None, "owner": None, "tests": tests, "waivers": (), **fields}
    return LawResult(
        id=id, severity=Severity(severity), evidence=evidence, file=file, line=line, **fields
    )


def _coverage(threshold, covered):
    need = Need.REQUIRED if threshold else Need.OPTIONAL
    if covered is None:
        return EvidenceResult(need, Status.UNMEASURED, threshold=threshold)
    tally = Tally(covered[1], covered[0])
    status = Status.MET if tally.reaches(threshold) else Status.BELOW
    uncovered = (Uncovered("src/shop/stock.py", "21-22", "19"),) if tally.missed else ()
    return EvidenceResult(need, status, threshold=threshold, tally=tally, uncovered=uncovered)


def finding(rule="evidence-gap", weight="error", message="It is wrong.", next="Mend it.", **fields):
    file, line = fields.pop("place", None) or (None, None)
    fields = {"law": None, "detail": None, "file": file, "line": line, **fields}
    return Finding(rule, Weight(weight), message=message, next=next, **fields)


def verdict(*laws, findings=(), **fields):
    """It fails if a finding is an error."""
    failed = any(each.weight is Weight.ERROR for each in findings)
    fields = {"commit": COMMIT, "tests": TestCounts(12, 11, skipped=1), **fields}
    decision = Decision.FAIL if failed else Decision.PASS
    return Verdict(decision=decision, date=TODAY, laws=laws, findings=tuple(findings), **fields)


def error_verdict(message="`junit.xml` is cut off.", next="Run the tests again."):
    findings = UnusableInput(message, next, Place("junit.xml")).findings
    return Verdict(decision=Decision.ERROR, date=TODAY, commit=COMMIT, laws=(), findings=findings)


def large_verdict(laws, gaps):
    """The last `gaps` laws each lack an integration test."""
    ids = [f"LAW-number-{number}" for number in range(laws)]
    lacking = ids[laws - gaps :]
    return verdict(
        *(law(id, owner=f"team-{len(id)}") for id in ids[: laws - gaps]),
        *(law(id, statuses={"L2": "missing"}) for id in lacking),
        findings=[finding(message=f"{id} has no L2 test.", law=id) for id in lacking],
    )


def full_verdict(text=None):
    """One with something in every field. `text` replaces each string that a user could choose."""

    def say(usual):
        return usual if text is None else text

    stock, price = say("LAW-stock-non-negative"), "LAW-price-in-cents"
    place = Place(say("laws.yaml"), 8)
    first = law(
        stock,
        covered=(16, 18),
        statuses={"L2": "missing", "L3": "missing"},
        place=place,
        statement=say("Stock is never below zero"),
        owner=say("shop/inventory"),
        touched=True,
        review=Review(
            Severity.S0,
            say("Stock is never negative"),
            say("shop/inventory"),
            (Edited(say("reserve"), EditKind.CHANGED, say("src/shop/stock.py"), 19),),
            (Edited(say("test_refuses"), EditKind.DELETED, say("tests/test_stock.py"), None),),
        ),
        proofs={
            ProofKind.REACH: Proof(ProofStatus.PROVEN, say("2 of 2 tests reach its code")),
            ProofKind.MUTANTS: Proof(ProofStatus.REFUTED, say("11 of 12 mutants killed")),
        },
    )
    test = say("tests.test_stock::test_reserve")
    first = replace(
        first,
        tests={test: Status.MET},
        evidence={
            **first.evidence,
            Evidence.L1: EvidenceResult(Need.REQUIRED, Status.MET, (test,), say("by its name")),
            Evidence.VIOLATION: EvidenceResult(Need.REQUIRED, Status.MET, (test,)),
            Evidence.COVERAGE: replace(
                first.evidence[Evidence.COVERAGE],
                uncovered=(Uncovered(say("src/shop/stock.py"), say("21-22"), say("19")),),
            ),
        },
    )
    waiver = Waiver(Evidence.L2, say("Sandbox is down"), say("shop/pay"), date(2027, 1, 31), *place)
    item = AmendmentItem(say("Changes `reserve`."), say("code:stock.py::reserve"), "0" * 32)
    draft = Amendment(version=1, law=stock, date=date(2027, 1, 2), reason="Why", items=(item,))
    findings = [
        (
            "evidence-gap",
            "error",
            f"{stock} has no L2 test.",
            "Add `tests/integration/a.py`.",
            None,
        ),
        ("evidence-gap", "error", f"{stock} is 88.8% covered.", "Cover lines 21-22.", None),
        ("gate-weakened", "warning", f"{price} has a new waiver.", "Have it reviewed.", None),
        ("mutant-survived", "warning", "A mutant lives.", "Test the edge.", "-a > b\n+a >= b"),
        ("evidence-gap", "note", f"{stock} has no L3 test.", "Inject a failure.", None),
    ]
    return verdict(
        law("TERM-product", "S2", covered=None, statuses={"L2": "missing", "L3": "missing"}),
        law(price, statuses={"L2": "waived"}, owner="shop/pay", waivers=(waiver,)),
        first,
        findings=[
            finding(rule, weight, say(why), say(next), place=place, law=stock, detail=d and say(d))
            for rule, weight, why, next, d in findings
        ],
        commit=say(COMMIT),
        base=say(BASE),
        coverage=Tally(80, 71, 12, 9),
        not_checked=(EVIDENCE_REMOVED.not_checked(say("the baseline lists no tests")),),
        change=Comparison(
            3,
            ("TERM-product",),
            (say("LAW-old"),),
            (price,),
            (stock,),
            (Shift(None, 85.0, 86.9), Shift(stock, 100.0, 88.8)),
        ),
        missed={say("src/shop/stock.py"): 2},
        amendments=(
            AmendmentResult(
                say(".amendments/LAW-price-in-cents/1.yaml"),
                say(price),
                say("Agreed with finance"),
                (say("@shop/pay"),),
                (say("Adds a waiver."),),
                say("`price` changed after it was written."),
            ),
        ),
        drafts=(Draft(say(".amendments/LAW-stock-non-negative/2.yaml"), draft),),
    )
