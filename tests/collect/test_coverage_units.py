"""Coverage counts the law's own code, in units that show whether a test called it."""

import json
import sys

import pytest

from tests.support.gate import case, judge, lcov

LAWS = "laws: {LAW-a: {severity: S1, files: [src]}}"
TWO_FUNCTIONS = {
    "js": "exports.a = (n) => n * 4;\nexports.b = (n) => n / 2;\n",
    "java": "class A { Op a = n -> n * 4;\n  Op b = n -> n / 2; }\n",
    "rb": "def a(n) = n * 4\ndef b(n) = n / 2\n",
}
LINES = "DA:1,1\nDA:2,1\nend_of_record\n"
ROW = '<line number="{}" hits="{}"/>'


def old_lcov(calls):
    return f"SF:src/a.js\nFN:1,a\nFN:2,b\nFNDA:{calls},b\nFNDA:1,a\n{LINES}"


def new_lcov(calls):
    return f"SF:src/a.js\nFNL:0,1,1\nFNA:0,1,a\nFNL:1,2,2\nFNA:1,{calls},b\n{LINES}"


def istanbul(calls):
    places = {str(line): {"start": {"line": line}} for line in (1, 2)}
    functions = {key: {"decl": place} for key, place in places.items()}
    counts = {"s": {"1": 1, "2": 1}, "f": {"1": 1, "2": calls}}
    return json.dumps({"src/a.js": {"statementMap": places, "fnMap": functions, **counts}})


def cobertura(calls):
    rows = (ROW.format(1, 1), ROW.format(2, calls))
    methods = "".join(f"<method><lines>{row}</lines></method>" for row in rows)
    lines = f"<lines>{ROW.format(1, 1)}{ROW.format(2, 1)}</lines>"
    holder = f'<class filename="src/a.js"><methods>{methods}</methods>{lines}</class>'
    return f"<coverage><packages>{holder}</packages></coverage>"


def clover(calls):
    rows = f'<line num="1" type="method" count="1"/><line num="2" type="method" count="{calls}"/>'
    rows += '<line num="1" type="stmt" count="1"/><line num="2" type="stmt" count="1"/>'
    return f'<coverage><project><file path="src/a.js">{rows}</file></project></coverage>'


def jacoco(calls):
    methods = "".join(
        f'<method name="lambda$0" line="{line}"><counter type="METHOD" covered="{n}"/></method>'
        for line, n in ((1, 1), (2, calls))
    )
    file = '<sourcefile name="a.java"><line nr="1" ci="2"/><line nr="2" ci="2"/></sourcefile>'
    holder = f'<class sourcefilename="a.java">{methods}</class>'
    return f'<report><package name="src">{holder}{file}</package></report>'


def simplecov(calls):
    methods = {"[Object, :a, 1, 0, 1, 16]": 1, "[Object, :b, 2, 0, 2, 16]": calls}
    return json.dumps({"RSpec": {"coverage": {"src/a.rb": {"lines": [1, 1], "methods": methods}}}})


@pytest.mark.parametrize(
    ("report", "ending"),
    [
        *((report, "js") for report in (old_lcov, new_lcov, istanbul, cobertura, clover)),
        (jacoco, "java"),
        (simplecov, "rb"),
    ],
)
def test_a_one_line_function_that_was_never_called_is_uncovered(project, report, ending):
    """Its line ran only to define it."""
    project.write(f"src/a.{ending}", TWO_FUNCTIONS[ending])
    assert judge(project, LAWS, coverage=report(1)).stands("coverage") == "met"
    [missed] = judge(project, LAWS, coverage=report(0)).evidence("coverage")["uncovered"]
    assert missed["lines"] == "2"


def test_a_function_that_any_shard_called_is_covered(project):
    project.write("src/a.js", TWO_FUNCTIONS["js"])
    assert judge(project, LAWS, coverage=old_lcov(0) + old_lcov(1)).stands("coverage") == "met"


def test_a_getter_that_the_compiler_wrote_for_an_export_is_no_function(project):
    project.write("src/a.js", 'export const a = () => 4;\nexport { b } from "./b";\n')
    assert judge(project, LAWS, coverage=old_lcov(0)).stands("coverage") == "met"


def test_an_uncalled_function_whose_body_is_missed_is_not_counted_twice(project):
    project.write("src/a.js", "exports.a = () => 4;\nexports.b = () => {\n  return 2;\n};\n")
    report = old_lcov(0).replace("end_of", "DA:3,0\nend_of")
    [missed] = judge(project, LAWS, coverage=report).evidence("coverage")["uncovered"]
    assert missed["lines"] == "3"


