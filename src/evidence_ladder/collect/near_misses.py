"""What looks like a law's evidence and is not, for `explain`."""

import re
from collections.abc import Iterator

from evidence_ladder.languages.kinds import Kind, is_data, is_source, kind_of
from evidence_ladder.languages.production import is_production
from evidence_ladder.linking.ids import IdIndex, id_words
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.laws import Law
from evidence_ladder.model.links import NearMiss
from evidence_ladder.model.place import Place
from evidence_ladder.model.signals import SignalPattern
from evidence_ladder.model.text import lenient_text
from evidence_ladder.model.tree import Tree
from evidence_ladder.model.words import code, nearest, shorten
from evidence_ladder.repo.files import MIB
from evidence_ladder.rules.facts import Facts

_COMMENT_MARKS = "#/*;\"' \t"
_DEFINES = re.compile(r"\b(?:def|class|func|void|describe|it|test|Run|law)\b")
_WHY_NO_SIGNAL = {
    Kind.TEST: "a test is no place for telemetry",
    Kind.OTHER: "docs and config are not code",
    Kind.CODE: "it is in a comment, a longer name or an unused constant, or lacks a label's value",
}


def near_misses(law: Law, facts: Facts, tree: Tree) -> list[NearMiss]:
    return [*_misspelled(law, facts), *_unlinked(law, facts, tree), *_unwired(law, facts, tree)]


def _misspelled(law: Law, facts: Facts) -> Iterator[NearMiss]:
    for name, mentions in sorted(facts.links.unknown.items()):
        if nearest(name.replace("_", "-"), facts.links.by_law) == law.id:
            reason = f"it names {code(name)}, which is no law"
            yield from (NearMiss(place, test, reason) for test, place in mentions)


def _unlinked(law: Law, facts: Facts, tree: Tree) -> Iterator[NearMiss]:
    ids = IdIndex(facts.links.by_law)
    prefix, *words = map(re.escape, id_words(law.id))
    telling = words if len("".join(words)) > 5 else [prefix, *words]
    pattern = re.compile("[-_. ]?".join(telling), re.IGNORECASE)
    tests = [test for test in facts.links.by_law[law.id] if test.place]
    linked = {(test.place.file, line) for test in tests if test.place for line in test.span or ()}
    files = {test.place.file for test in tests if test.place}
    for path in (path for path in facts.paths if kind_of(path) is Kind.TEST):
        for place, line in _lines_with(pattern, path, tree):
            if place not in linked and (reason := _why_unlinked(line, law, ids, path in files)):
                yield NearMiss(place, line, reason)


def _why_unlinked(line: str, law: Law, ids: IdIndex, is_in_linked_file: bool) -> str | None:
    """Say why a line with the law's words links no test to it, if it looks meant to."""
    named, is_definition = ids.in_name(line), _DEFINES.search(line)
    if named.unknown or (named.known and law.id not in named.known):
        return None
    if not named.known:
        return "it has the law's words, but not its whole id" if is_definition else None
    starts_with_id = law.id in ids.in_notes([line.lstrip(_COMMENT_MARKS)]).known
    if not starts_with_id and not is_definition:
        return "a passing mention: the id must start the line"
    return None if is_in_linked_file else "it is on no test that a report or the source shows"


def _unwired(law: Law, facts: Facts, tree: Tree) -> Iterator[NearMiss]:
    missing = (signal for signal in law.signals if signal not in facts.signals)
    names = [name for signal in missing for name in SignalPattern.parse(signal).names]
    if not names:
        return
    spellings = (max(name.split("*"), key=len) for name in names)
    pattern = re.compile("|".join(map(re.escape, spellings)).replace("_", "[._]"))
    for path in facts.paths:
        if (is_source(path) or is_data(path)) and path not in facts.manifest.sources:
            reason = _WHY_NO_SIGNAL[kind_of(path)]
            if kind_of(path) is Kind.CODE and not is_production(path):
                reason = "an example, a script or build output is not production code"
            yield from (NearMiss(*found, reason) for found in _lines_with(pattern, path, tree))


def _lines_with(pattern: re.Pattern[str], path: str, tree: Tree) -> Iterator[tuple[Place, str]]:
    try:
        text = lenient_text(tree.read(path, MIB))
    except UnusableInput:
        return
    for number, line in enumerate(text.split("\n") if pattern.search(text) else (), 1):
        if pattern.search(line):
            yield Place(path, number), shorten(line.strip(), 160)
