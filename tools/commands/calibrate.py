"""`depthwatch calibrate`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from depthwatch.pipeline.errors import InputError
from depthwatch.tools.commands.source_options import (
    DepthScale,
    Intrinsics,
    Library,
    Mount,
    Topics,
    WorldFrame,
    site_file_among,
    source_options,
)


def calibrate(
    sources: Annotated[list[str], typer.Argument(metavar="SITE.toml | SOURCE...", help="A site file gets the poses.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print a list, with each camera's 4x4 pose.")] = False,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="SITE.toml", help="Save the result as a new site file.")
    ] = None,
    picture: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The plan. By default beside the site file.")
    ] = None,
    seconds: Annotated[float | None, typer.Option(min=1, metavar="S", help="To watch: 60 if live, else 600.")] = None,
    topic: Topics = None,
    intrinsics: Intrinsics = None,
    depth_scale: DepthScale = None,
    mount: Mount = None,
    world_frame: WorldFrame = None,
    library: Library = None,
) -> None:
    """Find where the cameras or a hub's boxes are, from the floor and from people who walk by."""
    from depthwatch.daemon.calibrating import report
    from depthwatch.daemon.site import read_site
    from depthwatch.tools.calibrating import saving, watching
    from depthwatch.tools.calibrating.plan import draw_plan
    from depthwatch.tools.pictures import require_picture_path

    if (site_file := site_file_among(sources)) and len(sources) == 1 and read_site(site_file).boxes:
        if output or picture:
            raise InputError(f"{site_file}: a hub's own file is updated, and its page shows the plan")
        _calibrate_hub(site_file, seconds, as_json)
        return
    cameras = source_options(sources, topic, intrinsics, depth_scale, mount, world_frame, library)
    if output and (site_file or output.exists() or not output.parent.is_dir()):
        raise InputError(f"{output}: expected a new file in an existing folder; a site file is updated without -o")
    if picture:
        require_picture_path(picture)
    placed, failures = watching.calibrate_cameras(cameras, seconds)

    print(
        json.dumps(report.as_json(cameras, placed, failures)) if as_json else report.as_text(cameras, placed, failures)
    )
    good = {name: result for name, result in placed.items() if name not in failures}
    if good and (saved := site_file or output):
        if site_file:
            saving.update_site(saved, "cameras", {name: report.saved_keys(it) for name, it in good.items()})
        else:
            saving.write_site(saved, cameras, good)
        picture = picture or saved.with_suffix(".plan.png")
        typer.echo(f"Saved {len(good)} of {len(cameras)} poses in {saved}. Restart the daemon if it runs.", err=True)
    elif good and not as_json:
        typer.echo("Nothing is saved. Add -o site.toml to get a site file with these poses, and a plan.", err=True)
    if good and picture:
        draw_plan(good).save(picture)
        typer.echo(f"The plan is in {picture}.", err=True)
    if failures:
        raise InputError("not calibrated: " + "; ".join(f"{name}: {why}" for name, why in failures.items()))


def _calibrate_hub(site_file: Path, seconds: float | None, as_json: bool) -> None:
    from depthwatch.daemon.site import read_site
    from depthwatch.tools.calibrating import boxes, saving

    rows = boxes.place_boxes(read_site(site_file), seconds)
    print(json.dumps(rows) if as_json else boxes.as_text(rows))
    if good := {row["box"]: {"position": row["position"], "yaw": row["yaw"]} for row in rows if row["pose"]}:
        saving.update_site(site_file, "boxes", good)
        typer.echo(f"Saved {len(good)} of {len(rows)} places in {site_file}. Reload the hub if it runs.", err=True)
    if failed := [f"{row['box']}: {row['problem']}" for row in rows if row["problem"]]:
        raise InputError("not calibrated: " + "; ".join(failed))
