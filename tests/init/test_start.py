import pytest
import yaml

from evidence_ladder.init.start import start
from evidence_ladder.init.survey import Reports, survey
from evidence_ladder.init.workflow import WORKFLOW_PATH
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.repo.worktree import WorkTree
from tests.support.docs import blocks
from tests.support.manifests import ONE_LAW
from tests.support.workflows import lint_workflow, our_steps

JUNIT = '<testsuite><testcase name="a"/></testsuite>'
COBERTURA = "<coverage><packages/></coverage>"
CARD = "# LAW-{}\n- Severity: S0\n"


def started(project, files=(), given=Reports(), root=""):  # noqa: B008
    for path, text in dict(files).items():
        project.write(path, text)
    return start(WorkTree(project.root / root), None, given)


def laws(project, files):
    return {law.id: law for law in started(project, files).manifest.laws}


def patterns(manifest):
    return [pattern.glob for pattern in manifest.junit + manifest.coverage]


def inputs(project, folder="."):
    return our_steps(project.read(f"{folder}/{WORKFLOW_PATH}"))[-1]["with"]


def test_an_empty_folder_gets_no_law_and_a_test_step_that_fails(project):
    """With no runner found, the workflow does not pretend to test."""
    result = started(project)
    assert result.written == ["laws.yaml", WORKFLOW_PATH]
    assert not result.manifest.laws
    assert "exit 1" in project.read(WORKFLOW_PATH)
    lint_workflow(project.read(WORKFLOW_PATH))


def test_a_report_that_is_committed_among_the_tests_is_their_data(project):
    """It would pass for ever, whatever the tests do."""
    project.write("tests/data/passing.xml", JUNIT)
    project.commit()
    result = started(project, {"tests/out/junit.xml": JUNIT})
    assert patterns(result.manifest) == ["tests/out/junit.xml"]


def test_a_map_that_says_no_more_than_a_manifest_would_is_included_or_named(project):
    files = {
        "a/map.yaml": "laws:\n  LAW-a: {severity: S0}",
        "b/map.yaml": "laws:\n  LAW-b: {severity: S0, notes: none}",
        "c/other-gate.yaml": "reports: {junit: a.xml}\nlaws:\n  LAW-c: {severity: S0}",
    }
    result = started(project, files)
    assert [law.id for law in result.manifest.laws] == ["LAW-a"]
    assert "Left out, until it is fixed: b/map.yaml:2" in " ".join(result.guesses)


def test_a_card_is_found_whatever_its_id_says_and_however_it_is_laid_out(project):
    files = {
        "a/LAW-email-template.md": CARD.format("email-template"),
        "a/LAW-template.md": CARD.format("template"),
        "b.yaml": '{"scope": "S2", "id": "LAW-b"}',
        "c.yaml": b"    id: LAW-c\n    scope: S2\n",
    }
    assert set(laws(project, files)) == {"LAW-email-template", "LAW-b", "LAW-c"}


def test_nothing_is_overwritten(project):
    """A manifest and a workflow that are there already stay as they are."""
    files = {".github/laws.yml": ONE_LAW, ".github/workflows/ci.yml": "uses: a/evidence-ladder@v0"}
    result = started(project, files)
    assert (result.written, result.kept) == ([], list(files))
    assert {path: project.read(path) for path in files} == files


def test_a_bad_manifest_is_reported_and_nothing_is_written(project):
    with pytest.raises(UnusableInput, match="no severity"):
        started(project, {"laws.yaml": "laws: {LAW-a: }"})
    assert [path.name for path in project.root.iterdir()] == ["laws.yaml"]


def test_ids_in_the_sources_become_laws_with_their_code_and_signal(project):
    found = laws(
        project,
        {
            "src/pay.ts": "// LAW-pay-once (S0)\ncount('law.pay.once.violated_total')\nTERM-order",
            "src/pay.test.ts": "describe('LAW-pay-once: …'); it('LAW-在庫-1.2')",
            "tests/test_a.py": '"""LAW-cartの合計"""\nid = f"LAW-x-{n}"  # OUTLAW-y, law-abiding',
            "src/caf\udce9.py": "# LAW-pay-once",
            "vendor/b.py": "# LAW-theirs",
            "README.md": "See LAW-prose.",
        },
    )
    assert set(found) == {"LAW-pay-once", "LAW-在庫-1.2", "LAW-cart", "TERM-order"}
    pay = found["LAW-pay-once"]
    assert (pay.severity, found["LAW-cart"].severity) == ("S0", "S1")
    assert (list(map(str, pay.files)), *pay.signals) == (
        ["src/pay.ts"],
        "law.pay.once.violated_total",
    )


