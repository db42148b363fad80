"""Tests that one file defines and another runs, and what is no evidence whatever a report says."""

import pytest

from tests.support.gate import case, check, junit

LAWS = "laws: {LAW-stock: {severity: S1}}"


def verdict(project, files, *cases, laws=LAWS, package=""):
    for path, text in {"laws.yaml": laws, **files}.items():
        project.write(path, text)
    project.write(
        "j.xml", f'<testsuite name="all" package="{package}">{"".join(cases)}</testsuite>'
    )
    return check(project, "--junit", "j.xml")


def statuses(project, files, *cases, **options):
    return sorted(verdict(project, files, *cases, **options).law()["tests"].values())


ELSEWHERE = {
    "a base class among the code": (
        {
            "shop/rules.py": 'class Rules:\n    def test_a(self):\n        """LAW-stock"""\n',
            "tests/test_a.py": "from shop import rules\nclass TestA(rules.Rules): pass\n",
        },
        case("test_a", classname="tests.test_a.TestA"),
    ),
    "an imported test": (
        {
            "tests/shared.py": 'def test_a():\n    """LAW-stock"""\n',
            "tests/test_a.py": "from tests.shared import test_a\n",
        },
        case("test_a", classname="tests.test_a"),
    ),
    "a function that defines tests": (
        {
            "test/shared.js": 'export function rules() {\n// LAW-stock\nit("holds", () => {})\n}\n',
            "test/a.test.js": 'import { rules } from "./shared"\ndescribe("A", () => rules())\n',
        },
        case("A > holds", classname="test/a.test.js"),
    ),
    "such a function among the code": (
        {
            "src/rules.js": 'export function rules() {\n  it("LAW-stock holds", () => {})\n}\n',
            "src/a.test.js": 'import { rules } from "./rules"\ndescribe("A", () => rules())\n',
        },
        case("A > LAW-stock holds", classname="src/a.test.js"),
    ),
    "an annotation among the code": (
        {
            "src/main/java/Law.java": '@Test @Tag("LAW-stock") @interface Law {}\n',
            "src/test/java/ATest.java": "class ATest {\n  @Law void lawStock() {}\n}\n",
        },
        case("lawStock", classname="ATest"),
    ),
    "shared examples": (
        {
            "spec/support/a.rb": 'shared_examples "rules" do\n# LAW-stock\nit("holds") {}\nend\n',
            "spec/a_spec.rb": 'describe A do\n  include_examples "rules"\nend\n',
        },
        case("A holds", classname="spec.a_spec", file="spec/a_spec.rb"),
    ),
    "a comment above their inclusion": (
        {
            "spec/support/a.rb": 'shared_examples "rules" do\n  it("holds") {}\nend\n',
            "spec/a_spec.rb": 'describe A do\n  # LAW-stock\n  it_behaves_like "rules"\nend\n',
        },
        case("A behaves like rules holds", classname="spec.a_spec", file="spec/a_spec.rb"),
    ),
    "a mixin of Minitest": (
        {
            "test/support/rules.rb": "module Rules\n  # LAW-stock\n  def test_a; end\nend\n",
            "test/a_test.rb": "class ATest < Minitest::Test\n  include Rules\nend\n",
        },
        case("test_a", classname="ATest"),
    ),
    "a composed annotation": (
        {
            "src/test/java/Law.java": '@Test @Tag("LAW-stock") @interface Law {}\n',
            "src/test/java/ATest.java": "class ATest {\n  @Law void a() {}\n}\n",
        },
        case("a", classname="ATest"),
    ),
    "a function among the code that defines tests": (
        {
            "src/contract.js": "export function rules() {\n// LAW-stock\n"
            'it("holds", () => {})\n}\n',
            "test/a.test.js": 'import { rules } from "../src/contract"\nrules()\n',
        },
        case("holds", classname="test/a.test.js"),
    ),
    "a test function that another file extends": (
        {
            "test/kit.ts": "export const dbTest = test.extend({})\n",
            "test/a.test.ts": 'import { dbTest } from "./kit"\ndbTest("LAW-stock", () => {})\n',
        },
        case("LAW-stock", classname="test/a.test.ts"),
    ),
    "subtests of another package": (
        {
            "go.mod": "module shop\n",
            "shoptest/a.go": "package shoptest\nfunc Run(t *testing.T) {\n// LAW-stock\n"
            't.Run("holds", func(t *testing.T) {})\n}\n',
            "a_test.go": 'package a\nimport "shop/shoptest"\n'
            "func TestA(t *testing.T) { shoptest.Run(t) }\n",
        },
        case("TestA/holds", classname="shop"),
    ),
    "a tag that an annotation composes": (
        {
            "src/test/java/Stocked.java": '@Tag("LAW-stock") @Test @interface Stocked {}\n',
            "src/test/java/ATest.java": "class ATest { @Stocked void a() {} }\n",
        },
        case("a", classname="ATest"),
    ),
    "a module with a path of its own": (
        {
            "Cargo.toml": '[package]\nname = "shop"\n',
            "src/lib.rs": '#[cfg(test)]\n#[path = "checks.rs"]\nmod tests;\n',
            "src/checks.rs": "#[test]\nfn law_stock() {}\n",
        },
        case("tests::law_stock", classname="shop"),
    ),
    "an empty helper of a base class": (
        {
            "src/test/java/Base.java": "class Base { void check() {} }\n",
            "src/test/java/ATest.java": "class ATest extends Base {\n"
            "@Test void lawStock() { check(); } }",
        },
        case("lawStock", classname="ATest"),
    ),
    "an empty helper of RSpec's support": (
        {
            "spec/support/kit.rb": "def check_left(n)\nend\n",
            "spec/a_spec.rb": "it('LAW-stock') { check_left(4) }\n",
        },
        case("LAW-stock", classname="spec.a_spec", file="spec/a_spec.rb"),
    ),
    "a suite that another file runs": (
        {
            "go.mod": "module shop\n",
            "all_test.go": "package a\nfunc TestAll(t *testing.T) { suite.Run(t, new(S)) }\n",
            "a_test.go": "package a\n// LAW-stock\nfunc (s *S) TestA() {}\n"
            "func (s *Other) TestA() { s.True(f()) }\n",
        },
        case("TestAll/TestA", classname="shop"),
    ),
}


