"""Decodes the depth images of ROS: sensor_msgs/Image, and compressedDepth as PNG or RVL."""

from __future__ import annotations

import io
import struct
from typing import Any

import numpy as np

from depthwatch.daemon.sources.png import read_png
from depthwatch.pipeline.errors import InputError
from depthwatch.pipeline.frames import MAX_SIDE, Array

TYPES = {"16UC1": "u2", "mono16": "u2", "32FC1": "f4"}
UNITS = {"16UC1": 0.001, "32FC1": 1.0}  # by REP 118, which does not cover mono16
HEADER = struct.Struct("<iff")  # of compressedDepth: a format number, then A and B of depth = A / (value - B)
MAX_NIBBLES = 9  # of one number in RVL: enough for a run over the largest image


def depth_encoding(message: Any) -> str | None:
    """None if the message holds some other picture."""
    if hasattr(message, "encoding"):
        return message.encoding if message.encoding in TYPES else None
    encoding, _, compression = message.format.partition(";")
    return encoding if encoding in TYPES and (not compression or "compressedDepth" in compression) else None


def decode(message: Any, where: object) -> Array:
    """As uint16 or float32, in the message's own unit."""
    if not (encoding := depth_encoding(message)):
        raise InputError(f"{where}: not a depth image; expected {', '.join(TYPES)}")
    if hasattr(message, "encoding"):
        return _raw(message, TYPES[encoding], where)
    if len(message.data) <= HEADER.size:
        raise InputError(f"{where}: an image is cut short")
    (_, a, b), packed = HEADER.unpack_from(message.data), bytes(message.data[HEADER.size :])
    values = read_rvl(packed, where) if "rvl" in message.format else read_png(io.BytesIO(packed), where)
    if encoding != "32FC1":
        return values
    with np.errstate(all="ignore"):
        return np.where(values > 0, np.float32(a) / (values - np.float32(b)), np.float32(0))


def _raw(message: Any, kind: str, where: object) -> Array:
    dtype, height, width = np.dtype((">" if message.is_bigendian else "<") + kind), message.height, message.width
    if not (width and height and message.step >= width * dtype.itemsize and len(message.data) >= height * message.step):
        raise InputError(f"{where}: an image is cut short, or its size is wrong")
    return np.ndarray((height, width), dtype, message.data, strides=(message.step, dtype.itemsize)).astype(kind)


def read_rvl(packed: bytes, where: object) -> Array:
    """Wilson's RVL, after a width and a height: a count of zeros, a count of readings, their differences, and again."""
    damaged = InputError(f"{where}: an RVL image is cut short or damaged")
    words = np.frombuffer(packed, "<u4", len(packed) // 4)
    if len(words) < 3 or not 0 < words[:2].min() <= words[:2].max() <= MAX_SIDE:
        raise damaged
    (width, height), numbers = words[:2].tolist(), _rvl_numbers(words[2:])
    runs, counts_at, position, pixels = [], [], 0, 0
    while pixels < width * height and position + 2 <= len(numbers):
        zeros, readings = numbers[position : position + 2].tolist()
        runs += [zeros, readings]
        counts_at += [position, position + 1]
        position, pixels = position + 2 + readings, pixels + zeros + readings
    if pixels != width * height or position > len(numbers):
        raise damaged
    zigzag, depth = np.delete(numbers[:position], counts_at), np.zeros(pixels, np.uint16)
    depth[np.repeat(np.arange(len(runs)) % 2 == 1, runs)] = np.cumsum((zigzag >> 1) ^ -(zigzag & 1))
    return depth.reshape(height, width)


def _rvl_numbers(words: Array) -> Array:
    """A word is eight nibbles, highest first. Each has three bits of a number, lowest first, and one for more."""
    octets = words.byteswap().view(np.uint8)
    nibbles = np.column_stack([octets >> 4, octets & 15]).ravel()
    ends = np.flatnonzero(nibbles < 8)
    numbers, longer = nibbles[ends].astype(np.int32), np.arange(len(ends))
    lengths = np.diff(ends, prepend=-1)
    for back in range(1, MAX_NIBBLES):
        longer = longer[lengths[longer] > back]
        numbers[longer] = numbers[longer] << 3 | nibbles[ends[longer] - back] & 7
    return numbers
