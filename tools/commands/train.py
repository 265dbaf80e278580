"""`depthwatch train`."""

from pathlib import Path
from typing import Annotated

import typer

from depthwatch.tools.commands.options import Assets, JobName, Overrides, Seed, parse_overrides


def train(
    job: Annotated[JobName, typer.Option(help="What the model finds.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The ONNX file to write.")],
    recordings: Annotated[
        list[Path] | None, typer.Argument(metavar="[RECORDING]...", help="With labels.jsonl.")
    ] = None,
    descriptor: Annotated[
        str | None, typer.Option(metavar="NAME", help="People: f4, f1 or head-patch. Fallen: hlsn or body-patch.")
    ] = None,
    classifier: Annotated[
        str | None, typer.Option(metavar="NAME", help="forest or poly-svm; net for the patches.")
    ] = None,
    rooms: Annotated[
        int, typer.Option(min=0, metavar="N", help="Add this many simulated rooms, of 10 frames each.")
    ] = 0,
    assets: Assets = None,
    overrides: Overrides = None,
    seed: Seed = 0,
) -> None:
    """Train a model on labelled recordings, simulated rooms or both.

    Without --descriptor and --classifier it trains the paper's combination for the job.
    """
    from depthwatch.tools.training.recipes import Lesson, train_model

    lesson = Lesson(recordings or [], rooms, assets or [], seed)
    train_model(job.value, descriptor, classifier, parse_overrides(overrides), lesson, output)
    typer.echo(f"Wrote {output}. Next: depthwatch detect RECORDING --model {output}", err=True)
