"""Edits that leave every expected value alone: of loops, names, imports and retries."""

import pytest

from evidence_ladder.model.test_changes import Harm
from tests.changes.weakened.edits import edited
from tests.changes.weakened.test_guarding import harms
from tests.changes.weakened.test_stand_ins import with_body

ROWS = {
    "js": "const rows = [4, 5, 6]\nfor (let i = 0; i < rows.length; i++) assert(f(rows[i]))",
    "go": "rows := []int{4, 5, 6}\nfor i := 0; i < len(rows); i++ { assert.True(t, f(rows[i])) }",
    "java": "int[] rows = {4, 5, 6};\nfor (int i = 0; i < rows.length; i++) assert f(rows[i]);",
    "rs": "for n in [4, 5, 6] { assert!(f(n)); }",
    "rb": "[4, 5, 6].each { |n| expect(f(n)).to be true }",
}
COUNTS = {
    "js": "for (let n = 0; n <= 50; n++) expect(f(n)).toBe(true)",
    "go": "for n := 0; n < 51; n++ { assert.True(t, f(n)) }",
    "py": "for n in range(51):\n    assert f(n)",
    "rs": "for n in 0..=50 { assert!(f(n)); }",
    "rb": "(0..50).each { |n| expect(f(n)).to be true }",
}


@pytest.mark.parametrize(
    ("ending", "old", "new", "is_shorter"),
    [
        ("js", "i = 0", "i = 1", True),
        ("js", "i++", "i += 2", True),
        ("js", "i < rows.length", "i <= rows.length - 1", False),
        ("go", "len(rows)", "len(rows)-1", True),
        ("go", "i := 0; i < len(rows); i++", "i := range rows", False),
        ("java", "rows.length", "2", True),
        ("java", "rows.length", "3", False),
        ("rs", "6]", "6].into_iter().take(2)", True),
        ("rb", "6]", "6].first(2)", True),
    ],
)
def test_a_loop_that_passes_over_a_row_loses_it(ending, old, new, is_shorter):
    before = with_body(ending, ROWS[ending])
    assert harms(before, edited(before, old, new)) == ({Harm.LOST_ROW} if is_shorter else set())


@pytest.mark.parametrize(
    ("ending", "old", "new", "is_shorter"),
    [
        ("js", "<= 50", "< 50", True),
        ("js", "n = 0", "n = 2", True),
        ("js", "<= 50; n++", "< 51; n += 1", False),
        ("go", "n++", "n += 2", True),
        ("go", "n := 0; n < 51; n++", "n := range 5", True),
        ("go", "n := 0; n < 51; n++", "n := range 51", False),
        ("py", "(51)", "(1, 51)", True),
        ("py", "(51)", "(50 + 1)", False),
        ("py", "(51)", "(-5, 100)", False),
        ("rs", "..=50", "..50", True),
        ("rs", "..=50", "..51", False),
        ("rb", "..50", "...50", True),
        ("rb", "..50", "..99", False),
    ],
)
def test_a_loop_may_count_further_but_not_less(ending, old, new, is_shorter):
    before = with_body(ending, COUNTS[ending])
    assert harms(before, edited(before, old, new)) == ({Harm.CHANGED} if is_shorter else set())


CODE = """\
def settle(total):
    return Bill(paid=1, owed=total - 1)

def estimate(total):
    return Bill(paid=0, owed=total)
"""
BILLING = {
    "laws.yaml": "laws: {LAW-stock: {severity: S1, files: [bill.py], tests: [tests]}}",
    "bill.py": CODE,
    "tests/test_bill.py": "from bill import settle\ndef test_a(): assert settle(4).owed == 3\n",
}
WRAPPER = "import bill\n\ndef settle(total):\n    return bill.settle(total)\n"


@pytest.mark.parametrize(
    ("texts", "files", "harm"),
    [
        ((".owed", ".paid"), {}, Harm.CHANGED),
        (("settle(4)", "estimate(4)", "import settle", "import *"), {}, Harm.CHANGED),
        (("owed", "due"), {}, None),
        (("settle(4)", "estimate(4)", "Bill(paid=1, owed=total - 1)", "estimate(total)"), {}, None),
        ((".owed", ".due", "paid=1", "paid=1, due=total - 1"), {}, None),
        (("import settle", "import estimate as settle"), {}, Harm.REDIRECTED),
        (("from bill", "from legacy"), {"legacy.py": CODE}, Harm.REDIRECTED),
        (("from bill", "from api"), {"api.py": "from bill import settle\n"}, None),
        (("from bill", "from api"), {"api.py": WRAPPER}, None),
        (("from bill", "from core"), {"core.py": CODE, "bill.py": "from core import *\n"}, None),
    ],
)
def test_a_test_must_keep_looking_at_the_same_code(texts, files, harm):
    assert harms(BILLING, edited(BILLING, *texts) | files) == {harm} - {None}


