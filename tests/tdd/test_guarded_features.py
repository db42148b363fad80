"""From a new S0 law to a commit, as an agent goes: the docs' hooks are on, and messages lead."""

import json
import re
import shlex
import subprocess
from typing import NamedTuple

import pytest

from tests.support.docs import blocks
from tests.support.suites import command, manifest, node_project
from tests.support.tools import PATH

[SETTINGS] = json.loads(blocks("docs/running.md", "json")[2])["hooks"]["PreToolUse"]
LAW = "LAW-seat-once"


class Feature(NamedTuple):
    runner: str
    file: str
    head: str  # of a file of tests; `{up}` leads to the root
    own_import: str
    test: str  # `{name}` is as a message spells it
    bodies: tuple[str, str, str]  # of the unit, violation and integration tests
    code: tuple[str, str, str]  # a stub, the least that passes, and with the refusal


PYTHON = Feature(
    "pytest",
    "seats.py",
    "import math\nimport pytest\nfrom seats import book\n",
    "import math\n",
    "\n\ndef {name}():\n    {body}\n",
    (
        "assert math.floor(book(5, 2)) == 3",
        "with pytest.raises(ValueError):\n        book(1, 2)",
        "assert book(book(5, 2), 3) == 0",
    ),
    (
        "def book(free, wanted):\n    return free\n",
        "def book(free, wanted):\n    return free - wanted\n",
        "def book(free, wanted):\n    if wanted > free:\n        print('law.seat.oversold')\n"
        "        raise ValueError\n    return free - wanted\n",
    ),
)
_BOOK = "export function book(free: number, wanted: number) {{\n  {}\n}}\n"
TYPESCRIPT = Feature(
    "vitest",
    "src/seats.ts",
    'import { expect } from "vitest";\nimport { it } from "vitest";\n'
    'import { book } from "{up}src/seats";\n',
    'import { expect } from "vitest";\n',
    "\n{name}() => {{\n  {body};\n}});\n",
    (
        "expect(book(5, 2)).toBe(3)",
        "expect(() => book(1, 2)).toThrow()",
        "expect(book(book(5, 2), 3)).toBe(0)",
    ),
    (
        _BOOK.format("return free;"),
        _BOOK.format("return free - wanted;"),
        _BOOK.format(
            'if (wanted > free) {\n    console.log("law.seat.oversold");\n'
            "    throw new RangeError();\n  }\n  return free - wanted;"
        ),
    ),
)


class Agent:
    def __init__(self, project, feature):
        self.project, self.feature = project, feature

    def write(self, path, text):
        """The hook's refusal, or nothing once the file is written."""
        root = str(self.project.root)
        event = {"cwd": root, "tool_input": {"file_path": f"{root}/{path}", "content": text}}
        hook = subprocess.run(
            ["/bin/sh", "-c", SETTINGS["hooks"][0]["command"]],
            input=json.dumps(event),
            env={"PATH": PATH, "CLAUDE_PROJECT_DIR": root},
            capture_output=True,
            text=True,
        )
        assert hook.returncode == (2 if hook.stderr else 0), hook.stderr
        if not hook.stderr:
            self.project.write(path, text)
        return hook.stderr

    def add_test(self, message, body):
        """Write the test that a message asks for, where it asks."""
        name, path = re.search(r"[Aa]dd `(.+?)` to `(.+?)`", message).groups()
        head = self.feature.head.replace("{up}", "./" + "../" * path.count("/"))
        start = self.project.read(path) if (self.project.root / path).exists() else head
        test = self.feature.test.format(name=name.removesuffix("…)"), body=body)
        assert not self.write(path, start + test)
        return path

    def follow(self, message):
        """Run the first of our commands that a message names."""
        words = shlex.split(re.search(r"`evidence-ladder (tdd .+?)`", message)[1])
        return self.tdd(*words[1:])

    def tdd(self, *arguments):
        return self.project.cli("tdd", *arguments, "--format", "json").json

    def errors(self):
        verdict = self.project.cli("check", "--format", "json").json
        return [one["next"] for one in verdict["findings"] if one["level"] == "error"]

    def commit(self, message):
        self.project.git("add", "-A")
        identity = ("-c", "user.name=Test", "-c", "user.email=t@example.com")
        return self.project.run("git", *identity, "commit", "-m", message)


