"""`go test`, through gotestsum."""

import os
import posixpath

from evidence_ladder.model.cycle import FailureKind
from evidence_ladder.model.laws import Suite
from evidence_ladder.model.tree import Tree
from evidence_ladder.runners.job import Job, Pick, Ran, existing, name_pattern
from evidence_ladder.runners.process import Processes
from evidence_ladder.runners.runner import (
    ACTUAL,
    EXPECTED,
    NAME,
    Recipe,
    RecipeStep,
    Runner,
    Toolchain,
    Wording,
    nearest_folder,
    suite_in,
)

_INSTALL = "go install gotest.tools/gotestsum@latest"
# Since 1.24, Go gives the compiler's errors as JSON events, which an older gotestsum drops.
_ERRORS_AS_TEXT = "gotestjsonbuildtext=1"
_COMPILER = r"^\S+\.go:\d+:\d+: "
_USUAL_IMPORTS = (
    "assert|bufio|bytes|cmp|context|errors|filepath|fmt|http|httptest|io|json|maps|math|os|rand|"
    "reflect|regexp|require|slices|sort|strconv|strings|sync|testing|time"
)
_WORDING = Wording(
    signs=(
        (FailureKind.IMPORT_ERROR, r"no required module provides|is not in (?:GOROOT|std)\b"),
        (FailureKind.IMPORT_ERROR, r"cannot find package |no non-test Go files"),
        (FailureKind.NOT_DEFINED, rf"{_COMPILER}undefined: {NAME}"),
        (FailureKind.NOT_DEFINED, rf"{_COMPILER}{NAME} undefined \("),
        (FailureKind.NOT_A_FUNCTION, r"cannot call non-function"),
        (FailureKind.NO_VALUE, r"nil pointer dereference|entry in nil map"),
        (FailureKind.TIMEOUT, r"test timed out"),
        (FailureKind.SYNTAX_ERROR, rf"{_COMPILER}(?:syntax error|expected |missing ',')"),
        (FailureKind.TYPE_ERROR, _COMPILER),
        (
            FailureKind.ASSERTION,
            r"^[ \t]*\S+_test\.go:\d+:|^ +\w+\.go:\d+: ",
        ),  # t.Error and its kin
    ),
    comparisons=(
        rf"^[ \t]*expected: {EXPECTED}\n\s*actual *: {ACTUAL}$",  # testify
        rf"(?: = |\bgot:? ){ACTUAL}[,;]? (?:want|expected):? {EXPECTED}$",
        rf"\b(?:want|expected):? {EXPECTED}[,;]? (?:but )?got:? {ACTUAL}$",
    ),
    test_mistakes=(
        rf"{_COMPILER}.*(?:imported|declared) (?:and|but) not used",
        rf"{_COMPILER}undefined: (?:{_USUAL_IMPORTS})$",
        rf"{_COMPILER}(?:wrong signature for |\S+ redeclared in |.*\*testing\.(?:T has no|common))",
    ),
    misfit=rf"{_COMPILER}|no required module provides|is not in (?:std|GOROOT)|cannot find package",
    compiler_line=rf"{_COMPILER}.*",
    unbuilt=("[build failed]", "[setup failed]"),
)


def _detect(tree: Tree, path: str) -> Suite:
    return suite_in("go", nearest_folder(tree, path, ["go.mod"]) or "")


def _coverage_flags(profile: str) -> list[str]:
    return ["-coverpkg=./...", f"-coverprofile={profile}"]


def _recipe(tree: Tree, suite: Suite) -> Recipe:
    folder, junit, coverage = suite.directory, "reports/junit-go.xml", "reports/coverage-go.out"
    test = f"gotestsum --junitfile {junit} -- {' '.join(_coverage_flags(coverage))} ./..."
    return Recipe(
        Toolchain("actions/setup-go@v6", ("go-version: stable",)),
        (RecipeStep("", _INSTALL),),
        RecipeStep(folder, f"mkdir -p reports && {test}"),
        (posixpath.join(folder, junit),),
        (posixpath.join(folder, coverage),),
    )


def _run(job: Job, processes: Processes) -> Ran:
    job.program("go", "Install Go.")
    gotestsum = job.program("gotestsum", f"Install it: {_INSTALL}")
    picks = job.picks()
    profile = os.path.join(job.folder, "coverage.out")
    command = job.command(
        *(gotestsum, f"--junitfile={job.junit}", "--"),
        "-count=1",  # a cached result is not a run
        *(_coverage_flags(profile) if job.coverage else []),
        *["-failfast"] * job.stop_early,
        *_name_filter(picks),
        *(dict.fromkeys(_packages(job, pick.file) for pick in picks) or ["./..."]),
        *job.args,
        GODEBUG=",".join(filter(None, [_ERRORS_AS_TEXT, os.environ.get("GODEBUG")])),
    )
    return Ran(processes.run(command, job.timeout), existing(profile))


def _packages(job: Job, path: str) -> str:
    if os.path.isdir(job.tree.absolute(path)):
        return os.path.join(".", os.path.normpath(os.path.join(job.from_cwd(path), "...")))
    return os.path.join(".", os.path.dirname(job.from_cwd(path)))


def _name_filter(picks: list[Pick]) -> list[str]:
    """Go splits the pattern at each `|`, and each of those at `/` into levels of subtests."""
    if not picks or not all(pick.names for pick in picks):
        return []
    paths = dict.fromkeys("/".join(pick.names).replace(" ", "_") for pick in picks)
    patterns = ("/".join(f"^{name_pattern(name)}$" for name in path.split("/")) for path in paths)
    return ["-run=" + "|".join(patterns)]


RUNNER = Runner(
    name="go",
    title="Go",
    endings=("go",),
    collects=lambda path: path.endswith("_test.go"),
    project_files=("go.mod",),
    detect=_detect,
    recipe=_recipe,
    run=_run,
    wording=_WORDING,
    reported_as=lambda path: posixpath.basename(posixpath.dirname(path)),
    proving="evidence_ladder.runners.provers.go",
)
