import pytest

from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.snapshot import Snapshot

PYTHON = {
    "src/shop/__init__.py": "from .stock import reserve as take\nfrom .prices import *\n",
    "src/shop/stock.py": (
        "from . import prices\nimport json\nLIMIT = 5\n"
        "def reserve(n):\n    return prices.total(n) < LIMIT  # Till\n"
        "class Till:\n    def open(self):\n        return self.count()\n    def count(self): ...\n"
    ),
    "src/shop/prices.py": "def total(n): ...\n",
    "src/shop/json.py": "def dumps(): ...\n",
    "tests/conftest.py": "from shop.prices import total\n",
    "tests/helpers.py": "def check():\n    from shop import take\n",
    "tests/test_a.py": "import shop.stock, json\nimport shop as s\nfrom helpers import check\n",
}
SCRIPT = {
    "package.json": '{"name": "shop", "exports": {".": {"import": "./dist/index.mjs"}}}',
    "tsconfig.json": '{"extends": "./base"}',
    "base.json": '{ // ours\n"compilerOptions": {"paths": {"@app/*": ["./src/*"],}}}',
    "src/index.ts": 'export * from "./stock.js"\nexport { default as Till } from "./till"\n',
    "src/stock.ts": "export function reserve() {}\nconst low = 1\nexport { low as LOW }\n",
    "src/till/index.ts": "export default class Till { open() {} }\n",
    "src/old.js": "exports.price = () => 1\n",
    "test/a.test.ts": (
        'import { reserve, Till, LOW } from "shop"\nimport * as stock from "@app/stock"\n'
        'import old from "../src/old"\nconst { price: cost } = require("../src/old")\n'
        'import { it } from "vitest"\n'
    ),
}
GO = {
    "go.mod": "module example.com/shop/v2\n",
    "stock/stock.go": "package stock\ntype Till struct{}\nfunc Reserve() int { return Limit }\n",
    "stock/limit.go": "package stock\nconst (\n\tLimit = 5\n)\nfunc (t *Till) Open() {}\n",
    "stock/other.go": "package stock\nfunc Other() {}\n",
    "stock/a_test.go": "package stock\nfunc TestA(t *testing.T) { Reserve() }\n",
    "main.go": 'package main\nimport s "example.com/shop/v2/stock"\nfunc main() { s.Other() }\n',
}
JAVA = {
    "src/main/java/shop/Stock.java": "package shop;\nclass Stock { static void reserve() {} }\n",
    "src/main/java/shop/pay/Till.java": "package shop.pay;\nclass Till { static void open() {} }\n",
    "src/main/java/shop/tax/Rate.java": "package shop.tax;\nclass Rate {}\n",
    "src/test/java/shop/ATest.java": (
        "package shop;\nimport static shop.pay.Till.*;\nimport shop.tax.*;\n"
        "class ATest { void a() { Stock.reserve(); new Rate(); } }\n"
    ),
}
RUST = {
    "Cargo.toml": '[package]\nname = "my-shop"\n',
    "src/lib.rs": "pub mod stock;\nmod till;\npub use till::{Till as Desk};\nconst LOW: u8 = 1;\n",
    "src/stock.rs": "use super::LOW;\npub fn reserve() {}\nmod tests { use super::*; }\n",
    "src/till/mod.rs": "pub struct Till;\nimpl Till { fn open() {} }\n",
    "tests/common/mod.rs": "pub fn check() {}\n",
    "tests/a.rs": "mod common;\nuse my_shop::{stock::{self, reserve}, Desk};\n",
}
RUBY = {
    "lib/shop.rb": 'require "shop/stock"\n',
    "lib/shop/stock.rb": "module Shop\n  class Stock\n    def take; end\n  end\nend\n",
    "app/models/cash_desk.rb": "class CashDesk\nend\n",
    "spec/support/checks.rb": "def check; end\n",
    "spec/a_spec.rb": 'require "shop"\ndescribe CashDesk do\n  it { Shop::Stock.new }\nend\n',
}


def imports_of(project, files):
    for path, text in files.items():
        project.write(path, text)
    return Snapshot(WorkTree(str(project.root))).imports


