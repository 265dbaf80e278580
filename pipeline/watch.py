"""Everything that a site reports, from its frames: the analysis, then tracks, then counts and alarms."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from depthwatch.pipeline.alarms.alarms import Alarms
from depthwatch.pipeline.alarms.inspection import Inspection
from depthwatch.pipeline.alarms.surroundings import Surroundings
from depthwatch.pipeline.analysis import Analysis
from depthwatch.pipeline.counting.presence import Presence
from depthwatch.pipeline.counting.shapes import warm_up_shapes
from depthwatch.pipeline.counting.tracker import Tracker
from depthwatch.pipeline.footprint import footprint_of
from depthwatch.pipeline.frames import Camera, Detection, Finding, Frame, Job, News, Problem
from depthwatch.pipeline.site_watch import Brief, SiteWatch
from depthwatch.pipeline.view import blank_view

CLAIM_M = 1.1


class Watch(SiteWatch):
    alarms: Alarms

    def __init__(self, analysis: Analysis, brief: Brief, run: str = "alarm") -> None:
        super().__init__(brief)
        self.analysis, self._inspection = analysis, Inspection(brief.rules.robot_confirm_s)
        self.alarms = Alarms(brief.rules, run, brief.shapes(["ignore", "rest"]))
        self._presence: dict[str, Presence] = {}
        self._health: dict[str, tuple[bool, Problem | None]] = {}
        self._chart: int | None = 0
        self.findings: dict[Job, Finding] = {}

    def update(self, t: float, frames: Mapping[str, Frame | None]) -> list[News]:
        self.findings = findings = self.follow(t, frames)
        return [*self._camera_news(t, findings), *self._counts(t, findings), *self._falls(t, findings)]

    def follow(self, t: float, frames: Mapping[str, Frame | None]) -> dict[Job, Finding]:
        """Just the findings, and `tracks`."""
        self.t, findings = t, self.analysis.update(t, frames)
        for job, finding in findings.items():
            if finding.located:
                findings[job] = Finding(self._outside_ignored(finding.detections), finding.unknown)
        if (chart := self.analysis.chart()) != self._chart:
            self._chart = chart
            self._tracker.forget()
        if "people" in findings:
            self.tracks = self._tracker.update(
                t, findings["people"].detections, self.analysis.searched["people"].values()
            )
        return findings

    def _camera_news(self, t: float, findings: Mapping[Job, Finding]) -> Iterator[News]:
        for name, jobs in self.analysis.jobs.items():
            health = not all(name in findings[job].unknown for job in jobs), self.analysis.problem(name, t)
            if self._health.get(name) != health:
                self._health[name] = health
                yield News(
                    "camera", {"camera": name, "state": "seeing" if health[0] else "blind", "problem": health[1]}
                )
        for name, jobs in self.analysis.jobs.items():
            presence = self._presence.setdefault(name, Presence())
            if "people" in jobs and presence.update(t, findings["people"].count(name)):
                yield News("presence", {"camera": name, "count": presence.count})

    def _counts(self, t: float, findings: Mapping[Job, Finding]) -> Iterator[News]:
        if (people := findings.get("people")) and people.located:
            views = {
                name: view for name, view in self.analysis.searched["people"].items() if name not in people.unknown
            }
            return self.counter.update(t, self.tracks, views, people.unknown)
        return self.counter.update(t, [], {}, ())

    def _falls(self, t: float, findings: Mapping[Job, Finding]) -> Iterator[News]:
        searched = self.analysis.searched.get("fallen", {})
        # A knocked camera can raise an alarm, but would look for an empty floor in the wrong place.
        steady = [name for name in searched if self.analysis.problem(name, t) is None]
        around = Surroundings([searched[name] for name in steady], self.analysis.backgrounds(steady))
        fallen = findings["fallen"].detections if "fallen" in findings else []
        yield from self.alarms.update(t, fallen, self.tracks, around, self._chart)
        for alarm in self.alarms.open:
            if alarm.chart == 0 and alarm.state != "cleared":
                self.analysis.keep_in_foreground(alarm.vigil.x, alarm.vigil.y, CLAIM_M)
        if any(view.moves for view in around.views):
            yield from self._inspection.update(t, around.views, self._chart)


def warm_up(tracks_only: bool = False) -> None:
    """Compile or load the kernels that follow the analysis."""
    view, tracker = blank_view(Camera(16, 16, 16, 16, 8, 8)), Tracker()
    tracker.update(0.0, [Detection(0.0, 0.0, 1.0, 1.0)])
    tracker.update(0.1, [], [view])
    if not tracks_only:
        warm_up_shapes()
        footprint_of(view)
        Surroundings([view], []).body(0.0, 0.0, 1.0, new=False)
