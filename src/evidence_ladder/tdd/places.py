"""Finding, in the project, the tests and the lines that a report speaks of."""

import posixpath
import re
from collections import defaultdict
from functools import cached_property

from evidence_ladder.languages import read_tests
from evidence_ladder.languages.kinds import Kind, is_source, kind_of
from evidence_ladder.model.findings import Place
from evidence_ladder.model.results import TestResult
from evidence_ladder.repo.worktree import WorkTree

# `path:12`, `path(12,3)` from tsc, and `"path", line 12` from Python.
_FRAME = re.compile(r"""(?<![^\s("'])([^\s("']{1,500}\.\w{1,6})(?::|\(|", line )(\d{1,9})""")
_NOT_OURS = re.compile(r"node_modules/|-packages/|/lib/python|^node:|/src/(?:testing|runtime)/")


class Places:
    """For the report of a suite that ran in `directory`, perhaps on another machine."""

    def __init__(self, tree: WorkTree, directory: str = "") -> None:
        self._tree, self._directory = tree, directory
        self._files: dict[tuple[str, str], str] = {}

    def file(self, path: str) -> str:
        """The project's name for it, or as it was written if that cannot be told."""
        path = path.removeprefix("file://").replace("\\", "/")
        return self._found(path) or path

    def file_of(self, result: TestResult) -> str:
        key = (result.file, result.classname or result.name)
        if key not in self._files:
            self._files[key] = self.file(result.file) if result.file else self._module(key[1])
        return self._files[key]

    def of_failure(self, text: str, test: TestResult | None) -> Place | None:
        """The test's line in the stack, else the project's first, else where the test starts."""
        package = test.classname if test else ""
        frames = [
            Place(self._in_package(package, path) or self.file(path), int(line))
            for path, line in _FRAME.findall(text)
            if is_source(path) and not _NOT_OURS.search(path.replace("\\", "/"))
        ]
        frames.sort(key=lambda frame: kind_of(frame.file) is not Kind.TEST)
        return frames[0] if frames else test and self._of_test(test)

    def _of_test(self, result: TestResult) -> Place | None:
        file = self.file_of(result)
        if result.line or not self._tree.has(file):
            return Place(file, result.line) if file else None
        name = result.name.partition("[")[0]
        tests = read_tests(file, self._tree.read(file)).tests
        return Place(file, next((test.line for test in tests if name.endswith(test.name)), None))

    def _in_package(self, package: str, path: str) -> str | None:
        """Go logs a bare file name."""
        return self._found(f"{package}/{path}") if re.fullmatch(r"[^/]+\.go", path) else None

    def _module(self, classname: str) -> str:
        """Vitest's class name is a path. pytest's is a module, and perhaps classes in it."""
        if is_source(classname) and (found := self._found(classname)):
            return found
        names = classname.split(".")
        paths = ("/".join(names[:end]) + ".py" for end in range(len(names), 0, -1))
        return next(filter(None, map(self._found, paths)), "")

    def _found(self, path: str) -> str | None:
        local = self._tree.relative(posixpath.join(self._directory, path))
        namesakes = self._by_name.get(posixpath.basename(path), [])
        if local in namesakes:
            return local
        if ends := [known for known in namesakes if f"/{path}".endswith(f"/{known}")]:
            return max(ends, key=len)
        longer = [known for known in namesakes if known.endswith(f"/{posixpath.normpath(path)}")]
        return longer[0] if len(longer) == 1 else None

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        paths = defaultdict(list)
        for path in self._tree.paths:
            paths[posixpath.basename(path)].append(path)
        return paths
