"""How Go names tests and files: by their package's import path, which starts in a `go.mod`."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from evidence_ladder.languages.naming import Address, Naming, SourceFiles, Spelling
from evidence_ladder.model.results import TestResult
from evidence_ladder.model.source import ANY_TEXT, SourceTest
from evidence_ladder.model.text import lenient_text
from evidence_ladder.model.tree import Tree

_MODULE = re.compile(r'^[ \t]*module[\s(]+"?([^\s"]+)', re.MULTILINE)
_REPEAT = re.compile(r"(?<!/)#\d+(?=/|$)")  # `#00` alone is the name of a subtest with none
_TESTS = ("Test", "Example", "Fuzz", "Benchmark")
_SPEC = "[It] "  # how Ginkgo starts the name of each spec
_LABELS = re.compile(r" \[[^][]*\]$")
_TEST_FUNCTION = re.compile(r"\nfunc ((?:Test|Fuzz|Example|Benchmark)\w*)\(")
_SUITE_METHOD = re.compile(r"\nfunc \([^()\n]*\) Test")
_SIZE_LIMIT = 16 << 20


def go_modules(tree: Tree) -> dict[str, str]:
    """Return each module's name, by its folder. A folder ends in a slash; the root is empty."""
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
            home = max(
                (module for module in modules if folder.startswith(module)), key=len, default=""
            )
            inside = posixpath.normpath(folder.removeprefix(home))
            name = posixpath.normpath(posixpath.join(modules.get(home, ""), inside))
            full[name] = folder
            short += [(spelling, folder) for spelling in {inside, posixpath.basename(name)}]
        uses = Counter(name for name, _ in short)
        return {name: folder for name, folder in short if uses[name] == 1} | full

    def locate(self, result: TestResult, sources: SourceFiles) -> str:
        if result.name.startswith(_SPEC):
            return _folder_at_the_end_of(result.suite.package, sources.packages.values())
        if not result.name.startswith(_TESTS):
            return ""
        # go-junit-report may give the class only the package's last name, and the suite all of it.
        suites = [name for name in result.suite.names[-1:] if name.endswith(f"/{result.classname}")]
        return sources.packages.get(suites[0] if suites else result.classname, "")

    def stand_in(self, path: str) -> str:
        return (path.rpartition("/")[0] or ".") + "/"

    def may_hold(self, stand_in: str, classname: str, name: str) -> bool:
        return stand_in.endswith("/")

    def address(self, file: str, classname: str, describes: tuple[str, ...]) -> Address:
        return Address(file.removeprefix("./"), joint="/")

    def outermost_tests(self, text: str) -> Iterable[str] | None:
        """A suite's method may be in another file than the function that runs it."""
        return None if _SUITE_METHOD.search(text) else _TEST_FUNCTION.findall(text)

    def aliases(self, steps: tuple[str, ...], test: SourceTest) -> Iterable[tuple[str, ...]]:
        is_function = steps[0] == ANY_TEXT or (steps[0].startswith(_TESTS) and " " not in steps[0])
        return [] if is_function else [(_SPEC + " ".join(steps),)]

    def key(self, steps: Sequence[str]) -> str:
        return "/".join(steps)

    def keys(self, scopes: tuple[str, ...], classname: str, name: str) -> Iterator[str]:
        """A subtest that the source does not spell out is a part of the test above it."""
        if name.startswith(_SPEC):
            return iter((name, _LABELS.sub("", name)))
        steps = _REPEAT.sub("", name).split("/")
        return ("/".join(steps[:end]) for end in range(len(steps), 0, -1))

    def spell(self, path: str, steps: Sequence[str]) -> Spelling:
        return Spelling(Address(path, joint="/"), path, "/".join(steps))


def _folder_at_the_end_of(full_path: str, folders: Iterable[str]) -> str:
    """Return the longest of the folders that a path from another machine ends with."""
    if not full_path:
        return ""
    path = full_path.replace("\\", "/") + "/"
    fitting = (folder for folder in folders if path.endswith(f"/{folder}") or folder == "./")
    return max(fitting, key=lambda folder: len(folder.removeprefix("./")), default="")


NAMING = GoNaming()
