import shutil

import pytest

from tests.support.gate import case, check, junit, lcov

NEW = "\ndef refund(stock):\n    return stock + 1\n"  # lines 7 to 9
RAN = [1, 2, 3, 4, 5, 6, 8]


def add_uncovered_code(repo):
    repo.write("src/stock.py", repo.read("src/stock.py") + NEW)
    repo.write("reports/lcov.info", lcov("src/stock.py", RAN, [9]))


def on_main(repo, path, old, new):
    repo.edit(path, old, new)
    repo.git("branch", "-f", "main", repo.commit())


def test_uncommitted_and_untracked_code_is_part_of_the_change(repo):
    add_uncovered_code(repo)
    repo.write("src/new.py", "f()")
    found = {(one["file"], one["level"]) for one in repo.judge().findings("untested-change")}
    assert found == {("src/stock.py", "error"), ("src/new.py", "warning")}


@pytest.mark.parametrize(
    ("old", "new", "excused"),
    [
        ("reserve(5, 2) == 3", "reserve(5, 1) == 4", True),
        ("import pytest", "import pytest  # a comment", False),
        ("import pytest", "import pytest\ndef test_of_no_law():\n    assert f()", False),
        ("import pytest", "import pytest\ndef test_law_stock_never_run():\n    assert f()", False),
    ],
)
def test_only_a_change_to_one_of_the_laws_own_tests_excuses_its_code(repo, old, new, excused):
    add_uncovered_code(repo)
    repo.edit("tests/test_stock.py", old, new)
    verdict = repo.judge()
    assert bool(verdict.findings("untested-change")) is not excused
    assert verdict.finding("uncovered-change")["next"] == "Test `src/stock.py` line 9."


def test_a_changed_line_within_a_statement_is_as_covered_as_the_statement(repo):
    on_main(repo, "src/stock.py", "ValueError(quantity)", "ValueError(\n            1\n        )")
    repo.edit("src/stock.py", "            1", "            2")
    repo.write("reports/lcov.info", lcov("src/stock.py", [1, 2, 6, 7, 8], [3]))
    assert repo.judge().finding("untested-change")["line"] == 3


def test_a_change_outside_the_laws_symbol_is_not_the_laws(repo):
    on_main(repo, "laws.yaml", "src/stock.py", "src/stock.py::reserve")
    add_uncovered_code(repo)
    verdict = repo.judge()
    assert (verdict.status, verdict.finding("untested-change")["law"]) == (0, None)


def test_rules_can_make_any_untested_code_an_error_and_ignore_exempts_it(repo):
    on_main(
        repo, "laws.yaml", "policy:", "rules: {untested-change: error}\nignore: [scripts]\npolicy:"
    )
    repo.write("scripts/deploy.py", "f()")
    repo.write("src/types.ts", "export type A = number;")
    repo.write("config.yaml", "a: 1")
    repo.write("logo.png", b"\x89PNG\0\0")
    assert repo.judge().status == 0
    repo.edit("src/label.py", "title", "upper")
    assert repo.judge().finding("untested-change", "error")["file"] == "src/label.py"


def test_legacy_code_is_asked_about_its_changed_lines_only(repo):
    on_main(repo, "laws.yaml", "policy:", "legacy: [src]\npolicy:")
    repo.write("src/stock.py", repo.read("src/stock.py") + NEW)
    repo.write("reports/lcov.info", lcov("src/stock.py", [1, 8, 9], [2, 3, 4, 5, 6]))
    assert repo.judge().status == 0
    repo.write("reports/lcov.info", lcov("src/stock.py", RAN, [9]))
    assert "uncovered-change" in repo.judge().rules("error")
    repo.write("reports/lcov.info", lcov("src/label.py", [1]))
    assert "unmeasured" in repo.judge().finding("uncovered-change")["message"]


def test_other_line_endings_are_no_change(repo):
    repo.write("src/label.py", repo.read("src/label.py").replace("\n", "\r\n").encode())
    assert repo.judge().json["change"]["files"] == 0


