"""Plays a recording into a running daemon, as a robot's own software would: feed.py RECORDING SOCKET"""

import sys
import time

from depthwatch.daemon.api import Feeder, open_recording

recording, feeder = open_recording(sys.argv[1]), Feeder(sys.argv[2])
camera = recording.camera
for frame in recording.frames():
    feeder.send(frame.depth, (camera.fx, camera.fy, camera.cx, camera.cy), camera.depth_scale, frame.pose)
    time.sleep(recording.span.period)
