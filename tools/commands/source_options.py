"""The options of every command that takes a source. The site file has keys of the same names."""

from __future__ import annotations

from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from depthwatch.pipeline.errors import InputError
from depthwatch.pipeline.frames import MAX_CAMERAS

if TYPE_CHECKING:
    from depthwatch.daemon.sources.options import SourceOptions


class MountName(StrEnum):
    fixed = "fixed"
    moving = "moving"


KINDS = "A folder, .oni, .bag, .db3 or .mcap, or openni2:SERIAL, realsense:SERIAL or feed:SOCKET."
Topics = Annotated[list[str] | None, typer.Option(metavar="NAME", help="A bag's depth topic. Once, or once for each.")]
Intrinsics = Annotated[
    tuple[float, float, float, float] | None, typer.Option(metavar="FX FY CX CY", help="In pixels, if it has none.")
]
DepthScale = Annotated[float | None, typer.Option(metavar="METRES", help="Of one unit of depth, if it does not say.")]
Mount = Annotated[MountName | None, typer.Option(help="Moving, if the camera is on a robot and does not say so.")]
WorldFrame = Annotated[str | None, typer.Option(metavar="NAME", help="The tf frame of a bag's poses. By default odom.")]
Library = Annotated[Path | None, typer.Option(metavar="FOLDER", help="A vendor's OpenNI2, as an Orbbec needs.")]


def site_file_among(sources: Sequence[str]) -> Path | None:
    return next((Path(source) for source in sources if source.lower().endswith(".toml")), None)


def source_options(
    sources: Sequence[str],
    topics: list[str] | None,
    intrinsics: Sequence[float] | None,
    depth_scale: float | None,
    mount: MountName | None,
    world_frame: str | None,
    library: Path | None,
) -> dict[str, SourceOptions]:
    """By a site file's names, or else by the source as it was typed, with its topic where that tells two apart."""
    from depthwatch.daemon.site import read_site
    from depthwatch.daemon.sources.options import SourceOptions
    from depthwatch.models.validation import explained

    more: dict[str, Any] = {
        "depth_scale": depth_scale,
        "mount": mount and mount.value,
        "world_frame": world_frame,
        "library": library,
    }
    if site_file := site_file_among(sources):
        if len(sources) > 1 or topics or intrinsics or any(more.values()):
            raise InputError(f"{site_file}: a site file says what the cameras are; leave out other sources and options")
        if not (named := read_site(site_file).cameras):
            raise InputError(f"{site_file}: a hub has no cameras")
        return dict(named)
    if len(sources) > MAX_CAMERAS:
        raise InputError(f"{len(sources)} sources; a site has at most {MAX_CAMERAS} cameras")
    if topics and len(topics) not in (1, len(sources)):
        raise InputError(f"--topic: expected it once, or once for each of the {len(sources)} sources")
    cameras = {}
    for index, source in enumerate(sources):
        topic = topics[index % len(topics)] if topics else None
        with explained(source):
            options = SourceOptions(source=source, topic=topic, intrinsics=list(intrinsics or ()) or None, **more)
        cameras[f"{options.source} {topic}" if topic and sources.count(source) > 1 else options.source] = options
    return cameras
