"""Puts the sources of a site on one clock, and makes sure that they are in one world."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from depthwatch.daemon.plans import SourcePlan
from depthwatch.daemon.site import Site
from depthwatch.daemon.sources.kinds import Reel
from depthwatch.daemon.sources.options import SourceOptions
from depthwatch.daemon.tap import open_file
from depthwatch.pipeline.errors import InputError


def plan_site(site: Site) -> dict[str, SourcePlan]:
    """Recordings whose times overlap were made together, and stay in step. Any other starts at once."""
    reels = {name: open_file(camera) for name, camera in site.cameras.items() if not camera.scheme}
    require_one_world(site.cameras, reels, "run `depthwatch calibrate` on the site file", odometry=bool(site.robot))
    plans = {}
    for name, camera in site.cameras.items():
        if name in reels:
            together = [other.span for other in reels.values() if other.span.overlaps(reels[name].span)]
            first, last = min(span.first for span in together), max(span.last + span.period for span in together)
            lap = last - first if camera.loop else None
            plans[name] = SourcePlan.of(camera, reels[name].span.period, origin=first, lap=lap)
        else:
            plans[name] = SourcePlan.of(camera, odometry=_odometry(site, name))
    return plans


def moves(options: SourceOptions, reel: Reel | None) -> bool:
    return (reel.camera.mount if reel else options.mount or ("moving" if options.scheme == "feed" else "")) == "moving"


def require_one_world(
    cameras: Mapping[str, SourceOptions], reels: Mapping[str, Reel], cure: str, odometry: bool = False
) -> None:
    """Cameras that each find their own floor would be merged as if they hung at one spot."""
    on_robot = {name for name, options in cameras.items() if moves(options, reels.get(name))}
    for name, options in cameras.items() if len(cameras) > 1 else ():
        brings_poses = name in on_robot if options.scheme == "feed" else name in reels and reels[name].has_poses
        if not (brings_poses or options.position):
            raise InputError(f"{name}: no pose, and several cameras need poses in one world frame; {cure}")
        if name in on_robot and not (brings_poses or (odometry and options.scheme)) and len(on_robot) < len(cameras):
            raise InputError(f"{name}: a moving camera needs odometry to share a site with fixed ones")


def _odometry(site: Site, name: str) -> tuple[dict[str, Any], str] | None:
    camera = site.cameras[name]
    if not (site.robot and site.mqtt):
        return None
    if not any(moves(other, None) for other in site.cameras.values()):
        raise InputError('[robot] needs a camera with mount = "moving"')
    if moves(camera, None) and not camera.position:
        raise InputError(f"{name}: odometry needs the camera's position on the robot; `depthwatch calibrate` finds it")
    return (site.mqtt.model_dump(mode="json"), site.robot.odometry_topic) if moves(camera, None) else None
