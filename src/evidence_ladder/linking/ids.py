"""Finding law ids in test names, docstrings and comments."""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

# `TestLAWStock2b` is Test, LAW, Stock, 2, b. Letters beyond ASCII run together.
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+|[^\W_A-Za-z0-9]+")
_LITERAL = re.compile(r"\w+(?:[-.]\w+)*")
_LITERAL_GOES_ON = re.compile(r"-[^\W_]|\.[0-9]|[A-Za-z0-9]")
_NOTE_START = re.compile(r"\s*(?:\[\w+\]\s*)*(?:@(law|term)\b[:：]?\s*)?`?", re.IGNORECASE)
_NOTE_LIST = re.compile(r"`?(?:\s*[,/&+、，]\s*|\s+and\s+|\s+)`?")
_TEST_OF_A_LAW = re.compile(r"(?:test_?|Test_?)", re.ASCII)
_NO_LETTER = re.compile(r"[\W_]+")
_IN_A_NAME = re.compile(r"\w")
_BEFORE_AN_ID = ("@", "test", "test_")
_LONGEST_OPENING = 6  # letters after the prefix
_USUAL_PREFIXES = ("law", "term")


class Named(NamedTuple):
    """The ids that a text names: as the manifest spells them, and those that it lacks."""

    known: tuple[str, ...] = ()
    unknown: tuple[str, ...] = ()

    def plus(self, other: "Named") -> "Named":
        return Named(self.known + other.known, self.unknown + other.unknown)


_NOTHING = Named()


class _WordEnds(NamedTuple):
    """Where the words of a text end, counted in letters and digits alone."""

    breaks: frozenset[int]  # at a separator
    joints: frozenset[int]  # at those, and where the case or the kind of character changes


class IdIndex:
    """An id matches whole words only, whatever their case, and the longest id wins."""

    def __init__(self, ids: Iterable[str]) -> None:
        self._by_letters: dict[str, list[str]] = {}
        self._prefixes = set(_USUAL_PREFIXES)
        self._spellings: dict[str, str | None] = {}  # each text that was looked up, to its id
        self._lists: dict[str, Named] = {}
        self._openings: set[str] = set()  # the first letters of each id
        for law in ids:
            words = list(_WORD.finditer(law))
            letters = "".join(word[0] for word in words).lower()
            self._by_letters.setdefault(letters, []).append(law)
            self._spellings[law] = law
            prefix = words[0][0].lower()
            self._prefixes.add(prefix)
            self._openings.add(letters[: len(prefix) + _LONGEST_OPENING])
        self._longest = max(map(len, self._by_letters), default=0)
        self.prefixes = tuple(sorted(self._prefixes))
        self._opening_lengths = set(map(len, self._openings))

    def mentions(self, text: str) -> bool:
        """Look quickly: False only for text that names no id, known or not.

        The word "law" alone, as in a licence, is none.
        """
        lowered = text.lower()
        for prefix in self.prefixes:
            at = lowered.find(prefix)
            while at >= 0:
                if self._may_start_an_id(lowered, at, at + len(prefix)):
                    return True
                at = lowered.find(prefix, at + 1)
        return False

    def _may_start_an_id(self, lowered: str, start: int, end: int) -> bool:
        if lowered.startswith(("-", "_"), end) or lowered.endswith(_BEFORE_AN_ID, 0, start):
            return True
        if lowered.startswith("(", end) and not _IN_A_NAME.match(lowered, start - 1, start):
            return True  # a marker, unlike `leading_term(x)`
        letters = _NO_LETTER.sub("", lowered[start : end + _LONGEST_OPENING * 10])
        return any(letters[:length] in self._openings for length in self._opening_lengths)

    def mentioning(self, texts: Collection[str]) -> set[str]:
        """Return those of many texts that may name an id."""
        whole = "\n".join(texts).lower()
        prefixes = [prefix for prefix in self.prefixes if prefix in whole]
        return {
            text
            for prefix in prefixes
            for text in texts
            if prefix in text.lower() and self.mentions(text)
        }

    def in_name(self, text: str, *, hyphens_join_words: bool = False) -> Named:
        """Anywhere in the name of a test, a class or a suite.

        Written with hyphens, an id must be whole: `LAW-stock-reserved` is not `LAW-stock`.
        Lisp has no other way to join words, hence `hyphens_join_words`.
        """
        if not self.mentions(text):
            return _NOTHING
        known, unknown = [], []
        words = list(_WORD.finditer(text))
        done = 0
        for index, word in enumerate(words):
            if word[0].lower() not in self._prefixes or word.start() < done:
                continue
            literal = text.startswith("-", word.end()) and not hyphens_join_words
            found = self._longest_at(text, words[index : index + self._longest], literal)
            if found:
                law, done = found
                known.append(law)
            elif _means_an_id(text, word):
                unknown.append(_literal_at(text, word.start()))
        return Named(tuple(known), tuple(unknown))

    def in_notes(self, lines: Iterable[str], *, tagged_only: bool = False) -> Named:
        """At the start of a line of a docstring or comment, perhaps after `@law` or `@term`."""
        named = _NOTHING
        for line in lines:
            start = _NOTE_START.match(line)
            if start and (start[1] or not tagged_only) and self.mentions(line):
                for listed in self._listed(line, start.end(), start[1]):
                    named = named.plus(listed)
        return named

    def in_list(self, text: str) -> Named:
        """In a property or a marker, where everything is meant as an id."""
        if text not in self._lists:
            found = {item: self.find(item) for item in re.findall(r"[^\s,;、，]+", text)}
            unknown = (item for item, law in found.items() if not law)
            self._lists[text] = Named(tuple(filter(None, found.values())), tuple(unknown))
        return self._lists[text]

    def find(self, text: str) -> str | None:
        """Return the id that all of `text` spells."""
        if text not in self._spellings:
            self._spellings[text] = self._spelled(text)
        return self._spellings[text]

    def _listed(self, line: str, at: int, tag: str | None) -> Iterator[Named]:
        while literal := _LITERAL.match(line, at):
            text = literal[0]
            # Japanese needs no space after an id.
            law = self.find(text) or self.find(re.split(r"(?<=[a-zA-Z0-9])(?=[^ -~])", text)[0])
            law = law or (self.find(f"{tag}-{text}") if tag else None)
            prefix, hyphen, _ = text.partition("-")
            if law:
                yield Named((law,))
            elif hyphen and prefix.lower() in self._prefixes and (tag or prefix.isupper()):
                yield Named((), (text,))
            else:
                return
            between = _NOTE_LIST.match(line, literal.end())
            if not between:
                return
            at, tag = between.end(), None

    def _longest_at(
        self, text: str, words: list[re.Match[str]], literal: bool
    ) -> tuple[str, int] | None:
        found = None
        letters = ""
        for word in words:
            letters += word[0].lower()
            if len(letters) > self._longest:
                break
            if letters in self._by_letters and _ends_whole(text, word.end(), literal):
                law = self.find(text[words[0].start() : word.end()])
                found = (law, word.end()) if law else found
        return found

    def _spelled(self, text: str) -> str | None:
        """`LAW-1-2` and `LAW-12` have the same letters, so the words must line up as well."""
        words = list(_WORD.finditer(text))
        letters = "".join([word[0] for word in words]).lower()
        for law in self._by_letters.get(letters, ()):
            written, spelling = _word_ends(words), _word_ends(list(_WORD.finditer(law)))
            between = set(_WORD.sub("", text[words[0].start() : words[-1].end()]))
            if (
                spelling.breaks <= written.joints
                and written.breaks <= spelling.joints
                and between <= set("-_ ") | set(law)  # so not across a package's dots or slashes
            ):
                return law
        return None


