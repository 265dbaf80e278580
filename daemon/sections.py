"""What the sections of a site file are made of."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationInfo

from depthwatch.pipeline.frames import MAX_DISTANCE_M


def _plain_name(name: str) -> str:
    if not (name.isprintable() and re.fullmatch(r"[^/+#\s]([^/+#]{0,62}[^/+#\s])?", name)):
        raise ValueError(f"expected 1 to 64 visible characters, with no / + # or outer spaces, got {name!r:.40}")
    return name


def beside_site_file(path: Path, info: ValidationInfo) -> Path:
    if not str(path).isprintable():
        raise ValueError(f"expected a path, got {str(path)!r:.40}; write / in place of a backslash")
    try:
        return (info.context or Path()) / path.expanduser()
    except RuntimeError:
        raise ValueError(f"{path.parts[0]} is nobody's home folder") from None


def _secret_file(path: Path, info: ValidationInfo) -> Path:
    """Outside the service, a credential is looked for where the service gets it from by default."""
    if (name := str(path).removeprefix("credential:")) != str(path):
        path = Path(os.environ.get("CREDENTIALS_DIRECTORY", "/etc/credstore"), name)
    return beside_site_file(path, info)


Name = Annotated[str, AfterValidator(_plain_name)]
SitePath = Annotated[Path, Field(strict=False), AfterValidator(beside_site_file)]
Secret = Annotated[Path, Field(strict=False), AfterValidator(_secret_file)]
Metres = Annotated[float, Field(ge=-MAX_DISTANCE_M, le=MAX_DISTANCE_M)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, allow_inf_nan=False)
