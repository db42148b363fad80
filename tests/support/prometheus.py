"""A real Prometheus that scrapes the example, and small servers that misbehave. All on loopback."""

import contextlib
import json
import os
import re
import subprocess
import sys
import threading
import time
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlencode

from tests.support.tools import REPOSITORY, tool

_SHOP = """
import sys, threading
from shop import stock, telemetry
server = telemetry.metrics_server(0)
threading.Thread(target=server.serve_forever, daemon=True).start()
print(server.server_port, flush=True)
for line in sys.stdin:
    exec(line)
"""
_CONFIG = """
global: {scrape_interval: 100ms}
scrape_configs: [{job_name: shop, static_configs: [{targets: ["127.0.0.1:%d"]}]}]
"""


class ScrapedShop:
    def __init__(self, shop, port):
        self._shop, self._port = shop, port
        self.url = f"http://127.0.0.1:{port}"

    def do(self, line, until):
        """Run a line of Python in the shop, and wait until the PromQL has a result."""
        print(line, file=self._shop.stdin, flush=True)
        _eventually(lambda: self._has(until), until)

    def _has(self, promql):
        with contextlib.closing(HTTPConnection("127.0.0.1", self._port, timeout=30)) as connection:
            connection.request("GET", "/api/v1/query?" + urlencode({"query": promql}))
            reply = connection.getresponse()
            return reply.status == 200 and json.load(reply)["data"]["result"]


@contextlib.contextmanager
def scraped_shop(folder):
    program, log = tool("prometheus"), folder / "log"
    with _running(
        [sys.executable, "-B", "-c", _SHOP],
        env={**os.environ, "PYTHONPATH": str(REPOSITORY / "examples/shop/src")},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
    ) as shop:
        (folder / "config.yml").write_text(_CONFIG % int(shop.stdout.readline()))
        command = [
            program,
            f"--config.file={folder / 'config.yml'}",
            f"--storage.tsdb.path={folder / 'data'}",
            "--web.listen-address=127.0.0.1:0",
        ]
        with log.open("w") as output, _running(command, stderr=output):
            listening = re.compile(r'"Listening on".* address=127\.0\.0\.1:(\d+)')
            port = _eventually(lambda: listening.search(log.read_text()), "Prometheus to listen")
            scraped = ScrapedShop(shop, int(port[1]))
            scraped.do("", until="up == 1")
            yield scraped


@contextlib.contextmanager
def _running(command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def _eventually(attempt, what):
    deadline = time.monotonic() + 90
    while not (result := attempt()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return result


def reply(body, status=200, headers=""):
    """An HTTP reply. A body that is not bytes is sent as JSON."""
    body = body if isinstance(body, bytes) else json.dumps(body).encode()
    return f"HTTP/1.0 {status} X\r\n{headers}\r\n".encode() + body


def vector(**figures):
    result = [{"metric": {"figure": name}, "value": [1, text]} for name, text in figures.items()]
    return {"status": "success", "data": {"resultType": "vector", "result": result}}


@contextlib.contextmanager
def answering(answer, tls=None):
    """A server with `url`, and the requests it `heard`. `answer` is bytes, or yields them."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.heard.append(self)
            with contextlib.suppress(OSError):
                for part in [answer] if isinstance(answer, bytes) else answer():
                    self.wfile.write(part)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        server.heard = []
        threading.Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
