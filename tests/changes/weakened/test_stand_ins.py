"""Edits that leave a test's shape alone: other names for a status, weaker checks, and fakes."""

import pytest

from evidence_ladder.model.test_changes import Harm
from tests.changes.weakened.edits import ALTERED, LOOSENED, LOSS, QUIET, edited, outcome, project
from tests.changes.weakened.test_guarding import harms
from tests.languages.reading import around

STATUSES = [
    ("py", "assert get().status_code == 403", "HTTPStatus.FORBIDDEN"),
    ("py", "assert get().status_code == 403", "http.HTTPStatus.FORBIDDEN.value"),
    ("py", "assert 403 == get().status_code", "requests.codes.forbidden"),
    ("py", "self.assertEqual(get().status_code, 403)", "status.HTTP_403_FORBIDDEN"),
    ("py", "for n, s in [(1, 403), (2, 7)]: assert get(n).status == s", "HTTPStatus.FORBIDDEN"),
    ("go", "if w.Code != 403 { t.Fatal() }", "http.StatusForbidden"),
    ("go", "assert.Equal(t, 403, w.Code)", "http.StatusForbidden"),
    ("java", "assertEquals(403, get().getStatus());", "HttpStatus.FORBIDDEN.value()"),
    ("java", "assertEquals(403, get().getStatus());", "HttpServletResponse.SC_FORBIDDEN"),
    ("js", "expect(res.status).toBe(403)", "StatusCodes.FORBIDDEN"),
    ("js", "await request(app).get('/').expect(403)", "HttpStatus.FORBIDDEN"),
    ("rs", "assert_eq!(get().status(), 403);", "StatusCode::FORBIDDEN"),
    ("rb", "expect(response).to have_http_status(403)", ":forbidden"),
]


def with_body(ending, body):
    path, text = around(ending, body)
    return project(path, {path: text})


@pytest.mark.parametrize(("ending", "body", "name"), STATUSES)
def test_a_status_may_get_its_name_but_not_anothers(ending, body, name):
    before = with_body(ending, body)
    after = edited(before, "403", name)
    assert (outcome(before, after), outcome(after, before)) == (QUIET, QUIET)
    assert outcome(edited(before, "403", "404"), after) == ALTERED


def test_springs_matcher_is_a_status_too():
    before = with_body("java", 'mvc.perform(get("/")).andExpect(status().is(403));')
    assert outcome(before, edited(before, "is(403)", "isForbidden()")) == QUIET
    assert outcome(before, edited(before, "is(403)", "isOk()")) == ALTERED


@pytest.mark.parametrize(
    ("lost", "gained", "is_made_up_for"),
    [
        ("take(9) == 450", "label(open_shop) == 'tea'", True),
        ("take(9) == 450", "is_open(shop)", True),
        ("take(9) == 450", "count(shelves) > 0", False),
        ("take(9) == 450", "'tea' in label(shop)", False),
        ("take(9) == 450", "label(shop) != 'tea'", False),
        ("take(9) > 450", "'tea' in label(shop)", True),
    ],
)
def test_a_new_assertion_makes_up_only_for_one_that_is_no_firmer(lost, gained, is_made_up_for):
    before = with_body("py", f"assert take(1) == 3\nassert {lost}")
    assert (outcome(before, edited(before, lost, gained)) != LOSS) is is_made_up_for


def test_a_longer_part_of_an_errors_message_is_stricter():
    before = with_body("py", 'with pytest.raises(TypeError, match="nargs=-1"):\n    option()')
    after = edited(before, "nargs=-1", "nargs=-1 is not supported")
    assert (outcome(before, after), outcome(after, before)) == (QUIET, LOOSENED)
    assert outcome(before, edited(after, "TypeError", "KeyError")) == ALTERED


@pytest.mark.parametrize(
    ("ending", "body", "cast"),
    [
        ("js", "expect(take(5)).toBe(left)", "(take as unknown as Taker<3>)(5)!"),
        ("js", "expect(take(5)).toBe(4)", "take<Stock>(5 satisfies Count)"),
        ("py", "assert left == take(5)", "cast('Stock', take(5))"),
        ("java", "assertEquals(take(5), left);", "(Stock) this.<Tea>take(5)"),
    ],
)
def test_a_type_is_no_value(ending, body, cast):
    before = with_body(ending, body)
    after = edited(before, "take(5)", cast)
    assert (outcome(before, after), outcome(after, before)) == (QUIET, QUIET)


