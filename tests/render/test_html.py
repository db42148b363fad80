import re

import lxml.html
import pytest
from hypothesis import example, given

from evidence_ladder.render.html import render_html
from tests.support.browser import chromium
from tests.support.gfm import structure
from tests.support.verdicts import (
    COMMIT,
    HOSTILE,
    error_verdict,
    full_verdict,
    hostile_texts,
    large_verdict,
)

STOCK, PRICE, PRODUCT = "LAW-stock-non-negative", "LAW-price-in-cents", "TERM-product"


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def show(browser, tmp_path):
    """Opens a verdict's page. It must ask for nothing more, and break none of its own policy."""
    complaints, pages = [], []

    def show(judged, **options):
        file = tmp_path / "report.html"
        file.write_text(render_html(judged), encoding="utf-8")
        page = browser.new_page(**options)
        pages.append(page)
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda complaint: complaints.append(complaint))
        page.on("request", lambda it: it.is_navigation_request() or complaints.append(it))
        page.goto(file.as_uri())
        return page

    yield show
    for page in pages:
        page.close()
    assert complaints == []


def words(text):
    return " ".join(text.split())


def parse(judged):
    return lxml.html.document_fromstring(render_html(judged))


def laws_shown(page):
    return page.locator(".law:visible > summary b").all_text_contents()


@pytest.mark.parametrize(
    "fact",
    [
        "Failed: 2 gaps in 1 law",
        COMMIT,
        "Next: Add tests/integration/a.py.",
        "Stock is never below zero",
        "tests.test_stock::test_reserve",
        "src/shop/stock.py · never run: 21-22 · a branch not taken: 19",
        "Sandbox is down shop/pay · until 2027-01-31",
        "refuted 11 of 12 mutants killed",
        "Removed: LAW-old",
        "evidence-removed: the baseline lists no tests",
    ],
)
def test_an_auditor_finds_everything_in_words(fact):
    assert fact in words(parse(full_verdict()).body.text_content())


def test_the_picture_has_a_rung_for_each_kind_of_evidence_from_the_top_down():
    rungs = parse(full_verdict()).xpath("//ol[@class='ladder']/li")
    assert [words(rung.text_content()) for rung in rungs] == [
        "Coverage ✓ 1 met ✕ 1 unmet",
        "L4 telemetry ✓ 3 met",
        "L3 failure injection ✓ 1 met ○ 1 recommended",
        "L2 integration ◔ 1 waived ✕ 1 unmet",
        "Violation ✓ 3 met",
        "L1 unit ✓ 3 met",
    ]
    assert [(bar.get("x"), bar.get("width")) for bar in rungs[0].iter("rect")] == [
        ("0", "1"),
        ("1", "1"),
    ]


@given(hostile_texts.filter(bool))
@example(HOSTILE)
def test_no_text_of_a_user_changes_the_page_s_structure(text):
    """In every field at once, and in a log that the page is printed to."""
    page = render_html(full_verdict(text))
    tree = lxml.html.document_fromstring(page)
    assert structure(tree) == structure(parse(full_verdict("a")))
    assert not re.search(r"##\[|^\s*::(?!details)|[\0-\x08\x0b-\x1f]", page, re.MULTILINE)


@pytest.mark.slow
def test_hostile_names_are_shown_as_written_and_can_be_filtered_by(show):
    """In Chromium."""
    name = f'"></option></script><script>alert(1)</script> {HOSTILE}'
    page = show(full_verdict(name))
    page.get_by_label("Owner").select_option(name)
    assert laws_shown(page) == [name]
    assert page.locator("img").count() == 0


def test_the_policy_runs_no_script_but_the_page_s_own(browser):
    page = browser.new_page()
    added = "<script>document.title = 'ran'</script></body>"
    page.set_content(render_html(full_verdict()).replace("</body>", added))
    assert page.title() == "Evidence Ladder failed: 2 gaps in 1 law"
    assert page.is_visible("#filters")
    page.close()


@pytest.mark.slow
def test_filters_narrow_the_laws_together(show):
    page = show(full_verdict())
    assert laws_shown(page) == [STOCK, PRICE, PRODUCT]
    page.get_by_label("Severity").select_option("S0")
    assert laws_shown(page) == [STOCK, PRICE]
    page.get_by_label("Status").select_option("waived")
    assert laws_shown(page) == [PRICE]
    assert page.inner_text("output") == "1 of 3 shown"
    page.reload()
    page.get_by_label("Owner").select_option(label="(none)")
    assert laws_shown(page) == [PRODUCT]


def test_the_keyboard_finds_a_law_by_its_test_and_opens_it(show):
    page = show(full_verdict())
    page.get_by_label("Owner").focus()
    page.keyboard.press("Tab")
    page.keyboard.type("Test_Reserve\n")
    assert laws_shown(page) == [STOCK]
    assert not page.is_visible(".law .statement")
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    assert page.is_visible(".law .statement")


def test_a_finding_leads_to_its_law_even_if_that_is_filtered_out(show):
    page = show(full_verdict())
    page.get_by_label("Status").select_option("met")
    page.locator("#errors a").first.click()
    assert page.is_visible(".law .statement")


def test_without_scripts_only_the_filters_are_lost(show):
    page = show(full_verdict(), java_script_enabled=False)
    assert not page.is_visible("#filters")
    page.locator(".law > summary").first.click()
    assert page.is_visible(".law .statement")


def test_dark_follows_the_reader_and_print_is_light_with_everything_unfolded(show):
    def background():
        return page.evaluate("getComputedStyle(document.body).backgroundColor")

    page = show(full_verdict(), color_scheme="dark")
    assert background() != "rgb(255, 255, 255)"
    page.emulate_media(media="print")
    assert background() == "rgb(255, 255, 255)"
    assert "tests.test_stock::test_reserve" in page.inner_text("body")
    assert not page.get_by_label("Severity").is_visible()


def test_long_names_fit_a_phone(show):
    page = show(full_verdict("W" * 300), viewport={"width": 360, "height": 700})
    page.get_by_text("Open all").click()
    assert page.locator(".law[open]").count() == 3
    assert page.evaluate("document.documentElement.scrollWidth") == 360


@pytest.mark.slow
def test_a_thousand_laws_are_all_there_and_can_be_filtered(show):
    page = show(large_verdict(1000, gaps=100))
    page.select_option("[name=status]", "gap")
    assert page.inner_text("output") == "100 of 1,000 shown"


def test_an_error_shows_its_cause_and_next_action_and_no_ladder(show):
    """Also where there is no verdict."""
    page = show(error_verdict())
    assert page.locator("h2").all_inner_texts() == ["What to do"]
    assert "junit.xml is cut off. Next: Run the tests again." in words(page.inner_text("main"))
