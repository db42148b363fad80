"""A definition with one user in its file is a part of that user, which was given a name."""

from evidence_ladder.change.references import Target
from evidence_ladder.languages.source import SourceFile
from evidence_ladder.syntax.words import words_in

_LONGEST_CHAIN = 6


class SoleCallers:
    """Goes by the words of the text, so it needs no tree once the file's symbols are known."""

    def __init__(self, file: SourceFile) -> None:
        text, symbols = file.text.encode(), file.symbols
        owners = {symbol.rpartition(".")[0] for symbol in symbols}
        names = {Target.of(file.path, symbol).name for symbol in symbols}
        self._path = file.path
        self._users: dict[str, set[str]] = {}
        for symbol, spans in symbols.items():
            if symbol not in owners or not symbol[0].isupper():  # a class names all its members
                code = b" ".join(text[span.start : span.stop] for span in spans)
                for name in (words_in(code) & names) - {Target.of(file.path, symbol).name}:
                    self._users.setdefault(name, set()).add(symbol)

    def chain(self, symbol: str) -> list[Target]:
        """List a definition, the only one that uses it, the only user of that, and so on."""
        chain = [Target.of(self._path, symbol)]
        while len(chain) < _LONGEST_CHAIN:
            users = self._users.get(chain[-1].name, ())
            if len(users) != 1:
                break
            chain.append(Target.of(self._path, *users))
        return chain
