"""`suggest`: which tests run a law's code, and which code its tests run."""

import math
import posixpath
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from evidence_ladder.languages import outline
from evidence_ladder.languages.kinds import Kind, kind_of
from evidence_ladder.languages.naming import bare_name, plain_title
from evidence_ladder.law_code.finder import CodeFinder
from evidence_ladder.linking.merge import TestClass
from evidence_ladder.linking.selectors import fits_pieces
from evidence_ladder.manifest.editing import LawEdit
from evidence_ladder.model.law_code import LawCode
from evidence_ladder.model.laws import FilePattern, Law, Manifest, Selector, Suite
from evidence_ladder.model.links import Links
from evidence_ladder.model.proofs import Suggestion
from evidence_ladder.model.results import Outcome
from evidence_ladder.model.source import ANY_TEXT
from evidence_ladder.model.words import count, some
from evidence_ladder.prove.reach import require_measured
from evidence_ladder.prove.sandbox import Batch, ObservedRun, OnProgress, Sandbox, opened
from evidence_ladder.prove.selection import chosen_laws, link_runs, whole_suites
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.runners.detect import holds, infer_suites, is_test_file
from evidence_ladder.runners.job import Pick
from evidence_ladder.runners.provers import prover_of
from evidence_ladder.runners.provers.prover import LinesByFile, Trace, TracedTest
from evidence_ladder.syntax.assertions import words_of
from evidence_ladder.testcode import read_tests

_Line = tuple[str, int]
_COMMON_SHARE = 1 / 3  # code that more of the tests run is code that everything runs
_FEW_TESTS = 8  # so many are always proposed, whatever their share
_FEW_SELECTORS = 8


class _Test(NamedTuple):
    """A test with all of its parameters."""

    file: str
    steps: tuple[str, ...]


class _LinesRun(NamedTuple):
    """What each test of the project ran."""

    lines: Mapping[_Test, frozenset[_Line]]  # of every test that was reported, also a skipped one
    ids: Mapping[_Test, set[str]]  # of those that passed
    set_up: Mapping[str, frozenset[_Line]]  # by test file, the lines that ran outside its tests
    measured: Collection[_Line]
    while_raising: Mapping[_Test, frozenset[_Line]]  # of those that expect an error of a block


def suggest(
    tree: WorkTree, manifest: Manifest, names: Sequence[str], jobs: int | None, progress: OnProgress
) -> list[Suggestion]:
    """Run every suite once, traced, and rank what that shows for each of the named laws."""
    finder = CodeFinder(tree, None)
    code = {law.id: finder.find(law.files) for law in chosen_laws(manifest, names)}
    watched = {path for own in code.values() for path in own.files}
    files = sorted(watched.union(path for path in tree.paths if kind_of(path) is Kind.CODE))
    with opened(tree, watched, jobs, progress) as sandbox:
        suites = _traceable_suites(manifest, tree, side_by_side=bool(jobs))
        observed = sandbox.each(
            "Tracing the suites", suites, lambda s: _traced(Batch(s), files, sandbox)
        )
        classes, links = link_runs(observed, manifest, tree)
        ids = _reported(classes, tree)
        traces = [trace for run in observed for trace in _traces(run, ids, files, sandbox)]
    ranking = _Ranking(_runs(ids, traces), links, tree)
    return [ranking.of(law, code[law.id]) for law in manifest.laws if law.id in code]


def edits_for(suggestions: Sequence[Suggestion], manifest: Manifest) -> list[LawEdit]:
    """The edits that add what was suggested."""
    places = {law.id: law.place for law in manifest.laws}
    edits = []
    for law, tests, files, *_ in suggestions:
        edits += [LawEdit(law, new=Selector(text, places[law])) for text in tests]
        for glob, _, symbol in (entry.partition("::") for entry in files):
            edits.append(LawEdit(law, new=FilePattern(glob, places[law], symbol or None)))
    return edits


def _traceable_suites(manifest: Manifest, tree: WorkTree, side_by_side: bool) -> list[Suite]:
    """The suites, with those that the test files imply in place of any `run` command."""
    suites = whole_suites(manifest, tree, side_by_side)
    named = [suite for suite in suites if suite.runner]
    taken = {(suite.runner, suite.directory) for suite in named}
    implied = infer_suites(tree) if len(named) < len(suites) else ()
    return named + [suite for suite in implied if (suite.runner, suite.directory) not in taken]


def _traced(batch: Batch, files: Sequence[str], sandbox: Sandbox) -> ObservedRun:
    run = sandbox.observe(batch, files if prover_of(batch.suite).tells_tests_apart else ())
    require_measured(run)
    return run


