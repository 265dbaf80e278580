"""The command line. Each command imports what it needs when it runs, so that help is quick."""

import logging
import os
import sys
from importlib.metadata import version
from io import TextIOWrapper
from typing import Annotated, cast

import typer

from depthwatch.pipeline.errors import InputError
from depthwatch.tools.commands.alarm import alarm
from depthwatch.tools.commands.bench import bench
from depthwatch.tools.commands.calibrate import calibrate
from depthwatch.tools.commands.detect import detect
from depthwatch.tools.commands.evaluate import evaluate
from depthwatch.tools.commands.label import label
from depthwatch.tools.commands.record import cameras, record
from depthwatch.tools.commands.report import report
from depthwatch.tools.commands.run import check, demo, run
from depthwatch.tools.commands.simulate import simulate
from depthwatch.tools.commands.status import status
from depthwatch.tools.commands.train import train

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in (
    demo,
    cameras,
    calibrate,
    check,
    run,
    status,
    alarm,
    report,
    detect,
    record,
    simulate,
    label,
    train,
    evaluate,
    bench,
):
    app.command()(command)


def _print_version(asked: bool) -> None:
    if asked:
        print(version("depthwatch"))
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Finds upright and fallen people with depth cameras alone. Start with `depthwatch demo`."""


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    cast(TextIOWrapper, sys.stdout).reconfigure(encoding="utf-8", errors="backslashreplace")
    logging.basicConfig(format="%(message)s")
    logging.getLogger("depthwatch").setLevel(logging.INFO)
    try:
        app()
    except InputError as error:
        sys.exit(f"depthwatch: {error}")
    except OSError as error:
        sys.exit(f"depthwatch: {error.filename}: {error.strerror}" if error.filename else f"depthwatch: {error}")
