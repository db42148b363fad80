"""Leaving out of a file the tests that no law can depend on, so that less is parsed."""

import re
from collections import Counter
from collections.abc import Callable

# A function for `go test` as gofmt lays it out, with the comments above it.
_TEST = re.compile(
    rb"(?<=\n)(?://.*\n)*+func ((?:Test|Benchmark|Fuzz|Example)\w*)\(.*\{\r?\n"
    rb"(?:(?:[ \t].*|\r?)\n)*+\}\r?\n"
)
_TEST_NAME = re.compile(rb"(?:Test|Benchmark|Fuzz|Example)\w*(?=[(,)])")


def without_spare_tests(data: bytes, names: str, may_link: Callable[[str], bool]) -> bytes:
    """Put empty lines for each test that `names` lacks, and whose text links no law."""
    has_links = may_link(data.decode(errors="replace"))
    if has_links and may_link(without_tests(data).decode(errors="replace")):
        return data  # the file's header, or a table, may speak for any of its tests
    uses = Counter(_TEST_NAME.findall(data))

    def blanked(found: re.Match[bytes]) -> bytes:
        text, name = found[0], found[1]
        is_needed = uses[name] > 1 or name.decode() in names or b"suite.Run(" in text
        is_linked = has_links and may_link(text.decode(errors="replace"))
        if is_needed or is_linked or not _is_whole(text):
            return text
        return b"\n" * text.count(b"\n")

    return _TEST.sub(blanked, data)


def without_tests(data: bytes) -> bytes:
    return _TEST.sub(b"", data)


def _is_whole(text: bytes) -> bool:
    """Return False if its last line may be inside a string or a comment."""
    return text.count(b"`") % 2 == 0 and text.rfind(b"/*") <= text.rfind(b"*/")
