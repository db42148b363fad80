"""Small pieces of English that messages share."""

from collections.abc import Iterable, Sequence


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def some(items: Sequence[str], most: int = 3) -> str:
    """Return the first few, and how many more."""
    rest = len(items) - most
    return ", ".join(items[:most]) + (f" and {rest:,} more" if rest > 0 else "")


def shorten(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def one_line(text: str) -> str:
    return " ".join(text.split())


def line_ranges(lines: Iterable[int]) -> str:
    """`4-6, 9`"""
    runs: list[list[int]] = []
    for line in sorted(set(lines)):
        if runs and runs[-1][1] == line - 1:
            runs[-1][1] = line
        else:
            runs.append([line, line])
    return ", ".join(str(first) if first == last else f"{first}-{last}" for first, last in runs)


def nearest(word: str, choices: Iterable[str], likeness: float = 0.6) -> str | None:
    """Return the choice that `word` is most likely a misspelling of."""
    from difflib import get_close_matches

    spellings = {choice.casefold(): choice for choice in choices}
    close = get_close_matches(word.casefold(), spellings, n=1, cutoff=likeness)
    return spellings[close[0]] if close else None


def code(text: object, most: int = 200) -> str:
    """Return a name, path or command within a message. Markdown and HTML may set it as code."""
    return "`" + shorten(str(text), most).replace("`", "'") + "`"


def percent(value: float) -> str:
    """`88.8%` and `100%`. It adds no rounding, so 99.99999 does not turn into 100."""
    return f"{value}".removesuffix(".0") + "%"
