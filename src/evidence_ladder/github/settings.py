"""All that the runner tells the action."""

from collections.abc import Mapping
from typing import NamedTuple

from evidence_ladder.github.event import Event, read_event
from evidence_ladder.github.inputs import Inputs, read_inputs
from evidence_ladder.github.job import Job
from evidence_ladder.github.workspace import Workspace
from evidence_ladder.model.errors import UnusableInput


class Settings(NamedTuple):
    job: Job
    inputs: Inputs
    event: Event
    workspace: Workspace
    fault: UnusableInput | None

    @property
    def is_from_fork(self) -> bool:
        return bool(self.event.branch and not self.event.branch.is_in(self.job.repository))


def read_settings(environment: Mapping[str, str]) -> Settings:
    """A fault is kept and not raised: its error verdict has to replace an earlier green comment."""
    job = Job.of(environment)
    inputs, faults = read_inputs(environment, job)
    event, workspace = Event(job.run), Workspace(job.workspace)
    try:
        event = read_event(job, publishing=bool(inputs.publish))
        workspace.enter(inputs.working_directory)
    except UnusableInput as fault:
        faults.append(fault)
    return Settings(job, inputs, event, workspace, faults[0] if faults else None)
