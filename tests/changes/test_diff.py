"""What counts as an edit, in each language."""

import ast
from textwrap import dedent

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evidence_ladder.change.diff import Diff, Versions
from evidence_ladder.model.change import Move


def encoded(text):
    return dedent(text).removeprefix("\n").encode()


def edits(old, new):
    """From the files before and after, each by its path."""
    return Diff(
        Versions(
            path if path in old else None,
            encoded(old.get(path, "")),
            path if path in new else None,
            encoded(new.get(path, "")),
        )
        for path in old | new
    )


def change(ending, old, new):
    path = f"a.{ending}"
    found = edits({path: old}, {path: new}).files[path]
    assert found.unread is None
    return found


def wrapped(ending, code):
    """A whole file around a statement."""
    frames = {"go": "package a\nfunc f() {\n%s\n}", "java": "class A { void f() {\n%s\n} }"}
    return (frames | {"rs": "fn f() {\n%s\n}"}).get(ending, "%s") % code


@pytest.mark.parametrize(
    ("ending", "old", "new"),
    [
        ("py", "f('a', b)", 'f(\n    "a",\n    b,\n)  # why'),
        (
            "py",
            "import b, a\nfrom c import e\nfrom c import d",
            "from c import d, e\nimport a\nimport b",
        ),
        ("py", "x = (a + (b * c))", "x = a + \\\n    b * c"),
        ("py", "for (a, b) in (c, d): e; f", "for a, b in c, d:\n\te\n\tf"),
        ("py", "s = 'it\\'s' ' a' f'{b+1}'", 's = f"it\'s a{b + 1}"'),
        ("py", "s = '\\\\d' + u'\\xAB'", 's = r"\\d" + "\\xab"'),
        ("py", "n = 0XFF + 1. + 1E+5", "n = 0xff + 1.0 + 1e5"),
        ("py", "class A():\n  'Old.'\n  x = a[(1, 2)]", 'class A:\n  """New."""\n  x = a[1, 2]'),
        ("py", "with a as b, c: f((x for x in y))", "with (a as b, c,): f(x for x in y)"),
        ("py", "from a import c, b\nimport z", "import z\nfrom a import (b, c,)"),
        ("js", "const f = x => {return {'a': 1.0}}", "const f = (x) => { return { a: 1, }; };"),
        ("js", "a && (b && c); new A", ";(a && b && c)\nnew A()"),
        ("js", "if (a) b(); else if (c) d()", "if (a) { b() } else if (c) { d() }"),
        ("jsx", "<p a='b'>x y <b>z</b></p>", '(<p a="b">\n x\n y{" "}\n <b>z</b>\n</p>)'),
        ("ts", "type A = | 'a' | {b: 1, c: 2}", 'type A = "a" | { b: 1; c: 2; };'),
        ("go", "if (a) { g(0XF, b); h() }", "if a {\n\tg(\n0xF,\nb,\n)\n\th()\n}"),
        ("go", "g(1)", "_, _ = g(1)"),
        ("rs", "g(1);", "let _ = g(1);"),
        ("java", 'g(x -> 1, "a b"); if (a) b();', 'g((x) -> 1, "a " + "b"); if (a) { b(); }'),
        ("java", 's = """\n  a\n   b\n  """;', 's = """\n      a\n       b\n      """;'),
        ("rs", "match a { 1 => { b } _ => g(|x| { x }) }", "match a { 1 => b, _ => g(|x| x,), }"),
        ("rb", "puts 'a', :b => 1\nx.each { |a| b }", 'puts("a", b: 1)\nx.each do |a|\n  b\nend'),
        ("cs", "int F() { return a+1; }", "int F()\n{\n\treturn a + 1; // why\n}"),
        ("kt", "fun f() {\n  g(a,b)\n}", "fun f() {\n\n    g(a, b)\n}"),
        ("sh", "if a; then\n b  c\nfi", "if a; then\n\tb c\nfi"),
    ],
)
def test_layout_is_no_change(ending, old, new):
    found = change(ending, wrapped(ending, old), wrapped(ending, new))
    assert (found.same_code, found.lines, found.cuts) == (True, {}, set())


