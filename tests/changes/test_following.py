"""Laws and selectors follow their code and tests, and `fix` makes the edit."""

import pytest

from tests.support.gate import case, check, junit, lcov

VET = "def vet(stock, n):\n    if n > stock:\n        raise ValueError(stock, n)\n"
TAKE = "def take(stock, n):\n    vet(stock, n)\n    return stock - n\n"
SHOW = "def show(stock):\n    return f'{stock} left in the shop'\n"
TESTS = """
def test_takes():
    assert take(5, 2) == 3

class TestLimits:
    def test_last(self):
        assert take(5, 5) == 0

    def test_none(self):
        assert take(7, 0) == 7
"""
RAN = [("tests.test_stock", "test_takes"), ("tests.test_stock.TestLimits", "test_last")]


@pytest.fixture
def shop(project):
    def start(files="src/shop/stock.py", tests="tests/test_stock.py::test_takes", severity="S1"):
        project.write(".gitignore", "reports\n")
        project.write("src/shop/stock.py", VET + TAKE + SHOW)
        project.write("src/shop/price.py", "def price(n):\n    return round(n * 1.2, 2)\n")
        project.write("tests/test_stock.py", TESTS)
        project.write(
            "laws.yaml",
            f"""
            reports: {{junit: [reports/junit.xml], coverage: [reports/lcov.info]}}
            laws:
              LAW-stock:  # agreed
                severity: {severity}
                files: [{files}]  # the code
                tests: [{tests}]
            """,
        )
        project.commit()

    return start


def judged(project, ran=RAN):
    """With every line covered."""
    sources = [path for path in project.root.glob("src/**/*") if path.is_file()]
    records = (
        lcov(path.relative_to(project.root), range(1, path.read_text().count("\n") + 1))
        for path in sources
    )
    project.write("reports/lcov.info", "".join(records))
    project.write("reports/junit.xml", junit(*(case(name, classname=c) for c, name in ran)))
    return check(project, "--base", "main")


def fixed(project, key="files"):
    """Run `fix`, and give the law's entries."""
    ran = project.cli("fix", "--base", "main")
    assert ran.status == 0, ran.err
    assert project.cli("fix", "--base", "main", "--dry-run").out.count("+++") == 0
    manifest = project.read("laws.yaml")
    assert ("# agreed" in manifest, "# the code" in manifest) == (True, True)
    return manifest.partition(f"{key}: [")[2].partition("]")[0].replace('"', "")


def problems(verdict):
    return [one["rule"] for one in verdict.json["findings"] if one["level"] != "note"]


def rename_the_file(project):
    project.git("mv", "src/shop/stock.py", "src/shop/store.py")


def rename_the_folder(project):
    project.git("mv", "src/shop", "src/store")


def rename_the_function(project):
    project.edit("src/shop/stock.py", "vet", "ensure")


def move_the_function(project):
    project.edit("src/shop/stock.py", VET, "from .checks import vet\n")
    project.write("src/shop/checks.py", VET)


def split_the_file(project):
    project.git("rm", "-q", "src/shop/stock.py")
    project.write("src/shop/take.py", TAKE + SHOW)
    project.write("src/shop/price.py", project.read("src/shop/price.py") + VET)


def delete_the_function(project):
    project.edit("src/shop/stock.py", SHOW, "")


