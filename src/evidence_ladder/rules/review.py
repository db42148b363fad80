"""What a reviewer is shown of each law that a change touches."""

from collections.abc import Collection

from evidence_ladder.model.change import Change, ChangedFunction
from evidence_ladder.model.law_pairs import earlier_laws
from evidence_ladder.model.source import ANY_TEXT, title_of
from evidence_ladder.model.verdict import Edited, EditKind, Review
from evidence_ladder.rules.facts import Facts


def reviews(touched: Collection[str], facts: Facts, change: Change) -> dict[str, Review]:
    earlier = earlier_laws(change.base_manifest, facts.manifest)
    stubs = _stubs(change)
    wanted, found = set(touched), {}
    for law in facts.manifest.laws:
        if law.id in wanted:
            old = earlier.get(law.id, law)
            functions = tuple(_function(edit, stubs) for edit in change.functions.get(law.id, ()))
            tests = tuple(_tests(law.id, facts, change))
            owner = old.owner or _code_owners(old.id, facts)
            found[law.id] = Review(old.severity, old.statement, owner, functions, tests)
    return found


def _code_owners(law: str, facts: Facts) -> str | None:
    """Name those whom the forge would ask to review an amendment of the law."""
    if not (amendments := facts.amendments):
        return None
    path = f"{amendments.base_prefix}{amendments.folder_of(law)}amendment.yaml"
    owners = amendments.ownership.owners_of(path)
    return ", ".join(owner.removeprefix("@") for owner in owners) or None


def _stubs(change: Change) -> set[tuple[str, str]]:
    """Find the functions that remain, though most of their body went to a new one."""
    functions = change.changed_functions
    new = {(function.path, function.name) for function in functions if not function.old_path}
    return new & {(function.old_path or "", function.old_name) for function in functions}


def _function(function: ChangedFunction, stubs: Collection[tuple[str, str]]) -> Edited:
    if not function.lines:
        return Edited(function.name, EditKind.DELETED, function.path, None)
    is_new = not function.old_path or (function.old_path, function.old_name) in stubs
    is_stub = (function.path, function.name) in stubs
    kind = EditKind.ADDED if is_new and not is_stub else EditKind.CHANGED
    line = min(function.edited, default=function.lines.start)
    return Edited(function.name, kind, function.path, line)


def _tests(law: str, facts: Facts, change: Change) -> list[Edited]:
    """List the law's tests of the base that are edited or deleted, and then its new ones."""
    changes = facts.test_changes
    edited = []
    for test in changes.edited.get(law, ()):
        if test.now is None:
            edited.append(Edited(title_of(test.steps), EditKind.DELETED, test.path, None))
        else:
            path, steps = test.now
            edited.append(
                Edited(title_of(steps), EditKind.CHANGED, path, _line(law, test.now, facts))
            )
    for path, steps in changes.added:
        if line := _line(law, (path, steps), facts):
            edited.append(Edited(title_of(steps), EditKind.ADDED, path, line))
    return list(dict.fromkeys(edited))


def _line(law: str, test: tuple[str, tuple[str, ...]], facts: Facts) -> int | None:
    """Find the line of one of the law's linked tests."""
    path, steps = test
    name = steps[-1].partition(ANY_TEXT)[0]
    for linked in facts.links.by_law[law]:
        if linked.place and linked.place.file == path and name in linked.name:
            return linked.place.line
    return None
