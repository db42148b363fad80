"""What Vitest and Jest share. Both come from the project's node_modules, and are never fetched."""

import json
import os
import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from evidence_ladder.languages import Unparsable, parse
from evidence_ladder.languages.kinds import Kind, ending, kind_of
from evidence_ladder.model.cycle import FailureKind
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.laws import Suite
from evidence_ladder.model.tree import Tree
from evidence_ladder.runners.job import Job, Pick, existing, name_pattern
from evidence_ladder.runners.measure import code_in, read_report, rewrite_report, without_tests
from evidence_ladder.runners.runner import (
    ACTUAL,
    EXPECTED,
    NAME,
    PLAIN_PATH,
    Recipe,
    RecipeStep,
    Toolchain,
    Wording,
    folders_with,
    nearest_folder,
    suite_in,
    text_of,
    upwards,
    version_file,
)
from evidence_ladder.runners.scripts import commands_in, flag_value

ENDINGS = ("js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts")

_TEST_FILE = re.compile(r"\.(?:test|spec)\.\w+$|(?:^|/)__tests__/")
_IMPORTED_RUNNER = re.compile(
    r"""(?:\bfrom|\brequire\()\s*["'](?:(vitest)|@(jest)/globals|@(playwright)/test|(node):test)["']"""
)
_CONFIG_FLAGS = ("--config", "-c")
_ONLY_FOR_REPORTS = re.compile(r"coverage\w*|collectCoverage\w*|outputFile")
_KEYS_OF_RUNNERS = ("vitest", "jest", "babel", "imports", "exports")
_SETTINGS_FLAGS = (_CONFIG_FLAGS, ("--rootDir",), ("--root",), ("--dir",), ("--env",))
_UNLOCKED = "# zizmor: ignore[adhoc-packages] Remove this step once package.json has it."

_ERROR = r"^[ \t]*(?:cause: )?(?:[\w.]*Error(?: \[\w+\])?: )"
WORDING = Wording(
    signs=(
        (FailureKind.SNAPSHOT, r"^Error: Snapshot .* mismatched"),
        (FailureKind.SNAPSHOT, r"^[ \t]*(?:Error: )?expect\(.*\)\.to\w*Snapshot\("),
        (FailureKind.ASSERTION, r"^[ \t]*(?:cause: )?AssertionError\b"),
        (FailureKind.ASSERTION, r"^[ \t]*(?:Error: )?expect\(.*\)\."),
        (FailureKind.IMPORT_ERROR, r"Cannot find (?:module|package) "),
        (FailureKind.IMPORT_ERROR, r"Failed to (?:resolve import|load url)"),
        (FailureKind.IMPORT_ERROR, r"does not provide an export named|has no exported member"),
        (FailureKind.NOT_DEFINED, rf"{_ERROR}{NAME} is not defined|error TS2304: "),
        (FailureKind.NOT_A_FUNCTION, rf"{_ERROR}.* is not a (?:function|constructor)\b"),
        (FailureKind.NO_VALUE, r"Cannot (?:read|set|destructure) propert.* (?:undefined|null)\b"),
        (FailureKind.TIMEOUT, r"(?:Test|Hook|test) timed out|Exceeded timeout of"),
        (FailureKind.SYNTAX_ERROR, r"^[ \t]*SyntaxError: \S.*: .*\(\d+:\d+\)$|error TS1\d{3}: "),
        (FailureKind.SYNTAX_ERROR, r"Transform failed with|Failed to parse source|Parse failure"),
        (FailureKind.TYPE_ERROR, r"error TS\d+: "),
    ),
    comparisons=(
        rf"^[ \t]*(?:Expected(?: \w+)?|Snapshot): +{EXPECTED}\n\s*Received(?: \w+)?: +{ACTUAL}$",
        rf"^AssertionError: expected {ACTUAL} to (?:be|(?:\w+ )?equal) {EXPECTED}(?: // .*)?$",
        rf"^[ \t]*actual: {ACTUAL},\n\s*expected: {EXPECTED},$",  # node:assert
    ),
    test_mistakes=(
        r"^[ \t]*ReferenceError: \S+ is not defined",
        r"error TS2304: ",
        r"Invalid Chai property: |TypeError: expect\(\.\.\.\)\S+ is not a function",
        r"TypeError: \S*\b(?:vi|jest|it|test|describe|expect)\.\w+ is not a function",
        r"No test (?:suite )?found in |Your test suite must contain at least one test",
    ),
    misfit=(
        r"is not (?:defined|a function|a constructor)|Cannot find (?:module|package)"
        r"|Failed to (?:resolve import|load url)|does not provide an export|error TS\d+: "
        r"|[Pp]roperty .* (?:does not exist|is not defined)|export is defined on the .* mock"
    ),
)


