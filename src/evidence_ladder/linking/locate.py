"""Finding the file that a reported test was run from."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from functools import cached_property

from evidence_ladder.languages.kinds import SCRIPTS, ending, is_source, language_of
from evidence_ladder.linking.addresses import is_dotted
from evidence_ladder.linking.definitions import package_of
from evidence_ladder.linking.merge import stands_for_a_file
from evidence_ladder.model.results import TestResult
from evidence_ladder.model.tree import Tree
from evidence_ladder.repo.report_paths import PathIndex, normal

_GO_MODULE = re.compile(rb"^\W*module\s+\"?([^\s\"]+)", re.MULTILINE)
_GO_TESTS = ("Test", "Example", "Fuzz", "Benchmark")
_CLASS_ENDINGS = ("java", "kt", "scala", "groovy", "cs", "php")


class Locator:
    """`directories` says, for some reports, in which folder their tests were run."""

    def __init__(
        self, tree: Tree, root: str, paths: Sequence[str], directories: Mapping[str, str]
    ) -> None:
        self._tree, self._directories = tree, directories
        self._paths = [path for path in paths if is_source(path)]
        self._names = {path.rpartition("/")[2] for path in self._paths}
        self._index = PathIndex(self._paths, root)

    def __call__(self, report: str, result: TestResult) -> str:
        """A file; for Go a package's folder; or nothing, where that would be a guess."""
        if report in self._directories:
            report = posixpath.join(self._directories[report], "report")
        # pytest gives a module that did not load no class, and the module's name.
        classname = result.classname or result.name
        # The class comes first: for an inherited test, pytest's `file` is the base class's.
        return (
            (self._by_class(classname, report) if is_dotted(classname.replace("\\", ".")) else "")
            or self.file(result.file, report)
            or self.file(classname, report)
            or self._by_go_package(result)
            or self._by_suite(result, report)
            or self._as_written(result)
        )

    def _by_class(self, classname: str, report: str) -> str:
        parts = re.split(r"[.\\]", classname.partition("$")[0])
        for end in range(len(parts), 0, -1):
            stem = "/".join(parts[:end])
            is_class = not parts[end - 1][0].islower()
            for suffix in ("py", *_CLASS_ENDINGS) if is_class and end == len(parts) else ("py",):
                if found := self.file(f"{stem}.{suffix}", report):
                    return found
            if not is_class and not parts[end - 1].startswith("describe_"):
                break
        return ""

    def file(self, written: str, report: str) -> str:
        """The one source file that a report's path can be; else nothing."""
        if written.replace("\\", "/").rpartition("/")[2] not in self._names:
            return ""
        found = self._index.find(written, report)
        return found[0] if len(found) == 1 else ""

    def _by_suite(self, result: TestResult, report: str) -> str:
        names = (result.name,) if stands_for_a_file(result) else result.suite.names
        return next(filter(None, (self.file(name, report) for name in names)), "")

    def _by_go_package(self, result: TestResult) -> str:
        if not result.name.startswith(_GO_TESTS):
            return ""
        return self._go_packages.get(result.classname, "")

    @cached_property
    def _go_packages(self) -> dict[str, str]:
        packages = {}
        for folder in {package_of(path) for path in self._paths if path.endswith("_test.go")}:
            above = folder.rstrip("/")
            while above not in ("", ".") and not self._tree.has(f"{above}/go.mod"):
                above = posixpath.dirname(above)
            marker = posixpath.join(above, "go.mod")
            module = _GO_MODULE.search(self._tree.read(marker)) if self._tree.has(marker) else None
            inside = posixpath.relpath(folder, above or ".")
            name = module[1].decode(errors="replace") if module else above
            packages[posixpath.normpath(posixpath.join(name, inside))] = folder
        return packages

    @staticmethod
    def _as_written(result: TestResult) -> str:
        """A file that the project does not hold still tells two tests apart."""
        if result.file and ending(result.file) != "py":
            return normal(result.file)
        if language_of(result.classname) in SCRIPTS and result.classname != result.name:
            return normal(result.classname)
        module = normal(result.file).removesuffix(".py").replace("/", ".")
        says_no_more = not result.file or f"{result.classname}.".startswith(f"{module}.")
        return "" if says_no_more or not result.classname else normal(result.file)
