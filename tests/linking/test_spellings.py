"""However a runner spells a test's name, the test is tied to its source."""

import pytest

from tests.support.gate import case, check, judge, junit

LAWS = "laws: {LAW-stock: {severity: S1}}"
SCRIPT = """
    describe("Stock", () => {
      describe("reserve", () => {
        // LAW-stock
        it("takes one", () => { expect(reserve(5, 1)).toBe(4); });
      });
      describe("release", () => {
        it("takes one", () => { expect(release(5, 1)).toBe(6); });
      });
    });
"""
JAVA = "src/test/java/shop/StockTest.java"


def statuses(project, report, laws=LAWS):
    project.write("laws.yaml", laws)
    project.write("j.xml", report)
    return sorted(check(project, "--junit", "j.xml").law()["tests"].values())


def nested(body, *suites):
    for name in reversed(suites):
        body = f'<testsuite name="{name}">{body}</testsuite>'
    return f"<testsuites>{body}</testsuites>"


def script_case(classname, name, file=None):
    return case(name, classname=classname, file=file)


@pytest.mark.parametrize("inner", ["reserve", "release"])
@pytest.mark.parametrize(
    ("suites", "classname", "name", "file"),
    [
        (("Stock", "@"), "test", "takes one", None),
        (("Stock", "@"), "Stock.@", "takes one", "a.test.js"),
        (("a.test.js", "Stock", "@"), "@ &gt; Stock", "takes one", "a.test.js"),
        (("a.test.js",), "a.test.js", "Stock > @ > takes one", None),
        (("a.test.js",), "a.test.js", "[firefox] Stock › @ › takes one", None),
        (("Stock",), "Stock @ takes one", "Stock @ takes one", None),
        (("@",), "takes one", "Stock @ takes one", "a.test.js"),
        (("@",), "Stock @ takes one", "takes one", "a.test.js"),
        (("Stock.@",), "Stock.@", "takes one", None),
    ],
    ids=[
        "node",
        "newer node",
        "bun",
        "vitest",
        "playwright",
        "jest",
        "mocha",
        "swapped",
        "jasmine",
    ],
)
def test_two_titles_alike_are_told_apart_by_their_describes(
    project, suites, classname, name, file, inner
):
    project.write("a.test.js", SCRIPT)
    project.write("Stock/reserve.py")
    report = nested(script_case(classname, name, file), *suites).replace("@", inner)
    assert statuses(project, report) == ["met" if inner == "reserve" else "not-run"]


def loop(title):
    return f"for (const n of cases) it(`{title}`, () => {{ expect(take(n)).toBe(n); }});\n"


@pytest.mark.parametrize(
    ("other", "title", "status"),
    [
        ("takes ${n}", "takes 1", "not-run"),
        ("takes ${n}", "takes 1 twice", "met"),
        ("takes ${n} twice", "takes 1 twice", "not-run"),
        ("gives ${n}", "takes  twice", "met"),
    ],
)
def test_a_title_belongs_to_the_template_that_explains_the_most_of_it(
    project, other, title, status
):
    project.write("a.test.js", loop(other) + "// LAW-stock\n" + loop("takes ${n} twice"))
    assert statuses(project, junit(script_case("a.test.js", title))) == [status]


def test_two_loops_of_one_law_that_name_their_tests_alike_both_ran(project):
    project.write("a.test.js", "// @law LAW-stock\n\n" + loop("takes ${n}") * 2)
    assert statuses(project, junit(script_case("a.test.js", "takes 1"))) == ["met"]


def java(project, *members):
    project.write(JAVA, "package shop;\nclass StockTest {\n" + "\n".join(members) + "\n}\n")


def method(heading, name):
    return f"{heading} void {name}(int n) {{ assertEquals(n, keep(n)); }}"


def ran(*names, classname="shop.StockTest"):
    return junit(*(case(name, classname=classname) for name in names), suite="shop.StockTest")


@pytest.mark.parametrize(
    ("annotation", "name"),
    [
        ("@ParameterizedTest", "[1] 3"),
        ("@ParameterizedTest", "[1] "),
        ("@ParameterizedTest", "keeps_all(int)[1]"),
        ("@ParameterizedTest", "keeps_all{int}[1]"),
        ("@ParameterizedTest", "keeps_all(int) 1: three"),
        ('@ParameterizedTest(name = "{index}: keeps {0}")', "1: keeps 3"),
        ('@ParameterizedTest(name = "{displayName} of {0}") @DisplayName("Keeps")', "Keeps of 3"),
        ("@RepeatedTest(2)", "repetition 1 of 2"),
        ("@TestFactory", "any title at all"),
        ("@Test", "keeps_all()"),
        ("@Test", "keeps all"),
        ("@Test", "StockTest, keeps all"),
        ("@Test", "shop.StockTest.keeps_all"),
        ("@ParameterizedTest", "StockTest > keeps_all(int) > [1] 3"),
        ("@Test", "keeps_all[3, true](1)"),
    ],
)
def test_a_java_method_is_found_by_each_of_its_names(project, annotation, name):
    java(project, method(f"/** LAW-stock */ {annotation}", "keeps_all"), method("@Test", "other"))
    assert statuses(project, ran(name)) == ["met"]
    assert statuses(project, ran("other()")) == ["not-run"]


