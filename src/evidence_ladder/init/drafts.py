"""Drafting laws: each is a function whose refusal a test expects."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from evidence_ladder.languages.imports import Defined
from evidence_ladder.languages.kinds import Kind, is_production, kind_of
from evidence_ladder.languages.source import SourceFile
from evidence_ladder.manifest.splices import flow_list, scalar
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.laws import Law, Severity
from evidence_ladder.model.source import ANY_TEXT, SourceTest
from evidence_ladder.model.words import count, shorten
from evidence_ladder.repo import globs
from evidence_ladder.repo.git import Git
from evidence_ladder.repo.worktree import OwnFiles, WorkTree
from evidence_ladder.snapshot import Snapshot

MOST_DRAFTS = 10
_MOST_CANDIDATES = 30  # whose own history is read
_MOST_TESTS = 5  # of one draft
_MOST_COMMITS = 2000
_SHORTEST_MESSAGE = 12  # a shorter text could be in a test by chance

_STATUS = r"(?<![\w.])4(?:0[0-59]|1[0-5]|2[29])\b|HTTP_4\d\d|Forbidden|BadRequest|Unauthorized"
_REFUSES = re.compile(
    r"\b(?:raise|throw)\b(?! NotImplemented)|\b(?:panic|bail|ensure|assert)!?\(|\bErr\("
    r"|\b(?:[Ee]rrors\.New|Errorf|abort|reject|invariant|check(?:Argument|State)|add_error|errors\.add)\("
    rf"|\breturn\b.*\b[Ee]rr[A-Z]|\b(?:Validate|Preconditions|Assert)\.\w+\(|{_STATUS}"
)
_REFUSAL = re.compile(rf"(?:{_REFUSES.pattern}).*(?:\n.*){{0,3}}")  # with the lines of its message
_ERROR_NAME = re.compile(r"\b(?:[A-Z]\w+(?:Error|Exception)|[Ee]rr[A-Z]\w+)\b")
_MESSAGE = re.compile(rf"[A-Za-z][A-Za-z' ,-]{{{_SHORTEST_MESSAGE},}}")
_QUOTED = re.compile(r"""(["'`/])((?:(?!\1).)+)\1""")
_CONSTRUCTORS = ("__init__", "__post_init__", "constructor", "initialize", "new")
_HANDLERS = ("get", "post", "put", "patch", "delete", "dispatch", "call", "handle")
_FILLERS = ("test", "tests", "case", "view", "handler", "resource", "endpoint")
# `client.get(reverse("shop:order_detail"))`, in Django; `url_for` in Flask and Starlette.
_ROUTE = re.compile(
    r"""\.(?:get|post|put|patch|delete)\(\s*(?:\w+\.)?(?:reverse|url_for|url_path_for)"""
    r"""\(\s*["'](?:\w+[:.])*([\w-]+)["']"""
)
_WORD = re.compile(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*|\d+")
_FIX = re.compile(r"\b(?:fix(?:e[sd])?|bug(?:fix)?|hotfix|regression)\b", re.IGNORECASE)


class Function(NamedTuple):
    """A function of the production code."""

    path: str
    symbol: str
    lines: range
    text: str

    @property
    def refuses_itself(self) -> bool:
        """Return True if it raises or returns an error, and does not only pass one on."""
        return bool(_REFUSES.search(self.text))

    @property
    def name(self) -> str:
        """Return the name by which it is called: for a constructor, its class's."""
        *owners, name = self.symbol.split(".")
        return owners[-1] if owners and name in _CONSTRUCTORS else name.rstrip("!?")


class Draft(NamedTuple):
    id: str
    statement: str
    files: list[str]
    tests: list[str]
    fixes: int  # commits that fixed a bug in it


class _Test(NamedTuple):
    path: str
    source: SourceTest

    @property
    def selector(self) -> str:
        return re.sub(f"{ANY_TEXT}+", "*", "::".join([self.path, *self.source.steps]))


def draft_laws(tree: WorkTree, laws: Sequence[Law] = ()) -> list[Draft]:
    """Draft laws for code that none of `laws` has. Those with the most bug fixes come first."""
    snapshot = Snapshot(OwnFiles(tree))
    matcher = _Matcher(snapshot, list(_refusing_functions(snapshot)))
    refusals, others = matcher.tests_by_function()
    git = Git(tree.root)
    history = _recent_history(git)
    in_file = _fixes_by_file(git, history)
    free = [function for function in refusals if not _has_a_law(function, laws)]
    free.sort(key=lambda function: (-in_file[function.path], -len(refusals[function])))
    refusing = [function for function in free if function.refuses_itself]
    passing_on = [function for function in free if not function.refuses_itself]
    candidates = refusing[:_MOST_CANDIDATES] + passing_on[: max(MOST_DRAFTS - len(refusing), 0)]
    fixes = {
        function: _fixes_of(git, history, function) if in_file[function.path] else 0
        for function in candidates
    }
    best = sorted(fixes, key=lambda function: (-fixes[function], -len(refusals[function])))
    drafts: list[Draft] = []
    taken = {law.id.casefold() for law in laws}
    for function in best[:MOST_DRAFTS]:
        id = _free_id(function, taken)
        taken.add(id.casefold())
        tests = [*refusals[function][: _MOST_TESTS - 1], *others[function]]
        selectors = list(dict.fromkeys(test.selector for test in tests))[:_MOST_TESTS]
        files = [f"{function.path}::{function.symbol}"]
        drafts.append(Draft(id, _statement(function, tests[0]), files, selectors, fixes[function]))
    return drafts


def as_comments(drafts: Sequence[Draft]) -> list[str]:
    """Write the drafts as commented entries of `laws`. Removing `# ` makes each a law."""
    lines = []
    for draft in drafts:
        history = f" # {count(draft.fixes, 'bug fix', 'bug fixes')}" if draft.fixes else ""
        entry = [
            f"{draft.id}:{history}",
            f"  severity: {Severity.S1}",
            f"  statement: {scalar(draft.statement)}",
            f"  files: {flow_list(draft.files)}",
            "  tests:",
            *(f"    - {scalar(selector)}" for selector in draft.tests),
        ]
        lines += [f"  # {line}" for line in entry] + [""]
    return lines[:-1]


def _parsed(snapshot: Snapshot, path: str) -> SourceFile | None:
    try:
        file = snapshot.file(path)
    except UnusableInput:
        return None
    return file if file.is_parsed else None


def _refusing_functions(snapshot: Snapshot) -> Iterator[Function]:
    for path in filter(is_production, snapshot.paths):
        file = _parsed(snapshot, path)
        if file and _REFUSES.search(file.text):
            yield from (function for function in _functions_in(file) if function.refuses_itself)


def _functions_in(file: SourceFile) -> Iterator[Function]:
    outline, lines = file.outline, file.text.split("\n")
    members = {symbol.rpartition(".")[0]: spans[-1] for symbol, spans in outline.symbols.items()}
    seen = set()  # in Ruby a method has a name with its modules, and one without
    for symbol, spans in outline.symbols.items():
        span = spans[-1]  # overloads come before the body
        is_test_code = any(span.start in test_lines for test_lines in outline.test_lines)
        bodies = [body for body in outline.functions if body.start in span]
        if member := members.get(symbol):  # a class, unless a body holds more than that member
            bodies = [body for body in bodies if member.start in body and len(body) > len(member)]
        if bodies and not is_test_code and span not in seen:
            seen.add(span)
            text = "\n".join(lines[span.start - 1 : span.stop - 1])
            yield Function(file.path, symbol, span, text)
    file.drop_tree()


class _Matcher:
    """Tells which function a test is about."""

    def __init__(self, snapshot: Snapshot, functions: Sequence[Function]) -> None:
        self._snapshot = snapshot
        self._by_name: dict[str, list[Function]] = defaultdict(list)
        self._by_message: dict[str, list[Function]] = defaultdict(list)
        self._by_subject: dict[str, list[Function]] = defaultdict(list)
        self._in_file: dict[str, list[Function]] = {}
        for function in functions:
            self._by_name[function.name].append(function)
            for message in _messages("\n".join(_REFUSAL.findall(function.text))):
                self._by_message[message].append(function)
            if re.search(rf"{_STATUS}|PermissionDenied|Http404", function.text):
                self._by_subject[_subject(function)].append(function)

    def tests_by_function(self) -> tuple[dict[Function, list[_Test]], dict[Function, list[_Test]]]:
        """Return the tests that expect each function to refuse, and its other tests."""
        refusals: dict[Function, list[_Test]] = defaultdict(list)
        others: dict[Function, list[_Test]] = defaultdict(list)
        for path in self._snapshot.paths:
            may_hold_tests = kind_of(path) is Kind.TEST or path.endswith(".rs")
            file = _parsed(self._snapshot, path) if may_hold_tests else None
            if file is None:
                continue
            for test, function, is_refusal in self._matches_in(file):
                (refusals if is_refusal else others)[function].append(_Test(path, test))
            file.drop_tree()
        return refusals, others

    def _matches_in(self, file: SourceFile) -> Iterator[tuple[SourceTest, Function, bool]]:
        """Yield each test with its function, and whether it expects that to refuse."""
        tests = self._snapshot.tests(file.path)
        if not tests or not (
            any(test.expects_error for test in tests) or self._quoted(file, file.text)
        ):
            return
        data = file.tree.data
        starts = [0, *(found.end() for found in re.finditer(b"\n", data)), len(data)]
        for test in tests:
            source = test.source
            if test.hollow or source.disabled or not source.collected:
                continue
            span = range(starts[source.span.start - 1], starts[source.span.stop - 1])
            text = data[span.start : span.stop].decode(errors="replace")
            if function := self._quoted(file, text):
                yield source, function, True
            elif function := self._function_of(file, source, span, text):
                yield source, function, test.expects_error

    def _quoted(self, file: SourceFile, text: str) -> Function | None:
        """Find the one function that refuses with a message which some test code quotes."""
        for message in _messages(text):
            sources = self._by_message.get(message, [])
            if len(sources) == 1 and self._snapshot.file(sources[0].path).language is file.language:
                return sources[0]
        return None

    def _function_of(
        self, file: SourceFile, test: SourceTest, span: range, text: str
    ) -> Function | None:
        called = self._called(file, span)
        # The last call is the one under test: the earlier ones set it up.
        errors = set(_ERROR_NAME.findall(text)) - {"toThrowError", "NoError", "EqualError"}
        for function in reversed(called):
            raised = set(_ERROR_NAME.findall(function.text))
            if errors & raised or not (errors and raised):
                return function
        if re.search(rf"{_STATUS}|status", text):
            return self._named_by(file.path, test, text)
        return self._imported_and_tested(file, test, span)

    def _imported_and_tested(
        self, file: SourceFile, test: SourceTest, span: range
    ) -> Function | None:
        """Find a function that the test calls and is named after. Another may do its refusing."""
        title = "-" + "-".join(_words(" ".join([posixpath.basename(file.path), *test.steps]))) + "-"
        for name in reversed(list(file.tree.names_in(span))):
            if f"-{'-'.join(_words(name.rpartition('.')[2]))}-" not in title:
                continue
            meant = self._snapshot.imports.definition(file.path, name)
            if not meant or not is_production(meant.path):
                continue
            if meant.path not in self._in_file:
                self._in_file[meant.path] = list(_functions_in(self._snapshot.file(meant.path)))
            for function in self._in_file[meant.path]:
                if function.symbol == meant.symbol:
                    return function
        return None

    def _called(self, file: SourceFile, span: range) -> list[Function]:
        """List the functions that a test calls: by an imported name, or as a method."""
        imports, called = self._snapshot.imports, []
        for name in _names_in_order(file, span):
            last = name.rpartition(".")[2]
            namesakes = self._by_name.get(
                name.split(".")[-2] if name.endswith(".new") else last, []
            )
            if not namesakes:
                continue
            meant = imports.definition(file.path, name) or Defined("")
            exact = [
                function
                for function in namesakes
                if function.path == meant.path
                and f"{function.symbol}.".startswith(f"{meant.symbol}.")
            ]
            methods = [
                function
                for function in namesakes
                if "." in function.symbol and function.path in self._imported_by(file.path)
            ]
            candidates = exact or methods
            if len(candidates) == 1:
                called += candidates
        return called

    def _imported_by(self, path: str) -> Collection[str]:
        return [path, *self._snapshot.imports.files_of(path)]

    def _named_by(self, path: str, test: SourceTest, text: str) -> Function | None:
        """Find the view that a test reaches by a URL: by the route's name, or by the test's."""
        stem = posixpath.basename(path).partition(".")[0]
        verbs = re.findall(r"\.(get|post|put|patch|delete)\(", text)
        for title in (*_ROUTE.findall(text)[-1:], *reversed(test.steps), stem):
            words = [word for word in _words(title) if word not in _FILLERS]
            for length in range(len(words), 0, -1):
                is_telling = length > 1 or len(words) == 1
                found = self._by_subject.get("-".join(words[:length]), []) if is_telling else []
                for_its_verb = [function for function in found if function.name in verbs[-1:]]
                if nearest := _nearest(for_its_verb or found, path):
                    return nearest
        return None


def _names_in_order(file: SourceFile, span: range) -> list[str]:
    """List the names that some code uses, with the methods that it calls on results."""
    text = file.tree.data[span.start : span.stop].decode(errors="replace")
    names = {*file.tree.names_in(span), *re.findall(r"[)\]]\s*\.(\w+)", text)}
    return sorted(names, key=lambda name: (text.rfind(name.rpartition(".")[2]), name))


def _nearest(functions: Sequence[Function], path: str) -> Function | None:
    """Pick the function that shares the most folders with a file, if only one does."""
    shared = [len(posixpath.commonpath([function.path, path])) for function in functions]
    if not shared or shared.count(max(shared)) > 1:
        return None
    return functions[shared.index(max(shared))]


def _messages(text: str) -> list[str]:
    """List the runs of words in a code's strings: what an error says, and a test expects."""
    strings = "\n".join(found[2] for found in _QUOTED.finditer(text))
    runs = (run.strip() for run in _MESSAGE.findall(strings))
    return list(dict.fromkeys(run for run in runs if run.count(" ") > 1))


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


def _subject(function: Function) -> str:
    """Name a view as its tests would: `CheckoutView.post` is `checkout`."""
    *owners, name = function.symbol.split(".")
    words = _words(owners[-1] if owners and name in _HANDLERS else name)
    return "-".join(word for word in words if word not in _FILLERS)


def _has_a_law(function: Function, laws: Sequence[Law]) -> bool:
    for law in laws:
        for pattern in law.files:
            is_its_symbol = not pattern.symbol or f"{function.symbol}.".startswith(
                f"{pattern.symbol}."
            )
            if is_its_symbol and globs.matches(pattern.glob, function.path):
                return True
    return False


def _free_id(function: Function, taken: Collection[str]) -> str:
    names = [name for name in function.symbol.split(".") if name not in _CONSTRUCTORS]
    words = _words(" ".join(names))
    if len(words) < 2:
        words = [*_words(posixpath.basename(function.path).partition(".")[0]), *words]
    id = "-".join(["LAW", *(dict.fromkeys(words) or ["draft"])])
    numbered = (f"{id}-{number}" for number in range(2, len(taken) + 3))
    return next(name for name in (id, *numbered) if name.casefold() not in taken)


def _statement(function: Function, test: _Test) -> str:
    """Make a first statement from the name of a test that expects the refusal."""
    title = (test.source.title or test.source.name).replace(ANY_TEXT, "…")
    if " " not in title:
        title = " ".join(_words(re.sub(r"^[Tt]est_?", "", title))) or title
    return shorten(f"{function.symbol} - {' '.join(title.split())}", 120)


def _recent_history(git: Git) -> str:
    oldest = git.ask("rev-list", "--max-count=1", f"--skip={_MOST_COMMITS}", "HEAD")
    return f"{oldest}..HEAD" if oldest else "HEAD"


def _fixes_by_file(git: Git, history: str) -> Counter[str]:
    log = git.ask(
        *("-c", "core.quotePath=false", "log", "--no-merges", "--no-renames", "--relative"),
        *("--name-only", "--format=%x00%s", history, "--"),
    )
    fixes: Counter[str] = Counter()
    for commit in (log or "").split("\0"):
        subject, *paths = commit.split("\n")
        if _FIX.search(subject):
            fixes.update(paths)
    return fixes


def _fixes_of(git: Git, history: str, function: Function) -> int:
    lines = f"{function.lines.start},{function.lines.stop - 1}:{function.path}"
    subjects = git.ask("log", "--no-merges", "--no-patch", "--format=%s", f"-L{lines}", history)
    return sum(bool(_FIX.search(subject)) for subject in (subjects or "").split("\n"))
