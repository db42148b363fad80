"""The base of every value that is stored as JSON.

Such a class is the only statement of its JSON: msgspec writes it, checks it on reading, and makes
the schema from it. To add a key, add a field with a default, so that older files still open.
"""

from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import asdict, replace

__all__ = ["Count", "Percent", "Record", "asdict", "doc", "replace"]

Count = Annotated[int, Meta(ge=0, le=2**63 - 1)]
Percent = Annotated[float, Meta(ge=0, le=100)]


class Record(Struct, frozen=True):
    """Use `replace(record, field=value)` for a changed copy."""


def doc(description: str) -> Meta:
    """Describe a field in the JSON schema."""
    return Meta(description=description)
