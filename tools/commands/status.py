"""`depthwatch status`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from depthwatch.pipeline.errors import InputError

NONE_FOUND = "the journal has no word from depthwatch; is the service installed, and may this user read the journal?"


def status(
    journals: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[JOURNAL]...", help="Folders, .journal files or exports. Else this box's."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print every figure.")] = False,
) -> None:
    """Say whether each box is well. Exits with 0 (OK), 1 (warning), 2 (critical) or 3 (unknown)."""
    from depthwatch.daemon.health.report import Verdict
    from depthwatch.tools.box_status import as_text, overall, status_of
    from depthwatch.tools.journal_reading import last_words

    try:
        boxes = sorted(map(status_of, last_words(journals or [])), key=lambda box: box["host"])
        problem = None if boxes else NONE_FOUND
    except (InputError, OSError) as error:
        boxes, problem = [], f"{error.filename}: {error.strerror}" if isinstance(error, OSError) else str(error)
    verdict = Verdict.UNKNOWN if problem else overall(boxes)
    text = f"UNKNOWN: {problem}" if problem else as_text(boxes)
    print(json.dumps({"verdict": verdict.name, "problem": problem, "boxes": boxes}) if as_json else text)
    raise typer.Exit(verdict.value)
