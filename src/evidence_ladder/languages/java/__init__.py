"""Java: where its tests are kept, and how they are named."""

import posixpath
import re
from collections.abc import Sequence

from evidence_ladder.languages.language import Language, camel_case


class Java(Language):
    is_parsed = True
    test_files = re.compile(r"(?:Tests?|TestCase|[a-z\d]IT|ITCase|Spec)\.java$")
    shares_names_in_folder = True

    def test_name(self, law_id: str, words: Sequence[str], ending: str) -> str:
        return f"test{camel_case([*words, *ending.split()])}"

    def test_file(self, sample: str, folder: str, level_folder: str) -> str:
        package = posixpath.dirname(sample).replace("src/main/", "src/test/")
        return posixpath.join(package, level_folder, f"{self.stem(sample)}Test.java")


JAVA = Java("Java", "java")
