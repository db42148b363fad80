from datetime import date

import pytest

from evidence_ladder.model.laws import (
    ANY_DROP,
    DEFAULT_POLICY,
    Evidence,
    Level,
    Need,
    Severity,
)
from evidence_ladder.model.place import Place
from evidence_ladder.model.rule import Weight
from evidence_ladder.rules.maintenance import WEAK_TEST
from tests.support.manifests import ONE_LAW, error, errors, load


def law(fields):
    return load(f"laws:\n  LAW-a: {{severity: S0, {fields}}}").laws[0]


def test_a_law_has_its_id_severity_and_line():
    (only,) = load("# The shop\nlaws:\n  LAW-a:\n    severity: S0").laws
    assert (only.id, only.severity, only.place) == ("LAW-a", Severity.S0, Place("laws.yaml", 3))
    assert only.bar == DEFAULT_POLICY[Severity.S0]


@pytest.mark.parametrize("spelling", ["S2", "s2", "2", '"2"'])
def test_a_severity_has_three_spellings(spelling):
    assert load(f"laws: {{LAW-a: {{severity: {spelling}}}}}").laws[0].severity is Severity.S2


def test_a_term_is_s1_unless_it_says_otherwise():
    laws = load(ONE_LAW + "terms: {TERM-a: , TERM-b: {severity: 3}}").laws
    assert [one.severity for one in laws[1:]] == [Severity.S1, Severity.S3]


def test_a_law_names_its_terms_as_they_are_defined():
    manifest = load("laws: {LAW-a: {severity: 1, terms: [term-Cart]}}\nterms: {TERM-cart: }")
    assert manifest.laws[0].terms == ("TERM-cart",)


def test_files_are_globs_symbols_and_exclusions():
    files = law(r"files: [./src/a.py::Cart.add, 'src\orders\**', '!**/types.ts', lib/]").files
    assert list(map(str, files)) == ["src/a.py::Cart.add", "src/orders/**", "!**/types.ts", "lib"]


def test_tests_are_a_list_or_stand_under_a_level():
    assert [(s.text, s.level) for s in law("tests: [t/a.py]").tests] == [("t/a.py", None)]
    tests = law(r"tests: {l2: [t/api], violation: 'App\CartTest::test_*'}").tests
    assert [(s.text, s.level, s.violation) for s in tests] == [
        ("t/api", Level.L2, False),
        (r"App\CartTest::test_*", None, True),
    ]


def test_a_waiver_has_four_fields():
    (waiver,) = law("waivers: [{evidence: l2, reason: Down, owner: me, until: 2027-01-31}]").waivers
    assert (waiver.evidence, waiver.reason, waiver.owner, waiver.until) == (
        Evidence.L2,
        "Down",
        "me",
        date(2027, 1, 31),
    )


def test_an_equivalent_mutant_has_an_id_and_a_reason():
    (mutant,) = law("equivalent_mutants: [{id: 0123, reason: Same}]").equivalent_mutants
    assert mutant[:2] == ("0123", "Same")


def test_policy_overrides_single_cells():
    manifest = load(ONE_LAW + "policy: {S1: {L2: required, coverage: 99.5}, overall: 80%}")
    default = DEFAULT_POLICY[Severity.S1]
    assert manifest.laws[0].bar[:2] == ({**default.needs, Evidence.L2: Need.REQUIRED}, 99.5)
    assert (manifest.policy[Severity.S0], manifest.overall) == (DEFAULT_POLICY[Severity.S0], 80)


def test_a_threshold_of_zero_is_an_override_too():
    assert load(ONE_LAW + "policy: {S1: {coverage: 0}}").laws[0].bar.coverage == 0


def test_off_no_and_yes_are_words():
    manifest = load("laws: {LAW-a: {severity: 1, owner: no}}\nrules: {weak-test: off}")
    assert (manifest.laws[0].owner, manifest.weight(WEAK_TEST)) == ("no", Weight.OFF)


def test_a_junit_pattern_may_state_a_level_and_lie_outside_the_root():
    manifest = load(ONE_LAW + "reports: {junit: [L2=../out/*.xml], coverage: cov.xml}")
    assert manifest.junit[0][:2] == ("../out/*.xml", Level.L2)
    assert manifest.coverage[0].glob == "cov.xml"


def test_a_suite_has_a_runner_or_a_command():
    manifest = load(
        ONE_LAW + "timing_history: ci/times.json\nsuites:\n"
        "  web: {runner: vitest, directory: web/, paths: [web/src], args: [-t, 3], safe: true}\n"
        '  db: {run: "./db.sh {junit}", level: L2, timeout: 900}'
    )
    web, db = manifest.suites
    assert (web.runner, web.directory, web.paths) == ("vitest", "web", ("web/src",))
    assert (web.args, web.safe) == (("-t", "3"), True)
    assert (db.run, db.level, db.timeout, db.safe) == ("./db.sh {junit}", Level.L2, 900, None)
    assert manifest.timing_history == "ci/times.json"


def test_a_severity_map_is_read_as_it_is():
    first, term = load("""
        LAW-cart-total:
          severity: 0  # S0
          files:
            - src/cart.py
          description: "合計は負にならない"
        TERM-cart: {}
    """).laws
    assert (first.severity, first.statement) == (Severity.S0, "合計は負にならない")
    assert (first.files[0].glob, term.severity) == ("src/cart.py", Severity.S1)


