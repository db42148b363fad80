import shlex

import pytest

from evidence_ladder.model.laws import Suite
from evidence_ladder.model.place import Place
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.runners.by_hand import commands_for


@pytest.fixture
def shop(project):
    project.write(
        "laws.yaml",
        """
        laws:
          LAW-fee: {severity: S2, statement: A fee is a tenth, files: [shop/pay.py::fee]}
          LAW-pay: {severity: S0, owner: shop/pay, files: [shop, "!shop/old*.py"]}
        """,
    )
    project.write("shop/pay.py", "RATE = 10\n\n\ndef fee(amount):\n    return amount // RATE\n")
    project.write("shop/old.py", "RATE = 9\n")
    project.write(
        "tests/test_my_fee.py",
        "from shop.pay import fee\n\n\ndef test_law_fee():\n    assert fee(50) == 5\n",
    )
    return project


@pytest.mark.parametrize(
    ("subject", "laws"),
    [
        ("shop/pay.py", ["LAW-pay", "LAW-fee"]),
        ("./shop/pay.py:5:12", ["LAW-pay", "LAW-fee"]),
        ("shop/pay.py:2", ["LAW-pay"]),
        ("shop/", ["LAW-pay", "LAW-fee"]),
        (".", ["LAW-pay", "LAW-fee"]),
        ("shop/old.py", []),
        ("shop/not_yet.py", ["LAW-pay"]),
        ("tests/test_my_fee.py:5", ["LAW-fee"]),
        ("tests/test_my_fee.py:1", []),
    ],
)
def test_it_names_the_laws_of_a_place_gravest_first(shop, subject, laws):
    for spelling in (subject, f"{shop.root}/{subject}"):
        ran = shop.cli("explain", spelling, "--format", "json")
        assert (ran.status, [law["id"] for law in ran.json["laws"]]) == (0, laws)


def test_it_shows_the_statement_and_a_command_that_runs_the_tests(shop):
    text = shop.cli("explain", "shop/pay.py:5").out
    assert all(words in text for words in ("A fee is a tenth", "Owner: shop/pay", "No test"))
    command = text.strip().splitlines()[-1]
    assert "1 passed" in shop.run(*shlex.split(command)).out
    assert shop.cli("explain", "shop/old.py").out == "No law covers shop/old.py.\n"


def test_it_names_a_law_that_uses_the_code_and_one_whose_tests_import_it(shop):
    def roles():
        laws = shop.cli("explain", "shop/pay.py:1", "--format", "json").json["laws"]
        return {law["id"]: law["role"] for law in laws}

    assert roles() == {"LAW-pay": "code", "LAW-fee": "used"}
    shop.edit("laws.yaml", ", files: [shop/pay.py::fee]", "")
    assert roles() == {"LAW-pay": "code", "LAW-fee": "used"}


def test_a_misspelled_path_is_an_error_with_a_guess(shop):
    ran = shop.cli("explain", "shp/pay.py")
    assert (ran.status, "Did you mean `shop/pay.py`" in ran.err) == (2, True)


@pytest.mark.parametrize(
    ("suite", "file", "command"),
    [
        ({"runner": "go"}, "a/b_test.go", "go test ./a"),
        ({"runner": "maven"}, "src/test/java/PayTest.java", "mvn test -Dtest=PayTest -Dsurefire"),
        ({"runner": "jest", "directory": "my web"}, "my web/a b.test.js", "(cd 'my web' && npx"),
        ({"runner": "rspec", "args": ("-t", "db")}, "a_spec.rb", "bundle exec rspec a_spec.rb -t"),
        ({"run": "make check", "paths": ("tests",)}, "tests/test_a.py", "evidence-ladder run unit"),
    ],
)
def test_the_command_is_that_of_the_suite(project, suite, file, command):
    suites = [Suite("unit", Place("laws.yaml"), **suite)]
    (found,) = commands_for(WorkTree(str(project.root)), suites, [file])
    assert found.startswith(command)
