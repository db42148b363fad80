import gc
import weakref

import pytest

from evidence_ladder.languages import outline
from evidence_ladder.languages.source import source_file
from tests.languages.reading import saved, symbols


def test_python_symbols_take_in_their_decorators_and_overloads():
    text = """
        LIMIT = 5
        class Product:
            @property
            def stock(self): ...
            @stock.setter
            def stock(self, value):
                local = 1
                def check(): ...
        try:
            import fast
        except ImportError:
            async def reserve(): ...
        """
    assert symbols("a.py", text) == {
        "LIMIT": [(1, 1)],
        "Product": [(2, 8)],
        "Product.stock": [(3, 4), (5, 8)],
        "Product.stock.check": [(8, 8)],
        "reserve": [(12, 12)],
    }


def test_a_type_alias_is_a_symbol_on_every_python():
    assert symbols("a.py", "type Pair[T] = tuple[T, T]") == {"Pair": [(1, 1)]}


def test_typescript_symbols_are_declarations_members_and_named_values():
    text = """
        export class Product {
          @logged
          reserve(qty: number) {}
          release = () => {
            const local = 1;
            const check = () => local;
          };
        }
        export const total = (a) =>
          a + 1;
        const { no } = other,
          api = { get() {}, "put": () => 1 } as const;
        namespace Shop { export function open() {} }
        export default function () {}
        """
    assert symbols("a.ts", text) == {
        "Product": [(1, 8)],
        "Product.reserve": [(2, 3)],
        "Product.release": [(4, 7)],
        "Product.release.check": [(6, 6)],
        "total": [(9, 10)],
        "api": [(11, 12)],
        **{name: [(12, 12)] for name in ("api.get", "api.put")},
        **{name: [(13, 13)] for name in ("Shop", "Shop.open")},
        "default": [(14, 14)],
    }


def test_commonjs_exports_and_prototypes_name_symbols():
    text = """
        function reserve() {}
        exports.release = function () {};
        Product.prototype.sell = function () {};
        module.exports = { reserve, count() {} };
        """
    assert symbols("a.js", text) == {
        "reserve": [(1, 1)],
        "release": [(2, 2)],
        "Product.sell": [(3, 3)],
        "count": [(4, 4)],
    }


def test_a_go_type_takes_in_its_methods():
    text = """
        package a
        const Low, High = 1, 2
        type Stock[T any] struct{}
        func (s *Stock[T]) Reserve() {
        }
        func New() {}
        """
    assert symbols("a.go", text) == {
        "Low": [(2, 2)],
        "High": [(2, 2)],
        "Stock": [(3, 3), (4, 5)],
        "Stock.Reserve": [(4, 5)],
        "New": [(6, 6)],
    }


