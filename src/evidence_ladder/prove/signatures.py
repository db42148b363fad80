"""Which functions must be called otherwise after a change. JavaScript would not say so."""

import re
from collections.abc import Iterator, Mapping

from evidence_ladder.change.references import Target
from evidence_ladder.languages.kinds import is_source
from evidence_ladder.languages.source import source_file
from evidence_ladder.model.change import Move
from evidence_ladder.model.text import lenient_text
from evidence_ladder.prove.base_side import BaseSide
from evidence_ladder.prove.hunks import lines_of, words_in
from evidence_ladder.prove.sandbox import Files

_ASYNC = re.compile(r"\basync +(?:def |fn |function )?(\w+) ?[(<]|(\w+) *[=:] *async\b")
_SIGNATURE = re.compile(r"\((.*?)\)\s*(?:[:{]|=>|->|\w|\(|\*|\[|$)", re.DOTALL)


def called_otherwise(side: BaseSide, old_code: Mapping[str, bytes]) -> set[str]:
    """Name them as in the base and as now, since one may be renamed or moved as well."""
    before = {path: _parameters(path, old) for path, old in old_code.items()}
    paths = {*old_code, *(move.path for move in side.change.moves)}
    new_code = {path: side.head.read(path) for path in paths if side.head.has(path)}
    after = {path: _parameters(path, new) for path, new in new_code.items()}
    in_place = (Move(path, name, path, name) for path in before for name in before[path])
    names: set[str] = set()
    for move in (*in_place, *side.change.moves):
        old = before.get(move.old_path, {}).get(move.old_name)
        new = after.get(move.path, {}).get(move.name)
        if old is not None and new is not None and not _takes_the_same_calls(old, new):
            names.update(_names_in_calls(move))
    awaited = _newly_async(side, old_code)
    for move in side.change.moves:
        was_async = _is_async(move.old_name, old_code.get(move.old_path, b""))
        if was_async != _is_async(move.name, new_code.get(move.path, b"")):
            awaited.update(_names_in_calls(move))
    if awaited:
        names |= awaited | _newly_async(side, side.files)  # so are the tests' helpers
    return names


def _names_in_calls(move: Move) -> Iterator[str]:
    for path, name in (move.old_path, move.old_name), (move.path, move.name):
        yield name.rpartition(".")[2]
        yield Target.of(path, name).name


def _newly_async(side: BaseSide, old_files: Files) -> set[str]:
    """Name the functions that have become asynchronous in their place, or have ceased to be."""
    names: set[str] = set()
    for path, old in old_files.items():
        if old and is_source(path) and side.head.has(path):
            new = side.head.read(path)
            names |= (_async_names(old) ^ _async_names(new)) & words_in(old) & words_in(new)
    return names


def _is_async(name: str, content: bytes) -> bool:
    return name.rpartition(".")[2] in _async_names(content)


def _async_names(content: bytes) -> set[str]:
    return {"".join(found) for found in _ASYNC.findall(lenient_text(content))}


def _parameters(path: str, content: bytes) -> dict[str, list[str]]:
    """Give the parameters of each function, as far as its first lines show them."""
    file = source_file(path, content)
    lines, found = lines_of(file.text), {}
    for name, spans in file.outline.symbols.items():
        text = "".join(lines[spans[-1].start - 1 : spans[-1].stop - 1])
        after_name = text.partition(name.rpartition(".")[2])[2]
        if "(" in after_name.partition("\n")[0] and (signature := _SIGNATURE.search(after_name)):
            found[name] = [
                " ".join(part.split()) for part in signature[1].split(",") if part.strip()
            ]
    return found


def _takes_the_same_calls(before: list[str], after: list[str]) -> bool:
    """Return False if a parameter is gone, has moved, or is new and has no default."""
    old_names, new_names = ([re.split(r"[\s:=?]", p)[0] for p in side] for side in (before, after))
    has_moved = any(
        name in new_names and new_names.index(name) != at for at, name in enumerate(old_names)
    )
    is_wrapped = any(new.startswith("{") != old.startswith("{") for old, new in zip(before, after))  # noqa: B905
    required = [part for part in after[len(before) :] if not re.search(r"[=?*]|\.\.\.", part)]
    takes_fewer = len(after) < len(before) and not re.search(r"\*|\.\.\.", "".join(after))
    return not (has_moved or is_wrapped or required or takes_fewer)
