import os
import re
import shutil
import time

import pytest

from tests.support.docs import blocks
from tests.support.gate import case, check, junit, lcov
from tests.support.tools import REPOSITORY

IDENTITY = ("-c", "user.name=Test", "-c", "user.email=t@example.com")


def date_reports(repo, seconds):
    for name in ("junit.xml", "lcov.info"):
        os.utime(repo.root / "reports" / name, (time.time() + seconds,) * 2)


def stage_uncovered_code(repo):
    repo.write("src/stock.py", repo.read("src/stock.py") + "\ndef refund(n):\n    return n\n")
    repo.git("add", "-A")
    repo.write("reports/lcov.info", lcov("src/stock.py", [1, 2, 3, 4, 5, 6, 8], [9]))
    date_reports(repo, 5)


def test_the_index_is_judged_and_not_the_working_tree(repo):
    stage_uncovered_code(repo)
    repo.edit("laws.yaml", "severity: S1", "severity: S3")
    repo.edit("src/label.py", "title", "upper")
    verdict = check(repo, "--staged")
    assert verdict.rules("error") == {"untested-change", "uncovered-change"}
    assert "`src/label.py`" in verdict.not_checked("evidence-gap")


@pytest.mark.parametrize(
    "change",
    [
        lambda repo: repo.edit("src/stock.py", "left >= 0", "left > -1"),
        lambda repo: repo.edit("tests/test_stock.py", "== 3", "== 4"),
        lambda repo: repo.git("rm", "-q", "src/label.py"),
        lambda repo: repo.git("mv", "tests/test_stock.py", "test_stock.py"),
    ],
)
def test_reports_older_than_the_staged_code_never_pass(repo, change):
    """Yesterday's reports say nothing of today's code."""
    date_reports(repo, -5)
    change(repo)
    repo.git("add", "-A")
    assert "older than" in check(repo, "--staged").finding("unusable-input")["message"]


def test_a_docs_commit_needs_no_new_reports(repo):
    date_reports(repo, -500)
    repo.write("README.md", "Words")
    repo.git("add", "-A")
    assert check(repo, "--staged").status == 0


def test_a_file_that_is_staged_only_in_part_was_never_tested_as_staged(repo):
    stage_uncovered_code(repo)
    repo.edit("src/stock.py", "return n", "return n + 1")
    assert "not staged" in check(repo, "--staged").finding("unusable-input")["message"]


def test_a_test_that_is_not_staged_is_no_evidence(repo):
    repo.edit("laws.yaml", "laws:", "laws:\n  LAW-new: {severity: S1}")
    repo.git("add", "-A")
    repo.write("tests/test_new.py", "def test_law_new():\n    assert f()")
    repo.write("reports/junit.xml", junit(case("test_law_new", classname="tests.test_new")))
    date_reports(repo, 5)
    assert check(repo, "--staged").stands("L1") == "missing"
    repo.git("add", "-A")
    assert check(repo, "--staged").stands("L1") == "met"


def test_the_first_commit_is_judged_against_nothing(repo):
    repo.git("checkout", "-q", "--orphan", "first")
    date_reports(repo, 5)
    verdict = check(repo, "--staged")
    assert (verdict.status, verdict.json["base"], verdict.json["change"]["files"]) == (0, None, 3)


def refuses_and_then_accepts(repo, env=None):
    stage_uncovered_code(repo)
    refused = repo.run("git", *IDENTITY, "commit", "-am", "Refund", env=env)
    assert refused.status == 1
    assert "Next: Test `src/stock.py` line 9." in refused.out + refused.err
    repo.write("reports/lcov.info", lcov("src/stock.py", [1, 2, 3, 4, 5, 6, 8, 9]))
    date_reports(repo, 5)
    assert repo.run("git", *IDENTITY, "commit", "-am", "Refund", env=env).status == 0


def test_the_plain_hook_in_the_docs_refuses_a_commit_with_the_next_action(repo):
    """A refused commit says what to do."""
    (hook,) = [block for block in blocks("docs/pull-requests.md", "sh") if block.startswith("#!")]
    repo.write(".git/hooks/pre-commit", hook).chmod(0o755)
    refuses_and_then_accepts(repo)


@pytest.mark.slow
def test_the_real_pre_commit_installs_and_runs_our_hook(repo, project, tmp_path):
    for name in ("pyproject.toml", "README.md", "LICENSE", ".pre-commit-hooks.yaml"):
        project.write(name, (REPOSITORY / name).read_bytes())
    shutil.copytree(REPOSITORY / "src", project.root / "src", ignore=lambda *_: ["__pycache__"])
    (config,) = [block for block in blocks("docs/pull-requests.md", "yaml") if "repos:" in block]
    config = re.sub(r"repo: .*", f"repo: {project.root}", config)
    repo.write(".pre-commit-config.yaml", re.sub(r"rev: .*", f"rev: {project.commit()}", config))
    env = {"PRE_COMMIT_HOME": str(tmp_path / "cache")}
    installed = repo.run("pre-commit", "install", "--install-hooks", env=env)
    assert installed.status == 0, installed.out
    refuses_and_then_accepts(repo, env)


