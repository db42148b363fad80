"""Warnings about what a manifest may say, but is most likely a mistake."""

from collections.abc import Iterator, Mapping
from datetime import date

from evidence_ladder.linking.ids import identity
from evidence_ladder.model.change_rules import GATE_WEAKENED
from evidence_ladder.model.findings import Finding
from evidence_ladder.model.law_code import LawCode
from evidence_ladder.model.laws import GRAVE, Manifest
from evidence_ladder.model.records import replace
from evidence_ladder.model.rule import Rule, Weight
from evidence_ladder.model.words import code, nearest
from evidence_ladder.rules.facts import Facts, Ladder
from evidence_ladder.rules.maintenance import UNKNOWN_LAW, expired_waiver, stale_files

UNREAD_LAW = Rule(
    "unread-law",
    Weight.WARNING,
    meaning="A heading, a row or a key looks like a law or a part of one, but is not read.",
    remedy="Correct its spelling or its form, or include the file that defines the law.",
    details="It is an error where the text gives the law the severity S0 or S1.",
)

_MOST_SUGGESTIONS = 20  # each is a search through all ids


def check(facts: Facts, ladder: Ladder) -> Iterator[Finding]:
    return _unread_laws(facts.manifest)


def manifest_warnings(
    manifest: Manifest, law_code: Mapping[str, LawCode], today: date
) -> list[Finding]:
    """Return the warnings of `validate`, file by file from the top."""
    found = [
        *(stale for law in manifest.laws for stale in stale_files(law, law_code[law.id])),
        *_unread_laws(manifest),
        *_undefined_terms(manifest),
        *_lowered_bars(manifest),
        *_expired_waivers(manifest, today),
    ]
    warnings = (replace(finding, weight=Weight.WARNING) for finding in found)
    return sorted(warnings, key=lambda finding: finding.place or ())


def _unread_laws(manifest: Manifest) -> Iterator[Finding]:
    for unread in manifest.unread:
        rule = UNREAD_LAW.at(Weight.ERROR) if unread.severity in GRAVE else UNREAD_LAW
        yield rule.finding(unread.message, unread.next, unread.place)


def _undefined_terms(manifest: Manifest) -> Iterator[Finding]:
    ids = {identity(law.id): law.id for law in manifest.laws}
    undefined = ((law, t) for law in manifest.laws for t in law.terms if identity(t) not in ids)
    for number, (law, term) in enumerate(undefined):
        close = nearest(term[:80], ids.values()) if number < _MOST_SUGGESTIONS else None
        guess = f"Did you mean {code(close)}? If not, define" if close else "Define"
        yield UNKNOWN_LAW.finding(
            f"{law.id} names the term {code(term)}, which is not defined.",
            f"{guess} it under `terms`, or include its card.",
            law.place,
            law.id,
        )


def _lowered_bars(manifest: Manifest) -> Iterator[Finding]:
    """An included manifest may set the policy of its own laws, but not out of sight."""
    from evidence_ladder.rules.setting_edits import lowered_cells

    for law in manifest.laws:
        if lowered := list(lowered_cells(manifest.policy[law.severity], law.bar)):
            yield GATE_WEAKENED.finding(
                f"An included `policy` requires less of {law.id} than {code(manifest.path)} "
                f"requires of {law.severity}: {', '.join(lowered)}.",
                "Remove that override, unless this part of the project is meant to have it.",
                law.place,
                law.id,
            )


def _expired_waivers(manifest: Manifest, today: date) -> Iterator[Finding]:
    for law in manifest.laws:
        yield from (expired_waiver(law, waiver) for waiver in law.waivers if waiver.until < today)
