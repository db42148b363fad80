"""The kind of a file, by its path: code, tests or neither."""

import re
from enum import StrEnum
from functools import cache

from evidence_ladder.languages.table import ending as ending
from evidence_ladder.languages.table import language_of
from evidence_ladder.model.tree import Tree


class Kind(StrEnum):
    CODE = "code"
    TEST = "test"  # source code of tests and of their support
    OTHER = "other"  # docs, config, data


_DATA_ENDINGS = frozenset(
    re.split(" ", "adoc cfg csv ini json lock md mdx png properties rst svg toml txt xml yaml yml")
)
_JVM = "(?:java|kotlin|scala|groovy)"
_TEST_FOLDER = re.compile(
    r"(?i:(?:^|/)(?:tests?|__tests__|__mocks__|e2e|testdata)/|^(?:t|specs?)/)"
    r"|\.(?:\w*Tests?|tests?)/"  # .NET's projects: Shop.UnitTests
    r"|(?:^|/)(?:unit|integration|e2e|functional|acceptance)[_-]tests?/"
    # Gradle's source sets: integrationTest
    rf"|(?:^|/)src/(?:it|testFixtures|[\w-]+[tT]ests?)/(?:{_JVM}|resources)/"
)
# Helpers that are kept among the code: `shop/testing.py`, `internal/testutil/`, `test-utils.ts`.
_TEST_SUPPORT = re.compile(r"(?i:(?<![a-z])test(?:ing|[_-]?(?:util|helper|support|kit)s?)[/.])")
_MAIN_SOURCES = re.compile(rf"^(?!(?:.*/)?tests?/.*src/main/).*src/main/{_JVM}/")
_NOT_CODE = re.compile(
    r"^docs?/|(?:^|/)config/(?:webpack|rollup|vite)/|(?:^|/)(?:setup\.py|noxfile\.py|[^/]*\.config\.[cm]?[jt]s|\.[^/]*rc\.[cm]?js)$"
    r"|(?:^|/)(?:rollup|webpack|vite|esbuild|tsup|rspack|babel|karma)[.-](?:[\w.-]*conf[\w.-]*|common|base|dev|prod)\.[cm]?[jt]s$"
)


def is_source(path: str) -> bool:
    return language_of(path) is not None


def is_data(path: str) -> bool:
    """Return True if there is surely nothing to execute. An unknown ending may be a language's."""
    return ending(path) in _DATA_ENDINGS


def is_among_tests(path: str) -> bool:
    """Return True if it is where tests and their support are kept, whatever it holds."""
    language = language_of(path)
    return bool(_TEST_FOLDER.search(path) or (language and language.test_folders.search(path)))


@cache
def kind_of(path: str) -> Kind:
    language = language_of(path)
    if language is None:
        return Kind.OTHER
    if _MAIN_SOURCES.search(path):
        return Kind.CODE
    if language.test_files.search(path.rpartition("/")[2]) or is_among_tests(path):
        return Kind.TEST
    return Kind.OTHER if _NOT_CODE.search(path) else Kind.CODE


@cache
def serves_tests(path: str) -> bool:
    """Return True for tests and their support, also where that is kept among the code."""
    kind = kind_of(path)
    return kind is Kind.TEST or (kind is Kind.CODE and bool(_TEST_SUPPORT.search(path)))


def is_left_out(path: str, tree: Tree) -> bool:
    """Return True if only tests or tools build a file of code, which its path does not tell."""
    language = language_of(path)
    return language is not None and language.is_left_out(path, tree)
