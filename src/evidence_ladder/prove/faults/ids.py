"""The ids of faults. Users keep them in their manifests, so what goes into one never changes."""

import hashlib
from base64 import b32encode
from collections.abc import Sequence

from evidence_ladder.prove.faults.edits import Edit
from evidence_ladder.prove.faults.saved import Lines


def ids_of(path: str, edits: Sequence[Edit], lines: Lines, code: Sequence[str]) -> list[str]:
    """`code` is each line less its comments. No line's number or indent goes into an id."""
    digests = [_digest(line.strip()) if line.strip() else "" for line in code]
    keys, twins = [], dict[str, list[tuple[int, int]]]()
    for index, edit in enumerate(edits):
        first, last = lines.spanned(*edit.context)
        line, column = lines.place(edit.splices[0].start)
        before, rest = "".join(digests[first - 1 : line - 1]), "".join(digests[line - 1 : last])
        new = "".join(splice.text for splice in edit.splices)
        keys.append(_digest(path, edit.scope, edit.kind, before, rest, column, new))
        twins.setdefault(keys[-1], []).append((index, first))
    for key, group in twins.items():
        if len(group) > 1:
            # Equal lines in one function. When one comes, goes or moves, none may inherit an id.
            for rank, (index, first) in enumerate(group):
                above = next((digests[at] for at in range(first - 2, -1, -1) if digests[at]), "")
                keys[index] = _digest(key, above, rank, len(group))
    return [f"{edit.kind}-{key[:8]}" for edit, key in zip(edits, keys, strict=True)]


def _digest(*parts: object) -> str:
    data = "\0".join(map(str, parts)).encode(errors="backslashreplace")
    return b32encode(hashlib.sha256(data).digest()[:10]).decode().lower()
