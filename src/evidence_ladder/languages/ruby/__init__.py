"""Ruby: where its tests are kept, and how they are named."""

import posixpath
import re
from collections.abc import Sequence

from evidence_ladder.languages.language import Language

RUNS_SHARED_EXAMPLES = frozenset({"it_behaves_like", "it_should_behave_like", "include_examples"})


class Ruby(Language):
    is_parsed = True
    test_files = re.compile(r"^test_.*|_(?:test|spec)\.rb$")
    test_folders = re.compile(r"^(?!(?:.*/)?(?:lib|app)/).*(?:^|/)(?:spec|features)/")

    def test_name(self, law_id: str, words: Sequence[str], ending: str) -> str:
        return f'it "{law_id}: {ending}"'

    def test_file(self, sample: str, folder: str, level_folder: str) -> str:
        """RSpec loads only `spec/**/*_spec.rb`."""
        if "spec" not in folder.split("/"):
            gem = re.split(r"(?:^|(?<=/))(?:lib|app|spec)/|[^/]*$", sample, maxsplit=1)[0]
            folder = posixpath.join(gem, "spec", level_folder)
        return posixpath.join(folder, f"{self.stem(sample)}_spec.rb")


RUBY = Ruby("Ruby", "rb", "#")
