"""`depthwatch simulate`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from depthwatch.tools.commands.options import Assets, Seed


class SceneName(StrEnum):
    hall = "hall"
    queue = "queue"
    rooms = "rooms"


def simulate(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FOLDER", help="A new or empty folder.")],
    scene: Annotated[
        SceneName,
        typer.Argument(metavar="[SCENE]", help="hall: the demo. queue: an airport queue. rooms: a robot's stills."),
    ] = SceneName.hall,
    frames: Annotated[int, typer.Option(min=1, max=1_000_000, metavar="N", help="For each camera.")] = 200,
    seed: Seed = 0,
    assets: Assets = None,
) -> None:
    """Write labelled recordings of a simulated site."""
    from depthwatch.tools.simulation import write_scene

    write_scene(scene.value, frames, seed, assets or [], output)
    typer.echo(f"Wrote {output}. Next: depthwatch run {output / 'site.toml'}", err=True)
