"""The reports that `run` leaves for `check`.

Each suite has a folder of its own, and each shard a file, so the shards of a matrix unite by
being downloaded into one place:

    .evidence-ladder/runs/suite-NAME/run.json, junit.xml, ...
    .evidence-ladder/runs/shard-1-of-3.json
"""

import contextlib
import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple, TypeVar

from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.laws import Level, Manifest, Suite
from evidence_ladder.model.place import Place
from evidence_ladder.model.records import asdict
from evidence_ladder.model.runs import Shard
from evidence_ladder.model.words import code, some
from evidence_ladder.repo.files import STATE_FOLDER, state_folder, write_atomically
from evidence_ladder.repo.freshness import Freshness, Sources
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.store.json import as_json, locked, read_json
from evidence_ladder.store.json_text import dumps

RUNS = f"{STATE_FOLDER}/runs"
OUTPUT = "output.log"  # in a suite's folder

_RECORD = "run.json"
_SHARD = r"shard-(\d{1,9})-of-(\d{1,9})\.json"
_UNFINISHED = "Its run was interrupted, or has not finished."
_RUN_AGAIN = "Run `evidence-ladder run` again."


class StoredReports(NamedTuple):
    """Paths are relative to the root."""

    junit: tuple[tuple[str, Level | None], ...]
    coverage: tuple[str, ...]
    directories: Mapping[str, str] = {}  # for each report, where its suite ran


class SuiteRecord(Sources, frozen=True, kw_only=True):
    """The file run.json: what a suite left, and the sources before it ran."""

    version: Literal[1] = 1
    definition: str
    junit: tuple[str, ...]  # paths from the suite's folder
    coverage: tuple[str, ...]
    error: str | None = None  # why there is no report that can be used


class ShardRecord(Sources, frozen=True, kw_only=True):
    """The file shard-N-of-M.json: the suites of a shard, and the sources before they ran."""

    version: Literal[1] = 1
    suites: tuple[str, ...]


_Stored = TypeVar("_Stored", SuiteRecord, ShardRecord)


def suite_record(
    suite: Suite,
    sources: Sources,
    junit: Sequence[str] = (),
    coverage: Sequence[str] = (),
    error: str | None = None,
) -> SuiteRecord:
    return SuiteRecord(
        **asdict(sources),
        definition=_definition(suite),
        junit=tuple(junit),
        coverage=tuple(coverage),
        error=error,
    )


def suite_folder(name: str) -> str:
    """The prefix keeps a suite called `integration` from setting its report's level."""
    safe = re.sub(r"[^a-z0-9_-]", "_", name)[:80]
    if safe != name:
        import hashlib

        safe += "-" + hashlib.sha256(ascii(name).encode()).hexdigest()[:8]
    return f"{RUNS}/suite-{safe}"


@contextlib.contextmanager
def draft_folder(tree: WorkTree) -> Iterator[str]:
    """An empty folder for a suite's reports, which another run at the same time does not share."""
    import shutil

    folder = os.path.join(state_folder(tree.root), "drafts", os.urandom(6).hex())
    os.makedirs(folder)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def keep(tree: WorkTree, draft: str, suite: Suite, record: SuiteRecord) -> None:
    """Put a draft folder in the place of whatever the suite left before."""
    import shutil

    write_atomically(os.path.join(draft, _RECORD), dumps(as_json(record)))
    folder = tree.absolute(suite_folder(suite.name))
    with locked(tree.absolute(RUNS)):
        if os.path.lexists(folder):
            shutil.rmtree(folder)
        os.rename(draft, folder)


def withdraw(tree: WorkTree, suite: Suite, sources: Sources) -> None:
    """Before a suite runs, so that no earlier report can pass in the place of one cut short."""
    with draft_folder(tree) as draft:
        keep(tree, draft, suite, suite_record(suite, sources, error=_UNFINISHED))


def write_shard(
    tree: WorkTree, shard: Shard | None, suites: Sequence[Suite], sources: Sources
) -> None:
    """Note which suites fell to this shard, and forget any other way of splitting them."""
    with locked(tree.absolute(RUNS)):
        for other, path in _shards(tree).items():
            if shard is None or other.of != shard.of:
                os.unlink(tree.absolute(path))
    if shard:
        record = ShardRecord(**asdict(sources), suites=tuple(suite.name for suite in suites))
        path = f"{RUNS}/shard-{shard.number}-of-{shard.of}.json"
        write_atomically(tree.absolute(path), dumps(as_json(record)))


def stored_at(tree: WorkTree) -> float | None:
    """When `run` last left anything. Never raises."""
    times = []
    for name in _entries(tree):
        path = tree.absolute(f"{RUNS}/{name}")
        try:
            times.append(os.stat(path if name.endswith(".json") else f"{path}/{_RECORD}").st_mtime)
        except OSError:
            continue
    return max(times, default=None)


