import shlex
from xml.etree import ElementTree

import pytest

from tests.support.docs import blocks
from tests.support.project import Project
from tests.support.tools import REPOSITORY, lacking

PAGE = "docs/linking.md"
# Other plugins would only slow each run down.
ONLY_OURS = {
    "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    "PYTEST_PLUGINS": "evidence_ladder.pytest_plugin",
}


def run(project, *arguments, env=ONLY_OURS):
    """pytest's result, and the cases of its report by name."""
    project.write("pytest.ini", "[pytest]\naddopts = --strict-markers -W error\n")
    ran = project.run("pytest", "--junitxml=junit.xml", *arguments, env=env)
    cases = ElementTree.parse(project.root / "junit.xml").iter("testcase")
    return ran, {case.get("name"): case for case in cases}


def properties(element):
    return [(one.get("name"), one.get("value")) for one in element.iter("property")]


def test_the_example_in_the_docs_writes_what_they_show(project):
    """[L2] Through the entry point, as a user has it."""
    project.write("test_stock.py", blocks(PAGE, "python")[1])
    ran, cases = run(project, *shlex.split(blocks(PAGE, "sh")[0])[1:], env={})
    shown = ElementTree.fromstring(blocks(PAGE, "xml")[0])
    assert ran.status == 0, ran.out
    assert properties(cases["test_refuses_an_oversell"]) == properties(shown)


MARKED = """
    import pytest
    from pytest import mark

    def test_unmarked(): ...

    @mark.skip
    @mark.law("LAW-a")
    def test_skipped(): ...

    @mark.parametrize("n", [1, pytest.param(2, marks=mark.law("LAW-a, LAW-b", level="l3"))])
    def test_row(n): ...

    @mark.law("LAW-a", level="L1", violation=True)
    class TestNear:
        @mark.law("LAW-a", level="L3", violation=False)
        @mark.law("LAW-b", level="L2", violation=True)
        def test_nearest(self): ...

    class TestHeir(TestNear):
        test_nearest = None
        def test_inherits(self): ...
    """
BAD = {
    "()": "names no law",
    "(['LAW-a'])": "has ['LAW-a'] where an id belongs",
    "('stock is positive')": "where an id belongs",
    "('LAW-a', level='L4')": "has level='L4', which is not L1, L2 or L3",
    "('LAW-a', violation='yes')": "which is not True or False",
    "('LAW-a', levle='L2')": "has no argument 'levle'",
}


@pytest.fixture(scope="module", params=[(), ("-p", "xdist", "-n", "1")], ids=["alone", "xdist"])
def marked_cases(request, tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("marked"))
    project.write("test_marked.py", MARKED)
    bad = (f"@mark.law{call}\ndef test_bad_{n}(): ...\n" for n, call in enumerate(BAD))
    project.write("test_bad.py", "from pytest import mark\n" + "".join(bad))
    return run(project, *request.param)[1]


def test_markers_become_properties(marked_cases):
    """Not for a skipped test, nor on the way from a worker."""
    written = {name: properties(case) for name, case in marked_cases.items() if "bad" not in name}
    assert written == {
        "test_unmarked": [],
        "test_skipped": [("law", "LAW-a")],
        "test_row[1]": [],
        "test_row[2]": [("law", "LAW-a, LAW-b"), ("level", "L3")],
        "test_nearest": [("law", "LAW-a, LAW-b"), ("level", "L2"), ("violation", "false")],
        "test_inherits": [("law", "LAW-a"), ("level", "L1"), ("violation", "true")],
    }


def test_a_bad_marker_is_its_test_s_error_and_says_what_to_write(marked_cases):
    """The test cannot pass for evidence that it is not."""
    for number, cause in enumerate(BAD.values()):
        message = marked_cases[f"test_bad_{number}"].find("error").get("message")
        assert cause in message
        assert 'Write it as @pytest.mark.law("LAW-a"' in message


def test_the_law_option_selects_by_marker_name_docstring_and_comment(project):
    project.write("test_header.py", '"""@law LAW-stock"""\ndef test_yes_header(): ...')
    project.write("test_untagged.py", '"""LAW-stock"""\ndef test_no_header(): ...')
    project.write(
        "test_a.py",
        '''
        import pytest

        @pytest.mark.law("law-STOCK")
        def test_yes_marker(): ...
        def test_law_stock_yes(): ...
        def test_yes_docstring():
            """Holds.

            REQ-1: and so on
            """
        # LAW-stock
        @pytest.mark.filterwarnings("error")
        def test_yes_above(): ...
        def test_yes_inside():
            # LAW-stock
            pass
        class TestLawStock:
            def test_yes_class(self): ...
        class TestOther:
            """LAW-stock"""
            def test_yes_class_docstring(self): ...

        def test_no_mention():
            """Unlike LAW-stock."""
        def test_no_longer_id():
            """LAW-stock-reserved, REQ-10"""
        def test_law_stock_reserved_no(): ...
        def test_law_stocking_no(): ...
        ''',
    )
    ran, cases = run(project, "--law", "LAW-stock", "--law", "REQ-1")
    assert all("yes" in name for name in cases)
    assert "8 passed, 5 deselected" in ran.out


def test_the_law_option_refuses_what_is_no_id(project):
    ran = project.run("pytest", "--law=?", env=ONLY_OURS)
    assert (ran.status, ran.err.strip()) == (4, "ERROR: --law needs an id such as LAW-a, not '?'.")


def test_loading_the_plugin_loads_nothing_else_of_the_gate(project):
    program = (
        "import sys, evidence_ladder.pytest_plugin\n"
        "print(*sorted(name for name in sys.modules if name.startswith('evidence_ladder')))"
    )
    loaded = project.run("python", "-c", program).out.split()
    assert loaded == ["evidence_ladder", "evidence_ladder.pytest_plugin"]


OWN_LAW = {
    "pytest.ini": "[pytest]\nmarkers = law: needs the statute book\ntestpaths = src/checks\n",
    "src/checks/conftest.py": """
        def pytest_addoption(parser):
            parser.addoption("--law", choices=["civil", "common"])
            parser.addoption("--laws", type=int, default=3)
    """,
    "src/checks/test_court.py": """
        import pytest

        @pytest.mark.law(year=1804)
        def test_rules(request):
            assert (request.config.getoption("law"), request.config.option.laws) == ("civil", 3)
    """,
}


def test_a_projects_own_law_marker_and_option_keep_working(project):
    for path, text in OWN_LAW.items():
        project.write(path, text)
    ran = project.run("pytest", "--law", "civil")
    assert (ran.status, "1 passed" in ran.out) == (0, True), ran.out + ran.err


@pytest.mark.slow
def test_the_plugin_works_in_the_oldest_pytest(project):
    oldest = REPOSITORY / ".tools/pytest6"
    if not oldest.is_dir():
        lacking("run `pip install --target .tools/pytest6 pytest==6.2.5`")
    project.write("test_marked.py", MARKED)
    env = {**ONLY_OURS, "PYTHONPATH": str(oldest)}
    ran = project.run(
        "python", "-m", "pytest", "--law=LAW-b", "-k", "row", "--junitxml=a.xml", env=env
    )
    assert (ran.status, "pytest-6." in ran.out) == (0, True), ran.out + ran.err
    assert ("level", "L3") in properties(ElementTree.parse(project.root / "a.xml").getroot())
