"""The Python interface and the papers' methods, in a tight loop."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence

from depthwatch.daemon.api import open_analysis
from depthwatch.models.choice import model_path
from depthwatch.models.loading import load_detector
from depthwatch.pipeline.counting.layout import Zone
from depthwatch.pipeline.frames import Frame
from depthwatch.pipeline.site_watch import Brief
from depthwatch.pipeline.watch import Watch, warm_up
from depthwatch.tools.bench.figures import Figure, Options, least_cpu_ms
from depthwatch.tools.bench.footage import APART_M, CAMERAS, HD, RATE, Footage, footage

BOTH = "heads", "mounds"


def measure_frames(_: Options) -> Iterator[Figure]:
    shots = footage()
    for name, models in (("people", BOTH[:1]), ("fallen", BOTH[1:])):
        for rate in (10, RATE):
            yield Figure(
                f"1 camera on the queue, {name}, {rate} frames/s", _frame_ms(shots, 1, models, rate)[0], "ms a frame"
            )
    for cameras in (8, 16, 32):
        cost, people = _frame_ms(shots, cameras)
        yield Figure(f"{cameras} cameras, {people} people, both jobs", cost, "ms a frame")
    yield Figure("32 cameras and 200 zones", _frame_ms(shots, 32, zones=200)[0], "ms a frame")
    yield Figure("8 cameras of 1280x720", _frame_ms(footage(HD), 8)[0], "ms a frame")


def measure_papers(_: Options) -> Iterator[Figure]:
    shots = footage()
    analysis = open_analysis({str(number): shots.camera for number in range(CAMERAS)}, ["carvalho"])
    for index in (0, 1, RATE):
        frames = {str(n): Frame(index / RATE, shots.depth(n, index), shots.pose(n)) for n in range(CAMERAS)}
        analysis.update(index / RATE, frames)
    detector, views = load_detector(model_path("carvalho")), list(analysis.views(1.0).values())[:4]
    people = sum(it.score >= detector.method.settings.threshold for it in detector.sightings(views))
    whole = least_cpu_ms(lambda: detector.sightings(views), 20)
    yield Figure(
        f"Carvalho's f1, from 4 cameras' foreground, {people} people", whole / people, "ms a person", "at most 0.02"
    )
    features = detector.method.describe(views).features
    yield Figure("  of which its forest", least_cpu_ms(lambda: detector.classify(features), 20) / people, "ms a person")
    svm = load_detector(model_path("volkhardt"))
    objects = svm.method.describe(views[:2])
    each = least_cpu_ms(lambda: svm.classify(objects.features), 50) / len(objects.places)
    layers = len(objects.features) / len(objects.places)
    yield Figure(
        f"Volkhardt's SVM, {len(objects.places)} objects of {layers:.1f} layers", each, "ms an object", "at most 0.02"
    )


def _frame_ms(
    shots: Footage, cameras: int, models: Sequence[str] = BOTH, rate: int = RATE, zones: int = 0
) -> tuple[float, int]:
    """For each camera's frame, with tracking and counting. Also how many people are followed."""
    corners = ((APART_M * (n % 4) + n // 4 % 7, n // 28) for n in range(zones))
    drawn = {f"{x} {y}": Zone(points=[[x, y], [x + 1, y], [x + 1, y + 1], [x, y + 1]]) for x, y in corners}
    warm_up()
    watch = Watch(open_analysis({str(number): shots.camera for number in range(cameras)}, models), Brief(zones=drawn))
    spent, skipped, count = 0.0, 2 * rate, 6 * rate
    for index, frames in enumerate(zip(*(shots.frames(count, rate, number) for number in range(cameras)), strict=True)):
        start = time.process_time()
        watch.update(frames[0].t, {str(number): frame for number, frame in enumerate(frames)})
        spent += (time.process_time() - start) * (index >= skipped)
    return 1000 * spent / (count - skipped) / cameras, len(watch.told_tracks())
