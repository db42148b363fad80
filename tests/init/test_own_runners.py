"""Django's runner, Gradle and PHPUnit: from `init` to a verdict, and to a broken law."""

import importlib.util
import re
import shutil

import pytest
import yaml

from tests.support.tools import lacking, tool

DJANGO = {
    ".gitignore": "__pycache__/\n.coverage\n",
    "requirements.txt": "django\ncoverage\n",
    "manage.py": """
        import os, sys
        from django.core.management import execute_from_command_line
        os.environ.setdefault("DJANGO_SETTINGS_MODULE", "shop.settings")
        execute_from_command_line(sys.argv)
    """,
    "shop/__init__.py": "",
    "shop/settings.py": 'SECRET_KEY = "x"\nTEST_RUNNER = "shop.runner.Own"\n',
    "shop/runner.py": """
        from django.conf import settings
        from django.test.runner import DiscoverRunner

        class Own(DiscoverRunner):
            def __init__(self, **options):
                settings.LIMIT = 5
                super().__init__(**options)
    """,
    "shop/stock.py": """
        from django.conf import settings

        def reserve(amount):
            if amount > settings.LIMIT:
                raise ValueError("there is not enough stock")
            return amount
    """,
    "shop/tests.py": """
        from django.test import SimpleTestCase
        from shop.stock import reserve

        class Stock(SimpleTestCase):
            def test_refuses_an_oversell(self):
                with self.assertRaises(ValueError):
                    reserve(6)

            def test_reserves(self):
                self.assertEqual(reserve(5), 5)
    """,
    ".github/workflows/ci.yml": """
        on: pull_request
        jobs:
          test:
            runs-on: ubuntu-latest
            steps:
              - uses: actions/checkout@v6
              - run: python manage.py test
    """,
}
OUTCOMES = """
    import unittest

    class Kinds(unittest.TestCase):
        def test_passes(self): pass
        def test_fails(self): self.fail("\\x00")
        def test_skips(self): self.skipTest("later")
        @unittest.expectedFailure
        def test_is_known_to_fail(self): self.fail()
        @unittest.expectedFailure
        def test_passes_by_surprise(self): pass
        def test_one_row_fails(self):
            for row in (1, 2):
                with self.subTest(row):
                    self.assertEqual(row, 2)

    class Broken(unittest.TestCase):
        @classmethod
        def setUpClass(cls): raise OSError
        def test_never_starts(self): pass
"""
GRADLE = {
    ".gitignore": "build/\n.gradle/\n",
    "settings.gradle": "include 'stock', 'other'",
    "build.gradle": """
        subprojects {
            apply plugin: 'java'
            def jars = ['junit4', 'hamcrest'].collect { "/usr/share/java/${it}.jar" }
            dependencies { testImplementation files(jars) }
        }
    """,
    "stock/build.gradle": "",
    "stock/src/main/java/a/Stock.java": """
        package a;
        class Stock {
          static boolean has(int amount) { return amount <= 5; }
        }
    """,
    "stock/src/test/java/a/StockTest.java": """
        package a;
        public class StockTest {
          @org.junit.Test public void refuses() { org.junit.Assert.assertFalse(Stock.has(6)); }
        }
    """,
    "other/build.gradle": "",
    "other/src/test/java/b/OtherTest.java": """
        package b;
        public class OtherTest { @org.junit.Test public void works() {} }
    """,
}
PHP = {
    ".gitignore": ".phpunit*\n",
    "phpunit.xml": """
        <phpunit bootstrap="src/stock.php">
          <testsuites><testsuite name="all"><directory>tests</directory></testsuite></testsuites>
        </phpunit>
    """,
    "src/stock.php": "<?php\nfunction has($amount) {\n  return $amount <= 5;\n}\n",
    "tests/StockTest.php": """
        <?php
        namespace Shop;
        class StockTest extends \\PHPUnit\\Framework\\TestCase {
          function test_law_stock_refuses() { $this->assertFalse(has(6)); }
        }
    """,
}


