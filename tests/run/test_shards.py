import shutil

from tests.support.docs import blocks
from tests.support.project import Project
from tests.support.suites import command, junit, manifest, run
from tests.support.workflows import lint_workflow

RUNS = ".evidence-ladder/runs"


def three_suites(project):
    manifest(project, {name: command(report=junit(**{name: "pass"})) for name in "abc"})
    project.write("src/stock.py", "LIMIT = 1\n")
    return project


def download(project, machine, shard):
    """Run one shard in a checkout of its own, and bring its reports back."""
    elsewhere = three_suites(Project(machine))
    assert run(elsewhere, "--shard", shard)[0] == 0
    shutil.copytree(elsewhere.root / RUNS, project.root / RUNS, dirs_exist_ok=True)


def test_check_unites_the_shards_and_refuses_while_one_is_missing(project, tmp_path):
    three_suites(project)
    download(project, tmp_path / "first", "1/2")
    refused = project.cli("check", "--format", "json")
    assert refused.status == 2
    assert refused.json["findings"][0]["message"] == "Shard 2/2 is missing."
    download(project, tmp_path / "second", "2/2")
    united = project.cli("check", "--format", "json")
    assert (united.status, united.json["tests"]["passed"]) == (0, 3)


def test_shards_run_in_one_checkout_do_not_change_each_others_share(project):
    three_suites(project)
    ran = [name for n in range(1, 5) for name in run(project, "--shard", f"{n}/4")[1]["suites"]]
    assert ran == ["a", "b", "c"]
    assert project.cli("check").status == 0


def test_a_shard_with_no_suite_passes_and_says_so(project):
    ran = three_suites(project).cli("run", "--shard", "9/9")
    assert ran.status == 0
    assert "Shard 9/9 has no suite to run" in ran.out


def test_a_whole_run_replaces_the_shards(project):
    run(three_suites(project), "--shard", "1/2")
    run(project)
    assert project.cli("check").status == 0


def test_a_shard_of_other_sources_is_refused(project):
    run(three_suites(project), "--shard", "1/2")
    project.write("src/stock.py", "LIMIT = 2\n")
    run(project, "--shard", "2/2")
    findings = project.cli("check", "--format", "json").json["findings"]
    assert findings[0]["message"] == "Shard 1/2 ran on different code."


def test_the_recipe_in_the_docs_passes_the_linters():
    lint_workflow(blocks("docs/running.md", "yaml")[-1])


def test_the_manifest_in_the_docs_is_valid(project):
    project.write("laws.yaml", blocks("docs/running.md", "yaml")[0])
    assert project.cli("validate").status == 0