def test_an_id_is_cut_from_names_of_tests_only_where_none_is_spelled_out(project):
    names = """
        def test_law_cart_total_adds(): ...
        def test_law_cart_total_rejects(): ...
        def test_law_12_holds(): ...
        def test_law_pay_once_again(): "LAW-pay-once"
        def test_lawyer_signs(): ...
    """
    found = laws(project, {"tests/test_a.py": names, "a_test.go": "func TestLawNoDebtViolation("})
    assert set(found) == {"LAW-cart-total", "LAW-12", "LAW-pay-once", "LAW-no-debt"}


def test_cards_maps_and_manifests_are_included_and_their_ids_not_repeated(project):
    result = started(
        project,
        {
            "docs/laws/a.md": CARD.format("a"),
            "docs/laws/README.md": "```\n" + CARD.format("example") + "```",
            "docs/b.md": CARD.format("b"),
            "docs/template.md": CARD.format("xxx"),
            "docs/bad.md": "# LAW-bad",
            "law-map.yaml": "LAW-c: {severity: 1}",
            "pay/laws.yaml": "laws: {LAW-d: {severity: 1}}",
            "tests/test_a.py": "def test_law_a_holds(): 'LAW-b'",
        },
    )
    assert {law.id for law in result.manifest.laws} == {"LAW-a", "LAW-b", "LAW-c", "LAW-d"}
    assert "  - docs/laws/*.md\n" in project.read("laws.yaml")
    assert any("docs/bad.md:1: LAW-bad has no severity" in guess for guess in result.guesses)


def test_reports_on_disk_are_named_though_git_ignores_them(project):
    project.write(".gitignore", "out\n")
    project.commit()
    files = {
        **{f"out/junit-{shard}.xml": JUNIT for shard in (1, 2)},
        "out/cov.xml": COBERTURA,
        "out/lcov.info": "SF:a.py\n",
        "out/other.xml": "<project/>",
        "tests/fixtures/sample.xml": JUNIT,
        "tests/test_a.py": "",
    }
    result = started(project, files)
    assert (patterns(result.manifest), result.test_commands) == (
        ["out/junit-*.xml", "out/cov.xml"],
        [],
    )
    assert inputs(project)["junit"] == "reports/junit.xml\n"


def test_reports_that_are_given_replace_the_guess(project):
    result = started(project, {"junit.xml": JUNIT}, Reports(("L2=api/*.xml",), ("c.xml",)))
    assert (patterns(result.manifest), result.manifest.junit[0].level) == (
        ["api/*.xml", "c.xml"],
        "L2",
    )


def test_pytest_is_installed_and_run_as_the_project_configures_it(project):
    pyproject = """
        [project.optional-dependencies]
        test = ["hypothesis"]
        [tool.pytest.ini_options]
        addopts = "--junitxml=build/tests.xml --cov=shop"
    """
    files = {"pyproject.toml": pyproject, "requirements-dev.txt": "", "tests/test_a.py": ""}
    assert patterns(started(project, files).manifest) == ["build/tests.xml", "reports/coverage.xml"]
    assert "pytest-cov -e '.[test]' -r requirements-dev.txt\n" in project.read(WORKFLOW_PATH)
    assert "--cov " not in project.read(WORKFLOW_PATH)


def test_a_monorepo_gets_a_sound_workflow_with_a_step_for_each_runner(project):
    """A folder's name cannot put an expression in the workflow."""
    files = {
        "pnpm-lock.yaml": "",
        "web app/package.json": '{"devDependencies": {"vitest": "4"}}',
        "web app/a.test.ts": "",
        "old/package.json": '{"devDependencies": {"jest": "30"}}',
        "old/a.test.js": "",
        "api/pyproject.toml": "not toml",
        "api/test_a.py": "",
        **dict.fromkeys(["core/go.mod", "core/a_test.go", "erp/pom.xml", "erp/module/pom.xml"], ""),
        "app/build.gradle": "plugins { id 'jacoco' }\nxml.required = true",
        "${{ github.token }}/pom.xml": "",
    }
    result = started(project, files)
    assert result.guesses[0] == (
        "The tests run with pytest in `api`, Gradle in `app`, Go in `core`, Maven in `erp`, "
        "Jest in `old`, Vitest in `web app`."
    )
    assert [suite.directory for suite in result.manifest.suites] == [
        "api",
        "app",
        "core",
        "erp",
        "old",
        "web app",
    ]
    commands = "\n".join(result.test_commands)
    assert "pnpm add -D jest-junit" in commands
    assert "pnpm add -D @vitest/coverage-v8" in commands
    workflow = project.read(WORKFLOW_PATH)
    assert (workflow.count("pnpm install"), "github.token" in workflow) == (1, False)
    lint_workflow(workflow)


