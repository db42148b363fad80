"""The single edits that a change is made of, and how a finding names those that it objects to."""

from collections.abc import Sequence

# In `Finding.edits`: the finding is about the law's changed functions alone.
LAW_CODE = "code"


def edit_key(path: str, steps: Sequence[str] = ()) -> str:
    """Name a test or a helper by its file and scopes in the base. A path alone names a file."""
    return "::".join([path, *steps])
