"""What a source file says, read without running it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from evidence_ladder.model.laws import Level

# Stands in a name for text that is known only at run time: `%i`, `${qty}`, a variable.
ANY_TEXT = "\0"
INCLUDED = "\1"  # opens a base that is no class, but the name of some shared examples
SIZE_LIMIT = 10 << 20  # bytes; a larger source file is not read


def title_of(steps: Sequence[str]) -> str:
    """Name a test for people, by its scopes and its own name."""
    return " > ".join(steps).replace(ANY_TEXT, "…")


class Marker(NamedTuple):
    """A `pytest.mark.law(...)` whose arguments are literals."""

    laws: tuple[str, ...]
    level: str | None = None
    violation: bool | None = None


class Scope(NamedTuple):
    """A class, a `describe`, or a test that holds subtests."""

    name: str  # ANY_TEXT alone may stand for several scopes, or none
    notes: tuple[str, ...] = ()  # lines of its docstring and comments, without comment marks
    markers: tuple[Marker, ...] = ()
    bases: tuple[str, ...] = ()  # the classes that it extends, as written, with dots
    title: str | None = None  # JUnit 5's @DisplayName; the type of a testify suite
    tags: tuple[str, ...] = ()
    shared_as: str = ""  # the name by which other groups and files include its tests


class SourceTest(NamedTuple):
    """One definition of a test. Where a name is defined twice in Python, the one that runs."""

    scopes: tuple[Scope, ...]  # outermost first
    name: str  # as the runner would spell it, less any parameters
    line: int  # of the `def`, `func`, method name or call
    span: range  # all of its lines, with its decorators and the comment above
    notes: tuple[str, ...] = ()
    markers: tuple[Marker, ...] = ()
    title: str | None = None
    disabled: bool = False  # a todo, a skip or an expected failure: no report's pass counts
    collected: bool = True  # False in a mixin or an abstract class, which runs only through heirs
    tags: tuple[str, ...] = ()  # as written, with its scopes': @Tag, Playwright's, RSpec's metadata
    parameterized: bool = False
    row_name: str | None = None  # the pattern by which its rows are named
    failing_rows: tuple[str, ...] = ()  # the ids of the rows that are expected to fail
    signature: str = ""  # `take(int,String)`, where tests may share a name
    never_runs: str = ""  # why its runner reports a pass, and does not run its body
    number: int = 0  # among the tests of its file
    row_skips: tuple[int, ...] = ()  # the lines where it skips only some of its subtests
    only_heirs_run: bool = False  # its class is switched off, which a subclass may undo
    is_ignored: bool = False  # Rust's `#[ignore]`: it runs only on request

    @property
    def steps(self) -> tuple[str, ...]:
        """The names on the way from the file to it, its own last."""
        return (*(scope.name for scope in self.scopes), self.name)


class TestSource(NamedTuple):
    path: str
    tests: tuple[SourceTest, ...] = ()
    header: tuple[str, ...] = ()  # lines of the module docstring and the comments at the top
    markers: tuple[Marker, ...] = ()  # `pytestmark`
    classes: tuple[tuple[Scope, ...], ...] = ()  # the way to each class that extends another
    unread: str | None = None  # why it did not parse; then it says nothing else
    level: Level | None = None  # what its ecosystem's convention gives the file
    switched_off: frozenset[str] = frozenset()  # names that are commented out, or marked as no test

    @property
    def lines_of_tests(self) -> set[int]:
        return {line for test in self.tests for line in test.span}


class Judgement(NamedTuple):
    """What the body of a test checks, with its helpers."""

    expects_error: bool = False
    hollow: bool = False  # it cannot fail, or runs no code
    always_skips: bool = False  # by a call, before it has checked anything
    smoke: bool = False  # it calls code and asserts nothing
    error_rows: tuple[str, ...] | None = None  # the ids, if only some rows expect an error
    is_self_contained: bool = False  # it provably runs none of the project's code
    checks_beside_subtests: bool = False  # it has subtests, and asserts something itself
    subtests: int | None = None  # how many it has that a report does not list, if that is known
    unread: str = ""  # why its body is unknown, so that it is taken to be sound


class Outline(NamedTuple):
    """The shape of a file of code."""

    symbols: Mapping[str, tuple[range, ...]]  # `Product.reserve` to its lines; overloads add more
    executable: bool  # False where there is nothing to run: types only, an empty `__init__.py`
    unread: str | None = None  # why it did not parse; then `executable` is True
    test_lines: tuple[range, ...] = ()  # what is only built for tests, as in Rust
    functions: tuple[range, ...] = ()  # the bodies of which any coverage report must list a line