def _traces(
    run: ObservedRun, tests: Collection[_Test], files: Sequence[str], sandbox: Sandbox
) -> list[Trace]:
    """A suite's trace; where that cannot tell its tests apart, one for each of them."""
    suite = run.job.suite
    if run.trace or not prover_of(suite).can_trace:
        return [run.trace] if run.trace else []
    own = (test for test in tests if holds(suite, test.file) and len(test.steps) == 1)
    alone = [Batch(suite, (Pick(test.file, name=test.steps[0]),)) for test in own]
    runs = sandbox.each("Tracing each test", alone, lambda batch: sandbox.observe(batch, files))
    return [run.trace for run in runs if run.trace]


def _reported(classes: Sequence[TestClass], tree: WorkTree) -> dict[_Test, set[str]]:
    """Each test of the reports, with the ids of its rows that passed."""
    ids: dict[_Test, set[str]] = {}
    for tests in classes:
        address = tests.address
        for name, test in tests.tests.items():
            steps = address.steps(name if address.joint else bare_name(name))
            if address.joint == " ":
                steps = _split_title(name.strip(), _steps_in(tree, tests.file))
            own = ids.setdefault(_Test(_file_of(tests.file, steps, tree), steps), set())
            if test.outcome is Outcome.PASSED:
                own.add(test.id)
    return ids


@cache
def _steps_in(tree: WorkTree, path: str) -> list[tuple[str, ...]]:
    """The scopes and the name of each test that a file defines."""
    tests = read_tests(path, tree.read(path)).tests if tree.has(path) else ()
    return [test.steps for test in tests]


def _split_title(title: str, defined: Sequence[tuple[str, ...]]) -> tuple[str, ...]:
    """The scopes and the name in a title that a reporter joined with spaces."""
    around = (steps[:-1] for steps in defined if title.startswith(" ".join(steps[:-1]) + " "))
    scopes = max(around, key=len, default=())
    return (*scopes, title.removeprefix(" ".join(scopes)).strip())


def _file_of(reported: str, steps: tuple[str, ...], tree: WorkTree) -> str:
    """The file that defines a test, where the report names only its package's folder."""
    files = _test_files_in(tree, reported) if reported.endswith("/") else ()
    return next((path for path in files if steps[:1] in _steps_in(tree, path)), reported)


@cache
def _test_files_in(tree: WorkTree, folder: str) -> list[str]:
    inside = (path for path in tree.paths if (posixpath.dirname(path) or ".") + "/" == folder)
    return list(filter(is_test_file, inside))


def _runs(ids: Mapping[_Test, set[str]], traces: Sequence[Trace]) -> _LinesRun:
    by_title = _by_title(trace.by_test for trace in traces)
    raising = _by_title(trace.while_raising for trace in traces)
    titles = {test: (test.file, plain_title(*test.steps)) for test in ids}
    return _LinesRun(
        {test: frozenset(by_title.get(title, ())) for test, title in titles.items()},
        {test: own for test, own in ids.items() if own},
        {file: frozenset(lines) for (file, title), lines in by_title.items() if not title},
        {(path, n) for trace in traces for path, lines in trace.callable.items() for n in lines},
        {test: frozenset(raising[title]) for test, title in titles.items() if title in raising},
    )


def _by_title(
    traces: Iterable[Mapping[TracedTest, LinesByFile]],
) -> dict[tuple[str, str], set[_Line]]:
    by_title: dict[tuple[str, str], set[_Line]] = {}
    for trace in traces:
        for test, files in trace.items():
            lines = by_title.setdefault((test.file, plain_title(test.title)), set())
            lines.update((path, line) for path in files for line in files[path])
    return by_title


