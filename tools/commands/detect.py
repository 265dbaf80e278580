"""`depthwatch detect`."""

from pathlib import Path
from typing import Annotated

import typer

from depthwatch.tools.commands.options import Models, Only, Overrides, parse_overrides


def detect(
    recordings: Annotated[list[Path], typer.Argument(metavar="RECORDING...", help="Several are cameras of one site.")],
    only: Only = None,
    model: Models = None,
    overrides: Overrides = None,
    timing: Annotated[bool, typer.Option("--timing", help="Add cpu_ms, the analysis's processor time.")] = False,
    picture: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Draw the busiest frame (.png, .jpg) or a film (.gif), beside a top view."),
    ] = None,
) -> None:
    """Print who is in each frame of a recording, as JSON lines."""
    from depthwatch.tools.detection import choose_detectors, open_site, print_findings
    from depthwatch.tools.pictures import Album

    cameras = open_site(recordings)
    album = Album(picture) if picture else None
    detectors = choose_detectors(model or [], only.value if only else None, parse_overrides(overrides))
    print_findings(cameras, detectors, timing, album)
    if album:
        album.save()
