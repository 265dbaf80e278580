"""Reads and rewrites what the page can set in the site file: lines, zones and poses. All else stays as it was typed."""

from __future__ import annotations

import hashlib
import re
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomlkit
from pydantic import Field
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import InlineTable, Table

from depthwatch.daemon.sections import Metres, Name, Section
from depthwatch.daemon.site import parse_site
from depthwatch.daemon.user_files import read_text, replace_text
from depthwatch.pipeline.counting.layout import MAX_SHAPES, Line, Zone
from depthwatch.pipeline.errors import InputError

MAX_EDIT_BYTES = 1 << 20
CHANGED = "someone else has changed the site file meanwhile, so nothing is saved"
UNTURNED = {"yaw": 0, "pitch": 0, "roll": 0}


class Conflict(InputError):
    pass


class Pose(Section):
    position: list[Metres]
    yaw: float = 0.0
    pitch: float | None = None
    roll: float | None = None
    depth_bias: list[float] | None = None


class Renamed(Section):
    """From each new name to the old one."""

    lines: dict[Name, Name] = Field(default_factory=dict)
    zones: dict[Name, Name] = Field(default_factory=dict)


class Edit(Section):
    revision: str
    lines: dict[Name, Line] = Field(max_length=MAX_SHAPES)
    zones: dict[Name, Zone] = Field(max_length=MAX_SHAPES)
    poses: dict[Name, Pose] = Field(default_factory=dict)
    renamed: Renamed = Renamed()


def read_layout(path: Path) -> dict[str, Any]:
    site = parse_site(text := read_text(path), path)
    poses = {
        name: it.model_dump(include=set(Pose.model_fields))
        for name, it in (site.cameras or site.boxes).items()
        if it.position
    }
    return {"revision": _revision(text), **site.model_dump(include={"lines", "zones"}), "poses": poses}


def save_layout(path: Path, edit: Edit) -> None:
    if _revision(text := read_text(path)) != edit.revision:
        raise Conflict(CHANGED)
    try:
        draft = edited(text, edit)
        site = parse_site(draft, path)
    except TOMLKitError as error:
        raise InputError(f"{path}: not saved: {error}") from None
    if (site.lines, site.zones) != (edit.lines, edit.zones):
        raise InputError(f"{path}: not saved; give each line and zone a [section] of its own")
    if read_text(path) != text:
        raise Conflict(CHANGED)
    replace_text(path, draft)


def edited(text: str, edit: Edit) -> str:
    document: Any = tomlkit.parse(text)
    placed = document.get("cameras") or document.get("boxes", {})
    for name, pose in edit.poses.items():
        if name not in placed:
            raise InputError(f"poses: no camera or box is named {name!r}")
        _update(placed[name], pose.model_dump(exclude_none=True), UNTURNED | {"depth_bias": [0.0] * 3})
    gone, added = uuid.uuid4().hex, ""
    for group in ("lines", "zones"):
        shapes, renamed = getattr(edit, group), getattr(edit.renamed, group)
        if not renamed.keys() <= shapes.keys() or len(set(renamed.values()) & set(document.get(group, ()))) < len(
            renamed
        ):
            raise InputError(f"renamed.{group}: expected each new name with an old one of its own")
        for name in _redraw(document, group, shapes, renamed, gone):
            keys = shapes[name].model_dump(exclude_defaults=True)
            if isinstance(document.get(group), InlineTable):
                document[group][name] = keys
            else:
                added += "\n" + tomlkit.dumps({group: {name: keys}})
    kept = re.sub(rf"(?m)^[ \t]*\[{gone}\].*\n?", "", tomlkit.dumps(document))
    return kept.rstrip("\n") + "\n" + added


def _redraw(document: Any, group: str, shapes: Mapping[str, Any], renamed: Mapping[str, str], gone: str) -> list[str]:
    """Returns the shapes that remain to be added.

    A table owns the comments up to the next one, so it is renamed or emptied where it stands.
    """
    heirs = {name: name for name in shapes if name not in renamed} | {old: new for new, old in renamed.items()}
    missing = dict.fromkeys(shapes)
    for old in list(document.get(group, ())):
        table, name = document[group][old], heirs.get(old)
        has_header = isinstance(table, Table) and bool(table.display_name) and not table.is_super_table()
        if name is not None and (has_header or name == old):
            defaults = {key: field.default for key, field in type(shapes[name]).model_fields.items()}
            _update(table, shapes[name].model_dump(), defaults)
            del missing[name]
            if name != old:
                table.display_name = f"{group}.{tomlkit.key(name).as_string()}"
        elif has_header:
            for key in list(table):
                del table[key]
            table.display_name = gone
        else:
            del document[group][old]
    return list(missing)


def _update(table: Any, values: Mapping[str, Any], defaults: Mapping[str, Any]) -> None:
    for key, value in values.items():
        if value is None:
            table.pop(key, None)
        elif value != table.get(key, defaults.get(key)):
            table[key] = value


def _revision(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
