"""The examples in the docs, so that tests can run them."""

import re

from tests.support.tools import REPOSITORY

PAGES = [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md"))]


def blocks(page, language):
    """The fenced blocks of one language in a page such as `docs/manifest.md`."""
    text = (REPOSITORY / page).read_text(encoding="utf-8")
    fences = re.findall(r"^(`{3,})(\w*)[^\n]*\n(.*?)^\1$", text, re.MULTILINE | re.DOTALL)
    return [body for _, found, body in fences if found == language]