def test_a_project_below_the_top_of_its_repository_is_run_from_there(project):
    project.write("shop/test_a.py")
    project.commit()
    project.git("branch", "-m", "trunk")
    result = started(project, root="shop")
    assert inputs(project, "shop")["working-directory"] == "shop"
    assert "branches: [trunk]" in project.read(f"shop/{WORKFLOW_PATH}")
    assert "at the top of the repository" in result.gate_steps[1]


def test_yaml_cards_and_maps_are_included_and_other_yaml_is_not(project):
    result = started(
        project,
        {
            "law-catalog/LAW-a.yaml": "id: LAW-a\nscope: S0",
            "term-catalog/TERM-b.yml": "definition: A book\nid: TERM-b",
            "links.yaml": "links: [{law: LAW-a, term: TERM-b}]",
            "grounding.md": "| Law ID | Test |\n|-|-|\n| LAW-a | test_a |",
            "index.md": "| Law ID | Page |\n|-|-|\n| LAW-a | 3 |",
            "requirement.yaml": "id: REQ-1\nlinks: {laws: [LAW-a]}",
            "site.yaml": "links: [home] # not LAW-a's\ntitle: Shop",
            "typo.md": "# LAW pay\n- Severity: S0",
        },
    )
    assert result.manifest.sources[1:] == (
        *("grounding.md", "law-catalog/LAW-a.yaml", "links.yaml", "term-catalog/TERM-b.yml"),
    )
    assert "  - law-catalog/*.yaml\n" in project.read("laws.yaml")
    assert ["typo.md:2" in guess for guess in result.guesses if "Left out" in guess] == [True]


def test_a_library_is_asked_for_no_telemetry_and_no_integration_test(project):
    project.write("a.py", "# LAW-a (S0)")
    (law,) = start(WorkTree(project.root), None, Reports(), library=True).manifest.laws
    required = [evidence for evidence, need in law.bar.needs.items() if need == "required"]
    assert (required, law.bar.coverage) == (["L1", "violation"], 100)


@pytest.mark.parametrize(
    ("files", "ignored"),
    [({}, ["reports"]), ({".gitignore": "reports/"}, []), ({"reports/views.py": ""}, [])],
)
def test_the_reports_folder_is_ignored_unless_it_is_already_or_holds_code(project, files, ignored):
    project.commit()
    assert started(project, {"test_a.py": "", **files}).ignored == ignored
    project.write("reports/junit.xml")
    untracked = project.git("ls-files", "--others", "--exclude-standard", "reports").split()
    assert ("reports/junit.xml" in untracked) == ("reports/views.py" in files)


def recipe(project, files):
    for path, text in files.items():
        project.write(path, text)
    (setup,) = survey(WorkTree(project.root)).setups
    toolchain, install, test, junit, *_ = setup.recipe
    steps = [*map(str, install), f"{test} {test.comment}"]
    return " ".join([*toolchain.inputs, *(toolchain.version_file or ()), *steps, *junit])


