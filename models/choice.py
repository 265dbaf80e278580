"""Which model a job uses. This loads nothing, so the site file and the command line can name models cheaply."""

from __future__ import annotations

from pathlib import Path

from depthwatch.pipeline.frames import Job

SHIPPED: dict[str, Job] = {"heads": "people", "mounds": "fallen", "carvalho": "people", "volkhardt": "fallen"}
DEFAULTS: dict[Job, str] = {"people": "heads", "fallen": "mounds"}


def model_path(name: str, folder: Path = Path()) -> Path:
    """A shipped model by its name, or else a file, relative to `folder`."""
    return Path(__file__).with_name(f"{name}.onnx") if name in SHIPPED else folder / Path(name).expanduser()
