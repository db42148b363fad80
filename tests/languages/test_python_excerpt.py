"""The quick way to read a Python module agrees with reading it whole."""

import re
import subprocess
import sys
from textwrap import indent

from hypothesis import given, settings
from hypothesis import strategies as st

from evidence_ladder.languages import read_tests
from evidence_ladder.model.source import Focus

FILE = "test_a.py"
LAWS = Focus(frozenset(), re.compile("law"))

NAMES = st.sampled_from(["test_a", "test_b", "test_c", "test_d", "test_e", "build"])
ABOVE = st.sampled_from(
    [
        *[""] * 6,
        *("# a remark\n", "# LAW-a\n", "# apart\n\n", "@slow\n", "@slow\n# between\n"),
        *('@pytest.mark.law("LAW-b")\n', "@cases(\n    1,\n)\n", "@cases(1,\n2)\n"),
    ]
)
HEADS = st.sampled_from(["def {}():\n", "async def {}(\n    a,\n):  # why\n", "def \\\n {}():\n"])
# A line that starts with `<` stays at the margin, however deep its function is.
BODY_LINES = st.sampled_from(
    [
        *["check()\n"] * 6,
        *('"""LAW-a: holds"""\n', "# LAW-a\npass\n", "assert True\n", "\ncheck()\n# last\n"),
        *("with raises(E):\n    f()\n", "<# check()\nf()\n", "f('\"\"\"')  # '''\n"),
        *('a = """\n<def test_a():\n<    pass\n<"""\n', "a = [\n<1,\n<]\n", "a = \\\n<1\n"),
        *("def test_e():\n    raises(E)\n", "a = (1\n<@ 2)\n"),
    ]
)
STATEMENTS = st.sampled_from(
    [
        *("import os\n", "\n", "# a remark\n\n", '"""[L2]"""\n', "# @law LAW-c\n\n"),
        *("test_b = None\n", "__test__ = False\n", 'a = """\ndef test_c(): pass\n"""\n'),
        *("class test_d: pass\n", "def test_c(): pass\n", 'pytestmark = mark.law("LAW-d")\n'),
    ]
)


@st.composite
def functions(draw):
    body = "".join(draw(st.lists(BODY_LINES, min_size=1, max_size=3)))
    return draw(ABOVE) + draw(HEADS).format(draw(NAMES)) + indent(body, "    ")


def suites(members):
    return st.lists(st.one_of(functions(), functions(), members), min_size=1, max_size=5).map(
        "".join
    )


def compounds(members):
    heads = st.sampled_from(["class TestA:\n", "@slow\nclass TestB(TestA):\n", "if a:\n"])
    return st.builds(
        lambda head, body: head + indent(body + "pass\n", "    "), heads, suites(members)
    )


MODULES = suites(STATEMENTS | compounds(STATEMENTS | compounds(STATEMENTS))).map(
    lambda text: re.sub(r"(?m)^ *<", "", text)
)


def matters(test, source, text, names):
    own = "\n".join(text.split("\n")[test.span.start - 1 : test.span.stop - 1])
    around = str((test.scopes, source.header, source.markers))
    return test.name in names or "law" in (own + around).lower()


@settings(max_examples=150)
@given(MODULES, st.frozensets(NAMES, max_size=2))
def test_the_tests_that_matter_are_read_the_same_either_way(text, names):
    """LAW-same-verdict: leaving tests out changes nothing that is said of the others."""
    whole = read_tests(FILE, text.encode())
    quick = read_tests(FILE, text.encode(), LAWS._replace(names=names))
    assert whole.unread is None
    assert quick._replace(tests=()) == whole._replace(tests=())
    assert set(quick.tests) <= set(whole.tests)
    assert {test for test in whole.tests if matters(test, whole, text, names)} <= set(quick.tests)


def test_tests_that_do_not_matter_are_left_out():
    text = """
def test_a(): check()

class TestB:
    @cases(
        1,
    )
    def test_b(self):
        check()

    # LAW-a
    def test_c(self): check()
    def test_d(self): check()
"""
    source = read_tests(FILE, text.encode(), LAWS._replace(names=frozenset({"test_d"})))
    assert [(test.name, test.line) for test in source.tests] == [("test_c", 12), ("test_d", 13)]


def test_a_test_is_not_called_hollow_if_a_part_that_was_left_out_does_not_parse():
    source = read_tests(FILE, b"def test_law_a(): pass\ndef test_b(): 1 +\n", LAWS)
    assert (source.tests, source.unread) == ((), "line 2: invalid syntax")


def test_python_is_read_without_importing_tree_sitter():
    program = (
        "import sys; from evidence_ladder import languages as s\n"
        "for read in s.read_tests, s.outline, s.code_lines: read('a.py', b'a = 1')\n"
        "print('tree_sitter' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False\n"
