"""Making pytest, Django's runner and unittest write reports, also under tox."""

import posixpath
import re
import shlex
from collections.abc import Sequence

from evidence_ladder.init.joining import Unsure
from evidence_ladder.init.joining.invocations import Invocation
from evidence_ladder.init.joining.reporting.call import (
    EXPRESSION,
    Call,
    Reporting,
    as_pattern,
    from_recipe,
    with_flags,
)
from evidence_ladder.init.joining.wrappers import tox_settings
from evidence_ladder.manifest.splices import YamlSplice
from evidence_ladder.repo import globs
from evidence_ladder.runners import (
    coverage_py,
    django,
    pytest,
)
from evidence_ladder.runners.pytest_settings import pytest_settings
from evidence_ladder.runners.runner import RecipeStep, text_of
from evidence_ladder.runners.scripts import flag_value


def for_pytest(call: Call) -> Reporting:
    invocation = call.invocation
    folder, is_tox = invocation.folder, "tox" in invocation.wrappers
    arguments = list(invocation.arguments)
    if "PYTEST_ADDOPTS" in call.job_text:
        arguments += re.findall(r"--(?:cov|junit)\S*", call.job_text)
    settings = pytest_settings(lambda name: text_of(call.tree, folder, name), arguments)
    options = EXPRESSION.sub("$VALUE", settings.options).split()
    launcher = _tox_launcher(invocation) if is_tox else invocation.launcher
    junit = flag_value(options, "--junitxml", "--junit-xml")
    flags = [] if junit else [f"--junitxml={call.reports}/junit.xml"]
    sources = []
    if not invocation.under_coverage:
        sources = _as_imported(call, coverage_py.recipe_flags(call.tree, folder, settings))
    form = coverage_py.report_format(settings, sources)
    coverage, after, packages = f"{call.reports}/coverage.{form}", "", []
    if invocation.under_coverage:
        after = _write_coverage(launcher, coverage)
    elif sources:
        packages = ["pytest-cov"]
        flags += [*sources, "--cov-branch", "--cov-fail-under=0"]
        flags.append(f"--cov-report={form}:{coverage}")
    elif own := re.search(rf"--cov-report[= ]{form}(?::(\S+))?", " ".join(options)):
        coverage = own[1] or f"coverage.{form}"
    else:
        if "--cov-report" not in settings.options:
            flags.append("--cov-report=term")  # the default, which ours would replace
        flags.append(f"--cov-report={form}:{coverage}")
    reporting = Reporting(
        [as_pattern(junit or f"{call.reports}/junit.xml")],
        [as_pattern(coverage)],
        after=after,
        launcher=launcher,
    )
    if is_tox:
        env = {"PYTEST_ADDOPTS": " ".join(flags), "TOX_OVERRIDE": _tox_override(call, packages)}
        return reporting._replace(env=env)
    reporting = reporting._replace(install=_pip_install(call, packages))
    if invocation.separator is None:
        return reporting._replace(env={"PYTEST_ADDOPTS": " ".join(flags)})
    return reporting._replace(edits=with_flags(invocation, flags))


def _as_imported(call: Call, sources: Sequence[str]) -> list[str]:
    """Name the packages in `src` instead of that folder, if the tests import an installed copy."""
    installs_a_copy = re.search(r"pip3? install (?!.*-e\b)(?:.* )?[\"']?\.", call.job_text)
    if "tox" not in call.invocation.wrappers and not installs_a_copy:
        return list(sources)
    start = posixpath.join(call.invocation.folder, "src/")
    packages = globs.select(f"{start}*/__init__.py", call.tree.paths)
    names = [f"--cov={path.split('/')[-2]}" for path in packages]
    return names if names and "--cov=src" in sources else list(sources)


def _write_coverage(launcher: Sequence[str], path: str) -> str:
    coverage, form = " ".join([*launcher, "coverage"]), path.rpartition(".")[2]
    return (
        f"{coverage} combine --append --keep || true\n"
        f"{coverage} {form} --ignore-errors --fail-under=0 -o {path}"
    )


def _tox_launcher(invocation: Invocation) -> list[str]:
    named = flag_value([word.text for word in invocation.words], "-e")
    environment = named if named and "," not in named else "py"
    return [*invocation.launcher, "tox", "exec", "-e", environment, "--"]


