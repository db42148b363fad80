"""What a reviewer sees of a change: each cause once, with its law and its code."""

import os

import pytest

from tests.support.gate import case, junit
from tests.support.gfm import in_plain_sight

LAWS = """\
reports: {junit: [j.xml], coverage: [c.info]}
policy: {S1: {coverage: 100}}
laws:
  LAW-stock: {severity: S1, statement: Stock is never below zero, files: [src/stock.py]}
  LAW-refund: {severity: S1, statement: A refund is at most the price, files: [src/refund.py]}
"""
STOCK = "def reserve(stock, n):\n    return stock - n\n"
BACKORDER = "def reserve(stock, n):\n    if n > stock:\n        return -n\n    return stock - n\n"
TESTS = ("test_law_stock", "test_law_refund")


def report(project, *more, stock=(1, 1), tests=TESTS):
    project.write("j.xml", junit(*map(case, tests), *more))
    rows = "".join(f"DA:{line},{hits}\n" for line, hits in enumerate(stock, 1))
    refund = "SF:src/refund.py\nDA:1,1\nend_of_record\n"
    project.write("c.info", f"SF:src/stock.py\n{rows}end_of_record\n{refund}")


def keep_baseline(project):
    project.write("base.json", project.cli("check", "--format", "json").out)


def shown(project, format="markdown"):
    return project.cli("check", "--base", "HEAD", "--baseline", "base.json", "--format", format).out


@pytest.fixture
def shop(project):
    project.write(".gitignore", "j.xml\nc.info\nbase.json\n")
    project.write("laws.yaml", LAWS)
    project.write("src/stock.py", STOCK)
    project.write("src/refund.py", "RATE = 1\n")
    project.commit()
    report(project)
    keep_baseline(project)
    return project


@pytest.fixture
def untested(shop):
    shop.write("src/stock.py", BACKORDER)
    report(shop, stock=(1, 1, 0, 1))
    return shop


def test_a_pass_that_touches_no_law_is_a_headline_and_one_line(shop):
    shop.write("README.md", "A shop.\n")
    above, _, folds = shown(shop).partition("<details>")
    assert above.split("\n\n") == [
        "### ✅ Evidence Ladder passed: 2 laws met",
        "No law is touched",
        "",
    ]
    assert "LAW-refund" in folds
    assert "suggestion" not in folds


def test_untested_code_is_one_item_with_its_law_its_lines_and_all_that_it_causes(untested):
    """One cause, one next action."""
    markdown = shown(untested)
    seen = in_plain_sight(markdown)
    assert seen.count("Next:") == 1
    assert "The law: Stock is never below zero" in seen
    assert "Same cause: untested-change, evidence-gap, coverage-drop." in seen
    assert "    2      if n > stock:\n  ! 3          return -n\n" in markdown
    assert "LAW-refund" not in seen
    assert "test_law_refund" not in markdown  # nor a suggestion for it


def test_the_text_and_the_page_join_them_too_and_the_json_does_not(untested):
    assert shown(untested, "text").count("Next:") == 1
    errors = shown(untested, "html").partition('id="errors"')[2].partition("</section>")[0]
    assert (errors.count("Next:"), "return -n" in errors, "never below" in errors) == (
        1,
        True,
        True,
    )
    assert shown(untested, "json").count('"level": "error"') == 5


def test_a_failed_test_is_one_item_with_its_gap_and_another_failure_is_another(shop):
    failed = (case(name, "failed") for name in ("test_law_stock", "test_label"))
    report(shop, *failed, tests=TESTS[1:])
    seen = in_plain_sight(shown(shop))
    assert (seen.count("Next:"), seen.count("Same cause: evidence-gap.")) == (2, 1)


def test_a_file_that_did_not_load_is_one_item_with_the_tests_that_it_holds(shop):
    shop.write("tests/test_shop.py", "".join(f"def {name}():\n    assert f()\n" for name in TESTS))
    report(shop, case("tests.test_shop", "errored", ""), tests=())
    text = shop.cli("check").out
    assert (text.count("Next:"), "also for LAW-stock, LAW-refund" in text) == (1, True)


def test_the_share_of_changed_lines_says_that_it_leaves_branches_out(untested):
    assert "1 of 2 covered (50%)" in shown(untested)
    untested.edit("c.info", "DA:4,1\n", "DA:4,1\nBRDA:2,0,0,1\nBRDA:2,0,1,0\n")
    assert "1 of 2 covered (50%, not counting branches)" in shown(untested)


def test_gaps_that_need_different_tests_stay_apart(shop):
    shop.write("laws.yaml", LAWS.replace("{coverage: 100}", "{coverage: 100, L2: required}"))
    assert in_plain_sight(shown(shop)).count("Next:") == 2


def test_many_tests_that_are_gone_are_one_item_that_counts_them(shop):
    report(shop, *(case(f"test_law_stock_{number}") for number in range(50)))
    keep_baseline(shop)
    report(shop)
    text = shown(shop, "text")
    assert (text.count("Next:"), "49 more tests" in text, "1 warning" in text) == (1, True, True)


def test_no_excerpt_is_taken_through_a_link(untested, tmp_path):
    """A pull request cannot have a file quoted for it."""
    (tmp_path / "secret").write_text(BACKORDER.replace("-n", "'hush'"))
    os.unlink(untested.root / "src/stock.py")
    os.symlink(tmp_path / "secret", untested.root / "src/stock.py")
    markdown = shown(untested)
    assert ("failed" in markdown, "hush" in markdown) == (True, False)


def test_two_files_that_do_not_load_are_two_items(shop):
    suites = (f'<testsuite name="{name}"><error message="no {name}"/></testsuite>' for name in "ab")
    shop.write("j.xml", f"<testsuites>{''.join(suites)}</testsuites>")
    text = shown(shop, "text")
    assert ("no a" in text, "no b" in text) == (True, True)


def test_coverage_that_a_failed_run_never_wrote_is_part_of_that_failure(shop):
    report(shop, case("test_label", "failed"))
    (shop.root / "c.info").unlink()
    text = shown(shop, "text")
    assert (text.count("Next:"), text.startswith("FAIL"), "test_label" in text) == (1, True, True)
