"""How runners spell where a test is: its file, the classes around it and its name."""

import re
from typing import NamedTuple

from evidence_ladder.languages.kinds import SCRIPTS, Language, language_of
from evidence_ladder.linking.merge import TestClass

_BEFORE_PARAMETERS = re.compile(r"[\w$]+(?= ?[\[({@]| with data set )")
_DOTTED = re.compile(r"[\w$-]+(?:\.[\w$-]+)*")
_PYTHON_MODULE = re.compile(r"tests?|test_.*|.*_test")
_TITLE_JOINT = re.compile(" [>›] ")


class Address(NamedTuple):
    """Of a class of tests."""

    path: str  # where the file is unknown, what the class's name says of it
    scopes: tuple[str, ...] = ()
    joint: str | None = None  # what joins more scopes into the name of each test

    def steps(self, name: str) -> tuple[str, ...]:
        """The way from the file to one of the class's tests."""
        return (*self.scopes, *(name.strip().split(self.joint) if self.joint else (name,)))


def address_of(tests: TestClass) -> Address:
    file, classname = tests.file, tests.classname
    language = language_of(file)
    if language is Language.GO or file.endswith("/"):
        return Address(file.removeprefix("./"), joint="/")
    if is_named_by_title(tests):
        return Address(file, joint=" ")
    if language in SCRIPTS or tests.describes:
        return Address(file, tests.describes, " > ")
    if not file:
        return _implied_by(classname or next(iter(tests.tests)))
    parts = re.split(r"[.\\]", classname)
    if language is not Language.PYTHON:
        return Address(file, tuple(parts[-1].split("$")))
    module = file.rpartition("/")[2].removesuffix(".py").rpartition(".")[2]
    if module in parts:
        return Address(file, tuple(parts[len(parts) - parts[::-1].index(module) :]))
    return Address(file, tuple(part for part in parts if part[:1].isupper()))


def is_named_by_title(tests: TestClass) -> bool:
    """jest-junit gives a test's whole title as its class too, with spaces between the parts."""
    return tests.classname in tests.tests and tests.classname != tests.file


def is_dotted(classname: str) -> bool:
    return bool(_DOTTED.fullmatch(classname))


def bare_name(name: str) -> str:
    """Less its parameters: `test_a[1]`, `rejects(int)[2]`, `testA with data set #0`."""
    found = _BEFORE_PARAMETERS.match(name)
    return found[0] if found else name


def plain_title(*parts: str) -> str:
    """The same, however a JavaScript runner joins the `describe`s to the title."""
    title = " ".join(parts).replace("&quot;", '"')  # `node --test` escapes it twice
    return " ".join(_TITLE_JOINT.sub(" ", title).split())


def _implied_by(classname: str) -> Address:
    if not is_dotted(classname):
        return Address("")
    parts = classname.split(".")
    packages = next((at for at, part in enumerate(parts) if part[0].isupper()), len(parts))
    is_module = packages and _PYTHON_MODULE.fullmatch(parts[packages - 1])
    path = "/".join(parts[:packages]) + (".py" if is_module else "/" * bool(packages))
    return Address(path, tuple(parts[packages:]))
