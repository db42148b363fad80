"""A change that edits a law's tests may not lose a mutant that they killed."""

import pytest

from evidence_ladder.languages.source import source_file
from evidence_ladder.model.law_code import LawCode
from evidence_ladder.model.laws import Suite
from evidence_ladder.model.place import Place
from evidence_ladder.prove.at_risk import with_own_helpers
from evidence_ladder.prove.extended import is_only_extended, without_new_rows
from evidence_ladder.prove.helper_users import affected_tests
from evidence_ladder.prove.mutation import mutants_in
from evidence_ladder.prove.sandbox import Batch, opened
from evidence_ladder.prove.switches import killed_in_one_build
from evidence_ladder.prove.trials import Trials
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.runners.job import Pick
from evidence_ladder.snapshot import Snapshot
from tests.support.gate import case, check, junit
from tests.support.proving import Proved
from tests.support.suites import go_project, node_project

pytestmark = pytest.mark.usefixtures("quick")

CODE = """\
CAP = 450

def postage(grams):
    if grams < 1:
        raise ValueError
    return min(grams * 3, CAP)
"""
HEAD = "import pytest\nfrom post import postage\n"
LETTER = "def test_letter():\n    assert postage(1) == 3\n"
HEAVY = "def test_heavy():\n    assert postage(731) == 450\n"
EMPTY = "def test_empty():\n    with pytest.raises(ValueError):\n        postage(0)\n"
TESTS = "tests/test_post.py"


def office(project, *, severity="S1", files="files: [post.py], ", tests=LETTER + HEAVY + EMPTY):
    project.write(
        "laws.yaml",
        "suites: {unit: {runner: pytest}}\n"
        f"laws: {{LAW-post: {{severity: {severity}, {files}tests: [{TESTS}]}}}}",
    )
    project.write("pytest.ini", "[pytest]\npythonpath = . tests\n")
    project.write("post.py", CODE)
    project.write(TESTS, HEAD + tests)


def proven(project, *flags):
    """Run the tests, the proofs and the check. Give the mutants' proof and the weakenings."""
    assert project.cli("run").status == 0
    ran = project.cli("prove", "all", "--base", "main", *flags, "--format", "json")
    assert "itself failed" not in ran.err
    (mutants,) = (proof for proof in ran.json["proofs"] if proof["proof"] == "mutants")
    said = [f"{law['status']}: {law['summary']}" for law in mutants["laws"]]
    return said[0], check(project, "--base", "main").findings("test-weakened")


def errors(findings):
    return [finding for finding in findings if finding["level"] == "error"]


def test_a_gutted_test_loses_a_mutant_though_no_code_changed(project):
    """The law names only its function, and the mutant is in a constant of that."""
    office(project, files="files: ['post.py::postage'], ")
    project.write("CODEOWNERS", "* @owner\n")
    project.commit()
    project.edit(TESTS, "== 450", "> 3")
    said, findings = proven(project)
    (error,) = errors(findings)
    assert said == "refuted: 1 mutant lost"
    assert "miss a bug that `tests.test_post::test_heavy` caught" in error["message"]
    assert (error["file"], error["detail"]) == ("post.py", "- CAP = 450\n+ CAP = 451")
    assert project.cli("amend", "--base", "main", "--reason", "The cap varies.").status == 0
    assert errors(check(project, "--base", "main").findings("test-weakened")) == []


@pytest.mark.parametrize(
    ("old", "new", "bug"),
    [
        ("postage(0)", "postage(-9)", "+ if grams < 1 - 1:"),
        ("postage(731) == 450", "postage(150) == 450", "+ return (grams * 3)"),
    ],
)
def test_a_test_that_moves_away_from_a_limit_loses_a_mutant(project, old, new, bug):
    office(project)
    project.write("post.py", CODE.replace("CAP = 450\n", "").replace("CAP", "450"))
    project.commit()
    project.edit(TESTS, old, new)
    (error,) = errors(proven(project)[1])
    assert error["detail"].endswith(bug)


