"""Replacing, dropping and adding entries of a law's `files`, `tests` and `waivers`."""

import os
import posixpath
import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from difflib import unified_diff
from typing import NamedTuple, NoReturn

from evidence_ladder.languages.kinds import is_source
from evidence_ladder.manifest import paths, splices
from evidence_ladder.manifest.document import is_severity_map
from evidence_ladder.manifest.fields import ManifestErrors, Origin
from evidence_ladder.manifest.forms import is_card_or_map
from evidence_ladder.manifest.loading import is_markdown, load_manifest
from evidence_ladder.manifest.nodes import Pairs, YamlNode, pairs_of, parse_yaml
from evidence_ladder.manifest.splices import Additions, YamlSplice, scalar
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.laws import FilePattern, Law, Level, Manifest, Selector
from evidence_ladder.model.place import Place
from evidence_ladder.model.text import decode, exact_encoding
from evidence_ladder.model.tree import Tree
from evidence_ladder.model.verdict import Waiver
from evidence_ladder.model.words import code, some
from evidence_ladder.repo.files import write_together
from evidence_ladder.repo.worktree import WorkTree

_Item = FilePattern | Selector | Waiver
_NAME_IN_MARKDOWN = re.compile(
    r"(?<=`)[^`]+(?=`)|[^\s`,、，;；|：()（）<>]*[^\s`,、，;；|：()（）<>.。]"
)
_LINE = re.compile(r"([^\r\n]*)(\r\n?|\n)")


class LawEdit(NamedTuple):
    """With both `old` and `new` it replaces an entry; with one of them, it drops or adds it.

    Paths in `new` are relative to the root, or to a selector's `folder`. A new selector's level
    is written only where the law's tests are already listed by level.
    """

    law: str
    old: FilePattern | Selector | None = None
    new: _Item | None = None


class EditedTree:
    """A Tree in which some files have other texts."""

    def __init__(self, tree: Tree, texts: Mapping[str, str]) -> None:
        self._tree, self._texts = tree, texts
        self.paths: Sequence[str] = sorted({*tree.paths, *texts})

    def has(self, path: str) -> bool:
        return path in self._texts or self._tree.has(path)

    def read(self, path: str, limit: int | None = None) -> bytes:
        if path in self._texts:
            return self._texts[path].encode("utf-8", "backslashreplace")
        return self._tree.read(path, limit)


def edit_laws(tree: Tree, manifest: Manifest, edits: Iterable[LawEdit]) -> dict[str, str]:
    """Return the new text of each file that the edits change. Nothing is written.

    Raises UnusableInput unless the manifest then reads back with just these edits made.
    """
    laws = {law.id: law for law in manifest.laws}
    edits = [part for edit in edits for part in _with_implied_files(edit, laws[edit.law])]
    edits = list(dict.fromkeys(edits))
    editor = _Editor(tree, manifest)
    editor.change([edit for edit in edits if edit.old])
    editor.add([(laws[edit.law], edit.new) for edit in edits if edit.new and not edit.old])
    if edits:
        _require_only(edits, EditedTree(tree, editor.texts), manifest)
    return editor.texts


def can_edit(tree: Tree, manifest: Manifest, edit: LawEdit) -> bool:
    try:
        edit_laws(tree, manifest, [edit])
    except UnusableInput:
        return False
    return True


def _with_implied_files(edit: LawEdit, law: Law) -> Iterator[LawEdit]:
    """A card's Scope counts only while no `files` are stated, so the first entry restates it."""
    if isinstance(edit.new, FilePattern) and not edit.old:
        yield from (LawEdit(law.id, new=pattern) for pattern in law.files if pattern.implied)
    yield edit


class _Editor:
    def __init__(self, tree: Tree, manifest: Manifest) -> None:
        self.texts: dict[str, str] = {}
        self._tree, self._manifest = tree, manifest

    def change(self, edits: Iterable[LawEdit]) -> None:
        by_file: dict[str, list[LawEdit]] = defaultdict(list)
        for edit in edits:
            by_file[edit.old.place.file if edit.old else ""].append(edit)
        for path, its_edits in by_file.items():
            text, folder = self._text(path), self._manifest.folders[path]
            find = _changes_in_markdown if is_markdown(path) else _changes_in_yaml
            found = find(text, its_edits, Origin(path, folder, ManifestErrors()))
            self.texts[path] = splices.spliced(text, dict.fromkeys(found))

    def add(self, items: Sequence[tuple[Law, _Item]]) -> None:
        """To the law's own manifest. What is added to a card or a map goes in the root's."""
        root = self._manifest.path
        tops = {path: self._manifest_at(path) for path in {root, *(x.place.file for x, _ in items)}}
        by_file: dict[str, list[tuple[Law, _Item]]] = defaultdict(list)
        for law, item in items:
            by_file[law.place.file if tops[law.place.file] else root].append((law, item))
        for path, its_items in by_file.items():
            top, text = tops[path] or _refuse_a_card(path), self._text(path)
            additions = _additions(top, its_items, self._manifest.folders[path])
            self.texts[path] = splices.spliced(text, splices.added(text, top, additions))

    def _manifest_at(self, path: str) -> YamlNode | None:
        top = None if is_markdown(path) else parse_yaml(self._text(path), path)
        return None if top is None or is_card_or_map(top) else top

    def _text(self, path: str) -> str:
        return self.texts[path] if path in self.texts else decode(self._tree.read(path), path)


