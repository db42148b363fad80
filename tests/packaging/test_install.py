"""Installed as users install it, outside this checkout."""

import re
import shutil
import sys
import sysconfig
import zipfile

import pytest

from tests.support.action import write_reports
from tests.support.project import Project
from tests.support.tools import REPOSITORY

NO_CACHES = shutil.ignore_patterns("__pycache__")
OFFLINE = ("--quiet", "--no-index", "--no-deps", "--no-build-isolation")


def must(ran):
    assert ran.status == 0, ran.out + ran.err
    return ran


def copy(source, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        shutil.copytree(source, target, ignore=NO_CACHES)
    else:
        shutil.copy(source, target)


def package_files(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder) for path in files if "__pycache__" not in path.parts}


def site_packages(venv):
    return next(venv.glob("lib/python*/site-packages"))


def dockerfile():
    text = (REPOSITORY / "Dockerfile").read_text().replace("\\\n", "")
    return re.findall(r"^([A-Z]+) (.*)", text, re.MULTILINE)


@pytest.fixture
def clone(tmp_path):
    """What a user's clone would hold of the files as they are now."""
    clone = Project(tmp_path / "clone")
    for path in ("pyproject.toml", "README.md", "LICENSE", ".gitignore", "src"):
        copy(REPOSITORY / path, clone.root / path)
    clone.commit()
    clone.git("clean", "-qfdx")
    return clone


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_installed_command_works_with_all_its_files(clone, project, tmp_path, source):
    venv = tmp_path / "venv"
    must(project.run(sys.executable, "-m", "venv", "--without-pip", venv))
    # Only the dependencies are borrowed: a path named in a .pth file has its own ones ignored.
    (site_packages(venv) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    requirement = f"git+file://{clone.root}"
    if source == "wheel":
        must(clone.run("pip", "wheel", *OFFLINE, "--wheel-dir", tmp_path, "."))
        (requirement,) = tmp_path.glob("*.whl")
        assert any(name.endswith("LICENSE") for name in zipfile.ZipFile(requirement).namelist())
    install = ("--python", venv, "install", "--ignore-installed", *OFFLINE)
    must(project.run("pip", *install, requirement))
    shutil.rmtree(clone.root)

    installed = package_files(site_packages(venv) / "evidence_ladder")
    assert installed == package_files(REPOSITORY / "src/evidence_ladder")
    assert {".j2", ".json", ".lisp"} <= {path.suffix for path in installed}
    project.write("laws.yaml", "laws: {LAW-stock: {severity: S2}}")
    write_reports(project, "test_law_stock")
    command = venv / "bin/evidence-ladder"
    for format in ("markdown", "html"):
        check = ("check", "--junit", "reports/junit.xml", "--format", format)
        assert "LAW-stock" in must(project.run(command, *check)).out
    assert "laws" in must(project.run(command, "schema", "manifest")).json["properties"]


def test_the_build_context_holds_what_the_dockerfile_copies_and_no_more():
    copied = {path for verb, rest in dockerfile() if verb == "COPY" for path in rest.split()[:-1]}
    lines = (REPOSITORY / ".dockerignore").read_text().split()

    assert lines[0] == "*"
    assert {line[1:] for line in lines if line.startswith("!")} == copied


@pytest.mark.parametrize(
    "script", ["Makefile", "Dockerfile", "composite/install.sh", ".github/workflows/release.yml"]
)
def test_a_lock_is_installed_without_resolving_it_again(script):
    """Older pips give `pyjwt[crypto]` its newest release, and then refuse that as not pinned."""
    text = (REPOSITORY / script).read_text().replace("\\\n", "")
    installs = [line for line in text.splitlines() if "--require-hashes" in line]
    assert installs
    assert all("--no-deps --require-hashes" in line for line in installs)