def test_what_main_gained_since_the_branch_is_not_the_change(repo):
    start = repo.git("rev-parse", "HEAD")
    repo.git("switch", "-q", "main")
    repo.edit("src/label.py", "title", "upper")
    repo.edit("laws.yaml", "coverage: 80", "coverage: 90")
    ahead = repo.commit()
    repo.git("switch", "-q", "work")
    repo.commit()
    verdict = repo.judge()
    assert (verdict.json["base"], verdict.rules("warning"), verdict.status) == (start, set(), 0)
    repo.git("merge", "-q", "--no-edit", "main")
    verdict = repo.judge()
    assert (verdict.json["base"], verdict.rules("warning"), verdict.status) == (ahead, set(), 0)


def test_a_project_in_a_sub_folder_is_judged_alone_even_after_it_moved(repo):
    (repo.root / "shop").mkdir()
    repo.git("mv", "laws.yaml", "src", "tests", "shop")
    (repo.root / "reports").rename(repo.root / "shop/reports")
    repo.write("other/code.py", "f()")
    verdict = repo.judge("--root", "shop")
    assert (verdict.status, verdict.rules("warning"), verdict.json["change"]["files"]) == (
        0,
        set(),
        0,
    )
    repo.edit("shop/laws.yaml", "severity: S1", "severity: S2")
    assert repo.judge("--root", "shop").rules("error") == {"gate-weakened"}
    repo.git("branch", "-f", "main", repo.commit())
    repo.edit("shop/src/label.py", "title", "upper")
    assert repo.judge("--root", "shop").finding("untested-change")["file"] == "src/label.py"


def test_a_submodules_change_is_said_to_be_unjudged(repo, project):
    project.write("lib.py", "f()")
    project.commit()
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", project.root, "vendor")
    verdict = repo.judge()
    assert (verdict.status, verdict.findings("untested-change")) == (0, [])
    assert "`vendor`" in verdict.not_checked("untested-change")
    repo.git("branch", "-f", "main", repo.commit())
    assert repo.judge().not_checked("untested-change") == ""


@pytest.mark.parametrize("base", ["nowhere", "--output=x", ""])
def test_a_base_that_cannot_be_had_is_exit_2_with_the_remedy(repo, base):
    """The remedy for a missing base."""
    verdict = check(repo, f"--base={base}")
    assert (verdict.status, "git fetch" in verdict.finding("unusable-input")["next"]) == (2, True)


def test_a_shallow_clone_is_judged_against_its_parent_but_not_across_a_gap(repo, project):
    repo.commit("One")
    repo.git("branch", "parent")
    repo.edit("src/label.py", "title", "upper")
    repo.commit("Two")
    project.git("clone", "-q", "--depth=1", "--no-single-branch", repo.root.as_uri(), ".")
    for name in ("junit.xml", "lcov.info"):
        project.write(f"reports/{name}", repo.read(f"reports/{name}"))
    assert check(project, "--base", "origin/parent").rules("warning") == {"untested-change"}
    assert (
        "--unshallow" in check(project, "--base", "origin/main").finding("unusable-input")["next"]
    )


def test_outside_a_repository_a_base_is_exit_2(project):
    project.write("laws.yaml", "laws: {LAW-a: {severity: S3}}")
    project.write("j.xml", junit(case("test_a")))
    assert check(project, "--junit", "j.xml", "--base", "main").status == 2


@pytest.mark.parametrize("flags", [["--base", "main"], ["--staged"]])
def test_nothing_in_the_git_config_is_run_and_the_repository_is_left_as_it_was(repo, flags):
    """Judging a change only reads."""
    repo.write(".gitattributes", "* filter=x diff=x")
    repo.edit("src/label.py", "title", "upper")
    repo.git("add", "-A")
    for name in ("junit.xml", "lcov.info"):
        (repo.root / "reports" / name).touch()
    for key in (
        "core.fsmonitor",
        "filter.x.clean",
        "diff.x.textconv",
        "diff.external",
        "core.pager",
    ):
        repo.git("config", key, f"touch {repo.root}/ran; cat")

    def files():
        return {path: path.read_bytes() for path in repo.root.rglob("*") if path.is_file()}

    before = files()
    assert check(repo, *flags).rules("warning") == {"untested-change"}
    assert files() == before


