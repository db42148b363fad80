"""Answers about a body that depend on a row's values. Rows that differ elsewhere share them."""

from collections.abc import Callable, Iterator, Mapping

Known = Mapping[str, bool]  # whether each of some expressions, by its text, is true


class Answers:
    def __init__(self) -> None:
        self._by_values: dict[frozenset[tuple[str, bool]], bool] = {}
        self._by_what_mattered: list[tuple[Mapping[str, bool | None], bool]] = []

    def of(self, known: Known, ask: Callable[[Known], bool]) -> bool:
        values = frozenset(known.items())
        if values not in self._by_values:
            self._by_values[values] = False  # in case the question leads back here
            self._by_values[values] = self._shared(known, ask) if known else ask(known)
        return self._by_values[values]

    def _shared(self, known: Known, ask: Callable[[Known], bool]) -> bool:
        for mattered, answer in self._by_what_mattered:
            if all(known.get(name) is value for name, value in mattered.items()):
                return answer
        watched = _Watched(known)
        answer = ask(watched)
        if not watched.was_listed:
            self._by_what_mattered.append((watched.asked, answer))
        return answer


class _Watched(Mapping[str, bool]):
    """Notes which values are looked at."""

    def __init__(self, known: Known) -> None:
        self._known = known
        self.asked: dict[str, bool | None] = {}
        self.was_listed = False

    def __getitem__(self, name: str) -> bool:
        self.asked[name] = self._known.get(name)
        return self._known[name]

    def __iter__(self) -> Iterator[str]:
        self.was_listed = True
        return iter(self._known)

    def __len__(self) -> int:
        return len(self._known)