@pytest.mark.parametrize(
    ("ending", "old", "new"),
    [
        ("py", "(a + b) * c", "a + b * c"),
        ("py", "x = (a,)", "x = (a)"),
        ("py", "from a import b", "from c import b"),
        ("py", "from a import b", "from a import b as c"),
        ("py", "x = (a + b) * c", "x: int = a + b * c"),
        ("py", "def f(n=1): g()", "def f(n: int = 2): g()"),
        ("ts", "x = (a + b) * c", "x = a + (b as number) * c"),
        ("py", "x = a[b,]", "x = a[b]"),
        ("py", "a, = b", "a = b"),
        ("py", "x = await (a ** b)", "x = await a ** b"),
        ("py", "x = 'a b'", "x = 'a  b'"),
        ("py", "x = 'a'", "x = b'a'"),
        ("py", "x = '\\n'", "x = r'\\n'"),
        ("py", "x = '{a}'", "x = f'{a}'"),
        ("py", "x = f'{a:>3}'", "x = f'{a:>4}'"),
        ("py", "x = f'{a=}'", "x = f'{a = }'"),
        ("py", "x = 1", "x = 1.0"),
        ("py", "if a:\n    b\n    c", "if a:\n    b\nc"),
        ("py", "if a:\n    b\n    c\nelse:\n    d", "if a:\n    b\nelse:\n    c\n    d"),
        ("py", "a()\nb()", "b()\na()"),
        (
            "py",
            "class E:\n    A = auto()\n    B = auto()",
            "class E:\n    B = auto()\n    A = auto()",
        ),
        ("js", "(a?.b).c", "a?.b.c"),
        ("js", "x = [a,]", "x = [a,,]"),
        ("js", "for (a;;) f()", "for (;a;) f()"),
        ("js", "function f() { return a }", "function f() { return\na }"),
        ("js", "x = `a ${b}`", "x = `a  ${b}`"),
        ("js", "import 'a'\nimport 'b'", "import 'b'\nimport 'a'"),
        ("jsx", "<p>a <b/></p>", "<p>a\n<b/></p>"),
        ("go", "const (\nA = iota\nB\nC\n)", "const (\nA = iota\nC\nB\n)"),
        ("go", "//go:embed a\nvar x int", "//go:embed b\nvar x int"),
        ("java", "x = new A();", "x = new A() {};"),
        ("java", 'x = a + b + "";', "x = a + b;"),
        ("rs", "{ let g = lock(); } h()", "let g = lock(); h()"),
        ("rs", "g()", "g();"),
        ("rs", "g((a,))", "g((a))"),
        ("rb", "a, b = c\nd, = e", "a, b = c\nd = e"),
        ("rb", "x = '#{a}'", 'x = "#{a}"'),
        ("rb", "raise Short unless enough?", "raise Short if enough?"),
        ("rb", "if a\n  b\nend", "unless a\n  b\nend"),
        ("rb", "class A\nend", "module A\nend"),
        ("cs", 'var s = "a b";', 'var s = "a  b";'),
        ("c", "x = a - -b;", "x = a --b;"),
        ("c", "#define A(x) 1", "#define A (x) 1"),
        ("kt", "val x = a - b", "val x = a\n- b"),
        ("sh", "a=b", "a= b"),
        ("hs", "f = do\n  a\n  b", "f = do\n  a\n    b"),
    ],
)
def test_what_looks_like_layout_and_has_a_meaning_is_a_change(ending, old, new):
    assert change(ending, wrapped(ending, old), wrapped(ending, new)).lines


def test_only_the_edited_lines_of_a_statement_count_and_they_lead_to_its_start():
    old = "def f():\n    return g(\n        a,\n        [\n            b],\n        '''\n x''')\n"
    assert change("py", old, old.replace("b]", "c]")).lines == {5: (4, 2, 3, 6, 7, 1)}
    assert list(change("py", old, old.replace(" x", " y")).lines) == [6]


def test_code_that_is_wrapped_is_not_changed_but_code_that_loses_its_guard_is():
    plain, guarded = (
        "def f():\n    a()\n    b()\n",
        "def f():\n    if x:\n        a()\n        b()\n",
    )
    assert list(change("py", plain, guarded).lines) == [2]
    assert list(change("py", guarded, plain).lines) == [2, 3]


