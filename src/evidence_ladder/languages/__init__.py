"""What is particular to each language, and a source file as its language reads it.

Each function here takes a file's path and its bytes as they were saved. Only `parse` raises.
"""

from collections.abc import Iterator

from evidence_ladder.languages.language import Language
from evidence_ladder.languages.source import Piece, source_file
from evidence_ladder.languages.table import language_of
from evidence_ladder.model.source import Outline
from evidence_ladder.syntax.nodes import SyntaxTree, Unparsable

__all__ = [
    "Language",
    "Piece",
    "Unparsable",
    "code_lines",
    "language_of",
    "lexed_pieces",
    "outline",
    "parse",
    "source_text",
]


def source_text(path: str, data: bytes) -> str:
    return source_file(path, data).text


def parse(path: str, data: bytes) -> SyntaxTree:
    return source_file(path, data).tree


def outline(path: str, data: bytes) -> Outline:
    return source_file(path, data).outline


def code_lines(path: str, data: bytes) -> list[str]:
    return source_file(path, data).code_lines


def lexed_pieces(path: str, data: bytes) -> Iterator[tuple[str, Piece]]:
    return source_file(path, data).lexed_pieces()
