"""The files of the Law/Term method: YAML cards, grounding maps, link maps and their tables."""

from itertools import permutations

import pytest

from tests.support.docs import LAYOUTS, blocks
from tests.support.manifests import error, load

CARD = "id: LAW-a\nscope: S0\ncategory: Pre\nstatement: Never twice\nrules: []\nterms: [a]\n"
CODE = dict.fromkeys(["src/a.py", "src/loans/b.py", "tests/test_a.py", "docs/a.txt"], "")
CODE["src/loans/(desk)/c.ts"] = ""


def included(*texts, ending="yaml"):
    files = {f"d/{number}.{ending}": text for number, text in enumerate(texts)}
    return load("include: d/*", files | CODE)


def selectors(law):
    return {(test.text, test.level) for test in law.tests}


def test_a_card_is_a_law_or_a_term():
    term = "id: TERM-b\ndefinition: A book\ncategory: Entity\nobservation: [A row, {log: b.lent}]"
    law, term = included(CARD, term + "\nboundary: {min: 1}").laws
    assert (law.id, law.severity, law.statement, law.type) == ("LAW-a", "S0", "Never twice", None)
    assert (term.severity, term.statement, term.type) == ("S1", "A book", "Entity")
    assert term.observation == ("A row", "b.lent")


def test_all_that_the_files_say_of_an_id_is_one_law_in_any_order():
    by_id = """
        laws:
          LAW-a:
            severity: S0
            evidence_level: L4
            verification: {unit: [test_one], integration: tests/test_a.py, manual: [x]}
            observation: {telemetry: ['broken{law="a", kind="b"}'], alert: [pager]}
        terms:
          TERM-b: {severity: S2, evidence_level: L1}
    """
    listed = """
        laws:
          - law: LAW-a
            evidence:
              - {level: L0, verification: mypy}
              - {level: L3, verification: "tests/test_a.py::test_down", coverage: 100%}
              - {level: L4, metric: "a.(b|c), a.d", observation: src/a.py}
    """
    links = "links: [{law: LAW-a, term: TERM-b, relation: counts}]"
    linked = """
        laws: {LAW-a: {terms: [TERM-c], grounding: {tests: [test_own], runtime: [guard]}}}
        terms: {TERM-d: {laws: [LAW-a], boundaries: {input: Form}}}
    """
    for files in permutations([CARD, by_id, listed, links, linked]):
        laws = {law.id: law for law in included(*files, "id: TERM-b", "id: TERM-d").laws}
        law = laws["LAW-a"]
        assert {id: one.severity for id, one in laws.items()} == {
            "LAW-a": "S0",
            "TERM-b": "S2",
            "TERM-d": "S1",
        }
        assert (law.statement, law.files) == ("Never twice", ())
        assert set(law.terms) == {"TERM-b", "TERM-c", "TERM-d"}
        assert set(law.signals) == {'broken{law="a", kind="b"}', "a.(b|c)", "a.d"}
        assert selectors(law) == {
            *(("*::test_one", "L1"), ("tests/test_a.py", "L2"), ("*::test_own", None)),
            ("tests/test_a.py::test_down", "L3"),
        }


def test_a_map_adds_to_a_manifests_law_and_paths_are_from_the_including_manifest():
    files = {
        "pay/laws.yaml": "include: d/m.yaml\nlaws: {LAW-a: {severity: S1, telemetry: a.b}}",
        "pay/d/m.yaml": "laws: {LAW-a: {grounding: {tests: t/a.py, telemetry: a.c}, files: a.py}}",
    }
    (law,) = load("include: pay/laws.yaml", files).laws
    assert (law.signals, str(law.files[0]), law.tests[0].folder) == (
        ("a.b", "a.c"),
        "pay/a.py",
        "pay",
    )


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (
            "laws: [{law: LAW-a, severity: S1}]",
            "d/1.yaml:1: LAW-a is S1 here, but S0 at d/0.yaml:1",
        ),
        ("id: LAW-b\nscope: S1\nseverity: S2", "LAW-b is S2 here, but S1"),
        ("id: LAW-b\nscope: checkout", "LAW-b has no severity"),
        ("id: LAW b\nscope: S0", "`LAW b` is not an id"),
        ("laws: [{law: LAW-a}, {id: LAW-b, severity: S0}]", "has no `law`"),
        ("laws: [{law: LAW-a, evidence: [{level: L9, verification: a}]}]", "cannot be `L9`"),
        ("laws: {LAW-b: {severity: High, verification: {}}}", "Did you mean `S1`?"),
        ("links: [{law: LAW-a}]", "needs a `law` and a `term`"),
        (
            "laws: {LAW-b: {severity: S1, verification: {}}}\nlegacy: d",
            "Unknown key `verification`",
        ),
        ("terms: {TERM-b: {observation: A row, tpye: Entity}}", "Unknown key `tpye`"),
    ],
)
def test_what_cannot_be_read_is_an_error(text, said):
    assert said in error("include: d/*", {"d/0.yaml": CARD, "d/1.yaml": text})


def test_a_law_that_only_a_map_names_is_a_warning_at_the_maps_line(project):
    project.write("laws.yaml", "include: [card.yaml, map.yaml]")
    project.write("card.yaml", "id: LAW-loan-limit\nseverity: S3")
    project.write("map.yaml", "laws:\n  - law: LAW-loan-limit\n  - law: LAW-loan-limt\n")
    project.write("junit.xml", '<testsuite><testcase name="a"/></testsuite>')
    for command in (["validate"], ["check", "--junit", "junit.xml"]):
        ran = project.cli(*command, "--format", "json")
        (found,) = ran.json["findings"]
        assert (ran.status, found["rule"], found["file"], found["line"]) == (
            0,
            "unread-law",
            "map.yaml",
            3,
        )
        assert "Did you mean LAW-loan-limit?" in found["next"]


