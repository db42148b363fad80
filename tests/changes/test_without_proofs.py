"""What `check` alone makes of a change, on a real git history with real test runs."""

import textwrap

import pytest

from evidence_ladder.change.omitted import Omissions
from evidence_ladder.change.users import Users
from evidence_ladder.languages.source import source_file
from tests.changes.weakened.edits import Files
from tests.support.gate import case, junit

BASELINE = ("--baseline", "reports/base.json")
COLD = '    if quantity < 0:\n        raise ValueError("negativ")\n'
SPARE = "        stock = 0\n        stock += 2\n"
LEFT = "    left = stock - quantity\n"


def to_main(repo):
    repo.git("branch", "-f", "main", repo.commit())
    repo.test()
    repo.store_baseline()


def judged(repo, *flags):
    repo.test()
    return repo.judge(*flags)


def flip_a_test(repo):
    repo.edit("tests/test_stock.py", "(5, 2) == 3", "(5, 1) == 4")


@pytest.mark.slow
@pytest.mark.parametrize(("name", "level"), [("SLACK", "error"), ("UNUSED", "warning")])
def test_a_laws_code_includes_the_definitions_that_it_uses(repo, name, level):
    repo.write("src/limits.py", "SLACK = 0\nUNUSED = 0\n")
    repo.edit("src/stock.py", "def reserve", "from limits import SLACK as MORE\ndef reserve")
    repo.edit("src/stock.py", "> stock", "> stock + MORE")
    to_main(repo)
    repo.edit("src/limits.py", f"{name} = 0", f"{name} = -1")
    flip_a_test(repo)
    assert judged(repo).finding("test-weakened")["level"] == level


@pytest.mark.slow
@pytest.mark.parametrize(
    ("path", "level"), [("src/stock.py", "error"), ("src/label.py", "warning")]
)
def test_a_law_with_no_files_has_the_code_that_its_tests_import(repo, path, level):
    repo.edit("laws.yaml", "    files: [src/stock.py]\n", "")
    to_main(repo)
    repo.edit(path, "    return", "    print()\n    return")
    flip_a_test(repo)
    assert judged(repo).finding("test-weakened")["level"] == level


def test_a_test_that_ran_in_the_baseline_must_still_run_when_its_code_changes(repo):
    repo.write("reports/junit.xml", junit(case("test_refuses")))
    assert repo.judge(*BASELINE).findings("test-weakened") == []
    repo.edit("src/stock.py", "stock - quantity", "-quantity + stock")
    repo.write("reports/junit.xml", junit(case("test_refuses")))
    verdict = repo.judge(*BASELINE)
    assert "no longer runs" in verdict.finding("test-weakened", "error")["message"]
    assert verdict.findings("evidence-removed") == []


def test_an_edited_command_is_blamed_for_a_test_unless_the_baseline_lacks_that_too(repo):
    repo.write("reports/junit.xml", junit(case("test_refuses")))
    repo.store_baseline()
    repo.edit("src/stock.py", "stock - quantity", "-quantity + stock")
    repo.write("Makefile", "test:\n\tpytest -k refuses\n")
    repo.write("reports/junit.xml", junit(case("test_refuses")))
    assert "Makefile" in repo.judge().finding("test-weakened", "error")["message"]
    assert repo.judge(*BASELINE).findings("test-weakened") == []


@pytest.mark.parametrize(
    ("path", "text", "is_blamed"),
    [
        ("conftest.py", "def pytest_collection_modifyitems(items):\n    del items[0]\n", True),
        ("conftest.py", "def exclude(rows):\n    return filter(None, rows)\n", False),
        ("tests/helpers.py", "def select(rows, skip):\n    return rows[skip:]\n", False),
    ],
)
def test_only_a_hook_that_picks_tests_is_blamed_for_one_that_did_not_run(
    repo, path, text, is_blamed
):
    repo.edit("src/stock.py", "stock - quantity", "-quantity + stock")
    repo.write(path, text)
    repo.write("reports/junit.xml", junit(case("test_refuses")))
    assert bool(repo.judge().findings("test-weakened")) is is_blamed


def test_a_failing_test_may_not_be_given_the_value_that_it_got(repo):
    repo.edit("src/stock.py", "return left", "return left + 1")
    to_main(repo)
    repo.edit("tests/test_stock.py", "== 3", "== 4")
    assert judged(repo).finding("test-weakened")["level"] == "warning"
    assert repo.judge(*BASELINE).finding("test-weakened")["level"] == "error"


@pytest.mark.parametrize(
    ("old", "new", "is_owed"),
    [
        ('"negativ"', 'f"{quantity} is negative"', False),
        ('ValueError("neg', 'builtins.ValueError("neg', False),
        (COLD + LEFT, LEFT + COLD, False),
        ('ValueError("neg', 'KeyError("neg', True),
    ],
    ids=["reworded", "respelled", "moved", "another error"],
)
def test_an_author_answers_only_for_new_logic_where_no_test_runs(repo, old, new, is_owed):
    repo.edit("src/stock.py", LEFT, COLD + LEFT)
    to_main(repo)
    repo.edit("src/stock.py", old, new)
    assert bool(judged(repo).findings("uncovered-change")) is is_owed
    assert bool(repo.judge(*BASELINE).findings("uncovered-change")) is is_owed


