"""An amendment needs no token and no label, so it gives one verdict wherever it is judged."""

import re


def propose_a_lower_severity(runner):
    runner.origin.write(".github/CODEOWNERS", "/.amendments/ @shop/stock\n")
    runner.origin.commit("Name the owners")
    runner.origin.edit("laws.yaml", "S1", "S2")
    runner.propose()
    runner.pull_request(source="ann/shop")


def test_a_fork_pastes_the_file_from_the_summary_and_it_holds_in_the_merge_queue(runner):
    propose_a_lower_severity(runner)
    red = runner.call(comment="off")
    assert red.rules == ["gate-weakened"]
    assert "`evidence-ladder amend LAW-stock --base origin/main --reason" in red.summary

    text, path = re.search(r"```yaml\n(# (\S+)\n.*?)```", red.summary, re.DOTALL).groups()
    runner.origin.edit("laws.yaml", "S1", "S2")
    runner.origin.write(path, text)
    runner.propose()
    runner.pull_request(source="ann/shop")
    assert runner.call(comment="off").status == 0

    runner.check_out(runner.head)
    group = {"head_sha": runner.head, "base_sha": runner.base, "base_ref": "refs/heads/main"}
    runner.event("merge_group", runner.head, {"merge_group": group})
    queued = runner.call()
    assert (queued.status, queued.report["amendments"][0]["owners"]) == (0, ["@shop/stock"])


def test_a_merge_queue_accepts_no_weakening_without_one(runner):
    propose_a_lower_severity(runner)
    runner.check_out(runner.head)
    group = {"head_sha": runner.head, "base_sha": runner.base, "base_ref": "refs/heads/main"}
    runner.event("merge_group", runner.head, {"merge_group": group})
    assert runner.call().rules == ["gate-weakened"]
