import re

import pytest

from evidence_ladder.model.coverage import Tally
from tests.reports import samples
from tests.reports.samples import cobertura, lcov, line

RUNNER = "/home/runner/work/shop/shop"


def mapped(reports, written, sources=(), name="reports/coverage.xml"):
    """Each file that was found, to the written path that it was found for."""
    files = {path: line(number, 1) for number, path in enumerate(written)}
    coverage = reports.unite(reports.coverage(cobertura(files, sources), name))
    assert coverage.total.lines == len(written)
    return {path: [written[at] for at in file.lines] for path, file in coverage.files.items()}


@pytest.mark.parametrize("prefix", ["", "./", f"{RUNNER}/", "/ci/", "D:\\ci\\"])
def test_two_sources_that_both_hold_a_file_make_it_ambiguous(reports, prefix):
    """A path that could be two files is never guessed."""
    reports.sources("a/util.py", "lib/b/util.py", "a/only.py", "only.py", "c/util.py")
    files = {"util.py": line(1, 1), "only.py": line(1, 0)}
    coverage = reports.unite(reports.coverage(cobertura(files, [f"{prefix}a", f"{prefix}lib/b"])))
    assert coverage.ambiguous == {"a/util.py": "util.py", "lib/b/util.py": "util.py"}
    assert list(coverage.files) == ["a/only.py"]
    assert coverage.total == Tally(2, 1)


@pytest.mark.parametrize("root", [RUNNER, "/ci/shop"])
def test_the_root_and_a_folder_as_sources_are_ambiguous_too(reports, root):
    reports.sources("util.py", "shop/util.py")
    report = reports.coverage(cobertura({"util.py": line(1, 1)}, [root, f"{root}/shop"]))
    assert set(reports.unite(report).ambiguous) == {"util.py", "shop/util.py"}


@pytest.mark.parametrize("source", ["src/shop", f"\n  {RUNNER}/src/shop/\n", "/app/shop"])
def test_a_source_tells_which_file_is_meant(reports, source):
    reports.sources("src/shop/util.py", "src/other/util.py")
    assert list(mapped(reports, ["util.py"], [source])) == ["src/shop/util.py"]


@pytest.mark.parametrize("source", ["", ".", "/app", "./coverage", "D:\\"])
def test_a_source_that_tells_nothing_does_no_harm(reports, source):
    reports.sources("src/shop/stock.py")
    assert list(mapped(reports, ["stock.py"], [source])) == ["src/shop/stock.py"]


@pytest.mark.parametrize("source", ["/ci/src/other", "/venv/site-packages/requests"])
def test_a_file_of_another_source_is_not_ours(reports, source):
    reports.sources("src/shop/util.py", "src/other/main.py")
    assert mapped(reports, ["util.py"], [source]) == {}


def test_each_package_of_a_monorepo_gets_its_own_report(reports):
    reports.sources("packages/a/src/index.ts", "packages/b/src/index.ts")
    coverage = reports.unite(
        reports.coverage(lcov("src/index.ts", "DA:1,1"), "packages/a/coverage/lcov.info"),
        reports.coverage(lcov("src/index.ts", "DA:1,0"), "packages/b/coverage/lcov.info"),
    )
    assert [file.missed_lines for file in coverage.files.values()] == [[], [1]]


def test_a_file_that_its_package_lacks_is_not_another_packages(reports):
    reports.sources("a/src/index.ts", "b/src/made.ts")
    found = mapped(reports, ["src/index.ts", "src/made.ts"], name="a/coverage.xml")
    assert list(found) == ["a/src/index.ts"]


def test_most_paths_show_where_the_checkout_was(reports):
    reports.sources("shop/a.py", "shop/b.py", "util.py", "shop/util.py", "main.py")
    written = [f"/ci/shop/{path}" for path in ("shop/a.py", "shop/b.py", "util.py", "gen/main.py")]
    assert list(mapped(reports, written)) == ["shop/a.py", "shop/b.py", "util.py"]


def test_paths_from_two_machines_in_one_report_are_both_ours(reports):
    reports.sources("src/a.py")
    written = ["/ci/src/a.py", "C:\\ci2\\src\\a.py"]
    assert mapped(reports, written) == {"src/a.py": written}


def test_of_two_paths_that_end_like_one_file_only_the_closer_is_it(reports):
    reports.sources("shop/stock.py")
    written = ["shop/stock.py", "/venv/site-packages/shop/stock.py"]
    assert mapped(reports, written) == {"shop/stock.py": ["shop/stock.py"]}


def test_go_paths_follow_the_modules(reports, project):
    project.write("go.mod", "// shop\nmodule example.com/shop/v2 // current\n")
    project.write("tools/go.mod", 'module "tools"\n')
    reports.sources("main.go", "v2/main.go", "tools/main.go", "pkg/a.go")
    written = ["example.com/shop/v2/main.go", "tools/main.go", "example.com/other/pkg/a.go"]
    assert mapped(reports, written) == {"main.go": written[:1], "tools/main.go": written[1:2]}


def test_go_paths_map_by_their_ending_where_no_module_is_declared(reports):
    reports.sources("main.go", "pkg/main.go")
    written = ["example.com/shop/main.go", "example.com/shop/pkg/main.go"]
    assert mapped(reports, written) == {"main.go": written[:1], "pkg/main.go": written[1:]}


def test_a_checkout_that_is_named_like_its_package_is_still_the_root(reports):
    written = ["shop/stock.py", "shop/util.py", "util.py"]
    reports.sources(*written)
    assert mapped(reports, written, ["/ci/shop"]) == {path: [path] for path in written}


def test_relative_sources_start_from_the_reports_package(reports):
    reports.sources("a/src/util.py", "a/lib/util.py", "src/util.py", "lib/main.py")
    report = reports.coverage(cobertura({"util.py": line(1, 1)}, ["src", "lib"]), "a/coverage.xml")
    assert set(reports.unite(report).ambiguous) == {"a/src/util.py", "a/lib/util.py"}


def test_a_kotlin_file_is_the_one_that_declares_the_package(reports, project):
    project.write("src/main/kotlin/Stock.kt", "package com.shop\n")
    project.write("src/main/kotlin/shop/Stock.kt", "package com.shop.shop\n")
    report = reports.coverage(samples.jacoco('<line nr="1" ci="1"/>', "com/shop", "Stock.kt"))
    assert list(reports.unite(report).files) == ["src/main/kotlin/Stock.kt"]


@pytest.mark.parametrize(
    ("group", "found"),
    [("stock", ["stock"]), ("shop-stock", ["stock"]), ("Orders", ["orders"]), ("restock", [])],
)
def test_a_jacoco_group_tells_the_module_that_is_named_for_it(reports, group, found):
    reports.sources(*(f"lib/{one}/src/main/java/shop/Stock.java" for one in ("stock", "orders")))
    report = samples.jacoco('<line nr="1" ci="1"/>')
    report = report.replace("<package", f'<group name="{group}"><package')
    coverage = reports.unite(reports.coverage(report.replace("</report>", "</group></report>")))
    assert [path.split("/")[1] for path in coverage.files] == found
    alone = re.sub(
        r'<report name="[^"]*"', f'<report name="{group}"', samples.jacoco('<line nr="1" ci="1"/>')
    )
    assert [path.split("/")[1] for path in reports.unite(reports.coverage(alone)).files] == found
