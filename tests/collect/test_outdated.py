import os
import time

import pytest

from tests.support.gate import case, check, judge, lcov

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
