"""Instant queries to Prometheus.

A bare adapter of requests follows no redirect and uses no proxy, so the token goes to the named
host alone. No message holds the address, which would be posted in the comment.
"""

import contextlib
import json
import queue
import re
import ssl
import threading
from base64 import b64encode
from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple, NotRequired, TypedDict
from urllib.parse import urlsplit

import msgspec
import requests

from evidence_ladder import __version__
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.proofs import Incomplete
from evidence_ladder.model.words import code
from evidence_ladder.repo.files import MIB

TOKEN_VARIABLE = "EVIDENCE_LADDER_PROMETHEUS_TOKEN"
TIMEOUT: float = 20  # seconds, from connecting to the end of the reply

_CHECK_ADDRESS = "Give `--prometheus` the address under which `/api/v1/query` answers."
_TRY_AGAIN = "Check that Prometheus is up and can be reached from here, then prove it again."
NOT_PROMETHEUS = Incomplete("the server's reply is not that of Prometheus", _CHECK_ADDRESS)


class QueryFailed(Exception):
    def __init__(self, incomplete: Incomplete, is_for_all: bool = True) -> None:
        super().__init__(incomplete, is_for_all)
        self.incomplete = incomplete
        self.is_for_all = is_for_all  # another query would fare no better


class QueryResult(NamedTuple):
    values: dict[str, float]  # by one label's value
    is_partial: bool


class _Sample(TypedDict):
    metric: dict[str, str]
    value: tuple[float, str]


class _Vector(TypedDict):
    resultType: Literal["vector"]
    result: list[_Sample]


class _QueryReply(TypedDict):
    status: Literal["success"]
    data: _Vector
    warnings: NotRequired[list[str] | None]


class Prometheus:
    def __init__(self, url: str, environ: Mapping[str, str]) -> None:
        self._url = _checked(url).rstrip("/") + "/api/v1/query"
        self._credentials = _credentials(environ.get(TOKEN_VARIABLE, "").strip())

    def query(self, promql: str, label: str) -> QueryResult:
        """The value of each sample, by its `label`. Raises QueryFailed."""
        status, body = self._get_in_time(promql)
        try:
            document = json.loads(body)
        except (ValueError, RecursionError):
            document = None  # a proxy's error page
        if status != 200:
            raise self._refusal(status, document)
        try:
            reply = msgspec.convert(document, _QueryReply)
            samples = reply["data"]["result"]
            values = {sample["metric"][label]: float(sample["value"][1]) for sample in samples}
        except (msgspec.ValidationError, KeyError, ValueError):
            raise QueryFailed(NOT_PROMETHEUS) from None
        return QueryResult(values, bool(reply.get("warnings")))

    def _get_in_time(self, promql: str) -> tuple[int, bytes]:
        """Ask from a thread, since the timeout of requests starts anew with every byte."""
        replies: queue.Queue[tuple[int, bytes] | Incomplete] = queue.Queue()
        threading.Thread(target=lambda: replies.put(self._get(promql)), daemon=True).start()
        try:
            reply = replies.get(timeout=TIMEOUT)
        except queue.Empty:
            reply = Incomplete(f"Prometheus did not answer within {TIMEOUT:g} s", _TRY_AGAIN)
        if isinstance(reply, Incomplete):
            raise QueryFailed(reply)
        return reply

    def _get(self, promql: str) -> tuple[int, bytes] | Incomplete:
        headers = {"User-Agent": f"evidence-ladder/{__version__}", **self._credentials}
        query = {"query": promql.encode(errors="replace")}
        system = ssl.get_default_verify_paths()
        authorities = system.cafile or system.capath or True
        try:
            request = requests.Request("GET", self._url, headers, params=query).prepare()
            with (
                contextlib.closing(requests.adapters.HTTPAdapter()) as adapter,
                adapter.send(request, True, 2 * TIMEOUT, authorities) as reply,
            ):
                body = b""
                for piece in reply.iter_content(MIB // 16):
                    if len(body := body + piece) > MIB:
                        return Incomplete("the server's reply is over 1 MiB", _CHECK_ADDRESS)
                return reply.status_code, body
        except (OSError, ValueError) as error:
            return _why_failed(error)

    def _refusal(self, status: int, document: object) -> QueryFailed:
        reason = f"Prometheus answered {status}"
        if 300 <= status < 400:
            return QueryFailed(Incomplete(f"{reason}, and no redirect is followed", _CHECK_ADDRESS))
        if status in (401, 403):
            return QueryFailed(
                Incomplete(reason, f"Set {TOKEN_VARIABLE} to a token that may query it.")
            )
        said = document.get("error") if isinstance(document, dict) else None
        # A server that was given the token could quote it, in any spelling.
        if isinstance(said, str) and not self._credentials:
            reason += f" ({code(ascii(said)[1:-1])})"
        if said and status in (400, 422):
            action = "Check the labels in the law's `telemetry`, and the server's query limits."
            return QueryFailed(Incomplete(reason, action), is_for_all=False)
        is_passing = status == 429 or status >= 500
        return QueryFailed(Incomplete(reason, _TRY_AGAIN if is_passing else _CHECK_ADDRESS))


def _why_failed(error: BaseException) -> Incomplete:
    for cause in _causes(error):
        if isinstance(cause, ssl.SSLCertVerificationError):
            action = "Check the host's name, or set SSL_CERT_FILE to your authority's certificate."
            return Incomplete("the certificate of Prometheus is not trusted", action)
        if isinstance(cause, OSError) and cause.strerror and not isinstance(cause, ssl.SSLError):
            return Incomplete(f"Prometheus could not be reached ({cause.strerror})", _TRY_AGAIN)
    return NOT_PROMETHEUS


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__


def _checked(url: str) -> str:
    if re.search("[@?#]", url):
        raise UnusableInput(
            "The address of Prometheus holds credentials or a query, which logs would show.",
            f"Give the plain address, and put the token or `user:password` in {TOKEN_VARIABLE}.",
        )
    with contextlib.suppress(ValueError):
        address = urlsplit(url)
        is_sound = re.fullmatch("[!-~]+", url) and address.scheme in ("http", "https")
        if is_sound and (address.hostname or "").encode("idna") and address.port != 0:
            return url
    raise UnusableInput(
        "The address of Prometheus is not an http or https URL.",
        "Give one such as `https://prometheus.example.com:9090`.",
    )


def _credentials(token: str) -> dict[str, str]:
    """Prometheus itself takes only a password; a bearer token is for what stands before it."""
    if not token:
        return {}
    if not token.isprintable() or not (":" in token or token.isascii()):
        raise UnusableInput(
            f"{TOKEN_VARIABLE} holds a character that no token has.",
            "Set it to the token alone, on one line.",
        )
    if ":" in token:
        return {"Authorization": f"Basic {b64encode(token.encode()).decode()}"}
    return {"Authorization": f"Bearer {token}"}
