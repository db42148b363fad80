"""`init` in a project whose workflow runs the tests already."""

import json
import os
import subprocess
import sys
from textwrap import dedent

import pytest
import yaml

from evidence_ladder.init.start import start
from evidence_ladder.init.survey import Reports
from evidence_ladder.init.workflow import WORKFLOW_PATH
from evidence_ladder.repo.worktree import WorkTree
from tests.support.workflows import lint

CI = ".github/workflows/ci.yml"
HEAD = "on: [push, pull_request]\njobs:\n  test:\n    runs-on: ubuntu-latest\n"
PYTHON = {"shop/__init__.py": "x = 1", "tests/test_a.py": ""}
SHOP = """\
# Our CI
name: CI
on:
    pull_request:
        paths: ['**.py']   # only code
concurrency: ci-${{ github.ref }}
permissions:
    contents: write
jobs:
    test:
        runs-on: ${{ matrix.os }}
        strategy:
            matrix: {os: [windows-latest, ubuntu-latest], python: ["3.12", "3.13"]}
        services:
            db: {image: "postgres:17"}  # the orders need it
        steps:
        -   uses: actions/checkout@v6

        -   name: Test
            env: {DATABASE_URL: "postgres://localhost/shop"}
            run: |
                # the slow ones run at night
                TZ=UTC uv run --frozen pytest \\
                    -m "not slow" 2>&1 | tee log

        -   run: echo done
# The end
"""


def workflow(*commands, head=HEAD):
    steps = "".join(f"      - run: {command}\n" for command in commands)
    return f"{head}    steps:\n      - uses: actions/checkout@v6\n{steps}"


def joined(project, text, files=PYTHON, root=""):
    for path, content in {**files, CI: text}.items():
        project.write(path, content if isinstance(content, bytes) else content.encode())
    project.commit()
    return start(WorkTree(project.root / root), None, Reports())


def parsed(project, path=CI):
    return yaml.load(project.read(path), yaml.BaseLoader)


def step_using(job, action):
    (step,) = [step for step in job["steps"] if action in step.get("uses", "")]
    return step


def package(scripts, *tools, **more):
    return json.dumps({"scripts": scripts, "devDependencies": dict.fromkeys(tools, "4"), **more})


def test_the_job_keeps_its_command_services_and_comments_and_gains_the_gate(project):
    """Every line of the workflow that needs no edit stays as it is."""
    result = joined(project, SHOP)
    removed = [line[1:].strip() for line in result.diff.splitlines()[2:] if line.startswith("-")]
    assert removed == ["concurrency: ci-${{ github.ref }}", '-m "not slow" 2>&1 | tee log']
    assert (result.edited, result.written) == ([CI], ["laws.yaml"])
    flow = parsed(project)
    test, gate = flow["jobs"]["test"], flow["jobs"]["laws"]
    assert '-m "not slow" --junitxml=reports/junit.xml --cov=shop' in test["steps"][2]["run"]
    prove = step_using(test, "/prove@")
    assert prove["env"] == {"DATABASE_URL": "postgres://localhost/shop", "TZ": "UTC"}
    assert prove["with"]["launcher"] == "uv run --frozen"
    assert "job-index != 2 && 'none'" in prove["with"]["base"]
    assert "job-index" in step_using(test, "upload-artifact")["with"]["name"]
    assert (test["permissions"], gate["needs"]) == ({"contents": "read"}, ["test"])
    assert "edited" in flow["on"]["pull_request"]["types"]
    assert ("merge_group" in flow["on"], "'edited'" in flow["concurrency"]) == (True, True)
    assert any("`paths` filter" in step for step in result.gate_steps)
    assert result.manifest.suites[0].args == ("-mnot slow",)
    assert result.test_commands[0].endswith("&& TZ=UTC evidence-ladder run")
    assert "`db`, `DATABASE_URL`" in result.needs_of_tests
    lint("actionlint", "-no-color", "-shellcheck=", cwd=project.root)


