"""Sends each event to every output of the site. One that fails does not stop the others."""

from __future__ import annotations

import json
import time

from depthwatch.daemon.broker import Broker
from depthwatch.daemon.event_log import EventLog
from depthwatch.daemon.events import Event
from depthwatch.daemon.site import Site
from depthwatch.daemon.stopping import StopSignal

# How long the broker gets for the last events: after a signal, and else since it last took one.
HURRIED_S, PATIENT_S = 1.0, 10.0


class Outputs:
    """With neither a log nor a broker, events are printed."""

    def __init__(self, site: Site) -> None:
        self._broker = Broker(site.name, site.mqtt) if site.mqtt else None
        self._log = EventLog(site.log.path) if site.log else None

    def start(self) -> None:
        if self._broker:
            self._broker.connect()

    def write(self, event: Event) -> None:
        text = json.dumps(event, ensure_ascii=False)
        if self._log:
            self._log.write(text)
        if self._broker:
            self._broker.publish(event["type"], text)
        if not (self._log or self._broker):
            print(text, flush=True)

    def close(self, stop: StopSignal) -> bool:
        """True if some output has every event."""
        if self._broker:
            since, waiting = time.monotonic(), self._broker.waiting
            while self._broker.waiting and time.monotonic() - since < (HURRIED_S if stop.requested else PATIENT_S):
                time.sleep(0.02)
                if self._broker.waiting < waiting and not stop.requested:
                    since, waiting = time.monotonic(), self._broker.waiting
        lost = [output.close() for output in (self._log, self._broker) if output]
        return not lost or min(lost) == 0
