"""The times that a user may set for alarms. The site file holds these, so this stays free of numba."""

from __future__ import annotations

from pydantic import Field

from depthwatch.pipeline.counting.layout import Drawn


class AlarmRules(Drawn):
    confirm_s: float = Field(default=5.0, ge=0.5, le=600)
    robot_confirm_s: float = Field(default=2.0, ge=0.5, le=600)
    repeat_s: float = Field(default=60.0, ge=1, le=3600)
    remind_s: float = Field(default=600.0, ge=1, le=86_400)
