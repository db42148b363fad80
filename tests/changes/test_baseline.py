import pytest

from tests.support.gate import case, check, junit, lcov

BASELINE = ("--baseline", "reports/base.json")


def test_a_first_run_has_no_baseline_and_says_so(repo):
    verdict = repo.judge("--baseline", "reports/none.json")
    assert (verdict.status, verdict.not_checked("coverage-drop")) == (0, "no baseline")


def test_a_baseline_that_is_cut_is_exit_2(repo):
    repo.write("reports/base.json", repo.read("reports/base.json")[:200])
    assert repo.judge(*BASELINE).finding("unusable-input")["file"] == "reports/base.json"


def test_a_baseline_from_another_commit_is_compared_and_said_to_be_so(repo):
    repo.git("branch", "-f", "main", repo.commit())
    repo.edit("reports/lcov.info", "SF:src/label.py", "SF:src/label.py\nDA:3,0")
    repo.edit("src/label.py", "title", "upper")
    verdict = repo.judge(*BASELINE)
    assert "not from the merge base" in verdict.not_checked("coverage-drop")
    assert "`src/label.py` (1 more)" in verdict.finding("coverage-drop")["next"]


def test_a_lower_share_with_no_more_missed_is_no_drop(repo):
    repo.write("reports/lcov.info", lcov("src/stock.py", range(1, 20), [20]))
    repo.store_baseline()
    repo.write("reports/lcov.info", lcov("src/stock.py", range(1, 6), [6]))
    assert repo.judge(*BASELINE).status == 0


def test_a_test_that_is_gone_is_reported_but_not_one_that_moved(repo):
    repo.git("mv", "tests/test_stock.py", "tests/test_moved.py")
    cases = [case(name, classname="tests.test_moved") for name in ("test_takes", "test_refuses")]
    repo.write("reports/junit.xml", junit(*cases))
    assert repo.judge(*BASELINE).findings("evidence-removed") == []
    repo.write("reports/junit.xml", junit(cases[0]))
    assert "test_refuses" in repo.judge(*BASELINE).finding("evidence-removed", "warning")["message"]


def test_the_verdict_says_which_laws_were_lost_gained_and_added(repo):
    passing = repo.read("reports/junit.xml")
    repo.write("reports/junit.xml", junit(case("test_other")))
    (repo.root / "tests/test_stock.py").unlink()
    verdict = repo.judge(*BASELINE)
    assert (verdict.json["change"]["laws_lost"], verdict.law()["touched"]) == (["LAW-stock"], True)
    repo.git("restore", "tests")
    repo.store_baseline()
    repo.write("reports/junit.xml", passing)
    repo.edit("laws.yaml", "laws:", "laws:\n  LAW-new: {severity: S3}")
    change = repo.judge(*BASELINE).json["change"]
    assert (change["laws_gained"], change["laws_added"]) == (["LAW-stock"], ["LAW-new"])


def test_adding_to_a_laws_files_hides_no_drop_in_the_old_ones(repo):
    repo.write(
        "reports/lcov.info", lcov("src/stock.py", range(1, 6), [6]) + lcov("src/label.py", [1])
    )
    repo.edit("laws.yaml", "src/stock.py", "src")
    verdict = repo.judge("--baseline", "reports/base.json")
    assert "LAW-stock" in [one["law"] for one in verdict.findings("coverage-drop")]


def test_new_code_under_ignore_is_no_drop(repo):
    repo.edit("laws.yaml", "policy:", "ignore: [src/scripts]\npolicy:")
    repo.git("branch", "-f", "main", repo.commit())
    repo.write("src/scripts/seed.py", "seed()")
    repo.write(
        "reports/lcov.info", repo.read("reports/lcov.info") + lcov("src/scripts/seed.py", [], [1])
    )
    assert repo.judge("--baseline", "reports/base.json").findings("coverage-drop") == []


def in_the_base(repo, old, new):
    repo.edit("laws.yaml", old, new)
    repo.git("branch", "-f", "main", repo.commit())
    repo.store_baseline()


def drops(verdict):
    return [(one["law"], one["level"]) for one in verdict.findings("coverage-drop")]


