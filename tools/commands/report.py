"""`depthwatch report`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from depthwatch.pipeline.errors import InputError


class Step(StrEnum):
    minute = "minute"
    quarter = "quarter"
    hour = "hour"
    day = "day"


def report(
    source: Annotated[Path, typer.Argument(metavar="LOG | SITE.toml", help="A site file adds the heat map.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="The page. Its figures go beside it, as .csv.")
    ] = Path("report.html"),
    by: Annotated[Step | None, typer.Option(help="The time that a row covers. By default, the summaries' own.")] = None,
) -> None:
    """Turn a log into a table and a page of plots."""
    from depthwatch.daemon.extras import require

    require("train", "reports")
    from depthwatch.daemon.delivery.heat_map import read_heat
    from depthwatch.daemon.site import read_site
    from depthwatch.tools.log_report import parts_of, write_csv
    from depthwatch.tools.log_sums import sum_log
    from depthwatch.tools.report_page import require_report_path, write_page

    require_report_path(output)
    site = read_site(source) if source.suffix.lower() == ".toml" else None
    if site and not site.log:
        raise InputError(f"{source}: it has no [log] to report on")
    log = site.log.path if site and site.log else source
    if log.resolve() in (output.resolve(), output.with_suffix(".csv").resolve()):
        raise InputError(f"{output}: the report would replace the log; choose another name")
    sums = sum_log(log, {None: None, "minute": 60, "quarter": 900, "hour": 3600, "day": 86_400}[by])
    write_csv(output.with_suffix(".csv"), sums)
    write_page(
        output, site.name if site else log.name, list(parts_of(sums, site, read_heat(site.state_dir) if site else None))
    )
    skipped = f" {sums.broken} broken lines were left out, the first at {sums.first_broken}." if sums.broken else ""
    typer.echo(f"Wrote {output} and {output.with_suffix('.csv')} from {sums.events} events.{skipped}", err=True)
