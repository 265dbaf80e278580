"""`depthwatch run`, `check` and `demo`."""

import traceback
from pathlib import Path
from typing import Annotated

import typer

from depthwatch.pipeline.errors import InputError

SiteFile = Annotated[Path, typer.Argument(metavar="SITE.toml", help="The site file.")]
Fast = Annotated[bool, typer.Option("--fast", help="Do not keep to real time, and skip no frame.")]


def run(site_file: SiteFile, fast: Fast = False) -> None:
    """Run the daemon until its recordings end or it is stopped. SIGHUP reloads the site file."""
    from depthwatch.daemon.health.journal import subject, use_journal
    from depthwatch.daemon.service import Service

    in_journal = use_journal()
    try:
        complete = Service(site_file, fast).run()
    except Exception as error:
        if not in_journal:
            raise
        expected = isinstance(error, InputError | OSError)
        subject("failed").error("%s", error if expected else f"{error!r}\n{traceback.format_exc()}")
        complete = False
    raise typer.Exit(0 if complete else 1)


def check(site_file: SiteFile) -> None:
    """Check a site file, and all that it names, without starting."""
    from depthwatch.daemon.checking import check_site
    from depthwatch.daemon.site import read_site

    print(f"{site_file} is valid.", *check_site(read_site(site_file)), sep="\n  ")


def demo(
    seconds: Annotated[
        float | None, typer.Option(min=1, metavar="S", help="How long the scene runs: 180, or 30 with --fast.")
    ] = None,
    fast: Fast = False,
) -> None:
    """Run the daemon and its page on a simulated airport queue, and a hall where someone falls."""
    from depthwatch.daemon.health.journal import use_journal
    from depthwatch.tools.demo import run_demo

    use_journal()
    run_demo(seconds or (30 if fast else 180), fast)
