"""Java's imports. A class is in a file of its name, in a folder that spells its package."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from evidence_ladder.languages.kinds import serves_tests
from evidence_ladder.languages.modules import ALL_NAMES, Import, Modules, nearest
from evidence_ladder.syntax.nodes import SyntaxTree

_OWN_PACKAGE = "."
_SOURCE_ROOT = re.compile(r"^(?:.*/)?src/[\w-]+/java(?:/|$)|^(?:.*?/)?(?:src|tests?)(?:/|$)")


class JavaModules(Modules):
    needs_no_import = True
    plain_modules = re.compile(
        r"java\.(?:math|time)\.|java\.util\.(?:\w*List|\w*Map|\w*Set|Arrays|Optional)\b"
        r"|org\.(?:junit(?:\.jupiter\.api)?|assertj\.core\.api)\."
        r"(?:Assert|Assertions|Test|Tag|DisplayName|Nested|Before\w*|After\w*)\b"
        r"|(?:java\.util|org\.junit(?:\.jupiter\.api)?)$"
    )
    plain_names = re.compile(
        r"(?:assert(?:That|Equals|NotEquals|True|False|Null|NotNull|Throws)|fail|Assertions|Test"
        r"|Tag|DisplayName|Nested|(?:Before|After)(?:Each|All)?|Boolean|Double|Integer|Long|Math"
        r"|String|StringBuilder|var|(?:Array|Linked)?List|(?:Hash|Tree)?(?:Map|Set)|Arrays|Optional"
        r"|(?:Arithmetic|Illegal\w+|NullPointer|NumberFormat|Runtime)?Exception)(?:\.\w+)*"
    )

    @staticmethod
    def imports_in(tree: SyntaxTree) -> Iterator[Import]:
        for statement in tree.root.children:
            if statement.kind != "import_declaration":
                continue
            names = statement.first.text.split(".")
            classes = (index for index, name in enumerate(names) if name[:1].isupper())
            start = next(classes, len(names))
            name = ALL_NAMES if statement.child({"asterisk"}) else names[-1]
            yield Import(name, ".".join(names[:start]), ".".join(names[start:]))

    def files(self, module: str, importer: str, member: str) -> Sequence[str]:
        if not self.named(f"{member}.java"):
            return []
        folder = module.replace(".", "/")
        if module == _OWN_PACKAGE:
            folder = _SOURCE_ROOT.sub("", posixpath.dirname(importer))
        return nearest(self.ending_with(posixpath.join(folder, f"{member}.java")), importer)

    def words_for_support(self, words: set[str]) -> set[str]:
        return {word for word in words if any(map(serves_tests, self.named(f"{word}.java")))}

    def implied(self, name: str, path: str) -> Import | None:
        return Import(name, _OWN_PACKAGE, name) if self.named(f"{name}.java") else None


MODULES = JavaModules
