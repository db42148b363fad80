"""A version of a file in which some functions end the process, to see if a test runs them."""

from collections.abc import Iterable

from evidence_ladder.languages import Unparsable
from evidence_ladder.languages.kinds import ending
from evidence_ladder.languages.source import source_file
from evidence_ladder.prove.hunks import encoded
from evidence_ladder.runners.node import ENDINGS

# No handler can catch these, and they need no import.
_EXITS = {
    "py": "__import__('os')._exit(%d)",
    "rb": "exit!(%d)",
    **dict.fromkeys(ENDINGS, "{process.reallyExit(%d)}"),
}


def with_exits(path: str, data: bytes, names: Iterable[str], status: int) -> bytes:
    """Replace the body of each of these functions. What has no such body stays as it is."""
    file, statement = source_file(path, data), _EXITS.get(ending(path))
    if statement is None:
        return data
    try:
        spans = [span for name in names for span in file.symbols.get(name, ())]
    except Unparsable:
        return data
    bodies = set()
    for span in spans:
        node = file.tree.node_at(span)
        while node and not node["body"]:  # past `export`, `const f =` or a decorator
            inner = node["value"] or node["declaration"] or node["definition"]
            node = inner or node.child({"variable_declarator"})
        if "function" in node.kind or "method" in node.kind:
            bodies.add(node["body"])
    code = bytearray(file.tree.data)
    for body in sorted(bodies, key=lambda body: -body.start):
        if not any(body != other and body.is_within(other) for other in bodies):
            code[body.start : body.end] = (statement % status).encode()
    return encoded(path, code.decode(errors="replace"), data)