def test_every_error_is_reported_at_once_from_the_top():
    """Each fault of a manifest has its line and its fix."""
    found = errors("""
        polcy: {}
        laws:
          LAW-a:
            severity: high
            fils: [a.py]
          law-A: {severity: S1}
          LAW-b: {statement: No severity}
        rules: {weak-tests: off}
    """)
    assert [one.place.line for one in found] == [1, 4, 5, 6, 7, 8]
    fixes = ["`policy`?", "`S1`?", "`files`?", "Merge", "`severity: S1`", "`weak-test`?"]
    assert [fix for fix, one in zip(fixes, found, strict=True) if fix not in one.next] == []


@pytest.mark.parametrize("text", ["", "# soon\n", "laws:", "laws: {}", "version: 1"])
def test_a_manifest_with_no_law_is_refused(text):
    """With no law, everything would pass."""
    assert "holds no law" in error(text)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("laws: {LAW-a: {severity: S4}}", "cannot be `S4`"),
        ("laws: {LAW-a: {severity: SO}}", "Did you mean `S0`?"),
        ("laws: {LAW-a: {severity: true}}", "cannot be `true`"),
        ("laws: {LAW-a: {severity: 1, severity: 3}}", "Duplicate key `severity`"),
        ("laws: {LAW-a: {severty: 1}}", "Did you mean `severity`?"),
        ("laws: {LAW-a: {severity:S1}}", "Put a space after the colon"),
        ("laws: {LAW-a: {severity: 1, statement: One, or two}}", "quote text that holds a comma"),
        ("laws: {LAW-a: S1}", "Write `LAW-a: {severity: S1}`"),
        ("laws: {stock: {severity: 1}}", "`stock` is not an id"),
        ("laws: [LAW-a]", "must be a mapping, but is a list"),
        ("laws: {LAW-a-b: {severity: 1}, LAW-ab: {severity: 1}}", "cannot tell LAW-ab from"),
        ("laws: {LAW-a: {severity: 1, files: [../x.py]}}", "outside the root"),
        ("laws: {LAW-a: {severity: 1, files: ['!x.py']}}", "only excludes"),
        ("laws: {LAW-a: {severity: 1, files: ['x.py::']}}", "names no symbol"),
        ("laws: {LAW-a: {severity: 1, tests: {L4: [x]}}}", "name a `telemetry` signal"),
        ("laws: {LAW-a: {severity: 1, waivers: [{evidence: L1}]}}", "no `reason` and no `owner`"),
        ("laws: {LAW-a: {severity: 1, equivalent_mutants: [{id: x}]}}", "`id` and a `reason`"),
        (ONE_LAW + "terms: {law-a: }", "Duplicate id law-a: it is also at laws.yaml:1"),
        (ONE_LAW + "LAW-b: {severity: 1}", "Indent it under `laws`"),
        (ONE_LAW + "version: 2", "upgrade evidence-ladder"),
        (ONE_LAW + "prototype-branches: [x]", "Did you mean `prototype_branches`?"),
        (ONE_LAW + "policy: {S0: {coverage: 101}}", "from 0 to 100"),
        (ONE_LAW + "policy: {overall: .nan}", "from 0 to 100"),
        (ONE_LAW + "policy: {S0: {L2: requierd}}", "Did you mean `required`?"),
        (ONE_LAW + "rules: {unusable-input: off}", "always exit 2"),
        (ONE_LAW + "rules: {weak-test: false}", "Use one of: error, warning, off"),
        (ONE_LAW + "reports: {coverage: [L2=cov.xml]}", "Only a JUnit pattern takes a level"),
        (ONE_LAW + "suites: {a: {}}", "either `runner` or `run`"),
        (ONE_LAW + "suites: {a: {runner: go, safe: yes}}", "true or false"),
        (ONE_LAW + "suites: {../a: {runner: go}}", "cannot name a suite"),
        (ONE_LAW + "timing_history: /etc/times", "outside the root"),
    ],
)
def test_one_slip_is_one_error_with_its_fix(text, said):
    assert said in error(text)


@pytest.mark.parametrize("day", ["2027-02-30", "31/01/2027", "2027-W04-1", "soon"])
def test_a_waiver_ends_on_a_day_that_exists(day):
    waiver = f"{{evidence: L1, reason: Why, owner: me, until: {day}}}"
    assert "YYYY-MM-DD" in error(f"laws: {{LAW-a: {{severity: 1, waivers: [{waiver}]}}}}")


def test_a_flood_of_errors_is_cut_short():
    found = errors(ONE_LAW + "".join(f"key{number}: 1\n" for number in range(600)))
    assert (len(found), found[-1].message) == (501, "Reading stopped after 500 errors.")


def test_no_drop_is_allowed_by_default_where_coverage_is_asked():
    manifest = load(ONE_LAW + "policy: {S1: {coverage: 0}, S2: {coverage: 50}}")
    assert (manifest.changed, manifest.allowed_drop) == (None, 0)
    assert [bar.allowed_drop for bar in manifest.policy.values()] == [0, ANY_DROP, 0, ANY_DROP]


def test_a_stated_drop_and_floor_hold():
    manifest = load(ONE_LAW + "policy: {changed: 80, drop: Any, S1: {drop: 0.5}, S3: {drop: 0}}")
    assert (manifest.changed, manifest.allowed_drop) == (80, ANY_DROP)
    assert [bar.allowed_drop for bar in manifest.policy.values()] == [0, 0.5, ANY_DROP, 0]


def test_a_term_has_a_type_an_observation_and_a_list_of_signals():
    (term,) = load("terms: {TERM-a: {type: Entity, observation: A row, telemetry: [a, b.*]}}").laws
    assert (term.type, term.observation, term.signals) == ("Entity", ("A row",), ("a", "b.*"))
