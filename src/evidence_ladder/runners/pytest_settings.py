"""What a project's files tell pytest and coverage.py, and not tox or a script beside them."""

import configparser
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


class PytestSettings(NamedTuple):
    options: str  # those that pytest gets, with one space between words
    names_sources: bool  # coverage.py is told which code to measure


def pytest_settings(read: Callable[[str], str], options: Sequence[str] = ()) -> PytestSettings:
    """Read each of CONFIG_FILES by its name. `options` are given besides."""
    own: list[Mapping[str, object]] = []
    names_sources = False
    for name, (_, of_coverage) in _TABLES.items():
        text = read(name)
        own += pytest_tables(name, text)
        keys = parsed_tables(name, text).get(of_coverage, ())
        names_sources |= any(key.startswith(("source", "include")) for key in keys)
    added = own[0].get("addopts", "") if own else ""
    words = " ".join(map(str, [*(added if isinstance(added, list) else [added]), *options]))
    return PytestSettings(" ".join(word.strip("\"'") for word in words.split()), names_sources)


def pytest_tables(name: str, text: str) -> list[Mapping[str, object]]:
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
