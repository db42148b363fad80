import re

import pytest

from tests.support.gate import case, judge

POLICY = "policy: {S0: {L3: required, L4: optional, coverage: 0}}\n"


def python_test(name, path, _):
    return f"def {name}():\n    assert f()\n", case(name, classname=path[:-3].replace("/", "."))


def script_test(call, path, _):
    title = re.search('"(.*)"', call)[1]
    return f'it("{title}", () => {{ expect(f()).toBe(1); }});\n', case(title, classname=path)


def go_test(name, path, comment):
    text = f"{comment}\nfunc {name}(t *testing.T) {{ f(t) }}\n"
    return text, case(name, classname="example.com/shop/" + path.rpartition("/")[0])


def java_test(name, path, _):
    classname = path.removeprefix("src/test/java/")[:-5].replace("/", ".")
    return "", case(name, classname=classname)


@pytest.mark.parametrize("law", ["LAW-stock-non-negative", "LAW-007", "LAW-http2-1.5-ok", "INV-Ab"])
@pytest.mark.parametrize(
    ("code", "write"),
    [
        ("src/stock.py", python_test),
        ("src/stock.ts", script_test),
        ("stock/stock.go", go_test),
        ("src/main/java/com/shop/Stock.java", java_test),
    ],
)
def test_following_the_next_action_closes_the_gap(project, code, write, law):
    """The name links, and the file gives the level."""
    project.write(code, "")
    project.write("go.mod", "module example.com/shop")
    laws = f"{POLICY}laws: {{{law}: {{severity: S0, files: [{code}]}}}}"
    cases, files = [case("test_other")], {}
    for _ in range(4):
        advice = judge(project, laws, *cases).findings("evidence-gap")[0]["next"]
        name, path, *comment = re.findall("`(.*?)`", advice)
        text, one = write(name, path, "".join(comment))
        files[path] = files.get(path, "package stock\n" * path.endswith(".go")) + text
        project.write(path, files[path])
        cases.append(one)
    verdict = judge(project, laws, *cases)
    assert (verdict.status, verdict.rules("warning")) == (0, set())


def test_the_advice_follows_where_the_project_keeps_its_tests(project):
    for path in ("stock.py", "test/fast/test_a.py", "test/api/test_b.py"):
        project.write(path)
    laws = POLICY + "levels: {L2: [test/api]}\nlaws: {LAW-a: {severity: S0, files: [stock.py]}}"
    files = [
        re.findall("`(.*?)`", one["next"])[1]
        for one in judge(project, laws).findings("evidence-gap")
    ]
    assert files == [
        *["test/fast/test_stock.py"] * 2,
        "test/api/test_stock_integration.py",
        "test/faults/test_stock_faults.py",
    ]


def test_pytest_can_load_the_advised_files_beside_the_old_ones(project):
    project.write("stock.py")
    project.write("test_stock.py", "def test_other(): pass")
    laws = POLICY + "laws: {LAW-a: {severity: S0, files: [stock.py]}}"
    for finding in judge(project, laws).findings("evidence-gap"):
        project.write(re.findall("`(.*?)`", finding["next"])[1], "def test_it(): pass")
    assert "3 passed" in project.run("pytest").out


def test_a_skip_is_given_with_its_reason(project):
    skipped = case("test_law_a", body='<skipped message="pytz unavailable"/>')
    gap = judge(project, "laws: {LAW-a: {severity: S1}}", skipped).finding("evidence-gap", "error")
    assert "was skipped (`pytz unavailable`)" in gap["message"]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("tests/test_stock.py::test_idle_secnds", "tests/test_stock.py::test_idle_seconds"),
        ("test/test_stok.py::test_idle_seconds", "tests/test_stock.py::test_idle_seconds"),
        ("tests/test_stok.py", "tests/test_stock.py"),
        ("tests.test_stock::test_idle_secnds", "tests/test_stock.py::test_idle_seconds"),
    ],
)
def test_a_mistyped_selector_gets_one_that_works(project, typed, meant):
    cases = [case("test_idle_seconds[1]"), case("test_other")]
    laws = "laws: {LAW-a: {severity: S1, tests: ['%s']}}"
    hint = judge(project, laws % typed, *cases).finding("stale-selector")["next"]
    assert hint.startswith(f"Did you mean `{meant}`?")
    assert judge(project, laws % meant, *cases).stands("L1") == "met"