@pytest.mark.parametrize(
    ("files", "change", "now"),
    [
        ("src/shop/stock.py", rename_the_file, "src/shop/store.py"),
        ("src/shop/stock.py::vet", rename_the_file, "src/shop/store.py::vet"),
        ("src/shop/*.py", rename_the_folder, "src/store/*.py"),
        ("src/shop", rename_the_folder, "src/store"),
        ("src/shop/stock.py::vet", rename_the_function, "src/shop/stock.py::ensure"),
        ("src/shop/stock.py::vet", move_the_function, "src/shop/checks.py::vet"),
        ("src/shop/stock.py", split_the_file, "src/shop/take.py, src/shop/price.py::vet"),
        ("src/shop/stock.py::show, src/shop/price.py", delete_the_function, "src/shop/price.py"),
        (
            "src/shop/stock.py, '!src/shop/stock.py::show'",
            rename_the_file,
            "src/shop/store.py, '!src/shop/store.py::show'",
        ),
        ("src/shop, '!src/shop/p*.py'", rename_the_folder, "src/store, '!src/store/p*.py'"),
    ],
)
def test_an_entry_that_is_left_behind_is_one_error_that_fix_clears(
    project, shop, files, change, now
):
    shop(files)
    change(project)
    verdict = judged(project)
    assert (problems(verdict), verdict.stands("coverage")) == (["stale-files"], "met")
    assert "evidence-ladder fix --base" in verdict.finding("stale-files")["next"]
    assert fixed(project).replace("'", "") == now.replace("'", "")
    assert problems(judged(project)) == []


def test_a_function_that_is_renamed_and_halved_keeps_both_halves_in_its_law(project, shop):
    shop("src/shop/stock.py::vet")
    more = "    if n < 1:\n        raise ValueError('empty order')\n"
    project.edit("src/shop/stock.py", VET, VET + more)
    project.commit()
    halves = VET.replace("vet", "enough") + f"def ensure(stock, n):\n    enough(stock, n)\n{more}"
    project.write("src/shop/stock.py", halves + TAKE.replace("vet", "ensure") + SHOW)
    assert {one.partition("::")[2] for one in fixed(project).split(", ")} == {"enough", "ensure"}


def test_an_exclusion_is_not_moved_over_code_that_it_did_not_leave_out(project, shop):
    shop("src/shop, '!src/shop/p*.py'")
    rename_the_folder(project)
    project.git("mv", "src/store/stock.py", "src/store/pile.py")
    assert "!src/store" not in fixed(project)


def test_a_test_that_moves_out_of_a_file_that_a_selector_names_asks_for_fix(project, shop):
    shop(tests="tests/test_stock.py")
    takes, _, limits = TESTS.partition("class ")
    project.write("tests/test_stock.py", takes)
    project.write("tests/test_limits.py", f"class {limits}")
    assert "evidence-ladder fix" in judged(project, RAN[:1]).finding("test-weakened")["next"]
    assert "tests/test_limits.py::TestLimits::test_last" in fixed(project, "tests")


BOTH = "tests/test_stock.py::test_takes, tests/test_stock.py::TestLimits::test_last"
RENAMED = [("tests.test_stock", "test_counts_down"), RAN[1]]


def edit_the_code_and_rename_a_test(project):
    project.edit("src/shop/stock.py", "stock - n", "int(stock - n)")
    project.edit("tests/test_stock.py", "test_takes", "test_counts_down")


def test_a_renamed_test_is_a_warning_that_stays_until_fix_is_run(project, shop):
    shop(tests=BOTH)
    edit_the_code_and_rename_a_test(project)
    verdict = judged(project, RENAMED)
    assert (verdict.status, problems(verdict)) == (0, ["stale-selector"])
    assert project.cli("amend", "--base", "main", "--reason", "None").status == 0
    assert not (project.root / ".amendments").exists()
    project.commit()  # merged as it is
    later = judged(project, RENAMED)
    assert (later.status, problems(later)) == (0, ["stale-selector"])


def test_a_renamed_test_must_still_run(project, shop):
    shop(tests=BOTH)
    edit_the_code_and_rename_a_test(project)
    project.edit("tests/test_stock.py", "def test_counts", "@pytest.mark.slow\ndef test_counts")
    assert "is skipped" in judged(project, RAN[1:]).finding("test-weakened", "error")["message"]


def test_a_rename_that_would_leave_the_next_change_a_gap_is_an_error(project, shop):
    shop()
    edit_the_code_and_rename_a_test(project)
    assert (
        "evidence-ladder fix" in judged(project, RENAMED).finding("evidence-gap", "error")["next"]
    )


