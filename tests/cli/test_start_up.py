"""What the commands that run most often may import. Imports are most of their time."""

import re
from fnmatch import fnmatchcase

import pytest

from tests.support.project import Project

_FOR_NONE = """
    jinja2 markdown_it pygments github requests psutil junitparser lxml coverage configparser
    importlib.resources pathlib tempfile tomllib
    .github .init .prove .run .runners.* .manifest.cards .manifest.maps .manifest.editing
    .model.cycle .repo.secrets
    .languages.go.* .languages.java.* .languages.javascript.* .languages.ruby.* .languages.rust.*
"""
_ONLY_FOR_A_CHANGE = " dataclasses hashlib .change .model.change .model.proofs .repo.commits "
_FOR_NO_CHECK = """
    .tdd .store .render.markdown .render.html .render.sarif .reports.dotnet .reports.coverage.json
    .reports.coverage.lines .reports.coverage.database .rules.amendments .rules.baseline
    .rules.changes .rules.proofs .rules.weakening .rules.weakened_tests
"""
_FOR_NO_GUARD = """
    msgspec xml .collect .reports .rules .telemetry .model.findings .model.verdict .testcode.walk
"""


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("shop")).copy("examples/shop")
    for command in ("run -m pytest --junitxml=reports/junit.xml", "xml -o reports/coverage.xml"):
        assert project.run("coverage", *command.split()).status == 0
    project.write(".gitignore", "reports\n.coverage\n")
    project.commit()
    return project


def imported_by(project, *command):
    ran = project.run(*command, env={"PYTHONVERBOSE": "1"})
    assert ran.status == 0, ran.out
    names = re.findall(r"^import '([\w.]+)'", ran.err, re.MULTILINE)
    return [name.removeprefix("evidence_ladder") for name in names]


@pytest.mark.parametrize(
    ("command", "needless"),
    [
        ("check", _FOR_NO_CHECK + _ONLY_FOR_A_CHANGE),
        ("check --base HEAD", ".tdd .render.markdown .render.html .render.sarif"),
        ("tdd guard src/shop/stock.py --format json", _FOR_NO_GUARD + _ONLY_FOR_A_CHANGE),
    ],
    ids=["check", "change", "guard"],
)
def test_a_run_imports_only_what_it_needs(shop, command, needless):
    modules = imported_by(shop, "evidence-ladder", *command.split())
    assert ".languages.python.grammar" in modules
    # Python's own start, and msgspec, import some of the standard modules in some versions.
    unavoidable = "import msgspec" if command.startswith("check") else "pass"
    ours = set(modules).difference(imported_by(shop, "python", "-c", unavoidable))
    patterns = (_FOR_NONE + needless).split()
    assert [name for name in sorted(ours) for glob in patterns if fnmatchcase(name, glob)] == []
