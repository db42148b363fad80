"""The tests' side of the base, to lay over the change's code: tests, helpers, settings and data."""

import posixpath
import re
from collections.abc import Collection, Iterator
from functools import cached_property

from evidence_ladder.change.selectors import follow_tests
from evidence_ladder.change.support import RUNNER_SETTINGS, edited_commands, support_files
from evidence_ladder.collect.report_files import ReportFiles
from evidence_ladder.collect.tests import link_tests
from evidence_ladder.languages.kinds import Kind, ending, kind_of
from evidence_ladder.languages.production import is_production
from evidence_ladder.model.change import Change
from evidence_ladder.model.law_pairs import earlier_laws
from evidence_ladder.model.laws import Manifest, Suite
from evidence_ladder.model.links import LinkedTest, Links, Status
from evidence_ladder.model.place import Place
from evidence_ladder.model.test_changes import SupportKind, TestChanges
from evidence_ladder.prove.disturbed import Disturbance, Steps, TestsByFile, are_nested, united
from evidence_ladder.prove.inline_tests import with_base_tests
from evidence_ladder.prove.overlay import Overlay
from evidence_ladder.prove.sandbox import Batch, Files
from evidence_ladder.prove.selection import TestPicker
from evidence_ladder.repo.freshness import head_tree
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.runners.detect import holds
from evidence_ladder.runners.job import Pick
from evidence_ladder.runners.node import ENDINGS, config_less_reports, package_settings
from evidence_ladder.runners.provers import prover_of
from evidence_ladder.runners.pytest_settings import CONFIG_FILES, settings_that_matter
from evidence_ladder.runners.runner import text_of
from evidence_ladder.snapshot import Snapshot

_LARGE_FILE_POINTER = b"version https://git-lfs."
_PACKAGE_LISTS = re.compile(
    r"(?:^|/)(?:[^/]*[.-]lock(?:\.\w+)?|(?:requirements|constraints)[^/]*(?:/[^/]*)?\.(?:txt|in)"
    r"|pyproject\.toml|setup\.(?:py|cfg)|Pipfile|package\.json|Gemfile|[^/]*\.gemspec)$"
)
_MAY_ASK_FOR_DOCTESTS = re.compile(
    r"(?:^|/)(?:\.?pytest\.\w+|pyproject\.toml|tox\.ini|setup\.cfg|noxfile\.py|Makefile)$|/workflows/"
)
_VERSION = re.compile(r"\d\.\d")
_OWN_VERSION = re.compile(r"[\s\"]*(?:\w+\.)?version\b")
# What makes tests pass whatever the code does: no assertions, new snapshots, or no run at all.
_DISARMS = re.compile(
    r"python\S* -O|PYTHONOPTIMIZE|\s-(?:u|da)\b|(?i:[\s_-]update)|force-regen|dry-run|--config\b"
)
# A file that settings tell a runner to load.
_LOADED = re.compile(
    r"(?i:setup\w*|environment|runner|processor|serializers|require)\W+((?:[^\[\]\n]|(?<=,)\n)*)"
)
_STARTS_TESTS = re.compile(r"(?:^|/)(?:manage|sitecustomize|runtests)\.py$")
_PATH = re.compile(r"[\w.@/-]+")


