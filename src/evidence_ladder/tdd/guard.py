"""Refusing an edit to the code of an S0 or S1 law that has no test yet.

This runs before each edit of a coding agent. It reads no report and runs no test, and it imports
the linker only once a test file names the law.
"""

import json
import os
import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from itertools import compress
from typing import NamedTuple, TextIO
from unicodedata import normalize

from evidence_ladder.languages import code_lines, language_of
from evidence_ladder.languages.kinds import Kind, ending, is_among_tests, is_data, kind_of
from evidence_ladder.manifest import find_manifest, load_manifest
from evidence_ladder.manifest.loading import USUAL_PATHS
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.laws import GRAVE, FilePattern, Law, Manifest
from evidence_ladder.model.text import lenient_text
from evidence_ladder.model.words import code
from evidence_ladder.repo import globs
from evidence_ladder.repo.files import CYCLE_FILE
from evidence_ladder.repo.parallel import on_two_cores
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.testcode import read_tests

_NO_LETTERS = bytes(byte for byte in range(256) if not bytes([byte]).isalnum())
_ENOUGH_FILES = 500  # to tell where a project keeps its tests, and how it names them
_WORTH_A_CORE = 1_000  # files


class Refusal(NamedTuple):
    file: str
    law: str | None  # None at a stop
    reason: str
    next: str


class PlannedEdit(NamedTuple):
    file: str  # from the root, or in full; it need not exist yet
    text: str = ""  # what is to be written, where that is known


def edit_in_hook_input(stream: TextIO) -> PlannedEdit:
    """Return the edit that a pre-edit hook's JSON is about."""
    remedy = "Run `tdd guard --hook` only as a hook of the tools that edit a file."
    try:
        event = json.loads(b"" if stream.isatty() else stream.buffer.read())
    except (ValueError, RecursionError) as error:
        raise UnusableInput(f"The hook's input is not JSON: {error}.", remedy) from None
    tool = event.get("tool_input") if isinstance(event, dict) else None
    tool = tool if isinstance(tool, dict) else {}
    path = tool.get("file_path") or tool.get("notebook_path")
    if not (path and isinstance(path, str)) or "\0" in path:
        raise UnusableInput("The hook's input has no path in `tool_input.file_path`.", remedy)
    folder = event.get("cwd")
    return PlannedEdit(
        os.path.abspath(os.path.join(folder if isinstance(folder, str) else "", path)),
        json.dumps([tool.get(key) for key in ("content", "new_string", "edits")]),
    )


def refusals(
    tree: WorkTree, edits: Sequence[PlannedEdit], manifest_path: str | None, now: datetime
) -> list[Refusal]:
    if manifest_path:
        manifest_path = tree.relative(manifest_path)
    texts_by_root = _by_project(tree, edits, manifest_path)
    refused: list[Refusal] = []
    included: set[str] = set()  # the files that state the laws which have been checked
    for root in sorted(texts_by_root):  # a project before those inside it
        project, texts = WorkTree(root), texts_by_root[root]
        if any(project.absolute(name) in included for name in USUAL_PATHS):
            continue
        if stop := _stop(project, now):
            refused.append(Refusal(next(iter(texts)), None, "The cycle has stopped.", stop))
            continue
        # Tests and data can be edited even while the manifest is broken, so that it can be fixed.
        texts = {path: text for path, text in texts.items() if _may_be_code(path)}
        if texts and (found := manifest_path or find_manifest(project)):
            manifest = load_manifest(project, found)
            included.update(project.absolute(law.place.file) for law in manifest.laws)
            refused += _untested_laws(project, manifest, texts)
    return refused


def _stop(project: WorkTree, now: datetime) -> str | None:
    """Say why the cycle has stopped, if one is under way and it has."""
    if not os.path.exists(project.absolute(CYCLE_FILE)):
        return None
    from evidence_ladder.store.cycle import read_cycle
    from evidence_ladder.tdd.clock import read_clock

    return read_clock(read_cycle(project), now).stop


def _by_project(
    tree: WorkTree, edits: Sequence[PlannedEdit], manifest_path: str | None
) -> dict[str, dict[str, str]]:
    """Give, for each project's root, the path and the new text of each edit in it."""
    texts: dict[str, dict[str, str]] = {}
    for edit in edits:
        full = os.path.normpath(tree.absolute(edit.file))
        for root in _projects_of(tree, full, manifest_path):
            for path in _paths_from(root, full):
                texts.setdefault(root, {})[path] = edit.text
    return texts


def _projects_of(tree: WorkTree, file: str, manifest_path: str | None) -> list[str]:
    """Find the roots of the projects that hold a file: the folders above it with a manifest.

    An agent may stand in any folder. The search ends at the top of the file's own checkout, so a
    git worktree inside the project is judged by its own manifest and tests.
    """
    if manifest_path and os.path.isabs(manifest_path):
        return [tree.root]
    names = [manifest_path] if manifest_path else USUAL_PATHS
    roots = []
    folder = os.path.dirname(os.path.realpath(file))
    while folder != os.path.dirname(folder):
        has_manifest = any(os.path.isfile(os.path.join(folder, name)) for name in names)
        if has_manifest and os.path.basename(folder) != ".github":
            roots.append(folder)
        if tree.root in roots or os.path.exists(os.path.join(folder, ".git")):
            break
        folder = os.path.dirname(folder)
    return roots or [tree.root]


