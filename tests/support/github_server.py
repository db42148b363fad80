"""GitHub on a loopback port: the REST calls that the action makes, and git over HTTP."""

import contextlib
import json
import os
import re
import ssl
import subprocess
import threading
from base64 import b64encode
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

from tests.support.rest_description import conform

REPO = "acme/shop"
TOKEN = "ghs_0nlyForTheLoopbackServer"
JOB_BOT = "github-actions[bot]"
PREFIX = "/api/v3"  # as on Enterprise Server
_OF_SETTINGS = re.compile(f"/repos/{REPO}/(?:branches|rules|codeowners)/")


class Call(NamedTuple):
    verb: str
    path: str
    query: dict
    body: object
    authorization: str | None


class Reply(NamedTuple):
    status: int
    body: object = None
    headers: dict = {}  # noqa: RUF012
    drips: bool = False  # it arrives a byte at a time, and never ends


class _Scripted(NamedTuple):
    verb: str
    reply: Reply | None
    after_acting: bool


def refusal(status, message, **headers):
    return Reply(status, {"message": message}, {k.replace("_", "-"): v for k, v in headers.items()})


def user(login):
    return {"login": login, "type": "Bot" if login.endswith("[bot]") else "User"}


def self_signed(project):
    """A TLS context for a server. Its certificate is left in the project, as `ca.pem`."""
    subject = ("-subj", "/CN=tests", "-addext", "subjectAltName=IP:127.0.0.1")
    key = ("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", "key.pem")
    assert project.run("openssl", "req", "-x509", *key, *subject, "-out", "ca.pem").status == 0
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(project.root / "ca.pem", project.root / "key.pem")
    return tls


