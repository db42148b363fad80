"""The changed files that tests rely on: helpers, data, and the settings of their runners."""

import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from evidence_ladder.change.sequences import hunks
from evidence_ladder.change.test_paths import has_a_test_name, is_test_code
from evidence_ladder.change.versions import digest_of
from evidence_ladder.languages.kinds import ending, is_among_tests, serves_tests
from evidence_ladder.languages.production import is_production
from evidence_ladder.model.change import Change
from evidence_ladder.model.source import SIZE_LIMIT
from evidence_ladder.model.test_changes import SupportEdit, SupportKind
from evidence_ladder.model.text import text_or_nothing
from evidence_ladder.model.tree import Tree

RUNNER_SETTINGS = re.compile(
    r"(?:^|/)(?:\.?pytest\.(?:ini|toml)|\.rspec(?:-local)?|nextest\.toml|phpunit\.xml[^/]*|testng\.xml"
    r"|junit-platform\.properties|\.mocharc[^/]*|[^/]*\.runsettings"
    r"|\.mvn/(?:maven|jvm)\.config|\.cargo/config\.toml|babel\.config\.\w+|\.babelrc[^/]*"
    r"|(?:jest|vitest|playwright|karma|ava)[^/]*\.(?:config|conf|workspace)\.[^/]+)$"
)
# Files of which only a part is about tests.
_SHARED_SETTINGS = re.compile(
    r"(?:^|/)(?:pyproject\.toml|setup\.cfg|tox\.ini|package\.json|pom\.xml|Cargo\.toml"
    r"|vite\.config\.\w+|[^/]*\.(?:asd|gradle|gradle\.kts))$"
)
_COMMANDS = re.compile(
    r"^\.(?:github|gitea|forgejo|circleci|ci)/|(?:^|/)(?:Makefile|[Jj]ustfile|Rakefile|noxfile\.py"
    r"|Taskfile\.ya?ml|\.gitlab-ci\.yml|[^/]*\.sh)$"
)
_RUNNER_IMPORT = re.compile(
    r"""^(?:(?:import|from) _?pytest\b|(?:import |\t)"testing"$|import .*['"]vitest['"])""", re.M
)
_ABOUT_TESTS = re.compile(r"(?i:(?<!la)test|jest|mocha|surefire|failsafe|rspec)")
_NOT_OF_A_RUNNER = re.compile(r"(?i:dependenc|requires|coverage|ruff|mypy|pyright|lint|flake8)")
_RUNS_TESTS = re.compile(
    r"(?:^|[\s\"'=/])(?:pytest|vitest(?! bench)|jest|mocha|gotestsum|go test|mvnw?|gradlew?"
    r"|nextest|rspec|cargo test|phpunit|dotnet test|node --test|tox"
    r"|(?:npm|pnpm|yarn|make)(?: run)? test\S*)"
    r"(?:\s|$|[\"'](?!:))|PYTEST_ADDOPTS|PYTHONOPTIMIZE|GOFLAGS|SPEC_OPTS"
)
_SELECTS = re.compile(
    r"(?i:collect(?!_?coverage)|select|ignore|skip|exclu|inclu|filter|grep|pattern|focus|addopts"
    r"|test_?(?:match|regex|paths|dir|main|suite)|python_(?:files|functions|classes)|norecursedirs"
    r"|\b(?:groups|tags?|roots|projects|runtest|autotests)\b)|\s-(?:k|m|t|run|short)\b"
)
PICKS_TESTS = re.compile(
    r"pytest_(?:collect|pycollect|ignore_collect|runtest|configure|generate_tests|cmdline)"
    r"|collect_ignore|TestMain\(|filter_run|filter_when|exclude_pattern|ExecutionCondition"
    r"|PostDiscoveryFilter"
)
_LOADED_FOR_ALL_TESTS = re.compile(
    r"(?:^|/)(?:conftest\.py|(?:spec|rails|test)_helper\.rb|[^/]*(?i:setup)[^/]*\.[cm]?[jt]s)$"
    r"|(?:^|/)spec/support/"
)
_NO_PROJECT_FOLDER = re.compile(r"(?:^|/)(?:\.\w+|src|config|scripts?|ci|support)(?:/|$)")
_PROSE = frozenset({"md", "mdx", "rst", "adoc"})
# Snapshots, and the values that a framework gives the code only under test.
_ONLY_FOR_TESTS = re.compile(
    r"\.(?:snap|ambr|golden)$|(?:^|/)(?:\.env\.test[^/]*|config/test\.\w+|application-test\.\w+)$"
)
_QUOTED_NAME = re.compile(r"""(?<=["'`/])[\w.@+-]+(?=["'`/])""")
_ANY_STEM = re.compile(r"|\*+|%[sv]|\{\}|\0")
_LARGE_FILE_POINTER = "version https://git-lfs."
_WORD = re.compile(r"\w+|[^\w\s,]")
_FEW_NAMES = 20  # for which a plain search of a file is quicker than listing its names
_CONTEXT_LINES = 200  # above an edit, in which its headings are looked for