def test_a_method_in_camel_case_is_found_by_its_words(project):
    java(project, method("/** LAW-stock */ @Test", "keepsAll"))
    assert statuses(project, ran("Keeps all")) == ["met"]


def test_a_class_under_its_display_name_is_found_by_its_suite(project):
    java(project, method("/** LAW-stock */ @Test", "keeps"))
    assert statuses(project, ran("keeps", classname="The stock")) == ["met"]


def test_rows_of_two_methods_count_only_if_both_tables_ran(project):
    """Gradle does not say whose row it is."""
    java(
        project,
        method("/** LAW-stock */ @ParameterizedTest", "a"),
        method("@ParameterizedTest", "b"),
    )
    assert statuses(project, ran("[1] 3", "[2] 4")) == ["not-run"]
    assert set(statuses(project, ran("[1] 3", "[2] 4", "[1] 9"))) == {"met"}
    assert set(statuses(project, ran("[1] 3", "[1] 3"))) == {"met"}


def test_a_selector_picks_rows_that_do_not_hold_their_methods_name(project):
    java(project, method("@ParameterizedTest", "keeps"))
    for selector in (f"{JAVA}::keeps", "shop.StockTest::keeps"):
        laws = f"laws: {{LAW-stock: {{severity: S1, tests: ['{selector}']}}}}"
        assert statuses(project, ran("[1] 3"), laws) == ["met"]


@pytest.mark.parametrize(
    ("classname", "suite"),
    [("example.com/shop/store/stock", ""), ("store/stock", ""), ("stock", "")],
)
def test_a_go_package_is_found_by_its_shorter_names(project, classname, suite):
    project.write("go.mod", "module example.com/shop\n")
    project.write(
        "store/stock/a_test.go",
        "package stock\n// LAW-stock\nfunc TestA(t *testing.T) { check(t) }",
    )
    assert statuses(project, junit(case("TestA", classname=classname), suite=suite)) == ["met"]


@pytest.mark.parametrize(
    ("file", "classname", "name"),
    [
        ("src/lib.rs", "shop", "tests::keeps"),
        ("src/main.rs", "shop::bin/shop", "tests::keeps"),
        ("src/bin/till.rs", "shop::bin/till", "tests::keeps"),
        ("src/stock.rs", "shop", "stock::tests::keeps"),
        ("src/stock/mod.rs", "shop", "stock::tests::keeps"),
        ("src/stock.rs", "stock::tests", "keeps"),
        ("tests/flow.rs", "shop::flow", "tests::keeps"),
        ("tests/it/stock.rs", "shop::it", "stock::tests::keeps"),
        ("checks/all.rs", "shop::all", "tests::keeps"),
    ],
)
def test_a_rust_test_is_found_from_its_binarys_root(project, file, classname, name):
    manifest = '[package]\nname = "shop"\n[[test]]\nname = "all"\npath = "checks/all.rs"\n'
    project.write("crates/a/Cargo.toml", manifest)
    for root in ("src/lib.rs", "tests/it/main.rs"):
        project.write(f"crates/a/{root}")
    test = "mod tests {\n/// LAW-stock\n#[test]\nfn keeps() { assert_eq!(keep(1), 1); }\n}\n"
    project.write(f"crates/a/{file}", f"#[cfg(test)]\n{test}")
    first = case("other::first", classname=classname)
    assert statuses(project, junit(first, case(name, classname=classname), suite="")) == ["met"]


def test_rstests_cases_belong_to_their_function(project):
    project.write("Cargo.toml", '[package]\nname = "shop"\n')
    project.write(
        "src/lib.rs",
        "/// LAW-stock\n#[rstest]\n#[case(1)]\nfn keeps(#[case] n: u32) { assert_eq!(f(n), n); }",
    )
    assert statuses(project, junit(case("keeps::case_1", classname="shop"), suite="")) == ["met"]


@pytest.mark.parametrize("file", ["./spec/stock_spec.rb", None])
def test_rspec_joins_a_method_to_its_class_with_no_space(project, file):
    project.write(
        "spec/stock_spec.rb",
        """
        RSpec.describe Shop::Stock do
          describe "#take" do
            # LAW-stock
            it("takes one") { expect(take(2)).to eq 1 }
          end
        end
        """,
    )
    one = case("Shop::Stock#take takes one", classname="spec.stock_spec", file=file)
    assert statuses(project, junit(one, suite="rspec")) == ["met"]


