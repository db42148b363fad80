"""The `sitecustomize` of every Python that runs in a copy: it imports the copy's code.

An editable install leads to the original, by a path in a .pth file or by a finder of its own. A
plain install is a twin of the original. And a test command may have named `src` by a flag.
"""

from __future__ import annotations

import filecmp
import functools
import json
import os
import sys
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from types import ModuleType
from typing import Any

_HERE = os.path.dirname(os.path.abspath(__file__))
_ORIGINAL = os.path.join(os.environ.get("LADDER_ORIGINAL", _HERE), "")
_COPY = os.path.join(os.environ.get("LADDER_COPY", _HERE), "")
_OURS = os.path.join(os.path.dirname(_HERE), "")  # the temporary folder may be in the project
_STANDARD = os.path.join(os.path.dirname(os.__file__), "")
_NOTES_FOLDER = os.environ.get("LADDER_MEASURE", "")
_RAISING = "raising "
_LEAVING_THE_PROCESS = frozenset(
    ["subprocess.Popen", "os.fork", "os.forkpty", "os.posix_spawn", "os.system", "socket.connect"]
)
_EXPECTING_ERRORS = (
    ("_pytest.raises", "RaisesExc"),
    ("_pytest.python_api", "RaisesContext"),  # before pytest 8.4
    ("unittest.case", "_AssertRaisesContext"),
)


def _in_copy(path: str) -> str:
    if path.startswith((_STANDARD, _OURS)) or "site-packages" in path:
        return path
    real = os.path.join(os.path.realpath(path), "")
    if not real.startswith(_ORIGINAL) or real.startswith(_OURS):
        return path
    return os.path.normpath(_COPY + real[len(_ORIGINAL) :])


class _Redirect:
    """Asks the finders after it, and moves what they find in the original to the copy."""

    def __init__(self) -> None:
        with open(os.path.join(_HERE, "modules.txt"), encoding="utf-8") as file:
            self._watched = set(file.read().split("\n"))
        with open(os.path.join(_HERE, "sources.json"), encoding="utf-8") as file:
            self._sources: dict[str, str] = json.load(file)  # the file of each module of a law
        inside = (path.rpartition("/src/") for path in map("/{}".format, self._sources.values()))
        self._src_folders = sorted({f"{_COPY[:-1]}{above}/src" for above, src, _ in inside if src})

    def find_spec(
        self, name: str, path: list[str] | None = None, target: None = None
    ) -> ModuleSpec | None:
        path = path and [_in_copy(folder) for folder in path]
        spec: ModuleSpec | None = None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:  # type: ignore[arg-type]
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec:
                break
        if not path and not spec:
            spec = PathFinder.find_spec(name, self._src_folders)
        elif not path and spec and (own := self._in_place_of(name, spec)):
            spec = own
        elif spec and spec.origin and spec.has_location:
            spec = self._moved(spec, spec.origin)
        if spec and name in self._watched and isinstance(spec.loader, SourceFileLoader):
            _load_for_no_test(spec.loader)
        return spec

    def _in_place_of(self, name: str, found: ModuleSpec) -> ModuleSpec | None:
        """Find a law's top-level package in the copy, if what was found is its installed twin."""
        for module, source in self._sources.items():
            if module.partition(".")[0] != name:
                continue
            start = f"/{source}".rindex("/" + module.replace(".", "/"))
            root, inner = _COPY + source[:start], source[start:]
            installed = (found.origin or "").partition("site-packages")
            twin = os.path.join(installed[0], installed[1], inner)
            if installed[1] and _are_equal(twin, _ORIGINAL + source):
                own = PathFinder.find_spec(name, [root])
                if own and isinstance(own.submodule_search_locations, list):
                    # What the build has compiled or generated is only there.
                    own.submodule_search_locations += found.submodule_search_locations or []
                return own
        return None

    def _moved(self, spec: ModuleSpec, origin: str) -> ModuleSpec | None:
        moved = _in_copy(origin)
        if moved != origin:
            if not os.path.exists(moved):  # the base has no such file
                raise ModuleNotFoundError(f"No module named {spec.name!r}", name=spec.name)
            return spec_from_file_location(spec.name, moved)
        is_elsewhere = "site-packages" in origin or not origin.startswith((_STANDARD, _OURS))
        if spec.name in self._watched and is_elsewhere:
            with open(os.environ["LADDER_OUTSIDE"], "ab") as file:
                file.write(os.fsencode(f"{spec.name}\t{origin}\n"))
        return spec


