"""What a file's path says of the tests in it."""

import posixpath
import re

from evidence_ladder.languages import language_of
from evidence_ladder.languages.kinds import serves_tests

_HOOK_FILES = re.compile(
    r"(?:^|/)(?:conftest\.py|setupTests\.\w+|(?:jest|vitest)[.-]setup[^/]*|__mocks__/.*)$"
)


def is_test_code(path: str) -> bool:
    """Return True for tests, their helpers, and the hooks that a runner loads by itself."""
    return serves_tests(path) or bool(_HOOK_FILES.search(path))


def may_hold_tests(path: str) -> bool:
    """Return True for tests, their support, and code in a language that keeps tests among it."""
    language = language_of(path)
    return language is not None and (language.has_inline_tests or is_test_code(path))


def has_a_test_name(path: str) -> bool:
    """Return True if a runner takes tests from a file of that name."""
    language = language_of(path)
    return language is not None and bool(language.test_files.search(posixpath.basename(path)))
