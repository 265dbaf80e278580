"""Writes a gate and a judge as one ONNX graph. A candidate that the gate stops gets zeros, at no further cost."""

from __future__ import annotations

from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from torch import nn
from torch.nn.utils import fuse_conv_bn_eval, fuse_linear_bn_eval

from depthwatch.pipeline.frames import Array
from depthwatch.pipeline.patches import NUMBERS
from depthwatch.tools.training.networks import OFFSET_UNIT_M, SCALE, Gate, Judge, half_shape, spans

OPSET, IR_VERSION = 17, 8


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def add(self, operator: str, *inputs: str | Array | list[int], **attributes: Any) -> str:
        names = []
        for value in inputs:
            if not isinstance(value, str):
                self.constants.append(numpy_helper.from_array(np.asarray(value), f"constant{len(self.constants)}"))
            names.append(value if isinstance(value, str) else self.constants[-1].name)
        self.nodes.append(helper.make_node(operator, names, [f"step{len(self.nodes)}"], **attributes))
        return self.nodes[-1].output[0]

    def columns(self, rows: str, start: int, end: int) -> str:
        return self.add("Slice", rows, [start], [end], [1])

    def floats(self, integers: str) -> str:
        return self.add("Cast", integers, to=TensorProto.FLOAT)

    def layers(self, value: str, layers: nn.Sequential, scale: Any) -> str:
        """Normalisation, and the `scale` of the input, are folded into the weights."""
        for layer, following in zip(layers, [*layers[1:], None], strict=True):
            if isinstance(layer, nn.ReLU):
                value = self.add("Relu", value)
            elif isinstance(layer, nn.Conv2d | nn.Linear):
                convolves = isinstance(layer, nn.Conv2d)
                fused = (
                    (fuse_conv_bn_eval if convolves else fuse_linear_bn_eval)(layer, following) if following else layer
                )
                weights, bias = (
                    np.asarray(fused.weight.detach().numpy() * scale, np.float32),
                    fused.bias.detach().numpy(),
                )
                shape = {"strides": layer.stride, "pads": [1] * 4} if convolves else {"transB": 1}
                value, scale = self.add("Conv" if convolves else "Gemm", value, weights, bias, **shape), 1
        return value


def net_graph(gate: Gate, gate_level: float, judge: Judge, feature_width: int) -> onnx.ModelProto:
    graph = _Graph()
    glance = graph.add("Concat", *(graph.columns("features", *span) for span in gate.spans), axis=1)
    logits = graph.layers(graph.floats(glance), gate.dense, SCALE)
    passes = graph.add("Reshape", graph.add("Greater", logits, np.array(gate_level, np.float32)), [-1])
    indices = graph.add("Reshape", graph.add("NonZero", passes), [-1])
    passed = graph.add("Gather", "features", indices)

    parts = [graph.floats(graph.columns(passed, 0, NUMBERS))]
    for picture, span, branch in zip(judge.pictures, spans(judge.pictures), judge.branches, strict=True):
        image = graph.add("Reshape", graph.floats(graph.columns(passed, *span)), [-1, *half_shape(picture)])
        parts.append(graph.add("Flatten", graph.layers(image, branch, SCALE)))
    scale = np.where(np.arange(judge.dense[0].in_features) < NUMBERS, SCALE, 1)
    answers = graph.layers(graph.add("Concat", *parts, axis=1), judge.dense, scale)
    scores = graph.add("Sigmoid", graph.columns(answers, 0, 1))
    offsets = graph.add("Mul", graph.columns(answers, 1, 4), np.array(OFFSET_UNIT_M, np.float32))

    zeros = graph.add("Mul", logits, np.zeros(4, np.float32))
    graph.add("ScatterND", zeros, graph.add("Unsqueeze", indices, [1]), graph.add("Concat", scores, offsets, axis=1))
    graph.nodes[-1].output[0] = "answers"
    inputs = [helper.make_tensor_value_info("features", TensorProto.INT8, ["candidates", feature_width])]
    outputs = [helper.make_tensor_value_info("answers", TensorProto.FLOAT, ["candidates", 4])]
    whole = helper.make_graph(graph.nodes, "net", inputs, outputs, graph.constants)
    return helper.make_model(whole, opset_imports=[helper.make_opsetid("", OPSET)], ir_version=IR_VERSION)
