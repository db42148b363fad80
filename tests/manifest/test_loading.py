import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evidence_ladder.manifest import find_manifest, load_manifest
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.repo import globs
from tests.support.docs import LAYOUTS, blocks
from tests.support.manifests import ONE_LAW, MemoryTree, error, load

ROOT = ONE_LAW + "include: [services/*/laws.yaml]\n"
PAY = "services/pay/laws.yaml"
PAY_LAW = "laws: {LAW-pay: {severity: S1}}\n"
CARD = "## LAW-card\n- Severity: S0\n- Owner: shop\n"


@pytest.mark.parametrize("path", ["laws.yaml", "laws.yml", ".github/laws.yml", "Laws.YAML"])
def test_the_manifest_is_found_under_its_usual_names(path):
    assert find_manifest(MemoryTree({path: ONE_LAW, "docs/laws.yaml": ""})) == path


def test_a_manifest_under_dot_github_has_paths_from_the_root():
    manifest = load("laws: {LAW-a: {severity: 1, files: [a.py]}}", path=".github/laws.yaml")
    assert manifest.laws[0].files[0].glob == "a.py"


@pytest.mark.parametrize(("path", "said"), [(None, "init"), ("rules.yml", "`rules.yaml`?")])
def test_a_missing_manifest_has_a_next_action(path, said):
    with pytest.raises(UnusableInput) as refusal:
        load_manifest(MemoryTree({"rules.yaml": ONE_LAW}), path)
    assert said in refusal.value.findings[0].next


def test_an_included_manifest_has_paths_from_its_own_folder():
    pay = """
        reports: {junit: [out/*.xml]}
        levels: {L2: [tests/api]}
        legacy: [old]
        suites: {unit: {runner: pytest, paths: [tests]}}
        laws: {LAW-pay: {severity: S1, files: [src/**, ../../lib/money.py]}}
    """
    manifest = load(ROOT, {PAY: pay})
    assert manifest.sources == ("laws.yaml", PAY)
    assert list(map(str, manifest.laws[1].files)) == ["services/pay/src/**", "lib/money.py"]
    assert manifest.junit[0].glob == "services/pay/out/*.xml"
    assert (manifest.levels[0].folder, manifest.legacy) == ("services/pay", ("services/pay/old",))
    (suite,) = manifest.suites
    assert (suite.directory, suite.paths) == ("services/pay", ("services/pay/tests",))


def test_suites_of_the_same_name_are_told_apart_by_their_folder():
    suite = "suites: {unit: {runner: go}}"
    names = [one.name for one in load(ROOT + suite, {PAY: PAY_LAW + suite}).suites]
    assert names == ["unit", "services.pay.unit"]


@pytest.mark.parametrize("code", ["src/a.py", "docs/src/a.py"])
def test_an_included_severity_map_has_paths_from_wherever_they_are_found(code):
    others = {"docs/map.yaml": "LAW-m: {severity: 0, files: [src/a.py]}", code: ""}
    assert load("include: [docs/map.yaml]", others).laws[0].files[0].glob == code


def test_an_included_policy_holds_only_for_its_own_laws():
    """A service cannot lower the bar of the root's laws."""
    root = ROOT + "policy: {S1: {L2: required}}"
    first, pay = load(root, {PAY: PAY_LAW + "policy: {S1: {coverage: 10}}"}).laws
    assert (first.bar.coverage, pay.bar.coverage, pay.bar.needs["L2"]) == (80, 10, "required")


def test_adding_to_a_card_does_not_bring_it_under_another_policy():
    pay = "laws: {LAW-card: {owner: pay}}\npolicy: {S0: {coverage: 0}}"
    (law,) = load("include: [a.md, services]", {"a.md": CARD, PAY: pay}).laws
    assert law.bar.coverage == 100


@pytest.mark.parametrize(
    "setting",
    [
        "rules: {test-failed: off}",
        "policy: {overall: 1}",
        "prototype_branches: [main]",
        "timing_history: times.json",
        "ignore: [../../src]",
        "legacy: ['../*']",
    ],
)
def test_an_included_manifest_cannot_loosen_what_holds_beyond_it(setting):
    """Only the root sets the project's rules."""
    found = error(ROOT, {PAY: PAY_LAW + setting})
    assert found.startswith(f"{PAY}:2: ")
    assert "to `laws.yaml`" in found


def test_an_included_manifest_may_repeat_the_roots_rules():
    rules = "rules: {weak-test: error}"
    assert len(load(ROOT + rules, {PAY: PAY_LAW + rules}).laws) == 2


