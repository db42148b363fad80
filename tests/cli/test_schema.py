import pytest


@pytest.mark.parametrize(("document", "key"), [("manifest", "include"), ("verdict", "gaps")])
def test_the_shipped_schema_is_printed(project, document, key):
    ran = project.cli("schema", document)
    assert ran.status == 0
    assert key in ran.json["properties"]


def test_another_name_is_wrong_usage(project):
    ran = project.cli("schema", "../../pyproject")
    assert (ran.status, ran.out) == (2, "")