@pytest.mark.parametrize(
    ("path", "source", "mutated"),
    [
        ("a.py", "x = a <= (b)", ["x = a <= (b + 1)"]),
        ("a.py", "x = min(a,\n  b,)", ["x = (a)", "x = (b)"]),
        ("a.py", "x = a > 'm' or max(a, default=0) or min(*a, 1)", []),
        ("a.ts", "x = a >= b", ["x = a >= b - 1"]),
        ("a.ts", "x = Math.max(0, a)", ["x = (0)", "x = (a)"]),
        ("a.go", "package a; var x = a > b", ["package a; var x = a > b + 1"]),
    ],
)
def test_limits_are_mutated_only_for_the_comparison_of_tests(path, source, mutated):
    usual = mutants_in(path, source.encode())
    extra = [m for m in mutants_in(path, source.encode(), of_limits=True) if m not in usual]
    assert [mutant.applied(source.encode()).decode() for mutant in extra] == mutated


@pytest.mark.slow
def test_a_listed_test_that_is_renamed_loses_a_mutant_only_if_it_checks_less(project):
    office(project)
    project.edit("laws.yaml", TESTS, f"'{TESTS}::test_letter', '{TESTS}::test_heavy'")
    project.commit()
    project.edit(TESTS, "test_heavy", "test_stops_at_the_cap")
    assert proven(project)[1] == []
    assert check(project, "--base", "main").finding("stale-selector")["level"] == "warning"
    project.edit(TESTS, "== 450", "> 3")
    (error,) = errors(proven(project)[1])
    assert "miss a bug that `tests.test_post::test_heavy` caught" in error["message"]


@pytest.mark.slow
def test_a_mutant_that_raises_does_not_hide_the_loss_of_a_refusal(project):
    office(project, tests=EMPTY)
    project.edit(
        "post.py", "    return", "    if grams is None:\n        raise ValueError\n    return"
    )
    project.commit()
    project.edit(TESTS, "pytest.raises(", "__import__('contextlib').suppress(")
    (error,) = errors(proven(project)[1])
    assert "the `raise` is removed" in error["message"]


def test_a_gutted_helper_loses_one_too_also_of_a_law_with_no_files(project):
    project.write("tests/checks.py", "def costs(price, cents):\n    assert price == cents\n")
    uses = "from checks import costs\ndef test_letter():\n    costs(postage(2), 6)\n"
    office(project, files="", tests=uses + EMPTY)
    project.commit()
    project.edit("tests/checks.py", "price == cents", "price")
    assert errors(proven(project)[1])


@pytest.mark.slow
def test_a_gutted_helper_among_the_tests_loses_one_too(project):
    costs = "def costs(grams, cents):\n    assert postage(grams) == cents\n"
    office(project, tests=f"{costs}def test_letter():\n    costs(2, 6)\n{EMPTY}")
    project.commit()
    project.edit(TESTS, "== cents", "is not cents or cents")
    assert proven(project)[0].startswith("refuted")


@pytest.mark.slow
def test_a_redundant_test_may_go_even_with_an_edit_of_the_code(project):
    office(
        project, tests=LETTER + HEAVY + EMPTY + "def test_card():\n    assert postage(9) == 27\n"
    )
    project.commit()
    project.write(TESTS, HEAD + LETTER + HEAVY + EMPTY)
    project.edit("post.py", "grams * 3", "3 * grams")
    said, (finding,) = proven(project)
    assert said.startswith("proven: none of ")
    assert (finding["level"], "kill every mutant" in finding["next"]) == ("warning", True)


@pytest.mark.parametrize(
    ("price", "heavy", "level"),
    [
        ("3 * grams", HEAVY.replace("731", "732"), "warning"),
        ("3 * min(grams, 100)", HEAVY.replace("450", "300"), "error"),
        ("3 * grams", HEAVY.replace("== 450", "> 0"), "error"),
    ],
)
def test_with_no_mutants_kept_clears_an_altered_test_and_no_weaker_one(
    project, price, heavy, level
):
    office(project)
    project.commit()
    project.write(TESTS, HEAD + LETTER + heavy + EMPTY)
    project.edit("post.py", "grams * 3", price)
    project.cli("run")
    assert errors(check(project, "--base", "main").findings("test-weakened"))
    project.cli("prove", "kept", "--base", "main")
    (finding,) = check(project, "--base", "main").findings("test-weakened")
    assert finding["level"] == level


