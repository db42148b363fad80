"""Turning today's gaps into dated waivers, so that the gate starts green."""

import codecs
import os
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from typing import NamedTuple

from evidence_ladder.gate import reach_verdict
from evidence_ladder.manifest import editing, load_manifest
from evidence_ladder.manifest.document import is_severity_map
from evidence_ladder.manifest.editing import (
    EditedTree,
    Pair,
    Splice,
    column,
    is_flow,
    is_shared,
    own_pairs,
    scalar,
)
from evidence_ladder.manifest.loading import is_markdown
from evidence_ladder.manifest.nodes import Node, parse_yaml
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.findings import Finding, Place, Weight
from evidence_ladder.model.laws import Law, Manifest, Waiver
from evidence_ladder.model.request import Request
from evidence_ladder.model.text import decode
from evidence_ladder.model.verdict import Status, Verdict
from evidence_ladder.model.words import code
from evidence_ladder.repo.files import write_atomically
from evidence_ladder.repo.git import Git
from evidence_ladder.repo.worktree import WorkTree

Waivers = Mapping[str, Sequence[Waiver]]  # by the law's id


class Adoption(NamedTuple):
    until: date
    waivers: Waivers
    changed: list[str]
    errors: list[Finding]  # what fails the check even so


def adopt(request: Request, until: date, owner: str | None) -> Adoption:
    tree = WorkTree(request.root)
    verdict = reach_verdict(request)
    author = (Git(tree.root).ask("config", "user.name") or "").strip() or "maintainers"
    waivers = _waivers_for(verdict, until, owner, author)
    changed = add_waivers(tree, load_manifest(tree, request.manifest), waivers)
    findings = (reach_verdict(request) if changed else verdict).findings
    return Adoption(until, waivers, changed, [f for f in findings if f.weight is Weight.ERROR])


def _waivers_for(verdict: Verdict, until: date, owner: str | None, author: str) -> Waivers:
    """The owner is `owner`, else the law's, else `author`. No waiver excuses a failing test."""
    waivers = {
        law.id: [
            Waiver(
                evidence,
                f"Already a gap on {verdict.date}",
                owner or law.owner or author,
                until,
                law.place,
            )
            for evidence, result in law.evidence.items()
            if result.is_gap and result.status is not Status.FAILED
        ]
        for law in verdict.laws
    }
    return {id: new for id, new in waivers.items() if new}


def add_waivers(tree: WorkTree, manifest: Manifest, waivers: Waivers) -> list[str]:
    """The files that were changed. None is, unless all read back with just these waivers more."""
    homes: dict[str, list[Law]] = {}
    for law in manifest.laws:
        if law.id in waivers:
            home = manifest.path if is_markdown(law.place.file) else law.place.file
            homes.setdefault(home, []).append(law)
    if any(map(is_markdown, homes)):
        raise UnusableInput(
            f"{code(manifest.path)} is Markdown, which cannot hold a waiver.",
            "Leave --manifest out, and `init` writes a laws.yaml that includes it.",
            Place(manifest.path),
        )
    texts = {path: _with_waivers(tree, path, laws, waivers) for path, laws in homes.items()}
    _require_only_more_waivers(EditedTree(tree, texts), manifest, waivers)
    for path, text in texts.items():
        _rewrite(tree, path, text)
    return list(texts)


def _with_waivers(tree: WorkTree, path: str, laws: list[Law], waivers: Waivers) -> str:
    text = decode(tree.read(path), path)
    top = parse_yaml(text, path)
    keys = own_pairs(top)
    sections = [keys[name][1] for name in ("laws", "terms") if name in keys]
    entries = {
        id: (pair, is_flow(text, section))
        for section in ([top] if is_severity_map(top) else sections)
        for id, pair in own_pairs(section).items()
    }
    splices = [
        splice
        for law in laws
        if law.id.casefold() in entries
        for splice in _into_entry(text, *entries[law.id.casefold()], law, waivers[law.id])
    ]
    if of_cards := {law.id: waivers[law.id] for law in laws if law.id.casefold() not in entries}:
        splices.append(_new_entries(text, top, of_cards))
    return editing.spliced(text, splices)