def test_a_job_that_may_need_its_default_rights_keeps_them_and_is_named(project):
    result = joined(project, workflow("pytest") + "      - uses: dorny/test-reporter@v2\n")
    assert "permissions" not in parsed(project)["jobs"]["test"]
    assert any("`contents: read`" in step for step in result.gate_steps)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_second_init_changes_nothing(project, encoding):
    joined(project, SHOP.encode(encoding))
    again = start(WorkTree(project.root), None, Reports())
    assert (again.written, again.edited, again.kept) == ([], [], ["laws.yaml", CI])


def test_a_byte_order_mark_and_crlf_are_kept(project):
    joined(project, workflow("pytest").replace("\n", "\r\n").encode("utf-8-sig"))
    data = (project.root / CI).read_bytes()
    assert data.startswith(b"\xef\xbb\xbf")
    assert (b"/prove@" in data, data.count(b"\n")) == (True, data.count(b"\r\n"))


@pytest.mark.parametrize(
    "on",
    [
        "on: pull_request # always",
        "on: push",
        "on:\n  - push # main\n  - pull_request",
        "'on': {pull_request: {branches: [main]}}",
        "on: {pull_request: null}",
        "on:\n  pull_request: ~",
        "on:\n  pull_request:\n    types:\n    - opened\n    - synchronize\n  merge_group:",
    ],
)
def test_each_way_of_writing_the_triggers_gains_the_new_ones(project, on):
    joined(project, workflow("pytest", head=HEAD.replace("on: [push, pull_request]", on)))
    events = parsed(project)["on"]
    assert {"synchronize", "edited"} <= set(events["pull_request"]["types"])
    assert "merge_group" in events
    assert on.partition("#")[2].partition("\n")[0] in project.read(CI)


VITEST = {"a.test.js": "", "package.json": package({"test": "tsc && vitest run"}, "vitest")}
JEST = {"a.test.js": "", "package.json": package({"test": "npm run u", "u": "jest"}, "jest")}
WORKSPACE = {
    "package.json": package({"test": "turbo run test"}, "vitest"),
    "packages/a/package.json": package({"test": "vitest"}),
    "packages/b/package.json": package({"test": "vitest run"}),
    "packages/c/package.json": package({"test": "echo none"}),
}
DJANGO = {"manage.py": "setdefault('DJANGO_SETTINGS_MODULE', 'shop.settings')", **PYTHON}
GO = {"go.mod": "", "a_test.go": ""}
RUBY = {"Gemfile": 'gem "rspec"', "spec/a_spec.rb": ""}
TOX = {**PYTHON, "tox.ini": "[testenv]\ncommands = pytest {posargs}\n"}
MAKE = {**PYTHON, "Makefile": "RUN = poetry run\nci: lint unit\nunit:\n\t@$(RUN) pytest\n"}


