"""Carvalho's comparison: seven subsets of features and three classifiers, on balanced classes."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from depthwatch.models.loading import make_method
from depthwatch.pipeline.frames import Array
from depthwatch.pipeline.people.boxes import CELLS, GROUPS, LAYERS, SUBSETS
from depthwatch.tools.evaluation.comparing import Default, origin_of, scenes_to_test
from depthwatch.tools.progress import counted
from depthwatch.tools.report_page import Cell, Part, Plot, Table
from depthwatch.tools.training.classical import Fitted, fit
from depthwatch.tools.training.lessons import Lesson
from depthwatch.tools.training.samples import PERSON, Samples, drawn, label, labelled_views

CLASSIFIERS = ("linear-svm", "rbf-svm", "forest")
MAX_PEOPLE = 1000
KINDS = ("not a person", "complete", "waist up", "shoulders up")
WAIST, SHOULDERS = 0.35, 0.65  # shares of a person's height: where what is seen of them starts
# The paper's Table 1, then its Table 2.
PAPER = {
    "f1": (0.0501, 0.0408, 0.0461, 0.0554, 0.0554, 0.0400),
    "f2": (0.0514, 0.0435, 0.0422, 0.1077, 0.0923, 0.0585),
    "f3": (0.0988, 0.0738, 0.0646, 0.1015, 0.0677, 0.0554),
    "f4": (0.0277, 0.0303, 0.0343, 0.0462, 0.0523, 0.0338),
    "f5": (0.0382, 0.0290, 0.0343, 0.0400, 0.0400, 0.0400),
    "f6": (0.0856, 0.0896, 0.0725, 0.0831, 0.0862, 0.0492),
    "f7": (0.0264, 0.0290, 0.0369, 0.0431, 0.0277, 0.0246),
}


def compare(lesson: Lesson) -> Iterator[Part]:
    default, random = Default("people"), np.random.default_rng(lesson.seed)
    samples = drawn(_samples(lesson, default), MAX_PEOPLE, None, random)
    is_test = np.isin(samples.scenes, scenes_to_test(samples.scenes, samples.classes, lesson.seed))
    train, test = (_balanced(samples.where(side), random) for side in (~is_test, is_test))
    fitted: dict[tuple[str, str], Fitted] = {}
    wrong: dict[tuple[str, str], Array] = {}
    for pair in counted([(d, c) for d in SUBSETS for c in CLASSIFIERS], "Training", len(SUBSETS) * len(CLASSIFIERS)):
        subset = SUBSETS[pair[0]]
        fitted[pair] = fit(train._replace(features=train.features[:, subset]), "people", pair[1], lesson.seed)
        wrong[pair] = fitted[pair].pipeline.predict(test.features[:, subset]) != test.classes
    default_wrong = test.features[:, -1] != test.classes

    note = f"{len(train.classes)} training and {len(test.classes)} test candidates, from {origin_of(lesson)}."
    columns = [*CLASSIFIERS, *(f"paper's {name}" for name in CLASSIFIERS)]
    losses = {d: [*(fitted[d, c].loss for c in CLASSIFIERS), *PAPER[d][:3]] for d in SUBSETS}
    yield Table("Table 1: training error", f"By cross-validation, or out of bag. {note}", columns, losses)
    errors = {d: [*(float(wrong[d, c].mean()) for c in CLASSIFIERS), *PAPER[d][3:]] for d in SUBSETS}
    default_row: list[Cell] = [*[float(default_wrong.mean())] * 3, *[None] * 3]
    yield Table("Table 2: test error", note, columns, {**errors, default.name: default_row})
    bars = {c: (list(SUBSETS), [errors[d][index] for d in SUBSETS]) for index, c in enumerate(CLASSIFIERS)}
    yield Plot("Test error by subset", note, ("subset", "error"), bars)
    chosen = {d: [fitted[d, c].parameters for c in CLASSIFIERS] for d in SUBSETS}
    yield Table("Chosen parameters", "The lowest training error wins.", CLASSIFIERS, chosen)

    best = [min(SUBSETS, key=lambda d: losses[d][index]) for index in range(len(CLASSIFIERS))]
    mistakes = {f"{c} on {d}": wrong[d, c] for c, d in zip(CLASSIFIERS, best, strict=True)}
    yield _by_visibility(test, mistakes | {default.name: default_wrong})
    yield from _importance(fitted["f7", "forest"].pipeline, train, random)


def _samples(lesson: Lesson, default: Default) -> Iterator[Samples]:
    """The default detector's verdict rides along as a last column, which is in no subset."""
    method = make_method("f7", {}, "f7")
    for scene, view, truth in labelled_views(lesson.clips("people"), method):
        candidates = method.describe([view])
        features = np.column_stack([candidates.features, default.verdicts(view, candidates.places)])
        yield label(candidates._replace(features=features), truth, "people", scene)


