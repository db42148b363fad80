"""How Go names tests and files: by their package's import path, which starts in a `go.mod`."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from evidence_ladder.languages.naming import Address, Naming, SourceFiles, Spelling
from evidence_ladder.model.results import TestResult
from evidence_ladder.model.text import lenient_text
from evidence_ladder.model.tree import Tree

_MODULE = re.compile(r'^[ \t]*module[\s(]+"?([^\s"]+)', re.MULTILINE)
_REPEAT = re.compile(r"(?<!/)#\d+(?=/|$)")  # `#00` alone is the name of a subtest with none
_TESTS = ("Test", "Example", "Fuzz", "Benchmark")
_SIZE_LIMIT = 16 << 20


def go_modules(tree: Tree) -> dict[str, str]:
    """Each module's name, by its folder. A folder ends in a slash; the root is empty."""
    files = (path for path in tree.paths if path == "go.mod" or path.endswith("/go.mod"))
    named = {path: _MODULE.search(lenient_text(tree.read(path, _SIZE_LIMIT))) for path in files}
    return {path.removesuffix("go.mod"): name[1] for path, name in named.items() if name}


class GoNaming(Naming):
    reruns_unit_tests = True  # a build tag only adds files

    def packages(self, tree: Tree, paths: Sequence[str]) -> Mapping[str, str]:
        """Each folder of tests by its import path, and by gotestsum's shorter spellings of that."""
        modules = go_modules(tree)
        full, short = {}, []
        for folder in sorted({self.stand_in(path) for path in paths if path.endswith("_test.go")}):
            home = max((one for one in modules if folder.startswith(one)), key=len, default="")
            inside = posixpath.normpath(folder.removeprefix(home))
            name = posixpath.normpath(posixpath.join(modules.get(home, ""), inside))
            full[name] = folder
            short += [(one, folder) for one in {inside, posixpath.basename(name)}]
        uses = Counter(name for name, _ in short)
        return {name: folder for name, folder in short if uses[name] == 1} | full

    def locate(self, result: TestResult, sources: SourceFiles) -> str:
        if not result.name.startswith(_TESTS):
            return ""
        # go-junit-report may give the class only the package's last name, and the suite all of it.
        suites = [one for one in result.suite.names[-1:] if one.endswith(f"/{result.classname}")]
        return sources.packages.get(suites[0] if suites else result.classname, "")

    def stand_in(self, path: str) -> str:
        return (path.rpartition("/")[0] or ".") + "/"

    def may_hold(self, stand_in: str, classname: str, name: str) -> bool:
        return stand_in.endswith("/")

    def address(self, file: str, classname: str, describes: tuple[str, ...]) -> Address:
        return Address(file.removeprefix("./"), joint="/")

    def key(self, steps: Sequence[str]) -> str:
        return "/".join(steps)

    def keys(self, scopes: tuple[str, ...], classname: str, name: str) -> Iterator[str]:
        """A subtest that the source does not spell out is a part of the test above it."""
        steps = _REPEAT.sub("", name).split("/")
        return ("/".join(steps[:end]) for end in range(len(steps), 0, -1))

    def spell(self, path: str, steps: Sequence[str]) -> Spelling:
        return Spelling(Address(path, joint="/"), path, "/".join(steps))
