"""Go: where its tests are kept, and how they are named."""

import posixpath
import re
from collections.abc import Callable, Sequence

from evidence_ladder.languages.language import Language, camel_case
from evidence_ladder.model.tree import Tree

CONSTRAINT = re.compile(rb"^//(?:go:| \+)build (.*)", re.MULTILINE)
_INTEGRATION_TAG = re.compile(r"(?:\w+_)?(?:integration|e2e)(?:_?tests?)?")


class Go(Language):
    is_parsed = True
    test_files = re.compile(r"_test\.go$|^test(?:_(?:helper|util)s?)?\.go$")
    has_mutants = True
    shares_names_in_folder = True

    def without_spare_tests(
        self, data: bytes, names: str, may_link: Callable[[str], bool]
    ) -> bytes:
        from evidence_ladder.languages.go.focus import without_spare_tests

        return without_spare_tests(data, names, may_link)

    def test_name(self, law_id: str, words: Sequence[str], ending: str) -> str:
        return f"Test{camel_case([*words, *ending.split()])}"

    def test_file(self, sample: str, folder: str, level_folder: str) -> str:
        stem = posixpath.basename(sample).split(".")[0].removesuffix("_test")
        return posixpath.join(posixpath.dirname(sample), f"{stem}_test.go")

    def is_left_out(self, path: str, tree: Tree) -> bool:
        """A generator under `//go:build ignore`, or the support of tagged tests."""
        constraints = CONSTRAINT.findall(tree.read(path).partition(b"\npackage ")[0])
        return any(
            constraint.strip() in (b"ignore", b"tools") or needs_integration_tag(constraint)
            for constraint in constraints
        )


def needs_integration_tag(constraint: bytes) -> bool:
    """Return True if a build constraint is false without an `integration` or `e2e` tag."""

    def is_false(flat: str) -> bool:
        choices = (re.split("&&|,", choice) for choice in flat.split("||"))
        return all(any(_INTEGRATION_TAG.fullmatch(tag.strip()) for tag in tags) for tags in choices)

    text = re.sub(
        r"(?<=\w) +(?=[\w!])", "||", constraint.decode(errors="replace").strip()
    )  # the old form's "or"
    while group := re.search(r"\(([^()]*)\)", text):
        text = text.replace(group[0], "e2e" if is_false(group[1]) else "other")
    return is_false(text)


GO = Go("Go", "go")
