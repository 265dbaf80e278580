"""Hands back the memory that a process needed only to start: mostly the compiler's code, and freed heap."""

from __future__ import annotations

import ctypes
import gc
import mmap
import re
from pathlib import Path

# A library's code and constants, of which no page has been changed. Any that is needed again is read again.
UNCHANGED = re.compile(rb"^(\w+)-(\w+) r-.p [^\n]*\.so[.\d]*\n(?:[A-Z][^\n]*\n)*?Anonymous: +0 kB", re.MULTILINE)


def trim() -> None:
    gc.unfreeze()
    gc.collect()
    gc.freeze()  # or each full collection would go through every module, in the middle of a frame
    libc = ctypes.CDLL(None)
    if hasattr(libc, "malloc_trim"):  # musl has none
        libc.malloc_trim(0)
    for ends in UNCHANGED.findall(Path("/proc/self/smaps").read_bytes()):
        start, end = (int(address, 16) for address in ends)
        libc.madvise(ctypes.c_void_p(start), ctypes.c_size_t(end - start), mmap.MADV_DONTNEED)
