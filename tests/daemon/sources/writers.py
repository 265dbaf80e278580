"""Writes a recording in each of the formats that other programs make."""

import io
import math
import struct
import time

import numpy as np
import pyrealsense2 as rs
from PIL import Image
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from depthwatch.pipeline.geometry import rigid, to_quaternion
from tests.daemon.sources.software_realsense.software_camera import SoftwareCamera


def write_oni(path, camera, frames, mirrored=True):
    """One uncompressed depth node. Records are a header, fields and a payload."""
    out, stamps = io.BytesIO(), [round(frame.t * 1e6) for frame in frames]

    def record(kind, fields=b"", payload=b"", undo=0, node=1):
        start = out.tell()
        out.write(b"NIR\0" + struct.pack("<4IQ", kind, node, 28 + len(fields), len(payload), undo) + fields + payload)
        return start

    def sized(data):
        return struct.pack("<I", len(data)) + data

    def announce(table):
        return record(13, sized(b"Depth\0") + struct.pack("<I4sI3Q", 2, b"NONE", len(frames), 0, stamps[-1], table))

    out.write(b"NI10" + struct.pack("<BBHIQI", 1, 0, 1, 0, stamps[-1], 1))
    node, mode = announce(0), struct.pack("<3I", camera.width, camera.height, 30)
    view = 2 * math.atan(camera.width / 2 / camera.fx), 2 * math.atan(camera.height / 2 / camera.fy)
    properties = {
        "oniRequiredFrameSize": frames[0].depth.nbytes,
        "xnIsGenerating": 1,
        "xnDeviceMaxDepth": 10_000,
        "xnSupportedMapOutputModesCount": 1,
        "xnSupportedMapOutputModes": mode,
        "xnMapOutputMode": mode,
        "xnPixelFormat": 4,
        "oniPixelFormat": 100,
        "xnFOV": struct.pack("<2d", *view),
        "xnMirror": int(mirrored),
        "xnCropping": bytes(12),
    }
    for name, value in properties.items():
        kind, data = (3, struct.pack("<Q", value)) if isinstance(value, int) else (6, value)
        record(kind, sized(name.encode() + b"\0") + sized(data))
    record(9)
    record(8, struct.pack("<IQ", len(frames), stamps[-1]))
    table, position = bytes(20), 0
    for number, (frame, stamp) in enumerate(zip(frames, stamps, strict=True), 1):
        pixels = frame.depth[:, :: -1 if mirrored else 1].tobytes()
        position = record(10, struct.pack("<QI", stamp, number), pixels, position)
        table += struct.pack("<QIQ", stamp, 0, position)
    record(7, undo=node)
    position = record(14, payload=table)
    record(11, node=0)
    out.seek(node)
    announce(position)
    path.write_bytes(out.getvalue())
    return path


def write_realsense(path, camera, frames):
    """Through the SDK's own recorder."""
    made = SoftwareCamera("1", camera.width, camera.height, (camera.fx, camera.fy, camera.cx, camera.cy))
    recorder = rs.recorder(str(path), made.device)
    made.sensor.open(made.profile)
    made.sensor.start(rs.frame_queue(len(frames)))
    for frame in frames:
        made.show(frame.depth, frame.t)
        time.sleep(0.01)
    made.sensor.stop()
    made.sensor.close()
    del recorder
    return path


def rvl(values):
    numbers, previous, flat = [], 0, values.ravel().astype(int)
    runs = np.split(flat, np.flatnonzero(np.diff(flat > 0, prepend=False)))
    for zeros, readings in zip(runs[::2], [*runs[1::2], flat[:0]], strict=False):
        steps = np.diff(readings, prepend=previous)
        numbers += [len(zeros), len(readings), *np.where(steps < 0, -2 * steps - 1, 2 * steps).tolist()]
        previous = readings[-1] if len(readings) else previous
    digits = "".join("".join(f"{int(d) + 8:x}" for d in f"{n:o}"[:0:-1]) + f"{n:o}"[0] for n in numbers)
    words = [int(digits[at : at + 8].ljust(8, "0"), 16) for at in range(0, len(digits), 8)]
    return np.array([*values.shape[::-1], *words], "<u4").tobytes()


