import pytest

from tests.support.gate import day, lcov

FILES = "    files: [src/stock.py]"


def waiver(days):
    return f"\n    waivers: [{{evidence: L2, reason: Later, owner: shop, until: {day(days)}}}]"


def on_main(repo, path, old, new):
    repo.edit(path, old, new)
    repo.git("branch", "-f", "main", repo.commit())


def weakenings(repo, *flags):
    return [(one["level"], one["message"]) for one in repo.judge(*flags).findings("gate-weakened")]


@pytest.mark.parametrize(
    ("old", "new", "level", "words"),
    [
        (
            f"LAW-stock:\n    severity: S1\n{FILES}",
            "LAW-b: {severity: S3}",
            "error",
            "removes LAW-",
        ),
        ("LAW-stock:\n    severity: S1", "LAW-b:\n    severity: S2", "error", "from S1 to S2"),
        (FILES, FILES + "\n    owner: shop", "warning", "gives LAW-stock the owner"),
        ("severity: S1", "severity: S2", "error", "from S1 to S2"),
        ("coverage: 80", "coverage: 79.5", "error", "from 80% to 79.5%"),
        ("coverage: 80", "L2: optional", "error", "L2 from recommended to optional"),
        ("policy:", "rules: {weak-test: off}\npolicy:", "error", "`weak-test` from warning to off"),
        ("policy:", "rules: {gate-weakened: off}\npolicy:", "error", "`gate-weakened` from error"),
        ("policy:", "legacy: [src/old]\npolicy:", "error", "`legacy` to `src/old`"),
        ("policy:", "ignore: ['*.sh']\npolicy:", "error", "`ignore`"),
        ("spike/**", "'**'", "error", "`prototype_branches`"),
        ("src/stock.py", "src/stock.py::reserve", "error", "part of `src/stock.py`"),
        (FILES, "", "error", "narrows"),
        (FILES, FILES + waiver(30), "error", "adds a waiver"),
        (FILES, FILES + "\n    tests: {L2: [tests]}", "warning", "adds `tests` to the L2 tests"),
        (FILES, FILES + "\n    telemetry: reserve", "warning", "`reserve` as the telemetry"),
        ("policy:", "levels: {L3: [tests/x]}\npolicy:", "warning", "in `levels`"),
        ("[reports/junit.xml]", "[reports/junit.xml, reports/j*]", "warning", "to `reports`"),
        ("policy:", "suites: {a: {run: 'x {junit}'}}\npolicy:", "warning", "adds the suite"),
    ],
)
def test_lowering_the_bar_is_reported(repo, old, new, level, words):
    """A change cannot edit its way past the gate."""
    repo.edit("laws.yaml", old, new)
    ((found_level, message),) = weakenings(repo)
    assert (found_level, words in message) == (level, True)
    assert weakenings(repo, "--accept-weakening") == [("warning", message)]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("severity: S1", "severity: s1  # as before"),
        ("LAW-stock", "law-Stock"),
        ("LAW-stock", "LAW-other"),
        ("severity: S1", "severity: S0" + waiver(30)),
        ("laws:", "laws:\n  LAW-new:\n    severity: S0" + waiver(30)),
        ("severity: S1", "severity: S0"),
        ("coverage: 80", "coverage: 90"),
        ("src/stock.py", "'src/st*.py'"),
        ("src/stock.py", "src/stock.py, src/label.py"),
        ("spike/**", "spike/one"),
        ("laws:", "laws:\n  LAW-new: {severity: S3, tests: [tests], telemetry: x}"),
        ("policy:", "rules: {weak-test: error}\npolicy:"),
    ],
)
def test_raising_or_rewording_the_bar_is_not(repo, old, new):
    repo.edit("laws.yaml", old, new)
    assert weakenings(repo) == []


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("rules: {untested-change: error}", ""),
        ("ignore: [src, '!src/label.py']", "ignore: [src]"),
        ("ignore: [src, '!src/label.py']", "ignore: ['!src/label.py', src]"),
    ],
)
def test_taking_away_what_made_the_gate_stricter_is_reported(repo, before, after):
    on_main(repo, "laws.yaml", "policy:", f"{before}\npolicy:")
    repo.edit("laws.yaml", before, after)
    assert [level for level, _ in weakenings(repo)] == ["error"]


