"""Which law of one version of a manifest became which law of the next."""

from evidence_ladder.model.laws import Law, Manifest


def earlier_laws(base: Manifest | None, head: Manifest) -> dict[str, Law]:
    """Return the base's version of each law that has one, by the id that the law has now.

    A law with a new id is recognised by its statement and its `files`.
    """
    unpaired = {law.id.casefold(): law for law in base.laws} if base else {}
    earlier = {}
    for law in head.laws:
        if old := unpaired.pop(law.id.casefold(), None):
            earlier[law.id] = old
    by_content: dict[object, list[Law]] = {}
    for old in unpaired.values():
        by_content.setdefault(_content(old), []).append(old)
    for law in head.laws:
        if law.id in earlier or not (law.statement or law.files):
            continue
        if candidates := by_content.get(_content(law)):
            earlier[law.id] = candidates.pop(0)
    return earlier


def removed_laws(base: Manifest | None, head: Manifest) -> list[Law]:
    kept = {law.id for law in earlier_laws(base, head).values()}
    return [law for law in base.laws if law.id not in kept] if base else []


def _content(law: Law) -> object:
    return tuple((law.statement or "").split()), frozenset(map(str, law.files))
