"""An amendment needs no token and no label, so it gives one verdict wherever it is judged."""

import re


def propose_a_lower_severity(runner):
    runner.origin.write(".github/CODEOWNERS", "/.amendments/ @shop/stock\n")
    runner.origin.commit("Name the owners")
    runner.origin.edit("laws.yaml", "S1", "S2")
    runner.propose()
    runner.pull_request(source="ann/shop")


def propose_its_amendment(runner, summary):
    text, path = re.search(r"```yaml\n(# (\S+)\n.*?)```", summary, re.DOTALL).groups()
    runner.origin.edit("laws.yaml", "S1", "S2")
    runner.origin.write(path, text)
    runner.propose()
    runner.pull_request(source="ann/shop")


def test_a_fork_pastes_the_file_from_the_summary_and_it_holds_in_the_merge_queue(runner):
    propose_a_lower_severity(runner)
    red = runner.call(comment="off")
    assert red.rules == ["gate-weakened"]
    assert "`evidence-ladder amend LAW-stock --base origin/main --reason" in red.summary

    propose_its_amendment(runner, red.summary)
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


def with_a_ruleset(**parameters):
    return {
        "branches/main": {"protected": True, "protection": {"enabled": False}},
        "rules/branches/main": [
            {"type": "deletion"},
            {"type": "pull_request", "parameters": parameters},
        ],
    }


def with_unknown(owner):
    advice = f"make sure the team {owner} exists, is publicly visible, and has write access"
    return {"codeowners/errors": {"errors": [{"kind": "Unknown owner", "suggestion": advice}]}}


NOT_REQUIRED = "`main` does not require a code owner's review"
SETTINGS = [
    ({}, None),
    ({"branches/main": {"protected": False}}, NOT_REQUIRED),
    ({"branches/main": {"protected": True, "protection": {"enabled": True}}}, None),
    ({"branches/main": ["something else"]}, None),
    (with_a_ruleset(require_code_owner_review=False), NOT_REQUIRED),
    (with_a_ruleset(require_code_owner_review=True), None),
    (with_unknown("@shop/Stock"), "GitHub knows no `shop/stock` with write access"),
    (with_unknown("@shop/stockists"), None),
]


def test_the_comment_says_so_if_github_plainly_would_not_ask_the_owner(runner, github):
    propose_a_lower_severity(runner)
    red = runner.call(comment="off")
    assert not [call for call in github.calls if "branches" in call.path]
    propose_its_amendment(runner, red.summary)
    for github.settings, said in SETTINGS:
        ran = runner.call()
        (comment,) = github.comments
        cautions = re.findall(r"^> ⚠️ (.*)", comment["body"], re.MULTILINE)
        assert (ran.status, len(cautions)) == (0, int(bool(said))), github.settings
        if said:
            assert said in cautions[0]
