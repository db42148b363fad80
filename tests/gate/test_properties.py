import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evidence_ladder import check
from tests.support.gate import case, junit, lcov
from tests.support.project import Project

LAWS = """
policy: {S0: {L4: optional, violation: optional}, S1: {coverage: 60}, overall: 50}
laws:
  LAW-a: {severity: S0, files: [a.py]}
  LAW-b: {severity: S1, files: [a.py], tests: ["*::test_y"]}
"""
CASES = st.tuples(
    st.sampled_from(["test_law_a", "test_law_a_violation", "test_law_b", "test_y", "test_z"]),
    st.sampled_from(["passed"] * 8 + ["skipped", "flaky", "failed", "errored"]),
    st.sampled_from(["tests.test_one", "tests.test_one.TestIt", "tests.integration.test_two"]),
)
# Within one pytest report, a repeat is a retry.
SHARDS = st.lists(
    st.lists(CASES, unique_by=lambda c: (c[0], c[2]), max_size=8), min_size=1, max_size=3
)
RUNS = st.lists(st.sets(st.integers(1, 4)), min_size=1, max_size=3)


def verdict(shards, runs, order=lambda names: names):
    with tempfile.TemporaryDirectory() as folder:
        project = Project(Path(folder))
        project.write("laws.yaml", LAWS)
        project.write("a.py", "f()\n" * 4)
        for number, shard in enumerate(shards):
            project.write(f"{number}.xml", junit(case("test_any"), *(case(*one) for one in shard)))
        for number, ran in enumerate(runs):
            project.write(f"{number}.info", lcov("a.py", ran, {1, 2, 3, 4} - ran))
        return check(
            folder,
            junit=order([f"{number}.xml" for number in range(len(shards))]),
            coverage=order([f"{number}.info" for number in range(len(runs))]),
        )


def held(document):
    laws = document["laws"]
    met = {
        (law["id"], kind)
        for law in laws
        for kind, one in law["evidence"].items()
        if one["status"] == "met"
    }
    return met | {document["verdict"]} - {"fail"}


@pytest.mark.slow
@given(SHARDS, RUNS, st.randoms())
def test_the_order_of_reports_and_of_cases_never_changes_a_verdict(shards, runs, random):
    """The whole document is equal."""

    def shuffled(items):
        return random.sample(items, len(items))

    assert verdict(shards, runs) == verdict([shuffled(one) for one in shards], runs, shuffled)


@given(SHARDS, RUNS)
def test_the_names_of_reports_never_change_a_law(shards, runs):
    assert verdict(shards, runs)["laws"] == verdict(shards[::-1], runs[::-1])["laws"]


@pytest.mark.slow
@given(SHARDS, RUNS, CASES, st.integers(1, 4))
def test_taking_away_a_passing_test_or_a_covered_line_never_improves_a_verdict(
    shards, runs, one, line
):
    """Less evidence is never better."""
    less = held(verdict(shards, runs))
    assert "error" not in less
    assert less <= held(verdict([*shards, [(one[0], "passed", one[2])]], runs))
    assert less <= held(verdict(shards, [runs[0] | {line}, *runs[1:]]))


SOURCE_LAWS = """
policy: {S1: {L2: required}}
laws:
  LAW-a: {severity: S1, files: ["src/**"]}
"""
FOLDERS = st.sampled_from(["backtest", "contest", "latest", "testing", "attest", "specs", "mocks"])
# A test's name, its docstring, its body and its outcome.
WRITTEN = st.tuples(
    st.sampled_from(["test_law_a", "test_law_a_violation", "test_other"]),
    st.sampled_from(["", "LAW-a", "LAW-a [L2]"]),
    st.sampled_from(["assert f()", "assert f()", "pass", "assert = ="]),
    st.sampled_from(["passed"] * 4 + ["skipped", "failed"]),
)
SUITES = st.lists(WRITTEN, min_size=1, max_size=3, unique_by=lambda test: test[0])


def judged(tests, edit=lambda project: None, folder="shop", ran=(1, 2), base=False):
    """The verdict on a project and its reports, which were written before the edit."""
    with tempfile.TemporaryDirectory() as root:
        project = Project(Path(root))
        project.write("laws.yaml", SOURCE_LAWS)
        project.write("src/core.py", "f()\n")
        project.write(f"src/{folder}/a.py", "f()\n" * 2)
        project.write("tests/test_stock.py", source_of(tests))
        project.write("j.xml", junit(*(case(name, outcome) for name, _, _, outcome in tests)))
        missed = {1, 2}.difference(ran)
        project.write("c.info", lcov("src/core.py", [1]) + lcov(f"src/{folder}/a.py", ran, missed))
        commit = project.commit() if base else None
        edit(project)
        return check(root, junit=["j.xml"], coverage=["c.info"], base=commit)


def source_of(tests):
    return "".join(f'def {name}():\n    "{note}"\n    {body}\n' for name, note, body, _ in tests)


@settings(max_examples=20)
@given(SUITES, FOLDERS, st.sets(st.integers(1, 2)))
def test_renaming_a_folder_of_production_code_never_improves_a_verdict(tests, folder, ran):
    """Code does not leave its law by its folder's name."""
    assert held(judged(tests, folder=folder, ran=ran)) <= held(judged(tests, ran=ran))


@settings(max_examples=20)
@given(SUITES, st.sampled_from([1, 12]), st.sampled_from(["", "def test_other():\n    assert g()"]))
def test_adding_unrelated_test_files_never_changes_a_verdict(tests, count, text):
    """Each file is read by itself."""

    def add(project):
        for number in range(count):
            project.write(f"tests/more/test_{number}.py", text)

    after, before = judged(tests, add), judged(tests)
    assert (after["verdict"], after["laws"]) == (before["verdict"], before["laws"])


@settings(max_examples=20)
@given(SUITES, st.integers(0, 2))
def test_deleting_a_tests_source_in_the_change_never_improves_a_verdict(tests, kept):
    """An old report does not stand in for a test."""
    tests = [test for test in tests if test[2] != "assert = =" and test[3] != "failed"] or [
        ("test_law_a", "", "pass", "passed")
    ]

    def delete(project):
        project.write("tests/test_stock.py", source_of(tests[:kept]))
        if not kept:
            (project.root / "tests/test_stock.py").unlink()

    assert held(judged(tests, delete, base=True)) <= held(judged(tests))
