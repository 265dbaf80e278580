"""The process that reads every ring, watches the site, and sends the news to the supervisor."""

from __future__ import annotations

import select
import time
from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import Path

from depthwatch.daemon.calibrating.walk import Walk
from depthwatch.daemon.children import Channel, Message, serve, showing_life
from depthwatch.daemon.glances import Glances
from depthwatch.daemon.hub.sharing import Sharing
from depthwatch.daemon.intake import Intake, LiveIntake
from depthwatch.daemon.reporter import Reporter, brief_of, run_name
from depthwatch.daemon.ring import RingReader
from depthwatch.daemon.site import Site
from depthwatch.daemon.trimming import trim
from depthwatch.models.loading import load_detector
from depthwatch.pipeline.analysis import Analysis
from depthwatch.pipeline.frames import Camera, Frame
from depthwatch.pipeline.watch import Watch, warm_up


class Analyser:
    def __init__(self, supervisor: Channel, site: Site, watch: Watch, setup: Message, start: Message) -> None:
        self._supervisor, self._watch, self._epoch = supervisor, watch, start["epoch"]
        cameras, glances, window = site.cameras, Glances(watch), setup["window"]
        shares = site.mqtt and site.mqtt.share_tracks
        self._sharing = Sharing(supervisor, watch, glances, setup["origin"]) if shares else None
        self._intake = Intake(cameras, window) if self._epoch is None else LiveIntake(cameras, window, self._epoch)
        self._reporter = Reporter(supervisor, site, watch, start, self._take_sums)
        self._answers = {"people": glances.people, "plan": glances.plan, "preview": glances.preview}
        self._sums: dict[str, Counter[str]] = defaultdict(Counter)
        self._lenses: dict[str, Camera] = {}
        self._walk: Walk | None = None

    def run(self) -> None:
        intake, supervisor = self._intake, self._supervisor
        while not intake.finished:
            rings = {intake.rings[name].fileno(): name for name in intake.awaited()}
            for ready in select.select([supervisor.fileno(), *rings], [], [], intake.patience())[0]:
                if ready not in rings:
                    self._obey(supervisor.receive())
                elif not intake.read(rings[ready]):
                    supervisor.send("drained", name=rings[ready], t=intake.read_up_to[rings[ready]])
            if instant := intake.instant():
                self._analyse(*instant)
        self._reporter.tick()
        supervisor.send("finished")

    def _obey(self, order: Message) -> None:
        if order["kind"] == "ring":
            self._lenses[order["name"]] = lens = Camera(**order["camera"])
            self._watch.analysis.connect(order["name"], lens)
            self._intake.rings[order["name"]] = RingReader(lens, order["descriptors"])
        elif order["kind"] == "walk":
            self._walk = Walk(self._reporter.t, order["seconds"], len(self._watch.analysis.jobs))
        else:
            self._reporter.obey(order, self._answers)

    def _analyse(self, t: float, frames: Mapping[str, Frame | None]) -> None:
        news = self._watch.update(t, frames)
        now = t if self._epoch is None else time.monotonic() - self._epoch
        for name, frame in frames.items():
            if frame:
                sums = {"frames": 1, "latency": now - frame.t, "valid": self._watch.analysis.valid_share(name)}
                self._sums[name].update(sums | {"skipped": self._intake.skipped.pop(name, 0)})
                if self._walk:
                    self._walk.add(t, name, self._lenses[name], frame)
        self._reporter.tell(t, news)
        if self._sharing:
            self._sharing.share(max((frame.t for frame in frames.values() if frame), default=t))
        if self._walk and t >= self._walk.ends_at:
            with self._walk.file as file:
                self._supervisor.send("walked", [file.fileno()], index=self._walk.index)
            self._walk = None

    def _take_sums(self) -> dict[str, Counter[str]]:
        sums, self._sums = self._sums, defaultdict(Counter)
        return sums


def _prepare(supervisor: Channel, site: Site) -> Watch:
    models = site.models().items()
    analysis = Analysis({job: load_detector(Path(file), job, settings) for job, (file, settings) in models})
    supervisor.send("loaded")
    for name, camera in site.cameras.items():
        analysis.add_camera(name, camera.detect)
    analysis.warm_up()
    warm_up()
    return Watch(analysis, brief_of(site), run_name())


def main(supervisor: Channel) -> None:
    setup = supervisor.receive()
    site = Site.model_validate_json(setup["site"])
    with showing_life(supervisor):
        watch = _prepare(supervisor, site)
    trim()
    supervisor.send("ready")
    Analyser(supervisor, site, watch, setup, supervisor.receive()).run()


if __name__ == "__main__":
    serve(main)
