"""A real mosquitto on loopback, and the real daemon."""

import getpass
import json
import shutil
import socket
import subprocess
from contextlib import suppress
from functools import cache
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from depthwatch.tools.bench.rig import free_port
from tests.command import DEPTHWATCH, eventually, json_lines


class Mosquitto:
    def __init__(self, folder):
        self.port = free_port()
        self.folder, self.process, self.clients = folder, None, []
        self.url = f"mqtt://127.0.0.1:{self.port}"

    def start(self, settings="allow_anonymous true"):
        config = self.folder / "mosquitto.conf"
        config.write_text(f"user {getpass.getuser()}\nlistener {self.port} 127.0.0.1\n{settings}\n")
        self.process = subprocess.Popen([shutil.which("mosquitto") or "/usr/sbin/mosquitto", "-c", config])
        eventually(self._listens, 10)

    def stop(self):
        self.process.terminate()
        self.process.wait()

    def subscribe(self, prepare=lambda client: None, topic="depthwatch/#", lasting=False):
        """A list that grows by the (topic, text) of each message."""
        client, messages, subscribed = Client(CallbackAPIVersion.VERSION2, "lasting" * lasting, not lasting), [], []
        client.on_message = lambda _client, _data, message: messages.append((message.topic, message.payload.decode()))
        client.on_subscribe = lambda *_: subscribed.append(True)
        client.reconnect_delay_set(0.1, 0.5)
        prepare(client)
        client.connect("127.0.0.1", self.port)
        client.subscribe(topic, qos=1)
        client.loop_start()
        self.clients.append(client)
        eventually(lambda: subscribed, 10)
        return messages

    def _listens(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


@pytest.fixture
def mosquitto(tmp_path):
    broker = Mosquitto(tmp_path)
    yield broker
    for client in broker.clients:
        client.disconnect()
    if broker.process:
        broker.process.kill()
        broker.process.wait()


class Daemon:
    def __init__(self, folder, name="test"):
        folder.mkdir(exist_ok=True)
        self.name = name
        self.site, self.log, self.errors = folder / "site.toml", folder / "events.jsonl", folder / "stderr"
        self.process = None

    def start(self, sources, *options, loop=False, mqtt="", more="", env=None):
        cameras = (f'[cameras."{path.stem}"]\nsource = "{path}"\nloop = {str(loop).lower()}\n' for path in sources)
        self.site.write_text(
            f'name = "{self.name}"\n{"".join(cameras)}{more}\n[log]\npath = "events.jsonl"\n{mqtt and "[mqtt]"}\n{mqtt}'
        )
        with self.errors.open("w") as errors:
            self.process = subprocess.Popen([DEPTHWATCH, "run", self.site, *options], stderr=errors, env=env)

    def events(self, kind=None):
        text = self.log.read_text().rpartition("\n")[0] if self.log.exists() else ""
        return [event for event in json_lines(text) if kind in (None, event["type"])]

    def state(self, camera):
        return next((event["state"] for event in self.events("camera")[::-1] if event["camera"] == camera), None)

    def finish(self):
        if self.process:
            self.process.kill()
            self.process.wait()
            print(self.errors.read_text())
            for event in self.events()[:2000]:
                _check_schema(event)

    def children(self):
        """Process numbers, by camera name. The analysis has an empty name."""
        numbers = Path(f"/proc/{self.process.pid}/task/{self.process.pid}/children").read_text().split()
        lines = {}
        for number in numbers:
            with suppress(FileNotFoundError, ProcessLookupError):  # it has just ended
                lines[int(number)] = Path(f"/proc/{number}/cmdline").read_text().split("\0")
        return {words[-2]: number for number, words in lines.items() if len(words) > 2}


@pytest.fixture
def daemon(tmp_path):
    yield (running := Daemon(tmp_path))
    running.finish()


@cache
def _validator(kind):
    schema = json.loads((Path(__file__).parents[1] / f"docs/schemas/{kind}.json").read_text())
    return Draft202012Validator(schema | {"additionalProperties": False})


def _check_schema(event):
    _validator(event["type"]).validate(event)
