"""Submodules, links, files that git expands, installed files, and very large files."""

import hashlib
import os
import tracemalloc

import pytest

from evidence_ladder.model.source import SIZE_LIMIT
from tests.support.gate import case, check, junit, lcov
from tests.support.project import Project

STOCK = "def reserve(stock, n):\n    return stock - n\n"
SHARED = "laws:\n  LAW-shared: {severity: S2}\n"


def shop(project, head="", files="src/stock.py", measured="src/stock.py"):
    project.write(".gitignore", "reports\ngenerated.yaml\n")
    project.write("laws.yaml", f"{head}laws:\n  LAW-stock: {{severity: S1, files: [{files}]}}\n")
    project.write(measured, STOCK)
    project.write("tests/test_stock.py", "def test_law_stock():\n    assert reserve(5, 2) == 3\n")
    project.write("reports/junit.xml", junit(case("test_law_stock")))
    project.write("reports/lcov.info", lcov(measured, ran=(1, 2)))


def start_change(project):
    project.commit("Base")
    project.git("switch", "-qc", "work")


def judge(project):
    for report in (project.root / "reports").iterdir():
        report.touch()
    reports = "--junit", "reports/junit.xml", "--coverage", "reports/lcov.info"
    return check(project, *reports, "--base", "main")


def add_submodule(project, tmp_path):
    other = Project(tmp_path / "other")
    other.write("laws.yaml", SHARED)
    other.commit()
    project.commit()
    project.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", other.root, "shared")
    return Project(project.root / "shared")


@pytest.mark.parametrize("source", ["submodule", "link", "link to a submodule", "generated"])
def test_an_include_that_git_does_not_hold_plainly_hides_no_weakening(project, tmp_path, source):
    include = {"submodule": "shared/*.yaml", "generated": "generated.yaml"}
    if "submodule" in source:
        add_submodule(project, tmp_path)
    else:
        project.write("generated.yaml" if source == "generated" else "shared/laws.yaml", SHARED)
    if "link" in source:
        os.symlink("shared", project.root / "policy")
    shop(project, f"include: ['{include.get(source, 'policy/laws.yaml')}']\n")
    start_change(project)
    assert judge(project).findings("gate-weakened") == []

    project.edit("laws.yaml", "S1", "S3")

    assert judge(project).finding("gate-weakened", "error")["law"] == "LAW-stock"


@pytest.fixture
def moved_submodule(project, tmp_path):
    inner = add_submodule(project, tmp_path)
    shop(project, "include: [shared/laws.yaml]\n")
    start_change(project)
    old = inner.git("rev-parse", "HEAD")
    inner.edit("laws.yaml", "S2", "S3")
    inner.commit()
    project.commit()
    return project.root / ".git/modules/shared/objects" / old[:2] / old[2:]


def test_a_law_that_is_lowered_inside_a_submodule_is_seen(project, moved_submodule):
    assert judge(project).finding("gate-weakened", "error")["law"] == "LAW-shared"


def test_laws_that_cannot_be_compared_are_no_pass_and_the_rest_is_judged(project, moved_submodule):
    """As in a shallow clone, the submodule's old commit is missing."""
    moved_submodule.unlink()
    project.edit("laws.yaml", "S1", "S3")
    errors = judge(project).findings("gate-weakened")
    assert {(found["law"], found["level"]) for found in errors} == {
        (None, "error"),
        ("LAW-stock", "error"),
    }
    assert any("shared/laws.yaml" in found["message"] for found in errors)


def test_a_base_whose_manifest_is_broken_is_no_pass(project):
    shop(project, "laws: [\n")
    start_change(project)
    shop(project)
    assert "laws.yaml" in judge(project).finding("gate-weakened", "error")["message"]


@pytest.mark.parametrize(
    ("files", "link", "target"),
    [
        ("src/stock.py", "src/stock.py", "../lib/stock.py"),
        ("src/stock.py::reserve", "src/stock.py", "../lib/stock.py"),
        ("src", "src/stock.py", "../lib/stock.py"),
        ("src", "src/shared", "../lib"),
        ("app/*.py", "app", "lib"),
        ("app/stock.py", "app", "lib"),
        ("lib", "lib/inventory.py", "stock.py"),
    ],
)
def test_a_link_stands_for_its_target(project, files, link, target):
    shop(project, files=files, measured="lib/stock.py")
    (project.root / link).parent.mkdir(exist_ok=True)
    os.symlink(target, project.root / link)
    start_change(project)
    before = judge(project)
    assert (before.status, before.stands("coverage"), before.law()["touched"]) == (0, "met", False)

    project.edit("lib/stock.py", "stock - n", "stock - n - 1")

    assert judge(project).law()["touched"]


