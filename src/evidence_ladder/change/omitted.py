"""The files that a project's coverage settings leave out, such as migrations."""

import fnmatch
import posixpath
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property

from evidence_ladder.change.support import text_of
from evidence_ladder.model.tree import Tree
from evidence_ladder.repo import globs

_Matches = Callable[[str], object]  # takes a path from the folder of the settings

_OF_COVERAGE_PY = re.compile(r"\.coveragerc(?:\.toml)?|pyproject\.toml|setup\.cfg|tox\.ini")
_OF_JAVASCRIPT = re.compile(
    r"package\.json|(?:jest|vitest|vite|nyc)\.config\.\w+|\.(?:nyc|c8)rc(?:\.json)?"
)
_OF_SIMPLECOV = re.compile(r"\.simplecov|(?:spec|test|rails)_helper\.rb")
_LIST = r"""["']?\s*:\s*\[((?:[^\]"']|"[^"]*"|'[^']*')*)\]"""
_STRING = re.compile(r'"([^"]+)"|\'([^\']+)\'')
_JACOCO = re.compile(r"jacoco-maven-plugin.*?</plugin>", re.DOTALL)


class Omissions:
    """Reads the settings of coverage.py, Jest, Vitest, nyc, c8, SimpleCov and JaCoCo."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._read: dict[str, list[_Matches]] = {}

    def include(self, path: str) -> bool:
        for settings, folder in self._settings:
            if path.startswith(folder):
                if settings not in self._read:
                    self._read[settings] = list(_matchers(settings, text_of(self._tree, settings)))
                if any(matches(path.removeprefix(folder)) for matches in self._read[settings]):
                    return True
        return False

    @cached_property
    def _settings(self) -> list[tuple[str, str]]:
        """List each file of settings, with the folder that it applies to."""
        found = []
        for path in self._tree.paths:
            name = posixpath.basename(path)
            if _OF_SIMPLECOV.fullmatch(name):
                found.append((path, re.sub(r"(?:(?:spec|test)/)?[^/]*$", "", path, count=1)))
            elif (
                _OF_COVERAGE_PY.fullmatch(name)
                or _OF_JAVASCRIPT.fullmatch(name)
                or name == "pom.xml"
            ):
                found.append((path, path.removesuffix(name)))
        return found


def coverage_py_values(path: str, text: str, section: str, key: str) -> list[str]:
    """Read one list from coverage.py's settings. A file that it would refuse has none."""
    import configparser  # most changes need neither
    import tomllib

    with suppress(ValueError, AttributeError, TypeError, RecursionError, configparser.Error):
        if path.endswith(".toml"):
            document = tomllib.loads(text)
            values = document.get("tool", {}).get("coverage", document).get(section, {})
            return [str(value) for value in values.get(key, ())]
        config = configparser.RawConfigParser(strict=False)
        config.read_string(text)
        lists = (config.get(name, key, fallback="") for name in (section, f"coverage:{section}"))
        return [line.strip() for lines in lists for line in lines.split("\n") if line.strip()]
    return []


def _matchers(path: str, text: str) -> Iterator[_Matches]:
    name = posixpath.basename(path)
    if _OF_COVERAGE_PY.fullmatch(name):
        values = [
            v for part in ("run", "report") for v in coverage_py_values(path, text, part, "omit")
        ]
        for pattern in filter(None, map(str.strip, ",".join(values).split(","))):
            yield _shell_pattern(pattern, ".py")
    elif _OF_JAVASCRIPT.fullmatch(name):
        yield from _of_javascript(name, text)
    elif name == "pom.xml":
        for pattern in re.findall(r"<exclude>([^<]+)</exclude>", "".join(_JACOCO.findall(text))):
            yield _shell_pattern(
                f"*/{pattern.strip().removeprefix('**/').removesuffix('.class')}*", ".java"
            )
    else:
        for part in re.findall(r"^\s*(?:SimpleCov\.)?add_filter\W+([\w/.]+)", text, re.MULTILINE):
            yield _shell_pattern(f"*/{part.strip('/')}*", ".rb")


def _of_javascript(name: str, text: str) -> Iterator[_Matches]:
    for pattern in _listed("coveragePathIgnorePatterns", text):
        with suppress(re.error):
            regex = re.compile(pattern.replace("\\\\", "\\").replace("<rootDir>", "^"))
            yield lambda path, regex=regex: regex.search(f"/{path}")  # type: ignore[misc]
    excluded = [p[1:] for p in _listed("collectCoverageFrom", text) if p.startswith("!")]
    is_all_coverage = name.startswith((".", "nyc"))
    block = (
        "" if is_all_coverage else r"""\b(?:coverage|nyc|c8)["']?\s*:\s*\{(?:[^{}]|\{[^{}]*\})*?"""
    )
    excluded += _listed(rf"{block}\bexclude", text)
    patterns = [pattern.removeprefix("<rootDir>/").removeprefix("./") for pattern in excluded]
    yield lambda path: globs.matches_any(patterns, path)


def _listed(key: str, text: str) -> list[str]:
    """Find the strings of each list under a key, in JSON or in JavaScript."""
    lists = " ".join(re.findall(key + _LIST, text))
    return [double or single for double, single in _STRING.findall(lists)]


def _shell_pattern(pattern: str, ending: str) -> _Matches:
    """Here `*` matches slashes too, and a pattern with no slash matches in any folder."""
    pattern = pattern.removeprefix("./")
    whole = (
        pattern if pattern.startswith("*") else f"/{pattern}" if "/" in pattern else f"*/{pattern}"
    )
    return lambda path: path.endswith(ending) and fnmatch.fnmatchcase(f"/{path}", whole)