def test_a_test_that_a_selector_is_behind_is_not_also_removed_evidence(project, shop):
    shop()
    judged(project)
    project.cli("check", "--format", "json", "--output", "reports/base.json")
    project.edit("tests/test_stock.py", "test_takes", "test_counts_down")
    judged(project, [("tests.test_stock", "test_counts_down")])
    rules = problems(check(project, "--base", "main", "--baseline", "reports/base.json"))
    assert ("stale-selector" in rules, "evidence-removed" in rules) == (True, False)


def test_a_law_is_judged_at_its_new_place(project, shop):
    shop("src/shop/stock.py::vet")
    rename_the_function(project)
    project.edit("src/shop/stock.py", "ValueError", "KeyError")
    judged(project)
    project.write("reports/lcov.info", lcov("src/shop/stock.py", [1, 2, 4, 5, 6, 7, 8], [3]))
    assert check(project, "--base", "main").finding("uncovered-change")["line"] == 3


def test_fix_never_drops_the_last_entry_nor_one_that_the_change_did_not_break(project, shop):
    shop("src/shop/stock.py::show")
    delete_the_function(project)
    assert problems(judged(project)) == ["stale-files"]
    assert fixed(project) == "src/shop/stock.py::show"
    assert "all the code of LAW-stock is gone" in project.cli("fix", "--base", "main").out
    project.edit("laws.yaml", "::show", "::show, src/shop/price.py")
    project.commit()
    assert fixed(project) == "src/shop/stock.py::show, src/shop/price.py"


def test_an_entry_in_a_file_that_no_longer_parses_is_not_taken_for_deleted(project, shop):
    shop("src/shop/stock.py::vet, src/shop/price.py")
    project.edit("src/shop/stock.py", "def take(", "def take((")
    assert fixed(project) == "src/shop/stock.py::vet, src/shop/price.py"
    assert "compared by lines" in judged(project).not_checked("uncovered-change")


@pytest.mark.parametrize(
    ("moved", "now"),
    [
        (SHOW + "def (", "src/shop/stock.py::show"),
        ("def show(stock):\n    print(table(rows))\n", "src/shop/view.py::show"),
    ],
    ids=["into a broken file", "rewritten"],
)
def test_fix_drops_no_entry_whose_code_may_have_moved(project, shop, moved, now):
    shop("src/shop/stock.py::show, src/shop/price.py")
    delete_the_function(project)
    project.write("src/shop/view.py", moved)
    assert fixed(project) == f"{now}, src/shop/price.py"


def extract_a_helper(project):
    helper = "fail(stock, n)\ndef fail(stock, n):\n    raise ValueError(stock, n)"
    project.edit("src/shop/stock.py", "raise ValueError(stock, n)", helper)


def leave_a_stub(project):
    rename_the_file(project)
    project.write("src/shop/stock.py", "from .store import *\n")


def leave_a_wrapper(project):
    wrapper = "def vet(*given):\n    return _vet(*given)\n"
    project.edit("src/shop/stock.py", VET, wrapper + VET.replace("vet", "_vet"))


def rename_and_drop(project):
    rename_the_function(project)
    project.edit("laws.yaml", "src/shop/stock.py::vet, ", "")


def move_out_of_the_folder(project):
    project.git("mv", "src/shop/stock.py", "src/stock.py")


@pytest.mark.parametrize(
    ("files", "change", "place"),
    [
        ("src/shop/stock.py::vet", extract_a_helper, "src/shop/stock.py::fail"),
        ("src/shop/stock.py::vet", leave_a_wrapper, "src/shop/stock.py::_vet"),
        ("src/shop/stock.py", leave_a_stub, "src/shop/store.py"),
        ("src/shop/stock.py", move_the_function, "src/shop/checks.py"),
        ("src/shop/stock.py::vet, src/shop/price.py", rename_and_drop, "src/shop/stock.py::ensure"),
        ("src/shop", move_out_of_the_folder, "src/stock.py"),
    ],
)
def test_code_that_leaves_a_grave_law_is_one_error_that_fix_clears(
    project, shop, files, change, place
):
    """Code cannot be moved out of its law unseen."""
    shop(files)
    change(project)
    verdict = judged(project)
    assert problems(verdict) == ["gate-weakened"]
    assert f"`{place}`" in verdict.finding("gate-weakened", "error")["message"]
    assert fixed(project).endswith(f", {place}")
    assert problems(judged(project)) == []


