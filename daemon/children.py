"""Child processes that die with their parent, and the messages that pass between them."""

from __future__ import annotations

import contextlib
import ctypes
import json
import logging
import os
import select
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from depthwatch.daemon.nameless import nameless_file
from depthwatch.pipeline.errors import InputError

Message = dict[str, Any]
MAX_MESSAGE_BYTES, IN_A_FILE = 1 << 16, b"see the last descriptor"
PR_SET_PDEATHSIG = 1
STDERR = 2  # drivers print, and standard output is for results
# Idle thread pools would cost memory and wake-ups in every process.
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


class Channel:
    def __init__(self, connection: socket.socket) -> None:
        self._socket = connection

    def fileno(self) -> int:
        return self._socket.fileno()

    def never_wait(self) -> None:
        """From now on, a message for which the other process has no room is dropped."""
        self._socket.setblocking(False)

    def send(self, kind: str, descriptors: Sequence[int] = (), **fields: Any) -> None:
        """A message to a dead process is dropped: `receive` tells of the death."""
        data = json.dumps({"kind": kind, **fields}, default=str).encode()
        with contextlib.suppress(ConnectionError, BlockingIOError), contextlib.ExitStack() as stack:
            if len(data) > MAX_MESSAGE_BYTES:
                file = stack.enter_context(nameless_file("message"))
                file.write(data)
                data, descriptors = IN_A_FILE, [*descriptors, file.fileno()]
            socket.send_fds(self._socket, [data], descriptors)

    def receive(self) -> Message:
        """Its kind is "gone" once the other process has ended."""
        try:
            data, descriptors, _, _ = socket.recv_fds(self._socket, MAX_MESSAGE_BYTES, 4)
        except ConnectionError:
            return self.receive()  # a reset is reported once, ahead of the messages that are still waiting
        if data == IN_A_FILE:
            with os.fdopen(descriptors.pop(), "rb") as file:
                file.seek(0)
                data = file.read()
        return json.loads(data) | {"descriptors": descriptors} if data else {"kind": "gone"}

    def has_news(self) -> bool:
        return bool(select.select([self], [], [], 0)[0])

    def receive_within(self, seconds: float) -> Message:
        """Its kind is "silent" if none came."""
        return self.receive() if select.select([self], [], [], seconds)[0] else {"kind": "silent"}


class Child(Channel):
    """Runs a module that calls `serve`. It gets a session of its own, so that Ctrl-C reaches only the supervisor."""

    def __init__(self, module: str, label: str = "") -> None:
        ours, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        super().__init__(ours)
        with theirs:
            command = [sys.executable, "-P", "-m", module, str(os.getpid()), label]
            self.process = subprocess.Popen(
                command, stdin=theirs.fileno(), stdout=STDERR, env=os.environ | ONE_THREAD, start_new_session=True
            )

    def reap(self) -> int:
        """Children hold nothing that must be saved, so they are simply killed."""
        self.process.kill()
        self._socket.close()
        try:
            return self.process.wait(1)
        except subprocess.TimeoutExpired:  # stuck in the kernel, as a USB call can be
            return -signal.SIGKILL


def close_descriptors(message: Message | None) -> None:
    for descriptor in message["descriptors"] if message else ():
        os.close(descriptor)


@contextlib.contextmanager
def showing_life(supervisor: Channel) -> Iterator[None]:
    """Compiling gives no other sign of progress."""
    done = threading.Event()

    def beat() -> None:
        while not done.wait(1.0):
            supervisor.send("alive")

    threading.Thread(target=beat, daemon=True).start()
    yield
    done.set()


def serve(main: Callable[[Channel], None]) -> None:
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != int(sys.argv[1]):
        return
    channel = Channel(socket.socket(fileno=0))
    logging.basicConfig(format="%(message)s")
    try:
        main(channel)
    except InputError as error:
        channel.send("refused", why=str(error))
    os._exit(0)  # a driver can hang as it shuts down
