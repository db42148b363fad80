import os
import signal

import pytest

from evidence_ladder.repo import parallel as module
from evidence_ladder.repo.parallel import in_background, on_two_cores
from tests.support.gate import case, check, junit, lcov

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork here")


@pytest.fixture
def _forking(monkeypatch):
    """xdist's workers have threads, beside which it would rightly never fork."""
    monkeypatch.setattr(module, "_may_fork", lambda: True)


@pytest.mark.usefixtures("_forking")
@pytest.mark.parametrize("worth_it", [True, False])
def test_the_work_is_done_in_another_process_only_if_it_is_worth_it(worth_it):
    with in_background(os.getpid, worth_it=worth_it) as result:
        assert (result() != os.getpid()) is worth_it


@pytest.mark.usefixtures("_forking")
def test_work_whose_process_is_killed_is_done_here():
    """The second process dies."""
    parent = os.getpid()

    def work():
        return "done" if os.getpid() == parent else os.kill(os.getpid(), 9)

    with in_background(work, worth_it=True) as result:
        assert result() == "done"


@pytest.mark.usefixtures("_forking")
def test_work_is_done_here_where_no_process_can_be_started(monkeypatch):
    def refuse():
        raise BlockingIOError

    monkeypatch.setattr(os, "fork", refuse)
    with in_background(os.getpid, worth_it=True) as result:
        assert result() == os.getpid()


def test_work_is_done_here_under_a_parent_that_ignores_the_end_of_its_children(monkeypatch):
    monkeypatch.setattr("threading.active_count", lambda: 1)
    before = signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    try:
        with in_background(os.getpid, worth_it=True) as result:
            assert result() == os.getpid()
    finally:
        signal.signal(signal.SIGCHLD, before)


@pytest.mark.usefixtures("_forking")
@pytest.mark.parametrize("count", [0, 1, 4, 5])
def test_work_shared_between_two_cores_keeps_its_order(count):
    assert on_two_cores(str, range(count), worth_it=True) == list(map(str, range(count)))


def test_many_sources_give_the_same_verdict_on_one_core_or_two(project, monkeypatch):
    """An heir in one half, its base in the other."""
    project.write("laws.yaml", "laws: {LAW-a: {severity: S1}}")
    for number in range(300):
        project.write(f"tests/test_{number}.py", 'def test_it():\n  "LAW-a"\n  assert f()')
    project.write("tests/test_x.py", 'class Base:\n  def test_it(self):\n    "LAW-a"')
    project.write("tests/test_y.py", "class TestHeir(Base): pass")
    project.write("j.xml", junit(case("test_it", classname="tests.test_y.TestHeir")))
    verdicts = []
    for may_fork in (True, False):
        monkeypatch.setattr(module, "_may_fork", lambda answer=may_fork: answer)
        verdicts.append(check(project, "--junit", "j.xml").json)
    assert verdicts[0] == verdicts[1]
    assert sorted(verdicts[0]["laws"][0]["tests"].values()) == ["hollow", *["not-run"] * 300]


@pytest.mark.parametrize("cut", [0, 20])
def test_a_large_report_gives_the_same_verdict_on_one_core_or_two(project, cut):
    """Errors too."""
    project.write("laws.yaml", "laws: {LAW-a: {severity: S1, files: [a.py]}}")
    project.write("a.py", "f()\n" * 200)
    project.write("j.xml", junit(case("test_law_a")))
    filler = "TN:" + "x" * 1000 + "\n"  # so that it is worth a second core
    report = filler * 2200 + lcov("a.py", range(1, 200), [200])
    project.write("lcov.info", report[: len(report) - cut].encode())
    flags = ["--junit", "j.xml", "--coverage", "lcov.info"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(module, "_may_fork", lambda: False)
        alone = check(project, *flags)
    assert project.run("evidence-ladder", "check", "--format=json", *flags).json == alone.json
    assert alone.status == (2 if cut else 0)


@pytest.mark.usefixtures("_forking")
@pytest.mark.parametrize("last", [junit(case("test_law_a", "failed")), "<testsuite>"])
def test_test_reports_that_the_second_core_reads_give_the_same_verdict(project, monkeypatch, last):
    """Also when the report that it reads is cut off."""
    project.write("laws.yaml", "laws: {LAW-a: {severity: S1, files: [a.py]}}")
    project.write("a.py", "f()")
    project.write("a.xml", junit(case("test_law_a_holds")))
    project.write("b.xml", last)
    project.write("lcov.info", lcov("a.py", [1]))
    flags = ("--junit", "*.xml", "--coverage", "lcov.info")
    alone = check(project, *flags)
    monkeypatch.setattr("evidence_ladder.collect.reading._WORTH_A_CORE", 0)
    assert check(project, *flags).json == alone.json
    assert alone.status != 0
