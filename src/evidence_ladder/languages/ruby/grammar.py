"""Ruby: its symbols, and the tests and assertions of RSpec and Minitest."""

import re
from collections.abc import Iterator
from functools import lru_cache

from evidence_ladder.languages.ruby import RUNS_SHARED_EXAMPLES
from evidence_ladder.model.source import ANY_TEXT, INCLUDED
from evidence_ladder.syntax.assertions import (
    Assertion,
    Catch,
    Relation,
    by_matcher,
    negated,
    relation_of_matcher,
    relation_of_operator,
)
from evidence_ladder.syntax.blocks import Block, FileOfTests, Surroundings
from evidence_ladder.syntax.grammar import (
    LOGGING,
    Call,
    Grammar,
    NodeKinds,
    Symbol,
    as_reported,
    kinds,
)
from evidence_ladder.syntax.nodes import ABSENT, Node, SyntaxTree
from evidence_ladder.syntax.parsing import overwrite
from evidence_ladder.syntax.words import words_in

_GROUP = re.compile(r"[xf]?(?:describe|context|feature)|example_group")
_EXAMPLE = re.compile(r"[xf]?(?:it|specify|example|scenario)|its|focus|skip|pending")
_SHARED = kinds("shared_examples shared_examples_for shared_context")
_INCLUDING = RUNS_SHARED_EXAMPLES | {"include_context"}
_SKIPS = kinds("skip pending")
_NAMESPACES = kinds("class module")
_METHODS = kinds("method singleton_method")
_NAMES = kinds("constant scope_resolution simple_symbol")
_METADATA = kinds("pair hash simple_symbol hash_splat_argument splat_argument identifier")
_CLAUSES = kinds("rescue else ensure")
_LOADING = kinds("require require_relative autoload")

_NOT_WRITTEN = re.compile(r"raise\W+NotImplementedError.*")
_FRAMEWORK = re.compile(rb"Minitest::Test|Test::Unit::TestCase|RSpec\.describe")
_EXPECTING = kinds("expect is_expected expect_any_instance_of")
_EXPECTATION = re.compile(r"raise_(?:error|exception)|(?:assert|must)_raises?(?:_with_message)?")
_CATCH_ALL = re.compile(r"(?<!\w)(?:Exception|Assertion|ExpectationNotMetError)\b")


