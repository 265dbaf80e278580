"""Kills, broker restarts and a black hole, with a real mosquitto over TLS with client certificates."""

import contextlib
import json
import random
import select
import socket
import subprocess
import threading
import time

import pytest

from depthwatch.daemon.delivery.outbox import Outbox
from tests.command import eventually

LINES = "".join(f"[lines.x{x}]\npoints = [[{x}, 6], [{x}, 1]]\n" for x in (4, 5, 6))


class Relay:
    """Passes connections on to a port, until `swallow` makes those that are open go silent for good."""

    def __init__(self, port):
        self._listener, self._port, self._era = socket.create_server(("127.0.0.1", 0)), port, 0
        self.port = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def swallow(self):
        self._era += 1

    def _accept(self):
        while True:
            threading.Thread(target=self._carry, args=[self._listener.accept()[0], self._era], daemon=True).start()

    def _carry(self, near, era):
        with contextlib.suppress(OSError), near, socket.create_connection(("127.0.0.1", self._port)) as far:
            while data := (source := select.select([near, far], [], [])[0][0]).recv(1 << 16):
                if era != self._era:
                    time.sleep(300)
                (far if source is near else near).sendall(data)


@pytest.mark.parametrize("kills", [4, pytest.param(100, marks=pytest.mark.slow)])
def test_no_logged_event_is_lost_and_none_is_counted_twice(daemon, mosquitto, hall, tmp_path, kills):
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", "key.pem", "-out", "cert.pem"], cwd=tmp_path, check=True)
    cert, key, chance = tmp_path / "cert.pem", tmp_path / "key.pem", random.Random(0)
    settings = (
        f"cafile {cert}\ncertfile {cert}\nkeyfile {key}\nrequire_certificate true\nuse_identity_as_username true\n"
    )
    settings += f"persistence true\npersistence_location {tmp_path}/\nmax_queued_messages 0\nlog_type error"
    mosquitto.start(settings)
    messages = mosquitto.subscribe(lambda client: client.tls_set(cert, cert, key), "depthwatch/test/events/#", True)
    relay = Relay(mosquitto.port)
    mqtt = f'url = "mqtts://127.0.0.1:{relay.port}"\nca_file = "cert.pem"\ncert_file = "cert.pem"\nkey_file = "key.pem"'

    def start(**more):
        size = daemon.log.stat().st_size if daemon.log.exists() else 0
        daemon.start([hall / "west"], "--fast", mqtt=mqtt, more=f"{LINES}[outbox]\nbatch_s = 0.05", **more)
        eventually(lambda: daemon.log.exists() and daemon.log.stat().st_size > size)

    for round_ in range(kills):
        start(loop=True)
        time.sleep(chance.uniform(0, 0.5))
        if round_ % 4 == 1:
            mosquitto.stop()
            mosquitto.start(settings)
        if round_ % 25 == 2:
            eventually(lambda: "connected" in daemon.errors.read_text())
            relay.swallow()
            eventually(lambda: daemon.errors.read_text().count(": connected") > 1)
        time.sleep(chance.uniform(0, 0.3))
        daemon.process.kill()
        daemon.process.wait()
    start()
    assert daemon.process.wait(120) == 0

    logged = daemon.events()
    assert len({event["id"] for event in logged}) == len(logged)
    eventually(lambda: len({text for _, text in messages}) >= len(logged))
    received = [json.loads(text) for text in dict.fromkeys(text for _, text in messages)]
    assert sorted(received, key=lambda event: event["type"]) == sorted(logged, key=lambda event: event["type"])
    for line in ("x4", "x5", "x6"):
        totals = [it["total_in"] + it["total_out"] for it in logged if it["type"] == "crossing" and it["line"] == line]
        assert totals and totals == list(range(1, len(totals) + 1))
        summed = sum(it["lines"][line][way] or 0 for it in logged if it["type"] == "summary" for way in ("in", "out"))
        assert summed == len(totals)
    print(f"{kills} kills: {len(logged)} events, {len(messages) - len(logged)} delivered again")


def test_a_restarted_broker_gets_one_connection(daemon, mosquitto, hall):
    mosquitto.start()
    daemon.start([hall / "west"], loop=True, mqtt=f'url = "{mosquitto.url}"')
    for count in range(1, 5):
        eventually(lambda count=count: daemon.errors.read_text().count(": connected") >= count)
        time.sleep(1.5)
        assert daemon.errors.read_text().count(": connected") == count
        mosquitto.stop()
        mosquitto.start()


@pytest.mark.parametrize("count", [5000, pytest.param(999_000, marks=pytest.mark.slow)])
def test_a_fall_passes_the_backlog(daemon, mosquitto, hall, tmp_path, count):
    (tmp_path / "state").mkdir()
    outbox = Outbox(tmp_path / "state/outbox.sqlite", 10**6, ["log", "mqtt"])
    for number, kind in enumerate(["crossing"] * count + ["fall"]):
        outbox.add(kind, json.dumps({"id": str(number), "padding": "x" * 180}))
    outbox.cursors["log"] = {"crossing": count + 1, "fall": count + 1}
    outbox.commit({})
    outbox.close()
    mosquitto.start("allow_anonymous true\nmax_queued_messages 0")
    messages, since = mosquitto.subscribe(topic="depthwatch/test/events/#"), time.monotonic()
    daemon.start([hall / "west"], "--fast", mqtt=f'url = "{mosquitto.url}"')
    assert daemon.process.wait(900) == 0
    eventually(lambda: len(messages) > count + len(daemon.events()), 300)
    assert messages[0][0].endswith("/fall")
    assert [int(json.loads(text)["id"]) for topic, text in messages if topic.endswith("/crossing")] == list(
        range(count)
    )
    print(
        f"{count} events in {time.monotonic() - since:.0f} s, {(tmp_path / 'state/outbox.sqlite').stat().st_size} bytes"
    )
