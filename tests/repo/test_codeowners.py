import pytest

from evidence_ladder.repo.codeowners import (
    GITEA_FILE,
    GITHUB_FILE,
    PLACES,
    CodeOwners,
    account,
    parse_codeowners,
    read_codeowners,
)
from evidence_ladder.repo.worktree import WorkTree

FILE = ".amendments/LAW-a/1.yaml"


def owners(text, place=GITHUB_FILE, path=FILE):
    return " ".join(parse_codeowners(place, text.encode()).owners_of(path))


@pytest.mark.parametrize(
    "pattern",
    [
        *("*", "**", "*.yaml", "?.yaml", "/.amendments/", ".amendments/", ".amendments", "LAW-a/"),
        *("/.amendments/**", "/.amendments/LAW-a/*", "**/LAW-a", "/.amendments/LAW-*/", f"/{FILE}"),
    ],
)
def test_a_github_pattern_that_matches(pattern):
    assert owners(f"{pattern} @ann") == "@ann"


@pytest.mark.parametrize(
    "pattern",
    [
        *("/", "/*", "/.amendments/*", "/LAW-a/", "/.amendments/law-a/", "1.yaml/", "*.yml", ".*x"),
        *("!/docs/", "/.amendments/LAW-[ab]/", "/.amendments/LAW-{a,b}/", "#*", f"/{FILE}/**"),
    ],
)
def test_a_github_pattern_that_does_not_match(pattern):
    assert owners(f"{pattern} @ann") == ""


@pytest.mark.parametrize(
    ("text", "asked"),
    [
        ("* @ann\n/.amendments/ @org/risk bo@example.com", "@org/risk bo@example.com"),
        ("/.amendments/ @ann\n* @bo", "@bo"),
        ("* @ann\n/.amendments/", ""),
        ("* @ann\n/.amendments/ # ask @bo", ""),
        ("* @ann\n/.amendments/ bo", "@ann"),
        ("\ufeff  *\t@ann\r\n\r\n", "@ann"),
    ],
)
def test_on_github_the_last_valid_line_that_matches_decides(text, asked):
    assert owners(text) == asked


@pytest.mark.parametrize(
    ("text", "asked"),
    [
        (r"\\.amendments/.* @ann", "@ann"),
        (".* ann\n.*yaml @org/risk\n.amendments/.*", "@ann @org/risk"),
        ("!docs/.* @ann\n!.*yaml @bo", "@ann"),
        ("* @ann\n/.amendments/ @ann\n.amendments @ann\n( @ann", ""),
    ],
)
def test_on_gitea_every_regular_expression_that_matches_counts(text, asked):
    assert owners(text, GITEA_FILE) == asked


@pytest.mark.parametrize("place", [GITHUB_FILE, GITEA_FILE])
def test_a_line_that_we_write_matches_its_folder_and_no_other(place):
    line = CodeOwners(place).line_for("my app (c++)/.amendments/", ["@ann"])
    assert owners(line, place, f"my app (c++)/{FILE}") == "@ann"
    assert owners(line, place, "my app (c++)/xamendments/1.yaml") == ""


def test_the_first_place_that_has_a_file_is_used(project):
    for place in reversed(PLACES):
        project.write(place, ".* @ann\n")
        assert read_codeowners(WorkTree(str(project.root))).path == place


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("* @ann".encode("utf-16"), "UTF-8"),
        (b"* @ann\n" + b"#" * (3 << 20), "3 MB"),
        (b"#\r* @ann\r", "CR"),
    ],
    ids=["UTF-16", "large", "CR"],
)
def test_a_file_that_the_forge_cannot_load_gives_no_owner(data, cause):
    found = parse_codeowners(GITHUB_FILE, data)
    assert found.owners_of(FILE) == ()
    assert cause in found.problem


def test_only_users_and_teams_are_accounts():
    names = ["ann", "@org/risk", "The risk team", "ann@example.com", "a/b/c"]
    assert [account(name) for name in names] == ["@ann", "@org/risk", None, None, None]
