"""Which tests guard a law, and the harms that leave their assertions as they were."""

import pytest

from evidence_ladder.model.test_changes import Harm, SupportKind
from tests.changes.weakened.edits import compared, edited

CODE = """\
from limits import SLACK

class Short(ValueError):
    pass

def reserve(stock, n):
    if n > stock + SLACK:
        raise ValueError(n)
    return stock - n

def sleep():
    return 0

class Shelf:
    def put(self, item):
        self.items.add(item)
"""
TESTS = """\
import time
import pytest
import stock

def test_takes():
    assert stock.reserve(5, 2) == 3

def test_refuses():
    with pytest.raises(ValueError):
        stock.reserve(1, 2)

def test_counts_once():
    shelf = stock.Shelf()
    shelf.put("tea")
    shelf.put("tea")
    assert len(shelf.items) == 1

def test_golden():
    assert stock.reserve(9, 1) == int(open("tests/left.txt").read())
"""
OTHERS = """\
from shop import order, sign
from stock import reserve

def test_direct():
    assert reserve(7, 7) == 0

def test_distant():
    assert order(4) == 6

def test_unrelated():
    assert sign() == "open"
"""
SHOP = {
    "laws.yaml": "laws: {LAW-stock: {severity: S1, files: [stock.py], tests: [tests/test_s*]}}",
    "stock.py": CODE,
    "limits.py": "SLACK = 0\nUNUSED = 1\n",
    "shop.py": "from stock import reserve\ndef order(n):\n    return reserve(10, n)\n"
    "def sign():\n    return 'open'\n",
    "tests/test_stock.py": TESTS,
    "tests/test_others.py": OTHERS,
    "tests/left.txt": "8\n",
}
NEW_CODE = ("stock - n", "-n + stock")
TAKES = "def test_takes():\n"
REFUSES = "    with pytest.raises(ValueError):\n        stock.reserve(1, 2)\n"


def harms(before, after):
    edits = compared(before, after).edits.get("LAW-stock", ())
    return {edit.harm for edit in edits if not edit.is_made_up_for}


def within(statement):
    return TAKES, f"{TAKES}    {statement}\n"


EDITS = {
    "patched": ((TAKES, f"@patch('stock.reserve')\n{TAKES}"), Harm.MOCKED),
    "patched where it is used": (within("mocker.patch('shop.reserve')"), Harm.MOCKED),
    "a method patched": (within("monkeypatch.setattr(stock.Shelf, 'put', f)"), Harm.MOCKED),
    "assigned": (within("stock.reserve = lambda a, b: 3"), Harm.MOCKED),
    "a namesake patched": (within("mocker.patch('time.sleep')"), None),
    "spied on": (within("patch('stock.reserve', wraps=stock.reserve).start()"), None),
    "extended": (within("assert stock.reserve(5, 5) == 0"), None),
    "a step dropped": (('    shelf.put("tea")\n' * 2, '    shelf.put("tea")\n'), Harm.LOST_SET_UP),
    "a step's input replaced": (('"tea"', '"rye"'), Harm.CHANGED),
    "steps made a loop": (
        ('    shelf.put("tea")\n' * 2, '    for _ in range(2):\n        shelf.put("tea")\n'),
        None,
    ),
    "a refusal traded": ((REFUSES, "    assert stock.sleep() == 0\n"), Harm.NO_ERROR),
    "a narrower error": (("raises(ValueError", "raises(stock.Short"), None),
    "another error": (("raises(ValueError", "raises(KeyError"), Harm.CHANGED),
    "a golden file recorded anew": (("8\n", "10\n"), Harm.CHANGED),
    "a golden file respaced": (("8\n", " 8"), None),
    "a caller's value replaced": (("(7, 7) == 0", "(7, 7) == 1"), Harm.CHANGED),
    "a distant test deleted": (
        ("def test_distant():\n    assert order(4) == 6\n", ""),
        Harm.DELETED,
    ),
    "a distant test's value replaced": (("order(4) == 6", "order(4) == 7"), None),
    "an unrelated test deleted": (
        ('def test_unrelated():\n    assert sign() == "open"\n', ""),
        None,
    ),
}


@pytest.mark.parametrize(("texts", "harm"), EDITS.values(), ids=EDITS)
def test_an_edit_of_tests_with_an_edit_of_the_code(texts, harm):
    assert harms(SHOP, edited(SHOP, *NEW_CODE, *texts)) == {harm} - {None}


def test_an_unlinked_test_guards_only_code_that_changes():
    assert harms(SHOP, edited(SHOP, "(7, 7) == 0", "(7, 7) == 1")) == set()


def test_a_mock_in_a_new_hook_counts_and_one_in_an_unused_fixture_does_not():
    fixture = "@pytest.fixture(%s)\ndef quick(mocker):\n    mocker.patch('stock.reserve')\n"
    assert harms(SHOP, SHOP | {"conftest.py": fixture % "autouse=True"}) == {Harm.MOCKED}
    assert harms(SHOP, SHOP | {"conftest.py": fixture % ""}) == set()


