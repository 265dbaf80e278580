"""From the names of a descriptor and a classifier, and labelled frames, to a model file."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from depthwatch.daemon.extras import require
from depthwatch.models.choice import DEFAULTS, model_path
from depthwatch.models.loading import load_detector, make_method, metadata_of
from depthwatch.pipeline.errors import InputError
from depthwatch.pipeline.method import Method
from depthwatch.pipeline.methods import DESCRIPTORS
from depthwatch.pipeline.voting import Voting
from depthwatch.tools.evaluation.scoring import score, take_of, tally_table
from depthwatch.tools.report_page import Table
from depthwatch.tools.training.classical import train_classical
from depthwatch.tools.training.lessons import Lesson
from depthwatch.tools.training.samples import samples_of
from depthwatch.tools.training.sweeps import VOLKHARDT

PAPERS = {"people": ("f1", "forest"), "fallen": ("hlsn", "poly-svm")}


def combine(
    job: str, descriptor: str | None, classifier: str | None, settings: Mapping[str, str]
) -> tuple[Method, str]:
    """What is left out is the paper's choice, or the only one that fits."""
    descriptors = [name for name, recipe in DESCRIPTORS.items() if recipe.method.job == job]
    descriptor = descriptor or (descriptors[0] if classifier == "net" else PAPERS[job][0])
    if descriptor not in descriptors:
        raise InputError(f"--descriptor {descriptor}: for {job}, expected {', '.join(descriptors)}")
    method = make_method(descriptor, settings, "--set")
    classifiers = ["net"] if isinstance(method, Voting) else list(VOLKHARDT)
    classifier = classifier or ("net" if isinstance(method, Voting) else PAPERS[job][1])
    if classifier not in classifiers:
        raise InputError(f"--classifier {classifier}: for {descriptor}, expected {', '.join(classifiers)}")
    return method, classifier


def train_model(method: Method, classifier: str, lesson: Lesson, output: Path) -> None:
    if output.is_dir() or not output.parent.is_dir():
        raise InputError(f"{output}: expected a file in a folder that exists")
    samples = samples_of(lesson.clips(method.job), method)
    if isinstance(method, Voting):
        require("nets", "training a net")
        from depthwatch.tools.training.nets import train_net

        model = train_net(samples, method, lesson.seed)
    else:
        model = train_classical(samples, method, classifier, lesson.seed)
    for key, value in (metadata_of(method) | {"classifier": classifier, "seed": str(lesson.seed)}).items():
        model.metadata_props.add(key=key, value=value)
    unfinished = output.with_name(f"{output.name}.part")
    unfinished.write_bytes(model.SerializeToString())
    unfinished.replace(output)


def examine(model: Path, exams: Mapping[str, Lesson]) -> Table:
    """The new model beside the shipped default."""
    new, tallies = load_detector(model), {}
    job = new.method.job
    rivals = {"new": new, DEFAULTS[job]: load_detector(model_path(DEFAULTS[job]))}
    for exam, lesson in exams.items():
        for name, detector in rivals.items():
            tallies[f"{name}, on {exam}"] = score(map(take_of, lesson.clips(job)), {job: detector})[job].tally
    return tally_table("The new model beside the shipped one", "It trained on none of these frames.", job, tallies)
