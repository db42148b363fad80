"""The cards, catalogs, maps and manifests that a first manifest can include."""

import posixpath
import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from evidence_ladder.manifest import load_manifest
from evidence_ladder.manifest.cards import read_cards
from evidence_ladder.manifest.editing import EditedTree
from evidence_ladder.manifest.entries import Form
from evidence_ladder.manifest.fields import ManifestErrors, Origin
from evidence_ladder.manifest.forms import has_settings, is_card_or_map
from evidence_ladder.manifest.loading import USUAL_PATHS, is_includable, is_markdown
from evidence_ladder.manifest.nodes import pairs_of, parse_yaml
from evidence_ladder.manifest.splices import flow_list
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.findings import Finding
from evidence_ladder.repo import globs
from evidence_ladder.repo.own_files import OwnFiles

_ID = re.compile(r"(?:LAW|TERM)[\W_]\w|ＬＡＷ|ＴＥＲＭ")
_SEVERITY_MAP = re.compile(r"^(?:LAW|TERM)\W\S+:", re.MULTILINE)
_CARD_OR_MAP = re.compile(
    r"""^(?:\{.*?| *\W?)(?:\bid\W?: *\W?(?:LAW|TERM)\W|\b(?:laws|terms|links)\W?:)""",
    re.MULTILINE | re.IGNORECASE,
)
_TEMPLATE = re.compile(r"template|テンプレート|雛形", re.IGNORECASE)


class Includes(NamedTuple):
    patterns: Sequence[str] = ()
    ids: Sequence[str] = ()
    left_out: Sequence[Finding] = ()  # for each file that cannot be included, its first error


def find_includes(files: OwnFiles) -> Includes:
    """Find the files of laws. Those with errors are left out until the rest can be read."""
    paths = [path for path in filter(is_includable, files.paths) if _may_hold_laws(files, path)]
    left_out: list[Finding] = []
    while paths:
        patterns = _as_patterns(paths, files)
        trial = EditedTree(files, {USUAL_PATHS[0]: f"include: {flow_list(patterns)}"})
        try:
            laws = load_manifest(trial, USUAL_PATHS[0]).laws
        except UnusableInput as error:
            blamed = _first_errors(error.findings, paths)
            if not blamed:
                return Includes(left_out=[*left_out, *error.findings[:1]])
            left_out += blamed.values()
            paths = [path for path in paths if path not in blamed]
        else:
            return Includes(patterns, [law.id for law in laws], left_out)
    return Includes(left_out=left_out)


def _first_errors(findings: Sequence[Finding], paths: Sequence[str]) -> dict[str, Finding]:
    first: dict[str, Finding] = {}
    for finding in findings:
        if finding.place:
            first.setdefault(finding.place.file, finding)
    return {path: first[path] for path in paths if path in first}


def _may_hold_laws(files: OwnFiles, path: str) -> bool:
    name = posixpath.basename(path)
    text = files.text(path)
    if path in USUAL_PATHS or _is_template(name.rpartition(".")[0], text):
        return False
    if name in USUAL_PATHS:
        return True
    try:
        holds_laws = _markdown_holds_laws if is_markdown(path) else _yaml_holds_laws
        return bool(_ID.search(text)) and holds_laws(text, path)
    except UnusableInput:  # the trial names it
        return True


def _is_template(stem: str, text: str) -> bool:
    """The card of `LAW-email-template` is not."""
    is_its_own_id = _ID.match(stem) and stem.count("-") > 1 and stem in text
    return bool(_TEMPLATE.search(stem)) and not is_its_own_id


def _yaml_holds_laws(text: str, path: str) -> bool:
    if _SEVERITY_MAP.search(text):
        return True
    if not _CARD_OR_MAP.search(text):
        return False
    top = parse_yaml(text, path)
    keys = {name: value for name, (_, value) in pairs_of(top).items()}
    if is_card_or_map(top):
        id = keys.get("id")  # a requirement's card has one too
        return not id or bool(_ID.match(str(id.value)))
    # A map may say no more than a manifest would.
    ids = (str(key.value) for key, _ in pairs_of(keys.get("laws", top)).values())
    return not has_settings(top) and any(map(_ID.match, ids))


def _markdown_holds_laws(text: str, path: str) -> bool:
    """A page that only mentions laws does not."""
    errors = ManifestErrors()
    entries = read_cards(text, Origin(path, "", errors))
    return bool(errors) or any(
        entry.form is not Form.MAP or entry.tests or entry.signals or entry.terms
        for entry in entries
    )


def _as_patterns(paths: list[str], files: OwnFiles) -> list[str]:
    """Name a folder of nothing but cards by a pattern, so that the next card is judged too."""
    chosen = set(paths)

    @cache
    def holds_only_cards(pattern: str) -> bool:
        others = set(globs.select(pattern, files.paths)) - chosen
        return all(
            path.endswith("/README.md") and not _may_hold_laws(files, path) for path in others
        )

    patterns = []
    for path in paths:
        folder, name = posixpath.split(path)
        is_card = name.endswith(".md") or name.upper().startswith(("LAW-", "TERM-"))
        pattern = f"{folder}/*.{name.rpartition('.')[2]}"
        patterns.append(pattern if folder and is_card and holds_only_cards(pattern) else path)
    return list(dict.fromkeys(patterns))
