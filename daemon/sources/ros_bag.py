"""ROS 1 bags, and ROS 2 bags as a folder, a .db3 or an .mcap."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.highlevel import AnyReader
from rosbags.interfaces import Connection
from rosbags.typesys import Stores, get_typestore

from depthwatch.daemon.sources.kinds import FIRST_FRAMES, Span, in_order
from depthwatch.daemon.sources.options import SourceOptions
from depthwatch.daemon.sources.pose_track import drop_to_floor
from depthwatch.daemon.sources.ros_images import UNITS, decode, depth_encoding
from depthwatch.daemon.sources.ros_tf import Chain, seconds
from depthwatch.pipeline.errors import InputError
from depthwatch.pipeline.frames import Camera, Frame, millimetres

IMAGES, LENSES, POSES = ("Image", "CompressedImage"), ("CameraInfo",), ("TFMessage", "tfMessage")
OTHER_LIGHT = re.compile(r"colou?r|rgb|infra|(?<![a-z])ir(?![a-z])|amplitude|confidence|disparity|therm")
MAX_FLOAT_METRES = 100


class RosBag:
    def __init__(self, options: SourceOptions) -> None:
        self._where, self._drop = options.source, 0.0
        with self._explained():
            self._reader = AnyReader([Path(options.source)], default_typestore=get_typestore(Stores.LATEST))
            self._reader.open()
        self._topic = self._choose_topic(options.topic)
        self._where = f"{options.source}, {self._topic}"
        _, logged, first = next(self._messages([self._topic]))
        self._stamped = seconds(first.header.stamp) > 0 or logged < 1
        self._logged_later = logged - self._time(first, logged)
        tf = ((topic.endswith("tf_static"), message) for topic, _, message in self._messages(self._topics(POSES)))
        self._chain = Chain(tf, first.header.frame_id, options.world_frame, options.source)
        self.has_poses = self._chain.exists and self._chain.located
        self.camera = options.adjust(self._camera(first, options))

        times = [frame.t for frame in itertools.islice(self.frames(), FIRST_FRAMES)]
        self.span = Span.of(times, self._reader.topics[self._topic].msgcount, self._reader.end_time / 1e9 - logged)
        if self._chain.exists:
            spread = np.linspace(self.span.first, self.span.last, FIRST_FRAMES).tolist()
            self._drop = drop_to_floor(self.camera, (it for t in spread for it in itertools.islice(self.frames(t), 1)))

    def frames(self, start: float = -math.inf) -> Iterator[Frame]:
        since = max(round((start + self._logged_later - 1) * 1e9), 0) if math.isfinite(start) else None
        frames = (self._frame(message, logged) for _, logged, message in self._messages([self._topic], since))
        return in_order(frames, self._where)

    def _frame(self, message: Any, logged: float) -> Frame:
        t, depth = self._time(message, logged), decode(message, self._where)
        if depth.shape != (self.camera.height, self.camera.width) or depth.dtype != self._dtype:
            raise InputError(f"{self._where}: the size or encoding of the images changes at {t} s")
        if (pose := self._chain.pose_at(t)) is not None:
            pose[2, 3] += self._drop
        return Frame(
            t, depth if depth.dtype == np.uint16 else millimetres(depth, self._unit), pose, self._chain.located
        )

    def _time(self, message: Any, logged: float) -> float:
        return seconds(message.header.stamp) if self._stamped else round(logged, 6)

    def _choose_topic(self, wanted: str | None) -> str:
        """Topics that are named as colour or infrared are never read."""
        images = self._topics(IMAGES)
        if wanted and (named := [topic for topic in images if topic.lstrip("/") == wanted.lstrip("/")]):
            return named[0]
        likely = [topic for topic in images if "depth" in topic.lower() or not OTHER_LIGHT.search(topic.lower())]
        depths = [topic for topic in likely if depth_encoding(next(self._messages([topic]))[2])]
        depths = [topic for topic in depths if topic.rpartition("/")[0] not in depths]  # not a compressed copy
        if len(depths) == 1 and not wanted:
            return depths[0]
        if not depths:
            raise InputError(f"{self._where}: no topic of depth images; its images are {', '.join(images) or 'none'}")
        problem = f"no images on {wanted}" if wanted else "several depth topics"
        raise InputError(f"{self._where}: {problem}; pass --topic with one of {', '.join(depths)}")

    def _camera(self, first: Any, options: SourceOptions) -> Camera:
        depth, encoding = decode(first, self._where), depth_encoding(first) or ""
        unit, self._dtype = options.depth_scale or UNITS.get(encoding), depth.dtype
        readings = depth[np.isfinite(depth) & (depth > 0)]
        if not unit or (unit == 1 and len(readings) and np.median(readings) > MAX_FLOAT_METRES):
            raise InputError(f"{self._where}: the unit of its {encoding} is not known; pass --depth-scale, in metres")
        self._unit, (height, width) = unit, depth.shape
        fx, fy, cx, cy = options.intrinsics or self._lens(first.header.frame_id, width, height)
        scale = unit if depth.dtype == np.uint16 else 0.001
        return Camera(width, height, fx, fy, cx, cy, scale, "moving" if self._chain.moves else "fixed")

    def _lens(self, frame_id: str, width: int, height: int) -> list[float]:
        """From the CameraInfo beside the images, or else the only one in their frame."""
        infos = {topic: next(self._messages([topic]))[2] for topic in self._topics(LENSES)}
        beside = self._topic.removesuffix("/compressedDepth").rpartition("/")[0] + "/camera_info"
        alike = [info for info in infos.values() if info.header.frame_id == frame_id]
        info = infos.get(beside, alike[0] if len(alike) == 1 else None)
        matrix = np.zeros(9) if info is None else info.k if hasattr(info, "k") else info.K
        if info is None or not matrix[0] > 0 or not info.width or info.width * height != info.height * width:
            cause = "no CameraInfo" if info is None else "its CameraInfo is uncalibrated, or for another size"
            raise InputError(f"{self._where}: {cause}; pass --intrinsics FX FY CX CY")
        return (matrix[[0, 4, 2, 5]] * (width / info.width)).tolist()

    def _topics(self, kinds: Sequence[str]) -> list[str]:
        fitting = (it for it in self._reader.connections if it.msgtype.rpartition("/")[2] in kinds and it.msgcount)
        return sorted({connection.topic for connection in fitting})

    def _messages(self, topics: Sequence[str], since: int | None = None) -> Iterator[tuple[str, float, Any]]:
        """Each after its topic, and the time at which it was logged."""
        connections: list[Connection] = [it for it in self._reader.connections if it.topic in topics]
        count = 0
        with self._explained():
            for connection, logged, raw in self._reader.messages(connections, start=since) if connections else ():
                count += 1
                yield connection.topic, logged / 1e9, self._reader.deserialize(raw, connection.msgtype)
        if since is None and count < (listed := sum(connection.msgcount for connection in connections)):
            raise InputError(f"{self._where}: cut short or damaged after {count} of {listed} messages")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # rosbags lets those of sqlite, zstd, lz4 and struct through
            cause = " ".join(str(error).split())[:160] or type(error).__name__
            raise InputError(f"{self._where}: cut short or damaged ({cause})") from None