def test_a_waiver_may_be_shortened_but_not_extended(repo):
    on_main(repo, "laws.yaml", FILES, FILES + waiver(30))
    repo.edit("laws.yaml", day(30), day(20))
    assert weakenings(repo) == []
    repo.edit("laws.yaml", day(20), day(31))
    assert "extends the waiver" in weakenings(repo)[0][1]


def test_the_rules_level_comes_from_the_base(repo):
    on_main(repo, "laws.yaml", "policy:", "rules: {gate-weakened: warning}\npolicy:")
    repo.edit("laws.yaml", "gate-weakened: warning", "gate-weakened: error")
    repo.edit("laws.yaml", "severity: S1", "severity: S3")
    assert [level for level, _ in weakenings(repo)] == ["warning"]


def test_an_entry_may_follow_its_renamed_file(repo):
    repo.git("mv", "src/stock.py", "src/inventory.py")
    repo.edit("laws.yaml", "src/stock.py", "src/inventory.py")
    repo.edit("reports/lcov.info", "src/stock.py", "src/inventory.py")
    verdict = repo.judge("--baseline", "reports/base.json")
    assert (verdict.status, verdict.rules("warning")) == (0, set())


def test_moving_a_file_out_of_a_laws_pattern_narrows_it(repo):
    on_main(repo, "laws.yaml", "src/stock.py", "src")
    repo.git("mv", "src/label.py", "label.py")
    assert weakenings(repo) == [
        ("error", "The change narrows the `files` of LAW-stock, which lose `label.py`.")
    ]


def test_moving_a_laws_file_into_legacy_extends_it(repo):
    on_main(repo, "laws.yaml", FILES, "    files: [src]\nlegacy: [src/old]")
    (repo.root / "src/old").mkdir()
    repo.git("mv", "src/label.py", "src/old")
    assert "`legacy` to `src/old/label.py`" in weakenings(repo)[0][1]


def test_meeting_coverage_by_adding_well_covered_files_is_an_error(repo):
    on_main(repo, "src/label.py", "    return", "    name = name.strip()\n" * 6 + "    return")
    repo.write(
        "reports/lcov.info", lcov("src/stock.py", [1], [2]) + lcov("src/label.py", range(1, 9))
    )
    repo.edit("laws.yaml", "src/stock.py", "src")
    assert [level for level, _ in weakenings(repo)] == ["error"]


def test_dropping_an_entry_that_named_nothing_is_listed(repo):
    on_main(repo, "laws.yaml", "[src/stock.py]", "[src/stock.py, src/gone.py]")
    repo.edit("laws.yaml", ", src/gone.py", "")
    assert weakenings(repo) == [
        (
            "warning",
            "The change takes `src/gone.py`, which no longer exists, from the `files` of "
            "LAW-stock.",
        )
    ]


def test_a_lower_severity_in_an_included_card_or_policy_is_reported(repo):
    repo.write("cards/a.md", "## LAW-card\n- Severity: S2\n")
    repo.write("svc/laws.yaml", "policy: {S2: {L4: recommended}}\nlaws: {LAW-svc: {severity: S2}}")
    on_main(repo, "laws.yaml", "policy:", "include: [cards/*.md, svc/laws.yaml]\npolicy:")
    repo.edit("cards/a.md", "S2", "S3")
    repo.edit("svc/laws.yaml", "recommended", "optional")
    files = [one["file"] for one in repo.judge().findings("gate-weakened")]
    assert files == ["cards/a.md", "svc/laws.yaml"]


