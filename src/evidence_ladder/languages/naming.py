"""How runners name a language's tests: where a reported test is, and which definition it has."""

import re
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from evidence_ladder.model.results import TestResult
from evidence_ladder.model.source import SourceTest
from evidence_ladder.model.tree import Tree

NODE_CLASSNAME = "test"  # of every test that `node --test` reports outside a `describe`

_BEFORE_PARAMETERS = re.compile(r"[\w$]+(?= ?[\[({@]| with data set )")
# `test_a[1]`, `rejects(int)[2]`, `Rejects<Int32>(2)`, `testA with data set #0`, Gradle's `[1] 3`.
_WITH_PARAMETERS = re.compile(
    r"([\w$.+]+)(?:[\[({<].*[\])}](?:@\S+)?| with data set .*)|\[\d+\] .*", re.DOTALL
)
_DOTTED = re.compile(r"[\w$-]+(?:\.[\w$-]+)*")
_PHRASED_CLASS = re.compile(r"(\w+(?:Tests?|IT|Spec)) ")  # `TillTest after hours`
_TITLE_JOINT = re.compile(" [>›] ")
_PYTHON_MODULE = re.compile(r"tests?|test_.*|.*_test")
_CLASS_ENDINGS = ("java", "kt", "scala", "groovy", "cs", "php")


class Address(NamedTuple):
    """Where a class of tests is, in the terms that a selector uses."""

    path: str  # where the file is unknown, what the class's name says of it
    scopes: tuple[str, ...] = ()
    joint: str | None = None  # what joins more scopes into the name of each test

    def steps(self, name: str) -> tuple[str, ...]:
        """Return the way from the file to one of the class's tests."""
        return (*self.scopes, *(name.strip().split(self.joint) if self.joint else (name,)))


class Spelling(NamedTuple):
    """A test that is known from its source, near to how its runner would report it."""

    address: Address
    classname: str
    name: str


class SourceFiles(NamedTuple):
    """The project's source files, as one report sees them."""

    find: Callable[[str], str]  # the one file that a written path can be; else nothing
    paths: Container[str]
    packages: Mapping[str, str]  # what `Naming.packages` gave


class Naming:
    """The usual style: a test is a method, and a report names its class, for which a file is named.

    A language whose runners differ has a subclass.
    """

    inherits = False  # whether a class runs the tests of the classes that it extends
    reruns_unit_tests = False  # whether a run of the integration tests takes in all the others
    first_row = re.compile("(?!)")  # matches a table's first row, if its name omits the test's

    # From a report to a file

    def packages(self, tree: Tree, paths: Sequence[str]) -> Mapping[str, str]:
        """Return what the project's build files say of the names in reports. It is asked once."""
        return {}

    def locate(self, result: TestResult, sources: SourceFiles) -> str:
        """Give the file that a test was run from, or its stand-in; nothing if this cannot tell."""
        classname = result.classname or result.name
        if "." in classname and is_dotted(classname):
            return _file_of_class(classname, sources)
        # With display names, Surefire leaves the class's name on the suite, or only on the file.
        names = (result.suite.java_class, classname, *result.suite.names[-1:])
        dotted = next((name for name in names if is_dotted(name.replace("\\", "."))), "")
        if not dotted and (phrased := _PHRASED_CLASS.match(classname)):
            dotted = phrased[1]
        return _file_of_class(dotted, sources)

    def stand_in(self, path: str) -> str | None:
        """What stands for a file in a report that does not name it: a folder, or nothing at all."""
        return None

    def may_hold(self, stand_in: str, classname: str, name: str) -> bool:
        """Return True if a test with no file may be in one of the files with that stand-in."""
        return False

    def outermost_tests(self, text: str) -> Iterable[str] | None:
        """Search a file for the first step of its tests' names. None if only parsing can tell."""
        return None

    def describes(self, result: TestResult) -> tuple[str, ...]:
        """The suites around a test, where they stand in for its class."""
        return result.suite.names if result.classname == NODE_CLASSNAME else ()

    def address(self, file: str, classname: str, describes: tuple[str, ...]) -> Address:
        if describes:
            return Address(file, describes, " > ")
        if not file:
            return _implied_by(classname)
        return Address(file, tuple(re.split(r"[$+]", re.split(r"[.\\]", classname)[-1])))

    # From a reported name to a definition

    def key(self, steps: Sequence[str]) -> str:
        """Return one text for the way to a test. ANY_TEXT in it matches anything."""
        return "::".join(steps)

    def aliases(self, steps: tuple[str, ...], test: SourceTest) -> Iterable[tuple[str, ...]]:
        """Other ways by which a runner may report a definition."""
        return ()

    def keys(self, scopes: tuple[str, ...], classname: str, name: str) -> Iterator[str]:
        """Yield the keys under which a reported test may be defined, the likeliest first."""
        yield self.key((*scopes, bare_name(name)))

    def own_names(self, name: str) -> Iterable[str]:
        """Return what to look for among the file's names and titles, if no key fits."""
        return ()

    # From a definition to a report

    def spell(self, path: str, steps: Sequence[str]) -> Spelling:
        *scopes, name = steps
        return Spelling(Address(path, tuple(scopes)), ".".join(scopes), name)

    def is_reported(self, has_subtests: bool) -> bool:
        """Return True if a test that ran is sure to be a case of its own."""
        return True


USUAL_NAMING = Naming()


def _file_of_class(classname: str, sources: SourceFiles) -> str:
    *package, name = re.split(r"[.\\]", classname.partition("$")[0])
    if not name or name[0].islower():
        return ""
    # Kotlin's and C#'s folders need not spell the package.
    stems = ["/".join([*package, name]), name] if package else [name]
    files = (sources.find(f"{stem}.{ending}") for stem in stems for ending in _CLASS_ENDINGS)
    return next(filter(None, files), "")


def is_dotted(classname: str) -> bool:
    return bool(_DOTTED.fullmatch(classname))


def bare_name(name: str) -> str:
    """Return the identifier that a test's name starts with, if parameters may follow it."""
    found = _BEFORE_PARAMETERS.match(name)
    return found[0] if found else name


def without_parameters(name: str) -> str:
    """A name less what is surely its parameters. A title that only holds brackets stays whole."""
    found = _WITH_PARAMETERS.fullmatch(name)
    return (found[1] or "") if found else name


def plain_title(*parts: str) -> str:
    """Return a title in one spelling, however a runner joins the `describe`s to it."""
    title = " ".join(parts).replace("&quot;", '"')  # `node --test` escapes it twice
    return " ".join(_TITLE_JOINT.sub(" ", title).split())


def _implied_by(classname: str) -> Address:
    """A guess at the path of a class whose file the project lacks, for selectors and levels."""
    if not is_dotted(classname):
        return Address("")
    parts = classname.split(".")
    packages = next((at for at, part in enumerate(parts) if part[0].isupper()), len(parts))
    is_module = packages and _PYTHON_MODULE.fullmatch(parts[packages - 1])
    path = "/".join(parts[:packages])
    if packages:
        path += ".py" if is_module else "/"
    return Address(path, tuple(parts[packages:]))