def test_java_symbols_take_in_overloads_and_inner_types():
    text = """
        package shop;
        class Product {
            int stock;
            @Override
            void reserve() {}
            void reserve(int qty) {}
            enum Unit { BOX; int size() { return 1; } }
        }
        """
    assert symbols("A.java", text) == {
        "Product": [(2, 8)],
        "Product.stock": [(3, 3)],
        "Product.reserve": [(4, 5), (6, 6)],
        **{f"Product.Unit{name}": [(7, 7)] for name in ("", ".BOX", ".size")},
    }


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("__init__.py", ""),
        ("__init__.py", '"""The shop."""\n# nothing else'),
        ("a.ts", 'import { B } from "b"; export type A = B; export interface C { d(): void }'),
        ("a.ts", 'export * from "a"; export {}; declare const b: 1; namespace N { type A = 1 }'),
        ("a.d.ts", "export class A { b(): void }"),
        ("a.js", '"use strict"; // nothing else'),
        ("a.go", "package a\nconst A = 1\ntype B interface{ C() }\nfunc D() {}"),
        ("A.java", "interface A { int B = 1; void c(); }"),
        ("a.rs", "pub mod a; pub use a::B; #[derive(Debug)] struct C; trait D { fn e(); }"),
        ("a.rs", "const A: u8 = 1; #[cfg(test)] mod tests { #[test] fn a() {} }"),
        ("a.rb", 'require "a"\nmodule A\n  VERSION = "1".freeze\nend'),
        ("a.rb", "class A\n  def b\n    raise NotImplementedError\n  end\nend"),
        ("a.ts", "export abstract class A { abstract b(): void }"),
        ("a.kt", "// nothing else"),
    ],
)
def test_declarations_alone_are_nothing_to_execute(path, text):
    assert not outline(path, text.encode()).executable


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", "import os"),
        ("a.py", "def broken("),
        ("a.ts", "export const a = 1"),
        ("a.ts", "export default a"),
        ("a.ts", "export enum A { B }"),
        ("a.ts", "namespace N { f() }"),
        ("a.ts", "type A = {"),
        ("a.go", "package a\nvar A = func() { b() }"),
        ("A.java", "interface A { default int b() { return 1; } }"),
        ("a.rs", "fn a() {}"),
        ("a.rs", "cfg_if! { if #[cfg(unix)] { fn a() {} } }"),
        ("a.rb", "class A\n  validates :b\nend"),
        ("a.kt", "fun a() {}"),
    ],
)
def test_anything_else_needs_measuring(path, text):
    """So does a file that could not be read."""
    assert outline(path, text.encode()).executable


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (
            "a.py",
            """
            def marked():  # pragma: no cover
                return 0
            class Hidden:  # pragma: no cover
                def a(self): return 0
            class Shown:
                def a(self):
                    "Doc."
                    return "listed"
                def stub(self): ...
                @abc.abstractmethod
                def b(self): return 0
            if TYPE_CHECKING:
                def typed(): return 0
            def last(): return "listed"
            """,
        ),
        (
            "a.ts",
            """
            /* istanbul ignore next */
            function marked() { return 0 }
            class A {
              b() { return "listed" }
            }
            export const fee = (a) => a + "listed";
            rows.map((a) => a + 1);
            /* c8 ignore start */
            function c() { return 0 }
            function d() { return 0 }
            """,
        ),
        (
            "a.rs",
            """
            #[cfg(windows)]
            fn elsewhere() { a(); }
            impl A {
                fn b() { a("listed"); }
            }
            #[cfg(test)]
            mod tests { fn c() { a(); } fn d() { a(); } }
            """,
        ),
        ("a.rb", 'class A\n  def b = "listed"\n  def c; end\nend'),
        ("a.go", 'package a\nfunc _() { a() }\nfunc B() {}\nfunc C() { a("listed") }'),
    ],
)
def test_the_functions_that_a_coverage_report_must_list(path, text):
    lines = saved(text).decode().split("\n")
    listed = [range(at, at + 1) for at, line in enumerate(lines, 1) if "listed" in line]
    assert list(outline(path, saved(text)).functions) == listed


@pytest.mark.parametrize(
    ("path", "text", "lines"),
    [
        ("a.js", "f()\nif (import.meta.vitest) {\n  it()\n}\n", [2, 3, 4]),
        ("a.ts", 'f()\nDeno.test("a", () => {})\n', [2]),
        ("a.py", "def test_host(name):\n    assert name\ndef test_a():\n    assert f()\n", [3, 4]),
        ("A.java", "class A {\n  int f;\n  class T {\n    @Test void a() {}\n  }\n}\n", [3, 4, 5]),
        ("a.rb", "def f; end\nclass T < Minitest::Test\nend\n", [2, 3]),
    ],
)
def test_tests_inside_a_file_of_code_are_told_from_it(path, text, lines):
    assert [line for span in outline(path, text.encode()).test_lines for line in span] == lines


def test_an_outline_lets_go_of_the_tree_without_a_search_for_cycles():
    file = source_file("shop/till.py", b"class Till:\n    def open(self):\n        return 1\n")
    gc.disable()
    try:
        tree = weakref.ref(file.tree)
        assert file.outline.functions == (range(3, 4),)
        file.drop_tree()
        assert tree() is None
    finally:
        gc.enable()