def _paths_from(root: str, file: str) -> Iterator[str]:
    """Give the file's path from the root, as written and with its links followed."""
    start = _composed(os.path.join(root, ""))
    for spelling in map(_composed, (file, os.path.realpath(file))):
        if spelling.startswith(start):
            yield spelling.removeprefix(start).replace(os.sep, "/")


def _composed(path: str) -> str:
    """Write each accented letter as one character. macOS may give a letter and an accent."""
    return normalize("NFC", path)


def _untested_laws(
    tree: WorkTree, manifest: Manifest, texts: Mapping[str, str]
) -> Iterator[Refusal]:
    for law in manifest.laws:
        if law.severity not in GRAVE:
            continue
        paths = [path for path in texts if _is_code_of(law, path)]
        paths = [path for path in paths if not _adds_inline_test(law, path, texts[path])]
        if paths and not _has_test(law, manifest, tree):
            yield _test_first(law, paths[0], manifest, tree)


def _may_be_code(path: str) -> bool:
    is_test_support = is_among_tests(path) and kind_of(path) is not Kind.CODE
    return not (is_data(path) or is_test_support)


def _is_code_of(law: Law, path: str) -> bool:
    """As for a verdict: a pattern that takes in a folder does not mean its tests and scripts."""

    def takes(pattern: FilePattern) -> bool:
        glob = _composed(pattern.glob)
        could_match = path.startswith(globs.fixed_start(glob).removeprefix("."))
        return glob == path or (could_match and globs.matches(glob, path))

    taking = [pattern for pattern in law.files if pattern.glob == "." or takes(pattern)]
    if any(pattern.excludes and not pattern.symbol for pattern in taking):
        return False
    kind = kind_of(path)
    return any(
        kind is Kind.CODE
        or _composed(pattern.glob) == path
        or (kind is Kind.OTHER and ending(pattern.glob) == ending(path) != "")
        for pattern in taking
        if not pattern.excludes
    )


def _adds_inline_test(law: Law, path: str, text: str) -> bool:
    """Where tests stand in the code's own file, the edit that brings the first one must pass."""
    language, letters = language_of(path), _letters(text.encode())
    names_it = b"test" in letters and _letters(law.id.encode()) in letters
    return bool(language and language.has_inline_tests and names_it)


def _has_test(law: Law, manifest: Manifest, tree: WorkTree) -> bool:
    """Return True if the sources link a test to the law, or may do so once it has run."""
    for path, data in _files_that_may_test(law, tree):
        from evidence_ladder.linking.ids import IdIndex
        from evidence_ladder.linking.linker import written_tests

        # The longest id wins, so only those that start with this one can take a test from it.
        start = _letters(law.id.encode())
        rivals = tuple(
            rival for rival in manifest.laws if _letters(rival.id.encode()).startswith(start)
        )
        ids = IdIndex(rival.id for rival in rivals)
        source = read_tests(path, data)
        if source.unread:  # a language that we do not parse, or a test that is half written
            lines = [path, *code_lines(path, data)]
            named = (ids.in_name(line, hyphens_join_words=True).known for line in lines)
            if law.tests or any(law.id in known for known in named):
                return True
        elif source.tests and f'"{law.id}")' in lenient_text(data).replace("'", '"'):
            return True  # as in `record_property("law", ID)`, which only a report shows
        elif written_tests(manifest._replace(laws=rivals), ids, {path: source})[law.id]:
            return True
    return False


def _files_that_may_test(law: Law, tree: WorkTree) -> Iterator[tuple[str, bytes]]:
    """The files of tests that a selector of the law may mean, or that have its id's letters."""
    letters = _letters(law.id.encode())

    def may_test(path: str) -> bool:
        if not _may_hold_tests(path):
            return False
        data = tree.read(path)  # the letters of an id are the same in UTF-16
        return letters in _letters(os.fsencode(path) + data) or _may_be_selected(law, path)

    found = on_two_cores(may_test, tree.paths, worth_it=len(tree.paths) > _WORTH_A_CORE)
    return ((path, tree.read(path)) for path in compress(tree.paths, found))


def _letters(text: bytes) -> bytes:
    """Return what is left of an id however a test spells it: its ASCII letters and digits."""
    return text.translate(None, _NO_LETTERS).lower()


def _may_hold_tests(path: str) -> bool:
    language = language_of(path)
    return bool(language and (language.has_inline_tests or kind_of(path) is Kind.TEST))


def _may_be_selected(law: Law, path: str) -> bool:
    for selector in law.tests:
        head = selector.text.partition("::")[0]
        if globs.matches(posixpath.join(selector.folder, head), path):
            return True
        if posixpath.basename(path).partition(".")[0] in re.split(r"[.$]", head):  # a class's name
            return True
    return False


def _test_first(law: Law, path: str, manifest: Manifest, tree: WorkTree) -> Refusal:
    from evidence_ladder.rules.advice import first_test

    stem = posixpath.basename(path).partition(".")[0]
    paths = tree.paths
    sample = {
        *paths[:: len(paths) // _ENOUGH_FILES + 1],
        *(other for other in paths if stem in other),
    }
    tests = sorted(filter(_may_hold_tests, sample)) or list(filter(_may_hold_tests, paths))
    name, file = first_test(law, path, tests, manifest)
    statement = f" ({law.statement})" if law.statement else ""
    return Refusal(
        path,
        law.id,
        f"{code(path)} belongs to the {law.severity} law {law.id}{statement}, which has no test.",
        f"First add {code(name)} to {code(file)}. Run {code(f'evidence-ladder tdd red {file}')}, "
        "or `tdd characterize` if the code already follows the law. Then make this edit.",
    )
