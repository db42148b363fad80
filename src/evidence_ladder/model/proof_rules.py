"""The rules about proofs. `rules.proofs` applies them, and loads only if there are proofs."""

from evidence_ladder.model.rule import Rule, SetBy, Weight

LAW_CHANGED = Rule(
    "law-changed",
    Weight.ERROR,
    meaning="The base's version of a test that guards a law fails on the changed code.",
    remedy="Restore the behaviour and its test, or amend the law.",
    details="Only `prove kept` finds it. A test guards a law if it is linked to it, or if the "
    "edits of the law's code break it. If the law's code and the tests both changed, a proof that "
    "crashed or ran out of time is an error too. It is a warning for S2 and S3, and with "
    "`--accept-weakening`. Its level comes from the base's manifest. Setting `law-changed: "
    "error` under `rules` also makes the proof required.",
    set_by=SetBy.BASE,
    holds_in_prototypes=True,
    noun=("changed law", "changed laws"),
)
NEVER_RED = Rule(
    "never-red",
    Weight.WARNING,
    meaning="A law's new test passes on the base's code too, though the change touched that code.",
    remedy="Make the test assert the new behaviour.",
)
MUTANT_SURVIVED = Rule(
    "mutant-survived",
    Weight.WARNING,
    meaning="The law's tests still pass with a mutant: a small bug in the law's code.",
    remedy="Add an assertion that fails with the mutant, or list the mutant under "
    "`equivalent_mutants`.",
    noun=("surviving mutant", "surviving mutants"),
)
OFF_TARGET = Rule(
    "off-target",
    Weight.WARNING,
    meaning="A linked test executes none of its law's code.",
    remedy="Make the test call that code, or correct the link or the law's `files`.",
)
SILENT_SIGNAL = Rule(
    "silent-signal",
    Weight.WARNING,
    meaning="A law's signal is in the code, but Prometheus has no fresh series for it.",
    remedy="Export the metric, and check that its target is scraped.",
)
STALE_PROOF = Rule(
    "stale-proof",
    Weight.WARNING,
    meaning="A proof is out of date, or a required proof is missing.",
    remedy="Run that `prove` command again.",
)
