"""The site file: which cameras there are, and where the events go."""

from __future__ import annotations

import re
import tomllib
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, ValidationInfo, model_validator

from depthwatch.daemon.sections import Metres, Name, Secret, Section, SitePath
from depthwatch.daemon.sources.options import Degrees, SourceOptions
from depthwatch.daemon.user_files import read_text
from depthwatch.daemon.web.settings import WebSection
from depthwatch.models.choice import DEFAULTS, model_path
from depthwatch.models.validation import explained
from depthwatch.pipeline.alarms.rules import AlarmRules
from depthwatch.pipeline.counting.layout import MAX_SHAPES, Line, Zone
from depthwatch.pipeline.errors import InputError
from depthwatch.pipeline.frames import JOBS, MAX_CAMERAS, Array, Job
from depthwatch.pipeline.geometry import rigid, turn

PORTS = {"mqtt": 1883, "mqtts": 8883}
MAX_BOXES = 500


def _model_file(name: str, info: ValidationInfo) -> str:
    return str(model_path(name, info.context or Path()))


def _broker_url(url: str) -> str:
    # The messages leave the URL out, in case it holds a password.
    parts = urlsplit(url)
    if "@" in url:
        raise ValueError("expected no user or password in the URL; use the keys username and password_file")
    if parts.scheme not in PORTS or not parts.hostname or parts.path.strip("/") or parts.query or parts.port == 0:
        raise ValueError("expected mqtt://HOST[:PORT] or mqtts://HOST[:PORT]")
    if not re.fullmatch(r"[\w.:%-]+", parts.hostname):
        raise ValueError("expected a host name or address after ://")
    parts.hostname.encode("idna")
    return url


def _topic_filter(topic: str) -> str:
    if not (topic.isprintable() and re.fullmatch(r"[^+#]{1,200}", topic)):
        raise ValueError("expected one MQTT topic, without + or #")
    return topic


def _divides_a_day(seconds: int) -> int:
    if seconds < 1 or 86_400 % seconds:
        raise ValueError("expected seconds that divide a day, such as 60, 900 or 3600")
    return seconds


class CameraSection(SourceOptions):
    detect: list[Job] = Field(list(JOBS), min_length=1)
    loop: bool = False


class BoxSection(Section):
    """Where the origin of a box's frame is on the site, and how far that frame is turned."""

    position: list[Metres] | None = Field(default=None, min_length=2, max_length=3)
    yaw: Degrees = 0.0

    @model_validator(mode="after")
    def _is_on_the_floor(self) -> BoxSection:
        if self.position and any(self.position[2:]):
            raise ValueError("position: expected x and y; a box's frame is on the floor")
        if self.yaw and not self.position:
            raise ValueError("yaw needs a position")
        return self

    @property
    def pose(self) -> Array:
        return rigid(turn(self.yaw), (*(self.position or (0, 0))[:2], 0))


class JobSection(Section):
    model: Annotated[str, AfterValidator(_model_file)] | None = None
    settings: dict[str, Any] = Field(default_factory=dict)


class LogSection(Section):
    path: SitePath
    max_mb: float = Field(default=200, ge=0.01, le=1e6)


class OutboxSection(Section):
    max_events: int = Field(default=1_000_000, ge=100, le=100_000_000)
    batch_s: float = Field(default=0.5, ge=0, le=60)


class MqttSection(Section):
    url: Annotated[str, AfterValidator(_broker_url)]
    ca_file: Secret | None = None
    cert_file: Secret | None = None
    key_file: Secret | None = None
    username: str | None = None
    password_file: Secret | None = None
    positions: bool = False
    share_tracks: bool = False
    home_assistant: bool = True

    @model_validator(mode="after")
    def _is_coherent(self) -> MqttSection:
        if self.password_file and not self.username:
            raise ValueError("password_file needs a username")
        if (self.ca_file or self.cert_file) and urlsplit(self.url).scheme != "mqtts":
            raise ValueError("ca_file and cert_file need an mqtts:// url")
        if self.key_file and not self.cert_file:
            raise ValueError("key_file needs a cert_file")
        return self


class RobotSection(Section):
    odometry_topic: Annotated[str, AfterValidator(_topic_filter)]


class Site(Section):
    name: Name
    state_dir: SitePath = Field(Path("state"), validate_default=True)
    cameras: dict[Name, CameraSection] = Field(default_factory=dict, max_length=MAX_CAMERAS)
    boxes: dict[Name, BoxSection] = Field(default_factory=dict, max_length=MAX_BOXES)
    lines: dict[Name, Line] = Field(default_factory=dict, max_length=MAX_SHAPES)
    zones: dict[Name, Zone] = Field(default_factory=dict, max_length=MAX_SHAPES)
    child_height: float = Field(default=1.4, ge=0.8, le=2)
    summary_s: Annotated[int, AfterValidator(_divides_a_day)] = 900
    heartbeat_s: float = Field(default=30, ge=1, le=3600)
    alarms: AlarmRules = AlarmRules()
    outbox: OutboxSection = OutboxSection()
    people: JobSection = JobSection()
    fallen: JobSection = JobSection()
    log: LogSection | None = None
    mqtt: MqttSection | None = None
    robot: RobotSection | None = None
    web: WebSection | None = None

    @model_validator(mode="after")
    def _is_coherent(self) -> Site:
        if bool(self.cameras) == bool(self.boxes):
            raise ValueError("a hub has [boxes.NAME] in place of cameras" if self.boxes else "cameras: is missing")
        if self.boxes and (not self.mqtt or self.mqtt.share_tracks or self.robot):
            raise ValueError("a hub needs an [mqtt] section, and has neither share_tracks nor [robot]")
        if self.name in self.boxes:
            raise ValueError("a hub needs a name that none of its boxes has")
        live = [camera.source for camera in self.cameras.values() if camera.scheme]
        if twice := next((source for source in live if live.count(source) > 1), None):
            raise ValueError(f"two cameras have the source {twice}")
        counted = self.lines or any(zone.is_counted for zone in self.zones.values())
        if counted and self.cameras and not any("people" in camera.detect for camera in self.cameras.values()):
            raise ValueError('lines and zones need a camera that detects "people"')
        if self.robot and not self.mqtt:
            raise ValueError("robot.odometry_topic needs an [mqtt] section")
        return self

    def models(self) -> dict[Job, tuple[str, dict[str, Any]]]:
        """The model file and the overridden settings of each job that some camera does."""
        sections = {job: getattr(self, job) for job in JOBS if any(job in c.detect for c in self.cameras.values())}
        return {job: (s.model or str(model_path(DEFAULTS[job])), s.settings) for job, s in sections.items()}


def read_site(path: Path) -> Site:
    return parse_site(read_text(path), path)


def parse_site(text: str, path: Path) -> Site:
    try:
        table = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: not valid TOML: {error}") from None
    with explained(path, Site):
        return Site.model_validate(table, context=path.absolute().parent)