class EditedLine(NamedTuple):
    """A line that a change adds to a file of settings or takes from it."""

    text: str
    context: str  # the lines that it stands under: its section, its key, its function
    is_new: bool


def support_files(change: Change, tree: Tree) -> dict[str, SupportKind]:
    """Sort the differing files that belong to the tests, but for the files of tests themselves."""
    edited = [path for path, file in change.files.items() if not file.same_code]
    found, undecided = {}, []
    for path in sorted({*edited, *change.deleted, *change.renamed, *change.renamed.values()}):
        if _is_runner_settings(path, change, tree):
            found[path] = SupportKind.SETTINGS
        elif is_helper(path) or _imports_a_runner(path, change):
            found[path] = SupportKind.HELPER
    for path in change.other_files:
        if _is_runner_settings(path, change, tree):
            found[path] = SupportKind.SETTINGS
        elif is_among_tests(path) or _ONLY_FOR_TESTS.search(path):
            found[path] = SupportKind.DATA
        elif not _is_about_the_build(path, change):
            undecided.append(path)
    found |= dict.fromkeys(_named_by_tests_alone(undecided, tree), SupportKind.DATA)
    return found


def is_helper(path: str) -> bool:
    return is_test_code(path) and not has_a_test_name(path)


def _imports_a_runner(path: str, change: Change) -> bool:
    """Return True for a helper that is kept among the code, unless the product is such a helper."""
    base = change.base_tree
    if is_test_code(path) or not _RUNNER_IMPORT.search(text_of(base, path)):
        return False
    laws_code = (file for code in change.guarded_code.values() for file in code.files)
    return not any(_RUNNER_IMPORT.search(text_of(base, file)) for file in laws_code)


def file_edit(path: str, kind: SupportKind, change: Change, tree: Tree) -> SupportEdit:
    """Describe the edit of a whole file, less white space and what no runner reads."""
    if not tree.has(path):
        return SupportEdit(path, "", "", kind)
    if _SHARED_SETTINGS.search(path) or _COMMANDS.search(path):
        words = " ".join(line.text for line in _runner_lines(path, change, tree)).split()
    else:
        words = text_of(tree, path).split()
    return SupportEdit(path, "", digest_of(words), kind)


def selecting_edits(change: Change, tree: Tree) -> dict[str, str]:
    """Find the edits of hooks, settings and commands that may keep a test from running.

    Gives the edited lines of each such file, with the lines that they stand under.
    """
    found = {}
    for path, lines in edits_of_runners(change, tree):
        if edited := [line for line in lines if _may_select(path, line)]:
            found[path] = "\n".join(f"{line.context} {line.text}" for line in edited)
    return found


