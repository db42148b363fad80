"""Moved to languages/naming.py and linking/merge.py."""

from evidence_ladder.languages.naming import Address, bare_name
from evidence_ladder.linking.merge import TestClass

__all__ = ["address_of", "bare_name"]


def address_of(tests: TestClass) -> Address:
    return tests.address