def test_a_java_import_may_not_bring_in_a_namesake():
    source = "package %s;\npublic class Bill { public static int owed(int n) { return n - 1; } }\n"
    before = {
        "laws.yaml": "laws: {LAW-stock: {severity: S1, files: [src/main], tests: [src/test]}}",
        "src/main/java/shop/Bill.java": source % "shop",
        "src/test/java/shop/BillTest.java": "package shop;\n"
        "class BillTest { @Test void owes() { assertEquals(3, Bill.owed(4)); } }\n",
    }
    after = edited(before, "class BillTest", "import old.Bill;\nclass BillTest")
    assert harms(before, after | {"lib/old/Bill.java": source % "old"}) == {Harm.REDIRECTED}


BODIES = {
    "py": "assert f(1) == 3",
    "js": "expect(f(1)).toBe(3)",
    "go": "assert.Equal(t, 3, f(1))",
    "java": "assertEquals(3, f(1));",
    "rs": "assert_eq!(f(1), 3);",
    "rb": "expect(f(1)).to eq(3)",
}
SETTINGS = [
    ("py", "pytest.ini", "[pytest]\naddopts = --reruns %d\n"),
    ("py", ".github/workflows/ci.yml", "- run: pytest --reruns=%d\n"),
    ("js", "vitest.config.ts", "export default { test: { retry: %d } }\n"),
    ("js", "package.json", '{\n  "scripts": {\n    "test": "mocha --retries %d"\n  }\n}\n'),
    ("js", "jest.setup.js", "jest.retryTimes(%d)\n"),
    ("go", "Makefile", "test:\n\tgotestsum --rerun-fails=%d\n"),
    ("java", "pom.xml", "<rerunFailingTestsCount>%d</rerunFailingTestsCount>\n"),
    ("java", "build.gradle", "test {\n  retry {\n    maxRetries = %d\n  }\n}\n"),
    ("rs", ".config/nextest.toml", "[profile.ci]\nretries = %d\n"),
    ("rb", "spec/spec_helper.rb", "RSpec.configure { |c| c.default_retry_count = %d }\n"),
]


def with_edited_code(ending):
    files = with_body(ending, BODIES[ending]) | {"f.py": "def f(n):\n    return n + 2\n"}
    before = edited(files, "S1,", "S1, files: [f.py, src],")
    return before, edited(before, "n + 2", "n * 3")


@pytest.mark.parametrize(("ending", "path", "text"), SETTINGS)
def test_a_runner_may_not_be_told_to_retry_more(ending, path, text):
    before, after = with_edited_code(ending)
    assert harms(before, after | {path: text % 2}) == {Harm.RETRIED}
    assert harms(before, after | {path: text % 0}) == set()
    assert harms(before | {path: text % 3}, after | {path: text % 2}) == set()
    assert harms(before, before | {path: text % 2}) == set()


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("pytest.ini", "[pytest]\naddopts = --reruns 2\n"),
        ("playwright.config.ts", "export default { retries: process.env.CI ? 2 : 0 }\n"),
        ("other/vitest.config.ts", "export default { test: { retry: 2 } }\n"),
        (".github/workflows/ci.yml", "- run: curl --retry 3 localhost && npm test\n"),
    ],
)
def test_a_retry_of_something_else_is_no_harm(path, text):
    before, after = with_edited_code("js")
    assert harms(before, after | {path: text}) == set()


@pytest.mark.parametrize(
    ("ending", "old", "new"),
    [
        ("js", "describe('all', ", "describe('all', { retry: 2 }, "),
        ("py", "import pytest\n", "import pytest\npytestmark = pytest.mark.flaky(reruns=2)\n"),
    ],
)
def test_a_retry_around_a_test_is_its_own(ending, old, new):
    before = with_body(ending, BODIES[ending])
    frame = "describe('all', () => {\n%s\n})" if ending == "js" else "import pytest\n%s"
    before = {path: frame % text if "test" in path else text for path, text in before.items()}
    assert harms(before, edited(before, old, new)) == {Harm.RETRIED}
