"""The edits of a change that an amendment can list, and those that each finding needs listed.

They come from the sources alone. So an amendment that is written with no reports and no proofs
lists the same edits that a proof may later object to.
"""

import hashlib
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from evidence_ladder.model.amendments import AmendmentItem
from evidence_ladder.model.change import Change, ChangedFunction
from evidence_ladder.model.change_rules import TEST_WEAKENED
from evidence_ladder.model.edits import LAW_CODE, Effect, GateEdit, edit_key, gate_key
from evidence_ladder.model.findings import Finding
from evidence_ladder.model.source import ANY_TEXT, title_of
from evidence_ladder.model.test_changes import BaseTest, Harm, SupportEdit, SupportKind, TestEdit
from evidence_ladder.model.words import code, some
from evidence_ladder.rules.facts import Facts
from evidence_ladder.rules.setting_edits import SELECT_TESTS
from evidence_ladder.rules.weakening import gate_edits

CODE_PREFIX = "code:"


class Items(NamedTuple):
    """What an amendment of one law lists."""

    items: tuple[AmendmentItem, ...]
    related: tuple[AmendmentItem, ...]


class ChangeEdits:
    def __init__(self, facts: Facts, change: Change) -> None:
        self._facts, self._change = facts, change

    def needed_by(self, finding: Finding) -> list[AmendmentItem]:
        """List what an amendment must hold to accept the finding."""
        needed = self.functions(finding.law)
        keys = finding.edits
        if not keys:  # it does not say which edit is at fault, so any may be
            needed += [*self._tests_that_may_guard(finding.law), *self._helpers, *self._settings]
            keys = tuple(_test_key(edit.test) for edit in self._harms(finding.law))
        for key in keys:
            if key.startswith(gate_key("")):
                own = _item(finding.message.replace("The change ", "", 1), key)
                needed.append(self._gate.get((finding.law, key), own))
            elif key != LAW_CODE:
                needed += self._behind_test(key, finding.law)
            elif finding.rule == TEST_WEAKENED.id:  # a test stopped running, for no known cause
                needed += [*self._helpers, *self._settings]
        return list(dict.fromkeys(needed))

    def to_list(self, law: str | None, findings: Iterable[Finding]) -> Items:
        """Choose what to write for a law: what the findings need, and what CI may yet object to."""
        items = self.functions(law)
        for finding in findings:
            items += self.needed_by(finding)
        related = []
        if law is not None:
            related += [*self._tests_that_may_guard(law), *self._helpers, *self._settings]
            if files := self._gate.get((law, gate_key("files"))):
                related.append(files)
        unique = dict.fromkeys(items)
        return Items(tuple(unique), tuple(i for i in dict.fromkeys(related) if i not in unique))

    def current(self, law: str | None) -> dict[str, AmendmentItem]:
        """Return every edit that an amendment of the law could list, by what was edited."""
        gate = [item for (owner, _), item in self._gate.items() if owner == law]
        others = [*self._tests.values(), *self._helpers, *self._settings]
        return {item.edit: item for item in (*self.functions(law), *gate, *others)}

    def functions(self, law: str | None) -> list[AmendmentItem]:
        return [_function_item(function) for function in self._change.functions.get(law or "", ())]

    def has_unexplained_edits(self) -> bool:
        """Return True if the change edits support, or a test, that no law is known to rely on."""
        changes = self._facts.test_changes
        guarding = {_test_key(test) for tests in changes.edited.values() for test in tests}
        return bool(changes.support or self._tests.keys() - guarding)

    def _behind_test(self, key: str, law: str | None) -> list[AmendmentItem]:
        """List the edits that may have altered a test: its own, and those of the tests' support."""
        harms = {edit.harm for edit in self._harms(law) if _test_key(edit.test) == key}
        own = [self._tests[name] for name in self._related_keys(key)]
        found = [*own, *self._helpers]
        if not own or harms & {Harm.SKIPPED, Harm.LEFT_OUT, Harm.RETRIED}:
            found += self._settings
        if Harm.UNLINKED in harms:
            # A comment or a selector links a test, and neither is part of its digest.
            found.append(_item(f"unlinks the test {code(key)} from the law", f"unlinked:{key}"))
        if not found and not harms:
            found += self._tests_that_may_guard(law)  # it may depend on what they leave behind
        return found or [_item(f"weakens the test {code(key)}", f"weakened:{key}")]

    def _related_keys(self, key: str) -> list[str]:
        """Find the edited test of that key, or else those that it is part of, or that are in it."""
        if key in self._tests:
            return [key]
        return [name for name in self._tests if _is_within(key, name) or _is_within(name, key)]

    def _tests_that_may_guard(self, law: str | None) -> list[AmendmentItem]:
        """Only a run can tell which tests reach changed code, so then any test may."""
        if law in self._change.functions:
            return list(self._tests.values())
        keys = map(_test_key, self._facts.test_changes.edited.get(law or "", ()))
        return [self._tests[key] for key in keys if key in self._tests]

    def _harms(self, law: str | None) -> Sequence[TestEdit]:
        return self._facts.test_changes.edits.get(law or "", ())

    @cached_property
    def _tests(self) -> dict[str, AmendmentItem]:
        changes = self._facts.test_changes
        harms: dict[str, dict[TestEdit, None]] = {}
        for edits in changes.edits.values():
            for edit in edits:
                harms.setdefault(_test_key(edit.test), {})[edit] = None
        versions: dict[str, list[BaseTest]] = {}  # several tests may have one name
        for test in changes.all_edited:
            versions.setdefault(_test_key(test), []).append(test)
        return {key: _test_item(tests, list(harms.get(key, ()))) for key, tests in versions.items()}

    @cached_property
    def _helpers(self) -> list[AmendmentItem]:
        support = self._facts.test_changes.support
        return [_support_item(edit) for edit in support if edit.kind is not SupportKind.SETTINGS]

    @cached_property
    def _settings(self) -> list[AmendmentItem]:
        support = self._facts.test_changes.support
        items = [_support_item(edit) for edit in support if edit.kind is SupportKind.SETTINGS]
        keys = ((None, gate_key(subject)) for subject in SELECT_TESTS)
        return items + [self._gate[key] for key in keys if key in self._gate]

    @cached_property
    def _gate(self) -> dict[tuple[str | None, str], AmendmentItem]:
        groups: dict[tuple[str | None, str], list[GateEdit]] = {}
        for edit in gate_edits(self._facts, {}):
            groups.setdefault((edit.law, edit.key), []).append(edit)
        return {where: _gate_item(edits) for where, edits in groups.items()}