class GitHubServer(ThreadingHTTPServer):
    """`folder` holds the repositories, each at `OWNER/NAME`."""

    def __init__(self, folder, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.folder, self.closing = folder, threading.Event()
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.login = JOB_BOT  # whose token it is
        self.read_only = False
        self.git_reply = None  # set it to stop serving git
        self.next_page_host = self.url
        self.comments, self.statuses, self.pulls = [], [], []
        self.settings = {}  # replies about branches and code owners, by path; else they are refused
        self.calls, self.git_calls = [], []
        self._scripted, self._errors = [], []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()
        assert not self._errors, self._errors

    def add_comment(self, login, body, pull_request=7):
        number = max((comment["id"] for comment in self.comments), default=0) + 1
        thread = f"{self.url}{PREFIX}/repos/{REPO}/issues/{pull_request}"
        self.comments.append(
            {"id": number, "user": login and user(login), "body": body, "issue_url": thread}
        )
        return self.comments[-1]

    def fail(self, verb, reply, *, times=1, after_acting=False):
        """Answer the next requests of this verb with `reply`; with None, hang up on them."""
        self._scripted += [_Scripted(verb, reply, after_acting)] * times

    def answer(self, call):
        self.calls.append(call)
        scripted = next(
            (scripted for scripted in self._scripted if scripted.verb == call.verb), None
        )
        try:
            if not scripted and _OF_SETTINGS.match(call.path):
                return self._setting(call)
            if not scripted:
                return conform(call, self._act(call))
            self._scripted.remove(scripted)
            if scripted.after_acting:
                self._act(call)
            return scripted.reply
        except Exception as error:  # raised again in the test's own thread
            self._errors.append(f"{call.verb} {call.path}: {error}")
            return refusal(400, "The test server failed")

    def _setting(self, call):
        """The description that we have lacks these operations, so they are not checked."""
        body = self.settings.get(unquote(call.path).removeprefix(f"/repos/{REPO}/"))
        return refusal(403, "Resource not accessible") if body is None else Reply(200, body)

    def _act(self, call):
        if call.authorization not in (f"token {TOKEN}", f"Bearer {TOKEN}"):
            return refusal(401, "Bad credentials")
        is_app_asking_who = call.path == "/user" and self.login.endswith("[bot]")
        if is_app_asking_who or (self.read_only and call.verb != "GET"):
            return refusal(403, "Resource not accessible by integration")
        if call.body and len(call.body.get("body", "")) > 65_536:
            return refusal(422, "Body is too long (maximum is 65536 characters)")
        for route, act in (
            (r"GET /user", lambda _: Reply(200, user(self.login))),
            (r"GET /issues/(\d+)/comments", self._list_comments),
            (r"POST /issues/(\d+)/comments", self._create_comment),
            (r"PATCH /issues/comments/(\d+)", self._edit_comment),
            (r"DELETE /issues/comments/(\d+)", self._delete_comment),
            (r"GET /commits/(\w+)/statuses", self._list_statuses),
            (r"POST /statuses/(\w+)", self._create_status),
            (r"GET /pulls", self._list_pulls),
            (r"GET /compare/(.+)\.\.\.(.+)", self._compare),
        ):
            path = call.path.removeprefix(f"/repos/{REPO}")
            if found := re.fullmatch(route, f"{call.verb} {path}"):
                return act(call, *map(unquote, found.groups()))
        raise AssertionError("no such route")

    def _list_comments(self, call, number):
        return self._page(call, [c for c in self.comments if c["issue_url"].endswith(f"/{number}")])

    def _create_comment(self, call, number):
        return Reply(201, self.add_comment(self.login, call.body["body"], number))

    def _edit_comment(self, call, number):
        """Whoever may write to the repository may edit anybody's comment."""
        (comment,) = [comment for comment in self.comments if comment["id"] == int(number)]
        comment["body"] = call.body["body"]
        return Reply(200, comment)

    def _delete_comment(self, _, number):
        self.comments[:] = [comment for comment in self.comments if comment["id"] != int(number)]
        return Reply(204, b"")

    def _list_statuses(self, call, commit):
        return self._page(call, [s for s in reversed(self.statuses) if s["commit"] == commit])

    def _create_status(self, call, commit):
        assert len(call.body["description"]) <= 140
        self.statuses.append({**call.body, "commit": commit})
        return Reply(201, call.body)

    def _list_pulls(self, call):
        return self._page(call, [p for p in self.pulls if p["head"]["label"] == call.query["head"]])

    def _compare(self, _, base, head):
        git = ["git", "merge-base", base, head]
        found = subprocess.run(git, cwd=self.folder / REPO, capture_output=True, text=True)
        if found.returncode:
            return refusal(404, "Not Found")
        return Reply(200, {"merge_base_commit": {"sha": found.stdout.strip()}})

    def _page(self, call, items):
        size, page = min(int(call.query.get("per_page", 30)), 100), int(call.query.get("page", 1))
        link = f'<{self.next_page_host}{PREFIX}{call.path}?page={page + 1}>; rel="next"'
        headers = {"Link": link} if page * size < len(items) else {}
        return Reply(200, items[(page - 1) * size : page * size], headers)

    def answer_git(self, call, headers):
        """Through git's own CGI program. The repositories are private."""
        self.git_calls.append(call)
        if self.git_reply:
            return self.git_reply
        if call.authorization != "Basic " + b64encode(f"x-access-token:{TOKEN}".encode()).decode():
            return Reply(401, b"", {"WWW-Authenticate": 'Basic realm="GitHub"'})
        if self.read_only and "git-receive-pack" in (call.path + str(call.query)):
            return Reply(403, b"Write access to repository not granted.")
        variables = {
            "REMOTE_USER": self.login,  # without one, it takes no push
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(self.folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": headers.get("Git-Protocol", ""),
            "HTTP_CONTENT_ENCODING": headers.get("Content-Encoding", ""),
            "CONTENT_TYPE": headers.get("Content-Type", ""),
            "REQUEST_METHOD": call.verb,
            "PATH_INFO": call.path,
            "QUERY_STRING": "&".join(map("=".join, call.query.items())),
        }
        done = subprocess.run(
            ["git", "http-backend"], env=variables, input=call.body, capture_output=True
        )
        head, _, body = done.stdout.partition(b"\r\n\r\n")
        fields = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return Reply(int(fields.pop("Status", "200")[:3]), body, fields)


class _Handler(BaseHTTPRequestHandler):
    def respond(self):
        address = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        query = dict(parse_qsl(address.query))
        call = Call(self.command, address.path, query, body, self.headers["Authorization"])
        if call.path.startswith(f"{PREFIX}/"):
            path, document = call.path.removeprefix(PREFIX), json.loads(body or "null")
            reply = self.server.answer(call._replace(path=path, body=document))
        else:
            reply = self.server.answer_git(call, self.headers)
        if reply and reply.drips:
            self.drip()
        elif reply:
            data = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
            self.send_response(reply.status)
            for name, value in {**reply.headers, "Content-Length": len(data)}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(data)

    def drip(self):
        self.send_response(200)
        self.end_headers()
        with contextlib.suppress(OSError):
            while not self.server.closing.wait(0.02):
                self.wfile.write(b" ")

    do_GET = do_POST = do_PATCH = do_DELETE = respond  # noqa: N815

    def log_message(self, *_):
        pass
