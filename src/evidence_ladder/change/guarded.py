"""Which of the changed functions are a law's."""

from collections.abc import Iterator, Mapping, Sequence

from evidence_ladder.model.change import Change, ChangedFunction
from evidence_ladder.model.law_code import LawCode
from evidence_ladder.model.laws import Manifest
from evidence_ladder.model.tree import Tree

_ByLaw = Mapping[str, LawCode]


def changes_by_law(
    change: Change, manifest: Manifest, tree: Tree, code: _ByLaw, code_before: _ByLaw
) -> tuple[dict[str, tuple[ChangedFunction, ...]], dict[str, LawCode]]:
    """Find each law's changed functions, and its code in the wider sense."""
    by_path: dict[str, list[ChangedFunction]] = {}
    for function in sorted(change.changed_functions, key=lambda f: (f.path, f.lines.start, f.name)):
        for path in {function.path, function.old_path or function.path}:
            by_path.setdefault(path, []).append(function)
    functions = {}
    for law in manifest.laws:
        own = _own(by_path, code[law.id], code_before.get(law.id, LawCode()))
        if found := tuple(dict.fromkeys(own)):
            functions[law.id] = found
    return functions, dict(code)


def _own(
    by_path: Mapping[str, Sequence[ChangedFunction]], now: LawCode, before: LawCode
) -> Iterator[ChangedFunction]:
    for path in dict.fromkeys([*now.files, *before.files]):
        for function in by_path.get(path, ()):
            is_edited = any(now.holds(function.path, line) for line in function.edited)
            old_path = function.old_path or ""
            if is_edited or any(before.holds(old_path, line) for line in function.removed):
                yield function