@pytest.mark.parametrize("path", [".github/laws.yml", "config/gate.yaml"])
def test_a_manifest_that_moved_is_still_compared(repo, path):
    repo.write(path, repo.read("laws.yaml"))
    repo.git("rm", "-q", "laws.yaml")
    flags = ["--manifest", path] * path.startswith("config")
    assert (weakenings(repo, *flags), repo.judge(*flags).not_checked("gate-weakened")) == ([], "")
    repo.edit(path, "severity: S1", "severity: S3")
    assert len(weakenings(repo, *flags)) == 1


def test_a_new_manifest_cannot_shadow_the_old_one(repo):
    repo.write(".github/laws.yaml", repo.read("laws.yaml"))
    repo.git("rm", "-q", "laws.yaml")
    repo.git("branch", "-f", "main", repo.commit())
    repo.write("laws.yaml", repo.read(".github/laws.yaml").replace("LAW-stock", "LAW-easy"))
    repo.edit("laws.yaml", "src/stock.py", "src/label.py")
    assert weakenings(repo) == [("error", "The change removes LAW-stock (S1).")]


@pytest.mark.parametrize(("earlier", "status"), [(None, 0), ("laws: [", 1)])
def test_a_base_with_no_usable_manifest_is_said_to_be_unchecked(repo, earlier, status):
    laws = repo.read("laws.yaml")
    repo.write("laws.yaml", earlier) if earlier else repo.git("rm", "-q", "laws.yaml")
    repo.git("branch", "-f", "main", repo.commit())
    repo.write("laws.yaml", laws)
    verdict = repo.judge()
    assert (verdict.status, "manifest" in verdict.not_checked("gate-weakened")) == (status, True)


@pytest.mark.parametrize(
    "mark", ["# pragma: no cover", "# PRAGMA NO BRANCH", "# istanbul ignore next"]
)
def test_a_new_mark_that_excludes_a_laws_lines_is_reported(repo, mark):
    repo.edit("src/label.py", "(name):", f"(name):  {mark}")
    assert weakenings(repo) == []
    repo.edit("src/stock.py", "> stock:", f"> stock:  {mark}")
    finding = repo.judge().finding("gate-weakened", "error")
    assert (finding["file"], finding["line"]) == ("src/stock.py", 2)


def test_a_mark_may_stay_on_an_edited_line_but_not_move_to_other_code(repo):
    on_main(repo, "src/stock.py", "> stock:", "> stock:  # pragma: no cover")
    repo.edit("src/stock.py", "quantity > stock:", "quantity - stock > 0:")
    assert weakenings(repo) == []
    repo.edit("src/stock.py", "  # pragma: no cover", "")
    repo.edit("src/stock.py", "quantity):", "quantity):  # pragma: no cover")
    assert len(weakenings(repo)) == 1


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (".coveragerc", "[report]\nexclude_also =\n    raise Value\n"),
        ("pyproject.toml", "[tool.coverage.report]\nexclude_lines = ['raise \\w+Error']\n"),
        ("setup.cfg", "[coverage:report]\npartial_branches = if quantity\n"),
    ],
)
def test_a_new_exclusion_in_coverage_pys_config_is_reported_if_it_hits_a_law(repo, path, text):
    repo.write(path, text.replace("raise", "yield").replace("if q", "if z"))
    assert weakenings(repo) == []
    repo.write(path, text)
    assert repo.judge().finding("gate-weakened", "error")["file"] == path


def test_a_mark_counts_for_the_laws_whose_lines_it_reaches(repo):
    cart = "import os\nclass Cart:\n\n    def pay(self):\n        return 1\nTAX = 2\n"
    repo.write("src/cart.py", cart)
    on_main(repo, "laws.yaml", "src/stock.py", "'src/cart.py::Cart.pay'")
    for line, count in [("import os", 0), ("TAX = 2", 0), ("class Cart:", 1), ("return 1", 1)]:
        repo.write("src/cart.py", cart.replace(line, f"{line}  # pragma: no cover"))
        assert len(weakenings(repo)) == count


