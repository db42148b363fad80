"""cargo-nextest, with cargo-llvm-cov."""

import json
import os
import posixpath
import re
import shutil

from evidence_ladder.model.cycle import FailureKind
from evidence_ladder.model.laws import Suite
from evidence_ladder.model.tree import Tree
from evidence_ladder.runners.job import Job, Pick, Ran, existing, name_pattern
from evidence_ladder.runners.process import Finished, Processes
from evidence_ladder.runners.runner import (
    ACTUAL,
    EXPECTED,
    Recipe,
    RecipeStep,
    Runner,
    Toolchain,
    Wording,
    folders_with,
    nearest_folder,
    suite_in,
    text_of,
)

# Only a profile can ask for JUnit. Ours is in a file of its own, and inherits from the project's.
_PROFILE = "ladder"
_JUNIT_SETTINGS = f"[profile.{_PROFILE}.junit]\npath = {{}}\n"
_TEST_FILE = re.compile(r"(?:^|/)tests/(?:[^/]+|[^/]+/main)\.rs$")
_PACKAGE_NAME = re.compile(r"""^\[package\][^\[]*?^name\s*=\s*["']([\w-]+)""", re.MULTILINE)
_WORDING = Wording(
    signs=(
        (FailureKind.ASSERTION, r"^assertion (?:`.*` )?failed|test did not panic as expected"),
        (FailureKind.IMPORT_ERROR, r"^error\[E043[23]\]"),
        (FailureKind.NOT_DEFINED, r"^error\[E0(?:412|42[25]|599|609)\]: [^`]*`(?P<name>[^`]+)`"),
        (FailureKind.NOT_A_FUNCTION, r"^error\[E0618\]"),
        (FailureKind.NO_VALUE, r"on a `None` value"),
        (FailureKind.TIMEOUT, r"^\s*TIMEOUT \[|test timeout"),
        (FailureKind.SYNTAX_ERROR, r"^error: (?:expected |unexpected |.*delimiter)"),
        (FailureKind.TYPE_ERROR, r"^error\[E\d+\]"),
    ),
    comparisons=(rf"^ *left: {ACTUAL}\n *right: {EXPECTED}$",),
    misfit=r"^error\[E\d+\]",
    no_report=r"^error(?:\[E\d+\]: |: (?:expected |unexpected |.*delimiter))",
)


def _detect(tree: Tree, path: str) -> Suite | None:
    """Return the workspace, if the crate is in one."""
    crates = folders_with(tree, path, ["Cargo.toml"])
    workspaces = (crate for crate in crates if "[workspace" in text_of(tree, crate, "Cargo.toml"))
    return suite_in("nextest", next(workspaces, crates[0])) if crates else None


def _cargo(settings: str, coverage: str | None) -> list[str]:
    run = (
        ["llvm-cov", "nextest", "--lcov", "--output-path", coverage]
        if coverage
        else ["nextest", "run"]
    )
    return [*run, "--workspace", "--tool-config-file", f"{_PROFILE}:{settings}"]


def _recipe(tree: Tree, suite: Suite) -> Recipe:
    folder, junit, coverage = suite.directory, "reports/junit-nextest.xml", "reports/nextest.lcov"
    settings = _JUNIT_SETTINGS.format('"%s"').replace("\n", "\\n")
    cargo = " ".join(_cargo('"$PWD/reports/nextest.toml"', coverage))
    return Recipe(
        Toolchain("taiki-e/install-action@v2", ("tool: cargo-nextest,cargo-llvm-cov",)),
        (
            RecipeStep(folder, "rustup component add llvm-tools"),
        ),  # rustup heeds rust-toolchain.toml
        RecipeStep(
            folder,
            f"mkdir -p reports && printf '{settings}' \"$PWD/{junit}\" > reports/nextest.toml && "
            f"NEXTEST_PROFILE={_PROFILE} cargo {cargo} --no-fail-fast",
        ),
        (posixpath.join(folder, junit),),
        (posixpath.join(folder, coverage),),
    )


def _run(job: Job, processes: Processes) -> Ran:
    cargo = job.program("cargo", "Install Rust.")
    job.program("cargo-nextest", "Install it: cargo install --locked cargo-nextest")
    settings = os.path.join(job.folder, "nextest.toml")
    with open(settings, "w", encoding="utf-8") as file:
        file.write(_JUNIT_SETTINGS.format(json.dumps(job.junit, ensure_ascii=False)))
    filters = dict.fromkeys(_filter(job.tree, pick) for pick in job.picks())

    def run(coverage: str | None) -> Finished:
        command = job.command(
            *(cargo, *_cargo(settings, coverage)),
            "--fail-fast" if job.stop_early else "--no-fail-fast",
            *(["-E", " | ".join(filters)] if filters else []),
            *job.args,
            NEXTEST_PROFILE=_PROFILE,
            CARGO_TERM_COLOR="never",
            CARGO_LLVM_COV_SETUP="no",  # or it would install LLVM's tools
        )
        return processes.run(command, job.timeout)

    if not job.coverage:
        return Ran(run(None))
    if not shutil.which("cargo-llvm-cov"):
        return Ran(run(None), unmeasured="install cargo-llvm-cov")
    coverage = os.path.join(job.folder, "coverage.lcov")
    finished = run(coverage)
    if not job.junit_files() and "failed to find llvm-tools" in finished.output:
        return Ran(run(None), unmeasured="run `rustup component add llvm-tools`")
    return Ran(finished, existing(coverage))


def _filter(tree: Tree, pick: Pick) -> str:
    """Return a filterset for the tests of a crate, a folder, a file, a module or a name."""
    crate = nearest_folder(tree, posixpath.join(pick.file, "_"), ["Cargo.toml"]) or ""
    package = _PACKAGE_NAME.search(text_of(tree, crate, "Cargo.toml"))
    parts = [f"package(={package[1]})" if package else "all()"]
    top, *modules = posixpath.relpath(pick.file, crate or ".").removesuffix(".rs").split("/")
    modules = [name for name in modules if name not in ("lib", "main", "mod")]
    if top == "tests":
        parts.append("kind(test)")
    elif top == "src":
        parts.append("not kind(test)")
    else:
        modules = []
    if modules[:1] == ["bin"] and top == "src":
        modules = modules[2:]
    elif modules and top == "tests":
        parts.append(f"binary(={modules.pop(0)})")
    if names := [*modules, *pick.names]:
        path = "::".join(map(name_pattern, names)).replace("/", r"\/")
        parts.append(f"test(/^{path}(::|$)/)")
    return f"({' & '.join(parts)})"


RUNNER = Runner(
    name="nextest",
    title="cargo-nextest",
    endings=("rs",),
    collects=lambda path: bool(_TEST_FILE.search(path)),
    project_files=("Cargo.toml",),
    detect=_detect,
    recipe=_recipe,
    run=_run,
    wording=_WORDING,
)
