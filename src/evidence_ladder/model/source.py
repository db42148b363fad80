"""What a source file says, read without running it."""

import re
from collections.abc import Mapping
from typing import NamedTuple

# Stands in a name for text that is known only at run time: `%i`, `${qty}`, a variable.
ANY_TEXT = "\0"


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
    bases: tuple[str, ...] = ()  # the classes that it extends, by their last name
    title: str | None = None  # JUnit 5's @DisplayName; the type of a testify suite


class SourceTest(NamedTuple):
    """One definition of a test. Where a name is defined twice in Python, the one that runs."""

    scopes: tuple[Scope, ...]  # outermost first
    name: str  # as the runner would spell it, less any parameters
    line: int  # of the `def`, `func`, method name or call
    span: range  # all of its lines, with its decorators and the comment above
    notes: tuple[str, ...] = ()
    markers: tuple[Marker, ...] = ()
    title: str | None = None
    expects_error: bool = False
    hollow: bool = False
    disabled: bool = False  # a todo, a skip or an expected failure: no report's pass counts
    collected: bool = True  # False in a mixin or an abstract class, which runs only through heirs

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


class Focus(NamedTuple):
    """The tests that matter. A reader may leave out the others, to save time."""

    names: frozenset[str]
    # Searched in lower-cased text: a test's own, with its comments; the heads, docstrings and
    # comments of its scopes; the file's header and `pytestmark`.
    mention: re.Pattern[str]


class Outline(NamedTuple):
    """The shape of a file of code."""

    symbols: Mapping[str, tuple[range, ...]]  # `Product.reserve` to its lines; overloads add more
    executable: bool  # False where there is nothing to run: types only, an empty `__init__.py`
    unread: str | None = None  # why it did not parse; then `executable` is True
