"""`test-weakened` in a verdict, from a real git history."""

import pytest

from tests.support.docs import blocks
from tests.support.gate import case, junit

TAKES = 'def test_takes():\n    """LAW-stock"""\n    assert reserve(5, 2) == 3\n'
BASELINE = ("--baseline", "reports/base.json")


def edit_code(repo):
    repo.edit("src/stock.py", "stock - quantity", "int(stock - quantity)")


def delete_test(repo):
    repo.edit("tests/test_stock.py", TAKES, "")
    report(repo, case("test_refuses"))


def report(repo, *cases):
    repo.write("reports/junit.xml", junit(*cases))


def in_the_base(repo, *edit):
    repo.edit(*edit)
    repo.git("branch", "-f", "main", repo.commit())


def test_a_test_deleted_with_an_edit_of_its_code_is_an_error_until_accepted(repo):
    edit_code(repo)
    delete_test(repo)
    verdict = repo.judge(*BASELINE)
    finding = verdict.finding("test-weakened", "error")
    assert "`test_takes` is deleted" in finding["message"]
    assert "- assert reserve(5, 2) == 3" in finding["detail"]
    assert (verdict.rules("error"), verdict.law()["touched"]) == ({"test-weakened"}, True)
    assert verdict.findings("evidence-removed") == []
    accepted = repo.judge("--accept-weakening")
    assert (accepted.status, accepted.finding("test-weakened")["level"]) == (0, "warning")


def test_the_finding_reads_as_the_docs_show_it(repo):
    more = "def test_reserves():\n    'LAW-stock'\n    assert reserve(9, 1) == 8\n"
    lost = "    assert reserve(5, 1) == 4\n"
    in_the_base(repo, "tests/test_stock.py", TAKES, more + lost)
    report(repo, case("test_reserves"), case("test_refuses"))
    edit_code(repo)
    repo.edit("tests/test_stock.py", lost, "")
    finding = repo.judge().finding("test-weakened")
    (shown,) = blocks("docs/pull-requests.md", "text")
    assert f"{finding['message']}\n{finding['detail']}" == shown.strip()


def test_it_is_a_warning_with_no_edit_of_code_or_for_an_s2_law(repo):
    delete_test(repo)
    assert repo.judge().finding("test-weakened")["level"] == "warning"
    repo.git("restore", "tests")
    in_the_base(repo, "laws.yaml", "severity: S1", "severity: S2")
    delete_test(repo)
    edit_code(repo)
    assert repo.judge().finding("test-weakened")["level"] == "warning"


def test_only_the_bases_rules_set_its_level_and_a_prototype_does_not(repo):
    repo.git("branch", "spike/a")
    edit_code(repo)
    delete_test(repo)
    repo.edit("laws.yaml", "policy:", "rules: {test-weakened: 'off'}\npolicy:")
    repo.commit("Try it [prototype]")
    assert "test-weakened" in repo.judge("--target-branch", "spike/a").rules("error")


def test_switched_off_in_the_base_it_leaves_the_test_to_evidence_removed(repo):
    in_the_base(repo, "laws.yaml", "policy:", "rules: {test-weakened: 'off'}\npolicy:")
    delete_test(repo)
    verdict = repo.judge(*BASELINE)
    assert verdict.findings("test-weakened") == []
    assert "test_takes" in verdict.finding("evidence-removed")["message"]


def test_another_expected_value_is_an_error_only_if_the_code_changed_too(repo):
    in_the_base(
        repo,
        "tests/test_stock.py",
        "    assert reserve(5, 2) == 3",
        "    left = 3\n    assert reserve(5, 2) == left",
    )
    repo.edit("tests/test_stock.py", "left = 3", "left = 2")
    assert repo.judge().finding("test-weakened")["level"] == "warning"
    edit_code(repo)
    before, after = repo.judge().finding("test-weakened", "error")["detail"].splitlines()[1:]
    assert (before[-1], after[-1]) == ("3", "2")


def test_a_renamed_test_is_neither_weakened_nor_removed(repo):
    edit_code(repo)
    repo.edit("tests/test_stock.py", "test_takes", "test_counts_down")
    report(repo, case("test_counts_down"), case("test_refuses"))
    verdict = repo.judge(*BASELINE)
    assert verdict.findings("test-weakened") + verdict.findings("evidence-removed") == []


@pytest.mark.parametrize(("outcome", "levels"), [("skipped", ["error"]), ("passed", [])])
def test_a_new_condition_for_skipping_counts_if_the_test_then_did_not_run(repo, outcome, levels):
    edit_code(repo)
    repo.edit("tests/test_stock.py", TAKES, f"@pytest.mark.skipif(CI, reason='')\n{TAKES}")
    report(repo, case("test_takes", outcome), case("test_refuses"))
    assert [one["level"] for one in repo.judge().findings("test-weakened")] == levels