@pytest.mark.parametrize(("gone", "is_owed"), [(SPARE, False), ("", True)])
def test_a_condition_that_moves_out_of_reach_is_owed_only_if_more_is_uncovered(repo, gone, is_owed):
    huge = f"    if quantity > 1000:\n{SPARE}        stock -= 1\n"
    repo.edit("src/stock.py", LEFT, huge + COLD + LEFT)
    to_main(repo)
    nested = textwrap.indent(COLD, "    ")
    repo.edit("src/stock.py", huge + COLD, huge.replace(gone, "") + nested)
    repo.test()
    assert bool(repo.judge(*BASELINE).findings("uncovered-change")) is is_owed


@pytest.mark.slow
def test_new_logic_in_an_s0_law_with_a_waived_violation_test_needs_a_test(repo):
    waiver = "{evidence: violation, reason: Not yet, owner: ann, until: 2099-01-01}"
    repo.edit("laws.yaml", "severity: S1", f"severity: S0\n    waivers: [{waiver}]")
    repo.edit("tests/test_stock.py", '"""LAW-stock"""\n    with', "with")
    to_main(repo)
    repo.edit("src/stock.py", "stock, quantity", "stock: int, quantity: int")
    assert judged(repo).findings("untested-change") == []
    repo.edit("src/stock.py", "left >= 0", "left > -1")
    assert "waived" in judged(repo).finding("untested-change", "error")["message"]
    repo.write(
        "tests/test_more.py", "import stock\ndef test_all():\n    assert not stock.reserve(1, 1)"
    )
    assert judged(repo).findings("untested-change") == []


@pytest.mark.parametrize("rule", ["untested-change", "test-weakened"])
def test_an_amendment_that_is_written_with_no_reports_accepts_these_errors(repo, rule):
    waiver = "{evidence: violation, reason: Not yet, owner: ann, until: 2099-01-01}"
    if rule == "untested-change":
        repo.edit("laws.yaml", "severity: S1", f"severity: S0\n    waivers: [{waiver}]")
        repo.edit("tests/test_stock.py", '"""LAW-stock"""\n    with', "with")
    repo.write(".github/CODEOWNERS", "* @ann")
    to_main(repo)
    repo.edit("src/stock.py", "left >= 0", "left > -1")
    if rule == "test-weakened":
        repo.write("pytest.ini", "[pytest]\naddopts = -k takes\n")
    assert judged(repo).finding(rule)["level"] == "error"
    repo.cli("amend", "LAW-stock", "--base", "main", "--reason", "Agreed")
    assert {finding["level"] for finding in repo.judge().findings(rule)} == {"warning"}


def test_a_law_with_a_new_id_keeps_its_baseline(repo):
    for path in "laws.yaml", "tests/test_stock.py":
        repo.edit(path, "LAW-stock", "LAW-shelf")
    repo.edit("src/stock.py", LEFT, COLD + LEFT)
    drops = judged(repo, *BASELINE).findings("coverage-drop")
    assert "LAW-shelf" in {finding["law"] for finding in drops}


@pytest.mark.slow
@pytest.mark.parametrize(("call", "findings"), [("checkout(1) == 4", 0), ("sign() == 1", 1)])
def test_a_new_test_answers_for_the_code_that_it_leads_to(repo, call, findings):
    shop = "from stock import reserve\ndef order(n):\n    return reserve(5, n)\n"
    repo.write(
        "src/shop.py", shop + "def checkout(n):\n    return order(n)\ndef sign():\n    return 1\n"
    )
    to_main(repo)
    repo.edit("src/stock.py", LEFT, COLD + LEFT)
    repo.write("tests/test_shop.py", f"from shop import *\ndef test_it():\n    assert {call}\n")
    assert len(judged(repo).findings("untested-change")) == findings


def test_a_new_file_of_stubs_needs_no_test(repo):
    repo.write(
        "src/ports.py", "from typing import Protocol\nclass A(Protocol):\n    def f(self): ...\n"
    )
    assert judged(repo).findings("untested-change") == []


@pytest.mark.parametrize(
    ("settings", "text", "path"),
    [
        (".coveragerc", "[run]\nomit = a.py, */gen/*", "src/gen/x.py"),
        ("pyproject.toml", "[tool.coverage.report]\nomit = ['src/gen/*']", "src/gen/x.py"),
        ("package.json", '{"jest": {"coveragePathIgnorePatterns": ["/gen/"]}}', "src/gen/x.js"),
        ("jest.config.js", "collectCoverageFrom: ['src/**', '!src/gen/**']", "src/gen/x.js"),
        ("vitest.config.ts", "exclude: ['**'], coverage: {exclude: ['gen/**']}", "gen/x.ts"),
        ("spec/spec_helper.rb", "  add_filter '/gen/'", "src/gen/x.rb"),
        ("pom.xml", "jacoco-maven-plugin<exclude>**/gen/*</exclude></plugin>", "a/gen/X.java"),
    ],
)  # fmt: skip
def test_the_files_that_coverage_settings_omit(settings, text, path):
    omitted = Omissions(Files({settings: text}))
    assert (omitted.include(path), omitted.include(path.replace("gen", "core"))) == (True, False)


def test_a_method_is_no_user_of_a_function_that_has_its_name():
    text = (
        "class Table:\n    def __getattr__(self, name): return 1\n"
        "def _warn(name): return 2\n"
        "def __getattr__(name): return _warn(name)\n"
    )
    chain = Users(source_file("table.py", text.encode())).chain("_warn")
    assert [target.name for target in chain] == ["_warn", "__getattr__"]
