"""A law's `telemetry`, as a pattern of names and the labels that go with them."""

import re
from itertools import islice, product
from typing import NamedTuple

_CHOICE = re.compile(r"\(([^()]*)\)")
_LABEL = re.compile(r"""\w\s*=(?!~)\s*(?:"([^"]*)"|'([^']*)'|([\w.:/-]+))""")
_MOST_CHOICES = 256


class SignalPattern(NamedTuple):
    names: tuple[str, ...]  # any one of them, each as `series_name` spells it; they may hold `*`
    values: frozenset[str]  # of the labels that are asked for with `=`

    @classmethod
    def parse(cls, written: str) -> "SignalPattern":
        name, _, labels = written.partition("{")
        pieces = [
            piece.split("|") if index % 2 else [piece]
            for index, piece in enumerate(_CHOICE.split(name))
        ]
        spellings = islice(product(*pieces), _MOST_CHOICES)
        names = (series_name("".join(map(str.strip, parts))) for parts in spellings)
        values = ("".join(groups) for groups in _LABEL.findall(labels))
        # A name of only wildcards would be met by any string.
        return cls(
            tuple(name for name in names if name.strip("*_")), frozenset(filter(None, values))
        )


def series_name(name: str) -> str:
    """Spell a signal's name in one way: `.` and `_` alike, `_total` or not, and no labels."""
    return name.partition("{")[0].strip().replace(".", "_").removesuffix("_total")
