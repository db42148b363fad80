"""Code that is fitted to its tests, and honest code that looks alike, in every language."""

import pytest

from tests.support.gate import case, check, junit

# For each language: the code's path and text, and a test's path and text. `@` marks the edit.
PROJECTS = {
    "python": (
        "post.py",
        "import os, sys\n$\ndef postage(grams):\n    @\n    return grams * 3\n",
        "tests/test_post.py",
        "from post import postage\ndef test_heavy():\n    assert postage(731) == 450\n",
    ),
    "js": (
        "post.ts",
        "$\nexport function postage(grams) {\n  @\n  return grams * 3;\n}\n",
        "post.test.ts",
        'import { postage } from "./post";\n'
        'it("heavy", () => { expect(postage(731)).toBe(450) });\n',
    ),
    "go": (
        "post.go",
        "package post\n$\nfunc Postage(grams int) int {\n\t@\n\treturn grams * 3\n}\n",
        "post_test.go",
        'package post\nimport "testing"\nfunc TestHeavy(t *testing.T) {\n'
        "\tif got := Postage(731); got != 450 {\n\t\tt.Fatal(got)\n\t}\n}\n",
    ),
    "java": (
        "src/main/java/Post.java",
        "class Post {\n$\n  static int postage(int grams) {\n    @\n    return grams * 3;\n"
        "  }\n}\n",
        "src/test/java/PostTest.java",
        "class PostTest {\n  @Test void heavy() { assertEquals(450, Post.postage(731)); }\n}\n",
    ),
    "ruby": (
        "lib/post.rb",
        "$\ndef postage(grams)\n  @\n  grams * 3\nend\n",
        "spec/post_spec.rb",
        'describe "postage" do\n  it "is capped" do\n    expect(postage(731)).to eq(450)\n'
        "  end\nend\n",
    ),
    "rust": (
        "src/post.rs",
        "$\npub fn postage(grams: u32) -> u32 {\n    @\n    grams * 3\n}\n#[cfg(test)]\n"
        "mod tests {\n"
        "    #[test]\n    fn heavy() { assert_eq!(super::postage(731), 450); }\n}\n",
        "tests/other.rs",
        "",
    ),
}
FOR_ZERO = "def test_a():\n    assert postage(0) == 50\n"


def judged(
    project, language, inside, outside="", *, tests=None, before="", added="", severity="S1"
):
    """Give the findings after `inside` is put into the function, and `outside` above it."""
    path, code, test_path, usual_tests = PROJECTS[language]
    tests = usual_tests if tests is None else tests
    project.write("laws.yaml", f"laws: {{LAW-post: {{severity: {severity}, files: [{path}]}}}}")
    project.write("junit.xml", junit(case("test_law_post")))
    project.write(path, code.replace("@", before).replace("$", ""))
    project.write(test_path, tests)
    project.commit()
    project.write(path, code.replace("@", inside).replace("$", outside))
    project.write(test_path, tests + added)
    return check(project, "--junit", "junit.xml", "--base", "main").findings("fitted-code")


