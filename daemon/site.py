"""The site file: which cameras there are, and where the events go."""

from __future__ import annotations

import re
import tomllib
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, ValidationInfo, model_validator

from depthwatch.daemon.sections import Name, Section, SitePath
from depthwatch.daemon.sources.options import SourceOptions
from depthwatch.daemon.user_files import read_text
from depthwatch.models.choice import DEFAULTS, model_path
from depthwatch.models.validation import explained
from depthwatch.pipeline.errors import InputError
from depthwatch.pipeline.frames import JOBS, MAX_CAMERAS, Job

PORTS = {"mqtt": 1883, "mqtts": 8883}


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


class CameraSection(SourceOptions):
    detect: list[Job] = Field(list(JOBS), min_length=1)
    loop: bool = False


class JobSection(Section):
    model: Annotated[str, AfterValidator(_model_file)] | None = None
    settings: dict[str, Any] = Field(default_factory=dict)


class LogSection(Section):
    path: SitePath


class MqttSection(Section):
    url: Annotated[str, AfterValidator(_broker_url)]
    ca_file: SitePath | None = None
    username: str | None = None
    password_file: SitePath | None = None

    @model_validator(mode="after")
    def _is_coherent(self) -> MqttSection:
        if self.password_file and not self.username:
            raise ValueError("password_file needs a username")
        if self.ca_file and urlsplit(self.url).scheme != "mqtts":
            raise ValueError("ca_file needs an mqtts:// url")
        return self


class RobotSection(Section):
    odometry_topic: Annotated[str, AfterValidator(_topic_filter)]


class Site(Section):
    name: Name
    state_dir: SitePath = Field(Path("state"), validate_default=True)
    cameras: dict[Name, CameraSection] = Field(min_length=1, max_length=MAX_CAMERAS)
    people: JobSection = JobSection()
    fallen: JobSection = JobSection()
    log: LogSection | None = None
    mqtt: MqttSection | None = None
    robot: RobotSection | None = None

    @model_validator(mode="after")
    def _is_coherent(self) -> Site:
        live = [camera.source for camera in self.cameras.values() if camera.scheme]
        if twice := next((source for source in live if live.count(source) > 1), None):
            raise ValueError(f"two cameras have the source {twice}")
        if self.robot and not self.mqtt:
            raise ValueError("robot.odometry_topic needs an [mqtt] section")
        return self

    def models(self) -> dict[Job, tuple[str, dict[str, Any]]]:
        """The model file and the overridden settings of each job that some camera does."""
        sections = {job: getattr(self, job) for job in JOBS if any(job in c.detect for c in self.cameras.values())}
        return {job: (s.model or str(model_path(DEFAULTS[job])), s.settings) for job, s in sections.items()}


def read_site(path: Path) -> Site:
    try:
        table = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: not valid TOML: {error}") from None
    with explained(path, Site):
        return Site.model_validate(table, context=path.absolute().parent)
