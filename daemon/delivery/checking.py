"""Tries a site's outputs, without connecting or writing anything."""

from __future__ import annotations

import os
from pathlib import Path

from depthwatch.daemon.delivery.mqtt_client import make_client
from depthwatch.daemon.site import Site
from depthwatch.pipeline.errors import InputError


def check_outputs(site: Site) -> None:
    _require_writable(site.state_dir / "lock")
    if site.log:
        _require_writable(site.log.path)
    if site.mqtt:
        make_client(site.mqtt)
    if site.web:
        site.web.token()
        site.web.tls()


def _require_writable(file: Path) -> None:
    nearest = next(path for path in (file, *file.parents) if path.exists())
    if nearest.is_dir() == (nearest == file):
        raise InputError(f"{nearest}: expected a {'file' if nearest == file else 'folder'}")
    if not os.access(nearest, os.W_OK):
        raise InputError(f"{nearest}: this user may not write there")
