"""Python: where its tests are kept, and how they are named."""

import io
import re
import tokenize
from contextlib import suppress

from evidence_ladder.languages.language import Language
from evidence_ladder.languages.python.naming import PythonNaming


class Python(Language):
    is_parsed = True
    test_files = re.compile(r"^(?:test[_-].*|tests?\.py)$|[._-](?:unit)?tests?\.py$")
    test_folders = re.compile(r"(?:^|/)conftest\.py$")
    unique_test_names = True  # outside packages
    has_mutants = True
    naming = PythonNaming()

    def encoding(self, data: bytes) -> str:
        """The one that the file declares, if it is not marked as Unicode."""
        marked = super().encoding(data)
        if marked == "utf-8":
            with suppress(SyntaxError, LookupError, UnicodeError):
                declared, _ = tokenize.detect_encoding(io.BytesIO(data).readline)
                return declared if b"#".decode(declared) == "#" else marked
        return marked


PYTHON = Python("Python", "py", "#")
