import json
import shutil

import numpy as np
from PIL import Image

from depthwatch.daemon.site import read_site
from depthwatch.daemon.sources.folder import Recording
from depthwatch.daemon.sources.options import SourceOptions
from depthwatch.pipeline.geometry import heading_between, turn
from depthwatch.tools.calibrating.watching import calibrate_cameras
from tests.command import depthwatch, refusal


def without_poses(folder, target):
    (target / folder.name).mkdir()
    for name in ("camera.json", "depth.txt"):
        shutil.copy(folder / name, target / folder.name)
    (target / folder.name / "depth").symlink_to(folder / "depth")
    return target / folder.name


def given_pose(folder):
    return next(Recording(folder).frames()).pose


def errors(found, given):
    """Of the height, in metres, and of the tilt, in degrees."""
    return abs(found[2, 3] - given[2, 3]), np.degrees(np.arccos(min(found[2, :3] @ given[2, :3], 1)))


def misplacement(found, given):
    """Of the second camera, with the first put where it belongs."""
    apart = turn(heading_between(found[0], given[0])) @ (found[1] - found[0])[:3, 3]
    return np.linalg.norm(apart - (given[1] - given[0])[:3, 3])


def test_every_fixed_real_camera(real, tmp_path):
    for folder in (path for group in ("crowd", "corridor", "overhead", "falls") for path in (real / group).iterdir()):
        placed, failures = calibrate_cameras({"": SourceOptions(source=str(without_poses(folder, tmp_path)))}, None)
        height, tilt = errors(placed[""].placement.pose, given_pose(folder))
        assert not failures and height < 0.05 and tilt < (4 if "corridor" in folder.name else 2), folder


def test_the_real_corridors_two_ends(real, tmp_path):
    folders = sorted((real / "corridor").iterdir())
    rows = json.loads(depthwatch("calibrate", *(without_poses(folder, tmp_path) for folder in folders), "--json"))
    assert misplacement([np.array(row["pose"]) for row in rows], list(map(given_pose, folders))) < 0.2


def test_a_site_is_refused_until_it_is_calibrated(tmp_path, daemon):
    depthwatch("simulate", "hall", "--frames", 70, "-o", tmp_path / "made")
    folders = [without_poses(tmp_path / "made" / name, tmp_path) for name in ("west", "east")]
    text = '\ufeff# Entrée\r\nname = "hall"\r\n[cameras.west]\r\nsource = "west"  # by the door\r\n\r\n'
    daemon.site.write_bytes(f'{text}[cameras.east]\r\nsource = "east"\r\n[log]\r\npath = "events.jsonl"'.encode())
    assert "depthwatch calibrate" in refusal("run", daemon.site)

    assert "residual" in depthwatch("calibrate", daemon.site)
    found = [camera.pose for camera in read_site(daemon.site).cameras.values()]
    assert misplacement(found, [given_pose(tmp_path / "made" / folder.name) for folder in folders]) < 0.08
    assert "# Entrée" in daemon.site.read_text() and "# by the door" in daemon.site.read_text()
    assert Image.open(tmp_path / "site.plan.png").width == 900
    depthwatch("run", daemon.site, "--fast")
    assert {event["camera"] for event in daemon.events("presence") if event["count"]} == {"west", "east"}
