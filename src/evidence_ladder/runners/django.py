"""Django's own runner, `manage.py test`, with the project's settings and `TEST_RUNNER`."""

import json
import os
import posixpath
import re
import shlex
import shutil
from collections.abc import Sequence

from evidence_ladder.model.laws import Suite
from evidence_ladder.model.tree import Tree
from evidence_ladder.repo import globs
from evidence_ladder.repo.files import write_atomically
from evidence_ladder.runners import coverage_py, pytest
from evidence_ladder.runners.job import Job, Ran, existing
from evidence_ladder.runners.process import Processes
from evidence_ladder.runners.provers.import_guard import inside_file
from evidence_ladder.runners.pytest_settings import pytest_settings
from evidence_ladder.runners.runner import Recipe, RecipeStep, nearest_folder, suite_in, text_of
from evidence_ladder.runners.scripts import flag_value

MEASURED = "coverage run --branch --source=."
REPORT_PACKAGES = ("unittest-xml-reporting", "coverage")

_OUR_RUNNER = "evidence_ladder_django"
_SIGNS_OF_PYTEST = ("pytest.ini", "conftest.py", "tests/conftest.py")
_XML_RUNNER = "xmlrunner.extra.djangotestrunner.XMLTestRunner"
_OWN_RUNNER = re.compile(r"""^\s*TEST_RUNNER\b[^=\n]*=[\s(]*["']([\w.]+)""", re.MULTILINE)
_WRITE_BOTH_RUNNERS = (
    "python -c \"import sysconfig; print('import {own_module} as own, {xml_module} as xml', "
    "'class Runner(xml.XMLTestRunner, own.{own_class}): pass', sep=chr(10), "
    "file=open(sysconfig.get_path('purelib') + '/own_runner_with_xml.py', 'w'))\""
)


def _detect(tree: Tree, path: str) -> Suite | None:
    folder = nearest_folder(tree, path, ["manage.py"])
    if folder is None or "django" not in text_of(tree, folder, "manage.py").lower():
        return None
    has_pytest = nearest_folder(tree, path, _SIGNS_OF_PYTEST) is not None
    if has_pytest or "pytest" in pytest.listed_packages(tree, folder):
        return None
    return suite_in("django", folder)


def xml_runner(tree: Tree, arguments: Sequence[str]) -> tuple[str, list[str]]:
    """Return the flag with which CI gets JUnit XML, and any command that must come first.

    A project's own runner may change settings, so it is joined with the one that writes XML.
    """
    settings = text_of(tree, "", *globs.select("**/*settings*{.py,/*.py}", tree.paths))
    own = flag_value(arguments, "--testrunner") or next(iter(_OWN_RUNNER.findall(settings)), "")
    if not re.fullmatch(r"\w+(?:\.\w+)+", own) or own.startswith(("django.test.", "xmlrunner.")):
        return f"--testrunner={_XML_RUNNER}", []
    module, _, name = own.rpartition(".")
    write = _WRITE_BOTH_RUNNERS.format(
        own_module=module, own_class=name, xml_module=_XML_RUNNER.rpartition(".")[0]
    )
    return "--testrunner=own_runner_with_xml.Runner", [write]


def _recipe(tree: Tree, suite: Suite) -> Recipe:
    folder = suite.directory
    flag, first = xml_runner(tree, suite.args)
    install = ["python -m pip install", *REPORT_PACKAGES, *pytest.pip_arguments(tree, folder)]
    test = " ".join([f"python -m {MEASURED} manage.py test", *map(shlex.quote, suite.args), flag])
    form = coverage_py.report_format(pytest_settings(lambda name: text_of(tree, folder, name)))
    coverage = f"reports/coverage.{form}"
    reports = f"mkdir -p reports; mv TEST-*.xml reports; python -m coverage {form} -i -o {coverage}"
    return Recipe(
        pytest.toolchain(tree, folder),
        tuple(RecipeStep(folder, command) for command in (" ".join(install), *first)),
        RecipeStep(folder, f"(trap '{reports}' EXIT; {test})"),
        (posixpath.join(folder, "reports/TEST-*.xml"),),
        (posixpath.join(folder, coverage),),
        *pytest.lacking(tree, folder, ["coverage"]),
    )


def _run(job: Job, processes: Processes) -> Ran:
    python = pytest.find_python(job, processes, "django")
    files = dict.fromkeys(job.from_cwd(pick.file.partition("::")[0]) for pick in job.picks())
    test = [
        *("manage.py", "test", *files, *job.args),
        *(f"--testrunner={_OUR_RUNNER}.Runner", "--noinput", "--parallel=1"),
    ]
    if job.stop_early:
        test.append("--failfast")
    job = job._replace(env={**job.env, **_environment(job)})
    run = pytest.python_runner(job, processes, python)
    if not job.coverage:
        return run(*test)
    if "coverage" not in python.modules:
        return run(*test)._replace(unmeasured="install coverage beside Django")
    report, settings = os.path.join(job.folder, "coverage.json"), pytest.settings_of(job)
    ran = coverage_py.run_measured(test, report, job, settings, run)
    coverage_py.complete_report(report, job, settings, run)
    return ran._replace(coverage=existing(report))


def _environment(job: Job) -> dict[str, str]:
    """Put our runner where the tests can import it, and tell it what to run and where to report."""
    shutil.copyfile(inside_file("django_runner.py"), os.path.join(job.folder, f"{_OUR_RUNNER}.py"))
    paths = job.env.get("PYTHONPATH", os.environ.get("PYTHONPATH"))
    picks = os.path.join(job.folder, "picks.json") if any("::" in p.id for p in job.picks()) else ""
    if picks:
        write_atomically(picks, json.dumps([pick.id for pick in job.picks()]))
    return {
        "PYTHONPATH": os.pathsep.join(filter(None, [paths, job.folder])),
        "LADDER_ROOT": job.tree.root,
        "LADDER_JUNIT": job.junit,
        "LADDER_PICKS": picks,
        "LADDER_TEST_RUNNER": flag_value(job.args, "--testrunner") or "",
    }


RUNNER = pytest.RUNNER._replace(
    name="django",
    title="Django",
    collects=lambda path: posixpath.basename(path) == "tests.py" or pytest.RUNNER.collects(path),
    project_files=("manage.py",),
    detect=_detect,
    recipe=_recipe,
    run=_run,
    proving="evidence_ladder.runners.provers.django",
)