class Bag:
    """A .bag is ROS 1. Anything else is a ROS 2 folder, which holds an .mcap if its name says so."""

    def __init__(self, path):
        self.path, self.old, self.topics = path, path.suffix == ".bag", {}
        self.store = get_typestore(Stores.ROS1_NOETIC if self.old else Stores.ROS2_HUMBLE)
        self.store.register(get_types_from_msg("geometry_msgs/TransformStamped[] transforms", "tf2_msgs/msg/TFMessage"))
        plugin = rosbag2.StoragePlugin.MCAP if "mcap" in path.name else rosbag2.StoragePlugin.SQLITE3
        self.writer = rosbag1.Writer(path) if self.old else rosbag2.Writer(path, version=9, storage_plugin=plugin)
        self.writer.open()

    def make(self, kind, *values, **fields):
        return self.store.types[kind.replace("/", "/msg/")](*values, **fields)

    def header(self, t, frame="optical"):
        stamp = self.make("builtin_interfaces/Time", *divmod(round(t * 1e9), 10**9))
        return self.make("std_msgs/Header", *[0] * self.old, stamp, frame)

    def put(self, topic, t, message):
        kind = message.__msgtype__
        if topic not in self.topics:
            self.topics[topic] = self.writer.add_connection(topic, kind, typestore=self.store)
        serialise = self.store.serialize_ros1 if self.old else self.store.serialize_cdr
        self.writer.write(self.topics[topic], round((t + 0.02) * 1e9), serialise(message, kind))

    def image(self, topic, t, depth, encoding):
        kind, _, packing = encoding.partition("; compressedDepth ")
        if kind == "32FC1":
            depth = np.where(depth > 0, depth / 1000, np.nan).astype("<f4")
        if not packing:
            fields = *depth.shape, kind, 0, depth.strides[0], np.frombuffer(depth.tobytes(), np.uint8)
            return self.put(topic, t, self.make("sensor_msgs/Image", self.header(t), *fields))
        values, png = (
            depth if kind == "16UC1" else np.nan_to_num(10100 / depth - 504).round().astype("u2"),
            io.BytesIO(),
        )
        Image.fromarray(values).save(png, "png", compress_level=1)
        data = struct.pack("<iff", 0, 10100, -504) + (rvl(values) if packing == "rvl" else png.getvalue())
        message = self.make("sensor_msgs/CompressedImage", self.header(t), encoding, np.frombuffer(data, np.uint8))
        return self.put(f"{topic}/compressedDepth", t, message)

    def info(self, topic, camera):
        lens = np.array([camera.fx, 0, camera.cx, 0, camera.fy, camera.cy, 0, 0, 1.0])
        region = self.make("sensor_msgs/RegionOfInterest", 0, 0, 0, 0, False)
        fields = camera.height, camera.width, "plumb_bob", np.zeros(5), lens, np.zeros(9), np.zeros(12), 0, 0, region
        self.put(topic, 0, self.make("sensor_msgs/CameraInfo", self.header(0), *fields))

    def tf(self, topic, t, parent, child, pose):
        parts = (
            self.make("geometry_msgs/Vector3", *pose[:3, 3]),
            self.make("geometry_msgs/Quaternion", *to_quaternion(pose[:3, :3])),
        )
        link = self.make(
            "geometry_msgs/TransformStamped",
            self.header(t, parent),
            child,
            self.make("geometry_msgs/Transform", *parts),
        )
        self.put(topic, t, self.make("tf2_msgs/TFMessage", [link]))


def write_bag(path, camera, frames, encoding="16UC1", names=("front",), info=True, axle=0.0):
    """The origin of `odom` is `axle` above the floor."""
    bag, mounting = Bag(path), rigid(np.eye(3)[[1, 2, 0]], (0.1, 0.2, 0.3))
    for name in names if info else ():
        bag.info(f"/{name}/depth/camera_info", camera)
    bag.tf("/tf_static", 0, "base_link", "optical", mounting)
    for frame in frames:
        bag.tf(
            "/tf", frame.t, "odom", "base_link", rigid(np.eye(3), (0, 0, -axle)) @ frame.pose @ np.linalg.inv(mounting)
        )
        bag.image("/front/ir/image_raw", frame.t, frame.depth[:2], "16UC1")
        for name in names:
            bag.image(f"/{name}/depth/image_raw", frame.t, frame.depth, encoding)
    bag.writer.close()
    return path if bag.old else next(file for file in path.iterdir() if file.suffix in (".mcap", ".db3"))
