"""Whatever the tests do in a copy, the user's files stay as they are."""

import json
import os
import random
import subprocess
import sys
import tempfile

import pytest

from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.prove import copy_plan
from evidence_ladder.prove.copy import Copy
from evidence_ladder.prove.originals import originals_of
from evidence_ladder.repo.temporary import temporary_folder
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.runners import read_only
from tests.support.gate import case, junit
from tests.support.project import Project
from tests.support.proving import club, prove, snapshot
from tests.support.suites import is_running

pytestmark = pytest.mark.usefixtures("quick")

# It follows every link that it finds, but touches nothing outside the test's own folder.
VANDAL = """
import contextlib, os, random, shutil

def damage(path, chance):
    real = os.path.realpath(path)
    if real.startswith({fence!r}):
        with contextlib.suppress(OSError):
            chance.choice([
                lambda: open(real, "w").write("lost"),
                lambda: open(real, "a").write("more"),
                lambda: open(os.path.join(real, "new"), "w").close(),
                lambda: os.truncate(real, 0),
                lambda: os.remove(real),
                lambda: os.rename(real, real + ".moved"),
                lambda: shutil.rmtree(real),
                lambda: (os.link(real, "hard"), open("hard", "w").close(), os.remove("hard")),
            ])()

def reachable(starts):
    seen, pending = {{}}, list(starts)
    while pending:
        real = os.path.realpath(pending.pop())
        if real not in seen and os.path.exists(real) and real.startswith({fence!r}):
            seen[real] = True
            if os.path.isdir(real):
                pending += [os.path.join(real, name) for name in sorted(os.listdir(real))]
    return list(seen)

def test_law_adult_starts_at_18():
    answers = admits(17), admits(18)
    chance, paths = random.Random({seed}), reachable({starts!r})
    assert len(paths) > 30
    open("dangling", "w").close()
    for path in reversed(paths):
        if path != os.getcwd():
            damage(path, chance)
    assert answers == (False, True)
"""


@pytest.fixture(params=["by_mounts", "by_landlock", None])
def mechanism(request, monkeypatch, tmp_path):
    """Each way to restrict a program, and a system that has none."""
    ways = [getattr(read_only, request.param)] if request.param else []
    monkeypatch.setattr(read_only, "MECHANISMS", {"linux": ways})
    monkeypatch.setattr(copy_plan, "MOST_IGNORED", 64_000)
    (tmp_path / "temp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temp"))
    if ways and not read_only.read_only([str(tmp_path)], str(tmp_path / "temp"), str(tmp_path)):
        pytest.skip(f"this user cannot restrict a program {request.param.replace('_', ' ')}")
    return request.param


def mutants(project):
    project.write("junit.xml", junit(case("test_law_adult_starts_at_18", classname="test_door")))
    return prove(project, "mutants", "--junit", "junit.xml")


def fill(folder, chance):
    """Make a folder that is small, or large by one file, or large by many."""
    (folder / "inner").mkdir(parents=True)
    for number in range(chance.choice([3, 3, 20])):
        (folder / "inner" / f"{number}.txt").write_text("the only copy")
    (folder / "model.bin").write_bytes(b"x" * chance.choice([10, 70_000]))
    return folder


def user_files(home, chance):
    """Make a project in a repository, with every kind of way out of it."""
    repository = Project(home / "repository")
    repository.write(".gitignore", "data/\nnode_modules/\nenv/\njunit.xml\n")
    repository.write("shop/README")
    root = repository.root / "shop"
    for folder in ("data", "node_modules/left-pad", "../sibling", "env/lib/site-packages/six"):
        link = fill(root / folder, chance) / "further"
        link.symlink_to(fill(home / f"behind-{link.parent.name}", chance))
    (root / "linked").symlink_to(fill(home / "outside", chance))
    (root / "node_modules/own").symlink_to(fill(home / "package", chance))
    (root / "notes.txt").symlink_to(fill(home / "notes", chance) / "inner/0.txt")
    (root / "dangling").symlink_to(home / "notes/absent.txt")
    (root / "env/pyvenv.cfg").write_text("")
    packages = root / "env/lib/site-packages"
    (packages / "library.pth").write_text(str(fill(home / "by-path", chance)))
    origin = {"url": fill(home / "by finder", chance).as_uri(), "dir_info": {"editable": True}}
    (packages / "six/direct_url.json").write_text(json.dumps(origin))
    repository.commit()
    return club(Project(root))


