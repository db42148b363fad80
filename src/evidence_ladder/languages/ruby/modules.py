"""Ruby's `require`, and the convention by which a constant is in a file of its name."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from evidence_ladder.languages.modules import ALL_NAMES, Import, Modules, folders_above, nearest
from evidence_ladder.languages.ruby.naming import file_name_of
from evidence_ladder.syntax.nodes import SyntaxTree

_KEYWORD = re.compile(rb"require(?:_relative)?\b")
_CONSTANT = "::"  # opens the module of a constant that is loaded by its name

_LOAD_PATHS = ("lib/", "spec/", "test/", "app/", "")
_SUPPORT = re.compile(r"(.*?(?:spec|test)/)(?:(?:support|shared\w*)/.*|(?:spec|rails)_helper)\.rb")


class RubyModules(Modules):
    needs_no_import = True
    joint = "::"
    plain_names = re.compile(
        r"(?:RSpec|Minitest|describe|context|it|expect|eq|be|raise|raise_error|assert|assert_equal"
        r"|assert_raises|require|double|let|before|(?:Argument|Runtime|Standard|ZeroDivision)Error)(?:\.\w+)*"
    )
    plain_methods = frozenset(
        {"describe", "to", "not_to", "new", "size", "length", "sum", "min", "max", "first", "last"}
    )

    @staticmethod
    def imports_in(tree: SyntaxTree) -> Iterator[Import]:
        for call in tree.opened_by(_KEYWORD, ("call",)):
            parts = call["arguments"].first.children
            if [part.kind for part in parts] == ["string_content"]:
                is_relative = call["method"].text == "require_relative"
                yield Import(ALL_NAMES, f"./{parts[0].text}" if is_relative else parts[0].text)

    def files(self, module: str, importer: str, member: str) -> Sequence[str]:
        if module.startswith(_CONSTANT):
            stem = file_name_of(member)
            return nearest(self.named(f"{stem}.rb"), importer) if member[:1].isupper() else []
        name = module.removesuffix(".rb") + ".rb"
        if name.startswith("."):
            path = posixpath.normpath(posixpath.join(posixpath.dirname(importer), name))
            return [path] if path in self.paths else []
        for folder in folders_above(importer):
            for load_path in _LOAD_PATHS:
                if folder + load_path + name in self.paths:
                    return [folder + load_path + name]
        return nearest(self.ending_with(f"lib/{name}"), importer)

    def implied(self, name: str, path: str) -> Import | None:
        return Import(name, _CONSTANT, name) if name[:1].isupper() else None

    def loaded_for(self, test: str) -> Sequence[str]:
        return [path for path, folder in self._support if test.startswith(folder)]

    @cached_property
    def _support(self) -> list[tuple[str, str]]:
        """Return each file of support, with the folder of the tests that it serves."""
        scripts = (path for path in self.tree.paths if path.endswith(".rb"))
        return [(found[0], found[1]) for found in map(_SUPPORT.fullmatch, scripts) if found]


MODULES = RubyModules
