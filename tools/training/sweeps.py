"""The papers' classifiers, each with the parameters among which cross-validation chooses."""

from __future__ import annotations

from typing import Any

import numpy as np
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from depthwatch.pipeline.frames import Job

MAX_LEAVES = 150  # a tree; more would outgrow a small board's cache
DEGREES = {"quadratic-svm": 2, "cubic-svm": 3, "poly-svm": 4}
# Volkhardt names the kinds of parameter and their number, 34, but not their values.
VOLKHARDT = {
    "knn": (1, 3, 5, 9, 15, 25, 51),
    "forest": (10, 25, 50, 100, 250, 500),
    "poly-svm": (0.03, 0.3, 10, 1000),
    "cubic-svm": (0.3, 10),
    "quadratic-svm": (0.3, 10),
    "linear-svm": (0.01, 1, 100),
    "rbf-svm": (1, 10, 1000),
    "sigmoid-svm": (0.03, 1),
    "adaboost": (10, 25, 50, 100, 200),
}


def sweep(job: Job, classifier: str, seed: int) -> list[Any]:
    """The simplest comes first, and wins a tie."""
    if job == "people" and classifier == "linear-svm":
        return [SVC(kernel="linear", C=c) for c in np.logspace(-5, 5, 20)]
    if job == "people" and classifier == "rbf-svm":
        return [SVC(kernel="rbf", C=c, gamma=gamma) for c in np.logspace(-2, 7, 10) for gamma in np.logspace(-6, 1, 10)]
    values = (250,) if (job, classifier) == ("people", "forest") else VOLKHARDT[classifier]
    return [_estimator(classifier, value, seed) for value in values]


def parameters_of(estimator: Any) -> str:
    if isinstance(estimator, SVC):
        return f"C {float(f'{estimator.C:.2g}'):g}" + (
            "" if isinstance(estimator.gamma, str) else f", gamma {estimator.gamma:.2g}"
        )
    if isinstance(estimator, KNeighborsClassifier):
        return f"k {estimator.n_neighbors}"
    return f"{estimator.n_estimators} {'stumps' if isinstance(estimator, AdaBoostClassifier) else 'trees'}"


def _estimator(classifier: str, value: float, seed: int) -> Any:
    if classifier == "knn":
        return KNeighborsClassifier(value)
    if classifier == "forest":
        return RandomForestClassifier(value, max_leaf_nodes=MAX_LEAVES, random_state=seed)
    if classifier == "adaboost":
        return AdaBoostClassifier(n_estimators=value, random_state=seed)
    if classifier in DEGREES:
        return SVC(kernel="poly", degree=DEGREES[classifier], coef0=1, gamma="auto", C=value)
    return SVC(kernel=classifier.removesuffix("-svm"), gamma="auto", C=value)