class _Ranking:
    def __init__(self, runs: _LinesRun, links: Links, tree: WorkTree) -> None:
        self._runs, self._links, self._tree = runs, links, tree
        self._lines = {test: runs.lines[test] for test in runs.ids}
        self._runners = Counter(line for lines in self._lines.values() for line in lines)
        # A line tells the more about a test, the fewer others run it.
        self._weight = {
            line: math.log(1 + len(self._lines) / n) for line, n in self._runners.items()
        }
        self._symbols = cache(lambda path: outline(path, tree.read(path)).symbols)

    def of(self, law: Law, code: LawCode) -> Suggestion:
        own = {line for line in self._runs.measured if code.holds(*line)}
        linked, reaching = self._linked_to(law), self._reaching(own)
        too_many = f"{count(len(reaching), 'test')} run its code, so only the most specific count."
        chosen, note = reaching, None
        if len(reaching) > max(_FEW_TESTS, _COMMON_SHARE * len(self._lines)):
            chosen = self._most_specific(reaching, linked, own, code)
            note = too_many
        elif law.files and not own:
            note = "Its `files` hold no function that pytest, Vitest, Jest or Go could trace."
        elif not reaching and not linked:
            note = self._why_no_test(own)
        off_target = self._off_target(linked, own) if own else []
        new = [test for test in chosen if test not in linked]
        selectors = self._selectors(new, {*chosen, *linked})
        if len(selectors) > _FEW_SELECTORS:
            selectors = self._selectors(new, {*reaching, *linked})
        if len(selectors) > _FEW_SELECTORS:
            selectors = self._best(selectors, linked, own)
            note = too_many
        return Suggestion(
            law.id,
            tuple(selectors),
            self._entries(linked, own, is_first=not law.files),
            tuple("::".join((test.file, *test.steps)) for test in off_target),
            note,
        )

    def _best(
        self, selectors: Mapping[str, Sequence[_Test]], linked: Sequence[_Test], own: set[_Line]
    ) -> dict[str, Sequence[_Test]]:
        """Keep a few selectors: first those that add a level, an expected error or more lines."""

        def gives(tests: Iterable[_Test]) -> set[object]:
            found = set[object]()
            for test in tests:
                found.update(own & self._lines[test], [test.file.rpartition("/")[0]])
                found.update(
                    (line,) for line in own.intersection(self._runs.while_raising.get(test, ()))
                )
            return found

        left = {text: gives(tests) - gives(linked) for text, tests in selectors.items()}
        best: dict[str, Sequence[_Test]] = {}
        while any(left.values()) and len(best) < _FEW_SELECTORS:
            text = max(left, key=lambda text: (len(left[text]), len(selectors[text])))
            best[text], gained = selectors[text], left.pop(text)
            left = {other: rest - gained for other, rest in left.items()}
        return best

    def _off_target(self, tests: list[_Test], own: set[_Line]) -> list[_Test]:
        """Pick the tests that run none of these lines, even in their file's set-up."""
        return [
            test
            for test in tests
            if own.isdisjoint(self._lines[test] | self._runs.set_up.get(test.file, frozenset()))
        ]

    def _why_no_test(self, own: set[_Line]) -> str:
        if set_up := self._set_up_by(own):
            return f"Only the set-up of {some(set_up)} runs its code: link the tests that check it."
        return "No test that passes runs its code." if own else "Give it `files`, or a test."

    def _set_up_by(self, own: set[_Line]) -> list[str]:
        return [file for file, lines in self._runs.set_up.items() if file and own & lines]

    def _focus(self, test: _Test, own: Collection[_Line]) -> float:
        """The share of what a test runs that is the law's code."""
        lines = self._lines[test]
        mine = math.fsum(self._weight[line] for line in lines if line in own)
        return mine / math.fsum(self._weight[line] for line in lines)

    def _linked_to(self, law: Law) -> list[_Test]:
        linked_ids = {test.id for test in self._links.by_law[law.id]}
        return [test for test, ids in self._runs.ids.items() if ids & linked_ids]

    def _reaching(self, own: set[_Line]) -> list[_Test]:
        """List the tests that run some of these lines, the most focused first."""
        reaching = []
        for test, lines in self._lines.items():
            # A test that expects an error must run the code where it expects it.
            if not own.isdisjoint(self._runs.while_raising.get(test, lines)):
                reaching.append(test)
        return sorted(reaching, key=lambda test: (-self._focus(test, own), test))

    def _most_specific(
        self, reaching: Sequence[_Test], linked: Sequence[_Test], own: set[_Line], code: LawCode
    ) -> list[_Test]:
        """Pick the first few, those named for the code, and the best of each folder and line."""
        chosen = {*linked, *self._named_for(code, reaching)}
        best = self._focus(reaching[0], own)
        chosen.update(test for test in reaching[:_FEW_TESTS] if self._focus(test, own) > best / 2)
        by_folder: dict[str, list[_Test]] = {}  # folders give tests their levels
        for test in reaching:
            by_folder.setdefault(test.file.rpartition("/")[0], []).append(test)
        for inside in by_folder.values():
            if chosen.isdisjoint(inside):
                chosen.add(inside[0])
        left = own.difference(*(self._lines[test] for test in chosen))
        chosen.update(self._fewest_that_run(left, reaching))
        return [test for test in reaching if test in chosen]

    def _named_for(self, code: LawCode, tests: Sequence[_Test]) -> list[_Test]:
        """Find the tests whose names have the words of a function's, unless they are too many."""
        names = [words for words in map(_words, self._names_of(code)) if words]
        named = []
        for test in tests:
            words = _words(f"{test.file.rpartition('/')[2]} {test.steps}")
            if any(name <= words for name in names):
                named.append(test)
        most = max(_FEW_TESTS, int(_COMMON_SHARE * len(self._lines)))
        return named if len(named) <= most else []

    def _fewest_that_run(self, lines: set[_Line], tests: Sequence[_Test]) -> Iterator[_Test]:
        """Yield the test that runs most of the lines that are left, until none runs any."""
        while gains := {test: n for test in tests if (n := len(lines & self._lines[test]))}:
            widest = max(gains, key=gains.__getitem__)
            yield widest
            lines = lines - self._lines[widest]

    def _names_of(self, code: LawCode) -> Iterator[str]:
        """The names of a law's whole files, and of its symbols in the others."""
        for path, lines in code.files.items():
            if lines is None:
                yield path.rpartition("/")[2].partition(".")[0]
            if not lines:
                continue
            for name, spans in self._symbols(path).items():
                if all(code.holds(path, span[0]) and code.holds(path, span[-1]) for span in spans):
                    yield name.rpartition(".")[2]

    def _selectors(
        self, new: Sequence[_Test], allowed: Collection[_Test]
    ) -> Mapping[str, Sequence[_Test]]:
        """For each new test, the widest of its file, its scopes and itself that picks no other."""
        others = [test for test in self._runs.lines if test not in allowed]
        # A subtest is a part of its test.
        barred = {
            (test.file, *test.steps[:depth])
            for test in others
            if _Test(test.file, test.steps[:1]) not in allowed
            for depth in range(len(test.steps))
        }
        barred -= {scope for file in {test.file for test in new} for scope in self._tables(file)}
        selectors: dict[str, list[_Test]] = {}
        for test in new:
            ways = [(test.file, *test.steps[:depth]) for depth in range(len(test.steps) + 1)]
            widest = next(way for way in ways if way not in barred or way == ways[-1])
            selectors.setdefault("::".join(self._with_all_rows(widest, others)), []).append(test)
        return selectors

    def _with_all_rows(self, way: tuple[str, ...], others: Sequence[_Test]) -> tuple[str, ...]:
        """A row's selector as that of its table, `fee * is *`, if this picks none of `others`."""
        file, scopes, depth = way[0], way[1:-1], len(way) - 2
        if not way[1:]:
            return way
        for steps in _steps_in(self._tree, file):
            pieces = steps[-1].split(ANY_TEXT)
            if steps[:-1] == scopes and pieces[1:] and any(pieces) and fits_pieces(pieces, way[-1]):
                near = (t.steps[depth:] for t in others if t.file == file)
                if not any(fits_pieces(pieces, name) for names in near for name in names):
                    return (file, *scopes, "*".join(pieces))
        return way

    def _tables(self, file: str) -> Iterator[tuple[str, ...]]:
        """The scopes that hold only the rows of one test, which are linked as one."""
        defined = _steps_in(self._tree, file)
        for *scopes, name in defined:
            alone = sum(list(steps[: len(scopes)]) == scopes for steps in defined) == 1
            if ANY_TEXT in name and alone:
                yield (file, *scopes)

    def _entries(self, linked: Sequence[_Test], own: set[_Line], is_first: bool) -> tuple[str, ...]:
        """Entries for code that only a law's tests run; for its first, also mostly they."""
        by_linked = Counter(line for test in linked for line in self._lines[test])
        shares: dict[tuple[str, str], list[tuple[int, int]]] = {}
        for line in by_linked.keys() - own:
            counts = shares.setdefault((line[0], self._symbol_at(*line)), [])
            counts.append((by_linked[line], self._runners[line]))
        found = {}
        for key, counts in shares.items():
            ours, everyone = max(counts, key=lambda pair: pair[1])  # as at its first line
            found[key] = (ours / everyone, ours)
        least = 0.5 * max((share for share, _ in found.values()), default=1) if is_first else 1
        chosen = sorted(
            (key for key in found if found[key][0] >= least),
            key=lambda key: (-found[key][0], -found[key][1], key),
        )
        return tuple(dict.fromkeys(self._entry(*key, set(chosen)) for key in chosen))

    def _symbol_at(self, path: str, line: int) -> str:
        """The innermost definition around a line that `files` can name."""
        around = (
            name for name, spans in self._symbols(path).items() if any(line in s for s in spans)
        )
        return max(around, key=len, default="")

    def _entry(self, path: str, symbol: str, chosen: set[tuple[str, str]]) -> str:
        """The widest of a symbol's file, its class and itself whose functions are all chosen."""
        every = {self._symbol_at(*line) for line in self._runs.measured if line[0] == path}
        left = {name for name in every if (path, name) not in chosen}
        owner = symbol.partition(".")[0]
        if not left or not symbol:
            return path
        return (
            f"{path}::{symbol if any(name.partition('.')[0] == owner for name in left) else owner}"
        )


def _words(name: str) -> set[str]:
    return set(words_of(name))
