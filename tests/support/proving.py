"""A project with one small law, and a reader of what `prove` says of it."""

from textwrap import dedent

LAWS = "laws: {LAW-adult: {severity: S3, files: ['src/club/door.py::admits']}}\n"
DOOR = "def admits(age):\n    return age >= 18\n"
FIRM = """
def test_law_adult_starts_at_18():
    assert (admits(17), admits(18)) == (False, True)
"""
WEAK = """
def test_law_adult_answers():
    assert admits(30) is not None
"""


def club(project, tests=FIRM, *, pythonpath=True):
    """It has no `suites` and no report."""
    project.write("laws.yaml", LAWS)
    project.write(
        "pytest.ini", "[pytest]\nfilterwarnings = error\n" + "pythonpath = src\n" * pythonpath
    )
    project.write("src/club/__init__.py")
    project.write("src/club/door.py", DOOR)
    write_tests(project, tests)
    return project


def write_tests(project, tests):
    project.write("tests/test_door.py", "from club.door import admits\n" + dedent(tests))


class Proved:
    """What `prove --format json` said. Where no law is named, the first is meant."""

    def __init__(self, ran):
        self.status, self.json, self.err = ran.status, ran.json, ran.err
        self.findings = self.json["findings"]
        assert all(finding["message"] and finding["next"] for finding in self.findings)
        assert "itself failed" not in ran.err

    def law(self, law=None):
        assert "laws" in self.json, self.err
        return next(one for one in self.json["laws"] if law in (None, one["id"]))

    def says(self, law=None):
        return f"{self.law(law)['status']}: {self.law(law)['summary']}"

    @property
    def not_checked(self):
        return " ".join(incomplete["reason"] for incomplete in self.json["not_checked"])


def prove(project, *words):
    return Proved(project.cli("prove", *words, "--format", "json"))


def snapshot(folder):
    """Every file's content and time, but for those that `prove` leaves."""
    return {
        path: (path.read_bytes(), path.stat().st_mtime_ns)
        for path in folder.rglob("*")
        if path.is_file() and ".evidence-ladder" not in path.parts
    }