def _item(what: str, key: str, *state: object) -> AmendmentItem:
    key = key.replace(ANY_TEXT, "…")
    digest = hashlib.sha256(ascii([key, *state]).encode()).hexdigest()[:32]
    return AmendmentItem(f"{what[0].upper()}{what[1:].removesuffix('.')}.", key, digest)


def _function_item(function: ChangedFunction) -> AmendmentItem:
    path, name = function.path, function.name
    if not name:
        what = f"changes the code of {code(path)}"
    elif not function.digest:
        what = f"deletes {code(name)} from {code(path)}"
    elif function.old_path is None:
        what = f"adds {code(name)} to {code(path)}"
    else:
        what = f"changes {code(name)} in {code(path)}"
    key = CODE_PREFIX + edit_key(path, [name] if name else [])
    return _item(what, key, function.digest)


def _test_key(test: BaseTest) -> str:
    return edit_key(test.path, test.steps)


def _test_item(tests: Sequence[BaseTest], harms: Sequence[TestEdit]) -> AmendmentItem:
    test = tests[0]
    name = f"{code(title_of(test.steps))} in {code(test.path)}"
    what = f"edits the test {name}" if test.now else f"deletes the test {name}"
    if test.now and harms:
        gravest_first = sorted(harms, key=lambda harm: harm.is_made_up_for)
        what += f": it {some(list(dict.fromkeys(map(_predicate, gravest_first))))}"
    return _item(what, _test_key(test), *sorted(test.digest for test in tests))


def _predicate(edit: TestEdit) -> str:
    if edit.before and edit.after:
        return f"has {code(edit.after)} in place of {code(edit.before)}"
    return f"{edit.harm} ({code(edit.before)})" if edit.before else edit.harm


def _support_item(edit: SupportEdit) -> AmendmentItem:
    if edit.name:
        what = f"edits the test helper {code(edit.name)} in {code(edit.path)}"
    else:
        noun = "support" if edit.kind is SupportKind.HELPER else edit.kind
        what = f"edits the test {noun} in {code(edit.path)}"
    return _item(what, edit_key(edit.path, [edit.name] if edit.name else []), edit.digest)


def _gate_item(edits: Sequence[GateEdit]) -> AmendmentItem:
    serious = [edit for edit in edits if edit.effect is Effect.WEAKENS]
    what = "; ".join(edit.what for edit in serious or edits)
    states = {ascii([str(part) for part in edit.state]) for edit in edits}
    return _item(what, edits[0].key, *sorted(states))


def _is_within(inner: str, outer: str) -> bool:
    return inner.startswith(f"{outer}::")
