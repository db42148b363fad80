"""A copy of a real repository, with made-up laws, reports and changes."""

import json
import posixpath
import re
import shutil
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar
from xml.etree import ElementTree

from evidence_ladder.languages import language_of
from evidence_ladder.languages.go.naming import go_modules
from evidence_ladder.languages.kinds import Kind, kind_of
from evidence_ladder.languages.source import source_file
from evidence_ladder.linking.locate import naming_of
from evidence_ladder.model.source import ANY_TEXT
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.snapshot import Snapshot

_Item = TypeVar("_Item")
_LAWS = 50
_IDENTITY = ("-c", "user.name=bench", "-c", "user.email=bench@example.invalid")
_NUMBER_IN_CODE = re.compile(rb"""^[ \t]+\w[^\n"'`#/]*[ (][1-9](?=[,;)\n])""", re.MULTILINE)


class RealProject:
    """Each law has a file of code, and all the tests of the file that is named after it."""

    def __init__(self, original: Path, folder: Path) -> None:
        self.folder = folder
        _git(original, "clone", "--quiet", "--shared", "--no-checkout", ".", str(folder.absolute()))
        for path in _git(original, "ls-files", "-z").decode().split("\0"):
            if (original / path).is_file():
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(original / path, folder / path, follow_symlinks=False)
        self._snapshot = Snapshot(WorkTree(str(folder)))
        self._sources = [path for path in self._snapshot.paths if _is_parsed(path)]
        names = {
            path: self._test_names(path) for path in self._sources if kind_of(path) is Kind.TEST
        }
        self.tests = sum(map(len, names.values()))
        self._code = [path for path in self._sources if kind_of(path) is Kind.CODE]
        self.laws = _spread(list(_pairs(self._code, filter(names.get, names))), _LAWS)
        if not self.laws:
            raise SystemExit(f"{original} has no file of tests that is named after a file of code.")
        self._write_laws()
        _git(folder, "add", "--all", "--force")
        self._start = self._commit()
        (folder / ".git/info/exclude").write_text("/reports/\n")
        (folder / "reports").mkdir(exist_ok=True)
        self._write_junit(names)

    def make_usual_change(self) -> None:
        """Edit the code of two laws, and a test of the first."""
        laws = [law for law in self.laws if all(map(self._can_edit, law))]
        chosen = _spread(laws, 2)
        self._edit([*(code for code, _ in chosen), *(tests for _, tests in chosen[:1])])

    def make_sweep(self, files: int) -> None:
        """Edit many files of code and of tests, all over the repository."""
        self._edit([])
        self._edit(_spread(list(filter(self._can_edit, self._sources)), files))

    def make_reformatted(self, formatter: str) -> None:
        """Run a shell command over the sources, and report on them as they then are."""
        self._edit([])
        subprocess.run(formatter, shell=True, cwd=self.folder, check=False, capture_output=True)
        self._renew_reports()

    def make_changes_since(self, commit: str) -> None:
        """Make an earlier commit the base, with today's laws."""
        self._edit([])
        _git(self.folder, "read-tree", commit)
        _git(self.folder, "add", "--force", "laws.yaml")
        self._commit()
        _git(self.folder, "read-tree", self._start)

    def changed(self) -> list[str]:
        listing = _git(self.folder, "diff", "--name-only", "--no-renames", "-z", "HEAD")
        return list(filter(_is_parsed, listing.decode().split("\0")))

    def to_parse(self, changed: Sequence[str]) -> list[tuple[str, str]]:
        """List the laws' files and both versions of the changed ones, each after its grammar."""
        in_base = set(
            _git(self.folder, "ls-tree", "-rz", "--name-only", "HEAD").decode().split("\0")
        )
        paths = sorted({*changed, *(path for law in self.laws for path in law)})
        jobs = [(_grammar(path), path) for path in paths if (self.folder / path).exists()]
        for number, path in enumerate(sorted(in_base.intersection(changed))):
            copy = f"reports/base-{number}.txt"
            (self.folder / copy).write_bytes(_git(self.folder, "show", f"HEAD:{path}"))
            jobs.append((_grammar(path), copy))
        return jobs

    def _test_names(self, path: str) -> list[tuple[str, str]]:
        """Return the class and the name of each test of a file, as its runner would spell them."""
        names = []
        for test in self._snapshot.test_files.source(path).tests:
            if test.collected:
                steps = [step.replace(ANY_TEXT, "x") for step in test.steps]
                _, classname, name = naming_of(path).spell(path, steps)
                names.append((classname, name))
        return names

    def _write_laws(self) -> None:
        lines = ["reports: {junit: [reports/junit.xml], coverage: [reports/lcov.info]}", "laws:"]
        for number, (code, tests) in enumerate(self.laws):
            law = {"severity": "S1", "files": [code], "tests": [tests]}
            lines.append(f"  LAW-rule{number}: {json.dumps(law)}")
        (self.folder / "laws.yaml").write_text("\n".join(lines) + "\n")

    def _write_junit(self, names: dict[str, list[tuple[str, str]]]) -> None:
        modules = go_modules(self._snapshot.tree)
        suite = ElementTree.Element("testsuite")
        for path, tests in names.items():
            for classname, name in tests:
                if path.endswith(".go"):
                    home = max(filter(path.startswith, modules), key=len, default="")
                    inside = posixpath.dirname(path.removeprefix(home))
                    classname = posixpath.normpath(posixpath.join(modules.get(home, ""), inside))
                printable = "".join(filter(str.isprintable, name))
                ElementTree.SubElement(
                    suite, "testcase", classname=classname, name=printable or "x"
                )
        ElementTree.ElementTree(suite).write(self.folder / "reports/junit.xml", "utf-8")

    def _write_coverage(self) -> None:
        """Say that every indented line that starts with a word has run."""
        with (self.folder / "reports/lcov.info").open("w") as report:
            for path in self._code:
                report.write(f"SF:{path}\n")
                for number, line in enumerate((self.folder / path).read_bytes().splitlines(), 1):
                    if re.match(rb"\s+\w", line):
                        report.write(f"DA:{number},1\n")
                report.write("end_of_record\n")

    def _can_edit(self, path: str) -> bool:
        return bool(_NUMBER_IN_CODE.search((self.folder / path).read_bytes()))

    def _edit(self, paths: Iterable[str]) -> None:
        """Undo the last change. Then multiply a number by ten in each of these files."""
        _git(self.folder, "reset", "--quiet", "--hard", self._start)
        for path in set(paths):  # two laws may share a file
            data = (self.folder / path).read_bytes()
            numbers = list(_NUMBER_IN_CODE.finditer(data))
            end = numbers[len(numbers) // 2].end()
            (self.folder / path).write_bytes(data[:end] + b"0" + data[end:])
        self._renew_reports()

    def _renew_reports(self) -> None:
        """Act as if the tests had run again."""
        self._write_coverage()
        (self.folder / "reports/junit.xml").touch()

    def _commit(self) -> str:
        tree = _git(self.folder, "write-tree", "--missing-ok").decode().strip()
        commit = _git(self.folder, *_IDENTITY, "commit-tree", tree, "-m", "Base").decode().strip()
        _git(self.folder, "update-ref", "HEAD", commit)
        return commit


def _pairs(code: Sequence[str], tests: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Yield each file of tests after the nearest file of code that has its name."""
    by_stem: dict[tuple[str, str], list[str]] = {}
    for path in code:
        by_stem.setdefault(_stem(path), []).append(path)
    for path in tests:
        namesakes = by_stem.get(_stem(path), [])
        shared = {name: len(posixpath.commonpath([name, path])) for name in namesakes}
        if shared:
            yield max(shared, key=shared.__getitem__), path


def _stem(path: str) -> tuple[str, str]:
    language = language_of(path)
    return (language.name, language.stem(path)) if language else ("", path)


def _spread(items: Sequence[_Item], count: int) -> list[_Item]:
    """Pick so many items, at even distances."""
    count = min(count, len(items))
    return [items[index * len(items) // count] for index in range(count)]


def _is_parsed(path: str) -> bool:
    language = language_of(path)
    return language is not None and language.is_parsed


def _grammar(path: str) -> str:
    ending = path.rpartition(".")[2]
    if ending in ("ts", "mts", "cts"):
        return "tree_sitter_typescript.language_typescript"
    return source_file(path, b"").grammar.parsers[0]


def _git(folder: Path, *words: str) -> bytes:
    return subprocess.run(("git", *words), cwd=folder, check=True, stdout=subprocess.PIPE).stdout
