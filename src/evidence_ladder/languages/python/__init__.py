"""Python: where its tests are kept, and how they are named."""

import re
from collections.abc import Callable

from evidence_ladder.languages.language import Language
from evidence_ladder.model.text import encoding_of


class Python(Language):
    is_parsed = True
    test_files = re.compile(r"^(?:test[_-].*|tests?\.py)$|[._-](?:unit)?tests?\.py$")
    test_folders = re.compile(r"(?:^|/)conftest\.py$")
    unique_test_names = True  # outside packages
    has_mutants = True

    def encoding(self, data: bytes) -> str:
        return encoding_of(data, may_declare=True)

    def without_spare_tests(
        self, data: bytes, names: str, may_link: Callable[[str], bool]
    ) -> bytes:
        from evidence_ladder.languages.python.focus import without_spare_tests

        return without_spare_tests(data, names, may_link)


PYTHON = Python("Python", "py", "#")
