"""The manifest's `suites`."""

import re
from collections import Counter
from collections.abc import Sequence

from evidence_ladder.manifest import paths
from evidence_ladder.manifest.faults import Faults
from evidence_ladder.manifest.fields import Field, Keys
from evidence_ladder.model.laws import Level, Runner, Suite
from evidence_ladder.model.words import code

SUITE_KEYS = Keys(
    *("runner", "run", "paths", "directory", "args", "safe", "level", "timeout", "typecheck"),
    *("system", "suite"),
    instead={"command": "Did you mean `run`?", "cwd": "Did you mean `directory`?"},
)
_NAME = r"\w(?:[\w.-]{0,62}\w)?"


def read_suite(name: str, field: Field) -> Suite:
    if not re.fullmatch(_NAME, name):
        field.fault(
            f"{code(name)} cannot name a suite, whose reports go in a folder of that name.",
            "Use up to 64 letters, digits and `_`, with `-` or `.` between them.",
        )
    keys = field.record(SUITE_KEYS)
    directory = paths.path_of(keys["directory"]) or field.origin.folder
    suite = Suite(
        name,
        field.place,
        runner=keys["runner"].choice(list(Runner)),
        run=keys["run"].text(),
        paths=paths.globs_of(keys["paths"]),
        directory="" if directory == "." else directory,
        args=tuple(text for text, _ in keys["args"].texts()),
        safe=keys["safe"].flag(),
        level=keys["level"].choice(list(Level)),
        timeout=keys["timeout"].seconds(),
        typecheck=keys["typecheck"].text(),
        system=keys["system"].text(),
        suite=keys["suite"].text(),
    )
    if bool(keys["runner"].text()) == bool(suite.run):
        field.fault(
            f"{field.name} needs either `runner` or `run`, and only one of them.",
            f"Name a runner ({', '.join(Runner)}), or a command that writes JUnit to {{junit}}.",
        )
    elif suite.runner is Runner.FIVEAM and not suite.system:
        field.fault(f"{field.name} has no `system`.", "Name the ASDF system that holds the tests.")
    return suite


def named_apart(suites: Sequence[Suite], root: str, faults: Faults) -> tuple[Suite, ...]:
    """Where services each have a `unit`, those of included manifests take their folder's name."""
    uses = Counter(suite.name.casefold() for suite in suites)
    named: dict[str, Suite] = {}
    for suite in suites:
        if uses[suite.name.casefold()] > 1 and suite.place.file != root:
            folder = suite.place.file.rpartition("/")[0]
            suite = suite._replace(name=".".join([*re.findall(r"\w[\w-]*", folder), suite.name]))
        earlier = named.setdefault(suite.name.casefold(), suite)
        if earlier is not suite:
            faults.add(
                f"Duplicate suite {code(suite.name)}: it is also at {earlier.place}.",
                "Rename one of them.",
                suite.place,
            )
    return tuple(named.values())
