"""Which definitions of a file use a name."""

from evidence_ladder.change.references import Target
from evidence_ladder.languages.source import SourceFile
from evidence_ladder.syntax.words import words_in

_LONGEST_CHAIN = 6


class Users:
    """A class is no user, since it names all that its members do."""

    def __init__(self, file: SourceFile) -> None:
        self._file = file
        text, owners = file.text.encode(), {symbol.rpartition(".")[0] for symbol in file.symbols}
        self.symbols = [s for s in file.symbols if s not in owners or not s[0].isupper()]
        self._mentions: dict[str, list[str]] = {}
        self._names: dict[str, set[str]] = {}
        for symbol in self.symbols:
            code = b" ".join(text[span.start : span.stop] for span in file.symbols[symbol])
            own = {Target.of(file.path, symbol).name, symbol.rpartition(".")[2]}
            for word in words_in(code) - own:
                self._mentions.setdefault(word, []).append(symbol)

    def of(self, name: str) -> list[str]:
        """List the symbols that use a name in their code, and not only in a string or a comment."""
        return [user for user in self._mentions.get(name, ()) if name in self._names_in(user)]

    def _names_in(self, symbol: str) -> set[str]:
        if symbol not in self._names:
            tree, spans = self._file.tree, self._file.symbols[symbol]
            names = (name for span in spans for name in tree.names_in(span))
            self._names[symbol] = {part for name in names for part in name.split(".")}
        return self._names[symbol]

    def chain(self, symbol: str) -> list[Target]:
        """List a definition, the only one that mentions it, and so on. This needs no tree."""
        chain = [Target.of(self._file.path, symbol)]
        while len(chain) < _LONGEST_CHAIN:
            users = self._mentions.get(chain[-1].name, ())
            if len(users) != 1:
                break
            chain.append(Target.of(self._file.path, *users))
        return chain
