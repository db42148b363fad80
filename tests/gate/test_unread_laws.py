"""Text that looks like a law, and gives none."""

import pytest

from tests.support.gate import judge

CARD = "## LAW-stock\n- Severity: S3\n"
MANIFEST = "include: [laws.md]\n"


@pytest.mark.parametrize(
    ("severity", "level"), [("S0", "error"), ("S1", "error"), ("S2", "warning")]
)
@pytest.mark.parametrize(
    "text",
    [
        "# Payments\n- LAW-refund ({}): a refund is at most the price\n",
        "# Payments\n| What | How grave |\n|---|---|\n| LAW-refund | {} |\n",
        "# Refunds\n- Severity: {}\n- Statement: a refund is at most the price\n",
    ],
    ids=["a line", "a row", "a section"],
)
def test_a_grave_law_that_cannot_be_read_is_no_pass(project, text, severity, level):
    project.write("laws.md", f"{CARD}\n{text.format(severity)}")
    assert judge(project, MANIFEST).finding("unread-law")["level"] == level


def test_a_card_that_was_pasted_with_colour_codes_is_read(project):
    project.write("laws.md", CARD + "- \x1b[1mStatement\x1b[0m: \x1b[32mNever negative\x1b[m\n")
    assert judge(project, MANIFEST).law()["statement"] == "Never negative"