@pytest.mark.parametrize(
    ("command", "files", "expected"),
    [
        ('"pytest -q"', PYTHON, "pytest -q --junitxml=reports/junit.xml"),
        ("pip install -e . && pytest", PYTHON, "&& python -m pip install pytest-cov && pytest"),
        ("pytest --junitxml out/${{ github.job }}.xml", PYTHON, "out/*.xml"),
        ("pytest --cov --cov-report=xml", PYTHON, "=xml --junitxml=reports/junit.xml\n"),
        ("pytest", {f"{app}/__init__.py": "x = 1" for app in "abcde"}, "xml --cov=. --cov-b"),
        ("pytest", {f"{app}/x.py": "x = 1" for app in "abcde"}, "--cov=d --cov=e --cov-b"),
        ("pytest --cov=shop", PYTHON, "--cov-report=term --cov-report=xml:"),
        ("coverage run -m pytest", PYTHON, "coverage xml --ignore-errors"),
        ("cd api && uv run pytest", {"api/test_a.py": ""}, "launcher: uv --project api run"),
        ("make ci", MAKE, "PYTEST_ADDOPTS: --junitxml"),
        ("make ci", MAKE, "launcher: poetry run"),
        ("bash run.sh", {**PYTHON, "run.sh": "python -m pytest"}, "PYTEST_ADDOPTS: --junitxml"),
        ("tox -e py313", TOX, "pass_env+=PYTEST_ADDOPTS;testenv.deps+=pytest-cov"),
        (
            "python manage.py test",
            DJANGO,
            "coverage run --branch --source=. manage.py test --testr",
        ),
        ("./manage.py test --parallel", DJANGO, "XMLTestRunner --parallel=1"),
        ("python -m unittest", PYTHON, "python -m pytest --junitxml"),
        ("npm test", VITEST, "npm test -- --reporter=default --reporter=junit"),
        ("pnpm exec vitest --coverage", VITEST, "coverage/coverage-final.json"),
        ("yarn test", JEST, "yarn test -- --reporters=default --reporters=jest-junit"),
        ("npx jest", JEST, "JEST_JUNIT_REPORT_TEST_SUITE_ERRORS"),
        ("pnpm test", WORKSPACE, "packages/*/reports/junit-vitest.xml"),
        ("pnpm test", WORKSPACE, "TURBO_FORCE"),
        ("pnpm --filter ./packages/a test", WORKSPACE, "packages/a/reports/junit-vitest.xml"),
        ("npx playwright test", VITEST, "test --reporter=list,junit"),
        ("go test -race ./...", GO, "--raw-command -- go test -json -coverprofile"),
        ("gotestsum -- ./...", GO, "junit-go.xml -- -coverprofile"),
        ("make test", {**GO, "Makefile": "test:\n\tgo test -short ./..."}, "./... -short"),
        ("./mvnw -B verify", {"pom.xml": ""}, ":prepare-agent -B verify org.jacoco"),
        ("./gradlew check", {"build.gradle": "jacoco xml.required true"}, "k jacocoTestReport"),
        ("cargo test --all-features", {"Cargo.toml": ""}, "--no-fail-fast --all-features"),
        ("bundle exec rspec", RUBY, "ruby -r./reports/simplecov.rb -S rspec --format"),
        ("vendor/bin/phpunit", {"tests/ATest.php": ""}, "phpunit --log-junit"),
    ],
)
def test_the_projects_own_command_is_made_to_write_reports(project, command, files, expected):
    result = joined(project, workflow(command), files)
    assert result.edited == [CI], result.gate_steps
    assert expected in project.read(CI)


def test_two_commands_write_two_reports_and_one_pattern_takes_both(project):
    result = joined(project, workflow("pytest tests/unit", "pytest tests/api"))
    assert "tests/api --junitxml=reports/2/junit.xml" in project.read(CI)
    assert [pattern.glob for pattern in result.manifest.junit] == ["reports/**/junit.xml"]
    assert project.read(CI).count("pip install pytest-cov") == 1


def test_the_gate_waits_for_each_job_with_tests_of_its_own(project):
    def job(name, command):
        return f"  {name}:\n    runs-on: ubuntu-latest\n    steps:\n      - run: {command}\n"

    text = workflow("pytest") + job("again", "pytest -v") + job("web", "npm test")
    joined(project, text + job("laws", "ruff check"), {**PYTHON, **VITEST})
    assert parsed(project)["jobs"]["laws-gate"]["needs"] == ["test", "web"]


def test_a_reusable_workflow_gets_the_steps_and_its_caller_the_gate(project):
    called = ".github/workflows/tests.yml"
    caller = f"on: pull_request\njobs:\n  checks:\n    uses: ./{called}\n"
    inner = workflow("pytest", head=HEAD.replace("[push, pull_request]", "workflow_call"))
    assert joined(project, caller, {**PYTHON, called: inner}).edited == [CI, called]
    assert parsed(project)["jobs"]["laws"]["needs"] == ["checks"]
    assert step_using(parsed(project, called)["jobs"]["test"], "/prove@")
    lint("actionlint", "-no-color", "-shellcheck=", cwd=project.root)


