"""The tests of a Go file, named as `go test` names them."""

import re
from collections.abc import Iterator

from evidence_ladder.languages.blocks import Block
from evidence_ladder.languages.go.checks import Setting, checks_of, setting_of
from evidence_ladder.languages.names import merge_unknowns, spelled
from evidence_ladder.languages.tree import ABSENT, Node
from evidence_ladder.model.source import ANY_TEXT

_TEST = re.compile(r"(Test|Fuzz|Example)(.?)")
_OUTPUT = re.compile(r"// *(?:unordered )?output:", re.IGNORECASE)  # else an example is not run
_VERB = re.compile(r"%[-+# \d.*\[\]]*+[a-zA-Z%]")
_CONTROLS = {"\a": r"\a", "\b": r"\b"}


def find_blocks(root: Node) -> Iterator[Block]:
    declarations = root.children
    suites = _suites(declarations)
    unclaimed = dict(suites)
    for node in declarations:
        if node.kind != "function_declaration" or not _is_test(node):
            continue
        yield (runner := _test(node))
        for name in sorted(_suites_run_by(node) & suites.keys()):
            unclaimed.pop(name, None)
            suite = suites[name]
            yield suite._replace(node=node, name=runner.name, body=runner.body, under=suite.node)
    yield from unclaimed.values()


def receiver_type(method: Node) -> str:
    return next(method["receiver"].find({"type_identifier"}), ABSENT).text


def _is_test(function: Node) -> bool:
    name = _TEST.match(function["name"].text)
    if not name or name[2].islower() or function["parameters"].first["type"].text.endswith(".M"):
        return False
    return name[1] != "Example" or bool(_OUTPUT.search(function["body"].text))


def _suites(declarations: list[Node]) -> dict[str, Block]:
    """testify's, by type. Each runs under the name of a function, which may be in another file."""
    types = {
        node.first["name"].text: node for node in declarations if node.kind == "type_declaration"
    }
    methods: dict[str, list[Block]] = {}
    for node in declarations:
        if node.kind == "method_declaration" and node["name"].text.startswith("Test"):
            methods.setdefault(receiver_type(node), []).append(_test(node))
    return {
        name: Block(types.get(name, tests[0].node), ANY_TEXT, ABSENT, inner=tests, title=name)
        for name, tests in methods.items()
    }


def _suites_run_by(function: Node) -> set[str]:
    if "suite.Run(" not in function.text:
        return set()
    return {name.text for name in function["body"].find({"type_identifier"})}


def _test(function: Node) -> Block:
    return _block(function, function["name"].text, function, setting_of(function))


def _block(node: Node, name: str, function: Node, setting: Setting) -> Block:
    body = function["body"]
    body = body.child({"statement_list"}) or body
    own = function["parameters"].first["name"].text
    setting = setting._replace(testers=setting.testers | {own})
    inner = list(_subtests(body, setting))
    return Block(node, name, body, checks_of(body, inner, setting), inner)


def _subtests(body: Node, setting: Setting) -> Iterator[Block]:
    def is_subtest(call: Node) -> bool:
        callee = call["function"]
        return (
            callee["field"].text == "Run"
            and callee["operand"].text.removesuffix(".T()") in {*setting.testers, setting.suite}
            and len(arguments := call["arguments"].children) == 2
            and arguments[0].text not in setting.testers
        )

    for statement in body.children:
        for call in filter(is_subtest, statement.find({"call_expression"}, stop=is_subtest)):
            name, function = call["arguments"].children
            yield _block(call, _subtest_name(name), function, setting)._replace(under=statement)


def _subtest_name(node: Node) -> str:
    if node["function"].text == "fmt.Sprintf":
        form = spelled(node["arguments"].first)
        name = merge_unknowns(_VERB.sub(lambda verb: "%" if verb[0] == "%%" else ANY_TEXT, form))
    else:
        name = spelled(node)
    return "".join(map(_rewritten, name)) or "#00"


def _rewritten(character: str) -> str:
    if character.isspace():
        return "_"
    if character.isprintable() or character == ANY_TEXT:
        return character
    return _CONTROLS.get(character) or ascii(character)[1:-1]
