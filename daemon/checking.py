"""Tries all that a site file names, without connecting or writing anything."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from depthwatch.daemon.delivery.mqtt_client import make_client
from depthwatch.daemon.extras import require
from depthwatch.daemon.planning import plan_site
from depthwatch.daemon.site import CameraSection, Site
from depthwatch.daemon.tap import open_file
from depthwatch.pipeline.errors import InputError
from depthwatch.pipeline.frames import Job


def check_site(site: Site, settings_of: Callable[[Path, Job, dict[str, Any]], object]) -> list[str]:
    """Returns a line on each part. `settings_of` loads a model, which the supervisor must not."""
    plan_site(site)
    lines = [
        f"camera {name}: {_try(camera)}, for {' and '.join(camera.detect)}" for name, camera in site.cameras.items()
    ]
    for job, (file, overrides) in site.models().items():
        lines.append(f"{job}: {Path(file).name}, {settings_of(Path(file), job, overrides)}")
    lines += [f"line {name}: {len(line.points)} points" for name, line in site.lines.items()]
    lines += [f"zone {name}: {zone.kind}, {len(zone.points)} corners" for name, zone in site.zones.items()]
    check_outputs(site)
    lines += [f"log: {site.log.path}"] if site.log else []
    lines += [f"mqtt: {site.mqtt.url} (not contacted)"] if site.mqtt else []
    return lines if site.log or site.mqtt else [*lines, "no [log] and no [mqtt]: events will be printed"]


def check_outputs(site: Site) -> None:
    _require_writable(site.state_dir / "lock")
    if site.log:
        _require_writable(site.log.path)
    if site.mqtt:
        make_client(site.mqtt)


def _try(options: CameraSection) -> str:
    """A live camera may be plugged in later, or be in use by the daemon."""
    if options.scheme:
        if options.scheme != "feed":
            require(options.scheme, options.source)
        return f"{options.source} (not opened)"
    reel = open_file(options)
    next(reel.frames())
    return f"{reel.camera.width}x{reel.camera.height}, {reel.camera.mount}"


def _require_writable(file: Path) -> None:
    nearest = next(path for path in (file, *file.parents) if path.exists())
    if nearest.is_dir() == (nearest == file):
        raise InputError(f"{nearest}: expected a {'file' if nearest == file else 'folder'}")
    if not os.access(nearest, os.W_OK):
        raise InputError(f"{nearest}: this user may not write there")
