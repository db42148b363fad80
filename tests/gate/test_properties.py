import tempfile
from pathlib import Path

from hypothesis import given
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


@given(SHARDS, RUNS, st.randoms())
def test_the_order_of_reports_and_of_cases_never_changes_a_verdict(shards, runs, random):
    """LAW-same-verdict: the whole document is equal."""

    def shuffled(items):
        return random.sample(items, len(items))

    assert verdict(shards, runs) == verdict([shuffled(one) for one in shards], runs, shuffled)


@given(SHARDS, RUNS)
def test_the_names_of_reports_never_change_a_law(shards, runs):
    assert verdict(shards, runs)["laws"] == verdict(shards[::-1], runs[::-1])["laws"]


@given(SHARDS, RUNS, CASES, st.integers(1, 4))
def test_taking_away_a_passing_test_or_a_covered_line_never_improves_a_verdict(
    shards, runs, one, line
):
    """LAW-no-false-green: less evidence is never better."""
    less = held(verdict(shards, runs))
    assert "error" not in less
    assert less <= held(verdict([*shards, [(one[0], "passed", one[2])]], runs))
    assert less <= held(verdict(shards, [runs[0] | {line}, *runs[1:]]))