@pytest.mark.parametrize(("target", "status"), [("spike/idea", 0), ("main", 1), (None, 1)])
def test_prototype_softens_errors_only_on_the_bases_prototype_branches(repo, target, status):
    add_uncovered_code(repo)
    repo.commit("Try it [prototype]")
    verdict = repo.judge(*["--target-branch", target] * bool(target))
    assert verdict.status == status
    assert ("ignored" in verdict.finding("prototype")["message"]) == bool(status)


def test_prototype_never_softens_a_failed_test_or_a_weakening(repo):
    repo.git("branch", "spike/idea")
    repo.edit("laws.yaml", "spike/**", "spike/**, main")
    repo.write("reports/junit.xml", junit(case("test_takes", "failed")))
    repo.commit("[prototype]")
    assert check(repo, "--base", "spike/idea").rules("error") == {"test-failed", "gate-weakened"}
    assert "evidence-gap" in repo.judge().rules("error")


def test_a_language_that_we_do_not_know_is_judged_where_a_law_takes_it_in(repo):
    repo.write("src/a.xyz", "".join(f'count("sold.{n}")\n' for n in range(20)))
    repo.write("src/logo.gif", b"GIF\0")
    repo.edit("laws.yaml", "[src/stock.py]", "['src/*.{xyz,gif}']\n    telemetry: sold.1")
    repo.git("branch", "-f", "main", repo.commit())
    repo.write("src/a.xyz", repo.read("src/a.xyz") + "refund()\n")
    repo.write("src/logo.gif", b"GIF\0\1")
    repo.write("reports/lcov.info", lcov("src/a.xyz", range(1, 21), [21]))
    verdict = repo.judge()
    assert (verdict.finding("uncovered-change")["line"], verdict.stands("L4")) == (21, "met")
    assert verdict.json["change"]["files"] == 1


def test_a_change_outside_a_sparse_checkout_is_named_and_is_no_deletion(repo):
    repo.write("admin/kept.py", "f()\n")
    repo.write("admin/edited.py", "f()\n")
    repo.git("branch", "-f", "main", repo.commit())
    repo.write("admin/edited.py", "g()\n")
    repo.commit()
    repo.git("sparse-checkout", "set", "--cone", "--sparse-index", "src", "tests")
    verdict = repo.judge()
    assert verdict.not_checked("untested-change").endswith("not judged: `admin/edited.py`")
    assert verdict.json["change"]["files"] == 0


def test_a_partial_clone_that_lacks_the_base_says_how_to_fetch_it(repo, project):
    repo.edit("src/label.py", "title", "upper")
    repo.commit()
    repo.git("config", "uploadpack.allowFilter", "true")
    project.git("clone", "-q", "--filter=blob:none", repo.root.as_uri(), ".")
    for name in ("junit.xml", "lcov.info"):
        project.write(f"reports/{name}", repo.read(f"reports/{name}"))
    refused = check(project, "--base", "origin/main")
    assert "git diff --stat" in refused.finding("unusable-input")["next"]
    project.git("diff", "--stat", "origin/main...")
    assert check(project, "--base", "origin/main").rules("warning") == {"untested-change"}


def test_a_repository_with_sha_256_is_judged(repo):
    shutil.rmtree(repo.root / ".git")
    repo.git("init", "-q", "-b", "main", "--object-format=sha256")
    repo.commit()
    repo.edit("src/label.py", "title", "upper")
    verdict = repo.judge()
    assert verdict.finding("untested-change")["file"] == "src/label.py"


def test_a_test_that_was_skipped_before_the_change_is_only_a_note_on_it(repo):
    repo.write("reports/junit.xml", junit(case("test_takes"), case("test_refuses", "skipped")))
    assert check(repo).finding("weak-test")["level"] == "warning"
    assert repo.judge().finding("weak-test")["level"] == "note"
    assert repo.judge("--baseline", "reports/base.json").finding("weak-test")["level"] == "warning"
    repo.edit("tests/test_stock.py", "5, 6", "5, 7")
    assert repo.judge().finding("weak-test")["level"] == "warning"


def test_a_required_rung_that_rests_on_tests_with_no_assertion_is_a_warning(repo):
    repo.write("tests/test_stock.py", 'def test_takes():\n    "LAW-stock"\n    reserve(5, 2)\n')
    repo.write("reports/junit.xml", junit(case("test_takes")))
    assert "assert nothing" in check(repo).finding("weak-test", "warning")["message"]
