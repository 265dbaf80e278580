"""Volkhardt's comparison: four descriptors and 34 classifiers, per layer and per object."""

from __future__ import annotations

import time
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from sklearn.metrics import average_precision_score

from depthwatch.models.loading import make_method
from depthwatch.models.runtime import open_session
from depthwatch.pipeline.fallen.clusters import WIDTHS
from depthwatch.pipeline.frames import Array
from depthwatch.tools.evaluation.comparing import Default, origin_of, scenes_to_test
from depthwatch.tools.evaluation.matching import Tally
from depthwatch.tools.progress import counted
from depthwatch.tools.report_page import Cell, Part, Plot, Table
from depthwatch.tools.training.classical import OTHERS_PER_PERSON, Fitted, fit, loss
from depthwatch.tools.training.export import export
from depthwatch.tools.training.lessons import Lesson
from depthwatch.tools.training.samples import PERSON, UNSURE, Samples, drawn, label, labelled_views, require_frames
from depthwatch.tools.training.sweeps import VOLKHARDT

MAX_PERSON_LAYERS = 1000
COUNTS = range(1, 9)  # of positive layers that make an object a person
OBJECT_COLUMNS = ["parameters", "layers needed", "precision", "recall", "F0.5", "average precision"]
PAPER: dict[str, list[Cell]] = {
    "paper's hlsn, poly-svm": ["C 1000", 3, 0.9974, 0.8717, 0.9694, None],
    "paper's hlsn, forest": ["500 trees", None, None, None, 0.9823, None],
}


class Objects(NamedTuple):
    """The clusters of all frames, and for each descriptor its rows of features and whose they are."""

    classes: Array
    scenes: Array
    default_verdicts: Array
    features: dict[str, Array]
    owners: dict[str, Array]
    describing_ms: dict[str, float]  # a frame
    segmented: float  # the share of the people who became an object

    def layers(self, descriptor: str, chosen: Array) -> Samples:
        owners = self.owners[descriptor]
        every = Samples(
            self.features[descriptor], self.classes[owners], np.zeros((len(owners), 3)), self.scenes[owners]
        )
        return every.where(chosen[owners])


class Result(NamedTuple):
    fitted: Fitted
    per_layer: float
    votes: Array  # the positive layers of each test object
    ms_per_object: float


def compare(lesson: Lesson) -> Iterator[Part]:
    default = Default("fallen")
    objects = _gather(lesson, default)
    kept_back = np.isin(objects.scenes, scenes_to_test(objects.scenes, objects.classes, lesson.seed))
    is_train, is_test = (side & (objects.classes != UNSURE) for side in (~kept_back, kept_back))
    pairs = [(descriptor, classifier) for descriptor in WIDTHS for classifier in VOLKHARDT]
    results = {
        pair: _try(objects, *pair, is_train, is_test, lesson.seed) for pair in counted(pairs, "Training", len(pairs))
    }

    truth = objects.classes[is_test] == PERSON
    note = f"{len(truth)} test objects, of which {truth.sum()} are people, from {origin_of(lesson)}."
    per_layer = {c: [results[d, c].per_layer for d in WIDTHS] for c in VOLKHARDT}
    yield Table("F0.5 per layer", f"Per interest point for sure. {note}", list(WIDTHS), per_layer)
    bars = {c: (list(WIDTHS), per_layer[c]) for c in ("knn", "forest", "poly-svm", "adaboost")}
    yield Plot("F0.5 per layer by descriptor", note, ("descriptor", "F0.5"), bars)

    best = [(d, min(VOLKHARDT, key=lambda c: results[d, c].fitted.loss)) for d in WIDTHS]
    shown = {f"{d}, {c}": results[d, c] for d, c in (*best, ("hlsn", "poly-svm"), ("hlsn", "forest"))}
    rows: dict[str, list[Cell]] = {name: _per_object(truth, result) for name, result in shown.items()}
    tally = _tally(truth, objects.default_verdicts[is_test])
    rows[default.name] = [None, None, tally.precision, tally.recall, tally.f_score(0.5), None]
    lost = f"Segmentation made an object of {objects.segmented:.0%} of the people; the rest are not counted here."
    yield Table("Per object", f"{note} {lost}", OBJECT_COLUMNS, rows | PAPER)
    curves = {name: _curve(truth, result.votes) for name, result in shown.items()}
    yield Plot(
        "Precision and recall per object",
        "From right to left, 1 to 8 positive layers are needed.",
        ("recall", "precision"),
        curves,
    )
    per_object = {c: [_per_object(truth, results[d, c])[4] for d in WIDTHS] for c in VOLKHARDT}
    yield Table(
        "F0.5 per object", "With the best number of positive layers, as in the paper.", list(WIDTHS), per_object
    )

    times = {c: [results[d, c].ms_per_object for d in WIDTHS] for c in VOLKHARDT}
    times["segmenting and describing a frame"] = list(objects.describing_ms.values())
    note = "To classify one object with onnxruntime, on one thread. The paper's hlsn: 0.178 (SVM), 20.16 (forest)."
    yield Table("Milliseconds per object", note, list(WIDTHS), times)
    swept = {
        f"{c}, {name}": [1 - results[d, c].fitted.losses.get(name, 1.0) for d in WIDTHS]
        for c in VOLKHARDT
        for name in results["hlsn", c].fitted.losses
    }
    yield Table("The sweep", "F0.5 per layer, by cross-validation on the training scenes.", list(WIDTHS), swept)