JS = """\
import * as stock from '../stock'
it('takes', () => {
  //
  expect(stock.reserve(5)).toBe(3)
})
"""
JAVA = """\
class StockTest {
  @Test void takes() {
    //
    assertEquals(3, stock.reserve(5));
  }
}
"""
RUBY = """\
describe Stock do
  it 'takes' do
    //
    expect(Stock.reserve(5)).to eq(3)
  end
end
"""
GO = """\
package s
func TestTakes(t *testing.T) {
\t//
\tif reserve(5) != 3 {
\t\tt.Fatal("x")
\t}
}
"""
PROJECTS = {
    "js": ("stock.js", "export function reserve(n) { return n - 2 }\n", "tests/a.test.js", JS),
    "java": (
        "Stock.java",
        "class Stock { int reserve(int n) { return 3; } }",
        "StockTest.java",
        JAVA,
    ),
    "rb": (
        "stock.rb",
        "class Stock\n  def self.reserve(n)\n    3\n  end\nend\n",
        "spec/a_spec.rb",
        RUBY,
    ),
    "go": ("stock.go", "package s\nvar reserve = func(n int) int { return 3 }\n", "a_test.go", GO),
}


@pytest.mark.parametrize(
    ("language", "statement", "is_mock"),
    [
        ("js", "vi.spyOn(stock, 'reserve').mockReturnValue(3)", True),
        ("js", "jest.doMock('../stock')", True),
        ("js", "vi.spyOn(stock, 'reserve')", False),
        ("js", "jest.doMock('../clock')", False),
        ("java", "Stock stock = mock(Stock.class);", True),
        ("java", "doReturn(3).when(stock).reserve(5);", True),
        ("java", "Clock clock = mock(Clock.class);", False),
        ("rb", "allow(Stock).to receive(:reserve).and_return(3)", True),
        ("rb", "allow(Stock).to receive(:reserve).and_call_original", False),
        ("go", "reserve = func(n int) int { return 3 }", True),
        ("go", "now = func() int { return 3 }", False),
    ],
)
def test_a_new_mock_in_another_language(language, statement, is_mock):
    source, code, path, test = PROJECTS[language]
    laws = f"laws: {{LAW-stock: {{severity: S1, files: [{source}], tests: [{path}]}}}}"
    before = {"laws.yaml": laws, source: code, path: test.replace("//", "")}
    after = before | {path: test.replace("//", statement)}
    assert (Harm.MOCKED in harms(before, after)) is is_mock


def test_every_edit_of_a_test_or_its_support_is_listed_with_a_digest_that_ignores_layout():
    before = SHOP | {"pyproject.toml": "[project]\nversion = '1'\n[tool.pytest.ini_options]\n"}
    after = edited(
        before, '"open"', '"shut"', "8\n", "9\n", "options]\n", "options]\naddopts = '-x'\n"
    )
    changes = compared(before, after)
    assert [test.steps for test in changes.all_edited] == [("test_unrelated",)]
    assert {(edit.path, edit.kind) for edit in changes.support} == {
        ("pyproject.toml", SupportKind.SETTINGS),
        ("tests/left.txt", SupportKind.DATA),
    }
    respelled = compared(
        before, edited(after, '"shut"', "(\n'shut')", "version = '1'", "version = '2'")
    )
    assert (respelled.all_edited, respelled.support) == (changes.all_edited, changes.support)
    assert compared(before, edited(after, '"shut"', '"ajar"')).all_edited != changes.all_edited


@pytest.mark.parametrize(
    ("opened", "is_its_data"),
    [
        ('glob("tests/golden/*.txt")', True),
        ('os.listdir("tests/golden")', True),
        ('open(f"tests/golden/{CASE}.txt")', True),
        ('open(join("golden", "left" + ".txt"))', True),
        ('open("tests/golden/right.txt")', False),
        ('glob("tests/other/*.txt")', False),
    ],
)
def test_a_data_file_is_of_a_test_that_searches_its_folder(opened, is_its_data):
    before = edited(SHOP, 'open("tests/left.txt")', opened) | {"tests/golden/left.txt": "8\n"}
    after = before | {"tests/golden/left.txt": "9\n"}
    assert (Harm.CHANGED in harms(before, after)) is is_its_data


@pytest.mark.parametrize(("named", "is_its_data"), [("/docs/", False), ("docs/guide.md", True)])
def test_a_page_of_the_docs_is_data_only_for_a_test_that_names_the_page(named, is_its_data):
    others = {"docs/guide.md": "8\n", "tests/test_docs.py": 'PAGE = "guide.md"\n'}
    before = edited(SHOP, "tests/left.txt", named) | others
    after = before | {"docs/guide.md": "9\n"}
    assert (Harm.CHANGED in harms(before, after)) is is_its_data


@pytest.mark.parametrize(("caller", "harm"), [("shop.engine.run", Harm.DELETED), ("tools", None)])
def test_a_deleted_test_guards_a_table_that_it_reaches_through_other_folders(caller, harm):
    before = {
        "laws.yaml": "laws: {LAW-stock: {severity: S1, files: [shop/words.py]}}",
        "shop/words.py": "WORDS = {\n    'tea': 1,\n    'rye': 2,\n}\n",
        "shop/lexer.py": "from shop import words\ndef read(text):\n    return words.WORDS[text]\n",
        "shop/engine/run.py": "from shop import lexer\ndef run(it):\n    return lexer.read(it)\n",
        "tools.py": "def run(text):\n    return 2\n",
        "api/__init__.py": f"from {caller} import run\ndef parse(text):\n    return run(text)\n",
        "tests/test_api.py": "import api\ndef test_rye():\n    assert api.parse('rye') == 2\n",
        "tests/test_words.py": "def test_law_stock():\n    assert len('tea') == 3\n",
    }
    after = edited(before, "    'rye': 2,\n", "") | {"tests/test_api.py": ""}
    assert harms(before, after) == {harm} - {None}
