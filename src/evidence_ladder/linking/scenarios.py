"""Which scenario of a feature file a reported test is, so that its tags can link it."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from evidence_ladder.languages.gherkin import Scenario, scenarios_in
from evidence_ladder.languages.kinds import Kind, kind_of
from evidence_ladder.linking.ids import IdIndex
from evidence_ladder.linking.merge import TestClass
from evidence_ladder.linking.selectors import fits_pieces
from evidence_ladder.model.place import Place
from evidence_ladder.model.source import SIZE_LIMIT
from evidence_ladder.model.text import text_or_nothing
from evidence_ladder.model.tree import Tree

_NO_LETTER = re.compile(r"[\W_]+")
_PLACEHOLDER = re.compile(r"<[^<>]+>")
# Runners join the feature, the rule, the scenario and the row of its examples in these ways.
_JOINT = re.compile(r" --? | [>›] |/|::")
_ROW = re.compile(r"\[.*\]$| ?#\d+(?:\.\d+)?$| \(outline example.*| \d+$")
_BOUND_BY_HAND = re.compile(
    r"""@(?:\w+\.)?scenario\([^()]*?,\s*(?:\w+=)?(["'])(.*?)\1[^()]*\)\s*(?:@.*\s*)*def (\w+)"""
)
_RUNS_FEATURES = re.compile(r"\bscenarios?\(|godog\.")
_FEATURE_FILE = re.compile(r"[\w-]+\.feature\b")


class Written(NamedTuple):
    """What the feature files say of a reported test."""

    place: Place
    tags: tuple[str, ...]
    is_empty: bool


class Scenarios:
    """The scenarios of some feature files."""

    def __init__(self, tree: Tree, paths: Sequence[str], ids: IdIndex) -> None:
        self._tree = tree
        self._by_name: dict[str, list[tuple[str, Scenario]]] = {}
        self._outlines: list[tuple[list[str], str]] = []  # names with placeholders, in pieces
        texts = {path: self._text(path) for path in paths}
        if not any(map(ids.mentions, texts.values())):
            return
        for path, text in texts.items():
            for scenario in scenarios_in(text):
                name = _letters(scenario.name)
                self._by_name.setdefault(name, []).append((path, scenario))
                pieces = [_letters(piece) for piece in _PLACEHOLDER.split(scenario.name)]
                if len(pieces) > 1 and any(pieces):
                    self._outlines.append((pieces, name))

    def of(self, tests: TestClass) -> dict[str, Written]:
        """Find the scenario of each test that is one, by the test's name."""
        if not self._by_name:
            return {}
        # behave names a class after the feature's file, which may be a module's name too.
        may_run_them = tests.file.endswith((".py", ".go")) and kind_of(tests.file) is Kind.TEST
        source = self._text(tests.file) if may_run_them else ""
        bound = {function: name for _, name, function in _BOUND_BY_HAND.findall(source)}
        runs_features = bool(_RUNS_FEATURES.search(source))
        if source and not runs_features:
            return {}
        named_files = set(_FEATURE_FILE.findall(source))
        written = {}
        for name, test in tests.tests.items():
            fitting = self._named(bound.get(_ROW.sub("", name), name))
            if named_files:
                fitting = [
                    found for found in fitting if posixpath.basename(found[0]) in named_files
                ]
            elif not runs_features:
                around = " ".join([tests.file, tests.classname, *test.result.suite.names, name])
                fitting = [found for found in fitting if _is_of_feature(_letters(around), *found)]
            if fitting:
                written[name] = _shared_by(fitting)
        return written

    def _named(self, reported: str) -> list[tuple[str, Scenario]]:
        spellings = list(_spellings(reported))
        for spelling in spellings:
            if spelling in self._by_name:
                return self._by_name[spelling]
        for pieces, name in self._outlines:
            if any(fits_pieces(pieces, spelling) for spelling in spellings):
                return self._by_name[name]
        return []

    def _text(self, path: str) -> str:
        return text_or_nothing(self._tree, path, SIZE_LIMIT)


def _letters(text: str) -> str:
    return _NO_LETTER.sub("", text).casefold()


def _spellings(reported: str) -> Iterator[str]:
    for part in (reported, *reversed(_JOINT.split(reported))):
        part = part.removeprefix("test_")
        yield from filter(None, (_letters(part), _letters(_ROW.sub("", part))))


def _is_of_feature(around: str, path: str, scenario: Scenario) -> bool:
    """Return True if a test's class or suite names the feature, or its file."""
    names = (scenario.feature, posixpath.basename(path))
    return any(name and name in around for name in map(_letters, names))


def _shared_by(fitting: Sequence[tuple[str, Scenario]]) -> Written:
    """Of scenarios that a report cannot tell apart, only the tags that all of them have count."""
    path, first = fitting[0]
    tags = (tag for tag in first.tags if all(tag in other.tags for _, other in fitting))
    return Written(
        Place(path, first.line), tuple(tags), any(other.is_empty for _, other in fitting)
    )