def steps(repo, missed):
    """A report of 5,001 lines of one file, with the first few missed."""
    repo.write("src/steps.py", "step()\n" * 5001)
    lines = lcov("src/steps.py", range(missed + 1, 5002), range(1, missed + 1))
    repo.write("reports/lcov.info", lines + lcov("src/stock.py", range(1, 7)))


@pytest.mark.parametrize(("drop", "levels"), [(0.02, []), (0.019, ["error"]), ("any", [])])
def test_the_project_may_lose_its_drop_and_unlike_figures_print_unlike(repo, drop, levels):
    steps(repo, missed=1)
    in_the_base(repo, "policy:", f"policy:\n  drop: {drop}")
    steps(repo, missed=2)
    repo.write("src/steps.py", "step()\n" * 5000 + "stop()\n")
    verdict = repo.judge(*BASELINE)
    assert [level for _, level in drops(verdict)] == levels
    assert all(
        "from 99.98% to 99.96%" in one["message"] for one in verdict.findings("coverage-drop")
    )
    (shift,) = verdict.json["change"]["coverage"]
    assert (shift["before"], shift["after"]) == (99.98, 99.96)


@pytest.mark.parametrize(("drop", "expected"), [(17, []), (16, [("LAW-stock", "error")])])
def test_a_law_may_lose_the_drop_of_its_severity(repo, drop, expected):
    repo.write("reports/lcov.info", lcov("src/stock.py", range(1, 7)))
    in_the_base(repo, "S1: {coverage: 80}", f"drop: any\n  S1: {{coverage: 80, drop: {drop}}}")
    repo.edit("src/label.py", "title", "upper")
    repo.write("reports/lcov.info", lcov("src/stock.py", [1, 2, 4, 5, 6], [3]))
    assert drops(repo.judge(*BASELINE)) == expected


def test_a_drop_is_an_error_only_if_the_change_can_have_caused_it(repo):
    repo.write("reports/lcov.info", lcov("src/stock.py", range(1, 7)))
    in_the_base(repo, "policy:", "rules: {coverage-drop: error}\npolicy:")
    repo.write(
        "reports/lcov.info", lcov("src/stock.py", range(1, 7)) + lcov("src/label.py", [1], [2])
    )
    repo.write("README.md", "# Shop\n")
    assert drops(repo.judge(*BASELINE)) == [(None, "note")]
    repo.write("pytest.ini", "[pytest]\n")
    assert drops(repo.judge(*BASELINE)) == [(None, "error")]
    repo.git("branch", "-f", "main", repo.commit())
    repo.edit("src/label.py", "title", "upper")
    assert drops(repo.judge(*BASELINE)) == [(None, "warning")]


def test_a_drop_far_from_the_edited_code_is_an_error_only_if_a_test_goes_too(repo):
    def measure(missed):
        label = lcov("src/label.py", {1, 2} - missed, missed)
        repo.write("reports/lcov.info", lcov("src/stock.py", range(1, 7)) + label)

    measure(set())
    repo.store_baseline()
    repo.edit("src/stock.py", "stock - quantity", "int(stock - quantity)")
    measure({2})
    assert drops(repo.judge(*BASELINE)) == [(None, "warning")]
    repo.edit("tests/test_stock.py", "(5, 2) == 3", "(5, 1) == 4")
    assert drops(repo.judge(*BASELINE)) == [(None, "error")]


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("src/port.py", "def send():\n    raise NotImplementedError\n", []),
        ("src/port.py", "if t.TYPE_CHECKING:\n    Sent = list[int]\n", []),
        ("src/port.py", "if TYPE_CHECKING:\n    import a\nelse:\n    connect()\n", ["error"]),
        ("tests/fakes.py", "def send():\n    fail()\n", []),
        ("examples/port.py", "def send():\n    connect()\n", []),
        ("src/port.py", "def send():\n    connect()\n", ["error"]),
    ],
)
def test_new_lines_that_need_no_test_are_no_drop(repo, path, text, expected):
    repo.write(path, text)
    ran = [] if "examples" in path else [1]
    more = lcov(path, ran, [text.count("\n")])
    repo.write("reports/lcov.info", repo.read("reports/lcov.info") + more)
    assert [level for _, level in drops(repo.judge(*BASELINE))] == expected


