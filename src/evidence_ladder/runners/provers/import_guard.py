"""Keeping the tests to the copy's code, and noticing when they load a law's code elsewhere."""

import json
import os
import posixpath
import shutil
from collections.abc import Collection, Iterator, Mapping

from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.place import Place
from evidence_ladder.model.words import code
from evidence_ladder.repo.files import write_atomically
from evidence_ladder.repo.worktree import WorkTree

PYTEST_PLUGIN = "evidence_ladder_prove"

_PYTHON_FILES = {
    "forking.py": "evidence_ladder_forking.py",
    "startup.py": "sitecustomize.py",
    "pytest_plugin.py": f"{PYTEST_PLUGIN}.py",
}


def inside_file(name: str) -> str:
    """Return the path of one of the files that the tests' own processes load."""
    return os.path.join(os.path.dirname(__file__), "inside", name)


class ImportGuard:
    """`files` are the laws' code. `folder` is made, to hold what the tests' processes load."""

    def __init__(self, tree: WorkTree, files: Collection[str], folder: str) -> None:
        self._tree, self._files, self._folder = tree, files, folder
        self._sure = {name: path for path in files for name in _module_names(tree, path)}
        self._modules = {name: path for path in files for name in _endings(path)} | self._sure
        write_atomically(os.path.join(folder, "modules.txt"), "\n".join(self._modules))
        modules = {name: path for name, path in self._sure.items() if name}
        write_atomically(os.path.join(folder, "sources.json"), json.dumps(modules))
        for ours, theirs in _PYTHON_FILES.items():
            shutil.copyfile(inside_file(ours), os.path.join(folder, theirs))

    def environment(self, copy: WorkTree, folder: str) -> dict[str, str]:
        """Return the variables for one run in a copy, which may write its notes in `folder`."""
        paths = (self._folder, os.environ.get("PYTHONPATH"))
        preload = inside_file("preload.cjs").replace("\\", "\\\\").replace('"', '\\"')
        return {
            "PYTHONPATH": os.pathsep.join(filter(None, paths)),
            "NODE_OPTIONS": f'--require="{preload}" {os.environ.get("NODE_OPTIONS", "")}',
            "LADDER_ORIGINAL": self._tree.root,
            "LADDER_COPY": copy.root,
            "LADDER_OUTSIDE": os.path.join(folder, "outside.txt"),
        }

    def require_the_copy(self, copy: WorkTree, environment: Mapping[str, str]) -> None:
        """Raise UnusableInput if the run with these variables loaded a law's code elsewhere."""
        notes = environment["LADDER_OUTSIDE"]
        if not os.path.exists(notes):
            return
        with open(notes, "rb") as file:
            lines = os.fsdecode(file.read()).splitlines()
        for module, _, origin in (line.partition("\t") for line in lines):
            if module and self._is_twin(module, origin):
                raise _loaded_elsewhere(
                    self._modules[module],
                    origin.removeprefix(f"{copy.root}/"),  # the link to a virtual environment
                    "Install the project as editable (`pip install -e .`), or put its sources "
                    "first with pytest's `pythonpath`.",
                )
            if not module and (path := self._tree.relative(origin)) in self._files:
                action = "Make the import, alias or link that leads there relative to the project."
                raise _loaded_elsewhere(path, origin, action)

    def _is_twin(self, module: str, origin: str) -> bool:
        """Return True if a module is a law's own code, and not some library of the same name."""
        if "." in module and module in self._sure:
            return True
        return self._tree.has(origin) and (
            self._tree.read(origin) == self._tree.read(self._modules[module])
        )


def _module_names(tree: WorkTree, path: str) -> Iterator[str]:
    if not path.endswith(".py"):
        return
    top = posixpath.dirname(path)
    while top and tree.has(f"{top}/__init__.py"):
        top = posixpath.dirname(top)
    # A namespace package has no `__init__.py` to go by.
    for inner in (path[len(top) :], f"/{path}".rpartition("/src/")[2]):
        yield inner.removesuffix(".py").removesuffix("/__init__").strip("/").replace("/", ".")


def _endings(path: str) -> list[str]:
    """A namespace package may start at any folder."""
    names = path.removesuffix(".py").removesuffix("/__init__").split("/")
    return [".".join(names[at:]) for at in range(len(names) - 1) if path.endswith(".py")]


def _loaded_elsewhere(path: str, origin: str, action: str) -> UnusableInput:
    return UnusableInput(
        f"The tests load {code(path)} from {code(origin)}, and not from the copy that "
        "`prove` works in.",
        action,
        Place(path),
    )
