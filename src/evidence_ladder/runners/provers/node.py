"""What Vitest and Jest share: probes in the copy's code tell which test runs which statement."""

import contextlib
import json
import os
import re
from collections.abc import Collection, Iterator, Sequence

from evidence_ladder.languages import Unparsable, parse
from evidence_ladder.languages.table import JAVASCRIPT
from evidence_ladder.model.source import ANY_TEXT, SourceTest
from evidence_ladder.model.tree import Tree
from evidence_ladder.runners.job import Job, Pick
from evidence_ladder.runners.node import environment, package
from evidence_ladder.runners.process import Processes
from evidence_ladder.runners.provers.import_guard import inside_file
from evidence_ladder.runners.provers.prover import (
    Prover,
    Trace,
    Traced,
    TracedTest,
    Tracing,
    coverage_of,
    with_args,
)
from evidence_ladder.runners.provers.server import Server
from evidence_ladder.syntax.nodes import Node
from evidence_ladder.testcode import read_tests

_PROBE = "globalThis.process?.ladderProbe?.(globalThis,{})"  # see inside/preload.cjs
_THROWS = re.compile(rb"(?<!\.not)\.toThrow")
_OTHER_ERRORS = re.compile(rb"\b(?:rejects|catch|await|status\w*)\b")
_BLOCKS = frozenset({"statement_block", "switch_case", "switch_default"})
_NEVER_RUN = frozenset({"function_declaration", "function_signature"})


class NodeProver(Prover):
    can_trace = True
    tells_tests_apart = True
    one_name_filter = True
    reloads_modules = True

    def coverage_flags(self, job: Job, files: Collection[str]) -> list[str]:
        """Give the flags that put these files in a coverage report, also if no test loads them."""
        raise NotImplementedError

    def pick_defined(self, file: str, steps: Sequence[str], defined: Sequence[SourceTest]) -> Pick:
        if ANY_TEXT in steps[:-1]:  # a scope that is known only at run time may be several, or none
            steps = re.sub(f"(^|\n){ANY_TEXT}\n", f"\\1{ANY_TEXT}", "\n".join(steps)).split("\n")
        pick = Pick(file, tuple(steps[:-1]), steps[-1])
        if ANY_TEXT not in "".join(steps):
            return pick
        # `it.each(…)("age %i")` is run as "age *", which "age limits" fits too.
        plain = {test.steps for test in defined if ANY_TEXT not in "".join(test.steps)}
        alike = (steps for steps in plain if TracedTest(file, " ".join(steps)).is_picked_by(pick))
        return pick._replace(lookalikes=tuple(sorted(alike)))

    def traced(self, tracing: Tracing) -> Traced:
        job, report = tracing.job, None
        if tracing.with_report:
            measured = job._replace(coverage=True, folder=os.path.join(job.folder, "measured"))
            os.mkdir(measured.folder)
            measured = with_args(measured, self.coverage_flags(job, tracing.sources))
            report = coverage_of(measured, tracing.attempt(measured))
        probes: list[tuple[str, set[int]]] = []
        in_functions: dict[str, set[int]] = {}
        for path, source in tracing.sources.items():
            with contextlib.suppress(Unparsable):
                probed, lines = with_probes(path, source, len(probes))
                tracing.put(path, probed)
                probes += [(path, own) for own in lines]
                in_functions[path] = set().union(*lines)
        log = os.path.join(job.folder, "probes.jsonl")
        with open(log, "w+", encoding="utf-8") as file:
            attempt = tracing.attempt(with_args(job, (), LADDER_PROBES=log))
            by_test: dict[TracedTest, dict[str, set[int]]] = {}
            while_raising: dict[TracedTest, dict[str, set[int]]] = {}
            for test_file, title, number, is_throwing in map(json.loads, file):
                test = TracedTest(test_file and job.tree.relative(test_file), title)
                path, own = probes[number]
                by_test.setdefault(test, {}).setdefault(path, set()).update(own)
                if is_throwing:
                    while_raising.setdefault(test, {}).setdefault(path, set()).update(own)
        throwing = list(_expecting_throws(job.tree, {test.file for test in by_test}))
        while_raising = {
            test: while_raising.get(test, {})
            for test in by_test
            if any(map(test.is_picked_by, throwing))
        }
        return Traced(attempt, Trace(in_functions, by_test, report, while_raising))

    def start_warm(self, job: Job, processes: Processes) -> Server | None:
        name = str(job.suite.runner)
        argv = (job.program("node", "Install Node.js."), inside_file(f"{name}_server.mjs"))
        command = job.command(*argv, package(job, name), *job.args, **environment(job))
        return Server(processes, command, job.timeout)


def _expecting_throws(tree: Tree, paths: Collection[str]) -> Iterator[Pick]:
    """Find the tests that expect errors only through `toThrow`, which shows in a probe's stack."""
    for path in filter(tree.has, paths):
        lines = tree.read(path).splitlines()
        for test in read_tests(path, tree.read(path)).tests:
            text = b"\n".join(lines[test.span.start - 1 : test.span.stop - 1])
            if _THROWS.search(text) and not _OTHER_ERRORS.search(text):
                yield Pick(path, test.steps[:-1], test.name)


def with_probes(path: str, source: bytes, first: int) -> tuple[bytes, list[set[int]]]:
    """Give the source with a probe before each statement of a function, and each probe's lines."""
    tree = parse(path, source)
    insertions: list[tuple[int, int, str]] = []
    lines: list[set[int]] = []
    owners: dict[int, int] = {}  # the innermost probe around each line
    for node, start in sorted(_probed(tree.root), key=lambda probe: (probe[1], -probe[0].end)):
        probe = _PROBE.format(first + len(lines))
        if node.parent.kind in _BLOCKS:
            insertions.append((node.start, 1, f"{probe};"))
        else:
            insertions += [(node.start, 1, f"({probe},"), (node.end, 0, ")")]
        span = tree.lines(start, node.end)
        owners |= dict.fromkeys(span, len(lines))
        lines.append({span[0]})
    for line, owner in owners.items():
        lines[owner].add(line)
    pieces, done = [b"" if tree.data.startswith(b"#!") else b"// @ts-nocheck\n"], 0
    for offset, _, text in sorted(insertions, key=lambda probe: probe[:2]):
        pieces += [tree.data[done:offset], text.encode()]
        done = offset
    return b"".join([*pieces, tree.data[done:]]), lines


def _probed(program: Node) -> Iterator[tuple[Node, int]]:
    """The statements in functions and the values of arrows, each with where its lines start."""
    functions = JAVASCRIPT.grammar.kinds.functions
    for outermost in program.find(functions, stop=bool):
        for node in outermost.find(functions | _BLOCKS):
            if node.kind not in _BLOCKS:
                if node["body"] and node["body"].kind not in _BLOCKS:
                    yield node["body"], node.start
                continue
            statements = [
                child
                for child in node.children
                if child.kind not in _NEVER_RUN
                and child != node["value"]
                and not _is_directive(child)
            ]
            for statement in statements:
                is_entry = statement == statements[0] and node.parent.kind in functions
                yield statement, node.parent.start if is_entry else statement.start


def _is_directive(statement: Node) -> bool:
    return statement.kind == "expression_statement" and statement.first.kind == "string"
