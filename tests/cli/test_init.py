import shlex
from datetime import UTC, datetime, timedelta

import pytest
import yaml

from evidence_ladder.init.workflow import WORKFLOW_PATH
from tests.support.docs import blocks
from tests.support.tools import tool

PYTHON = {
    "shop/__init__.py": "",
    "shop/stock.py": """
        def reserve(stock, amount):  # LAW-stock (S0)
            if amount > stock:
                raise ValueError(amount)
            return stock - amount
    """,
    "tests/test_stock.py": """
        from shop.stock import reserve

        def test_law_stock_is_reduced():
            assert reserve(5, 2) == 3
    """,
}
VITEST = {
    "package.json": '{"devDependencies": {"vitest": "4"}}',
    "stock.js": "// LAW-stock\nexport const left = (a, b) => a - b",
    "stock.test.js": """
        import {expect, it} from "vitest"
        import {left} from "./stock.js"
        it("LAW-stock: is reduced", () => expect(left(5, 2)).toBe(3))
    """,
}
JEST = {
    "package.json": '{"devDependencies": {"jest": "30"}}',
    "stock.js": "// LAW-stock\nexports.left = (a, b) => a - b",
    "stock.test.js": 'it("LAW-stock: …", () => expect(require("./stock").left(5, 2)).toBe(3))',
}
GO = {
    "go.mod": "module example.com/shop\n\ngo 1.19\n",
    "stock.go": "package shop\n\n// LAW-stock\nfunc Left(a, b int) int {\n\treturn a - b\n}\n",
    "stock_test.go": 'package shop\n\nimport "testing"\n\n'
    "func TestLawStock(t *testing.T) {\n\tif Left(5, 2) != 3 {\n\t\tt.Fail()\n\t}\n}\n",
}


def write(project, files):
    for path, text in files.items():
        project.write(path, text)


def run_the_workflows_tests(project):
    steps = yaml.safe_load(project.read(WORKFLOW_PATH))["jobs"]["tests"]["steps"]
    (command,) = [step["run"] for step in steps if step.get("name", "").startswith("Run ")]
    ran = project.run("bash", "-ec", command, env={"npm_config_offline": "true"})
    assert ran.status == 0, ran.out + ran.err


def check(project):
    ran = project.cli("check", "--format", "json")
    assert ran.status != 2, ran.err
    return ran.json


def with_a_report(project, outcome=""):
    project.write(
        "junit.xml", f'<testsuite><testcase name="LAW-a">{outcome}</testcase></testsuite>'
    )
    project.write("laws.yaml", "reports: {junit: junit.xml}\nlaws:\n  LAW-a:\n    severity: S0\n")


def test_an_old_codebase_starts_green_and_can_only_improve(project):
    """Adoption excuses today's gaps, and no later one."""
    write(project, PYTHON)
    assert project.cli("init").status == 0
    run_the_workflows_tests(project)
    assert check(project)["gaps"] == 4
    adopted = project.cli("init", "--adopt")
    assert adopted.status == 0
    assert "LAW-stock: violation, L2, L4, coverage" in adopted.out
    verdict = check(project)
    assert (verdict["verdict"], verdict["laws"][0]["status"]) == ("pass", "waived")
    assert "No gap needs a waiver." in project.cli("init", "--adopt").out
    project.edit("tests/test_stock.py", "test_law_stock_is", "test_is")
    project.edit("reports/junit.xml", "test_law_stock_is", "test_is")
    assert check(project)["verdict"] == "fail"


@pytest.mark.parametrize("files", [VITEST, JEST, GO], ids=["vitest", "jest", "go"])
def test_the_workflows_command_writes_the_reports_that_the_manifest_names(project, files):
    write(project, files)
    if files is GO:
        tool("gotestsum")
    else:
        project.link_node_modules()
    project.cli("init")
    run_the_workflows_tests(project)
    verdict = check(project)
    assert (verdict["verdict"], verdict["laws"][0]["evidence"]["coverage"]["percent"]) == (
        "pass",
        100,
    )


