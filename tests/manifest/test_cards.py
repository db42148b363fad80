import pytest

from evidence_ladder.model.laws import Level
from evidence_ladder.model.place import Place
from tests.support.manifests import error, load


def laws(text):
    return load(text, path="laws.md").laws


def card(fields):
    (only,) = laws(f"## LAW-a\n- Severity: S1\n{fields}")
    return only


def severities(text):
    return {law.id: law.severity for law in laws(text)}


def test_a_card_with_nested_japanese_fields_is_read_whole():
    (law,) = laws("""
        # 会計の法則

        ## LAW-cart-total (ID)
        - Type: Invariant
        - Statement: 合計は
          負にならない
        - Terms (required):
          - TERM-cart（買い物かご）
          - TERM-price、TERM-tax

        - Exceptions:
          - 返品は LAW-refund を参照
        - Violation Handling:
          - Severity: S0
          - Owner: 会計チーム
        - Verification:
          - Test: `test_total_is_positive` (PBT)
          - Runtime Check: `check_total()`
        - Observability:
          - Telemetry: `law.cart.total.violated_total`
          - Log/Event: `cart.failed`
    """)
    assert (law.id, law.severity, law.place) == ("LAW-cart-total", "S0", Place("laws.md", 3))
    assert (law.statement, law.owner) == ("合計は 負にならない", "会計チーム")
    assert law.terms == ("TERM-cart", "TERM-price", "TERM-tax")
    assert [test.text for test in law.tests] == ["*::test_total_is_positive"]
    assert law.signals == ("law.cart.total.violated_total",)


def test_a_card_may_give_each_field_a_section_or_a_table_row():
    (law,) = laws("""
        # LAW-cart-total

        ## 基本情報
        - **ID**: LAW-cart-total
        - **Severity**: S0 (Critical)

        ## Statement（自然言語）
        <!-- 日本語で -->

        合計は負にならない

        ## Non-goals
        - Owner: shop

        ## Terms
        - TERM-cart

        ### 検証
        | 手段 | 対象 | 状態 |
        |------|------|------|
        | Integration Test | `test_checkout` | 済 |
        | Telemetry | | |
    """)
    assert (law.severity, law.statement, law.owner) == ("S0", "合計は負にならない", "shop")
    assert (law.terms, law.signals) == (("TERM-cart",), ())
    assert [(test.text, test.level) for test in law.tests] == [("*::test_checkout", Level.L2)]


@pytest.mark.parametrize(
    "field",
    [
        *("- Severity: S0", "**Severity**: S0", "**Severity:** S0", "* severity : s0"),
        *("- **重要度**：Ｓ０（致命的）", "・重大度：　0", "**重要度：**S0", "1. _Severity_: `S0`"),
        *("> Severity: 🔴 **S0** - critical", "- Severity: S0 (was S1)", "Severity: S0\n---"),
        *("- Severity:\n  - S0", "### Severity\n\nS0", "### Severity: S0", "`Severity`: S0"),
        *("| Severity | S0 |\n|-|-|", "項目 | 値\n:-|-:\n重要度 | S0", "Owner: a | Severity: S0"),
        "Type: Invariant | Severity: S0",
    ],
)
def test_a_severity_is_read_however_it_is_set(field):
    assert severities(f"## LAW-a\n{field}") == {"LAW-a": "S0"}


@pytest.mark.parametrize(
    "heading",
    [
        *("# LAW-a", "#### `LAW-a` ####", "## **LAW-a**", "## [LAW-a](a.md)", "## 1.2. LAW-a"),
        *(
            "## 🔒 LAW-a",
            "##　【LAW-a】",
            "##LAW-a",
            "## ＬＡＷ－ａ",
            "LAW-a\n===",
            "## LAW-aの定義",
        ),
        *('## <a id="a"></a>LAW-a', "---\ntitle: x\n---\n# LAW-a", "LAW-a: Never\n---"),
    ],
)
def test_a_heading_starts_with_the_id_however_it_is_set(heading):
    assert severities(f"{heading}\n- Severity: S0") == {"LAW-a": "S0"}


def test_the_rest_of_the_heading_stands_in_for_a_statement():
    assert laws("## LAW-a：在庫は0以上\nSeverity: S0")[0].statement == "在庫は0以上"


