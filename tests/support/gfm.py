"""Markdown as GitHub's own parser reads it."""

import re

import cmarkgfm
import lxml.html
from cmarkgfm.cmark import Options

# What GitHub turns into a mention, a reference, an emoji or maths after parsing, outside code.
_LIVE = re.compile(r"@\w|#\d|GH-\d|:[a-z]\w*:|\$", re.IGNORECASE)


def as_html(markdown):
    """Raw HTML is let through, as on GitHub, so that a tag which slips in is seen."""
    options = Options.CMARK_OPT_UNSAFE | Options.CMARK_OPT_FOOTNOTES
    return cmarkgfm.github_flavored_markdown_to_html(markdown, options)


def parse(markdown):
    return lxml.html.fragment_fromstring(as_html(markdown), create_parent="div")


def prose(markdown):
    """Each run of text outside code."""
    tree = parse(markdown)
    for code in list(tree.iter("code")):
        code.clear(keep_tail=True)
    return list(tree.itertext())


def structure(tree):
    """Each element with its depth, less the inline code that users' text may turn into."""
    return [
        (len(list(node.iterancestors())), node.tag) for node in tree.iter() if node.tag != "code"
    ]


def assert_inert(markdown):
    """Nothing in it acts on GitHub, or on a CI runner that sees it in a log."""
    assert "##[" not in markdown
    assert "<!--" not in markdown
    assert not [line for line in markdown.splitlines() if line.lstrip().startswith("::")]
    assert not re.search("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e]", markdown)
    assert not [text for text in prose(markdown) if _LIVE.search(text)]


def words(node):
    return " ".join(" ".join(node.itertext()).split())


def in_plain_sight(markdown):
    return " ".join(words(node) for node in parse(markdown) if node.tag != "details")
