import pytest

from tests.support.gate import case, day, judge, lcov

KINDS = ["L1", "violation", "L2", "L3", "L4", "coverage"]
MUST, SHOULD, MAY = "required", "recommended", "optional"
UNIT = case("test_law_stock")


def law(severity="S1", more="", top=""):
    return f"laws:\n  LAW-stock: {{severity: {severity}, {more}}}\n{top}"


def waived(evidence, days):
    return f"waivers: [{{evidence: {evidence}, reason: Later, owner: shop, until: {day(days)}}}]"


@pytest.mark.parametrize(
    ("severity", "needs"),
    [
        ("S0", [MUST, MUST, MUST, SHOULD, MUST, MUST]),
        ("S1", [MUST, SHOULD, SHOULD, MAY, SHOULD, MUST]),
        ("S2", [MAY, MAY, MAY, MAY, SHOULD, MAY]),
        ("S3", [MAY] * 6),
    ],
)
def test_severity_decides_what_is_an_error_and_what_a_note(project, severity, needs):
    """A law with no evidence at all."""
    project.write("stock.py", "x = f()")
    verdict = judge(project, law(severity, "files: [stock.py]"))
    assert {kind: one["need"] for kind, one in verdict.law()["evidence"].items()} == dict(
        zip(KINDS, needs, strict=True)
    )
    levels = [finding["level"] for finding in verdict.findings("evidence-gap")]
    assert levels == ["error"] * needs.count(MUST) + ["note"] * needs.count(SHOULD)
    assert (verdict.json["gaps"], verdict.status) == (needs.count(MUST), MUST in needs)


def test_a_term_is_judged_as_an_s1_law(project):
    verdict = judge(project, law("S3", top="terms: {TERM-sku: {}}"))
    assert (verdict.law("TERM-sku")["severity"], verdict.law("TERM-sku")["status"]) == ("S1", "gap")


def test_policy_overrides_single_cells(project):
    verdict = judge(project, law(top="policy: {S1: {L1: optional, L3: required}}"))
    assert [verdict.evidence(kind)["need"] for kind in KINDS[:4]] == [MAY, SHOULD, SHOULD, MUST]


@pytest.mark.parametrize(
    ("outcomes", "status"),
    [
        (["passed", "failed"], "failed"),
        (["skipped", "flaky", "passed"], "met"),
        (["skipped", "flaky"], "flaky"),
    ],
)
def test_of_several_statuses_the_first_holds(project, outcomes, status):
    cases = [case(f"test_law_stock_{outcome}", outcome) for outcome in outcomes]
    assert judge(project, law(), *cases).stands("L1") == status


def test_for_s2_a_unit_test_and_telemetry_stand_in_for_each_other(project):
    assert judge(project, law("S2"), UNIT).stands("L4") == "met"
    assert judge(project, law("S1"), UNIT).stands("L4") == "missing"
    project.write("app.py", 'count("sold")')
    strict = law("S2", "telemetry: sold", "policy: {S2: {L1: required}}")
    assert judge(project, strict).status == 0
    assert judge(project, strict, case("test_law_stock", "failed")).stands("L1") == "failed"


@pytest.mark.parametrize(
    ("days", "status", "warning"),
    [
        (15, "waived", None),
        (14, "waived", "in 14 days"),
        (0, "waived", "today"),
        (-1, "gap", "expired"),
    ],
)
def test_a_waiver_holds_through_its_last_day(project, days, status, warning):
    verdict = judge(project, law(more=waived("L1", days)))
    assert (verdict.law()["status"], verdict.status) == (status, status == "gap")
    warnings = [warning in one["message"] for one in verdict.findings("waiver-expiring")]
    assert warnings == [True] * bool(warning)


def test_a_waiver_never_covers_a_failure_and_is_reported_once_it_is_not_needed(project):
    laws = law(more=waived("L1", 90))
    assert judge(project, laws, case("test_law_stock", "failed")).stands("L1") == "failed"
    assert "no longer needed" in judge(project, laws, UNIT).finding("waiver-expiring")["message"]


@pytest.mark.parametrize(("setting", "status"), [("error", 1), ("warning", 0), ("off", 0)])
def test_rules_set_a_findings_level(project, setting, status):
    verdict = judge(project, law(top=f"rules: {{no-files: {setting}}}"), UNIT)
    assert [one["level"] for one in verdict.findings("no-files")] == [setting] * (setting != "off")
    assert verdict.status == status


@pytest.mark.parametrize(
    ("path", "text", "status"),
    [
        ("app.py", 'Counter("law.stock.violated_total")', "met"),
        ("app.go", 'Name: "law_stock_violated",', "met"),
        ("app.py", "self.law_stock_violated_total.inc()", "met"),
        ("app.py", "# law.stock.violated_total", "missing"),
        ("app.py", '"""law.stock.violated_total"""', "missing"),
        ("app.ts", "/* law.stock.violated_total */", "missing"),
        ("app.py", 'Counter("law.stock.violated_twice_total")', "missing"),
        ("app.py", 'Counter("by.law.stock.violated_total")', "missing"),
        ("tests/support.py", 'Counter("law.stock.violated_total")', "missing"),
        ("README.md", "law.stock.violated_total", "missing"),
    ],
)
def test_telemetry_is_wired_only_where_the_code_has_its_name(project, path, text, status):
    project.write(path, text)
    assert judge(project, law(more="telemetry: law.stock.violated_total")).stands("L4") == status


def test_the_floor_is_for_the_whole_project_and_needs_a_report(project):
    for path in ("a.py", "old/b.py"):
        project.write(path, "f()\n" * 4)
    laws = law("S3", top="policy: {overall: 75}\n")
    report = lcov("a.py", [1, 2, 3], [4]) + lcov("old/b.py", [1], [2, 3, 4])
    assert (
        "`old/b.py` (3)" in judge(project, laws, coverage=report).finding("coverage-floor")["next"]
    )
    assert judge(project, laws + "legacy: [old]", coverage=report).status == 0
    assert "not measured" in judge(project, laws).finding("coverage-floor")["message"]


def test_a_signal_in_a_linked_test_is_not_wired_whatever_its_file_is_called(project):
    project.write("qa/check_a.py", 'def test_law_a():\n    assert f("a.violated")\n')
    laws = "laws: {LAW-a: {severity: S1, telemetry: a.violated}}"
    assert (
        judge(project, laws, case("test_law_a", classname="qa.check_a")).stands("L4") == "missing"
    )
