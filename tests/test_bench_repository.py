import json
import subprocess

from bench import repository
from bench.checks import PROGRAM
from bench.real_project import RealProject


def write_shop(project):
    for name in ("stock", "till", "cart"):
        project.write(f"{name}.py", "def twice(n):\n    return n * 2\n")
        test = f"from {name} import twice\n\ndef test_twice():\n    assert twice(2) == 4\n"
        project.write(f"tests/test_{name}.py", test)
    project.write("tests/test_other.py", "def test_a():\n    assert f()\n")
    return project.commit("Start")


def test_the_made_up_reports_link_the_real_tests_and_the_change_edits_three_files(
    project, tmp_path
):
    write_shop(project)
    copy = RealProject(project.root, tmp_path / "copy")
    copy.make_usual_change()
    words = (PROGRAM, "check", "--base", "HEAD", "--format", "json")
    verdict = json.loads(subprocess.run(words, cwd=copy.folder, capture_output=True).stdout)

    assert verdict["tests"]["total"] == 4
    assert [law["evidence"]["L1"]["status"] for law in verdict["laws"]] == ["met"] * 3
    assert copy.changed() == ["cart.py", "stock.py", "tests/test_cart.py"]
    assert len(copy.to_parse(copy.changed())) == 6 + 3
    assert not (project.root / "laws.yaml").exists()


def test_it_prints_the_time_and_the_memory_of_each_change(project, capsys):
    first = write_shop(project)
    project.edit("till.py", "n * 2", "n + n")
    project.commit("Add")

    formatter = "echo >> cart.py"
    repository.main(
        [str(project.root), "--rounds", "1", "--since", first, "--formatter", formatter]
    )

    rows = capsys.readouterr().out.splitlines()[4:]
    assert [row.split(", against")[0] for row in rows[::2]] == [
        "| a usual change, 3 files",
        "| a formatter's sweep, 1 files",
        "| a sweep of edits, 5 files",
        f"| all since {first}, 1 files",
    ]
    assert all("MiB" in row for row in rows[1::2])
