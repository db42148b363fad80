"""JavaScript: where its tests are kept, and how they are named."""

import posixpath
import re
from collections.abc import Sequence

from evidence_ladder.languages.language import Language


class JavaScript(Language):
    is_parsed = True
    has_mutants = True

    def test_name(self, law_id: str, words: Sequence[str], ending: str) -> str:
        return f'it("{law_id}: {ending}", …)'

    def test_file(self, sample: str, folder: str, level_folder: str) -> str:
        return posixpath.join(folder, f"{self.stem(sample)}.test.{sample.rpartition('.')[2]}")

    def is_declarations(self, path: str) -> bool:
        return bool(re.search(r"\.d\.(?:\w+\.)?[cm]?ts$", path, re.IGNORECASE))


JAVASCRIPT = JavaScript(
    "JavaScript, TypeScript", "js jsx mjs cjs ts tsx mts cts", lexer="typescript"
)