def _refuse_a_card(path: str) -> NoReturn:
    raise UnusableInput(
        f"{code(path)} is a card or a map, which cannot hold a waiver or another added entry.",
        "Leave --manifest out, and run `evidence-ladder init`: it writes a laws.yaml that "
        "includes this file.",
        Place(path),
    )


def _additions(
    top: YamlNode, items: Iterable[tuple[Law, _Item]], folder: str
) -> dict[str, Additions]:
    top_keys, at_top_level = pairs_of(top), is_severity_map(top)
    laws, terms = (
        pairs_of(top_keys[key][1]) if key in top_keys else {} for key in ("laws", "terms")
    )
    entries = top_keys if at_top_level else laws | terms
    additions: dict[str, Additions] = {}
    for law, item in items:
        id = law.id.casefold()
        keys = [] if at_top_level else ["terms" if id in terms else "laws"]
        keys += [law.id, *_keys(item, entries[id][1] if id in entries else None)]
        mapping = additions
        for key in keys[:-1]:
            inner = mapping.setdefault(key, {})
            mapping = inner if isinstance(inner, dict) else mapping
        if isinstance(listed := mapping.setdefault(keys[-1], []), list):
            listed.append(_as_yaml(item, folder))
    return additions


def _keys(item: _Item, entry: YamlNode | None) -> list[str]:
    """Return the keys, from a law's entry down, of the list that an item belongs in."""
    if not isinstance(item, Selector):
        return ["waivers" if isinstance(item, Waiver) else "files"]
    tests = pairs_of(entry).get("tests") if entry else None
    if tests and isinstance(tests[1].value, Pairs):
        return ["tests", "violation" if item.violation else item.level or Level.L1]
    return ["tests"]


def _changes_in_yaml(text: str, edits: Sequence[LawEdit], origin: Origin) -> Iterator[YamlSplice]:
    wanted: dict[tuple[str, int | None], list[LawEdit]] = defaultdict(list)
    for edit in edits:
        wanted[edit.law.casefold(), edit.old.place.line if edit.old else None].append(edit)
    ids = {law for law, _ in wanted}
    dropped: dict[int, tuple[YamlNode, dict[int, YamlNode]]] = {}
    for law, key, whole in _lists(parse_yaml(text, origin.path), ids, "", ""):
        lists_files = key in ("files", "scope", "file")
        items = whole.value if isinstance(whole.value, list) else [whole]
        for node in items:
            for edit in wanted.get((law, node.line), ()):
                is_its_key = lists_files == isinstance(edit.old, FilePattern)
                if not (is_its_key and _spells(str(node.value), edit, origin)):
                    continue
                if edit.new:
                    yield splices.replaced(text, node, _spelled(edit.new, origin.folder))
                else:
                    dropped.setdefault(whole.start, (whole, {}))[1][node.start] = node
    for whole, nodes in dropped.values():
        yield from splices.removed(text, whole, list(nodes.values()))


def _lists(
    node: YamlNode, ids: set[str], law: str, key: str
) -> Iterator[tuple[str, str, YamlNode]]:
    """Each text or list of texts that stands under one of the ids, with that id and its key."""
    value = node.value
    if isinstance(value, Pairs):
        pairs = pairs_of(node)
        stated = (str(pairs[name][1].value).casefold() for name in ("id", "law") if name in pairs)
        law = next(stated, law)
        for name, (_, inner) in pairs.items():
            yield from _lists(inner, ids, name if name in ids else law, name)
    elif isinstance(value, list) and not all(isinstance(item.value, str) for item in value):
        for item in value:
            yield from _lists(item, ids, law, key)
    elif value and law:
        yield law, key, node


def _changes_in_markdown(
    text: str, edits: Sequence[LawEdit], origin: Origin
) -> Iterator[YamlSplice]:
    starts = [0, *(newline.end() for newline in re.finditer("\n", text)), len(text)]
    for edit in edits:
        line = (edit.old.place.line if edit.old else None) or 1
        for name in _NAME_IN_MARKDOWN.finditer(text, starts[line - 1], starts[line]):
            if not _spells(name[0], edit, origin):
                continue
            is_code = text[name.start() - 1] == "`"
            if edit.new:
                new = _spelled(edit.new, origin.folder)
                new = new if "::" in name[0] else new.removeprefix("*::")
                yield YamlSplice(*name.span(), f"`{new}`" if " " in new and not is_code else new)
            else:
                yield _removal_from_a_line(text, name.start() - is_code, name.end() + is_code)


