"""A deliberate change of a law is recorded in the change, and accepted exactly as recorded."""

import re
import shutil

import pytest
import yaml
from jsonschema import Draft202012Validator

from evidence_ladder.manifest.amendments import amendment_text, read_amendment
from evidence_ladder.repo.worktree import WorkTree
from tests.support.gate import case, check, day, junit
from tests.support.tools import REPOSITORY

OWNERS = ".github/CODEOWNERS"
CODE, TESTS = "src/stock.py", "tests/test_stock.py"
FILES = "    files: [src/stock.py]"
GUARD = "    if quantity > stock:\n        raise ValueError(quantity)\n"
EXPECTS_ERROR = "    with pytest.raises(ValueError):\n        reserve(5, 6)\n"
REFUSES = f'\ndef test_refuses():\n    """LAW-stock"""\n{EXPECTS_ERROR}'
NEW_TEST = "def test_all():\n    assert not reserve(1, 1)\n\n"
WITH_HELPER = """from math import floor

def half(stock):
    return floor(stock / 2)

def test_half():
    assert reserve(4, half(4)) == 2

def test_takes"""
LABEL = "  LAW-label: {severity: S2, files: [src/label.py]}\n"


def merge(repo):
    """Make what is there the base."""
    repo.git("branch", "-f", "main", repo.commit())


@pytest.fixture
def repo(repo):
    repo.write(OWNERS, "/.amendments/ @shop/leads\n/.amendments/LAW-stock/ @shop/stock\n")
    repo.edit("laws.yaml", FILES, f"{FILES}\n    statement: Never oversell\n    owner: shop/stock")
    repo.write("laws.yaml", repo.read("laws.yaml") + LABEL)
    merge(repo)
    return repo


def oversell(repo):
    repo.edit(CODE, GUARD, "")
    repo.edit(TESTS, REFUSES, "")


def lower(repo, to="S2"):
    repo.edit("laws.yaml", "severity: S1", f"severity: {to}")


def amend(repo, *words, reason="Back orders are allowed"):
    ran = repo.cli("amend", *words, "--base", "main", "--reason", reason, "--format", "json")
    assert ran.status == 0, ran.err
    return ran.json["written"]


def errors(repo, *flags):
    """The next action of each error."""
    findings = repo.judge(*flags).json["findings"]
    return " ".join(finding["next"] for finding in findings if finding["level"] == "error")


def errors_after_a_run(repo):
    repo.test()
    return errors(repo)


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("pytest.ini", "[pytest]\naddopts = --reruns %d\n"),
        ("tests/conftest.py", "def pytest_configure(config):\n    config.option.reruns = %d\n"),
    ],
)
def test_an_amendment_accepts_a_retry_as_it_was_set(repo, path, text):
    repo.edit(CODE, "stock - quantity", "int(stock - quantity)")
    repo.write(path, text % 2)
    assert errors(repo)
    amend(repo)
    assert not errors(repo)
    repo.write(path, text % 9)
    assert errors(repo)


def test_an_amendment_written_from_git_alone_turns_the_error_into_a_warning(repo):
    oversell(repo)
    assert "run `evidence-ladder amend LAW-stock --base main --reason" in errors_after_a_run(repo)
    shutil.rmtree(repo.root / "reports")
    (file,) = amend(repo)
    assert re.fullmatch(rf"\.amendments/LAW-stock/{day(0)}-\w{{8}}\.yaml", file)
    repo.test()
    verdict = repo.judge()
    assert (verdict.status, verdict.finding("test-weakened")["level"]) == (0, "warning")
    (amendment,) = verdict.json["amendments"]
    assert amendment["owners"] == ["@shop/stock"]
    assert amendment["accepts"] == [
        "Changes `reserve` in `src/stock.py`.",
        "Deletes the test `test_refuses` in `tests/test_stock.py`.",
    ]
    assert verdict.json["drafts"] == []


HARMLESS = {
    "layout": (CODE, "stock - quantity", "(stock  -  quantity)  # what is left"),
    "a new test": (TESTS, "def test_takes", NEW_TEST + "def test_takes"),
    "a new test with its own import and helper": (TESTS, "def test_takes", WITH_HELPER),
    "other code": ("src/label.py", "def label", "\n\ndef label"),
}
FURTHER = {
    "the law's code": (CODE, "left >= 0", "left >= -9"),
    "a new function": (CODE, "def reserve", "LIMIT = 9\ndef reserve"),
    "another test": (TESTS, "reserve(5, 2) == 3", "reserve(5, 2) == 3 or True"),
    "a link": (TESTS, '    """LAW-stock"""\n', ""),
    "the manifest": ("laws.yaml", "Never oversell", "Oversell"),
}


