import pytest

from evidence_ladder.prove.mutation import mutants_in
from tests.support.manifests import load

PYTHON = """\
class Product:
    def reserve(self, quantity):
        if quantity > self.stock or not quantity:
            raise OutOfStock(f"{self.name}")
        if self.name in FREE:
            return 0
        self.check()
        self.check()
        return max(self.stock - quantity, 0)
"""
TYPESCRIPT = """\
export const total = (sum: number, voucher: number) => {
  if (voucher > sum) throw new RangeError("Too much");
  return sum - voucher;
};
"""


def ids(source, path="src/a.py"):
    return [mutant.id for mutant in mutants_in(path, source.encode())]


def test_ids_never_change_since_manifests_hold_them():
    def first_kinds(*arguments):
        return [id for id in ids(*arguments) if not id.startswith("condition")]

    assert ids(PYTHON)[1] == "condition-7jwyarti"
    assert first_kinds(PYTHON) == [
        "negation-3cturdgw",
        "boundary-le3onyhw",
        "logic-brbsbtuk",
        "negation-tubcgbmt",
        "raise-tmn7znzv",
        "guard-m7fydr7q",
        "equality-jvul4nzk",
        "constant-tmk2hyf2",
        "call-ogenj7vb",
        "call-5oufw3zt",
        "opposite-5yw7lkom",
        "return-e4u5ugrb",
        "arithmetic-nfnxmcon",
    ]
    assert first_kinds(TYPESCRIPT, "src/a.ts") == [
        "negation-rwo63x72",
        "boundary-vzj5xamt",
        "raise-o32va2t2",
        "return-27cslazs",
        "arithmetic-l2c2rdrv",
    ]


def test_a_manifest_takes_an_id_as_it_is_shown():
    entries = ", ".join(f"{{id: {id}, reason: same}}" for id in ids(PYTHON))
    (law,) = load(f"laws: {{LAW-a: {{severity: S1, equivalent_mutants: [{entries}]}}}}").laws
    assert [mutant.id for mutant in law.equivalent_mutants] == ids(PYTHON)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("class", "import os\n\nLIMIT = 3\nclass"),
        ("    def", "    def other(self, quantity):\n        self.check()\n    def"),
        ("        if quantity", "        quantity += 1\n        if quantity"),
        ("\n", "  # why\n\n"),
        ("\n", "\r\n"),
        ("    ", "\t"),
        ("reserve(", "reserve[T]("),
    ],
)
def test_an_id_survives_an_unrelated_edit(old, new):
    assert set(ids(PYTHON)) <= set(ids(PYTHON.replace(old, new)))


def test_a_typescript_id_survives_an_unrelated_edit():
    edited = TYPESCRIPT.replace("total", "other") + TYPESCRIPT.replace("\n", " // why\r\n  ")
    assert ids(edited, "a.ts")[5:] == ids(TYPESCRIPT, "a.ts")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("a < b", "a < c"),
        ("a < b", "a <= b"),
        ("a < 'x y'", "a < 'x  y'"),
        ("a < f'{b}'", "a < f'{c}'"),
        ("(a\n< b)", "(c\n< b)"),
        ("(a <\nb)", "(a <\nc)"),
        ("def f(): a < b", "def g(): a < b"),
        ("def f():\n a < b", "def g():\n a < b"),
        ("a < b\nf\na < b", "f\na < b"),
        ("a < b\na < b", "a < b\na < b\na < b"),
        ("f\na < b\ng\na < b", "g\na < b\nf\na < b"),
    ],
)
def test_an_id_does_not_pass_to_another_mutant(before, after):
    assert ids(before)
    assert not set(ids(before)) & set(ids(after))


def test_equal_code_in_two_files_has_two_ids():
    assert ids("a < b", "a/__init__.py") != ids("a < b", "b/__init__.py")
