"""Hollow, violation and reach, through helpers in the test's own file and in others."""

import pytest

from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.snapshot import Snapshot
from tests.languages.reading import by_name, with_body


def last_test(project, files):
    for path, text in files.items():
        project.write(path, text)
    return Snapshot(WorkTree(str(project.root))).tests(path)[-1]


HELPERS = {
    "python": (
        {"idle": "pass", "refuses": "with pytest.raises(ValueError): take(9)"},
        {
            "tests/helpers.py": "def check():\n    %s\n",
            "tests/test_a.py": "import helpers\ndef test_a():\n    helpers.check()\n",
        },
    ),
    "base class": (
        {"idle": "pass", "refuses": "self.assertRaises(ValueError, take, 9)"},
        {
            "tests/base.py": "class Base:\n    def assertTaken(self):\n        %s\n",
            "tests/test_a.py": (
                "from base import Base\nclass TestA(Base):\n"
                "    def test_a(self):\n        self.assertTaken()\n"
            ),
        },
    ),
    "script": (
        {"idle": "", "refuses": "expect(() => take(9)).toThrow()"},
        {
            "test/util.ts": "export const verify = () => { %s }\n",
            "test/a.test.ts": 'import { verify as v } from "./util"\nit("a", () => { v() })\n',
        },
    ),
    "go": (
        {"idle": "", "refuses": "require.Error(t, Take(9))"},
        {
            "util_test.go": "package a\nfunc check(t *testing.T) { %s }\n",
            "a_test.go": "package a\nfunc TestA(t *testing.T) { check(t) }\n",
        },
    ),
    "java": (
        {"idle": "", "refuses": "assertThrows(Short.class, () -> take(9));"},
        {
            "src/test/java/Checks.java": "class Checks { static void verify() { %s } }\n",
            "src/test/java/ATest.java": "class ATest { @Test void a() { Checks.verify(); } }\n",
        },
    ),
    "rust": (
        {"idle": "", "refuses": "assert!(take(9).is_err());"},
        {
            "tests/common/mod.rs": "pub fn check() { %s }\n",
            "tests/a.rs": "mod common;\n#[test]\nfn a() { common::check(); }\n",
        },
    ),
}


@pytest.mark.parametrize("language", HELPERS)
@pytest.mark.parametrize("kind", ["idle", "refuses"])
def test_a_helper_in_another_file_counts_as_if_it_were_written_out(project, language, kind):
    bodies, files = HELPERS[language]
    test = last_test(project, {p: text.replace("%s", bodies[kind]) for p, text in files.items()})
    assert (test.hollow, test.expects_error) == (kind == "idle", kind == "refuses")


def test_a_helper_that_may_expect_an_error_does_so_only_for_the_calls_that_ask():
    text = """
        def check(n, error=None):
            if error:
                with pytest.raises(error):
                    take(n)
            else:
                assert take(n)
        def test_fine(): check(1)
        def test_refused(): check(9, error=ValueError)
        """
    tests = by_name("test_a.py", text)
    assert [test.expects_error for test in tests.values()] == [False, True]


