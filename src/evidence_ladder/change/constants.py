"""What the names in a check stand for: the project's constants, and the tests' fixtures."""

from collections.abc import Iterable, Mapping

from evidence_ladder.change.matching import Held
from evidence_ladder.change.redirects import swapped_names
from evidence_ladder.change.restyles import plainly
from evidence_ladder.change.test_versions import Side
from evidence_ladder.languages.imports import Defined
from evidence_ladder.snapshot import Snapshot
from evidence_ladder.syntax.nodes import ABSENT, Node
from evidence_ladder.testcode.checks import Check
from evidence_ladder.testcode.tokens import LITERAL, Tokens

_MOST_NAMES = 20


def spelled_alike(old: Check, base: Side, new: Check, head: Side) -> tuple[Check, Check]:
    """Take from two checks what differs only in how their values are written."""
    old = _with_literals_of(new, old, base)
    new = _with_literals_of(old, new, head)
    old, new = _without_named_parts(old, new, head)
    return plainly(old, new), plainly(new, old)


def constants(side: Side, path: str, names: Iterable[str]) -> dict[str, str]:
    """Find the literal that each of some names of a file stands for, if it is one."""
    found = {}
    for name in sorted(filter(str.isidentifier, names))[:_MOST_NAMES]:
        for defined in side.definitions(path, name):
            if value := bound_value(side.snapshot, defined, name):
                grammar = side.snapshot.file(defined.path).grammar
                if value.kind in grammar.kinds.strings:
                    found[name] = f'{LITERAL}"{grammar.string(value)}"'
                elif value.kind in grammar.kinds.literals:
                    found[name] = LITERAL + value.text.lower()
    return found


def bound_value(snapshot: Snapshot, defined: Defined, spelled: str) -> Node:
    """Return what a constant is set to. It is absent for a function, or if it is set twice."""
    name, file = spelled.rpartition(".")[2], snapshot.file(defined.path)
    spans = file.symbols.get(defined.symbol, ())
    if defined.symbol.rpartition(".")[2] == name and len(spans) == 1:
        node = file.tree.node_at(spans[0])
        if (node["definition"] or node)["body"]:  # a class or a function
            return ABSENT
        for bound, value, _ in file.grammar.bindings(node):
            if bound == name and value.kind not in file.grammar.kinds.functions:
                return file.grammar.cast_value(value) or value
    return ABSENT


def _with_literals_of(other: Check, check: Check, side: Side) -> Check:
    """Write out each constant of a check for which another check has the literal."""
    own, theirs = {*check.subject, *check.expected}, {*other.subject, *other.expected}
    if not any(token[0] == LITERAL for token in theirs - own):
        return check
    named = constants(side, check.place.file, own - theirs)
    named = {name: literal for name, literal in named.items() if literal in theirs}
    return check._replace(
        subject=_written_out(check.subject, named, theirs),
        expected=_written_out(check.expected, named, theirs),
        inputs=(*check.inputs, *(named[name] for name in check.subject if name in named)),
    )


def _without_named_parts(old: Check, new: Check, side: Side) -> tuple[Check, Check]:
    """Take from `"localhost:80"` and from `HOST + ":80"` the text that the constant stands for."""
    before, now = {*old.subject, *old.expected}, {*new.subject, *new.expected}
    lost = [token for token in before - now if token.startswith(LITERAL * 2)]
    named = constants(side, new.place.file, now - before) if lost else {}
    for name, literal in named.items():
        part = literal[2:-1]
        if literal.startswith(LITERAL * 2) and part and any(part in text for text in lost):
            shorter = {text: text[:2] + text[2:].replace(part, "") for text in lost}
            old, new = _replaced(old, shorter), _replaced(new, {name: name.lower()})
    return old, new


def _replaced(check: Check, by: Mapping[str, str]) -> Check:
    subject, expected, inputs = (
        tuple(by.get(token, token) for token in tokens)
        for tokens in (check.subject, check.expected, check.inputs)
    )
    return check._replace(subject=subject, expected=expected, inputs=inputs)


def _written_out(tokens: Tokens, named: Mapping[str, str], known: set[str]) -> Tokens:
    spelled: list[str] = []
    for token in tokens:
        if token in named:  # drop its class or its module
            while spelled and spelled[-1] not in known and spelled[-1][0] != LITERAL:
                spelled.pop()
        spelled.append(named.get(token, token))
    return tuple(spelled)


def takes_another_fixture(old: Held, new: Held) -> bool:
    """Return True if `guest` gives way to `admin`, and both are fixtures before and after."""
    names = swapped_names(old, new)
    if names is None:
        return False
    for name, held in zip(names, (old, new), strict=True):
        code = held.test.code
        if name not in code.file.tokens(code.block.body.parent["parameters"], with_values=False):
            return False
    for test in (old.test.code, new.test.code):
        if not all(test.file.definition(name, test.block.node) for name in names):
            return False
    return True
