"""Making Jest, Vitest and Playwright write reports."""

import posixpath
import re

from evidence_ladder.init.joining import Unsure
from evidence_ladder.init.joining.invocations import Invocation
from evidence_ladder.init.joining.reporting.call import (
    Call,
    Reporting,
    as_pattern,
    with_flags,
)
from evidence_ladder.runners import (
    jest,
    node,
    vitest,
)
from evidence_ladder.runners.scripts import flag_value

# A cached task writes no report, and turbo hides the variables that it does not know.
_WITHOUT_A_CACHE = {
    "turbo": {"TURBO_FORCE": "true", "TURBO_ENV_MODE": "loose"},
    "nx": {"NX_SKIP_NX_CACHE": "true"},
    "lerna": {"NX_SKIP_NX_CACHE": "true"},
}
_READABLE_COVERAGE = {
    "lcov": "lcov.info",
    "json": "coverage-final.json",
    "cobertura": "cobertura-coverage.xml",
    "clover": "clover.xml",
}


def for_javascript(call: Call) -> Reporting:
    """Add flags to Jest's or Vitest's command, and keep the reports that it writes already."""
    invocation = call.invocation
    is_jest = invocation.tool == "jest"
    folders = invocation.packages or [invocation.folder]
    tools = ("jest",) if is_jest else ("vitest", "vite")
    suites = [call.suite._replace(directory=path, args=invocation.arguments) for path in folders]
    settings = " ".join(node.settings(call.tree, suite, *tools) for suite in suites)
    junit, flags, env = _javascript_junit(call)
    coverage = _own_javascript_coverage(call, settings)
    if not coverage:
        folder = f"{call.reports}/{invocation.tool}"
        coverage = f"{folder}/lcov.info"
        flags += _javascript_coverage_flags(call, folder, settings)
    # Jest writes its coverage below `rootDir`.
    is_moved = is_jest and re.search(r"(?<!<)rootDir|--config|-c ", settings)
    starts = _package_patterns(invocation)
    for wrapper in invocation.wrappers:
        env |= _WITHOUT_A_CACHE.get(wrapper, {})
    reporter = jest.JEST_JUNIT if is_jest else vitest.COVERAGE_PACKAGE
    return Reporting(
        [start + junit for start in starts],
        [f"**/{coverage}"] if is_moved else [start + coverage for start in starts],
        with_flags(invocation, flags),
        env,
        node.steps_to_add(call.tree, invocation.folder, reporter, invocation.packages),
    )


def _package_patterns(invocation: Invocation) -> list[str]:
    """Say where a workspace's packages write their reports, as in `packages/*/`."""
    below = [posixpath.relpath(path, invocation.folder or ".") for path in invocation.packages]
    return list(dict.fromkeys(re.sub("[^/]+$", "*/", path) for path in below)) or [""]


def _javascript_junit(call: Call) -> tuple[str, list[str], dict[str, str]]:
    """Return the report's pattern, and the flags and variables that have it written."""
    arguments = call.invocation.arguments
    path = f"{call.reports}/junit-{call.invocation.tool}.xml"
    has_reporter = any("junit" in word for word in arguments)
    own = flag_value(arguments, "--outputFile", "--outputFile.junit")
    if own and has_reporter:
        return as_pattern(own), [], {}
    # Another step may read the report that the project's settings ask for. It must stay there.
    if used := re.search(r"(?<![\w./*-])[\w./*-]*junit[\w./*-]*\.xml", call.job_text):
        return as_pattern(used[0]), [], {}
    if "JEST_JUNIT_OUTPUT" in call.job_text or own:
        raise Unsure("it writes a test report already, and `init` cannot tell which")
    if call.invocation.tool == "vitest":
        return path, [f"--outputFile={path}"] if has_reporter else vitest.junit_flags(path), {}
    flags = [] if has_reporter else ["--reporters=default", "--reporters=jest-junit"]
    return path, flags, jest.junit_settings(path)


def _own_javascript_coverage(call: Call, settings: str) -> str | None:
    """Find the coverage report that the command writes already, if it is one that we read."""
    asked = any(
        re.match(r"--(?:coverage|collectCoverage)\b", word) for word in call.invocation.arguments
    )
    if not asked and not re.search(r"collectCoverage\W+true|coverage\W+enabled\W+true", settings):
        return None
    folder = re.search(r"(?:coverage|reports)Directory\W+(?:rootDir>/)?([\w./-]+)", settings)
    listed = re.findall(
        r"(?:overageReporters|coverage\.reporter|\breporter)\W*?(\[.*?\]|\w+)", settings, re.S
    )
    names = re.findall(r"[\w-]+", " ".join(listed)) or ["json"]
    for name in names:
        if file := _READABLE_COVERAGE.get(name.removesuffix("only")):
            return as_pattern(posixpath.join(folder[1] if folder else "coverage", file))
    return None


def _javascript_coverage_flags(call: Call, folder: str, settings: str) -> list[str]:
    """Turn coverage on. Thresholds that the command did not apply before stay off."""
    arguments = " ".join(call.invocation.arguments)
    is_new = "--coverage" not in arguments
    turns_thresholds_on = is_new and "hreshold" in settings
    if call.invocation.tool == "jest":
        flags = ["--coverage", *jest.coverage_flags("lcovonly", folder)]
        return [*flags, f'"{jest.NO_THRESHOLDS}"'] if turns_thresholds_on else flags
    flags = vitest.coverage_flags("lcovonly", folder)
    if not is_new:
        flags.remove("--coverage.enabled")
    return flags + vitest.NO_THRESHOLDS if turns_thresholds_on else flags


def for_playwright(call: Call) -> Reporting:
    names_a_reporter = flag_value(call.invocation.arguments, "--reporter")
    if names_a_reporter or re.search("blob|report", call.job_text):
        raise Unsure("its Playwright reporters are in use")
    path = posixpath.join(call.invocation.folder, call.reports, "junit-playwright.xml")
    return Reporting(
        [f"L2={call.reports}/junit-playwright.xml"],
        edits=with_flags(call.invocation, ["--reporter=list,junit"]),
        env={"PLAYWRIGHT_JUNIT_OUTPUT_NAME": "${{ github.workspace }}/" + path},
    )
