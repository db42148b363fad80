"""Posting another run's verdict. Its file is a stranger's, so only the event says where it goes."""

import os

from evidence_ladder.github.api import Api
from evidence_ladder.github.event import Branch, Event
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.verdict import Decision, Verdict
from evidence_ladder.model.words import code
from evidence_ladder.project.files import MIB
from evidence_ladder.store.verdict import load_verdict

SIZE_LIMIT = 32 * MIB


def load_published(root: str, path: str, event: Event) -> Verdict:
    if not event.head:
        raise UnusableInput(
            "`publish` needs an event that names the commit that was judged.",
            "Run this workflow on `workflow_run`.",
        )
    verdict = load_verdict(os.path.join(root, path), path, SIZE_LIMIT)
    if verdict.commit != event.head:
        raise UnusableInput(
            f"{code(path)} is a verdict for another commit than this event's, {event.head[:12]}.",
            "Download the artifact of the run that started this one: give its `run-id`.",
        )
    if verdict.decision is Decision.PASS and not verdict.laws:
        raise UnusableInput(
            f"{code(path)} claims a pass without a single law.",
            "Upload the file that the action's `report` output names, as it is.",
        )
    return verdict


def find_pull_request(api: Api, branch: Branch, commit: str | None) -> int | None:
    """The open one that stands at this commit. The event lists none for a fork's run."""
    if not branch.repository:
        return None
    owner = branch.repository.partition("/")[0]
    for pull in api.each(f"{api.repository}/pulls", state="open", head=f"{owner}:{branch.name}"):
        if Branch.of_pull_request(pull["head"]) == branch and pull["head"]["sha"].text() == commit:
            return pull["number"].count()
    return None
