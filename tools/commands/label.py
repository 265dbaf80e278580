"""`depthwatch label`."""

from pathlib import Path
from typing import Annotated

import typer

from depthwatch.pipeline.errors import InputError
from depthwatch.tools.commands.options import Models, Only


def label(
    folder: Annotated[Path, typer.Argument(metavar="RECORDING", help="It gets a labels.jsonl.")],
    nobody: Annotated[bool, typer.Option("--nobody", help="Nobody is in any frame.")] = False,
    lying_in: Annotated[
        tuple[float, float, float, float] | None,
        typer.Option(metavar="X1 Y1 X2 Y2", help="One person, and nothing else, lies between these corners (metres)."),
    ] = None,
    detected: Annotated[bool, typer.Option("--detected", help="Save what the detectors find, to correct.")] = False,
    only: Only = None,
    model: Models = None,
) -> None:
    """Label a recording, for `train` and `evaluate`."""
    from depthwatch.daemon.sources.folder import Recording
    from depthwatch.tools import labelling
    from depthwatch.tools.detection import choose_detectors

    if nobody + bool(lying_in) + detected != 1:
        raise InputError("expected exactly one of --nobody, --lying-in and --detected")
    if (only or model) and not detected:
        raise InputError("--only and --model go with --detected")
    recording = Recording(folder)
    if detected:
        labels = labelling.detected(recording, choose_detectors(model or [], only.value if only else None, {}))
    else:
        labels = labelling.lying_in(recording, lying_in) if lying_in else labelling.nobody(recording)
    count = labelling.save_labels(recording, labels)
    typer.echo(f"Labelled {count} of {len(recording.times)} frames in {folder / 'labels.jsonl'}.", err=True)
