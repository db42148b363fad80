import pytest

from tests.support.gfm import assert_inert

LAWS = """
laws:
  LAW-stock:
    severity: S1
    statement: Never oversell
    owner: shop/stock
    files: [stock.py]
    waivers: [{evidence: L2, reason: No sandbox, owner: shop, until: 2099-01-01}]
  LAW-price: {severity: S2}
"""


@pytest.fixture
def repo(project):
    project.write("laws.yaml", LAWS)
    project.write("stock.py", "LIMIT = 0\n")
    project.commit("Start")
    project.git("tag", "v1")
    return project


def log(repo, *flags):
    ran = repo.cli("log", "--since", "v1", "--format", "json", *flags)
    assert ran.status == 0, ran.err
    return [
        (commit["commit"], event["kind"], event["law"])
        for commit in ran.json["commits"]
        for event in commit["events"]
    ]


@pytest.mark.parametrize(
    ("old", "new", "events"),
    [
        ("laws:", "laws:\n  LAW-new: {severity: S0}", ["added LAW-new"]),
        ("  LAW-price: {severity: S2}\n", "", ["removed LAW-price"]),
        ("LAW-stock", "LAW-store", ["renamed LAW-store"]),
        ("Never", "Seldom", ["reworded LAW-stock"]),
        ("shop/stock", "shop/sales", ["new-owner LAW-stock"]),
        ("S1", "S0", ["raised LAW-stock"]),
        ("S2", "S3", ["lowered LAW-price"]),
        ("laws:", "policy: {S1: {coverage: 50}}\nlaws:", ["lowered LAW-stock"]),
        ("laws:", "policy: {S1: {coverage: 90}}\nlaws:", ["raised LAW-stock"]),
        ("L2", "L3", ["waiver-closed LAW-stock", "waiver-opened LAW-stock"]),
        ("2099", "2100", ["waiver-changed LAW-stock"]),
        ("laws:", "# Our laws\nlaws:", []),
    ],
)
def test_each_edit_is_listed_with_its_commit(repo, old, new, events):
    repo.edit("laws.yaml", old, new)
    commit = repo.commit()
    repo.write("README.md", "A shop\n")
    repo.commit()
    repo.write("laws.yaml", "not committed")
    assert log(repo) == [(commit, *event.split()) for event in events]


def test_a_branch_is_listed_once_at_its_merge_with_its_amendment(repo):
    repo.git("switch", "-qc", "work")
    for old, new in (("S1", "S3"), ("S3", "S2")):
        repo.edit("laws.yaml", f"severity: {old}\n", f"severity: {new}\n")
        repo.commit()
    repo.cli("amend", "--base", "main", "--reason", "Ask @all <b>\n::error::no")
    repo.commit()
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "-m", "Merge #1 by @ann", "work")
    merged = repo.git("rev-parse", "HEAD")
    assert log(repo) == [(merged, "lowered", "LAW-stock"), (merged, "amended", "LAW-stock")]
    text, markdown = (
        repo.cli("log", "--since", "v1", "--format", name).out for name in ("text", "markdown")
    )
    for shown in (text, markdown):
        assert all(words in shown for words in (merged[:7], "from S1 to S2", "Ask"))
    assert_inert(markdown)


def test_an_amendment_that_is_edited_damaged_or_deleted_stays_on_the_record(repo):
    repo.edit("laws.yaml", "S1", "S2")
    ran = repo.cli("amend", "--base", "main", "--reason", "Agreed", "--format", "json")
    (file,), text = ran.json["written"], repo.read(ran.json["written"][0])
    for version in (text, text.replace("Agreed", "Ordered"), None, "[", None):
        repo.write(file, version) if version else (repo.root / file).unlink()
        repo.commit()
    kinds = "lowered amended amendment-edited amendment-deleted unreadable amendment-deleted"
    assert [kind for _, kind, _ in log(repo)] == kinds.split()


def test_an_edit_behind_a_broken_manifest_is_not_lost(repo):
    repo.write("laws.yaml", "laws: [")
    broken = repo.commit()
    repo.write("laws.yaml", LAWS.replace("S1", "S3"))
    mended = repo.commit()
    assert log(repo) == [(broken, "unreadable", None), (mended, "lowered", "LAW-stock")]


def test_included_cards_in_a_subfolder_are_followed(project):
    project.write("shop/laws.yaml", "include: [cards/*.md]\n")
    project.write("shop/cards/a.md", "## LAW-a\n- Severity: S1\n")
    project.write("laws.yaml", LAWS)
    project.commit()
    project.git("tag", "v1")
    project.write("shop/cards/b.md", "## LAW-b\n- Severity: S1\n")
    project.edit("laws.yaml", "S1", "S3")
    first = project.commit()
    project.edit("shop/cards/b.md", "S1", "S0")
    second = project.commit()
    events = [(first, "added", "LAW-b"), (second, "raised", "LAW-b")]
    assert log(project, "--root", "shop") == events


def test_no_change_is_told_apart_from_a_wrong_ref_or_folder(repo):
    assert repo.cli("log", "--since", "v1").out == "No law has changed since v1\n"
    assert "`v0` is not a commit" in repo.cli("log", "--since", "v0").err
    (repo.root / "docs").mkdir()
    assert "There is no manifest" in repo.cli("log", "--since", "v1", "--root", "docs").err
