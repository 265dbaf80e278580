"""The one object through which every command turns frames into people."""

from __future__ import annotations

from collections.abc import Collection, Mapping

import numpy as np

from depthwatch.pipeline.feed import Feed
from depthwatch.pipeline.frames import JOBS, Array, Camera, Detection, Finding, Frame, Job, Problem
from depthwatch.pipeline.fusion import fuse
from depthwatch.pipeline.geometry import camera_pose
from depthwatch.pipeline.lead_up import LeadUp
from depthwatch.pipeline.method import Detector
from depthwatch.pipeline.view import View

BODY_RADIUS_M: dict[Job, float] = {"people": 0.45, "fallen": 1.1}
GOLDEN = 0.618  # whose multiples spread evenly, however many there are


class Analysis:
    """All cameras of one site, in one world frame."""

    def __init__(self, detectors: Mapping[Job, Detector]) -> None:
        self._detectors = {job: detectors[job] for job in JOBS if job in detectors}
        self._lead_up = LeadUp()
        self._feeds: dict[str, Feed] = {}
        self._cameras_for: dict[Job, list[str]] = {job: [] for job in detectors}
        self._usable, self._located = list[str](), True
        self.jobs: dict[str, list[Job]] = {}
        self.searched: dict[Job, dict[str, View]] = {}  # the views in which each job last looked

    @classmethod
    def of(cls, detectors: Mapping[Job, Detector], cameras: Mapping[str, Camera]) -> Analysis:
        """With cameras that are connected from the start, and do every job."""
        analysis = cls(detectors)
        for name, camera in cameras.items():
            analysis.add_camera(name)
            analysis.connect(name, camera)
        return analysis

    def add_camera(self, name: str, jobs: Collection[Job] | None = None) -> None:
        """The camera takes part in `jobs`, or else in all. It is unknown until it is connected and gives a frame."""
        self.jobs[name] = [job for job in self._detectors if jobs is None or job in jobs]
        for job in self.jobs[name]:
            self._cameras_for[job].append(name)

    def connect(self, name: str, camera: Camera) -> None:
        """A camera that comes back unchanged keeps its background."""
        if name not in self._feeds or self._feeds[name].camera != camera:
            breaks = self._feeds[name].breaks + 1 if name in self._feeds else 0
            self._feeds[name] = Feed(camera, breaks, phase=GOLDEN * list(self.jobs).index(name) % 1)

    def update(self, t: float, frames: Mapping[str, Frame | None]) -> dict[Job, Finding]:
        """Who is there at time `t`. A camera that is left out keeps its last frame for a while; None means down."""
        for name, frame in frames.items():
            if frame is None:
                self._feeds[name].lose()
            else:
                self._feeds[name].take(frame, self._detectors.get("people"))
        findings: dict[Job, Finding] = {}
        self._usable, self._located = self._in_one_frame(t)
        for job in self._detectors:
            findings[job] = self._find(job, t, findings["people"].detections if "people" in findings else [])
        return findings

    def views(self, t: float) -> dict[str, View]:
        """What each camera that is not blind sees."""
        return {name: view for name, feed in self._feeds.items() if (view := feed.view(t))}

    def problem(self, name: str, t: float) -> Problem | None:
        """What keeps a camera from doing all of its work."""
        if name not in self._feeds:
            return "no frames"
        return self._feeds[name].problem(t) or (None if name in self._usable else "not located")

    def depth(self, name: str, t: float) -> Array | None:
        """A camera's latest readings, even if they show no floor."""
        return None if self.problem(name, t) == "no frames" else self._feeds[name].depth

    def valid_share(self, name: str) -> float:
        """Of the pixels of its last frame."""
        return self._feeds[name].valid_share

    def chart(self) -> int | None:
        """A number that changes whenever a robot's poses break off. None in its own frame, and 0 with no robot."""
        robots = [feed for feed in self._feeds.values() if feed.camera.mount == "moving"]
        if not self._located:
            return None
        return sum(feed.breaks for feed in robots) + bool(robots)

    def backgrounds(self, names: Collection[str]) -> list[View]:
        return [self._feeds[name].background() for name in names]

    def keep_in_foreground(self, x: float, y: float, radius: float) -> None:
        """For someone who is known to be there, though no model finds them."""
        for feed in self._feeds.values():
            feed.hold(np.array([(x, y, 1.5)]), radius)

    def warm_up(self) -> None:
        """Compile or load every kernel now, so that no frame waits for it."""
        rehearsal = Analysis.of(self._detectors, dict.fromkeys("ab", Camera(160, 120, 100, 100, 80, 60)))
        pose, depth = camera_pose((0, 0, 3), 0, 90), np.full((120, 160), 3000, np.uint16)
        rehearsal.update(0.0, dict.fromkeys("ab", Frame(0.0, depth, pose)))
        depth[20:60, 20:35] = 2750
        depth[70:90, 90:110] = 1300 + 25 * np.abs(np.arange(-10, 10))[:, None] + 25 * np.abs(np.arange(-10, 10))
        rehearsal.update(1.0, dict.fromkeys("ab", Frame(1.0, depth, pose)))
        rehearsal.update(1.01, dict.fromkeys("ab", Frame(1.01, depth, pose)))
        for t in range(2, 8):  # until it has remembered its scene
            rehearsal.update(float(t), {"a": Frame(float(t), depth, pose)})
        rehearsal._feeds["a"].claim(np.ones((1, 3)), 1.0)
        rehearsal.keep_in_foreground(0.0, 0.0, 1.0)
        rehearsal._lead_up.upright(1.0, [Detection(0.0, 0.0, 1.0, 0.0)], 1.0)
        fuse(np.ones((1, 4)), np.arange(1), np.ones(1), np.ones(1))

    def _find(self, job: Job, t: float, upright: list[Detection]) -> Finding:
        detector, views = self._detectors[job], {}
        for name in filter(self._usable.__contains__, self._cameras_for[job]):
            feed = self._feeds[name]
            # A knocked camera would count in the wrong place, but a fall is worth knowing of even there.
            barred = feed.misplaced if job == "people" else feed.doubts_floor and "people" in self._detectors
            if not barred and (view := feed.view(t, detector.method.needs_background)):
                views[name] = view
        self.searched[job] = views
        sightings = detector.sightings(list(views.values()), [self._feeds[name].recalls[job] for name in views])
        threshold = detector.method.settings.threshold
        if all(view.moves for view in views.values()):
            believed = [sighting for sighting in sightings if sighting.score >= threshold]
        elif job == "people":
            believed = self._lead_up.upright(t, sightings, threshold)
        else:
            believed = self._lead_up.fallen(t, upright, sightings, threshold)
        people, seen_by = np.array([person[:3] for person in believed]), [list[str]() for _ in believed]
        for name in views if believed else ():
            for row in self._feeds[name].claim(people, BODY_RADIUS_M[job]).tolist():
                seen_by[row].append(name)
        detections = [
            Detection(it.x, it.y, it.height, it.score, tuple(by)) for it, by in zip(believed, seen_by, strict=True)
        ]
        unknown = (name for name in self._cameras_for[job] if name not in views or self._feeds[name].doubts_floor)
        return Finding(detections, tuple(unknown), self._located)

    def _in_one_frame(self, t: float) -> tuple[list[str], bool]:
        """The cameras that may be merged, and whether their frame stands still."""
        seeing = {name: feed for name, feed in self._feeds.items() if feed.view(t)}
        on_robot = all(feed.camera.mount == "moving" for feed in self._feeds.values())
        for reference, allowed in (("world", True), ("robot", on_robot), ("own", len(self.jobs) == 1)):
            if allowed and (names := [name for name, feed in seeing.items() if feed.frame_of_reference == reference]):
                return names, reference == "world" or not on_robot
        return [], True
