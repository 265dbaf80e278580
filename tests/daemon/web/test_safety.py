import contextlib
import os
import socket
import ssl
import subprocess
from pathlib import Path

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from depthwatch.daemon.web.connections import MAX_FROM_ONE, REQUEST_S
from depthwatch.daemon.web.live import MAX_STREAMS
from tests.command import eventually, refusal

DATA = "/api/now", "/api/plan", "/api/layout", "/api/heat", "/api/today", "/api/health", "/metrics"


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ('address = "0.0.0.0"', "needs a token_file"),
        ('hosts = ["gate.example"]', "needs a token_file"),
        ('address = "gate.example"', "expected an IP address"),
        ('token_file = "short"', "16 to 200"),
        ('cert_file = "short"', "expected a PEM certificate"),
    ],
)
def test_unsafe_settings_are_refused(tmp_path, hall, settings, cause):
    (tmp_path / "short").write_text("1234")
    (tmp_path / "site.toml").write_text(f'name = "a"\n[cameras.a]\nsource = "{hall}/west"\n[web]\n{settings}')
    assert cause in refusal("check", tmp_path / "site.toml")


def test_a_port_in_use_is_named(tmp_path, hall):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        (tmp_path / "site.toml").write_text(f'name = "a"\n[cameras.a]\nsource = "{hall}/west"\n[web]\nport = {port}')
        assert f"port {port}: Address already in use" in refusal("run", tmp_path / "site.toml")


def test_the_defaults(web, hall):
    web.start([hall / "west"])
    listening = [line.split()[1] for line in Path("/proc/net/tcp").read_text().splitlines() if " 0A " in line]
    assert {it for it in listening if it.endswith(f":{web.port:04X}")} == {f"0100007F:{web.port:04X}"}
    assert web.ask("/api/cameras/west/preview.png")[0] == web.ask("/static/%2e%2e/routes.py")[0] == 404
    assert os.getpriority(os.PRIO_PROCESS, web.daemon.children()["page"]) > os.getpriority(os.PRIO_PROCESS, 0)

    for host in ("localhost:9000", "[::1]"):
        assert web.ask("/api/now", host=host, origin=f"http://{host}")[0] == 200
    foreign = [{"host": host} for host in ("evil.example", "localhost.evil.example", "192.0.2.1", "")]
    foreign += [{"origin": origin} for origin in ("http://evil.example", "null", "http://127.0.0.1:1")]
    for headers in [*foreign, {"sec_fetch_site": "cross-site"}]:
        assert {web.ask(path, **headers)[0] for path in DATA} == {403}
        assert web.ask("/api/alarms/test", "POST", **headers)[0] == 403
    with pytest.raises(InvalidStatus):
        connect(f"ws://127.0.0.1:{web.port}/api/stream", origin="http://evil.example", proxy=None)
    assert not web.get("now")["alarms"]

    assert web.ask("/api/layout", "PUT", b"", content_length=str(1 << 30))[0] == 413
    assert web.ask("/api/layout", "PUT", iter([b" " * (1 << 20), b" "]))[0] == 413
    for junk in (b"{", b"[" * 50_000, b"\xff", b'{"seconds": NaN}'):
        assert web.ask("/api/layout", "PUT", junk)[0] == web.ask("/api/calibration", "POST", junk)[0] == 422
    assert web.ask("/api/alarms/none/clear", "POST")[0] == web.ask(f"/api/alarms/{'x' * 999}/clear", "POST")[0] == 409


def test_clients_are_bounded_and_idle_ones_cost_no_frame(web, hall):
    web.start([hall / "west"])
    with contextlib.ExitStack() as stack:
        address = f"ws://127.0.0.1:{web.port}/api/stream"
        streams = [
            stack.enter_context(connect(address, proxy=None, close_timeout=0.01)) for _ in range(MAX_STREAMS + 1)
        ]
        assert all('"live":true' in stream.recv(10) for stream in streams[:-1])
        with pytest.raises(ConnectionClosed, match="too many"):
            streams[-1].recv(10)
        idle = [stack.enter_context(socket.create_connection(("127.0.0.1", web.port))) for _ in range(MAX_FROM_ONE)]
        idle[0].sendall(b"GET / HTTP/1.1\r\n")
        idle[-1].settimeout(REQUEST_S / 2)
        assert idle[-1].recv(1) == b""  # one too many
        idle[0].settimeout(2 * REQUEST_S)
        assert idle[0].recv(1) == b""  # too slow
    eventually(lambda: web.get("now")["live"])
    assert [event["state"] for event in web.daemon.events("camera")][-2:] in (["seeing"], ["blind", "seeing"])


def test_a_token_and_tls(web, hall, tmp_path):
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", "key.pem", "-out", "cert.pem"], cwd=tmp_path, check=True)
    web.token, web.tls = "0123456789abcdef", ssl.create_default_context(cafile=tmp_path / "cert.pem")
    (tmp_path / "token").write_text(web.token)
    settings = (
        'token_file = "token"\ncert_file = "cert.pem"\nkey_file = "key.pem"\nhosts = ["Gate.example"]\npreview = true'
    )
    web.start([hall / "west"], settings)
    preview = "/api/cameras/west/preview.png"
    assert web.ask(preview, host="gate.example")[1].startswith(b"\x89PNG")
    for wrong in ("", "Bearer", "Bearer 0123456789abcde", "Bearer é", f"Basic {web.token}"):
        assert {web.ask(path, authorization=wrong)[0] for path in (*DATA, preview)} == {401}
        assert web.ask("/api/alarms/test", "POST", authorization=wrong)[0] == 401
    with pytest.raises(InvalidStatus):
        connect(f"wss://127.0.0.1:{web.port}/api/stream", ssl=web.tls, proxy=None)
    assert web.ask("/", authorization="")[0] == 200
