"""A project in a temporary folder, and the command run on it."""

import contextlib
import io
import json
import os
import shutil
import subprocess
from textwrap import dedent
from typing import NamedTuple

from evidence_ladder.cli import main
from tests.support.tools import PATH, REPOSITORY, node_modules, tool

NOT_COPIED = shutil.ignore_patterns(
    "reports", "node_modules", "__pycache__", ".coverage", ".*_cache", ".evidence-ladder"
)
_GIT_SETTINGS = (
    *("-c", "user.name=Test", "-c", "user.email=t@example.com"),
    *("-c", "maintenance.auto=false"),  # or each commit starts a second process
)


class Ran(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


class Project:
    def __init__(self, root):
        self.root = root
        root.mkdir(parents=True, exist_ok=True)

    def write(self, path, content=""):
        """Text is dedented; bytes are written as they are."""
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            content = dedent(content).removeprefix("\n").encode()
        file.write_bytes(content)
        return file

    def read(self, path):
        return (self.root / path).read_text(encoding="utf-8")

    def edit(self, path, old, new):
        text = self.read(path)
        assert old in text, f"{path} does not hold {old!r}"
        self.write(path, text.replace(old, new).encode())

    def copy(self, folder):
        """Fill the project from a folder of this repository, such as `examples/shop`."""
        shutil.copytree(REPOSITORY / folder, self.root, dirs_exist_ok=True, ignore=NOT_COPIED)
        return self

    def link_node_modules(self):
        (self.root / "node_modules").symlink_to(node_modules())

    def cli(self, *arguments):
        """Run evidence-ladder in this process, which is quick and counts for coverage."""
        out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
        with (
            contextlib.chdir(self.root),
            contextlib.redirect_stdout(out),
            contextlib.redirect_stderr(err),
        ):
            try:
                status = main([str(argument) for argument in arguments])
            except SystemExit as stop:
                status = stop.code
        return Ran(status, out.buffer.getvalue().decode(), err.buffer.getvalue().decode())

    def run(self, program, *arguments, env=None, timeout=180):
        """Run any program as a process of its own."""
        done = subprocess.run(
            [tool(program), *map(str, arguments)],
            cwd=self.root,
            env={**os.environ, "PATH": PATH, **(env or {})},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=timeout,
        )
        return Ran(done.returncode, done.stdout, done.stderr)

    def git(self, *arguments):
        ran = self.run("git", *_GIT_SETTINGS, *arguments)
        assert ran.status == 0, ran.err
        return ran.out.strip()

    def commit(self, message="Change"):
        """Commit everything, in a new repository if need be, and return the commit's id."""
        if not (self.root / ".git").exists():
            self.git("init", "-q", "-b", "main")
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")
