"""Finding the paths and names in the free text of cards and maps."""

import re
from collections.abc import Iterable

from evidence_ladder.languages.kinds import is_source
from evidence_ladder.manifest.fields import Origin
from evidence_ladder.manifest.paths import is_outside, joined
from evidence_ladder.model.laws import FilePattern
from evidence_ladder.model.place import Place

SEPARATOR = re.compile(r"[,、，;；](?![^{}]{0,200}\})|<br ?/?>")  # between names, outside braces
_PLACEHOLDERS = frozenset({"", "-", "–", "—", "n/a", "none", "tbd", "todo", "なし", "未定"})
_ENDPOINT = re.compile(r"\b(?:GET|POST|PUT|PATCH|DELETE)\s+\S+|\w{1,20}://\S+")
_WORD = re.compile(
    r"(?:(?<=/)\([\w.-]{1,80}\)(?=/)"  # a folder, as in app/(shop)/page.tsx
    r"|(?<=[/.])\{[\w,.-]{1,200}\}"
    r"|[^\s`'\",、，;；:：#()（）「」<>|])+"
)
_JAPANESE_AFTER_AN_ENDING = re.compile(r"(\.[a-z]{1,5})[\u3040-\u9fff][^/]*$")


def is_placeholder(text: str) -> bool:
    return text.lower() in _PLACEHOLDERS


def mentioned(texts: Iterable[tuple[str, Place]], origin: Origin) -> tuple[FilePattern, ...]:
    """What may be paths in prose, less their line numbers. Whether they exist is still open."""
    words = (
        (_JAPANESE_AFTER_AN_ENDING.sub(r"\1", word).rstrip(".。").replace("\\_", "_"), place)
        for text, place in texts
        for word in _WORD.findall(_ENDPOINT.sub(" ", text))
    )
    found = (
        FilePattern(joined(origin.folder, word), place, implied=True)
        for word, place in words
        if re.search(r"\w[/\\]", word) or is_source(word)
    )
    return tuple(pattern for pattern in found if not is_outside(pattern.glob))