@pytest.mark.parametrize(
    ("name", "function"),
    [
        ("a.py", "def {}():\n    go()\n\n"),
        ("a.ts", "function {}() {{\n  go();\n}}\n"),
        ("a.rb", "def {}\n  go\nend\n"),
    ],
)
def test_code_that_was_only_loaded_is_not_covered(project, name, function):
    """An import alone can run most lines of a file."""
    project.write(f"src/{name}", "A = 1\n" * 9 + function.format("a") + function.format("b"))
    loaded = [*range(1, 11), 13]
    verdict = judge(
        project, LAWS, case("test_law_a"), coverage=lcov(f"src/{name}", loaded, [11, 14])
    )
    assert "call none of its functions" in verdict.finding("evidence-gap", "error")["message"]
    called = lcov(f"src/{name}", [*loaded, 11], [14])
    assert judge(project, LAWS, coverage=called).stands("coverage") == "met"


def test_tests_that_ran_from_a_file_of_code_are_not_covered_code(project):
    source = "def a():\n    return 1\ndef b():\n    return 2\ndef test_a():\n    assert a()\n"
    project.write("src/a.py", source)
    report = lcov("src/a.py", [1, 2, 3, 5, 6], [4])
    verdict = judge(project, LAWS, case("test_a", classname="src.a"), coverage=report)
    assert verdict.evidence("coverage")["percent"] == 75


def test_lines_that_kotlin_inlined_from_other_files_do_not_count(project):
    project.write("src/A.kt", "fun a() =\n  listOf(1).sum()\n")
    verdict = judge(project, LAWS, coverage=lcov("src/A.kt", [2, 4], [3]))
    assert verdict.evidence("coverage")["tally"]["lines"] == 1


@pytest.mark.parametrize(
    ("name", "text", "status"),
    [
        ("ab_test.py", "def bucket(user):\n    return user % 2\n", "unmeasured"),
        ("api.spec.ts", "export function route() {\n  return 1;\n}\n", "unmeasured"),
        ("ab_test.py", "def test_bucket():\n    bucket(1)\n", "met"),
        ("conftest.py", "def bucket(user):\n    return user % 2\n", "met"),
        ("a.spec.ts", "import { shared } from './x';\nshared();\n", "met"),
    ],
)
def test_unmeasured_code_that_is_named_like_a_test_stays_in_its_law(project, name, text, status):
    project.write("src/a.py", "f()\n")
    project.write(f"src/{name}", text)
    assert judge(project, LAWS, coverage=lcov("src/a.py", [1])).stands("coverage") == status


@pytest.mark.parametrize(("old", "new", "covered"), [("> 0", "> 1", 1), ("-1", "-2", 0)])
def test_changed_go_code_is_counted_in_lines(project, old, new, covered):
    source = "package a\nfunc A(n int) int {\n\tif n > 0 {\n\t\treturn -1\n\t}\n\treturn n\n}\n"
    laws = "policy: {changed: 80}\nlaws: {LAW-a: {severity: S3}}"
    project.write("laws.yaml", laws)
    project.write("a.go", source)
    base = project.commit()
    project.edit("a.go", old, new)
    profile = "mode: set\na.go:2.19,3.11 1 1\na.go:3.11,5.3 1 0\na.go:6.2,6.10 1 1\n"
    verdict = judge(project, laws, coverage=profile, flags=["--base", base])
    assert (verdict.json["change"]["lines"], verdict.json["change"]["lines_covered"]) == (
        1,
        covered,
    )
    assert verdict.status == 1 - covered


def test_an_uncalled_function_is_found_before_another_that_was_missed(project):
    project.write("src/a.js", TWO_FUNCTIONS["js"] + "function c() { return 3; }\n")
    report = old_lcov(0).replace("end_of", "FN:3,c\nFNDA:0,c\nDA:3,0\nend_of")
    [missed] = judge(project, LAWS, coverage=report).evidence("coverage")["uncovered"]
    assert missed["lines"] == "2-3"


@pytest.mark.parametrize("report", ["xml", "json", "lcov"])
def test_coverage_py_shows_an_uncalled_one_line_function_by_its_branches(project, report):
    project.write(
        "src/a.py", "def a(n): return n * 4\ndef b(n: int) -> int: return n // 2\nN = 1\n"
    )
    project.write("use.py", "from src.a import a\na(1)\n")
    project.run(sys.executable, "-m", "coverage", "run", "--branch", "--source=src", "use.py")
    project.run(sys.executable, "-m", "coverage", report, "-o", "measured")
    judged = judge(project, LAWS, case("test_law_a"), coverage=project.read("measured"))
    [missed] = judged.evidence("coverage")["uncovered"]
    assert missed["lines"] == "2"