def test_a_card_ends_at_a_heading_of_its_own_level_but_may_hold_another():
    text = """
        # Law-Driven Engineering
        ## LAW-a
        ### TERM-b
        - Severity: S3
        ### LAW-a in detail
        - Severity: S0
        ## INV-7
        - Severity: S2
        ## TERM-c
        ## Term-by-term notes
        # Appendix
        - Severity: S3
    """
    assert severities(text) == {"LAW-a": "S0", "TERM-b": "S3", "INV-7": "S2", "TERM-c": "S1"}


@pytest.mark.parametrize(
    "hiding", ["```md\n{}\n```", "~~~\n{}\n~~~", "````\n```\n{}\n```\n````", "<!--\n{}\n-->"]
)
def test_examples_and_comments_are_not_laws(hiding):
    example = hiding.format("## LAW-example\n- Severity: S3")
    assert severities(f"## LAW-a\n`<!--`\n{example}\n- Severity: S0") == {"LAW-a": "S0"}


@pytest.mark.parametrize(
    ("field", "selectors"),
    [
        ("- Test: tests/test_a.py::TestA::test_*", ["tests/test_a.py::TestA::test_*"]),
        ("- テスト：test\\_a、TestB（単体）", ["*::test_a", "*::TestB"]),
        ("- Test: `rejects an oversell`, `test_b()`", ["*::rejects an oversell", "*::test_b"]),
        ("- Tests:\n  - [t/a.py](../t/a.py)\n  - t/**/b.py\n- Other: c_d", ["t/a.py", "t/**/b.py"]),
        ("**Tests**:\n\n- test_a\n- test_b\n\nSee test_c.", ["*::test_a", "*::test_b"]),
        ("- Test: to be written by hand", []),
        ("- Test: N/A", []),
        ("- Test:\n- Runtime Check: `check_it`", []),
    ],
)
def test_a_test_field_gives_selectors_and_its_prose_gives_none(field, selectors):
    assert [test.text for test in card(field).tests] == selectors


def test_a_test_may_stand_under_a_level():
    tests = card("- Tests:\n  - L2: test_a\n  - violation: test_b").tests
    assert [(test.level, test.violation) for test in tests] == [(Level.L2, False), (None, True)]


@pytest.mark.parametrize("text", ["None", "`None`", "TBD", "必須", "a counter", "law.<name>", "-"])
def test_a_placeholder_is_no_signal(text):
    """Any source holds `None`, which must not pass for wired telemetry."""
    assert card(f"- Telemetry: {text}").signals == ()


def test_a_card_may_name_its_files():
    files = card("- Files: src/a.py::Cart, `src/b/**`\n  - src/c/*.py, lib/**").files
    assert list(map(str, files)) == ["src/a.py::Cart", "src/b/**", "src/c/*.py", "lib/**"]


@pytest.mark.parametrize(
    ("text", "line", "said"),
    [
        ("## LAW-a\n- Owner: shop", 1, "Add `- Severity: S1`"),
        ("## LAW-a\n- Severity: High", 2, "Did you mean `S1`?"),
        ("## LAW-a\n- Severity: S10", 2, "cannot be `S10`"),
        ("## LAW-a\n- Severity: S0 | S1 | S2", 2, "cannot be"),
        ("## LAW-a\n- Severity: S0\n- Severity: S2", 3, "two severities"),
        ("## LAW-a\n- Severity: S0\n## law-A\n- Severity: S0", 3, "Duplicate id"),
        ("## LAW-a\n- Severity: S0\n## LAW-a\n- Severity: S0", 3, "Duplicate id"),
        ("## LAW-a\n- Severity: S0\n## Stock (LAW-b)\n- Severity: S0", 4, "belongs to no card"),
        ("## LAW-a\n- Severity: S0\n## Stock\n- ID: LAW-b\n- Severity: S0", 5, "to no card"),
        ("## LAW-a\n- Severity: S0\n```\n## LAW-b", 3, "never closed"),
        ("# Notes", 1, "holds no law"),
    ],
)
def test_a_card_that_cannot_be_read_is_refused_and_never_passed_over(text, line, said):
    """A law that is not read would not be judged."""
    found = error(text, path="laws.md")
    assert found.startswith(f"laws.md:{line}: ")
    assert said in found


