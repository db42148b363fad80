import ast
from textwrap import dedent

import pytest

from evidence_ladder.languages.table import JAVASCRIPT
from evidence_ladder.prove.mutation import Unparsable, mutants_in
from tests.support.tools import REPOSITORY


def mutants(path, source, kind=None):
    content = dedent(source).encode()
    found = [mutant for mutant in mutants_in(path, content) if kind in (None, mutant.kind)]
    return [mutant.applied(content).decode() for mutant in found]


@pytest.mark.parametrize(
    ("kind", "source", "expected"),
    [
        ("boundary", "a < b >= c", ["a <= b >= c", "a < b > c"]),
        ("boundary", "((a) # < (\n < (b))", ["((a) # < (\n <= (b))"]),
        ("boundary", "'é😀' < f'{é<b}' > c", ["'é😀' <= f'{é<b}' > c", "'é😀' < f'{é<b}' >= c"]),
        ("boundary", "f'''\n{a}\n''' < b", ["f'''\n{a}\n''' <= b"]),
        ("equality", "a is not b; a in b", ["a is b; a in b", "a is not b; a not in b"]),
        ("equality", "a not \\\n in b", ["a in b"]),
        ("negation", "if a or b: pass", ["if not (a or b): pass"]),
        ("negation", "while x := f(): pass", ["while not (x := f()): pass"]),
        ("negation", "[a for a in b if-a]", ["[a for a in b if not -a]"]),
        ("negation", "a if not b else c", ["a if b else c"]),
        ("negation", "not not a", ["not a"]),
        ("negation", "if a == b: pass", []),
        ("negation", "match a:\n case 1 if b: pass", ["match a:\n case 1 if not b: pass"]),
        ("logic", "a and b or c", ["a or b or c", "a and b and c"]),
        ("logic", "0and a", ["0 or a"]),
        ("arithmetic", "a -= b // c", ["a += b // c", "a -= b * c"]),
        ("constant", "A = 1_000; b = True", ["A = 1001; b = True", "A = 1_000; b = False"]),
        ("constant", "a * 0.5 + f(3) < 4", ["a * 1.5 + f(3) < 4"]),
        (
            "opposite",
            "max(a) if all(b) else c",
            ["min(a) if all(b) else c", "max(a) if any(b) else c"],
        ),
        ("raise", "if a: raise E(\n  b) from c", ["if a: pass"]),
        ("guard", "for a in b:\n if a: continue", ["for a in b:\n if False: continue"]),
        ("call", "async def f(): await g(); h", ["async def f(): pass; h"]),
        ("argument", "f(a, limit=b, c=1, d=True)", ["f(a,  c=1, d=True)", "f(a, limit=b, c=1)"]),
        (
            "argument",
            "f(a, b.c,); g(a); min(a, b); AError(a, b)",
            ["f(a, ); g(a); min(a, b); AError(a, b)"],
        ),
        ("condition", "if a: b = c", ["if False: b = c", "if True: b = c"]),
        ("condition", "if a or b: raise E", ["if False or b: raise E", "if a or False: raise E"]),
        ("condition", "x = a < b and c", ["x = True and c"]),
        ("condition", "def f(): return a < b", ["def f(): return True"]),
        ("condition", "while a: b = c or d\nif e := f: pass", []),
        ("return", "def f(): return(a)", ["def f(): return(None)"]),
        (None, "def f(): return not None", ["def f(): return None"]),
        (
            None,
            "if __name__ == '__main__': f()\nelse: g()",
            ["if __name__ == '__main__': f()\nelse: pass"],
        ),
        ("boundary", "def f[T: (A, B)](a=b<c): pass", ["def f[T: (A, B)](a=b<=c): pass"]),
        ("boundary", 'f"{a["b"]}" < c', ['f"{a["b"]}" <= c']),
        ("equality", "type in [a]", ["type not in [a]"]),
        ("negation", "if a: type B = int", ["if not a: type B = int"]),
        (
            "equality",
            "if a: type in [b]\nc = (a or\n type in [b])",
            [
                "if a: type not in [b]\nc = (a or\n type in [b])",
                "if a: type in [b]\nc = (a or\n type not in [b])",
            ],
        ),
    ],
)
def test_python_mutants(kind, source, expected):
    assert mutants("a.py", source, kind) == expected


