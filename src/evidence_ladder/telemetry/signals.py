"""Finding where production code emits each signal of the laws' `telemetry`."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property, lru_cache

from evidence_ladder.languages.kinds import Kind, is_data, is_left_out, is_source, kind_of
from evidence_ladder.languages.production import is_production
from evidence_ladder.linking.selectors import fits_pieces
from evidence_ladder.model.law_code import LawCode
from evidence_ladder.model.laws import Law
from evidence_ladder.model.links import Links
from evidence_ladder.model.place import Place
from evidence_ladder.model.signals import SignalPattern, series_name
from evidence_ladder.model.text import lenient_text
from evidence_ladder.model.tree import Tree
from evidence_ladder.telemetry.mentions import CodeText, Mention, read_source
from evidence_ladder.telemetry.metric_prefixes import MAY_HAVE_PREFIXES, prefixes_in

_RUN = re.compile(r"[\w.:/-]+")
_WORD = re.compile(r"\w+")
_QUOTED_WORD = re.compile(r"""["'](\w+)["']""")
_QUOTES = tuple("\"'`")
_MOST_ALIASES = 4  # constants between a name and its use


def signals_of(
    laws: Sequence[Law], code: Mapping[str, LawCode], links: Links, tree: Tree
) -> dict[str, Place]:
    wanted = _Wanted(signal for law in laws for signal in law.signals)
    paths = _paths_to_search(laws, code, tree)
    production = _Production(tree, paths, links)
    found: dict[str, Place] = {}
    for path in paths:
        named_here = wanted.named_in(lenient_text(tree.read(path)))
        if any(signal not in found for _, signal, _ in named_here):  # else it need not be parsed
            _add_emitted(found, path, wanted, production)
        if len(found) == len(wanted):
            return found
    missing = {name: pattern for name, pattern in wanted.patterns.items() if name not in found}
    return dict(_with_prefixes(missing, paths, tree, production)) | found


def _paths_to_search(laws: Sequence[Law], code: Mapping[str, LawCode], tree: Tree) -> list[str]:
    """The laws' own files are the likeliest, so they go first."""
    own = dict.fromkeys(path for law in laws for path in code[law.id].files)
    named = {entry.glob for law in laws for entry in law.files if not entry.excludes}
    return [path for path in own | dict.fromkeys(tree.paths) if _counts(path, own, named)]


def _add_emitted(
    found: dict[str, Place], path: str, wanted: "_Wanted", production: "_Production"
) -> None:
    for offset, signal, pattern in wanted.named_in(production.source(path).text):
        mention = None if signal in found else production.mention(path, offset)
        if mention and production.emits(path, mention, pattern.values):
            found[signal] = Place(path, mention.line)


def _with_prefixes(
    signals: Mapping[str, SignalPattern],
    paths: Sequence[str],
    tree: Tree,
    production: "_Production",
) -> Iterator[tuple[str, Place]]:
    """Yield those of which a call has the name's end as a string, and its start as prefixes."""
    by_end: dict[str, list[tuple[str, str, SignalPattern]]] = {}
    for signal, pattern in signals.items():
        for name in pattern.names:
            for start, end in _halves(name):
                by_end.setdefault(end, []).append((start, signal, pattern))

    def ends_in(text: str) -> Iterator[re.Match[str]]:
        return (word for word in _QUOTED_WORD.finditer(text) if series_name(word[1]) in by_end)

    for path in paths:
        text = lenient_text(tree.read(path))
        if not (MAY_HAVE_PREFIXES.search(text) and any(ends_in(text))):
            continue
        for quoted in ends_in(production.source(path).text):
            mention = production.mention(path, quoted.start(1))
            if not (mention and (prefixes := prefixes_in(mention.call))):
                continue
            for start, signal, pattern in by_end[series_name(quoted[1])]:
                is_its_name = production.spell(path, prefixes, start)
                if is_its_name and production.emits(path, mention, pattern.values):
                    yield signal, Place(path, mention.line)


def _halves(name: str) -> Iterator[tuple[str, str]]:
    return ((name[:at], name[at + 1 :]) for at, letter in enumerate(name) if letter == "_")


def _counts(path: str, of_laws: Collection[str], named: Collection[str]) -> bool:
    """Production code; or a law's own code, in an unknown language or named file by file."""
    if is_source(path):
        return is_production(path) or (path in named and kind_of(path) is Kind.CODE)
    return path in of_laws and not is_data(path)


class _Wanted:
    """The signals that are looked for, indexed by their names."""

    def __init__(self, signals: Iterable[str]) -> None:
        self.patterns = {signal: SignalPattern.parse(signal) for signal in signals}
        self._exact: dict[str, list[str]] = {}
        self._wild: list[tuple[list[str], str]] = []
        self._clues: set[str] = set()  # one of these is in any text that has one of the names
        for signal, pattern in self.patterns.items():
            for name in pattern.names:
                pieces = name.split("*")
                self._clues.add(max(pieces, key=len)[:8])
                if pieces[1:]:
                    self._wild.append((pieces, signal))
                else:
                    self._exact.setdefault(name, []).append(signal)

    def __len__(self) -> int:
        return len(self.patterns)

    def _may_be_in(self, text: str) -> bool:
        plain = text.replace(".", "_")
        return any(clue in plain for clue in self._clues)

    def _runs(self, text: str) -> Iterator[re.Match[str]]:
        if not self._may_be_in(text):
            return
        for line in re.finditer(".+", text):
            if self._may_be_in(line[0]):
                yield from _RUN.finditer(text, *line.span())

    def named_in(self, text: str) -> Iterator[tuple[int, str, SignalPattern]]:
        """A string that is one name is that name alone. Elsewhere a dot may part two names."""
        for run in self._runs(text):
            if text.endswith(_QUOTES, 0, run.start()) and text.startswith(_QUOTES, run.end()):
                parts, name = [run[0]], series_name(run[0])
                wild = [signal for pieces, signal in self._wild if fits_pieces(pieces, name)]
            else:
                parts, wild = [run[0], *re.split("[:/-]", run[0]), *_WORD.findall(run[0])], []
            for part in dict.fromkeys(parts):
                for signal in (*self._exact.get(series_name(part), ()), *wild):
                    yield run.start() + run[0].index(part), signal, self.patterns[signal]


class _Production:
    """The production code, in which a name is followed through constants to where it is used."""

    def __init__(self, tree: Tree, paths: Sequence[str], links: Links) -> None:
        self._tree, self._paths = tree, paths
        self._tests: dict[str, list[range]] = {}  # in files whose names do not say so
        for test in (test for linked in links.by_law.values() for test in linked):
            if test.place and test.span:
                self._tests.setdefault(test.place.file, []).append(test.span)
        self.source = lru_cache(64)(self._source)
        self._is_left_out = cache(lambda path: is_left_out(path, tree))
        self._constants_of = cache(self._constants)

    def mention(self, path: str, offset: int) -> Mention | None:
        mention = None if self._is_left_out(path) else self.source(path).mention_at(offset)
        in_test = mention and any(mention.line in span for span in self._tests.get(path, ()))
        return None if in_test else mention

    def emits(self, path: str, mention: Mention, values: frozenset[str], depth: int = 0) -> bool:
        """Say if it is used, here or through its holder, with each of the labels' values."""
        lacking = frozenset(value for value in values if not self._passes(mention.call, value))
        if mention.is_use and not lacking:
            return True
        if mention.holder is None or depth == _MOST_ALIASES:
            return False
        uses = self._mentions_of(mention.holder, mention.key, path)
        return any(self.emits(other, use, lacking, depth + 1) for other, use in uses)

    def spell(self, path: str, parts: Sequence[str], text: str) -> bool:
        """Say if strings and constants give the text, when they are joined by underscores."""
        if len(parts) != 1:
            return bool(parts) and any(
                self.spell(path, parts[:1], start) and self.spell(path, parts[1:], end)
                for start, end in _halves(text)
            )
        if parts[0].startswith(_QUOTES):
            return parts[0][1:-1] == text
        name, source = re.split("[.:]", parts[0])[-1], self.source(path)
        if name == parts[0] and source.defines(name):  # many a file has its own `subsystem`
            own = rf"""\b{name}\b[^=\n]*=\s*["']{re.escape(text)}["']"""
            return bool(re.search(own, source.text))
        return name in self._constants_of(text)

    def _source(self, path: str) -> CodeText:
        return read_source(path, self._tree.read(path))

    def _passes(self, call: str, value: str) -> bool:
        spelled = re.escape(value).replace(r"\*", r"[\w.-]*")
        if re.search(rf"(?<![\w-])(?<!\w ){spelled}(?![\w-]|\.\w)", call):  # and not in prose
            return True
        return bool(call) and not self._constants_of(value).isdisjoint(_WORD.findall(call))

    def _constants(self, value: str) -> set[str]:
        """Return the names of the constants that hold just this string."""
        quoted = re.compile(rf"""[=(]\s*["'`]({re.escape(value)})["'`]""")
        mentions = (
            self.mention(path, found.start(1))
            for path in self._files_with(_WORD.findall(value))
            for found in quoted.finditer(self.source(path).text)
        )
        return {found.holder for found in mentions if found and found.holder and not found.is_use}

    def _mentions_of(self, name: str, key: str, home: str) -> Iterator[tuple[str, Mention]]:
        """In its own file, and then in those that have no such name of their own."""
        other_key = rf"""(?!(?:\.|\[["':])(?!{key}\b)\w++(?!\())""" * key.isidentifier()
        word = re.compile(rf"(?<![\w\"']){re.escape(name)}(?![\w\"']){other_key}")

        def mentions_in(path: str) -> Iterator[tuple[str, Mention]]:
            for found in word.finditer(self.source(path).text):
                mention = self.mention(path, found.start())
                if mention and mention.holder != name:
                    yield path, mention

        yield from mentions_in(home)
        for path in self._files_with(_WORD.findall(name)):
            if path != home and not self.source(path).defines(name):
                yield from mentions_in(path)

    def _files_with(self, words: Iterable[str]) -> Sequence[str]:
        """Files that may hold all the words: those with the rarest of them."""
        return min((self._files_by_word.get(word, ()) for word in words), key=len, default=())

    @cached_property
    def _files_by_word(self) -> Mapping[str, Sequence[str]]:
        files: dict[str, list[str]] = {}
        for path in self._paths:
            for word in set(_WORD.findall(lenient_text(self._tree.read(path)))):
                files.setdefault(word, []).append(path)
        return files