@pytest.mark.slow
def test_a_loss_on_a_changed_line_upholds_the_error_of_the_syntax(project):
    office(project)
    project.commit()
    project.write(TESTS, HEAD + HEAVY + EMPTY)
    project.edit("post.py", "grams < 1", "1 > grams")
    project.edit("post.py", "grams * 3", "3 * grams")
    (error,) = errors(proven(project)[1])
    assert "test_letter` is deleted" in error["message"]


@pytest.mark.slow
def test_an_old_test_that_fails_on_the_new_code_loses_nothing(project):
    office(project)
    project.commit()
    project.edit("post.py", "450", "500")
    project.edit(TESTS, "450", "500")
    assert proven(project)[0].startswith("exempt")


ROWS = """\
@pytest.mark.parametrize(("grams", "cents"), [(1, 3), (731, 450)])
def test_rows(grams, cents):
    assert postage(grams) == cents
"""


@pytest.mark.slow
@pytest.mark.parametrize("is_another_gutted", [False, True])
def test_only_a_test_that_kept_has_not_refuted_is_worth_mutants(project, is_another_gutted):
    office(project, tests=ROWS + EMPTY)
    project.commit()
    project.edit("post.py", "450", "500")
    project.edit(TESTS, "450", "500")
    if is_another_gutted:
        project.edit(TESTS, "pytest.raises(", "__import__('contextlib').suppress(")
    assert proven(project)[0].startswith("refuted" if is_another_gutted else "exempt")


@pytest.mark.slow
def test_unlinked_tests_are_not_compared_once_the_law_has_changed(project):
    office(project, tests=EMPTY)
    project.write("tests/test_shop.py", HEAD + LETTER + HEAVY)
    project.commit()
    project.edit("post.py", "CAP)", "CAP + 1)")
    project.write("tests/test_shop.py", HEAD)
    assert proven(project)[0] == "exempt: no mutant could change the verdict"


@pytest.mark.slow
def test_a_flaky_old_test_proves_nothing(project, tmp_path):
    runs = tmp_path / "runs"
    runs.write_text("")
    flaky = f"""
def test_flaky():
    with open({str(runs)!r}, "r+") as runs:
        earlier = runs.read()
        runs.write("x")
    assert postage(731) is not Ellipsis and len(earlier) % 2 == 0
"""
    office(project, tests=EMPTY + flaky)
    project.commit()
    project.write(
        TESTS, HEAD + EMPTY + "def test_flaky():\n    assert postage(7) is not Ellipsis\n"
    )
    assert project.cli("run").status == 0
    proved = Proved(project.cli("prove", "mutants", "--base", "main", "--format", "json"))
    assert proved.law()["figures"]["compared"]
    assert "test-weakened" not in [finding["rule"] for finding in proved.findings]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("severity", "tests"),
    [("S2", LETTER + EMPTY), ("S1", LETTER + "    assert postage(2) == 6\n" + HEAVY + EMPTY)],
)
def test_no_mutant_is_tried_that_cannot_change_the_verdict(project, severity, tests):
    office(project, severity=severity)
    project.commit()
    project.write(TESTS, HEAD + tests)
    project.edit("post.py", "grams * 3", "3 * grams")
    assert proven(project)[0] == "exempt: no mutant could change the verdict"