def start(project, files):
    for path, text in files.items():
        project.write(path, text)
    project.commit()
    return project.cli("init")


def loosen(project, code, old, test):
    """Allow one more, make the test agree, and return the rules that object."""
    project.commit()
    project.edit(code, old, f"{old} + 1")
    project.edit(test, "(6)", "(7)")
    ran = project.cli("run")
    assert ran.status == 0, ran.out + ran.err
    project.cli("prove", "kept", "--base", "HEAD")
    findings = project.cli("check", "--base", "HEAD", "--format", "json").json["findings"]
    return [finding["rule"] for finding in findings]


@pytest.fixture
def django_project(project):
    if not importlib.util.find_spec("django"):
        lacking("Django is not installed")
    assert "\n       evidence-ladder run\n" in start(project, DJANGO).out
    project.write("laws.yaml", re.sub(r"(?m)^  # (?=LAW|  )", "  ", project.read("laws.yaml")))
    return project


def test_django_runs_and_proves_with_the_projects_own_test_runner(django_project):
    project = django_project
    assert "pytest" not in project.read("laws.yaml") + project.read(".github/workflows/ci.yml")
    assert project.cli("run").status == 0
    assert project.cli("check").status == 0
    assert "2 of 2 tests on target" in project.cli("prove", "reach").out
    assert "law-changed" in loosen(project, "shop/stock.py", "settings.LIMIT", "shop/tests.py")


def test_the_joined_django_job_writes_reports_with_the_projects_own_test_runner(django_project):
    project = django_project
    steps = yaml.safe_load(project.read(".github/workflows/ci.yml"))["jobs"]["test"]["steps"]
    # Nothing is installed, and what would go beside the packages goes to the project.
    script = "\n".join(step.get("run", "") for step in steps).replace("python -m pip", "true")
    script = script.replace("sysconfig.get_path('purelib')", "'.'")
    ran = project.run("bash", "-ec", script)
    assert ran.status == 0, ran.err
    assert project.cli("check").status == 0


def test_djangos_report_has_every_kind_of_outcome(django_project):
    django_project.write("shop/test_kinds.py", OUTCOMES)
    django_project.write("shop/test_unloadable.py", "import no_such_module")
    assert django_project.cli("run").status == 1
    report = django_project.read(".evidence-ladder/runs/suite-django/junit.xml")
    assert dict(re.findall(r'<testcase [^>]* name="([\w.]+)"[^>]*(?<!/)><(\w+)', report)) == {
        "shop.test_unloadable": "error",
        "test_fails": "failure",
        "test_is_known_to_fail": "skipped",
        "test_never_starts": "error",
        "test_one_row_fails": "failure",
        "test_passes_by_surprise": "failure",
        "test_skips": "skipped",
    }


@pytest.mark.slow
@pytest.mark.parametrize(
    ("program", "files", "code", "test"),
    [
        (
            "gradle",
            GRADLE,
            "stock/src/main/java/a/Stock.java",
            "stock/src/test/java/a/StockTest.java",
        ),
        ("phpunit", PHP, "src/stock.php", "tests/StockTest.php"),
    ],
    ids=["gradle", "phpunit"],
)
def test_the_suite_that_init_writes_shows_a_broken_law(project, program, files, code, test):
    if program == "gradle" and not shutil.which(program):
        pytest.skip("Gradle is slow to start, so it is tried only where it is installed already")
    tool(program)
    start(project, files)
    suites = yaml.safe_load(project.read("laws.yaml"))["suites"]
    law = {"severity": "S1", "files": [code], "tests": [test]}
    project.write("laws.yaml", yaml.safe_dump({"suites": suites, "laws": {"LAW-stock": law}}))
    assert "law-changed" in loosen(project, code, "<= 5", test)