@pytest.mark.parametrize(("files", "ran"), ELSEWHERE.values(), ids=ELSEWHERE)
def test_a_test_is_linked_and_judged_where_it_is_written(project, files, ran):
    assert statuses(project, files, ran) == ["hollow"]


def test_ginkgos_specs_and_entries_are_read(project):
    specs = """
        package stock
        var _ = Describe("Stock", Label("LAW-stock"), func() {
            It("is idle", func() { Expect(1).To(Equal(1)) })
            DescribeTable("refuses", func(n int) { Expect(Take(n)).NotTo(Succeed()) },
                Entry("nine", 9),
            )
        })
        """
    names = ("[It] Stock is idle [LAW-stock]", "[It] Stock refuses nine [LAW-stock]")
    found = verdict(
        project,
        {"go.mod": "module shop\n", "stock/a_test.go": specs},
        *(case(name, classname="Suite") for name in names),
        package="/ci/shop/stock",
    )
    assert sorted(found.law()["tests"].values()) == ["hollow", "met"]
    assert found.stands("violation") == "met"


FEATURE = """
    Feature: The stock
      @LAW-stock
      Scenario Outline: Taking <n> items
        When I take <n>
        Examples:
          | n |
          | 2 |
      Scenario: Counting
    """


@pytest.mark.parametrize(
    ("classname", "name", "is_linked"),
    [
        ("The stock", "Taking 2 items", True),
        ("The stock", "Taking <n> items - Examples - Example #1.1", True),
        ("stock.The stock", "Taking 2 items -- @1.1 ", True),
        ("tests.test_a", "test_taking_n_items[2]", True),
        ("tests.test_a", "test_by_hand[2]", True),
        ("The stock", "Counting", False),
        ("Another feature", "Taking 2 items", False),
    ],
)
def test_a_scenarios_tag_links_it_in_each_runners_spelling(project, classname, name, is_linked):
    bound = '@scenario("stock.feature", "Taking <n> items")\ndef test_by_hand(): pass\n'
    files = {"stock.feature": FEATURE, "tests/test_a.py": f'scenarios("stock.feature")\n{bound}'}
    assert statuses(project, files, case(name, classname=classname)) == ["met"] * is_linked


