"""How pytest and unittest name tests: by module, classes and function."""

import re
from collections.abc import Iterable, Iterator, Sequence

from evidence_ladder.languages.naming import (
    NODE_CLASSNAME,
    Address,
    Naming,
    SourceFiles,
    Spelling,
    bare_name,
    is_dotted,
)
from evidence_ladder.model.results import TestResult
from evidence_ladder.model.source import SourceTest

_ROW = "[]"  # a last step that stands for any row
_ROW_NUMBER = re.compile(r"_\d+(?=_|$)")


class PythonNaming(Naming):
    inherits = True

    def locate(self, result: TestResult, sources: SourceFiles) -> str:
        """By the class, since for an inherited test pytest's `file` is the base class's."""
        classname = result.classname or result.name  # a module that did not load has no class
        function = bare_name(result.name)
        is_nodes = classname == NODE_CLASSNAME and not function.startswith("test")
        if not is_dotted(classname.replace(" ", "_")) or " " in function or is_nodes:
            return ""
        parts = classname.split(".")
        for end in range(len(parts), 0, -1):
            if found := _module(parts[:end], sources):
                return found
            if parts[end - 1][0].islower() and not parts[end - 1].startswith("describe_"):
                break
        return ""

    def describes(self, result: TestResult) -> tuple[str, ...]:
        return ()

    def address(self, file: str, classname: str, describes: tuple[str, ...]) -> Address:
        if describes:
            return super().address(file, classname, describes)
        parts = classname.split(".")
        module = file.rpartition("/")[2].removesuffix(".py").rpartition(".")[2]
        if module in parts:
            return Address(file, tuple(parts[len(parts) - parts[::-1].index(module) :]))
        return Address(file, tuple(part for part in parts if part[:1].isupper()))

    def aliases(self, steps: tuple[str, ...], test: SourceTest) -> Iterable[tuple[str, ...]]:
        """`parameterized.expand` and ddt make `test_a_0_label` of `test_a`."""
        return [(*steps, _ROW)] if test.parameterized else []

    def keys(self, scopes: tuple[str, ...], classname: str, name: str) -> Iterator[str]:
        yield self.key((*scopes, bare_name(name)))
        for number in reversed(list(_ROW_NUMBER.finditer(name))):
            yield self.key((*scopes, name[: number.start()], _ROW))

    def spell(self, path: str, steps: Sequence[str]) -> Spelling:
        *scopes, name = steps
        classname = ".".join([path.removesuffix(".py").replace("/", "."), *scopes])
        return Spelling(Address(path, tuple(scopes)), classname, name)


def _module(parts: Sequence[str], sources: SourceFiles) -> str:
    """Give the file of a dotted name. A dot may also be a part of a folder's name: `tests/v1.2`."""
    if found := sources.find("/".join(parts) + ".py"):
        return found
    dotted = f".{'.'.join(parts)}.py"
    files = (
        sources.find(f"{'.'.join(parts[start:-1])}/{parts[-1]}.py")
        for start in range(len(parts) - 2)
    )
    return next(
        (file for file in files if file and f".{file}".replace("/", ".").endswith(dotted)), ""
    )


NAMING = PythonNaming()
