"""What the tools themselves write, for one run, in each of their formats."""

import json

from evidence_ladder.model.coverage import Tally
from tests.support.project import Project


def files_of(reports, *names):
    return reports.unite(*map(reports.read, names)).files


def test_all_that_coverage_py_writes_agrees_with_its_own_totals(reports, project):
    """The format of a report changes nothing."""
    project.write(
        "src/stock.py",
        '''
        """Stock."""
        import sys

        def reserve(count):
            """Refuses a debt."""
            if count < 0:
                raise ValueError(
                    count
                )
            for _ in range(count):
                print(count)

        reserve(int(sys.argv[1]))
        ''',
    )
    project.write(
        "measure.py",
        """
        import runpy, sys, coverage

        measured = coverage.Coverage(".coverage", branch=True, source=["src"])
        with measured.collect():
            runpy.run_path("src/stock.py")
        measured.save(), measured.xml_report(), measured.json_report(), measured.lcov_report()
        """,
    )
    assert project.run("python", "measure.py", 1).status == 0
    totals = json.loads(project.read("coverage.json"))["totals"]
    keys = ("num_statements", "covered_lines", "num_branches", "covered_branches")
    names = (".coverage", "coverage.xml", "coverage.json", "coverage.lcov")
    for some in (*zip(names), names):
        file = files_of(reports, *some)["src/stock.py"]
        assert file.tally() == Tally(*map(totals.get, keys))
        assert (file.partial_lines, file.missed_lines) == ([6], [7])


def test_all_that_vitest_writes_agrees(reports, project):
    """The format of a report changes nothing."""
    project.link_node_modules()
    project.write(
        "src/stock.js",
        """
        export function reserve(count) {
          if (count < 0) {
            throw new Error("debt");
          }
          return count;
        }
        """,
    )
    project.write(
        "stock.test.js", 'import { reserve } from "./src/stock.js";\ntest("a", () => reserve(1));'
    )
    formats = [
        f"--coverage.reporter={name}" for name in ("lcovonly", "cobertura", "clover", "json")
    ]
    vitest = ("node_modules/vitest/vitest.mjs", "run", "--globals", "--coverage", "--no-cache")
    ran = project.run("node", *vitest, *formats)
    assert ran.status == 0, ran.err
    names = [f"coverage/{path.name}" for path in (project.root / "coverage").iterdir()]
    assert len(names) == 4
    for some in (*zip(names), names):
        file = files_of(reports, *some)["src/stock.js"]
        assert (file.tally(), file.missed_lines) == (Tally(3, 2, 2, 1), [3])


def test_a_go_profile_agrees_with_gos_own_percentage(reports, project):
    project.write("api/go.mod", "module example.com/shop\n\ngo 1.19\n")
    project.write(
        "api/stock.go",
        """
        package shop

        func Reserve(count int) int {
            left := 5 - count
            if left < 0 {
                panic("debt")
            }
            return left
        }
        """,
    )
    project.write(
        "api/stock_test.go",
        'package shop\nimport "testing"\nfunc TestReserve(t *testing.T) { Reserve(1) }\n',
    )
    ran = Project(project.root / "api").run("go", "test", "-coverprofile=../cover.out")
    assert "75.0% of statements" in ran.out
    file = files_of(reports, "cover.out")["api/stock.go"]
    assert (file.tally(), file.tally([6])) == (Tally(4, 3), Tally(1, 0))