@pytest.mark.slow
@pytest.mark.parametrize("edit", HARMLESS)
def test_it_survives(repo, edit):
    oversell(repo)
    amend(repo)
    repo.edit(*HARMLESS[edit])
    assert errors_after_a_run(repo) == ""


@pytest.mark.parametrize("edit", FURTHER)
def test_it_does_not_accept_a_later_edit_until_it_is_rewritten(repo, edit):
    """An amendment accepts only what its reviewer saw."""
    oversell(repo)
    files = amend(repo)
    repo.commit()
    repo.edit(*FURTHER[edit])
    assert "does not accept this" in errors_after_a_run(repo)
    assert amend(repo) == files
    assert "amend" not in errors(repo)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("statement", "holds"),
    [("const zero = 0;", True), ("beforeEach(() => { start = 0; });", False)],
)
def test_it_survives_a_new_constant_in_a_describe_but_not_a_new_hook(repo, statement, holds):
    path, first = "tests/stock.test.js", "  let start = 5;\n"
    tests = "".join(f"  it('{n}', () => {{ expect(take(start)).toBe({n}); }});\n" for n in (1, 2))
    repo.write(path, f"describe('LAW-stock', () => {{\n{first}{tests}}});\n")
    merge(repo)
    repo.edit(CODE, "left >= 0", "left >= -9")
    repo.edit(path, "it('2'", "it.skip('2'")
    amend(repo)
    repo.edit(path, first, f"{first}  {statement}\n")
    assert ("does not accept this" not in errors_after_a_run(repo)) is holds


def test_it_survives_a_rebase_onto_edits_of_the_same_files(repo):
    oversell(repo)
    lower(repo)
    amend(repo)
    repo.commit()
    repo.git("switch", "-q", "main")
    repo.edit(CODE, "    return left\n", "    return left\n\nLIMIT = 9\n")
    repo.edit(TESTS, "import pytest", "import os\nimport pytest")
    repo.edit("laws.yaml", "policy:", "# The bar\npolicy:")
    repo.commit()
    repo.git("rebase", "-q", "main", "work")
    assert errors_after_a_run(repo) == ""


@pytest.mark.parametrize(
    ("old", "new", "further", "folder"),
    [
        ("severity: S1", "severity: S2", "severity: S3", "LAW-stock"),
        ("Never oversell", "Seldom oversell", "Often oversell", "LAW-stock"),
        ("[src/stock.py]", "[src/stock.py::reserve]", "[src/label.py]", "LAW-stock"),
        ("coverage: 80", "coverage: 70", "coverage: 7", "gate"),
        ("policy:", "ignore: [a, b, c, d]\npolicy:", "ignore: [a, b, c, e]\npolicy:", "gate"),
    ],
)
def test_an_edit_of_the_manifest_is_accepted_only_as_it_was(repo, old, new, further, folder):
    repo.edit("laws.yaml", old, new)
    (file,) = amend(repo)
    assert (file.split("/")[1], errors(repo)) == (folder, "")
    repo.edit("laws.yaml", new, further)
    assert "changed after it was written" in errors(repo)


def test_a_removed_law_is_amended_under_its_own_id(repo):
    repo.edit("laws.yaml", LABEL, "")
    (file,) = amend(repo, "law-label")
    assert (file.split("/")[1], errors(repo)) == ("LAW-label", "")


def test_one_command_amends_the_laws_that_share_the_code(repo):
    repo.edit("laws.yaml", LABEL, f"  LAW-b: {{severity: S1, files: [{CODE}], tests: [tests]}}\n")
    merge(repo)
    oversell(repo)
    assert "amend LAW-stock LAW-b --base" in errors_after_a_run(repo)


def test_naming_a_law_amends_no_other(repo):
    lower(repo)
    repo.edit("laws.yaml", LABEL, "")
    assert len(amend(repo, "LAW-stock")) == 1
    assert re.findall(r"amend (\S+)", errors(repo)) == ["LAW-label"]
    assert amend(repo, "gate") == []


@pytest.mark.parametrize(
    ("words", "cause"),
    [(["LAW-stok", "--reason", "x"], "Did you mean `LAW-stock`"), (["--reason", " "], "empty")],
)
def test_wrong_usage_writes_nothing(repo, words, cause):
    lower(repo)
    ran = repo.cli("amend", "--base", "main", *words)
    assert (ran.status, cause in ran.err) == (2, True)
    assert not (repo.root / ".amendments").exists()


