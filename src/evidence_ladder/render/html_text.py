"""Users' text as inert HTML, which is also safe in a terminal and in a CI log."""

from markupsafe import Markup, escape

from evidence_ladder.render.markdown_text import CODE_SPAN
from evidence_ladder.render.terminal import inert


def text(value: str) -> Markup:
    """Return one line, for an element or a quoted attribute."""
    return escape(inert(value))


def prose(value: str) -> Markup:
    """Return a sentence, in which what stands between back-ticks is shown as code."""
    line = str(text(" ".join(value.splitlines())))
    return Markup(CODE_SPAN.sub(r"<code>\1</code>", line))


def block(value: str) -> Markup:
    """Lines to show as they are, such as a diff or a failure's text."""
    return Markup("\n").join(text(line.rstrip("\r")) for line in value.rstrip().split("\n"))
