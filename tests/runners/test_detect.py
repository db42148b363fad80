import pytest

from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.runners.detect import infer_suites

ASD = '(defsystem "shop")\n(defsystem "shop/tests" :depends-on ("shop" "fiveam"))'


@pytest.mark.parametrize(
    ("files", "found"),
    [
        ({"tests/test_a.py": ""}, [("pytest", "")]),
        ({"api/tests/test_a.py": "", "api/pyproject.toml": ""}, [("pytest", "api")]),
        ({"svc/a/a_test.go": "", "svc/go.mod": ""}, [("go", "svc")]),
        ({"a.test.js": "", "package.json": '{"scripts": {"test": "jest"}}'}, [("jest", "")]),
        ({"w/a.spec.ts": "", "w/package.json": "", "vitest.config.ts": ""}, [("vitest", "w")]),
        ({"a.test.ts": 'import { test } from "vitest";'}, [("vitest", "")]),
        ({"t/stock.lisp": "", "shop.asd": ASD}, [("fiveam", "")]),
        ({"package.json": '{"devDependencies": {"vitest": "4"}}'}, [("vitest", "")]),
        ({"shop.asd": ASD, "go.mod": ""}, [("go", ""), ("fiveam", "")]),
        ({"pyproject.toml": "[tool.ruff]"}, []),
        ({"a.spec.js": 'require("@playwright/test")', "node_modules/jest/package.json": ""}, []),
        ({"a.test.js": "", "src/stock.py": "", "vendor/x/a_test.go": ""}, []),
    ],
)
def test_the_runner_and_its_directory_follow_from_the_files(project, files, found):
    for path, text in files.items():
        project.write(path, text)
    suites = infer_suites(WorkTree(project.root))
    assert [(suite.runner, suite.directory) for suite in suites] == found
