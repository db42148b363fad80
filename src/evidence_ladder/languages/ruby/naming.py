"""How RSpec and Minitest name tests: by their whole description, or by class and method."""

import re
from collections.abc import Iterable, Iterator, Sequence

from evidence_ladder.languages.naming import Address, Naming, SourceFiles, Spelling, plain_title
from evidence_ladder.model.results import TestResult
from evidence_ladder.model.source import ANY_TEXT, SourceTest

_NUMBERED = re.compile(r"\Atest_\d{4}_")  # Minitest's name for an `it`
_WORD_START = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")


def file_name_of(constant: str) -> str:
    """Spell a class or a module as Ruby's files do: `HTTPClient` is in `http_client`."""
    return _WORD_START.sub("_", constant).lower()


class RubyNaming(Naming):
    inherits = True
    first_row = re.compile(r".*\b(?:is expected|should) ")  # an example with no title runs once

    def locate(self, result: TestResult, sources: SourceFiles) -> str:
        """RSpec's class is its file's path with dots. Minitest's is named for its file."""
        if result.file:
            return ""
        stem = file_name_of(result.classname).replace("::", "/").replace(".", "/")
        return sources.find(f"{stem}.rb") if stem.endswith(("_spec", "_test")) else ""

    def address(self, file: str, classname: str, describes: tuple[str, ...]) -> Address:
        if classname[:1].isupper():
            return Address(file, tuple(classname.split("::")))
        return Address(file, joint=" ")

    def key(self, steps: Sequence[str]) -> str:
        """With no spaces, since RSpec writes `Stock#take` for `Stock` and `#take`."""
        return "".join("".join(steps).replace("::", "").split())

    def aliases(self, steps: tuple[str, ...], test: SourceTest) -> Iterator[tuple[str, ...]]:
        if ANY_TEXT in steps[:-1]:  # shared examples, which may be included at the top level
            yield tuple(step for step in steps if step != ANY_TEXT)

    def keys(self, scopes: tuple[str, ...], classname: str, name: str) -> Iterator[str]:
        yield self.key((*scopes, _NUMBERED.sub("", name)))

    def own_names(self, name: str) -> Iterable[str]:
        return (plain_title(_NUMBERED.sub("", name)),)

    def spell(self, path: str, steps: Sequence[str]) -> Spelling:
        classname = path.removesuffix(".rb").replace("/", ".")
        return Spelling(Address(path, joint=" "), classname, " ".join(steps))


NAMING = RubyNaming()