class BaseSide:
    """`reported` are the links of the change's own reports, if there are any."""

    def __init__(
        self,
        change: Change,
        manifest: Manifest,
        tree: WorkTree,
        reported: Links | None,
        side_by_side: bool,
    ) -> None:
        self.change, self.head, self.reported = change, tree, reported
        self.manifest = change.base_manifest or manifest
        self.earlier = earlier_laws(change.base_manifest, manifest)
        self.picker = TestPicker(tree, self.manifest.suites, side_by_side)
        self._base, self._new_manifest = change.base_tree, manifest

    @cached_property
    def test_changes(self) -> TestChanges:
        # `red` must know the new tests, also in the change that brings the manifest.
        change = self.change._replace(base_manifest=self.manifest)
        return follow_tests(change, self._new_manifest, self.head, self.reported)[1]

    @cached_property
    def files(self) -> Files:
        """Give the base's version of each file of the tests that differs."""
        change, head = self.change, self.head
        own = {*filter(self.is_helper_or_data, self._support), *self.settings, *self._scripts}
        own.update(path for path in self.whole_base if kind_of(path) is Kind.TEST)
        files = {path: self.whole_base[path] for path in sorted(own & self.whole_base.keys())}
        for path, file in change.files.items():
            if file.old_path and kind_of(path) is Kind.CODE and path not in files:
                new = head.read(path)
                mixed = with_base_tests(path, self._base.read(file.old_path), new)
                if mixed != new and (
                    not path.endswith(".py") or self._runs_doctests(file.old_path)
                ):
                    files[path] = mixed
        return files

    @cached_property
    def whole_base(self) -> Files:
        """Give all that turns a copy of the change into the base."""
        base, change = self._base, self.change
        paths = sorted({*change.files, *change.renamed, *change.deleted, *change.other_files})
        files = {path: base.read(path) if base.has(path) else None for path in paths}
        return {
            path: old
            for path, old in files.items()
            if not (old and old.startswith(_LARGE_FILE_POINTER))
        }

    @cached_property
    def settings(self) -> list[str]:
        """List the files of `files` that tell a runner what to do."""
        own = (path for path in self._edited_settings if not self._is_for_other_tools(path))
        return [path for path in (*own, *self._scripts) if kind_of(path) is not Kind.TEST]

    @cached_property
    def edited_packages(self) -> set[str]:
        """Give the words of each line that changes the version of a package, or adds one."""
        # Where the change is committed, as in CI, the job itself may have added a package.
        committed = head_tree(self.head)
        is_committed = committed and committed.git.commit("HEAD") != self.change.base
        now = committed if committed and is_committed else self.head
        words = set()
        for path in filter(_PACKAGE_LISTS.search, self.whole_base):
            old, new = (text_of(tree, "", path).lower().split("\n") for tree in (self._base, now))
            for line in filter(_VERSION.search, set(old) ^ set(new)):
                if "lock" in path or not _OWN_VERSION.match(line):
                    words.update(re.findall(r"\w+", line))
        return words

    @cached_property
    def has_other_command(self) -> bool:
        """Return True if the change edits a command that runs the tests, or a suite."""
        if any(path.endswith("package.json") for path in self._edited_settings):
            return True
        return self.has_other_suites or bool(edited_commands(self.change, self.head))

    @cached_property
    def has_other_suites(self) -> bool:
        before, after = (
            [suite._replace(place=Place("")) for suite in suites]
            for suites in (self.manifest.suites, self._new_manifest.suites)
        )
        return before != after

    def is_helper_or_data(self, path: str) -> bool:
        return self._support.get(path) in (SupportKind.HELPER, SupportKind.DATA)

    def disturbed(self) -> TestsByFile:
        """Find the base's tests that may pass only because the change edited the tests' side."""
        if self.has_other_command:
            return {**self._disturbance.tests, **dict.fromkeys(self._disturbance.test_files)}
        return self._disturbance.tests

    def is_edited_only_in_tests(self, path: str) -> bool:
        return not self.has_other_command and self._disturbance.is_edited_only_in_tests(path)

    def linked(self, law: str) -> TestsByFile:
        """Find those tests of a law that the change disturbed, skipped or left out of a report."""
        found = []
        for path, steps, is_idle in self._tests_of(law):
            edited = self._disturbance.tests.get(path, ())
            if is_idle or edited is None or any(are_nested(own, steps) for own in edited):
                found.append({path: [steps] if steps else None})
        return united(found)

    def fails_in_the_reports(self, test_id: str) -> bool:
        """Return True if the change's own run shows that failure, which is an error by itself."""
        return any(test.id == test_id for test in self.reported.failed) if self.reported else False

    def command_hides(self, test_id: str, steps: Steps) -> bool:
        """Return True if the change's command disarms all tests, or leaves out this linked one."""
        if self._has_disarmed_command or not (self.has_other_command and self.reported):
            return self._has_disarmed_command
        return any(
            test.status in (Status.NOT_RUN, Status.SKIPPED)
            and (test.id == test_id or test.name in steps[-1:])
            for tests in self.reported.by_law.values()
            for test in tests
        )

    def batches(self, tests: TestsByFile, *, by_name: bool = True) -> list[Batch]:
        """Make one run for each suite. A file that no runner of ours takes is left out."""
        picks: dict[Suite, list[Pick]] = {}
        for path, wanted in sorted(tests.items()):
            if suite := self.suite(path):
                picks.setdefault(suite, []).extend(self._picks(suite, path, wanted, by_name))
        return [Batch(suite, tuple(dict.fromkeys(own))) for suite, own in picks.items() if own]

    def by_suite(self, tests: TestsByFile) -> dict[Suite, TestsByFile]:
        """Group tests by their suite. A file that no runner of ours takes is left out."""
        found: dict[Suite, TestsByFile] = {}
        for path, own in tests.items():
            if suite := self.suite(path):
                found[suite] = {**found.get(suite, {}), path: own}
        return found

    def suite(self, path: str) -> Suite | None:
        """Find the base's suite for a test file. A `run` command comes before a guessed runner."""
        return self.stated_suite(path) or self.picker.suite(path, self.tree)

    def stated_suite(self, path: str) -> Suite | None:
        suites = self.manifest.suites
        stated = [suite for suite in suites if holds(suite, path)]
        stated += [suite for suite in suites if suite.run and not suite.paths]
        return stated[0] if stated else None

    @cached_property
    def head_sources(self) -> Snapshot:
        return Snapshot(self.head)

    @cached_property
    def tree(self) -> Overlay:
        return Overlay(self.head, self.files)

    def _picks(
        self, suite: Suite, path: str, wanted: Collection[Steps] | None, by_name: bool
    ) -> list[Pick]:
        prover, defined = prover_of(suite), self.picker.defined(self.tree, path)
        if prover.compiled_together:  # a file alone would stand for its whole package
            names = wanted if wanted and by_name else [test.steps for test in defined]
            return [Pick(path, name=steps[0]) for steps in sorted(names)] or [Pick(path)]
        if wanted is None or not (by_name and prover.can_trace):
            return [Pick(path)]
        return [prover.pick_defined(path, steps, defined) for steps in sorted(wanted)]

    def _tests_of(self, law: str) -> Iterator[tuple[str, Steps, bool]]:
        """Give each test's file, its steps if known, and whether it was kept from running."""
        if law not in self.earlier:
            return
        for test in self._written.by_law[self.earlier[law].id]:
            if test.place:
                yield test.place.file, self._steps(test, self.tree), self._has_disarmed_command
        is_code_edited = law in self.change.edited_laws
        if not self.reported:
            return
        for test in self.reported.by_law[law]:
            if not test.place or not self._base.has(test.place.file):
                continue
            is_skipped = test.status is Status.SKIPPED and (
                is_code_edited or self.has_other_command
            )
            is_left_out = test.status is Status.NOT_RUN and (
                self.has_other_command or (is_code_edited and bool(self.files))
            )
            steps = self._steps(test, self.head)
            known = {old.steps for old in self.picker.defined(self.tree, test.place.file)}
            if not steps or steps in known:
                yield test.place.file, steps, is_skipped or is_left_out

    def _steps(self, test: LinkedTest, tree: Overlay | WorkTree) -> Steps:
        assert test.place
        defined = self.picker.defined(tree, test.place.file)
        own = [source for source in defined if source.line == test.place.line]
        if len(own) == 1 and own[0].collected:
            return own[0].steps
        parent = (test.name.partition("/")[0],)  # a subtest runs with it
        return parent if any(source.steps == parent for source in defined) else ()

    @cached_property
    def _written(self) -> Links:
        return link_tests((), ReportFiles({}, ()), self.manifest, self.tree)

    @cached_property
    def _disturbance(self) -> Disturbance:
        return Disturbance(
            self.tree, self.head, self.files, self.settings, self.change, self.test_changes
        )

    @cached_property
    def _support(self) -> dict[str, SupportKind]:
        return support_files(self.change, self.head)

    @property
    def _edited_settings(self) -> list[str]:
        return [path for path, kind in self._support.items() if kind is SupportKind.SETTINGS]

    def _is_for_other_tools(self, path: str) -> bool:
        """Return True for a file such as tox.ini, if the runner's part of it is as it was."""
        folder, name = posixpath.split(path)
        if name == "package.json" and not any(suite.run for suite in self.manifest.suites):
            return package_settings(self._base, folder) == package_settings(self.head, folder)
        if name.rpartition(".")[2] in ENDINGS and path not in self._scripts:
            words = config_less_reports(self._base, path)
            return words is not None and words == config_less_reports(self.head, path)
        comes_or_goes = self._base.has(path) != self.head.has(path)
        if name not in CONFIG_FILES or ("pytest" in name and comes_or_goes):
            return False
        old, new = (
            settings_that_matter(name, text_of(tree, "", path)) for tree in (self._base, self.head)
        )
        return old == new

    def _runs_doctests(self, path: str) -> bool:
        """Return True if the examples in a file's docstrings are tests. Most are never run."""
        if any(
            selector.text.startswith(path) for law in self.manifest.laws for selector in law.tests
        ):
            return True
        return self._mentions_doctests

    @cached_property
    def _mentions_doctests(self) -> bool:
        settings = filter(_MAY_ASK_FOR_DOCTESTS.search, self._base.paths)
        return "--doctest-modules" in text_of(self._base, "", *settings, *self.manifest.sources)

    @cached_property
    def _scripts(self) -> list[str]:
        """List the changed files that run the tests: those that a command or settings name."""
        base, found = self._base, set[str]()
        for path in filter(RUNNER_SETTINGS.search, base.paths):
            loaded = " ".join(_LOADED.findall(text_of(base, "", path)))
            found.update(self._named_in(loaded, posixpath.dirname(path)))
        for suite in self.manifest.suites:
            scripts = self._named_in(suite.run or "", suite.directory)
            for script in scripts:
                if ending(script) in ("sh", "bash") or "." not in posixpath.basename(script):
                    called = self._named_in(text_of(base, "", script), suite.directory)
                    scripts += [p for p in called if p not in scripts and not is_production(p)]
            found.update(scripts)
        found.update(path for path in self.whole_base if _STARTS_TESTS.search(path))
        laws_code = {path for code in self.change.guarded_code.values() for path in code.files}
        return sorted(found.intersection(self.whole_base) - laws_code)

    def _named_in(self, text: str, folder: str) -> list[str]:
        words = _PATH.findall(text.replace("<rootDir>", "."))
        paths = {posixpath.normpath(posixpath.join(folder, word)) for word in words}
        return sorted(paths.intersection(self._base.paths))

    @cached_property
    def _has_disarmed_command(self) -> bool:
        packages = (path for path in self._edited_settings if path.endswith("package.json"))
        for path in (*edited_commands(self.change, self.head), *packages):
            old, new = (_DISARMS.findall(text_of(t, "", path)) for t in (self._base, self.head))
            if len(new) > len(old):
                return True
        return False
