import json
from functools import reduce
from operator import getitem
from pathlib import Path

import pytest
from hypothesis import example, given

from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.laws import Evidence
from evidence_ladder.render.html import render_html
from evidence_ladder.render.markdown import render_markdown
from evidence_ladder.repo.files import MIB
from evidence_ladder.store.json_text import dumps
from evidence_ladder.store.verdict import load_verdict, verdict_json
from tests.support.verdicts import (
    HOSTILE,
    error_verdict,
    full_verdict,
    hostile_texts,
    law,
    verdict,
)

# Users keep such files as baselines. Never edit it: a new version gets a file beside it.
VERSION_1 = Path(__file__).parent / "fixtures/verdict-version-1.json"
TEXT = dumps(verdict_json(full_verdict()))


@pytest.fixture
def load(tmp_path):
    def load(content, **options):
        path = tmp_path / "verdict.json"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_verdict(str(path), "verdict.json", **options)

    return load


def edited(path, value):
    document = json.loads(TEXT)
    reduce(getitem, path[:-1], document)[path[-1]] = value
    return json.dumps(document)


def values(node, path=()):
    """Each value within a document, with the keys that lead to it."""
    if isinstance(node, dict | list):
        for key, value in node.items() if isinstance(node, dict) else enumerate(node):
            yield (*path, key), value
            yield from values(value, (*path, key))


@given(hostile_texts.filter(bool))
@example(HOSTILE)
def test_a_verdict_comes_back_as_it_was_stored(load, text):
    """Whatever its strings hold."""
    assert load(dumps(verdict_json(full_verdict(text)))) == full_verdict(text)


@pytest.mark.parametrize("stored", [verdict(law()), error_verdict()], ids=["pass", "error"])
def test_every_decision_comes_back(load, stored):
    assert load(dumps(verdict_json(stored))) == stored


def test_version_1_still_opens_and_each_of_its_keys_is_still_written():
    written = dict(values(verdict_json(load_verdict(str(VERSION_1), "baseline"))))
    for path, value in values(json.loads(VERSION_1.read_bytes())):
        assert path in written
        assert isinstance(value, dict | list) or written[path] == value


def test_an_error_has_no_laws_and_no_tests_and_gives_its_cause():
    document = verdict_json(error_verdict())
    assert (document["verdict"], document["laws"], document["tests"]) == ("error", [], None)
    assert document["findings"][0]["rule"] == "unusable-input"


@pytest.mark.parametrize(("covered", "percent"), [((1999, 2000), 99.9), (None, None)])
def test_coverage_is_100_only_when_it_is(covered, percent):
    """Neither rounding nor a missing measurement makes it so."""
    evidence = verdict_json(verdict(law(covered=covered)))["laws"][0]["evidence"]
    assert list(evidence) == list(Evidence)
    assert (evidence["coverage"]["percent"], evidence["coverage"]["threshold"]) == (percent, 100)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_a_file_as_windows_saves_it_reads_the_same(load, encoding):
    assert load(TEXT.replace("\n", "\r\n").encode(encoding)) == full_verdict()


def test_keys_of_a_later_release_are_passed_over(load):
    assert load(edited(("laws", 0, "later"), {"a": 1})) == full_verdict()


@pytest.mark.parametrize(
    "content",
    [
        "",
        TEXT[:-9],
        TEXT * 2,
        "[]",
        "null",
        "<testsuite/>",
        b"\x89PNG\xff",
        "[" * 10**5,
        "9" * 10**5,
    ],
    ids=["empty", "cut", "twice", "list", "null", "xml", "binary", "deep", "huge number"],
)
def test_what_is_no_verdict_is_refused_by_name(load, content):
    """A broken baseline is never half read."""
    with pytest.raises(UnusableInput, match=r"^verdict\.json") as refusal:
        load(content)
    assert refusal.value.findings[0].next


def test_a_file_over_the_limit_is_refused(load):
    with pytest.raises(UnusableInput, match="size limit of 1 MiB"):
        load(TEXT + " " * MIB, limit=MIB)


@pytest.mark.parametrize(
    ("path", "value", "complaint"),
    [
        (("version",), 2, "version 2 needs a newer evidence-ladder"),
        (("verdict",), "pass", "since a finding is an error"),
        (("verdict",), "error", "laws must be empty"),
        (("findings",), [], "a list with an error"),
        (
            ("findings", 0, "level"),
            "off",
            r"one of error, warning, note - at `findings\[0\].level`",
        ),
        (("gaps",), 0, "gaps must be 2"),
        (("laws", 2, "status"), "met", r"laws\[2\].status must be gap"),
        (("laws", 0, "id"), "law-price-in-cents", "no id twice"),
        (("tests", "passed"), 12, "the sum of the outcomes"),
        (("coverage", "lines_covered"), 81, "`lines_covered` exceeds `lines`"),
        (("change", "coverage", 0, "after"), 101, r"<= 100.* at `change.coverage\[0\].after`"),
        (("change", "coverage", 0, "after"), float("nan"), "a number"),
    ],
)
def test_a_verdict_that_contradicts_itself_is_refused(load, path, value, complaint):
    """Editing one value does not turn red into green."""
    with pytest.raises(UnusableInput, match=complaint):
        load(edited(path, value))


@pytest.mark.parametrize("value", [None, -1, "\ud800", [[]], {"": {}}], ids=ascii)
def test_any_value_anywhere_is_refused_or_can_be_shown(load, value):
    refused = 0
    for path, _ in values(json.loads(TEXT)):
        if path[:2] in (("laws", 0), ("findings", 1), ("findings", 2)):  # as their neighbours
            continue
        try:
            loaded = load(edited(path, value))
        except UnusableInput:
            refused += 1
        else:
            assert b"2 gaps" in render_markdown(loaded).encode()
            assert b"2 gaps" in render_html(loaded).encode()
    assert refused
