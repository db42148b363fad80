"""Finding the test and coverage reports that were written before the code was last edited."""

import math
from collections.abc import Iterator, Mapping

from evidence_ladder.collect.report_files import ReportFiles
from evidence_ladder.languages.kinds import is_source
from evidence_ladder.model.laws import Law, Severity
from evidence_ladder.model.links import Status
from evidence_ladder.repo.git import Git
from evidence_ladder.repo.times import SLACK_SECONDS, Outdated, file_times
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.rules.facts import Facts


def outdated_reports(disk: WorkTree, git: Git, files: ReportFiles, facts: Facts) -> list[Outdated]:
    """Find each S0 or S1 law whose code was edited after its reports were written.

    If there is none, find a report that is older than any code, linked test or changed source.
    """
    reports = file_times(disk, [*files.junit, *files.coverage])
    sources = file_times(disk, _relevant_sources(facts))
    oldest = min(reports, key=reports.__getitem__, default="")
    newer = _newer_than(reports.get(oldest, math.inf), sources)
    if not newer:
        return []
    from evidence_ladder.collect.reflog import History

    # In a fresh checkout every file is newer than the reports that an earlier job wrote.
    all_times = sources | file_times(disk, [facts.manifest.path])
    history = History(git, facts.change)
    is_all_newer = len(_newer_than(reports[oldest], all_times)) == len(all_times)
    if is_all_newer and not history.reaches(reports[oldest]):
        return []
    outdated = []
    for law, report in _oldest_report_of_each_law(facts, files, reports):
        code = {path: sources[path] for path in facts.code[law.id].files if path in sources}
        suspects = _newer_than(reports[report], code)
        if edited := history.edited_since(reports[report], suspects, disk):
            outdated.append(Outdated(report, edited, law.id))
    return outdated or [Outdated(oldest, newer)]


def _relevant_sources(facts: Facts) -> set[str]:
    paths = {path for code in facts.code.values() for path in code.files}
    for tests in facts.links.by_law.values():
        paths.update(test.place.file for test in tests if test.place)
    if facts.change:
        paths.update(filter(is_source, facts.change.files))
    return paths


def _newer_than(time: float, files: Mapping[str, float]) -> list[str]:
    return sorted(path for path, written in files.items() if written > time + SLACK_SECONDS)


def _oldest_report_of_each_law(
    facts: Facts, files: ReportFiles, times: Mapping[str, float]
) -> Iterator[tuple[Law, str]]:
    """Find the oldest report that each S0 or S1 law depends on.

    In a monorepo, the old report of a package that was not edited is still good.
    """
    latest_run = {}
    for report in sorted(facts.reports, key=lambda report: times.get(report.path, 0)):
        for result in report.results:
            latest_run[result.classname, result.name] = report.path
    coverage = [path for path in files.coverage if path in times]
    latest_coverage = max(coverage, key=times.__getitem__, default=None)
    for law in facts.manifest.laws:
        if law.severity not in (Severity.S0, Severity.S1):
            continue
        passed = [test for test in facts.links.by_law[law.id] if test.status is Status.MET]
        used = [latest_run.get((test.classname, test.name)) for test in passed]
        if law.bar.coverage:
            used.append(latest_coverage)
        if found := [path for path in used if path and path in times]:
            yield law, min(found, key=times.__getitem__)
