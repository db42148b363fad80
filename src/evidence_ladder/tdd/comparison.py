"""What a failed assertion expected, and what it got, in each runner's words."""

import re

_EXPECTED, _ACTUAL = r"(?P<expected>.+?)", r"(?P<actual>.+?)"
_FORMS = (
    # Jest
    rf"^[ \t]*(?:Expected(?: \w+)?|Snapshot): +{_EXPECTED}\n\s*Received(?: \w+)?: +{_ACTUAL}$",
    rf"^(?:AssertionError: )?assert {_ACTUAL} (?:==|is(?! not)) {_EXPECTED}$",  # pytest
    rf"^(?:AssertionError: )?assert {_ACTUAL} (?P<expected>(?:[<>]=?|!=|is not|(?:not )?in) .+)$",
    rf"^AssertionError: (?:\w+ differ: )?{_ACTUAL} != {_EXPECTED}(?: : .*)?$",  # unittest
    rf"^AssertionError: expected {_ACTUAL} to (?:be|(?:\w+ )?equal) {_EXPECTED}(?: // .*)?$",
    rf"\bexpected: ?<{_EXPECTED}> but was: ?<{_ACTUAL}>",  # JUnit
    rf"^[ \t]*actual: {_ACTUAL},\n\s*expected: {_EXPECTED},$",  # node:assert
    rf"^[ \t]*expected: {_EXPECTED}\n\s*actual *: {_ACTUAL}$",  # testify
    rf"(?: = |\bgot:? ){_ACTUAL}[,;]? (?:want|expected):? {_EXPECTED}$",  # Go's conventions
    rf"\b(?:want|expected):? {_EXPECTED}[,;]? (?:but )?got:? {_ACTUAL}$",
    rf"evaluated to\s+{_ACTUAL}\s+which is not\s+\S+\s+to\s+{_EXPECTED}\.?\s*$",  # FiveAM
)
_DIFF_HEAD = re.compile(r"^[ \t]*- (?:Expected|Snapshot).*\n\s*\+ Received.*\n\s*\n?", re.MULTILINE)


def expected_and_actual(error: str) -> tuple[str, str] | None:
    if head := _DIFF_HEAD.search(error):
        return _sides(error[head.end() :])
    for form in _FORMS:
        if found := re.search(form, error, re.MULTILINE):
            return found["expected"].strip(), found["actual"].strip()
    return None


def _sides(diff: str) -> tuple[str, str]:
    """Vitest and Jest mark the expected lines with `-` and the received with `+`."""
    lines = diff.partition("\n\n")[0].split("\n")
    if lines[0][:1] not in ("-", "+"):  # the head's pattern took this line's indent
        lines[0] = "  " + lines[0]
    expected, actual = (
        "\n".join(line[2:] for line in lines if not line.startswith(other)) for other in "+-"
    )
    return expected, actual
