"""Telling code from tests, and both from everything else, by path alone."""

import re
from enum import StrEnum
from functools import cache


class Language(StrEnum):
    """The languages whose sources we parse."""

    PYTHON = "python"
    JAVASCRIPT = "javascript"
    TYPESCRIPT = "typescript"
    GO = "go"
    JAVA = "java"


class Kind(StrEnum):
    CODE = "code"
    TEST = "test"  # source code of tests and of their support
    OTHER = "other"  # docs, config, data


SCRIPTS = (Language.JAVASCRIPT, Language.TYPESCRIPT)
_LANGUAGES = {
    "py": Language.PYTHON,
    **dict.fromkeys(("js", "jsx", "mjs", "cjs"), Language.JAVASCRIPT),
    **dict.fromkeys(("ts", "tsx", "mts", "cts"), Language.TYPESCRIPT),
    "go": Language.GO,
    "java": Language.JAVA,
}
_SOURCE_ENDINGS = frozenset(_LANGUAGES).union(
    re.split(
        " ",
        "astro bash c cc cl clj cljs cpp cr cs cu cxx dart elm erl ex exs fs groovy h hpp hs jl kt "
        "lisp lua m ml mm nim php pl pm ps1 pyx r rb rs scala sh sol sql svelte swift vb vue zig",
    )
)
_DATA_ENDINGS = frozenset(
    re.split(" ", "adoc cfg csv ini json lock md mdx png properties rst svg toml txt xml yaml yml")
)
_TEST_FOLDER = re.compile(
    r"(?:^|/)(?:tests?|__tests__|__mocks__|e2e|testdata|[^/]+\.\w*Tests?)/|^(?:t|specs?)/"
    r"|(?:^|/)src/\w+Test/",  # Gradle's source sets
    re.IGNORECASE,
)
_TEST_NAME = re.compile(
    r"^(?:test[_-].*|tests?\.\w+)$|[._-](?:tests?|spec|cy)\.\w+$"
    r"|(?:Tests?|[a-z]IT|Spec)\.(?:java|kt|scala|groovy|cs|fs|vb|php|swift)$"
)
_MAIN_SOURCES = re.compile(r"^(?!.*tests?/.*src/main/).*src/main/(?:java|kotlin|scala|groovy)/")
_NOT_CODE = re.compile(
    r"^docs?/|(?:^|/)(?:setup\.py|noxfile\.py|[^/]*\.config\.[cm]?[jt]s|\.[^/]*rc\.[cm]?js)$"
)


def ending(path: str) -> str:
    _, dot, last = path.rpartition(".")
    return last.lower() if dot and "/" not in last else ""


@cache
def language_of(path: str) -> Language | None:
    return _LANGUAGES.get(ending(path))


def is_source(path: str) -> bool:
    return ending(path) in _SOURCE_ENDINGS


def is_data(path: str) -> bool:
    """Surely nothing to execute. An ending that we do not know may be a language's."""
    return ending(path) in _DATA_ENDINGS


def is_among_tests(path: str) -> bool:
    """Tests or their support, whatever the file holds."""
    folder, slash, name = path.rpartition("/")
    return name == "conftest.py" or bool(_TEST_FOLDER.search(folder + slash))


def kind_of(path: str) -> Kind:
    if not is_source(path):
        return Kind.OTHER
    if _MAIN_SOURCES.search(path):
        return Kind.CODE
    if _TEST_NAME.search(path.rpartition("/")[2]) or is_among_tests(path):
        return Kind.TEST
    return Kind.OTHER if _NOT_CODE.search(path) else Kind.CODE
