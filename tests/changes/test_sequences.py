from hypothesis import given
from hypothesis import strategies as st

from evidence_ladder.change.line_edits import line_edits
from evidence_ladder.change.sequences import hunks, renames

LINES = st.lists(
    st.sampled_from(["a()", "b()", "    c()", "", "# note", "a()  # note"]), max_size=12
)


def code_of(lines, less=()):
    kept = (line for number, line in enumerate(lines, 1) if number not in less)
    return [code for line in kept if (code := line.partition("#")[0].rstrip())]


@given(LINES, LINES)
def test_the_lines_that_did_not_change_were_all_there_in_that_order(old, new):
    change, _ = line_edits("a.py", "\n".join(old).encode(), "a.py", "\n".join(new).encode())
    earlier = iter(code_of(old))
    assert all(line in earlier for line in code_of(new, less=change.lines))
    assert bool(change.lines or change.cuts) == (code_of(old) != code_of(new))


def test_a_file_that_is_gone_is_the_origin_of_the_one_new_file_most_like_it():
    gone = {"a.py": b"1\n2\n3\n4", "x/__init__.py": b"", "b.py": b"7\n8"}
    new = {
        "copy.py": b"1\n2\n3\n5",
        "same.py": b"1\n2\n3\n4",
        "y/__init__.py": b"",
        "c.py": b"7\n9\n0",
    }
    assert renames(gone, new) == {"same.py": "a.py", "y/__init__.py": "x/__init__.py"}


@given(st.text("abcd", max_size=30), st.text("abcd", max_size=30))
def test_the_hunks_turn_the_old_sequence_into_the_new(old, new):
    made, done = "", 0
    for removed, added in hunks(old, new):
        assert done <= removed.start
        made, done = made + old[done : removed.start] + new[added.start : added.stop], removed.stop
    assert made + old[done:] == new
