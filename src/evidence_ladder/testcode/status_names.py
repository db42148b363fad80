"""The names that libraries give to HTTP statuses, so that `HTTPStatus.FORBIDDEN` is `403`."""

import re
from collections.abc import Sequence
from functools import cache
from http import HTTPStatus

_OTHER_NAMES = {
    "MOVED_TEMPORARILY": 302,
    "PAYLOAD_TOO_LARGE": 413,
    "CONTENT_TOO_LARGE": 413,
    "UNPROCESSABLE_CONTENT": 422,
    "INTERNAL_ERROR": 500,
}
_BEFORE = re.compile(
    r"(?i:(?:http)?status(?:codes?)?|codes|http)|fiber|requests|httpx|reqwest|::"
    r"|(?:HttpServlet)?Response|HttpURLConnection"
)
_AFTER = frozenset({"value", "as_u16", "getStatusCode"})


def with_numbers(tokens: Sequence[str], literal: str) -> Sequence[str]:
    """Replace each name of a status by its number. `literal` opens the token of a literal."""
    anywhere, qualified = _spellings(literal)
    if qualified.keys().isdisjoint(tokens):
        return tokens
    spelled: list[str] = []
    follows_a_status = False
    for token in tokens:
        if follows_a_status and token in _AFTER:
            continue
        is_qualified = bool(spelled) and _BEFORE.fullmatch(spelled[-1])
        number = (qualified if is_qualified else anywhere).get(token)
        follows_a_status = number is not None
        if number is None:
            spelled.append(token)
        elif token.startswith("is"):  # Spring's `status().isForbidden()`
            spelled += ["is", f"{literal}{number}"]
        else:
            while spelled and _BEFORE.fullmatch(spelled[-1]) and token[0] != literal:
                spelled.pop()
            spelled.append(f"{literal}{number}")
    return spelled


@cache
def _spellings(literal: str) -> tuple[dict[str, int], dict[str, int]]:
    """List the names that mean a status anywhere, and all that do after a name such as `codes`."""
    anywhere: dict[str, int] = {}
    qualified: dict[str, int] = {}
    for name, status in {**HTTPStatus.__members__, **_OTHER_NAMES}.items():
        number, joined = int(status), name.title().replace("_", "")
        own = (f"SC_{name}", f"HTTP_{name}", f"HTTP_{number}_{name}", f"{literal}:{name.lower()}")
        in_go = "StatusOK" if name == "OK" else f"Status{joined}"
        anywhere |= dict.fromkeys((*own, in_go), number)
        qualified |= dict.fromkeys((name, name.lower(), joined, f"is{joined}"), number)
    return anywhere, qualified | anywhere
