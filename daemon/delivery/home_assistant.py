"""The message by which Home Assistant discovers a site, as one device."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterator
from importlib.metadata import version
from typing import Any

from depthwatch.daemon.site import Site

STATUS_TOPIC = "homeassistant/status"
FLAG = {"platform": "binary_sensor", "payload_on": "True", "payload_off": "False"}
PEOPLE = {
    "platform": "sensor",
    "state_class": "measurement",
    "unit_of_measurement": "people",
    "icon": "mdi:account-group",
}
SECONDS = {"platform": "sensor", "state_class": "measurement", "unit_of_measurement": "s", "device_class": "duration"}


def discovery(site: Site, before: Site | None = None) -> tuple[str, str]:
    """Its topic and its text. A figure that is null becomes "unknown". What only `before` has is removed."""
    root, device = f"depthwatch/{site.name}", f"depthwatch_{_key(site.name)}"
    components = {}
    for name, topic, value, kind in _readings(site):
        entry = {"state_topic": f"{root}/state/{topic}", "value_template": f"{{{{ {value} }}}}"}
        components[_key(topic + value)] = {"name": name, **kind, **entry}
    components[_key("falls" + "value_json.fallen")]["json_attributes_topic"] = f"{root}/state/falls"
    for name, command in (("Acknowledge falls", "acknowledge"), ("Test fall alarm", "test")):
        text = json.dumps({"command": command, "alarm": "all", "time": "{{ utcnow().isoformat() }}"})
        components[command] = {
            "name": name,
            "platform": "button",
            "command_topic": f"{root}/commands",
            "command_template": text,
        }
    removed = {
        _key(topic + value): {"platform": kind["platform"]} for _, topic, value, kind in _readings(before or site)
    }
    message = {
        "device": {
            "identifiers": [device],
            "name": site.name,
            "model": "depthwatch",
            "sw_version": version("depthwatch"),
        },
        "origin": {"name": "depthwatch"},
        "availability_topic": f"{root}/availability",
        "components": removed | {key: entry | {"unique_id": f"{device}_{key}"} for key, entry in components.items()},
    }
    return f"homeassistant/device/{device}/config", json.dumps(message)


def _readings(site: Site) -> Iterator[tuple[str, str, str, dict[str, Any]]]:
    """Users' names go into names and topics, and never into a template."""
    yield "Fall", "falls", "value_json.fallen", FLAG | {"device_class": "safety"}
    for name in site.lines:
        for way in ("in", "out"):
            value = f"value_json['{way}'] if value_json.counting else None"
            yield f"{name} {way}", f"lines/{name}", value, PEOPLE | {"state_class": "total_increasing"}
    for name, zone in site.zones.items():
        if zone.is_counted:
            yield f"{name} people", f"zones/{name}", "value_json['count']", PEOPLE
        if zone.kind == "queue":
            yield f"{name} wait", f"zones/{name}", "value_json.wait", SECONDS
            yield f"{name} predicted wait", f"zones/{name}", "value_json.predicted_wait", SECONDS
            yield (
                f"{name} throughput",
                f"zones/{name}",
                "value_json.throughput",
                PEOPLE | {"unit_of_measurement": "people/min"},
            )
            yield f"{name} over limit", f"zones/{name}", "value_json.over_limit", FLAG | {"device_class": "problem"}
    health = {"platform": "sensor", "entity_category": "diagnostic", "icon": "mdi:cctv"}
    for name in site.boxes:
        yield f"{name} health", f"boxes/{name}", "value_json.problem or value_json.state", health
    for name, camera in site.cameras.items():
        yield f"{name} health", f"cameras/{name}", "value_json.problem or value_json.state", health
        if "people" in camera.detect:
            yield f"{name} in view", f"cameras/{name}", "value_json['count']", PEOPLE


def _key(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]
