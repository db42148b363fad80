"""Statements outside any test that make tests: a use of shared examples, or of a macro.

The tests that they make are written elsewhere, so no test seems edited when one of them is.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from evidence_ladder.change.test_versions import Side
from evidence_ladder.languages.ruby import RUNS_SHARED_EXAMPLES
from evidence_ladder.model.change import Change, EditedStatement
from evidence_ladder.model.place import Place
from evidence_ladder.model.test_changes import BaseTest, Harm, TestEdit
from evidence_ladder.model.words import shorten

_LONGEST_TEXT = 100


def lost_makers(
    change: Change, base: Side, lost: Mapping[str, Sequence[EditedStatement]]
) -> Iterator[TestEdit]:
    """Yield each such statement that is gone, or has other values. `lost` are outside any test."""
    gained = [statement for own in change.gained_statements.values() for statement in own]
    for path, statements in lost.items():
        makers = [statement for statement in statements if _makes_tests(statement, path, base)]
        spare = _values(gained) if makers else Counter()
        for maker in makers:
            alike = [new for new in gained if _name(new) == _name(maker)]
            values = _values([maker])
            lives_on = values <= spare if values else bool(alike)
            spare -= values
            if not lives_on:
                is_altered = any(values.total() <= _values([new]).total() for new in alike)
                text = shorten(base.lines(path)[maker.line - 1].strip(), _LONGEST_TEXT)
                test = BaseTest(path, (text,), maker.line, None)
                harm = Harm.CHANGED if is_altered else Harm.DELETED
                yield TestEdit(test, harm, Place(change.renamed.get(path, path)))


def _makes_tests(statement: EditedStatement, path: str, base: Side) -> bool:
    name, *rest = statement.words
    if path.endswith(".rs"):
        return rest[:1] == ["!"] and _is_a_macro_of_tests(name, path, base)
    if name in RUNS_SHARED_EXAMPLES:
        return True
    if (
        statement.holder
        or rest[:1] != ["("]
        or name not in base.snapshot.file(path).imports_by_name
    ):
        return False
    lent = (base.source(other).tests for other in base.snapshot.test_files.lenders(path))
    return any(scope.shared_as == name for tests in lent for test in tests for scope in test.scopes)


def _is_a_macro_of_tests(name: str, path: str, base: Side) -> bool:
    for file in (path, *base.snapshot.test_files.lenders(path)):
        definition = base.text(file).partition(f"macro_rules! {name} ")[2]
        if "test]" in definition.partition("\n}")[0]:
            return True
    return False


def _name(statement: EditedStatement) -> tuple[str, ...]:
    """Give the words that say which tests it makes: `charges`, or `it_behaves_like("a till"`."""
    return statement.words[: 3 if statement.words[0] in RUNS_SHARED_EXAMPLES else 1]


def _values(statements: Iterable[EditedStatement]) -> Counter[str]:
    return Counter(
        word
        for statement in statements
        for word in statement.words[len(_name(statement)) :]
        if word[0] == '"' or word[0].isdigit()
    )
