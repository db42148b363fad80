from tests.support.manifests import ONE_LAW

FAULTY = "laws:\n  LAW-a: {severity: S5}\n  LAW-b: {severity: S1, ownr: me}\n"


def warnings(project):
    ran = project.cli("validate", "--format", "json")
    assert ran.status == 0
    assert {finding["level"] for finding in ran.json["findings"]} <= {"warning"}
    return [f"{f['rule']} {f['line']}: {f['message']} {f['next']}" for f in ran.json["findings"]]


def test_a_sound_manifest_is_valid_without_any_report(project):
    project.write("laws.yaml", ONE_LAW + "reports: {junit: [none.xml]}")
    assert project.cli("validate") == (0, "laws.yaml is valid: 1 law in 1 file.\n", "")


def test_json_lists_the_files_and_the_laws_that_were_read(project):
    card = project.write("shop/docs/a.md", "# LAW-a\n- Severity: S0")
    ran = project.cli("validate", "--root", "shop", "--manifest", card, "--format", "json")
    laws = [{"id": "LAW-a", "severity": "S0"}]
    assert ran.json == {"error": None, "findings": [], "files": ["docs/a.md"], "laws": laws}


def test_every_fault_is_shown_with_its_line_and_its_fix(project):
    """A bad manifest is exit 2, and says how to mend it."""
    project.write("laws.yaml", FAULTY)
    ran = project.cli("validate", "--format", "json")
    assert ran.status == 2
    assert [finding["line"] for finding in ran.json["findings"]] == [2, 3]
    assert "laws.yaml:3" in ran.err
    assert "Next: Did you mean `owner`?" in ran.err


def test_a_key_cannot_forge_a_workflow_command(project):
    """What a manifest holds is inert in the log."""
    project.write("laws.yaml", ONE_LAW + '"x\\n::error::forged\\e[2J": 1')
    ran = project.cli("validate")
    assert r"`x\n::error::forged\x1b[2J`" in ran.err


def test_a_files_entry_that_matches_nothing_is_a_warning(project):
    project.write("src/stock.py", "def reserve(): ...")
    files = "[src, src/stok.py, src/stock.py::reserv, '!x']"
    project.write("laws.yaml", f"laws: {{LAW-a: {{severity: 1, files: {files}}}}}")
    path, symbol = warnings(project)
    assert path.startswith("stale-files 1: LAW-a lists `src/stok.py`")
    assert path.endswith("Did you mean `src/stock.py`?")
    assert symbol.endswith("Did you mean `src/stock.py::reserve`?")
    assert project.cli("validate").out.endswith("1 law in 1 file, 2 warnings.\n")


def test_an_undefined_term_is_a_warning(project):
    project.write(
        "laws.yaml", "laws: {LAW-a: {severity: 1, terms: TERM-crt}}\nterms: {TERM-cart: }"
    )
    (warning,) = warnings(project)
    assert "Did you mean `TERM-cart`?" in warning


def test_an_expired_waiver_is_a_warning(project):
    waivers = [f"{{evidence: L1, reason: r, owner: o, until: {y}-01-31}}" for y in (2020, 2999)]
    project.write("laws.yaml", f"laws: {{LAW-a: {{severity: 1, waivers: [{', '.join(waivers)}]}}}}")
    (warning,) = warnings(project)
    assert "expired on 2020-01-31" in warning


def test_an_included_policy_that_asks_less_than_the_root_is_a_warning(project):
    project.write("laws.yaml", "include: [pay/laws.yaml]")
    policy = "policy: {S1: {L1: optional, L2: required, coverage: 5}}"
    project.write("pay/laws.yaml", ONE_LAW + policy)
    (warning,) = warnings(project)
    assert warning.startswith("gate-weakened")
    assert ": L1 from required to optional, coverage from 80% to 5%." in warning