def test_branches_switched_on_are_no_drop_and_switched_off_weaken_the_gate(repo):
    lines, branches = (
        lcov("src/stock.py", range(1, 7)),
        lcov("src/stock.py", [1, 3, 4, 5, 6], half=[2]),
    )
    repo.write("reports/lcov.info", lines)
    repo.store_baseline()
    repo.write("pytest.ini", "[pytest]\n")
    repo.write("reports/lcov.info", branches)
    assert repo.judge(*BASELINE).rules("error") == set()
    repo.store_baseline()
    repo.write("reports/lcov.info", lines)
    assert "branches of LAW-stock" in repo.judge(*BASELINE).finding("gate-weakened")["message"]
    repo.edit("laws.yaml", "policy:", "rules: {gate-weakened: off}\npolicy:")
    repo.git("branch", "-f", "main", repo.commit())
    assert repo.judge(*BASELINE).findings("gate-weakened") == []


def test_deleting_the_only_branch_is_not_switching_branches_off(repo):
    repo.write("src/stock.py", "def reserve(stock, quantity):\n    return stock - quantity\n")
    repo.write("reports/lcov.info", lcov("src/stock.py", [1, 2]))
    assert repo.judge(*BASELINE).findings("gate-weakened") == []


@pytest.mark.parametrize("names", [("[1700000001]", "[1700000002]"), ("[ada]", "[bob]")])
def test_a_part_of_a_name_that_varies_by_run_makes_no_other_test(repo, names):
    def run(part):
        repo.write("reports/junit.xml", junit(case(f"test_takes{part}"), case("test_refuses")))

    run(names[0])
    repo.store_baseline()
    run(names[1])
    verdict = repo.judge(*BASELINE)
    assert (verdict.findings("evidence-removed"), verdict.law()["touched"]) == ([], False)


def test_the_floor_for_changed_lines_holds_code_of_no_law(repo):
    in_the_base(repo, "policy:", "policy:\n  changed: 80")
    repo.edit("src/label.py", "title", "upper")
    stock = lcov("src/stock.py", range(1, 7))
    repo.write("reports/lcov.info", stock + lcov("src/label.py", [1], [2]))
    verdict = repo.judge()
    assert "0% covered (0 of 1)" in verdict.finding("uncovered-change", "error")["message"]
    assert (verdict.json["change"]["lines"], verdict.json["change"]["lines_covered"]) == (1, 0)
    repo.write("reports/lcov.info", stock)
    assert "unmeasured" in repo.judge().finding("uncovered-change", "error")["message"]
    repo.write("reports/lcov.info", stock + lcov("src/label.py", [1, 2]))
    repo.write("src/menu.js", "open();\n")
    verdict = repo.judge()
    assert (verdict.status, "src/menu.js" in verdict.not_checked("uncovered-change")) == (0, True)


def test_only_new_excuses_an_inherited_gap_until_its_law_is_touched(repo):
    def gaps(verdict):
        found = (one for one in verdict.findings("evidence-gap") if one["level"] != "note")
        return [(one["level"], one["inherited"]) for one in found]

    in_the_base(repo, "{coverage: 80}", "{L2: required}")
    assert gaps(repo.judge(*BASELINE)) == [("error", True)]
    assert gaps(repo.judge(*BASELINE, "--only-new")) == [("warning", True)]
    assert gaps(check(repo, *BASELINE, "--only-new")) == [("warning", True)]
    repo.edit("laws.yaml", "{L2: required}", "{L2: required, L3: required}")
    assert gaps(repo.judge(*BASELINE, "--only-new")) == [("error", False), ("warning", True)]
    repo.edit("src/stock.py", "quantity):\n    if", "quantity: int):\n    if")
    assert gaps(repo.judge(*BASELINE, "--only-new")) == [("error", False), ("warning", True)]
    repo.edit("src/stock.py", "stock - quantity", "int(stock - quantity)")
    assert gaps(repo.judge(*BASELINE, "--only-new")) == [("error", True), ("error", False)]


