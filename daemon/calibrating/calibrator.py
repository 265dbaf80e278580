"""The process that finds the poses from a walk, with whatever time the analysis leaves it."""

from __future__ import annotations

import os

import numpy as np

from depthwatch.daemon.calibrating import report
from depthwatch.daemon.calibrating.walk import frames_of
from depthwatch.daemon.children import Channel, serve
from depthwatch.models.choice import DEFAULTS, model_path
from depthwatch.models.loading import load_detector
from depthwatch.pipeline.calibration.whole_site import calibrate_site


def main(supervisor: Channel) -> None:
    os.nice(19)
    order = supervisor.receive()
    index, typed = order["index"], order["typed"]
    poses = {name: index.get(name, {}).get("given") or pose for name, pose in typed.items()}
    placed, failures = calibrate_site(
        ((name, *frames_of(order["descriptors"][0], entry)) for name, entry in index.items()),
        {name: np.array(pose) for name, pose in poses.items() if pose},
        load_detector(model_path(DEFAULTS["people"])),
    )
    failures |= {name: "it gave no frame in that time" for name in typed if name not in index}
    results = {
        name: {
            "pose": None if name in failures else {"depth_bias": [0.0] * 3} | report.saved_keys(placed[name]),
            "facts": list(report.facts(placed[name])) if name in placed else [],
            "problem": failures.get(name),
        }
        for name in typed
    }
    supervisor.send("calibrated", results=results)


if __name__ == "__main__":
    serve(main)
