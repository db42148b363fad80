"""A merge gate that fails when a system's laws lack their tests.

`check` and `__version__` are the whole public API. Every module below this one is private.
"""

from __future__ import annotations

TYPE_CHECKING = False  # the pytest plugin loads this file in every test run, so it imports nothing
if TYPE_CHECKING:
    from collections.abc import Iterable
    from os import PathLike
    from typing import Any

    _Path = str | PathLike[str]

__version__ = "0.1.0"
__all__ = ["__version__", "check"]


def check(
    root: _Path = ".",
    *,
    manifest: _Path | None = None,
    junit: _Path | Iterable[_Path] = (),
    coverage: _Path | Iterable[_Path] = (),
    base: str | None = None,
    staged: bool = False,
    baseline: _Path | None = None,
    target_branch: str | None = None,
    accept_weakening: bool = False,
    only_new: bool = False,
    affected: bool = False,
) -> dict[str, Any]:
    """Return the verdict, as `evidence-ladder check --format json` gives it for the same flags.

    Bad input raises nothing: the verdict is "error", and a finding gives the cause.
    """
    import os

    from evidence_ladder.gate import verdict_or_error
    from evidence_ladder.model.laws import ReportPattern
    from evidence_ladder.model.request import Request
    from evidence_ladder.store.verdict import verdict_json

    def each(paths: _Path | Iterable[_Path]) -> Iterable[str]:
        if isinstance(paths, str | os.PathLike):
            return [os.fspath(paths)]
        return [os.fspath(path) for path in paths]

    request = Request(
        os.fspath(root),
        os.fspath(manifest) if manifest else None,
        tuple(map(ReportPattern.parse, each(junit))),
        tuple(map(ReportPattern, each(coverage))),
        base,
        staged,
        os.fspath(baseline) if baseline else None,
        target_branch,
        accept_weakening,
        only_new,
        affected,
    )
    return verdict_json(verdict_or_error(request))


del TYPE_CHECKING, annotations
