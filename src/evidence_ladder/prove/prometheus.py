"""Instant queries to Prometheus.

http.client follows no redirect and uses no proxy, so the token goes to the named host alone. No
message holds the address, which would be posted in the comment.
"""

import contextlib
import http.client
import json
import re
import socket
import ssl
import threading
from base64 import b64encode
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import SplitResult, urlencode, urlsplit

from evidence_ladder import __version__
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.proofs import Doubt
from evidence_ladder.model.words import code
from evidence_ladder.repo.files import MIB
from evidence_ladder.store.json import Field

TOKEN_VARIABLE = "EVIDENCE_LADDER_PROMETHEUS_TOKEN"
TIMEOUT: float = 10  # seconds: to connect, and again for the whole of a reply

_CHECK_ADDRESS = "Give `--prometheus` the address under which `/api/v1/query` answers."
_TRY_AGAIN = "Check that Prometheus is up and can be reached from here, then prove it again."
NONSENSE = Doubt("the server's reply is not that of Prometheus", _CHECK_ADDRESS)


class Unanswered(Exception):
    def __init__(self, doubt: Doubt, is_for_all: bool = True) -> None:
        super().__init__(doubt, is_for_all)
        self.doubt = doubt
        self.is_for_all = is_for_all  # another query would fare no better


class Answer(NamedTuple):
    values: dict[str, float]  # by one label's value
    is_partial: bool


class Prometheus:
    def __init__(self, url: str, environ: Mapping[str, str]) -> None:
        self._address = _address(url)
        self._credentials = _credentials(environ.get(TOKEN_VARIABLE, "").strip())

    def query(self, promql: str, label: str) -> Answer:
        """Raises Unanswered."""
        status, body = self._get(urlencode({"query": promql}, errors="replace"))
        try:
            document = json.loads(body)
        except (ValueError, RecursionError):
            document = None  # a proxy's error page
        if status != 200:
            raise self._refusal(status, document)
        try:
            return _answer(Field(document, "", ""), label)
        except (UnusableInput, ValueError):
            raise Unanswered(NONSENSE) from None

    def _get(self, query: str) -> tuple[int, bytes]:
        try:
            with contextlib.closing(self._connection()) as connection:
                connection.connect()
                return self._exchange(connection, query)
        except ssl.SSLCertVerificationError:
            action = "Check the host's name, or set SSL_CERT_FILE to your authority's certificate."
            doubt = Doubt("the certificate of Prometheus is not trusted", action)
        except TimeoutError:
            doubt = Doubt(f"Prometheus did not answer within {TIMEOUT:g} s", _TRY_AGAIN)
        except (http.client.HTTPException, ssl.SSLError):
            doubt = NONSENSE
        except OSError as error:
            doubt = Doubt(f"Prometheus could not be reached ({error.strerror})", _TRY_AGAIN)
        raise Unanswered(doubt)

    def _connection(self) -> http.client.HTTPConnection:
        if self._address.scheme == "https":
            return http.client.HTTPSConnection(self._address.netloc, timeout=TIMEOUT)
        return http.client.HTTPConnection(self._address.netloc, timeout=TIMEOUT)

    def _exchange(self, connection: http.client.HTTPConnection, query: str) -> tuple[int, bytes]:
        """A socket's timeout starts anew with every byte, so a timer hangs up."""
        line, is_late = connection.sock, threading.Event()

        def hang_up() -> None:
            is_late.set()
            with contextlib.suppress(OSError):
                socket.socket.shutdown(line, socket.SHUT_RDWR)  # beneath TLS, if there is any

        headers = {"User-Agent": f"evidence-ladder/{__version__}", **self._credentials}
        path = f"{self._address.path.rstrip('/')}/api/v1/query?{query}"
        timer = threading.Timer(TIMEOUT, hang_up)
        timer.start()
        try:
            connection.request("GET", path, headers=headers)
            with connection.getresponse() as reply:
                body = reply.read(MIB + 1)
        finally:
            timer.cancel()
            if is_late.is_set():
                raise TimeoutError
        if len(body) > MIB:
            raise Unanswered(Doubt("the server's reply is over 1 MiB", _CHECK_ADDRESS))
        return reply.status, body

    def _refusal(self, status: int, document: object) -> Unanswered:
        reason = f"Prometheus answered {status}"
        if 300 <= status < 400:
            return Unanswered(Doubt(f"{reason}, and no redirect is followed", _CHECK_ADDRESS))
        if status in (401, 403):
            return Unanswered(Doubt(reason, f"Set {TOKEN_VARIABLE} to a token that may query it."))
        said = document.get("error") if isinstance(document, dict) else None
        # A server that was given the token could quote it, in any spelling.
        if isinstance(said, str) and not self._credentials:
            reason += f" ({code(ascii(said)[1:-1])})"
        if said and status in (400, 422):
            action = "Check the labels in the law's `telemetry`, and the server's query limits."
            return Unanswered(Doubt(reason, action), is_for_all=False)
        is_passing = status == 429 or status >= 500
        return Unanswered(Doubt(reason, _TRY_AGAIN if is_passing else _CHECK_ADDRESS))


def _address(url: str) -> SplitResult:
    if re.search("[@?#]", url):
        raise UnusableInput(
            "The address of Prometheus holds credentials or a query, which logs would show.",
            f"Give the plain address, and put the token or `user:password` in {TOKEN_VARIABLE}.",
        )
    with contextlib.suppress(ValueError):
        address = urlsplit(url)
        is_sound = re.fullmatch("[!-~]+", url) and address.scheme in ("http", "https")
        if is_sound and (address.hostname or "").encode("idna") and address.port != 0:
            return address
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


def _answer(reply: Field, label: str) -> Answer:
    if (reply["status"].text(), reply["data"]["resultType"].text()) != ("success", "vector"):
        reply.refuse("a vector")
    values = {}
    for sample in reply["data"]["result"].elements():
        _, value = sample["value"].elements()
        values[sample["metric"][label].text()] = float(value.text())
    return Answer(values, bool(reply["warnings"].optional(Field.elements)))
