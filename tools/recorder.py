"""Copies a source into a recording folder, as unmirrored millimetres."""

from __future__ import annotations

import contextlib
import itertools
import signal
from dataclasses import replace
from pathlib import Path

from depthwatch.daemon.sources.options import SourceOptions
from depthwatch.pipeline.errors import InputError
from depthwatch.pipeline.frames import MIN_HEIGHT_M, millimetres
from depthwatch.tools.progress import counted
from depthwatch.tools.recording_writer import RecordingWriter, require_empty
from depthwatch.tools.watching import open_source


def record_source(options: SourceOptions, folder: Path, seconds: float | None) -> str:
    """Returns a line on what was written."""
    require_empty(folder)
    source, unposed = open_source(options), 0
    frames, total = source.frames(), source.span.frames or round((seconds or 0) / source.span.period)
    first = next(frames)
    has_poses = source.has_poses or first.pose is not None
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    writer = RecordingWriter(folder, replace(source.camera, depth_scale=0.001))
    try:
        with contextlib.suppress(KeyboardInterrupt), writer:
            for frame in counted(itertools.chain([first], frames), "Recording", total or None):
                if seconds is not None and frame.t - first.t > seconds:
                    break
                if has_poses and (frame.pose is None or frame.pose[2, 3] < MIN_HEIGHT_M):
                    unposed += 1
                    continue
                depth = millimetres(frame.depth, source.camera.depth_scale)
                writer.write(frame._replace(depth=depth, pose=frame.pose if has_poses else None))
    except (InputError, OSError) as error:
        cause = f"{folder}: {error.strerror}" if isinstance(error, OSError) else error
        raise InputError(f"{cause}; {folder} has the {writer.saved} frames before that") from None
    if not writer.saved:
        raise InputError(f"{options.source}: no frame has a pose above the floor")
    left_out = {"had no pose": unposed, "came faster than they could be saved": getattr(source, "skipped", 0)}
    return f"Wrote {writer.saved} frames to {folder}." + "".join(
        f" {n} more {why}." for why, n in left_out.items() if n
    )