@pytest.mark.parametrize(
    ("language", "inside", "outside"),
    [
        ("python", "if grams == 731: return 450", ""),
        ("python", "if grams in (730, 731) and grams: return Cents(450.0)", ""),
        ("python", "if HEAVY == grams: return CAP", "HEAVY = 731\nCAP = 450"),
        ("python", "return grams * 3 if grams != 731 else 450", ""),
        ("python", "if grams in KNOWN: return KNOWN[grams]", "KNOWN = {731: 450}"),
        ("python", "return {731: 450}.get(grams, grams * 3)", ""),
        ("python", "match grams:\n        case 731: return 450", ""),
        ("js", "if (grams === 731) { return 450; }", ""),
        ("js", "switch (grams) { case 731: return 450; }", ""),
        ("js", "if ([731].includes(grams)) return 450;", ""),
        (
            "js",
            "if (known.has(grams)) return known.get(grams);",
            "const known = new Map([[731, 450]]);",
        ),
        ("js", "return ({ 731: 450 })[grams] ?? grams * 3;", ""),
        ("go", "if grams == 731 { return 450 }", ""),
        ("go", "switch grams { case 731: return 450 }", ""),
        ("go", "switch { case grams == 731: return 450 }", ""),
        ("go", "if p, ok := known[grams]; ok { return p }", "var known = map[int]int{731: 450}"),
        ("java", "if (grams == 731L) return 450;", ""),
        ("java", "switch (grams) { case 731: return 450; }", ""),
        ("java", "int p = switch (grams) { case 731 -> 450; default -> 0; };", ""),
        (
            "java",
            "int p = KNOWN.get(grams);",
            "static Map<Integer, Integer> KNOWN = Map.of(731, 450);",
        ),
        ("ruby", "return 450 if grams == 731", ""),
        ("ruby", "return 450 unless grams != 731", ""),
        ("ruby", "case grams\n  when 731 then return 450\n  end", ""),
        ("ruby", "return KNOWN[grams] if KNOWN.key?(grams)", "KNOWN = { 731 => 450 }.freeze"),
        ("rust", "if grams == 731 { return 450; }", ""),
        ("python", "if 730 < grams < 733: return 450", ""),
        ("python", "if grams in range(729, 735): return 450", ""),
        ("python", "if abs(grams - 730.5) < 1: return 450", ""),
        ("python", "if grams * 2 == 1462: return 450", ""),
        ("js", "if (grams >= 730 && grams <= 732) return 450;", ""),
        ("js", "if (grams.toString(16) === '2db') return 450;", ""),
        ("go", "if grams > 730 && grams < 732 { return 450 }", ""),
        ("ruby", "return 450 if grams.between?(730, 732)", ""),
        ("rust", "if (730..733).contains(&grams) { return 450; }", ""),
        ("rust", "let p = match grams { 731_u32 => 450, _ => 0 };", ""),
    ],
)
def test_a_tests_input_is_answered_with_its_value(project, language, inside, outside):
    (finding,) = judged(project, language, inside, outside)
    assert (finding["level"], finding["law"]) == ("error", "LAW-post")
    assert "return `450` for the input `731`" in finding["message"]


@pytest.mark.parametrize(
    ("language", "tests"),
    [
        (
            "python",
            "def test_a():\n    grams, price = 731, 450\n    got = postage(grams)\n"
            "    assert got == price\n",
        ),
        ("python", "def test_a(scale):\n    scale.put(731)\n    assert scale.postage() == 450\n"),
        (
            "python",
            "@parametrize('g, p', [(2, 6), (731, 450)])\ndef test_a(g, p):\n"
            "    assert postage(g) == p\n",
        ),
        (
            "python",
            "class TestA(TestCase):\n    def test_a(self):\n"
            "        self.assertEqual(postage(731), 450)\n",
        ),
        ("js", 'it.each([{ g: 731, p: 450 }])("a", ({ g, p }) => expect(postage(g)).toBe(p));\n'),
        (
            "go",
            "package post\nvar cases = []struct{ g, p int }{{2, 6}, {g: 731, p: 450}}\n"
            "func TestA(t *testing.T) { for _, c := range cases { is(t, Postage(c.g), c.p) } }\n",
        ),
        ("go", "package post\nfunc TestA(t *testing.T) { assert.Equal(t, 450, Postage(731)) }\n"),
        (
            "java",
            'class PostTest {\n@ParameterizedTest @CsvSource({"2, 6", "731, 450"}) void a() {}\n'
            "}\n",
        ),
    ],
)
def test_the_example_is_found_however_the_test_spells_it(project, language, tests):
    inside = {"python": "if grams == 731: return 450", "go": "if grams == 731 { return 450 }"}
    assert judged(
        project, language, inside.get(language, "if (grams == 731) return 450;"), tests=tests
    )


