"""Finding the file that a reported test was run from."""

import posixpath
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache, partial

from evidence_ladder.languages import language_of
from evidence_ladder.languages.naming import (
    NODE_CLASSNAME,
    USUAL_NAMING,
    Naming,
    SourceFiles,
    without_parameters,
)
from evidence_ladder.languages.table import LANGUAGES
from evidence_ladder.model.results import TestResult
from evidence_ladder.model.text import lenient_text
from evidence_ladder.model.tree import Tree
from evidence_ladder.repo.report_paths import Candidates, PathIndex, normal

_SCRIPT = re.compile(r"(?:(?:/|[A-Za-z]:\\).*|\S+)\.[cm]?[jt]sx?")
_WORD = re.compile(r"\w+")
_CLASSES = re.compile(r"[.$]([A-Z]\w*)")
_SCOPES = re.compile(" [>›] |::")


class Locator:
    """`directories` says, for some reports, in which folder their tests were run."""

    def __init__(
        self, tree: Tree, root: str, paths: Sequence[str], directories: Mapping[str, str]
    ) -> None:
        self._tree, self._directories = tree, directories
        self._searches: dict[str, _NameSearch] = {}
        sources = [path for path in paths if language_of(path)]
        self._names = Counter(path.rpartition("/")[2] for path in sources)
        self._index = PathIndex(sources, root)
        present = set(map(language_of, sources))
        namings = (language.naming for language in LANGUAGES if language in present)
        self._namings = list(dict.fromkeys(namings))
        self._packages = cache(lambda naming: naming.packages(tree, sources))

    def __call__(self, report: str, *results: TestResult) -> str:
        """Find the file of some cases that are surely from the same one.

        Return a package's folder where a report tells no more, and nothing if it is unknown.
        """
        result = results[0]
        if report in self._directories:
            below = report.partition("/junit.xml/")[2]  # a folder of reports keeps their modules
            report = posixpath.join(self._directories[report], below or "report")
        find = partial(self.file, report=report, results=results)
        stated = [language.naming] if (language := language_of(result.file)) else []
        for naming in stated or self._namings:
            if found := naming.locate(
                result, SourceFiles(find, self._index, self._packages(naming))
            ):
                return found
        suites = (result.name,) if stands_for_a_file(result) else result.suite.names
        written = (result.file, result.classname or result.name, *suites)
        return next(filter(None, map(find, written)), "") or _as_written(result)

    def file(self, written: str, report: str, results: Sequence[TestResult] = ()) -> str:
        """Find the one source file that a report's path can be; else return nothing.

        Where several files end with that path, it is the one that defines those tests.
        """
        namesakes = self._names.get(written.replace("\\", "/").rpartition("/")[2])
        if not namesakes:
            return ""
        found = self._index.find(written, report)
        if namesakes > 1 and results and found:
            found = self._defining(normal(written), found, report, results)
        return found[0] if len(found) == 1 else ""

    def _defining(
        self, path: str, found: Candidates, report: str, results: Sequence[TestResult]
    ) -> Candidates:
        """Choose among all the files that end with `path`. `found` is what the path alone gave."""
        rivals = self._index.ending_with(path)
        is_placed_by_the_report = len(found) == 1 and found[0] != path
        if len(rivals) < 2 or is_placed_by_the_report:
            return found
        if path not in self._searches:
            self._searches[path] = _NameSearch(self._tree, rivals)
        defining = self._index.nearest(self._searches[path].defining(results), report)
        if path in defining:
            return (path,)
        return defining or found


class _NameSearch:
    """Files of one name, by the words in them. Searching is much quicker than parsing them all."""

    def __init__(self, tree: Tree, files: Candidates) -> None:
        self._texts = {file: lenient_text(tree.read(file)) for file in files}
        self._files_with: dict[str, set[str]] = {}
        for file, text in self._texts.items():
            for word in set(_WORD.findall(text)):
                self._files_with.setdefault(word, set()).add(file)

    def defining(self, results: Sequence[TestResult]) -> Candidates:
        """Find the files that contain the most of the tests' names."""
        votes: Counter[str] = Counter()
        for name in {_own_name(result.name) for result in results}:
            votes.update(file for file in self._with_words(name) if name in self._texts[file])
        for result in results:  # its groups or its class may tell, where its own name does not
            classes = _CLASSES.findall(result.classname)
            votes.update(self._with_words(" ".join([*classes, without_parameters(result.name)])))
        most = max(votes.values(), default=0)
        return tuple(sorted(file for file, number in votes.items() if number == most))

    def _with_words(self, name: str) -> set[str]:
        having = [self._files_with.get(word, set()) for word in _WORD.findall(name)]
        return set.intersection(*sorted(having, key=len)) if having else set()


def _own_name(name: str) -> str:
    """Remove the enclosing scopes and the parameters from a test's name."""
    return _SCOPES.split(without_parameters(name))[-1]


@cache
def naming_of(file: str) -> Naming:
    """Say how the tests are named of a file, or of the folder that stands in for one."""
    if language := language_of(file):
        return language.naming
    if file:
        for language in LANGUAGES:
            if language.naming.may_hold(file, "", ""):
                return language.naming
    return USUAL_NAMING


def stands_for_a_file(result: TestResult) -> bool:
    """`node --test` reports a file in which no test finished as one case, named for the file."""
    return result.classname == NODE_CLASSNAME and bool(_SCRIPT.fullmatch(result.name))


def _as_written(result: TestResult) -> str:
    """A file that the project does not hold still tells two tests apart."""
    if not result.file:
        is_path = _SCRIPT.fullmatch(result.classname) and result.classname != result.name
        return normal(result.classname) if is_path else ""
    # Older pytest names the file beside a class that says as much.
    module = normal(result.file).removesuffix(".py").replace("/", ".")
    says_no_more = not result.classname or f"{result.classname}.".startswith(f"{module}.")
    return "" if result.file.endswith(".py") and says_no_more else normal(result.file)