def test_a_link_map_may_hold_nothing_but_terms():
    links = "laws: {LAW-a: {terms: [TERM-%s]}, LAW-b: {terms: [TERM-b]}}"
    files = {"d/0.yaml": links % "b", "d/1.yaml": links % "c", "d/2.yaml": "laws: []"}
    manifest = load("include: d/*\nlaws: {LAW-a: {severity: S1}}", files)
    assert [set(law.terms) for law in manifest.laws] == [{"TERM-b", "TERM-c"}]
    assert [str(one.place) for one in manifest.unread] == ["d/0.yaml:1"]


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("id: TERM-b\nseverty: S0", "severity"),
        ("laws:\n  LAW-a: {fils: [src/a.py], verification: {}}", "files"),
        ("laws:\n  LAW-a: {verification: {units: [test_a]}}", "unit"),
        ("laws:\n  - {law: LAW-a, evidence: [{level: L4, metrics: [a_b]}]}", "metric"),
    ],
)
def test_a_key_that_looks_misspelt_is_a_warning(text, meant):
    (warning,) = included(CARD, text).unread
    assert (str(warning.place), warning.next) == ("d/1.yaml:2", f"Did you mean `{meant}`?")


def test_a_cards_prose_may_have_any_shape_and_its_severity_a_remark():
    (law,) = included("id: LAW-a\nscope: S0 - critical\nstatement: {en: Never, why: [twice]}").laws
    assert (law.severity, law.statement) == ("S0", "Never twice")


@pytest.mark.parametrize(
    ("cell", "names"),
    [
        ("a.b / c.d", ("a.b", "c.d")),
        ("a.b and c.d, e_f g_h", ("a.b", "c.d", "e_f", "g_h")),
        ("loansRefused", ("loansRefused",)),
        ("see a.b for more", ()),
        ("OpenTelemetry, gRPC", ()),
    ],
)
def test_each_name_in_a_cell_is_read(cell, names):
    card = f"## LAW-a\n- Severity: S1\n\n| Law ID | Telemetry |\n|-|-|\n| LAW-a | {cell} |"
    assert included(card, ending="md").laws[0].signals == names


def test_the_tables_give_tests_telemetry_and_terms():
    tables = r"""
        | Law ID | Type | Test | Runtime Check | Telemetry | Notes |
        |---|---|---|---|---|---|
        | LAW-a | Pre | test_a, `test_b` | guard_a | law.a.(kept\|broken), law.b.* | test_c |
        | LAW-a | Pre | - | - | - | - |

        | ID | Meaning | Context | Type | Owner | Status |
        |---|---|---|---|---|---|
        | TERM-b | A book | Desk | S0 | library | Active |
        | TERM-c | A card | Desk | Entity | - | Draft |

        ## LAW-a
        - Severity: S2
        - Telemetry: `a.refused{reason="full"}` (a counter)
    """
    book, card, law = included(tables, ending="md").laws
    assert (book.severity, book.statement, book.owner, book.type) == (
        "S0",
        "A book",
        "library",
        None,
    )
    assert (card.severity, card.type) == ("S1", "Entity")
    assert selectors(law) == {("*::test_a", None), ("*::test_b", None)}
    assert law.signals == ('a.refused{reason="full"}', "law.a.(kept|broken)", "law.b.*")


@pytest.mark.parametrize(
    ("fields", "files"),
    [
        ("- Scope: src/loans/", ["src/loans"]),
        ("- Scope: `src/loans/(desk)/c.ts` (the page)", ["src/loans/(desk)/c.ts"]),
        ("- Scope: src/loans/*.{py,ts}, src/a.pyの予約", ["src/loans/*.{py,ts}", "src/a.py"]),
        ("- 適用範囲：`src/a.py`（予約）、**src/loans/**", ["src/a.py", "src/loans"]),
        ("### Scope\n- File: src/a.py#L3\n- Module: [src/loans](x)", ["src/a.py", "src/loans"]),
        (
            "- Scope: checkout\n### Source（発見元）\n- ファイル: src/a.py:12\n- 行: 12",
            ["src/a.py"],
        ),
        ("- Scope: src/loans\n- Source:\n  - File: src/a.py", ["src/loans"]),
        ("- Source: src/a.py:12-20", ["src/a.py"]),
        ("- Scope: src/loans\n- Files: src/gone.py", ["src/gone.py"]),
        ("- Scope: loans.checkout, GET src/loans, tests/test_a.py, docs/, src/gone.py, src, /", []),
    ],
)
def test_a_cards_code_is_the_production_code_in_its_scope_or_source(fields, files):
    (law,) = included(f"## LAW-a\n- Severity: S1\n{fields}", ending="md").laws
    assert list(map(str, law.files)) == files


def test_a_yaml_cards_scope_may_be_its_code():
    (law,) = included("id: LAW-a\nseverity: S1\nscope: [src/loans/, POST /loans]").laws
    assert list(map(str, law.files)) == ["src/loans"]


def test_the_examples_in_the_docs_are_read_together():
    page = "docs/manifest.md"
    files = {
        f"d/{number}.{ending}": text
        for language, ending in (("yaml", "yaml"), ("markdown", "md"))
        for number, text in enumerate(blocks(page, language, LAYOUTS))
    }
    manifest = load("include: d/*", files)
    assert manifest.unread == ()
    assert {"LAW-loan-limit": "S1", "TERM-loan": "S1"}.items() <= {
        law.id: law.severity for law in manifest.laws
    }.items()
