from bench import replay
from tests.support.gate import case, junit

LAWS = """
reports: {junit: [reports/junit.xml]}
policy: {S1: {coverage: 0}}
rules: {untested-change: 'off'}
laws:
  LAW-stock: {severity: S1, files: [stock.py::reserve], tests: [test_stock.py]}
"""
TESTS = "def test_takes():\n    assert reserve(5, 2) == 3\n"


def test_the_replay_judges_each_change_keeps_fixes_and_undoes_a_commit(project, tmp_path, capsys):
    project.write("stock.py", "def reserve(stock, n):\n    left = stock - n\n    return left\n")
    project.write("test_stock.py", TESTS)
    project.write("junit.txt", junit(case("test_takes", classname="test_stock")))
    first = project.commit("Start")
    project.edit("stock.py", "stock - n", "max(stock - n, 0)")
    project.write("test_stock.py", TESTS + "    assert reserve(5, 6) == 0\n")
    fix = project.commit("Never go below zero")
    project.edit("stock.py", "reserve", "take")
    project.edit("test_stock.py", "reserve", "take")
    project.commit("Rename")
    project.write("README.md", "# Shop\n")
    last = project.commit("Document")
    keep = tmp_path / "keep"
    keep.mkdir()
    (keep / "laws.yaml").write_text(LAWS)
    words = [str(project.root), f"{first}..{last}", "--manifest", str(keep / "laws.yaml")]
    words += ["--test", "cp junit.txt reports/junit.xml", "--keep", str(keep)]

    replay.main(words)
    *rows, total = capsys.readouterr().out.splitlines()
    assert [row.split()[1] for row in rows] == ["quiet", "fixed", "quiet"]
    assert (total, len(list((keep / "reports").iterdir()))) == ("3 changes: 1 fixed, 2 quiet", 3)
    replay.main([*words, "--undo", fix])
    row = capsys.readouterr().out.splitlines()[0].split()
    assert (row[1], row[-1]) == ("red", "TEST-WEAKENED")
