"""What `init` writes, and what `run` runs, works in the layouts that real projects have."""

import json

import pytest

from tests.init.test_journeys import JAVA, run_the_workflows_tests
from tests.support import maven
from tests.support.tools import node_modules

CODE = "// LAW-a\n%s = () => 1;\n"
TEST = '%s;\nit("LAW-a", () => { expect(one()).toBe(1); });\n'
TOOLS = {"devDependencies": {"jest": "*", "jest-junit": "*"}}
JEST = {
    "rootDir": {
        "package.json": json.dumps({**TOOLS, "jest": {"rootDir": "src"}}),
        "src/a.js": CODE % "exports.one",
        "src/a.test.js": TEST % 'const { one } = require("./a")',
    },
    "workspace": {
        "package.json": json.dumps(TOOLS),
        "jest.config.js": 'module.exports = {moduleNameMapper: {"^@a$": "<rootDir>/a/a.js"}};',
        "a/package.json": "{}",
        "a/a.js": CODE % "exports.one",
        "a/a.test.js": TEST % 'const { one } = require("@a")',
    },
    "ES modules": {
        "package.json": json.dumps(
            {
                **TOOLS,
                "type": "module",
                "scripts": {"test": "NODE_OPTIONS=--experimental-vm-modules jest"},
            }
        ),
        "src/a.js": CODE % "export const one",
        "src/a.test.js": TEST % 'import { one } from "./a.js"',
    },
}


@pytest.mark.parametrize("layout", JEST)
def test_jest_reaches_a_pass_by_the_workflow_and_by_run(project, layout):
    for path, text in JEST[layout].items():
        project.write(path, text)
    (project.root / "node_modules").symlink_to(node_modules())
    project.cli("init")
    run_the_workflows_tests(project)
    assert project.cli("check").status == 0
    assert project.cli("run").status == 0


@pytest.mark.slow
def test_run_tells_apart_two_maven_modules_with_one_test_class(project, tmp_path_factory):
    project.write(".mvn/maven.config", maven.offline_options(tmp_path_factory.mktemp("maven")))
    modules = "<packaging>pom</packaging><modules><module>a</module><module>b</module></modules>"
    project.write("pom.xml", maven.pom("top", modules))
    for module in "ab":
        for path, text in (JAVA.files | {"pom.xml": maven.pom(module)}).items():
            project.write(f"{module}/{path}", text.replace("LAW-stock", f"LAW-{module}"))
    laws = "laws: {LAW-a: {severity: S1}, LAW-b: {severity: S1}}"
    project.write("laws.yaml", f"{laws}\nsuites: {{maven: {{runner: maven}}}}")
    assert project.cli("run").status == 0
    assert project.cli("check").status == 0