@pytest.mark.parametrize(
    ("ending", "body", "is_violation"),
    [
        ("py", "assert get('/a').status_code == 403", True),
        ("py", "self.assertEqual(r.status_code, status.HTTP_404_NOT_FOUND)", True),
        ("py", "assert r.status_code in (401, 403)", True),
        ("py", "assert r.status_code >= 400", True),
        ("py", "for n, want in [(1, 200), (2, 409)]:\n    assert get(n).status == want", True),
        ("py", "assert r.status_code != 403", False),
        ("py", "assert r.status_code < 400", False),
        ("py", "assert r.status_code == 500", False),
        ("py", "assert get(404).status_code == 200", False),
        ("py", "assert total() == 403", False),
        ("js", "expect(res.status).toBe(404)", True),
        ("js", "expect(res.status).not.toBe(404)", False),
        ("js", 'await request(app).get("/a").expect(401)', True),
        ("go", "if rec.Code != http.StatusForbidden { t.Fatal() }", True),
        ("go", "if rec.Code == http.StatusForbidden { t.Fatal() }", False),
        ("go", "if got, want := resp.StatusCode, 404; got != want { t.Fatal() }", True),
        ("go", 'assert.HTTPStatusCode(t, h, "GET", "/", nil, 403)', True),
        ("py", "assert 400 <= get('/a').status_code < 500", True),
        ("java", "assertEquals(Response.Status.CONFLICT.getStatusCode(), r.getStatus());", True),
        ("go", "require.Equal(t, 429, resp.StatusCode)", True),
        ("java", 'mvc.perform(get("/a")).andExpect(status().isNotFound());', True),
        ("java", 'mvc.perform(get("/a")).andExpect(status().isOk());', False),
        ("java", 'given().get("/a").then().statusCode(400);', True),
        ("rs", "assert_eq!(res.status(), StatusCode::UNAUTHORIZED);", True),
        ("rb", "expect(response).to have_http_status(:not_found)", True),
        ("rb", "expect(response).not_to have_http_status(:not_found)", False),
        ("rb", "assert_response :forbidden", True),
    ],
)
def test_a_4xx_status_is_an_expected_error(ending, body, is_violation):
    assert with_body(ending, body).expects_error == is_violation


@pytest.mark.parametrize(
    ("body", "is_hollow"),
    [
        ("m = Mock(); watch(m); assert m.called_once_with(1)", True),
        ("m = Mock(); watch(m); self.assertTrue(m.not_called())", True),
        ("m = Mock(); watch(m); m.called_once_with(1)", True),
        ("m = Mock(); watch(m); m.assert_called_once", True),
        ("m = Mock(); watch(m); m.assert_called_once()", False),
        ("m = Mock(); watch(m); assert m.called", False),
        ("assert spy.called_with(1)", False),
        ("self.assertRaises(ValueError); take(9)", True),
        ("self.assertRaisesRegex(ValueError, 'no', take, 9)", False),
        ("class Tea(Product): pass", False),
        ("class Tea: pass", True),
        ("with shop: pass", False),
        ("shop.stock", False),
        ("shop.stock = 3", False),
        ("shop.stock == 3", True),
    ],
)
def test_what_only_looks_like_an_assertion_is_none(body, is_hollow):
    assert with_body("py", body).hollow == is_hollow


@pytest.mark.parametrize(
    ("base", "mark", "runs"),
    [
        ("unittest.TestCase", "", False),
        ("Mixin, Plain", "@mock.patch('a')", False),
        ("unittest.TestCase", "@async_test", True),
        ("unittest.IsolatedAsyncioTestCase", "", True),
        ("Unknown, Plain", "", True),
        ("Mixin", "", True),
    ],
)
def test_a_plain_test_case_does_not_run_a_coroutine(base, mark, runs):
    text = f"""
        class Mixin: pass
        class Plain(unittest.TestCase): pass
        class TestA({base}):
            {mark}
            async def test_a(self): assert await take(1)
        """
    assert (not by_name("test_a.py", text)["TestA/test_a"].never_runs) == runs