@pytest.mark.parametrize(
    ("old", "new", "is_disturbed", "is_at_risk"),
    [
        ("prettier src", "prettier src test", False, False),
        ("vitest run", "vitest run --bail 1", False, False),
        ('run"\n  }', 'run && size-limit"\n  },\n  "size-limit": []', False, False),
        ("vitest run", "vitest run --config lax.js", True, True),
        ('"vitest": {}', '"vitest": {"setupFiles": ["lax.js"]}', True, True),
    ],
)
def test_no_test_is_run_for_a_script_alone(project, old, new, is_disturbed, is_at_risk):
    scripts = '"scripts": {\n    "lint": "prettier src",\n    "test": "vitest run"\n  }'
    project.write("package.json", f'{{\n  {scripts},\n  "vitest": {{}}\n}}\n')
    project.write("fee.js", "export const fee = (n) => n + 1;\n")
    project.write("fee.test.js", 'it("is 1", () => expect(fee(0)).toBe(1));\n')
    project.write(
        "laws.yaml", "laws: {LAW-fee: {severity: S1, files: [fee.js], tests: [fee.test.js]}}"
    )
    project.commit()
    project.edit("package.json", old, new)
    project.write("junit.xml", junit(case("is 1", classname="fee.test.js"), suite="fee.test.js"))
    words = ("all", "--base", "main", "--junit", "junit.xml", "--budget", "0.001")
    proofs = project.cli("prove", *words, "--format", "json").json["proofs"]
    laws = {proof["proof"]: proof["laws"] for proof in proofs}
    assert bool(laws["kept"]) == is_disturbed
    assert any(law["status"] == "unknown" for law in laws["mutants"]) == is_at_risk


FEES = """\
import { fee } from "./fee.js";

it.each([
  [0, 1],
])("%s costs %s", (n, cents) => {
  expect(fee(n)).toBe(cents);
});
"""


@pytest.mark.parametrize(
    ("old", "new", "is_at_risk"),
    [
        ("1],\n", "1],\n  [1, 2],\n", False),
        ("1],\n", "1],\n  [\n    `\n1\n`,\n    2,\n  ],\n", False),
        ("[0, 1]", "[1, 2]", True),
    ],
)
def test_new_rows_start_no_search(project, old, new, is_at_risk):
    project.write("package.json", '{"devDependencies": {"vitest": "4"}}')
    project.write("fee.js", "export const fee = (n) => n + 1;\n")
    project.write("fee.test.js", FEES)
    project.write(
        "laws.yaml", "laws: {LAW-fee: {severity: S1, files: [fee.js], tests: [fee.test.js]}}"
    )
    project.commit()
    project.edit("fee.test.js", old, new)
    ran = case("0 costs 1", classname="fee.test.js")
    project.write("junit.xml", junit(ran, suite="fee.test.js"))
    words = ("all", "--base", "main", "--junit", "junit.xml", "--budget", "0.001")
    proofs = project.cli("prove", *words, "--format", "json").json["proofs"]
    (mutants,) = (proof["laws"] for proof in proofs if proof["proof"] == "mutants")
    assert any(law["status"] == "unknown" for law in mutants) == is_at_risk


SLOW_SET_UP = """\
import time, pytest
@pytest.fixture(scope="session", autouse=True)
def database():
    with open({log!r}, "a") as log:
        log.write("<")
    time.sleep(0.6)
    yield
    with open({log!r}, "a") as log:
        log.write(">")
"""


def test_a_slow_set_up_serves_many_mutants_and_never_two_runs_at_once(project, tmp_path):
    log = tmp_path / "log"
    office(project)
    project.write("post.py", CODE.replace("CAP = 450", "").replace("CAP", "450"))
    project.write("conftest.py", SLOW_SET_UP.format(log=str(log)))
    project.commit()
    for old, new in ("(1) == 3", "(1) - 3 == 0"), ("== 450", "- 450 == 0"), ("(0)", "(1 - 1)"):
        project.edit(TESTS, old, new)
    assert proven(project)[0].startswith("proven: none of ")
    assert log.read_text() in ("<>" * 4, "<>" * 5)  # `run`, kept, reach, and the warm runners


@pytest.mark.slow
def test_a_cache_in_a_runner_that_stays_hides_no_loss(project, tmp_path):
    office(project, tests=LETTER)
    project.write(
        "post.py", "from functools import cache\n@cache\ndef postage(g):\n    return g + 2"
    )
    project.write("conftest.py", SLOW_SET_UP.format(log=str(tmp_path / "log")))
    project.commit()
    project.edit(TESTS, "== 3", "!= 0")
    assert proven(project)[0] == "refuted: 1 mutant lost"


