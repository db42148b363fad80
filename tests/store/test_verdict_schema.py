import json
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from evidence_ladder.model.laws import Evidence, Need, Severity
from evidence_ladder.model.links import Status
from evidence_ladder.model.rule import Weight
from evidence_ladder.model.verdict import (
    Decision,
    EditKind,
    LawStatus,
    ProofKind,
    ProofStatus,
    Signal,
)
from evidence_ladder.rules.registry import all_rules
from evidence_ladder.store.verdict import load_verdict, verdict_json, verdict_schema
from tests.support.docs import blocks
from tests.support.tools import REPOSITORY
from tests.support.verdicts import error_verdict, finding, full_verdict, law, verdict

SCHEMA = verdict_schema()
SOURCE = json.dumps(SCHEMA)


def validate(document):
    """The shipped schema lets later releases add keys. Here, a key that it lacks is an error."""

    def close(node):
        return {**node, "additionalProperties": False} if "properties" in node else node

    Draft202012Validator(json.loads(SOURCE, object_hook=close)).validate(document)


def each(key):
    """Every value of `key` in the schema."""
    nodes = []
    json.loads(SOURCE, object_hook=lambda node: nodes.append(node) or node)
    return [node[key] for node in nodes if key in node]


@pytest.mark.parametrize(
    "written",
    [
        full_verdict(),
        error_verdict(),
        verdict(law(), findings=map(finding, all_rules()), commit=None),
    ],
    ids=["full", "error", "every rule"],
)
def test_the_schema_describes_every_key_that_is_written(written):
    Draft202012Validator.check_schema(SCHEMA)
    validate(verdict_json(written))


def test_every_key_of_the_schema_is_written_and_is_in_the_manual():
    written = json.dumps(verdict_json(full_verdict()))
    manual = (REPOSITORY / "docs/verdict.md").read_text(encoding="utf-8")
    keys = {key for properties in each("properties") for key in properties}
    assert [key for key in keys if f'"{key}":' not in written or f"`{key}`" not in manual] == []


def test_the_schema_s_choices_are_the_code_s():
    choices = Decision, Severity, Evidence, Need, Status, LawStatus, ProofKind, ProofStatus
    expected = [*choices, EditKind, Signal, {1}, set(Weight) - {Weight.OFF}]
    assert set(map(frozenset, each("enum"))) == set(map(frozenset, expected))


def test_version_1_stays_valid():
    stored = Path(__file__).parent / "fixtures/verdict-version-1.json"
    assert Draft202012Validator(SCHEMA).is_valid(json.loads(stored.read_bytes()))


def test_the_manual_s_example_is_just_what_would_be_written(tmp_path):
    [example] = blocks("docs/verdict.md", "json")
    path = tmp_path / "verdict.json"
    path.write_text(example, encoding="utf-8")
    assert verdict_json(load_verdict(str(path), "example")) == json.loads(example)
