"""The production server, with fifty each of the clients that could hold its threads."""

import json
import signal
import socket
import sys
from contextlib import ExitStack, closing
from http.client import HTTPConnection, HTTPResponse
from subprocess import PIPE, Popen

import pytest

from tests.faults.test_outages import DECIDE, connected, cookies, sign_in
from tests.real_program import ROOT, Server
from tests.support import decision

MANY = 50


@pytest.fixture
def token(installation):
    installation.environment |= {"BACKTEST_ENABLED": "0", "TRADEMEMORY_REFLECT": "0", "TRADEMEMORY_VERIFY": "0"}
    return installation.run("token", "create", "scout")


def begun(server, request):
    client = socket.socket()
    client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    client.settimeout(120)
    client.connect(("127.0.0.1", server.port))
    client.sendall(request.encode())
    return client


def posting(token, body, length=None):
    head = f"POST {DECIDE} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\n"
    return f"{head}Content-Length: {length or len(body)}\r\n\r\n{body}"


def answer_on(client):
    response = HTTPResponse(client)
    response.begin()
    return response


def test_reads_go_on_beside_waiting_writes_stalled_uploads_and_paused_downloads(installation, token):
    # Nothing is given up here, so a read that answers did so while all of them were held.
    installation.environment |= {"TRADEMEMORY_LOCK_SECONDS": "3600", "TRADEMEMORY_STALL_SECONDS": "3600"}
    with installation.serving() as server, ExitStack() as clients:
        cookie = cookies(sign_in(server)[1])["Cookie"]
        wordy = [{"op": "record_decision", **decision(trade_id=f"w{n}", reasoning="why " * 24_000)} for n in range(80)]
        assert server.call("/trade/record_batch", {"records": wordy}, token)[0] == 200
        with connected(installation) as database:
            database.execute("BEGIN" if installation.cluster else "BEGIN IMMEDIATE")
            database.execute("UPDATE audit_log SET size = size")
            bodies = [json.dumps(decision(trade_id=f"t{number}")) for number in range(MANY)]
            writes = [clients.enter_context(begun(server, posting(token, body))) for body in bodies]
            for _ in range(MANY):
                clients.enter_context(begun(server, posting(token, "{", 1000)))
                download = f"GET /activity/export.csv HTTP/1.1\r\nHost: localhost\r\nCookie: {cookie}\r\n\r\n"
                clients.enter_context(begun(server, download))
            assert server.call("/health")[0] == 200
            assert server.call("/trade/query_history", {"limit": 1}, token)[0] == 200
            assert server.send("/notes/", headers={"Cookie": cookie})[0] == 200
            database.execute("ROLLBACK")
        assert [answer_on(client).status for client in writes] == [200] * MANY


def test_a_stalled_upload_is_refused_and_the_log_has_a_line_a_request_without_secrets(installation, token):
    installation.environment["TRADEMEMORY_STALL_SECONDS"] = "1"
    with installation.start("serve", "--port", "0") as process:
        server = Server(process)
        try:
            with begun(server, posting(token, "{", 1000)) as client:
                response = answer_on(client)
                assert (response.status, json.load(response)["error"]["code"]) == (408, "timeout")
            sign_in(server)
            server.send(f"/hooks/{token}", b"{}")
            server.send(f"/health?token={token}")
            server.send("/no%0Asuch%E6%97%A5")
        finally:
            process.terminate()
        lines = [line.split()[4:7] for line in process.communicate()[1].splitlines() if " INFO " in line]
    assert [" ".join(line[:2]) for line in lines] == [
        *(f"POST {DECIDE}", "GET /signin/-", "POST /hooks/-", "GET /health", "GET /no%0Asuch%E6%97%A5")
    ]
    assert lines[0][2] == "408"


def test_an_offer_of_http2_keeps_its_body_and_a_stalled_head_is_closed(installation, token):
    installation.environment["TRADEMEMORY_STALL_SECONDS"] = "1"
    offer = {"Connection": "Upgrade, HTTP2-Settings", "Upgrade": "h2c", "HTTP2-Settings": "AAMAAABk"}
    with installation.serving() as server, begun(server, "") as silent, begun(server, "POST /tra") as stalled:
        assert server.call(DECIDE, decision(), token, offer)[0] == 200
        assert server.call("/trade/query_history", {}, token, offer)[1]["count"] == 1
        assert server.call("/trade/query_history", {"symbol": "OTHER"}, token, offer)[1]["count"] == 0
        assert (silent.recv(1), stalled.recv(1)) == (b"", b"")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux keeps to this cap")
def test_a_batch_of_tiny_items_is_refused_under_a_cap_of_600_mb(installation, token):
    capped = ["sh", "-c", 'ulimit -v 600000; exec "$@"', "sh", sys.executable, ROOT / "manage.py"]
    command = [*capped, "serve", "--port", "0"]
    with Popen(command, env=installation.environment, stdout=PIPE, stderr=PIPE, text=True) as process:
        server = Server(process)
        try:
            assert server.call("/trade/record_batch", b'{"records":[' + b"{}," * 10**7 + b"{}]}", token)[0] == 413
            assert server.call("/ready")[0] == 200
        finally:
            process.terminate()
        assert "Traceback" not in process.communicate()[1]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGHUP")
def test_closing_the_terminal_frees_the_port(installation):
    with installation.start("serve", "--port", "0") as process:
        server = Server(process)
        process.send_signal(signal.SIGHUP)
        process.communicate(timeout=120)
    assert process.returncode == 0
    with pytest.raises(ConnectionRefusedError), closing(HTTPConnection("127.0.0.1", server.port)) as connection:
        connection.connect()