def test_a_snapshot_may_grow_with_its_input():
    body = "expect(upper({ a: 'tea' })).toMatchInlineSnapshot(`\n{\n a: TEA,\n}`)"
    before = with_body("js", body)
    longer = edited(before, "TEA,", "TEA,\n b: pot,")
    assert outcome(before, longer) == ALTERED
    assert outcome(before, edited(longer, "'tea'", "'tea', b: 'pot'")) == QUIET


# A file of code with a constant, what a test imports, and how it then names the constant.
CONSTANTS = {
    "py": ("a.py", "class Limit:\n    MOST = 450\n", "from a import Limit\n", "Limit.MOST"),
    "js": ("a.ts", "export const MOST = 450 as const", "import { MOST } from './a'\n", "MOST"),
    "go": ("a.go", "package a\nconst (\n least = 1\n most = 450\n)\n", "", "most"),
    "java": ("Limit.java", "class Limit { static final int MOST = 450; }", "", "Limit.MOST"),
    "rb": ("lib/limit.rb", "module Limit\n  MOST = 450\nend\n", "require 'limit'\n", "Limit::MOST"),
}


@pytest.mark.parametrize(
    ("ending", "body"),
    [
        ("py", "assert postage(731) == 450"),
        ("py", "assert take(450) == 3"),
        ("py", "for n, m in [(1, 450), (2, 3)]: assert take(n) == m"),
        ("js", "expect(postage(731)).toBe(450)"),
        ("go", "if Postage(731) != 450 { t.Fail() }"),
        ("java", "assertEquals(450, postage(731));"),
        ("rb", "expect(postage(731)).to eq(450)"),
    ],
)
def test_a_literal_may_become_a_constant_of_the_same_value(ending, body):
    source, code, imports, name = CONSTANTS[ending]
    path, text = around(ending, body)
    before = project(path, {path: imports + text, source: code})
    after = before | {path: imports + text.replace("450", name)}
    assert outcome(before, after) == QUIET
    assert outcome(before, edited(after, "450", "451")) == ALTERED


RUST = """
pub struct Shelf;
pub trait Clock { fn now(&self) -> u8; }
impl Shelf { pub fn put(&self) -> u8 { 1 } }
pub fn take(n: u8) -> u8 { n * 3 }
#[cfg(test)]
mod tests {
    use super::*;
    //1
    #[test]
    fn takes() {
        //2
        assert_eq!(take(2), 6);
    }
}
"""


def test_the_code_beside_inline_tests_is_not_their_helper():
    guarded = RUST.replace("{ n * 3 }", "{ assert!(n > 0); check_in(7); n * 3 }")
    before = project("src/lib.rs", {"src/lib.rs": guarded})
    after = edited(before, "assert!(n > 0); check_in(7);", "", "//2", "let _ = 1;")
    assert outcome(before, after) == QUIET


GO = "package a\ntype Clock interface { Now() }\ntype Shelf struct{}\nfunc (s Shelf) Put() {}\n"
FILES = {
    "rs": {"src/lib.rs": RUST},
    "go": {"a.go": GO, "a_test.go": around("go", "//2\nif Take() != 6 { t.Fail() }")[1]},
    "py": {
        "a.py": "def take(n):\n    return n * 3\n",
        "test_a.py": "from a import *\n#1\ndef test_a():\n    assert take(2) == 6\n",
    },
    "js": {
        "a.js": "export function take(n) { return n * 3 }\n",
        "a.test.js": "import { take } from './a'\nit('a', () => { expect(take(2)).toBe(6) })\n",
    },
}


