"""From the names of a descriptor and a classifier, and labelled frames, to a model file."""

from __future__ import annotations

import pkgutil
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from depthwatch.models.loading import make_method, metadata_of
from depthwatch.pipeline.errors import InputError
from depthwatch.pipeline.frames import Job
from depthwatch.pipeline.method import Method
from depthwatch.pipeline.methods import DESCRIPTORS
from depthwatch.pipeline.voting import Voting
from depthwatch.tools.extras import require
from depthwatch.tools.labels import Clip, read_clip
from depthwatch.tools.progress import counted
from depthwatch.tools.simulator.casting import Casting
from depthwatch.tools.simulator.clips import room_clips
from depthwatch.tools.simulator.library import Library
from depthwatch.tools.training.samples import samples_of

# The extra that each needs, and its trainer, which is imported only once that extra is known to be there.
CLASSIFIERS = {
    "forest": ("train", "classical:train_forest"),
    "poly-svm": ("train", "classical:train_polynomial_svm"),
    "net": ("nets", "nets:train_net"),
}
PAPERS = {"people": ("f4", "forest"), "fallen": ("hlsn", "poly-svm")}
CASTS = {"people": Casting.anyone, "fallen": Casting.mostly_low}


class Lesson(NamedTuple):
    recordings: Sequence[Path]
    rooms: int
    assets: Sequence[Path]
    seed: int

    def clips(self, job: Job) -> Iterator[Clip]:
        recorded = [read_clip(folder) for folder in self.recordings]
        yield from counted(recorded, "Reading recordings", len(recorded))
        library = Library(self.assets)
        for index in counted(range(self.rooms), "Simulating rooms", self.rooms):
            yield from room_clips(library, self.seed, index, CASTS[job])


def train_model(
    job: str, descriptor: str | None, classifier: str | None, settings: Mapping[str, str], lesson: Lesson, output: Path
) -> None:
    if not lesson.recordings and not lesson.rooms:
        raise InputError("nothing to train on: name labelled recordings, or add --rooms 500")
    if output.is_dir() or not output.parent.is_dir():
        raise InputError(f"{output}: expected a file in a folder that exists")
    method, classifier = _combine(job, descriptor, classifier, settings)
    extra, trainer = CLASSIFIERS[classifier]
    require(extra, f"training a {classifier}")
    import onnx

    train = pkgutil.resolve_name(f"{__package__}.{trainer}")
    model = train(samples_of(lesson.clips(method.job), method), method, lesson.seed)
    onnx.helper.set_model_props(model, metadata_of(method) | {"classifier": classifier, "seed": str(lesson.seed)})
    unfinished = output.with_name(f"{output.name}.part")
    unfinished.write_bytes(model.SerializeToString())
    unfinished.replace(output)


def _combine(
    job: str, descriptor: str | None, classifier: str | None, settings: Mapping[str, str]
) -> tuple[Method, str]:
    descriptors = [name for name, recipe in DESCRIPTORS.items() if recipe.method.job == job]
    descriptor = descriptor or (descriptors[0] if classifier == "net" else PAPERS[job][0])
    if descriptor not in descriptors:
        raise InputError(f"--descriptor {descriptor}: for {job}, expected {', '.join(descriptors)}")
    method = make_method(descriptor, settings, "--set")
    classifiers = [name for name in CLASSIFIERS if (name == "net") == isinstance(method, Voting)]
    classifier = classifier or ("net" if isinstance(method, Voting) else PAPERS[job][1])
    if classifier not in classifiers:
        raise InputError(f"--classifier {classifier}: for {descriptor}, expected {', '.join(classifiers)}")
    return method, classifier
