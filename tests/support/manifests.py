"""Manifests in memory, and what the loader says of them."""

from textwrap import dedent

import pytest

from evidence_ladder.manifest import load_manifest
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.repo.files import require_size

ONE_LAW = "laws: {LAW-a: {severity: S1}}\n"


class MemoryTree:
    """Text is dedented; bytes stay as they are."""

    def __init__(self, files):
        self._files = {
            path: dedent(data).removeprefix("\n").encode() if isinstance(data, str) else data
            for path, data in files.items()
        }
        self.paths = sorted(files)

    def has(self, path):
        return path in self._files

    def read(self, path, limit=None):
        require_size(len(self._files[path]), path, limit)
        return self._files[path]


def load(text, others=None, path="laws.yaml"):
    return load_manifest(MemoryTree({path: text, **(others or {})}), path)


def errors(text, others=None, path="laws.yaml"):
    with pytest.raises(UnusableInput) as refusal:
        load(text, others, path)
    return refusal.value.findings


def error(text, others=None, path="laws.yaml"):
    """The only error, as `file:line: message next`."""
    (only,) = errors(text, others, path)
    return f"{only.place}: {only.message} {only.next}"
