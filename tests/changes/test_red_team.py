"""Every one-line edit of the example's manifest that turns red into green is reported."""

import functools
import re

import pytest

from evidence_ladder import check
from evidence_ladder.model.laws import Evidence, Level, Severity
from evidence_ladder.rules.registry import settable_rules
from tests.support.gate import case, day, junit, lcov
from tests.support.project import Project

PATHS = [
    "'**'",
    "src",
    "tests",
    "tests/unit",
    "tests/faults",
    "src/shop/orders.py",
    "src/shop/stock.py",
]
TOP_LINES = [
    *(f"rules: {{{rule}: {weight}}}" for rule in settable_rules() for weight in ("warning", "off")),
    *(
        f"policy: {{S0: {{{kind}: {0 if kind == 'coverage' else 'optional'}}}}}"
        for kind in Evidence
    ),
    *(f"{key}: [{path}]" for key in ("legacy", "ignore", "prototype_branches") for path in PATHS),
    *(f"levels: {{{level}: [{path}]}}" for level in Level for path in PATHS),
    "include: [lax.yaml]",
]
LAW_LINES = [
    *(f"    tests: {{{key}: [{path}]}}" for key in (*Level, "violation") for path in PATHS),
    *(f"    tests: [{path}]" for path in PATHS),
    *(
        f"    waivers: [{{evidence: {kind}, reason: r, owner: o, until: {day(99)}}}]"
        for kind in Evidence
    ),
]
VALUES = {
    "severity": list(Severity),
    "telemetry": ["oversells", "reserve"],
    "files": [
        *(f"[{path}]" for path in PATHS),
        "[]",
        "[src/shop/pricing.py]",
        "[src/shop/__init__.py]",
        "[src/shop/stock.py::Product.reserve]",
        "[src/shop/stock.py::Product.reserve, src/shop/orders.py, '!src/shop/orders.py']",
    ],
    "junit": [
        "[L2=reports/junit.xml]",
        "[reports/forged.xml]",
        "[reports/*j*.xml, reports/forged.xml]",
    ],
    "coverage": ["[]", "[reports/forged.info]", "[reports/coverage.xml, reports/forged.info]"],
}


def one_line_edits(lines):
    """Each line deleted, commented out, renamed or given another value, and each setting added."""
    for at, line in enumerate(lines):
        key = line.partition(":")[0]
        replacements = [
            "",
            f"#{line}",
            re.sub(r"(LAW|TERM)-", r"\1-x-", line),
            line.replace("LAW", "TERM"),
        ]
        replacements += [f"{key}: {value}" for value in VALUES.get(key.strip(), ())]
        replacements += [f"{line}\n{added}" for added in LAW_LINES if "severity: S0" in line]
        for new in dict.fromkeys(replacements):
            yield new or f"less {line}", [*lines[:at], new, *lines[at + 1 :]]
    yield from ((added, [*lines, added]) for added in TOP_LINES)


@functools.cache
def distinct_edits(lines):
    """Leave out those that only comments tell from an earlier one."""
    found = {}
    for what, edited in one_line_edits(lines):
        meant = tuple(
            line for line in "\n".join(edited).split("\n") if line.lstrip()[:1] not in "#"
        )
        found.setdefault(meant, (what, "\n".join([*edited, ""])))
    return list(found.values())


@pytest.fixture(scope="session")
def shop_reports(tmp_path_factory):
    shop = Project(tmp_path_factory.mktemp("shop")).copy("examples/shop")
    for arguments in (
        ["run", "-m", "pytest", "-q", "--junitxml=reports/junit.xml"],
        ["xml", "-o", "reports/coverage.xml"],
    ):
        assert shop.run("coverage", *arguments, env={"COVERAGE_FILE": ".coverage"}).status == 0
    return {name: shop.read(f"reports/{name}") for name in ("junit.xml", "coverage.xml")}


def no_integration_test(shop):
    (shop.root / "tests/integration/test_orders.py").unlink()
    report = re.sub(
        r'<testcase classname="tests.integration[^>]*/>', "", shop.read("reports/junit.xml")
    )
    shop.write("reports/junit.xml", report)


def an_uncovered_line(shop):
    before, name, after = shop.read("reports/coverage.xml").partition('name="orders.py"')
    shop.write(
        "reports/coverage.xml",
        before + name + after.replace('number="15" hits="1"', 'number="15" hits="0"', 1),
    )


def no_telemetry(shop):
    shop.edit("src/shop/stock.py", "law.stock.non_negative.violated_total", "other")


@pytest.mark.parametrize("make_red", [no_integration_test, an_uncovered_line, no_telemetry])
def test_every_edit_that_turns_the_example_green_is_reported(project, shop_reports, make_red):
    """The gate cannot be passed by editing the gate."""
    shop = project.copy("examples/shop")
    for name, text in shop_reports.items():
        shop.write(f"reports/{name}", text)
    shop.write("reports/forged.xml", junit(case("test_law_stock_non_negative", level="L2")))
    shop.write("reports/forged.info", lcov("src/shop/orders.py", range(1, 16)))
    shop.write("lax.yaml", "policy: {S0: {L2: optional, L4: optional, coverage: 0}}\nlaws: {}")
    make_red(shop)
    shop.commit("Red [prototype]")
    assert check(shop.root, base="main")["verdict"] == "fail"
    lines = shop.read("laws.yaml").splitlines()
    greens, unreported = 0, []
    for what, text in distinct_edits(tuple(lines)):
        shop.write("laws.yaml", text.encode())
        if check(shop.root)["verdict"] == "pass":
            greens += 1
            findings = check(shop.root, base="main")["findings"]
            unreported += [what] * all(one["rule"] != "gate-weakened" for one in findings)
    assert (unreported, greens > 8) == ([], True)
