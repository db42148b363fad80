import os
import time

import pytest

from tests.support.gate import case, check, judge, junit, lcov

LAWS = "laws: {LAW-a: {severity: S1, files: [a.py]}}"
FLAGS = ("--junit", "junit.xml", "--coverage", "lcov.info")


def after_edits(project, *paths, laws=LAWS, flags=()):
    project.write("tests/test_stock.py", "def test_law_a():\n    assert f()")
    for name in ("a.py", "b.py"):
        project.write(name, "f()")
    judge(project, laws, case("test_law_a"), coverage=lcov("a.py", [1]))
    project.commit()
    project.write("b.py", "g()")
    for path in paths:
        os.utime(project.root / path, (time.time() + 60,) * 2)
    return check(project, *FLAGS, *flags)


@pytest.mark.parametrize(
    ("path", "flags"), [("a.py", ()), ("tests/test_stock.py", ()), ("b.py", ("--base", "HEAD"))]
)
def test_a_source_that_was_edited_after_the_reports_is_named(project, path, flags):
    verdict = after_edits(project, path, flags=flags)
    assert f"is older than `{path}`" in verdict.finding("stale-report", "warning")["message"]


@pytest.mark.parametrize(
    "paths", [(), ("b.py",), ("laws.yaml",), ("laws.yaml", "a.py", "tests/test_stock.py")]
)
def test_other_files_and_a_fresh_checkout_are_no_reason_to_warn(project, paths):
    assert after_edits(project, *paths).findings("stale-report") == []


def test_a_team_can_make_it_fail(project):
    assert after_edits(project, "a.py", laws=LAWS + "\nrules: {stale-report: error}").status == 1


def age(project, seconds, *paths):
    for path in paths:
        os.utime(project.root / path, (time.time() - seconds,) * 2)


@pytest.fixture
def tested(project, monkeypatch):
    """A project that was committed an hour ago, and tested ten minutes ago."""
    project.write("tests/test_stock.py", "from a import f\ndef test_law_a():\n    assert f()")
    project.write("a.py", "f()")
    judge(project, LAWS, case("test_law_a"), coverage=lcov("a.py", [1]))
    with monkeypatch.context() as earlier:
        earlier.setenv("GIT_COMMITTER_DATE", f"{int(time.time()) - 3600} +0000")
        project.commit()
    age(project, 3600, "a.py", "laws.yaml", "tests/test_stock.py")
    age(project, 600, "junit.xml", "lcov.info")
    return project


@pytest.mark.parametrize("then", ["nothing", "commit", "touch everything", "rerun only JUnit"])
def test_reports_from_before_an_edit_of_a_laws_code_fail_the_check(tested, then):
    """The edited code was never tested."""
    tested.write("a.py", "g()")
    if then == "commit":
        tested.commit()
    elif then == "touch everything":
        age(tested, 0, "laws.yaml", "tests/test_stock.py")
    elif then == "rerun only JUnit":
        age(tested, 0, "junit.xml")
    assert check(tested, *FLAGS).finding("stale-report", "error")["law"] == "LAW-a"


def test_code_that_was_only_touched_does_not_fail_the_check(tested):
    age(tested, 0, "a.py")
    assert check(tested, *FLAGS).status == 0


def test_the_old_report_of_another_package_does_not_fail_the_check(tested):
    tested.write("other.xml", junit(case("test_other")))
    age(tested, 600, "other.xml")
    tested.write("a.py", "g()")
    age(tested, 0, "junit.xml", "lcov.info")
    assert check(tested, *FLAGS, "--junit", "other.xml").status == 0
