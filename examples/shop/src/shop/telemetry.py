"""Counters, and a page on which Prometheus can read them."""

from http.server import BaseHTTPRequestHandler, HTTPServer

_exported: list["Counter"] = []


class Counter:
    def __init__(self, name: str) -> None:
        self.name = name.replace(".", "_")
        self.value = 0
        _exported.append(self)

    def increment(self) -> None:
        self.value += 1


def exposition() -> str:
    return "".join(f"# TYPE {one.name} counter\n{one.name} {one.value}\n" for one in _exported)


class _Page(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "text/plain; version=0.0.4")
        self.end_headers()
        self.wfile.write(exposition().encode())


def metrics_server(port: int) -> HTTPServer:
    return HTTPServer(("127.0.0.1", port), _Page)