def _balanced(samples: Samples, random: np.random.Generator) -> Samples:
    sides = [random.permutation(np.flatnonzero((samples.classes == PERSON) == wanted)) for wanted in (True, False)]
    return samples.where(np.sort(np.concatenate([side[: min(map(len, sides))] for side in sides])))


def _by_visibility(test: Samples, mistakes: dict[str, Array]) -> Table:
    filled = test.features[:, SUBSETS["f5"]].reshape(-1, CELLS, LAYERS).sum(axis=1).cumsum(axis=1)
    lowest = np.argmax(filled >= 0.05 * filled[:, -1:], axis=1)
    settings = make_method("f5", {}, "f5").settings
    starts = (settings.floor_clearance + lowest * settings.box_height / LAYERS) / test.features[:, 0]
    kinds = (test.classes == PERSON) * (1 + np.digitize(starts, (WAIST, SHOULDERS)))
    masks = [kinds == kind for kind in range(len(KINDS))]
    rows: dict[str, list[Cell]] = {"candidates": [int(mask.sum()) for mask in masks]}
    rows |= {name: [float(wrong[m].mean()) if m.any() else None for m in masks] for name, wrong in mistakes.items()}
    rows["paper's forest"] = [0.0252, 0.0330, 0.0189, 0.0]
    return Table("Test error by what is seen of a person", "Each classifier with its best subset.", KINDS, rows)


def _importance(pipeline: Pipeline, train: Samples, random: np.random.Generator) -> Iterator[Part]:
    kept = pipeline[0].get_support()
    importance = out_of_bag_importance(
        pipeline[-1], pipeline[:-1].transform(train.features[:, :-1]), train.classes, random
    )
    importance /= max(importance.max(), 1e-12)
    groups = np.repeat(list(GROUPS), list(GROUPS.values()))[kept]
    rows = {
        name: [len(values), float(values.mean()), float(values.sum())]
        for name in GROUPS
        if len(values := importance[groups == name])
    }
    note = "The forest on f7. The most important feature is 1; constant features are left out."
    yield Table("Out-of-bag permutation importance", note, ["features", "mean", "sum"], rows)
    for column, name in ((1, "mean"), (2, "sum")):
        series = {name: (list(rows), [row[column] for row in rows.values()])}
        yield Plot(f"Importance, {name} for each group", note, ("group", "importance"), series)


def out_of_bag_importance(forest: Any, features: Array, classes: Array, random: np.random.Generator) -> Array:
    """How much a tree's error on the samples that it did not see rises when a feature is shuffled, on average."""
    importance = np.zeros(features.shape[1])
    for tree, seen in zip(forest.estimators_, forest.estimators_samples_, strict=True):
        unseen = np.setdiff1d(np.arange(len(classes)), seen)
        rows, wanted = np.ascontiguousarray(features[unseen], np.float32), classes[unseen]
        before = np.mean(tree.predict(rows, check_input=False) != wanted)
        for feature in np.unique(tree.tree_.feature[tree.tree_.feature >= 0]):
            column = rows[:, feature].copy()
            rows[:, feature] = random.permutation(column)
            importance[feature] += np.mean(tree.predict(rows, check_input=False) != wanted) - before
            rows[:, feature] = column
    return importance / len(forest.estimators_)
