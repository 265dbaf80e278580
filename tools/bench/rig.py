"""A real daemon and a real broker on loopback, for the benchmarks that need them."""

from __future__ import annotations

import json
import os
import shutil
import socket
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.request import ProxyHandler, build_opener

import tomlkit
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from depthwatch.pipeline.errors import InputError
from depthwatch.tools.bench.figures import COMMAND, family

START_S = 900.0  # the first start compiles
PAGE_ASKS = {"plan": 20, "today": 12}  # once in so many messages


class Rig:
    """`heard` has the arrival, in Unix time, and the text of each event."""

    def __init__(self, stack: ExitStack) -> None:
        if not (mosquitto := shutil.which("mosquitto", path=f"{os.environ.get('PATH', '')}:/usr/sbin")):
            raise InputError("this benchmark needs a broker of its own: sudo apt install mosquitto")
        self._stack, self.folder = stack, Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self._broker_port, self.port, self.heard = free_port(), free_port(), list[tuple[float, bytes]]()
        (self.folder / "broker").write_text(
            f"listener {self._broker_port} 127.0.0.1\nallow_anonymous true\nset_tcp_nodelay true\n"
        )
        self._run([mosquitto, "-c", str(self.folder / "broker")], subprocess.DEVNULL)
        self.client = Client(CallbackAPIVersion.VERSION2)
        self.client.on_message = lambda _c, _d, message: self.heard.append((time.time(), bytes(message.payload)))
        _until(lambda: self.client.connect("127.0.0.1", self._broker_port) == 0, 10)
        self.client.subscribe("depthwatch/bench/events/#")
        self.client.loop_start()
        stack.callback(self.client.disconnect)

    def start(self, site: dict[str, Any]) -> None:
        """It has a page, through which the benchmark reads its health."""
        outputs = {"mqtt": {"url": f"mqtt://127.0.0.1:{self._broker_port}"}, "web": {"port": self.port}}
        (self.folder / "site.toml").write_text(tomlkit.dumps({"name": "bench", "heartbeat_s": 1, **site, **outputs}))
        with (self.folder / "errors").open("w") as errors:
            self._daemon = self._run([*COMMAND, "run", str(self.folder / "site.toml")], errors)
        _until(lambda: self._daemon.poll() is not None or self.ask("health")["analysing"], START_S)
        if self._daemon.poll() is not None:
            raise InputError(f"the daemon did not start: {(self.folder / 'errors').read_text().strip()}")

    def processes(self) -> list[int]:
        """All but the page's."""
        return [number for number, line in family(self._daemon.pid).items() if ".web." not in line]

    def page_and_supervisor(self) -> list[int]:
        return [self._daemon.pid, *(family(self._daemon.pid).keys() - self.processes())]

    def ask(self, what: str) -> Any:
        with build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{self.port}/api/{what}", timeout=30) as answer:
            return json.load(answer)

    @contextmanager
    def open_page(self) -> Iterator[None]:
        """It takes the stream, and asks what a browser's page asks, as often."""

        def read() -> None:
            with suppress(OSError, ConnectionClosed):
                for index, _ in enumerate(stream):
                    for what in (what for what, every in PAGE_ASKS.items() if index % every == 0):
                        self.ask(what)

        with connect(f"ws://127.0.0.1:{self.port}/api/stream", proxy=None) as stream:
            threading.Thread(target=read, daemon=True).start()
            yield

    def _run(self, command: list[str], errors: Any) -> subprocess.Popen[bytes]:
        process = self._stack.enter_context(subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=errors))
        self._stack.callback(process.terminate)
        return process


@contextmanager
def rig() -> Iterator[Rig]:
    with ExitStack() as stack:
        yield Rig(stack)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as spare:
        return int(spare.getsockname()[1])


def _until(condition: Callable[[], object], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while True:
        try:
            if condition():
                return
        except OSError:
            if time.monotonic() > deadline:
                raise
        time.sleep(0.2)
