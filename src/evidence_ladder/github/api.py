"""GitHub's REST API. PyGithub does the HTTP; when to wait and try again is decided here.

PyGithub's own retry repeats a POST, which can comment twice, and waits out a rate limit with no
cap. Its objects follow addresses that a reply names; we ask only for paths of our own making.
"""

import json
import time
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from evidence_ladder import __version__
from evidence_ladder.github.job import Job, Token
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.words import shorten
from evidence_ladder.store.json import Field

if TYPE_CHECKING:
    from github.Requester import Requester

_TIMEOUT = 10  # seconds, for one request
_PATIENCE = 30  # seconds, for all the failed attempts and waits of a run
_ATTEMPTS = 3
_MOST_PAGES = 100

_Result = TypeVar("_Result")


class ApiFailed(UnusableInput):
    """`wait` is how long until another attempt may help, or None if none will."""

    def __init__(self, message: str, status: int | None = None, wait: float | None = None) -> None:
        super().__init__(message, "Mend that, or wait for it to pass, and run the job again.")
        self.status, self.wait = status, wait

    @property
    def is_for_want_of_permission(self) -> bool:
        """GitHub answers 404 for what a token may not see, and 403 for a rate limit too."""
        return self.status in (403, 404) and self.wait is None


class Api:
    def __init__(self, job: Job, token: Token) -> None:
        self.repository = f"/repos/{job.repository}"
        self._url, self._token = job.api_url, token
        self._patience: float = _PATIENCE

    def persist(self, attempt: Callable[[], _Result]) -> _Result:
        """Repeat `attempt` through passing faults. It must be safe to repeat from its start."""
        tried = 0
        while True:
            started = time.monotonic()
            try:
                return attempt()
            except ApiFailed as failure:
                tried += 1
                self._patience -= time.monotonic() - started
                if failure.wait is None or failure.wait > self._patience or tried == _ATTEMPTS:
                    raise
                self._patience -= failure.wait
                time.sleep(failure.wait)

    def get(self, path: str, **query: str | int) -> Field:
        return self._request("GET", path, query)[0]

    def send(self, verb: str, path: str, **body: str | None) -> None:
        self._request(verb, path, {}, {key: text for key, text in body.items() if text is not None})

    def each(self, path: str, **query: str | int) -> Iterator[Field]:
        """The items of a list. A page is asked for only when it is reached."""
        for page in range(1, _MOST_PAGES + 1):
            items, headers = self._request("GET", path, {**query, "per_page": 100, "page": page})
            yield from items.elements()
            if 'rel="next"' not in headers.get("link", ""):
                return
        raise ApiFailed(f"GitHub's list has over {_MOST_PAGES} pages")

    @cached_property
    def _requester(self) -> "Requester":
        if not self._url.startswith(("https://", "http://")):
            raise ApiFailed("GITHUB_API_URL is not an address")
        if not self._token.secret:
            raise ApiFailed("the input `token` is empty")

        from github import Auth, Github

        return Github(
            auth=Auth.Token(self._token.secret),
            base_url=self._url,
            user_agent=f"evidence-ladder/{__version__}",
            timeout=_TIMEOUT,
            retry=None,
            seconds_between_requests=None,
            seconds_between_writes=None,
        ).requester

    def _request(
        self, verb: str, path: str, query: dict[str, str | int], body: object = None
    ) -> tuple[Field, Mapping[str, str]]:
        try:
            status, headers, text = self._requester.requestJson(verb, path, query, input=body)
        except OSError as error:
            raise ApiFailed(f"GitHub did not answer ({type(error).__name__})", wait=1) from None
        except RuntimeError:  # PyGithub's refusal to follow a redirect to another host
            raise ApiFailed("GitHub redirected the request to another address") from None
        try:
            reply = json.loads(text)
        except ValueError:
            reply = None  # a proxy's error page
        if status >= 300:
            said = str(reply.get("message", "")) if isinstance(reply, dict) else ""
            said = shorten(self._token.hide(said), 200)
            message = f"GitHub answered {status}" + (f" ({said})" if said else "")
            raise ApiFailed(message, status, _wait(status, headers, said))
        return Field(reply, "GitHub's reply", "Check GITHUB_API_URL."), headers


def _wait(status: int, headers: Mapping[str, str], said: str) -> float | None:
    if headers.get("retry-after", "").isdecimal():
        return int(headers["retry-after"])
    reset = headers.get("x-ratelimit-reset", "")
    if status in (403, 429) and headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return max(int(reset) - time.time(), 1)
    if status == 429 or "rate limit" in said.lower():
        return 5
    return 1 if status >= 500 else None
