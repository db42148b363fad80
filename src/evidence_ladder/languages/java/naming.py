"""How Surefire, Gradle and JUnit's own launcher name tests: by class, and by method or title."""

import re
from collections.abc import Iterable, Iterator, Sequence

from evidence_ladder.languages.naming import Address, Naming, Spelling, bare_name, plain_title
from evidence_ladder.model.results import TestResult
from evidence_ladder.model.source import ANY_TEXT, SourceTest

_BEFORE_THE_METHOD = re.compile(r"\A(?:[\w$]+(?:\.|, | > ))+")
_BY_SIGNATURE = "()"  # a first step that no pattern of a row's name can match
_CALLED = re.compile(r"([\w$]+)(?:$|[({]([^(){}]*)[)}])")
_PLACEHOLDERS = re.compile(r"(?:\{[^{}]*\})+")


class JavaNaming(Naming):
    inherits = True
    first_row = re.compile(r"\[?1\b|repetition 1 ")

    def describes(self, result: TestResult) -> tuple[str, ...]:
        """Give the nested classes, where Surefire has put their display names in the class's."""
        nested = result.suite.java_class.rpartition(".")[2].split("$")
        is_phrased = " " in result.classname and result.suite.names[-1:] == (result.classname,)
        return tuple(nested) if is_phrased and len(nested) > 1 else ()

    def address(self, file: str, classname: str, describes: tuple[str, ...]) -> Address:
        return Address(file, describes) if describes else super().address(file, classname, ())

    def aliases(self, steps: tuple[str, ...], test: SourceTest) -> Iterator[tuple[str, ...]]:
        """Gradle names a row by its pattern alone: `[1] 3`. A generator may make words of `_`."""
        if test.row_name and not test.disabled:
            pattern = test.row_name.replace("{displayName}", test.title or f"{test.name}({{}})")
            yield (*steps[:-1], _PLACEHOLDERS.sub(ANY_TEXT, pattern).replace("''", "'"))
        if test.signature:
            yield (_BY_SIGNATURE, *steps[:-1], test.signature)
        if test.title:
            yield (*steps[:-1], test.title)
        if "_" in test.name:
            yield (*steps[:-1], test.name.replace("_", " "))

    def keys(self, scopes: tuple[str, ...], classname: str, name: str) -> Iterator[str]:
        called = _CALLED.match(name)  # overloads differ only in their parameters
        if called:
            yield self.key(
                (_BY_SIGNATURE, *scopes, f"{called[1]}({(called[2] or '').replace(' ', '')})")
            )
        for spelling in (bare_name(name), name, name.partition("(")[0].rstrip()):
            yield self.key((*scopes, spelling))

    def own_names(self, name: str) -> Iterable[str]:
        """A generator of display names may put the class first, and make words of the method."""
        yield from (plain_title(name), bare_name(name), name.partition("[")[0].rstrip())
        if words := _BEFORE_THE_METHOD.sub("", name).partition("(")[0].split():
            yield "_".join(words)
            yield words[0].lower() + "".join(word[0].upper() + word[1:] for word in words[1:])

    def spell(self, path: str, steps: Sequence[str]) -> Spelling:
        *scopes, name = steps
        package = path.rpartition("java/")[2].split("/")[:-1]
        return Spelling(Address(path, tuple(scopes)), ".".join([*package, "$".join(scopes)]), name)


NAMING = JavaNaming()
