"""The Jinja templates beside this file. Whatever they print is escaped unless it is `Markup`."""

from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from markupsafe import Markup

from evidence_ladder.model.words import count
from evidence_ladder.render import markdown_text


def load_template(name: str, /, **values: object) -> Template:
    """A name that ends in `.md.j2` is escaped as Markdown, and any other as HTML."""
    environment = Environment(
        loader=PackageLoader(__name__, ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["counted"] = count
    if name.endswith(".md.j2"):
        environment.finalize = _as_markdown
        environment.filters.update(
            cell=markdown_text.cell, code=markdown_text.code, block=markdown_text.block
        )
    return environment.get_template(name, globals=values)


def _as_markdown(value: object) -> Markup:
    return value if isinstance(value, Markup) else markdown_text.text(str(value))