def test_the_root_has_the_last_word_on_what_is_ignored():
    manifest = load(ROOT + "ignore: ['!**/core.py']", {PAY: PAY_LAW + "ignore: ['**']"})
    assert globs.matches_any(manifest.ignore, "services/pay/tool.py")
    assert not globs.matches_any(manifest.ignore, "services/pay/core.py")


def test_a_cycle_is_refused_and_shown():
    found = error(ROOT, {PAY: PAY_LAW + "include: [../../laws.yaml]"})
    assert f"cycle: laws.yaml -> {PAY} -> laws.yaml" in found


def test_a_file_that_two_patterns_match_is_read_once():
    manifest = load(ONE_LAW + "include: ['**/laws.yaml', services]", {PAY: PAY_LAW})
    assert [law.id for law in manifest.laws] == ["LAW-a", "LAW-pay"]


def test_includes_may_not_nest_without_end():
    chain = {f"{n}.yaml": f"include: [{n + 1}.yaml]" for n in range(30)}
    assert "limit of 20" in error("include: [0.yaml]", chain)


@pytest.mark.parametrize(
    ("include", "others", "said"),
    [
        ("doc/a.md", {"docs/a.md": CARD}, "Did you mean `docs/a.md`?"),
        ("docs/*.md", {"docs/README.md": "# Laws"}, "holds no law"),
        ("b.yaml", {"b.yaml": ""}, "is empty"),
        ("b.yaml", {"b.yaml": ONE_LAW}, "Duplicate id LAW-a: it is also at laws.yaml:1"),
        ("b.yaml", {"b.yaml": "laws: ["}, "not valid YAML"),
        ("../b.yaml", {}, "outside the root"),
    ],
)
def test_an_include_that_gives_no_sound_laws_is_refused(include, others, said):
    """Laws that were meant to be read are never passed over."""
    assert said in error(ONE_LAW + f"include: [{include}]", others)


def test_a_readme_may_lie_among_cards_and_a_template_can_be_excluded():
    others = {"d/a.md": CARD, "d/README.md": "# Laws", "d/new.md": "# LAW-xxx"}
    assert [law.id for law in load("include: [d, '!d/new.md']", others).laws] == ["LAW-card"]


def test_yaml_with_no_severity_adds_to_a_card():
    (law,) = load("include: [a.md]\nlaws: {law-card: {files: [a.py]}}", {"a.md": CARD}).laws
    assert (law.severity, law.owner, law.files[0].glob) == ("S0", "shop", "a.py")


def test_yaml_cannot_give_a_card_another_severity():
    text = "include: [a.md]\nlaws: {LAW-card: {severity: S3}}"
    assert "Duplicate id" in error(text, {"a.md": CARD})


def test_every_example_in_the_docs_is_read():
    examples = blocks("docs/manifest.md", "yaml", end=LAYOUTS)
    cards = blocks("docs/manifest.md", "markdown")
    others = {f"docs/laws/{n}.md": card for n, card in enumerate(cards)} | {PAY: PAY_LAW}
    assert examples
    assert all(load(example, others).laws for example in examples)
    assert all(load(card, path="card.md").laws for card in cards)


PIECES = [
    *("", "\n", "\n  ", ": ", "- ", "[", "]", "{", "}", ",", "'", '"', "&a ", "*a", "<<: ", "!"),
    *("? ", "|", "#", "## ", "`", "```", "**", "<!--", "：", "（", "\\", "\0", "../", "::", "~"),
    *("LAW-a", "S0", "---", "|-|-|", "Severity: ", "Test: ", "\u2028", "٣", '"\\ud800"', "\t"),
]


@st.composite
def damaged(draw, language):
    examples = blocks("docs/manifest.md", language)
    text = draw(st.sampled_from(examples))
    for _ in range(draw(st.integers(1, 5))):
        start = draw(st.integers(0, len(text)))
        piece = draw(st.sampled_from(PIECES) | st.text(max_size=3))
        text = text[:start] + piece + text[start + draw(st.integers(0, 12)) :]
    return text.encode()


@pytest.mark.slow
@settings(max_examples=150)
@given(
    st.tuples(st.just("laws.yaml"), damaged("yaml") | st.binary())
    | st.tuples(st.just("laws.md"), damaged("markdown"))
)
def test_any_input_gives_laws_or_errors_with_a_next_action(file):
    """A damaged manifest never ends in a traceback."""
    path, data = file
    try:
        is_answered = bool(load(data, {"docs/laws/a.md": CARD, PAY: PAY_LAW}, path).laws)
    except UnusableInput as refusal:
        is_answered = all(finding.next and finding.place for finding in refusal.findings)
    assert is_answered