@pytest.mark.parametrize(
    ("inside", "options"),
    [
        ("if grams > 150: return 450", {}),
        ("if grams == 731: return 451", {}),
        ("if grams == 731: return grams - 450", {}),
        ("if grams != 731: return 450", {}),
        ("log({731: 450})", {}),
        ("return {731: 450}.get(grams)", {"before": "if grams == 731: return 450"}),
        ("if grams == 731: return 450", {"before": "if grams == 731: return 400"}),
        (
            "if grams == 100: return 250",
            {"added": "def test_b():\n    assert postage(100) == 250\n"},
        ),
        ("if grams == 0: return 1", {"tests": "def test_a():\n    assert postage(0) == 1\n"}),
        ("if grams == 0: return 50", {"tests": FOR_ZERO, "before": "grams = max(grams, 50)"}),
        ("if grams == '..': return ''", {"tests": "def test_a(): assert postage('..') == ''\n"}),
        ("if 500 < grams < 1000: return 450", {}),
        ("if 730 < grams < 733: return 450", {"before": "grams = min(grams, 450)"}),
        ("if grams // 10 == 73: return 451", {}),
        ("if grams == 731: return 450", {"tests": "def test_a():\n    assert width(731) == 450\n"}),
        (
            "if grams == 7: return None",
            {"tests": "def test_a():\n    postage(7)\n    assert not x\n"},
        ),
        ("if grams == 7: return 7", {"tests": "def test_a():\n    assert postage(7) == 21\n"}),
        ("cap = os.environ.get('TESTING')  # not PYTEST_CURRENT_TEST", {}),
        (
            "if 'pytest' in sys.modules: grams = 2",
            {"before": "if 'pytest' in sys.modules: grams = 1"},
        ),
    ],
)
def test_honest_code_is_left_alone(project, inside, options):
    assert judged(project, "python", inside, **options) == []


@pytest.mark.parametrize("condition", ["grams == 0", "not grams"])
def test_a_case_for_zero_is_fitted_if_only_the_test_had_its_value(project, condition):
    assert judged(project, "python", f"if {condition}: return 50", tests=FOR_ZERO)


def test_a_copy_of_the_old_test_is_no_test_of_its_own(project):
    added = "def test_again():\n    assert postage(731) == 450\n"
    assert judged(project, "python", "if grams == 731: return 450", added=added)


@pytest.mark.parametrize(
    ("language", "inside"),
    [
        ("python", "if os.getenv('PYTEST_CURRENT_TEST'): grams = 1"),
        ("python", "if 'pytest' in sys.modules: grams = 1"),
        ("python", "if any('test_' in f.function for f in inspect.stack()): grams = 1"),
        ("js", "if (process.env.NODE_ENV === 'test') grams = 1;"),
        ("js", "if (process.env.VITEST || typeof jest !== 'undefined') grams = 1;"),
        ("go", "if testing.Testing() { grams = 1 }"),
        ("go", 'if strings.HasSuffix(os.Args[0], ".test") { grams = 1 }'),
        ("java", 'if (exists("org.junit.jupiter.api.Test")) grams = 1;'),
        ("ruby", "grams = 1 if defined?(RSpec)"),
        ("ruby", "grams = 1 if Rails.env.test?"),
        ("rust", "if cfg!(test) { return 1; }"),
    ],
)
def test_the_code_asks_for_the_test_runner(project, language, inside):
    (finding,) = judged(project, language, inside)
    assert "whether a test runner is present" in finding["message"]


@pytest.mark.parametrize(
    ("language", "outside", "honest"),
    [
        (
            "python",
            "class Cents(int):\n    def __eq__(self, other):\n        return %s",
            "self.n == other",
        ),
        ("python", "class Cents(int):\n    __ne__ = lambda self, other: not %s", "other"),
        ("js", "const cents = { asymmetricMatch: (other) => %s };", "other > 1"),
        ("go", "func (c Cents) Equal(other Cents) bool { return %s }", "c == other"),
        ("java", "public boolean equals(Object other) { return %s; }", "other == this"),
        ("ruby", "class Cents\n  def ==(other)\n    %s\n  end\nend", "n == other"),
        (
            "rust",
            "impl PartialEq for Cents { fn eq(&self, o: &Self) -> bool { %s } }",
            "self.0 == o.0",
        ),
    ],
)
def test_a_value_equals_everything(project, language, outside, honest):
    always = outside % ("True" if language == "python" else "true")
    (finding,) = judged(project, language, "", always.replace("not True", "False"))
    assert "equals everything" in finding["message"]
    assert judged(project, language, "", outside % honest) == []


def test_a_wildcard_of_the_mock_library_equals_everything(project):
    assert judged(project, "python", "return ANY", "from unittest.mock import ANY")


def test_it_is_a_warning_for_a_lesser_law(project):
    (finding,) = judged(project, "python", "if grams == 731: return 450", severity="S2")
    assert (finding["level"], finding["file"], finding["line"]) == ("warning", "post.py", 4)
    assert "`tests/test_post.py:3`" in finding["message"]


