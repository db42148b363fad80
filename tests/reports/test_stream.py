import os

import pytest

from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.reports.coverage.lines import LINE_LENGTH_LIMIT, NumberedLines
from evidence_ladder.reports.junit import read_junit
from evidence_ladder.reports.stream import SIZE_LIMIT
from tests.reports.samples import COVERAGE, JUNIT, case, lcov, suite

SAVED = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16 with no mark": lambda text: text.encode("utf-16-be"),
    "utf-32": lambda text: text.encode("utf-32"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "blank lines": lambda text: f"\n \n{text}\n\n".encode(),
}


def declared(encoding, text=JUNIT):
    return f'<?xml version="1.0" encoding="{encoding}"?>\n{text}'


@pytest.mark.parametrize("way", SAVED)
def test_a_file_as_people_save_it_gives_the_clean_files_result(reports, way):
    """How a report was saved changes nothing."""
    assert reports.junit(SAVED[way](declared("UTF-8"))) == reports.junit(JUNIT)
    for sample in COVERAGE.values():
        assert reports.coverage(SAVED[way](sample)) == reports.coverage(sample)


@pytest.mark.parametrize(
    ("label", "encoding", "name"),
    [
        ("Shift_JIS", "cp932", "在庫①"),
        ("Windows-31J", "cp932", "在庫"),
        ("EUC-JP", "euc-jp", "在庫"),
        ("ISO-8859-1", "latin-1", "größe"),
        ("windows-1252", "cp1252", "€"),
        ("utf-16", "utf-8", "在庫"),
    ],
)
def test_a_declared_encoding_is_heeded_unless_the_bytes_belie_it(reports, label, encoding, name):
    content = b"\r\n" + declared(label, suite(case(name=name))).encode(encoding)
    assert reports.junit(content).results[0].name == name


@pytest.mark.parametrize("label", ["klingon", "base64", "rot13", "undefined"])
def test_an_unknown_encoding_is_named(reports, label):
    assert f"unknown encoding `{label}`" in reports.refusal(reports.junit, declared(label))


def test_bytes_of_an_undeclared_encoding_are_shown(reports):
    message = reports.refusal(reports.junit, suite(case(name="café")).encode("latin-1"))
    assert "is not UTF-8 text" in message
    assert "caf\\xe9" in message


def test_a_report_over_the_size_limit_is_refused_unread(project):
    path = project.write("junit.xml", JUNIT)
    os.truncate(path, SIZE_LIMIT + 1)
    with pytest.raises(UnusableInput, match="size limit of 2 GiB"):
        read_junit(str(path), "junit.xml")


def test_a_pipe_is_refused_and_not_waited_for(project):
    os.mkfifo(project.root / "junit.xml")
    with pytest.raises(UnusableInput, match="not a regular file"):
        read_junit(str(project.root / "junit.xml"), "junit.xml")


def test_an_endless_line_is_refused(reports):
    content = lcov("a.c", "FN:" + "x" * 2 * LINE_LENGTH_LIMIT).encode()
    assert "line over the limit of 4 MiB" in reports.refusal(reports.coverage, content)


def test_lines_are_whole_and_numbered_wherever_the_pieces_end():
    lines = NumberedLines(["a\nb", "c", "\n\nd"], "report")
    assert [(text, lines.number, lines.at_end) for text in lines] == [
        ("a", 1, False),
        ("bc", 2, False),
        ("", 3, False),
        ("d", 4, True),
    ]
