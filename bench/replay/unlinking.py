"""Take tests out of a manifest, as if nobody had linked them."""

from collections.abc import Sequence
from fnmatch import fnmatch

import yaml


def without_tests_in(manifest: bytes, paths: Sequence[str]) -> bytes:
    """Drop each law's selectors that take tests from any of these files."""
    document = yaml.safe_load(manifest)
    for law in document["laws"].values():
        tests = law.get("tests", [])
        if isinstance(tests, dict):
            law["tests"] = {key: _others(selectors, paths) for key, selectors in tests.items()}
        else:
            law["tests"] = _others(tests, paths)
    return yaml.safe_dump(document, sort_keys=False).encode()


def _others(selectors: str | list[str], paths: Sequence[str]) -> list[str]:
    if isinstance(selectors, str):
        selectors = [selectors]
    others = []
    for selector in selectors:
        place = selector.partition("::")[0].rstrip("/")
        if not any(fnmatch(path, place) or fnmatch(path, f"{place}/*") for path in paths):
            others.append(selector)
    return others
