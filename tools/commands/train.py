"""`depthwatch train`."""

from pathlib import Path
from typing import Annotated

import typer

from depthwatch.tools.commands.options import Assets, JobName, Labelled, Overrides, Seed, parse_overrides

DESCRIPTORS = "People: f1 to f7, or head-patch. Fallen: gsf, hlsn, fpfh, sure, or body-patch."
CLASSIFIERS = (
    "forest, knn, adaboost, linear-svm, rbf-svm, poly-svm (degree 4), cubic-svm, quadratic-svm or sigmoid-svm; "
    "net for the patches."
)


def train(
    job: Annotated[JobName, typer.Option(help="What the model finds.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The ONNX file to write.")],
    recordings: Labelled = None,
    descriptor: Annotated[str | None, typer.Option(metavar="NAME", help=DESCRIPTORS)] = None,
    classifier: Annotated[str | None, typer.Option(metavar="NAME", help=CLASSIFIERS)] = None,
    rooms: Annotated[int, typer.Option(min=0, max=30_000, metavar="N", help="Add simulated rooms of 10 frames.")] = 0,
    test: Annotated[
        list[Path] | None,
        typer.Option(metavar="RECORDING", help="Test on this, and keep nothing else back. May be repeated."),
    ] = None,
    assets: Assets = None,
    overrides: Overrides = None,
    seed: Seed = 0,
) -> None:
    """Train a model on labelled recordings, simulated rooms or both.

    Without --descriptor and --classifier it trains the paper's combination for the job. A fifth of the recordings is
    kept back, to show the new model beside the shipped one.
    """
    from depthwatch.daemon.extras import require

    require("train", "training")
    from depthwatch.tools.report_page import as_text
    from depthwatch.tools.training.lessons import plan_lesson
    from depthwatch.tools.training.recipes import combine, examine, train_model

    method, classifier = combine(job.value, descriptor, classifier, parse_overrides(overrides))
    lesson, exams = plan_lesson(recordings or [], test or [], rooms, assets or [], seed)
    train_model(method, classifier, lesson, output)
    print(as_text(examine(output, exams)))
    typer.echo(f"Wrote {output}. Next: depthwatch detect RECORDING --model {output}", err=True)
