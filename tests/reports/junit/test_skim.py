import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evidence_ladder.reports.junit.reader import Reader
from evidence_ladder.reports.junit.skim import NotSkimmable

PASS = '<testcase classname="a.B" name="test_c[x\'=1]" time="0.1" />'
PLAIN = [PASS, PASS.replace(" />", "/>\n"), PASS.replace(" />", ">\n </testcase>")]
ODD = [
    *(PASS.replace("x", odd) for odd in ("&amp;", "&", "<", ">", "\t", "é", "␛[0m", '"')),
    PASS.replace(" />", "><failure/></testcase>"),
    PASS.replace(" />", ' status="notrun"/>'),
    PASS.replace(" />", ">"),
    *("<?evidence-ladder-skimmed?>", "<?other?>", "<?other ", "</testcase>", "</testsuite>"),
    *(
        f"{opening}{PASS}\n{closing}"
        for opening, closing in [
            ("<!--", "-->"),
            ("<![CDATA[", "]]>"),
            ("<?other ", "?>"),
            ("<system-out>", "</system-out>"),
            ("<failure>a", "b</failure>"),
            ("<failure><![CDATA[", "]]></failure>"),
            ('<testcase name="outer">', "<skipped/></testcase>"),
            ('<testsuite name="s" file="f"><property name="law" value="LAW-a"/>', "</testsuite>"),
            ("<a>" * 199, "</a>" * 199),
        ]
    ),
]


@settings(max_examples=600)
@given(
    parts=st.lists(st.sampled_from(PLAIN * 6 + ODD), max_size=5),
    around=st.sampled_from(
        ["<testsuite>%s</testsuite>"] * 5 + ["<testsuite/>%s", "%s<testsuite/>"]
    ),
    size=st.sampled_from([7, 150, 10_000]),
)
def test_skimming_gives_what_parsing_gives_or_gives_up(parts, around, size):
    """LAW-same-verdict: the fast path reads just what the parser does."""
    text = around % "".join(parts)
    try:
        skimmed = Reader("r").skim(text[at : at + size] for at in range(0, len(text), size))
    except NotSkimmable:
        assert set(parts) - set(PLAIN) or "<testsuite/>" in around
    else:
        assert skimmed == Reader("r").read([text])


def test_a_report_that_cannot_be_skimmed_is_still_read(reports):
    text = f"<testsuite><!--{PASS}-->{PASS}</testsuite>"
    with pytest.raises(NotSkimmable):
        Reader("r").skim([text])
    assert len(reports.junit(text).results) == 1
