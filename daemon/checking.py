"""Tries all that a site file names, without connecting or writing anything."""

from __future__ import annotations

import os
from pathlib import Path

from depthwatch.daemon.broker import Broker
from depthwatch.daemon.site import Site
from depthwatch.daemon.sources import plan_recordings
from depthwatch.models.loading import load_detector
from depthwatch.pipeline.errors import InputError


def check_site(site: Site) -> list[str]:
    """Returns a line on each part."""
    lines = []
    for name, plan in plan_recordings(site).items():
        source, jobs = plan.open(), " and ".join(site.cameras[name].detect)
        next(source.frames(plan.origin))
        lines.append(f"camera {name}: {source.camera.width}x{source.camera.height}, {source.camera.mount}, for {jobs}")
    for job, (file, overrides) in site.models().items():
        method = load_detector(Path(file), job, overrides).method
        lines.append(f"{job}: {Path(file).name}, {method.settings}")
    _require_writable(site.state_dir / "lock")
    if site.log:
        _require_writable(site.log.path)
        lines.append(f"log: {site.log.path}")
    if site.mqtt:
        Broker(site.name, site.mqtt)
        lines.append(f"mqtt: {site.mqtt.url} (not contacted)")
    return lines if site.log or site.mqtt else [*lines, "no [log] and no [mqtt]: events will be printed"]


def _require_writable(file: Path) -> None:
    nearest = next(path for path in (file, *file.parents) if path.exists())
    if nearest.is_dir() == (nearest == file):
        raise InputError(f"{nearest}: expected a {'file' if nearest == file else 'folder'}")
    if not os.access(nearest, os.W_OK):
        raise InputError(f"{nearest}: this user may not write there")