class RubyGrammar(Grammar):
    parsers = ("tree_sitter_ruby.language",)
    patches = (overwrite(rb"[\x80-\xff]", b"_"),)  # a name may hold any character beyond ASCII
    kinds = NodeKinds(
        blocks=kinds("program body_statement block_body then else ensure begin do"),
        functions=_METHODS | kinds("lambda block do_block"),
        classes=_NAMESPACES | kinds("singleton_class"),
        calls=kinds("call"),
        strings=kinds("string chained_string heredoc_body"),
        parentheses=kinds("parenthesized_statements"),
        names=kinds("identifier constant instance_variable"),
        literals=kinds("true false nil integer float simple_symbol"),
        collections=kinds("array hash pair"),
        operators=kinds("binary unary"),
        branches=kinds("if elsif unless while if_modifier unless_modifier"),
        loops={"for": "value"},
        bindings=dict.fromkeys(("assignment", "operator_assignment"), ("left", "right")),
        exits=kinds("return break next"),
    )
    called_name = re.compile(rb"\b[A-Za-z_]\w*+")  # a call needs no parentheses
    action_sign = re.compile(rb"[A-Za-z_`]")
    error_words = re.compile(rb"raise|rescue")
    idle_calls = re.compile(
        rf"{LOGGING}|puts|pp?|printf?|warn|sleep|(?:\$std|STD)\w+\.\w+|Rails\.logger"
        r"|aggregate_failures|pass"
    )
    skipping_calls = re.compile("skip|pending|omit")

    def find_tests(self, tree: SyntaxTree, around: Surroundings) -> FileOfTests:
        code = (child for child in tree.root.children if child["method"].text not in _LOADING)
        header_end = next((node.start for node in code), len(tree.data))
        return FileOfTests(list(self._blocks(tree.root)), header_end)

    def _blocks(self, body: Node) -> Iterator[Block]:
        for statement in body.children:
            for node in statement.find(_NAMESPACES | {"call", "method"}, stop=_defines_tests):
                if _defines_tests(node):
                    yield from (block._replace(under=[statement]) for block in self._defined(node))

    def _defined(self, node: Node) -> Iterator[Block]:
        name, body = node["name"].text, _body_of(node)
        if node.kind == "call":
            yield self._of_rspec(node)
        elif node.kind in _NAMESPACES:
            yield from self._of_namespace(node)
        elif name.startswith("test_"):
            yield Block(node, name, body)
        elif inner := list(self._blocks(body)):  # they run wherever the method is called
            yield Block(node, ANY_TEXT, body, False, inner, collected=False, shared_as=name)

    def _of_namespace(self, node: Node) -> Iterator[Block]:
        name, body, members = node["name"].text, _body_of(node), []
        for block in self._blocks(body):
            if _is_minitest(block):
                members.append(block)
            elif _of_a_constant(block):  # the constant may be printed with this module's name
                yield block._replace(name=ANY_TEXT + block.name.lstrip(ANY_TEXT))
            else:
                yield block
        bases = [node["superclass"].first] if node["superclass"] else []
        mixins = [call for call in body.children if call["method"].text == "include"]
        bases += (mixin for call in mixins for mixin in call["arguments"].children)
        if members or (node.kind == "class" and bases and "Test" in name):
            is_mixin = node.kind == "module" and any(member.is_test for member in members)
            yield Block(
                node,
                name,
                body,
                False,
                members,
                bases=tuple(base.text.lstrip(":").replace("::", ".") for base in bases),
                collected=not is_mixin,
                shared_as=name if is_mixin else "",
            )

    def _of_rspec(self, node: Node) -> Block:
        method, arguments, body = node["method"].text, node["arguments"].children, _body_of(node)
        if method == "test":  # Rails names the method after the title
            return Block(node, "test_" + re.sub(r"\s+", "_", self.string(arguments[0])), body)
        metadata = _metadata(arguments)
        skips = [pair for key, pair in metadata.items() if key in _SKIPS]
        is_off = method.startswith("x") or method in _SKIPS or not (body or method in _INCLUDING)
        block = Block(
            node,
            self._description(method, arguments),
            body,
            tags=tuple(
                tag for key, pair in metadata.items() for tag in (key, *self._values(pair["value"]))
            ),
            skips=[*skips, node["method"]] if is_off else skips,
            disabled=is_off or any(skip["value"].kind in ("", "true", "string") for skip in skips),
        )
        if _EXAMPLE.fullmatch(method):
            return block
        shared = self._printed(arguments[0]) if arguments else ""
        return block._replace(
            is_test=False,
            inner=list(self._blocks(body)),
            collected=bool(_GROUP.fullmatch(method)),
            shared_as=shared if method in _SHARED else "",
            bases=(INCLUDED + shared,) if shared and method in _INCLUDING else (),
        )

    def _description(self, method: str, arguments: list[Node]) -> str:
        """As RSpec prints it. An example with none is named after its matcher, as it runs."""
        if method in _SHARED | _INCLUDING | {"its"} or not arguments:
            return ANY_TEXT
        first, second, *_ = *arguments, ABSENT
        name = self._printed(first)
        if _GROUP.fullmatch(method) and second and second.kind not in _METADATA:
            more = self._printed(second)
            is_joined = first.kind in _NAMES and more.startswith(("#", ".", "::"))
            name += more if is_joined else f" {more}"
        return as_reported(name)

    def _printed(self, node: Node) -> str:
        if node.kind in _NAMES:
            return node.text.lstrip(":")
        text = self.string(node)
        return re.sub(r"\\(['\\])", r"\1", text) if node.text.startswith("'") else text

    def _values(self, value: Node) -> Iterator[str]:
        for literal in value.find({"string", "simple_symbol"}):
            yield self.string(literal) if literal.kind == "string" else literal.text[1:]

    def symbols(self, tree: SyntaxTree) -> Iterator[Symbol]:
        """`Stock.take` is also `Shop.Stock.take`, since a gem puts all that it has in a module."""
        for names, node in _definitions(tree.root, ()):
            for start in range(max(len(names) - 1, 1)):
                yield ".".join(names[start:]), node.start, node.end
            if len(names) > 1 and node.kind in _NAMESPACES:
                yield names[-1], node.start, node.end

    def is_executable(self, tree: SyntaxTree) -> bool:
        """A file like `version.rb` is loaded before coverage starts, and has nothing to test."""
        code = self.kinds.functions | self.kinds.branches | self.kinds.calls
        for node in tree.root.find(code, stop=lambda node: node.kind in _METHODS):
            is_stub = node.kind in _METHODS and _NOT_WRITTEN.fullmatch(node["body"].text)
            if not is_stub and node["method"].text not in {*_LOADING, "freeze"}:
                return True
        return False

    def inline_tests(self, tree: SyntaxTree) -> list[Node]:
        """Return the classes of Minitest and the groups of RSpec."""
        if not _FRAMEWORK.search(tree.data):
            return []
        found = tree.root.find({"class", "call"}, stop=_is_of_a_framework)
        return list(filter(_is_of_a_framework, found))

    def is_call(self, node: Node) -> bool:
        """A bare name may be a call too."""
        if node.kind == "identifier":
            holder = node.parent
            return holder.kind in self.kinds.blocks or node in (holder["right"], holder["body"])
        return node.kind in ("call", "super", "yield", "element_reference")

    def is_throw(self, node: Node) -> bool:
        return (node["method"] or node).kind == "identifier" and (
            node["method"] or node
        ).text == "raise"

    def call(self, node: Node) -> Call:
        return Call(self.callee(node, (node["method"] or node).end), node["arguments"].children)

    def arms(self, branch: Node) -> tuple[list[Node], list[Node]]:
        first, second = super().arms(branch)
        return (second, first) if branch.kind.startswith("unless") else (first, second)

    def assertion(self, node: Node) -> Assertion | None:
        if node.kind != "call":
            is_flunk = node.kind == "identifier" and node.text == "flunk"
            return Assertion(node, Relation.FAILS) if is_flunk else None
        name, arguments = node["method"].text, node["arguments"].children
        if _EXPECTATION.fullmatch(name) and not name.startswith("raise"):
            return Assertion(node, Relation.RAISES, node["block"], tuple(arguments))
        if name in ("should", "should_not") and not node["block"]:
            return self._matched(node, node["receiver"], name == "should")
        if node["receiver"]:
            return self._of_a_receiver(node, name, arguments)
        return self._of_minitest(node, name, arguments)

    def _of_a_receiver(self, node: Node, name: str, arguments: list[Node]) -> Assertion | None:
        """Read `expect(a).to eq(b)` and `_(a).must_equal(b)`."""
        receiver = node["receiver"]
        owner = (receiver["method"] or receiver).text
        if name in ("to", "not_to", "to_not") and owner in _EXPECTING:
            subject = receiver["arguments"].first or receiver["block"] or receiver
            return self._matched(node, subject, name == "to")
        if name.startswith(("must_", "wont_")):
            subject = receiver["arguments"].first if receiver["method"].text == "_" else receiver
            return by_matcher(node, name, [subject, *arguments])
        return None

    def _of_minitest(self, node: Node, name: str, arguments: list[Node]) -> Assertion | None:
        if name in ("fail", "flunk"):
            return Assertion(node, Relation.FAILS)
        if name in ("assert", "refute", "assert_not") and arguments:
            return self.claim(node, arguments[0], name == "assert")
        if name.startswith(("assert_", "refute_")):
            return by_matcher(node, name, arguments, expected_first="include" not in name)
        if name == "expect" and node.parent.kind in self.kinds.blocks:  # it has no matcher
            return Assertion(node, Relation.OTHER, node["arguments"].first, live=False)
        return None

    def _matched(self, node: Node, subject: Node, holds: bool) -> Assertion:
        matcher = node["arguments"].first
        operator, operands = self.operation(matcher)  # `be > 3`
        name, expected = (
            (matcher["method"] or matcher).text,
            operands[1:] or matcher["arguments"].children,
        )
        raising = (
            name for name in matcher.find({"identifier"}) if _EXPECTATION.fullmatch(name.text)
        )
        if holds and any(raising):
            kind = matcher["receiver"]["arguments"].children if name == "with_message" else ()
            return Assertion(node, Relation.RAISES, subject, (*kind, *expected))
        relation = relation_of_operator(operator) or relation_of_matcher(name[:50])
        if (
            matcher["receiver"]
            or relation is Relation.OTHER
            or (relation is Relation.ORDER and not expected)
        ):
            is_near = matcher["receiver"]["method"].text == "be_within"
            return Assertion(
                node, Relation.NEAR if is_near else Relation.OTHER, subject, (matcher,)
            )
        return Assertion(node, relation if holds else negated(relation), subject, tuple(expected))

    def catch(self, node: Node) -> Catch | None:
        parts = node.children if node.kind in ("begin", "body_statement") else []
        handlers = [part for part in parts if part.kind == "rescue"]
        if not handlers:
            return None
        # A failed expectation is no StandardError, so a bare `rescue` lets it through.
        handler = next(
            (handler for handler in handlers if _CATCH_ALL.search(handler["exceptions"].text)),
            ABSENT,
        )
        guarded = [part for part in parts if part.kind not in _CLAUSES]
        return Catch(guarded, bool(handler), handler, node.child({"else"}))

    def lazy_values(self, test: Node) -> dict[str, Node]:
        values: dict[str, Node] = {}
        group = test
        while group := group.parent:
            if group.kind in self.kinds.blocks:
                values = _lets_of(group) | values
        words, used = words_in(test.code) | {"subject"}, dict[str, Node]()
        while names := (words & values.keys()) - used.keys():
            used |= {name: values[name] for name in sorted(names)}
            words |= {word for name in names for word in words_in(values[name].code)}
        return used

    def may_assert(self, call: Call, body: Node) -> bool:
        """A method with no receiver that the file does not define comes from the tests' support."""
        if "." in call.callee or call.callee in ("subject", "allow", "receive", "create", "build"):
            return False
        return call.callee not in _own_names(body.data)


