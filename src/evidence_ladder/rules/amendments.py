"""Amendments: which of them count, and which errors they turn into warnings."""

import hashlib
import posixpath
import shlex
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from evidence_ladder.model.amendments import (
    AMENDMENTS_FOLDER,
    GATE_FOLDER,
    Amendment,
    AmendmentFile,
    AmendmentItem,
    AmendmentResult,
    Amendments,
    Draft,
)
from evidence_ladder.model.change import Change
from evidence_ladder.model.findings import Finding, fault_of
from evidence_ladder.model.law_pairs import earlier_laws
from evidence_ladder.model.records import replace
from evidence_ladder.model.rule import Weight
from evidence_ladder.model.words import code, some
from evidence_ladder.repo.codeowners import account
from evidence_ladder.rules import registry
from evidence_ladder.rules.amendable import CODE_PREFIX, ChangeEdits
from evidence_ladder.rules.facts import Facts

_MOST_NAMED = 4
_PLACEHOLDER = "Replace this line with the reason for the change."


class Amended(NamedTuple):
    findings: list[Finding]
    amendments: tuple[AmendmentResult, ...] = ()
    drafts: tuple[Draft, ...] = ()  # for the errors that are left


def is_amendable(finding: Finding) -> bool:
    return bool(finding.edits) or registry.is_weakening(finding.rule)


def with_amendments(findings: Sequence[Finding], facts: Facts) -> Amended:
    """Turn the errors that an amendment accepts into warnings, and say how to amend the others."""
    if facts.change is None or facts.amendments is None:
        return Amended(list(findings))
    record = AmendmentRecord(facts, facts.change, facts.amendments)
    laws_by_fault: dict[object, list[str | None]] = {}
    for finding in findings:
        if finding.weight is Weight.ERROR:
            laws_by_fault.setdefault(fault_of(finding), []).append(finding.law)
    judged = []
    errors: dict[str | None, list[Finding]] = {}
    unaccepted = set()
    for finding in findings:
        if finding.weight is Weight.ERROR and is_amendable(finding):
            errors.setdefault(finding.law, []).append(finding)
            finding = record.judge(finding, laws_by_fault[fault_of(finding)])
            if finding.weight is Weight.ERROR:
                unaccepted.add(finding.law)
        judged.append(finding)
    drafts = []
    for law, own in errors.items():
        if law in unaccepted:
            draft = record.draft(law, own, _PLACEHOLDER)
            seed = ascii([facts.commit, draft.items]).encode()
            drafts.append(Draft(record.path_for(law, seed), draft))
    return Amended(judged, record.results(errors), tuple(drafts))


