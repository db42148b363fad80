"""The functions of the production code, and what each of them refuses."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from evidence_ladder.languages.production import is_production
from evidence_ladder.languages.source import SourceFile
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.snapshot import Snapshot

STATUS = r"(?<![\w.])4(?:0[0-59]|1[0-5]|2[29])\b|HTTP_4\d\d|Forbidden|BadRequest|Unauthorized"
CONSTRUCTORS = ("__init__", "__post_init__", "constructor", "initialize", "new")
HANDLERS = ("get", "post", "put", "patch", "delete", "dispatch", "call", "handle", "form_valid")

_SHORTEST_MESSAGE = 12  # a shorter text could be in a test by chance
_REFUSES = re.compile(
    r"\b(?:raise|throw)\b(?! NotImplemented)|\b(?:panic|bail|ensure|assert)!?\(|\bErr\("
    r"|\b(?:[Ee]rrors\.New|Errorf|abort|reject(?:Value)?|invariant|check(?:Argument|State))\("
    r"|\b(?:add_error|errors\.add)\b|\breturn\b.*\b[Ee]rr[A-Z]"
    rf"|\b(?:Validate|Preconditions|Assert)\.\w+\(|{STATUS}"
)
_COMMENT = re.compile(r'^\s*(?://|#|/?\*).*$|""".*?"""(?=\n)|"""(?s:.*?)"""', re.MULTILINE)
_REFUSAL = re.compile(rf"(?:{_REFUSES.pattern})(?:.*[(,{{\[]\n){{0,3}}.*")  # with its message
_BRANCH = re.compile(r"\b(?:if|unless|case|switch|match|for|while|except|catch|rescue)\b| \? ")
_CONDITION = re.compile(r"\b(?:el)?(if|unless) ?(.+?)(?::$| ?\{$| throw\b.*| return\b.*|$)")
_MESSAGE = re.compile(rf"[A-Za-z][A-Za-z' ,-]{{{_SHORTEST_MESSAGE},}}")
_ERROR_NAME = re.compile(r"\b(?:[A-Z]\w+(?:Error|Exception)|[Ee]rr[A-Z]\w+)\b")
_NO_ERROR_NAMES = {"NoError", "EqualError"}
_QUOTED = re.compile(r"""(["'`/])((?:(?!\1).)+)\1""")
_WORD = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*|\d+")


class Function(NamedTuple):
    path: str
    symbol: str
    lines: range
    text: str  # without its comments

    @property
    def refuses_itself(self) -> bool:
        """Return True if it raises or returns an error, and does not only pass one on."""
        return _refuses(self.text)

    @property
    def decides(self) -> bool:
        return bool(_BRANCH.search(self.text))

    @property
    def name(self) -> str:
        """Return the name by which it is called: for a constructor, its class's."""
        *owners, name = self.symbol.split(".")
        return owners[-1] if owners and name in CONSTRUCTORS else name.rstrip("!?")

    @property
    def refusals(self) -> str:
        """Return the statements with which it refuses."""
        return "\n".join(_REFUSAL.findall(self.text))

    def is_within(self, symbol: str) -> bool:
        """Return True if that symbol is this function, or holds it."""
        return f"{self.symbol}.".startswith(f"{symbol}.")

    def guards(self) -> Iterator[str]:
        """Yield the conditions that stand right before a refusal, as the code spells them."""
        lines = [line.strip() for line in self.text.split("\n") if line.strip()]
        for before, line in zip(["", *lines], lines, strict=False):
            if not _REFUSES.search(line):
                continue
            found = _CONDITION.search(re.sub(r"""(["']).* .*?\1""", "''", line))
            if found := found or _CONDITION.match(before.removeprefix("} else ")):
                condition = re.sub(r"^\((.*)\)$", r"\1", found[2])
                if condition.count("(") == condition.count(")") and ";" not in condition:
                    yield condition if found[1] == "if" else f"not ({condition})"


@cache
def _refuses(text: str) -> bool:
    return bool(_REFUSES.search(text))


def words_of(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


def strings_in(text: str) -> list[str]:
    return [found[2] for found in _QUOTED.finditer(text)]


def errors_in(text: str) -> list[str]:
    return [name for name in _ERROR_NAME.findall(text) if name not in _NO_ERROR_NAMES]


def messages_in(text: str) -> list[str]:
    """List the runs of words in a code's strings: what an error says, and a test expects."""
    runs = (run.strip() for run in _MESSAGE.findall("\n".join(strings_in(text))))
    return list(dict.fromkeys(run for run in runs if run.count(" ") > 1))


def parsed(snapshot: Snapshot, path: str) -> SourceFile | None:
    try:
        file = snapshot.file(path)
    except UnusableInput:
        return None
    return file if file.is_parsed else None


def all_functions(snapshot: Snapshot) -> Iterator[Function]:
    for path in filter(is_production, snapshot.paths):
        if file := parsed(snapshot, path):
            yield from _functions_in(file)


def _functions_in(file: SourceFile) -> Iterator[Function]:
    outline = file.outline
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
            yield code_of(file, symbol, span)
    file.drop_tree()


def code_of(file: SourceFile, symbol: str, span: range) -> Function:
    text = "\n".join(file.text.split("\n", span.stop)[span.start - 1 : span.stop - 1])
    return Function(file.path, symbol, span, _COMMENT.sub("", text))
