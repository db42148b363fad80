"""L4: where production code emits the signals that laws name."""

from collections.abc import Mapping

from evidence_ladder.model.law_code import LawCode
from evidence_ladder.model.laws import Manifest
from evidence_ladder.model.links import Links
from evidence_ladder.model.place import Place
from evidence_ladder.model.tree import Tree


def find_signals(
    manifest: Manifest, code: Mapping[str, LawCode], links: Links, tree: Tree
) -> dict[str, Place]:
    """Find where each signal, as the manifest writes it, is emitted; if it is."""
    laws = [law for law in manifest.laws if law.signals]
    if not laws:
        return {}
    from evidence_ladder.telemetry.signals import signals_of

    return signals_of(laws, code, links, tree)
