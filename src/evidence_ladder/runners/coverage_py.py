"""Having coverage.py measure a run, with pytest's plugin or without."""

import json
import os
import posixpath
import re
from collections.abc import Callable, Sequence

from evidence_ladder.languages.kinds import Kind, kind_of
from evidence_ladder.languages.production import is_production
from evidence_ladder.model.tree import Tree
from evidence_ladder.repo.files import write_atomically
from evidence_ladder.repo.foreign import is_third_party
from evidence_ladder.runners.job import Job, Ran
from evidence_ladder.runners.measure import code_in, read_report, rewrite_report, without_tests
from evidence_ladder.runners.pytest_settings import PytestSettings
from evidence_ladder.runners.runner import PLAIN_PATH

_MOST_SOURCES = 4  # that a command names one by one
_COV_FLAG = re.compile(r"--cov(?![\w-])")
_COV_SOURCE = re.compile(r"""--cov[= ]["']?([\w.][\w./-]*)""")
_COV_CONFIG = re.compile(r"""--cov-config[= ]["']?([\w./-]+)""")

# Run by the project's Python. coverage.py looks for files that were never imported only in folders
# with an `__init__.py`, but it reports on any file that it is asked about.
_REPORT_ON_FILES = """\
import json, os, sys, coverage
with open(sys.argv[1]) as file:
    asked = json.load(file)
cov = coverage.Coverage(config_file=asked["config"])
cov.load()
def option(*names):
    known = [name for name in names if hasattr(cov.config, name)]
    return [value for name in known for value in getattr(cov.config, name) or ()]
sources = asked["sources"] or option("source", "source_pkgs", "source_dirs")
def is_in(source, path):
    as_folder = os.path.abspath(path).startswith(os.path.join(os.path.abspath(source), ""))
    return as_folder or "/%s/" % source.replace(".", "/") in "/%s/" % path[:-3]
files = [f for f in asked["files"] if not sources or any(is_in(s, f) for s in sources)]
if files:
    omit, include = option("run_omit", "report_omit"), option("report_include", "run_include")
    cov.json_report(files, sys.argv[2], True, omit or None, include or None)
"""


def plugin_flags(job: Job, settings: PytestSettings) -> list[str]:
    """A `fail_under` counts only where the project's own pytest would have applied it."""
    if _COV_FLAG.search(settings.options):
        return ["--cov-branch", "--cov-fail-under=0"] if job.only else ["--cov-branch"]
    return ["--cov" if settings.names_sources else "--cov=.", "--cov-branch", "--cov-fail-under=0"]


def data_file(job: Job) -> str:
    return os.path.join(job.folder, ".coverage")  # suites that share one would overwrite it


def run_measured(
    argv: Sequence[str], report: str, job: Job, settings: PytestSettings, python: Callable[..., Ran]
) -> Ran:
    """Run a script or a module under coverage.py, and have that write its report."""
    source = [] if settings.names_sources else ["--source=."]
    ran = python("-m", "coverage", "run", "--branch", *source, *argv)
    if not os.path.exists(data_file(job)):  # `parallel` is set
        python("-m", "coverage", "combine")
    python("-m", "coverage", "json", "--ignore-errors", "-o", report)
    return ran


def recipe_flags(tree: Tree, folder: str, settings: PytestSettings) -> list[str]:
    """Name the code: a bare `--cov` counts the tests, and no file that they do not import."""
    if _COV_FLAG.search(settings.options):
        return []
    code = [path for path in code_in(tree, folder, ["py"]) if is_production(path)]
    tops = {path.partition("/")[0].removesuffix(".py") for path in code} - {"manage", "__init__"}
    plain = sorted(top for top in tops if PLAIN_PATH.fullmatch(top) and " " not in top)
    if settings.names_sources or not plain:
        return ["--cov"]
    # From the top, coverage.py finds the files that no test imports only in packages.
    start = posixpath.join(folder, "")
    are_found = all(
        tree.has(f"{start}{top}.py") or tree.has(f"{start}{top}/__init__.py") for top in plain
    )
    if are_found and len(plain) > _MOST_SOURCES:
        return ["--cov=."]
    return [f"--cov={top}" for top in plain]


def report_format(settings: PytestSettings, flags: Sequence[str] = ()) -> str:
    """Choose `xml`, or `json` if several folders are measured.

    The XML names each file from its own folder, and keeps only one of a/views.py and b/views.py.
    """
    sources = _COV_SOURCE.findall(" ".join([settings.options, *flags])) or settings.sources
    return "json" if len(set(sources)) > 1 else "xml"


def complete_report(
    report: str, job: Job, settings: PytestSettings, python: Callable[..., object]
) -> None:
    """Add the code that no test imported, drop the tests, and name each file from the root.

    Two packages may both have a src/app.py. `python` runs the project's interpreter.
    """
    document = read_report(report)
    if document is None:
        return
    files = document["files"]
    unseen = [path for path in code_in(job.tree, job.suite.directory, ["py"]) if path not in files]
    if unseen and not job.home:  # a proof asks only what ran
        files = {**_unmeasured(unseen, job, settings, python), **files}
    named = {
        job.tree.relative(os.path.join(job.cwd, path)): lines
        for path, lines in without_tests(job, files).items()
    }
    # What lies outside is another project's, unless it is an installed copy of this one.
    document["files"] = {
        path: lines
        for path, lines in named.items()
        if (not os.path.isabs(path) or is_third_party(path))
        and (lines.get("executed_lines") or kind_of(path) is not Kind.OTHER)  # such as setup.py
    }
    rewrite_report(report, document, is_empty=not document["files"])


def _unmeasured(
    paths: list[str], job: Job, settings: PytestSettings, python: Callable[..., object]
) -> dict[str, object]:
    """Entries for those of the files that the project's settings do not leave out."""
    config = _COV_CONFIG.search(settings.options)
    sources = _COV_SOURCE.findall(settings.options)
    asked, answer = (os.path.join(job.folder, name) for name in ("asked.json", "unimported.json"))
    question = {"files": paths, "sources": sources, "config": config[1] if config else True}
    write_atomically(asked, json.dumps(question))
    python("-c", _REPORT_ON_FILES, asked, answer)
    files: dict[str, object] = (read_report(answer) or {}).get("files", {})
    return files