def test_a_symbol_after_one_colon_gets_two(project):
    project.write("stock.py", "def reserve(): f()")
    verdict = judge(project, "laws: {LAW-a: {severity: S1, files: ['stock.py:reserve']}}")
    assert "Did you mean `stock.py::reserve`?" in verdict.finding("stale-files")["next"]


def test_a_file_that_did_not_load_is_told_before_the_gaps_that_it_causes(project):
    verdict = judge(project, "laws: {LAW-a: {severity: S1}}", case("tests.test_a", "errored", ""))
    assert verdict.json["findings"][0]["rule"] == "test-failed"


@pytest.mark.parametrize(
    ("levels", "pattern"),
    [
        ("levels: {L2: [tests]}", "junit.xml"),
        ("levels: {L1: [tests]}", "junit.xml"),
        ("", "L1=*.xml"),
    ],
)
def test_the_advice_states_the_level_where_the_file_would_give_another(project, levels, pattern):
    laws = f"{POLICY}{levels}\nlaws: {{LAW-a: {{severity: S0}}}}"
    cases, files = [], {}
    for gap in judge(project, laws, flags=("--junit", pattern)).findings("evidence-gap"):
        name, path, *comment = re.findall("`(.*?)`", gap["next"])
        text, one = python_test(name, path, "")
        files[path] = "\n".join([files.get(path, ""), *comment, text])
        project.write(path, files[path])
        cases.append(one)
    assert judge(project, laws, *cases, flags=("--junit", pattern)).status == 0


@pytest.mark.parametrize(
    ("code", "tests", "unit", "integration"),
    [
        (
            "src/a.tsx",
            ["src/b.spec.ts", "src/c.spec.ts"],
            "src/a.spec.ts",
            "src/integration/a.spec.ts",
        ),
        ("src/a.js", ["e2e/b.spec.js"], "tests/a.spec.js", "e2e/a.spec.js"),
        ("src/a.vue", ["test/b.test.ts"], "test/a.test.ts", "test/integration/a.test.ts"),
        ("a.py", ["tests/b_test.py"], "tests/a_test.py", "tests/integration/a_integration_test.py"),
        (
            "web/src/a.js",
            ["api/test/b.test.js", "api/test/c.test.js", "web/__tests__/d.test.js"],
            "web/__tests__/a.test.js",
            "web/__tests__/integration/a.test.js",
        ),
        (
            "src/a.py",
            ["src/test_utils.py", "tests/test_b.py", "tests/test_c.py"],
            "tests/test_a.py",
            "tests/integration/test_a_integration.py",
        ),
        (
            "src/main/java/shop/Cart.java",
            ["src/test/java/shop/TillTest.java", "src/test/java/shop/TillIT.java"],
            "src/test/java/shop/CartTest.java",
            "src/test/java/shop/CartIT.java",
        ),
        (
            "src/A.php",
            ["tests/Unit/BTest.php"],
            "tests/Unit/ATest.php",
            "tests/integration/ATest.php",
        ),
        ("lib/a.rb", ["spec/spec_helper.rb"], "spec/a_spec.rb", "spec/integration/a_spec.rb"),
        ("lib/a.rb", ["test/b_test.rb"], "test/a_test.rb", "test/integration/a_test.rb"),
        ("shop/src/a.rs", ["shop/tests/common/mod.rs"], "shop/src/a.rs", "shop/tests/a.rs"),
        ("src/a.lisp", ["t/core.lisp"], "t/core.lisp", "t/core.lisp"),
    ],
)
def test_a_new_file_is_named_and_placed_like_the_tests_that_are_there(
    project, code, tests, unit, integration
):
    for path in (code, *tests):
        project.write(path)
    laws = "policy: {S1: {L2: required, coverage: 0}}\n"
    laws += f"laws: {{LAW-a: {{severity: S1, files: {code}}}}}"
    gaps = [one for one in judge(project, laws).findings("evidence-gap") if one["level"] == "error"]
    assert [re.findall("`(.*?)`", gap["next"])[1] for gap in gaps] == [unit, integration]


def test_a_new_file_stays_within_the_paths_of_a_suite_and_states_its_level(project):
    project.write("tests/unit/test_b.py")
    suites = "suites: {unit: {runner: pytest, paths: tests/unit}}\n"
    gaps = judge(project, f"{POLICY}{suites}laws: {{LAW-a: {{severity: S0}}}}").findings(
        "evidence-gap"
    )
    assert "to `tests/unit/test_a.py` under `# [L2]`" in gaps[2]["next"]
