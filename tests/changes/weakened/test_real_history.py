"""Edits modelled on real commits. Each has another outcome without the step that it names."""

import pytest

from evidence_ladder.change.matching import Matching
from tests.changes.weakened.edits import edited, harms_between, project

TWO_TESTS = """
    @pytest.mark.parametrize("strict", [True, False])
    def test_dates(strict):
        got = parse(today(), strict)
        assert type(got) == date
        assert got.day == today().day
        assert got.year == today().year
"""
ROWS = """
    @pytest.mark.parametrize("args", [
        (-1, "a b c", 0, "len 3", "as text", "x", "y", "z"),
        (2, "a b"),
    ])
    def test_counts(args):
        assert run(*args)
"""
NAMES = ["ab", "cd", "ef", "gh", "ij", "kl", "mn", "op"]
# By step: the commit, a file of tests, its edits, and the harms that are then reported.
COMMITS = {
    "_drop_assertions_of_moved_tables": (
        "marshmallow-code/marshmallow 179d16a8: a test is renamed and gains a second table",
        TWO_TESTS,
        (
            "def test_dates(strict)",
            '@pytest.mark.parametrize("zone", [None, UTC])\ndef test_times(strict, zone)',
            "today()",
            "now(zone=zone).isoformat(sep='T', spec='ms')",
        ),
        [],
    ),
    "_pair_renamed_and_moved": (
        "pallets/flask 829aa65e: a method gives way to a general one, and its test is renamed",
        "def test_missing_json():\n    assert config.from_json('missing.json') == 2\n",
        (
            "test_missing_json",
            "test_missing_file",
            "from_json('missing.json')",
            "from_file('missing.json', load=load)",
        ),
        [],
    ),
    "_pair_rows_by_first_value": (
        "pallets/click 25a88794: a row keeps its input, and expects something quite different",
        ROWS,
        ('0, "len 3", "as text", "x", "y", "z"', '("a", "b", "c")'),
        ["CHANGED"],
    ),
    "_pair_by_subject": (
        "aio-libs/yarl f55fa975: a report of caches gains a key",
        'def test_info():\n    assert info().keys() == {"encode", "decode"}\n',
        ('"decode"', '"decode", "address"'),
        ["CHANGED"],
    ),
    "_pair_reworded": (
        "pypa/packaging db467627: a claim and its denial are both spelled with `in`",
        "def test_spec():\n    assert spec.contains(a)\n    assert not spec.contains(b)\n",
        ("spec.contains(a)", "a in spec", "not spec.contains(b)", "b not in spec"),
        [],
    ),
    "_pair_alike": (
        "pallets/werkzeug 351b7319: a hash takes more rounds",
        'def test_hash():\n    assert hashed("a").startswith("sha256:260000$")\n',
        ("260000", "600000"),
        ["CHANGED"],
    ),
    "_pair_rows_in_place": (
        "pypa/packaging 6da1c50d: a plain row gains a space",
        '@pytest.mark.parametrize("end", ["", "@ url"])\ndef test_a(end):\n    assert f(end)\n',
        ("@ url", " @ url"),
        ["CHANGED"],
    ),
    "_drop_regrouped": (
        "aio-libs/yarl 3ca1a904: a row becomes a test of its own",
        '@pytest.mark.parametrize("url", ["[]", "]1["])\ndef test_bad(url):\n    assert bad(url)\n',
        (', "]1["', "", "bad(url)\n", 'bad(url)\ndef test_order():\n    assert bad("]1[")\n'),
        [],
    ),
    "_pair_by_text": (
        "python-poetry/cleo 9698136b: an assertion reads the same, and a fixture feeds it",
        f"def test_similar(name, expected):\n    names = {NAMES}\n"
        "    assert similar(name, names) == expected\n",
        (
            f"    names = {NAMES}\n",
            "",
            "def test",
            f"@fixture\ndef names():\n    return {NAMES}\ndef test",
            "(name, expected)",
            "(name, names, expected)",
        ),
        [],
    ),
    "_pair_by_call": (
        "marshmallow-code/marshmallow c0cd7d29: another test now expects a call to be refused",
        "def test_allows():\n    assert dump('n', False) == 0\n"
        "    assert size(1) == 2\n    assert size(3) == 4\n"
        "def test_names():\n    assert name() == 'n'\n",
        (
            "    assert dump('n', False) == 0\n",
            "",
            "== 'n'\n",
            "== 'n'\n    with raises(Invalid):\n        dump('n', False)\n",
        ),
        ["CHANGED"],
    ),
    "_drop_assertions_that_became_rows": (
        "pallets/click 8d7f03da: a test's one input becomes a row of a new table",
        "def test_empty():\n    out = run(env={'PATH': ''})\n    assert out == 'none'\n",
        (
            "def test_empty()",
            "@pytest.mark.parametrize('key', ['PATH', 'AUTO_PATH'])\ndef test_empty(key)",
            "{'PATH'",
            "{key",
        ),
        [],
    ),
    "_pair_expected_errors": (
        "apache/commons-lang 762641dc: JUnit 4's rule gives way to assertThrows",
        "class ATest { @Test void adds() { thrown.expect(Bad.class); add(a, B.class, c, d); } }",
        ("thrown.expect(Bad.class);", "assertThrows(Bad.class, () ->", "c, d);", "c, d));"),
        [],
    ),
    "_pair_twisted": (
        "unjs/ufo 38631cfb: the result is tidied until it equals what the test expects",
        "def test_plus():\n    assert normalize('a b') == 'a%20b'\n",
        ("normalize('a b')", "normalize('a b').replace('+', '%20')"),
        ["LOOSENED"],
    ),
}


def harms(text, edits):
    path = "ATest.java" if "@Test" in text else "test_a.py"
    before = project(path, {path: text})
    return harms_between(before, edited(before, *edits))


@pytest.mark.parametrize("step", COMMITS)
def test_a_real_edit_needs_the_step(step, monkeypatch):
    _, text, edits, expected = COMMITS[step]
    assert harms(text, edits) == expected
    monkeypatch.setattr(Matching, step, lambda self: None)
    assert harms(text, edits) != expected


def test_a_new_row_does_not_hide_an_assertion_that_expects_another_value():
    """As in unjs/ufo 126667dc."""
    table = "def test_rows():\n    for given in [('a', 'b')]:\n        assert strip(*given)\n"
    text = f"{table}def test_nothing():\n    assert strip() == ''\n"
    assert harms(text, ("'b')", "'b'), ('', '/')", "== ''", "== '/'")) == ["CHANGED"]
