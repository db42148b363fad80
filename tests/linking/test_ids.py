import pytest

from evidence_ladder.linking.ids import IdIndex

IDS = IdIndex(
    ["LAW-stock", "LAW-stock-non-negative", "LAW-1", "LAW-10", "LAW-1-2", "TERM-sku", "LAW-在庫"]
)


@pytest.mark.parametrize(
    ("name", "laws"),
    [
        ("test_law_stock_non_negative_rejects", ["LAW-stock-non-negative"]),
        ("TestLawStockNonNegative", ["LAW-stock-non-negative"]),
        ("TestLAW_stock_non_negative", ["LAW-stock-non-negative"]),
        ("LAW-stock-non-negative: refuses", ["LAW-stock-non-negative"]),
        ("test_law_stock_is_counted", ["LAW-stock"]),
        ("test_law_1_and_term_sku", ["LAW-1", "TERM-sku"]),
        ("test_law_10", ["LAW-10"]),
        ("test_law_1_2", ["LAW-1-2"]),
        ("test_x[LAW-1]", ["LAW-1"]),
        ("LAW-在庫 は負にならない", ["LAW-在庫"]),
        ("test_law_12", []),
        ("test_law_100", []),
        ("test_law_stocking", []),
        ("test_outlaw_stock", []),
        ("LAW-stock-reserved", []),
        ("tests.law.stock", []),
    ],
)
def test_an_id_matches_whole_words_and_the_longest_wins(name, laws):
    assert list(IDS.in_name(name).known) == laws


@pytest.mark.parametrize(
    ("line", "laws"),
    [
        ("LAW-stock: holds", ["LAW-stock"]),
        ("law-stock holds", ["LAW-stock"]),
        ("LAW-1, LAW-10 and TERM-sku: all three", ["LAW-1", "LAW-10", "TERM-sku"]),
        ("[L2] LAW-stock", ["LAW-stock"]),
        ("@law LAW-stock", ["LAW-stock"]),
        ("@term sku", ["TERM-sku"]),
        ("LAW-stock：在庫", ["LAW-stock"]),
        ("LAW-stock.", ["LAW-stock"]),
        ("LAW-1: unlike LAW-10", ["LAW-1"]),
        ("TODO: cover LAW-stock", []),
        ("LAW-stock-reserved: another", []),
    ],
)
def test_a_note_links_only_at_the_start_of_a_line(line, laws):
    assert list(IDS.in_notes([line]).known) == laws


@pytest.mark.parametrize(
    ("name", "unknown"),
    [
        ("LAW-stock-reserved holds", ["LAW-stock-reserved"]),
        ("test_law_price", ["law_price"]),
        ("a law-abiding citizen", []),
        ("test_long_term_plan", []),
    ],
)
def test_only_what_is_meant_as_an_id_is_unknown(name, unknown):
    assert list(IDS.in_name(name).unknown) == unknown


def test_hyphens_join_words_only_for_lisp():
    assert IDS.in_name("LAW-STOCK-IS-KEPT", hyphens_join_words=True).known == ("LAW-stock",)
    assert IDS.in_name("LAW-STOCK-IS-KEPT").known == ()


@pytest.mark.parametrize(
    ("text", "may_link"),
    [("@pytest.mark.law(STOCK)", True), ("law(STOCK)", True), ("f.as_leading_term(x)", False)],
)
def test_a_call_may_link_only_if_its_whole_name_is_a_prefix(text, may_link):
    assert IDS.mentions(text) is may_link