@pytest.mark.slow
def test_one_test_that_does_not_pass_warm_leaves_the_others_there(project, monkeypatch):
    fussy = "def test_a(pytestconfig):\n"
    fussy += "    assert postage(1) and pytestconfig.option.tbstyle != 'no'\n"
    office(project, tests=fussy + LETTER + HEAVY + EMPTY)
    project.write("post.py", CODE.replace("CAP = 450", "").replace("CAP", "450"))
    project.commit()
    project.edit(TESTS, "import pytest", "import pytest\nassert pytest")
    monkeypatch.delattr(Trials, "_steady_killer")  # which gives a mutant a process of its own
    assert proven(project)[0].startswith("proven: none of ")


def test_a_proof_that_cannot_be_tried_leaves_the_others_to_run(project):
    office(project, tests=LETTER)
    project.commit()
    at_home = f"def test_home():\n    assert __file__.startswith({str(project.root)!r})\n"
    project.write(TESTS, HEAD + LETTER + at_home)
    project.edit("post.py", "grams * 3", "3 * grams")
    assert project.cli("run").status == 0
    ran = project.cli("prove", "all", "--base", "main", "--format", "json")
    assert [proof["status"] for proof in ran.json["proofs"]][:3] == ["proven", "unknown", "unknown"]


GO_DOOR = """\
package shop

var least = 18

func Greet(name string, log *[]string) {
	*log = append(*log, name+name)
}

func Admits(age int) (ok bool, err error) {
	age, extra := age+0, 0
	if age < 0 {
		return
	}
	return age+extra >= least, nil
}
"""
GO_TEST = """\
package shop

import "testing"

func TestDoor(t *testing.T) {
	var log []string
	Greet("you", &log)
	if ok, _ := Admits(18); !ok {
		t.Fail()
	}
}
"""


@pytest.mark.slow
def test_the_mutants_of_go_are_tried_in_one_build(project):
    go_project(project)
    project.write("door.go", GO_DOOR)
    project.write("door_test.go", GO_TEST)
    tree, mutants = WorkTree(str(project.root)), mutants_in("door.go", GO_DOOR.encode())
    batch = Batch(Suite("go", Place(""), runner="go"), (Pick("door_test.go", name="TestDoor"),))
    with opened(tree, (), 1, lambda *_: None) as sandbox:
        killed = killed_in_one_build(sandbox, batch, {}, tree.read, mutants)
    assert {mutant.line for mutant in mutants if mutant not in killed} == {3}
    fates = {(mutant.line, mutant.description): is_dead for mutant, is_dead in killed.items()}
    assert fates[14, "`>=` becomes `>`"]
    assert not fates[11, "`<` becomes `<=`"]
    assert fates[6, "`+` becomes `-`"]  # which does not compile


OLD_TEST = "@cases(\n    (1, 3),\n)\ndef test_a():\n    with raises(E):\n        postage(0)\n"


@pytest.mark.parametrize(
    ("old", "new", "is_extended"),
    [
        ("3),\n", "3),\n    (2, 6),\n", True),
        ("a():\n", "a():\n    assert postage(2) == 6\n", True),
        ("(0)\n", "(0)\n\n    price = postage(2)\n    assert price == 6\n", True),
        ("def", "@pytest.mark.skipif(WINDOWS)\ndef", True),
        ("def", "@patch('post.postage')\ndef", False),
        ("a():\n", "a():\n    return\n", False),
        ("a():\n", "a():\n    assert 1, '''\n", False),
        ("(0)\n", "(0)\n        raise E\n", False),
        ("(0)\n", "(0)\n    def postage(): pass\n", False),
        ("postage(0)", "postage(-1)", False),
    ],
)
def test_a_test_that_only_grew_needs_no_mutant(old, new, is_extended):
    edited = OLD_TEST.replace(old, new, 1)
    assert is_only_extended(OLD_TEST.split("\n"), edited.split("\n")) == is_extended


