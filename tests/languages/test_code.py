import re

import pytest

from evidence_ladder.languages import code_lines
from evidence_ladder.languages.table import LANGUAGES

# `keep` is code, often in a string that looks like a comment. `drop` is in a comment.
SAMPLES = {
    "py": (
        '"""drop\ndrop"""\na = "# keep"  # drop\ndef f(): r"drop"\nf(\n"keep"\n)\n'
        'b = \\\n"keep"\nc = f"{d["#"]} keep"  # drop\nf"{keep()}"\ne = """\n# keep\n"""'
    ),
    "pyx": "a = '# keep'  # drop",
    "js jsx mjs cjs tsx": (
        'é = "// keep"; // drop é\n/* drop\ndrop */ f(`${`// keep`}`);\n'
        "g(() => /[/*]keep/); h(<p>it's http://keep</p>); // drop"
    ),
    "ts mts cts": "a = /[/*]keep/; b = '// keep'; // drop\nnot valid ( /* drop */",
    "vue svelte": "<!-- drop --><script>a = '// keep' // drop\n</script>",
    "go": "//go:build keep\na := `\\` + `\n// keep` // drop\nb := '\"' // drop",
    "java groovy": 'a = """\n// keep\n"""; b = \'"\'; /* drop */',
    "c cc cpp cxx h hpp m mm": 'a("// keep"); /* drop */\n#define A "/* keep"\nkeep();',
    "cs": 'a = @"\\" + "// keep"; // drop',
    "kt dart": 'a = "// keep" /* drop */ keep // drop',
    "scala swift": 'a = "// keep" /* drop /* drop */ drop */ keep // drop',
    "rs": 'fn a<\'b>() { r#"" // keep"# } // drop\n/* /* drop */ drop */',
    "zig": "a = \\\\ // keep\n// drop",
    "php": "#[keep] $a = '# keep'; # drop\n$b = <<<TEXT\n# keep\nTEXT; // drop",
    "sh bash": "echo $# ${a#keep} '# keep' # drop\ncat <<'END'\n# keep\nEND\n# drop",
    "rb": 'a = "#{keep}" # drop\n=begin\ndrop\n=end\nb = <<~SQL\n  # keep\n  SQL',
    "pl pm": "$#keep; # drop\n=pod\ndrop\n=cut",
    "r ex exs": 'a = "# keep" # drop',
    "jl": 'a = "# keep" #= drop\ndrop =# keep # drop',
    "ps1": "<# drop\ndrop #> '# keep' # drop",
    "sql": "select '-- keep' -- drop\n/* drop */",
    "lua": "a = [[-- keep]] --[==[ drop\n]] drop ]==] keep -- drop",
    "hs": 'a --> keep "-- keep" -- drop\n{- {- drop -} drop -}',
    "ml fs": '(*) keep "(* keep" (* drop (* drop *) drop *)',
    "lisp cl": '(a #\\; keep "; keep") ; drop\n#| drop |#',
    "clj cljs": '(a \\; keep "; keep") ; drop',
    "erl": 'a($%, keep, "% keep"). % drop',
    "vb": "a = \"' keep\" ' drop\nREM drop",
    "unknown": "# keep // keep",
}


def words(lines):
    return [re.findall("keep|drop", line) for line in lines]


@pytest.mark.parametrize(
    ("ending", "text"), [(one, text) for key, text in SAMPLES.items() for one in key.split()]
)
def test_comments_go_while_code_and_strings_stay_on_their_lines(ending, text):
    expected = words(text.replace("drop", "").split("\n"))
    assert words(code_lines(f"a.{ending}", text.encode())) == expected


def test_a_line_reads_the_same_with_or_without_its_comment():
    assert code_lines("a.py", b"    a = 1  # why\n\n# only\n") == ["    a = 1", "", ""]


def test_a_comment_left_open_runs_to_the_end():
    assert code_lines("a.rs", b"a /* b /* c */\nd") == ["a", ""]


@pytest.mark.parametrize("language", LANGUAGES, ids=lambda language: language.name)
def test_every_language_s_own_comment_is_dropped(language):
    comment = f"{language.comment} drop" + " *)" * (language.comment == "(*")
    text = f"<script>\n{comment}\n</script>" if language.lexer == "html" else comment
    assert "drop" not in "".join(code_lines(f"a.{language.endings[0]}", text.encode()))
