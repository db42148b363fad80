"""What Maven and Gradle share."""

import glob
import os
import re
import shutil
from collections.abc import Sequence
from xml.etree import ElementTree

from evidence_ladder.model.cycle import FailureKind
from evidence_ladder.model.tree import Tree
from evidence_ladder.runners.job import Job, Pick, Ran
from evidence_ladder.runners.process import Finished
from evidence_ladder.runners.runner import ACTUAL, EXPECTED, Toolchain, Wording, version_file

ENDINGS = ("java", "kt", "scala", "groovy")

_TEST_FILE = re.compile(
    r"(?:^|/)src/(?:test|it|\w+Test)/(?:.*/)?(?:(?:Test|IT)[A-Z]\w*|\w*(?:Tests?|TestCase|IT|ITCase|Spec))"
    r"\.\w+$"
)
_RELEASE = re.compile(
    r"(?:<(?:maven\.compiler\.(?:release|source|target)|java\.version|release)>\s*"
    r"|JavaLanguageVersion\.of\(|jvmToolchain\(|JavaVersion\.VERSION_)(\d\d)\b"
)
_USUAL_RELEASE = 21
_COMPILER = r"^(?:\[ERROR\] \S.*\.java:\[\d+,\d+\] (?:error: )?|\S.*\.java:\d+: error: )"
WORDING = Wording(
    signs=(
        (FailureKind.ASSERTION, r"^(?:[\w.]+\.)?(?:Assertion\w*Error|ComparisonFailure)\b"),
        (FailureKind.IMPORT_ERROR, rf"{_COMPILER}package \S+ does not exist"),
        (FailureKind.NOT_DEFINED, r"^(?:\[ERROR\])? +symbol: +\w+ (?P<name>[\w$]+)"),
        (FailureKind.NOT_DEFINED, rf"{_COMPILER}cannot find symbol"),
        (FailureKind.NO_VALUE, r"^java\.lang\.NullPointerException"),
        (FailureKind.TIMEOUT, r"^[\w.]+\.(?:Timeout|TestTimedOut)Exception"),
        (FailureKind.SYNTAX_ERROR, rf"{_COMPILER}(?:.* expected$|illegal start|reached end of)"),
        (FailureKind.TYPE_ERROR, _COMPILER),
    ),
    comparisons=(
        rf"expected: ?<{EXPECTED}> but was: ?<{ACTUAL}>$",
        rf"^expected: {EXPECTED}\n *but was: {ACTUAL}$",  # AssertJ
    ),
    misfit=rf"{_COMPILER}|^(?:\[ERROR\])? +symbol: ",
    no_report=r"COMPILATION ERROR|Compilation failed",
)


def collects(path: str) -> bool:
    return bool(_TEST_FILE.search(path))


def toolchain(tree: Tree, folder: str, build: str) -> Toolchain:
    """Return the JDK that a file pins, else the newest that the text of the build asks for."""
    action, distribution = "actions/setup-java@v5", "distribution: temurin"
    if pinned := version_file(tree, folder, ".java-version"):
        return Toolchain(action, (distribution,), ("java-version-file", pinned))
    release = max(map(int, _RELEASE.findall(build)), default=_USUAL_RELEASE)
    return Toolchain(action, (distribution, f"java-version: {release}"))


def picks_by_file(job: Job) -> list[Pick]:
    """Return the job's picks, with each folder replaced by its files of tests."""
    return [
        pick._replace(file=file)
        for pick in job.picks()
        for file in job.tree.paths
        if file == pick.file or (file.startswith(f"{pick.file}/") and collects(file))
    ]


class Modules:
    """A build's modules. Each writes reports to its own folder, which no flag can move.

    Make this before the run, so that it can tell old reports from new ones.
    """

    def __init__(self, job: Job, builds: Sequence[str], junit: str, coverage: str) -> None:
        self._job, self._junit, self._coverage = job, junit, coverage
        files = (job.tree.absolute(path) for path in job.tree.paths if path.endswith(tuple(builds)))
        self._folders = {
            os.path.dirname(path) for path in files if path.startswith(os.path.join(job.cwd, ""))
        }
        self._before = self._times(junit) | self._times(coverage)

    def files(self, pattern: str) -> list[str]:
        patterns = (f"{glob.escape(folder)}/{pattern}" for folder in self._folders)
        return sorted({path for full in patterns for path in glob.glob(full)})

    def collect(self, finished: Finished) -> Ran:
        """Copy what the run wrote to the job's folder."""
        job = self._job
        for path in self._fresh(self._junit):
            copy = os.path.join(job.junit, os.path.relpath(path, job.cwd))
            os.makedirs(os.path.dirname(copy), exist_ok=True)
            shutil.copyfile(path, copy)
        coverage = self._fresh(self._coverage)
        return Ran(finished, self._joined(coverage) if job.coverage and coverage else None)

    def _times(self, pattern: str) -> dict[str, int]:
        return {path: os.stat(path).st_mtime_ns for path in self.files(pattern)}

    def _fresh(self, pattern: str) -> list[str]:
        return [
            path for path, time in self._times(pattern).items() if self._before.get(path) != time
        ]

    def _joined(self, reports: Sequence[str]) -> str:
        """Write one JaCoCo report, with a group for each module."""
        target = os.path.join(self._job.folder, "jacoco.xml")
        if len(reports) == 1:
            return shutil.copyfile(reports[0], target)
        whole = ElementTree.Element("report", name=self._job.suite.name)
        for path in reports:
            module = os.path.basename(os.path.dirname(path.removesuffix(self._coverage)))
            ElementTree.SubElement(whole, "group", name=module).extend(
                ElementTree.parse(path).iterfind("package")
            )
        ElementTree.ElementTree(whole).write(target, encoding="utf-8")
        return target
