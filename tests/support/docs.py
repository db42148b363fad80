"""The examples in the docs, so that tests can run them."""

import re

from tests.support.tools import REPOSITORY

PAGES = [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md"))]
LAYOUTS = "## Laws in Markdown and other layouts"


def blocks(page, language, start="", end=None):
    """The fenced blocks of one language in a page such as `docs/manifest.md`, or in a part."""
    text = (REPOSITORY / page).read_text(encoding="utf-8")
    text = text[text.index(start) : text.index(end) if end else None]
    fences = re.findall(r"^(`{3,})(\w*)[^\n]*\n(.*?)^\1$", text, re.MULTILINE | re.DOTALL)
    return [body for _, found, body in fences if found == language]