@pytest.mark.parametrize(
    ("path", "text", "is_self_contained"),
    [
        ("test_a.py", "def take(n): return n\ndef test_a(): assert take(1) == 1", True),
        ("test_a.py", "import math, shop\ndef test_a(): assert math.ceil(0.5) == 1", True),
        ("test_a.py", "import shop\ndef f(): return shop.n\ndef test_a(): assert f()", False),
        ("test_a.py", "import shop\nN = shop.n\ndef test_a(): assert N", False),
        ("test_a.py", "from shop import *\ndef test_a(): assert sum([1]) == 1", False),
        ("test_a.py", "def test_a(left): assert left == 1", False),
        ("test_a.py", "def test_a(): assert unknown(1)", False),
        ("test_a.py", "import os\ndef test_a(): assert not os.system('shop')", False),
        ("test_a.py", "def test_a(): assert open('shop.py').read()", False),
        ("a.test.js", 'const f = (n) => n\nit("a", () => { expect(f(1)).toBe(1) })', True),
        ("a.test.js", 'import "./shim"\nit("a", () => { expect([1].at(0)).toBe(1) })', False),
        ("a.test.js", 'it("a", async () => { expect(await fetch("/")).toBe(1) })', False),
        ("a.test.js", 'it("a", async () => { expect(await import("./a")).toBe(1) })', False),
        (
            "a.test.js",
            'let n\nbeforeEach(() => { n = shop() })\nit("a", () => { expect(n).toBe(1) })',
            False,
        ),
        ("a_test.go", 'package a\nfunc TestA(t *T) { if len("a") != 1 { t.Fail() } }', False),
        (
            "a_test.go",
            'package a\nimport "testing"\nfunc TestA(t *testing.T) { if len("") > 1 { t.Fail() } }',
            True,
        ),
        ("ATest.java", "class ATest { @Test void a() { assertEquals(1, Math.abs(1)); } }", True),
        ("ATest.java", "class ATest { @Test void a() { assertEquals(1, Shop.n()); } }", False),
        ("tests/a.rs", "#[test]\nfn a() { assert_eq!(vec![1].len(), 1); }", True),
        ("tests/a.rs", '#[test]\nfn a() { assert_eq!("a".shout(), "A"); }', False),
        ("a_spec.rb", 'it "a" do\n  expect([1].sum).to eq(1)\nend', True),
        ("a.test.js", 'it("a", () => { expect(jest.fn(() => 3)()).toBe(3) })', True),
        (
            "a.test.js",
            'import { vi } from "vitest"\nit("a", () => { expect(vi.fn(() => 3)()).toBe(3) })',
            True,
        ),
        ("a.test.js", 'it.each([1])("a", (n) => { expect([n]).toHaveLength(1) })', True),
        ("a.test.js", 'it("a", () => { expect(1).toBeInStock() })', False),
        (
            "a.test.js",
            'const assert = require("assert")\nit("a", () => { assert(1 > Date.now()) })',
            True,
        ),
        ("test_a.py", "def test_a(tmp_path): assert isinstance(tmp_path.name, str)", True),
        (
            "a_test.go",
            'package a\nimport "testing"\nfunc f(a, b int) int { return a - b }\n'
            "func TestA(t *testing.T) { for _, c := range []struct{ n int }{{n: 1}} {\n"
            't.Run("a", func(t *testing.T) { if f(c.n, 1) != 0 { t.Fail() } }) } }',
            True,
        ),
        ("a_spec.rb", "describe Shop do\nlet(:n) { 5 }\nit { expect(n - 2).to eq(3) }\nend", True),
        (
            "a_spec.rb",
            "describe Shop do\nlet(:n) { Shop.n }\nit { expect(n).to eq(3) }\nend",
            False,
        ),
        ("a_spec.rb", "describe Shop do\nit { is_expected.to eq(3) }\nend", False),
        ("a.rs", "fn f() {}\n#[test]\nfn a() { assert_eq!(vec![1].len(), 1); }", True),
        ("a.rs", "fn f() -> u8 { 1 }\n#[test]\nfn a() { assert_eq!(f(), 1); }", False),
        ("a_spec.rb", 'it "a" do\n  expect(1.dozen).to eq(12)\nend', False),
    ],
)
def test_a_test_is_self_contained_only_if_every_name_is_known(
    project, path, text, is_self_contained
):
    test = last_test(project, {"shop.py": "def sum(items): ...\n", path: text})
    assert test.judgement.is_self_contained == is_self_contained


@pytest.mark.parametrize(
    ("first", "second", "is_same"),
    [
        ("9 - (3 + 2)", "9 - 3 + 2", False),
        ("(9 - 3) + 2", "9 - 3 + 2", True),
        ("f(9) + 1", "f(9 + 1)", False),
        ("9 - five", "9 - (3 + 2)", True),
        ("(a + b).c", "a + b.c", False),
        ("[(1, (2, 3))]", "[((1, 2), 3)]", False),
        ("1e+3", "1E3", True),
        ("1_000", "(1000)", True),
    ],
)
def test_only_parentheses_that_regroup_count(project, first, second, is_same):
    text = f"five = 3 + 2\ndef test_a():\n    assert f() == {first}\n    assert f() == {second}\n"
    one, other = last_test(project, {"test_a.py": text}).checks
    assert (one.expected == other.expected) == is_same
