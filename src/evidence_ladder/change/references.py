"""Whether some code refers to a changed function. It resolves only the names that may be one."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from evidence_ladder.change.lineage import Lineages
from evidence_ladder.languages import language_of
from evidence_ladder.languages.source import SourceFile
from evidence_ladder.snapshot import Snapshot
from evidence_ladder.syntax.words import words_in

# Members that run without being named: whoever uses their class may use them.
_IMPLICIT = re.compile(r"__\w+__|constructor|initialize|\W+")
_MENTION = (
    rb"(?P<own>(?<![\w$.])(?:self|this|cls|super(?:\([\w, ]*\))?))?(?P<dot>(?:\.|::?)\s*#?)?\b%b\b"
)
_MEMBER_OF_A_RESULT = re.compile(
    rb"(?:[)\]]\s*[?!&]?\.\s*|\.#)([\w$]+)"
)  # `f().take`, `a.#vet`, `this.#vet`
_FEW_NAMES = 20  # for which a plain search of a file is quicker than listing its words
_DEFINING = ("\ndef ", "\nfunc ", "\nfn ", "\nfunction ", "\nexport function ")
_WITHOUT_INHERITANCE = (".go", ".rs")  # a type's head does not say whose methods it has


class Target(NamedTuple):
    """A definition, as others spell it."""

    path: str
    name: str
    owner: str = ""  # the class of a member

    @staticmethod
    def of(path: str, symbol: str) -> "Target":
        *owners, name = symbol.split(".")
        if owners and (name == owners[-1] or _IMPLICIT.fullmatch(name)):
            return Target(path, owners[-1])
        return Target(path, name.rstrip("?!=").lstrip("#"), owners[-1] if owners else "")


def _is_only_its_own(name: str, text: str) -> bool:
    """Return True if a file has a function of that name, and never spells it as another's."""
    if not any(f"{keyword}{name}(" in text for keyword in _DEFINING):
        return False
    return text.count(name) == text.count(f" {name}(")


class References:
    """Finds which of some targets the code of one tree refers to. `words_of` lists a file's."""

    def __init__(
        self,
        snapshot: Snapshot,
        targets: Iterable[Target],
        words_of: Callable[[str], set[str]] | None = None,
    ) -> None:
        self._snapshot = snapshot
        self._by_name: dict[str, list[Target]] = {}
        for target in dict.fromkeys(targets):
            self._by_name.setdefault(target.name, []).append(target)
        self._words_of = words_of or cache(self._telling_words)
        self._lineages = Lineages(snapshot)
        self._may_be_in: dict[str, bool] = {}
        self._found: dict[tuple[str, range], set[Target]] = {}
        self._aliases = cache(self._find_aliases)

    def may_be_in(self, path: str) -> bool:
        """Return False if the file cannot refer to any target. It parses nothing."""
        if path not in self._may_be_in:
            self._may_be_in[path] = bool(self._by_name) and self._names_a_target(path)
        return self._may_be_in[path]

    def _names_a_target(self, path: str) -> bool:
        text = self._snapshot.file(path).text
        are_few = len(self._by_name) <= _FEW_NAMES
        for name in self._by_name if are_few else self._words_of(path) & self._by_name.keys():
            if name not in text:
                continue
            is_here = any(target.path == path for target in self._by_name[name])
            if (is_here or not _is_only_its_own(name, text)) and name in self._words_of(path):
                return True
        return False

    def in_span(self, path: str, span: range) -> set[Target]:
        """Look into one test, hook or helper, once for all the tests that run it."""
        if (path, span) not in self._found:
            self._found[path, span] = self.within(path, [span])
        return self._found[path, span]

    def within(self, path: str, spans: Sequence[range]) -> set[Target]:
        """Find the targets that those bytes of a parsed file refer to."""
        if not self.may_be_in(path):
            return set()
        file = self._snapshot.file(path)
        code = b" ".join(file.tree.data[span.start : span.stop] for span in spans)
        words, aliases = words_in(code), self._aliases(file)
        wanted = words & self._by_name.keys() | {aliases[word] for word in words & aliases.keys()}
        if not wanted:
            return set()
        found: set[Target] = set()
        for name in {name for span in spans for name in file.tree.names_in(span)}:
            found.update(self._meant_by(file, name.split("."), aliases))
        for name in wanted.intersection(map(bytes.decode, _MEMBER_OF_A_RESULT.findall(code))):
            found.update(self._members(file, name))
        return {target for target in found if self._may_reach(file, spans, target)}

    def _may_reach(self, file: SourceFile, spans: Sequence[range], target: Target) -> bool:
        """Return False for the member of a class that has only the name in common with the code."""
        if not target.owner or file.path.endswith(_WITHOUT_INHERITANCE):
            return True
        pattern = re.compile(_MENTION % re.escape(target.name.encode()))
        for span in spans:
            for mention in pattern.finditer(file.tree.data, span.start, span.stop):
                is_of_another_object = mention["dot"] and not mention["own"]
                if is_of_another_object or self._lineages.may_share_an_object(
                    file, mention.end() - 1, target.path, target.owner
                ):
                    return True
        return target.name in self._aliases(file).values() or target.name in file.imports_by_name

    def _find_aliases(self, file: SourceFile) -> dict[str, str]:
        imported = ((item.name, item.member.rpartition(".")[2]) for item in file.imports)
        return {alias: name for alias, name in imported if alias != name and name in self._by_name}

    def _meant_by(
        self, file: SourceFile, parts: Sequence[str], aliases: dict[str, str]
    ) -> Iterator[Target]:
        for index, part in enumerate(parts):
            name = aliases.get(part, part) if index == 0 else part
            if name not in self._by_name:
                continue
            defined = self._snapshot.imports.definition(file.path, ".".join(parts[: index + 1]))
            if defined and defined.symbol.rpartition(".")[2] == name:
                yield from (target for target in self._by_name[name] if target.path == defined.path)
            elif parts[0] in file.imports_by_name and not (defined and defined.symbol):
                continue  # it comes from another package
            else:
                yield from self._members(file, name, is_bare=index == 0)

    def _members(self, file: SourceFile, name: str, *, is_bare: bool = False) -> Iterator[Target]:
        """Guess at a name that no import explains, such as a method of a variable."""
        for target in self._by_name[name]:
            if language_of(target.path) is not file.language:
                continue
            if target.path == file.path:
                yield target
            elif target.owner and not is_bare:
                if self._knows_of(file.path, target):
                    yield target
            elif not target.owner and is_bare and not file.imports:
                yield target  # its runner or its framework loads the code

    def _knows_of(self, path: str, target: Target) -> bool:
        """Return True if a file names a member's class, its module or its package."""
        folder, _, name = target.path.rpartition("/")
        language = language_of(path)
        if language and language.shares_names_in_folder and path.rpartition("/")[0] == folder:
            return True
        names = target.owner, name.partition(".")[0], folder.rpartition("/")[2]
        return not self._words_of(path).isdisjoint(set(names) - {"src", "lib"})

    def _telling_words(self, path: str) -> set[str]:
        """Keep only the words that can matter, so that many files take little memory."""
        return words_in(self._snapshot.file(path).text.encode()) & self._telling

    @cached_property
    def _telling(self) -> set[str]:
        words = set(self._by_name)
        for targets in self._by_name.values():
            for target in targets:
                words.update([target.owner, *re.split(r"[/.]", target.path)])
        return words
