"""Finds people in a recording, without the daemon: analyse.py RECORDING"""

import sys

from depthwatch.daemon.api import open_analysis, open_recording

recording = open_recording(sys.argv[1])
analysis = open_analysis({"front": recording.camera})
for frame in recording.frames():
    for job, finding in analysis.update(frame.t, {"front": frame}).items():
        places = [f"({person.x:.2f}, {person.y:.2f})" for person in finding.detections]
        print(f"{frame.t:.1f} s, {job}:", *(["unknown"] if finding.cannot_tell else places))
