"""How Jest, Vitest, Mocha, Playwright, Bun and `node --test` name tests: by their titles."""

import re
from collections.abc import Iterable, Iterator, Sequence

from evidence_ladder.languages.naming import (
    NODE_CLASSNAME,
    Address,
    Naming,
    SourceFiles,
    Spelling,
    is_dotted,
    plain_title,
)
from evidence_ladder.model.results import TestResult
from evidence_ladder.model.source import ANY_TEXT, SourceTest

_PROJECT = re.compile(r"\A\[[^\]]*\] ")  # Playwright's `includeProjectInTestName`
_PATH = re.compile(r"\.[cm]?[jt]sx?$")
_METHOD = re.compile(r"[\w$]+(?:[\[(/].*| with data set .*)?", re.DOTALL)


class JavaScriptNaming(Naming):
    def locate(self, result: TestResult, sources: SourceFiles) -> str:
        return ""  # a class says nothing of the file, unless it is a path

    def stand_in(self, path: str) -> str:
        return ""

    def may_hold(self, stand_in: str, classname: str, name: str) -> bool:
        if stand_in:
            return False
        is_title = not is_dotted(classname) or not _METHOD.fullmatch(name)
        return is_title or classname in (NODE_CLASSNAME, name)

    def describes(self, result: TestResult) -> tuple[str, ...]:
        """Newer Node joins the suites with dots for the class. Bun starts from the innermost."""
        names = tuple(name for name in result.suite.names if not _PATH.search(name))
        classname = result.classname.replace("&gt;", ">")
        if classname != result.name and classname in (
            ".".join(names),
            " > ".join(names),
            " > ".join(reversed(names)),
        ):
            return () if result.name.startswith(f"{classname} ") else names
        return super().describes(result)

    def address(self, file: str, classname: str, describes: tuple[str, ...]) -> Address:
        return Address(file, describes, " > ")

    def key(self, steps: Sequence[str]) -> str:
        return plain_title(*steps)

    def aliases(self, steps: tuple[str, ...], test: SourceTest) -> Iterator[tuple[str, ...]]:
        if ANY_TEXT in steps[:-1]:  # a helper, which may be called at the top level
            yield tuple(step for step in steps if step != ANY_TEXT)
        if any(scope.title for scope in test.scopes):
            yield (*(scope.title or scope.name for scope in test.scopes), test.name)

    def keys(self, scopes: tuple[str, ...], classname: str, name: str) -> Iterator[str]:
        """Reporters put the `describe`s in the name or the class, or the whole title in either."""
        yield plain_title(*scopes, name)
        yield plain_title(classname, name)
        yield plain_title(classname.replace(".", " "), name)  # Jasmine
        yield plain_title(*scopes, _PROJECT.sub("", name))
        if classname.endswith(f" {name}"):
            yield plain_title(classname)

    def own_names(self, name: str) -> Iterable[str]:
        return (plain_title(name),)

    def spell(self, path: str, steps: Sequence[str]) -> Spelling:
        return Spelling(Address(path, joint=" > "), path, " > ".join(steps))

    def is_reported(self, has_subtests: bool) -> bool:
        return not has_subtests  # `node --test` reports such a test as a suite


NAMING = JavaScriptNaming()
