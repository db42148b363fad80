import pytest

from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.reports.coverage import read_coverage, unite
from evidence_ladder.reports.junit import read_junit


class Reports:
    """Writes a report into the project and reads it back."""

    def __init__(self, project):
        self.project = project

    def junit(self, content, name="junit.xml"):
        return read_junit(str(self.project.write(name, content)), name)

    def coverage(self, content, name="report"):
        self.project.write(name, content)
        return self.read(name)

    def read(self, name):
        return read_coverage(str(self.project.root / name), name, self.tree())

    def file(self, content):
        """The record of the only file in a report."""
        [(_, record)] = self.coverage(content).records
        return record

    def unite(self, *reports):
        return unite(reports, self.tree())

    def sources(self, *paths):
        for path in paths:
            self.project.write(path)

    def tree(self):
        return WorkTree(str(self.project.root))

    def refusal(self, read, content):
        """The message. Every refusal names the file and has a next action."""
        with pytest.raises(UnusableInput) as raised:
            read(content, "bad/report")
        [finding] = raised.value.findings
        assert "`bad/report`" in finding.message
        assert finding.next
        return finding.message


@pytest.fixture
def reports(project):
    return Reports(project)
