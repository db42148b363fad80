import json
import subprocess

import pytest

from tests.support.suites import command, junit, manifest, rules, run
from tests.support.tools import tool

HISTORY = ".evidence-ladder/timing-history.json"


def past(**seconds):
    suites = {name: {"elapsed": elapsed, "checks": 1} for name, elapsed in seconds.items()}
    walls = {"total-wall": sum(seconds.values()), "safe-wall": 0, "unsafe-wall": 0}
    return {"timestamp": "2026-02-19T12:00:00", **walls, "suites": suites}


def logged(name, **keys):
    return command(f"echo {name} >> log", f"echo /{name} >> log", **keys)


def test_safe_suites_run_side_by_side(project):
    meet = "touch {0}; until [ -e a -a -e b -a -e c ]; do sleep 0.01; done"
    manifest(project, {name: command(meet.format(name), timeout=60) for name in "abc"})
    assert run(project, "--jobs", 3)[0] == 0


def test_unsafe_suites_run_after_the_safe_ones_and_one_at_a_time(project):
    suites = {"x": logged("x", safe=False), "y": logged("y", safe=False), "a": logged("a")}
    manifest(project, suites)
    _, result = run(project, "--jobs", 4)
    assert project.read("log").split() == ["a", "/a", "x", "/x", "y", "/y"]
    assert list(result["suites"]) == ["x", "y", "a"]


def test_the_longest_starts_first(project):
    manifest(project, {name: logged(name) for name in "abc"})
    project.write(HISTORY, json.dumps([past(a=1, b=9, c=4)]))
    run(project, "--jobs", 1)
    assert project.read("log").split()[::2] == ["b", "c", "a"]


def test_counts_are_the_same_in_parallel_in_series_and_in_check(project):
    one, two = junit(a="pass", b="skip"), junit(c="pass", d="fail", e="pass")
    manifest(project, {"one": command(report=one), "two": command(report=two)})
    for jobs in (2, 1, 2):
        status, result = run(project, "--jobs", jobs)
        assert (status, [suite["checks"] for suite in result["suites"].values()]) == (1, [2, 3])
    counts = [suite["tests"] for suite in result["suites"].values()]
    united = project.cli("check", "--format", "json").json["tests"]
    assert united == {key: sum(count[key] for count in counts) for key in united}


def test_only_the_named_suites_run_and_check_wants_the_rest(project):
    manifest(project, {"unit": command(), "db": command()})
    assert list(run(project, "UNIT")[1]["suites"]) == ["unit"]
    checked = project.cli("check")
    assert checked.status == 2
    assert "no report of suite `db`" in checked.out + checked.err
    run(project, "db")
    assert project.cli("check").status == 0


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["unti"], "Did you mean `unit`?"),
        (["--jobs", "0"], "1 or more"),
        (["--shard", "3/2"], "I from 1 to N"),
        (["--shard", "half"], "I from 1 to N"),
    ],
)
def test_wrong_usage_says_what_is_right(project, arguments, said):
    manifest(project, {"unit": command()})
    ran = project.cli("run", *arguments)
    assert ran.status == 2
    assert said in ran.err


def test_a_manifest_without_suites_is_refused(project):
    manifest(project, {})
    project.write("api/go.mod", "module api")
    ran = project.cli("run")
    assert ran.status == 2
    assert "has no `suites`" in ran.err
    assert "{unit: {runner: go, directory: api, safe: true}}" in ran.err


@pytest.mark.parametrize(
    ("suite", "said"),
    [
        (command(after="exit 3"), "exited with status 3, though its report shows no failure"),
        (command(after="sleep 600", timeout=0.5), "timed out after 0.5 s"),
        (command(typecheck="echo no such type; false"), "typecheck"),
        (command(report=junit(a="skip")), "It ran nothing"),
    ],
)
def test_a_fault_that_the_report_hides_fails_run_and_check(project, suite, said):
    manifest(project, {"unit": suite})
    for ran in (project.cli("run"), project.cli("check")):
        assert ran.status == 1
        assert said in ran.out
        assert "empty-report" not in ran.out


@pytest.mark.parametrize(
    ("script", "said"),
    [
        ("exit 0", "write JUnit XML"),
        ("kill -9 $$", "signal 9"),
        ("./no-such-runner", "Install the command"),
        ("echo '<testsuite/>' > {junit}; exit", "ran no test"),
        ("echo '<testsuite><testcase name=' > {junit}; exit", "junit.xml"),
        ("echo '<testsuite><testcase/></testsuite>' > {junit}; exit", "interrupted"),
    ],
)
def test_a_suite_that_leaves_no_report_leaves_no_earlier_one(project, script, said):
    manifest(project, {"unit": command(f"if [ -e broken ]; then {script} || exit; fi")})
    assert project.cli("run").status == 0
    project.write("broken")
    ran = project.cli("run")
    assert ran.status == 2
    assert said in ran.out
    assert project.cli("check").status == 2


@pytest.mark.parametrize(
    "suite", [command("sleep 600", timeout=0.1), command(typecheck="./no-such-checker")]
)
def test_one_suite_in_error_does_not_stop_the_others(project, suite):
    manifest(project, {"bad": suite, "good": command(safe=False)})
    status, result = run(project)
    assert (status, [one["status"] for one in result["suites"].values()]) == (2, ["error", "pass"])


def test_a_run_that_changes_the_sources_says_so(project):
    manifest(project, {"unit": command("echo 'x = 1' > made.py")})
    assert "will refuse these reports as stale" in project.cli("run").out


def test_a_suite_has_the_level_that_it_states_whatever_its_name(project):
    suites = {
        "integration": command(report=junit(test_law_a="pass")),
        "db": command(report=junit(test_law_b="pass"), level="L2"),
    }
    manifest(project, suites, {"LAW-a": {"severity": "S3"}, "LAW-b": {"severity": "S3"}})
    run(project)
    laws = project.cli("check", "--format", "json").json["laws"]
    assert [law["evidence"]["L2"]["status"] for law in laws] == ["missing", "met"]


def test_slowness_warns_and_never_fails(project):
    manifest(project, {"unit": command("sleep 0.6")})
    project.write(HISTORY, json.dumps([past(unit=0.01)] * 5))
    status, result = run(project)
    assert (status, rules(result)) == (0, ["slow-suite", "slow-run"])
    assert len(json.loads(project.read(HISTORY))) == 6


def test_a_run_of_some_suites_is_marked_in_the_manifests_history(project):
    manifest(project, {"a": command(), "b": command()}, timing_history="ci/times.json")
    run(project)
    run(project, "a")
    entries = json.loads(project.read("ci/times.json"))
    assert [entry.get("partial") for entry in entries] == [None, True]


def test_runs_at_the_same_time_all_pass_and_lose_no_entry(project):
    meet = "touch $$.here; until [ $(ls *.here | wc -l) = 3 ]; do sleep 0.01; done"
    manifest(project, {"unit": command(after=meet, timeout=60)})
    argv = [tool("evidence-ladder"), "run"]
    processes = [subprocess.Popen(argv, cwd=project.root) for _ in range(3)]
    assert [process.wait() for process in processes] == [0, 0, 0]
    assert len(json.loads(project.read(HISTORY))) == 3
    assert project.cli("check").status == 0
