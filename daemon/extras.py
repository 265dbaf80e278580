"""Tells users which optional part of depthwatch to install."""

from __future__ import annotations

from importlib.util import find_spec

from depthwatch.pipeline.errors import InputError

MODULES = {
    "openni2": ("primesense",),
    "realsense": ("pyrealsense2",),
    "ros": ("rosbags",),
    "systemd": ("systemd", "systemd.daemon"),
    "train": ("sklearn", "skl2onnx", "onnx", "trimesh", "matplotlib"),
    "nets": ("torch", "anny", "onnx"),
}


def require(extra: str, purpose: str) -> None:
    if not all(map(find_spec, MODULES[extra])):
        raise InputError(f"the '{extra}' extra is needed for {purpose}: in a checkout, run pip install '.[{extra}]'")