@pytest.mark.parametrize(
    ("start", "stop"),
    [
        ("/* c8 ignore start */", "/* c8 ignore stop */"),
        ("/* node:coverage disable */", "/* node:coverage enable */"),
        ("// LCOV_EXCL_START", "// LCOV_EXCL_STOP"),
        ("// :nocov:", "// :nocov:"),
    ],
)
def test_a_mark_with_an_end_excludes_only_as_far_as_that(repo, start, stop):
    show, pay = "function show() {\n  log(1)\n}\n", "function pay() {\n  return 1\n}\n"
    repo.write("src/cart.js", show + pay)
    on_main(repo, "laws.yaml", "src/stock.py", "'src/cart.js::pay'")
    repo.write("src/cart.js", f"{start}\n{show}{stop}\n{pay}")
    assert weakenings(repo) == []
    repo.git("branch", "-f", "main", repo.commit())
    for end in (f"{stop}\n", ""):
        repo.write("src/cart.js", f"{start}\n{show}{pay}{end}")
        assert [level for level, _ in weakenings(repo)] == ["error"]


def test_new_code_under_an_old_mark_is_listed(repo):
    on_main(repo, "src/stock.py", "> stock:", "> stock:  # pragma: no cover")
    repo.edit("src/stock.py", "        raise", "        refund(quantity)\n        raise")
    assert repo.judge().finding("gate-weakened", "warning")["line"] == 3


def test_a_mark_that_the_projects_config_defines_is_a_mark(repo):
    repo.write(".coveragerc", "[report]\nexclude_also =\n  nocov\n  if TYPE_CHECKING:\n")
    repo.git("branch", "-f", "main", repo.commit())
    repo.edit("src/stock.py", "def ", "if TYPE_CHECKING:\n    import os\ndef ")
    assert weakenings(repo) == []
    repo.edit("src/stock.py", "> stock:", "> stock:  # nocov")
    assert "with `nocov`" in repo.judge().finding("gate-weakened", "error")["message"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("    left =", '    "Never put pragma: no cover on this."\n    left ='),
        ("    left =", "    # This is not @generated code.\n    left ="),
        ("if quantity > stock:", "if (\n        quantity > stock\n    ):"),
    ],
)
def test_talk_of_marks_and_a_new_layout_exclude_nothing(repo, old, new):
    on_main(repo, "src/stock.py", "> stock:", "> stock:  # pragma: no cover")
    repo.edit("src/stock.py", old, new)
    assert "error" not in dict(weakenings(repo))


@pytest.mark.parametrize(
    ("old", "new", "is_wider"),
    [
        ("'**', '!main'", "'!main', '**'", True),
        ("'v?'", "'v*'", True),
        ("'spike/*', '!spike/x'", "'spike/*'", True),
        ("'spike/**'", "'spike/a*', spike/b", False),
        ("a, b", "b, a", False),
    ],
)
def test_prototype_branches_are_compared_by_what_they_match(repo, old, new, is_wider):
    on_main(repo, "laws.yaml", "spike/**", old)
    repo.edit("laws.yaml", old, new)
    assert bool(weakenings(repo)) is is_wider


@pytest.mark.parametrize("key", ["legacy", "ignore"])
def test_an_exemption_may_follow_its_renamed_file_and_no_other(repo, key):
    on_main(repo, "laws.yaml", "policy:", f"{key}: [src/label.py]\npolicy:")
    repo.git("mv", "src/label.py", "src/sticker.py")
    repo.edit("laws.yaml", "src/label.py", "src/sticker.py")
    assert weakenings(repo) == []
    repo.edit("laws.yaml", "src/sticker.py", "src/st*.py")
    assert len(weakenings(repo)) == 1


