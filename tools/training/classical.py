"""The papers' classifiers, trained with scikit-learn and exported with skl2onnx."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from skl2onnx import to_onnx
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from depthwatch.pipeline.frames import Array
from depthwatch.pipeline.method import Method
from depthwatch.tools.training.samples import NOBODY, PERSON, UNSURE, Samples, joined, require_both_classes

TREES = 250
MAX_LEAVES = 150  # a tree; more would outgrow a small board's cache
MAX_SVM_SAMPLES = 12_000  # its time to train and to answer both grow with this
MAX_OTHERS_PER_PERSON = 3


def train_forest(batches: Iterable[Samples], _method: Method, seed: int) -> onnx.ModelProto:
    features, classes = _table(batches, seed, 200_000)
    forest = RandomForestClassifier(TREES, max_leaf_nodes=MAX_LEAVES, random_state=seed)
    return _export(forest.fit(features, classes), features, is_probability=True)


def train_polynomial_svm(batches: Iterable[Samples], _method: Method, seed: int) -> onnx.ModelProto:
    features, classes = _table(batches, seed, MAX_SVM_SAMPLES)
    svm = make_pipeline(StandardScaler(), SVC(kernel="poly", degree=4, coef0=1, C=0.3, cache_size=1000))
    return _export(svm.fit(features, classes), features, is_probability=False)


def _table(batches: Iterable[Samples], seed: int, limit: int) -> tuple[Array, Array]:
    random, samples = np.random.default_rng(seed), joined(batch.where(batch.classes != UNSURE) for batch in batches)
    require_both_classes(samples)
    people, others = (np.flatnonzero(samples.classes == wanted) for wanted in (PERSON, NOBODY))
    others = random.permutation(others)[: MAX_OTHERS_PER_PERSON * len(people)]
    chosen = random.permutation(np.concatenate([people, others]))[:limit]
    return samples.features[chosen].astype(np.float32), samples.classes[chosen].astype(np.int64)


def _export(estimator: Any, features: Array, is_probability: bool) -> onnx.ModelProto:
    """The graph's only output is a score from 0 to 1. An SVM's margin of 0 becomes 0.5."""
    model = to_onnx(
        estimator, features[:1], "classifier", options={"zipmap": False}, target_opset={"": 17, "ai.onnx.ml": 1}
    )
    graph = model.graph
    graph.initializer.append(numpy_helper.from_array(np.array([1], np.int64), "person"))
    graph.node.append(helper.make_node("Gather", [graph.output[1].name, "person"], ["answer"], axis=1))
    graph.node.append(helper.make_node("Identity" if is_probability else "Sigmoid", ["answer"], ["score"]))
    del graph.output[:], model.opset_import[:]
    graph.output.append(helper.make_tensor_value_info("score", TensorProto.FLOAT, ["candidates", 1]))
    model.opset_import.extend([helper.make_opsetid("", 17), helper.make_opsetid("ai.onnx.ml", 1)])
    return model