OTHER = "\n\n## LAW-other\n- Severity: S3\n"


@pytest.mark.parametrize(
    "dash", "\u2010\u2011\u2012\u2013\u2014\u2015\u2212\u30fc\ufe63\uff0d\uff70"
)
def test_any_dash_in_an_id_is_a_hyphen(dash):
    id = f"LAW{dash}pay{dash}once"
    table = f"| ID | Severity |\n|-|-|\n| {id} | S0 |"
    for text in (f"## {id} {dash} Paid once\n- Severity: S0", table):
        assert severities(text) == {"LAW-pay-once": "S0"}


@pytest.mark.parametrize(
    "text",
    [
        "## LAW-\u200bpay\n- Severity: S0",
        "<details>\n## LAW-pay\n- Severity: S0\n</details>",
        "## LAW-pay\n\n    - Severity: S0",
        "- A list\nLAW-pay\n---\n- Severity: S0",
        "## LAW-pay\nOld: <!--\n\n## LAW-old\n- Severity: S3\n-->\n- Severity: S0",
        "> ## LAW-pay\n> - Severity: S0",
        "- Laws:\n| ID | Severity |\n|---|---|\n| LAW-pay | S0 |",
        "| ID | Severity | Owner |\n|---|---|\n| LAW-pay | S0 |",
        "## LAW-pay <!-- new -->\n- Owner: a <!-- was\n  Severity: S3 -->\n- Severity: S0",
    ],
)
def test_a_law_is_read_where_strict_markdown_would_lose_it(text):
    assert severities(text + OTHER) == {"LAW-pay": "S0", "LAW-other": "S3"}


@pytest.mark.parametrize(
    "text",
    [
        *(
            f"## {id}\n- Severity: S0"
            for id in ("LAW pay", "LAW_pay", "LAW: pay", "law.pay", "LAWpay")
        ),
        "# LAW - pay\n## Basics\n- Severity: S0",
        "| ID | Severity |\n|-|-|\n| LAW pay | S0 |",
        "## LAW-a\n- Severity: S0\n### LAW pay\n- Severity: S0",
        "> " * 120 + "## LAW-pay",
    ],
)
def test_a_mistyped_id_with_a_severity_is_an_error(text):
    assert error(text + OTHER, path="laws.md").startswith("laws.md:")


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("## Pay once\n- Severity: S0", 2),
        ("## Pay-once\n- Severity: S0", 2),
        ("**LAW-pay**\n- Severity: S0", 2),
        ("<h2>LAW-pay</h2>\n\nSeverity: S0", 3),
        ("## LAW-a\nSeverity: S0\n\n**LAW-pay**\nSeverity: S0", 5),
        ("## TERM cent\n- Meaning: Whole money", 2),
        ("- LAW-pay (S0): paid once", 1),
        ("| ID | Severty |\n|-|-|\n| LAW-pay | S0 |", 3),
        ("| Name | Severity |\n|-|-|\n| LAW-pay | S0 |", 3),
        ("<table>\n<tr><td>LAW-pay</td><td>S0</td></tr>\n</table>", 2),
    ],
)
def test_what_else_looks_like_a_law_is_named(text, line):
    """No law is passed over in silence."""
    assert [one.place.line for one in load(text + OTHER, path="laws.md").unread] == [line]


@pytest.mark.parametrize(
    "example",
    ["    ## LAW-x\n    - Severity: S0", "\t| ID | Severity |\n\t|-|-|\n\t| LAW-x | S0 |"],
)
@pytest.mark.parametrize("above", ["# Laws", "## LAW-a\nSeverity: S1\n\nFor example:", "## TERM-a"])
def test_an_example_in_an_indented_code_block_is_neither_read_nor_named(above, example):
    manifest = load(f"{above}\n\n{example}{OTHER}", path="laws.md")
    assert ([law.id for law in manifest.laws if law.severity == "S0"], manifest.unread) == ([], ())


def test_a_legend_of_severities_is_no_law_and_no_warning():
    legend = "# LAW Catalog\n## Severity\n- S0: critical\n- S1: functional"
    manifest = load(legend + OTHER, path="laws.md")
    assert (len(manifest.laws), manifest.unread) == (1, ())
