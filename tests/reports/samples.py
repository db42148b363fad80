"""Builders of reports, and one small sample of each format."""

import json


def suite(body, attributes=""):
    return f'<testsuites><testsuite name="s" {attributes}>{body}</testsuite></testsuites>'


def case(body="", attributes="", name="t"):
    return f'<testcase classname="c" name="{name}" {attributes}>{body}</testcase>'


def line(number, hits, conditions=None, missing=None):
    branch = f' branch="true" condition-coverage="50% ({conditions})"' if conditions else ""
    branch += f' missing-branches="{missing}"' if missing else ""
    return f'<line number="{number}" hits="{hits}"{branch}/>'


def cobertura(files, sources=()):
    """`files` gives each file's rows."""
    listed = "".join(f"<source>{source}</source>" for source in sources)
    classes = "".join(
        f'<class filename="{path}"><lines>{rows}</lines></class>\n' for path, rows in files.items()
    )
    return (
        f"<coverage><sources>{listed}</sources>\n"
        f"<packages><package><classes>\n{classes}</classes></package></packages></coverage>"
    )


def lcov(path, *rows):
    return "\n".join([f"SF:{path}", *rows, "end_of_record\n"])


def jacoco(body, package="shop", name="Stock.java"):
    return (
        '<!DOCTYPE report PUBLIC "-//JACOCO//DTD Report 1.1//EN" "report.dtd">\n<report name="r">'
        f'<package name="{package}">'
        f'<sourcefile name="{name}">{body}</sourcefile></package></report>'
    )


def clover(body, attributes='name="src/在庫.php"'):
    return f"<coverage><project><file {attributes}>{body}</file></project></coverage>"


def place(at, column=0):
    return {"start": {"line": at, "column": column}, "end": {"line": at, "column": column + 5}}


def istanbul(statements, branches=()):
    """Statements are (line, hits), and branches (line, column, hits of each arm)."""
    return {
        "statementMap": {str(key): place(at) for key, (at, _) in enumerate(statements)},
        "s": {str(key): hits for key, (_, hits) in enumerate(statements)},
        "branchMap": {
            str(key): {"type": "if", "loc": place(at, column)}
            for key, (at, column, _) in enumerate(branches)
        },
        "b": {str(key): hits for key, (_, _, hits) in enumerate(branches)},
    }


def python_json(**entry):
    return json.dumps({"meta": {"format": 3}, "files": {"src/在庫.py": entry}}, ensure_ascii=False)


def resultset(*files):
    """SimpleCov's, with one run for each record of the one file."""
    runs = {f"run {n}": {"coverage": {"lib/在庫.rb": file}} for n, file in enumerate(files)}
    return json.dumps(runs, ensure_ascii=False)


def ruby_if(then, otherwise):
    arms = {"[:then, 1, 2, 4, 2, 9]": then, "[:else, 2, 1, 0, 2, 9]": otherwise}
    return {"[:if, 0, 1, 0, 2, 9]": arms}


JUNIT = suite(
    case('<properties><property name="law" value="LAW-a"/></properties>', name="在庫")
    + "\n"
    + case('<failure message="no">at\nline 3</failure><system-out><![CDATA[x]]></system-out>')
    + case("<skipped/>", 'file="t.py" line="3"')
    + case('<flakyFailure message="once"/>'),
    'failures="1" time="1.5"',
)
COVERAGE = {
    "cobertura": cobertura({"在庫.py": line(1, 1, "1/2", "3") + "\n" + line(3, 0)}, ["src"]),
    "lcov": "TN:\n" + lcov("src/在庫.ts", "DA:1,1", "DA:3,0", "BRDA:1,0,0,1", "BRDA:1,0,1,-"),
    "jacoco": jacoco('<line nr="1" ci="2" mb="1" cb="1"/>\n<line nr="3" ci="0"/>', "在庫"),
    "clover": clover('<line num="1" type="cond" truecount="4" falsecount="0"/>\n'),
    "go": "mode: set\nexample.com/m/在庫.go:1.2,2.3 2 1\nexample.com/m/在庫.go:2.3,4.1 1 0\n",
    "istanbul": json.dumps(
        {"src/在庫.ts": istanbul([(1, 1), (3, 0)], [(1, 0, [1, 0])])}, ensure_ascii=False, indent=1
    ),
    "simplecov": resultset({"lines": [1, None, 0], "branches": ruby_if(0, 1)}),
    "coverage.py-json": python_json(
        executed_lines=[1],
        missing_lines=[3],
        executed_branches=[[1, -1]],
        missing_branches=[[1, 3]],
    ),
}