def _removal_from_a_line(text: str, start: int, end: int) -> YamlSplice:
    """Remove an item of a list, with the comma after it, or else the one before it."""
    if after := re.compile(r" *[,、] *").match(text, end):
        return YamlSplice(start, after.end(), "")
    before = re.compile(r"[,、] *\Z").search(text, text.rfind("\n", 0, start) + 1, start)
    return YamlSplice(before.start() if before else start, end, "")


def _spells(text: str, edit: LawEdit, origin: Origin) -> bool:
    """Return True if a text in the file is the edit's old entry."""
    place, text = Place(origin.path), text.strip() or "."
    origin = origin._replace(errors=ManifestErrors())
    if isinstance(edit.old, FilePattern):
        return str(paths.file_pattern(text, place, origin)) == str(edit.old)
    readings = (paths.selector(form, place, origin) for form in (text, paths.in_any_file(text)))
    return edit.old is not None and any(reading.text == edit.old.text for reading in readings)


def _spelled(item: _Item, folder: str) -> str:
    """Return an entry as it is written in a file whose paths are relative to `folder`."""
    if isinstance(item, FilePattern):
        return str(item._replace(glob=posixpath.relpath(f"/{item.glob}", f"/{folder}")))
    if isinstance(item, Waiver):
        return (
            f"{{evidence: {item.evidence}, reason: {scalar(item.reason)}, "
            f"owner: {scalar(item.owner)}, until: {item.until}}}"
        )
    head, colons, rest = item.text.partition("::")
    if "/" in head or is_source(head):
        head = posixpath.relpath(f"/{paths.joined(item.folder, head)}", f"/{folder}")
    return head + colons + rest


def _as_yaml(item: _Item, folder: str) -> str:
    return _spelled(item, folder) if isinstance(item, Waiver) else scalar(_spelled(item, folder))


def _require_only(edits: Sequence[LawEdit], edited: Tree, manifest: Manifest) -> None:
    wanted = {law.id: _meaning(law) for law in manifest.laws}
    for edit in edits:
        if edit.old:
            wanted[edit.law][1].discard(_identity(edit.old))
    for edit in edits:
        if edit.new:
            wanted[edit.law][1].add(_identity(edit.new))
    try:
        found = {law.id: _meaning(law) for law in load_manifest(edited, manifest.path).laws}
    except UnusableInput:
        found = {}
    if found != wanted:
        laws = some(list(dict.fromkeys(edit.law for edit in edits)))
        raise UnusableInput(
            f"{laws} cannot be edited without changing what else the manifest says, "
            "so it is left as it was.",
            "Give each law lists of its own, with no anchor, or make the edit by hand.",
            Place(manifest.path),
        )


def _meaning(law: Law) -> tuple[object, set[tuple[type, str]]]:
    """Return all that a law says, less the lines, which move."""
    rest = law._replace(place=Place(""), files=(), tests=(), waivers=(), equivalent_mutants=())
    items: list[_Item] = [*law.files, *law.tests, *law.waivers]
    return rest, set(map(_identity, items))


def _identity(item: _Item) -> tuple[type, str]:
    return type(item), _spelled(item, "")


def diff(tree: Tree, texts: Mapping[str, str]) -> str:
    """Return the edits as a unified diff."""
    return "".join(
        f"{line}\n"
        for path, text in texts.items()
        for line in unified_diff(
            decode(tree.read(path), path).splitlines(),
            text.splitlines(),
            f"a/{path}",
            f"b/{path}",
            lineterm="",
        )
    )


def save(tree: WorkTree, texts: Mapping[str, str]) -> None:
    """Write all files or none. Each keeps its encoding, line endings, mode and any link to it."""
    contents = {
        os.path.realpath(tree.absolute(path)): encoded_like(tree.read(path), text)
        for path, text in texts.items()
    }
    write_together(contents)


def encoded_like(old: bytes, text: str) -> bytes:
    encoding = exact_encoding(old)
    old_text = old.decode(encoding)
    mark = "\ufeff" if old_text.startswith("\ufeff") else ""
    lines = _LINE.findall(old_text.removeprefix(mark))
    usual = Counter(ending for _, ending in lines).most_common(1)[0][0] if lines else "\n"
    endings: dict[str, deque[str]] = defaultdict(deque)
    for line, ending in lines:
        endings[line].append(ending)
    text = _LINE.sub(lambda m: m[1] + (endings[m[1]].popleft() if endings[m[1]] else usual), text)
    return (mark + text).encode(encoding)