@pytest.mark.parametrize("group", ["Shop::Stock::#take", "Shop::Stock#take"])
def test_a_selector_names_an_rspec_group_whose_class_is_in_a_module(project, group):
    project.write("spec/stock_spec.rb", "")
    names = ("Shop::Stock#take takes one", "Shop::Stock#taken is 0")
    cases = [case(name, classname="spec.stock_spec", file="spec/stock_spec.rb") for name in names]
    laws = f"laws: {{LAW-stock: {{severity: S3, tests: ['spec/stock_spec.rb::{group}']}}}}"
    assert len(statuses(project, junit(*cases, suite="rspec"), laws)) == 1


@pytest.mark.parametrize(("file", "name"), [("stock", "StockTest"), ("api_key", "APIKeyTest")])
def test_a_minitest_class_is_found_in_the_file_of_its_name(project, file, name):
    project.write(
        f"test/{file}_test.rb",
        f"class {name} < Minitest::Test\n# LAW-stock\ndef test_takes\nassert take(2)\nend\nend",
    )
    assert statuses(project, junit(case("test_takes", classname=name), suite="")) == ["met"]


def test_rows_that_parameterized_expands_belong_to_their_method(project):
    project.write(
        "tests/test_stock.py",
        '''
        class TestA(TestCase):
            @parameterized.expand(["violation"])
            def test_it(self, word):
                """LAW-stock"""
                assert label(word)
        ''',
    )
    verdict = judge(project, LAWS, case("test_it_0_violation", classname="tests.test_stock.TestA"))
    assert (verdict.stands("L1"), verdict.stands("violation")) == ("met", "missing")


def test_nodes_class_is_not_taken_for_a_python_module_named_test(project):
    project.write("test.py", 'def test_it():\n    """LAW-stock"""\n    assert f()')
    project.write("a.test.js", '// LAW-stock\ntest("works", () => { assert(f()); });')
    cases = (case(name, classname="test") for name in ("test_it", "works"))
    report = "<testsuites>" + "".join(f"<testsuite>{one}</testsuite>" for one in cases)
    assert statuses(project, report + "</testsuites>") == ["met", "met"]


@pytest.mark.parametrize("classname", ["$http", "$", ".", "a..b", "\\", "::", "A$", "/"])
def test_any_class_name_gets_a_verdict(project, classname):
    for path in ("a.py", "a.test.js", "A.java", "a_test.go", "a.rs", "a_spec.rb"):
        project.write(path)
    assert judge(project, LAWS, case("TestLawStock", classname=classname)).stands("L1") == "met"


@pytest.mark.parametrize("folder", ["tests/v1.2", "tests/my folder"])
def test_a_python_module_is_found_in_a_folder_that_is_no_identifier(project, folder):
    project.write(f"{folder}/test_a.py", 'def test_a():\n    "LAW-stock"\n    assert f()\n')
    project.write("tests/v1.3/test_a.py")
    one = case("test_a", classname=f"{folder.replace('/', '.')}.test_a")
    assert statuses(project, junit(one)) == ["met"]


@pytest.mark.parametrize(
    ("call", "name"),
    [
        ('it("takes one"', "takes one"),
        ('it.each([1])("takes %i"', "takes 1"),
        (r'it("ta\nkes"', "takes"),
    ],
)
def test_a_title_alone_is_found_beside_one_that_could_be_any(project, call, name):
    test = ", () => { expect(f()).toBe(1); });"
    project.write(
        "a.test.js", f'it(f.name{test}\ndescribe("A", () => {{\n// LAW-stock\n{call}{test} }});'
    )
    assert statuses(project, junit(script_case("a.test.js", name))) == ["met"]


@pytest.mark.parametrize(
    ("group", "title", "name"),
    [
        ('A, "x " + "y"', '"z"', "A x y z"),
        ('A, "x " \\\n"y"', '"z"', "A x y z"),
        ('"x", A, :slow', '"z"', "x A z"),
        ("A, type: :model", r"'it\'s'", "A it's"),
    ],
)
def test_an_example_is_named_as_rspec_prints_it(project, group, title, name):
    example = f"# LAW-stock\nit({title}) {{ expect(A.f).to eq 1 }}"
    project.write("spec/a_spec.rb", f"describe {group} do\n{example}\nend")
    assert statuses(project, junit(case(name, classname="spec.a_spec"))) == ["met"]


@pytest.mark.parametrize(("ran", "status"), [((1, 2), "met"), ((2,), "not-run")])
def test_examples_with_no_title_count_if_all_of_them_ran(project, ran, status):
    examples = "# LAW-stock\nit { expect(A.f).to eq 1 }\nit { expect(A.g).to eq 2 }"
    project.write("spec/a_spec.rb", f"describe A do\n{examples}\nend")
    cases = (case(f"A is expected to eq {n}", classname="spec.a_spec") for n in ran)
    assert set(statuses(project, junit(*cases))) == {status}