def edits_of_runners(change: Change, tree: Tree) -> Iterator[tuple[str, list[EditedLine]]]:
    """Yield the edited lines of each file of settings, hooks or commands that a runner obeys."""
    for path in sorted({*change.other_files, *change.deleted, *change.files}):
        if RUNNER_SETTINGS.search(path):
            yield path, edited_lines(path, change, tree)
        elif is_test_code(path):
            if _LOADED_FOR_ALL_TESTS.search(path) or PICKS_TESTS.search(text_of(tree, path)):
                yield path, edited_lines(path, change, tree)
        elif _SHARED_SETTINGS.search(path) or _COMMANDS.search(path):
            yield path, _runner_lines(path, change, tree)
        elif _LOADED_FOR_ALL_TESTS.search(path) and _ABOUT_TESTS.search(path):
            yield path, edited_lines(path, change, tree)


def folder_served_by(settings: str) -> str:
    return _NO_PROJECT_FOLDER.split(posixpath.dirname(settings))[0]


def edited_commands(change: Change, tree: Tree) -> list[str]:
    """List the workflows and scripts in which a command that runs the tests differs."""
    paths = sorted({*change.other_files, *change.deleted, *change.files})
    return [path for path in paths if _COMMANDS.search(path) and _runner_lines(path, change, tree)]


def may_read(values: Collection[str], path: str) -> bool:
    """Return True if a test's values name a data file, or list or search the folder that has it."""
    name = posixpath.basename(path)
    texts = [value.strip('"') for value in values if value.startswith('"')]
    if any(text.endswith(name) for text in texts):
        return True
    if names_of(path).isdisjoint(part for text in texts for part in text.split("/")):
        return False
    stem, extension = posixpath.splitext(name)
    stems = [
        posixpath.basename(text)[: -len(extension)]
        for text in texts
        if extension and text.endswith(extension)
    ]
    # A test that names other files of that kind, and has no pattern, reads only those.
    return not stems or stem in texts or any(_ANY_STEM.fullmatch(other) for other in stems)


def replaced_values(path: str, change: Change, tree: Tree) -> Iterator[tuple[int, str, str]]:
    """Yield the line, the old and the new text wherever a data file loses or replaces words."""
    old, new = text_of(change.base_tree, path).splitlines(), text_of(tree, path).splitlines()
    if old and old[0].startswith(_LARGE_FILE_POINTER):
        return
    for removed, added in hunks([line.strip() for line in old], [line.strip() for line in new]):
        before = " ".join(line.strip() for line in old[removed.start : removed.stop])
        after = " ".join(line.strip() for line in new[added.start : added.stop])
        if any(lost for lost, _ in hunks(_WORD.findall(before), _WORD.findall(after))):
            yield removed.start + 1, before, after


def edited_lines(path: str, change: Change, tree: Tree) -> list[EditedLine]:
    old, new = text_of(change.base_tree, path).splitlines(), text_of(tree, path).splitlines()
    edited = []
    for removed, added in hunks(
        [" ".join(line.split()) for line in old], [" ".join(line.split()) for line in new]
    ):
        for lines, indexes in (old, removed), (new, added):
            for index in indexes:
                text = lines[index].strip()
                if text and not text.startswith(("#", "//", ";", "<!--")):
                    edited.append(EditedLine(text, _context(lines, index), lines is new))
    return edited


def text_of(tree: Tree, path: str) -> str:
    """Read a file for a search. It is empty if the file is not there, or is too large."""
    return text_or_nothing(tree, path, SIZE_LIMIT) if tree.has(path) else ""