@lru_cache(maxsize=16)
def _lets_of(group: Node) -> dict[str, Node]:
    found = {}
    for node in group.children:
        method = node["method"].text.rstrip("!")
        if method in ("let", "subject") and node["block"]:
            found[node["arguments"].first.text.lstrip(":") or method] = node["block"]
    return found


@lru_cache(maxsize=4)
def _own_names(data: bytes) -> frozenset[str]:
    """Return what a file names by `let`, as a block's parameter, or by assigning."""
    found = re.findall(rb"(?:\(:|\|)(\w+)|\b(\w++) =", data)
    return frozenset((given or assigned).decode() for given, assigned in found)


def _defines_tests(node: Node) -> bool:
    """Return True if it is a class, a method, a group or an example."""
    if node.kind != "call":
        return True
    method, has_title = node["method"].text, bool(node["arguments"].first)
    if node["receiver"].text not in ("", "RSpec", "::RSpec"):
        return False
    if _EXAMPLE.fullmatch(method):
        return bool(node["block"]) or (has_title and method not in _SKIPS)
    if method in _INCLUDING:
        return has_title
    is_group = _GROUP.fullmatch(method) or method in _SHARED
    return bool(node["block"] and (is_group or (method == "test" and has_title)))


def _is_of_a_framework(node: Node) -> bool:
    head = node["superclass"].first.text or f"{node['receiver'].text[:9]}.{node['method'].text}"
    return bool(_FRAMEWORK.fullmatch(head.encode()))