def test_a_project_in_a_folder_joins_the_workflow_at_the_top(project):
    head = f"{HEAD}    defaults: {{run: {{working-directory: api}}}}\n"
    result = joined(project, workflow("pytest", head=head), {"api/test_a.py": ""}, root="api")
    assert result.edited == [f"../{CI}"]
    assert [pattern.glob for pattern in result.manifest.junit] == ["reports/junit.xml"]
    assert parsed(project)["jobs"]["laws"]["steps"][-1]["with"]["working-directory"] == "api"


SHARED = dedent("""\
    on: pull_request
    jobs:
      test: &job
        runs-on: ubuntu-latest
        steps:
          - run: pytest
      again: *job
""")
NOT_PUSHES = "github.event_name != 'push'"
ONLY_FORKS = "github.event_name != 'pull_request' || github.event.pull_request.head.repo.fork"
ACTION = {".github/actions/t/action.yml": "runs: {steps: [{run: pytest}]}"}


@pytest.mark.parametrize(
    ("text", "files", "why"),
    [
        (workflow("make test"), PYTHON, "`make test`"),
        (workflow("docker compose run web pytest"), PYTHON, "`docker compose run web pytest`"),
        (workflow("npm test"), {"package.json": package({"test": "jest && tsc"})}, "not pass"),
        (workflow("pytest", head=f"{HEAD}    if: needs.a.outputs.b\n"), PYTHON, "is skipped"),
        (workflow("pytest", head=f"{HEAD}    if: {ONLY_FORKS}\n"), PYTHON, "is skipped"),
        (workflow("pytest", head=f"{HEAD}    if: {NOT_PUSHES} && inputs.a\n"), PYTHON, "skipped"),
        (workflow("pytest", "git push", head=f"permissions: write-all\n{HEAD}"), PYTHON, "push"),
        (workflow("pytest").replace("ubuntu", "windows"), PYTHON, "only on Windows"),
        (workflow("x").replace("run: x", "uses: ./.github/actions/t"), ACTION, "inside the action"),
        ("on: pull_request\njobs: {test: {uses: a/b/c.yml@v1}}", PYTHON, "another repository"),
        (SHARED, PYTHON, "anchors"),
    ],
)
def test_where_it_is_unsure_it_changes_nothing_and_gives_the_steps(project, text, files, why):
    """A workflow that an edit could break is left as it is."""
    result = joined(project, text, files)
    assert (project.read(CI), result.written) == (text, ["laws.yaml"])
    assert why in result.gate_steps[0]
    assert "evidence-ladder/prove@" in result.gate_steps[1]


@pytest.mark.parametrize(
    "condition",
    [
        f"{NOT_PUSHES} || github.ref == 'refs/heads/main'",
        f"({NOT_PUSHES} || inputs.a) && (github.event_name != 'schedule' || github.actor == '(')",
    ],
)
def test_the_gate_skips_the_other_events_that_the_tests_skip(project, condition):
    """Otherwise a push to the branch would put a failed `laws` on the pull request's commit."""
    joined(project, workflow("pytest", head=f"{HEAD}    if: ${{{{ {condition} }}}}\n"))
    assert parsed(project)["jobs"]["laws"]["if"] == f"${{{{ always() && ({condition}) }}}}"


def test_the_steps_for_a_job_that_is_left_alone_name_that_job(project):
    head = HEAD.replace("test:", "build:") + f"    if: {ONLY_FORKS}\n"
    result = joined(project, workflow("npm run build", "npm test", head=head), VITEST)
    assert "needs: [build]" in result.gate_steps[2]
    assert "npm run build && evidence-ladder run" in result.test_commands[0]