def test_a_deletion_is_a_cut_in_what_held_it():
    found = change(
        "py", "A = 1\ndef f():\n    a()\n    b()\ndef g(): c()", "A = 1\ndef f():\n  a()"
    )
    assert (found.lines, found.cuts) == ({}, {0, 2})


@pytest.mark.parametrize(
    ("ending", "old", "new"),
    [
        ("py", "def f(a, b=1, *c):\n  x = a", "def f(a: A, b: B[C] = 1, *c: D) -> E:\n  x: A = a"),
        ("py", "def f(a: Optional[A]): g()", "def f(a: A | None): g()"),
        ("py", "def f(a): g()", "@overload\ndef f(a: A) -> A: ...\ndef f(a): g()"),
        ("ts", "const f = (a) => g(a.b, c)", "const f = <T,>(a: T): B => g<T>(a!.b, c as C)"),
        ("ts", "function f(a: A) { let x = a }", "function f(a: A[]): void { let x: B = a }"),
    ],
)
def test_an_edit_of_types_alone_asks_for_no_test(ending, old, new):
    found = change(ending, old, new)
    assert (found.lines, bool(found.cuts)) == ({}, True)


def test_an_import_that_is_dropped_is_no_edit():
    found = change("java", "import a.B;\nimport a.C;\nclass A {}", "import a.C;\nclass A {}")
    assert (found.lines, found.cuts) == ({}, set())


FUNCTIONS = {
    "py": ("{}", "def {}(n):\n    if n > {}:\n        fail(n)\n"),
    "ts": ("{}", "export const {} = (n: number) => {{\n  if (n > {}) fail(n);\n}};\n"),
    "go": ("package a\n{}", "func {}(n int) {{\n\tif n > {} {{\n\t\tfail(n)\n\t}}\n}}\n"),
    "java": ("class A {{\n{}}}\n", "void {}(int n) {{\n  if (n > {}) fail(n);\n}}\n"),
    "rs": ("{}", "#[inline]\nfn {}(n: u8) {{\n    if n > {} {{ fail(n); }}\n}}\n"),
    "rb": ("{}", "def {}(n)\n  fail(n) if n > {}\nend\n"),
}


def file_of(ending, **limits):
    frame, function = FUNCTIONS[ending]
    return frame.format("".join(function.format(*pair) for pair in limits.items()))


@pytest.mark.parametrize("ending", FUNCTIONS)
def test_a_function_that_moves_or_is_renamed_is_followed_and_only_its_edits_count(ending):
    a, b, owner = f"a.{ending}", f"b.{ending}", "A." * (ending == "java")
    old = {a: file_of(ending, f=1, g=2, h=3), b: file_of(ending, k=4)}

    def outcome(first, second):
        found = edits(old, {a: file_of(ending, **first), b: file_of(ending, **second)})
        return sum(len(one.lines) for one in found.files.values()), tuple(found.moves)

    assert outcome({"h": 3, "g": 2, "f": 1}, {"k": 4}) == (0, ())
    moved = Move(a, f"{owner}g", b, f"{owner}g")
    assert outcome({"f": 1, "h": 3}, {"g": 2, "k": 4}) == (0, (moved,))
    assert outcome({"f": 1, "h": 3}, {"g": 9, "k": 4}) == (1, (moved,))
    renamed = Move(a, f"{owner}g", a, f"{owner}vet")
    assert outcome({"f": 1, "vet": 2, "h": 3}, {"k": 4}) == (0, (renamed,))
    copied, moves = outcome({"f": 1, "g": 2, "h": 3}, {"g": 2, "k": 4})
    assert (copied > 1, moves) == (True, ())


def test_overloads_may_change_places_where_a_language_has_them():
    one, two = "void f(int n) { g(n); }\n", "void f(String s) { h(s); }\n"
    assert change("java", f"class A {{{one}{two}}}", f"class A {{{two}{one}}}").lines == {}
    one, two = "def f(n): g(n)\n", "def f(s): h(s)\n"
    assert change("py", one + two, two + one).lines