class PackageManager(NamedTuple):
    """How one is told what to do."""

    lock: str
    install: str
    add: str
    execute: str


_NPM = PackageManager("package-lock.json", "npm ci", "npm install --no-save", "npx")
_MANAGERS = (
    _NPM,
    PackageManager("pnpm-lock.yaml", "corepack enable && pnpm install", "pnpm add -D", "pnpm exec"),
    PackageManager("yarn.lock", "corepack enable && yarn install", "yarn add -D", "yarn"),
    PackageManager("bun.lock", "npm install --global bun && bun install", "bun add -d", "bunx"),
)


class Reporter(NamedTuple):
    """A package that a runner needs to write a report."""

    package: str
    sign: str  # in a package.json that has it, or one that does as well
    version: str = ""


def collects(path: str) -> bool:
    return bool(_TEST_FILE.search(path))


def detect(runner: str, tree: Tree, path: str) -> Suite | None:
    """Return the suite of `runner`, if it is the one that the file's project shows first."""
    if next(_runners_shown(tree, path), None) != runner:
        return None
    packages = folders_with(tree, path, ["package.json"])
    own = packages[0] if packages else ""
    if _words_of_test_script(tree, own, runner) is not None:
        return _suite(tree, runner, own)
    # A workspace's package that does not start the runner is run by the nearest settings.
    configured = (folder for folder in packages if _has_settings(tree, folder, runner))
    return _suite(tree, runner, next(configured, own))


def _suite(tree: Tree, runner: str, folder: str) -> Suite:
    """Make a suite that uses the same settings as `npm test` does."""
    words = _words_of_test_script(tree, folder, runner) or []
    args = []
    for flags in _SETTINGS_FLAGS:
        value = flag_value(words, *flags)
        if value and PLAIN_PATH.fullmatch(value.lstrip("./")):
            args.append(f"{flags[0]}={value}")
    return suite_in(runner, folder)._replace(args=tuple(args))


def _words_of_test_script(tree: Tree, folder: str, runner: str) -> list[str] | None:
    """Return what the `test` script, or one that it calls, passes to the runner, if it runs it."""
    scripts = package_scripts(tree, folder)
    pending = ["test"]
    while pending:
        for command in commands_in(scripts.pop(pending.pop(0), "")):
            words = [word.value for word in command]
            for index, word in enumerate(words):
                if posixpath.basename(word) in (runner, f"{runner}.js"):
                    return words[index + 1 :]
            pending += [word for word in words if word in scripts]
    return None


def package_scripts(tree: Tree, folder: str) -> dict[str, str]:
    """Read the `scripts` of a package.json. A file that is missing or damaged has none."""
    try:
        scripts = json.loads(text_of(tree, folder, "package.json"))["scripts"]
        return {name: text for name, text in scripts.items() if isinstance(text, str)}
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return {}


def package_settings(tree: Tree, folder: str) -> object:
    """Give what our own runs of tests take from a package.json, so that two can be compared."""
    text = text_of(tree, folder, "package.json")
    try:
        entries = dict(json.loads(text))
    except (ValueError, TypeError, RecursionError):
        return text
    suites = [_suite(tree, runner, folder) for runner in ("vitest", "jest")]
    return suites, [entries.get(key) for key in _KEYS_OF_RUNNERS]


