"""On PYTHONPATH, it plugs software cameras into a worker's RealSense context, as the OpenNI2 test driver does."""

import os
import sys
import threading
import time
from pathlib import Path


def plug_in():
    import numpy as np
    import pyrealsense2 as rs
    from software_camera import SoftwareCamera

    folder, real_context, cameras, stalled = Path(os.environ["TEST_CAMERAS"]), rs.context, {}, set()
    quarter_millimetres = 4 * np.fromfile(folder.parent / "mirrored.raw", np.uint16).reshape(240, 320)[:, ::-1]
    changes = []  # the SDK forgets a software device unless the news of it is kept

    def step(context):
        states = {file.name: file.read_text() for file in folder.iterdir()}
        for serial in states.keys() - cameras.keys():
            cameras[serial] = SoftwareCamera(serial, unit=0.00025)
            cameras[serial].device.add_to(context)
        for serial, camera in cameras.items():
            if states.get(serial) != "streaming":
                stalled.add(serial)
            if serial not in stalled:
                camera.show(quarter_millimetres, time.monotonic())

    def keep_stepping(context):
        while True:
            time.sleep(0.1)
            step(context)

    def context_with_cameras(settings):
        context = real_context(settings)
        context.set_devices_changed_callback(lambda change: changes.append(change.get_new_devices()))
        step(context)
        threading.Thread(target=keep_stepping, args=[context], daemon=True).start()
        return context

    rs.context = context_with_cameras


if any(module in " ".join(sys.orig_argv) for module in ("daemon.worker", "roll_call")):
    plug_in()