def test_a_caller_of_a_renamed_function_asks_for_no_test_unless_the_old_one_stays():
    old = "def f(n):\n    return n + 1\ndef g():\n    return f(2)\n"
    found = change("py", old, old.replace("f(", "inc("))
    assert (found.lines, found.cuts) == ({}, {1, 4})
    new = old.replace("f(2)", "inc(2)") + "def inc(n):\n    return n + 1\n"
    assert list(change("py", old, new).lines) == [4, 5, 6]


def test_a_function_that_is_rewritten_as_it_is_renamed_is_known_by_its_callers():
    old = {"a.py": "def f(n):\n    return n + 1\n", "b.py": "x = f(2)"}
    new = {"a.py": "def inc(value):\n    yield from more(value)\n", "b.py": "x = inc(2)"}
    found = edits(old, new)
    assert (found.moves, [*found.files["b.py"].lines]) == ([Move("a.py", "f", "a.py", "inc")], [1])


def test_the_members_of_a_renamed_class_stay_its_own():
    body = "class {}:\n    def __init__(self):\n        self.n = 0\n    def f(self):\n        {}\n"
    one, two = "return self.n + first(1, 2)", "raise Other(self.x, y)"
    old, new = (body.format(a, one) + body.format(b, two) for a, b in ("AB", "DC"))
    moves = {(one.old_name, one.name) for one in edits({"a.py": old}, {"a.py": new}).moves}
    assert moves >= {("A", "D"), ("A.__init__", "D.__init__"), ("B.__init__", "C.__init__")}


def test_a_method_that_leaves_its_class_has_changed_though_no_line_of_it_is_new():
    found = change(
        "py", "class A:\n  x = 1\n  def f(s):\n    g(s)", "class A:\n  x = 1\ndef f(s):\n  g(s)"
    )
    assert (found.lines, found.cuts) == ({}, {3})


def test_a_function_that_moves_may_take_its_imports_and_be_exported():
    function = "function f(n) {\n  return round(n) + 1;\n}\n"
    old = {"a.js": f"import {{round}} from 'm';\n{function}f(1);"}
    new = {"a.js": "f(1);", "b.js": f"import {{round}} from 'm';\nexport {function}"}
    assert edits(old, new).files["b.js"].lines == {}


@pytest.mark.parametrize(
    ("helper", "is_extracted"),
    [
        ("def vet(stock, n):\n    if n > stock:\n        raise Short(n, stock)\n", True),
        ("def vet(have, want):\n    if want > have:\n        raise Short(want, have)\n", True),
        ("def vet(stock, n):\n    print('unchecked', n)\n", False),
    ],
)
def test_a_helper_that_took_the_lines_of_its_caller_is_found(helper, is_extracted):
    old = "def f(stock, n):\n    if n > stock:\n        raise Short(n, stock)\n    return n\n"
    new = {"a.py": "def f(stock, n):\n    vet(stock, n)\n    return n\n", "b.py": helper}
    found = [(one.path, one.name) for one in edits({"a.py": old}, new).transfers]
    assert found == [("b.py", "vet")] * is_extracted


@pytest.mark.parametrize(("source", "is_moved"), [("codec", False), ("tests.fakes", True)])
def test_code_moves_to_a_file_of_the_tests_only_if_the_product_imports_that(source, is_moved):
    body = "    return json.dumps(value, sort_keys=True)\n"
    start = "def f(value):\n    check(value)\n    log(value, 1)\n    value = tidy(value)\n"
    new = {
        "a.py": f"from {source} import dump\n{start}    return dump(value)\n",
        "tests/fakes.py": f"def dump(value):\n{body}",
    }
    assert bool(edits({"a.py": start + body}, new).transfers) == is_moved


def test_a_method_that_is_deleted_has_not_moved_to_its_namesake_in_a_fake():
    flush = "    def flush(self):\n        self.stream.flush(force=True)\n"
    pager = "class Pager:\n    def show(self, text):\n        print(text, end=self.end)\n"
    pager += "        self.lines += text.count(self.end)\n        self.stream.flush()\n"
    new = {"a.py": pager, "tests/test_a.py": f"class Fake:\n{flush}"}
    assert edits({"a.py": pager + flush}, new).transfers == []