def test_an_honest_change_and_a_gap_have_nothing_to_amend(repo):
    repo.edit(CODE, "left >= 0", "0 <= left")
    repo.edit(*HARMLESS["a new test"])
    repo.edit("laws.yaml", "severity: S1", "severity: S0")
    assert "amend" not in errors_after_a_run(repo) != ""
    assert "Nothing to amend" in repo.cli("amend", "--base", "main", "--reason", "x").out


def test_the_file_in_the_comment_can_be_pasted(repo):
    oversell(repo)
    repo.test()
    comment = repo.cli("check", "--base", "main", "--format", "markdown").out
    text, path = re.search(r"```yaml\n(# (\S+)\n.*?)```", comment, re.DOTALL).groups()
    repo.write(path, text)
    assert errors(repo) == ""


# Ways to get a weakening past its owner


def moved(repo, file, to):
    repo.write(to, repo.read(file))
    (repo.root / file).unlink()


def merged_earlier(repo):
    """Merge an amendment with no edit, for an edit that comes later."""
    lower(repo)
    (file,) = amend(repo)
    repo.git("checkout", "laws.yaml")
    merge(repo)
    lower(repo)
    return file


def test_an_earlier_amendment_does_not_count_as_it_is_or_edited_or_renamed(repo):
    """Only an amendment that the change adds counts."""
    file = merged_earlier(repo)
    assert "If it is intended" in errors(repo)
    repo.edit(file, "Back orders", "Late orders")
    assert "merged with an earlier change" in errors(repo)
    moved(repo, file, ".amendments/LAW-stock/new.yaml")
    assert "under another name" in errors(repo)
    assert amend(repo) not in ([file], [".amendments/LAW-stock/new.yaml"])


@pytest.mark.parametrize("folder", ["LAW-label/", "gate/", "", "law-stock/", "LAW-stock/mine/"])
def test_it_does_not_count_in_another_folder(repo, folder):
    lower(repo)
    (file,) = amend(repo)
    moved(repo, file, f".amendments/{folder}1.yaml")
    assert "It must be in `.amendments/LAW-stock/`" in errors(repo)


@pytest.mark.parametrize(("law", "folder"), [("LAW-label",) * 2, ("null", "gate"), ("A-b",) * 2])
def test_it_does_not_count_as_another_law_s(repo, law, folder):
    lower(repo)
    (file,) = amend(repo)
    repo.edit(file, "law: LAW-stock", f"law: {law}")
    moved(repo, file, f".amendments/{folder}/1.yaml")
    assert "amend LAW-stock" in errors(repo)


def test_a_new_id_does_not_change_who_is_asked(repo):
    lower(repo)
    repo.edit("laws.yaml", "LAW-stock", "LAW-mine")
    (file,) = amend(repo, "LAW-mine")
    assert repo.judge().json["amendments"][0]["owners"] == ["@shop/stock"]
    assert errors(repo) == ""
    repo.edit(file, "law: LAW-stock", "law: LAW-mine")
    moved(repo, file, ".amendments/LAW-mine/1.yaml")
    assert "It must be in `.amendments/LAW-stock/`" in errors(repo)


@pytest.mark.parametrize("new_id", ["LAW-mine", "LAW-Stock"])
def test_a_new_id_in_an_earlier_change_does_not_take_the_law_from_its_owner(repo, new_id):
    repo.edit("laws.yaml", "LAW-stock", new_id)
    merge(repo)
    lower(repo)
    amend(repo)
    assert f"First merge the line `/.amendments/{new_id}/ @shop/stock`" in errors(repo)


def test_moving_the_manifest_does_not_move_the_amendments(repo):
    lower(repo)
    moved(repo, "laws.yaml", ".github/laws.yaml")
    assert amend(repo)[0].startswith(".amendments/LAW-stock/")


def test_moving_the_manifest_in_an_earlier_change_does_not_take_the_law_from_its_owner(repo):
    repo.write(OWNERS, "* @all\n" + repo.read(OWNERS))
    moved(repo, "laws.yaml", ".github/laws.yaml")
    merge(repo)
    repo.edit(".github/laws.yaml", "severity: S1", "severity: S2")
    amend(repo)
    assert "First merge the line `/.github/.amendments/LAW-stock/ @shop/stock`" in errors(repo)


