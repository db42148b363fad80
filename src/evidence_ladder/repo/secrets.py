"""Masking passwords and tokens in text that will be shown or stored.

A secret is known by its shape, or as the value of a variable whose name says that it is one.
Mask a text before shortening or escaping it: after that, a secret may no longer be recognised.
"""

import json
import os
import re
from base64 import b64encode
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from urllib.parse import quote, quote_plus, unquote

MASK = "***"

# Only the group is masked, if there is one. Each starts with a literal, which `re` finds quickly.
_URL_PASSWORD = r"""://[^\s:/@"<>]{0,256}:(?!\d*[/?#,])([^\s/"<>]{1,256}|[^\s@"<>]{1,256})@"""
_PARAMETER = (
    r"(?i:(?:[a-z-]{0,20}[_-]|account|sharedaccess|api)?"
    r"(?:password|passwd|pwd|secret|token|signature|sig|credential)"
    r"|(?:api|access|secret|account|sharedaccess)[_-]?key)"
    r"""=([^\s&;"'`<>]+)"""
)
_SHAPES = (
    _URL_PASSWORD,
    r"""://[\w.-]{0,256}:(?!\d*[/.…])([^\s/@"'<>]{1,256}?)(?:\.\.\.|…)""",  # cut short by a runner
    r"://([\w.~-]{20,256})@",  # a token in place of the user
    rf"\?{_PARAMETER}",
    rf"&(?:amp;)?{_PARAMETER}",
    rf";{_PARAMETER}",  # a connection string of ADO.NET, ODBC or Azure
    r"""user=[^\s,]{1,256} password=([^\s"'`]+)""",  # of libpq
    r"Bearer (?=[\w.~+/-]{0,64}\d)([\w.~+/-]{16,}=*)",
    r"Basic (?=[A-Za-z+/]{0,64}[\d=])([A-Za-z\d+/]{12,}=*)",
    r"PRIVATE KEY(?: BLOCK)?-----((?:[^-]|-(?!----)){40,8000})(?=-----END)",
    r"PRIVATE KEY(?: BLOCK)?-----((?:(?:\s|\\n|E )+[A-Za-z\d+/=]{16,})+)",  # without its end
    r"eyJ[\w-]{8,1000}\.[\w-]{8,}\.[\w-]*",  # JSON Web Token
    r"gh[pousr]_[A-Za-z\d]{30,}",  # GitHub
    r"github_pat_\w{30,}",
    r"gl(?:pat|dt|rt|ptt|cbt)-[\w-]{20,}",  # GitLab
    r"A(?:KIA|SIA)[A-Z\d]{16}",  # AWS
    r"AIza[\w-]{35}",  # Google
    r"ya29\.[\w-]{30,}",
    r"xox[abeprs]-[\w-]{20,}",  # Slack
    r"hooks\.slack\.com/services/([\w/]{20,})",
    r"sk_(?:live|test)_[A-Za-z\d]{20,}",  # Stripe
    r"rk_(?:live|test)_[A-Za-z\d]{20,}",
    r"whsec_[A-Za-z\d]{24,}",
    r"sk-(?<![\w-]sk-)(?=[\w-]{0,64}[A-Z\d])[\w-]{32,}",  # OpenAI, Anthropic
    r"SG\.[\w-]{22}\.[\w-]{43}",  # SendGrid
    r"npm_[A-Za-z\d]{36,}",
    r"pypi-AgE[\w-]{50,}",
    r"hf_[A-Za-z]{34,}",  # Hugging Face
    r"dckr_pat_[\w-]{24,}",  # Docker Hub
    r"hvs\.[\w-]{24,}",  # Vault
)
_SECRET_NAME = re.compile(
    r"PASSW|PASSPHRASE|SECRET|TOKEN(?!IZ)|CREDENTIAL|WEBHOOK|APIKEY|[_-]PWD$"
    r"|(?:^|[_-])(?:PASS|PW|KEYS?|AUTH|AUTHORIZATION|PAT|SALT|COOKIE)(?:$|[_-])"
)
_NAME_OF_A_SETTING = re.compile(
    r"[_-](?:FILE|PATH|DIR|SOCK|NAME|USER|USERNAME|HOST|TYPE|MODE|METHOD|MODEL|MODULE|PREFIX)$"
    r"|^GIT_CONFIG_KEY_|(?:CACHE|PUBLIC|PROJECT)_KEY"
)
_WORDS = re.compile(r"[a-z_ .-]{0,24}|[A-Z_ .-]{0,24}|[A-Z][a-z]{0,12}|[\d.]{0,12}")
_ELLIPSIS = re.compile(r"\n…\n|…|\.\.\.")
_SHORTEST = 6  # masking a shorter value, such as `true` or `root`, would garble ordinary text

_Span = tuple[int, int]


