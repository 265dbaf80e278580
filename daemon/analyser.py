"""The process that reads every ring, watches the site, and sends the news to the supervisor."""

from __future__ import annotations

import math
import select
import threading
import time
import uuid
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from depthwatch.daemon.children import Channel, Message, serve
from depthwatch.daemon.intake import Intake, LiveIntake
from depthwatch.daemon.ring import RingReader
from depthwatch.daemon.site import Site
from depthwatch.models.loading import load_detector
from depthwatch.pipeline.analysis import Analysis
from depthwatch.pipeline.errors import InputError
from depthwatch.pipeline.frames import Camera, Frame, News
from depthwatch.pipeline.watch import Brief, Watch, warm_up

TICK_S, POSITIONS_S = 1.0, 0.2
ENTRIES_A_MESSAGE = 400


class Reporter:
    def __init__(self, supervisor: Channel, watch: Watch, intake: Intake, start: Message, positions: bool) -> None:
        self._supervisor, self._watch, self._intake, self._epoch = supervisor, watch, intake, start["epoch"]
        self._t, self._ticked_at, self._positions_at = start["t"], start["t"], -math.inf if positions else math.inf
        self._cameras: dict[str, Counter[str]] = defaultdict(Counter)

    def instant(self, t: float, frames: Mapping[str, Frame | None]) -> None:
        self._t = t
        self._tell(self._watch.update(t, frames))
        now = t if self._epoch is None else time.monotonic() - self._epoch
        for name, frame in frames.items():
            if frame:
                sums = {"frames": 1, "latency": now - frame.t, "valid": self._watch.analysis.valid_share(name)}
                self._cameras[name].update(sums | {"skipped": self._intake.skipped.pop(name, 0)})
        if t - self._ticked_at >= TICK_S:
            self.tick()
        if t - self._positions_at >= POSITIONS_S - 1e-3:
            self._supervisor.send("positions", t=t, tracks=self._watch.told_tracks()[:1000])
            self._positions_at = t

    def tick(self) -> None:
        self._ticked_at = self._t
        for part, seconds in self._watch.counter.take_watched().items():
            entries = [entry for entry in seconds.items() if entry[1]]
            for start in range(0, len(entries), ENTRIES_A_MESSAGE):
                self._supervisor.send("watched", part=part, seconds=dict(entries[start : start + ENTRIES_A_MESSAGE]))
        places = {alarm.name: (round(alarm.vigil.x, 2), round(alarm.vigil.y, 2)) for alarm in self._watch.alarms.open}
        self._supervisor.send("tick", t=self._t, places=places, cameras=self._cameras)
        self._cameras.clear()

    def obey(self, order: Message) -> None:
        try:
            news = self._watch.alarms.command(
                self._t, order["command"], None if order["alarm"] == "all" else order["alarm"]
            )
        except InputError as error:
            self._supervisor.send("answer", sender=order["sender"], answer={"error": str(error)})
            return
        self._tell(news)
        changed = {each.fields["alarm"]: each.fields for each in news}
        self._supervisor.send("answer", sender=order["sender"], answer={"alarms": list(changed.values())})

    def _tell(self, news: Iterable[News]) -> None:
        for each in news:
            self._supervisor.send("news", t=self._t, news=each)


def _prepare(supervisor: Channel, site: Site) -> Watch:
    models = site.models().items()
    analysis = Analysis({job: load_detector(Path(file), job, settings) for job, (file, settings) in models})
    supervisor.send("loaded")
    for name, camera in site.cameras.items():
        analysis.add_camera(name, camera.detect)
    analysis.warm_up()
    warm_up()
    positions = {name: it.position for name, it in site.cameras.items() if it.position and it.mount != "moving"}
    return Watch(
        analysis, Brief(site.lines, site.zones, site.alarms, site.child_height, positions), uuid.uuid4().hex[:12]
    )


@contextmanager
def _showing_life(supervisor: Channel) -> Iterator[None]:
    """Compiling gives no other sign of progress."""
    done = threading.Event()

    def beat() -> None:
        while not done.wait(TICK_S):
            supervisor.send("alive")

    threading.Thread(target=beat, daemon=True).start()
    yield
    done.set()


def main(supervisor: Channel) -> None:
    setup = supervisor.receive()
    site = Site.model_validate_json(Path(f"/proc/self/fd/{setup['descriptors'][0]}").read_bytes())
    with _showing_life(supervisor):
        watch = _prepare(supervisor, site)
    supervisor.send("ready")

    start, analysis = supervisor.receive(), watch.analysis
    for name, fields in start["alarms"].items():
        watch.alarms.restore(start["t"], name, fields, start["now"] - fields["at"])
    window, epoch = setup["window"], start["epoch"]
    intake = Intake(site.cameras, window) if epoch is None else LiveIntake(site.cameras, window, epoch)
    reporter = Reporter(supervisor, watch, intake, start, bool(site.mqtt and site.mqtt.positions))
    while not intake.finished:
        rings = {intake.rings[name].fileno(): name for name in intake.awaited()}
        for ready in select.select([supervisor.fileno(), *rings], [], [], intake.patience())[0]:
            if ready in rings:
                if not intake.read(rings[ready]):
                    supervisor.send("drained", name=rings[ready], t=intake.read_up_to[rings[ready]])
            elif (message := supervisor.receive())["kind"] == "command":
                reporter.obey(message)
            else:
                analysis.connect(message["name"], lens := Camera(**message["camera"]))
                intake.rings[message["name"]] = RingReader(lens, message["descriptors"])
        if instant := intake.instant():
            reporter.instant(*instant)
    reporter.tick()
    supervisor.send("finished")


if __name__ == "__main__":
    serve(main)
