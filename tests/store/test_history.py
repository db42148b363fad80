import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from evidence_ladder.model.records import replace
from evidence_ladder.model.runs import RunTiming, SuiteTiming
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.store.history import USUAL_PATH, History
from tests.support.docs import blocks
from tests.support.tools import REPOSITORY

RUN = RunTiming("2026-02-19T12:00:00", 3.4, 1.2, 2.2, {"unit": SuiteTiming(1.1, 15)})


def history(project, path=None):
    return History(WorkTree(project.root), path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_version_1_history_opens_however_it_was_saved(project, encoding):
    text = (REPOSITORY / "tests/store/fixtures/history-version-1.json").read_text()
    project.write(USUAL_PATH, text.replace("\n", "\r\n").encode(encoding))
    assert history(project).read() == [RUN, replace(RUN, partial=True)]


def test_it_is_written_as_the_docs_show(project):
    history(project).add(RUN)
    assert json.loads(project.read(USUAL_PATH)) == json.loads(blocks("docs/running.md", "json")[0])


def test_the_last_fifty_runs_are_kept(project):
    for number in range(52):
        history(project).add(replace(RUN, total_wall=number))
    assert [run.total_wall for run in history(project).read()] == list(range(2, 52))


def test_writers_at_the_same_time_lose_no_entry(project):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: history(project).add(replace(RUN, total_wall=n)), range(32)))
    assert sorted(run.total_wall for run in history(project).read()) == list(range(32))


@pytest.mark.parametrize(
    "damage", [b"", b"[{", b"{}", b"[1]", b"\xff\xfe\xfd", pytest.param(b"[" * 100_000, id="deep")]
)
def test_a_damaged_history_is_kept_aside_each_time_and_started_afresh(project, damage):
    for ending in (".corrupt", ".corrupt-2"):
        project.write(USUAL_PATH, damage)
        store = history(project)
        store.add(RUN)
        assert [finding.rule for finding in store.findings] == ["history-reset"]
        assert (project.root / (USUAL_PATH + ending)).read_bytes() == damage
        assert store.read() == [RUN]


@pytest.mark.parametrize("path", ["folder", "folder/file/history.json"])
def test_a_history_that_cannot_be_written_is_only_a_warning(project, path):
    project.write("folder/file")
    store = history(project, path)
    assert store.read() == []
    store.add(RUN)
    assert [finding.weight for finding in store.findings] == ["warning"]