def test_a_scenario_with_no_step_is_hollow(project):
    feature = "@LAW-stock\nFeature: Stock\nScenario: Later\n# Given\nScenario: Now\n  Given tea\n"
    cases = (case(name, classname="Stock") for name in ("Later", "Now"))
    assert statuses(project, {"stock.feature": feature}, *cases) == ["hollow", "met"]


@pytest.mark.parametrize(
    ("comment", "is_linked"),
    [
        ("# LAW-stock: TODO", False),
        ("# LAW-stock (to do)", False),
        ("# TODO:\n# LAW-stock", False),
        ("# LAW-stock\n# def test_old():\n#     take(1)", False),
        ("# def test_old():\n#     # LAW-stock\n#     take(1)", False),
        ("# def test_old():\n#     take(1)\n# LAW-stock", True),
        ("# LAW-stock: a TODO item is never lost", True),
        ("# LAW-stock: never negative. TODO: tidy up", True),
    ],
)
def test_a_plan_or_a_dead_tests_comment_links_nothing(project, comment, is_linked):
    files = {"tests/test_stock.py": f"import a\n\n{comment}\ndef test_a(): assert take(1)\n"}
    assert statuses(project, files, case("test_a")) == ["met"] * is_linked


@pytest.mark.parametrize(
    ("path", "text", "classname", "name"),
    [
        (
            "tests/test_a.py",
            "# def test_law_stock():\n#     f()\n",
            "tests.test_a",
            "test_law_stock",
        ),
        ("a.test.js", '// it("LAW-stock holds", () => f())\n', "a.test.js", "LAW-stock holds"),
        ("test_a.py", "def _test_law_stock(): f()\n", "test_a", "test_law_stock"),
        (
            "test_a.py",
            "@pytest.mark.skipif(True, reason='')\ndef test_law_stock(): f()\n",
            "test_a",
            "test_law_stock",
        ),
        ("a_test.go", "package a\nfunc testLawStock(t *testing.T) { F() }", ".", "TestLawStock"),
        (
            "ATest.java",
            "class ATest { @Test private void lawStock() { f(); } }",
            "ATest",
            "lawStock",
        ),
        ("tests/a.rs", "fn law_stock() { f(); }", "tests/a.rs", "law_stock"),
        ("ATest.java", "class ATest { void lawStock() { f(); } }", "ATest", "lawStock"),
    ],
)
def test_an_old_pass_of_a_test_that_is_switched_off_is_a_skip(project, path, text, classname, name):
    """The source decides."""
    assert statuses(project, {path: text}, case(name, classname=classname)) == ["skipped"]


@pytest.mark.parametrize(("files", "status"), [(", files: [a.py]", "off-target"), ("", "met")])
def test_a_test_of_only_its_own_code_holds_no_law_that_has_files(project, files, status):
    test = "def take(n): return n\ndef test_law_stock(): assert take(1) == 1\n"
    laws = f"laws: {{LAW-stock: {{severity: S1{files}}}}}"
    sources = {"a.py": "def take(n): return n\n", "tests/test_stock.py": test}
    assert statuses(project, sources, case("test_law_stock"), laws=laws) == [status]


@pytest.mark.parametrize(
    ("own", "status"),
    [("require.Equal(t, 1, Take())", "met"), ("require.NoError(t, Open())", "skipped")],
)
def test_a_parent_of_skipped_subtests_counts_for_what_it_asserts_itself(project, own, status):
    test = f'func TestLawStock(t *testing.T) {{\n{own}\nt.Run("db", func(t *T) {{ t.Skip() }})\n}}'
    files = {"go.mod": "module shop\n", "a_test.go": f"package a\n{test}\n"}
    ran = case("TestLawStock/db", "skipped", "shop"), case("TestLawStock", classname="shop")
    assert statuses(project, files, *ran) == sorted([status, "skipped"])


def test_one_note_lists_the_linked_tests_whose_source_was_not_found(project):
    project.write("laws.yaml", LAWS)
    project.write("j.xml", junit(case("test_law_stock_a"), case("test_law_stock_b")))
    note = check(project, "--junit", "j.xml").finding("unread-source", "note")
    assert "2 linked tests" in note["message"]
    assert "source was not found" in project.cli("explain", "LAW-stock", "--junit", "j.xml").out


