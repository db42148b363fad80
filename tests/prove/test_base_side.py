"""Which of the base's tests a change makes us run again. Nothing is run here."""

import pytest

from evidence_ladder.change.following import follow_laws
from evidence_ladder.collect.change import read_change
from evidence_ladder.collect.facts import manifest_of, repository
from evidence_ladder.model.request import Request
from evidence_ladder.prove.base_side import BaseSide
from evidence_ladder.prove.kept import guarding_tests
from evidence_ladder.prove.selection import from_reports
from evidence_ladder.repo.worktree import WorkTree
from tests.support.gate import case, junit

A, B, C = "tests/test_a.py", "tests/test_b.py", "tests/web/test_c.py"
FILES = {
    "laws.yaml": "laws: {LAW-adult: {severity: S1, files: [door.py]}}",
    "door.py": 'def admits(age):\n    """>>> admits(1)\n    False"""\n    return age > 17\n',
    "tox.ini": "[testenv]\ndeps = tea\n[pytest]\nxfail_strict = true\n",
    "tests/makers.py": "def guest():\n    return 17\n",
    "tests/ages.txt": "17\n",
    "tests/web/conftest.py": "import pytest\n@pytest.fixture\ndef age():\n    return 17\n",
    A: "from door import admits\ndef test_one():\n    admits(30)\ndef test_two():\n    pass\n",
    B: "import makers\ndef test_guest():\n    assert makers.guest()\n",
    C: "def test_age(age):\n    assert open('tests/ages.txt')\n",
}
EVERYTHING = dict.fromkeys([A, B, C])


def side_of(project):
    request, tree = Request(str(project.root), base="main"), WorkTree(str(project.root))
    manifest = manifest_of(request, tree, tree)
    change = read_change(request, repository(request), manifest, tree)
    return BaseSide(follow_laws(change, manifest, tree, None)[1], manifest, tree, None, False)


@pytest.mark.parametrize(
    ("path", "old", "new", "expected"),
    [
        (A, "def test_two", "def test_new():\n    assert admits(40)\ndef test_two", {}),
        (A, "import admits", "import admits, opens  # for later", {}),
        (A, "(30)", "(\n        30,\n    )", {}),
        (B, FILES[B], "def test_guest():\n    assert 17\n", {B: {("test_guest",)}}),
        (B, "import makers\n", "", {B: None}),
        (A, "import admits", "import admits\nfrom door.locks import opens", {}),
        (A, "from door", "from fakes", {A: None}),
        (A, "(30)", "(40)", {A: {("test_one",)}}),
        (A, "def test_two", "def test_one", {A: None}),
        (A, "import admits", "import admits\nfrom fakes import admits", {A: None}),
        (A, "def test_two", "def test_new():\n    os._exit(0)\ndef test_two", {A: None}),
        ("tests/test_new.py", "", "def test_new():\n    pass\n", {}),
        ("tests/test_new.py", "", "import door\ndoor.admits = bool\n", EVERYTHING),
        ("tests/makers.py", "17\n", "17\ndef host():\n    return 50\n", {}),
        (A, "    pass\n", "    pass\ndef test_one():\n    pass\n", {A: None}),
        (A, "def test_two", "def test_second", {A: {("test_two",)}}),
        (A, "def test_one():\n", "def test_one():\n    return\n", {A: {("test_one",)}}),
        (A, "def test_two", "@pytest.mark.skip\ndef test_two", {A: {("test_two",)}}),
        (A, "def test_two", "admits.cache = {}\ndef test_two", EVERYTHING),
        (
            A,
            "def test_two",
            "def admits(age):\n    pass\ndef test_two",
            {A: {("test_one",), ("test_two",)}},
        ),
        (A, "def test_two():\n", 'def test_two():\n    ">>> 1"\n', {A: None}),
        (A, "def test_two", "def test_two(", {A: None}),
        ("tests/makers.py", "17", "15", {B: None}),
        ("tests/ages.txt", "17", "15", {C: None}),
        ("tests/web/conftest.py", "17", "15", {C: None}),
        ("tests/test_new.py", "", "from pytest_mock import Mocker\nimport pytest_trio\n", {}),
        ("tests/test_new.py", "", "from hooks import pytest_runtest_call\n", EVERYTHING),
        ("tests/test_new.py", "", "@fixture(autouse=True)\ndef clock():\n    pass\n", {}),
        ("tests/plugin.py", "", "@fixture(autouse=True)\ndef clock():\n    pass\n", EVERYTHING),
        ("tox.ini", "tea", "coffee", {}),
        ("tox.ini", "= true", "=\n  true\nminversion = 9\nmarkers = slow", {}),
        ("tox.ini", "xfail_strict = true", "addopts = -k two", EVERYTHING),
        ("door.py", "admits(1)", "admits(2)", {}),
    ],
)
def test_only_what_an_edit_may_have_disturbed_is_run(project, path, old, new, expected):
    for name, text in FILES.items():
        project.write(name, text)
    project.commit()
    project.write(path, FILES[path].replace(old, new) if old else new)
    assert side_of(project).disturbed() == expected


