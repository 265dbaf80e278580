"""Shared memory that carries one camera's frames from its worker to the analysis.

A slot belongs to whoever has its ticket. Tickets travel through two pipes, which also order the memory writes on
ARM. No slot has two owners, so no frame is torn. The memory has no name, and goes with the last process that has it.
"""

from __future__ import annotations

import contextlib
import math
import mmap
import os
import select
import struct
from collections.abc import Sequence

import numpy as np

from depthwatch.daemon.nameless import nameless_memory
from depthwatch.pipeline.frames import Array, Camera, Frame

SLOTS = 3  # one being written, one waiting and one being read
END = -1
TICKET = struct.Struct("qqd?16d")  # slot, sequence number, time, located, pose
NO_POSE = [math.nan] * 16


def _slots(memory: int, camera: Camera) -> Array:
    return np.frombuffer(mmap.mmap(memory, 0), np.uint16).reshape(SLOTS, camera.height, camera.width)


def _read(pipe: int, size: int) -> bytes | None:
    """None if the pipe is empty, and no bytes if its other end is closed."""
    try:
        return os.read(pipe, size)
    except BlockingIOError:
        return None


class RingWriter:
    def __init__(self, camera: Camera) -> None:
        memory = nameless_memory("ring")
        os.posix_fallocate(memory, 0, SLOTS * camera.height * camera.width * 2)
        self._slots = _slots(memory, camera)
        self._waiting, self._filled = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        self._free, freed = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        os.write(freed, bytes(range(SLOTS)))
        self._sequence = 0
        self.descriptors = [memory, self._waiting, freed]

    def has_room(self, within: float) -> bool:
        """Waits that many seconds for a free slot."""
        return bool(select.select([self._free], [], [], within)[0])

    def put(self, frame: Frame) -> None:
        """With no room, it replaces the oldest unread frame, or drops this one if there is none."""
        self._sequence += 1
        if free := _read(self._free, 1):
            slot = free[0]
        elif oldest := _read(self._waiting, TICKET.size):
            slot = TICKET.unpack(oldest)[0]
        else:
            return
        self._slots[slot] = frame.depth
        pose = NO_POSE if frame.pose is None else frame.pose.ravel()
        os.write(self._filled, TICKET.pack(slot, self._sequence, frame.t, frame.located, *pose))

    def end(self) -> None:
        """Tell the reader that no frame is missing: the source has ended."""
        os.write(self._filled, TICKET.pack(END, 0, 0, False, *NO_POSE))


class RingReader:
    """`ended` is set after the source's last frame, and `broken` after the last frame of a writer that died."""

    def __init__(self, camera: Camera, descriptors: Sequence[int]) -> None:
        memory, self._waiting, self._freed = descriptors
        self._slots = _slots(memory, camera)
        os.close(memory)
        self._held: int | None = None
        self._sequence = self.skipped = 0
        self.ended = self.broken = False

    def fileno(self) -> int:
        return self._waiting

    def take(self, newest: bool = True) -> Frame | None:
        """The newest frame, or else the next. It is valid until this returns another."""
        frame = None
        while not self.ended and (newest or frame is None):
            ticket = _read(self._waiting, TICKET.size)
            if not ticket:
                self.broken = ticket is not None
                break
            slot, sequence, t, located, *pose = TICKET.unpack(ticket)
            if slot == END:
                self.ended = True
                break
            self._release()
            self.skipped += sequence - self._sequence - (frame is None)
            self._held, self._sequence = slot, sequence
            frame = Frame(t, self._slots[slot], None if math.isnan(pose[0]) else np.reshape(pose, (4, 4)), located)
        return frame

    def close(self) -> None:
        os.close(self._waiting)
        os.close(self._freed)

    def _release(self) -> None:
        if self._held is not None:
            with contextlib.suppress(BrokenPipeError):
                os.write(self._freed, bytes([self._held]))
