"""Leaving out of a module the tests that no law can depend on, so that less is parsed."""

import re
from collections import Counter
from collections.abc import Callable

from evidence_ladder.syntax.words import is_balanced

# A function of the module itself, with its decorators. A method may matter to an heir of its class.
_DEFINITION = re.compile(
    rb"\n(?=@|def |async )((?:@.*\n(?:(?:[ \t)\]#].*|\r?)\n)*+)*+"
    rb"(?:async )?(?:def (\w+))?.*\n(?:(?:[ \t)\]].*|\r?)\n)*+)"
)
_BODY_GOES_ON = re.compile(rb"(?:(?:#.*|\r?)\n)*+[ \t]")  # after a comment that is not indented
_TEST_NAME = re.compile(rb"test\w*")


def without_spare_tests(data: bytes, names: str, may_link: Callable[[str], bool]) -> bytes:
    """Put empty lines for each test that `names` lacks, and whose text links no law."""
    uses = Counter(_TEST_NAME.findall(data))
    kept: list[bytes] = []
    between: list[bytes] = []
    position = 0
    while found := _DEFINITION.search(data, max(position - 1, 0)):
        between.append(data[position : found.start(1)])
        text, name, position = found[1], found[2] or b"", found.end()
        is_spare = uses[name] == 1 and name.decode() not in names and _is_whole(text)
        is_spare = is_spare and not _BODY_GOES_ON.match(data, position)
        if is_spare and not may_link(text.decode(errors="replace")):
            text = b"\n" * text.count(b"\n")
        kept += (between[-1], text)
    between.append(data[position:])
    # What stands between the tests, such as `pytestmark`, may speak for any of them.
    if may_link(b"\n".join(between).decode(errors="replace")):
        return data
    return b"".join([*kept, between[-1]])


def _is_whole(text: bytes) -> bool:
    """Return False if a string or a bracket may go on after it, in a line that is not indented."""
    if text.count(b'"""') % 2 or text.count(b"'''") % 2 or text.rstrip().endswith(b"\\"):
        return False
    return is_balanced(text)
