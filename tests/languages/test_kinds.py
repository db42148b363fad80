import pytest

from evidence_ladder.languages.kinds import Kind, kind_of


@pytest.mark.parametrize(
    ("kind", "paths"),
    [
        (Kind.CODE, "src/a.py lib/latest.rb src/spec/parser.py Contest.java src/docs/page.ts"),
        (Kind.TEST, "tests/base.py a_test.go src/a.test.ts conftest.py src/test/java/A.java"),
        (Kind.OTHER, "README.md docs/conf.py vitest.config.ts tests/data.json Makefile"),
    ],
)
def test_a_path_tells_code_from_tests_and_the_rest(kind, paths):
    assert {kind_of(path) for path in paths.split()} == {kind}
