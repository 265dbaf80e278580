"""Runs the analysis over recordings, and prints a line for each instant."""

from __future__ import annotations

import json
import sys
import time
from collections.abc import Mapping, Sequence
from typing import Any

from depthwatch.daemon.planning import require_one_world
from depthwatch.daemon.sources.kinds import Reel
from depthwatch.daemon.sources.options import SourceOptions
from depthwatch.models.choice import DEFAULTS, model_path
from depthwatch.models.loading import load_detector
from depthwatch.pipeline.analysis import Analysis
from depthwatch.pipeline.counting.layout import Zone
from depthwatch.pipeline.errors import InputError
from depthwatch.pipeline.frames import JOBS, Finding, Job
from depthwatch.pipeline.method import Detector
from depthwatch.pipeline.site_watch import Brief
from depthwatch.pipeline.watch import Watch, warm_up
from depthwatch.tools.pictures import Album
from depthwatch.tools.progress import counted
from depthwatch.tools.watching import open_together, watch_in_runs


def open_site(cameras: Mapping[str, SourceOptions]) -> dict[str, Reel]:
    sources = open_together(cameras)
    require_one_world(cameras, sources, "run `depthwatch calibrate SOURCE... -o site.toml`, and use that file")
    return sources


def choose_detectors(models: Sequence[str], only: str | None, overrides: Mapping[str, str]) -> dict[Job, Detector]:
    """An override goes to each method that has that setting."""
    jobs, paths = [job for job in JOBS if only in (None, job)], {}
    for name in models:
        job = load_detector(model_path(name)).method.job
        if job in paths or job not in jobs:
            raise InputError(
                f"{name}: a model for {job}, which {'has one already' if job in paths else '--only leaves out'}"
            )
        paths[job] = model_path(name)
    paths = {job: paths.get(job, model_path(DEFAULTS[job])) for job in jobs}
    detectors = {job: load_detector(path, job) for job, path in paths.items()}
    known = {job: detector.method.settings.model_dump() for job, detector in detectors.items()}
    for job, path in paths.items():
        others = {name for other in jobs for name in known[other] if name not in known[job]}
        if own := {name: value for name, value in overrides.items() if name not in others}:
            detectors[job] = load_detector(path, job, own)
    return detectors


def print_findings(
    cameras: Mapping[str, Reel],
    detectors: Mapping[Job, Detector],
    timing: bool,
    album: Album | None,
    zones: Mapping[str, Zone],
) -> None:
    analysis = Analysis.of(detectors, {name: recording.camera for name, recording in cameras.items()})
    analysis.warm_up()
    warm_up(tracks_only=True)
    site = Watch(analysis, Brief(zones=zones))
    total = max(source.span.frames for source in cameras.values()) or None
    for index, (t, frames) in enumerate(
        counted(watch_in_runs(cameras), "Detecting", total, hidden=sys.stdout.isatty())
    ):
        start = time.process_time()
        findings = site.follow(t, frames)
        cpu_ms = (time.process_time() - start) * 1000
        line = {"frame": index, "t": t, **_as_json(findings, several=len(cameras) > 1)}
        if "people" in findings:
            tracks = site.told_tracks()
            line["tracks"] = None if findings["people"].cannot_tell and not tracks else tracks
        print(json.dumps(line | {"cpu_ms": round(cpu_ms, 4)} if timing else line), flush=True)
        if album:
            album.add(index, t, analysis.views(t), findings)


def _as_json(findings: Mapping[Job, Finding], several: bool) -> dict[str, Any]:
    line: dict[str, Any] = {}
    for job, finding in findings.items():
        rows = [
            {"x": round(x, 3), "y": round(y, 3), "height": round(height, 2), "score": round(score, 3)}
            for x, y, height, score, _ in finding.detections
        ]
        line[job] = None if finding.cannot_tell else rows
    if not all(finding.located for finding in findings.values()):
        line["located"] = False
    unknown = sorted({name for finding in findings.values() for name in finding.unknown})
    return line | {"unknown": unknown} if unknown and several else line