def stored_reports(
    tree: WorkTree, manifest: Manifest, freshness: Freshness | None = None
) -> StoredReports | None:
    """Raises UnusableInput unless every suite left a report on the sources as they are now."""
    if stored_at(tree) is None or not manifest.suites:
        return None
    freshness = freshness or Freshness(tree, manifest)
    _require_every_shard(tree, freshness)
    _require_every_suite(tree, manifest)
    junit: list[tuple[str, Level | None]] = []
    coverage, directories = [], {}
    for suite in manifest.suites:
        folder, record = suite_folder(suite.name), _fresh_record(tree, suite, freshness)
        junit += [(f"{folder}/{name}", suite.level) for name in record.junit]
        coverage += [f"{folder}/{name}" for name in record.coverage]
        for name in (*record.junit, *record.coverage):
            directories[f"{folder}/{name}"] = suite.directory
    return StoredReports(tuple(junit), tuple(coverage), directories)


def _definition(suite: Suite) -> str:
    """Return all that decides which tests run, and how."""
    parts = (suite.paths, suite.directory, suite.args, suite.typecheck, suite.system, suite.suite)
    return json.dumps([suite.runner, suite.run, *parts])


def _entries(tree: WorkTree) -> list[str]:
    try:
        return sorted(os.listdir(tree.absolute(RUNS)))
    except OSError:
        return []


def _shards(tree: WorkTree) -> dict[Shard, str]:
    found = filter(None, (re.fullmatch(_SHARD, name) for name in _entries(tree)))
    return {Shard(int(name[1]), int(name[2])): f"{RUNS}/{name[0]}" for name in found}


def _load(tree: WorkTree, path: str, shape: type[_Stored]) -> _Stored:
    return read_json(tree.absolute(path), path, shape, _RUN_AGAIN, newest=1)


def _require_every_shard(tree: WorkTree, freshness: Freshness) -> None:
    documents = {shard: _load(tree, path, ShardRecord) for shard, path in _shards(tree).items()}
    fresh = [shard for shard in documents if freshness.accepts(documents[shard])]
    for total in {shard.of for shard in fresh}:
        for number in range(1, total + 1):
            shard = Shard(number, total)
            if shard not in fresh:
                state = "ran on different code" if shard in documents else "is missing"
                raise UnusableInput(
                    f"Shard {shard} {state}.",
                    f"Run `evidence-ladder run --shard {shard}`, or download its reports "
                    f"into {code(RUNS)}.",
                )
    _require_each_suite_once({shard: documents[shard] for shard in fresh})


def _require_each_suite_once(shards: Mapping[Shard, ShardRecord]) -> None:
    owners: dict[str, Shard] = {}
    for shard, record in shards.items():
        for name in record.suites:
            if owners.setdefault(name, shard) != shard:
                raise UnusableInput(
                    f"Shards {owners[name]} and {shard} both ran suite {code(name)}, so the "
                    "reports of one overwrote those of the other.",
                    "Give every shard the same timing history, and run them all again.",
                )


def _require_every_suite(tree: WorkTree, manifest: Manifest) -> None:
    missing = [
        suite for suite in manifest.suites if not tree.has(f"{suite_folder(suite.name)}/{_RECORD}")
    ]
    if missing:
        sharded = "Give every shard the same timing history, and run them all again."
        raise UnusableInput(
            f"{code(RUNS)} has no report of suite {some([code(suite.name) for suite in missing])}.",
            sharded if _shards(tree) else "Run every suite: `evidence-ladder run`.",
            missing[0].place,
        )


def _fresh_record(tree: WorkTree, suite: Suite, freshness: Freshness) -> SuiteRecord:
    path = f"{suite_folder(suite.name)}/{_RECORD}"
    record = _load(tree, path, SuiteRecord)
    for report in (*record.junit, *record.coverage):
        if not {"", ".."}.isdisjoint(report.split("/")):
            message = f"{path}: {code(report)} must be a path inside the suite's folder."
            raise UnusableInput(message, _RUN_AGAIN, Place(path))
    name = code(suite.name)
    if not freshness.accepts(record):
        problem = "are stale: the sources have changed since it ran."
    elif record.definition != _definition(suite):
        problem = "are stale: its definition has changed since it ran."
    elif record.error or not record.junit:
        raise UnusableInput(
            f"Suite {name} wrote no usable report. {record.error or ''}".rstrip(),
            "Fix the suite, and run `evidence-ladder run` again.",
            suite.place,
        )
    else:
        return record
    raise UnusableInput(f"The reports of suite {name} {problem}", _RUN_AGAIN, suite.place)
