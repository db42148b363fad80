"""What a project's files tell pytest and coverage.py, and not tox or a script beside them."""

import configparser
import re
import tomllib
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

# Each file, in the order in which pytest looks, with the tables of pytest and of coverage.py.
_TABLES = {
    "pytest.toml": ("pytest", ""),
    ".pytest.toml": ("pytest", ""),
    "pytest.ini": ("pytest", ""),
    ".pytest.ini": ("pytest", ""),
    "pyproject.toml": ("tool.pytest", "tool.coverage.run"),
    "tox.ini": ("pytest", "coverage:run"),
    "setup.cfg": ("tool:pytest", "coverage:run"),
    ".coveragerc": ("", "run"),
    ".coveragerc.toml": ("", "run"),
}
CONFIG_FILES = tuple(_TABLES)
_ANY_FILE = re.compile(r"[*/.]+(?:py)?")  # as an `include`, it takes in the installed packages too
_ONLY_FOR_OUTPUT = re.compile(r"minversion|markers|cache_dir|console_output_style|junit_\w+")


class PytestSettings(NamedTuple):
    options: str  # those that pytest gets, with one space between words
    names_sources: bool  # coverage.py is told which code to measure
    sources: tuple[str, ...]  # the folders and packages in its settings


def pytest_settings(read: Callable[[str], str], options: Sequence[str] = ()) -> PytestSettings:
    """Read each of CONFIG_FILES by its name. `options` are given besides."""
    own: list[Mapping[str, object]] = []
    sources: list[str] = []
    includes: list[str] = []
    for name, (_, of_coverage) in _TABLES.items():
        text = read(name)
        own += _pytest_tables(name, text)
        table = parsed_tables(name, text).get(of_coverage, {})
        sources += _values(table, "source", "source_pkgs", "source_dirs")
        includes += _values(table, "include")
    names_sources = bool(sources or (includes and not any(map(_ANY_FILE.fullmatch, includes))))
    added = own[0].get("addopts", "") if own else ""
    words = " ".join(map(str, [*(added if isinstance(added, list) else [added]), *options]))
    unquoted = " ".join(word.strip("\"'") for word in words.split())
    return PytestSettings(unquoted, names_sources, tuple(sources))


def _values(table: Mapping[str, object], *keys: str) -> list[str]:
    """Read the lists under some keys: TOML's arrays, or an INI file's lines and commas."""
    values = []
    for key in keys:
        value = table.get(key, [])
        items = value if isinstance(value, list) else re.split(r"[,\n]", str(value))
        values += [str(item).strip() for item in items]
    return list(filter(None, values))


def settings_that_matter(name: str, text: str) -> list[dict[str, list[str]]]:
    """Give the words of each setting that can change a test's result, however it is laid out."""
    found = []
    for table in _pytest_tables(name, text)[:1]:
        keys = (key for key in table if not _ONLY_FOR_OUTPUT.fullmatch(key))
        found.append({key: " ".join(_values(table, key)).split() for key in keys})
    return found


def _pytest_tables(name: str, text: str) -> list[Mapping[str, object]]:
    """Find what pytest reads in one of CONFIG_FILES."""
    tables, own = parsed_tables(name, text), _TABLES[name][0]
    return [tables[key] for key in (f"{own}.ini_options", own) if key in tables]


def parsed_tables(name: str, text: str) -> Mapping[str, Mapping[str, object]]:
    """The tables of a TOML or INI file, by their dotted names. None of one that does not parse."""
    try:
        if name.endswith(".toml"):
            return dict(_nested(tomllib.loads(text), ""))
        parser = configparser.RawConfigParser(strict=False)
        parser.read_string(text)
        return {section: dict(parser[section]) for section in parser.sections()}
    except (tomllib.TOMLDecodeError, configparser.Error, RecursionError):
        return {}


def _nested(table: Mapping[str, object], start: str) -> Iterator[tuple[str, Mapping[str, object]]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield start + key, value
            yield from _nested(value, f"{start}{key}.")
