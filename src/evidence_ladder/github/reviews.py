"""Whether GitHub would let an amendment be merged without its owner's review.

The job's token can read a branch's rulesets, but not its classic protection rule. So this reports
only what is plain to see. It never changes the verdict.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from urllib.parse import quote

from msgspec import Struct, field

from evidence_ladder.github.api import Api
from evidence_ladder.github.settings import Settings
from evidence_ladder.model.amendments import AmendmentResult
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.verdict import Verdict
from evidence_ladder.model.words import code, some


class _ClassicProtection(Struct):
    enabled: bool | None = None


class _Branch(Struct):
    protected: bool
    protection: _ClassicProtection = field(default_factory=_ClassicProtection)


class _ReviewSettings(Struct):
    require_code_owner_review: bool = False
    required_reviewers: list[object] = []


class _BranchRule(Struct):
    parameters: _ReviewSettings | None = None

    @property
    def asks_owners(self) -> bool:
        settings = self.parameters or _ReviewSettings()
        return settings.require_code_owner_review or bool(settings.required_reviewers)


class _CodeOwnersError(Struct):
    kind: str
    suggestion: str | None = None  # "make sure @ann exists and has write access…"


class _CodeOwnersErrors(Struct):
    errors: list[_CodeOwnersError]


def review_warnings(verdict: Verdict, settings: Settings, api: Api) -> list[tuple[str, str]]:
    """Return each warning's message and next action. A request that fails gives none."""
    accepted = [amendment for amendment in verdict.amendments if not amendment.problem]
    branch = settings.event.target_branch
    if not (accepted and branch and settings.event.pull_request) or settings.job.is_on_gitea:
        return []
    warnings: list[tuple[str, str]] = []
    with suppress(UnusableInput):
        warnings += _of_the_branch(branch, api)
    with suppress(UnusableInput):
        warnings += _of_the_owners(accepted, branch, api)
    return warnings


def _of_the_branch(name: str, api: Api) -> Iterator[tuple[str, str]]:
    path = f"branches/{quote(name, safe='')}"
    branch = api.get(f"{api.repository}/{path}", _Branch)
    if branch.protected:
        if branch.protection.enabled is not False:
            return
        pages = api.pages(f"{api.repository}/rules/{path}", list[_BranchRule])
        rules = [rule for page in pages for rule in page]
        if not rules or any(rule.asks_owners for rule in rules):
            return
    yield (
        f"{code(name)} does not require a code owner's review, so an amendment can be merged "
        "without one.",
        'Switch on "Require review from Code Owners" for that branch.',
    )


def _of_the_owners(
    amendments: Sequence[AmendmentResult], branch: str, api: Api
) -> Iterator[tuple[str, str]]:
    errors = api.get(f"{api.repository}/codeowners/errors", _CodeOwnersErrors, ref=branch).errors
    advice = " ".join(error.suggestion or "" for error in errors if error.kind == "Unknown owner")
    unknown = {word.rstrip(",") for word in advice.casefold().split()}
    for owners in dict.fromkeys(amendment.owners for amendment in amendments):
        if owners and all(owner.casefold() in unknown for owner in owners):
            names = some([code(owner.removeprefix("@")) for owner in owners])
            yield (
                f"GitHub knows no {names} with write access, so it asks nobody to review the "
                "amendment.",
                f"Correct CODEOWNERS on {code(branch)}, or give that owner write access.",
            )
