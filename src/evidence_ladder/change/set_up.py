"""The statements by which a test sets its scene, and those of them that a change takes away."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from evidence_ladder.change.constants import spelled_alike
from evidence_ladder.change.matching import Held, exact
from evidence_ladder.change.test_versions import Version
from evidence_ladder.model.place import Place
from evidence_ladder.model.test_changes import Harm
from evidence_ladder.model.words import shorten
from evidence_ladder.syntax.nodes import ABSENT, Node
from evidence_ladder.syntax.words import words_in
from evidence_ladder.testcode.checks import Check
from evidence_ladder.testcode.files import TestFile
from evidence_ladder.testcode.tokens import LITERAL, Tokens, literals_in
from evidence_ladder.testcode.walk import sounds_asserting

# Calls that tidy up, wait or talk to the runner: they do not decide what the code is given.
_HOUSEKEEPING = re.compile(
    r"(?:^|\.)(?i:close|clean_?up\w*|tear_?down\w*|restore\w*|\w*all_?mocks|use_?real_?timers|stop"
    r"|dispose|unmount|shutdown|cancel|remove_?all|rmtree|unlink|parallel|helper|sleep|set_?up"
    r"|mock_?(?:restore|clear|reset)|add_?(?:cleanup|finalizer)|(?:set_?)?timeout|plan|done|end"
    r"|super)$"
    r"|^(?:t|b|tb|super\(.*\))\.(?!Setenv|Chdir)"
)
_RETRIES_ONE = re.compile(rb"\bretr(?:y|ies): *[1-9]\d*|@(?:[\w.]+\.)?(?:flaky|RetryingTest)\b")
_RETRIES_ALL = re.compile(rb"(?:jest\.retryTimes|this\.retries)\([1-9]\d*|pytestmark\b.*flaky")
_EDITS_IN_PLACE = re.compile(r"del(?:ete)? ([\w.]+).*|(\w+\.[\w.]+(?=\+\+|--)|@?[\w.]+(?= << )).*")
_STRING = re.compile(rb"\".*?\"|'.*?'")
_READS_A_MEMBER = re.compile(r"(?!^)\b(\w+)\.(\w+)")
_MEMBER = re.compile(r"[.\[]")
_TYPES = frozenset({"type_spec", "class_definition", "class_declaration"})
_LONGEST_TEXT = 160
_TITLE = re.compile(r"(?i)_\w*|id|(?:test_?|case_?)?(?:name|title|label|desc\w*|case|scenario)")
_FIRST_COLUMN = re.compile(r"""\bstruct *\{\s*(\w+)|\bparametrize\(\W*(\w+)""")
_TYPE_AND_FIRST_FIELD = re.compile(
    r"\b(?:type|class|record) (\w+)(?: struct *\{\s*|(?:\([\w.]*\))?:\s+|\(String )(\w+)"
)


class Step(NamedTuple):
    """A call whose result is dropped, or an assignment to a member."""

    name: str  # of the function or the member
    values: Tokens
    place: Place
    text: str
    tokens: Tokens = ()

    @property
    def key(self) -> tuple[str, Tokens]:
        return self.name, self.values


class LostStep(NamedTuple):
    harm: Harm
    step: Step
    place: Place
    after: str = ""


class SetUp:
    """Reads what one test does besides its assertions."""

    def __init__(self, test: Version) -> None:
        self.test = test

    @cached_property
    def steps(self) -> list[Step]:
        code = self.test.code
        checked = {check.place for check in self.test.assertions}
        checking = {start for check in self.test.assertions for start in check.identity[3:]}
        subtests = {inner.node for inner in code.block.inner}
        found = []
        for file, body in code.bodies:
            for statement in _statements(file, body, subtests):
                step = _step(file, statement)
                if step and step.place not in checked and statement.start not in checking:
                    found.append(step)
        return list(dict.fromkeys(found))

    @cached_property
    def given(self) -> dict[str, Step]:
        """Find what each of its fixtures returns, each `let` that it uses, and its own types."""
        code = self.test.code
        file, found = code.file, {}
        for name, value in file.grammar.lazy_values(code.block.node).items():
            found[name] = _given(name, file, value)
        for declared in code.block.body.find(_TYPES):
            found[declared["name"].text] = _given(declared["name"].text, file, declared)
        for parameter in code.block.body.parent["parameters"].find(file.kinds.names):
            fixture = file.definition(parameter.text, parameter)
            if fixture and fixture.is_function:
                results = fixture.value.find({"return_statement", "yield"}, stop=bool)
                for result in list(results)[-1:]:
                    found[parameter.text] = _given(parameter.text, fixture.file, result)
        return found

    @cached_property
    def retry(self) -> str:
        """Find the mark by which its runner tries it again when it fails."""
        file, block = self.test.code.file, self.test.code.block
        data = file.tree.data
        if not _may_retry(data):
            return ""
        heads, node = [data[(block.attributes or block.node).start : block.body.start]], block.node
        while node := node.parent:  # the groups and classes around it
            if node["body"]:
                holder = node.parent.parent if node.parent.kind == "arguments" else node.parent
                start = node.start if holder.kind in file.kinds.blocks else holder.start
                heads.append(data[start : node["body"].start])
        found = _RETRIES_ONE.search(_STRING.sub(b"", b" ".join(heads))) or _RETRIES_ALL.search(data)
        return found[0].decode() if found else ""

    @cached_property
    def words(self) -> Counter[str]:
        """Count the tokens of its code as written."""
        return Counter(
            t for file, body in self.test.code.bodies for t in file.tokens(body, with_values=False)
        )

    @cached_property
    def values(self) -> set[str]:
        """Find the literals of its code, its variables, its decorators and its rows."""
        code = self.test.code
        found = {value for row in self.test.rows for value in row}
        for file, node in [(code.file, code.block.node), *code.bodies]:
            found.update(literals_in(file.tokens(node)))
        return found


def lost_steps(
    old: SetUp, new: SetUp, elsewhere: Iterable[SetUp], renames: Mapping[str, str]
) -> Iterator[LostStep]:
    """Yield the steps that are gone, or have other values.

    `elsewhere` are the tests that the change adds, which may have been split off with a step.
    """
    if new.retry and not old.retry:
        yield LostStep(Harm.RETRIED, Step("", (), old.test.place, ""), new.test.place, new.retry)
    for name, step in old.given.items():
        now = new.given.get(name, step)
        lost, gained = set(step.values) - set(now.values), set(now.values) - set(step.values)
        if gained and lost - new.values:
            yield LostStep(Harm.CHANGED, step, now.place, now.text)
    before = [step._replace(name=renames.get(step.name, step.name)) for step in old.steps]
    gone, added = _unmatched(before, new.steps), _unmatched(new.steps, before)
    yield from _overwritten_results(old.test, new.test, added)
    if not gone:
        return
    split_off = {step.key for other in elsewhere for step in other.steps}
    for step in gone:
        keeps_its_values = new.values.issuperset(step.values)
        namesake = next((other for other in added if other.name == step.name), None)
        if step.key in split_off:
            continue
        if namesake:
            added.remove(namesake)
            is_shorter = set(namesake.values) < set(step.values)
            if not (
                keeps_its_values or is_shorter or _has_the_same_values(step, old, namesake, new)
            ):
                yield LostStep(Harm.CHANGED, step, namesake.place, namesake.text)
        elif not (keeps_its_values and _is_respelled(step, old, new)):
            yield LostStep(Harm.LOST_SET_UP, step, new.test.place)


def is_only_retitled(old: Held, new: Check) -> bool:
    """Return True if two rows differ in one text, which names the case and is no input."""
    before, now = old.check.subject, new.subject
    differing = [n for n, (was, token) in enumerate(zip(before, now, strict=False)) if was != token]
    if len(before) != len(now) or len(differing) != 1:
        return False
    index = differing[0]
    if before[index - 1] in (":", "="):
        column = before[index - 2].strip(LITERAL)
    elif not literals_in(before[:index]):
        column = _first_column(old)
    else:
        return False
    used = {token for check in old.test.assertions for token in check.subject + check.expected}
    calls = (step.tokens for step in SetUp(old.test).steps)
    file, body = old.test.code.file, old.test.code.block.body
    bindings = (node for node in body.find(file.kinds.bindings) if not _holds_row(node, old.check))
    bound = (file.tokens(node, with_values=False) for node in bindings)
    is_text = before[index].startswith(LITERAL * 2)
    return is_text and bool(_TITLE.fullmatch(column)) and column not in used.union(*calls, *bound)


def _holds_row(node: Node, row: Check) -> bool:
    return row.table in range(node.start, node.end)


def _first_column(row: Held) -> str:
    """Name a row's first value: by the row's type, the table's head, or the test's parameter."""
    code, text = row.test.code, row.test.text_as_written
    types = _TYPE_AND_FIRST_FIELD.findall(code.file.tree.data.decode(errors="replace"))
    for name, field in types:
        if name in row.check.subject or re.search(rf"\]\*?{name}\{{", text):
            return str(field)
    if named := _FIRST_COLUMN.search(text):
        return named[1] or named[2]
    return next(code.block.body.parent["parameters"].find(code.file.kinds.names), ABSENT).text


def _has_the_same_values(step: Step, old: SetUp, namesake: Step, new: SetUp) -> bool:
    before, now = (Check((), s.place, s.text, None, s.tokens) for s in (step, namesake))
    before, now = spelled_alike(before, old.test.side, now, new.test.side)
    return literals_in(before.subject) == literals_in(now.subject)


def _overwritten_results(old: Version, new: Version, added: Sequence[Step]) -> Iterator[LostStep]:
    """Yield a new `bill.owed = 3`, or a stub to that effect, before an old `bill.owed == 3`."""
    for step in added:
        if step.values:
            for check in new.assertions:
                read = _READS_A_MEMBER.search(check.text)
                if not (read and step.values[-1:] == check.expected and step.place < check.place):
                    continue
                is_set = {read[1], read[2]} <= words_in(step.text.encode())
                if is_set and check.subject[-1:] == (read[2],) and old.claims[exact(check)]:
                    yield LostStep(Harm.LOOSENED, step._replace(text=""), step.place, step.text)


def _is_respelled(step: Step, old: SetUp, new: SetUp) -> bool:
    """Return True if the test gains a loop, an argument or a call that may do the step's work."""
    if new.words[step.name] >= old.words[step.name] > 0 or new.test.rows - old.test.rows:
        return True
    return any(word.isidentifier() for word in new.words - old.words)


def _unmatched(steps: Sequence[Step], others: Sequence[Step]) -> list[Step]:
    spare, unmatched = Counter(step.key for step in others), []
    for step in steps:
        if spare[step.key]:
            spare[step.key] -= 1
        else:
            unmatched.append(step)
    return unmatched


def _statements(file: TestFile, body: Node, subtests: set[Node]) -> Iterator[Node]:
    """Yield the statements of a body at any depth, less what only drops their results."""
    kinds = file.kinds
    for block in body.find(kinds.blocks | kinds.calls, stop=subtests.__contains__):
        if block.kind in kinds.blocks:
            for node in block.children:
                while inner := _dropped_value(node):
                    node = inner
                if node not in subtests:
                    yield node


def _dropped_value(node: Node) -> Node:
    """Return the `f()` of `f();`, `await f()`, `f()?` and `_ = f()`."""
    if node.kind in ("expression_statement", "try_expression") or node.kind.startswith("await"):
        return node.first
    if node.code.startswith((b"_ = ", b"let _ = ")):
        value = node["right"] or node["value"]
        return value.first if value.kind == "expression_list" else value
    return ABSENT


@lru_cache(maxsize=2)
def _may_retry(data: bytes) -> bool:
    return any(word in data for word in (b"etry", b"etries", b"flaky"))


def _given(name: str, file: TestFile, value: Node) -> Step:
    place = Place(file.path, file.tree.line(value.start))
    text = shorten(f"{name}: {' '.join(value.text.split())}", _LONGEST_TEXT)
    return Step(name, literals_in(file.tokens(value)), place, text)


def _step(file: TestFile, node: Node) -> Step | None:
    grammar, kinds = file.grammar, file.kinds
    if node.kind in kinds.calls:
        callee = grammar.call(node).callee
        is_idle = grammar.idle_calls.fullmatch(callee) or grammar.skipping_calls.fullmatch(callee)
        if is_idle or _HOUSEKEEPING.search(callee) or sounds_asserting(callee):
            return None
        if grammar.assertion(node):
            return None
    elif node.kind in kinds.bindings:
        callee = node[kinds.bindings[node.kind][0]].text
        if not _MEMBER.search(callee.removeprefix("self.").removeprefix("this.")):
            return None  # a variable counts through the checks that use it
    elif edit := _EDITS_IN_PLACE.fullmatch(node.text):
        callee = edit[1] or edit[2]
    else:
        return None
    if node.holds(kinds.functions):
        return None
    name = callee.partition("[")[0].rpartition(".")[2].removesuffix("!")
    place = Place(file.path, file.tree.line(node.start))
    text = shorten(" ".join(node.text.split()), _LONGEST_TEXT)
    tokens = file.tokens(node, with_values=False)
    return Step(name, literals_in(tokens), place, text, tokens)
