import re

import pytest

from tests.support.gate import case, judge

POLICY = "policy: {S0: {L3: required, L4: optional, coverage: 0}}\n"


def python_test(name, path, _):
    return f"def {name}():\n    assert f()\n", case(name, classname=path[:-3].replace("/", "."))


def script_test(call, path, _):
    title = re.search('"(.*)"', call)[1]
    return f'it("{title}", () => {{ expect(f()).toBe(1); }});\n', case(title, classname=path)


def go_test(name, path, comment):
    text = f"{comment}\nfunc {name}(t *testing.T) {{ f(t) }}\n"
    return text, case(name, classname="example.com/shop/" + path.rpartition("/")[0])


def java_test(name, path, _):
    classname = path.removeprefix("src/test/java/")[:-5].replace("/", ".")
    return "", case(name, classname=classname)


@pytest.mark.parametrize("law", ["LAW-stock-non-negative", "LAW-007", "LAW-http2-1.5-ok", "INV-Ab"])
@pytest.mark.parametrize(
    ("code", "write"),
    [
        ("src/stock.py", python_test),
        ("src/stock.ts", script_test),
        ("stock/stock.go", go_test),
        ("src/main/java/com/shop/Stock.java", java_test),
    ],
)
def test_following_the_next_action_closes_the_gap(project, code, write, law):
    """LAW-next-action: the name links, and the file gives the level."""
    project.write(code, "")
    project.write("go.mod", "module example.com/shop")
    laws = f"{POLICY}laws: {{{law}: {{severity: S0, files: [{code}]}}}}"
    cases, files = [case("test_other")], {}
    for _ in range(4):
        advice = judge(project, laws, *cases).findings("evidence-gap")[0]["next"]
        name, path, *comment = re.findall("`(.*?)`", advice)
        text, one = write(name, path, "".join(comment))
        files[path] = files.get(path, "package stock\n" * path.endswith(".go")) + text
        project.write(path, files[path])
        cases.append(one)
    verdict = judge(project, laws, *cases)
    assert (verdict.status, verdict.rules("warning")) == (0, set())


def test_the_advice_follows_where_the_project_keeps_its_tests(project):
    for path in ("stock.py", "test/fast/test_a.py", "test/api/test_b.py"):
        project.write(path)
    laws = POLICY + "levels: {L2: [test/api]}\nlaws: {LAW-a: {severity: S0, files: [stock.py]}}"
    files = [
        re.findall("`(.*?)`", one["next"])[1]
        for one in judge(project, laws).findings("evidence-gap")
    ]
    assert files == [f"test/{folder}/test_stock.py" for folder in ("fast", "fast", "api", "faults")]
