"""The Jinja templates beside this file. Whatever they print is escaped unless it is `Markup`."""

from functools import cache
from importlib.resources import files
from types import CodeType

from jinja2 import Environment, StrictUndefined, Template
from markupsafe import Markup

from evidence_ladder.model.words import count, one_line, percent
from evidence_ladder.render import html_text, markdown_text


def load_template(name: str, /, **values: object) -> Template:
    """A name that ends in `.md.j2` is escaped as Markdown, and any other as HTML."""
    environment, program = _compiled(name)
    return Template.from_code(environment, program, environment.make_globals(values))


def read_source(name: str) -> str:
    return files(__name__).joinpath(name).read_text(encoding="utf-8")


@cache
def _compiled(name: str) -> tuple[Environment, CodeType]:
    environment = Environment(
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(counted=count, percent=percent, one_line=one_line)
    if name.endswith(".md.j2"):
        as_text = markdown_text.text
        environment.filters.update(
            cell=markdown_text.cell, code=markdown_text.code, block=markdown_text.block
        )
    else:
        as_text = html_text.text
        environment.filters.update(prose=html_text.prose, block=html_text.block)
    environment.finalize = lambda it: it if isinstance(it, Markup) else as_text(str(it))
    return environment, environment.compile(read_source(name), name)
