"""Every language that we know, and which of them a file is in."""

from collections.abc import Sequence
from functools import cache

from evidence_ladder.languages.go import GO
from evidence_ladder.languages.java import JAVA
from evidence_ladder.languages.javascript import JAVASCRIPT
from evidence_ladder.languages.language import Language, Spacing
from evidence_ladder.languages.python import PYTHON
from evidence_ladder.languages.ruby import RUBY
from evidence_ladder.languages.rust import RUST

__all__ = ["GO", "JAVA", "JAVASCRIPT", "LANGUAGES", "LISP", "PYTHON", "RUBY", "RUST", "SHELLS"]


class _Lisp(Language):
    def test_name(self, law_id: str, words: Sequence[str], ending: str) -> str:
        return f"(test {'-'.join([*words, *ending.split()])} …)"


LISP = _Lisp("Common Lisp", "lisp cl", ";", Spacing.WORDS, lexer="common-lisp")
SHELLS = (
    Language("Shell", "sh bash", "#", Spacing.WORDS),
    Language("PowerShell", "ps1", "#", Spacing.WORDS),
)

LANGUAGES = (
    PYTHON,
    JAVASCRIPT,
    GO,
    JAVA,
    RUST,
    RUBY,
    LISP,
    *SHELLS,
    Language("Astro", "astro", "//", Spacing.WORDS, lexer="tsx"),
    Language("C", "c", "//", Spacing.FREE),
    Language("C#", "cs", "//", Spacing.FREE),
    Language("C++", "cc cpp cxx cu h hpp", "//", Spacing.FREE),
    Language("Clojure", "clj cljs", ";", Spacing.WORDS),
    Language("Crystal", "cr", "#", Spacing.WORDS),
    Language("Cython", "pyx", "#", Spacing.INDENTED),
    Language("Dart", "dart", "//", Spacing.FREE),
    Language("Elixir", "ex exs", "#", Spacing.WORDS),
    Language("Elm", "elm", "--", Spacing.INDENTED),
    Language("Erlang", "erl", "%", Spacing.FREE),
    Language("F#", "fs", "//", Spacing.INDENTED),
    Language("Groovy", "groovy", "//", Spacing.LINES),
    Language("Haskell", "hs", "--", Spacing.INDENTED),
    Language("Julia", "jl", "#", Spacing.WORDS),
    Language("Kotlin", "kt", "//", Spacing.LINES),
    Language("Lua", "lua", "--", Spacing.FREE),
    Language("Nim", "nim", "#", Spacing.INDENTED),
    Language("Objective-C", "m mm", "//", Spacing.FREE, lexer="objective-c++"),
    Language("OCaml", "ml", "(*", Spacing.FREE),
    Language("Perl", "pl pm", "#", Spacing.WORDS),
    Language("PHP", "php", "//", Spacing.FREE),
    Language("R", "r", "#", Spacing.LINES),
    Language("Scala", "scala", "//", Spacing.INDENTED),
    Language("Solidity", "sol", "//", Spacing.FREE),
    Language("SQL", "sql", "--", Spacing.FREE),
    Language("Svelte", "svelte", "//", Spacing.WORDS, lexer="html"),
    Language("Swift", "swift", "//", Spacing.WORDS),
    Language("Visual Basic", "vb", "'", Spacing.LINES, lexer="vb.net"),
    Language("Vue", "vue", "//", Spacing.WORDS, lexer="html"),
    Language("Zig", "zig", "//", Spacing.FREE),
)
_BY_ENDING = {ending: language for language in LANGUAGES for ending in language.endings}


def ending(path: str) -> str:
    _, dot, last = path.rpartition(".")
    return last.lower() if dot and "/" not in last else ""


@cache
def language_of(path: str) -> Language | None:
    return _BY_ENDING.get(ending(path))
