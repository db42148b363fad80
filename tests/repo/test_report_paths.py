import unicodedata

import pytest

from evidence_ladder.repo.report_paths import PathIndex

FILES = [
    "main.py",
    "util.py",
    "src/shop/__init__.py",
    "src/shop/stock.py",
    "src/shop/util.py",
    "src/shop/http/client.py",
    "src/shop/größe.py",
    "lib/index.js",
    "packages/a/src/index.ts",
    "packages/b/src/index.ts",
    "packages/b/src/only.ts",
    "core/src/main/java/com/shop/Stock.java",
]
RUNNER = "/home/runner/work/shop/shop"


def find(written, report="reports/coverage.xml", root="/github/workspace", files=FILES):
    return PathIndex(files, root).find(written, report)


@pytest.mark.parametrize(
    "written",
    [
        "src/shop/stock.py",
        "./src//shop/../shop/stock.py",
        "shop/stock.py",
        "stock.py",
        "../src/shop/stock.py",
        "../../src/shop/stock.py",
        "checkout/src/shop/stock.py",
        "/github/workspace/src/shop/stock.py",
        f"{RUNNER}/src/shop/stock.py",
        f"file://{RUNNER}/src/shop/st%6Fck.py",
        "/home/me/src/shop/src/shop/stock.py",
        "/app/shop/stock.py",
        "/ci/.tox/py/lib/python3.12/site-packages/shop/stock.py",
        r"D:\a\shop\shop\src\shop\stock.py",
        r"c:\Work\SRC\Shop\Stock.py",
        r"\\server\share\src\shop\stock.py",
        r"src\shop\stock.py",
    ],
)
def test_each_way_to_write_a_path_finds_the_file(written):
    """It does not matter where the tests ran."""
    assert find(written) == ("src/shop/stock.py",)


@pytest.mark.parametrize(
    "written",
    [
        "",
        "/",
        "nothing.py",
        "ock.py",
        "src/shop/Stock.py",
        "other/stock.py",
        "other/util.py",
        "src/lib/index.js",
        "packages/a/src/only.ts",
        "/ci/packages/a/src/only.ts",
        "/ci/packages/c/src/only.ts",
        "/ci/packages/a/main.py",
        "/elsewhere/stock.py",
        f"{RUNNER}/generated/main.py",
        "/github/workspace/build/lib/index.js",
        "node_modules/left-pad/lib/index.js",
        "/ci/node_modules/left-pad/lib/index.js",
        "/ci/vendor/acme/shop/stock.py",
        "/usr/lib/python3.12/http/client.py",
        "/venv/lib/python3.12/site-packages/util.py",
        "/venv/lib/python3.12/site-packages/http/client.py",
        "/venv/lib/python3.12/site-packages/rival/shop/stock.py",
        "a/" * 5000 + "main.py",
    ],
    ids=lambda written: written[:60],
)
def test_another_file_of_the_same_name_is_not_ours(written):
    """One file's coverage is never another's."""
    assert find(written) == ()


@pytest.mark.parametrize("written", ["src/index.ts", "/app/src/index.ts"])
def test_a_path_that_could_be_two_files_gives_both_unless_the_report_lies_by_one(written):
    assert find(written) == ("packages/a/src/index.ts", "packages/b/src/index.ts")
    assert find(written, "packages/b/coverage/lcov.info") == ("packages/b/src/index.ts",)
    assert find(written, "/github/workspace/packages/a/lcov.info") == ("packages/a/src/index.ts",)
    assert len(find(written, "/tmp/shard-1/lcov.info")) == 2
    assert find(written, "/tmp/packages/a/lcov.info") == ("packages/a/src/index.ts",)


def test_the_longest_ending_wins_and_an_exact_path_before_it():
    assert find("/ci/src/shop/util.py") == ("src/shop/util.py",)
    assert find("util.py") == ("util.py",)


def test_a_runners_folder_is_not_taken_for_the_package_of_the_same_name():
    files = ["util.py", "shop/util.py"]
    assert find(f"{RUNNER}/util.py", files=files) == ("util.py",)
    assert find(f"{RUNNER}/shop/util.py", files=files) == ("shop/util.py",)


def test_a_java_package_is_found_in_the_module_of_its_report():
    files = [f"{module}/src/main/java/shop/Stock.java" for module in ("api", "api-v2", "core")]
    assert find("shop/Stock.java", "api/target/site/jacoco.xml", files=files) == (files[0],)


@pytest.mark.parametrize("written", ["api/main.py", f"{RUNNER}/services/api/main.py"])
def test_the_root_may_be_a_subfolder_of_where_the_paths_start(written):
    assert find(written, root="/github/workspace/services/api") == ("main.py",)


def test_a_project_that_lies_in_a_vendor_folder_is_still_ours():
    assert find("/vendor/shop/main.py", root="/vendor/shop") == ("main.py",)


def test_accents_match_however_they_are_composed():
    assert find(unicodedata.normalize("NFD", "shop/größe.py")) == ("src/shop/größe.py",)