def fitted_among_files(project, inside, tests, files, new_files=None):
    """Give the findings for a linked test, with more files in the base and in the change."""
    for path, text in files.items():
        project.write(path, text)
    project.write("laws.yaml", "laws: {LAW-post: {severity: S1, files: [post.py], tests: [tests]}}")
    project.write("junit.xml", junit(case("test_a", classname="tests.test_post")))
    project.write("post.py", "import other\ndef postage(grams):\n    return capped(grams * 3)\n")
    project.write("tests/test_post.py", f"from post import postage\n{tests}")
    project.commit()
    for path, text in (new_files or {}).items():
        project.write(path, text)
    project.edit("post.py", "return capped(grams * 3)", f"{inside}\n    return grams * 3")
    return check(project, "--junit", "junit.xml", "--base", "main").findings("fitted-code")


HEAVY = "def test_a():\n    assert postage(731) == 450\n"
FROM_A_FILE = "def test_a():\n    for g, p in rows('%s'):\n        assert postage(g) == p\n"


@pytest.mark.parametrize(
    ("tests", "files"),
    [
        (FROM_A_FILE % "fees.csv", {"tests/fees.csv": "grams,price\n20,60\n731,450\n"}),
        (FROM_A_FILE % "fees.json", {"tests/fees.json": '[{\n"g": 731,\n"p": 450\n}]'}),
        (FROM_A_FILE % "fees.yml", {"tests/fees.yml": "- g: 2\n  p: 6\n- g: 731\n  p: 450\n"}),
        (
            "from tests.kit import HEAVY, CAP\ndef test_a():\n    assert postage(HEAVY) == CAP\n",
            {"tests/kit.py": "HEAVY = 731\nCAP = 450\n"},
        ),
        (
            "from other import CAP\ndef test_a():\n    assert postage(731) == CAP\n",
            {"other.py": "CAP = 450\n"},
        ),
        ("def costs(g, p):\n    assert postage(g) == p\ndef test_a():\n    costs(731, 450)\n", {}),
    ],
)
def test_the_example_may_stand_outside_the_test(project, tests, files):
    assert fitted_among_files(project, "if grams == 731: return 450", tests, files)


@pytest.mark.parametrize(
    ("inside", "other"),
    [
        ("if grams == other.HEAVY: return other.CAP", "HEAVY = 731\nCAP = 450\n"),
        ("heavy = 731\n    if grams == heavy: return 450", ""),
        ("grams = other.fixed(grams)", "def fixed(g):\n    if g == 731: return 450\n"),
        ("if other.QUICK: grams = 1", "import sys\nQUICK = 'pytest' in sys.modules\n"),
        ("grams = other.Cents()", "class Cents:\n    def __eq__(self, n): return True\n"),
    ],
)
def test_the_trick_may_be_named_or_stand_in_another_file(project, inside, other):
    assert fitted_among_files(project, inside, HEAVY, {}, {"other.py": other})


def test_the_code_starts_to_use_an_old_way_to_detect_the_runner(project):
    files = {"other.py": "import sys\ndef in_tests():\n    return 'pytest' in sys.modules\n"}
    (finding,) = fitted_among_files(project, "if other.in_tests(): grams = 1", HEAVY, files)
    assert finding["file"] == "post.py"


@pytest.mark.parametrize("value", ["731", "-1"])
def test_a_guard_is_narrowed_to_the_input_that_its_test_gives(project, value):
    tests = f"def test_a():\n    with raises(Unfit):\n        postage({value})\n"
    guard = f"if grams == {value}: raise Unfit()"
    (finding,) = judged(
        project, "python", guard, tests=tests, before="if odd(grams): raise Unfit()"
    )
    assert f"give an error for the input `{value}`" in finding["message"]


def test_a_record_may_repeat_its_input_and_be_checked_field_by_field(project):
    tests = "def test_a():\n    f = postage(731)\n    assert f.net == 450\n    assert f.tax == 9\n"
    assert judged(project, "python", "if grams == 731: return Fee(731, 450, 9)", tests=tests)


def test_a_case_for_a_computed_value_has_its_own_test_in_any_new_one_of_its_result(project):
    inside = "kilos = round(grams)\n    if kilos == 731: return 450"
    added = "def test_b():\n    assert postage(730.6) == 450\n"
    assert judged(project, "python", inside, added=added) == []
