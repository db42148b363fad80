import pytest

from evidence_ladder.manifest import load_manifest
from evidence_ladder.manifest.editing import LawEdit, can_edit, diff, edit_laws, save
from evidence_ladder.model.laws import FilePattern, Level, Selector
from evidence_ladder.model.place import Place
from evidence_ladder.repo.worktree import WorkTree
from tests.support.manifests import MemoryTree

NOWHERE = Place("")
LAW = "laws:\n  LAW-a:\n    severity: S1\n"


def edited(files, *changes):
    """Each change is (old, new), as `files` entries or, with `t/` or `::t`, as selectors."""
    tree = MemoryTree({"laws.yaml": files} if isinstance(files, str) else files)
    manifest = load_manifest(tree)
    law = manifest.laws[0]
    known = {**{str(one): one for one in law.files}, **{one.text: one for one in law.tests}}
    edits = [LawEdit(law.id, old and known[old], entry(new)) for old, new in changes]
    texts = edit_laws(tree, manifest, edits)
    return texts["laws.yaml"] if isinstance(files, str) else texts


def entry(text):
    if not isinstance(text, str):
        return text
    if "t/" in text or "::t" in text:
        return Selector(text, NOWHERE)
    glob, _, symbol = text.partition("::")
    return FilePattern(glob, NOWHERE, symbol or None)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (" [a.py,  b.py] # ours", " [c.py::C.d,  b.py] # ours"),
        (' "./a.py"', ' "c.py::C.d"'),
        ("\n    - 'a.py' # why\n    - b.py", "\n    - 'c.py::C.d' # why\n    - b.py"),
        (" [&one a.py]", " [&one c.py::C.d]"),
    ],
)
def test_an_entry_is_replaced_where_it_stands(before, after):
    assert (
        edited(f"{LAW}    files:{before}\n", ("a.py", "c.py::C.d")) == f"{LAW}    files:{after}\n"
    )


@pytest.mark.parametrize(
    ("before", "gone", "after"),
    [
        (" [a, b, c]", "a", " [b, c]"),
        (" [a, b, c]", "bc", " [a]"),
        (" [a, b, c]", "ac", " [b]"),
        (" [a, b]", "ab", " []"),
        (" a", "a", " []"),
        (" [\n      a, # one\n      b, # two\n    ]", "a", " [\n      b, # two\n    ]"),
        ("\n      - a # one\n      # two\n      - b", "a", "\n      # two\n      - b"),
    ],
)
def test_an_entry_is_dropped_with_its_comma_or_its_line(before, gone, after):
    changes = [(name, None) for name in gone]
    assert edited(f"{LAW}    files:{before}\n", *changes) == f"{LAW}    files:{after}\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "    files: [c.py]\n    tests: [t/c.py]\n"),
        ("    files: a.py\n", "    files: [a.py, c.py]\n    tests: [t/c.py]\n"),
        (
            "    tests: {L2: t/a.py} # us\n    files:\n      - a.py\n",
            "    tests: {L2: t/a.py, L1: [t/c.py]} # us\n    files:\n      - a.py\n      - c.py\n",
        ),
    ],
)
def test_entries_are_added_in_the_style_of_the_file(before, after):
    assert edited(LAW + before, (None, "c.py"), (None, "t/c.py")) == LAW + after


def test_a_selector_goes_under_its_level_where_tests_are_listed_by_level():
    new = Selector("t/c.py", NOWHERE, level=Level.L2)
    text = edited(f"{LAW}    tests:\n      L1: [t/a.py]\n", (None, new))
    assert text == f"{LAW}    tests:\n      L1: [t/a.py]\n      L2: [t/c.py]\n"


def test_only_the_named_law_changes_though_another_has_the_entry_on_the_same_line():
    text = "laws: {LAW-a: {severity: 1, files: [a.py]}, LAW-b: {severity: 1, files: [a.py]}}"
    assert edited(text, ("a.py", "b.py")) == text.replace("a.py", "b.py", 1)


def test_paths_are_respelled_for_an_included_manifest():
    files = {"laws.yaml": "include: pay/*.yaml", "pay/l.yaml": LAW + "    files: [a.py]\n"}
    texts = edited(files, ("pay/a.py", "lib/a.py"), (None, "pay/t/a.py::test_a"))
    assert texts == {"pay/l.yaml": LAW + "    files: [../lib/a.py]\n    tests: [t/a.py::test_a]\n"}


def test_a_card_is_changed_in_place_and_added_to_from_the_root():
    card = "# LAW-a\n- Severity: S1\n- Files: `a.py`, b.py\n- Test: test_a (unit)\n"
    changes = [("a.py", None), ("b.py", "c.py"), ("*::test_a", "*::test_b"), (None, "d.py")]
    assert edited({"laws.yaml": "include: a.md\n", "a.md": card}, *changes) == {
        "a.md": "# LAW-a\n- Severity: S1\n- Files: c.py\n- Test: test_b (unit)\n",
        "laws.yaml": "include: a.md\nlaws:\n  LAW-a:\n    files: [d.py]\n",
    }


def test_a_test_is_repointed_in_a_grounding_map():
    text = "laws:\n- law: LAW-a\n  severity: S1\n  evidence: [{level: L1, verification: test_a}]\n"
    texts = edited(
        {"laws.yaml": "include: m.yaml", "m.yaml": text}, ("*::test_a", "t/b.py::test_a")
    )
    assert texts == {"m.yaml": text.replace("test_a", "t/b.py::test_a")}


def test_the_first_added_file_keeps_the_code_of_a_cards_scope():
    files = {"laws.yaml": "include: a.md", "a.md": "# LAW-a\nSeverity: S1\nScope: a.py", "a.py": ""}
    assert edited(files, (None, "b.py"))["laws.yaml"].endswith("files: [a.py, b.py]")


def test_a_shared_entry_changes_for_all_of_its_laws_or_not_at_all():
    """An edit that would say more than was meant is refused."""
    text = LAW + "    files: &f [a.py]\n  LAW-b: {severity: S1, files: *f}\n"
    tree = MemoryTree({"laws.yaml": text})
    manifest = load_manifest(tree)
    edits = [LawEdit(law.id, law.files[0], entry("b.py")) for law in manifest.laws]
    assert not can_edit(tree, manifest, edits[0])
    assert edit_laws(tree, manifest, edits) == {"laws.yaml": text.replace("a.py", "b.py")}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-be"])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_a_saved_file_keeps_its_encoding_and_each_lines_ending(project, encoding, mark):
    text = f"{mark}laws: # 在庫\n  LAW-a:\r\n    severity: S1\r\n    files: [a.py]\r\n"
    file = project.write("laws.yaml", text.encode(encoding))
    tree = WorkTree(project.root)
    manifest = load_manifest(tree)
    texts = edit_laws(tree, manifest, [LawEdit("LAW-a", manifest.laws[0].files[0], entry("b.py"))])
    assert diff(tree, texts).endswith("-    files: [a.py]\n+    files: [b.py]\n")
    save(tree, texts)
    assert file.read_bytes() == text.replace("a.py", "b.py").encode(encoding)