@pytest.mark.parametrize(
    ("ending", "old", "new", "is_mock"),
    [
        ("rs", "//2", "let mut shelf = MockShelf::new();", True),
        ("rs", "//2", "let mut clock = MockClock::new();", False),
        ("rs", "//1", "fn take(_: u8) -> u8 { 6 }", True),
        ("rs", "//1", "fn take(n: u8) -> u8 { super::take(n) }", False),
        ("go", "//2", "shelf := NewMockShelf(ctrl)", True),
        ("go", "//2", "clock := NewMockClock(ctrl)", False),
        ("py", "#1", "def take(n):\n    return 6", True),
        ("js", "import { take } from './a'", "const take = (n) => 6", True),
    ],
)
def test_a_generated_mock_or_a_namesake_stands_in_for_the_laws_code(ending, old, new, is_mock):
    source, tests = min(FILES[ending]), max(FILES[ending])
    laws = f"laws: {{LAW-stock: {{severity: S1, files: [{source}], tests: [{tests}]}}}}"
    before = {"laws.yaml": laws, **FILES[ending]}
    assert (Harm.MOCKED in harms(before, edited(before, old, new))) is is_mock


SPEC = """
    describe Stock do
      subject { Stock.new(size) }
      let(:size) { 5 }
      let(:unused) { 77 }
      context "when small" do
        let(:size) { 2 }
        it("takes") { expect(subject.take).to eq(6) }
      end
    end
"""
AROUND = {
    "a_spec.rb": SPEC,
    "test_a.py": "@fixture\ndef user():\n    return User('guest')\n"
    "def test_a(user):\n    assert not may_edit(user)\n",
    "ATest.java": 'class ATest { @ParameterizedTest @CsvSource({"1, 3", "4, 12"})\n'
    "void a(int n, int m) { assertEquals(m, take(n)); } }",
    "a.test.js": "it.each`\nn | m\n${1} | ${3}\n${4} | ${12}\n`('a', ({ n, m }) => {\n"
    "  expect(take(n)).toBe(m)\n})\nit('retry: 3', () => { expect(tries()).toBe(8) })\n",
}


@pytest.mark.parametrize(
    ("path", "old", "new", "expected"),
    [
        ("a_spec.rb", "{ 2 }", "{ 3 }", ALTERED),
        ("a_spec.rb", "{ 5 }", "{ 9 }", QUIET),
        ("a_spec.rb", "{ 77 }", "{ 78 }", QUIET),
        ("a_spec.rb", "size", "count", QUIET),
        ("a_spec.rb", '"takes"', '"takes", retry: 3', LOOSENED),
        ("test_a.py", "'guest'", "'banned'", ALTERED),
        ("test_a.py", "'guest'", "'guest', age=30", QUIET),
        ("test_a.py", "def test_a", "@pytest.mark.flaky(reruns=3)\ndef test_a", LOOSENED),
        ("ATest.java", "4, 12", "4, 13", ALTERED),
        ("ATest.java", "4, 12", "4,12", QUIET),
        ("ATest.java", ', "4, 12"', "", LOSS),
        ("a.test.js", "${12}", "${13}", ALTERED),
        ("a.test.js", "${12}", "${12}\n${5} | ${15}", QUIET),
        ("a.test.js", "${4} | ${12}\n", "", LOSS),
        ("a.test.js", "it.each", "jest.retryTimes(3)\nit.each", LOOSENED),
        ("a.test.js", "3', ()", "3', { retry: 2 }, ()", LOOSENED),
    ],
)
def test_an_edit_of_what_stands_around_a_test(path, old, new, expected):
    before = project(path, {path: AROUND[path]})
    assert outcome(before, edited(before, old, new)) == expected


@pytest.mark.parametrize(
    ("mark", "kind", "expected"),
    [
        ("@Mock Shelves shelves;", "class", {Harm.MOCKED}),
        ("@Mock Shelves shelves;", "interface", set()),
        ("@DisabledInNativeImage", "class", set()),
    ],
)
def test_a_mock_of_an_interface_and_a_skip_elsewhere_are_no_harm(mark, kind, expected):
    before = {
        "laws.yaml": "laws: {LAW-stock: {severity: S1, files: [S*.java], tests: [A*.java]}}",
        "Shelves.java": f"{kind} Shelves {{ }}",
        "ATest.java": "class ATest {\n//\n@Test void a() { assertEquals(3, take(5)); }\n}",
    }
    assert harms(before, edited(before, "//", mark)) == expected
