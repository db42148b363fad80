"""Coverage must be of the code as it is, and a failed test matters more than a missing report."""

import pytest

from tests.support.gate import case, judge, lcov

FUNCTIONS = {
    "a.py": "def @():\n    return 1\n\n",
    "a.ts": "export function @() {\n  return 1;\n}\n",
    "a.go": "func @() int {\n\treturn 1\n}\n",
    "a.rs": "fn @() -> u32 {\n    1\n}\n",
    "a.rb": "def @\n  1\nend\n",
}
ONE = FUNCTIONS["a.py"].replace("@", "one")


def judged(project, path, text, ran=(1, 2)):
    project.write(path, text)
    laws = f"laws: {{LAW-a: {{severity: S1, files: [{path}]}}}}"
    return judge(project, laws, case("test_law_a"), coverage=lcov(path, ran))


@pytest.mark.parametrize("path", FUNCTIONS)
def test_a_function_that_the_report_does_not_list_makes_its_file_unmeasured(project, path):
    """New code is not covered by an old report."""
    one, two = (FUNCTIONS[path].replace("@", name) for name in ("one", "two"))
    assert judged(project, path, one).stands("coverage") == "met"
    verdict = judged(project, path, one + two)
    assert verdict.stands("coverage") == "unmeasured"
    assert "line 5" in verdict.finding("evidence-gap", "error")["message"]


def test_the_first_function_of_a_file_that_was_empty_is_unmeasured(project):
    project.write("src/__init__.py", ONE)
    project.write("src/a.py", ONE)
    coverage = lcov("src/__init__.py") + lcov("src/a.py", [1, 2])
    verdict = judge(project, "laws: {LAW-a: {severity: S1, files: [src]}}", coverage=coverage)
    assert verdict.stands("coverage") == "unmeasured"


@pytest.mark.parametrize(("path", "last"), [("a.py", 2), ("a.cs", 3)])
def test_a_line_past_the_end_makes_a_file_unmeasured(project, path, last):
    assert judged(project, path, "f()\nf()\n", [1, last]).stands("coverage") == "met"
    verdict = judged(project, path, "f()\nf()\n", [1, last + 1])
    assert "past the end" in verdict.finding("evidence-gap", "error")["message"]


@pytest.mark.parametrize(
    "more",
    [
        "def two():  # pragma: no cover\n    return 2\n",
        "def __repr__():\n    return 'A'\n",
        "if DEBUG:\n    def two():\n        return 2\n",
        "@overload\ndef two(): ...\n",
    ],
)
def test_a_function_that_is_excluded_need_not_be_listed(project, more):
    project.write(".coveragerc", "[report]\nexclude_also =\n  def __repr__\n  if DEBUG:\n")
    assert judged(project, "a.py", ONE + more).stands("coverage") == "met"


@pytest.mark.parametrize(
    "member",
    ["@ExcludeFromJacocoGeneratedReport\nint b() { return 2; }", "private A() { super(); }"],
)
def test_what_jacoco_filters_need_not_be_listed(project, member):
    text = f"class A {{\nint a() {{ return 1; }}\n{member}\n}}\n"
    assert judged(project, "A.java", text).stands("coverage") == "met"


@pytest.mark.parametrize(
    ("main", "head", "other", "text"),
    [
        ("lib.rs", "#[cfg(test)]\nmod fakes;\n", "fakes.rs", ""),
        ("lib.rs", "#[cfg(test)]\npub(crate) mod fakes;\n", "fakes/db.rs", ""),
        ("a.go", "", "gen.go", "//go:build ignore\n\npackage main\n"),
        ("a.go", "", "db.go", "//go:build integration\n\npackage a\n"),
    ],
)
def test_a_file_that_the_products_build_leaves_out_is_no_code_of_a_law(
    project, main, head, other, text
):
    function = FUNCTIONS[f"a.{main[-2:]}"].replace("@", "one")
    laws = "laws: {LAW-a: {severity: S1, files: [src]}}"
    if "/" in other:
        project.write("src/fakes/mod.rs", "mod db;\n")
    for marks, status in (((head, text), "met"), (("", ""), "unmeasured")):
        project.write(f"src/{main}", function + marks[0])
        project.write(f"src/{other}", marks[1] + function)
        assert judge(project, laws, coverage=lcov(f"src/{main}", [2])).stands("coverage") == status


def test_a_changed_file_of_no_law_must_fit_too(project):
    project.write("a.py", ONE)
    laws = "policy: {changed: 80}\nlaws: {LAW-a: {severity: S3}}"
    project.write("laws.yaml", laws)
    base = project.commit()
    project.write("a.py", ONE + ONE.replace("one", "two"))
    verdict = judge(project, laws, coverage=lcov("a.py", [1, 2]), flags=["--base", base])
    assert verdict.findings("uncovered-change")


def test_inline_tests_count_neither_for_a_law_nor_for_the_total(project):
    tests = "#[cfg(test)]\nmod tests {\n    #[test]\n    fn it() { super::one(); }\n}\n"
    verdict = judged(project, "a.rs", FUNCTIONS["a.rs"].replace("@", "one") + tests, [1, 2, 7])
    assert verdict.evidence("coverage")["tally"]["lines"] == verdict.json["coverage"]["lines"] == 2


def test_a_module_of_tests_does_not_count_for_the_total(project):
    project.write("src/lib.rs", "fn one() { f(); }\n#[cfg(test)]\nmod checks;\n")
    project.write("src/checks.rs", "#[test]\nfn it() { help(); }\nfn help() { f(); }\n")
    coverage = lcov("src/lib.rs", missed=[1]) + lcov("src/checks.rs", [2, 3])
    verdict = judge(project, "laws: {LAW-a: {severity: S3}}", coverage=coverage)
    assert verdict.json["coverage"]["lines_covered"] == 0


@pytest.mark.parametrize(
    "flags", [("--coverage", "none.xml"), ("--coverage", "cut.info"), ("--junit", "none/*.xml")]
)
@pytest.mark.parametrize(
    ("outcome", "rules", "status"),
    [("failed", "{}", 1), ("passed", "{}", 2), ("failed", "{test-failed: warning}", 2)],
)
def test_only_a_failed_test_excuses_a_report_that_is_missing(
    project, flags, outcome, rules, status
):
    project.write("cut.info", "SF:a.py\nDA:1")
    laws = f"rules: {rules}\nlaws: {{LAW-a: {{severity: S3}}}}"
    verdict = judge(project, laws, case("test_a", outcome), flags=flags)
    assert (verdict.status, bool(verdict.findings("test-failed"))) == (status, status == 1)
    assert (flags[1] in verdict.not_checked("evidence-gap")) == (status == 1)


@pytest.mark.parametrize(
    ("path", "second"),
    [
        ("a.py", "def two(): return 2\n"),
        ("a.py", "def two(\n    n,\n):\n    # twice\n    return 2 * n\n"),
        ("a.ts", "export const two = () =>\n  2;\n"),
        ("a.ts", "export function two(): Promise<{ n: 2 }>\n{\n  return two();\n}\n"),
        ("a.go", "func two(\n\tn int,\n) (int, error) {\n\treturn 2, nil\n}\n"),
        ("a.rs", "fn two<T>() -> u32\nwhere\n    T: Copy,\n{\n    2\n}\n"),
    ],
)
def test_an_unlisted_function_is_found_however_its_head_is_laid_out(project, path, second):
    text = FUNCTIONS[path].replace("@", "one") + second
    assert judged(project, path, text).stands("coverage") == "unmeasured"
