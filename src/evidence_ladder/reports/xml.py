"""Streaming XML within the limits. A reader says what to do as each element opens and closes."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import NoReturn
from xml.etree.ElementTree import TreeBuilder
from xml.parsers import expat

from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.repo.files import MIB
from evidence_ladder.reports.stream import PIECE, Excerpt, cut_off, refusal, start_and_end

DEPTH_LIMIT = 200
TAG_LIMIT = 16 * MIB  # expat holds a tag or comment whole

Attributes = dict[str, str]  # names in lower case
Closer = Callable[[], object]
Opener = Callable[[Attributes], Closer | None]

_ENDED_EARLY = {
    expat.errors.codes[message]
    for message in (
        expat.errors.XML_ERROR_NO_ELEMENTS,
        expat.errors.XML_ERROR_UNCLOSED_TOKEN,
        expat.errors.XML_ERROR_PARTIAL_CHAR,
        expat.errors.XML_ERROR_UNCLOSED_CDATA_SECTION,
    )
}
_SYNTAX = expat.errors.codes[expat.errors.XML_ERROR_SYNTAX]
_JUNK = expat.errors.codes[expat.errors.XML_ERROR_JUNK_AFTER_DOC_ELEMENT]

_SYMBOLS = 0x2400  # Unicode's "Control Pictures"
_FORBIDDEN = {chr(point): chr(_SYMBOLS + point) for point in range(32) if point not in (9, 10, 13)}
_FORBIDDEN |= {"\ufffe": "\ufffd", "\uffff": "\ufffd"}
# A reference that may be to a forbidden character. Newline, the common one, is passed over.
_REFERENCE = re.compile(
    r"&#(?!10;|xA;)(?:0{0,8}([12]?\d|3[01]|[56]\d{4})|[xX]0{0,8}(1?[\da-fA-F]|[dDfF][\da-fA-F]{3}));",
    re.ASCII,
)
_LONGEST_REFERENCE = 16
_HOLE = "\0" * 512  # a disk block that was never written: left for the parser to refuse


def plain(tag: str) -> str:
    """Return a tag in lower case, and with no namespace prefix."""
    return tag.rpartition(":")[2].lower()


class XmlStream:
    """One pass over one file. Text is dropped unless a reader listens for it."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.openers: Mapping[str, Opener] = {}  # by plain tag; other elements are passed through
        self._closers: list[Closer | None] = []
        self._bytes_fed = 0
        self._bytes_parsed = 0
        self._lines_skipped = 0
        self._parser = expat.ParserCreate("utf-8")
        self._parser.buffer_text = True
        self._parser.StartElementHandler = self._start
        self._parser.EndElementHandler = self._end
        self._parser.EntityDeclHandler = self._refuse_declaration
        self._parser.AttlistDeclHandler = self._refuse_declaration

    @property
    def depth(self) -> int:
        """How many elements are open; within an opener, how many are around its own."""
        return len(self._closers)

    @property
    def line(self) -> int:
        return self._parser.CurrentLineNumber + self._lines_skipped

    @property
    def offset(self) -> int:
        """Where the element that is being opened starts, on the scale of `end`."""
        return self._parser.CurrentByteIndex

    @property
    def end(self) -> int:
        """Where the text that the parser has been given ends."""
        return self._bytes_fed

    def listen(self, on_text: Callable[[str], object] | None) -> None:
        self._parser.CharacterDataHandler = on_text

    def ignore_content(self, _: Attributes) -> Closer:
        """Give an opener for captured output, which says nothing, even if it looks like markup."""
        openers, self.openers = self.openers, {}
        return partial(setattr, self, "openers", openers)

    def capture(self, take: Callable[[str], object]) -> Closer:
        """Hand an excerpt of the open element's text to `take`."""
        text = Excerpt()

        def close() -> None:
            self.listen(None)
            self.openers = openers
            take(str(text))

        openers, self.openers = self.openers, {}
        self.listen(text.add)
        return close

    def read(self, pieces: Iterable[str]) -> None:
        waiting = ""
        for piece in pieces:
            waiting += piece
            # expat scans an unfinished tag again with each piece, so a long one gets larger pieces.
            if self._bytes_fed - self._bytes_parsed < PIECE or len(waiting) >= MIB:
                self._feed(waiting)
                waiting = ""
        self._feed(waiting, last=True)
        del self._parser  # its handlers refer to us, so only the cycle collector would free it

    def _feed(self, text: str, last: bool = False) -> None:
        data = text.encode("utf-8", "replace")
        self._bytes_fed += len(data)
        try:
            self._parser.Parse(data, last)
        except expat.ExpatError as error:
            raise self._malformed(error, last and not data) from None
        self._bytes_parsed = max(self._bytes_parsed, self._parser.CurrentByteIndex)  # may be -1
        if self._bytes_fed - self._bytes_parsed > TAG_LIMIT:
            self.refuse(
                f"has a tag or comment over the limit of {TAG_LIMIT // MIB} MiB",
                "Shorten the message in it.",
            )

    def skip(self, text: str) -> None:
        """Account for well-formed text that a reader took in by itself."""
        self._lines_skipped += text.count("\n")

    def refuse(self, cause: str, next: str) -> NoReturn:
        raise refusal(self.name, cause, next, self.line) from None

    def refuse_depth(self) -> NoReturn:
        self.refuse(f"is nested deeper than the limit of {DEPTH_LIMIT}", "Flatten the report.")

    def _start(self, tag: str, attributes: Attributes) -> None:
        closers = self._closers
        if len(closers) >= DEPTH_LIMIT:
            self.refuse_depth()
        opener = self.openers.get(tag) or self.openers.get(plain(tag))
        if opener and not "".join(attributes).islower():
            attributes = {key.lower(): value for key, value in attributes.items()}
        closers.append(opener(attributes) if opener else None)

    def _end(self, _tag: str) -> None:
        if closer := self._closers.pop():
            closer()

    def _refuse_declaration(self, *_: object) -> None:
        self.refuse(
            "has entity declarations or attribute lists in its DOCTYPE, which are not allowed",
            "Remove them. A plain DOCTYPE line may stay.",
        )

    def _malformed(self, error: expat.ExpatError, at_end: bool) -> UnusableInput:
        line = error.lineno + self._lines_skipped
        if error.code in _ENDED_EARLY or (at_end and error.code == _SYNTAX):
            return cut_off(self.name, line)
        cause = f"is not well-formed XML: {expat.ErrorString(error.code)} at line {line}"
        if error.code == _JUNK:
            return refusal(self.name, cause, "Give each report a file of its own.", line)
        return refusal(self.name, cause, "Generate it again, with one process writing to it.", line)


