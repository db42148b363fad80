import pytest

from tests.support.proving import DOOR, FIRM, WEAK, club, prove, write_tests

pytestmark = pytest.mark.usefixtures("quick")


@pytest.fixture
def changed(project):
    """The base admits from 16, and the change from 18."""
    club(project, "def test_law_adult_old():\n    assert admits(40)\n")
    project.edit("src/club/door.py", "18", "16")
    project.commit()
    project.write("src/club/door.py", DOOR)
    return project


def red(project, *flags):
    return prove(project, "red", "--base", "main", *flags)


def test_a_test_that_passed_before_the_change_is_never_red(changed):
    """An old test that was only edited is not blamed."""
    write_tests(changed, FIRM + WEAK + "def test_law_adult_old():\n    assert admits(41)\n")
    changed.write("laws.yaml", changed.read("laws.yaml") + "rules: {never-red: error}\n")
    proved = red(changed)
    assert (proved.status, proved.says()) == (1, "refuted: 1 of 2 new tests failed on the base")
    (finding,) = proved.findings
    assert finding["rule"] == "never-red"
    assert "`test_law_adult_answers`" in finding["message"]


def test_a_test_for_code_that_was_left_alone_is_exempt(project):
    club(project, "").commit()
    write_tests(project, WEAK)
    project.write("src/club/door.py", DOOR + "def other():\n    return 1\n")
    assert red(project).says() == "exempt: the change does not edit its code"


def test_a_test_that_moved_is_not_new(changed):
    changed.write("tests/test_moved.py", changed.read("tests/test_door.py") + "# moved\n")
    write_tests(changed, "def test_other():\n    assert admits(50)\n")
    assert red(changed).says() == (
        "exempt: the change adds no test of it; "
        "link `test_other`, which is new and runs its changed code"
    )


@pytest.mark.slow
def test_a_test_that_was_only_renamed_is_not_new(changed):
    changed.edit("tests/test_door.py", "adult_old", "adult_at_40")
    assert red(changed).says() == "exempt: the change adds no test of it"


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("(17, False), (40, True)", "proven: 1 of 1 new test failed on the base"),
        ("(50, True), (40, True)", "refuted: 0 of 1 new test failed on the base"),
        ("(41, True)", "exempt: the change adds no test of it"),
    ],
)
def test_a_new_row_of_a_table_is_a_new_test(project, rows, expected):
    table = """
    import pytest
    ROWS = [(40, True)]

    @pytest.mark.parametrize("row", ROWS)
    def test_law_adult(row):
        assert admits(row[0]) is row[1]
    """
    club(project, table).edit("src/club/door.py", "18", "16")
    project.commit()
    project.write("src/club/door.py", DOOR)
    project.edit("tests/test_door.py", "(40, True)", rows)
    assert red(project).says() == expected


def test_the_base_lacks_new_files_and_has_the_deleted_ones(changed):
    changed.write("src/club/door.py", "from club.old import admits\n")
    changed.write("src/club/old.py", "def admits(age):\n    return age >= 16\n")
    changed.commit()
    (changed.root / "src/club/old.py").unlink()
    changed.write("src/club/door.py", DOOR)
    changed.write("src/club/new/__init__.py", "LEAST = 18\n")
    write_tests(changed, WEAK)
    changed.write(
        "tests/test_new.py", "import club.new\ndef test_law_adult_new():\n    assert club.new\n"
    )
    changed.write(
        "tests/test_shy.py",
        "import pytest\ndef test_law_adult_shy():\n    assert pytest.importorskip('club.new')\n",
    )
    proved = red(changed)
    assert proved.says() == "refuted: 1 of 2 new tests failed on the base"
    assert "`test_law_adult_shy` is skipped on the base's code" in proved.not_checked


@pytest.mark.slow
def test_a_test_that_fails_on_the_change_too_proves_nothing(changed):
    write_tests(changed, "def test_law_adult_wrong():\n    assert admits(1)\n")
    proved = red(changed)
    assert proved.status == 2
    assert "fail on its own code: `tests.test_door::test_law_adult_wrong`" in proved.err


def test_a_base_that_is_not_there_is_refused(changed):
    proved = prove(changed, "red", "--base", "origin/nowhere")
    assert (proved.status, "git fetch origin nowhere" in proved.err) == (2, True)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rows", "status"),
    [("(2, 3, 17)", "proven"), ("(2, 3, 4)", "refuted"), ("(2, 4)", "exempt")],
)
def test_a_new_row_of_a_loop_is_a_new_test(project, rows, status):
    loop = "def test_law_adult():\n    for age in AGES:\n        assert not admits(age)\n"
    club(project, "AGES = (2, 3)\n" + loop).edit("src/club/door.py", "18", "16")
    project.commit()
    club(project, f"AGES = {rows}\n" + loop)
    assert red(project).law()["status"] == status


@pytest.mark.slow
def test_a_longer_loop_that_only_sets_a_test_up_is_no_new_test(project):
    test = "def test_law_adult():\n    for age in (2, 3): admits(age)\n    assert admits(40)\n"
    club(project, test).edit("src/club/door.py", "18", "16")
    project.commit()
    club(project, test.replace("3)", "3, 4)"))
    assert red(project).law()["status"] == "exempt"


@pytest.mark.slow
def test_a_new_row_in_a_helper_is_found_among_tables_that_gain_none(project):
    table = """
    @pytest.mark.parametrize("age", ages.{0})
    def test_law_adult_{0}(age):
        assert not admits(age)
    """
    tests = "\n    import ages, pytest" + "".join(map(table.format, "abc"))
    club(project, tests).edit("src/club/door.py", "18", "16")
    project.write("tests/ages.py", "a = b = c = [2, 3]\n")
    project.commit()
    project.write("src/club/door.py", DOOR)
    project.write("tests/ages.py", "a = [2, 3]\nb = [2, 17, 3]\nc = [4, 2, 3]\n")
    proved = red(project)
    assert proved.says() == "refuted: 1 of 2 new tests failed on the base"
    assert "test_law_adult_c[4]" in proved.findings[0]["message"]


@pytest.mark.slow
@pytest.mark.parametrize(("age", "status"), [(17, "proven"), (3, "refuted")])
def test_the_tests_that_a_new_subclass_inherits_are_new(project, age, status):
    tests = "class TestLawAdult:\n    age = 2\n"
    tests += "    def test_it(self):\n        assert not admits(self.age)\n"
    club(project, tests).edit("src/club/door.py", "18", "16")
    project.commit()
    club(project, f"{tests}class TestLawAdultTeen(TestLawAdult):\n    age = {age}\n")
    assert red(project).law()["status"] == status
