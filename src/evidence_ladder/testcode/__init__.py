"""The code of tests: which tests a file holds, and what each of them checks."""

from evidence_ladder.languages.source import source_file, unsupported
from evidence_ladder.model.source import Focus, TestSource
from evidence_ladder.syntax.nodes import TOO_DEEP, Unparsable


def read_tests(
    path: str, data: bytes, focus: Focus | None = None, *, judged: bool = True
) -> TestSource:
    """Read the tests of a file. With a focus, some that do not matter may be left out.

    Unless `judged`, their bodies are not read: none is hollow, or expects an error.
    """
    from evidence_ladder.testcode.descriptions import Checks, describe
    from evidence_ladder.testcode.hollow import Examiner

    file = source_file(path, data)
    if not (file.language and file.is_parsed):
        return TestSource(path, unread=unsupported("tests", path))
    try:
        grammar, tree = file.grammar, file.tree
        if focus:
            found = grammar.find_tests_in_focus(path, tree, focus)
        else:
            found = grammar.find_tests(path, tree)
        checks = Examiner(grammar, tree).checks if judged else lambda _: Checks()
        source, _ = describe(path, tree, found, checks)
        return source._replace(level=source.level or file.language.level_of(path))
    except Unparsable as error:
        return TestSource(path, unread=str(error))
    except RecursionError:
        return TestSource(path, unread=TOO_DEEP)