def config_less_reports(tree: Tree, path: str) -> list[str] | None:
    """Give the words of a runner's config file, less its settings for reports."""
    try:
        parsed = parse(path, tree.read(path)) if tree.has(path) else None
    except Unparsable:
        return None
    if parsed is None:
        return None
    code = bytearray(parsed.data)
    for pair in parsed.root.find({"pair"}):
        if _ONLY_FOR_REPORTS.fullmatch(pair["key"].text):
            code[pair.start : pair.end] = b" " * (pair.end - pair.start)
    return code.decode(errors="replace").replace(",", " ").split()


def _has_settings(tree: Tree, folder: str, runner: str) -> bool:
    tools = ("vitest", "vite") if runner == "vitest" else (runner,)
    configs = (f"{tool}.config.{end}" for tool in tools for end in (*ENDINGS, "json"))
    if any(tree.has(posixpath.join(folder, name)) for name in configs):
        return True
    if flag_value(_words_of_test_script(tree, folder, runner) or [], *_CONFIG_FLAGS):
        return True
    return bool(re.search(rf'"{runner}"\s*:\s*\{{', text_of(tree, folder, "package.json")))


def _runners_shown(tree: Tree, path: str) -> Iterator[str]:
    """By the file's imports, then by the settings around it, then by what is installed."""
    is_project_file = posixpath.basename(path) == "package.json"
    if imported := _IMPORTED_RUNNER.search(text_of(tree, "", path)):
        yield next(filter(None, imported.groups()))
    for folder in upwards(posixpath.dirname(path))[: 1 if is_project_file else None]:
        listed = text_of(tree, folder, "package.json")
        for runner in ("vitest", "jest"):
            configs = (posixpath.join(folder, f"{runner}.config.{end}") for end in ENDINGS)
            if re.search(rf'["\s]{runner}["\s]', listed) or any(map(tree.has, configs)):
                yield runner
        if '"@playwright/test"' in listed:
            yield "playwright"  # so a Jest in node_modules is some other package's
    for runner in ("jest", "vitest"):  # Vitest's tests would mostly have imported it
        installed = nearest_folder(tree, path, [f"node_modules/{runner}/package.json"])
        if installed is not None and not is_project_file:
            yield runner


def package_manager(tree: Tree, folder: str) -> tuple[str, PackageManager]:
    """Return the folder of the nearest lock file, and the manager that wrote it."""
    for top in upwards(folder):
        for manager in _MANAGERS:
            if tree.has(posixpath.join(top, manager.lock)):
                return top, manager
    return folder, _NPM._replace(install="npm install")


def toolchain(tree: Tree, folder: str) -> Toolchain:
    if pinned := version_file(tree, folder, ".nvmrc", ".node-version"):
        return Toolchain("actions/setup-node@v6", version_file=("node-version-file", pinned))
    return Toolchain("actions/setup-node@v6", ("node-version: 22",))


def recipe(tree: Tree, suite: Suite, reporter: Reporter, test: str, *flags: str) -> Recipe:
    """`test` is the command, with `{execute}`, `{junit}` and the folder `{coverage}` to fill in."""
    folder = suite.directory
    top, manager = package_manager(tree, folder)
    adding = steps_to_add(tree, folder, reporter)
    junit, coverage = f"reports/junit-{suite.runner}.xml", f"reports/{suite.runner}"
    command = test.format(execute=manager.execute, junit=junit, coverage=coverage)
    return Recipe(
        toolchain(tree, folder),
        (RecipeStep(top, manager.install), *adding),
        RecipeStep(folder, " ".join([command, *map(shlex.quote, [*suite.args, *flags])])),
        (posixpath.join(folder, junit),),
        (posixpath.join(folder, coverage, "lcov.info"),),
        reporter.package if adding else None,
        adding[0] if adding else None,
    )


