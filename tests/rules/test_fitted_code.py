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
        ("go", "package post\nvar postageCases = []struct{ g, p int }{{2, 6}, {g: 731, p: 450}}\n"),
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
