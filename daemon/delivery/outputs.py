"""Makes events of the news, saves them in batches, and keeps the log and the broker supplied."""

from __future__ import annotations

import json
import math
import select
import time
import uuid
from collections.abc import Mapping
from typing import Any

from depthwatch.daemon.delivery.board import Board
from depthwatch.daemon.delivery.broker import Broker
from depthwatch.daemon.delivery.event_log import EventLog, Printer
from depthwatch.daemon.delivery.heat_map import HeatMap
from depthwatch.daemon.delivery.ledger import Ledger, iso
from depthwatch.daemon.delivery.outbox import Outbox
from depthwatch.daemon.delivery.spare import Spare
from depthwatch.daemon.health.journal import subject
from depthwatch.daemon.signals import Signal
from depthwatch.daemon.site import Site
from depthwatch.pipeline.counting.layout import Renames
from depthwatch.pipeline.frames import News

# How often the rest is saved: what the readers have taken, the seconds watched and the spare totals, and the heat map.
TIDY_S, HEAT_S, LOSS_NEWS_S = 30.0, 600.0, 60.0
# How long the broker gets for the last events: after a signal, and else since it last took one.
HURRIED_S, PATIENT_S = 1.0, 10.0
SPARE_WRITES = 20  # that a quiet spell saves up, so that a burst of events leaves at once

log = subject("storage")


class Outputs:
    """With neither a log nor a broker, events are printed. A `fast` replay's clock runs as fast as its frames."""

    def __init__(self, site: Site, fast: bool) -> None:
        readers = [Printer.name] * bool(site.log or not site.mqtt) + [Broker.name] * bool(site.mqtt)
        self._spare = Spare(site.state_dir)
        self._outbox = outbox = self._open_outbox(site, readers)
        self.ledger, self.heat = Ledger(site, outbox.state), HeatMap(site.state_dir)
        self.board, self._batch_s = Board(site, self.ledger), site.outbox.batch_s
        self.broker = Broker(site, site.mqtt, outbox, self.board, self.ledger.state["box"]) if site.mqtt else None
        printer = None if site.mqtt or site.log else Printer(outbox)
        self._log = EventLog(outbox, site.log.path, round(site.log.max_mb * 1e6)) if site.log else printer
        self._origin, self._t = time.time() if fast else None, 0.0
        self._used_until = self._told_loss_at = -math.inf
        self._tidied_at = self._heat_at = time.monotonic()
        self._due, self._waiting, self.site, self.redraws = 0.0, False, site, 0

    def advance(self, t: float) -> None:
        self._t = t
        if summary := self.ledger.turn_page(self.now()):
            self._add(summary)

    def write(self, news: News) -> None:
        self._add(news)
        if news.type == "fall":
            self._due, fields = 0, news.fields
            if fields["state"] != "suspected" and fields.get("reason") != "unconfirmed":
                subject("fall").warning(
                    "%s %s: %s", "Test alarm" if fields["test"] else "Alarm", fields["alarm"], fields["state"]
                )

    def redraw(self, site: Site, renames: Renames) -> None:
        """For a site that differs only in its lines and zones."""
        self.ledger.redraw(site, renames)
        self.board.redraw(self.site, site, renames)
        self.site, self.redraws = site, self.redraws + 1
        self.advance(self._t)
        self._commit()
        if self.broker:
            self.broker.redraw(site)

    def condition(self) -> dict[str, Any]:
        return {
            "broker": self.broker.state if self.broker else None,
            "outbox": self._outbox.size,
            "outbox_limit": self._outbox.limit,
            "storage_failing": self._outbox.failing or bool(self._log and self._log.failing),
        }

    def watched(self, part: str, seconds: Mapping[str, float]) -> None:
        if part == "heat":
            self.heat.add(seconds)
        else:
            self.ledger.add_seconds(part, seconds)

    def pump(self) -> float:
        """Does what is due, and returns the seconds until more is."""
        now = time.monotonic()
        self._report_losses(now)
        tidy = now - self._tidied_at >= TIDY_S
        if tidy and self._log:
            self._log.sync()
        if tidy or (self._waiting and now >= self._due):
            self._commit()
            self._tidied_at = now if tidy else self._tidied_at
        if now - self._heat_at >= HEAT_S:
            self.heat.save()
            self._heat_at = now
        more = self._log.pump() if self._log else False
        if self.broker:
            self.broker.pump(with_state=not self._waiting)
        self._spare.keep(self.ledger.state, totals_are_due=tidy)
        return 0 if more else max(self._due - now, 0) if self._waiting else 1.0

    def close(self, stop: Signal, finished: bool, hurried: bool) -> bool:
        """True if some output has every event. Unless the sources `finished`, the interval stays open."""
        if finished and (summary := self.ledger.turn_page(self.now(), last=True)):
            self._add(summary)
        self._commit()
        since, delivered = time.monotonic(), -1
        while self.pump() == 0 or (self.broker and self.broker.is_behind):
            if self.broker and self.broker.delivered > delivered and not (hurried or stop.requested):
                since, delivered = time.monotonic(), self.broker.delivered
            if time.monotonic() - since > (HURRIED_S if hurried or stop.requested else PATIENT_S):
                break
            select.select([self.broker] if self.broker else [], [], [], 0.02)
        behind = {output.name: output.is_behind for output in (self._log, self.broker) if output}
        for name in filter(behind.get, behind):
            log.warning("Events for %s %s", name, "are lost" if self._outbox.failing else "wait for the next start")
        if self._log:
            self._log.sync()
        if self.broker:
            self.broker.close()
        self._commit()
        self._spare.keep(self.ledger.state, totals_are_due=True)
        self.heat.save()
        self._outbox.close()
        return not all(behind.values())

    def now(self) -> float:
        return time.time() if self._origin is None else self._origin + self._t

    def _open_outbox(self, site: Site, readers: list[str]) -> Outbox:
        """Whoever deletes it wants to start from nothing. One that is there, and has no state, has lost it."""
        if not (path := site.state_dir / "outbox.sqlite").exists():
            self._spare.discard()
        outbox = Outbox(path, site.outbox.max_events, readers)
        if not outbox.state and (kept := self._spare.read()):
            outbox.state, outbox.was_damaged = kept, True
        return outbox

    def _add(self, news: News) -> None:
        fields = self.ledger.enter(news, now := self.now())
        event = {"id": str(uuid.uuid4()), "time": iso(now), "type": news.type, **fields, "t": round(self._t, 3)}
        self._outbox.add(news.type, json.dumps(event, ensure_ascii=False))
        self.board.note(news.type, fields)
        if not self._waiting:
            self._due, self._waiting = self._used_until - (SPARE_WRITES - 1) * self._batch_s, True

    def _commit(self) -> None:
        self._outbox.commit(self.ledger.state)
        # The time up to which writes have been used, if each takes up `batch_s`.
        now, self._waiting = time.monotonic(), False
        self._used_until = min(max(now, self._used_until + self._batch_s), now + SPARE_WRITES * self._batch_s)

    def _report_losses(self, now: float) -> None:
        outbox = self._outbox
        if outbox.was_damaged:
            outbox.was_damaged = False
            self._add(News("loss", {"cause": "outbox damaged", "dropped": {}}))
        if outbox.dropped and now - self._told_loss_at >= LOSS_NEWS_S:
            log.error("The outbox is full; %d more events are lost", outbox.dropped.total())
            self._add(News("loss", {"cause": "outbox full", "dropped": dict(outbox.dropped)}))
            outbox.dropped.clear()
            self._told_loss_at = now