JEST_WITH_A_CONFIG = {
    **JEST,
    "package.json": '{"scripts": {"test": "jest -c config/jest.js"}, '
    '"devDependencies": {"jest": "30", "jest-junit": "16"}}',
    "config/jest.js": "module.exports = {rootDir: '..'}",
}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("files", "command"),
    [
        (PYTHON, "coverage run -m pytest"),
        (VITEST, "npx vitest run"),
        (JEST_WITH_A_CONFIG, "npm test"),
        (GO, "go test ./..."),
    ],
    ids=["coverage.py", "vitest", "jest", "go"],
)
def test_a_joined_job_and_run_both_write_reports_that_check_reads(project, files, command):
    path = ".github/workflows/ci.yml"
    steps = f"[{{uses: actions/checkout@v6}}, {{run: {command}}}]"
    job = {"runs-on": "ubuntu-latest", "steps": yaml.safe_load(steps)}
    write(project, {**files, path: "on: pull_request\n" + yaml.dump({"jobs": {"test": job}})})
    project.write(".gitignore", "node_modules")
    project.commit()
    if files is GO:
        tool("gotestsum")
    elif files is not PYTHON:
        project.link_node_modules()
    project.cli("init")
    for step in yaml.safe_load(project.read(path))["jobs"]["test"]["steps"]:
        if "run" in step and not step.get("name", "").startswith("Install"):
            env = {**step.get("env", {}), "npm_config_offline": "true"}
            ran = project.run("bash", "-ec", step["run"], env=env)
            assert ran.status == 0, ran.out + ran.err
    in_ci = check(project)["laws"][0]["evidence"]
    assert (in_ci["L1"]["status"], in_ci["coverage"]["percent"] > 0) == ("met", True)
    assert project.cli("run").status == 0
    assert check(project)["laws"][0]["evidence"]["L1"]["status"] == "met"


def test_the_commands_in_the_docs_run(project):
    with_a_report(project)
    commands = ["evidence-ladder init", *blocks("docs/workflows.md", "sh")[0].splitlines()]
    assert {project.cli(*shlex.split(line)[1:]).status for line in commands} == {0}


def test_waivers_last_ninety_days_and_belong_to_gits_user(project):
    with_a_report(project)
    project.commit()
    project.git("config", "user.name", "shop team")
    earliest = datetime.now(UTC).date() + timedelta(days=90)
    ran = project.cli("init", "--adopt", "--format", "json")
    (until,) = {waiver["until"] for waiver in ran.json["waivers"]}
    assert until in (str(earliest), str(earliest + timedelta(days=1)))  # midnight may have passed
    assert f"owner: shop team, until: {until}" in project.read("laws.yaml")


def test_the_day_and_the_owner_can_be_given(project):
    with_a_report(project)
    project.cli("init", "--adopt", "--until", "2999-01-31", "--owner", "@shop")
    assert project.read("laws.yaml").count('owner: "@shop", until: 2999-01-31}') == 4


def test_a_failing_test_is_never_waived(project):
    """Adoption says that the check still fails."""
    with_a_report(project, "<failure/>")
    ran = project.cli("init", "--adopt")
    assert (ran.status, "[test-failed]" in ran.out) == (1, True)
    assert "evidence: L1" not in project.read("laws.yaml")


def test_adopting_before_any_test_has_run_says_how_to_run_them(project):
    """With no report, the command that writes one is shown."""
    write(project, PYTHON)
    ran = project.cli("init", "--adopt")
    assert (ran.status, "python -m pytest --junitxml" in ran.err) == (2, True)
    assert "waivers" not in project.read("laws.yaml")


@pytest.mark.parametrize(
    "flags",
    [
        ("--owner", "not an account"),
        ("--adopt", "--until", "2020-01-31"),
        ("--adopt", "--until", "soon"),
        ("--manifest", "laws.md"),
    ],
)
def test_wrong_usage_writes_nothing(project, flags):
    assert (project.cli("init", *flags).status, list(project.root.iterdir())) == (2, [])
