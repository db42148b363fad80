"""For each tool, what makes the project's own command write JUnit XML and coverage."""

from collections.abc import Callable

from evidence_ladder.init.joining import Unsure
from evidence_ladder.init.joining.invocations import UNKNOWN
from evidence_ladder.init.joining.reporting import javascript, others, python
from evidence_ladder.init.joining.reporting.call import Call, Reporting, quoted

_BY_TOOL: dict[str, Callable[[Call], Reporting]] = {
    "pytest": python.for_pytest,
    "django": python.for_django,
    "unittest": python.for_unittest,
    "jest": javascript.for_javascript,
    "vitest": javascript.for_javascript,
    "playwright": javascript.for_playwright,
    "go": others.for_go,
    "maven": others.for_maven,
    "gradle": others.for_gradle,
    "cargo": others.for_cargo,
    "rspec": others.for_rspec,
    "phpunit": others.for_phpunit,
}


def reporting_for(call: Call) -> Reporting:
    """Raises Unsure if the command cannot be made to write reports."""
    invocation = call.invocation
    if invocation.tool == UNKNOWN or "$" in invocation.folder:
        raise Unsure(f"`init` does not know how to make {quoted(invocation)} write JUnit XML")
    return _BY_TOOL[invocation.tool](call)