@pytest.mark.parametrize(
    ("files", "path", "meanings"),
    [
        (
            PYTHON,
            "tests/test_a.py",
            {
                "s.take": "src/shop/stock.py::reserve",
                "s.total": "src/shop/prices.py::total",
                "shop.stock.Till.open": "src/shop/stock.py::Till.open",
                "shop.stock.Till.inherited": "src/shop/stock.py::Till",
                "check": "tests/helpers.py::check",
                "json.dumps": None,
            },
        ),
        (
            SCRIPT,
            "test/a.test.ts",
            {
                "reserve": "src/stock.ts::reserve",
                "Till.open": "src/till/index.ts::Till.open",
                "LOW": "src/stock.ts::low",
                "stock.reserve": "src/stock.ts::reserve",
                "old.price": "src/old.js::price",
                "cost": "src/old.js::price",
                "it": None,
            },
        ),
        (
            GO,
            "stock/a_test.go",
            {"Limit": "stock/limit.go::Limit", "Till.Open": "stock/limit.go::Till.Open", "t": None},
        ),
        (GO, "main.go", {"s.Reserve": "stock/stock.go::Reserve", "s.TestA": None}),
        (
            JAVA,
            "src/test/java/shop/ATest.java",
            {
                "Stock.reserve": "src/main/java/shop/Stock.java::Stock.reserve",
                "open": "src/main/java/shop/pay/Till.java::Till.open",
                "Rate": "src/main/java/shop/tax/Rate.java::Rate",
                "assertEquals": None,
            },
        ),
        (
            RUST,
            "tests/a.rs",
            {
                "reserve": "src/stock.rs::reserve",
                "stock.reserve": "src/stock.rs::reserve",
                "Desk.open": "src/till/mod.rs::Till.open",
                "my_shop.LOW": "src/lib.rs::LOW",
                "common.check": "tests/common/mod.rs::check",
            },
        ),
        (
            RUST,
            "src/stock.rs",
            {"LOW": "src/lib.rs::LOW", "crate.till.Till": "src/till/mod.rs::Till", "Vec": None},
        ),
        (
            RUBY,
            "spec/a_spec.rb",
            {
                "Shop.Stock.take": "lib/shop/stock.rb::Shop.Stock.take",
                "CashDesk.new": "app/models/cash_desk.rb::CashDesk",
                "String": None,
            },
        ),
    ],
)
def test_a_name_is_followed_to_its_definition(project, files, path, meanings):
    imports = imports_of(project, files)
    found = {name: imports.definition(path, name) for name in meanings}
    assert {name: where and "::".join(where) for name, where in found.items()} == meanings


@pytest.mark.parametrize(
    ("files", "test", "code"),
    [
        (PYTHON, "tests/test_a.py", "__init__.py prices.py stock.py"),
        (SCRIPT, "test/a.test.ts", "old.js stock.ts index.ts"),
        (GO, "stock/a_test.go", "stock.go"),
        (JAVA, "src/test/java/shop/ATest.java", "Stock.java Till.java Rate.java"),
        (RUST, "tests/a.rs", "stock.rs mod.rs"),
        (RUBY, "spec/a_spec.rb", "cash_desk.rb shop.rb stock.rb"),
    ],
)
def test_a_tests_code_is_what_it_and_its_support_import(project, files, test, code):
    found = imports_of(project, files).code_of_test(test)
    assert [path.rpartition("/")[2] for path in found] == code.split()


def test_a_definition_uses_what_its_code_names_and_not_what_a_comment_does(project):
    imports = imports_of(project, PYTHON)
    used = {
        symbol: [found.symbol for found in imports.used_by("src/shop/stock.py", symbol)]
        for symbol in ("reserve", "Till.open")
    }
    assert used == {"reserve": ["total", "LIMIT"], "Till.open": ["Till.count"]}


def test_modules_that_import_each_other_lead_nowhere(project):
    files = {"a.py": "from b import x\nfrom b import *\n", "b.py": "from a import x, y\n("}
    assert not imports_of(project, files).definition("a.py", "y")


def test_two_snapshots_share_the_parse_of_one_version(project):
    project.write("a.py", "x = 1\n")
    first, second = (Snapshot(WorkTree(str(project.root))) for _ in range(2))
    assert first.file("a.py").tree is second.file("a.py").tree


def test_a_go_tests_support_is_what_it_names_and_what_those_helpers_name(project):
    def go(body, imports=""):
        return f"package shop\n{imports}\n{body}\n"

    files = {
        "go.mod": "module example.com/shop\n",
        "a_test.go": go("func TestA(t *testing.T) {\n\tnewTill(t).check()\n}"),
        "b_test.go": go(
            "func newTill(t *testing.T) *till {\n\treturn testutil.Open(t)\n}\n\n"
            "func TestB(t *testing.T) {\n\tunrelated()\n}",
            'import "example.com/shop/testutil"\n',
        ),
        "c_test.go": go("type till struct{}\n\nfunc (x *till) check() {\n}"),
        "d_test.go": go("func unrelated() {\n}\n\nfunc (x *other) check() {\n}"),
        "testutil/open.go": "package testutil\n\nfunc Open(t *testing.T) {\n}\n",
        "testutil/spare.go": "package testutil\n\nfunc Spare() {\n}\n",
    }
    imports = imports_of(project, files)
    assert imports.support_of("a_test.go") == ["b_test.go", "c_test.go", "testutil/open.go"]
    assert imports.definers("check", "a_test.go") == ["c_test.go"]


@pytest.mark.parametrize(
    ("settings", "text"),
    [
        ("vite.config.ts", "alias: { other: 'x', kit: path.resolve(__dirname, './test/kit'), }"),
        ("vitest.config.js", "alias: { 'kit': fileURLToPath(new URL('./test/kit', url)) }"),
        ("vite.config.js", "alias: [{ find: 'kit', replacement: '/test/kit' }]"),
        ("jest.config.js", "moduleNameMapper: { '^kit/(.*)$': '<rootDir>/test/kit/$1' }"),
        ("package.json", '{"jest": {"moduleNameMapper": {"^kit/(.+)": "<rootDir>/test/kit/$1"}}}'),
    ],
)
def test_an_alias_that_settings_spell_out_is_followed(project, settings, text):
    files = {settings: text, "test/kit/a.ts": "export function check() {}"}
    imports = imports_of(project, files | {"a.test.ts": 'import { check } from "kit/a"'})
    assert imports.definition("a.test.ts", "check") == ("test/kit/a.ts", "check")