def test_a_workflow_with_edits_that_are_not_committed_is_left_alone(project):
    joined(project, workflow("pytest"))
    project.write(CI, workflow("pytest -v"))
    result = start(WorkTree(project.root), None, Reports())
    assert (project.read(CI), "not committed" in result.gate_steps[0]) == (
        workflow("pytest -v"),
        True,
    )


@pytest.mark.parametrize(
    "text",
    [
        workflow("pip install pytest", "ruff check tests", "echo pytest", "uv run --with pytest x"),
        workflow("pytest", "twine publish", head=HEAD.replace("[push, pull_request]", "push")),
        "on: [",
    ],
)
def test_a_new_workflow_is_written_if_none_runs_the_tests_before_a_merge(project, text):
    assert joined(project, text).written == ["laws.yaml", WORKFLOW_PATH]
    assert project.read(CI) == text


def test_packages_that_ci_tests_from_the_top_are_one_suite_with_its_flags(project):
    files = {**WORKSPACE, "packages/a/a.test.js": "", "packages/b/b.test.js": ""}
    result = joined(project, workflow("npx vitest run --config ci.ts --silent"), files)
    suites = [(suite.directory, suite.args) for suite in result.manifest.suites]
    assert suites == [("", ("--config=ci.ts",))]


def test_a_workflow_that_cannot_be_read_is_named(project):
    result = joined(project, workflow("pytest").replace("    ", "\t"))
    assert any(f"not joined: {CI}:" in guess for guess in result.guesses)


def test_the_command_to_run_first_builds_what_ci_builds_but_leaves_databases_alone(project):
    static, migrate = "python manage.py collectstatic --no-input", "python manage.py migrate"
    text = workflow(
        "ruff check", migrate, "cd web && pnpm build", f"{static} && pytest", "go generate"
    )
    result = joined(project, text)
    assert result.test_commands[0].endswith(
        f'(cd "web" && pnpm build) && {static} && evidence-ladder run'
    )
    assert (
        result.needs_of_tests == f" In CI they run after `{migrate}`; they may need the same here."
    )


def test_the_command_to_run_has_the_variables_of_ci_but_for_its_own_and_a_services(project):
    text = workflow("DOMAIN=example.com FORCE_COLOR=1 MAIL_HOST=mail pytest")
    result = joined(project, text)
    assert result.test_commands[0].endswith("&& DOMAIN=example.com evidence-ladder run")
    assert "`MAIL_HOST`" in result.needs_of_tests


TWO_APPS = {
    "cart/views.py": "a = 1\n",
    "shop/views.py": "b = 1\nc = 2\n",
    "test_a.py": "import cart.views, shop.views\ndef test_a():\n    assert shop.views.b\n",
}
TWO_SOURCES = {".coveragerc": "[run]\nsource =\n  cart\n  shop\n"}


@pytest.mark.parametrize(
    ("command", "settings"),
    [
        ("python -m pytest", {}),
        ("python -m pytest", TWO_SOURCES),
        ("python -m pytest --cov=cart --cov shop --cov-report=xml", {}),
        ("coverage run -m pytest", TWO_SOURCES),
    ],
)
def test_files_of_one_name_in_two_packages_are_both_measured(project, command, settings):
    """coverage.py's XML names each file from its own source folder, and so keeps only one."""
    joined(project, workflow(command), {**TWO_APPS, **settings})
    scripts = [step.get("run", "") for step in parsed(project)["jobs"]["test"]["steps"]]
    script = "\n".join(text for text in scripts if "pip install" not in text)
    env = {"PATH": f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}"}
    subprocess.run(["sh", "-ec", script], cwd=project.root, env=env, check=True)
    law = "laws:\n  LAW-a: {severity: S1, statement: a, files: ['*/views.py'], tests: [test_a.py]}"
    project.write("laws.yaml", project.read("laws.yaml").replace("\nlaws:", f"\n{law}"))
    verdict = project.cli("check", "--format", "json")
    assert verdict.json["coverage"]["lines_covered"] == 3
