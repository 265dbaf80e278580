"""One run of the daemon, from taking the state folder to the last event."""

from __future__ import annotations

import fcntl
import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from depthwatch.daemon.commands import ControlSocket
from depthwatch.daemon.delivery.outputs import Outputs
from depthwatch.daemon.plans import SourcePlan
from depthwatch.daemon.site import Site
from depthwatch.daemon.stopping import StopSignal
from depthwatch.daemon.supervisor import Supervisor, start_analyser
from depthwatch.pipeline.errors import InputError

log = logging.getLogger(__name__)


def run_site(site: Site, plans: Mapping[str, SourcePlan], fast: bool = False) -> bool:
    """False if some event reached no output."""
    if fast and any(plan.live for plan in plans.values()):
        raise InputError("--fast is for recordings, and this site has a live camera")
    stop = StopSignal()
    analyser = start_analyser(site, plans, stop)
    with _sole_use_of(site.state_dir):
        outputs = Outputs(site, fast)
        log.info("Starting %s. The first start on a machine compiles for a minute or so.", site.name)
        supervisor = Supervisor(analyser, plans, outputs, ControlSocket(site.state_dir), fast)
        try:
            supervisor.run(stop)
        finally:
            complete = outputs.close(stop, supervisor.finished)
    return complete or stop.requested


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