def _gather(lesson: Lesson, default: Default) -> Objects:
    methods = {name: make_method(name, {}, name) for name in WIDTHS}
    features: dict[str, list[Array]] = {name: [] for name in WIDTHS}
    owners: dict[str, list[Array]] = {name: [] for name in WIDTHS}
    seconds: dict[str, list[float]] = {name: [] for name in WIDTHS}
    frames, count, people, segmented = [], 0, 0, 0
    for scene, view, truth in labelled_views(lesson.clips("fallen"), methods["hlsn"]):
        for name, method in methods.items():
            start = time.process_time()
            candidates = method.describe([view])
            seconds[name].append(time.process_time() - start)
            features[name].append(candidates.features)
            owners[name].append(candidates.owners + count)
        whole = label(candidates._replace(owners=np.arange(len(candidates.places))), truth, "fallen", scene)
        frames.append((whole.classes, whole.scenes, default.verdicts(view, candidates.places)))
        wanted = sum(not person.ignore for person in truth)
        count, people = count + len(whole.classes), people + wanted
        segmented += min(wanted, int(np.sum(whole.classes == PERSON)))
    require_frames(bool(frames))
    classes, scenes, verdicts = map(np.concatenate, zip(*frames, strict=True))
    all_features, all_owners = ({name: np.concatenate(parts[name]) for name in WIDTHS} for parts in (features, owners))
    describing = {name: 1000 * float(np.median(seconds[name])) for name in WIDTHS}
    return Objects(classes, scenes, verdicts, all_features, all_owners, describing, segmented / max(people, 1))


def _try(objects: Objects, descriptor: str, classifier: str, is_train: Array, is_test: Array, seed: int) -> Result:
    train = drawn(
        [objects.layers(descriptor, is_train)], MAX_PERSON_LAYERS, OTHERS_PER_PERSON, np.random.default_rng(seed)
    )
    fitted, test = fit(train, "fallen", classifier, seed), objects.layers(descriptor, is_test)
    owners = objects.owners[descriptor][is_test[objects.owners[descriptor]]]
    session = open_session(export(fitted.pipeline).SerializeToString())
    name, each = session.get_inputs()[0].name, np.split(test.features, np.flatnonzero(np.diff(owners)) + 1)
    start = time.process_time()
    positive = np.concatenate([session.run(None, {name: rows})[0][:, 0] for rows in each]) >= 0.5
    milliseconds = 1000 * (time.process_time() - start) / len(each)
    votes = np.bincount(owners[positive], minlength=len(is_test))[is_test]
    return Result(fitted, 1 - loss("fallen", test.classes, positive), votes, milliseconds)


def _tally(truth: Array, verdicts: Array) -> Tally:
    return Tally(len(truth), *(int(np.sum(mask)) for mask in (truth & verdicts, truth & ~verdicts, ~truth & verdicts)))


def _per_object(truth: Array, result: Result) -> list[Cell]:
    needed = max(COUNTS, key=lambda count: _tally(truth, result.votes >= count).f_score(0.5) or 0)
    tally, area = _tally(truth, result.votes >= needed), float(average_precision_score(truth, result.votes))
    return [result.fitted.parameters, needed, tally.precision, tally.recall, tally.f_score(0.5), area]


def _curve(truth: Array, votes: Array) -> tuple[list[float], list[float]]:
    tallies = [tally for count in COUNTS if (tally := _tally(truth, votes >= count)).hits]
    return [tally.recall or 0 for tally in tallies], [tally.precision or 0 for tally in tallies]
