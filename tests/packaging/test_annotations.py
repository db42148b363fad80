"""The image's Python is newer than the one that most tests run on."""

import ast

from tests.support.tools import REPOSITORY


def test_no_field_hides_a_type_that_its_class_uses():
    """From Python 3.14, annotations are read late, when `date: date` names the field itself."""
    hidden = []
    for file in (REPOSITORY / "src").rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.ClassDef):
                hidden += [f"{file.name}: {node.name}.{name}" for name in _hidden_types(node)]

    assert hidden == []


def _hidden_types(definition):
    fields = [field for field in definition.body if isinstance(field, ast.AnnAssign)]
    parts = [part for field in fields for part in ast.walk(field.annotation)]
    types = {part.id for part in parts if isinstance(part, ast.Name)}
    return types & {field.target.id for field in fields}
