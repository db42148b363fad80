"""JUnit XML, in all the dialects that runners write."""

from evidence_ladder.model.results import JUnitReport
from evidence_ladder.reports.colours import made_legal
from evidence_ladder.reports.formats import Shape, not_junit, shape_of
from evidence_ladder.reports.junit.reader import Reader
from evidence_ladder.reports.junit.skim import NotSkimmable
from evidence_ladder.reports.text import pieces_of


def read_junit(path: str, name: str) -> JUnitReport:
    """Every case as written. `name` is what messages and the result call the file."""
    shape = shape_of(path, name)
    if shape is not Shape.JUNIT:
        raise not_junit(name, shape)
    try:
        return Reader(name).skim(made_legal(pieces_of(path, name)))
    except NotSkimmable:
        return Reader(name).read(made_legal(pieces_of(path, name)))
