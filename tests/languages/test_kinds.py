import pytest

from evidence_ladder.languages.kinds import Kind, kind_of
from evidence_ladder.languages.production import is_production


@pytest.mark.parametrize(
    ("kind", "paths"),
    [
        (Kind.CODE, "src/a.py lib/latest.rb src/spec/parser.py Contest.java src/docs/page.ts"),
        (Kind.CODE, "src/backtest/a.py shop.latest/a.cs contest/src/main/java/test/A.java"),
        (Kind.CODE, "api/pod_spec.go test_mode.go shop/openapi_spec.py lib/shop/spec/a.rb"),
        (Kind.CODE, "src/abTest/a.ts src/speedTest/a.py shop/ab_tests/a.py"),
        (Kind.TEST, "integration_tests/db.py web/e2e-tests/page.ts"),
        (Kind.TEST, "tests/base.py a_test.go src/a.test.ts conftest.py src/test/java/A.java"),
        (Kind.TEST, "src/integrationTest/kotlin/A.kt src/it/java/A.java Shop.UnitTests/A.cs"),
        (Kind.TEST, "src/a_unittest.cc src/a/tests.rs gems/a/spec/support/b.rb"),
        (Kind.OTHER, "README.md docs/conf.py vitest.config.ts tests/data.json Makefile"),
    ],
)
def test_a_path_tells_code_from_tests_and_the_rest(kind, paths):
    assert [path for path in paths.split() if kind_of(path) is not kind] == []


@pytest.mark.parametrize(
    ("ships", "paths"),
    [
        (True, "app.py bin/serve.js cmd/build/main.go src/scripts/cart.js agent/tools/search.py"),
        (True, "src/main/java/com/example/A.java src/examples/a.py app/models/build.rb"),
        (False, "examples/a.py packages/a/examples/src/b.ts scripts/a.py tools/a.go deploy.sh"),
        (False, "build/lib/a.py web/dist/a.js static/a.min.js vendor/a/b.go target/debug/a.rs"),
        (
            False,
            "internal/testutil/a.go src/fixtures/a.ts store/mock_db.go a/build.rs benches/a.rs",
        ),
        (False, "example.py demo_stock.py db/seeds.rb gulpfile.js site/docs/a.js testing/db.py"),
        (False, "packages/a/build/a.js src/setupTests.ts jest.setup.js src/a.e2e.ts src/a.d.ts"),
        (False, "tests/a.py README.md"),
    ],
)
def test_production_code_is_no_example_script_support_or_build_output(ships, paths):
    assert [path for path in paths.split() if is_production(path) is not ships] == []