def _tox_override(call: Call, packages: Sequence[str]) -> str:
    """Have tox hand our flags to pytest, and install what they need."""
    settings = tox_settings(call.tree, call.invocation.folder)
    if re.search(r"^change_?dir|PYTEST_ADDOPTS *=", settings, re.MULTILINE):
        raise Unsure("tox sets pytest's folder or options itself")
    if packages and "uv-venv-lock" in settings:
        if "pytest-cov" not in text_of(call.tree, call.invocation.folder, "uv.lock"):
            raise Unsure("tox installs from a lock file that lacks pytest-cov")
        packages = []
    section = "testenv" if settings.startswith("[testenv") else "env_run_base"
    key = "passenv" if re.search("^passenv", settings, re.MULTILINE) else "pass_env"
    overrides = [f"{key}+=PYTEST_ADDOPTS", *(f"deps+={package}" for package in packages)]
    return ";".join(f"{section}.{override}" for override in overrides)


def _pip_install(call: Call, packages: Sequence[str]) -> list[RecipeStep]:
    """Install packages into the environment that the tests run in."""
    if not packages:
        return []
    launcher = call.invocation.launcher
    environment = re.search(r"([\w./-]*)/bin/(?:activate|python|pytest)", call.job_text)
    if "uv" in launcher or re.search(r"\buv (?:sync|venv|pip)\b", call.job_text):
        is_system = "--system" in call.job_text and "uv" not in launcher
        pip = "uv pip install --system" if is_system else "uv pip install"
    elif environment and not launcher:
        pip = f"{environment[1]}/bin/python -m pip install"
    else:
        pip = "python -m pip install"
    return [RecipeStep(call.invocation.folder, " ".join([*launcher, pip, *packages]))]


def for_django(call: Call) -> Reporting:
    """Run Django's tests under coverage.py, with a test runner that writes XML."""
    invocation, program = call.invocation, call.invocation.words[0]
    flag, first = django.xml_runner(call.tree, invocation.arguments)
    install = _pip_install(call, django.REPORT_PACKAGES)
    for command in first:
        install.append(RecipeStep(invocation.folder, " ".join([*invocation.launcher, command])))
    settings = pytest_settings(lambda name: text_of(call.tree, invocation.folder, name))
    coverage = f"{call.reports}/coverage.{coverage_py.report_format(settings)}"
    reporting = Reporting(
        [f"{call.reports}/TEST-*.xml"],
        [coverage],
        install=install,
        after=f"mkdir -p {call.reports} && mv TEST-*.xml {call.reports}\n"
        + _write_coverage(invocation.launcher, coverage),
        launcher=invocation.launcher,
    )
    if invocation.wrappers or program.value.endswith("django-admin"):
        has_manage = call.tree.has(posixpath.join(invocation.folder, "manage.py"))
        start = "manage.py" if has_manage else "-m django"
        words = [*invocation.launcher, "python -m", django.MEASURED, start, *invocation.arguments]
        again = f"trap {shlex.quote(reporting.after)} EXIT\n{' '.join(words)} {flag} --parallel=1"
        return reporting._replace(after="", second_run=RecipeStep(invocation.folder, again))
    # coverage.py would not see into the workers.
    is_parallel = "--parallel" in " ".join(invocation.arguments)
    edits = with_flags(invocation, [flag, "--parallel=1"] if is_parallel else [flag])
    if not invocation.under_coverage:
        is_module = not program.value.endswith(".py")
        has_python = any(word.text.startswith("python") for word in invocation.before)
        added = f"{django.MEASURED} -m " if is_module else f"-m {django.MEASURED} "
        edits.append(
            YamlSplice(program.start, program.start, added if has_python else f"python {added}")
        )
    return reporting._replace(edits=edits)


def for_unittest(call: Call) -> Reporting:
    invocation = call.invocation
    recipe = call.recipe("pytest")
    command = " ".join([*invocation.launcher, recipe.test.text])
    return from_recipe(call, recipe)._replace(
        install=_pip_install(call, pytest.PACKAGES),
        second_run=recipe.test._replace(text=command),
        launcher=invocation.launcher,
    )