class AmendmentRecord:
    """The amendments of one change. Laws are named by the ids that they have now."""

    def __init__(self, facts: Facts, change: Change, amendments: Amendments) -> None:
        self.edits = ChangeEdits(facts, change)
        self._today, self._amendments = facts.today, amendments
        self._earlier = earlier_laws(change.base_manifest, facts.manifest)
        self._ids_now = {old.id: law for law, old in self._earlier.items()}
        base_laws = change.base_manifest.laws if change.base_manifest else ()
        self._laws = {law.id: law for law in (*facts.manifest.laws, *base_laws)}
        self._base_folders = {GATE_FOLDER, *(law.id for law in base_laws)}
        self._problems = {file.path: self._problem(file) for file in amendments.files}

    def judge(self, error: Finding, laws: Sequence[str | None]) -> Finding:
        """`laws` are all that have this same error, which one command should amend."""
        files = self._files_of(error.law)
        valid = [file for file in files if not self._problems[file.path]]
        listed = _digests(valid)
        missing = [item for item in self.edits.needed_by(error) if item.digest not in listed]
        if valid and not missing:
            paths = some([code(file.path) for file in valid])
            action = f"Reviewer: approve {paths} only if the law should change in this way."
            return replace(error, weight=Weight.WARNING, next=action, amended=True)
        return replace(error, next=f"{error.next} {self._advice(error.law, laws, files, missing)}")

    def draft(self, law: str | None, findings: Iterable[Finding], reason: str) -> Amendment:
        items, related = self.edits.to_list(law, findings)
        return Amendment(
            version=1,
            law=self._base_id(law),
            date=self._today,
            reason=reason,
            items=items,
            related=related,
        )

    def path_for(self, law: str | None, seed: bytes) -> str:
        """Name the file of this change to rewrite, or else a new one that `seed` makes unique."""
        own = [file.path for file in self._files_of(law) if file.is_new]
        if own:
            return next((path for path in own if self._problems[path]), own[-1])
        name = f"{self._today}-{hashlib.sha256(seed).hexdigest()[:8]}.yaml"
        return self._amendments.folder_of(self._base_id(law)) + name

    def results(self, errors: Mapping[str | None, list[Finding]]) -> tuple[AmendmentResult, ...]:
        """Describe each file in the change's own words, since its author can edit the file's."""
        results = []
        for file in self._amendments.files:
            amendment = file.amendment
            law = self.id_now(amendment.law)
            current = self.edits.current(law)
            shown = [current[item.edit] for item in amendment.items if item.edit in current]
            for error in errors.get(law, ()):
                shown += self.edits.needed_by(error)
            listed = _digests([file])
            accepts = dict.fromkeys(item.what for item in shown if item.digest in listed)
            owners, problem = self.owners_of(file.path), self._problems[file.path]
            results.append(
                AmendmentResult(
                    file.path, amendment.law, amendment.reason, owners, tuple(accepts), problem
                )
            )
        return tuple(results)

    def owners_of(self, path: str) -> tuple[str, ...]:
        """Return whom the forge asks. If the project moves, only those who owned it count."""
        amendments = self._amendments
        asked = amendments.ownership.owners_of(amendments.prefix + path)
        before = amendments.ownership.owners_of(amendments.base_prefix + path)
        return tuple(owner for owner in asked if owner in before)

    def why_unowned(self, law: str | None, path: str) -> str | None:
        """Name the line of CODEOWNERS that is missing, if the forge would not ask the owner."""
        ownership, prefix = self._amendments.ownership, self._amendments.prefix
        if ownership.problem:
            return (
                f"The base's {code(ownership.path)} {ownership.problem}, so nobody is asked "
                "to review an amendment. Merge a fix for that first."
            )
        base_id = self._base_id(law)
        owner = account(self._laws[base_id].owner or "") if base_id in self._laws else None
        asked = self.owners_of(path)
        if not asked:
            cause = "An amendment counts only if the base's CODEOWNERS gives it an owner."
        elif owner and (old := self._folder_left_behind(base_id, owner, asked)):
            cause = f"CODEOWNERS gives {code(owner)} the folder {code(old)}, and not this law's."
        else:
            return None
        folder = self._amendments.folder_of(base_id) if owner else self._amendments.folder
        line = ownership.line_for(prefix + folder, [owner or "@OWNER"])
        return (
            f"{cause} First merge the line {code(line)} at the end of {code(ownership.path)}, "
            "in a separate pull request."
        )

    def _folder_left_behind(self, law: str | None, owner: str, asked: Sequence[str]) -> str | None:
        """Find the owner's line for the law's old id or place, which an earlier change altered."""
        if owner.lower() in map(str.lower, asked):
            return None
        ours = self._amendments.prefix + self._amendments.folder
        for path in self._amendments.ownership.paths_of(owner):
            parent, name = posixpath.split(path)
            if f"{parent}/" == ours:
                if name not in self._base_folders:
                    return path
            elif name == law and posixpath.basename(parent) == AMENDMENTS_FOLDER:
                return path
        return None

    def _advice(
        self,
        law: str | None,
        laws: Sequence[str | None],
        files: Sequence[AmendmentFile],
        missing: Sequence[AmendmentItem],
    ) -> str:
        names = [name or GATE_FOLDER for name in dict.fromkeys(laws)]
        names = [] if len(names) > _MOST_NAMED else names  # with no name, it takes them all
        words = ["evidence-ladder", "amend", *names, *self._amendments.flags]
        command = code(f'{shlex.join(words)} --reason "…"', 400)
        unowned = self.why_unowned(law, self.path_for(law, b""))
        if not files:
            return f"If it is intended, run {command}. {unowned or ''}".rstrip()
        path = files[-1].path
        problem = self._problems[path]
        if problem is None:
            problem = f"It does not list {some([code(_name(item)) for item in missing])}."
        advice = f"The amendment {code(path)} does not accept this change. {problem}"
        if unowned and unowned == problem:
            return advice
        return f"{advice} If the change is intended, run {command}. {unowned or ''}".rstrip()

    def _problem(self, file: AmendmentFile) -> str | None:
        """Say why the file counts for nothing, if that is so."""
        if file.problem:
            return file.problem
        base_id = file.amendment.law
        law = self.id_now(base_id)
        if base_id is not None and base_id not in self._laws:
            return f"{code(base_id)} is not a law of the base or of this change."
        folder = self._amendments.folder_of(self._base_id(law))
        if file.path.rpartition("/")[0] + "/" != folder:
            return f"It must be in {code(folder)}, so that the right owner is asked."
        if unowned := self.why_unowned(law, file.path):
            return unowned
        if edited := self._edited_since(file, law):
            return f"{some([code(_name(item)) for item in edited])} changed after it was written."
        return None

    def _edited_since(self, file: AmendmentFile, law: str | None) -> list[AmendmentItem]:
        """List the items that differ now, unless another amendment of the change lists that."""
        current = self.edits.current(law)
        others = [other for other in self._files_of(law) if self.owners_of(other.path)]
        listed = _digests(other for other in others if not other.problem)
        edited = []
        for item in file.amendment.items:
            if item.edit in current:
                if current[item.edit].digest not in listed:
                    edited.append(item)
            elif item.edit.startswith(CODE_PREFIX) and not self._amendments.is_one_commit:
                edited.append(item)  # restoring a test is harmless, but restoring code may not be
        return edited

    def _files_of(self, law: str | None) -> list[AmendmentFile]:
        return [file for file in self._amendments.files if self.id_now(file.amendment.law) == law]

    def _base_id(self, law: str | None) -> str | None:
        return self._earlier[law].id if law in self._earlier else law

    def id_now(self, base_id: str | None) -> str | None:
        return self._ids_now.get(base_id, base_id) if base_id else None


def _digests(files: Iterable[AmendmentFile]) -> set[str]:
    amendments = [file.amendment for file in files]
    return {item.digest for each in amendments for item in (*each.items, *each.related)}


def _name(item: AmendmentItem) -> str:
    """Drop the kind from a key such as `code:src/stock.py::reserve`."""
    kind, _, rest = item.edit.partition(":")
    return rest if kind.isalpha() and not rest.startswith(":") and rest else item.edit
