"""`depthwatch bench`."""

import json
import pkgutil
import platform
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

MEASURES = {
    "daemon": "whole_daemon:measure_daemon",
    "page": "whole_daemon:measure_page",
    "hub": "hub:measure_hub",
    "commands": "command_line:measure_commands",
    "log": "command_line:measure_log",
    "frames": "in_process:measure_frames",
    "papers": "in_process:measure_papers",
    "vectors": "vectors:measure_vectors",
    "pcl": "pcl:measure_pcl",
}
USUAL = "daemon", "commands", "frames", "papers"
Part = StrEnum("Part", list(MEASURES))  # type: ignore[misc]


def bench(
    parts: Annotated[
        list[Part] | None,
        typer.Argument(metavar="[PART]...", help=f"Of {', '.join(MEASURES)}. Else {', '.join(USUAL)}."),
    ] = None,
    cameras: Annotated[int, typer.Option(min=1, max=32, metavar="N", help="For daemon and page.")] = 8,
    seconds: Annotated[float, typer.Option(min=1, metavar="S", help="Of each paced run.")] = 20,
    recording: Annotated[list[Path] | None, typer.Option(metavar="PATH", help="For pcl. May be repeated.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON object for each figure.")] = False,
) -> None:
    """Measure what this machine can carry, on simulated frames."""
    from depthwatch.tools.bench.figures import Options

    options = Options(seconds, cameras, recording or [])
    typer.echo(f"On {platform.machine()}, with Python {platform.python_version()}. Keep the machine idle.", err=True)
    # In this order, so that the daemon's memory is measured before this process has loaded the same libraries.
    for part in (part for part in MEASURES if part in (parts or USUAL)):
        if not as_json:
            print(part)
        for figure in pkgutil.resolve_name(f"depthwatch.tools.bench.{MEASURES[part]}")(options):
            print(json.dumps({"part": part, **figure._asdict()}) if as_json else figure, flush=True)