@pytest.mark.parametrize("seed", range(2))
def test_tests_that_write_wherever_they_reach_change_nothing(tmp_path, mechanism, seed):
    home = tmp_path / "home"
    project = user_files(home, random.Random(f"{mechanism} {seed}"))
    starts = [".", "../sibling", "../.git"]
    if mechanism:  # with none, only a full path leads out of the copy
        starts += [str(home / name) for name in ("repository", "by-path", "by finder")]
    vandal = VANDAL.format(fence=f"{tmp_path}/", seed=seed, starts=starts)
    project.edit("pytest.ini", "filterwarnings = error", "")
    project.write("tests/test_door.py", "from club.door import admits\n" + vandal)
    project.write("junit.xml", junit(case("test_law_adult_starts_at_18", classname="test_door")))
    before = snapshot(home)
    proved = prove(project, "mutants", "--junit", "junit.xml")
    assert snapshot(home) == before
    assert proved.says() == "proven: 3 of 3 mutants killed"
    assert os.listdir(tmp_path / "temp") == []


@pytest.mark.slow
def test_a_test_can_write_beside_large_files_and_through_links(project, tmp_path, mechanism):
    writes = """
        import os, tempfile
        for folder in ("data", "many", "logs", tempfile.gettempdir()):
            with open(f"{folder}/new.txt", "w"):
                os.remove(f"{folder}/new.txt")
        open("data/small.txt", "a").close()
        assert os.path.getsize("data/model.bin") == 70_000
        """
    club(project)
    project.write("conftest.py", writes.replace("new.txt", "{os.getpid()}.txt"))
    project.write(".gitignore", "data/\nmany/\n")
    project.write("data/small.txt")
    project.write("data/model.bin", "x" * 70_000)
    for number in range(20):
        project.write(f"many/{number}")
    (tmp_path / "logs").mkdir()
    (project.root / "logs").symlink_to(tmp_path / "logs")
    project.commit()
    assert mutants(project).says() == "proven: 3 of 3 mutants killed"


def test_a_test_that_must_write_to_the_project_is_refused_with_the_cause(project):
    club(project)
    project.write("conftest.py", f"open({str(project.root / 'log.txt')!r}, 'w')")
    proved = mutants(project)
    assert (proved.status, "are read-only" in proved.err) == (2, True)
    assert not (project.root / "log.txt").exists()


def test_what_can_be_neither_linked_nor_copied_is_refused(project, tmp_path, monkeypatch):
    monkeypatch.setattr(copy_plan, "MOST_UNLINKED", 10_000)
    project.write("node_modules/big/index.js", "x" * 20_000)
    with pytest.raises(UnusableInput, match=r"cannot make your files read-only.*node_modules/big"):
        copy_plan.plan_copy(WorkTree(str(project.root)), str(tmp_path / "work"), may_link=False)


def test_an_editable_install_outside_a_virtual_environment_is_protected(
    project, tmp_path, monkeypatch
):
    python = Project(tmp_path / "python")
    python.write("bin/python")
    python.write(
        "lib/python3.12/site-packages/library.pth",
        str(fill(tmp_path / "library", random.Random(0))),
    )
    (python.root / "bin/python").chmod(0o755)
    plan = copy_plan.plan_copy(WorkTree(str(project.root)), str(tmp_path / "work"))
    monkeypatch.setenv("PATH", str(python.root / "bin"))
    assert str(tmp_path / "library") in originals_of(plan)


