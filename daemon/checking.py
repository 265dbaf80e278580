"""Tries all that a site file names, without connecting or writing anything."""

from __future__ import annotations

from pathlib import Path

from depthwatch.daemon.delivery.checking import check_outputs
from depthwatch.daemon.extras import require
from depthwatch.daemon.planning import plan_site
from depthwatch.daemon.site import CameraSection, Site
from depthwatch.daemon.tap import open_file
from depthwatch.models.choice import SHIPPED, model_path
from depthwatch.models.model_file import open_model


def check_site(site: Site) -> list[str]:
    """Returns a line on each part."""
    plan_site(site)
    lines = [
        f"camera {name}: {_try(camera)}, for {' and '.join(camera.detect)}" for name, camera in site.cameras.items()
    ]
    lines += [f"box {name}: at {box.position or [0, 0]}, turned by {box.yaw:g}°" for name, box in site.boxes.items()]
    for job, (file, overrides) in site.models().items():
        lines.append(f"{job}: {Path(file).name}, {open_model(Path(file), job, overrides)[2]}")
        if Path(file) not in map(model_path, SHIPPED):
            from depthwatch.models.loading import load_detector  # which takes a second

            load_detector(Path(file), job, overrides)
    lines += [f"line {name}: {len(line.points)} points" for name, line in site.lines.items()]
    lines += [f"zone {name}: {zone.kind}, {len(zone.points)} corners" for name, zone in site.zones.items()]
    check_outputs(site)
    lines += [f"log: {site.log.path}"] if site.log else []
    lines += [f"mqtt: {site.mqtt.url} (not contacted)"] if site.mqtt else []
    lines += [f"page: {site.web.url(site.web.port)}"] if site.web else []
    return lines if site.log or site.mqtt else [*lines, "no [log] and no [mqtt]: events will be printed"]


def _try(options: CameraSection) -> str:
    """A live camera may be plugged in later, or be in use by the daemon."""
    if options.scheme:
        if options.scheme != "feed":
            require(options.scheme, options.source)
        return f"{options.source} (not opened)"
    reel = open_file(options)
    next(reel.frames())
    return f"{reel.camera.width}x{reel.camera.height}, {reel.camera.mount}"
