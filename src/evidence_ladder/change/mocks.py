"""What a test replaces by a mock, and whether that is a law's own code."""

import posixpath
import re
import sys
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from evidence_ladder.change.test_versions import Version
from evidence_ladder.languages import Unparsable, language_of
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.law_code import LawCode
from evidence_ladder.snapshot import Snapshot
from evidence_ladder.syntax.statements import statements_of, words
from evidence_ladder.syntax.words import words_in

_OWNER, _NAME = r"(?P<owner>[\w.$:@]+)", r"(?P<name>[\w$]+[?!]?)"
_A_FUNCTION = r"(?:lambda|func|async|(?:\(.*\)|\w+)=>|[\w.]*(?i:mock|fake|stub|\.fn\b))"
# Each is searched in a statement that has no spaces but between words, and only double quotes.
_MOCKS = tuple(
    map(
        re.compile,
        (
            rf'\b(?:patch|setattr)\("{_OWNER}\.{_NAME}"',
            rf'\b(?:patch\.object|setattr|stub|sinon\.replace|mock\.method)\({_OWNER},"{_NAME}"',
            rf'\bstub_const\W"(?:\w+::)*{_NAME}"',
            rf"\bpatch\.multiple\(\"?{_OWNER}\"?,{_NAME}=",
            rf'\bspyOn\({_OWNER},"{_NAME}"[^)]*\)\.(?:mock[IR]|and\.(?!callThrough))',
            r'\b(?:jest|vi|mock)\.(?:mock|doMock|unstable_mockModule|module)\((?:import\()?"(?P<module>[^"]+)"',
            rf"\bmock(?:Static|Construction)?\((?:{_OWNER}\.)?{_NAME}\.class",
            rf"@Mock(?:Bean|itoBean)?\b(?:\(.*\))? ?(?:[a-z]+ )*{_NAME}",
            rf"\bdo(?:Return|Throw|Nothing|Answer)\(.*\.when\({_OWNER}\)\.{_NAME}",
            rf"\b(?:allow|expect)(?:_any_instance_of)?\(?{_OWNER}\)?\.to\W?receive(?:_messages)?\W{{1,2}}{_NAME}",
            rf"{_OWNER}\.(?:stubs?|expects|define_singleton_method)\(?:{_NAME}",
            r"\b(?:New)?Mock(?P<type>[A-Z]\w*)(?:::(?:new|default|\w+_context))?\(",
            rf"\b(?:ApplyFunc\w*|monkey\.Patch)\((?:{_OWNER}\.)?{_NAME}",
            r'\bsys\.modules(?:\[|,\{?)"(?P<module>[\w.]+)"(?:\]=|[:,])',
            rf"^{_OWNER}\.{_NAME}={_A_FUNCTION}",
            rf"^{_NAME}=func\(",
        ),
    )
)
_MAY_MOCK = re.compile(
    rb"(?i:patch|setattr|mock|stub|spyOn|sinon|fake)|sys\.modules|\.when\(|receive|ApplyFunc|expects|singleton"
    rb"|\.\w+ *= *(?:lambda|func|async|\(|\w+ *=>|\w+\.fn)|\w *= *func"
)
_CALLS_THE_ORIGINAL = re.compile(r"wraps=|and_call_original|and_wrap_original|spy:true")
_STRING = re.compile(r"""[a-z]?(["'`])(.*?)\1?""", re.DOTALL)
_NO_OWNER = ("", "prototype", "any_instance", "described_class", "subject")
_OF_THE_PLATFORM = frozenset({"console", "window", "global", "globalThis", "process", "document"})


class Mock(NamedTuple):
    owner: str  # the module, class or object whose member is replaced
    name: str
    module: str = ""  # as it is imported, if all of one is replaced
    type: str = ""  # of a generated mock, as mockall and gomock make them


def mocks_in(spelled: Sequence[str]) -> dict[Mock, str]:
    """Find the mocks that a statement makes, each with the statement's text."""
    text = _compact(spelled)
    if not _MAY_MOCK.search(text.encode()) or _CALLS_THE_ORIGINAL.search(text):
        return {}
    found = (match.groupdict("") for pattern in _MOCKS for match in pattern.finditer(text))
    return {Mock(*(parts.get(field, "") for field in Mock._fields)): text for parts in found}


def mocks_of(test: Version) -> dict[Mock, str]:
    """Find those of a test's decorators, body, fixtures, hooks and helpers."""
    code, found = test.code, dict[Mock, str]()
    for file, node in [(code.file, code.block.node), *code.bodies[1:]]:
        if _MAY_MOCK.search(node.data, node.start, node.end):
            with suppress(Unparsable):
                for statement in statements_of(file.grammar, node):
                    found |= mocks_in(words(statement.tokens))
    return found