def test_a_law_takes_in_the_helpers_that_only_it_uses(project):
    text = "RATE = 3\nBOTH = 1\ndef _net(g): return g * RATE\ndef law(g): return _net(g) + BOTH\n"
    project.write("post.py", text + "def other(): return BOTH\n")
    head = Snapshot(WorkTree(str(project.root)))
    found = with_own_helpers(LawCode({"post.py": frozenset([4])}), head)
    assert found.files == {"post.py": {1, 3, 4}}


TABLES = 'const ALLOWED = [\n  "a",\n];\nrunCases(fee, [\n  [1, 3],\n]);\n'


@pytest.mark.parametrize(
    ("old", "new", "is_the_same"),
    [
        ("3],\n", "3],\n  [\n    2, 6,\n  ],\n", True),
        ("3],\n", "4],\n", False),
        ('"a",\n', '"a",\n  "b",\n', False),
        ("]);\n", "]);\n[fee.x = 1],\n", False),
    ],
)
def test_new_rows_of_a_table_outside_the_tests_are_no_edit(old, new, is_the_same):
    versions = [source_file("a.test.js", t.encode()) for t in (TABLES, TABLES.replace(old, new))]
    rows = {versions[1].code_lines.index("runCases(fee, [") + 1}
    assert (without_new_rows(*versions, rows).text == TABLES) == is_the_same


@pytest.mark.parametrize("numbers", [(0, 1, 3), (1, 2, 3), (1, 3, 4)])
def test_a_new_row_is_found_wherever_the_diff_cuts_it(numbers):
    def table(numbers):
        rows = "".join(f"  {{\n    grams: {number},\n  }},\n" for number in numbers)
        return source_file("a.test.js", f"runCases(fee, [\n{rows}]);\n".encode())

    assert without_new_rows(table((1, 3)), table(numbers), {1}).text == table((1, 3)).text


@pytest.mark.parametrize(("inside", "affected"), [("", set()), ("  expect.extend(lax);\n", None)])
def test_a_new_group_of_tests_concerns_no_old_one(inside, affected):
    old = 'it("a", () => {\n  expect(fee()).toBe(1);\n});\n\n'
    new = f'{old}describe("b", () => {{\n{inside}  it("c", () => expect(fee(2)).toBe(2));\n}});\n'
    found = affected_tests([tuple(source_file("a.test.js", text.encode()) for text in (old, new))])
    assert (found and found["a.test.js"]) == affected


WITH_HELPERS = """\
import pytest
from post import postage

CENTS = 3

def near(price):
    return price == CENTS

@pytest.fixture(autouse=True)
def clock():
    freeze(DAY)

DAY = 1

def test_near():
    assert near(postage(1))

def test_other():
    assert weigh(2)
"""


@pytest.mark.parametrize(
    ("old", "new", "affected"),
    [
        ("price == CENTS", "True", {("test_near",)}),
        ("CENTS = 3", "CENTS = 4", {("test_near",)}),
        (
            "from post import postage",
            "from post import postage\nfrom fake import weigh",
            {("test_other",)},
        ),
        (
            "import pytest",
            "import pytest\nif os.name != 'nt':\n    import weigh",
            {("test_other",)},
        ),
        ("DAY = 1", "DAY = 2", None),
        ("freeze(DAY)", "patch_everything()", None),
        ("CENTS = 3", "CENTS = 3\npatch_everything()", None),
        ("CENTS = 3", "CENTS = 3\ndef setup_function(): patch_everything()", None),
        ("from post import postage", "from post import postage\nfrom fake import *", None),
    ],
)
def test_an_edited_helper_concerns_only_the_tests_that_use_it(old, new, affected):
    texts = WITH_HELPERS, WITH_HELPERS.replace(old, new)
    found = affected_tests([tuple(source_file(TESTS, text.encode()) for text in texts)])
    assert (found and found[TESTS]) == affected


CHECKS = "def costs(price):\n    assert price == 3\n\ndef weighs(grams):\n    assert grams\n"


