import pytest

from tests.support.manifests import error, load

HEADER = "| ID | Severity |\n|----|----|\n"


def test_each_row_is_a_law_and_other_tables_are_left_alone():
    first, second = load(
        """
        | Law ID | Type | 重要度 | Statement | Owner | Terms | Status |
        |:--|---|--:|---|---|---|---|
        | [LAW-a](a.md) | Pre | **S0** | a \\| b | shop | TERM-x<br>TERM-y | Active |
        | `LAW-b` | Post | Ｓ２ | - |
        | ... | | | | | | |

        | Law ID | Test |
        |---|---|
        | LAW-c | test_c |

        | ID | Severity |
        |---|---|
        | 17 | S1 |
        """,
        path="catalog.md",
    ).laws
    assert (first.id, first.severity, first.place.line) == ("LAW-a", "S0", 3)
    assert (first.statement, first.owner, first.terms) == ("a | b", "shop", ("TERM-x", "TERM-y"))
    assert (second.id, second.severity, second.statement) == ("LAW-b", "S2", None)


def test_a_card_and_its_row_are_one_law():
    others = {"d/catalog.md": HEADER + "| LAW-a | S0 |", "d/a.md": "# LAW-a\n- Owner: shop"}
    (law,) = load("include: [d/*.md]", others).laws
    assert (law.severity, law.owner, law.place.file) == ("S0", "shop", "d/a.md")


@pytest.mark.parametrize(
    ("rest", "said"),
    [
        ("| LAW-a | S0 |", "Duplicate id"),
        ("| LAW-b | |", "Fill in its Severity cell"),
        ("| LAW-b | S9 |", "cannot be `S9`"),
        ("| stock | S0 |", "`stock` is not an id"),
        ("## LAW-a\n- Severity: S2", "LAW-a is S2 here, but S0 at catalog.md:3"),
    ],
)
def test_a_row_that_cannot_be_read_is_refused(rest, said):
    found = error(f"{HEADER}| LAW-a | S0 |\n{rest}", path="catalog.md")
    assert found.startswith("catalog.md:4: ")
    assert said in found


def test_a_row_below_a_blank_line_is_still_a_law():
    manifest = load(f"{HEADER}| LAW-a | S3 |\n\n| LAW-b | S0 |\n", path="catalog.md")
    assert [law.id for law in manifest.laws] == ["LAW-a", "LAW-b"]