@pytest.mark.parametrize(
    ("kind", "source", "expected"),
    [
        ("boundary", "f<T>('é' /* < */ < b)", ["f<T>('é' /* < */ <= b)"]),
        ("equality", "a === b != c", ["a !== b != c", "a === b == c"]),
        ("negation", "if (a > b) {}", ["if (!(a > b)) {}"]),
        ("negation", "while (!a) {}", ["while (a) {}"]),
        ("negation", "x = a.b ? c : d", ["x = !a.b ? c : d"]),
        ("negation", "!function () {}()", ["!!function () {}()"]),
        ("negation", "x = !!a!", ["x = !!!a!"]),
        ("logic", "(a && b) ?? c", ["(a || b) ?? c"]),
        ("arithmetic", "a+-b", ["a- -b"]),
        ("arithmetic", "a*/*c*/b", ["a/ /*c*/b"]),
        ("arithmetic", "a += i++", ["a -= i++", "a += i--"]),
        (
            "constant",
            "const a = 9n, b = true",
            ["const a = 10n, b = true", "const a = 9n, b = false"],
        ),
        ("opposite", "x = Math.min(a.min())", ["x = Math.max(a.min())"]),
        ("raise", "if (a) throw b + c; else d", ["if (a) ; else d"]),
        ("guard", "for (;;) if (a) { break }", ["for (;;) if (false) { break }"]),
        ("call", "await f()", [";"]),
        (
            "argument",
            "x = f(a, b) + new G(a, {b}) + h(a, 1)",
            ["x = f(a) + new G(a, {b}) + h(a, 1)", "x = f(a, b) + new G(a) + h(a, 1)"],
        ),
        ("condition", "x = a ? b : c", ["x = false ? b : c", "x = true ? b : c"]),
        ("condition", "if (a && b) throw c", ["if (true && b) throw c", "if (a && true) throw c"]),
        ("condition", "() => { if (a) return }", ["() => { if (true) return }"]),
        ("return", "() => { return[a] }", ["() => { return undefined }"]),
    ],
)
def test_typescript_mutants(kind, source, expected):
    assert mutants("a.ts", source, kind) == expected


@pytest.mark.parametrize("path", ["a.tsx", "a.jsx", "a.js"])
def test_markup_is_left_alone_and_the_code_in_it_is_not(path):
    source = "x = <p a='1 < 2'>b + c & d {e && <i />}</p>"
    assert mutants(path, source) == [source.replace("&&", "||")]


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("a.py", ""),
        ("a.py", '"""a < b"""\n# c + d\nx = "e" + f + g'),
        ("a.py", "def f(a: Annotated[int, 1 + 2]) -> Literal[1 < 2]:\n b: X[1 + 2]"),
        ("a.py", "type A[T] = Annotated[T, 1 + 2]\nB: TypeAlias = Annotated[int, 1 + 2]"),
        ("a.py", "if typing.TYPE_CHECKING:\n a = 1"),
        ("a.py", "self._logger.info(a + 1); print(a < b)"),
        ("a.py", "def f():\n raise NotImplementedError(a + b)\n return None"),
        ("a.py", "match a:\n case 1 + 2j: pass"),
        ("a.ts", "// a < b\nx = 'c' + d + e; y = /a+b/; console.log(a + 1)"),
        ("a.ts", "type A = 1 | -2; interface B { c: true }; enum D { E = 1 + 2 }; x = f<A<B>>(y)"),
        ("a.ts", "class A extends B { constructor() { super(); return null } }"),
        ("a.d.ts", "export const a = 1"),
    ],
)
def test_what_is_no_behaviour_has_no_mutant(path, source):
    assert mutants(path, source) == []


@pytest.mark.parametrize(
    ("kind", "body", "expected"),
    [
        ("boundary", "for i := 0; i < n; i++ {}", ["for i := 0; i <= n; i++ {}"]),
        ("arithmetic", 'n++; n *= 2; s += "a"', ['n--; n *= 2; s += "a"', 'n++; n /= 2; s += "a"']),
        ("negation", "for more() {}; for range a {}", ["for !(more()) {}; for range a {}"]),
        ("negation", "switch { case !a: }", ["switch { case a: }"]),
        ("constant", "a, b := 1, true", ["a, b := 2, true", "a, b := 1, false"]),
        ("opposite", "a = math.Min(b, c)", ["a = math.Max(b, c)"]),
        (
            "guard",
            "if e := g(); e != nil { return }",
            ["if e := g(); false && (e != nil) { return }"],
        ),
        ("condition", "a = b < c && d", ["a = (true || (b < c)) && d"]),
        ("call", "if g(); a { h() }", ["if g(); a { if false { h() } }"]),
        ("raise", 'if a { panic("a") }; panic(1)', ['if a { if false { panic("a") } }; panic(1)']),
        ("raise", "return 0, e", ["return 0, func(error) error { return nil }(e)"]),
        ("raise", "if a { return 0, e }", []),
        ("return", "return n, nil", ["return 0 * (n), nil"]),
        ("return", "return g()", []),
        ("return", "g = func() string { return s }", ["g = func() string { return (s)[:0] }"]),
        (
            "return",
            "g = func() (b bool) { return a }",
            ["g = func() (b bool) { return false && (a) }"],
        ),
        (None, 'log.Printf("%d", a+1); e = fmt.Errorf("%d", a+1); var b [1 + 1]int', []),
    ],
)
def test_go_mutants_keep_every_name_in_use(kind, body, expected):
    source = "package a\nfunc (s *Shop) f() (int, error) {\n%s\n}\n"
    assert mutants("a.go", source % body, kind) == [source % text for text in expected]


