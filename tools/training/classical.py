"""Trains the papers' classifiers with scikit-learn, with their parameters chosen by cross-validation."""

from __future__ import annotations

import logging
import warnings
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import onnx
from sklearn import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_selection import VarianceThreshold
from sklearn.metrics import fbeta_score, pairwise_kernels
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from depthwatch.pipeline.errors import InputError
from depthwatch.pipeline.frames import Array, Job
from depthwatch.pipeline.method import Method
from depthwatch.tools.progress import counted
from depthwatch.tools.training.export import export, survives_export
from depthwatch.tools.training.samples import NOBODY, PERSON, Samples, drawn, require_both_classes
from depthwatch.tools.training.sweeps import parameters_of, sweep

FOLDS = 5
MAX_CHOOSING_SAMPLES = 2000
# Samples, and numbers in all. An SVM or kNN keeps its samples, so its size and its time to answer grow with them.
FOREST_LIMITS, OTHER_LIMITS = (120_000, 40_000_000), (8000, 10_000_000)
OTHERS_PER_PERSON = 3
STEPS_PER_SAMPLE = 60  # an SVM with a huge C would otherwise search for hours

log = logging.getLogger(__name__)


class Fitted(NamedTuple):
    """`losses` has each parameter set's loss in cross-validation, or a lone forest's out-of-bag error."""

    pipeline: Pipeline
    losses: dict[str, float]

    @property
    def parameters(self) -> str:
        return parameters_of(self.pipeline[-1])

    @property
    def loss(self) -> float:
        return self.losses[self.parameters]


def train_classical(batches: Iterable[Samples], method: Method, classifier: str, seed: int) -> onnx.ModelProto:
    most, numbers = FOREST_LIMITS if classifier == "forest" else OTHER_LIMITS
    people = min(most, numbers // method.feature_width) // (1 + OTHERS_PER_PERSON)
    samples = drawn(batches, people, OTHERS_PER_PERSON, np.random.default_rng(seed))
    fitted = fit(samples, method.job, classifier, seed)
    measure = "error" if method.job == "people" else "1 - F0.5"
    log.info(
        "%s with %s, on %d samples: %s %s %.3f",
        *(classifier, fitted.parameters, len(samples.classes)),
        *("cross-validated" if len(fitted.losses) > 1 else "out-of-bag", measure, fitted.loss),
    )
    return export(fitted.pipeline)


def fit(samples: Samples, job: Job, classifier: str, seed: int) -> Fitted:
    require_both_classes(samples)
    if not np.ptp(samples.features, axis=0).any():
        raise InputError("every sample has the same features, so there is nothing to learn")
    estimators = [
        estimator
        for estimator in sweep(job, classifier, seed)
        if not isinstance(estimator, KNeighborsClassifier) or estimator.n_neighbors < len(samples.classes) / 3
    ]
    if len(estimators) == 1 and isinstance(forest := estimators[0], RandomForestClassifier):
        pipeline = _fitted(forest.set_params(oob_score=True), samples.features, samples.classes)
        return Fitted(pipeline, {parameters_of(forest): 1 - float(forest.oob_score_)})
    some = samples.where(np.arange(0, len(samples.classes), -(-len(samples.classes) // MAX_CHOOSING_SAMPLES)))
    losses = [loss(job, some.classes, verdicts) for verdicts in _cross_validate(estimators, some, classifier)]
    for best in np.argsort(losses, kind="stable"):
        pipeline = _fitted(estimators[best], samples.features, samples.classes)
        if survives_export(pipeline, samples.features):
            break
    return Fitted(pipeline, dict(zip(map(parameters_of, estimators), losses, strict=True)))


def loss(job: Job, classes: Array, verdicts: Array) -> float:
    """Each paper's own measure: Carvalho's error rate, and what Volkhardt's F0.5 falls short of 1."""
    if job == "people":
        return float(np.mean((classes == PERSON) != verdicts))
    return 1 - float(fbeta_score(classes == PERSON, verdicts, beta=0.5, zero_division=0))


def _preparation() -> list[Any]:
    return [VarianceThreshold(), StandardScaler()]


def _fitted(estimator: Any, features: Array, classes: Array) -> Pipeline:
    pipeline = make_pipeline(*_preparation(), estimator)
    # Rounded as the graph will round. A count often lies exactly on a tree's threshold, where the last bit decides.
    scaler = pipeline[:-1].fit(features)[-1]
    scaler.mean_, scaler.scale_ = scaler.mean_.astype(np.float32), scaler.scale_.astype(np.float32)
    _fit_bounded(estimator, pipeline[:-1].transform(features), classes, 5 * STEPS_PER_SAMPLE)
    return pipeline


def _fit_bounded(estimator: Any, features: Array, classes: Array, steps_per_sample: int = STEPS_PER_SAMPLE) -> Any:
    if isinstance(estimator, SVC):
        estimator.set_params(max_iter=steps_per_sample * len(classes), cache_size=500)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return estimator.fit(features, classes.astype(np.int64))


def _folds(samples: Samples) -> Iterator[tuple[Array, Array]]:
    """By scene. With too few scenes, each fold is a stretch of time, because neighbouring frames are nearly alike."""
    scenes = min(len(np.unique(samples.scenes[samples.classes == wanted])) for wanted in (PERSON, NOBODY))
    if scenes >= FOLDS:
        return StratifiedGroupKFold(FOLDS).split(samples.features, samples.classes, samples.scenes)
    return StratifiedKFold(FOLDS).split(samples.features, samples.classes)


def _cross_validate(estimators: list[Any], samples: Samples, name: str) -> Array:
    """Each estimator's verdict on each sample. SVMs that differ only in C share their kernel matrix."""
    verdicts = np.zeros((len(estimators), len(samples.classes)), bool)
    for train, test in counted(_folds(samples), f"Cross-validating {name}", FOLDS):
        scaled = make_pipeline(*_preparation()).fit(samples.features[train]).transform(samples.features)
        kernels: dict[float | None, Array] = {}
        for row, estimator in zip(verdicts, map(clone, estimators), strict=True):
            inputs = scaled
            if isinstance(estimator, SVC):
                gamma = None if isinstance(estimator.gamma, str) else estimator.gamma
                if gamma not in kernels:
                    shape = {"gamma": gamma, "degree": estimator.degree, "coef0": estimator.coef0}
                    kernels[gamma] = pairwise_kernels(
                        scaled, scaled[train], estimator.kernel, filter_params=True, **shape
                    )
                inputs = kernels[gamma]
                estimator.set_params(kernel="precomputed")
            row[test] = _fit_bounded(estimator, inputs[train], samples.classes[train]).predict(inputs[test])
    return verdicts
