import os
from datetime import date

import pytest

from evidence_ladder.init.adoption import add_waivers
from evidence_ladder.manifest import load_manifest
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.laws import Evidence
from evidence_ladder.model.verdict import Waiver
from evidence_ladder.repo.worktree import WorkTree

OLD = "{evidence: L1, reason: Old, owner: me, until: 2020-01-31}"
NEW = "{evidence: L2, reason: New, owner: me, until: 2030-01-31}"
CARD = "# LAW-a\n- Severity: S0\n"


def waive(project, *ids, owner="me", path=None):
    """The reasons of each law's waivers, once the new one is added to some."""
    tree = WorkTree(project.root)
    new = [Waiver(Evidence.L2, "New", owner, date(2030, 1, 31), "", None)]
    add_waivers(tree, load_manifest(tree, path), dict.fromkeys(ids or ["LAW-a"], new))
    return {law.id: sorted(w.reason for w in law.waivers) for law in load_manifest(tree).laws}


def test_a_waiver_goes_below_its_law_and_all_else_stays(project):
    """Comments and layout survive adoption."""
    before = (
        "# 在庫 🛒\nlaws:\n    LAW-a:   # ours\n        statement: |\n            One\n\n"
        "            # two\n# odd\n        severity:   S0  # grave\n"
    )
    after = "\n    # About b\n    LAW-b: {severity: S1}\n"
    project.write("laws.yaml", (before + after).encode())
    waive(project)
    assert project.read("laws.yaml") == f"{before}        waivers:\n          - {NEW}\n{after}"


@pytest.mark.parametrize(
    "text",
    [
        "laws:\n  LAW-a:\n    severity: S0",
        "laws:\n  LAW-a:\n    severity: S0\n    files:\n    - a.py\n...\n",
        "laws:\n  LAW-a:\n    severity: S0\n    waivers:\n    owner: me\n",
        "laws:\n  LAW-a:\n    severity: S0\n    Waivers: [] # none\n",
        "laws:\n  LAW-a: {severity: S0} # ours\n",
        "laws:\n  LAW-a: {\n    severity: S0, # grave\n  }\n",
        "laws: {LAW-a: {severity: S0, waivers: ~,}}",
        '{"laws": {"LAW-a": {"severity": 0}}}',
        "terms:\n  LAW-a: # a term\nrules: {}",
        "terms: {LAW-a: }",
        "LAW-a:\n  severity: 0\n  description: x\n",
        "include: [a.md]",
        "include:\n  - a.md\n# The end\n",
        "{include: a.md}",
        "laws:\n  # none yet\ninclude: [a.md]",
        "laws: {}\ninclude: [a.md]",
        "laws:\n  LAW-a: {owner: me}\ninclude: [a.md]",
    ],
)
def test_a_waiver_is_added_in_any_layout_and_nothing_is_taken_away(project, text):
    project.write("a.md", CARD)
    project.write("laws.yaml", text)
    assert waive(project) == {"LAW-a": ["New"]}
    rest = iter(project.read("laws.yaml"))
    assert all(character in rest for character in text.replace("~", ""))


@pytest.mark.parametrize(
    "waivers", [f" [{OLD}]", f"\n      - {OLD}", f"\n    - {OLD} # why", f" {OLD}", f" &w [{OLD}]"]
)
def test_earlier_waivers_stay(project, waivers):
    project.write("laws.yaml", f"laws:\n  LAW-a:\n    waivers:{waivers}\n    severity: 0\n")
    assert waive(project) == {"LAW-a": ["New", "Old"]}


@pytest.mark.parametrize("waived", ["LAW-a", "LAW-b", "LAW-c", "LAW-d"])
@pytest.mark.parametrize(
    "shared", [f"{{severity: 0, waivers: [{OLD}]}}", f"\n    severity: 0\n    waivers: [{OLD}]"]
)
def test_a_waiver_does_not_spread_through_an_anchor(project, shared, waived):
    """Only the law with the gap is excused."""
    others = "  LAW-b: *a\n  LAW-c: {<<: *a}\n  LAW-d:\n    <<: *a\n"
    project.write("laws.yaml", f"laws:\n  LAW-a: &a {shared}\n{others}")
    expected = {f"LAW-{letter}": ["Old"] for letter in "abcd"} | {waived: ["New", "Old"]}
    assert waive(project, waived) == expected


def test_each_waiver_goes_to_the_file_of_its_law_and_a_cards_to_the_root(project):
    project.write("laws.yaml", "include: [a.md, pay]\nlaws:\n  LAW-b:\n    severity: 0\n")
    project.write("pay/laws.yaml", "laws: {LAW-c: {severity: 0}}")
    project.write("a.md", CARD)
    ids = ("LAW-a", "LAW-b", "LAW-c")
    assert waive(project, *ids) == {id: ["New"] for id in ids}
    assert (project.read("a.md"), project.read("pay/laws.yaml").count(NEW)) == (CARD, 1)


def test_no_file_changes_if_one_cannot(project):
    """An edit that would say more than was meant is not written."""
    shared = f"  LAW-b: {{severity: 0, waivers: &w [{OLD}]}}\n  LAW-c: {{severity: 0, waivers: *w}}"
    texts = {
        "laws.yaml": "include: b.yaml\nlaws: {LAW-a: {severity: 0}}",
        "b.yaml": f"laws:\n{shared}",
    }
    for path, text in texts.items():
        project.write(path, text)
    with pytest.raises(UnusableInput, match="left as it was"):
        waive(project, "LAW-a", "LAW-b")
    assert {path: project.read(path) for path in texts} == texts


def test_markdown_alone_cannot_hold_a_waiver(project):
    project.write("a.md", CARD)
    with pytest.raises(UnusableInput, match="cannot hold a waiver"):
        waive(project, path="a.md")


def test_the_file_keeps_its_mark_line_endings_mode_and_link(project):
    file = project.write("real.yaml", b"\xef\xbb\xbflaws:\r\n  LAW-a:\r\n    severity: 0\r\n")
    before = file.read_bytes()
    file.chmod(0o640)
    os.symlink("real.yaml", project.root / "laws.yaml")
    waive(project)
    assert file.read_bytes() == before + f"    waivers:\r\n      - {NEW}\r\n".encode()
    assert file.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize(
    "owner", ["@shop/pay", "null", "a, b: {c} # d", 'say "x"\nrules: off', "山田\u3000🛒"]
)
def test_any_owner_is_read_back_as_it_was(project, owner):
    """A name cannot add keys to the manifest."""
    project.write("laws.yaml", "laws: {LAW-a: {severity: 0}}")
    waive(project, owner=owner)
    assert load_manifest(WorkTree(project.root)).laws[0].waivers[0].owner == owner