class GrowingTree(XmlStream):
    """An element tree that is built a piece at a time, with no Python call for each element.

    After each piece `take_elements` is called, which should remove the elements that it has read.
    Until the end of the file, the last child of each element may still be open.
    """

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.builder = TreeBuilder()
        self.document = self.builder.start("document", {})
        self._parser.StartElementHandler = self.builder.start
        self._parser.EndElementHandler = self.builder.end
        self._parser.CharacterDataHandler = self.builder.data
        self._parser.CommentHandler = self.take_comment

    def take_elements(self, is_complete: bool) -> None:
        raise NotImplementedError

    def take_comment(self, text: str) -> None:
        raise NotImplementedError

    def _feed(self, text: str, last: bool = False) -> None:
        super()._feed(text, last)
        self._shorten_open_texts()
        self.take_elements(is_complete=last)

    def _shorten_open_texts(self) -> None:
        """Keep only the start and the end of a long text, such as a test's captured output."""
        self.builder.comment("")  # makes the builder put its pending text into the tree
        element, depth = self.document, 0
        while len(element):
            element, depth = element[-1], depth + 1
            if depth > DEPTH_LIMIT:
                self.refuse_depth()
            element.text = element.text and start_and_end(element.text)
            element.tail = element.tail and start_and_end(element.tail)


class _FirstTags(XmlStream):
    def __init__(self, name: str) -> None:
        self.tags: list[str] = []
        super().__init__(name)

    def _start(self, tag: str, attributes: Attributes) -> None:
        super()._start(tag, attributes)
        self.tags.append(plain(tag))
        if len(self.tags) == 2:
            raise StopIteration


def first_tags(pieces: Iterable[str], name: str) -> tuple[str, str]:
    """Return the root and its first child, which tell one format from another."""
    outline = _FirstTags(name)
    try:
        outline.read(pieces)
    except StopIteration:
        return outline.tags[0], outline.tags[1]
    return outline.tags[0], ""


def made_legal(pieces: Iterable[str]) -> Iterator[str]:
    """Replace each control character, which runners write though XML forbids it, by its symbol.

    So ESC becomes ␛. Deleting it could join its neighbours into markup, such as the `]]>` that
    ends captured output.
    """
    held = ""
    for piece in pieces:
        text = held + piece
        cut = text.rfind("&", -_LONGEST_REFERENCE)  # a reference may go on in the next piece
        text, held = (text, "") if cut < 0 else (text[:cut], text[cut:])
        yield _with_symbols(text)
    yield _with_symbols(held)


def _with_symbols(text: str) -> str:
    for control, symbol in _FORBIDDEN.items():
        if control in text and not (control == "\0" and _HOLE in text):
            text = text.replace(control, symbol)
    return _REFERENCE.sub(_symbol, text.replace("&#27;", "␛")) if "&" in text else text


def _symbol(reference: re.Match[str]) -> str:
    point = int(reference[1]) if reference[1] else int(reference[2], 16)
    if 0xD800 <= point <= 0xDFFF:  # Java writers refer to each half of a pair
        return f"\\u{point:x}"
    return _FORBIDDEN.get(chr(point), reference[0])
