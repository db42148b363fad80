"""L4: a signal counts where production code can emit it."""

import json

import pytest

from tests.support.gate import judge

NAME = "law.stock.violated_total"
LABELLED = 'law.violation{lawId="LAW-a"}'
# For each language: a constant, and a function that uses it.
CONSTANTS = {
    "src/a.py": (f'BAD = "{NAME}"\n', "def f(m):\n    m.inc(BAD)\n"),
    "src/a.ts": (f'export const BAD = "{NAME}";\n', "const f = (m) => m.inc(BAD);\n"),
    "a.go": (f'package a\nconst Bad = "{NAME}"\n', "func F(m M) { m.Inc(Bad) }\n"),
    "src/main/java/A.java": (
        f'class A {{ static final String BAD = "{NAME}"; }}\n',
        "class B { void f(M m) { m.inc(A.BAD); } }\n",
    ),
    "src/a.rs": (f'pub const BAD: &str = "{NAME}";\n', "fn f() { counter!(BAD).increment(1); }\n"),
    "lib/a.rb": (f'BAD = "{NAME}".freeze\n', "def f(m)\n  m.increment(BAD)\nend\n"),
    "src/a.c": (f'#define BAD "{NAME}"\n', "void f(void) { inc(BAD); }\n"),
    "src/A.kt": (f'const val BAD: String = "{NAME}"\n', "fun f(m: M) = m.inc(BAD)\n"),
}


def stands(project, files, *signals, more=""):
    for path, text in files.items():
        project.write(path, text)
    law = f"severity: S1, telemetry: {json.dumps(signals or [NAME])}{more}"
    return judge(project, f"laws: {{LAW-a: {{{law}}}}}").stands("L4")


@pytest.mark.parametrize("path", CONSTANTS)
def test_a_constant_counts_once_something_uses_it(project, path):
    """A name that is only declared is never emitted."""
    constant, use = CONSTANTS[path]
    assert stands(project, {path: constant}) == "missing"
    assert stands(project, {path: constant + use}) == "met"


@pytest.mark.parametrize(
    ("user", "status"),
    [
        ("from names import BAD\ndef f(m):\n    m.inc(BAD)\n", "met"),
        ("import names\ndef f(m):\n    m.inc(names.BAD)  # é\n", "met"),
        ("from names import BAD as B\n'é'\ndef f(m):\n    m.inc(B)\n", "met"),
        ("from names import BAD\nC = Counter(BAD)\ndef f():\n    C.inc()\n", "met"),
        ("from names import BAD\nC = Counter(BAD)\n", "missing"),
        ("from names import BAD\n__all__ = ['BAD']\n", "missing"),
        ("from names import BAD\nALL = [BAD]\n", "missing"),
        ("def f():\n    pass  # m.inc(BAD)\n", "missing"),
        ("BAD = 'other'\ndef f(m):\n    m.inc(BAD)\n", "missing"),
    ],
)
def test_a_constant_is_followed_into_other_modules(project, user, status):
    assert stands(project, {"names.py": f'BAD = "{NAME}"', "app.py": user}) == status


@pytest.mark.parametrize("export", ['exports.BAD = "@";', 'module.exports = { BAD: "@" };'])
@pytest.mark.parametrize(("use", "status"), [("", "missing"), ("m.inc(BAD);", "met")])
def test_a_constant_is_followed_through_commonjs(project, export, use, status):
    user = f'const {{ BAD }} = require("./names");\n{use}'
    assert stands(project, {"names.js": export.replace("@", NAME), "app.js": user}) == status


def test_a_constant_that_only_a_test_uses_is_unused(project):
    files = {"names.py": f'BAD = "{NAME}"', "tests/test_a.py": "def test_a():\n    f(BAD)\n"}
    assert stands(project, files) == "missing"


