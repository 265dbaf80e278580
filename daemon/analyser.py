"""The process that reads every ring, runs the analysis, and sends events to the supervisor."""

from __future__ import annotations

import select
from pathlib import Path

from depthwatch.daemon.children import Channel, serve
from depthwatch.daemon.events import Reporter
from depthwatch.daemon.intake import Intake, LiveIntake
from depthwatch.daemon.ring import RingReader
from depthwatch.models.loading import load_detector
from depthwatch.pipeline.analysis import Analysis
from depthwatch.pipeline.frames import Camera


def main(supervisor: Channel) -> None:
    setup = supervisor.receive()
    jobs, window = setup["jobs"], setup["window"]
    analysis = Analysis(
        {job: load_detector(Path(file), job, overrides) for job, (file, overrides) in setup["models"].items()}
    )
    supervisor.send("loaded")
    for name in jobs:
        analysis.add_camera(name, jobs[name])
    analysis.warm_up()
    supervisor.send("ready")

    epoch, reporter = supervisor.receive()["epoch"], Reporter(jobs)
    intake = Intake(jobs, window) if epoch is None else LiveIntake(jobs, window, epoch)
    while not intake.finished:
        rings = {intake.rings[name].fileno(): name for name in intake.awaited()}
        for ready in select.select([supervisor.fileno(), *rings], [], [], intake.patience())[0]:
            if ready not in rings:
                ring = supervisor.receive()
                camera = Camera(**ring["camera"])
                analysis.connect(ring["name"], camera)
                intake.rings[ring["name"]] = RingReader(camera, ring["descriptors"])
            elif not intake.read(rings[ready]):
                supervisor.send("drained", name=rings[ready], t=intake.read_up_to[rings[ready]])
        if instant := intake.instant():
            t, findings = instant[0], analysis.update(*instant)
            for event in reporter.events(t, findings, {name: analysis.problem(name, t) for name in jobs}):
                supervisor.send("event", event=event)
    supervisor.send("finished")


if __name__ == "__main__":
    serve(main)
