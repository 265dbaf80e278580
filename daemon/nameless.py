"""Memory that processes share by its descriptor. It has no name, and goes with the last process that has it."""

from __future__ import annotations

import ctypes
import os
from typing import BinaryIO

MFD_CLOEXEC = 1


def nameless_memory(label: str) -> int:
    """From the C library, since conda-forge builds Python without os.memfd_create."""
    descriptor: int = ctypes.CDLL(None, use_errno=True).memfd_create(f"depthwatch-{label}".encode(), MFD_CLOEXEC)
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return descriptor


def nameless_file(label: str) -> BinaryIO:
    return os.fdopen(nameless_memory(label), "wb", buffering=0)
