"""One run of the daemon, from taking the state folder to the last event, through any reloads."""

from __future__ import annotations

import fcntl
import signal
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

from depthwatch.daemon.commands import ControlSocket
from depthwatch.daemon.delivery.checking import check_outputs
from depthwatch.daemon.delivery.outputs import Outputs
from depthwatch.daemon.health.journal import subject
from depthwatch.daemon.health.manager import Manager
from depthwatch.daemon.health.monitor import Monitor
from depthwatch.daemon.planning import plan_site
from depthwatch.daemon.plans import SourcePlan
from depthwatch.daemon.signals import Signal
from depthwatch.daemon.site import Site, read_site
from depthwatch.daemon.supervision.analysis_post import IMPORT_S, AnalysisPost
from depthwatch.daemon.supervision.desk import Desk
from depthwatch.daemon.supervision.page_desk import PageDesk
from depthwatch.daemon.supervision.page_post import PagePost
from depthwatch.daemon.supervision.supervisor import Supervisor
from depthwatch.daemon.trimming import trim
from depthwatch.pipeline.counting.layout import Renames
from depthwatch.pipeline.errors import InputError

Planner = Callable[[Site], Mapping[str, SourcePlan]]
Prepared = tuple[Site, Mapping[str, SourcePlan], AnalysisPost]


class Service:
    """SIGHUP reads `site_file` again."""

    def __init__(self, site_file: Path, fast: bool, planner: Planner = plan_site) -> None:
        self._site_file, self._fast, self._planner, self._manager = site_file, fast, planner, Manager()
        self._stop, self._reload = Signal(signal.SIGTERM, signal.SIGINT), Signal(signal.SIGHUP)
        self._page = PagePost(site_file)

    def run(self) -> bool:
        """False if some event has reached no output."""
        site = read_site(self._site_file)
        following: Prepared | None = self._prepare(site)
        with _sole_use_of(site.state_dir), closing(self._page):
            self._page.configure(site.web)
            subject("starting").info(
                "Starting %s. The first start on a machine compiles for a minute or so.", site.name
            )
            control, complete = ControlSocket(site.state_dir), True
            while following and not self._stop.requested:
                following, complete = self._serve(following, control)
        subject("stopped").info("Stopped")
        return complete or self._stop.requested

    def _prepare(self, site: Site) -> Prepared:
        plans = self._planner(site)
        if self._fast and any(plan.live for plan in plans.values()):
            raise InputError("--fast is for recordings, and this site has a live camera")
        if self._fast and (site.boxes or (site.mqtt and site.mqtt.share_tracks)):
            raise InputError("a hub and its boxes keep to real time; leave out --fast")
        check_outputs(site)
        return site, plans, AnalysisPost.loaded(site, plans, self._stop)

    def _serve(self, prepared: Prepared, control: ControlSocket) -> tuple[Prepared | None, bool]:
        """The site that follows this one, if any, and whether some output has every event."""
        site, following = prepared[0], None
        outputs = Outputs(site, self._fast)
        monitor, desk = Monitor(site, outputs, self._manager), Desk(outputs, control)
        page = PageDesk(self._page, desk, outputs, monitor, partial(self._apply_saved, desk))
        supervisor = Supervisor(*prepared[1:], desk, page, monitor, self._fast)
        trim()
        try:
            while not (following or supervisor.finished or self._stop.requested):
                supervisor.run(self._stop, self._reload)
                following = self._read_again(site, monitor) if self._reload.take() else None
        finally:
            if not following:
                self._manager.tell("STOPPING=1")
            supervisor.stop_children()
            complete = outputs.close(self._stop, supervisor.finished, hurried=bool(following))
        return following, complete

    def _apply_saved(self, desk: Desk, renames: Renames) -> None:
        """Lines and zones change in place. Anything else takes a reload."""
        saved = read_site(self._site_file)
        redrawn = desk.site.model_copy(update={"lines": saved.lines, "zones": saved.zones})
        desk.redraw(redrawn, renames)
        subject("reloaded").info("The page has saved %s", self._site_file)
        if redrawn.model_dump() != saved.model_dump():
            signal.raise_signal(signal.SIGHUP)

    def _read_again(self, running: Site, monitor: Monitor) -> Prepared | None:
        self._manager.reloading(IMPORT_S)
        prepared = None
        try:
            site = read_site(self._site_file)
            if site.state_dir != running.state_dir:
                raise InputError(f"{self._site_file}: a new state_dir needs a restart")
            prepared = self._prepare(site)
            self._page.configure(site.web)
        except (InputError, OSError) as error:
            if prepared:
                prepared[2].child.reap()
            subject("site refused").error("Not reloaded, so the old site goes on: %s", error)
            monitor.refused_site = str(error)
            return None
        subject("reloaded").info("Reloaded %s", self._site_file)
        return prepared


@contextmanager
def _sole_use_of(folder: Path) -> Iterator[None]:
    """Two daemons for one site would report everything twice."""
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"{folder}: another depthwatch is using this state_dir") from None
        yield
