"""From laws.yaml, severity maps, law cards and catalogs to one Manifest."""

from evidence_ladder.manifest.loading import find_manifest, load_manifest

__all__ = ["find_manifest", "load_manifest"]
