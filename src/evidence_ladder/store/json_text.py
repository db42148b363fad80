"""Writing a document as JSON text."""

import contextlib
import json

from evidence_ladder.repo.files import MIB

_SHORT = 4096
_READ_BY_EYE = MIB


def dumps(document: object) -> str:
    """Write ASCII with no `##[` in it, so that it is inert in a terminal and in a CI log."""
    text = json.dumps(document, check_circular=False)
    if len(text) <= _READ_BY_EYE:
        text = _indented(document, text)
    return text.replace("##[", "#\\u0023[")


def _indented(document: object, text: str) -> str:
    if len(text) > _SHORT:
        import msgspec  # it is ten times as quick as `json`, once it is imported

        with contextlib.suppress(msgspec.DecodeError):  # a file name that is not UTF-8
            return msgspec.json.format(text, indent=2)
    return json.dumps(document, indent=2)
