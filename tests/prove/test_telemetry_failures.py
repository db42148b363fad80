import socket
import ssl
import time

import pytest

from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.prove import prometheus
from evidence_ladder.prove.prometheus import TOKEN_VARIABLE
from evidence_ladder.prove.telemetry import prove_telemetry
from tests.support.manifests import load
from tests.support.prometheus import answering, reply, vector

LAWS = load(
    "laws: {LAW-a: {severity: S1, telemetry: law.a}, LAW-b: {severity: S1, telemetry: law.b}}"
).laws
TOKEN = "s3cret-t0ken"
LIVE = vector(series="2", violations="1200", lately="2")


def prove(url, token=""):
    return prove_telemetry(LAWS, url, {TOKEN_VARIABLE: token})["LAW-b"]


def why_unknown(url, token=""):
    result = prove(url, token)
    assert not result.findings
    return f"{result.incomplete.reason}. {result.incomplete.next}"


def test_an_unreachable_server_is_unknown():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        said = why_unknown(f"http://127.0.0.1:{deaf.getsockname()[1]}")
    assert "could not be reached (Connection refused)" in said


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (reply(b"", 401), TOKEN_VARIABLE),
        (reply(b"<html>", 404), "/api/v1/query"),
        (reply(LIVE, 503), "answered 503. Check that Prometheus is up"),
        (reply({"error": "a\n\x1b[0m"}, 500), r"(`a\n\x1b[0m`)"),
        (reply(b" " * (2 << 20)), "over 1 MiB"),
        *(
            (nonsense, "not that of Prometheus")
            for nonsense in (
                b"",
                b"SSH-2.0\r\n",
                reply(b"<html>Sign in</html>"),
                reply(b"\xff\xfe\xfd"),
                reply(b"[" * 100_000),
                reply(LIVE)[:-9],
                reply([]),
                reply({**LIVE, "status": "error"}),
                reply(vector(series="1")),
                reply(vector(other="1")),
                reply(vector(series="0", violations="0", lately="1")),
                reply(vector(series="NaN", violations="0", lately="1")),
                reply(vector(series="1", violations="many", lately="1")),
            )
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_server_that_fails_is_unknown_and_asked_once(answer, expected):
    with answering(answer) as server:
        assert expected in why_unknown(server.url)
    assert len(server.heard) == 1


@pytest.mark.parametrize("value", ["NaN", "+Inf", "-1"])
def test_a_value_that_is_no_count_is_unknown(value):
    with answering(reply(vector(series="1", violations=value, lately="1"))) as server:
        assert "which is not a count" in why_unknown(server.url)


def test_a_partial_answer_does_not_refute():
    with answering(reply({**vector(), "warnings": ["a store is down"]})) as server:
        assert "may be partial" in why_unknown(server.url)


@pytest.mark.parametrize("opening", [b"", b"HTTP/1.0 200 OK\r\nX: ", reply(LIVE)])
def test_a_reply_that_drips_for_ever_is_given_up(monkeypatch, opening):
    def drip():
        yield opening
        while True:
            time.sleep(0.01)
            yield b" "

    monkeypatch.setattr(prometheus, "TIMEOUT", 0.2)
    with answering(drip) as server:
        assert "did not answer within 0.2 s" in why_unknown(server.url)


@pytest.mark.parametrize(
    ("token", "header"), [("", None), (f"{TOKEN}\n", f"Bearer {TOKEN}"), ("a:b", "Basic YTpi")]
)
def test_the_token_is_sent_in_a_header(token, header):
    """It is in no address, which a server would log."""
    with answering(reply(LIVE)) as server:
        assert prove(f"{server.url}/prom/", token).summary == "1,200 violations in 2 fresh series"
    request = server.heard[0]
    assert request.headers["Authorization"] == header
    assert request.path.startswith("/prom/api/v1/query?query=")
    assert TOKEN not in request.path


@pytest.mark.parametrize("status", [301, 302, 307, 308])
def test_no_redirect_is_followed(status):
    """`elsewhere` hears nothing."""
    with answering(reply(LIVE)) as elsewhere:
        with answering(reply(b"", status, f"Location: {elsewhere.url}/\r\n")) as server:
            assert "no redirect is followed" in why_unknown(server.url, TOKEN)
        assert elsewhere.heard == []


def test_no_proxy_is_used(monkeypatch):
    """A proxy is another host."""
    with answering(reply(LIVE)) as proxy, answering(reply(LIVE)) as server:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "")
        prove(server.url, TOKEN)
    assert (len(proxy.heard), len(server.heard)) == (0, 2)


@pytest.mark.parametrize(
    "answer",
    [
        *(reply({"error": f"bad {TOKEN}"}, status) for status in (400, 401, 500)),
        reply(vector(series=TOKEN)),
        TOKEN.encode(),
    ],
)
def test_a_server_that_quotes_the_token_is_not_quoted(answer):
    """A proof is stored, and posted in the comment."""
    with answering(answer) as server:
        result = prove(server.url, TOKEN)
    assert result.incomplete
    assert TOKEN not in repr(result)


@pytest.mark.parametrize(
    ("url", "token"),
    [
        (f"http://me:{TOKEN}@HOST", ""),
        (f"me:{TOKEN}@HOST", ""),
        (f"http://HOST/?token={TOKEN}", ""),
        (f"http://HOST/#{TOKEN}", ""),
        ("http://HOST", f"{TOKEN}\r\nX: y"),
        ("http://HOST", f"{TOKEN}é"),
    ],
)
def test_credentials_that_cannot_be_used_are_refused_unseen(url, token):
    """Nor is anything sent."""
    with answering(reply(LIVE)) as server, pytest.raises(UnusableInput) as refusal:
        prove(url.replace("HOST", server.url.removeprefix("http://")), token)
    assert TOKEN not in repr(refusal.value.findings)
    assert TOKEN_VARIABLE in repr(refusal.value.findings)
    assert server.heard == []


@pytest.mark.parametrize(
    "url", ["", "HOST", "ftp://HOST", "http://", "http://HOSTx", "http://[HOST", "http://HOST/a b"]
)
def test_what_is_no_address_is_refused(url):
    with answering(reply(LIVE)) as server, pytest.raises(UnusableInput, match="http or https URL"):
        prove(url.replace("HOST", server.url.removeprefix("http://")))


def test_the_token_goes_only_to_a_server_whose_certificate_is_trusted(project, monkeypatch):
    """Anybody could be answering."""
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert"
    names = "-subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    assert project.run("openssl", *request.split(), *names.split()).status == 0
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(project.root / "cert", project.root / "key")
    with answering(reply(LIVE), tls) as server:
        assert "SSL_CERT_FILE" in why_unknown(server.url, TOKEN)
        assert server.heard == []
        monkeypatch.setenv("SSL_CERT_FILE", str(project.root / "cert"))
        assert prove(server.url, TOKEN).figures == {"series": 2, "violations": 1200}