@pytest.mark.parametrize(
    ("path", "code", "status"),
    [
        ("a.py", f'def f(m):\n    sent = m.inc("{NAME}")\n', "met"),
        ("a.py", f'def f(m):\n    planned = "{NAME}"\n', "missing"),
        ("a.py", f'@counted("{NAME}")\ndef f():\n    pass\n', "met"),
        ("a.py", f'G = gauge("{NAME}", lambda: 1)\n', "met"),
        ("a.py", f'def f(m):\n    m.inc("{NAME}")\n    = = broken\n', "met"),
        ("a.js", f'const BAD = "{NAME}";\nexport {{ BAD }};\n', "missing"),
        ("a.js", f'const NAMES = {{ bad: "{NAME}" }};\nm.inc(NAMES.bad);\n', "met"),
        ("A.java", f'class A {{ @Counted("{NAME}") void f() {{}} }}\n', "met"),
        ("src/a.rs", f'#[cfg(test)]\nmod t {{ fn f() {{ counter!("{NAME}"); }} }}\n', "missing"),
        ("a.js", f'const NAMES = {{ bad: "{NAME}" }};\nm.inc(NAMES.good);\n', "missing"),
        ("a.py", f'NAMES = {{"bad": "{NAME}"}}\nm.inc(NAMES["good"])\n', "missing"),
        ("a.py", f'NAMES = {{"bad": "{NAME}"}}\nm.inc(NAMES.get(kind))\n', "met"),
        ("a.js", f'export default {{ bad: "{NAME}" }};\n', "missing"),
        ("a.ts", f'export type Name = "{NAME}" | "other";\n', "missing"),
        ("A.java", f'enum A {{ BAD("{NAME}") }}\n', "missing"),
        ("A.java", f'enum A {{ BAD("{NAME}"); void f() {{ m.inc(BAD); }} }}\n', "met"),
        ("A.cs", f'const string Bad =\n    "{NAME}";\n', "missing"),
        (
            "a.go",
            f'//go:build ignore\n\npackage main\nfunc main() {{ inc("{NAME}") }}\n',
            "missing",
        ),
        ("examples/a.py", f'inc("{NAME}")\n', "missing"),
        ("scripts/a.sh", f'query "{NAME}"\n', "missing"),
        ("build/lib/a.py", f'inc("{NAME}")\n', "missing"),
    ],
)
def test_only_production_code_that_runs_emits(project, path, code, status):
    assert stands(project, {path: code}) == status


def test_a_script_counts_if_the_law_names_that_very_file(project):
    files = {"scripts/bill.py": f'inc("{NAME}")\n'}
    assert stands(project, files, more=", files: ['**/*.py']") == "missing"
    assert stands(project, files, more=", files: [scripts/bill.py]") == "met"


@pytest.mark.parametrize(
    ("path", "code", "status"),
    [
        ("a.js", 'm.inc(\n"law.violation",\n{ lawId: "LAW-a" });', "met"),
        ("a.js", 'm.inc("law.violation", { lawId: "LAW-ab" }); // LAW-a', "missing"),
        ("a.js", 'm.inc("law.violation", { lawId: id });\nlog("LAW-a");', "missing"),
        ("a.js", 'const ID = "LAW-a";\nm.inc("law.violation", { lawId: ID });', "met"),
        ("a.py", 'C = Counter("law_violation", ["lawId"])\nC.labels(lawId="LAW-a").inc()', "met"),
        ("a.py", 'C = Counter("law_violation", ["lawId"])\nC.labels("LAW-b").inc()', "missing"),
        ("a.py", 'C = Counter("law_violation", "such as LAW-a")\nC.labels(id).inc()', "missing"),
        ("a.php", '<?php\n$m->inc("law.violation",\n  ["lawId" => "LAW-a"]);', "met"),
        ("a.php", '<?php\n$m->inc("law.violation");\nlog("LAW-a");', "missing"),
    ],
)
def test_a_label_needs_its_value_in_the_call(project, path, code, status):
    assert stands(project, {path: code}, LABELLED) == status


@pytest.mark.parametrize(
    ("signals", "status"),
    [
        (["law.stock.*"], "met"),
        (["law.*.violated_total"], "met"),
        (["law.stock.(checked|violated)"], "met"),
        (["law.stock.(checked|seen)"], "missing"),
        (["law.price.*"], "missing"),
        (["law.stock.violated*violated"], "missing"),
        (["emit*"], "missing"),
        (["*"], "missing"),
        ([NAME, "law.stock.checked"], "missing"),
    ],
)
def test_a_pattern_takes_any_one_name_and_a_list_needs_all(project, signals, status):
    assert stands(project, {"a.py": f'emit("{NAME}")'}, *signals) == status


@pytest.mark.parametrize(("value", "status"), [("LAW-*", "met"), ("TERM-*", "missing")])
def test_a_labels_value_may_hold_a_star(project, value, status):
    code = {"a.py": 'inc("law.violation", lawId="LAW-a")'}
    assert stands(project, code, LABELLED.replace("LAW-a", value)) == status


