"""Which suite a test file belongs to, and a suite for it where the manifest has none."""

import posixpath
import re
from collections.abc import Iterable, Sequence

from evidence_ladder.languages.kinds import SCRIPTS, Kind, Language, ending, kind_of, language_of
from evidence_ladder.model.findings import Place
from evidence_ladder.model.laws import Runner, Suite
from evidence_ladder.model.tree import Tree
from evidence_ladder.repo import globs

# What the runners collect unless they are told otherwise.
_TEST_FILE = re.compile(
    r"(?:^|/)test_[^/]*\.py$|_test\.(?:py|go)$|\.(?:test|spec)\.[cm]?[jt]sx?$"
    r"|(?:^|/)__tests__/.*\.[cm]?[jt]sx?$"
)
_NEVER_RUN = re.compile(r"(?:^|/)(?:testdata|vendor)/")
_LANGUAGES = {
    Runner.PYTEST: (Language.PYTHON,),
    Runner.VITEST: SCRIPTS,
    Runner.JEST: SCRIPTS,
    Runner.GO: (Language.GO,),
}
PYTHON_PROJECT = ("pytest.ini", "pytest.toml", "pyproject.toml", "tox.ini", "setup.cfg")
_SYSTEM = re.compile(r"""\(\s*(?:asdf:+)?defsystem\s+(?:"|#?:)?([^\s"()]+)""", re.IGNORECASE)


def is_test_file(path: str) -> bool:
    if ending(path) == "lisp":
        return kind_of(path) is Kind.TEST
    return bool(_TEST_FILE.search(path)) and not _NEVER_RUN.search(path)


def reads(suite: Suite, path: str) -> bool:
    """Whether the file is in a language that the suite's runner takes."""
    if suite.runner is Runner.FIVEAM:
        return ending(path) == "lisp"
    return suite.runner is None or language_of(path) in _LANGUAGES[suite.runner]


def holds(suite: Suite, path: str) -> bool:
    """Whether a suite's `paths`, or else its runner and directory, take in a test file."""
    if suite.paths:
        patterns = [pattern.partition("::")[0] for pattern in suite.paths]
        return reads(suite, path) and globs.matches_any(patterns, path)
    return suite.runner is not None and reads(suite, path) and globs.matches(suite.directory, path)


def suite_for(tree: Tree, suites: Sequence[Suite], path: str) -> Suite | None:
    """The suite that can run one file's tests alone: the manifest's, else an inferred one."""
    for suite in suites:
        if suite.runner and holds(suite, path):
            return suite
    return infer_suite(tree, path)


def infer_suite(tree: Tree, path: str) -> Suite | None:
    """By the file's language and the nearest project file. It is unsafe, and has no `paths`."""
    language = language_of(path)
    if language is Language.PYTHON:
        return _suite(Runner.PYTEST, _nearest(tree, path, PYTHON_PROJECT) or "")
    if language is Language.GO:
        return _suite(Runner.GO, _nearest(tree, path, ["go.mod"]) or "")
    if language in SCRIPTS:
        return _node_suite(tree, path)
    return _lisp_suite(tree, path) if ending(path) == "lisp" else None


def infer_suites(tree: Tree) -> list[Suite]:
    """A suite for each runner and project folder that has test files."""
    samples = {
        (posixpath.dirname(path), ending(path)): path for path in tree.paths if is_test_file(path)
    }
    inferred = (infer_suite(tree, path) for path in samples.values())
    return list({suite.name: suite for suite in inferred if suite}.values())


def _suite(runner: Runner, directory: str) -> Suite:
    name = f"{runner} in {directory}" if directory else runner.value
    return Suite(name, Place(directory or "."), runner, directory=directory)


def _node_suite(tree: Tree, path: str) -> Suite | None:
    directory = _nearest(tree, path, ["package.json"]) or ""
    for folder in _folders(path):
        package = _text(tree, posixpath.join(folder, "package.json"))
        for runner in (Runner.VITEST, Runner.JEST):
            configs = (f"{runner}.config.{end}" for end in ("ts", "mts", "js", "mjs", "cjs"))
            if re.search(rf'["\s]{runner}["\s]', package) or _has_any(tree, folder, configs):
                return _suite(runner, directory)
    if re.search("""["']vitest["']""", _text(tree, path)):
        return _suite(Runner.VITEST, directory)
    for runner in (Runner.JEST, Runner.VITEST):  # Vitest's tests would mostly have imported it
        if _nearest(tree, path, [f"node_modules/{runner}/package.json"]) is not None:
            return _suite(runner, directory)
    return None


def _lisp_suite(tree: Tree, path: str) -> Suite | None:
    definitions = [file for file in tree.paths if ending(file) == "asd"]
    for folder in _folders(path):
        text = "".join(_text(tree, asd) for asd in definitions if posixpath.dirname(asd) == folder)
        parts = _SYSTEM.split(text)
        for system, body in zip(parts[1::2], parts[2::2], strict=True):
            if re.search(r"""["':]fiveam["\s)]""", body, re.IGNORECASE):
                return _suite(Runner.FIVEAM, folder)._replace(system=system.lower())
    return None


def upwards(folder: str) -> list[str]:
    """It and those around it, up to the root, which is empty."""
    names = folder.split("/") if folder else []
    return ["/".join(names[:depth]) for depth in range(len(names), -1, -1)]


def _folders(path: str) -> list[str]:
    return upwards(path.rpartition("/")[0])


def _nearest(tree: Tree, path: str, names: Sequence[str]) -> str | None:
    return next((folder for folder in _folders(path) if _has_any(tree, folder, names)), None)


def _has_any(tree: Tree, folder: str, names: Iterable[str]) -> bool:
    return any(tree.has(posixpath.join(folder, name)) for name in names)


def _text(tree: Tree, path: str) -> str:
    return tree.read(path).decode("utf-8", "replace") if tree.has(path) else ""
