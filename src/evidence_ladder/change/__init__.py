"""The one before-and-after: what became of each function and each test.

`diff.Diff` compares the code. `unchanged` sets aside what is the same byte for byte, `versions`
holds the rest, `definitions` and `statements` match it, and `syntax_edits` reports it.
`following` and `selectors` find a law's code and tests at their new places.

`test_changes.compare_tests` compares the tests. `scope` picks the files, `pairing` finds what
each test became, `ledger` sets a law's losses against its gains, and `strictness` compares two
versions of one check.
"""