def _word_ends(words: list[re.Match[str]]) -> _WordEnds:
    breaks, joints = [], []
    length = 0
    for word, following in zip(words, words[1:], strict=False):  # noqa: RUF007
        length += len(word[0])
        joints.append(length)
        if word.end() < following.start():
            breaks.append(length)
    return _WordEnds(frozenset(breaks), frozenset(joints))


def _ends_whole(text: str, end: int, literal: bool) -> bool:
    if literal:
        return not _LITERAL_GOES_ON.match(text, end)
    following = text[end : end + 1]  # `oauth` is not a whole word of `oauth2`, nor `1` of `1a`
    return not (following.isascii() and (following.isdigit() or following.islower()))


def _means_an_id(text: str, prefix: re.Match[str]) -> bool:
    """`LAW-x`, `LAW_x` and `test_law_x` do; `law-abiding` and `test_long_term_plan` do not."""
    rest = text[prefix.end() : prefix.end() + 2]
    if prefix[0].isupper():
        return len(rest) == 2 and rest[0] in "-_" and rest[1].isalnum()
    return (
        prefix[0].lower() == "law"
        and bool(_TEST_OF_A_LAW.fullmatch(text, 0, prefix.start()))
        and rest.strip("_").isalnum()
    )


def _literal_at(text: str, start: int) -> str:
    literal = _LITERAL.match(text, start)
    return literal[0] if literal else text[start:]


def identity(id: str) -> str:
    """Return what is left of an id in a test's name. Two laws never share it.

    A separator between digits stays: `TestLaw1_12` and `TestLaw11_2` can be told apart.
    """
    return re.sub(r"(?<=\d)[-_.](?=\d)", " ", id).translate(str.maketrans("", "", "-_.")).casefold()


def id_words(law: str) -> list[str]:
    """`LAW-stock-non-negative` as law, stock, non, negative."""
    return re.findall(r"[^\W_]+", law.lower())
