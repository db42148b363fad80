import pytest

from evidence_ladder.repo.worktree import files_matching
from tests.support.gate import case, check, junit, lcov

LAWS = "laws: {LAW-stock: {severity: S1}}\n"
PASSED = junit(case("test_law_stock"))
COBERTURA = (
    '<coverage><packages><package><classes><class filename="a.py"><lines>'
    '<line number="1" hits="1"/></lines></class></classes></package></packages></coverage>'
)


@pytest.mark.parametrize(
    ("pattern", "found"),
    [
        ("out/*.xml", ["out/[1].xml", "out/a.xml"]),
        ("out/[1].xml", ["out/[1].xml"]),
        ("**/b.*", ["out/.hidden/b.info", "out/.hidden/b.xml"]),
        ("out\\**\\{a,b}.xml", ["out/.hidden/b.xml", "out/a.xml"]),
        ("out/.hidden", ["out/.hidden/b.xml"]),
        ("out/.hidden/**", ["out/.hidden/b.info", "out/.hidden/b.xml"]),
        ("{root}/out/a.*", ["out/a.xml"]),
        ("gone/*.xml", []),
    ],
)
def test_patterns_find_reports_and_stay_out_of_loops_and_dependencies(project, pattern, found):
    for path in ("a.xml", "[1].xml", ".hidden/b.xml", ".hidden/b.info", "node_modules/b.xml"):
        project.write(f"out/{path}")
    (project.root / "out/loop").symlink_to(project.root)
    pattern = pattern.replace("{root}", str(project.root))
    assert files_matching(pattern, str(project.root)) == [f"{project.root}/{one}" for one in found]


def test_flags_replace_the_manifests_reports(project):
    project.write("laws.yaml", LAWS + "reports: {junit: [old.xml], coverage: [old.info]}")
    project.write("old.xml", junit(case("test_law_stock", "failed")))
    project.write("old.info", lcov("a.py", [1, 2]))
    project.write("new.xml", PASSED)
    project.write("new.info", lcov("a.py", [1]))
    assert check(project).status == 1
    verdict = check(project, "--junit", "new.xml", "--coverage", "new.info")
    assert (verdict.status, verdict.json["coverage"]["lines"]) == (0, 1)


def test_one_pattern_may_name_both_kinds_of_report(project):
    project.write("laws.yaml", LAWS)
    project.write("out/junit.xml", PASSED)
    project.write("out/coverage.xml", COBERTURA)
    verdict = check(project, "--junit", "out", "--coverage", "out/*.xml")
    assert (verdict.status, verdict.json["coverage"]["lines"]) == (0, 1)


def test_a_report_named_twice_is_read_once_at_its_stated_level(project):
    project.write("laws.yaml", LAWS)
    project.write("a.xml", junit(case("test_law_stock", "failed")))
    (project.root / "b.xml").symlink_to("a.xml")
    verdict = check(project, "--junit", "*.xml", "--junit", "L2=b.xml")
    assert (verdict.stands("L2"), len(verdict.findings("test-failed"))) == ("failed", 1)
