"""The oldest and the newest major version of each runner, for real."""

import os
import subprocess
import sys
import venv

import pytest

from tests.support.proving import FIRM, club, prove
from tests.support.tools import REPOSITORY, lacking, tool

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("quick")]

NEW_NODE = REPOSITORY / ".tools/node/bin"
IMPORTS = {
    "vitest": 'import { describe, expect, it } from "vitest"; import fs from "node:fs";\n'
    'import { admits } from "./door";',
    "jest": 'const fs = require("node:fs"), { admits } = require("./door");',
}


def install(project, monkeypatch, runner, folder):
    packages = REPOSITORY / "tests/node" / folder / "node_modules"
    if not packages.is_dir():
        lacking(f"run `npm ci` in tests/node/{folder}")
    if folder == "newest":
        monkeypatch.setenv("PATH", f"{NEW_NODE}{os.pathsep}{os.environ['PATH']}")
        tool("node")
        if int(subprocess.check_output(["node", "-p", "parseInt(process.versions.node)"])) < 22:
            lacking("Node.js 22 or later is not installed")
    (project.root / "node_modules").symlink_to(packages)
    project.write("package.json", f'{{"devDependencies": {{"{runner}": "*"}}}}')


@pytest.mark.parametrize(
    ("runner", "folder"),
    [("vitest", "oldest"), ("vitest", "newest"), ("jest", "oldest"), ("jest", ".")],
)
def test_scripts_are_traced_and_kept_warm(project, monkeypatch, tmp_path, runner, folder):
    install(project, monkeypatch, runner, folder)
    log = tmp_path / "processes"
    opening = "export const " if runner == "vitest" else "exports."
    project.write("door.js", opening + "admits = (age) => {\n  return age >= 18;\n};\n")
    project.write("laws.yaml", "laws: {LAW-adult: {severity: S3, files: [door.js]}}")
    project.write(
        "door.test.js",
        IMPORTS[runner]
        + f"""
        fs.appendFileSync("{log}", process.pid + " ");
        describe("LAW-adult: the door", () => {{
          for (const age of [17, 18])
            it(`knows ${{age}}`, () => expect(admits(age)).toBe(age > 17));
          it("exists", () => expect(admits).toBeDefined());
        }});
        """,
    )
    project.write(
        "more.test.js",
        IMPORTS[runner] + 'it("LAW-adult: 30", () => expect(admits(30)).toBe(true));',
    )
    project.write("laws.yaml", project.read("laws.yaml") + f"\nsuites: {{a: {{runner: {runner}}}}}")
    assert project.cli("run").status == 0
    assert prove(project, "reach").says() == (
        "refuted: 3 of 4 tests on target; coverage 100% by its own tests, 100% by all"
    )
    log.unlink()
    assert prove(project, "mutants").says() == "proven: 3 of 3 mutants killed"
    assert len(set(log.read_text().split())) == 2  # the traced run, and the warm one


def test_the_oldest_pytest_is_traced_and_kept_warm(project, tmp_path):
    log = tmp_path / "loads"
    club(project, f"import os\nos.system('echo >> {log}')\n" + FIRM)
    venv.create(project.root / ".venv", symlinks=True)
    pip = [sys.executable, "-m", "pip", "--python", project.root / ".venv/bin/python", "install"]
    if subprocess.run([*pip, "--quiet", "pytest==7.0.1", "coverage==7.0.5"]).returncode:
        lacking("pytest 7 could not be installed")
    assert prove(project, "reach").says().startswith("proven: 1 of 1 test on target")
    log.unlink()
    assert prove(project, "mutants").says() == "proven: 3 of 3 mutants killed"
    assert log.read_text().count("\n") == 3  # to find the tests, to trace them, and warm
