"""What a person may tell a running daemon about alarms, and the local socket on which the command line does."""

from __future__ import annotations

import contextlib
import json
import os
import socket
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, model_validator

from depthwatch.models.validation import explained
from depthwatch.pipeline.errors import InputError

MAX_AGE_S, MAX_BYTES, ANSWER_S = 60, 1024, 5.0


class Command(BaseModel):
    """It does nothing if it is retained, or if its time is over 60 s from the box's."""

    model_config = ConfigDict(extra="forbid")

    command: Literal["acknowledge", "clear", "test", "list"]
    alarm: str | None = Field(default=None, max_length=100, description='An id, or "all" for every confirmed one.')
    time: AwareDatetime

    @model_validator(mode="after")
    def _names_an_alarm(self) -> Command:
        if self.command in ("acknowledge", "clear") and not self.alarm:
            raise ValueError('alarm: expected an id, or "all"')
        return self


def read_command(payload: bytes, retained: bool = False) -> Command:
    if retained or len(payload) > MAX_BYTES:
        raise InputError(f"a command is ignored: it is {'retained' if retained else 'too long'}")
    with explained("a command is ignored", Command):
        command = Command.model_validate_json(payload)
    if abs(age := time.time() - command.time.timestamp()) > MAX_AGE_S:
        raise InputError(f"a command is ignored: its time is {abs(age):.0f} s from this box's clock")
    return command


class ControlSocket:
    """For the daemon's own user and group. Only the holder of the state folder may make one."""

    def __init__(self, state_dir: Path) -> None:
        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK)
        os.fchmod(self._socket.fileno(), 0o600)
        with _address(state_dir) as address:
            Path(address).unlink(missing_ok=True)
            self._socket.bind(address)
            Path(address).chmod(0o660)

    def fileno(self) -> int:
        return self._socket.fileno()

    def receive(self) -> tuple[Command, str] | None:
        """With the address to answer to."""
        payload, sender = self._socket.recvfrom(MAX_BYTES + 1)
        sender = sender.hex() if isinstance(sender, bytes) else ""
        try:
            return read_command(payload), sender
        except InputError as error:
            self.answer(sender, {"error": str(error)})
            return None

    def answer(self, sender: str, fields: dict[str, Any]) -> None:
        with contextlib.suppress(OSError):  # it has stopped waiting
            self._socket.sendto(json.dumps(fields).encode(), bytes.fromhex(sender))


def ask_daemon(state_dir: Path, command: Command) -> list[dict[str, Any]]:
    """The alarms that the command changed or listed."""
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as link:
        link.bind("")
        link.settimeout(ANSWER_S)
        try:
            with _address(state_dir) as address:
                link.connect(address)
            link.send(command.model_dump_json().encode())
            answer = json.loads(link.recv(1 << 17))
        except (FileNotFoundError, ConnectionError):
            raise InputError(f"{state_dir}: no daemon is running for this site") from None
        except PermissionError:
            raise InputError(f"{state_dir}: only the daemon's user and group may command it; try sudo") from None
        except TimeoutError:
            raise InputError(f"{state_dir}: the daemon does not answer") from None
    if "error" in answer:
        raise InputError(answer["error"])
    return answer["alarms"]


@contextlib.contextmanager
def _address(state_dir: Path) -> Iterator[str]:
    """By way of a descriptor, since a socket's own path may have only 107 bytes."""
    folder = os.open(state_dir, os.O_PATH)
    try:
        yield f"/proc/self/fd/{folder}/control"
    finally:
        os.close(folder)
