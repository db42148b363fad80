"""RSpec, with rspec_junit_formatter and SimpleCov."""

import os
import posixpath
import re

from evidence_ladder.model.cycle import FailureKind
from evidence_ladder.model.laws import Suite
from evidence_ladder.model.tree import Tree
from evidence_ladder.repo import globs
from evidence_ladder.runners.job import Job, Pick, Ran, existing, name_pattern
from evidence_ladder.runners.process import Processes
from evidence_ladder.runners.runner import (
    ACTUAL,
    EXPECTED,
    Recipe,
    RecipeStep,
    Runner,
    Toolchain,
    Wording,
    nearest_folder,
    suite_in,
    text_of,
    version_file,
)

_GEMS = ("rspec_junit_formatter", "simplecov")
_RSPEC = '$0 = "rspec"; require "rspec/core"; RSpec::Core::Runner.invoke'
# SimpleCov must start before any code loads, so it comes before RSpec reads `.rspec`.
START_SIMPLECOV = (
    'require "simplecov"; SimpleCov.start { command_name "RSpec"; enable_coverage :branch; '
    'add_filter "/spec/"; coverage_dir ENV["SIMPLECOV_DIR"] }'
)
_MEASURED_RSPEC = f"{START_SIMPLECOV}; {_RSPEC}"
_RESULTS = ".resultset.json"
_WORDING = Wording(
    signs=(
        (FailureKind.NO_VALUE, r"undefined method \S+ for nil\b"),
        (FailureKind.NOT_DEFINED, r"^\s*uninitialized constant (?P<name>[\w:]+)"),
        (FailureKind.NOT_DEFINED, r"^\s*undefined (?:\w+ )*method [`'](?P<name>[^']+)'"),
        (FailureKind.IMPORT_ERROR, r"^\s*cannot load such file"),
        (FailureKind.SYNTAX_ERROR, r"^\s*SyntaxError:\s+(?:--> )?\S.*\.rb\b"),
        (FailureKind.TIMEOUT, r"^\s*Timeout::Error\b"),
        (FailureKind.ASSERTION, r"^\s*expected[: ]|ExpectationNotMetError|MockExpectationError"),
    ),
    comparisons=(rf"^ *expected: {EXPECTED}\n *got: {ACTUAL}$",),
    misfit=(
        r"uninitialized constant|undefined (?:\w+ )*method \S+ for (?!nil)|cannot load such file"
        r"|wrong number of arguments|(?:missing|unknown) keywords?:|does not implement"
    ),
    no_report=r"^(?:An error occurred while loading|While loading \S+ a `raise SyntaxError`)",
)


def _detect(tree: Tree, path: str) -> Suite | None:
    if path.endswith("Gemfile") and "rspec" not in _gems(tree, posixpath.dirname(path)):
        return None
    folder = nearest_folder(tree, path, [".rspec", "Gemfile", "spec/spec_helper.rb"])
    above_spec = re.match(r"(?:(.*?)/)??spec/", path)
    return suite_in("rspec", ((above_spec and above_spec[1]) or "") if folder is None else folder)


def _gems(tree: Tree, folder: str) -> str:
    """Return the text of the files that list a project's gems."""
    gemspecs = globs.select(posixpath.join(folder, "*.gemspec"), tree.paths)
    return text_of(tree, folder, "Gemfile", "Gemfile.lock", *map(posixpath.basename, gemspecs))


def format_flags(junit: str) -> list[str]:
    return ["--format", "progress", "--format", "RspecJunitFormatter", "--out", junit]


def _recipe(tree: Tree, suite: Suite) -> Recipe:
    folder, junit, coverage = suite.directory, "reports/junit-rspec.xml", "reports/rspec"
    gems = _gems(tree, folder)
    is_bundled = tree.has(posixpath.join(folder, "Gemfile"))
    lacking = [gem for gem in _GEMS if is_bundled and gem not in gems]
    install = ["bundle install"] if is_bundled else [f"gem install rspec {' '.join(_GEMS)}"]
    if lacking:
        install.append(f"bundle add {' '.join(lacking)}")
    ruby = "bundle exec ruby" if is_bundled else "ruby"
    flags = " ".join(format_flags(junit))
    return Recipe(
        _toolchain(tree, folder, gems),
        tuple(RecipeStep(folder, text) for text in install),
        RecipeStep(folder, f"SIMPLECOV_DIR={coverage} {ruby} -e '{_MEASURED_RSPEC}' -- {flags}"),
        (posixpath.join(folder, junit),),
        (posixpath.join(folder, coverage, _RESULTS),),
        " ".join(lacking) or None,
        RecipeStep(folder, install[-1]) if lacking else None,
    )


def _toolchain(tree: Tree, folder: str, gems: str) -> Toolchain:
    action = "ruby/setup-ruby@v1"
    if pinned := version_file(tree, folder, ".ruby-version"):  # the action looks for it there
        return Toolchain(
            action, version_file=("working-directory", posixpath.dirname(pinned) or ".")
        )
    stated = re.search(r"""^ruby ["'](\d[\d.]*)["']""", gems, re.MULTILINE)
    return Toolchain(action, (f'ruby-version: "{stated[1] if stated else "3.4"}"',))


def _run(job: Job, processes: Processes) -> Ran:
    ruby = [job.program("ruby", "Install Ruby.")]
    can_measure = True
    if job.tree.has(posixpath.join(job.suite.directory, "Gemfile")):
        ruby = [job.program("bundle", "Install it: gem install bundler"), "exec", "ruby"]
        can_measure = "simplecov" in _gems(job.tree, job.suite.directory)
    script = _MEASURED_RSPEC if job.coverage and can_measure else _RSPEC
    picks, coverage = job.picks(), os.path.join(job.folder, "coverage")
    command = job.command(
        *(*ruby, "-e", script, "--", "--no-color", *format_flags(job.junit)),
        *["--fail-fast"] * job.stop_early,
        *_name_filter(picks),
        *job.args,
        *dict.fromkeys(job.from_cwd(pick.file) for pick in picks),
        SIMPLECOV_DIR=coverage,
    )
    unmeasured = "add simplecov to the Gemfile" if job.coverage and not can_measure else None
    finished = processes.run(command, job.timeout)
    return Ran(finished, existing(os.path.join(coverage, _RESULTS)), unmeasured)


def _name_filter(picks: list[Pick]) -> list[str]:
    """The flag serves all files, so there is none if any file is wanted whole."""
    if not picks or not all(pick.names for pick in picks):
        return []
    titles = []
    for pick in picks:
        title = " ?".join(map(name_pattern, pick.names))
        titles.append(f"{title}$" if pick.name else title)
    return ["--example-matches", f"^({'|'.join(dict.fromkeys(titles))})"]


RUNNER = Runner(
    name="rspec",
    title="RSpec",
    endings=("rb",),
    collects=lambda path: path.endswith("_spec.rb"),
    project_files=(".rspec", "Gemfile"),
    detect=_detect,
    recipe=_recipe,
    run=_run,
    wording=_WORDING,
)
