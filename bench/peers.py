"""The yardsticks: `python peers.py expat|junitparser` only reads the reports in this folder.

Each imports only the parser that it uses.
"""

import sys
from pathlib import Path

SHARDS = sorted(Path().glob("reports/*/junit-*.xml"))
COVERAGE = Path("reports/coverage.xml")


def expat() -> None:
    """With no handlers: the least that parsing XML from Python can cost."""
    from xml.parsers.expat import ParserCreate

    for path in (*SHARDS, COVERAGE):
        parser = ParserCreate()
        with path.open("rb") as file:
            while chunk := file.read(1 << 16):
                parser.Parse(chunk, False)
        parser.Parse(b"", True)


def junitparser() -> None:
    """Prints the tests, the skipped tests, the lines and the covered lines."""
    from junitparser import JUnitXml, Skipped
    from lxml import etree

    tests = skipped = lines = covered = 0
    for path in SHARDS:
        for suite in JUnitXml.fromfile(str(path)):
            for case in suite:
                results = case.result
                tests += 1
                skipped += bool(results) and isinstance(results[0], Skipped)
    for line in etree.parse(COVERAGE).iter("line"):
        lines += 1
        covered += line.get("hits") != "0"
    print(tests, skipped, lines, covered)


if __name__ == "__main__":
    {"expat": expat, "junitparser": junitparser}[sys.argv[1]]()