@pytest.mark.parametrize(
    ("seed", "corpus", "status"),
    [
        ("", "FuzzOther", "skipped"),
        ("", "FuzzLawStock", "met"),
        ("f.Add(1)", "FuzzOther", "met"),
        ("addSeeds(f)", "FuzzOther", "met"),
    ],
)
def test_a_fuzz_target_counts_only_if_it_has_a_seed(project, seed, corpus, status):
    target = "f.Fuzz(func(t *testing.T, n int) { require.True(t, Take(n)) })"
    files = {
        "go.mod": "module shop\n",
        "a_test.go": f"package a\nfunc FuzzLawStock(f *testing.F) {{\n{seed}\n{target}\n}}\n",
        f"testdata/fuzz/{corpus}/1": "",
    }
    assert statuses(project, files, case("FuzzLawStock", classname="shop")) == [status]


@pytest.mark.parametrize(
    ("rows", "status"), [("range(2)", "skipped"), ("ROWS", "skipped"), ("(1, 2, 3)", "met")]
)
def test_a_test_with_as_many_skips_as_subtests_is_skipped(project, rows, status):
    test = f"""
        ROWS = [1, 2]
        def test_law_stock(subtests):
            for n in {rows}:
                with subtests.test(n=n):
                    if n < 3: pytest.skip()
                    assert take(n)
        """
    project.write("tests/test_stock.py", test)
    line = project.read("tests/test_stock.py").split("pytest.skip")[0].count("\n") + 1
    skips = f"<skipped>tests/test_stock.py:{line}: no</skipped>" * 2
    ran = case("test_law_stock", body=skips)
    project.write("j.xml", f'<testsuite name="pytest" tests="9" skipped="2">{ran}</testsuite>')
    project.write("laws.yaml", LAWS)
    assert list(check(project, "--junit", "j.xml").law()["tests"].values()) == [status]


def test_behaves_class_is_not_taken_for_a_module_of_the_features_name(project):
    feature = "@LAW-stock\nFeature: Stock\n  Scenario: Selling\n    Given tea\n"
    files = {"features/stock.feature": feature, "src/stock.py": "LIMIT = 5\n"}
    assert statuses(project, files, case("Selling", classname="stock.Stock")) == ["met"]


def test_groups_that_differ_by_a_class_in_their_titles_are_told_apart(project):
    group = 'describe(`${%s.name} api`, () => {\n%s\nit("a", () => { f() })\n})\n'
    files = {"a.test.js": group % ("Till", "// LAW-stock") + group % ("Safe", "")}
    ran = case("Till api > a", classname="a.test.js"), case("Safe api > a", "skipped", "a.test.js")
    assert statuses(project, files, *ran) == ["met"]


@pytest.mark.parametrize(
    ("path", "text", "classname", "name"),
    [
        (
            "tests/test_a.py",
            "class Test%s:\n    def test_a(self): ...  # %s\n",
            "tests.test_a.TestTill",
            "test_a",
        ),
        (
            "src/a.test.js",
            "describe('%s', () => {\n// %s\nit('a', () => {})\n})\n",
            "src/a.test.js",
            "Till > a",
        ),
    ],
)
def test_of_two_files_of_one_name_a_result_is_of_the_one_with_its_group(
    project, path, text, classname, name
):
    files = {f"x/{path}": text % ("Till", "LAW-stock"), f"y/{path}": text % ("Safe", "")}
    assert statuses(project, files, case(name, classname=classname)) == ["hollow"]


@pytest.mark.parametrize(
    ("path", "text", "is_retried"),
    [
        ("vitest.config.ts", "export default { test: { retry: process.env.CI ? 2 : 0 } }", True),
        ("vitest.config.ts", "export default { test: { retry: 0 } }", False),
        ("web/vitest.config.ts", "export default { test: { retry: 2 } }", False),
        ("package.json", '{"scripts": {"test": "vitest run --retry=2"}}', True),
        ("jest.setup.js", "jest.retryTimes(3)", True),
        ("a.test.js", 'it("LAW-stock", { retry: 2 }, () => { f() })', True),
        ("a.test.js", 'it("LAW-stock", () => { get("/a", { retry: 2 }) })', False),
    ],
)
def test_a_retry_that_no_report_would_show_is_a_warning(project, path, text, is_retried):
    files = {"a.test.js": 'it("LAW-stock", () => { expect(f()).toBe(1) })', path: text}
    found = verdict(project, files, case("LAW-stock", classname="a.test.js")).findings("weak-test")
    assert (
        path in [finding["file"] for finding in found if "run again" in finding["message"]]
    ) == is_retried
