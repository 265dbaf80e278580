"""`depthwatch record` and `cameras`."""

from pathlib import Path
from typing import Annotated

import typer

from depthwatch.tools.commands.source_options import (
    KINDS,
    DepthScale,
    Intrinsics,
    Library,
    Mount,
    Topics,
    WorldFrame,
    source_options,
)


def record(
    source: Annotated[str, typer.Argument(metavar="SOURCE", help=KINDS)],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FOLDER", help="A new or empty folder.")],
    seconds: Annotated[float | None, typer.Option(min=0, metavar="S", help="Else to the end, or Ctrl-C.")] = None,
    topic: Topics = None,
    intrinsics: Intrinsics = None,
    depth_scale: DepthScale = None,
    mount: Mount = None,
    world_frame: WorldFrame = None,
    library: Library = None,
) -> None:
    """Save a camera, or convert a file, as a recording folder."""
    from depthwatch.tools.recorder import record_source

    (options,) = source_options([source], topic, intrinsics, depth_scale, mount, world_frame, library).values()
    typer.echo(record_source(options, output, seconds), err=True)


def cameras(library: Library = None) -> None:
    """List the attached cameras, with a block for the site file."""
    from depthwatch.tools.camera_list import describe_cameras

    print(describe_cameras(library))