def test_a_test_that_only_the_working_copy_of_a_file_holds_is_no_evidence(repo):
    repo.write("tests/test_stock.py", "def test_other():\n    assert f()\n")
    repo.commit()
    repo.write(
        "tests/test_stock.py", repo.read("tests/test_stock.py") + "def test_law_stock(): f()"
    )
    repo.write("reports/junit.xml", junit(case("test_other"), case("test_law_stock[1]")))
    verdict = check(repo, "--staged")
    assert (verdict.stands("L1"), verdict.json["tests"]["total"]) == ("missing", 1)


@pytest.mark.parametrize(
    ("path", "old", "new", "status"),
    [
        ("src/stock.py", "left >= 0", "(left >= 0)  # never short", 0),
        ("laws.yaml", "severity: S1", "severity: S1  # agreed", 0),
        ("laws.yaml", "severity: S1", "severity: S2", 1),
        ("laws.yaml", "src/stock.py", "src/stock.py, src/nowhere.py", 1),
        ("src/stock.py", "left >= 0", "left >= 0  # pragma: no cover", 1),
        ("src/stock.py", "left >= 0", "left > 0", 2),
        ("tests/test_stock.py", "LAW-stock", "Of no law", 2),
    ],
)
def test_only_staged_code_or_tests_need_reports_and_the_rest_is_still_judged(
    repo, path, old, new, status
):
    shutil.rmtree(repo.root / "reports")
    repo.edit(path, old, new)
    repo.git("add", "-A")
    assert check(repo, "--staged").status == status


def test_the_failure_of_unstaged_work_does_not_refuse_a_docs_commit(repo):
    repo.write("README.md", "Words")
    repo.git("add", "-A")
    repo.write("reports/junit.xml", junit(case("test_takes", "failed")))
    verdict = check(repo, "--staged")
    assert (verdict.status, "no report was read" in verdict.not_checked("evidence-gap")) == (
        0,
        True,
    )


def run_with_two_edits(repo):
    """The suite copies the reports that are there. Only one of the edits is then staged."""
    copy = "cp reports/junit.xml {junit} && cp reports/lcov.info {coverage}"
    repo.edit("laws.yaml", "policy:", f"suites: {{unit: {{run: '{copy}'}}}}\npolicy:")
    repo.commit()
    repo.edit("src/stock.py", "left >= 0", "left > -1")
    repo.edit("src/label.py", "title", "upper")
    assert repo.cli("run").status == 0
    repo.git("add", "src/stock.py")


def test_work_that_a_hook_stashed_does_not_make_a_run_stale_but_a_later_edit_does(repo):
    run_with_two_edits(repo)
    repo.git("stash", "--keep-index")
    verdict = check(repo, "--staged")
    assert (verdict.status, "`src/label.py`" in verdict.not_checked("evidence-gap")) == (0, True)
    for path, old, new in ("src/label.py", "title", "lower"), ("src/stock.py", "> -1", "> -2"):
        repo.edit(path, old, new)
        repo.git("add", path)
        assert "stale" in check(repo, "--staged").finding("unusable-input")["message"]
        repo.edit(path, new, old)
        repo.git("add", path)


def test_unstaged_work_in_another_laws_file_does_not_leave_that_law_unmeasured(repo):
    repo.edit("laws.yaml", "[src/stock.py]", "[src/stock.py, src/label.py]")
    repo.edit("tests/test_stock.py", "import pytest", "import label, pytest")
    repo.edit("laws.yaml", "coverage: 80", "coverage: 50")
    repo.commit()
    repo.edit("src/stock.py", "left >= 0", "left > -1")
    repo.git("add", "src/stock.py")
    repo.write("src/label.py", repo.read("src/label.py") + "WIDTH = 40\n")
    repo.test()
    verdict = check(repo, "--staged")
    assert (verdict.status, "`src/label.py`" in verdict.not_checked("evidence-gap")) == (0, True)


def test_a_test_that_a_hook_stashed_is_no_evidence(repo):
    run_with_two_edits(repo)
    repo.write("tests/test_stock.py", repo.read("tests/test_stock.py") + "def test_new(): f()\n")
    repo.write("reports/junit.xml", junit(case("test_takes"), case("test_new")))
    assert repo.cli("run").status == 0
    repo.git("stash", "--keep-index")
    assert check(repo, "--staged").json["tests"]["total"] == 1


def test_the_real_pre_commits_stash_does_not_make_a_run_stale(repo, tmp_path):
    hook = "{id: a, name: a, entry: evidence-ladder check --staged, language: system, %s}"
    hook %= "pass_filenames: false, always_run: true"
    repo.write(".pre-commit-config.yaml", f"repos: [{{repo: local, hooks: [{hook}]}}]")
    run_with_two_edits(repo)
    ran = repo.run("pre-commit", "run", env={"PRE_COMMIT_HOME": str(tmp_path / "cache")})
    assert (ran.status, "Stashing unstaged files" in ran.out) == (0, True), ran.out


@pytest.mark.parametrize("attribute", ["ident", "eol=crlf"])
def test_a_staged_file_that_git_expands_on_checkout_is_as_it_was_tested(repo, attribute):
    repo.write(".gitattributes", f"src/label.py {attribute}\n")
    repo.write("src/label.py", "# $Id$\n" + repo.read("src/label.py"))
    repo.git("add", "-A")
    (repo.root / "src/label.py").unlink()
    repo.git("checkout", "--", "src/label.py")
    verdict = check(repo, "--staged")
    assert (verdict.status, "not staged" in verdict.not_checked("evidence-gap")) == (0, False)
