"""`depthwatch alarm`."""

import json
from datetime import UTC, datetime
from enum import StrEnum
from typing import Annotated

import typer

from depthwatch.tools.commands.run import SiteFile


class Action(StrEnum):
    list = "list"
    test = "test"
    acknowledge = "acknowledge"
    clear = "clear"


def alarm(
    site_file: SiteFile,
    action: Annotated[Action, typer.Argument(metavar="[list|test|acknowledge|clear]")] = Action.list,
    name: Annotated[str | None, typer.Argument(metavar="[ID|all]", help="For acknowledge and clear.")] = None,
) -> None:
    """List, test, acknowledge or clear the fall alarms of a running daemon."""
    from depthwatch.daemon.commands import Command, ask_daemon
    from depthwatch.daemon.site import read_site
    from depthwatch.models.validation import explained

    with explained(action.value):
        command = Command(command=action.value, alarm=name, time=datetime.now(UTC))
    alarms = ask_daemon(read_site(site_file).state_dir, command)
    for each in alarms:
        print(json.dumps(each, ensure_ascii=False))
    if not alarms:
        typer.echo("No alarm is open." if action is Action.list else f"No alarm is there to {action.value}.", err=True)