@pytest.mark.parametrize("path", ["a.rb", "A.java", "rules.sql", "Makefile"])
def test_another_language_is_not_taken_for_one_without_mutants(path):
    assert mutants_in(path, b"a < b") is None


@pytest.mark.parametrize(
    ("path", "content", "reason"),
    [
        ("a.py", b"a = f'''\n\n'''\nif a <:\n", "line 4: syntax"),
        ("a.py", b"a = 1\0", "syntax"),
        ("a.py", "a = 1".encode("utf-16")[:-1], "not UTF-16-LE text"),
        ("a.ts", b"\nif (a < ) {", "line 2: invalid syntax"),
    ],
    ids=range(4),
)
def test_a_source_that_does_not_parse_is_refused(path, content, reason):
    with pytest.raises(Unparsable, match=reason):
        mutants_in(path, content)


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("a.py", "a = 'é😀'\n\nif (a < 'é' or\n  b): raise E(\n  a)"),
        ("a.ts", "a = 'é😀'\n\nif (a < 'é' ||\n  b) throw E(\n  a)"),
    ],
)
def test_a_file_stays_as_it_was_saved(path, source, encoding, mark, newline):
    def saved(text):
        return (mark + text.replace("\n", newline)).encode(encoding)

    found = mutants_in(path, saved(source))
    assert found == mutants_in(path, source.encode())
    assert [one.applied(saved(source)) for one in found] == list(map(saved, mutants(path, source)))


@pytest.mark.parametrize(
    "content",
    [
        "# coding: shift_jis\n'在庫' < a\n".encode("shift_jis"),
        b"# coding: latin-1\r\n'\xe9' < a\n",
        b"# \xff\xfe\n\r\n'\xe9' < a\r",
    ],
)
def test_declared_encodings_stray_bytes_and_mixed_line_ends_are_kept(content):
    (mutant,) = mutants_in("a.py", content)
    assert mutant.applied(content) == content.replace(b"<", b"<=")


def test_a_fault_is_shown_with_its_lines():
    content = b"def f():\r\n    raise E(\r\n" + b"        a,\r\n" * 9 + b"    )\r\n"
    (mutant,) = mutants_in("a.py", content)
    assert (mutant.line, mutant.last_line, mutant.description) == (2, 12, "the `raise` is removed")
    assert mutant.diff(content) == "- raise E(\n-     a,\n-     a,\n- …\n- )\n+ pass"


def test_a_long_line_is_shown_around_its_mutant():
    content = b"x = [" + b"a, " * 200 + b"b < c" + b", d" * 200 + b"]"
    (mutant,) = mutants_in("a.js", content)
    old, new = mutant.diff(content).split("\n")
    assert ("b < c" in old, "b <= c" in new, len(old), len(new)) == (True, True, 122, 122)


@pytest.mark.parametrize(
    "path",
    [
        "src/evidence_ladder/repo/globs.py",
        "src/evidence_ladder/prove/mutation.py",
        "src/evidence_ladder/render/templates/report.js",
        "examples/cart/src/cart.ts",
    ],
)
def test_the_mutants_of_real_code_parse_and_all_differ(path):
    content = (REPOSITORY / path).read_bytes()
    found = mutants_in(path, content)
    texts = [content.decode(), *(mutant.applied(content).decode() for mutant in found)]
    if path.endswith(".py"):
        shapes = {ast.dump(ast.parse(text)) for text in texts}
    else:
        shapes = {JAVASCRIPT.grammar.parse(path, text).data for text in texts}
    assert len(shapes) - 1 == len({mutant.id for mutant in found}) == len(found) > 5
