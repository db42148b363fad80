import pytest

from evidence_ladder.rules.registry import all_rules
from tests.support.gate import case, day, junit, lcov


@pytest.fixture
def shop(project):
    project.write(
        "laws.yaml",
        f"""
        reports: {{junit: [j.xml], coverage: [lcov.info]}}
        laws:
          LAW-stock-kept:
            severity: S0
            files: [stock.py]
            telemetry: stock.lost
            tests: [tests/e2e]
            waivers: [{{evidence: L3, reason: No sandbox, owner: shop, until: {day(99)}}}]
        """,
    )
    project.write("stock.py", "f()\ng()\nh()  # count stock_lost here\n")
    project.write(
        "tests/test_stock.py",
        '''
        def test_takes():
            """LAW-stock-kept"""
            assert f()
        # TODO: cover LAW-stock-kept
        def test_stock_kept_on_refund():
            assert f()
        def test_typo():
            """LAW-stok-kept"""
            assert f()
        ''',
    )
    project.write("tests/support.py", "# LAW-stock-kept\ndef check():\n    assert f()")
    names = ("test_takes", "test_stock_kept_on_refund", "test_typo")
    project.write("j.xml", junit(*map(case, names), case("test_api", classname="tests.e2e.test_a")))
    project.write("lcov.info", lcov("stock.py", [1], [2], half=[3]))
    return project


def test_it_says_which_tests_are_linked_by_what_and_at_which_level_and_why(shop):
    tests = shop.cli("explain", "law-stock-kept", "--format", "json").json["tests"]
    assert [(one["linked_by"], one["level"], one["level_from"], one["line"]) for one in tests] == [
        ("selector", "L2", "folder", None),
        ("note", "L1", "default", 1),
    ]


def test_it_shows_the_near_misses(shop):
    misses = shop.cli("explain", "LAW-stock-kept", "--format", "json").json["near_misses"]
    assert {(one["file"], one["line"]): one["reason"][:16] for one in misses} == {
        ("tests/test_stock.py", 7): "it names `LAW-st",
        ("tests/test_stock.py", 4): "a passing mentio",
        ("tests/test_stock.py", 5): "it has the law's",
        ("tests/support.py", 1): "it is on no test",
        ("stock.py", 3): "it is in a comme",
    }


def test_the_text_has_each_piece_of_evidence_and_the_next_actions(shop):
    ran = shop.cli("explain", "LAW-stock-kept")
    wanted = [
        "L2 integration, required: met",
        "No sandbox",
        "never run: 2",
        "not taken: 3",
        "Next: Add",
    ]
    assert (ran.status, [words for words in wanted if words not in ran.out]) == (0, [])


@pytest.mark.parametrize("rule", all_rules())
def test_a_rule_is_explained_without_a_project(project, rule):
    document = project.cli("explain", rule.upper(), "--format", "json").json
    assert document["remedy"] in project.cli("explain", rule).out


def test_a_misspelling_gets_the_nearest_law_or_rule(shop):
    assert "Did you mean `LAW-stock-kept`?" in shop.cli("explain", "LAW-stock-kep").err
    (shop.root / "laws.yaml").unlink()
    assert "Did you mean `weak-test`?" in shop.cli("explain", "weak-tests").err
    assert "no manifest" in shop.cli("explain", "LAW-stock-kept").err


def test_with_no_report_it_shows_what_the_law_needs_but_a_named_report_must_be_there(shop):
    (shop.root / "j.xml").unlink()
    ran = shop.cli("explain", "LAW-stock-kept")
    wanted = [
        "before any test has run",
        "L1 unit, required: not-run",
        "100% is required",
        "Next: Add",
    ]
    assert (ran.status, [words for words in wanted if words not in ran.out]) == (0, [])
    assert shop.cli("explain", "LAW-stock-kept", "--junit", "j.xml").status == 2


def test_a_term_is_shown_with_its_type_and_where_it_is_observed(project):
    project.write("laws.yaml", "terms: {TERM-cent: {type: money, observation: ledger.amount}}")
    out = project.cli("explain", "TERM-cent").out
    assert ("Type: money" in out, "Observed in: ledger.amount" in out) == (True, True)
