"""Retries that Jest and Vitest are told to make. Their reports show such a test as a plain pass."""

import re
from collections.abc import Iterable, Iterator

from evidence_ladder.model.links import LinkedTest
from evidence_ladder.model.source import SIZE_LIMIT
from evidence_ladder.model.text import text_or_nothing
from evidence_ladder.model.tree import Tree

_SCRIPTS = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts")
_SETTINGS = r"(?:(?:vite(?:st)?\.config|(?:jest|vitest)\.setup|setupTests)\.\w+|package\.json)$"
_IN_SETTINGS = r"\bretry: *(?:[\w.]+ \? )?[1-9]|retryTimes\([1-9]|\bvitest\b.*--retry[= ][1-9]"
_IN_TESTS = r"""retryTimes\([1-9]|["'`], *\{[^{}]*\bretry: *[1-9][^{}]*\}, *(?:async *)?\("""


def hidden_retries(tests: Iterable[LinkedTest], tree: Tree) -> Iterator[str]:
    """Yield each file that has the runner retry some of those tests."""
    files = {test.place.file for test in tests if test.place and test.place.file.endswith(_SCRIPTS)}
    if not files:
        return
    searches = dict.fromkeys(filter(tree.has, files), _IN_TESTS)
    for settings in filter(None, map(re.compile(_SETTINGS).search, tree.paths)):
        folder = settings.string[: settings.start()].removesuffix("src/")
        if any(path.startswith(folder) for path in files):
            searches[settings.string] = _IN_SETTINGS
    for path, pattern in sorted(searches.items()):
        text = text_or_nothing(tree, path, SIZE_LIMIT)
        if "retry" in text and re.search(pattern, text):
            yield path
