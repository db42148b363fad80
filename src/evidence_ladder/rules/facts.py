"""All that the rules are told."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import TYPE_CHECKING, NamedTuple

from evidence_ladder.model.amendments import Amendments
from evidence_ladder.model.coverage import Coverage
from evidence_ladder.model.findings import NotChecked
from evidence_ladder.model.law_code import LawCode
from evidence_ladder.model.laws import Level, Manifest
from evidence_ladder.model.links import Links
from evidence_ladder.model.place import Place
from evidence_ladder.model.results import JUnitReport
from evidence_ladder.model.test_changes import TestChanges
from evidence_ladder.model.verdict import LawResult, ProofKind, Verdict

if TYPE_CHECKING:
    from evidence_ladder.model.change import Change
    from evidence_ladder.model.fitted_code import Fitting
    from evidence_ladder.model.proofs import ProofFile
    from evidence_ladder.repo.times import Outdated
    from evidence_ladder.rules.measure import Measure


class Facts(NamedTuple):
    today: date
    manifest: Manifest
    paths: Sequence[str]  # every file of the project, sorted
    reports: Sequence[JUnitReport]
    links: Links
    coverage: Coverage | None
    code: Mapping[str, LawCode]  # by law
    signals: Mapping[str, Place]  # where each `telemetry` name was found, if it was
    commit: str | None = None
    message: str = ""  # of that commit
    change: "Change | None" = None
    baseline: Verdict | None = None
    not_checked: tuple[NotChecked, ...] = ()
    report_levels: frozenset[Level | None] = frozenset({None})  # those stated on the reports
    outdated: "Sequence[Outdated]" = ()
    proofs: Mapping[ProofKind, "ProofFile"] = {}  # empty where none is stored or required
    test_changes: TestChanges = TestChanges()
    fitted: Mapping[str, Sequence["Fitting"]] = {}  # by law
    run_broke_off: bool = False  # tests failed, and the run then wrote no coverage
    only_new: bool = False
    affected: bool = False
    coverage_reports: Sequence[str] = ()  # their paths
    amendments: Amendments | None = None


class Ladder(NamedTuple):
    """How each law stands, worked out once from the facts for all rules."""

    laws: Mapping[str, LawResult]  # by id, the gravest first
    measures: Mapping[str, "Measure"]  # the coverage of each law's code
    missed: Mapping[str, int]  # lines and branches not covered, for each file that has some