@pytest.mark.parametrize(
    ("files", "part"),
    [
        ({"pom.xml": "<java.version>17</java.version>"}, "java-version: 17"),
        ({"pom.xml": "", ".java-version": "25"}, "java-version-file .java-version"),
        ({"pom.xml": "", "mvnw": "", "build.gradle": ""}, "./mvnw"),
        ({"pom.xml": "<!-- jacoco-maven-plugin prepare-agent -->"}, ":0.8.14:prepare-agent verify"),
        ({"pom.xml": "", "a/pom.xml": "jacoco-maven-plugin prepare-agent"}, "end verify org"),
        (
            {"pom.xml": "<pluginManagement>jacoco-maven-plugin prepare-agent</pluginManagement>"},
            "plugin:prepare-agent verify",
        ),
        ({"pom.xml": "<configuration><argLine>-Xmx1g</argLine>"}, "put @{argLine}"),
        ({"settings.gradle": "", "a/build.gradle.kts": "jvmToolchain(11)"}, "java-version: 11"),
        ({"build.gradle": "jacoco xml.required.set(true)"}, "test jacocoTestReport"),
        ({"build.gradle": "tasks.register('integrationTest', Test)"}, "test integrationTest"),
        ({"a/Cargo.toml": "[workspace]", "a/b/Cargo.toml": ""}, "a/reports/junit-nextest.xml"),
        ({"Gemfile": 'gem "rspec"\ngem "simplecov"'}, "bundle add rspec_junit_formatter SIMPLE"),
        ({"Gemfile": 'ruby "3.2.2"', "spec/a_spec.rb": ""}, 'ruby-version: "3.2.2"'),
        ({"web/spec/a/b_spec.rb": "", ".ruby-version": "3.3"}, 'working-directory . (cd "web"'),
        ({"composer.json": "phpunit/phpunit", "src/A.php": "", "tests/ATest.php": ""}, "src tests"),
        ({"package.json": '{"devDependencies": {"@playwright/test": "1"}}'}, "L2=reports/junit-"),
    ],
)
def test_a_recipe_follows_the_projects_own_settings(project, files, part):
    assert part in recipe(project, files)


def test_the_tests_can_only_read_and_the_gate_judges_whatever_became_of_them(project):
    """A failed, cancelled or skipped test job reaches the required check."""
    started(project, {"test_a.py": ""})
    jobs = yaml.safe_load(project.read(WORKFLOW_PATH))["jobs"]
    tests, gate = jobs["tests"], jobs["laws"]
    assert tests["permissions"] == {"contents": "read"}
    assert (gate["needs"], gate["if"]) == (["tests"], "always()")
    assert not any("run" in step for step in gate["steps"])
    assert "needs.*.result" in inputs(project)["tests-result"]
    assert tests["steps"][-1]["with"]["path"].split() == [
        "reports/junit.xml",
        "reports/coverage.xml",
        ".evidence-ladder/proofs",
    ]


def test_the_docs_show_the_workflow_that_is_written(project):
    started(project, {"test_a.py": ""})
    before, after = blocks("docs/workflows.md", "yaml")[0].split("      - run: make test\n")
    written = project.read(WORKFLOW_PATH)
    assert (written.startswith(before), written.endswith(after)) == (True, True)


def test_cards_among_resources_are_included_unless_they_belong_to_code_or_tests(project):
    files = {
        "docs/resources/laws/a.md": CARD.format("a"),
        "src/test/resources/b.md": CARD.format("b"),
        "tests/unit/resources/c.md": CARD.format("c"),
    }
    assert set(laws(project, files)) == {"LAW-a"}


@pytest.mark.parametrize(
    ("files", "command"),
    [
        (["pnpm-lock.yaml", "pnpm-workspace.yaml"], "pnpm add -D -w jest-junit"),
        (["pnpm-lock.yaml"], "pnpm add -D jest-junit"),
        (["yarn.lock"], "yarn add -D -W jest-junit"),
        (["yarn.lock", ".yarnrc.yml"], "yarn add -D jest-junit"),
    ],
)
def test_a_reporter_is_added_at_a_workspaces_root_as_its_manager_allows(project, files, command):
    package = '{"workspaces": ["a/*"], "devDependencies": {"jest": "30"}}'
    assert command in recipe(project, {"package.json": package, **dict.fromkeys(files, "")})


WORKSPACE = {
    "pnpm-lock.yaml": "",
    "package.json": '{"devDependencies": {"jest": "29", "jest-junit": "16"}}',
    "jest.config.js": "",
    "a/package.json": '{"devDependencies": {"jest": "29"}}',
    "a/a.test.js": "",
}


@pytest.mark.parametrize(
    ("files", "folder", "first"),
    [
        ({}, "", ""),
        ({"a/jest.config.js": ""}, "a", ""),
        (
            {"turbo.json": '{"test": {"dependsOn": ["^build"]}}'},
            "",
            "pnpm exec turbo run build && ",
        ),
        (
            {"a/package.json": '{"scripts": {"pretest": "pnpm build", "test": "jest"}}'},
            "a",
            '(cd "a" && pnpm build) && ',
        ),
    ],
)
def test_a_workspace_is_run_where_its_settings_are_and_built_first(project, files, folder, first):
    result = started(project, {**WORKSPACE, **files})
    assert [suite.directory for suite in result.manifest.suites] == [folder]
    assert result.test_commands == [f"{first}evidence-ladder run"]
