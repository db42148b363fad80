import re

import pytest
from hypothesis import given

from evidence_ladder.github.annotations import render_annotations
from evidence_ladder.model.place import Place
from tests.support.verdicts import finding, hostile_texts, verdict


def annotations(*findings, prefix=""):
    return render_annotations(verdict(findings=findings), prefix)


def test_a_finding_is_shown_at_its_line_with_its_next_action():
    gap = finding(message="100% is needed.", law="LAW-a", place=Place("a,b.yaml", 8))

    assert annotations(gap, prefix="shop/") == [
        "::error title=evidence-gap%3A LAW-a,file=shop/a%2Cb.yaml,line=8"
        "::100%25 is needed.%0ANext: Mend it."
    ]


def test_a_note_is_never_annotated():
    assert annotations(finding(weight="note")) == []


def test_a_file_outside_the_repository_is_not_named():
    assert "file=" not in annotations(finding(place=Place("/tmp/junit.xml")))[0]


def test_a_file_above_the_root_is_named_from_the_repositorys_top():
    assert ",file=lib/a.py::" in annotations(finding(place=Place("../lib/a.py")), prefix="app/")[0]


@pytest.mark.parametrize(
    ("judged", "shown"), [(1, ",line=1"), (2, ""), (3, ",line=2"), (4, ",line=5")]
)
def test_a_line_is_moved_to_where_the_head_has_it(judged, shown):
    moved = {"a.py": (b"a\nthe base's\nb\nc\n", b"a\nb\ngone\ngone too\nc\n")}
    one = verdict(findings=[finding(place=Place("a.py", judged))])

    assert f",file=a.py{shown}::" in render_annotations(one, "", moved)[0]


def test_what_github_would_drop_in_silence_is_counted():
    commands = annotations(*[finding()] * 25, *[finding(weight="warning")] * 10)

    assert [command.split()[0] for command in commands] == ["::error"] * 10 + ["::warning"] * 9
    assert "16 more errors" in commands[9]
    assert "2 more warnings" in commands[-1]


@given(hostile_texts)
def test_no_text_makes_a_second_command_or_property(text):
    """In a message, a law's id and a file's name."""
    (command,) = annotations(finding(message=text, next=text, law=text, place=Place(f"a{text}")))

    assert re.fullmatch(r"::error title=[^:,]*(,file=[^:,]*)?::.*", command)
    assert command.splitlines() == [command]
    assert "##[" not in command
