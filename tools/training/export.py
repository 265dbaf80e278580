"""Turns a scikit-learn pipeline into a graph whose only output is a score from 0 to 1."""

from __future__ import annotations

import warnings

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from scipy.special import expit
from skl2onnx import to_onnx
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC

from depthwatch.models.runtime import open_session
from depthwatch.pipeline.frames import Array

TOLERANCE = 0.002
OPSETS = {"": 17, "ai.onnx.ml": 1}


def scores_of(pipeline: Pipeline, features: Array) -> Array:
    """The share of votes for a person, or the logistic function of an SVM's margin."""
    if isinstance(pipeline[-1], SVC):
        return expit(pipeline.decision_function(features))
    return pipeline.predict_proba(features)[:, 1]


def survives_export(pipeline: Pipeline, features: Array) -> bool:
    """An SVM with a huge C sums huge terms that nearly cancel, which the graph's float32 cannot."""
    if not isinstance(pipeline[-1], SVC):
        return True
    session, some = open_session(export(pipeline).SerializeToString()), features[:: len(features) // 100 + 1]
    (scores,) = session.run(None, {session.get_inputs()[0].name: some})
    return bool(np.abs(scores[:, 0] - scores_of(pipeline, some)).max() < TOLERANCE / 2)


def export(pipeline: Pipeline) -> onnx.ModelProto:
    estimator, example = pipeline[-1], np.zeros((1, pipeline.n_features_in_), np.float32)
    options = {"zipmap": False} | ({"optim": "cdist"} if isinstance(estimator, KNeighborsClassifier) else {})
    by_step = {id(estimator): options, id(pipeline[-2]): {"div": "div"}}
    with warnings.catch_warnings(action="ignore", category=FutureWarning):  # see the limit in setup.cfg
        model = to_onnx(pipeline, example, "classifier", options=by_step, target_opset=OPSETS)
    graph, is_margin = model.graph, isinstance(estimator, SVC)
    graph.initializer.append(numpy_helper.from_array(np.array([0 if is_margin else 1], np.int64), "person"))
    graph.node.append(helper.make_node("Gather", [graph.output[1].name, "person"], ["answer"], axis=1))
    graph.node.append(helper.make_node("Sigmoid" if is_margin else "Identity", ["answer"], ["score"]))
    opsets = {entry.domain: entry.version for entry in model.opset_import} | OPSETS
    del graph.output[:], model.opset_import[:]
    graph.output.append(helper.make_tensor_value_info("score", TensorProto.FLOAT, ["candidates", 1]))
    model.opset_import.extend(helper.make_opsetid(*entry) for entry in sorted(opsets.items()))
    return model
