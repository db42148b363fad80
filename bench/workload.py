"""A seeded project with its reports, and the answers that a verdict on it must give.

Every test that runs passes, and every law's files are over 90% covered. Three S1 laws have no test.
"""

import itertools
import random
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from bench.covered_code import source_path, write, write_code

DOMAINS = ("order", "billing", "auth", "stock", "ledger", "search")
CHECKS = ("rejects_bad_input", "keeps_totals", "is_idempotent", "retries_once", "rounds_half_up")
TESTS_PER_FILE = 20


class Size(NamedTuple):
    tests: int
    shards: int
    files: int
    laws: int


SIZES = {
    "usual": Size(10_000, 10, 500, 100),
    "large": Size(100_000, 20, 5_000, 1_000),
    "huge": Size(1_000_000, 80, 5_000, 1_000),
}


class Case(NamedTuple):
    file: str
    function: str
    law: str | None  # the one that its name or a property links
    skipped: bool


class Answers(NamedTuple):
    tests: int
    skipped: int
    coverage: tuple[int, int, int, int]
    untested: list[str]
    links: int  # pairs of a law and a test


class Workload:
    def __init__(self, folder: Path, size: Size, seed: int = 1) -> None:
        self.folder, self._size, self._rng = folder, size, random.Random(seed)
        self._laws = [f"LAW-{DOMAINS[n % len(DOMAINS)]}-{n:04d}" for n in range(size.laws)]
        untested = sorted(self._rng.sample(self._laws, 3))
        self._tested = [law for law in self._laws if law not in untested]
        self._entries = {law: self._entry(n, law, untested) for n, law in enumerate(self._laws)}
        self._write_manifest("laws.yaml", lambda _: "")
        law_files = {path for n in range(size.laws) for path in self._files(n)}
        coverage = write_code(folder, self._rng, size.files, law_files)
        self._cases: dict[str, list[Case]] = {}
        self._write_shards()
        cases = list(itertools.chain(*self._cases.values()))
        skipped, links = sum(c.skipped for c in cases), sum(bool(c.law) for c in cases)
        self.answers = Answers(size.tests, skipped, coverage, untested, links)

    def add_selectors(self, manifest: str) -> Answers:
        """A second manifest. Each law selects one test, by its path or by a pattern."""
        picks = dict(zip(self._tested, self._rng.sample(list(self._cases), len(self._tested))))  # noqa: B905
        links = self.answers.links

        def selector(law: str) -> str:
            nonlocal links
            if law not in picks:
                return f"    tests: ['tests/unit/test_{law.lower()}.py']\n"
            file, function, _, _ = self._cases[picks[law]][0]
            links += sum(c.function == function and c.law != law for c in self._cases[file])
            path = file if self._rng.random() < 0.5 else f"tests/*/{Path(file).name}"
            return f"    tests: ['{path}::{function}']\n"

        self._write_manifest(manifest, selector)
        return self.answers._replace(links=links)

    def add_test_sources(self) -> Answers:
        """Every test gets a source. One source in twenty names a law in a docstring."""
        links = self.answers.links
        for number, (file, cases) in enumerate(self._cases.items()):
            law = self._rng.choice(self._tested) if number % 20 == 0 else None
            first, *others = dict.fromkeys(case.function for case in cases)
            links += sum(c.function == first and c.law != law for c in cases) if law else 0
            docstring = f'    """{law}: holds for every request."""\n' if law else ""
            functions = [_function(first, docstring), *(_function(name, "") for name in others)]
            imports = "import pytest\n\nfrom src.pkg0.mod_0000 import rule_00\n"
            write(self.folder / file, imports + "".join(functions))
        return self.answers._replace(links=links)

    def _files(self, number: int) -> list[str]:
        first = number * self._size.files // self._size.laws
        return [source_path(first), source_path(first + 1)]

    def _entry(self, number: int, law: str, untested: list[str]) -> str:
        severity = "S1" if law in untested or self._rng.random() < 0.4 else "S2"
        check = self._rng.choice(CHECKS).replace("_", " ")
        return (
            f"  {law}:\n    severity: {severity}\n"
            f"    statement: Rule {number} {check} for every request\n"
            f"    files: [{', '.join(self._files(number))}]\n"
        )

    def _write_manifest(self, name: str, more: Callable[[str], str]) -> None:
        entries = (entry + more(law) for law, entry in self._entries.items())
        write(self.folder / name, "version: 1\nlaws:\n" + "".join(entries))

    def _write_shards(self) -> None:
        laws = itertools.cycle(self._tested)
        length, units = self._size.tests // self._size.shards, self._size.shards * 4 // 5
        for n in range(self._size.shards):
            kind, index = ("unit", n) if n < units else ("integration", n - units)
            cases = [self._case(kind, i, laws) for i in range(n * length, (n + 1) * length)]
            write(
                self.folder / f"reports/{kind}/junit-{index:02d}.xml",
                '<?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests">'
                f'<testsuite name="pytest" errors="0" failures="0" tests="{length}" '
                f'skipped="{sum("<skipped" in case for case in cases)}" time="60.000" '
                'timestamp="2026-01-01T00:00:00.000000+00:00" hostname="ci">'
                f"{''.join(cases)}</testsuite></testsuites>",
            )

    def _case(self, kind: str, number: int, laws: Iterator[str]) -> str:
        """One element, as pytest writes it."""
        rng = self._rng
        module = f"tests.{kind}.test_mod_{number // TESTS_PER_FILE:05d}"
        file = module.replace(".", "/") + ".py"
        check, body, roll, law = rng.choice(CHECKS), "", rng.random(), None
        name = f"test_{rng.choice(DOMAINS)}_{check}"
        if roll < 0.05:
            law = next(laws)
            body = f'<properties><property name="law" value="{law}" /></properties>'
        elif roll < 0.10:
            law = next(laws)
            name = f"test_{law.lower().replace('-', '_')}_{check}"
        elif roll < 0.13:
            where = f"{file}:{rng.randrange(1, 300)}"
            body = f'<skipped type="pytest.skip" message="needs db">{where}: needs db</skipped>'
        self._cases.setdefault(file, []).append(Case(file, name, law, "<skipped" in body))
        if rng.random() < 0.08:
            log = f"INFO request {number} -&gt; 200 OK in {rng.randrange(90)} ms\n"
            title = " Captured Out ".center(80, "-")
            body += f"<system-out>{title}\n{log * rng.randint(1, 12)}\n</system-out>"
        seconds = rng.expovariate(100 if kind == "unit" else 4)
        parameter = f"case{number % TESTS_PER_FILE}"
        head = f'<testcase classname="{module}" name="{name}[{parameter}]" time="{seconds:.3f}"'
        return f"{head}>{body}</testcase>" if body else f"{head} />"


def _function(name: str, docstring: str) -> str:
    return (
        f'\n\n@pytest.mark.parametrize("value", [1, 2])\ndef {name}(value):\n{docstring}'
        "    total = rule_00(value, 100)\n    assert total > value\n"
    )
