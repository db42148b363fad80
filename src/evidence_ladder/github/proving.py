"""The `prove` action's steps before and after the proofs.

Finding the base takes the job's token, and the tests must not see that. So a step of its own finds
the base, and leaves a plan in a file for the step that runs the tests.
"""

import contextlib
from collections.abc import Mapping
from pathlib import Path
from tempfile import mkdtemp

import msgspec

from evidence_ladder.collect.facts import manifest_of
from evidence_ladder.github.api import Api
from evidence_ladder.github.history import CheckoutHistory
from evidence_ladder.github.masking import mask_proofs, mask_reports
from evidence_ladder.github.remote import remotes_of
from evidence_ladder.github.settings import Settings
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.request import Request
from evidence_ladder.repo.files import write_atomically
from evidence_ladder.repo.git import Git
from evidence_ladder.repo.scratch import ScratchRepository
from evidence_ladder.repo.secrets import Secrets
from evidence_ladder.repo.worktree import WorkTree, files_matching
from evidence_ladder.store.runs import OUTPUT, RUNS


class Plan(msgspec.Struct):
    request: Request  # with no base, there is nothing to prove
    budget: str


def write_plan(path: str, settings: Settings, budget: str) -> None:
    """Find the base, and fetch it into a folder beside the plan if the checkout lacks it."""
    request = settings.request()
    try:
        if settings.error:
            raise settings.error
        checkout = Git(request.root)
        folder = mkdtemp(prefix="base-", dir=Path(path).parent)
        scratch = ScratchRepository(folder, checkout, remotes_of(settings, checkout))
        request = CheckoutHistory(settings, Api(settings), checkout, scratch).with_change(request)
    finally:  # without a base, the reports still have to be masked
        write_atomically(path, msgspec.json.encode(Plan(request, budget)))


def read_plan(path: str) -> Plan:
    return msgspec.json.decode(Path(path).read_bytes(), type=Plan)


def mask_uploads(request: Request, environment: Mapping[str, str]) -> None:
    """Mask this job's secrets in the reports and proofs that it is about to upload."""
    patterns = [f"{RUNS}/**/*.xml", f"{RUNS}/*/{OUTPUT}"]
    patterns += [pattern.glob for pattern in request.junit]
    with contextlib.suppress(UnusableInput):  # the gate reports a broken manifest
        tree = WorkTree(request.root)
        patterns += [pattern.glob for pattern in manifest_of(request, tree, tree).junit]
    paths = {path for pattern in patterns for path in files_matching(pattern, request.root)}
    secrets = Secrets(environment)
    mask_reports(sorted(paths), secrets)
    mask_proofs(request.root, secrets)