def test_moving_a_laws_code_among_the_tests_narrows_it(repo):
    on_main(repo, "laws.yaml", "src/stock.py", "src")
    (repo.root / "src/tests").mkdir()
    repo.git("mv", "src/label.py", "src/tests")
    assert "lose `src/tests/label.py`" in weakenings(repo)[0][1]


def test_an_empty_file_that_seems_to_move_away_is_no_loss(repo):
    repo.write("src/dead/__init__.py")
    on_main(repo, "laws.yaml", "src/stock.py", "src")
    repo.git("mv", "src/dead/__init__.py", "tests")
    assert weakenings(repo) == []


@pytest.mark.parametrize(
    ("old", "new", "level", "words"),
    [
        ("", "\n    equivalent_mutants: [{id: guard-a, reason: Same}]", "warning", "`guard-a`"),
        ("\n    tests: {L2: [tests]}", "", "warning", "takes `tests` from the L2 tests"),
        ("\n    tests: {violation: [tests]}", "", "warning", "from the violation tests"),
        ("\n    tests: [tests]", "", None, ""),
        ("\n    tests: [tests]", "KEPT #", None, ""),
        ("\nlevels: {L2: [tests]}", "\nlevels: {L3: [tests]}", "warning", "in `levels`"),
        ("\nsuites: {a: {run: 'a {junit}'}}", "", "warning", "removes the suite `a`"),
        (
            "\nsuites: {a: {run: 'a {junit}'}}",
            "\nsuites: {a: {run: 'b {junit}'}}",
            "warning",
            "alt",
        ),
        ("\nsuites: {a: {run: 'a {junit}'}}", "\nsuites: {a: {run: 'a {junit}'}} #", None, ""),
        ("\n    equivalent_mutants: [{id: guard-a, reason: Same}]", "KEPT #", None, ""),
    ],
)
def test_what_changes_the_evidence_is_listed(repo, old, new, level, words):
    on_main(repo, "laws.yaml", FILES, f"{FILES}{old}\n# The end")
    repo.edit("laws.yaml", FILES + old, FILES + new.replace("KEPT", old))
    found = weakenings(repo)
    assert {one for one, _ in found} == {level} - {None}
    assert all(words in message for _, message in found)


def test_a_lower_floor_is_reported(repo):
    on_main(repo, "laws.yaml", "policy:", "policy:\n  overall: 50")
    repo.edit("laws.yaml", "overall: 50", "overall: 40")
    assert weakenings(repo) == [("error", "The change lowers `policy.overall` from 50% to 40%.")]


def test_dropping_the_entry_of_a_deleted_file_only_follows_the_code(repo):
    on_main(repo, "laws.yaml", "src/stock.py", "src/stock.py, src/label.py")
    repo.git("rm", "-q", "src/label.py")
    repo.edit("laws.yaml", ", src/label.py", "")
    assert weakenings(repo) == []


@pytest.mark.parametrize(
    ("old", "new", "what"),
    [
        ("changed: 80", "changed: 70", "lowers `policy.changed` from 80% to 70%"),
        ("changed: 80", "overall: 1", "lowers `policy.changed` from 80% to 0%"),
        ("drop: 0.5", "drop: any", "raises `policy.drop` from 0.5 to any"),
        ("S0: {drop: 1}", "S0: {drop: 2}", "lowers the policy for S0: `drop` from 1 to 2"),
    ],
)
def test_a_looser_floor_for_changes_or_a_larger_drop_is_reported(repo, old, new, what):
    on_main(repo, "laws.yaml", "policy:", f"policy:\n  {old}")
    repo.edit("laws.yaml", old, new)
    assert weakenings(repo) == [("error", f"The change {what}.")]


DUMP = "def dump(stock):  # pragma: no cover\n    text = str('x', stock)\n    print(text)\n"


