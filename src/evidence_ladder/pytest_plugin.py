"""The `law` marker and the `--law` option.

This loads in every test run of every user, so it imports only pytest and the standard library,
and uses nothing that pytest 6 lacks. It gives way to a project's own `law` marker or option.
"""

from __future__ import annotations

import contextlib
import inspect
import os
import sys
import tokenize
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import pytest

_LEVELS = ("L1", "L2", "L3")
_NAMED = pytest.Module | pytest.Class | pytest.Item
_ENTRY_POINT = "evidence_ladder"
_OPTION = "evidence_ladder_laws"
_MARKER = (
    "law(*ids, level=None, violation=None): this test is evidence for these laws, "
    "at level L1, L2 or L3; violation=True if it tests what happens when one is broken"
)
_USAGE = '@pytest.mark.law("LAW-a", "LAW-b", level="L2", violation=True)'


class _Claim(NamedTuple):
    """What the markers on a test, its classes and its module say together."""

    laws: list[str]
    level: str | None
    violation: bool | None


def pytest_addoption(parser: pytest.Parser, pluginmanager: pytest.PytestPluginManager) -> None:
    if pluginmanager.get_name(sys.modules[__name__]) != _ENTRY_POINT:  # the project asked for us
        _add_option(parser)


@pytest.hookimpl(hookwrapper=True)
def pytest_load_initial_conftests(
    early_config: pytest.Config, parser: pytest.Parser, args: list[str]
) -> Iterator[None]:
    """Add `--law` after the project's conftest files, unless they have taken the name."""
    # Until then pytest takes its values for paths, and would look for those files there.
    values = {value for flag, value in pairwise(args) if flag == "--law"}
    early = early_config.known_args_namespace
    early.file_or_dir = [
        path for path in early.file_or_dir if path not in values or os.path.exists(path)
    ]
    yield
    with contextlib.suppress(pytest.UsageError):  # theirs takes no such value
        if parser.parse_known_and_unknown_args(["--law=LAW-a"])[1]:
            _add_option(parser)


def _add_option(parser: pytest.Parser) -> None:
    parser.getgroup("evidence-ladder").addoption(
        "--law",
        action="append",
        default=[],
        dest=_OPTION,
        metavar="ID",
        help="run only the tests of this law or term; repeat it for several",
    )


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", _MARKER)
    for law in _wanted(config):
        if not _is_id(law):
            raise pytest.UsageError(f"--law needs an id such as LAW-a, not {law!r}.")


@pytest.hookimpl(trylast=True)  # after the hooks of others, which may add markers
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    # Here and not in a fixture, which a skipped test would never reach.
    for item in items:
        item.user_properties.extend(_properties(_claim(item)))
    if wanted := _wanted(config):
        linked = set(_linked(items, wanted))
        config.hook.pytest_deselected(items=[item for item in items if item not in linked])
        items[:] = [item for item in items if item in linked]


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item: pytest.Item) -> None:
    """A bad marker is its test's error: raised during collection, xdist would show a crash."""
    for mark in item.iter_markers("law"):
        if (mistake := _mistake(mark)) and not _has_own_marker(item.config):
            pytest.fail(f"The law marker {mistake}. Write it as {_USAGE}.", pytrace=False)


def _has_own_marker(config: pytest.Config) -> bool:
    others = (line for line in config.getini("markers") if line != _MARKER)
    return any(line.partition(":")[0].partition("(")[0].strip() == "law" for line in others)


def _mistake(mark: pytest.Mark) -> str | None:
    if not mark.args:
        return "names no law"
    for law in mark.args:
        if not isinstance(law, str) or not all(map(_is_id, _ids(law))):
            return f"has {law!r} where an id belongs"
    for key, value in mark.kwargs.items():
        if key not in ("level", "violation"):
            return f"has no argument {key!r}"
        if key == "level" and value is not None and str(value).upper() not in _LEVELS:
            return f"has level={value!r}, which is not L1, L2 or L3"
        if key == "violation" and not isinstance(value, bool | None):
            return f"has violation={value!r}, which is not True or False"
    return None


def _ids(text: str) -> list[str]:
    return [law.strip() for law in text.split(",")]


def _is_id(text: str) -> bool:
    return text[:1].isalnum() and text.isprintable() and " " not in text


def _wanted(config: pytest.Config) -> list[str]:
    return [law for option in config.getoption(_OPTION, None) or () for law in _ids(option)]


def _claim(item: pytest.Item) -> _Claim:
    """Laws add up. For the rest the nearest marker decides, and of two as near, the more modest."""
    laws: list[str] = []
    level = violation = None
    for node in item.listchain():
        marks = [mark for mark in node.own_markers if mark.name == "law"]
        laws += (law for mark in marks for text in mark.args for law in _named_by(text))
        stated = [mark.kwargs for mark in marks if not _mistake(mark)]
        levels = [str(keys["level"]).upper() for keys in stated if keys.get("level")]
        violations = [keys["violation"] for keys in stated if keys.get("violation") is not None]
        level = min(levels, default=level)
        violation = min(violations, default=violation)
    return _Claim(list(dict.fromkeys(laws)), level, violation)


def _named_by(argument: object) -> list[str]:
    return list(filter(_is_id, _ids(argument))) if isinstance(argument, str) else []


def _properties(claim: _Claim) -> Iterator[tuple[str, str]]:
    if claim.laws:
        yield "law", ", ".join(claim.laws)
    if claim.level:
        yield "level", claim.level
    if claim.violation is not None:
        yield "violation", str(claim.violation).lower()


def _linked(items: list[pytest.Item], wanted: list[str]) -> Iterator[pytest.Item]:
    from evidence_ladder.linking.ids import IdIndex

    notes_on = cache(_notes_on)
    spotter = IdIndex(wanted)
    stated: dict[pytest.Item, list[str]] = {}
    for item in items:
        stated[item] = [spotter.find(law) or law for law in _claim(item).laws]
        for node in item.listchain():
            if isinstance(node, pytest.Module | pytest.Class | pytest.Function):
                header = isinstance(node, pytest.Module)
                named = spotter.in_notes(notes_on(node.obj), tagged_only=header)
                stated[item] += named.known + named.unknown
    # In a name the longest id wins, so every id that any test states has a part in the match.
    index = IdIndex(dict.fromkeys([*wanted, *(law for laws in stated.values() for law in laws)]))
    targets = set(map(index.find, wanted))
    for item, laws in stated.items():
        names = [node.name for node in item.listchain() if isinstance(node, _NAMED)]
        by_name = (law for name in names for law in index.in_name(name).known)
        if not targets.isdisjoint([*map(index.find, laws), *by_name]):
            yield item


def _notes_on(subject: object) -> list[str]:
    """The lines of its docstring and of the comments above it; for a function, also those in it."""
    comments = []
    if inspect.ismodule(subject) or inspect.isclass(subject) or inspect.isroutine(subject):
        with contextlib.suppress(OSError, TypeError, SyntaxError, tokenize.TokenError):
            comments += (inspect.getcomments(subject) or "").splitlines()
            if inspect.isroutine(subject):
                tokens = tokenize.generate_tokens(iter(inspect.getsourcelines(subject)[0]).__next__)
                comments += (token.string for token in tokens if token.type == tokenize.COMMENT)
    return [*str(subject.__doc__ or "").splitlines(), *(line.lstrip("#: \t") for line in comments)]
