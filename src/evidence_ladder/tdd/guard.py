"""Refusing an edit to the code of an S0 or S1 law that has no test yet.

This runs before each edit of a coding agent. It reads no report and runs no test, and it imports
the linker only once a test file names the law.
"""

import json
import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import compress
from typing import NamedTuple, TextIO

from evidence_ladder.languages import code_lines, language_of
from evidence_ladder.languages.kinds import Kind, ending, is_among_tests, is_data, kind_of
from evidence_ladder.manifest import find_manifest, load_manifest
from evidence_ladder.manifest.loading import USUAL_PATHS
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.laws import FilePattern, Law, Manifest, Severity
from evidence_ladder.model.text import lenient_text
from evidence_ladder.model.words import code
from evidence_ladder.repo import globs
from evidence_ladder.repo.parallel import on_two_cores
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.store.cycle import read_clock_state
from evidence_ladder.tdd.clock import read_clock
from evidence_ladder.testcode import read_tests

_GUARDED = (Severity.S0, Severity.S1)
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
    """The edit that a pre-edit hook's JSON is about."""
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
    by_root: dict[str, list[PlannedEdit]] = {}
    for edit in edits:
        root = tree.root if manifest_path else _root_of(tree, edit.file)
        full = tree.absolute(edit.file)
        for spelling in (full, os.path.realpath(full)):
            by_root.setdefault(root, []).append(edit._replace(file=spelling))
    return [
        refusal
        for root, inside in by_root.items()
        for refusal in _refusals_in(WorkTree(root), inside, manifest_path, now)
    ]


def _root_of(tree: WorkTree, file: str) -> str:
    """An agent may stand in any folder, so with no manifest here the file's own is looked for."""
    folder = os.path.realpath(tree.absolute(file))
    while not any(map(tree.has, USUAL_PATHS)) and folder != os.path.dirname(folder):
        if any(os.path.isfile(os.path.join(folder, name)) for name in USUAL_PATHS):
            return folder
        if os.path.exists(os.path.join(folder, ".git")):
            break
        folder = os.path.dirname(folder)
    return tree.root


def _refusals_in(
    tree: WorkTree, edits: Sequence[PlannedEdit], manifest_path: str | None, now: datetime
) -> Iterator[Refusal]:
    texts = {tree.relative(edit.file): edit.text for edit in edits}
    paths = [path for path in texts if not os.path.isabs(path)]
    if paths and (stop := read_clock(read_clock_state(tree), now).stop):
        yield Refusal(paths[0], None, "The cycle has stopped.", stop)
        return
    # Tests and data can be edited even while the manifest is broken, which is how it gets fixed.
    paths = [path for path in paths if not (is_data(path) or _is_in_test_folder(path))]
    if not paths or not (manifest_path := manifest_path or find_manifest(tree)):
        return
    manifest = load_manifest(tree, tree.relative(manifest_path))
    for law in manifest.laws:
        own = [path for path in paths if law.severity in _GUARDED and _is_code_of(law, path)]
        own = [path for path in own if not _adds_inline_test(law, path, texts[path])]
        if own and not _has_test(law, manifest, tree):
            yield _test_first(law, own[0], manifest, tree)


def _is_in_test_folder(path: str) -> bool:
    return is_among_tests(path) and kind_of(path) is not Kind.CODE


def _is_code_of(law: Law, path: str) -> bool:
    """As for a verdict: a pattern that takes in a folder does not mean its tests and scripts."""

    def takes(pattern: FilePattern) -> bool:
        return pattern.glob == path or (
            path.startswith(globs.fixed_start(pattern.glob).removeprefix("."))
            and globs.matches(pattern.glob, path)
        )

    taking = [pattern for pattern in law.files if pattern.glob == "." or takes(pattern)]
    if any(pattern.excludes and not pattern.symbol for pattern in taking):
        return False
    kind = kind_of(path)
    return any(
        kind is Kind.CODE
        or pattern.glob == path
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
    """Whether the sources link a test to the law, or may do so once it has run."""
    for path, data in _files_that_may_test(law, tree):
        from evidence_ladder.linking.ids import IdIndex
        from evidence_ladder.linking.linker import written_tests

        # The longest id wins, so only those that start with this one can take a test from it.
        start = _letters(law.id.encode())
        rivals = tuple(one for one in manifest.laws if _letters(one.id.encode()).startswith(start))
        ids = IdIndex(one.id for one in rivals)
        source = read_tests(path, data, judged=False)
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
        data = tree.read(path)
        text = lenient_text(data).encode() if b"\0" in data else data  # as in UTF-16
        return letters in _letters(os.fsencode(path) + text) or _may_be_selected(law, path)

    found = on_two_cores(may_test, tree.paths, worth_it=len(tree.paths) > _WORTH_A_CORE)
    return ((path, tree.read(path)) for path in compress(tree.paths, found))


def _letters(text: bytes) -> bytes:
    """What is left of an id however a test spells it: its ASCII letters and digits."""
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
    sample = {*paths[:: len(paths) // _ENOUGH_FILES + 1], *(one for one in paths if stem in one)}
    tests = sorted(filter(_may_hold_tests, sample)) or list(filter(_may_hold_tests, paths))
    name, file = first_test(law, path, tests, manifest)
    statement = f" ({law.statement})" if law.statement else ""
    return Refusal(
        path,
        law.id,
        f"{code(path)} is code of the {law.severity} law {law.id}{statement}, which has no test.",
        f"First add {code(name)} to {code(file)}. Run {code(f'evidence-ladder tdd red {file}')}, "
        "or `tdd characterize` if the code keeps the law already. Then make this edit.",
    )
