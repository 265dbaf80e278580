"""Scores detectors on labelled recordings."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from depthwatch.daemon.sources.folder import Recording
from depthwatch.daemon.sources.options import SourceOptions
from depthwatch.pipeline.errors import InputError
from depthwatch.pipeline.frames import Job
from depthwatch.pipeline.method import Detector
from depthwatch.tools.detection import open_site
from depthwatch.tools.evaluation.matching import RADIUS_M, Tally
from depthwatch.tools.evaluation.scoring import Take, as_stills, score, take_of, take_together, tally_table
from depthwatch.tools.evaluation.trials import breakdown
from depthwatch.tools.labels import read_clip
from depthwatch.tools.progress import counted
from depthwatch.tools.report_page import Part

ALL = "all together"


def score_recordings(
    detectors: Mapping[Job, Detector], folders: Sequence[Path], together: bool, stills: bool
) -> Iterator[Part]:
    takes = {ALL: _together(folders)} if together else {str(f): take_of(read_clip(f)) for f in folders}
    scores = {
        name: score([as_stills(take) if stills else take], detectors)
        for name, take in counted(takes.items(), "Scoring recordings", len(takes))
    }
    jobs = [job for job in detectors if any(each[job].tally.frames for each in scores.values())]
    if not jobs:
        raise InputError(f"no frame is labelled for {' or '.join(detectors)}")
    for job in jobs:
        tallies = {name: each[job].tally for name, each in scores.items()}
        note = f"Recorded frames{', taken as stills' * stills}. A match is within {RADIUS_M[job]} m."
        yield tally_table(f"{job.title()}, recorded", note, job, tallies | {ALL: sum(tallies.values(), Tally())})
        yield from breakdown(job, [outcome for each in scores.values() for outcome in each[job].outcomes], "recorded")


def _together(folders: Sequence[Path]) -> Take:
    names = open_site({str(folder): SourceOptions(source=str(folder)) for folder in folders})
    return take_together({name: Recording(Path(name)) for name in names})
