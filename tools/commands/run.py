"""`depthwatch run`, `check` and `demo`."""

import tempfile
import tomllib
from pathlib import Path
from typing import Annotated

import typer

from depthwatch.pipeline.errors import InputError

SiteFile = Annotated[Path, typer.Argument(metavar="SITE.toml", help="The site file.")]
Fast = Annotated[bool, typer.Option("--fast", help="Do not keep to real time, and skip no frame.")]


def run(site_file: SiteFile, fast: Fast = False) -> None:
    """Run the daemon until its recordings end or it is stopped. SIGHUP reloads the site file."""
    from depthwatch.daemon.health.journal import subject, use_journal
    from depthwatch.daemon.planning import plan_site
    from depthwatch.daemon.service import Service
    from depthwatch.daemon.site import read_site

    in_journal = use_journal()
    try:
        service, site = Service(site_file, fast), read_site(site_file)
        complete = service.run(site, plan_site(site))
    except (InputError, OSError) as error:
        if not in_journal:
            raise
        subject("failed").error("%s", error)
        complete = False
    raise typer.Exit(0 if complete else 1)


def check(site_file: SiteFile) -> None:
    """Check a site file, and all that it names, without starting."""
    from depthwatch.daemon.checking import check_site
    from depthwatch.daemon.site import read_site

    print(f"{site_file} is valid.", *check_site(read_site(site_file)), sep="\n  ")


def demo(
    seconds: Annotated[float, typer.Option(min=1, metavar="S", help="How long the simulated scene runs.")] = 30,
    fast: Fast = False,
) -> None:
    """Run the daemon on a simulated hall with a crowd and a fall."""
    from depthwatch.daemon.health.journal import use_journal
    from depthwatch.daemon.instants import window_of
    from depthwatch.daemon.plans import SourcePlan
    from depthwatch.daemon.service import Service
    from depthwatch.daemon.site import Site
    from depthwatch.tools.simulator import hall
    from depthwatch.tools.simulator.filming import FRAME_RATE

    opener, window = f"{hall.__name__}:{hall.open_camera.__name__}", window_of(1 / FRAME_RATE)
    plans = {name: SourcePlan(opener, [name, seconds], window) for name in hall.CAMERAS}
    typer.echo(
        f"Two simulated cameras watch a hall for {seconds:g} s. Someone falls at {hall.FALL_AT_S:g} s.", err=True
    )
    with tempfile.TemporaryDirectory() as state:
        cameras = {name: {"source": "simulator"} for name in plans}
        site = {"name": "demo", "state_dir": state, "cameras": cameras, **tomllib.loads(hall.SHAPES)}
        use_journal()
        Service(None, fast).run(Site.model_validate(site), plans)
