"""The CODEOWNERS lines of `init`, and the days on which its waivers end."""

from datetime import date, timedelta

from evidence_ladder.init.start import start
from evidence_ladder.init.survey import Reports
from evidence_ladder.repo.clock import today
from evidence_ladder.repo.codeowners import read_codeowners
from evidence_ladder.repo.worktree import WorkTree

LAWS = "laws:\n  LAW-a: {severity: S1, owner: shop/pay}\n  LAW-b: {severity: S0, owner: The team}\n"
PATHS = (".amendments/LAW-a/1.yaml", ".amendments/LAW-b/1.yaml", ".github/workflows/ci.yml")


def started(project, owner=None):
    project.write("laws.yaml", LAWS)
    return start(WorkTree(project.root), None, Reports(), owner=owner)


def owners(project):
    file = read_codeowners(WorkTree(project.root))
    return [" ".join(file.owners_of(path)) for path in (*PATHS, file.path)]


def test_the_owner_reviews_the_gate_and_a_laws_owner_its_amendments(project):
    result = started(project, "@lead")
    assert owners(project) == ["@shop/pay", "@lead", "@lead", "@lead"]
    assert "Require review from Code Owners" in result.gate_steps[-1]
    assert "Dismiss stale pull request approvals" in result.gate_steps[-1]
    assert started(project, "@lead").edited == []


def test_whoever_owns_everything_is_the_default_and_a_closer_owner_stays(project):
    project.write("CODEOWNERS", "* @all\n/.github/ @ops")
    assert started(project).edited == ["CODEOWNERS"]
    assert owners(project) == ["@shop/pay", "@all", "@ops", "@all"]


def test_giteas_file_gets_regular_expressions(project):
    project.write(".gitea/CODEOWNERS", "")
    started(project, "@lead")
    assert owners(project) == ["@lead @shop/pay", "@lead", "@lead", "@lead"]


def test_with_no_owner_the_lines_are_only_shown(project):
    result = started(project)
    assert owners(project) == [""] * 4
    assert "/.amendments/ @YOUR-TEAM" in result.gate_steps[-2]


def test_a_file_that_the_forge_cannot_read_is_named_and_left_alone(project):
    project.write("CODEOWNERS", "* @all".encode("utf-16"))
    result = started(project, "@lead")
    assert (result.edited, "not saved as UTF-8" in result.gate_steps[-2]) == ([], True)


def test_waivers_end_on_different_days_the_gravest_laws_first(project):
    project.write("junit.xml", '<testsuite><testcase name="a"/></testsuite>')
    project.write("laws.yaml", f"reports: {{junit: junit.xml}}\n{LAWS}")
    last = today() + timedelta(days=90)
    waivers = project.cli("init", "--adopt", "--until", str(last), "--format", "json").json[
        "waivers"
    ]
    ends = {waiver["law"]: date.fromisoformat(waiver["until"]) for waiver in waivers}
    assert ends == {"LAW-b": last - timedelta(days=30), "LAW-a": last}
