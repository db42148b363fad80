"""Prometheus' clients join a metric's name to a namespace and a subsystem, with underscores."""

import re

MAY_HAVE_PREFIXES = re.compile(r"(?:[Nn]amespace|[Ss]ubsystem)\s*[:=(]|BuildFQName")

_PART = r"""("[^"\n]*"|'[^'\n]*'|[\w.:]+)"""
_NAMED = re.compile(rf"\b(namespace|subsystem)\s*[:=(]\s*{_PART}", re.IGNORECASE)
_IN_ORDER = re.compile(rf"BuildFQName\(\s*{_PART}\s*,\s*{_PART}\s*,")


def prefixes_in(call: str) -> list[str]:
    """Each as it is written: a string or a constant. Empty if the call has several of a kind."""
    found = {(kind.lower(), part) for kind, part in _NAMED.findall(call)}
    for parts in _IN_ORDER.findall(call):
        found.update(zip(("namespace", "subsystem"), parts, strict=True))
    if len(found) > len(dict(found)):
        return []
    return [part for _, part in sorted(found) if part.strip("\"'")]