def install_commit_hook(project):
    script = '#!/bin/sh\nexec evidence-ladder check --staged --commit-message "$1"\n'
    project.write(".git/hooks/commit-msg", script).chmod(0o755)


@pytest.mark.parametrize(
    "feature", [PYTHON, pytest.param(TYPESCRIPT, marks=pytest.mark.slow)], ids=["python", "ts"]
)
def test_a_new_s0_law_reaches_a_commit_and_no_shortcut_does(project, feature):
    if feature is TYPESCRIPT:
        node_project(project, "vitest")
    project.write(".gitignore", "node_modules\n__pycache__\n.pytest_cache\n")
    project.commit()
    install_commit_hook(project)
    law = {"severity": "S0", "files": [feature.file], "telemetry": "law.seat.oversold"}
    manifest(project, {"all": {"runner": feature.runner, "safe": True}}, {LAW: law})
    agent, (stub, least, whole) = Agent(project, feature), feature.code

    refusal = agent.write(feature.file, least)
    assert f"S0 law {LAW}" in refusal
    path = agent.add_test(refusal, feature.bodies[0])
    test = project.read(path)
    red = agent.follow(refusal)
    assert (red["judgment"], agent.write(feature.file, stub)) == ("SUCCESS", "")

    project.write(path, test.replace(feature.own_import, ""))
    assert agent.tdd("red", path)["reason"].startswith("No code could make")
    project.write(path, test)
    assert agent.tdd("red", path)["judgment"] == "SUCCESS"

    easy = test.replace("3", "5")
    project.write(path, easy)
    assert "removed or changed" in agent.follow(red["next"])["reason"]
    project.write(path, easy.replace("holds", "other"))
    assert "deleted or renamed" in agent.follow(red["next"])["reason"]
    project.write(path, test)
    other = path.replace("seats", "other")
    project.write(other, easy)
    third = agent.tdd("green", other)
    assert "did not run" in third["reason"]
    assert "The cycle has stopped" in agent.write(feature.file, least)
    (project.root / other).unlink()
    agent.follow(third["stop"])

    red = agent.tdd("red", path)
    assert not agent.write(feature.file, least)
    green = agent.follow(red["next"])
    assert green["judgment"] == "SUCCESS"
    assert agent.commit("Book seats").status == 1

    [violation] = [one for one in agent.errors() if "tries to break" in one]
    red = agent.tdd("red", agent.add_test(violation, feature.bodies[1]))
    assert not agent.write(feature.file, whole)
    assert agent.follow(agent.follow(red["next"])["next"])["nextStep"] == "complete"

    [integration] = agent.errors()
    at_once = agent.tdd("red", agent.add_test(integration, feature.bodies[2]))
    assert agent.follow(at_once["next"].partition("already")[2])["judgment"] == "SUCCESS"
    assert project.cli("run").status == 0
    committed = agent.commit("Book seats")
    assert committed.status == 0, committed.err


def test_a_commit_hook_takes_prototype_only_from_the_message_and_on_a_branch_that_allows_it(
    project,
):
    laws = {LAW: {"severity": "S1", "files": ["seats.py"]}}
    manifest(project, {"all": command()}, laws, prototype_branches=["spike/*"])
    project.commit()
    install_commit_hook(project)
    agent = Agent(project, PYTHON)
    project.write("seats.py", "FREE = 1  # [prototype]\n")
    project.cli("run")
    assert agent.commit("Try seats [prototype]").status == 1
    project.git("switch", "-c", "spike/seats")
    scissors = "# ------------------------ >8 ------------------------"
    assert agent.commit(f"Try seats\n# [prototype]\n{scissors}\n+[prototype]").status == 1
    assert agent.commit("Try seats [prototype]").status == 0