@pytest.mark.parametrize(
    "way",
    [
        "@pytest.fixture(autouse=True)\ndef slow():\n    if 1 < 2:\n        pytest.skip('x')\n\n{}",
        "def slow():\n    pytest.skip('x')\n\n{}    slow()\n",
    ],
    ids=["a hook", "a helper"],
)
def test_a_test_that_other_code_newly_skips_is_skipped(repo, way):
    edit_code(repo)
    repo.edit("tests/test_stock.py", TAKES, way.format(TAKES))
    repo.test()
    assert "`test_takes` is skipped" in repo.judge().finding("test-weakened", "error")["message"]


def test_a_new_mark_is_not_blamed_for_a_test_that_was_skipped_here_already(repo):
    in_the_base(repo, "tests/test_stock.py", TAKES, f"@pytest.mark.skipif(CI, reason='')\n{TAKES}")
    edit_code(repo)
    repo.edit("tests/test_stock.py", TAKES, f"@pytest.mark.timeout(5)\n{TAKES}")
    report(repo, case("test_takes", "skipped"), case("test_refuses"))
    assert repo.judge().findings("test-weakened") == []


@pytest.mark.parametrize("way", ["if (slow) %s", "return; %s"])
def test_a_test_that_is_no_longer_defined_when_its_file_runs_is_skipped(repo, way):
    last = "it('LAW-stock last', () => { expect(take(5)).toBe(0) })"
    first = "it('LAW-stock first', () => { expect(take(1)).toBe(4) })"
    repo.write("tests/stock.test.js", f"describe('stock', () => {{\n{first}\n{last}\n}})\n")
    repo.git("branch", "-f", "main", repo.commit())
    edit_code(repo)
    repo.edit("tests/stock.test.js", last, way % last)
    ran = case("stock > LAW-stock first", classname="tests/stock.test.js")
    report(repo, ran, case("test_takes"), case("test_refuses"))
    assert "last` is" in repo.judge().finding("test-weakened", "error")["message"]


def test_a_test_that_the_runners_configuration_deselects_is_skipped(repo):
    edit_code(repo)
    repo.write("pytest.ini", "[pytest]\naddopts = --deselect tests/test_stock.py::test_takes\n")
    report(repo, case("test_refuses"))
    assert "`test_takes` is skipped" in repo.judge().finding("test-weakened", "error")["message"]


def test_a_retry_in_the_runners_configuration_is_an_error_that_names_its_line(repo):
    edit_code(repo)
    repo.write("pytest.ini", "[pytest]\naddopts = --reruns 3\n")
    finding = repo.judge().finding("test-weakened", "error")
    assert "+ pytest.ini: addopts = --reruns 3" in finding["detail"]


def test_a_test_that_a_new_mark_or_its_files_new_name_keeps_from_running_is_skipped(repo):
    edit_code(repo)
    repo.edit("tests/test_stock.py", TAKES, f"@pytest.mark.slow\n{TAKES}")
    report(repo, case("test_refuses"))
    assert "`test_takes` is skipped" in repo.judge().finding("test-weakened", "error")["message"]
    repo.git("restore", "tests")
    repo.git("mv", "tests/test_stock.py", "tests/old_stock.py")
    report(repo, case("test_other", classname="tests.test_other"))
    assert "`test_takes` is skipped" in repo.judge().finding("test-weakened", "error")["message"]


def test_a_new_test_that_did_not_run_makes_up_for_nothing(repo):
    edit_code(repo)
    other = TAKES.replace("takes", "restocks").replace("reserve(5, 2) == 3", "restock(7) == 8")
    repo.edit("tests/test_stock.py", TAKES, f"@pytest.mark.skipif(True, reason='')\n{other}")
    report(repo, case("test_restocks", "skipped"), case("test_refuses"))
    assert repo.judge().finding("test-weakened")["level"] == "error"


def test_a_test_file_that_is_not_parsed_is_compared_by_its_lines_and_said_to_be(repo):
    lines = "  Assert.Equal(4, Reserve(5, 1));\n", "  Assert.Equal(0, Reserve(5, 5));\n"
    repo.write("tests/StockTests.cs", f"void LawStock_Takes() {{\n{''.join(lines)}}}\n")
    repo.git("branch", "-f", "main", repo.commit())
    repo.edit("tests/StockTests.cs", "Reserve", "Take")
    assert repo.judge().findings("test-weakened") == []
    repo.git("restore", "tests")
    repo.edit("tests/StockTests.cs", lines[1], f"  //{lines[1]}")
    verdict = repo.judge()
    assert f"- {lines[1].strip()}" in verdict.finding("test-weakened", "warning")["detail"]
    assert "tests/StockTests.cs" in verdict.not_checked("test-weakened")


def test_many_tests_with_the_same_harm_are_counted_and_not_listed(repo):
    many = "".join(
        f"def test_law_stock_{n}():\n    assert reserve({n}, {n}) == 0\n" for n in range(30)
    )
    in_the_base(repo, "tests/test_stock.py", TAKES, TAKES + many)
    repo.edit(
        "tests/test_stock.py", "def test_law_stock_", "@pytest.mark.skip\ndef test_law_stock_"
    )
    detail = repo.judge().finding("test-weakened")["detail"].splitlines()
    assert (len(detail), "and 22 more" in detail[-1]) == (9, True)