def test_a_link_that_is_pointed_at_other_code_takes_code_from_its_law(project):
    shop(project, measured="lib/stock.py")
    project.write("lib/other.py", STOCK.replace("- n", "+ n"))
    project.write("reports/lcov.info", lcov("lib/stock.py", (1, 2)) + lcov("lib/other.py", (1, 2)))
    link = project.write("src/stock.py")
    link.unlink()
    link.symlink_to("../lib/stock.py")
    start_change(project)
    link.unlink()
    link.symlink_to("../lib/other.py")
    assert judge(project).finding("gate-weakened", "error")["law"] == "LAW-stock"


def test_a_report_may_name_a_file_by_its_link(project):
    shop(project, files="src", measured="lib/stock.py")
    (project.root / "src").mkdir()
    os.symlink("../lib/stock.py", project.root / "src/stock.py")
    project.write("reports/lcov.info", lcov("src/stock.py", ran=(1, 2)))
    start_change(project)
    assert judge(project).stands("coverage") == "met"


@pytest.mark.parametrize("is_touched", [False, True], ids=["fresh", "touched"])
@pytest.mark.parametrize("attribute", ["ident", "working-tree-encoding=UTF-16", "eol=crlf"])
def test_what_git_expands_on_checkout_is_no_change(project, attribute, is_touched):
    shop(project, "policy: {changed: 80}\n")
    source = 'def version():\n    return "$Id$"\n'
    version = project.write(
        "src/version.py", source.encode("utf-16" if "16" in attribute else "ascii")
    )
    project.write(".gitattributes", f"src/version.py {attribute}\n")
    start_change(project)
    version.unlink()
    project.git("checkout", "--", ".")
    if is_touched:
        os.utime(version, (1, 1))
    verdict = judge(project)
    assert (verdict.status, verdict.json["change"]["files"]) == (0, 0)


@pytest.mark.parametrize("size", [40, SIZE_LIMIT + 1], ids=["small", "large"])
def test_a_file_of_git_lfs_is_no_change_and_no_filter_is_run(project, size):
    content = STOCK.encode().ljust(size, b"\n")
    digest = hashlib.sha256(content).hexdigest()
    pointer = (
        f"version https://git-lfs.github.com/spec/v1\noid sha256:{digest}\nsize {len(content)}\n"
    )
    shop(project)
    project.write(".gitattributes", "src/table.py filter=lfs\nsrc/stock.py filter=lfs\n")
    project.write("src/table.py", pointer)
    start_change(project)
    project.write("src/table.py", content)
    os.utime(project.root / "src/stock.py", (1, 1))
    for key in ("clean", "process"):
        project.git("config", f"filter.lfs.{key}", "touch ran")
    project.git("config", "filter.lfs.required", "true")
    verdict = judge(project)
    assert (verdict.json["change"]["files"], verdict.not_checked("untested-change")) == (0, "")
    assert not (project.root / "ran").exists()


def test_an_edit_that_git_was_told_not_to_look_at_is_a_change(project):
    shop(project)
    start_change(project)
    project.git("update-index", "--assume-unchanged", "src/stock.py")
    project.edit("src/stock.py", "stock - n", "stock + n")
    assert judge(project).law()["touched"]


@pytest.mark.parametrize("folder", ["vendor/bundle/ruby/3.3.0/gems/rake/lib", ".yarn/unplugged/x"])
def test_what_a_package_manager_installed_is_no_change(project, folder):
    shop(project, "policy: {changed: 80}\n")
    start_change(project)
    project.write(f"{folder}/task.rb", "def run\n  1\nend\n")
    assert judge(project).json["change"]["files"] == 0
    project.commit()
    assert judge(project).json["change"]["files"] == 1


def write_large(project, path, first_line=b"x = 1\n"):
    project.write(path, first_line.ljust(SIZE_LIMIT + 1, b"\n"))


@pytest.mark.parametrize("path", ["src/stock.py", "tests/test_stock.py"])
def test_a_laws_file_past_the_limit_is_refused_by_name(project, path):
    shop(project)
    start_change(project)
    write_large(project, path)
    message = judge(project).finding("unusable-input")["message"]
    assert (path in message, "10 MiB" in message) == (True, True)


@pytest.mark.parametrize("is_deleted", [False, True], ids=["edited", "deleted"])
def test_another_source_past_the_limit_is_named_and_not_judged(project, is_deleted):
    shop(project)
    write_large(project, "web/bundle.js")
    start_change(project)
    write_large(project, "web/bundle.js", b"x = 2\n")
    if is_deleted:
        (project.root / "web/bundle.js").unlink()
    verdict = judge(project)
    assert (verdict.status, "web/bundle.js" in verdict.not_checked("untested-change")) == (0, True)


def test_large_test_data_is_not_held_in_memory(project):
    shop(project)
    write_large(project, "tests/data/dump.bin")
    start_change(project)
    assert judge(project).status == 0  # imports everything
    write_large(project, "tests/data/dump.bin", b"other")
    tracemalloc.start()
    try:
        assert judge(project).status == 0
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < SIZE_LIMIT / 2
