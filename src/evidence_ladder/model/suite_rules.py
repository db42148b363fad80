"""The warnings and notes that `run` gives about suites."""

from evidence_ladder.model.rule import Rule, SetBy, Weight

UNCLASSIFIED_TESTS = Rule(
    "unclassified-tests",
    Weight.WARNING,
    meaning="Some tests are in no suite, or a suite does not say whether it is `safe`.",
    remedy="Put every test in a suite, and give every suite `safe: true` or `safe: false`.",
    set_by=SetBy.NOBODY,
)
CROSS_SUITE_DEPENDENCY = Rule(
    "cross-suite-dependency",
    Weight.WARNING,
    meaning="A FiveAM test's `depends-on` names a test of another suite.",
    remedy="Move the two into one suite, or share a fixture instead.",
    set_by=SetBy.NOBODY,
)
SLOW_SUITE = Rule(
    "slow-suite",
    Weight.WARNING,
    meaning="A suite took over twice the median of its last five runs.",
    remedy="Look for a new sleep, network call or heavy fixture.",
    set_by=SetBy.NOBODY,
)
SLOW_RUN = Rule(
    "slow-run",
    Weight.WARNING,
    meaning="The run took over 1.5 times the median of the last five.",
    remedy="Look at the slowest suites. Give `safe: true` to those that can run beside others.",
    set_by=SetBy.NOBODY,
)
HISTORY_RESET = Rule(
    "history-reset",
    Weight.WARNING,
    meaning="The timing history could not be read, so it was renamed and a new one was started.",
    remedy="Delete the renamed file, or fix it and put it back.",
    set_by=SetBy.NOBODY,
)
