"""The schema that editors use stays true to the loader."""

import json
import re
from importlib.resources import files

import pytest
import yaml
from jsonschema import Draft202012Validator

from evidence_ladder.manifest import document
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.laws import Evidence, Level, Need
from evidence_ladder.runners import RUNNABLE
from tests.support.docs import LAYOUTS, blocks
from tests.support.manifests import ONE_LAW, load

SCHEMA = json.loads((files("evidence_ladder") / "schemas/manifest.json").read_text("utf-8"))
TOP, DEFINED = SCHEMA["properties"], SCHEMA["$defs"]
VALIDATOR = Draft202012Validator(SCHEMA, format_checker=Draft202012Validator.FORMAT_CHECKER)
WAIVER = "{evidence: L2, reason: Why, owner: me, until: 2027-01-31}"


def fits_schema(text):
    # PyYAML follows YAML 1.1, where `off` and a day are not text.
    return VALIDATOR.is_valid(yaml.safe_load(re.sub(r"\b(off|\d{4}-\d\d-\d\d)\b", r"'\1'", text)))


def is_loaded(text):
    try:
        return bool(load(text, {"a.md": "# LAW-card\n- Severity: S0"}))
    except UnusableInput:
        return False


def law(fields):
    return f"laws: {{LAW-a: {{severity: S1, {fields}}}}}"


def test_the_schema_is_itself_valid():
    assert Draft202012Validator(Draft202012Validator.META_SCHEMA).is_valid(SCHEMA)


@pytest.mark.parametrize(
    ("mapping", "keys"),
    [
        (SCHEMA, document.TOP_KEYS),
        (TOP["reports"], document.REPORTS_KEYS),
        (TOP["levels"], document.LEVELS_KEYS),
        (TOP["policy"], document.POLICY_KEYS),
        (TOP["rules"], document.rules_keys()),
        (DEFINED["bar"], document.BAR_KEYS),
        (DEFINED["law"], document.LAW_KEYS),
        (DEFINED["law"]["properties"]["tests"]["anyOf"][1], document.TESTS_KEYS),
        (DEFINED["waiver"], document.WAIVER_KEYS),
        (DEFINED["mutant"], document.MUTANT_KEYS),
        (DEFINED["suite"], document.SUITE_KEYS),
    ],
)
def test_the_schema_has_the_loaders_keys(mapping, keys):
    assert (set(mapping["properties"]), mapping["additionalProperties"]) == (set(keys.all), False)


@pytest.mark.parametrize(
    ("value", "choices"),
    [
        (DEFINED["need"], Need),
        (DEFINED["weight"], document.WEIGHTS),
        (DEFINED["waiver"]["properties"]["evidence"], Evidence),
        (DEFINED["suite"]["properties"]["runner"], RUNNABLE),
        (DEFINED["suite"]["properties"]["level"], Level),
    ],
)
def test_the_schema_has_the_loaders_choices(value, choices):
    assert value["enum"] == list(choices)


@pytest.mark.parametrize(
    "text",
    [
        "laws: {LAW-在庫-1.2: {severity: 0}, INV-7: {severity: s3}}\nterms: {TERM-a: }",
        "include: a.md\nlaws: {LAW-card: {files: a.py}}",
        law("tests: [t], owner: 7, files: []"),
        law("tests: {L1: t, violation: [u]}"),
        law(f"waivers: [{WAIVER}], equivalent_mutants: [{{id: 12, reason: Same}}]"),
        ONE_LAW + "policy: {S0: {L4: optional, coverage: 99.5}, overall: 80%}",
        ONE_LAW + "policy: {changed: 80, drop: any, S1: {drop: 0.5}}",
        law("telemetry: [a.b, c.*]") + "\nterms: {TERM-a: {type: Entity, observation: [A row]}}",
        ONE_LAW + "rules: {weak-test: off}\nreports:\nsuites: {}",
        ONE_LAW + "suites: {a.b: {run: make, safe: true, timeout: 0.5}}",
    ],
)
def test_both_accept(text):
    assert (fits_schema(text), is_loaded(text)) == (True, True)


@pytest.mark.parametrize(
    "text",
    [
        *("", "laws: {}", "laws: [LAW-a]", "laws: {LAW-a: }", "laws: {LAW-a: {owner: me}}"),
        *("laws: {LAW-a: {severity: 4}}", "laws: {stock: {severity: 1}}"),
        *map(law, ["file: a", "files: [[a]]", "files: ['']", "owner: [a]", "tests: {L4: t}"]),
        law("waivers: [{evidence: L2}]"),
        law(f"waivers: [{WAIVER.replace('01-31', '02-31')}]"),
        law("equivalent_mutants: [{id: a}]"),
        ONE_LAW + "version: 2",
        ONE_LAW + "policy: {drop: some}",
        ONE_LAW + "policy: {overall: 101}",
        ONE_LAW + "policy: {S0: {coverage: -1}}",
        ONE_LAW + "rules: {weak-test: note}",
        ONE_LAW + "suites: {a: {runner: go, run: make}}",
        ONE_LAW + "suites: {a: {runner: fiveam}}",
        ONE_LAW + "suites: {a: {run: make, timeout: 0}}",
        ONE_LAW + "suites: {a/b: {run: make}}",
    ],
)
def test_both_refuse(text):
    assert (fits_schema(text), is_loaded(text)) == (False, False)


def test_the_manifests_in_the_docs_fit_the_schema():
    manifests = [
        text for text in blocks("docs/manifest.md", "yaml", end=LAYOUTS) if "laws:" in text
    ]
    assert manifests
    assert all(map(fits_schema, manifests))