def steps_to_add(
    tree: Tree, folder: str, reporter: Reporter, packages: Sequence[str] = ()
) -> list[RecipeStep]:
    """Add a reporter where it is missing: in the folder, or for these packages of a workspace."""
    top, manager = package_manager(tree, folder)
    at_top = text_of(tree, top, "package.json")
    lacking = [
        package
        for package in packages or [folder]
        if reporter.sign not in at_top + text_of(tree, package, "package.json")
    ]
    # A reporter that must have the runner's version goes where the runner is.
    if lacking and packages and (not reporter.version or '"vitest"' in at_top):
        lacking = [top]
    package = reporter.package + reporter.version
    return [
        RecipeStep(path, f"{_add_command(tree, path, manager)} {package}", _UNLOCKED)
        for path in lacking
    ]


def _add_command(tree: Tree, folder: str, manager: PackageManager) -> str:
    """Return the command that adds a package. At a workspace's root it may need a flag."""
    if manager.lock == "pnpm-lock.yaml" and tree.has(posixpath.join(folder, "pnpm-workspace.yaml")):
        return f"{manager.add} -w"
    is_yarn_1 = manager.lock == "yarn.lock" and not tree.has(posixpath.join(folder, ".yarnrc.yml"))
    if is_yarn_1 and '"workspaces"' in text_of(tree, folder, "package.json"):
        return f"{manager.add} -W"
    return manager.add


def program(job: Job, name: str, script: str) -> tuple[str, str]:
    """Return the start of a command that runs a package's script."""
    return job.program("node", "Install Node.js."), os.path.join(package(job, name), script)


def environment(job: Job) -> dict[str, str]:
    """Let tests find the packages that pnpm hoists, as its launchers in node_modules/.bin do."""
    hoisted = job.nearby("node_modules/.pnpm/node_modules")
    if not hoisted:
        return {}
    return {"NODE_PATH": os.pathsep.join(filter(None, [*hoisted, os.environ.get("NODE_PATH")]))}


def package(job: Job, name: str) -> str:
    """Return the folder of an installed package."""
    if found := job.nearby(f"node_modules/{name}"):
        return found[0]
    raise UnusableInput(
        f"{name} is not in the project's node_modules.",
        f"Install the project's packages, or add it: npm install --save-dev {name}",
        job.suite.place,
    )


def settings(tree: Tree, suite: Suite, *tools: str) -> str:
    """Return the text of all that may hold a runner's options."""
    configs = [f"{tool}.config.{end}" for tool in tools for end in (*ENDINGS, "json")]
    if named := flag_value(suite.args, *_CONFIG_FLAGS):
        configs = [posixpath.normpath(named)]
    return " ".join([text_of(tree, suite.directory, "package.json", *configs), *suite.args])


def code_patterns(tree: Tree, folder: str) -> list[str]:
    """Globs for the code. Unless it is named, a runner measures only the files that tests load."""
    patterns = set()
    for path in code_in(tree, folder, (*ENDINGS, "vue", "svelte")):
        top, slash, _ = path.partition("/")
        start = f"{top}/**/" if PLAIN_PATH.fullmatch(top) else "**/"
        patterns.add(f"{start if slash else ''}*.{ending(path)}")
    return sorted(patterns)


def coverage_report(job: Job) -> str | None:
    """Istanbul's JSON, less the tests, and less what never ran and is not the project's code."""
    path = os.path.join(job.folder, "coverage", "coverage-final.json")
    if not job.home and (document := read_report(path)) is not None:
        listed = set(job.tree.paths)
        files = {
            written: entry
            for written, entry in without_tests(job, document).items()
            if any(entry.get("data", entry)["s"].values())
            or ((file := job.tree.relative(written)) in listed and kind_of(file) is not Kind.OTHER)
        }
        rewrite_report(path, files, is_empty=not files)
    return existing(path)


def name_filter(picks: list[Pick]) -> list[str]:
    """The flag that picks tests by name. It serves all files, so none if any is wanted whole."""
    if not picks or not all(pick.names for pick in picks):
        return []
    patterns = dict.fromkeys(
        "".join(f"(?! ?{_title(names)}$)" for names in pick.lookalikes)
        + _title(pick.names)
        + ("$" if pick.name else " ")
        for pick in picks
    )
    return [f"--testNamePattern=^ ?({'|'.join(patterns)})"]


def _title(names: tuple[str, ...]) -> str:
    return " (> )?".join(map(name_pattern, names))
