"""The baseline: a file that the caller names, or the stored verdict of the base."""

import os
import posixpath
import re

from evidence_ladder.manifest.loading import USUAL_PATHS
from evidence_ladder.model.change_rules import COVERAGE_DROP
from evidence_ladder.model.findings import NotChecked
from evidence_ladder.model.request import Request
from evidence_ladder.model.verdict import Verdict
from evidence_ladder.repo.git import Git, GitFailed
from evidence_ladder.repo.worktree import WorkTree

AUTO = "auto"
UNNAMED_USE = "verdict"  # a use of the action that has no `name`
_HEADER = "http.extraHeader"
_CREDENTIALS = re.compile(r"://[^/\s]*@")

_Baseline = tuple[Verdict | None, tuple[NotChecked, ...]]


def read_baseline(request: Request, git: Git, disk: WorkTree, base: str | None) -> _Baseline:
    """Return the baseline, and why there is none where that is not plain.

    One that is not there is a first run; one that cannot be read is an error.
    """
    if request.baseline == AUTO:
        return _stored(request, git, base) if base else _none("`--baseline auto` needs `--base`")
    if not request.baseline or not os.path.lexists(disk.absolute(request.baseline)):
        return None, ()
    from evidence_ladder.store.verdict import load_verdict

    return load_verdict(disk.absolute(request.baseline), request.baseline), ()


def project_place(request: Request, git: Git) -> str:
    """Give the project's folder in the repository, with its manifest if that is an unusual one."""
    manifest = WorkTree(request.root).relative(request.manifest) if request.manifest else ""
    folder = git.ask("rev-parse", "--show-prefix") or ""
    return posixpath.normpath(folder + ("" if manifest in USUAL_PATHS else manifest))


def _stored(request: Request, git: Git, base: str) -> _Baseline:
    """From the clone if it has fetched the entry, and else from its remote."""
    from evidence_ladder.repo.scratch import Remote, scratch_repository
    from evidence_ladder.store.baselines import Baselines, ancestors

    baselines = Baselines(project_place(request, git))
    if uses := baselines.uses(git, base):
        return _pick(git, uses, base)
    url = _remote_url(git, request.base or "")
    if not url:
        return None, ()
    # A CI checkout keeps its credentials in a header. The user's own config is read as ever.
    header = git.ask("config", "--get-urlmatch", _HEADER, url)
    has_own = header and header != git.ask("config", "--global", "--get-urlmatch", _HEADER, url)
    remote = Remote(url, {f"http.{url}.extraHeader": header} if header and has_own else {})
    with scratch_repository(git, [remote]) as scratch:
        try:
            baselines.fetch(scratch, base)
            if request.only_new and not baselines.uses(scratch.git, base):
                base = baselines.fetch_nearest(scratch, ancestors(git, base)) or base
        except GitFailed as failure:
            cause = _CREDENTIALS.sub("://", str(failure))
            return _none(f"the stored baseline could not be fetched: {cause}")
        return _pick(scratch.git, baselines.uses(scratch.git, base), base)


def _pick(git: Git, uses: dict[str, str], base: str) -> _Baseline:
    from evidence_ladder.store.baselines import read_entry

    if len(uses) > 1 and UNNAMED_USE not in uses:
        return _none(f"the base has a stored baseline for each of {', '.join(sorted(uses))}")
    ref = uses.get(UNNAMED_USE) or next(iter(uses.values()), None)
    return read_entry(git, ref, base)[0] if ref else None, ()


def _remote_url(git: Git, base: str) -> str | None:
    """That of the remote which the base names, as in `upstream/main`, or else of the usual one."""
    names = (git.ask("remote") or "").split()
    name = next(
        (name for name in (base.partition("/")[0], "origin", *names) if name in names), None
    )
    url = name and git.ask("remote", "get-url", "--", name)
    if url and ":" not in url:  # a folder, perhaps relative to the clone
        return os.path.join(git.ask("rev-parse", "--show-toplevel") or git.folder, url)
    return url


def _none(reason: str) -> _Baseline:
    return None, (COVERAGE_DROP.not_checked(reason),)