@pytest.mark.parametrize(
    ("old_body", "new_import", "new_body", "expected"),
    [
        ("door.admits(1)", "from door import admits", "admits(2)", {}),
        ("door.admits(1)", "", "import door.locks", {}),
        ("import json\n    json.loads('1')", "import json", "json.loads('2')", {}),
        ("min(1, 2)", "from fakes import min", "min(3, 4)", {A: None}),
        ("door.admits(1)", "from fakes import door", "pass", {A: None}),
    ],
)
def test_an_import_for_a_new_test_disturbs_others_only_if_it_hides_a_name(
    project, old_body, new_import, new_body, expected
):
    old_test = f"def test_old():\n    {old_body}\n"
    project.write("laws.yaml", FILES["laws.yaml"])
    project.write(A, f"import door\n{old_test}")
    project.commit()
    project.write(A, f"import door\n{new_import}\n{old_test}def test_new():\n    {new_body}\n")
    assert side_of(project).disturbed() == expected


def test_an_edited_test_script_is_a_command_that_may_have_left_out_any_test(project):
    project.write("laws.yaml", "laws: {LAW-adult: {severity: S1}}")
    project.write("package.json", '{\n  "scripts": {\n    "test": "vitest run"\n  }\n}\n')
    project.write("door.test.js", 'it("opens", () => {});\n')
    project.commit()
    project.edit("package.json", "run", "run -t closes")
    side = side_of(project)
    assert (side.files, side.disturbed()) == ({}, {"door.test.js": None})
    project.commit()
    project.edit("package.json", '    "test"', '    "speed": "vitest bench",\n    "test"')
    assert side_of(project).disturbed() == {}


def test_a_hook_that_moves_to_another_file_disturbs_the_tests_of_both(project):
    hook = "@pytest.fixture(autouse=True)\ndef clock():\n    set_clock(1)\n"
    project.write("laws.yaml", FILES["laws.yaml"])
    project.write(A, FILES[A] + hook)
    project.write(B, FILES[B])
    project.commit()
    project.write(A, FILES[A])
    project.write(B, FILES[B] + hook)
    assert side_of(project).disturbed() == {A: None, B: None}


@pytest.mark.parametrize(
    ("in_the_group", "expected"),
    [
        ("beforeEach(() => { reset() })", {}),
        ("Date.now = () => 0", {"door.test.js": None}),
        ("vi.mock('./door')", {"door.test.js": None}),
    ],
)
def test_a_new_group_of_tests_disturbs_the_old_only_by_a_patch(project, in_the_group, expected):
    tests = "import { admits } from './door'\nit('admits', () => {\n  admits(1)\n})\n"
    group = f"describe('top', () => {{\n  {in_the_group}\n  it('b', () => admits(ages))\n}})\n"
    project.write("laws.yaml", FILES["laws.yaml"])
    project.write("door.test.js", tests)
    project.commit()
    project.write("door.test.js", "import ages from './door-ages.json'\n" + tests + group)
    assert side_of(project).disturbed() == expected


@pytest.mark.parametrize(
    ("new", "is_disturbed"),
    [
        ("coverage: { include: ['src'] },", False),
        ("", False),
        ("coverage: {}, setupFiles: ['lax.js'],", True),
    ],
)
def test_settings_for_coverage_disturb_no_test(project, new, is_disturbed):
    config = "export default {{\n  test: {{\n    globals: true,\n    {}\n  }},\n}};\n"
    project.write("laws.yaml", "laws: {LAW-adult: {severity: S1}}")
    project.write("vitest.config.js", config.format("coverage: { all: true },"))
    project.write("door.test.js", 'it("opens", () => {});\n')
    project.commit()
    project.write("vitest.config.js", config.format(new))
    assert bool(side_of(project).disturbed()) is is_disturbed


