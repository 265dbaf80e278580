"""`depthwatch detect`."""

from pathlib import Path
from typing import Annotated

import typer

from depthwatch.tools.commands.options import Models, Only, Overrides, parse_overrides
from depthwatch.tools.commands.source_options import (
    KINDS,
    DepthScale,
    Intrinsics,
    Library,
    Mount,
    Topics,
    WorldFrame,
    site_file_among,
    source_options,
)


def detect(
    sources: Annotated[
        list[str], typer.Argument(metavar="SOURCE... | SITE.toml", help=f"{KINDS} Several are one site.")
    ],
    only: Only = None,
    model: Models = None,
    overrides: Overrides = None,
    timing: Annotated[bool, typer.Option("--timing", help="Add cpu_ms, the analysis's processor time.")] = False,
    picture: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Draw the busiest frame (.png, .jpg) or a film (.gif), beside a top view."),
    ] = None,
    topic: Topics = None,
    intrinsics: Intrinsics = None,
    depth_scale: DepthScale = None,
    mount: Mount = None,
    world_frame: WorldFrame = None,
    library: Library = None,
) -> None:
    """Print who is in each frame, as JSON lines."""
    from depthwatch.daemon.site import read_site
    from depthwatch.tools.detection import choose_detectors, open_site, print_findings
    from depthwatch.tools.pictures import Album

    cameras = open_site(source_options(sources, topic, intrinsics, depth_scale, mount, world_frame, library))
    album = Album(picture) if picture else None
    detectors = choose_detectors(model or [], only.value if only else None, parse_overrides(overrides))
    site_file = site_file_among(sources)
    print_findings(cameras, detectors, timing, album, read_site(site_file).zones if site_file else {})
    if album:
        album.save()
