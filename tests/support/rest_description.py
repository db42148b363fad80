"""What GitHub publishes about itself: its REST description and example events.

They are outside data. Without them the same tests run, on the few fields that the tests set.
"""

import json
import os
import re
from functools import cache
from pathlib import Path

from jsonschema import Draft4Validator

# Read now: the server asks for the description while the action runs in an environment of its own.
_FOLDER = os.environ.get("EVIDENCE_LADDER_TEST_DATA")


@cache
def published(path):
    if not _FOLDER:
        return None
    return json.loads(Path(_FOLDER, "github", path).read_bytes(), object_hook=_allow_null)


def overlay(example, ours):
    """GitHub's example, with our values in place of its own."""
    if isinstance(example, dict) and isinstance(ours, dict):
        return {**example, **{key: overlay(example.get(key), ours[key]) for key in ours}}
    if isinstance(example, list) and isinstance(ours, list) and example:
        return [overlay(example[0], item) for item in ours]
    return ours


def conform(call, reply):
    """Check a request, and return our reply filled out to all that the description promises."""
    description = published("openapi-subset.json")
    if not description:
        return reply
    operation = _operation(description, call)
    parameters = {p["name"]: p for p in map(_resolve, operation.get("parameters", []))}
    for name, value in call.query.items():
        assert name in parameters, f"the description has no parameter {name}"
        _validate(int(value) if value.isdecimal() else value, parameters[name]["schema"])
    if "requestBody" in operation:
        schema = operation["requestBody"]["content"]["application/json"]["schema"]
        _validate(call.body, {**schema, "additionalProperties": False})
    if reply.status >= 300:  # it leaves out refusals that any call can get
        _validate(reply.body, {"$ref": "#/components/schemas/basic-error"})
        return reply
    response = operation["responses"][str(reply.status)]
    if "content" not in response:
        return reply
    content = response["content"]["application/json"]
    example = _resolve(next(iter(content["examples"].values())))["value"]
    body = overlay(example, reply.body)
    # Some of GitHub's examples lag behind its schemas, which is not our doing.
    _validate(body, content["schema"], excused=_violations(example, content["schema"]))
    return reply._replace(body=body)


def _operation(description, call):
    for template, operations in description["paths"].items():
        is_path = re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", template), call.path)
        if is_path and call.verb.lower() in operations:
            return operations[call.verb.lower()]
    raise AssertionError("the description has no such operation")


def _resolve(node):
    if "$ref" not in node:
        return node
    _, _, kind, name = node["$ref"].split("/")
    return published("openapi-subset.json")["components"][kind][name]


def _validate(value, schema, excused=frozenset()):
    violations = _violations(value, schema) - excused
    assert not violations, f"against the description: {violations}"


def _violations(value, schema):
    components = published("openapi-subset.json")["components"]
    errors = Draft4Validator({**schema, "components": components}).iter_errors(value)
    return {(tuple(error.schema_path), error.message) for error in errors}


def _allow_null(node):
    """OpenAPI 3.0's `nullable`, in JSON Schema's words."""
    if node.get("nullable") is True and "type" in node:
        node["type"] = [node["type"], "null"]
        if "enum" in node:
            node["enum"].append(None)
    return node
