"""Reading the history of the laws and their amendments, from git alone.

It follows first parents, so what a branch did is reported once, at the commit that merged it.
"""

import datetime
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from evidence_ladder.manifest import find_manifest, load_manifest
from evidence_ladder.manifest.amendments import is_amendment, read_amendment
from evidence_ladder.manifest.loading import (
    MARKDOWN_ENDINGS,
    USUAL_PATHS,
    YAML_ENDINGS,
    is_includable,
)
from evidence_ladder.model.amendments import AMENDMENTS_FOLDER, amendments_folder
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.law_log import Event, EventKind, LawLog, LoggedCommit
from evidence_ladder.model.laws import Manifest
from evidence_ladder.model.records import replace
from evidence_ladder.model.words import code, one_line
from evidence_ladder.repo.commits import Entry, StoredTree, commit_tree
from evidence_ladder.repo.git import Git, merge_base
from evidence_ladder.rules.law_events import law_events

_LOG = (
    *("log", "--first-parent", "--reverse", "-m", "--root", "--raw", "-z", "--no-abbrev"),
    *("--no-renames", "--no-relative", "--no-show-signature", "--no-notes", "--no-color"),
    *("--encoding=UTF-8", "--format=%H %ct %P%n%an%n%s"),
)
_ABSENT = "000000"
_COMMITS_AT_ONCE = 200  # whose files are fetched by one call of git


class _Commit(NamedTuple):
    logged: LoggedCommit
    parent: str | None
    files: dict[str, Entry | None]  # from the top of the repository; None if it is deleted


def read_log(git: Git, since: str, manifest_path: str | None) -> LawLog:
    prefix = git.prefix
    merge_base(git, since, is_known=False)  # refuses an unknown ref, and a history that is cut off
    head = git.commit("HEAD") or ""
    patterns = [f":(icase)*.{ending}" for ending in (*YAML_ENDINGS, *MARKDOWN_ENDINGS)]
    if manifest_path:
        patterns.append(f":(literal){manifest_path}")
    commits = list(_parse(git.run(*_LOG, f"{git.commit(since)}..{head}", "--", *patterns)))
    logged = []
    if commits:
        history = _History(commit_tree(git, commits[0].parent, prefix), manifest_path)
        for start in range(0, len(commits), _COMMITS_AT_ONCE):
            batch = commits[start : start + _COMMITS_AT_ONCE]
            history.fetch(batch)
            for commit in batch:
                if events := history.advance(commit):
                    logged.append(replace(commit.logged, events=events))
    if not logged:
        # Raises if there is no manifest: a wrong folder must not be told that no law changed.
        load_manifest(commit_tree(git, head, prefix), manifest_path)
    return LawLog(since, head, tuple(logged))


def _parse(output: bytes) -> Iterator[_Commit]:
    """Read each commit's header, then `:MODE MODE OBJECT OBJECT STATUS` and a path, in turns."""
    fields = iter(output.decode("utf-8", "surrogateescape").split("\0"))
    commit = None
    for field in fields:
        field = field.lstrip("\n")
        if field.startswith(":") and commit:
            _, mode, _, name, _ = field.split()
            commit.files[next(fields)] = None if mode == _ABSENT else Entry(mode, name)
        elif field:
            if commit:
                yield commit
            ids, author, subject = field.split("\n", 2)
            name, seconds, *parents = ids.split()
            day = datetime.datetime.fromtimestamp(int(seconds), datetime.UTC).date()
            commit = _Commit(
                LoggedCommit(name, day, author, subject), next(iter(parents), None), {}
            )
    if commit:
        yield commit


class _History:
    """The files that a manifest may be read from, moved forward one commit at a time."""

    def __init__(self, start: StoredTree, manifest_path: str | None) -> None:
        self._git, self._prefix, self._named = start.git, start.prefix, manifest_path
        self._files = {
            path: entry
            for path, entry in start.everything.items()
            if is_includable(path) or path == f"{start.prefix}{manifest_path}"
        }
        self._blobs: dict[str, bytes] = {}
        self._manifest: Manifest | None = None  # the last that could be read
        self._is_broken = False
        self._manifest_events()

    def fetch(self, commits: Sequence[_Commit]) -> None:
        """Fetch what these commits are likely to need, and forget older versions of files."""
        current = {entry.object for entry in self._files.values()}
        self._blobs = {name: data for name, data in self._blobs.items() if name in current}
        wanted = {}
        for commit in commits:
            for path, entry in commit.files.items():
                if entry and (self._is_source(path) or AMENDMENTS_FOLDER in path.split("/")):
                    wanted[entry.object] = entry
        StoredTree(self._git, wanted, "", self._blobs).load(wanted)

    def advance(self, commit: _Commit) -> tuple[Event, ...]:
        amendments, has_manifest = {}, False
        for path, entry in commit.files.items():
            old = self._files.pop(path, None)
            if entry:
                self._files[path] = entry
            if AMENDMENTS_FOLDER in path.split("/"):
                amendments[path.removeprefix(self._prefix)] = old, entry
            elif self._is_source(path) or self._is_broken or (not old and self._may_read(path)):
                has_manifest = True
        events = self._manifest_events() if has_manifest else []
        folder = amendments_folder(self._manifest.path if self._manifest else "")
        for path, (old, entry) in amendments.items():
            if is_amendment(path, folder):
                events.append(self._amendment_event(path, old, entry))
        return tuple(events)

    def _is_source(self, path: str) -> bool:
        sources = self._manifest.sources if self._manifest else ()
        return path.removeprefix(self._prefix) in sources

    def _may_read(self, new_file: str) -> bool:
        """Return True if a new file may be the manifest, or one that an `include` matches."""
        if self._manifest is None or not self._manifest.laws or "include" in self._manifest.places:
            return True
        return new_file.removeprefix(self._prefix).lower() in USUAL_PATHS

    def _manifest_events(self) -> list[Event]:
        tree = StoredTree(self._git, self._files, self._prefix, self._blobs)
        path = self._named or find_manifest(tree)
        try:
            if path and tree.has(path):
                tree.load(self._manifest.sources if self._manifest else ())
                manifest = load_manifest(tree, path)
            else:
                manifest = Manifest(self._manifest.path if self._manifest else "", ())
        except UnusableInput as error:
            was_broken, self._is_broken = self._is_broken, True
            message = f"The manifest cannot be read, so its edits are shown once it can: {error}"
            return [] if was_broken else [Event(EventKind.UNREADABLE, None, message, file=path)]
        earlier, self._manifest, self._is_broken = self._manifest, manifest, False
        return list(law_events(earlier, manifest))

    def _amendment_event(self, path: str, old: Entry | None, new: Entry | None) -> Event:
        entry = new or old
        tree = StoredTree(self._git, {path: entry} if entry else {}, "", self._blobs)
        try:
            amendment = read_amendment(tree, path)
        except UnusableInput as error:
            if new is None:
                message = f"The damaged amendment {code(path)} was deleted."
                return Event(EventKind.AMENDMENT_DELETED, None, message, file=path)
            return Event(EventKind.UNREADABLE, None, str(error), file=path)
        subject = amendment.law or "The gate"
        kind, what = EventKind.AMENDED, f"{subject} was amended"
        if old:
            kind = EventKind.AMENDMENT_EDITED if new else EventKind.AMENDMENT_DELETED
            what = f"The amendment {code(path)} was {'edited' if new else 'deleted'}"
        message = f"{what}. Reason: {one_line(amendment.reason)}"
        items = tuple(item.what for item in amendment.items or amendment.related)
        return Event(kind, amendment.law, message, after=amendment.reason, file=path, items=items)
