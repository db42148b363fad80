"""Writing new waivers into the manifests that hold their laws."""

import codecs
import os
from collections.abc import Iterator, Mapping, Sequence

from evidence_ladder.adopt import splicing
from evidence_ladder.adopt.edited import EditedTree
from evidence_ladder.adopt.scalars import scalar
from evidence_ladder.adopt.splicing import Pair, Splice, column, is_flow, is_shared, own_pairs
from evidence_ladder.manifest import load_manifest
from evidence_ladder.manifest.document import is_severity_map
from evidence_ladder.manifest.loading import is_markdown
from evidence_ladder.manifest.nodes import Node, parse_yaml
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.laws import Law, Manifest, Waiver
from evidence_ladder.model.rules import Place
from evidence_ladder.model.words import code
from evidence_ladder.project.files import decode, write_atomically
from evidence_ladder.project.worktree import WorkTree

Waivers = Mapping[str, Sequence[Waiver]]  # by the law's id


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
    return splicing.spliced(text, splices)


def _into_entry(
    text: str, entry: Pair, within_flow: bool, law: Law, new: Sequence[Waiver]
) -> Iterator[Splice]:
    key, value = entry
    every = [*law.waivers, *new]  # for where the law's own list replaces one that it shares
    own = own_pairs(value)
    if is_shared(text, value):
        yield splicing.merged_in(text, key, value)
        yield splicing.below(text, key, _block(every), column(text, key) + 2)
    elif "waivers" in own:
        yield _into_list(text, own["waivers"], every, new)
    elif is_flow(text, value):
        yield splicing.into_flow(text, value, [_flow(every)])
    elif value.value is None and (within_flow or value.start < value.end):
        yield splicing.instead(value, f"{{{_flow(every)}}}")
    else:
        yield splicing.below(text, key, _block(every), _depth(text, entry))


def _into_list(text: str, pair: Pair, every: Sequence[Waiver], new: Sequence[Waiver]) -> Splice:
    key, value = pair
    if not isinstance(value.value, list) or text[value.start] == "*":
        return splicing.instead(value, f"[{', '.join(map(_written, every))}]")
    if text[value.end - 1] == "]" and not text.startswith("-", value.start):
        return splicing.into_flow(text, value, list(map(_written, new)))
    dash = text.rfind("-", 0, value.value[0].start)
    depth = column(text, value._replace(start=dash))
    return splicing.below(text, key, [f"- {_written(waiver)}" for waiver in new], depth)


def _new_entries(text: str, top: Node, waivers: Waivers) -> Splice:
    """Entries with no severity, which add to the cards of their ids."""
    flow = [f"{id}: {{{_flow(new)}}}" for id, new in waivers.items()]
    block = [line for id, new in waivers.items() for line in (f"{id}:", *_block(new, "  "))]
    laws = own_pairs(top).get("laws")
    if laws and is_flow(text, laws[1]):
        return splicing.into_flow(text, laws[1], flow)
    if laws:
        return splicing.below(text, laws[0], block, _depth(text, laws))
    if not is_severity_map(top):
        flow, block = [f"laws: {{{', '.join(flow)}}}"], ["laws:", *(f"  {one}" for one in block)]
    if is_flow(text, top):
        return splicing.into_flow(text, top, flow)
    last, _ = max(own_pairs(top).values(), key=lambda pair: pair[0].start)
    return splicing.below(text, last, block, column(text, last))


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