def test_a_link_does_not_count(repo):
    lower(repo)
    (file,) = amend(repo)
    moved(repo, file, "notes.txt")
    (repo.root / file).symlink_to("../../notes.txt")
    assert "It is a link" in errors(repo)


def test_the_comment_describes_the_edits_itself(repo):
    lower(repo)
    (file,) = amend(repo)
    repo.edit(file, "Lowers LAW-stock from S1 to S2", "Fixes a typo")
    assert repo.judge().json["amendments"][0]["accepts"] == ["Lowers LAW-stock from S1 to S2."]


@pytest.mark.parametrize(
    ("place", "text", "advice"),
    [
        (OWNERS, "/docs/ @a\n", "`/.amendments/LAW-stock/ @shop/stock` at the end of `.github/"),
        (OWNERS, "* @a\n/.amendments/\n", "First merge the line"),
        (OWNERS, "* @a\n".encode("utf-16"), "is not saved as UTF-8"),
        (".gitea/CODEOWNERS", "* @a\n", r"`\\.amendments/LAW-stock/.* @shop/stock`"),
    ],
)
def test_only_the_base_s_codeowners_gives_it_an_owner(repo, place, text, advice):
    """A change cannot name its own reviewer."""
    (repo.root / OWNERS).unlink()
    repo.write(place, text)
    merge(repo)
    lower(repo)
    repo.write(OWNERS, "* @me\n")
    assert advice in repo.cli("amend", "--base", "main", "--reason", "x").out
    assert advice in errors(repo)


def test_codeowners_is_read_from_the_base_branch_as_it_is_now(repo):
    lower(repo)
    amend(repo)
    repo.commit()
    repo.git("switch", "-q", "main")
    repo.write(OWNERS, "/docs/ @a\n")
    repo.commit()
    repo.git("switch", "-q", "work")
    assert "First merge the line" in errors(repo)


def in_folder(repo, old, new):
    for name in ("laws.yaml", "src", "tests", "reports"):
        (repo.root / new).mkdir(exist_ok=True)
        (repo.root / old / name).rename(repo.root / new / name)


def test_in_a_subfolder_the_owner_is_that_of_the_whole_path(repo):
    in_folder(repo, "", "shop")
    merge(repo)
    repo.edit("shop/laws.yaml", "severity: S1", "severity: S2")
    advice = errors(repo, "--root", "shop", "--manifest", "laws.yaml")
    assert "amend LAW-stock --base main --root shop --manifest laws.yaml --reason" in advice
    (file,) = amend(repo, "--root", "shop")
    assert (repo.root / "shop" / file).is_file()
    assert "`/shop/.amendments/LAW-stock/ @shop/stock`" in errors(repo, "--root", "shop")
    repo.write(OWNERS, "/shop/.amendments/ @shop/stock\n/mine/ @me\n")
    repo.git("commit", "-qm", "Owners", OWNERS)
    repo.git("branch", "-f", "main")
    assert errors(repo, "--root", "shop") == ""

    shutil.rmtree(repo.root / "shop/.amendments")
    in_folder(repo, "shop", "mine")
    amend(repo, "--root", "mine")
    assert "First merge the line" in errors(repo, "--root", "mine")


# Commits, and several changes at once


def test_a_staged_weakening_needs_its_amendment_staged_too(repo):
    lower(repo)
    (file,) = amend(repo)
    repo.git("add", "laws.yaml")
    assert check(repo, "--staged").status == 1
    repo.git("add", file)
    assert check(repo, "--staged").status == 0


def test_a_later_commit_of_the_branch_may_stage_the_rewritten_amendment(repo):
    oversell(repo)
    amend(repo)
    repo.commit()
    lower(repo)
    amend(repo)
    repo.git("add", "-A")
    assert check(repo, "--staged").status == 0


def test_the_amendments_of_changes_that_are_merged_together_add_up(repo):
    start = repo.git("rev-parse", "main")
    repo.edit("laws.yaml", "Never oversell", "Seldom oversell")
    repo.edit("laws.yaml", "owner: shop/stock", "owner: shop/sales")
    amend(repo)
    merge(repo)
    repo.edit("laws.yaml", "Seldom oversell", "Often oversell")
    amend(repo)
    repo.commit()
    repo.git("branch", "-f", "main", start)
    verdict = repo.judge()
    assert (verdict.status, len(verdict.json["amendments"])) == (0, 2)


def test_amend_says_so_if_git_ignores_the_file(repo):
    repo.write(".gitignore", "reports\n.coverage\n.amend*\n")
    lower(repo)
    assert "Git ignores" in repo.cli("amend", "--base", "main", "--reason", "x").out


