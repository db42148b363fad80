"""What each rule means and how to clear it, for `explain`, SARIF and docs/rules.md."""

from typing import NamedTuple

from evidence_ladder.model.rules import Rule


class RuleText(NamedTuple):
    meaning: str
    remedy: str


RULEBOOK = {
    Rule.EVIDENCE_GAP: RuleText(
        "A law lacks a piece of evidence that its severity asks for.",
        "Add the test, the coverage or the telemetry that the finding names, or give the law a "
        "dated waiver.",
    ),
    Rule.TEST_FAILED: RuleText(
        "A test failed or errored, or a suite failed outside its tests.",
        "Fix the code or the test, and run the tests again.",
    ),
    Rule.COVERAGE_FLOOR: RuleText(
        "The whole project's coverage is under `policy.overall`, or was not measured.",
        "Test the files that miss the most, or delete dead code.",
    ),
    Rule.STALE_FILES: RuleText(
        "An entry of a law's `files` matches no file or no symbol.",
        "Point the entry at where the code is now.",
    ),
    Rule.STALE_SELECTOR: RuleText(
        "A selector matches no test.", "Correct the selector, or remove it."
    ),
    Rule.UNKNOWN_LAW: RuleText(
        "A test names an id that the manifest lacks.",
        "Correct the id in the test, or add the law to the manifest.",
    ),
    Rule.NO_FILES: RuleText(
        "A law that is asked for coverage names no `files`, so none can be measured.",
        "List the code that keeps the law under `files`.",
    ),
    Rule.WEAK_TEST: RuleText(
        "A law's test is skipped, flaky, hollow or not run, though others hold the law.",
        "Make the test count again, or delete it.",
    ),
    Rule.WAIVER_EXPIRING: RuleText(
        "A waiver ends within 14 days, has ended, or is no longer needed.",
        "Supply the evidence, and remove the waiver.",
    ),
    Rule.EMPTY_REPORT: RuleText(
        "A JUnit report holds no test, though others do.",
        "Find out why that run had no tests, or leave the report out of the pattern.",
    ),
    Rule.STALE_REPORT: RuleText(
        "A law's code, its tests or a changed source was edited after a report was written.",
        "Run the tests again, so that the verdict is of the code as it is now.",
    ),
    Rule.UNREAD_SOURCE: RuleText(
        "A test's source does not parse, so its docstrings, comments and assertions are unknown.",
        "Fix the syntax, or link its tests by name, property or selector.",
    ),
    Rule.UNTESTED_CHANGE: RuleText(
        "Code changed, none of its tests did, and not every changed line is covered.",
        "Add or change a test that runs the changed lines.",
    ),
    Rule.UNCOVERED_CHANGE: RuleText(
        "The changed lines of a law's code are covered less than its threshold.",
        "Test the lines that the finding lists.",
    ),
    Rule.COVERAGE_DROP: RuleText(
        "Coverage of a law, or of the whole, is lower than in the baseline, and more is missed.",
        "Test what is newly uncovered, or restore the tests that covered it.",
    ),
    Rule.EVIDENCE_REMOVED: RuleText(
        "A test that held a law in the baseline is gone, or no longer runs.",
        "Restore the test, or tell the reviewer what replaces it.",
    ),
    Rule.GATE_WEAKENED: RuleText(
        "The change lowers the bar, or changes what counts as evidence.",
        "Undo that part, or have a reviewer accept it with `--accept-weakening` or the action's "
        "`accept-weakening`.",
    ),
    Rule.PROTOTYPE: RuleText(
        "The head commit says `[prototype]`: errors became warnings, or the tag was ignored.",
        "Supply the evidence before the work leaves the prototype branch.",
    ),
    Rule.NEVER_RED: RuleText(
        "A law's new test passes on the base's code too, though the change touched that code.",
        "Make the test assert what the change brings.",
    ),
    Rule.MUTANT_SURVIVED: RuleText(
        "The law's tests still pass with a small fault in the law's code.",
        "Add an assertion that the fault breaks, or list the mutant under `equivalent_mutants`.",
    ),
    Rule.OFF_TARGET: RuleText(
        "A linked test executes none of its law's code.",
        "Make the test call that code, or correct the link or the law's `files`.",
    ),
    Rule.SILENT_SIGNAL: RuleText(
        "A law's signal is in the code, but Prometheus has no fresh series for it.",
        "Export the metric, and check that its target is scraped.",
    ),
    Rule.STALE_PROOF: RuleText(
        "A proof was made for other sources, or is missing while its rule is an error.",
        "Run that `prove` command again.",
    ),
    Rule.UNUSABLE_INPUT: RuleText(
        "No verdict could be reached: an input is missing, empty, cut, malformed or stale.",
        "Mend the file that the finding names. This rule cannot be turned off.",
    ),
    Rule.UNCLASSIFIED_TESTS: RuleText(
        "Some tests are in no suite, or a suite does not say whether it is `safe`.",
        "Put every test in a suite, and give every suite `safe: true` or `safe: false`.",
    ),
    Rule.CROSS_SUITE_DEPENDENCY: RuleText(
        "A FiveAM test's `depends-on` names a test of another suite.",
        "Move the two into one suite, or share a fixture instead.",
    ),
    Rule.SLOW_SUITE: RuleText(
        "A suite took over twice the median of its last five runs.",
        "Look for a new sleep, network call or heavy fixture.",
    ),
    Rule.SLOW_RUN: RuleText(
        "The run took over 1.5 times the median of the last five.",
        "Look at the slowest suites, and mark as safe those that are.",
    ),
    Rule.HISTORY_RESET: RuleText(
        "The timing history could not be read, so it was kept aside and started afresh.",
        "Delete the copy that was kept aside, or mend it and put it back.",
    ),
}
