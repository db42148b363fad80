"""GitHub's REST API. PyGithub does the HTTP; the deadline and the retries are decided here.

PyGithub's own retry repeats a POST, which can comment twice, and waits out a rate limit with no
cap. Its objects follow addresses that a reply names; we ask only for paths of our own making.
"""

import contextlib
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from threading import Thread
from typing import TYPE_CHECKING, TypeVar

from msgspec import Struct

from evidence_ladder import __version__
from evidence_ladder.github import certificates
from evidence_ladder.github.settings import Settings
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.words import shorten
from evidence_ladder.store.json import parse_json

if TYPE_CHECKING:
    from github.Requester import Requester

DEADLINE: float = 90  # seconds, for all the requests and waits of a run
TIMEOUT: float = 10  # seconds, for one request and the whole of its reply
_RETRIES = 3  # for the run, and not for each request
_RATE_LIMIT_WAIT = 60  # what GitHub asks for where it names no time
_MOST_PAGES = 100

_TRY_LATER = "This is usually temporary. Wait a little, and run the job again."
_CHECK_ADDRESS = "Check GITHUB_API_URL."
_CHECK_TOKEN = "Check the input `token`. By default it is the job's own."

_Result = TypeVar("_Result")


class ApiFailed(UnusableInput):
    """A request failed. `wait` is how long until a retry may help, or None if none will."""

    def __init__(
        self, message: str, next: str, status: int | None = None, wait: float | None = None
    ) -> None:
        super().__init__(message, next)
        self.status, self.wait = status, wait

    @property
    def is_refusal(self) -> bool:
        """GitHub answers 404 for what a token may not see, and 403 for a rate limit too."""
        return self.status in (403, 404) and self.wait is None


class _ErrorReply(Struct):
    message: str = ""


class Api:
    def __init__(self, settings: Settings) -> None:
        self.repository = f"/repos/{settings.job.repository}"
        self._job, self._token = settings.job, settings.inputs.token
        self._secrets = settings.secrets
        self._time_left, self._retries_left = DEADLINE, _RETRIES
        self._rate_limit: ApiFailed | None = None  # until it has been waited out
        self._requester: Requester | None = None

    def with_retries(self, attempt: Callable[[], _Result]) -> _Result:
        """Repeat `attempt` through passing failures. It must be safe to repeat from its start."""
        while True:
            try:
                return attempt()
            except ApiFailed as failure:
                affordable = self._time_left - 2 * TIMEOUT  # what is still to post needs the rest
                if failure.wait is None or failure.wait > affordable or not self._retries_left:
                    raise
                time.sleep(failure.wait)
                self._time_left -= failure.wait
                self._retries_left -= 1
                self._rate_limit = None

    def get(self, path: str, shape: type[_Result], **query: str | int) -> _Result:
        return _parse(self._request("GET", path, query)[1], shape)

    def pages(self, path: str, shape: type[_Result], **query: str | int) -> Iterator[_Result]:
        """Yield the pages of a list. Each is asked for only when it is reached."""
        for page in range(1, _MOST_PAGES + 1):
            headers, text = self._request("GET", path, {**query, "per_page": 100, "page": page})
            yield _parse(text, shape)
            if 'rel="next"' not in headers.get("link", ""):
                return
        raise ApiFailed(f"GitHub's list has over {_MOST_PAGES} pages", _CHECK_ADDRESS)

    def send(self, verb: str, path: str, **fields: str | None) -> None:
        body = {key: text for key, text in fields.items() if text is not None}
        self._request(verb, path, {}, body or None)

    def _request(
        self, verb: str, path: str, query: dict[str, str | int], body: object = None
    ) -> tuple[Mapping[str, str], str]:
        if self._rate_limit:
            raise self._rate_limit
        if self._time_left <= 0:
            raise ApiFailed(f"GitHub took over {DEADLINE:g} seconds in all", _TRY_LATER)
        requester = self._requester = self._requester or self._connect()
        started = time.monotonic()
        try:
            status, headers, text = _within(
                min(TIMEOUT, self._time_left),
                lambda: requester.requestJson(verb, path, query, input=body),
            )
        except OSError as error:
            self._requester = None  # a request that timed out may still be using it
            raise _unanswered(error) from None
        except RuntimeError:  # PyGithub's refusal to follow a redirect to another host
            raise ApiFailed("GitHub redirected the request elsewhere", _CHECK_ADDRESS) from None
        finally:
            self._time_left -= time.monotonic() - started
        if status >= 300:
            raise self._failure(status, headers, text)
        return headers, text

    def _connect(self) -> "Requester":
        if not self._job.api_url.startswith(("https://", "http://")):
            raise ApiFailed("GITHUB_API_URL is not a URL", _CHECK_ADDRESS)
        if not self._token.secret:
            raise ApiFailed("the input `token` is empty", _CHECK_TOKEN)

        from github import Auth, Github

        return Github(
            auth=Auth.Token(self._token.secret),
            base_url=self._job.api_url,
            user_agent=f"evidence-ladder/{__version__}",
            verify=certificates.bundle(self._job.authorities) or certificates.public_bundle(),
            retry=None,
            seconds_between_requests=None,
            seconds_between_writes=None,
        ).requester

    def _failure(self, status: int, headers: Mapping[str, str], text: str) -> ApiFailed:
        said = ""
        with contextlib.suppress(UnusableInput):  # a proxy's error page
            said = shorten(self._secrets.mask(_parse(text, _ErrorReply).message), 200)
        message = f"GitHub answered {status}" + (f" ({said})" if said else "")
        if (wait := _wait_asked_for(status, headers, said)) is not None:
            self._rate_limit = ApiFailed(message, _TRY_LATER, status, wait)
            return self._rate_limit
        if status >= 500:
            return ApiFailed(message, _TRY_LATER, status, wait=1)
        remedy = (
            _CHECK_TOKEN
            if status == 401
            else "Fix the cause that GitHub gives, and run the job again."
        )
        return ApiFailed(message, remedy, status)


def _within(seconds: float, call: Callable[[], _Result]) -> _Result:
    """Call, or raise TimeoutError. A socket's timeout starts again with each byte that arrives."""
    result: Future[_Result] = Future()

    def work() -> None:
        try:
            result.set_result(call())
        except Exception as error:
            result.set_exception(error)

    Thread(target=work, daemon=True).start()  # an executor would wait for it at exit
    return result.result(seconds)


def _parse(text: str, shape: type[_Result]) -> _Result:
    return parse_json(text, "GitHub's reply", shape, _CHECK_ADDRESS)


def _unanswered(error: OSError) -> ApiFailed:
    if certificates.is_about_a_certificate(error):
        return ApiFailed("the server's TLS certificate is not trusted", certificates.HOW_TO_TRUST)
    return ApiFailed(f"GitHub did not answer ({type(error).__name__})", _TRY_LATER, wait=1)


def _wait_asked_for(status: int, headers: Mapping[str, str], said: str) -> float | None:
    if headers.get("retry-after", "").isdecimal():
        return int(headers["retry-after"])
    reset = headers.get("x-ratelimit-reset", "")
    if status in (403, 429) and headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return max(int(reset) - time.time(), 1)
    return _RATE_LIMIT_WAIT if status == 429 or "rate limit" in said.lower() else None
