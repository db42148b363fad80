import json

import pytest

from tests.support.gate import case, check, judge, junit, lcov

STOCK = """
class Product:
    def reserve(self, n):
        if n:
            return n
    def label(self):
        return "x"
"""
PLAIN = "f()\n" * 2000  # any report fits it


def law(*files, severity="S0", top=""):
    return f"laws: {{LAW-stock: {{severity: {severity}, files: {json.dumps(files)}}}}}\n{top}"


def figure(verdict):
    return verdict.stands("coverage"), verdict.evidence("coverage")["percent"]


@pytest.fixture(autouse=True)
def _stock(project):
    project.write("src/stock.py", STOCK)


def test_lines_and_branches_count_alike_and_the_next_action_lists_what_is_missed(project):
    """The lines that are not covered."""
    report = lcov("src/stock.py", [1, 2, 4], missed=[5, 6], half=[3])
    verdict = judge(project, law("src", severity="S1"), case("test_law_stock"), coverage=report)
    assert figure(verdict) == ("below", 62.5)
    finding = verdict.finding("evidence-gap", "error")
    assert finding["next"] == "Test `src/stock.py` lines 5-6 and the untaken branch at line 3."
    assert (finding["file"], finding["line"]) == ("src/stock.py", 5)


def test_one_line_in_two_thousand_is_not_rounded_away(project):
    """99.95 is not 100."""
    project.write("src/stock.py", PLAIN)
    report = lcov("src/stock.py", range(1, 2000), [2000])
    assert figure(judge(project, law("src"), coverage=report)) == ("below", 99.9)


def test_just_the_threshold_is_enough(project):
    project.write("src/stock.py", PLAIN)
    report = lcov("src/stock.py", range(1, 30), range(30, 101))
    laws = law("src", top="policy: {S0: {coverage: 29}}")
    assert figure(judge(project, laws, coverage=report)) == ("met", 29)


def test_reports_that_each_cover_half_are_united(project):
    project.write("src/stock.py", PLAIN)
    project.write("other.info", lcov("/ci/shop/src/stock.py", [3, 4], [1, 2]))
    report = lcov("src/stock.py", [1, 2], [3, 4])
    verdict = judge(project, law("src"), coverage=report, flags=["--coverage", "other.info"])
    assert figure(verdict) == ("met", 100)


@pytest.mark.parametrize(
    "files",
    [["src/stock.py::Product.reserve"], ["src/stock.py", "!src/stock.py::Product.label"]],
)
def test_a_symbol_takes_only_its_own_lines(project, files):
    report = lcov("src/stock.py", [1, 2, 3, 4, 5], [6])
    assert figure(judge(project, law(*files), coverage=report)) == ("met", 100)


def test_a_file_that_no_report_holds_is_unmeasured(project):
    """Unknown is not 100%."""
    project.write("src/stock.py", PLAIN)
    project.write("src/orders.py", "f()")
    verdict = judge(project, law("src/**"), coverage=lcov("src/stock.py", [1]))
    assert figure(verdict) == ("unmeasured", None)
    assert "`src/orders.py`" in verdict.findings("evidence-gap")[4]["message"]


def test_what_holds_nothing_to_execute_needs_no_entry(project):
    project.write("src/stock.py", PLAIN)
    project.write("src/__init__.py", '"""The shop."""')
    project.write("src/types.ts", "export interface A { b: number }")
    project.write("src/README.md", "Words")
    project.write("src/logo.ico", b"\0\1")
    project.write("src/stock.test.ts", "f()")
    assert figure(judge(project, law("src/**"), coverage=lcov("src/stock.py", [1]))) == ("met", 100)
    assert judge(project, law("src/types.ts")).stands("coverage") == "met"


@pytest.mark.parametrize(
    "files", [[], ["README.md"], ["src", "!src"], ["src/stock.py::Product.label"]]
)
def test_an_s0_law_with_no_measured_code_has_a_gap(project, files):
    project.write("README.md", "Words")
    verdict = judge(project, law(*files), coverage=lcov("src/stock.py", [1, 2]))
    assert (verdict.evidence("coverage")["need"], *figure(verdict)) == (
        "required",
        "unmeasured",
        None,
    )


def test_an_s1_law_with_no_files_gets_a_warning(project):
    verdict = judge(project, law(severity="S1"), case("test_law_stock"))
    assert (verdict.status, verdict.evidence("coverage")["need"]) == (0, "recommended")
    assert verdict.rules("warning") == {"no-files"}