@pytest.mark.parametrize(
    ("files", "severity", "change"),
    [
        ("src/shop/stock.py::vet", "S2", extract_a_helper),
        ("src/shop", "S1", move_the_function),
        ("src/shop/stock.py, '!src/shop/stock.py::vet'", "S1", move_the_function),
    ],
)
def test_moved_code_that_a_grave_law_does_not_lose_is_no_finding(
    project, shop, files, severity, change
):
    shop(files, severity=severity)
    change(project)
    assert problems(judged(project)) == []


def test_code_that_moves_under_an_exclusion_stays_an_error_for_a_person(project, shop):
    shop("src/shop, '!src/shop/checks.py'")
    move_the_function(project)
    assert fixed(project) == "src/shop, '!src/shop/checks.py'"
    assert "`!`" in judged(project).finding("gate-weakened", "error")["next"]


def test_a_stub_is_seen_in_a_language_that_is_not_parsed(project, shop):
    rules = "".join(f"int Rule{n}() {{ return {n}; }}\n" for n in range(5))
    project.write("src/Fare.cs", rules)
    shop("src/Fare.cs")
    project.write("src/Fare.cs", "using Engine;\n")
    project.write("src/Engine.cs", rules)
    assert fixed(project) == "src/Fare.cs, src/Engine.cs"


def test_a_dry_run_prints_the_diff_and_writes_nothing(project, shop):
    shop()
    assert project.cli("fix", "--base", "main").out == "Nothing to fix.\n"
    manifest = project.read("laws.yaml")
    rename_the_file(project)
    out = project.cli("fix", "--base", "main", "--dry-run").out
    assert "+    files: [src/shop/store.py]  # the code\n" in out
    assert project.read("laws.yaml") == manifest


def test_fix_edits_an_included_manifest_in_its_own_terms(project, shop):
    shop()
    project.write(
        "src/laws.yaml", b"laws:\r\n  LAW-b:\r\n    severity: S2\r\n    files: [shop]\r\n"
    )
    project.write("laws.yaml", "include: [src/laws.yaml]\n" + project.read("laws.yaml"))
    project.commit()
    rename_the_folder(project)
    assert fixed(project) == "src/store/stock.py"
    assert (project.root / "src/laws.yaml").read_bytes().endswith(b"files: [store]\r\n")


@pytest.mark.parametrize(
    ("selector", "old", "new", "now"),
    [
        ("tests/test_stock.py::test_takes", "test_takes", "test_counts", "::test_counts"),
        ("tests/test_stock.py::TestLimits", "TestLimits", "TestEdges", "::TestEdges"),
        ("tests/test_stock.py::test_last", "test_last", "test_all", "::test_all"),
        ("tests.test_stock::test_takes", "test_takes", "test_counts", "::test_counts"),
    ],
)
def test_a_selector_follows_its_renamed_test(project, shop, selector, old, new, now):
    shop(tests=selector)
    project.edit("tests/test_stock.py", old, new)
    ran = [tuple(part.replace(old, new) for part in test) for test in RAN]
    now = selector.partition("::")[0] + now
    assert f"`{now}`" in judged(project, ran).finding("stale-selector")["message"]
    assert fixed(project, "tests") == now
    assert "gate-weakened" not in problems(judged(project, ran))


def test_a_selector_follows_its_file_and_gains_only_the_test_that_left_it(project, shop):
    project.write("tests/test_other.py", "def test_other():\n    assert price(1) == 1.2\n")
    shop(tests="tests/test_stock.py")
    takes = "def test_takes():\n    assert take(5, 2) == 3\n"
    project.edit("tests/test_stock.py", takes, "")
    project.write("tests/test_other.py", project.read("tests/test_other.py") + takes)
    assert fixed(project, "tests") == "tests/test_stock.py, tests/test_other.py::test_takes"
    project.commit()
    project.git("mv", "tests/test_stock.py", "tests/test_limits.py")
    assert fixed(project, "tests") == "tests/test_limits.py, tests/test_other.py::test_takes"


