"""The values that the layers hand to each other: frozen, typed, no I/O.

They are named tuples because `dataclasses` alone would take a tenth of a small check's time.
"""
