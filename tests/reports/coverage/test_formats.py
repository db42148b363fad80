import json
import pickle

import pytest

from evidence_ladder.model.coverage import Tally
from evidence_ladder.model.errors import UnusableInput
from tests.reports.samples import (
    COVERAGE,
    JUNIT,
    clover,
    cobertura,
    istanbul,
    jacoco,
    lcov,
    line,
    python_json,
    resultset,
    ruby_if,
)


@pytest.mark.parametrize("format", COVERAGE)
def test_the_format_is_told_from_the_content_and_the_result_can_be_pickled(reports, format):
    report = reports.coverage(COVERAGE[format], "misleading.info")
    assert report.format == format
    assert pickle.loads(pickle.dumps(report)) == report


@pytest.mark.parametrize(
    "format", ["cobertura", "lcov", "jacoco", "istanbul", "coverage.py-json", "simplecov"]
)
def test_formats_agree_on_the_same_run(reports, format):
    file = reports.file(COVERAGE[format])
    assert file.tally() == Tally(2, 1, 2, 1)
    assert (file.run_lines, file.partial_lines, file.missed_lines) == ([1], [1], [3])
    assert file.tally(range(2, 9)) == file.tally([3]) == Tally(1, 0, 0, 0)


def test_lcov_takes_checksums_large_counts_and_commas_in_branch_names(reports):
    rows = ["DA:1,2874063630,aGk", "DA:2,1.0E9", "FN:1,f", "BRDA:1,0,f(a, b),1", "BRDA:2,e0,0,-"]
    file = reports.file("# made by hand\n" + lcov(r"C:\a.c", *rows, "BRDA:1,0,f(a, c),0") + "EOF")
    assert file.tally() == Tally(2, 2, 3, 1)


def test_a_negative_hit_count_is_no_proof_that_a_line_ran(reports):
    assert reports.file(lcov("a.c", "DA:1,-3")).missed_lines == [1]


@pytest.mark.parametrize(
    "content",
    [
        *(
            lcov("a.js", "DA:1,1", "BRDA:1,0,0,1", f"BRDA:1,0,1,{odd}", "BRDA:1,U0,2,0")
            for odd in ("NaN", "-721", "undefined", "18446744073709551615")
        ),
        lcov("a.js", "DA:1,1", "BRDA:1,0,0,1", "BRDA:undefined,0,1,0"),
        json.dumps({"a.js": istanbul([(1, 1)], [(1, 0, [1, -3])])}),
        cobertura({"a.js": line(1, 1, "1/NaN")}),
        jacoco('<line nr="1" ci="2" mb="-1" cb="1"/>'),
        clover('<line num="1" type="cond" truecount="4" falsecount="NaN"/>'),
    ],
)
def test_an_odd_count_is_a_branch_not_taken_and_an_unreachable_branch_is_none(reports, content):
    assert reports.file(content).tally() == Tally(1, 1, 2, 1)


def test_simplecovs_runs_are_united_by_their_branches(reports):
    runs = ({"lines": [1, hit], "branches": ruby_if(hit, 1 - hit)} for hit in (0, 1))
    assert reports.unite(reports.coverage(resultset(*runs, [1, 0]))).total == Tally(2, 2, 2, 2)


def test_simplecovs_json_formatter_leaves_out_what_is_ignored(reports):
    arms = [{"type": "then", "start_line": 1, "end_line": 1, "coverage": n} for n in (0, "ignored")]
    files = {"a.rb": {"lines": [1, "ignored", None, 0], "branches": arms}}
    report = json.dumps({"meta": {"simplecov_version": "0.22"}, "coverage": files})
    assert reports.file(report).tally() == Tally(2, 1, 1, 0)


@pytest.mark.parametrize(
    ("content", "what", "conversion"),
    [
        ("<CoverageSession/>", "OpenCover", "reportgenerator"),
        ("<results><modules/></results>", "Visual Studio", "dotnet-coverage"),
        (b"\x01\xc0\xc0\x10\x07", "JaCoCo's execution data", "jacoco:report"),
        ('{"Shop.dll": {"a.cs": {}}}', "Coverlet", "cobertura"),
        ('{"data": [], "type": "llvm.coverage.json.export"}', "llvm-cov", "lcov"),
        ('{"result": {"line": 90}}', "SimpleCov's summary", ".resultset.json"),
        ('{"Time":"2026","Action":"start"}\n{}', "go test -json", "gotestsum"),
        ("TAP version 13\n", "TAP", "junit"),
    ],
)
def test_a_format_that_is_not_read_is_named_with_its_conversion(reports, content, what, conversion):
    with pytest.raises(UnusableInput) as raised:
        reports.coverage(content)
    assert what in str(raised.value)
    assert conversion in raised.value.findings[0].next


