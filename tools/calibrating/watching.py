"""Watches the cameras for a while, and calibrates them from what they saw."""

from __future__ import annotations

import contextlib
import logging
import math
from collections.abc import Mapping

from depthwatch.daemon.sources.kinds import Reel
from depthwatch.daemon.sources.options import SourceOptions
from depthwatch.models.choice import DEFAULTS, model_path
from depthwatch.models.loading import load_detector
from depthwatch.pipeline.calibration.whole_site import MAX_FRAMES, MAX_INSTANTS, SPACING_S, Calibrated, calibrate_site
from depthwatch.pipeline.frames import Array, Frame
from depthwatch.pipeline.view import working_camera, working_strides
from depthwatch.tools.progress import counted
from depthwatch.tools.watching import is_live, open_together, watch

LIVE_S, RECORDED_S = 60.0, 600.0

log = logging.getLogger(__name__)


def calibrate_cameras(
    cameras: Mapping[str, SourceOptions], seconds: float | None
) -> tuple[dict[str, Calibrated], dict[str, str]]:
    sources = open_together(cameras)
    people, kept = load_detector(model_path(DEFAULTS["people"])), _gather(sources, seconds)
    seen, earlier = [], dict[str, Array]()
    for name, source in sources.items():
        frames = {number: instant[name] for number, instant in enumerate(kept) if name in instant}
        given = frames[min(frames)].pose if frames and source.camera.mount == "fixed" else cameras[name].pose
        earlier |= {} if given is None else {name: given}
        seen.append((name, working_camera(source.camera), frames))
    return calibrate_site(counted(seen, "Finding floors and people", len(seen)), earlier, people)


def _gather(sources: Mapping[str, Reel], seconds: float | None) -> list[dict[str, Frame]]:
    """Instants that are spread evenly over the time, at the resolution that the analysis reads."""
    live, kept, spacing = is_live(sources), list[dict[str, Frame]](), SPACING_S
    seconds, start, latest = seconds or (LIVE_S if live else RECORDED_S), None, -math.inf
    total = max(source.span.frames or round(seconds / source.span.period) for source in sources.values())
    if live:
        log.info("Watching for %g s, or until Ctrl-C. Walk through each view, and to and fro in each overlap.", seconds)
    with contextlib.suppress(KeyboardInterrupt) if live else contextlib.nullcontext():
        for t, frames in counted(watch(sources), "Watching", total):
            if t - (start := t if start is None else start) > seconds:
                break
            # Cameras of different rates share only some instants, and those are worth most.
            if t - latest >= spacing:
                kept.append({name: _reduced(frame, sources[name]) for name, frame in frames.items()})
                latest = t
            elif len(frames) > len(kept[-1]):
                kept[-1] = {name: _reduced(frame, sources[name]) for name, frame in frames.items()}
            if len(kept) > min(MAX_INSTANTS, MAX_FRAMES // len(sources)):
                kept, spacing = kept[::2], 1.9 * (t - start) / len(kept)
    return kept


def _reduced(frame: Frame, source: Reel) -> Frame:
    down, across = working_strides(source.camera)
    return frame._replace(depth=frame.depth[::down, ::across].copy())
