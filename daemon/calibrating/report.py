"""The result of a calibration, for people and for programs."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from depthwatch.pipeline.calibration.whole_site import Calibrated
from depthwatch.pipeline.geometry import angles_of, pose_keys

TOLD_AT_M = 5.0


def as_json(
    names: Iterable[str], placed: Mapping[str, Calibrated], failures: Mapping[str, str]
) -> list[dict[str, Any]]:
    rows = []
    for name in names:
        row: dict[str, Any] = {"camera": name, "pose": None, "problem": failures.get(name)}
        if result := placed.get(name):
            survey, placement = result.survey, result.placement
            _, pitch, roll = angles_of(placement.pose)
            figures = {
                "height": placement.pose[2, 3],
                "pitch": pitch,
                "roll": roll,
                "floor_residual": survey.floor_residual,
            }
            row |= {key: round(float(value), 4) for key, value in figures.items()}
            row |= {"depth_bias": result.depth_bias, "people_confirm_floor": survey.witnessed}
            row |= {"shared_sightings": placement.sightings}
            if placement.sightings:
                row |= {"people_residual": round(placement.residual, 4), "place_doubt": round(placement.doubt, 4)}
            row["pose"] = None if name in failures else placement.pose.round(7).tolist()
        rows.append(row)
    return rows


def as_text(names: Iterable[str], placed: Mapping[str, Calibrated], failures: Mapping[str, str]) -> str:
    lines = []
    for name in names:
        lines += [name, *(f"  {line}" for line in (facts(placed[name]) if name in placed else []))]
        lines += [f"  NOT CALIBRATED: {failures[name]}"] if name in failures else []
    return "\n".join(lines)


def saved_keys(result: Calibrated) -> dict[str, Any]:
    return pose_keys(result.placement.pose) | ({"depth_bias": result.depth_bias} if any(result.depth_bias) else {})


def facts(result: Calibrated) -> Iterable[str]:
    survey, placement = result.survey, result.placement
    (x, y, height), (yaw, pitch, roll) = placement.pose[:3, 3], angles_of(placement.pose)
    place = "" if result.problem else f", at x {x:z.2f}, y {y:z.2f}, yaw {yaw:z.1f}°"
    yield f"{height:.2f} m high, pitch {pitch:z.1f}° down, roll {roll:z.1f}°{place}"
    basis = "people walked on it" if survey.witnessed else "by the room's shape, as few people walked on it"
    yield f"floor: residual {100 * survey.floor_residual:.1f} cm, tilt ±{survey.floor.doubt:.1f}°, {basis}"
    if placement.sightings:
        shared = f"{placement.sightings} sightings shared with other cameras"
        place = f"place ±{100 * placement.doubt:.1f} cm" if placement.doubt > 1e-4 else "the others are placed from it"
        yield f"people: residual {100 * placement.residual:.1f} cm over {shared}, {place}"
    if any(result.depth_bias):
        correction = TOLD_AT_M * np.polyval(result.depth_bias[::-1], TOLD_AT_M)
        yield f"depth: corrected by {100 * correction:+.0f} cm at {TOLD_AT_M:g} m"