def test_the_gap_names_only_the_signal_that_is_missing(project):
    project.write("a.py", f'emit("{NAME}")')
    laws = f"laws: {{LAW-a: {{severity: S0, telemetry: [{NAME}, law.stock.checked]}}}}"
    (gap,) = (one for one in judge(project, laws).json["findings"] if "L4" in one["message"])
    assert ("law.stock.checked" in gap["message"], NAME in gap["message"]) == (True, False)


OPTS = """package a
const ns = "law"
var bad = promauto.NewCounter(prometheus.CounterOpts{
    Namespace: ns,
    Subsystem: "stock",
    Name:      "violated_total",
    Help:      "Sales of more than is left",
})
func F() { bad.Inc() }
"""


@pytest.mark.parametrize(
    ("path", "code", "status"),
    [
        ("a.go", OPTS, "met"),
        ("a.go", OPTS.replace("bad.Inc()", ""), "missing"),
        ("a.go", OPTS.replace('"law"', '"shop"'), "missing"),
        ("a.go", OPTS.replace("Namespace: ns,", ""), "missing"),
        ("a.go", OPTS.replace('"violated', '"stock_violated'), "missing"),
        ("a.go", OPTS.replace('"stock"', '""').replace('"viol', '"stock_viol'), "met"),
        ("a.go", 'package a\nfunc F() { c(BuildFQName("law", "stock", "violated_total")) }', "met"),
        ("a.py", 'C = Counter("stock_violated", "…", namespace="law")\ndef f(): C.inc()', "met"),
        ("a.py", 'def f(): log("violated", "law", "stock", namespace=other)', "missing"),
        (
            "A.java",
            'class A { void f() { b.name("violated").subsystem("stock").namespace("law"); } }',
            "met",
        ),
    ],
)
def test_prometheus_joins_a_name_to_its_namespace_and_subsystem(project, path, code, status):
    assert stands(project, {path: code}) == status


def test_a_prefix_may_be_another_files_constant_unless_this_one_has_its_own(project):
    other = {"b.go": 'package a\nconst ns = "law"\n'}
    assert stands(project, {**other, "a.go": OPTS.replace('const ns = "law"', "")}) == "met"
    assert stands(project, {**other, "a.go": OPTS.replace('"law"', '"shop"')}) == "missing"


@pytest.mark.parametrize(
    "counter",
    [
        f'static BAD: LazyLock<Counter> = LazyLock::new(|| register_counter!("{NAME}").unwrap());',
        f'static BAD: Lazy<Counter> = Lazy::new(|| {{ let c = new("{NAME}"); c }});',
        f'lazy_static! {{ static ref OK: C = new("ok"); static ref BAD: C = new("{NAME}"); }}',
    ],
)
def test_a_lazy_counter_is_not_even_made_until_something_uses_it(project, counter):
    assert stands(project, {"src/a.rs": counter + "fn f() { OK.inc(); }"}) == "missing"
    assert stands(project, {"src/a.rs": counter + "fn f() { BAD.inc(); }"}) == "met"


@pytest.mark.parametrize(
    ("path", "code", "status"),
    [
        ("src/a.py", 'def f():\n    raise Short("%s")\n', "missing"),
        ("src/a.py", 'TEXT = "%s"\ndef f():\n    raise ValueError(TEXT)\n', "missing"),
        ("src/a.py", 'def f():\n    raise Short(emit("%s"))\n', "met"),
        ("src/a.ts", 'const f = () => { throw new Error("%s") }\n', "missing"),
        ("src/a.ts", 'const f = () => Promise.reject(new Error("%s"))\n', "missing"),
        ("src/a.ts", 'const f = () => log.error(new Error("%s"))\n', "met"),
        ("a.go", 'package a\nfunc F() error { return errors.New("%s") }\n', "missing"),
        ("a.go", 'package a\nfunc F() { slog.Error("%s") }\n', "met"),
        ("src/A.java", 'class A { void f() { throw new Short("%s"); } }\n', "missing"),
        ("src/a.rs", 'fn f() { panic!("%s"); }\n', "missing"),
        ("lib/a.rb", 'def f\n  raise Short, "%s"\nend\n', "missing"),
        ("src/A.kt", 'fun f() { throw Short("%s") }\n', "missing"),
    ],
)
def test_the_text_of_an_exception_is_no_signal(project, path, code, status):
    assert stands(project, {path: code % NAME}) == status
