"""A small repository whose reports come from really running its tests under coverage.py."""

import shutil

import coverage
import pytest

from tests.support.gate import check
from tests.support.project import Project

LAWS = """
reports: {junit: [reports/junit.xml], coverage: [reports/lcov.info]}
policy:
  S1: {coverage: 80}
prototype_branches: [spike/**]
laws:
  LAW-stock:
    severity: S1
    files: [src/stock.py]
"""
STOCK = """
def reserve(stock, quantity):
    if quantity > stock:
        raise ValueError(quantity)
    left = stock - quantity
    assert left >= 0
    return left
"""
TESTS = '''
import pytest
from stock import *

def test_takes():
    """LAW-stock"""
    assert reserve(5, 2) == 3

def test_refuses():
    """LAW-stock"""
    with pytest.raises(ValueError):
        reserve(5, 6)
'''


_REPORTS = ("reports/junit.xml", "reports/lcov.info")
_NOT_READ_BY_TESTS = {".git", ".github", ".amendments", ".evidence-ladder", ".coverage", "reports"}
_RUNS = {}  # the reports of each state of the files, since many tests make the same edit


class Repository(Project):
    def test(self):
        tops = (path for path in self.root.iterdir() if path.name not in _NOT_READ_BY_TESTS)
        files = (path for top in tops for path in (top, *top.rglob("*")) if path.is_file())
        state = frozenset(
            (path.relative_to(self.root), path.read_bytes())
            for path in files
            if path.name != "laws.yaml" and path.suffix != ".pyc"
        )
        if state not in _RUNS:
            self._run_the_tests()
            _RUNS[state] = [self.read(path).replace(f"{self.root}/", "") for path in _REPORTS]
        for path, text in zip(_REPORTS, _RUNS[state], strict=True):
            self.write(path, text.encode())

    def _run_the_tests(self):
        ran = self.run(
            "python",
            *("-B", "-m", "coverage", "run", "--branch", "--source=src", "-m", "pytest", "-q"),
            *("-p", "no:cacheprovider", "-o", "pythonpath=src", "--junitxml=reports/junit.xml"),
            env={"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "COVERAGE_FILE": ".coverage"},
        )
        assert ran.status in (0, 1), ran.out
        data = coverage.Coverage(str(self.root / ".coverage"), config_file=False)
        data.load()
        data.lcov_report(outfile=str(self.root / "reports/lcov.info"))

    def judge(self, *flags):
        """Take the reports for fresh, however long the test has taken since they were written."""
        for report in (self.root / "reports").glob("*"):
            report.touch()
        return check(self, "--base", "main", *flags)

    def store_baseline(self):
        self.cli("check", "--format", "json", "--output", "reports/base.json")


@pytest.fixture(scope="session")
def template(tmp_path_factory):
    repository = Repository(tmp_path_factory.mktemp("template"))
    repository.write(".gitignore", "reports\n.coverage\n")
    repository.write("laws.yaml", LAWS)
    repository.write("src/stock.py", STOCK)
    repository.write("src/label.py", "def label(name):\n    return name.title()\n")
    repository.write("tests/test_stock.py", TESTS)
    repository.test()
    return repository.root


@pytest.fixture
def repo(template, tmp_path):
    """On a new branch, with green reports and `main`'s verdict in reports/base.json."""
    repository = Repository(shutil.copytree(template, tmp_path / "repo"))
    repository.commit("Start")
    repository.store_baseline()
    repository.git("switch", "-qc", "work")
    return repository
