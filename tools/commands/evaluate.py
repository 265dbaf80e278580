"""`depthwatch evaluate`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from depthwatch.pipeline.errors import InputError
from depthwatch.tools.commands.options import Assets, Labelled, Models, Only, Overrides, Seed, parse_overrides

ROOMS = {None: 200, "carvalho": 200, "volkhardt": 400}


class Paper(StrEnum):
    carvalho = "carvalho"
    volkhardt = "volkhardt"


class Trial(StrEnum):
    door = "door"
    queue = "queue"
    tours = "tours"


def evaluate(
    recordings: Labelled = None,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="The report. Its figures go beside it, as .json.")
    ] = Path("report.html"),
    only: Only = None,
    model: Models = None,
    overrides: Overrides = None,
    together: Annotated[bool, typer.Option("--together", help="The recordings are the cameras of one site.")] = False,
    stills: Annotated[bool, typer.Option("--stills", help="Take each frame alone, as from a moving camera.")] = False,
    compare: Annotated[Paper | None, typer.Option(help="Train and compare all of this paper's methods.")] = None,
    trial: Annotated[Trial | None, typer.Option(help="Score crossings, waits or a robot's alarms, simulated.")] = None,
    rooms: Annotated[
        int | None,
        typer.Option(min=1, max=5000, metavar="N", help="Simulated rooms. Without recordings: 200; volkhardt 400."),
    ] = None,
    assets: Assets = None,
    seed: Seed = 0,
) -> None:
    """Score models, or repeat a paper's comparison.

    Without recordings it uses simulated scenes.
    """
    from depthwatch.daemon.extras import require

    require("train", "evaluation")
    from depthwatch.tools.detection import choose_detectors
    from depthwatch.tools.evaluation import answers, carvalho, recorded, trials, volkhardt
    from depthwatch.tools.report_page import Table, as_text, require_report_path, write_report
    from depthwatch.tools.simulator.library import Library
    from depthwatch.tools.training.lessons import Lesson, Source, require_distinct

    require_report_path(output)
    recordings, assets = recordings or [], assets or []
    require_distinct(recordings)
    if compare and (only or model or overrides or together or stills):
        raise InputError("--compare trains its own models, and takes only recordings, --rooms, --assets and --seed")
    if (together or stills) and not recordings:
        raise InputError("--together and --stills need recordings")
    if trial and (recordings or compare or rooms or only):
        raise InputError("--trial makes its own scenes, and takes only --model, --set, --assets and --seed")
    rooms = rooms or (0 if recordings else ROOMS[compare])
    if compare:
        lesson = Lesson([Source(folder) for folder in recordings], rooms, assets, seed)
        title = f"{compare.title()}'s comparison"
        parts = list((carvalho if compare is Paper.carvalho else volkhardt).compare(lesson))
    elif trial:
        detectors, title = choose_detectors(model or [], None, parse_overrides(overrides)), f"The {trial} trial"
        parts = [answers.TRIALS[trial](detectors, Library(assets, held_out=True), seed)]
    else:
        detectors = choose_detectors(model or [], only.value if only else None, parse_overrides(overrides))
        title = f"Accuracy of {', '.join(model or ['the default models'])}"
        parts = list(recorded.score_recordings(detectors, recordings, together, stills)) if recordings else []
        parts += trials.run_trials(detectors, Library(assets, held_out=True), rooms, seed) if rooms else []
    write_report(output, title, parts)
    print(*(as_text(part) for part in parts if isinstance(part, Table)), sep="\n")
    typer.echo(f"Wrote {output} and {output.with_suffix('.json')}.", err=True)
