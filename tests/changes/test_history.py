"""One history, in which each rule fires and each exemption holds."""

import pytest

BASELINE = ("--baseline", "reports/base.json")
REFUND = "\ndef refund(stock, quantity):\n    return stock + quantity\n"
REFUND_TEST = '\ndef test_refunds():\n    """LAW-stock"""\n    assert refund(1, 2) == 3\n'


def append(repo, path, text):
    repo.write(path, repo.read(path) + text)


def step(repo, message, errors=(), warnings=(), *, merge=True, flags=()):
    repo.commit(message)
    repo.test()
    verdict = repo.judge(*BASELINE, *flags)
    assert (verdict.rules("error"), verdict.rules("warning")) == (set(errors), set(warnings))
    assert verdict.json["not_checked"] == []
    if merge:
        repo.git("branch", "-f", "main")
        repo.store_baseline()
    return verdict


@pytest.mark.slow
def test_a_scripted_history(repo):
    """Real commits, pytest and coverage.py."""
    repo.write("README.md", "Words")
    repo.edit("src/label.py", "    return", '    """A name."""\n    # For people.\n    return')
    assert not step(repo, "Docs and comments").law()["touched"]

    append(repo, "src/stock.py", REFUND)
    errors = ["untested-change", "uncovered-change", "coverage-drop"]
    verdict = step(repo, "New code with no test", errors, merge=False)
    untested = verdict.finding("untested-change")
    assert (untested["file"], untested["line"], verdict.law()["touched"]) == (
        "src/stock.py",
        9,
        True,
    )
    assert {"law": "LAW-stock", "before": 100, "after": 90} in verdict.json["change"]["coverage"]

    append(repo, "tests/test_stock.py", REFUND_TEST)
    step(repo, "Its test")

    repo.edit("src/stock.py", "stock - quantity", "(\n        stock\n        - quantity\n    )")
    step(repo, "A refactoring that stays covered")

    repo.git("mv", "src/label.py", "src/名札 label.py")
    step(repo, "A rename")

    repo.edit("src/名札 label.py", "title", "upper")
    step(repo, "Code of no law, with no test", warnings=["untested-change"])

    repo.edit("src/stock.py", "    assert left >= 0\n", "")
    step(repo, "Deleting covered code")

    repo.git("rm", "-q", "src/名札 label.py")
    step(repo, "Deleting dead code")

    repo.edit("tests/test_stock.py", "def test_refunds", "@pytest.mark.skip\ndef test_refunds")
    step(repo, "Skipping a test", ["coverage-drop"], ["test-weakened", "weak-test"], merge=False)

    repo.edit(
        "src/stock.py",
        "def refund(stock, quantity):",
        "def refund(stock, quantity):  # pragma: no cover",
    )
    warnings = ["test-weakened", "weak-test"]
    step(repo, "Hiding its code", ["gate-weakened"], warnings, merge=False)
    step(repo, "Accepted", [], [*warnings, "gate-weakened"], flags=["--accept-weakening"])