def _is_minitest(block: Block) -> bool:
    return block.node.kind in _NAMESPACES or (block.is_test and block.name.startswith("test_"))


def _of_a_constant(group: Block) -> bool:
    return group.node["arguments"].first.kind in ("constant", "scope_resolution")


def _metadata(arguments: list[Node]) -> dict[str, Node]:
    """Return the metadata that is switched on, by its key: `:slow`, `skip: "why"`."""
    if arguments and arguments[0].kind != "pair":
        arguments = arguments[1:]  # the description
    return {
        (item["key"] or item).text.strip(":\"'"): item
        for item in arguments
        if item.kind in ("pair", "simple_symbol") and item["value"].kind not in ("false", "nil")
    }


def _body_of(node: Node) -> Node:
    """The statements of a class, a method or a call's block. An empty one stands for its own."""
    holder = node["block"] if node.kind == "call" else node
    return holder["body"] or holder["parameters"] or (holder.parts or [ABSENT])[-1]


def _definitions(body: Node, names: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Node]]:
    for node in body.find(_NAMESPACES | _METHODS | {"assignment"}, stop=bool):
        if node.kind in _NAMESPACES:
            inner = (*names, *filter(None, node["name"].text.split("::")))
            yield inner, node
            yield from _definitions(node["body"], inner)
        elif node.kind in _METHODS or node["left"].kind == "constant":
            yield (*names, (node["name"] or node["left"]).text), node


RUBY = GRAMMAR = RubyGrammar()