@pytest.mark.parametrize(
    ("conftest", "imports", "affected"),
    [
        ("", "costs, weighs", {("test_cost",)}),
        ("", "costs as weighs", {("test_cost",), ("test_weight",)}),
        (
            "@fixture\ndef scale():\n    return costs\n",
            "weighs",
            {("test_cost",), ("test_weight",)},
        ),
        ("@fixture(autouse=True)\ndef scale():\n    costs(3)\n", "weighs", None),
        ("@fixture(name='scale')\ndef other():\n    return costs\n", "weighs", None),
    ],
)
def test_an_edited_helper_in_another_file_is_followed_by_its_name(conftest, imports, affected):
    tests = "def test_cost():\n    costs(3)\n\ndef test_weight(scale):\n    weighs(3)\n"
    versions = (CHECKS, CHECKS.replace("price == 3", "price"))
    found = affected_tests(
        [tuple(source_file("tests/checks.py", text.encode()) for text in versions)],
        [
            source_file(TESTS, f"from checks import {imports}\n{tests}".encode()),
            source_file("tests/conftest.py", conftest.encode()),
        ],
    )
    assert (found and found[TESTS]) == affected


@pytest.mark.slow
@pytest.mark.parametrize("runner", ["go", "vitest"])
def test_a_mutant_is_lost_with_other_runners(project, runner):
    if runner == "go":
        go_project(project)
        door, file = "door.go", "door_test.go"
        project.write(door, "package shop\n\nfunc Admits(age int) bool {\n\treturn age >= 18\n}\n")
        test = "func TestDoor(t *testing.T) { if !Admits(18) || Admits(3) { t.Fail() } }"
        project.write(file, f'package shop\nimport "testing"\n{test}\n')
    else:
        node_project(project, runner)
        door, file = "door.ts", "door.test.ts"
        project.write(door, "export function Admits(age: number) {\n  return age >= 18;\n}\n")
        head = 'import { expect, it } from "vitest";\nimport { Admits } from "./door";\n'
        project.write(file, head + 'it("a", () => expect(Admits(18) && !Admits(3)).toBe(true));\n')
    law = f"{{severity: S1, files: [{door}], tests: [{file}]}}"
    project.write("laws.yaml", f"suites: {{unit: {{runner: {runner}}}}}\nlaws: {{LAW-door: {law}}}")
    project.commit()
    project.edit(file, "Admits(18)", "Admits(30)")
    (error,) = errors(proven(project)[1])
    assert "+ return age > 18" in error["detail"]


@pytest.mark.parametrize(
    ("edit", "said"),
    [("> 3", "refuted: 1 mutant lost"), ("> 449 and fee(731) < 451", "proven: none of")],
)
def test_the_old_tests_are_compared_even_if_they_must_follow_a_rename(project, edit, said):
    office(project)
    project.commit()
    project.edit("post.py", "def postage", "def fee")
    tests = (HEAD + LETTER + HEAVY + EMPTY).replace("postage", "fee")
    project.write(TESTS, tests.replace("== 450", edit))
    proof, findings = proven(project)
    assert proof.startswith(said)
    assert bool(errors(findings)) == said.startswith("refuted")


def test_an_import_that_is_gone_does_not_hide_a_lost_mutant(project):
    office(project, files="files: ['post.py::postage'], ")
    project.write("post.py", CODE + "\ndef stamp():\n    return 1\n")
    project.edit(TESTS, "import postage", "import postage, stamp")
    project.commit()
    project.write("post.py", CODE)
    project.write(TESTS, HEAD + LETTER + HEAVY.replace("== 450", "> 3") + EMPTY)
    said, findings = proven(project)
    assert (said, len(errors(findings))) == ("refuted: 1 mutant lost", 1)


@pytest.mark.parametrize(("check_now", "lost"), [("== 450", 0), ("> 3", 1)])
def test_a_file_of_tests_may_move(project, check_now, lost):
    office(project)
    project.edit("laws.yaml", TESTS, "tests")
    project.commit()
    project.write("tests/unit/test_post.py", project.read(TESTS).replace("== 450", check_now))
    (project.root / TESTS).unlink()
    project.edit("pytest.ini", ". tests", ". tests tests/unit")
    said, findings = proven(project)
    assert (said.partition(":")[0], len(errors(findings))) == (("proven", "refuted")[lost], lost)