@pytest.mark.parametrize(
    ("path", "source", "name"),
    [
        (
            "a.test.ts",
            "describe('A', () => { it('old', () => { expect(f(1)).toBe(2) }) })",
            "A > old",
        ),
        (
            "a_test.go",
            "package a\nfunc Test_old(t *testing.T) { if f() != 2 { t.Fail() } }",
            "Test_old",
        ),
        ("ATest.java", "class ATest { @Test void old() { assertEquals(2, f(1)); } }", "ATest::old"),
    ],
)
def test_selectors_follow_in_other_languages(project, shop, path, source, name):
    project.write(path, source)
    shop(tests=f'"{path}::{name}"')
    project.edit(path, "old", "fresh")
    assert fixed(project, "tests") == f"{path}::{name.replace('old', 'fresh')}"


# A file's frame, a function of a name and a body, a guard, and what a symbol starts with.
LANGUAGES = {
    "ts": ("%s", "export const %s = (n: number) => {\n%s\n};\n", "if (n > 9) throw new E(n);", ""),
    "go": (
        "package a\n%s",
        "func (s *Stock) %s(n int) {\n%s\n}\n",
        "if n > 9 { panic(n) }",
        "Stock.",
    ),
    "java": ("class Stock {\n%s}\n", "void %s(int n) {\n%s\n}\n", "if (n > 9) fail(n);", "Stock."),
    "rs": ("impl Stock {\n%s}\n", "fn %s(n: u8) {\n%s\n}\n", "if n > 9 { fail(n); }", "Stock."),
    "rb": ("class Stock\n%send\n", "def %s(n)\n%s\nend\n", "raise E.new(n) if n > 9", "Stock."),
}


@pytest.mark.parametrize("ending", LANGUAGES)
def test_a_law_follows_a_rename_and_a_helper_in_every_language(project, shop, ending):
    frame, function, guard, owner = LANGUAGES[ending]
    path, rest = f"src/Stock.{ending}", "\nsend(n, 1);\nbook(n, 2, 3);\nstore(n, 4);"
    project.write(path, frame % (function % ("take", guard + rest)))
    shop(f"{path}::{owner}take")
    project.write(path, frame % (function % ("sell", "vet(n);" + rest) + function % ("vet", guard)))
    assert problems(judged(project)) == ["stale-files"]
    assert fixed(project) == f"{path}::{owner}sell, {path}::{owner}vet"
    assert problems(judged(project)) == []


def test_a_class_that_is_renamed_with_its_file_is_followed(project, shop):
    source = "package a;\nclass Old {\n  Old() { n = 1; }\n  int f() { return g(n, 2); }\n}\n"
    project.write("src/a/Old.java", source)
    shop("src/a/Old.java::Old.f")
    project.git("rm", "-q", "src/a/Old.java")
    project.write("src/b/New.java", source.replace("Old", "New").replace("package a", "package b"))
    assert fixed(project) == "src/b/New.java::New.f"


def test_a_moved_file_is_one_warning_for_all_of_a_laws_selectors(project, shop):
    shop(tests="tests/test_stock.py::test_takes, tests/test_stock.py::TestLimits")
    project.git("mv", "tests/test_stock.py", "tests/test_store.py")
    ran = [(classname.replace("stock", "store"), name) for classname, name in RAN]
    (finding,) = judged(project, ran).findings("stale-selector")
    assert finding["detail"].count("+ tests/test_store.py::") == 2


def test_no_other_test_is_guessed_for_the_selector_of_a_deleted_one(project, shop):
    shop(tests="tests/test_stock.py::TestLimits::test_none, tests/test_stock.py::test_takes")
    project.write("tests/test_stock.py", TESTS.partition("    def test_none")[0])
    assert "deletes its test" in judged(project).finding("stale-selector")["next"]