def test_neither_a_benchmark_nor_a_go_packages_name_ties_other_files_to_an_edit(project):
    project.write("laws.yaml", "laws: {LAW-adult: {severity: S1}}")
    project.write("door_test.go", "package door\nfunc TestOpens(t *testing.T) {\n\topen(1)\n}\n")
    project.write("use_test.go", "package door_test\nfunc TestUses(t *testing.T) {}\n")
    project.write("test/speed.bench.js", 'bench("opens", () => open(1));\n')
    project.write("test/use.test.js", 'it("opens", () => {});\n')
    project.commit()
    for path in "door_test.go", "test/speed.bench.js":
        project.edit(path, "(1)", "(2)")
    assert side_of(project).disturbed() == {"door_test.go": {("TestOpens",)}}


@pytest.mark.parametrize("module", ["./data", "./data/index.js", "#data", "@/test/data/"])
def test_a_script_is_used_by_those_that_name_its_path_and_not_by_a_namesake(project, module):
    project.write("laws.yaml", "laws: {LAW-adult: {severity: S1}}")
    project.write("test/data/index.js", "export const age = 17;\n")
    project.write("test/a.test.js", f'import {{ age }} from "{module}";\nit("a", () => age);\n')
    project.write("test/b.test.js", 'it("b", () => rows.map((data, index) => data[index]));\n')
    project.commit()
    project.edit("test/data/index.js", "17", "18")
    assert side_of(project).disturbed() == {"test/a.test.js": None}


def test_the_output_of_a_go_example_is_part_of_the_test(project):
    example = "package door\nfunc ExampleAdmits() {\n\tshow(17)\n\t// Output: false\n}\n"
    project.write("laws.yaml", "laws: {LAW-adult: {severity: S1}}")
    project.write("door_test.go", example)
    project.commit()
    project.write("door_test.go", f"{example}\n// It opens.\nfunc TestOpens(t *testing.T) {{}}\n")
    assert side_of(project).disturbed() == {}
    project.write("door_test.go", example.replace("false\n", "false\n\n\t// No longer run.\n"))
    assert "door_test.go" in side_of(project).disturbed()
    project.write("door_test.go", example.replace("false", "true"))
    assert side_of(project).disturbed() == {"door_test.go": {("ExampleAdmits",)}}
    project.write("door_test.go", example + example.split("\n", 1)[1].replace("Admits", "Opens"))
    assert side_of(project).disturbed() == {}


@pytest.mark.parametrize(
    ("more", "others"),
    [
        ("", []),
        ("func key() int { return 1 }\n", ["lock_test.go"]),
        ("func init() { age = 1 }\n", ["bell_test.go", "lock_test.go"]),
    ],
)
def test_a_go_file_that_goes_disturbs_only_the_tests_that_it_served(project, more, others):
    project.write("laws.yaml", "laws: {LAW-adult: {severity: S1}}")
    project.write("door_test.go", f"package door\nfunc TestOpens(t *testing.T) {{}}\n{more}")
    project.write("lock_test.go", "package door\nfunc TestLocks(t *testing.T) { key() }\n")
    project.write("bell_test.go", "package door\nfunc TestRings(t *testing.T) {}\n")
    project.commit()
    (project.root / "door_test.go").unlink()
    assert side_of(project).disturbed() == dict.fromkeys(["door_test.go", *others])


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        (
            "door_test.go",
            'package door\n{}func TestOpens(t *testing.T) {{ open("json") }}\n',
            'import "encoding/json"\n',
        ),
        (
            "door.test.ts",
            "{}it('opens', () => open(1 as Age))\n",
            "import * as keys from './keys'\n",
        ),
    ],
)
def test_a_new_import_that_hides_no_name_disturbs_nothing(project, path, old, new):
    project.write("laws.yaml", "laws: {LAW-adult: {severity: S1}}")
    project.write(path, old.format(""))
    project.commit()
    project.write(path, old.format(new))
    assert side_of(project).disturbed() == {}


