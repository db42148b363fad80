"""The copy has the project's code and none of its state, and the project is only read."""

import os
import shutil
import signal
import subprocess
import sys
import sysconfig
import venv

import pytest

from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.prove import copy_plan
from evidence_ladder.prove.copy import Copy
from evidence_ladder.repo.worktree import WorkTree
from tests.support.gate import case, junit
from tests.support.proving import DOOR, FIRM, club, prove, snapshot
from tests.support.suites import is_running, wait_until

pytestmark = pytest.mark.usefixtures("quick")

FINDER = """
import importlib.util, sys

class Finder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        if name == "club":
            return importlib.util.spec_from_file_location(name, {!r})

sys.meta_path.append(Finder)
"""


def mutants(project):
    project.write("junit.xml", junit(case("test_law_adult_starts_at_18", classname="test_door")))
    return prove(project, "mutants", "--junit", "junit.xml")


@pytest.fixture
def packages(project):
    """The site-packages of the club's own .venv, which borrows our pytest."""
    club(project, pythonpath=False)
    venv.create(project.root / ".venv", symlinks=True)
    (folder,) = project.root.glob(".venv/lib/*/site-packages")
    (folder / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return folder


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["path", "finder"])
def test_an_editable_install_leads_to_the_copy(project, packages, kind):
    (packages / "club_finder.py").write_text(
        FINDER.format(str(project.root / "src/club/__init__.py"))
    )
    line = str(project.root / "src") if kind == "path" else "import club_finder"
    (packages / "club.pth").write_text(line)
    before = snapshot(project.root / "src")
    assert mutants(project).says() == "proven: 3 of 3 mutants killed"
    assert snapshot(project.root / "src") == before


@pytest.mark.slow
def test_the_copy_takes_the_place_of_a_plain_install(project, packages):
    shutil.copytree(project.root / "src/club", packages / "club")
    assert mutants(project).says() == "proven: 3 of 3 mutants killed"


def test_another_installed_version_is_refused_not_taken_for_survivors(project, packages):
    shutil.copytree(project.root / "src/club", packages / "club")
    project.edit("src/club/door.py", "\n", "  # at the door\n")
    proved = mutants(project)
    assert (proved.status, "pip install -e ." in proved.err) == (2, True)


def test_a_program_that_runs_the_original_is_not_taken_for_survivors(project, packages):
    (packages / "club.pth").write_text(str(project.root / "src"))
    project.write(
        "tests/test_door.py",
        """
        import subprocess, sys
        def test_law_adult_starts_at_18():
            script = "from club.door import admits; assert admits(18) and not admits(17)"
            subprocess.run([sys.executable, "-IBc", script], check=True)
        """,
    )
    proved = mutants(project)
    assert (proved.says(), proved.findings) == ("unknown: 0 of 3 mutants killed, 3 untried", [])
    assert "never load `src/club/door.py`" in proved.not_checked


@pytest.mark.slow
def test_a_plugin_that_imports_the_code_early_sees_each_mutant(project, packages):
    (packages / "club.pth").write_text(str(project.root / "src"))
    project.write("pytest.ini", "[pytest]\naddopts = -p club.door\n")
    assert mutants(project).says() == "proven: 3 of 3 mutants killed"


def test_bytecode_never_hides_an_edit_of_the_same_size(project, tmp_path):
    club(project)
    copy = copy_of(project, tmp_path)
    script = "from club.door import admits; print(admits(17))"
    answers = []
    for age in ("16", "19", "15", None):
        copy.put("src/club/door.py", DOOR.replace("18", age).encode()) if age else copy.restore()
        cwd = copy.tree.absolute("src")
        answers += subprocess.check_output([sys.executable, "-c", script], cwd=cwd).split()
    assert answers == [b"True", b"False", b"True", b"False"]


def copy_of(project, tmp_path, root=""):
    tree = WorkTree(str(project.root / root))
    return Copy(tree, copy_plan.plan_copy(tree, str(tmp_path / "work")), str(tmp_path / "work"))


def test_ignored_files_are_copied_unless_they_are_large(project, tmp_path, monkeypatch):
    monkeypatch.setattr(copy_plan, "MOST_IGNORED", 20_000)
    project.write(".gitignore", "_version.py\ndata/\n")
    project.write("shop/src/a.py")
    project.write("shop/src/_version.py", "V = 1\n")
    project.write("shop/data/large.py", "#" * 30_000)
    project.write("shared/settings.json", "{}")
    (project.root / "shop/alias.py").symlink_to(project.root / "shop/src/a.py")
    project.commit()
    before = snapshot(project.root)

    copy = copy_of(project, tmp_path, "shop")
    assert copy.tree.read("../shared/settings.json") == b"{}"
    assert copy.tree.has("data/large.py")
    copy.put("alias.py", b"changed")
    copy.put("src/_version.py", None)
    assert copy.tree.read("src/a.py") == b"changed"
    for path in ("data/large.py", "../shared/settings.json"):
        with pytest.raises(UnusableInput, match="cannot be changed in a copy"):
            copy.put(path, b"")
    copy.put("new/b.py", b"")
    copy.restore()
    assert (copy.tree.read("src/a.py"), copy.tree.read("src/_version.py")) == (b"", b"V = 1\n")
    assert not os.path.exists(copy.tree.absolute("new"))
    assert snapshot(project.root) == before


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_a_kill_while_a_mutant_is_in_place_leaves_the_files_as_they_were(project, tmp_path, number):
    waiting, temporary = tmp_path / "waiting", tmp_path / "temporary"
    temporary.mkdir()
    club(
        project,
        f"""
        import os, pathlib, time
        if not admits(18):
            pathlib.Path({str(waiting)!r}).write_text(str(os.getpid()))
            while os.path.exists({str(waiting)!r}):
                time.sleep(0.01)
        """,
    )
    project.write("tests/test_door.py", project.read("tests/test_door.py") + FIRM)
    before = snapshot(project.root)
    command = [sys.executable, "-m", "evidence_ladder", "prove", "mutants"]
    env = {**os.environ, "TMPDIR": str(temporary)}
    with subprocess.Popen(command, cwd=project.root, env=env) as process:
        wait_until(lambda: waiting.exists() and waiting.read_text())
        process.send_signal(number)
    assert snapshot(project.root) == before
    test = int(waiting.read_text())
    if number == signal.SIGTERM:
        assert (process.returncode, os.listdir(temporary), is_running(test)) == (2, [], False)
        return
    wait_until(lambda: not is_running(test))
    assert os.listdir(temporary)
    club(project)
    subprocess.run(command, cwd=project.root, env=env, check=True)
    assert os.listdir(temporary) == []


def test_an_installed_twin_of_a_namespace_package_is_refused_too(project, packages):
    (project.root / "src/club/__init__.py").unlink()
    shutil.copytree(project.root / "src/club", packages / "club")
    (project.root / "src").rename(project.root / "lib")
    project.edit("laws.yaml", "src/", "lib/")
    assert "pip install -e ." in mutants(project).err
