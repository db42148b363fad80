import pytest

from evidence_ladder.languages.go import focus as go_focus
from evidence_ladder.languages.python.focus import without_spare_tests
from tests.languages.reading import read, saved

MODULE = """
    import pytest
    {header}
    @pytest.mark.parametrize(
        "n", [1]
    )
    # between its decorator and itself
    def test_other(n): assert take(n)

    def test_named(): pass
    {above}
    async def test_last():
        take(1)  {inside}
    class TestBase:
        def test_inherited(self): pass
    """


def focused(text):
    data = without_spare_tests(saved(text), "test_named[1]", lambda text: "LAW" in text)
    return data.decode()


@pytest.mark.parametrize(
    ("place", "left_out"),
    [("", ["test_other", "test_last"]), ("inside", ["test_other"]), ("above", []), ("header", [])],
)
def test_only_what_no_law_can_depend_on_is_left_out(place, left_out):
    """The rest is read as it is in the whole file."""
    text = MODULE.format(**{"header": "", "above": "", "inside": "", place: "# @law LAW-a"})

    def facts(tests):
        return [{**vars(test), "number": None} for test in tests if test.name not in left_out]

    kept = read("test_a.py", focused(text)).tests
    assert facts(kept) == facts(read("test_a.py", text).tests)
    assert not {test.name for test in kept} & set(left_out)


@pytest.mark.parametrize(
    "test",
    [
        'def test_a():\n    run("""\nx = 1\n""")\n',
        "def test_a():\n    run([\n1,\n    ])\n",
        "def test_a():\n    take(1)\n# a comment\n    take(2)\n",
        "def test_a():\n    assert take(1)\ndef test_named():\n    test_a()\n",
    ],
    ids=["a string goes on", "a bracket goes on", "the body goes on", "another test calls it"],
)
def test_a_test_stays_if_the_rest_could_not_do_without_it(test):
    assert focused(f"import a\n{test}") == f"import a\n{test}"


PACKAGE = """
    {header}
    package a

    func helper(t *testing.T) {{
        t.Fatal("no")
    }}

    // TestOther checks more. {above}
    func TestOther(t *testing.T) {{
        helper(t)
    }}

    func TestNamed(t *testing.T) {{
        helper(t)
    }}

    func TestLast(t *testing.T) {{
        take(1) {inside}
    }}
    """


def focused_go(text):
    data = go_focus.without_spare_tests(saved(text), "TestNamed/row", lambda text: "LAW" in text)
    return data.decode()


@pytest.mark.parametrize(
    ("place", "kept"),
    [
        ("", ["TestNamed"]),
        ("above", ["TestOther", "TestNamed"]),
        ("inside", ["TestNamed", "TestLast"]),
        ("header", ["TestOther", "TestNamed", "TestLast"]),
    ],
)
def test_go_tests_that_no_law_can_depend_on_are_left_out(place, kept):
    text = PACKAGE.format(**{"header": "//", "above": "", "inside": "", place: "// @law LAW-a"})

    def facts(tests):
        return [{**vars(test), "number": None} for test in tests]

    whole = [test for test in read("a_test.go", text).tests if test.name in kept]
    assert facts(read("a_test.go", focused_go(text)).tests) == facts(whole)


@pytest.mark.parametrize(
    "test",
    [
        "func TestA(t *T) {\n\trun(`\n}\n`)\n}\n",
        "func TestA(t *T) {\n\t/*\n}\n\t*/\n}\n",
        "func TestA(t *T) {\n\tsuite.Run(t, new(S))\n}\n",
        'func TestA(t *T) {\n\ttake()\n}\nfunc TestNamed(t *T) {\n\tt.Run("a", TestA)\n}\n',
    ],
    ids=["a string goes on", "a comment goes on", "it runs a suite", "another test runs it"],
)
def test_a_go_test_stays_if_the_rest_could_not_do_without_it(test):
    assert focused_go(f"package a\n{test}") == f"package a\n{test}"