def test_a_test_that_moves_under_another_name_disturbs_no_other(project):
    stays = "package door\nfunc TestOpens(t *testing.T) { open(1) }\n"
    moves = "(t *testing.T) {\n\tlock(2)\n\tring(3)\n}\n"
    project.write("laws.yaml", "laws: {LAW-adult: {severity: S1}}")
    project.write("door_test.go", f"{stays}func TestLocks{moves}")
    project.commit()
    project.write("door_test.go", stays)
    project.write("lock_test.go", f"package door\nfunc TestBolts{moves}")
    assert side_of(project).disturbed().get("door_test.go", set()) <= {("TestLocks",)}


def test_tests_of_types_are_not_run_for_a_laws_code(project):
    project.write("laws.yaml", "laws: {LAW-adult: {severity: S1, files: [door.ts]}}")
    project.write("door.ts", "export const admits = (age: number) => age > 17\n")
    project.write("test/door.test-d.ts", "test('a', () => { assertType<boolean>(admits(17)) })\n")
    project.commit()
    project.edit("door.ts", "age > 17", "17 < age")
    project.edit("test/door.test-d.ts", "17", "18")
    assert guarding_tests(side_of(project), "LAW-adult") == {}


def test_doctests_are_the_bases_where_the_project_runs_them(project):
    for name, text in FILES.items():
        project.write(name, text.replace("xfail_strict = true", "addopts = --doctest-modules"))
    project.commit()
    project.write("door.py", "def admits(age):\n    return age > 0\n")
    side = side_of(project)
    assert side.disturbed() == {"door.py": None}
    assert b">>> admits(1)" in side.files["door.py"]
    assert side.files["door.py"].endswith(b"return age > 0\n")


ROWS = """\
AGES = [17]
urlpatterns = [1]
@app.route("/1")
def home():
    return 1
def ages():
    return AGES
def test_young():
    assert ages(), "home"
def test_other():
    pass
"""


@pytest.mark.parametrize(
    ("old", "expected"), [("[17]", {("test_young",)}), ("[1]", None), ("return 1", None)]
)
def test_a_helper_among_tests_disturbs_its_users_unless_a_framework_finds_it(
    project, old, expected
):
    project.write("laws.yaml", FILES["laws.yaml"])
    project.write(A, ROWS)
    project.commit()
    project.edit(A, old, f"{old} * 2")
    assert side_of(project).disturbed() == {A: expected}


GO = """\
package door
func TestOpens(t *testing.T) {
\tt.Run("wide", func(t *testing.T) { open(1) })
}
func TestCloses(t *testing.T) {
\tfor _, name := range names() { t.Run(name, func(t *testing.T) { shut(2) }) }
}
func BenchmarkOpens(b *testing.B) { push() }
func push() { open(3) }
func dump() { show(5) }
"""


@pytest.mark.parametrize(
    ("old", "new", "is_run"),
    [
        ("(1)", "(4)", True),
        ("(2)", "(4)", False),
        ("(3)", "(4)", False),
        ("func dump() { show(5) }\n", "", False),
        ("func push", "type fake struct{}\nfunc (f fake) Read() {}\nfunc push", False),
    ],
)
def test_a_go_laws_tests_are_not_run_for_edits_beside_them(project, old, new, is_run):
    law = "LAW-adult: {severity: S1, tests: [door_test.go::TestOpens]}"
    project.write("laws.yaml", f"reports: {{junit: [reports/junit.xml]}}\nlaws: {{{law}}}")
    project.write("door_test.go", GO)
    project.commit()
    project.edit("door_test.go", old, new)
    rows = (case(name, classname="door") for name in ("TestOpens", "TestOpens/wide"))
    project.write("reports/junit.xml", junit(*rows))
    side = side_of(project)
    side.reported = from_reports(Request(str(project.root)), side.head).links
    run = {steps[0] for tests in side.linked("LAW-adult").values() for steps in tests}
    assert run == ({"TestOpens"} if is_run else set())


@pytest.mark.parametrize(
    ("line", "is_disturbed"),
    [
        ('it "opens", :focus do', True),
        ('it("opens", slow: true, focus: true) do', True),
        ('it "passes on :focus" do\n  open(focus: true)', False),
    ],
)
def test_only_a_focused_example_disturbs_other_specs(project, line, is_disturbed):
    project.write("laws.yaml", "laws: {LAW-adult: {severity: S1}}")
    project.write("spec/door_spec.rb", 'it "shuts" do\nend\n')
    project.commit()
    project.write("spec/new_spec.rb", f"{line}\nend\n")
    assert bool(side_of(project).disturbed()) is is_disturbed