def test_a_build_folder_is_copied_however_large(project, tmp_path, monkeypatch):
    monkeypatch.setattr(copy_plan, "MOST_IGNORED", 10_000)
    project.write(".gitignore", "target/\n")
    project.write("target/CACHEDIR.TAG")
    project.write("target/debug/shop", "x" * 20_000)
    project.commit()
    plan = copy_plan.plan_copy(WorkTree(str(project.root)), str(tmp_path / "work"))
    assert ("target/debug/shop" in plan.files, plan.links) == (True, {})


def test_restoring_a_copy_never_follows_a_link_that_a_test_made(project, tmp_path):
    project.write("src/a.py", "mine")
    tree, work = WorkTree(str(project.root)), str(tmp_path / "work")
    copy = Copy(tree, copy_plan.plan_copy(tree, work), work)
    for folder in (copy.tree.absolute("src"), copy.tree.root.removesuffix("/.")):
        os.rename(folder, tmp_path / f"moved-{os.path.basename(folder)}")
        os.symlink(project.root, folder)
        copy.restore()
        assert not os.path.islink(folder)
        assert (os.listdir(project.root), copy.tree.read("src/a.py")) == (["src"], b"mine")


@pytest.mark.slow
@pytest.mark.parametrize("checkout", ["clone", "linked worktree"])
def test_a_test_can_use_git_and_what_it_does_stays_in_the_copy(
    project, tmp_path, monkeypatch, checkout
):
    club(project)
    project.write(
        "conftest.py",
        """
        import os, subprocess
        def git(*words):
            return subprocess.run(["git", *words], capture_output=True, text=True).stdout.strip()
        assert git("rev-parse", "--show-toplevel") == os.getcwd()
        assert git("describe", "--tags") == "v1"
        assert git("show", "HEAD:laws.yaml")
        git("branch", "scribble")
        git("push", "origin", "scribble")
        assert git("branch", "--list", "scribble")
        """,
    )
    project.commit()
    project.git("tag", "v1")
    subprocess.run(["git", "init", "-q", "--bare", tmp_path / "remote"], check=True)
    project.git("remote", "add", "origin", str(tmp_path / "remote"))
    tested = project
    if checkout == "linked worktree":
        project.git("worktree", "add", "-q", str(tmp_path / "linked"))
        tested = Project(tmp_path / "linked")
    else:
        monkeypatch.setenv("GIT_DIR", str(project.root / ".git"))  # as in a hook
    before = snapshot(project.root / ".git"), snapshot(tmp_path / "remote")
    assert mutants(tested).says() == "proven: 3 of 3 mutants killed"
    assert (snapshot(project.root / ".git"), snapshot(tmp_path / "remote")) == before


@pytest.mark.slow
def test_a_daemon_that_a_test_starts_is_ended(project, tmp_path):
    club(project)
    pids = tmp_path / "pids"
    pids.write_text("")
    daemon = (
        "import os, time; os.fork() and os._exit(0); os.setsid(); "
        "print(os.getpid(), flush=True); os.close(1); time.sleep(600)"
    )
    project.write(
        "conftest.py",
        f"""
        import subprocess
        pid = subprocess.check_output([{sys.executable!r}, "-Sc", {daemon!r}])
        open({str(pids)!r}, "ab", buffering=0).write(pid)
        """,
    )
    project.edit("pytest.ini", "filterwarnings = error", "")
    assert mutants(project).status == 0
    started = [int(pid) for pid in pids.read_text().split()]
    assert started
    assert not any(map(is_running, started))


def test_the_folder_of_a_live_run_is_left_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    (tmp_path / "evidence-ladder-notes").mkdir()
    with temporary_folder() as first, temporary_folder():
        os.makedirs(f"{first}/closed/inner")
        os.chmod(f"{first}/closed", 0)
        assert len(os.listdir(tmp_path)) == 3
    assert os.listdir(tmp_path) == ["evidence-ladder-notes"]
