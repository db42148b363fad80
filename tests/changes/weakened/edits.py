"""Edit a project that is held in memory, and see what that does to the tests of its one law."""

from textwrap import dedent

from evidence_ladder.change.diff import Diff, Versions
from evidence_ladder.change.following import follow_laws
from evidence_ladder.change.test_changes import compare_tests
from evidence_ladder.languages.kinds import is_source
from evidence_ladder.manifest import load_manifest
from evidence_ladder.model.change import Change

QUIET, ALTERED, LOOSENED, LOSS = "quiet", "altered", "loosened", "loss"


class Files:
    root = "."

    def __init__(self, texts):
        self.texts, self.paths = texts, sorted(texts)

    def has(self, path):
        return path in self.texts

    def read(self, path, limit=None):
        return self.texts[path].encode()

    def version(self, path):
        return (path, self.read(path)) if self.has(path) else (None, b"")


def compared(before, after, **more):
    """The change from one set of files to another, each with its `laws.yaml`."""
    base, now = Files(before), Files(after)
    differing = [path for path in before | after if before.get(path) != after.get(path)]
    diff = Diff(
        Versions(*base.version(path), *now.version(path)) for path in differing if is_source(path)
    )
    change = Change(
        "base",
        base,
        diff.files,
        tuple(path for path in differing if path not in after and is_source(path)),
        diff.removed,
        changed_functions=tuple(diff.functions),
        gained_statements=diff.gained_statements,
        lost_statements=diff.lost_statements,
        kept_in_memory=diff.files_of_tests,
        other_files=tuple(path for path in differing if not is_source(path)),
        base_manifest=load_manifest(base, None),
        **more,
    )
    manifest = load_manifest(now, None)
    return compare_tests(follow_laws(change, manifest, now, None)[1], manifest, now)


def project(selector, files):
    laws = f"laws: {{LAW-stock: {{severity: S1, tests: ['{selector}']}}}}"
    return {"laws.yaml": laws, **{path: dedent(text).lstrip() for path, text in files.items()}}


def edited(files, *texts):
    """Replace each first text by the second, in whichever files hold it."""
    files = dict(files)
    for old, new in zip(texts[::2], texts[1::2], strict=True):
        assert any(old in text for text in files.values()), old
        files = {path: text.replace(old, new) for path, text in files.items()}
    return files


def outcome(before, after, **more):
    """The gravest thing that the change does to the law's tests."""
    changes = compared(before, after, **more)
    assert not changes.not_checked
    edits = changes.edits.get("LAW-stock", ())
    if any(edit.is_loss for edit in edits):
        return LOSS
    return LOOSENED if any(edit.weakens for edit in edits) else ALTERED if edits else QUIET


def harms_between(before, after):
    """The name of each harm that the change does to the law's tests."""
    return [edit.harm.name for edit in compared(before, after).edits.get("LAW-stock", ())]


def cases(table):
    """Arguments for `parametrize`, from {outcome: {name: texts}}."""
    rows = [(name, texts, result) for result, each in table.items() for name, texts in each.items()]
    return {
        "argnames": ("texts", "expected"),
        "argvalues": [row[1:] for row in rows],
        "ids": [row[0] for row in rows],
    }