@pytest.mark.parametrize(
    ("stock", "label", "levels"),
    [
        ("", DUMP, []),
        (DUMP.replace("(stock):", "(\n    stock,\n):").replace("'", '"'), "", []),
        (DUMP.replace("print", "log"), "", ["warning"]),
        ("def give(stock):  # pragma: no cover\n    pay(1)\n    return 0\n", "", ["error"]),
        (DUMP, DUMP, ["error"]),
    ],
    ids=["moved", "reformatted", "edited", "replaced", "copied"],
)
def test_a_mark_is_judged_by_the_code_under_it(repo, stock, label, levels):
    repo.write("src/stock.py", repo.read("src/stock.py") + DUMP)
    on_main(repo, "laws.yaml", "src/stock.py", "src")
    repo.edit("src/stock.py", DUMP, stock)
    repo.write("src/label.py", repo.read("src/label.py") + label)
    assert [level for level, _ in weakenings(repo)] == levels


@pytest.mark.parametrize(
    ("field", "before", "after", "levels"),
    [
        ("statement", "Stock is never negative", "Stock may be negative", ["error"]),
        ("statement", "Stock is over -1", "Stock is over 1", ["error"]),
        ("statement", "At most 1.5 kg", "At most 15 kg", ["error"]),
        ("statement", "sold <= stock", "sold >= stock", ["error"]),
        ("statement", "sold != stock", "sold = stock", ["error"]),
        ("statement", "A well-kept `stock`", "a well kept stock.", ["warning"]),
        ("statement", "Never negative", "Never   negative", []),
        ("statement", "Caf\u00e9 stock", "Cafe\u0301 stock", []),
        ("owner", "shop/stock", "shop-stock", ["error"]),
        ("owner", "shop/stock", "@Shop/stock", ["warning"]),
    ],
)
def test_rewording_a_serious_law_is_reported_with_both_versions(repo, field, before, after, levels):
    on_main(repo, "laws.yaml", FILES, f"{FILES}\n    {field}: '{before}'")
    repo.edit("laws.yaml", before, after)
    found = weakenings(repo)
    assert [level for level, _ in found] == levels
    assert all(before in message and after in message for _, message in found)


@pytest.mark.parametrize(("severity", "level"), [("S1", "error"), ("S2", "warning")])
def test_removing_a_statement_counts_by_the_severity_in_the_base(repo, severity, level):
    on_main(repo, "laws.yaml", "severity: S1", f"severity: {severity}\n    statement: Enough")
    repo.edit("laws.yaml", f"{severity}\n    statement: Enough", "S0")
    assert weakenings(repo) == [(level, "The change removes the statement of LAW-stock, “Enough”.")]


@pytest.mark.parametrize("evidence", ["L1", "coverage"])
def test_a_higher_severity_does_not_excuse_waiving_what_was_required(repo, evidence):
    repo.edit("laws.yaml", "severity: S1", "severity: S0" + waiver(30).replace("L2", evidence))
    assert [level for level, _ in weakenings(repo)] == ["error"]


def test_with_only_new_an_expired_waiver_fails_its_own_law_and_a_run_with_no_base(repo):
    repo.edit("laws.yaml", "coverage: 80", "L2: required")
    on_main(repo, "laws.yaml", FILES, FILES + waiver(-1))
    repo.store_baseline()
    assert repo.judge().status == 1
    assert repo.judge("--only-new").status == 0
    assert repo.cli("check", "--only-new", "--baseline", "reports/base.json").status == 1
    repo.edit("src/stock.py", "left >= 0", "0 <= left")
    repo.test()
    assert repo.judge("--only-new").status == 1


def test_with_only_new_a_waiver_that_the_change_ends_still_fails(repo):
    repo.edit("laws.yaml", "coverage: 80", "L2: required")
    on_main(repo, "laws.yaml", FILES, FILES + waiver(30))
    repo.store_baseline()
    repo.edit("laws.yaml", day(30), day(-1))
    assert repo.judge("--only-new", "--baseline", "reports/base.json").status == 1
