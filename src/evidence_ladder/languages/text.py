"""Names that have moved."""

from evidence_ladder.languages import source_text as _text
from evidence_ladder.languages.tree import Unparsable as Unparsable


def source_text(data: bytes, _language: object) -> str:
    return _text("a.py", data)