def test_go_counts_statements_and_each_block_once(reports):
    file = reports.file("""
        mode: count
        m/a.go:3.1,5.9 2 0
        m/a.go:5.9,7.2 3 0
        m/a.go:9.1,9.2 0 0
        mode: count
        m/a.go:3.1,5.9 2 7
    """)
    assert file.tally() == Tally(5, 2)
    assert (file.run_lines, file.partial_lines, file.missed_lines) == ([3, 4, 5], [5], [6, 7])
    assert [file.tally(lines) for lines in ({4}, [5], range(8, 20))] == [
        Tally(2, 2),
        Tally(5, 2),
        Tally(),
    ]


@pytest.mark.parametrize(
    ("row", "tally"),
    [
        ('type="stmt" count="2"', Tally(1, 1)),
        ('type="method" count="2"', Tally()),
        ('type="cond" truecount="9" falsecount="3"', Tally(1, 1, 2, 2)),
        ('type="cond" truecount="0" falsecount="0"', Tally(1, 0, 2, 0)),
        ('type="cond" count="5" truecount="1" falsecount="3"', Tally(1, 1, 4, 1)),
    ],
)
def test_clover_conditions_are_read_as_their_producer_means_them(reports, row, tally):
    assert reports.file(clover(f'<line num="1" {row}/>')).tally() == tally


def test_clover_prefers_a_files_path_to_its_name(reports):
    assert reports.coverage(clover("", 'name="a.ts" path="/x/a.ts"')).records[0][0] == "/x/a.ts"


@pytest.mark.parametrize(
    "summary",
    [jacoco('<counter type="INSTRUCTION" missed="9"/>'), clover('<metrics statements="9"/>')],
)
def test_a_file_with_code_but_no_lines_is_left_unmeasured(reports, summary):
    """Nothing listed is not nothing missed."""
    assert reports.coverage(summary).records == []


def test_jacoco_paths_start_with_the_package(reports):
    assert reports.coverage(jacoco("", "com/shop")).records[0][0] == "com/shop/Stock.java"
    assert reports.coverage(jacoco("", "")).records[0][0] == "Stock.java"
    assert reports.coverage(jacoco("", "a/b", "b/c.ps1")).records[0][0] == "a/b/c.ps1"


def test_istanbul_is_found_inside_jests_wrappers(reports):
    entry = istanbul([(1, 0), (1, 3), (2, 0)], [(1, 0, [1, 0]), (1, 0, [0, None])])
    file = reports.file(json.dumps({"success": True, "coverageMap": {"a.js": {"data": entry}}}))
    assert file.tally() == Tally(2, 1, 4, 1)


def test_python_json_counts_no_excluded_line_or_docstring(reports):
    report = python_json(
        executed_lines=[1, 2, 5],
        missing_lines=[3],
        excluded_lines=[5],
        summary={"covered_lines": 1},
    )
    assert reports.file(report).run_lines == [2]


@pytest.mark.parametrize("format", sorted(set(COVERAGE) - {"go"}))
def test_a_cut_report_is_refused(reports, format):
    """The part that is missing may hold the missed lines."""
    whole = COVERAGE[format].rstrip().encode()
    for length in range(12, len(whole), 3):
        assert "cut off" in reports.refusal(reports.coverage, whole[:length])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (JUNIT, "it is JUnit XML"),
        ('<coverage version="1"><file/></coverage>', "`<coverage><file>`"),
        ("<CoverageSession/>", "OpenCover"),
        ('{"total": {"lines": {}}}', "a summary with no lines"),
        ('{"name": "shop"}', "JSON of another kind"),
        ('{"a" 1, "b": 2}', "not valid JSON"),
        pytest.param('{"a":' * 1_000_000, "nested too deep", id="deep"),
        ('{"a.js": {"statementMap": {"0": {}}}}', "entry for `a.js`"),
        (python_json(executed_lines=["x"], missing_lines=[]), "`x` for a line number"),
        (
            python_json(executed_lines=[], missing_lines=[], summary={"missing_branches": 1}),
            "counts missed branches but lists none",
        ),
        ("mode: set\nm/a.go:1.1,2.2 1", "cut off"),
        ("mode: set\nok  m 0.1s\n", "`ok  m 0.1s`"),
        (lcov("a.c", "DA:1"), "hit count"),
        (lcov("a.c", "oops"), "`oops`, which is not LCOV"),
        (lcov("a.c", "DA:1,1", "SF:b.c"), "`end_of_record`"),
        (lcov("a.c", "DA:99999999999,1"), "over the limit of 10,000,000"),
        (cobertura({"a.py": line(1.5, 1)}), "`1.5` for a line number"),
        (cobertura({"a.py": '<line number="1"/>'}), "has no hit count"),
        (cobertura({"a.py": line(1, 1, "3/2")}), "3 of 2 branches"),
        (cobertura({"": ""}), "no `filename`"),
        (cobertura({}, range(1001)), "more sources than the limit"),
        (jacoco("", name=""), "no `name`"),
        (clover("", ""), "no `path` or `name`"),
    ],
    ids=lambda value: value[:30],
)
def test_what_cannot_be_read_is_refused_with_the_cause(reports, content, cause):
    """The message names the file, the cause and what to do."""
    assert cause in reports.refusal(reports.coverage, content)
