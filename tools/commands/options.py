"""Options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from depthwatch.pipeline.errors import InputError


class JobName(StrEnum):
    people = "people"
    fallen = "fallen"


Only = Annotated[JobName | None, typer.Option(help="Do just this job.")]
Models = Annotated[
    list[str] | None,
    typer.Option(metavar="FILE", help="A model file, or carvalho or volkhardt. It replaces its job's default."),
]
Labelled = Annotated[list[Path] | None, typer.Argument(metavar="[RECORDING]...", help="With labels.jsonl.")]
Assets = Annotated[
    list[Path] | None,
    typer.Option(metavar="FOLDER", help="Motion, clothes, animals or furniture for the simulator. May be repeated."),
]
Seed = Annotated[int, typer.Option(min=0, max=2**31, metavar="N", help="The same seed gives the same result.")]
Overrides = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="Change a setting of the method. May be repeated."),
]


def parse_overrides(pairs: list[str] | None) -> dict[str, str]:
    overrides = {}
    for pair in pairs or ():
        name, equals, value = pair.partition("=")
        if not equals:
            raise InputError(f"--set {pair}: expected NAME=VALUE")
        overrides[name.strip()] = value.strip()
    return overrides
