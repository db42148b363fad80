import json
import sys

import pytest
import yaml

from bench.replay.__main__ import main
from bench.replay.unlinking import without_tests_in
from tests.support.gate import case, junit

LAWS = """
reports: {junit: [reports/junit.xml]}
policy: {S1: {coverage: 0, L1: optional}}
rules: {untested-change: 'off'}
laws:
  LAW-stock: {severity: S1, files: [stock.py::reserve], tests: [test_stock.py]}
"""
TESTS = "from stock import reserve\n\n\ndef test_takes():\n    assert reserve(5, 2) == 3\n"


@pytest.fixture
def history(project):
    project.write("stock.py", "def reserve(stock, n):\n    left = stock - n\n    return left\n")
    project.write("test_stock.py", TESTS)
    project.write("junit.txt", junit(case("test_takes", classname="test_stock")))
    commits = {"first": project.commit("Start")}
    project.edit("stock.py", "stock - n", "max(stock - n, 0)")
    project.write("test_stock.py", TESTS + "    assert reserve(5, 6) == 0\n")
    commits["fix"] = project.commit("Never go below zero")
    project.edit("stock.py", "reserve", "take")
    project.edit("test_stock.py", "reserve", "take")
    project.commit("Rename")
    project.write("README.md", "# Shop\n")
    commits["last"] = project.commit("Document")
    return commits


@pytest.fixture
def keep(tmp_path):
    folder = tmp_path / "keep"
    folder.mkdir()
    (folder / "laws.yaml").write_text(LAWS)
    return folder


@pytest.fixture
def replay(project, keep, capsys):
    def run(*words, test="cp junit.txt reports/junit.xml"):
        own = ["--manifest", str(keep / "laws.yaml"), "--keep", str(keep)]
        main([str(project.root), *words, *own, "--test", test])
        return capsys.readouterr().out.splitlines()

    return run


def test_each_change_is_judged_and_the_edit_of_fix_stays(history, replay, keep):
    *rows, total = replay(f"{history['first']}..{history['last']}")
    assert [row.split("check: ")[1] for row in rows] == ["quiet", "fixed", "quiet"]
    assert total == "3 changes, check: 1 fixed, 2 quiet"
    assert len(list((keep / "reports").iterdir())) == 3
    assert replay("HEAD~3..HEAD") == [*rows, total]


def test_an_undone_fix_needs_an_amendment_and_another_program_judges_it_too(history, replay, keep):
    other = keep / "other"
    other.write_text(f'#!/bin/sh\nexec {sys.executable} -m evidence_ladder "$@"\n')
    other.chmod(0o755)
    row = replay("--undo", history["fix"], "--other", str(other))[0]
    assert row.split(" | ")[1:] == ["check: amended TEST-WEAKENED", "other: red TEST-WEAKENED"]


@pytest.mark.slow
def test_the_proofs_judge_an_unlinked_fix_and_are_made_once(history, replay, keep):
    words = ["--undo", history["fix"], "--unlink", "--prove"]
    rows = replay(*words)
    assert "| proofs: amended LAW-CHANGED" in rows[0]
    record = json.loads(next((keep / "verdicts").iterdir()).read_text())
    assert not record["verdicts"]["check"]["laws"][0]["tests"]
    assert record["proofs_cpu"] > 0
    assert replay(*words) == rows
    assert len(list((keep / "proofs").iterdir())) == 1


def test_a_drop_in_coverage_is_an_error_as_with_a_stored_baseline(history, project, replay):
    def measure(second_line):
        project.write("cover.txt", f"SF:stock.py\nDA:2,1\nDA:3,{second_line}\nend_of_record\n")

    measure(1)
    first = project.commit("Measure")
    project.write("README.md", "# Our shop\n")
    project.commit("Reword")
    measure(0)
    project.edit("stock.py", "max(stock - n, 0)", "max(0, stock - n)")
    project.commit("Cover less")
    test = "cp junit.txt reports/junit.xml; cp cover.txt reports/lcov.info"
    rows = replay(f"{first}..HEAD", "--flags=--coverage reports/lcov.info", test=test)
    assert "COVERAGE-DROP" in rows[1]


def test_a_range_or_commits_to_undo_are_needed(replay, capsys):
    with pytest.raises(SystemExit):
        replay()
    assert "either a range or --undo" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("tests", "left"),
    [
        (["tests/test_a.py::test_x", "tests/test_b.py"], ["tests/test_b.py"]),
        (["tests/", "tests/test_*.py", "other"], ["other"]),
        ({"L1": "tests/test_a.py", "L2": ["api"]}, {"L1": [], "L2": ["api"]}),
    ],
)
def test_unlinking_drops_the_selectors_of_the_edited_files(tests, left):
    manifest = yaml.safe_dump({"laws": {"LAW-a": {"tests": tests}}}).encode()
    unlinked = yaml.safe_load(without_tests_in(manifest, ["tests/test_a.py"]))
    assert unlinked["laws"]["LAW-a"]["tests"] == left