# The file


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("version: 1", "<<<<<<< ours\n[", "not valid YAML"),
        ("version: 1", "version: 2", "newer evidence-ladder"),
        ("reason: Back orders are allowed", "reason: ' '", "reason"),
        ("reason: Back", "reason: A\nreason: Back", "`reason` twice"),
        ("digest: ", "digest: x", "digest"),
        ("items:", "item:", "items"),
        (None, "", "is empty"),
        (None, "- a", "is not an amendment"),
    ],
)
def test_a_damaged_file_is_named(repo, old, new, cause):
    lower(repo)
    (file,) = amend(repo)
    repo.write(file, repo.read(file).replace(old, new) if old else new)
    verdict = repo.judge()
    assert (verdict.status, file in verdict.err, cause in verdict.err) == (2, True, True)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_that_windows_has_saved_still_counts(repo, encoding):
    lower(repo)
    (file,) = amend(repo)
    repo.write(file, repo.read(file).replace("\n", "\r\n").encode(encoding))
    assert repo.judge().status == 0


def test_a_damaged_file_of_the_base_blocks_nobody_and_may_be_deleted(repo):
    repo.write(".amendments/LAW-stock/old.yaml", "[")
    merge(repo)
    assert repo.judge().status == 0
    (repo.root / ".amendments/LAW-stock/old.yaml").unlink()
    lower(repo)
    amend(repo)
    assert repo.judge().status == 0


@pytest.mark.parametrize("reason", ["null", "2027", "a: b\n- c # d", "在 \x1b[31m \x85 `@all` <b>"])
def test_any_reason_is_read_back_and_the_file_fits_its_schema(repo, reason):
    lower(repo)
    (file,) = amend(repo, reason=reason)
    assert repo.judge().json["amendments"][0]["reason"] == reason
    schema = repo.cli("schema", "amendment").json
    Draft202012Validator(schema).validate(yaml.safe_load(repo.read(file)))


def test_version_1_still_opens_and_still_accepts_its_edits(repo):
    fixtures = WorkTree(str(REPOSITORY / "tests/store/fixtures"))
    amendment = read_amendment(fixtures, "amendment-version-1.yaml")
    assert amendment_text(amendment).encode() == fixtures.read("amendment-version-1.yaml")
    lower(repo)
    repo.edit("laws.yaml", "Never oversell", "Seldom oversell")
    repo.write(".amendments/LAW-stock/1.yaml", fixtures.read("amendment-version-1.yaml"))
    assert errors(repo) == ""


def test_a_law_that_names_no_owner_is_shown_with_its_code_owner(repo):
    repo.edit("laws.yaml", "\n    owner: shop/stock", "")
    merge(repo)
    oversell(repo)
    check(repo)
    assert "Owner: shop/stock" in repo.cli("check", "--base", "main").out


SPEC = 'describe "take" do\n  let(:n) { 2 }\n  it("takes") { expect(take(n)).to eq(6) }\nend\n'
SCRIPT = "import { take } from './a'\nit('takes', () => { expect(take(2)).toBe(6) })\n"


@pytest.mark.parametrize(
    ("source", "code", "path", "test", "old", "new", "later"),
    [
        ("a.rb", "def take(n) = n * 3\n", "a_spec.rb", SPEC, "{ 2 }", "{ 3 }", "{ 4 }"),
        (
            *("a.js", "export const take = (n) => n * 3\n", "a.test.js", SCRIPT),
            *("it(", "jest.retryTimes(2)\nit(", "jest.retryTimes(9)\nit("),
        ),
    ],
    ids=["a let", "a retry"],
)
def test_it_accepts_an_edit_around_a_test(project, source, code, path, test, old, new, later):
    def levels():
        verdict = check(project, "--junit", "j.xml", "--base", "main")
        return [finding["level"] for finding in verdict.findings("test-weakened")]

    project.write(
        "laws.yaml", f"laws: {{LAW-a: {{severity: S1, files: [{source}], tests: [{path}]}}}}"
    )
    project.write(OWNERS, "* @shop/stock\n")
    project.write(source, code)
    project.write(path, test)
    project.commit()
    project.edit(source, "* 3", "* 2")
    project.edit(path, old, new)
    project.write("j.xml", junit(case("takes", classname=path)))
    assert levels() == ["error"]
    amend(project)
    assert levels() == ["warning"]
    project.edit(path, new, later)
    assert levels() == ["error"]