def stand_ins(old: Version, new: Version) -> dict[str, str]:
    """Find the calls that now go to a namesake among the tests, each with the text of that."""
    names = (new.called_helpers - old.called_helpers) & old.words
    if not names:
        return {}
    code, found = new.code, {}
    for call, helper in code.body.helpers:
        name = code.file.grammar.call(call).callee
        if name in names and name not in words_in(helper.value["body"].code):  # it is no wrapper
            found[name] = " ".join(helper.value.text.split())
    return found


def _compact(spelled: Iterable[str]) -> str:
    pieces = [""]
    for word in spelled:
        if string := _STRING.fullmatch(word):
            word = f'"{string[2]}"'
        if pieces[-1][-1:].isalnum() and word[:1].isalpha():
            pieces.append(" ")
        pieces.append(word)
    return "".join(pieces)


class OwnCode:
    """Tells whether a mock stands in for some of a law's code."""

    def __init__(self, code: LawCode, head: Snapshot) -> None:
        self._code, self._head = code, head

    def is_replaced_by(self, mock: Mock, test_path: str) -> bool:
        paths = [path for path in self._code.files if language_of(path) is language_of(test_path)]
        if mock.module:
            return any(_is_module(path, mock.module, test_path) for path in paths)
        if mock.type:  # most are of a trait or an interface, which stands for a dependency
            return any(self._has_methods(mock.type, path) for path in paths)
        name = "initialize" if mock.name == "new" and test_path.endswith(".rb") else mock.name
        return any(
            path in paths and self._may_own(mock.owner, path, owners, test_path)
            for path, owners in self._symbols.get(name, ())
            if not self._is_an_interface(name, path)
        )

    def has_function(self, name: str) -> bool:
        return any(not classes for _, classes in self._symbols.get(name, ()))

    def _is_an_interface(self, name: str, path: str) -> bool:
        """Return True for what only declares a dependency, so that a mock replaces no code."""
        return bool(re.search(rf"\binterface {re.escape(name)}\b", self._head.file(path).text))

    def _has_methods(self, name: str, path: str) -> bool:
        """Return True if the law has methods of a Go or Rust struct of that name."""
        is_a_struct = re.search(rf"\bstruct {name}\b|\b{name} struct\b", self._head.file(path).text)
        symbols = self._symbols_in(path) if is_a_struct else ()
        return any(symbol.startswith(f"{name}.") for symbol in symbols)

    def _may_own(self, owner: str, path: str, classes: Collection[str], test_path: str) -> bool:
        """Return False for `patch("time.sleep")`, though the law has a `sleep` of its own."""
        parts = [part for part in re.split(r"[.:@]+", owner) if part not in _NO_OWNER]
        if not parts or parts[-1] in classes or parts[-1] in re.split(r"[/.]", path):
            return True
        defined = self._head.imports.definition(test_path, ".".join(parts))
        if defined:  # another module may have imported it
            return defined.path == path or not (classes or defined.symbol)
        if parts[0] in self._head.file(test_path).imports_by_name or parts[0] in _OF_THE_PLATFORM:
            return False
        if classes:  # a variable may hold an object of the class
            return parts[-1][0].islower() and parts[0] not in sys.stdlib_module_names
        return parts[-1] in self._module_names

    @cached_property
    def _module_names(self) -> set[str]:
        return {posixpath.basename(path).partition(".")[0] for path in self._head.paths}

    @cached_property
    def _symbols(self) -> dict[str, list[tuple[str, list[str]]]]:
        """Index the law's definitions by their own names, each with its file and its classes."""
        found: dict[str, list[tuple[str, list[str]]]] = {}
        for path in self._code.files:
            for symbol in self._symbols_in(path):
                *classes, name = symbol.split(".")
                found.setdefault(name, []).append((path, classes))
        return found

    def _symbols_in(self, path: str) -> Iterator[str]:
        with suppress(UnusableInput):
            for symbol, spans in self._head.file(path).outline.symbols.items():
                if any(self._code.holds(path, line) for span in spans for line in span):
                    yield symbol


def _is_module(path: str, module: str, importer: str) -> bool:
    """Return True if a module such as `../src/stock`, `@/stock` or `shop.stock` is the file."""
    if path.endswith(".py"):
        module = module.replace(".", "/")
    elif module.startswith("."):
        module = posixpath.normpath(posixpath.join(posixpath.dirname(importer), module))
    elif "/" not in module:
        return False
    wanted = re.sub(r"^[@~#]\w*/|\.[cm]?[jt]sx?$", "", module)
    stem = f"/{posixpath.splitext(path)[0]}"
    return stem.endswith((f"/{wanted}", f"/{wanted}/index"))
