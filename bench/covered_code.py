"""The workload's source files, and their coverage as coverage.py writes it."""

import itertools
import random
from pathlib import Path

FUNCTIONS = 22  # two header lines and 22 functions of nine lines make 200 lines
FULL, PARTIAL, UNCALLED = range(3)  # both branches taken, one of them, never called
Totals = tuple[int, int, int, int]  # lines, lines covered, branches, branches covered


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8", newline="\n")


def source_path(index: int) -> str:
    return f"src/pkg{index // 64}/mod_{index:04d}.py"


def source(rng: random.Random) -> str:
    return f'"""Pricing rules."""\nSCALE = {rng.randrange(2, 9)}\n' + "".join(
        f"\n\ndef rule_{n:02d}(value: int, limit: int) -> int:\n"
        f"    total = value + {rng.randrange(100)}\n    if total > limit:\n        total -= limit\n"
        f"    total *= SCALE\n    total += {rng.randrange(100)}\n    return total\n"
        for n in range(FUNCTIONS)
    )


def file_coverage(path: str, states: list[int]) -> tuple[str, str, Totals]:
    """Return one file's Cobertura class, its LCOV record and its totals."""
    rows, lines, functions, branches = ['<line number="2" hits="1"/>'], ["DA:2,1"], [], []
    for n, state in enumerate(states):
        first, called, full = 5 + 9 * n, int(state != UNCALLED), int(state == FULL)
        test, body, after = first + 2, first + 3, first + 4
        condition = (
            '"100% (2/2)"',
            f'"50% (1/2)" missing-branches="{body}"',
            f'"0% (0/2)" missing-branches="{body},{after}"',
        )[state]
        branch = f' branch="true" condition-coverage={condition}'
        for line, hits in enumerate((1, called, called, full, called, called, called), first):
            rows.append(f'<line number="{line}" hits="{hits}"{branch if line == test else ""}/>')
            lines.append(f"DA:{line},{hits}")
        functions += [f"FN:{first + 1},{first + 6},rule_{n:02d}", f"FNDA:{called},rule_{n:02d}"]
        for target, hits in ((body, full), (after, called)):
            branches.append(f"BRDA:{test},0,jump to line {target},{hits if called else '-'}")
    partial, uncalled = states.count(PARTIAL), states.count(UNCALLED)
    covered, taken = len(lines) - partial - 6 * uncalled, len(branches) - partial - 2 * uncalled
    totals = (len(lines), covered, len(branches), taken)
    xml = (
        f'\t\t\t\t<class name="{Path(path).name}" filename="{path}" complexity="0" {rates(totals)}>'
        "\n\t\t\t\t\t<methods/>\n\t\t\t\t\t<lines>\n"
        + "".join(f"\t\t\t\t\t\t{row}\n" for row in rows)
        + "\t\t\t\t\t</lines>\n\t\t\t\t</class>\n"
    )
    lcov = [f"SF:{path}", *lines, f"LF:{len(lines)}", f"LH:{covered}"]
    lcov += [*functions, f"FNF:{FUNCTIONS}", f"FNH:{FUNCTIONS - uncalled}"]
    lcov += [*branches, f"BRF:{len(branches)}", f"BRH:{taken}", "end_of_record\n"]
    return xml, "\n".join(lcov), totals


def rates(totals: Totals) -> str:
    return f'line-rate="{totals[1] / totals[0]:.4g}" branch-rate="{totals[3] / totals[2]:.4g}"'


def add(parts: list[Totals]) -> Totals:
    lines, covered, branches, taken = map(sum, zip(*parts, strict=True))
    return lines, covered, branches, taken


def write_code(out: Path, rng: random.Random, files: int, law_files: set[str]) -> Totals:
    """Write the sources and their coverage in both formats."""
    packages, lcov, sums = [], [], []
    every = map(source_path, range(files))
    for folder, paths in itertools.groupby(every, lambda path: path.split("/")[1]):
        classes, parts = [], []
        for path in paths:
            partial, uncalled = (2, 1) if path in law_files else (8, 10)
            states = [PARTIAL] * rng.randint(0, partial) + [UNCALLED] * rng.randint(0, uncalled)
            states += [FULL] * (FUNCTIONS - len(states))
            rng.shuffle(states)
            write(out / path, source(rng))
            xml, record, totals = file_coverage(path, states)
            classes.append(xml)
            lcov.append(record)
            parts.append(totals)
        sums.append(add(parts))
        packages.append(
            f'\t\t<package name="src.{folder}" {rates(sums[-1])} complexity="0">\n'
            f"\t\t\t<classes>\n{''.join(classes)}\t\t\t</classes>\n\t\t</package>\n"
        )
    totals = add(sums)
    write(out / "reports/lcov.info", "".join(lcov))
    write(
        out / "reports/coverage.xml",
        '<?xml version="1.0" ?>\n<coverage version="7.18.0" timestamp="1767225600000" '
        f'lines-valid="{totals[0]}" lines-covered="{totals[1]}" '
        f'branches-valid="{totals[2]}" branches-covered="{totals[3]}" '
        f'{rates(totals)} complexity="0">\n\t<sources>\n\t\t<source>.</source>\n\t</sources>\n'
        f"\t<packages>\n{''.join(packages)}\t</packages>\n</coverage>\n",
    )
    return totals
