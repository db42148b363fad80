import re
import shlex

import pytest

from docs.reference import GENERATED
from evidence_ladder.cli import _parser
from evidence_ladder.model.rule import SetBy
from evidence_ladder.rules.registry import all_rules
from tests.support.docs import PAGES, blocks
from tests.support.gate import case, judge
from tests.support.tools import REPOSITORY

ALL_PAGES = [
    *PAGES,
    *(REPOSITORY / f"{name}.md" for name in ("CHANGELOG", "CONTRIBUTING", "SECURITY")),
]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", ALL_PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere_and_every_command_parses(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)
    for block in blocks(page, "sh"):
        for line in re.findall(r"^evidence-ladder ([^&|>\\\n]*)$", block, re.MULTILINE):
            words = shlex.split(line, comments=True)
            assert _parser(words[0]).parse_args(words).command == words[0]


def test_the_readme_lists_every_page():
    readme = (REPOSITORY / "README.md").read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


@pytest.mark.parametrize("rule", all_rules().values(), ids=lambda rule: rule.id)
def test_each_rule_has_a_section_that_agrees_with_explain(rule):
    text = (REPOSITORY / "docs/rules.md").read_text(encoding="utf-8")
    section = " ".join(text.partition(f"### {rule.id}\n")[2].partition("\n#")[0].split())
    is_fixed = rule.set_by is SetBy.NOBODY
    level = "Always " if is_fixed else f"{rule.level.capitalize()} by default."
    assert section.startswith(level)
    assert rule.level in section.partition(".")[0].lower()
    assert f"{rule.meaning} {rule.remedy}" in section


def test_every_rule_that_the_source_declares_is_listed():
    sources = (path.read_text("utf-8") for path in (REPOSITORY / "src").rglob("*.py"))
    declared = {id for text in sources for id in re.findall(r'= Rule\(\s*"([\w-]+)"', text)}
    assert declared == set(all_rules())


@pytest.mark.parametrize("path", GENERATED)
def test_what_is_generated_is_current(path):
    assert (REPOSITORY / path).read_text("utf-8") == GENERATED[path](), "Run `make reference`."


def test_each_way_of_linking_in_the_docs_links(project):
    project.write("tests/test_stock.py", blocks("docs/linking.md", "python")[0])
    names = re.findall(r"def (test_\w+)", project.read("tests/test_stock.py"))
    (laws,) = blocks("docs/linking.md", "yaml")
    verdict = judge(project, laws, *map(case, names))
    assert (len(verdict.law()["tests"]), set(verdict.law()["tests"].values())) == (
        len(names),
        {"met"},
    )
    assert [verdict.stands(kind) for kind in ("L1", "violation", "L2", "L3")] == ["met"] * 4


def test_the_demo_shows_green_and_then_the_red_that_the_readme_quotes(project):
    ran = project.run("python", REPOSITORY / "examples/demo.py", env={"COVERAGE_FILE": ".coverage"})
    assert (ran.status, re.findall("^(PASS|FAIL):", ran.out, re.MULTILINE)) == (0, ["PASS", "FAIL"])
    (quoted,) = blocks("README.md", "text")
    assert " ".join(quoted.split()) in " ".join(ran.out.split())