@pytest.mark.parametrize(
    ("entry", "hint"),
    [
        ("src/stok.py", "src/stock.py"),
        ("lib/stock.py", "src/stock.py"),
        ("src/stock.py::reserve", "src/stock.py::Product.reserve"),
        ("src/stock.py::Prodcut", "src/stock.py::Product"),
    ],
)
def test_an_entry_that_matches_nothing_is_an_error_at_any_severity(project, entry, hint):
    verdict = judge(project, law("src", entry, severity="S3"), coverage=lcov("src/stock.py", [1]))
    assert f"Did you mean `{hint}`?" in verdict.finding("stale-files", "error")["next"]
    assert verdict.stands("coverage") == "unmeasured"


def test_a_path_that_could_be_two_files_is_reported_if_a_law_depends_on_it(project):
    for folder in "ab":
        project.write(f"{folder}/util.py", "f()")
    report = (
        "<coverage><sources><source>a</source><source>b</source></sources><packages><package>"
        '<classes><class filename="util.py"><lines><line number="1" hits="1"/></lines></class>'
        "</classes></package></packages></coverage>"
    )
    verdict = judge(
        project, law("a/util.py", severity="S1"), case("test_law_stock"), coverage=report
    )
    assert verdict.stands("coverage") == "unmeasured"
    assert "ambiguous" in verdict.finding("evidence-gap", "error")["message"]


def test_paths_relative_to_a_package_are_mapped_by_the_reports_folder(project):
    for package, missed in (("a", []), ("b", [2])):
        project.write(f"packages/{package}/src/index.ts", "f()\ng()")
        project.write(f"packages/{package}/coverage/lcov.info", lcov("src/index.ts", [1], missed))
    project.write("laws.yaml", law("packages/b/src"))
    project.write("j.xml", junit(case("test_x")))
    verdict = check(project, "--junit", "j.xml", "--coverage", "packages/**/lcov.info")
    assert figure(verdict) == ("below", 50)


def test_legacy_code_is_not_asked_to_be_covered(project):
    report = lcov("src/stock.py", [1], [2, 3])
    assert figure(judge(project, law("src", top="legacy: [src]"), coverage=report)) == ("met", None)


@pytest.mark.parametrize(
    ("path", "text", "is_code"),
    [
        ("lib/ab_test.py", "def split(): f()", True),
        ("lib/src/main/java/OrderSpec.java", "class OrderSpec { int f() { return 1; } }", True),
        ("lib/test_b.py", "def test_it(): f()", False),
        ("lib/b.test.ts", "it('is', () => { f() })", False),
        ("lib/conftest.py", "f()", False),
        ("lib/tests/builders.py", "f()", False),
    ],
)
def test_a_measured_file_that_only_has_a_tests_name_is_the_laws_code(project, path, text, is_code):
    project.write("lib/a.py", "f()")
    project.write(path, text)
    laws = "laws: {LAW-a: {severity: S1, files: [lib]}}"
    verdict = judge(project, laws, coverage=lcov("lib/a.py", [1]) + lcov(path, [], [1]))
    assert verdict.evidence("coverage")["percent"] == (50 if is_code else 100)


@pytest.mark.parametrize("locale", [{"LC_ALL": "C", "PYTHONUTF8": "0"}, {"LC_ALL": "C.UTF-8"}])
def test_no_locale_hides_a_file(project, locale):
    """A file's name beyond ASCII."""
    for path in ("lib/a.py", "lib/在庫.py"):
        project.write(path, "f()")
    project.commit()
    laws = "laws: {LAW-a: {severity: S1, files: [lib]}}"
    here = judge(project, laws, coverage=lcov("lib/a.py", [1]) + lcov("lib/在庫.py", [], [1]))
    flags = ("--junit=junit.xml", "--coverage=lcov.info", "--format=json")
    assert project.run("evidence-ladder", "check", *flags, env=locale).json == here.json
    assert here.evidence("coverage")["percent"] == 50


def test_a_python_that_would_misread_file_names_gives_no_verdict(project, monkeypatch):
    monkeypatch.setattr("sys.getfilesystemencoding", lambda: "iso8859-1")
    verdict = judge(project, "laws: {LAW-a: {severity: S3}}")
    assert "PYTHONUTF8=1" in verdict.finding("unusable-input")["next"]