@pytest.mark.parametrize(("called", "taker"), [("Base", []), ("Fifo", ["Fifo.clear"])])
def test_a_call_of_one_class_moves_no_code_into_the_same_method_of_another(called, taker):
    method = "class {}:\n    def clear(self):\n        {}\n        self.order = {}\n"
    base, wipe = method.format("Base", "pass", 0), "Store.wipe(self, self.items)"
    old = base + method.format("Fifo", "pass", 1) + method.format("Timed", wipe, 2)
    new = base + method.format("Fifo", wipe, 1) + method.format("Timed", f"{called}.clear(self)", 2)
    assert [moved.name for moved in edits({"a.py": old}, {"a.py": new}).transfers] == taker


@pytest.mark.parametrize(
    ("ending", "old", "helper"),
    [
        ("py", "def f(a, b):\n  if %s:\n    stop()\n", "def over(x, y):\n  return y > x\n"),
        ("ts", "function f(a, b) { if (%s) stop() }\n", "const over = (x: N, y: N) => y > x\n"),
    ],
)
def test_a_helper_of_one_expression_is_found(ending, old, helper):
    path = f"a.{ending}"
    found = edits({path: old % "b > a"}, {path: old % "over(a, b)" + helper})
    assert [one.name for one in found.transfers] == ["over"]


@pytest.mark.parametrize("rest", ["", "def vet(n):\n    log(n)\n"], ids=["inlined", "in part"])
def test_lines_that_go_up_into_a_caller_are_found(rest):
    guard = "    if n < 1:\n        raise ValueError('empty')\n"
    old = f"def vet(n):\n{guard}    log(n)\ndef take(n):\n    vet(n)\n"
    found = edits({"a.py": old}, {"a.py": f"{rest}def take(n):\n{guard}"})
    assert [one.name for one in found.transfers] == ["take"]


def test_the_tests_within_a_rust_file_are_not_its_code():
    old = "fn f() { g(1); }\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn t() { g(2); }\n}\n"
    found = change("rs", old, old.replace("g(2)", "g(3)"))
    assert (found.lines, found.test_lines) == ({}, {5})


@pytest.mark.parametrize("broken", ["old", "new"])
def test_a_source_that_does_not_parse_is_compared_by_lines_and_says_so(broken):
    texts = {"old": "a('x')\nb()\n", "new": 'a("x")\nb()\n'}
    texts[broken] += "def (\n"
    found = edits({"a.py": texts["old"]}, {"a.py": texts["new"]}).files["a.py"]
    assert (1 in found.lines, 2 in found.lines) == (True, False)
    assert found.unread.startswith("in the base, line" if broken == "old" else "line")


@pytest.mark.parametrize(
    "new", ["if a:\n    b\n      c\nd", "if a:\n    b\n    c\n  d", "if a:\nb\nc\nd"]
)
def test_indentation_that_python_refuses_is_not_taken_for_layout(new):
    found = edits({"a.py": "if a:\n    b\n    c\nd"}, {"a.py": new}).files["a.py"]
    assert (bool(found.lines), bool(found.unread)) == (True, True)


def test_a_source_that_is_nested_too_deeply_is_compared_by_lines():
    deep = "x = " + "[" * 3000 + "%d" + "]" * 3000
    found = edits({"a.js": deep % 1}, {"a.js": deep % 2}).files["a.js"]
    assert (list(found.lines), found.unread) == ([1], "in the base, it is nested too deeply")


# Python's own parser is the judge. `and` and `or` are left out: their grouping has no meaning.
EXPRESSIONS = st.recursive(
    st.sampled_from(["a", "b", "1", "1.0", "'a'", '"a"', "b'a'", "'a' 'b'", "'ab'"]),
    lambda inner: st.builds(
        str.format,
        st.sampled_from(
            [
                *("({})", "({},)", "{} + {}", "{} * {}", "{} ** {}", "-{}", "f({})", "f({}, {},)"),
                *("f(({}, {}))", "[{}]", "a[{},]", "a[{}]", "{} < {}", "{} if a else {}"),
            ]
        ),
        inner,
        inner,
    ),
    max_leaves=3,
)
LINES = st.tuples(
    st.sampled_from(["x = {}", "if {}:", "return {}"]), EXPRESSIONS, st.integers(0, 2)
)


def program(lines):
    rows, depth = ["def f():"], 1
    for form, expression, closed in lines:
        rows.append(" " * depth + form.format(expression))
        depth = depth + 1 if form.endswith(":") else max(1, depth - closed)
    return "\n".join([*rows, " " * depth + "pass\n"])