class Secrets:
    """The secrets of one environment. `more` are values that are known to be secret."""

    def __init__(self, environment: Mapping[str, str], more: Iterable[str] = ()) -> None:
        values = {value for value in (*_secret_values(environment), *more) if _is_long(value)}
        # A password such as `postgres` or `test_key` is also a part of ordinary names and paths.
        self._words = {value for value in values if _WORDS.fullmatch(value)}
        self._values = {text for value in values - self._words for text in _spellings(value)}

    def __bool__(self) -> bool:
        """Return True if any value is known. Shapes are masked either way."""
        return bool(self._values or self._words)

    def mask(self, text: str) -> str:
        """Mask any text, which may be a name or a path."""
        return _replace(text, [*_shape_spans(text), *self._value_spans(text)])

    def mask_output(self, text: str) -> str:
        """Mask what a test printed. There, a password that is an ordinary word is masked too."""
        spans = [*_shape_spans(text), *self._value_spans(text), *self._word_spans(text)]
        return _replace(text, spans)

    def mask_markup(self, text: str, *, words: bool) -> str:
        """Mask only the known values, in XML that has to stay well-formed."""
        spans = list(self._value_spans(text))
        if words:
            spans += self._word_spans(text)
        return _replace(text, spans)

    def _value_spans(self, text: str) -> Iterator[_Span]:
        for value in self._values:
            yield from _occurrences(value, text)
        if self._values and ("…" in text or "..." in text):
            for ellipsis in _ELLIPSIS.finditer(text):
                for value in self._values:
                    yield from _remains_of(value, text, *ellipsis.span())

    def _word_spans(self, text: str) -> Iterator[_Span]:
        for word in self._words:
            if word in text:
                alone = rf"(?<![\w/\\.<-]){re.escape(word)}(?![\w/\\=-]|\.\w|://)"
                yield from (found.span() for found in re.finditer(alone, text))


@cache
def environment_secrets() -> Secrets:
    """Read this process's secrets once, since each failed test's text is masked."""
    return Secrets(os.environ)


def _secret_values(environment: Mapping[str, str]) -> Iterator[str]:
    for name, value in environment.items():
        if "://" in value:
            for password in re.findall(_URL_PASSWORD, value):
                yield from (password, unquote(password))
        if _is_secret(name.upper(), value):
            yield from (line.strip() for line in value.splitlines())


def _is_secret(name: str, value: str) -> bool:
    if not _SECRET_NAME.search(name) or _NAME_OF_A_SETTING.search(name):
        return False
    if value.startswith(("http://", "https://")):  # AUTH_URL is an address, and no secret
        return "WEBHOOK" in name or "SECRET" in name
    return not (os.path.isabs(value) and os.path.exists(value))


def _is_long(value: str) -> bool:
    return len(value) >= _SHORTEST


def _spellings(value: str) -> set[str]:
    """List the ways in which a test, or the writer of its report, is likely to print a value."""
    data = value.encode("utf-8", "replace")
    printed = {value, repr(value)[1:-1], json.dumps(value)[1:-1], repr(data)[2:-1]}
    printed |= {quote(data, safe=""), quote_plus(data), b64encode(data).decode().rstrip("=")}
    spellings = set(printed)
    for text in printed:
        in_xml = text.replace("&", "&amp;").replace("<", "&lt;")
        for closed in (in_xml, in_xml.replace(">", "&gt;")):
            for double in ('"', "&quot;", "&#34;"):
                quoted = closed.replace('"', double)
                spellings.update(quoted.replace("'", single) for single in ("'", "&apos;", "&#39;"))
    return spellings


@cache
def _compiled_shapes() -> list[re.Pattern[str]]:
    return [re.compile(shape, re.ASCII) for shape in _SHAPES]


def _shape_spans(text: str) -> Iterator[_Span]:
    if _is_long(text):
        for shape in _compiled_shapes():
            if shape.search(text):  # quicker than starting an iterator, for the usual text
                yield from (found.span(shape.groups) for found in shape.finditer(text))


def _occurrences(value: str, text: str) -> Iterator[_Span]:
    start = text.find(value)
    while start >= 0:
        yield start, start + len(value)
        start = text.find(value, start + len(value))


def _remains_of(value: str, text: str, cut_start: int, cut_end: int) -> Iterator[_Span]:
    """Find a value's start before a cut and its end after one, as in `'madeup-9f...6c5b4a'`."""
    start = text.rfind(value[:_SHORTEST], max(cut_start - len(value), 0), cut_start)
    if start >= 0 and value.startswith(text[start:cut_start]):
        yield start, cut_start
    last = text.find(value[-_SHORTEST:], cut_end, cut_end + len(value))
    if last >= 0 and value.endswith(text[cut_end : last + _SHORTEST]):
        yield cut_end, last + _SHORTEST


def _replace(text: str, spans: list[_Span]) -> str:
    """Replace each span by the mask. Spans that overlap become one mask."""
    if not spans:
        return text
    pieces, position = [], 0
    for start, end in sorted(spans):
        if start >= position:
            pieces += [text[position:start], MASK]
        position = max(position, end)
    return "".join(pieces) + text[position:]
