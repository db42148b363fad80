"""Keeping secrets out of a verdict, and out of the files that the test job uploads."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from enum import Enum
from pathlib import Path
from typing import Any

from evidence_ladder.model.records import Record, asdict, replace
from evidence_ladder.model.text import encoding_of
from evidence_ladder.model.verdict import Verdict
from evidence_ladder.repo.files import PROOFS_FOLDER, read_bytes, write_atomically
from evidence_ladder.repo.secrets import Secrets
from evidence_ladder.reports.stream import SIZE_LIMIT
from evidence_ladder.store.json_text import dumps

_NOT_STORED = "A baseline does not store this text."
# The attributes that lead to a test's source. Of its name, only the parameters can be secret.
_IDENTITY = re.compile(
    r"""(\s(?:class|classname|file|filename|filepath)="[^"]*"|\sname="[^"\[( /]*)"""
)


def masked_verdict(verdict: Verdict, secrets: Secrets) -> Verdict:
    """Mask every text of a verdict, so that whatever is made from it is masked too."""
    masked: Verdict = _masked(verdict, secrets)
    return replace(masked, commit=verdict.commit, base=verdict.base, checkout=verdict.checkout)


def without_failure_text(verdict: Verdict) -> Verdict:
    """Drop all that may quote a test's output. Of a baseline's findings, only the rule is read."""
    findings = tuple(
        replace(finding, message=_NOT_STORED, next=_NOT_STORED, detail=None, excerpt=None)
        for finding in verdict.findings
    )
    return replace(verdict, findings=findings, not_checked=())


def mask_reports(paths: Iterable[str], secrets: Secrets) -> None:
    """Mask the environment's secrets in test reports, in place. The gate's job cannot know them."""
    if not secrets:
        return
    for path in paths:
        data = read_bytes(path, path, SIZE_LIMIT)
        encoding = encoding_of(data)
        errors = "surrogateescape" if encoding.startswith("utf-8") else "replace"
        text = data.decode(encoding, errors)
        if secrets.mask_markup(text, words=True) != text:
            _rewrite(path, _masked_xml(text, secrets).encode(encoding, errors))


def mask_proofs(root: str, secrets: Secrets) -> None:
    """Mask the texts of the stored proofs. What decides whether they are fresh stays as it is."""
    for file in Path(root, PROOFS_FOLDER).glob("*.json"):
        document = json.loads(file.read_bytes())
        for proof in document["laws"]:
            for key in proof.keys() & {"summary", "doubt", "flaws"}:
                proof[key] = _masked(proof[key], secrets)
        if document != json.loads(file.read_bytes()):
            _rewrite(str(file), (dumps(document) + "\n").encode())


def _masked(value: Any, secrets: Secrets) -> Any:
    """Copy a value of the model, or of JSON, with each text in it masked."""
    if isinstance(value, Enum):
        return value
    if isinstance(value, str):
        return secrets.mask(value)
    if isinstance(value, Mapping):
        return {_masked(key, secrets): _masked(item, secrets) for key, item in value.items()}
    if isinstance(value, Record):
        return replace(
            value, **{key: _masked(item, secrets) for key, item in asdict(value).items()}
        )
    if isinstance(value, tuple | list | set | frozenset):
        items = [_masked(item, secrets) for item in value]
        return type(value)(*items) if hasattr(value, "_fields") else type(value)(items)
    return value


def _masked_xml(text: str, secrets: Secrets) -> str:
    first, *others = _IDENTITY.split(text)
    pieces = [secrets.mask_markup(first, words=True)]
    for identity, after in zip(others[::2], others[1::2], strict=True):
        is_closed = identity.count('"') == 2
        name_length = 0 if is_closed else after.find('"')
        pieces.append(identity)
        pieces.append(secrets.mask_markup(after[:name_length], words=False))
        pieces.append(secrets.mask_markup(after[name_length:], words=True))
    return "".join(pieces)


def _rewrite(path: str, data: bytes) -> None:
    """Keep the file's time, which tells whether a report is older than an edit."""
    before = os.stat(path)
    write_atomically(path, data)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