def _are_equal(first: str, second: str) -> bool:
    return os.path.isfile(first) and filecmp.cmp(first, second, shallow=False)


def _load_for_no_test(loader: SourceFileLoader) -> None:
    """Count what a module runs on import, such as a decorator, for no test."""
    if not os.environ.get("LADDER_MEASURE") or "coverage" not in sys.modules:
        return
    coverage, load = sys.modules["coverage"].Coverage.current(), loader.exec_module

    def exec_module(module: ModuleType) -> None:
        test, os.environ["LADDER_TEST"] = os.environ.get("LADDER_TEST", ""), ""
        coverage.switch_context("")
        try:
            load(module)
        finally:
            os.environ["LADDER_TEST"] = test
            coverage.switch_context(test)

    if coverage:
        loader.exec_module = exec_module  # type: ignore[method-assign]


def _measure(folder: str) -> None:
    """Start coverage.py. From here, it also sees xdist's workers and the tests' programs."""
    try:
        from coverage import Coverage
    except ImportError:
        return
    data = os.path.join(folder, "contexts")
    branch = bool(os.environ.get("LADDER_BRANCHES"))
    coverage = Coverage(data, data_suffix=True, auto_data=True, branch=branch)
    for option in ("source", "source_pkgs", "source_dirs", "omit", "dynamic_context", "context"):
        if getattr(coverage.config, "run_omit" if option == "omit" else option, None):
            coverage.set_option(f"run:{option}", None if "context" in option else [])
    coverage.set_option("run:include", [f"{_OURS}*"])
    coverage.set_option("run:relative_files", False)
    coverage.set_option("run:disable_warnings", ["no-data-collected", "already-imported"])
    coverage.start()
    coverage.switch_context(os.environ.get("LADDER_TEST", ""))


def enter_test(test: tuple[str, str, str] | None) -> None:
    """Count what runs from now on for a test, or for none. The runners' plugins call this."""
    if coverage := os.environ.get("LADDER_MEASURE") and sys.modules.get("coverage"):
        _watch_tests(coverage)
        _switch(coverage, json.dumps(test) if test else "")


@functools.lru_cache(maxsize=1)
def _watch_tests(coverage: Any) -> None:
    """Note which tests leave their process, and give a block that is to raise its own context."""

    def audit(event: str, _: object) -> None:
        if event in _LEAVING_THE_PROCESS:
            _note("outside")

    sys.addaudithook(audit)
    for module, name in _EXPECTING_ERRORS:
        if manager := getattr(sys.modules.get(module), name, None):
            _mark_blocks(manager, coverage)


def _mark_blocks(manager: Any, coverage: Any) -> None:
    enter, leave = manager.__enter__, manager.__exit__

    def entered(self: object) -> Any:
        _note("raises")
        if test := _running_test():
            _switch(coverage, _RAISING + test)
        return enter(self)

    def left(self: object, *error: object) -> Any:
        __tracebackhide__ = True
        _switch(coverage, _running_test())
        return leave(self, *error)

    manager.__enter__, manager.__exit__ = entered, left


def _running_test() -> str:
    return os.environ.get("LADDER_TEST", "").replace(_RAISING + "[", "[", 1)


def _note(kind: str) -> None:
    if test := _running_test():
        with open(os.path.join(_NOTES_FOLDER, "notes"), "a", encoding="utf-8") as notes:
            notes.write(f"{kind} {test}\n")


def _switch(coverage: Any, context: str) -> None:
    os.environ["LADDER_TEST"] = context
    if current := coverage.Coverage.current():
        current.switch_context(context)


def _run_the_one_we_hide() -> None:
    others = [path for path in sys.path if os.path.abspath(path) != _HERE]
    spec = PathFinder.find_spec("sitecustomize", others)
    if spec and spec.loader:
        spec.loader.exec_module(module_from_spec(spec))


if __name__ == "sitecustomize":
    sys.path[:] = [path and _in_copy(path) for path in sys.path]
    _run_the_one_we_hide()
    sys.meta_path.insert(0, _Redirect())  # type: ignore[arg-type]
    if os.environ.get("LADDER_MEASURE"):
        _measure(os.environ["LADDER_MEASURE"])
