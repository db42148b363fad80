"""The values that the layers hand to each other: frozen, typed, no I/O.

Those that are stored as JSON are `records.Record`s. The others are named tuples, because
`dataclasses` alone would take a tenth of a small check's time.
"""
