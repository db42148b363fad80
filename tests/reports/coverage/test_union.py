import json
from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evidence_ladder.model.coverage import Tally
from evidence_ladder.reports.coverage import unite
from tests.reports.samples import cobertura, istanbul, lcov, line, python_json

PATH = "src/在庫.py"


def rows(*lines):
    return cobertura({PATH: "".join(lines)})


def branches(*found):
    return json.dumps({PATH: istanbul([(1, 1)], found)})


def branch_counts(file):
    return file.tally().branches, file.tally().branches_covered


def united(reports, *contents):
    reports.sources(PATH)
    return reports.unite(*map(reports.coverage, contents)).files[PATH]


def test_two_reports_that_each_cover_half_cover_the_whole(reports):
    file = united(reports, rows(line(1, 1), line(2, 0)), lcov(f"/ci/{PATH}", "DA:1,0", "DA:2,1"))
    assert file.tally() == Tally(2, 2)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (lcov(PATH, "BRDA:1,0,0,1", "BRDA:1,0,1,0"), lcov(PATH, "BRDA:1,0,0,-", "BRDA:1,0,1,1")),
        (rows(line(1, 1, "1/2", "2")), rows(line(1, 1, "1/2", "exit"))),
        (branches((1, 0, [1, 0])), branches((1, 0, [0, 1]))),
        (
            rows(line(1, 1, "1/2", "exit")),
            python_json(
                executed_lines=[1],
                missing_lines=[],
                executed_branches=[[1, -1]],
                missing_branches=[[1, 2]],
            ),
        ),
    ],
    ids=["lcov", "coverage.py's cobertura", "istanbul", "coverage.py's cobertura and json"],
)
def test_named_branches_unite_by_identity(reports, first, second):
    assert branch_counts(united(reports, first, second)) == (2, 2)
    assert branch_counts(united(reports, first, first)) == (2, 1)


@pytest.mark.parametrize(
    ("first", "second", "counts"),
    [
        (rows(line(1, 1, "1/2")), rows(line(1, 1, "1/2")), (2, 1)),
        (rows(line(1, 1, "2/2")), rows(line(1, 1, "1/4")), (4, 2)),
        (rows(line(1, 1, "1/2", "3")), lcov(PATH, "BRDA:1,0,0,0", "BRDA:1,0,1,1"), (2, 1)),
        (rows(line(1, 1, "1/3", "exit,exit")), rows(line(1, 1, "2/3", "4")), (3, 2)),
        (rows(line(1, 1, "0/2", "2,3")), rows(line(1, 1, "0/2", "4,5")), (2, 0)),
        (branches((1, 0, [1, 0])), branches((1, 9, [0, 1])), (4, 2)),
    ],
    ids=["unnamed", "other totals", "other formats", "two exits", "other code", "other places"],
)
def test_branches_that_cannot_be_matched_are_never_added_up(reports, first, second, counts):
    """Without identity, the union is a lower bound."""
    assert branch_counts(united(reports, first, second)) == counts


def test_go_profiles_unite_by_block_and_with_other_formats_by_line(reports):
    first = f"mode: set\n{PATH}:1.1,2.5 2 1\n{PATH}:2.5,3.1 3 0\n"
    second = f"mode: set\n{PATH}:1.1,2.5 2 0\n{PATH}:2.5,3.1 3 1\n"
    assert united(reports, first, second).tally() == Tally(5, 5)
    assert united(reports, first, rows(line(3, 1))).missed_lines == [2]


ACCOUNTS = [
    rows(line(1, 1, "1/2")),
    rows(line(1, 1, "1/2", "2"), line(2, 0)),
    rows(line(1, 1, "1/2", "3"), line(2, 1)),
    rows(line(1, 0, "0/3", "2,3,4")),
    lcov(PATH, "DA:1,1", "BRDA:1,0,0,1", "BRDA:1,0,1,0"),
    lcov(PATH, "DA:4,0", "BRDA:1,0,1,1", "BRDA:1,0,2,0"),
    branches((1, 0, [0, 1])),
    f"mode: set\n{PATH}:1.1,4.5 2 1\n",
]


@given(contents=st.lists(st.sampled_from(ACCOUNTS), min_size=2, max_size=3))
def test_the_union_is_the_same_in_any_order_and_with_repeats(reports, contents):
    """The order of reports changes nothing."""
    reports.sources(PATH)
    read = [reports.coverage(content) for content in contents]
    tree = reports.tree()
    expected = unite(read, tree)
    assert all(unite([*order, order[0]], tree) == expected for order in permutations(read))
