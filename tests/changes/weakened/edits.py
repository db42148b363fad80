"""Edit a project that is held in memory, and see what that does to the tests of its one law."""

from textwrap import dedent

from evidence_ladder.change.test_changes import compare_tests
from evidence_ladder.manifest import load_manifest
from evidence_ladder.model.change import Change, FileChange

QUIET, ALTERED, LOOSENED, LOSS = "quiet", "altered", "loosened", "loss"


class Files:
    root = "."

    def __init__(self, texts):
        self.texts, self.paths = texts, sorted(texts)

    def has(self, path):
        return path in self.texts

    def read(self, path, limit=None):
        return self.texts[path].encode()


def compared(before, after, **more):
    """The change from one set of files to another, each with its `laws.yaml`."""
    base, now = Files(before), Files(after)
    files = {
        path: FileChange(path, path if path in before else None)
        for path, text in after.items()
        if before.get(path) != text
    }
    deleted = tuple(path for path in before if path not in after)
    earlier = load_manifest(base, None)
    change = Change("base", base, files, deleted, base_manifest=earlier, **more)
    return compare_tests(change, load_manifest(now, None), now)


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


def cases(table):
    """Arguments for `parametrize`, from {outcome: {name: texts}}."""
    rows = [(name, texts, result) for result, each in table.items() for name, texts in each.items()]
    return {
        "argnames": ("texts", "expected"),
        "argvalues": [row[1:] for row in rows],
        "ids": [row[0] for row in rows],
    }