def _context(lines: Sequence[str], index: int) -> str:
    """Join the lines that a line is indented under or continues, and its `[section]`."""
    above, depth = [], _indent(lines[index])
    continues = True
    for line in reversed(lines[max(index - _CONTEXT_LINES, 0) : index]):
        continues = continues and line.endswith("\\")
        if line.startswith("["):
            above.append(line)
            break
        if continues or (line.strip() and _indent(line) < depth):
            above.append(line.strip())
            depth = min(depth, _indent(line))
        elif "<artifactId>" in line and above and above[-1].startswith("<configuration"):
            above.append(line.strip())  # Maven names a plugin beside its settings
    return " ".join(above)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _runner_lines(path: str, change: Change, tree: Tree) -> list[EditedLine]:
    """Find the edited lines that are about running tests, in a file that has other things too."""
    found = []
    for line in edited_lines(path, change, tree):
        whole = f"{line.context} {line.text}"
        if _COMMANDS.search(path):
            is_one = _RUNS_TESTS.search(whole) and "install" not in line.text
        elif line.context.startswith('"scripts"'):  # `prettier src test` is none
            name = line.text.partition('":')[0]
            is_one = bool(_ABOUT_TESTS.search(name) or _RUNS_TESTS.search(whole))
        else:
            is_one = _ABOUT_TESTS.search(whole) and not _NOT_OF_A_RUNNER.search(line.context)
        if is_one:
            found.append(line)
    return found


def _may_select(path: str, line: EditedLine) -> bool:
    is_loaded = bool(_LOADED_FOR_ALL_TESTS.search(path))
    if (is_loaded or is_test_code(path)) and not RUNNER_SETTINGS.search(path):
        picks = PICKS_TESTS.search(f"{line.context} {line.text}")
        return bool(picks) or (is_loaded and "skip" in line.text)
    if _COMMANDS.search(path) or _RUNS_TESTS.search(line.text):
        return True
    return "coverage" not in line.context and bool(_SELECTS.search(f"{line.context} {line.text}"))


def _is_runner_settings(path: str, change: Change, tree: Tree) -> bool:
    if _SHARED_SETTINGS.search(path):
        return bool(_runner_lines(path, change, tree))
    return bool(RUNNER_SETTINGS.search(path))


def _is_about_the_build(path: str, change: Change) -> bool:
    manifest = change.base_manifest
    is_ours = manifest is not None and path in manifest.sources
    is_settings = path in change.test_config or bool(_SHARED_SETTINGS.search(path))
    return is_ours or is_settings or path.startswith(".")


def _named_by_tests_alone(paths: Sequence[str], tree: Tree) -> list[str]:
    """Pick the files whose name, or whose folder's, is quoted in a test and not in the product."""
    if not paths:
        return []
    names = {path: names_of(path) for path in paths}
    in_tests = _quoted(set().union(*names.values()), filter(serves_tests, tree.paths), tree)
    own = {posixpath.basename(path) for path in paths if names[path] & in_tests}
    product = (path for path in tree.paths if is_production(path) and not serves_tests(path))
    in_code = _quoted(in_tests | own, product, tree)
    return [
        path
        for path in paths
        if names[path] & in_tests - in_code and posixpath.basename(path) not in in_code
    ]


def names_of(path: str) -> set[str]:
    """Give a data file's name; and its folder's, unless a test may name that for other reasons."""
    folder, name = posixpath.split(path)
    is_kept_for_tests = is_among_tests(path) or _ONLY_FOR_TESTS.search(path)
    has_other_uses = ending(path) in _PROSE or folder.partition("/")[0] in ("doc", "docs", "src")
    if not folder or (has_other_uses and not is_kept_for_tests):
        return {name}
    return {name, posixpath.basename(folder)}


def quoted_names(text: str) -> set[str]:
    """Find what may be the name of a file or a folder in a source's strings."""
    return set(_QUOTED_NAME.findall(text))


def _quoted(names: Collection[str], paths: Iterator[str], tree: Tree) -> set[str]:
    missing = set(names)
    for path in paths:
        if not missing:
            break
        text = text_of(tree, path)
        if len(missing) > _FEW_NAMES or any(name in text for name in missing):
            missing -= quoted_names(text)
    return set(names) - missing