def test_only_new_excuses_an_inherited_gap_if_a_helper_of_its_tests_is_only_reworded(repo):
    helper = "def same(a, b):\n    assert a == b, 'diferent'\n\ndef test_takes"
    repo.edit("tests/test_stock.py", "def test_takes", helper)
    repo.edit("tests/test_stock.py", "assert reserve(5, 2) == 3", "same(reserve(5, 2), 3)")
    in_the_base(repo, "{coverage: 80}", "{L2: required}")
    repo.edit("tests/test_stock.py", "diferent", "different")
    verdict = repo.judge(*BASELINE, "--only-new")
    assert (verdict.status, verdict.law()["touched"]) == (0, True)
    repo.edit("tests/test_stock.py", "a == b", "a <= b")
    assert repo.judge(*BASELINE, "--only-new").finding("evidence-gap", "error")["inherited"]


def run_only_the_label(repo, missed=()):
    repo.edit("src/label.py", "title", "upper")
    repo.write("reports/junit.xml", junit(case("test_label", classname="tests.test_label")))
    label = lcov("src/label.py", {1, 2}.difference(missed), missed)
    repo.write("reports/lcov.info", lcov("src/stock.py", [], range(1, 7)) + label)


def test_affected_carries_an_untouched_law_and_holds_it_to_todays_policy(repo):
    in_the_base(repo, "policy:", "policy:\n  overall: 70")
    run_only_the_label(repo)
    assert repo.judge(*BASELINE).status == 1
    verdict = repo.judge(*BASELINE, "--affected")
    assert (verdict.rules("error") | verdict.rules("warning"), verdict.law()["carried"]) == (
        set(),
        True,
    )
    assert (verdict.stands("L1"), verdict.stands("coverage")) == ("met", "met")
    repo.edit("laws.yaml", "{coverage: 80}", "{L2: required}")
    assert repo.judge(*BASELINE, "--affected").rules("error") == {"evidence-gap"}


@pytest.mark.parametrize(
    "edit",
    [
        ("src/stock.py", "quantity > stock", "quantity >= stock"),
        ("tests/test_stock.py", "5, 6", "5, 7"),
        ("laws.yaml", "[src/stock.py]", "[src]"),
    ],
)
def test_affected_carries_no_law_that_the_change_touches(repo, edit):
    run_only_the_label(repo)
    repo.edit(*edit)
    verdict = repo.judge(*BASELINE, "--affected")
    assert (verdict.status, verdict.law()["carried"]) == (1, False)


def test_affected_needs_no_coverage_when_no_test_was_affected(repo):
    repo.write("README.md", "Stock.\n")
    repo.write("reports/junit.xml", '<testsuite name="pytest" tests="0"/>')
    (repo.root / "reports/lcov.info").unlink()
    assert repo.judge(*BASELINE).status == 2
    verdict = repo.judge(*BASELINE, "--affected")
    assert (verdict.status, verdict.law()["carried"]) == (0, True)
    repo.edit("src/stock.py", "quantity > stock", "quantity >= stock")
    assert repo.judge(*BASELINE, "--affected").status == 1


def test_affected_still_sees_a_drop_in_the_changed_files(repo):
    run_only_the_label(repo)
    repo.write("src/admin.py", "def wipe():\n    drop()\n")
    repo.write(
        "reports/lcov.info", repo.read("reports/lcov.info") + lcov("src/admin.py", [], [1, 2])
    )
    assert drops(repo.judge(*BASELINE, "--affected")) == []  # the label's two lines now run
    repo.write(
        "reports/lcov.info", lcov("src/label.py", [], [1, 2]) + lcov("src/admin.py", [], [1, 2])
    )
    assert "src/admin.py" in repo.judge(*BASELINE, "--affected").finding("coverage-drop")["next"]


def test_affected_needs_a_baseline_of_exactly_the_base(repo):
    assert repo.judge("--affected").status == check(repo, *BASELINE, "--affected").status == 2
    repo.git("branch", "-f", "main", repo.commit())
    assert (
        "exactly the base"
        in repo.judge(*BASELINE, "--affected").finding("unusable-input")["message"]
    )
