"""Tests that the sources define and no report holds."""

from collections.abc import Collection
from typing import NamedTuple

from evidence_ladder.judge.addresses import Address
from evidence_ladder.judge.definitions import Catalog, Definition
from evidence_ladder.judge.selectors import Group
from evidence_ladder.model.kinds import SCRIPTS, Language, language_of
from evidence_ladder.model.source import ANY_TEXT


class Unrun(NamedTuple):
    definition: Definition
    address: Address
    classname: str  # near to how its runner would spell it
    name: str

    @property
    def group(self) -> Group:
        return Group(self.address, self.classname, (self.name,))


def unrun_tests(
    catalog: Catalog, ran: Collection[int], unexplained: Collection[str]
) -> list[Unrun]:
    """`ran` has the `id` of each definition that a report holds.

    A file in `unexplained` has results that fit no definition. A test whose name is made at run
    time may be one of those.
    """
    unrun: list[Unrun] = []
    for path, definitions in catalog.by_file.items():
        absent = [one for one in definitions if one.collected and id(one) not in ran]
        if absent and language_of(path) in SCRIPTS:
            # `node --test` reports a test that has subtests as a suite.
            parents = {one.steps[:end] for one in definitions for end in range(len(one.steps))}
            absent = [one for one in absent if one.steps not in parents]
        if path in unexplained:
            absent = [one for one in absent if ANY_TEXT not in "".join(one.steps)]
        unrun += map(_spelled, absent)
    return unrun


def _spelled(definition: Definition) -> Unrun:
    path = definition.home.path
    *scopes, name = steps = [step.replace(ANY_TEXT, "…") for step in definition.steps]
    language = language_of(path)
    if language is Language.PYTHON:
        classname = ".".join([path.removesuffix(".py").replace("/", "."), *scopes])
        return Unrun(definition, Address(path, tuple(scopes)), classname, name)
    if language is Language.JAVA:
        package = path.rpartition("java/")[2].split("/")[:-1]
        classname = ".".join([*package, "$".join(scopes)])
        return Unrun(definition, Address(path, tuple(scopes)), classname, name)
    joint = "/" if language is Language.GO else " > "
    return Unrun(definition, Address(path, joint=joint), path, joint.join(steps))
