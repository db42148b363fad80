"""The two JSON formats: Istanbul's `coverage-final.json`, and that of `coverage json`."""

import json
from collections.abc import Callable, Iterable
from typing import Any

from evidence_ladder.model.coverage import CoverageReport, FileCoverage, Format, Naming
from evidence_ladder.model.words import code
from evidence_ladder.reports.coverage.rows import (
    Arm,
    BadValue,
    Record,
    Row,
    line_number,
    named_branches,
    record_of,
    targeted_branches,
    was_hit,
)
from evidence_ladder.reports.formats import not_coverage
from evidence_ladder.reports.text import cut_off

_Object = dict[str, Any]


def read_json(pieces: Iterable[str], name: str) -> CoverageReport:
    document = _parsed("".join(pieces), name)
    if isinstance(document.get("meta"), dict) and isinstance(document.get("files"), dict):
        records = _records(document["files"], _python_file, name)
        return CoverageReport(name, Format.COVERAGE_JSON, records)
    files = document.get("coverageMap", document)  # `jest --json` holds it under this key
    if isinstance(files, dict) and (not files or any(map(_is_istanbul, files.values()))):
        return CoverageReport(name, Format.ISTANBUL, _records(files, _istanbul_file, name))
    if "total" in document:
        raise not_coverage(name, "a summary with no lines; Istanbul's `json` reporter has them")
    raise not_coverage(name, "JSON of another kind")


def _parsed(text: str, name: str) -> _Object:
    try:
        document: _Object = json.loads(text)
    except json.JSONDecodeError as error:
        if not text[error.pos :].strip() or error.msg.startswith("Unterminated"):
            raise cut_off(name, error.lineno) from None
        raise BadValue(f"is not valid JSON: {error}").refusal(name, error.lineno) from None
    except (ValueError, RecursionError):
        raise not_coverage(name, "JSON that is nested too deep or has endless numbers") from None
    return document


def _records(files: _Object, read: Callable[[Any], FileCoverage], name: str) -> list[Record]:
    records = []
    for path, entry in files.items():
        try:
            records.append((path.encode("utf-8", "replace").decode(), read(entry)))
        except BadValue as fault:
            raise BadValue(f"{fault}, under {code(path)}").refusal(name, None) from None
        except (LookupError, TypeError, AttributeError, ValueError):
            cause = f"has an entry for {code(path)} that is incomplete or of the wrong shape"
            raise BadValue(cause).refusal(name, None) from None
    return records


def _is_istanbul(entry: object) -> bool:
    return isinstance(entry, dict) and ("statementMap" in entry or "data" in entry)


def _istanbul_file(entry: _Object) -> FileCoverage:
    entry = entry.get("data", entry)  # some versions of Jest serialise the wrapper too
    rows = [
        Row(line_number(place["start"]["line"]), was_hit(entry["s"][key]))
        for key, place in entry["statementMap"].items()
    ]
    arms: list[Arm] = []
    names: set[str] = set()
    for key, branch in entry.get("branchMap", {}).items():
        line = line_number(branch.get("line") or branch["loc"]["start"]["line"])
        # The keys are numbered afresh in each run, so a branch is known by its place.
        place = branch.get("loc") or {"start": {}, "end": {}}
        ends = (place["start"].get("column"), place["end"].get("line"), place["end"].get("column"))
        name = f"{line} {branch.get('type')} {ends}"
        name = f"{name} {key}" if name in names else name
        names.add(name)
        for index, hits in enumerate(entry["b"][key]):
            arms.append(Arm(line, f"{name} {index}", was_hit(hits or 0)))
    return record_of(rows, named_branches(Naming.ISTANBUL, arms))


def _python_file(entry: _Object) -> FileCoverage:
    # coverage.py lists an excluded line as executed if it ran, but does not count it.
    excluded = set(entry.get("excluded_lines", ()))
    executed = [at for at in entry["executed_lines"] if at not in excluded]
    # Older versions do the same with docstrings, and show it only by a smaller count.
    surplus = max(len(executed) - entry.get("summary", {}).get("covered_lines", len(executed)), 0)
    rows = [Row(line_number(at), True) for at in executed[surplus:]]
    rows += [Row(line_number(at), False) for at in entry["missing_lines"]]
    missed: dict[int, list[str]] = {}
    totals: dict[int, int] = {}
    for key in ("executed_branches", "missing_branches"):
        for origin, target in entry.get(key, ()):
            line = line_number(origin)
            totals[line] = totals.get(line, 0) + 1
            if key == "missing_branches":  # named as in its Cobertura, so that the two unite
                missed.setdefault(line, []).append("exit" if target < 0 else str(target))
    if entry.get("summary", {}).get("missing_branches") and not missed:
        raise BadValue("counts missed branches but lists none, as before coverage.py 6.5")
    branches = [targeted_branches(at, total, missed.get(at, [])) for at, total in totals.items()]
    return record_of(rows, branches)
