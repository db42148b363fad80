import pytest

from evidence_ladder.manifest.nodes import SIZE_LIMIT
from tests.support.manifests import ONE_LAW, error, load

CLEAN = "# 在庫\nlaws:\n  LAW-a:\n    severity: S0\n    statement: |\n      在庫は\n      0以上\n"


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_a_file_as_people_save_it_gives_the_clean_result(encoding, newline):
    """Encodings and line endings change nothing."""
    assert load(CLEAN.replace("\n", newline).encode(encoding)) == load(CLEAN)


def test_a_legacy_encoding_is_named_and_never_guessed():
    assert "Save it as UTF-8" in error(CLEAN.encode("shift_jis"))


def test_a_yaml_directive_document_marks_and_json_are_fine():
    assert load(f"%YAML 1.2\n---\n{ONE_LAW}...\n").laws[0].id == "LAW-a"
    assert (
        load('{"laws":{"LAW-a":{"severity":1,"files":["a\\/b"]}}}').laws[0].files[0].glob == "a/b"
    )


def test_a_merge_fills_in_what_a_law_leaves_out():
    _, second = load("""
        laws:
          LAW-a: &shop {severity: S0, owner: shop}
          LAW-b: {severity: S2, <<: *shop}
    """).laws
    assert (second.severity, second.owner) == ("S2", "shop")


@pytest.mark.parametrize(
    ("text", "line", "said"),
    [
        ("laws:\n\tLAW-a: {}", 2, "spaces, not tabs"),
        ("laws:\n  LAW-a:\n    statement: 'open\n    severity: 1\n", 3, "quotes"),
        ("laws:\n  LAW-a:\n    statement: a: b\n", 3, "Quote text"),
        ("ignore:\n  - **/x.py", 2, '"**/x.py"'),
        ("ignore: [*py]", 1, 'quote it: "*py"'),
        ("ignore:\n  - !gen/x.py\n", 2, 'quote it: "!gen/x.py"'),
        ('ignore: ["src\\main"]', 1, "backslash"),
        ("laws:\n<<<<<<< HEAD\n  a: 1\n", 2, "merge conflict"),
        ("```yaml\nlaws: {}\n```", 1, "code fence"),
        ("laws:\u00a0\n  LAW-a: {}", 2, "line 1, replace U+00A0"),
        ("laws:\n  LAW-a：\n    severity: 1", 3, "line 2, replace U+FF1A"),
        ("a: 1\n---\nb: 2", 3, "second YAML document"),
        ("a: 1\nb: \x07", 2, "U+0007"),
        ("a: &self [*self]", 1, "alias"),
        ("a: !!python/object/apply:os.getpid []", 1, "tag"),
        ("a: {<<: 1}", 1, "is not a mapping"),
    ],
)
def test_bad_syntax_is_refused_at_its_line_with_the_likely_fix(text, line, said):
    found = error(text)
    assert found.startswith(f"laws.yaml:{line}: ")
    assert said in found


def test_a_manifest_over_the_size_limit_is_refused():
    assert "size limit of 10 MiB" in error(ONE_LAW.encode() + b"#" * SIZE_LIMIT)


@pytest.mark.parametrize("shape", ["[{0}, {0}, {0}, {0}]", "{{<<: [{0}, {0}, {0}, {0}]}}"])
def test_aliases_that_expand_past_the_size_limit_are_refused(shape):
    steps = [f"a{n}: &a{n} {shape.format(f'*a{n - 1}')}" for n in range(1, 40)]
    assert "expand past the size limit of 10 MiB" in error("\n".join(["a0: &a0 {k: v}", *steps]))


def test_deep_nesting_is_refused_before_it_can_exhaust_the_stack():
    assert "limit of 50 levels" in error("[" * 200_000)
