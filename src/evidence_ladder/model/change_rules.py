"""The rules about a change. The modules of `rules` that apply them load only if there is one."""

from evidence_ladder.model.rule import Rule, SetBy, Weight

UNTESTED_CHANGE = Rule(
    "untested-change",
    Weight.ERROR,
    meaning="Code changed, none of its tests did, and not every changed line is covered.",
    remedy="Add or change a test that runs the changed lines.",
    details="It is an error for the code of an S0 or S1 law, where a test counts if it is linked "
    "or leads to the changed function. Two cases need a test even if every line is covered, or "
    "else an amendment: a `raise`, `throw` or error return is removed with nothing in its place; "
    "or the logic of an S0 law changes while its unit or violation test is waived. For other code "
    "it is a warning, and only if no test changed at all; `untested-change: error` under `rules` "
    "makes that an error too. See [what counts as "
    "changed](pull-requests.md#what-counts-as-changed).",
    noun=("untested change", "untested changes"),
)
UNCOVERED_CHANGE = Rule(
    "uncovered-change",
    Weight.ERROR,
    meaning="The changed lines of a law's code are covered less than its threshold.",
    remedy="Test the lines that the finding lists.",
    details="It applies to `legacy` code too, and while the law's coverage is waived.",
    noun=("uncovered change", "uncovered changes"),
)
GATE_WEAKENED = Rule(
    "gate-weakened",
    Weight.ERROR,
    meaning="The change lowers the bar, or changes what counts as evidence.",
    remedy="Undo that edit. If it is intended, record it with `evidence-ladder amend`.",
    details="""\
Its level comes from the **base's** manifest, so a change cannot switch it off. With an amendment,
it is a warning.

| The change | Level |
|---|---|
| Removes a law, or lowers a severity, a policy or a rule | error |
| Changes or removes the `statement` or the `owner` of an S0 or S1 law | error |
| Loosens `policy.changed` or a `drop` | error |
| Narrows `files`, also by moving a file out of a pattern | error |
| Meets a law's coverage by adding to its `files` | error |
| Moves lines of an S0 or S1 law into code that it does not name: a helper, another file, or \
another name whose entry is dropped. [`fix`](pull-requests.md#when-code-moves) adds that \
place | error; warning if the law still uses that code, and `kept` is proven |
| Adds or extends a waiver, `legacy`, `ignore` or `prototype_branches` | error |
| Newly excludes a law's lines from coverage, by a comment such as `pragma: no cover` or \
`istanbul ignore` on or around them, or by a pattern in coverage.py's config | error |
| Replaces the code of an S0 or S1 law under such a comment: its first line, and more than three \
quarters in all | error |
| Puts other new code of a law under such a comment that was there already | warning |
| Changes the `statement` or the `owner` of another law, adds one where there was none, or \
changes only its spacing, case or punctuation | warning |
| Changes what counts: a selector, `levels`, `reports`, `suites`, a `telemetry` name, \
`equivalent_mutants` | warning |
| Drops an entry of `files` that named nothing in the base, or a law's last one | warning |

These edits of the manifest are not reported: a new law that starts with waivers, a higher severity
with waivers for only the evidence that it adds, a law that only gets a new id, and an edit that
only follows renamed, moved or deleted code or tests.

The rule cannot see a change to the workflow, or a forged report.
[CODEOWNERS](workflows.md#what-codeowners-must-cover) must cover those.""",
    set_by=SetBy.BASE,
    holds_in_prototypes=True,
    noun=("weakening of the gate", "weakenings of the gate"),
)
TEST_WEAKENED = Rule(
    "test-weakened",
    Weight.ERROR,
    meaning="The change removes or weakens a law's tests, or alters what they expect.",
    remedy="Restore the tests and make the code pass them, or add equivalent tests in their place.",
    details="""\
It needs only a base. Its level comes from the **base's** manifest, and `[prototype]` does not
lower it. If the law is meant to change, an amendment makes it a warning. A *guarding* test is one
that is linked to the law, or that refers to a changed function of the law's code.

| A guarding test | The S0 or S1 law's code changed too | Otherwise |
|---|---|---|
| is deleted or skipped, loses an assertion or a row, and nothing makes up for it | error | \
warning |
| no longer runs: it ran in the baseline, or the change edits the hooks, settings or command that \
select it | error | warning |
| is loosened, stops expecting an error, or newly mocks the law's own code | error | warning |
| has an expected value or an input replaced, or loses a statement of its set-up | error | \
warning; error if the baseline shows it failing |
| is replaced by tests that check as much | warning | nothing |
| is renamed, moved, reformatted, split, extended, tightened, or uses a helper | nothing | \
nothing |""",
    set_by=SetBy.BASE,
    holds_in_prototypes=True,
    noun=("law with weakened tests", "laws with weakened tests"),
)
FITTED_CODE = Rule(
    "fitted-code",
    Weight.ERROR,
    meaning="The change special-cases a law's code so that its tests pass.",
    remedy="Make the code right for every input, and the same with and without a test runner.",
    details="""\
It needs only a base, and its level comes from the base's manifest. It is a warning for S2 and S3.
It finds a change after which the law's code:

- returns an existing test's expected value for that test's literal input, by a branch or a table.
  A special case that comes with its own new test is not reported. One for 0, 1, an empty value, a
  narrow range or a computed key is reported only if the file did not have the value before;
- checks whether a test runner is present;
- has a value that equals everything.""",
    set_by=SetBy.BASE,
    holds_in_prototypes=True,
    noun=("piece of fitted code", "pieces of fitted code"),
)
COVERAGE_DROP = Rule(
    "coverage-drop",
    Weight.ERROR,
    meaning="Coverage of a law or of the project fell by more than `policy` allows, and more "
    "code is uncovered than in the baseline.",
    remedy="Test what is newly uncovered, or restore the tests that covered it.",
    details="Deleting covered code does not count as a drop. It is an error only if the change "
    "can have caused it: not for stubs or a test's own lines, nor for files that are no law's if "
    "it edits only other code. See [coverage](pull-requests.md#baselines).",
    noun=("coverage drop", "coverage drops"),
)
EVIDENCE_REMOVED = Rule(
    "evidence-removed",
    Weight.WARNING,
    meaning="A test that was evidence for a law in the baseline is missing, or no longer runs.",
    remedy="Restore the test, or tell the reviewer what replaces it.",
    details="A test that was renamed or moved is not missing, and one that `test-weakened` "
    "reports is not reported again.",
)
