"""Only what pytest and coverage.py read in a project's files counts as their settings."""

import pytest

from evidence_ladder.runners.pytest_settings import pytest_settings
from tests.runners.test_true_coverage import lines

TOX = "[testenv]\ncommands =\n  pytest -p no:cov \\\n    --cov shop\n"


@pytest.mark.parametrize(
    ("files", "options", "names_sources"),
    [
        ({"tox.ini": TOX}, "", False),
        ({"tox.ini": TOX + "[pytest]\naddopts =\n  -q\n  # --cov\n  -k 'a%'"}, "-q -k a%", False),
        ({"pyproject.toml": "[tool.hatch.scripts]\ncov = 'pytest --cov'"}, "", False),
        ({"pyproject.toml": "[tool.pytest]\naddopts = [\n'--cov',\n'a']"}, "--cov a", False),
        ({"pyproject.toml": "[tool.pytest]\nini_options.addopts = '--cov'"}, "--cov", False),
        ({"pyproject.toml": "[tool.coverage]\nrun.source = ['shop']"}, "", True),
        ({"setup.cfg": "[tool:pytest]\naddopts = -q\n[coverage:run]\ninclude = a"}, "-q", True),
        ({".coveragerc": "[run]\ninclude = /*"}, "", False),
        ({"pyproject.toml": "[tool.coverage.run]\ninclude = ['./**/*.py']"}, "", False),
        ({"pytest.ini": "[pytest]", "tox.ini": "[pytest]\naddopts = --cov"}, "", False),
        ({"pyproject.toml": "[", "tox.ini": "addopts"}, "", False),
    ],
)
def test_settings(files, options, names_sources):
    assert pytest_settings(lambda name: files.get(name, ""))[:2] == (options, names_sources)


def test_a_run_is_measured_though_tox_has_a_cov_flag_of_its_own(project):
    project.write("tox.ini", TOX)
    project.write("setup.py", "print('not code of the project')\n")
    project.write("shop.py", "def left(n):\n    return n\n")
    project.write("test_a.py", "from shop import left\ndef test_a(): assert left(1)\n")
    assert lines(project, "pytest") == (2, 2)