def _into_entry(
    text: str, entry: Pair, within_flow: bool, law: Law, new: Sequence[Waiver]
) -> Iterator[Splice]:
    key, value = entry
    every = [*law.waivers, *new]  # for where the law's own list replaces one that it shares
    own = own_pairs(value)
    if is_shared(text, value):
        yield editing.merged_in(text, key, value)
        yield editing.below(text, key, _block(every), column(text, key) + 2)
    elif "waivers" in own:
        yield _into_list(text, own["waivers"], every, new)
    elif is_flow(text, value):
        yield editing.into_flow(text, value, [_flow(every)])
    elif value.value is None and (within_flow or value.start < value.end):
        yield editing.instead(value, f"{{{_flow(every)}}}")
    else:
        yield editing.below(text, key, _block(every), _depth(text, entry))


def _into_list(text: str, pair: Pair, every: Sequence[Waiver], new: Sequence[Waiver]) -> Splice:
    key, value = pair
    if not isinstance(value.value, list) or text[value.start] == "*":
        return editing.instead(value, f"[{', '.join(map(_written, every))}]")
    if text[value.end - 1] == "]" and not text.startswith("-", value.start):
        return editing.into_flow(text, value, list(map(_written, new)))
    dash = text.rfind("-", 0, value.value[0].start)
    depth = column(text, value._replace(start=dash))
    return editing.below(text, key, [f"- {_written(waiver)}" for waiver in new], depth)


def _new_entries(text: str, top: Node, waivers: Waivers) -> Splice:
    """Entries with no severity, which add to the cards of their ids."""
    flow = [f"{id}: {{{_flow(new)}}}" for id, new in waivers.items()]
    block = [line for id, new in waivers.items() for line in (f"{id}:", *_block(new, "  "))]
    laws = own_pairs(top).get("laws")
    if laws and is_flow(text, laws[1]):
        return editing.into_flow(text, laws[1], flow)
    if laws:
        return editing.below(text, laws[0], block, _depth(text, laws))
    if not is_severity_map(top):
        flow, block = [f"laws: {{{', '.join(flow)}}}"], ["laws:", *(f"  {one}" for one in block)]
    if is_flow(text, top):
        return editing.into_flow(text, top, flow)
    last, _ = max(own_pairs(top).values(), key=lambda pair: pair[0].start)
    return editing.below(text, last, block, column(text, last))


def _depth(text: str, pair: Pair) -> int:
    """The indent of what stands under a key."""
    key, value = pair
    return column(text, key) + 2 if value.value is None else column(text, value)


def _written(waiver: Waiver) -> str:
    return (
        f"{{evidence: {waiver.evidence}, reason: {scalar(waiver.reason)}, "
        f"owner: {scalar(waiver.owner)}, until: {waiver.until}}}"
    )


def _flow(waivers: Sequence[Waiver]) -> str:
    return f"waivers: [{', '.join(map(_written, waivers))}]"


def _block(waivers: Sequence[Waiver], margin: str = "") -> list[str]:
    return [f"{margin}waivers:", *(f"{margin}  - {_written(waiver)}" for waiver in waivers)]


def _require_only_more_waivers(edited: EditedTree, manifest: Manifest, waivers: Waivers) -> None:
    wanted = {law.id: _meaning(law, waivers.get(law.id, ())) for law in manifest.laws}
    try:
        found = {law.id: _meaning(law, ()) for law in load_manifest(edited, manifest.path).laws}
    except UnusableInput:
        found = {}
    if found != wanted:
        raise UnusableInput(
            "Waivers cannot be added without changing what else the manifest says, "
            "so it is left as it was.",
            "Write each law's `waivers` as a list of its own, with no anchor, and run this again.",
            Place(manifest.path),
        )


def _meaning(law: Law, more: Sequence[Waiver]) -> tuple[object, ...]:
    """All but the lines, which move."""
    return (
        (law.severity, law.bar, law.statement, law.owner, law.terms, law.telemetry),
        [*map(str, law.files), *(selector.text for selector in law.tests)],
        sorted(map(_written, [*law.waivers, *more])),
    )


def _rewrite(tree: WorkTree, path: str, text: str) -> None:
    """The file keeps its line endings, its byte order mark, its mode and any link to it."""
    old, target = tree.read(path), os.path.realpath(tree.absolute(path))
    if b"\r\n" in old:
        text = text.replace("\n", "\r\n")
    mode = os.stat(target).st_mode
    write_atomically(target, "\ufeff" * old.startswith(codecs.BOM_UTF8) + text)
    os.chmod(target, mode)