@pytest.mark.slow
@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(LINES, min_size=1, max_size=6), LINES, st.data())
def test_a_change_is_seen_exactly_where_python_reads_another_program(lines, other, data):
    edited = list(data.draw(st.sampled_from([lines, lines[::-1], lines[1:] + lines[:1]])))
    at = data.draw(st.integers(0, len(lines) - 1))
    mixed = tuple(data.draw(st.sampled_from(pair)) for pair in zip(edited[at], other, strict=True))
    edited[at : at + data.draw(st.integers(0, 1))] = [mixed] * data.draw(st.integers(0, 1))
    old, new = program(lines), program(edited)
    found = change("py", old, new)
    assert bool(found.lines or found.cuts) == (ast.dump(ast.parse(old)) != ast.dump(ast.parse(new)))
    assert change("py", old, ast.unparse(ast.parse(old))).same_code


@pytest.mark.parametrize(
    ("ending", "old", "new", "is_restated"),
    [
        ("py", "abort(403)", "abort(HTTPStatus.FORBIDDEN)", True),
        ("py", "abort(403)", "abort(HTTPStatus.NOT_FOUND)", False),
        ("py", "assert n, 'low'", "assert n, 'too low'", True),
        ("py", "assert n == 'a', 'low'", "assert n == 'b', 'low'", False),
        ("py", "raise Low(n)", "raise Low(n) from error", True),
        ("ts", "var left = take(n)", "const left = take(n)", True),
        ("ts", "res.json({ error: 'no' })", "res.json({ error: 'not allowed' })", True),
        ("ts", "res.json({ state: 'no' })", "res.json({ state: 'yes' })", False),
        ("go", 'var e = fmt.Errorf("low")', 'var e = errors.New("low")', True),
    ],
)
def test_a_statement_that_a_linter_restyles_is_no_new_logic(ending, old, new, is_restated):
    path = f"a.{ending}"
    file = Diff([Versions(path, f"{old}\n".encode(), path, f"{new}\n".encode())]).files[path]
    assert (file.restated == set(file.lines)) is is_restated


@pytest.mark.parametrize(("value", "is_restated"), [("403", True), ("404", False)])
@pytest.mark.parametrize(
    ("ending", "constant", "code"),
    [
        ("py", "DENIED: int = {}", "def f():\n    abort(<>)"),
        ("ts", "export const DENIED = {};", "function f() {\n  abort(<>);\n}"),
        ("go", "package a; const DENIED = {}", "func f() {\n\tabort(<>)\n}"),
    ],
)
def test_a_value_that_only_gets_a_name_is_no_new_logic(ending, constant, code, value, is_restated):
    old = f"{constant.format(1).replace('DENIED', 'OTHER')}\n{code.replace('<>', '403')}\n"
    new = f"{constant.format(value)}\n{code.replace('<>', 'DENIED')}\n"
    assert (3 in change(ending, old, new).restated) is is_restated


def test_short_statements_that_move_to_a_helper_with_their_neighbours_are_no_new_logic():
    chain = "    {} word == 'FOR':\n        self.open.append(word)\n        return {}\n"
    start = "def level(self, word):\n    if word == 'END':\n        return -1\n"
    end = "    self.seen.add(word)\n    self.count += len(word)\n    return self.level\n"
    helper = f"{start}    return self.opens(word)\ndef opens(self, word):\n"
    old = start + chain.format("elif", 1) + "def seen(self, word):\n" + end
    for result, is_restated in (1, True), (2, False):
        new = helper + chain.format("if", result) + "def seen(self, word):\n" + end
        restated = change("py", old, new).restated
        assert ({6, 7} <= restated, 8 in restated) == (True, is_restated)


@pytest.mark.parametrize("text", ["const Slack = 0", "var Slack = 0", "const (\n\tSlack = 0\n)"])
def test_a_go_constant_is_a_definition_with_or_without_brackets(text):
    old = f"package a\n\n{text}\n".encode()
    (function,) = Diff([Versions("a.go", old, "a.go", old.replace(b"0", b"5"))]).functions
    assert function.name == "Slack"
