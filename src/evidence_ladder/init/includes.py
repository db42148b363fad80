"""The cards, catalogs, severity maps and manifests that a first manifest can include."""

import posixpath
import re
from collections.abc import Sequence
from typing import NamedTuple

from evidence_ladder.manifest import load_manifest
from evidence_ladder.manifest.cards import read_cards
from evidence_ladder.manifest.editing import EditedTree, flow_list
from evidence_ladder.manifest.fields import ManifestErrors, Origin
from evidence_ladder.manifest.loading import USUAL_PATHS, is_includable, is_markdown
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.findings import Finding
from evidence_ladder.repo import globs
from evidence_ladder.repo.own_files import OwnFiles

_ID = re.compile(r"(?:LAW|TERM)-\w")
_SEVERITY_MAP = re.compile(r"^(?:LAW|TERM)-\S+:", re.MULTILINE)
_TEMPLATE = re.compile(r"template|テンプレート|雛形", re.IGNORECASE)


class Includes(NamedTuple):
    patterns: Sequence[str] = ()
    ids: Sequence[str] = ()
    left_out: Sequence[Finding] = ()  # for each file that cannot be included, its first error


def find_includes(files: OwnFiles) -> Includes:
    """Files are dropped until the rest can be read together."""
    paths = [path for path in filter(is_includable, files.paths) if _may_hold_laws(files, path)]
    left_out: list[Finding] = []
    while paths:
        patterns = _as_patterns(paths, files)
        trial = EditedTree(files, {USUAL_PATHS[0]: f"include: {flow_list(patterns)}"})
        try:
            ids = [law.id for law in load_manifest(trial, USUAL_PATHS[0]).laws]
        except UnusableInput as error:
            errors = {one.place.file: one for one in reversed(error.findings) if one.place}
            blamed = [path for path in paths if path in errors]
            left_out += [errors[path] for path in blamed] or error.findings[:1]
            paths = [path for path in paths if blamed and path not in errors]
        else:
            return Includes(patterns, ids, left_out)
    return Includes(left_out=left_out)


def _may_hold_laws(files: OwnFiles, path: str) -> bool:
    name = posixpath.basename(path)
    if path in USUAL_PATHS or _TEMPLATE.search(name):
        return False
    text = files.text(path)
    if not is_markdown(path):
        return name in USUAL_PATHS or bool(_SEVERITY_MAP.search(text))
    errors = ManifestErrors()
    try:
        return bool(_ID.search(text) and (read_cards(text, Origin(path, "", errors)) or errors))
    except UnusableInput:  # a flood of errors
        return True


def _as_patterns(paths: list[str], files: OwnFiles) -> list[str]:
    """A folder of nothing but cards is taken whole, so that the next card is judged too."""
    chosen, patterns = set(paths), []
    for path in paths:
        folder = posixpath.dirname(path)
        patterns.append(f"{folder}/*.md" if folder and path.endswith(".md") else path)
    whole = {
        pattern
        for pattern in set(patterns)
        if all(
            path in chosen or (path.endswith("/README.md") and not _may_hold_laws(files, path))
            for path in globs.select(pattern, files.paths)
        )
    }
    pairs = zip(patterns, paths, strict=True)
    return list(dict.fromkeys(pattern if pattern in whole else path for pattern, path in pairs))
