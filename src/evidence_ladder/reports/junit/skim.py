"""Taking runs of bare passes out of a report's text, since most of a large report is such runs.

Each run gives way to a processing instruction. Only the parser knows whether that is markup, or
text in a comment or a CDATA section, so a run counts only once the parser has met its instruction.
"""

import re
from collections import deque
from collections.abc import Iterable, Iterator

_VALUE = r"[ !#-%'-;=?-~]*+"  # printable ASCII that XML gives no meaning
_END = r'" time="[0-9.]*+" ?(?:/>|>[ \t\n]*+</testcase>)[ \t\n]*+'
_RUN = re.compile(rf'((?:<testcase classname="{_VALUE}" name="{_VALUE}{_END})++)')
_TARGET = "evidence-ladder-skimmed"


class NotSkimmable(Exception):
    """The report must be read again, all of it by the parser."""


class Skimmer:
    def __init__(self) -> None:
        self._runs: deque[str] = deque()

    def skimmed(self, pieces: Iterable[str]) -> Iterator[str]:
        tail = ""
        for piece in pieces:
            if _TARGET in tail + piece:
                raise NotSkimmable
            tail = (tail + piece)[-len(_TARGET) :]
            parts = _RUN.split(piece)
            self._runs += parts[1::2]
            yield f"<?{_TARGET}?>".join(parts[::2])

    def take(self, target: str) -> Iterator[tuple[str, str]]:
        """The class and the name of each pass that an instruction stands for."""
        if target != _TARGET:
            return iter(())
        quoted = self._runs.popleft().split('"')
        return zip(quoted[1::6], quoted[3::6], strict=True)

    def finish(self) -> None:
        """Each instruction that the parser did not meet is a run that is left over."""
        if self._runs:
            raise NotSkimmable
