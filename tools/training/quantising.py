"""Turns a net's convolutions to 8 bits, which makes them three times as fast.

onnxruntime's own tool gives a layer one range and rounds each weight alone, which moves logits three times as far.
Here each channel has its own range, and the error of a rounded weight is made up by those still to be rounded.
"""

from __future__ import annotations

import numpy as np
import onnx
from numpy.lib.stride_tricks import sliding_window_view
from onnx import helper, numpy_helper

from depthwatch.models.runtime import open_session
from depthwatch.pipeline.frames import Array

EXAMPLES = 1000
MAX_WEIGHT = 63  # with all 8 bits, AVX2's sums of two products would overflow
HEADROOM, DAMPING = 1.1, 0.003


def quantised(model: onnx.ModelProto, features: Array) -> onnx.ModelProto:
    """`features` are examples. Each run of Conv and Relu starts from whole numbers, as `net_graph` writes it."""
    result = onnx.ModelProto.FromString(model.SerializeToString())
    graph, nodes = result.graph, list(model.graph.node)
    constants = {it.name: numpy_helper.to_array(it) for it in graph.initializer}

    def add(operator: str, output: str, *inputs: str | Array | np.generic, **attributes: object) -> str:
        names = [value if isinstance(value, str) else f"{output} {index}" for index, value in enumerate(inputs)]
        constants.update(
            {name: np.asarray(it) for name, it in zip(names, inputs, strict=True) if not isinstance(it, str)}
        )
        graph.node.append(helper.make_node(operator, names, [output], **attributes))  # type: ignore[arg-type]
        return output

    del graph.node[:]
    while nodes:
        if nodes[0].op_type != "Conv":
            graph.node.append(nodes.pop(0))
            continue
        exact = coarse = _values(model, nodes[0].input[0], features)
        one, zero, ranges = np.float32(1), np.uint8(128), np.ones(exact.shape[1])
        value = add("QuantizeLinear", f"{nodes[0].input[0]} bytes", nodes[0].input[0], one, zero)
        while nodes[0].op_type == "Conv":
            conv, relu = nodes.pop(0), nodes.pop(0)
            shape = {it.name: list(it.ints) for it in conv.attribute}
            layer = _Layer(constants[conv.input[1]], constants[conv.input[2]], shape["strides"][0])
            exact, coarse, ranges = layer.fit(exact, coarse, ranges)
            weights = layer.weights, layer.steps, np.zeros(len(layer.steps), np.int8)
            value = add(
                "QLinearConv", conv.output[0], value, one, zero, *weights, one, zero := np.uint8(0), layer.bias, **shape
            )
        add(
            "Mul",
            relu.output[0],
            add("Cast", f"{value} floats", value, to=onnx.TensorProto.FLOAT),
            ranges.astype(np.float32)[:, None, None],
        )
    used = {name for node in graph.node for name in node.input}
    del graph.initializer[:]
    graph.initializer.extend(numpy_helper.from_array(value, name) for name, value in constants.items() if name in used)
    return result


class _Layer:
    def __init__(self, weights: Array, bias: Array, stride: int) -> None:
        self.weights, self.bias, self.steps, self._stride = weights, bias, np.empty(0, np.float32), stride

    def fit(self, exact: Array, coarse: Array, ranges: Array) -> tuple[Array, Array, Array]:
        """From its inputs in floats and in bytes, and the worth of each channel's step, to the same of its outputs."""
        flat = self.weights.reshape(len(self.weights), -1)
        wanted, patches = self._patches(exact) @ flat.T + self.bias, self._patches(coarse)
        new_ranges = HEADROOM * np.maximum(wanted.max(axis=(0, 1, 2)), 1e-3) / 255
        flat = flat * np.repeat(ranges, 9) / new_ranges[:, None]
        least = np.abs(self.bias / new_ranges) / 2**24 + 1e-12  # so that the bias of a dead channel fits
        self.steps = (np.maximum(np.abs(flat).max(axis=1) / MAX_WEIGHT, least)).astype(np.float32)
        rounded = _rounded(flat / self.steps[:, None], patches.reshape(-1, flat.shape[1]))
        sums = patches @ rounded.T
        self.bias = np.rint(np.mean(wanted / new_ranges / self.steps - sums, axis=(0, 1, 2), dtype=float)).astype(
            np.int32
        )
        self.weights = rounded.astype(np.int8).reshape(self.weights.shape)
        outputs = np.maximum(wanted, 0), np.rint((sums + self.bias) * self.steps).clip(0, 255)
        return outputs[0].transpose(0, 3, 1, 2), outputs[1].transpose(0, 3, 1, 2), new_ranges

    def _patches(self, images: Array) -> Array:
        padded = np.pad(images.astype(np.float32), ((0, 0), (0, 0), (1, 1), (1, 1)))
        windows = sliding_window_view(padded, (3, 3), (2, 3))[:, :, :: self._stride, :: self._stride]
        return windows.transpose(0, 2, 3, 1, 4, 5).reshape(len(images), *windows.shape[2:4], -1)


def _rounded(weights: Array, inputs: Array) -> Array:
    """The method of optimal brain quantisation, in the order of the columns."""
    spread = np.cov(inputs.T)
    spread += DAMPING * np.mean(np.diag(spread)) * np.eye(len(spread))
    leaning, weights = np.linalg.cholesky(np.linalg.inv(spread)).T, weights.astype(float)
    for column, row in enumerate(leaning):
        error = weights[:, column] - np.rint(weights[:, column]).clip(-MAX_WEIGHT, MAX_WEIGHT)
        weights[:, column:] -= np.outer(error / row[column], row[column:])
    return np.rint(weights).astype(np.float32)


def _values(model: onnx.ModelProto, name: str, features: Array) -> Array:
    """Of one tensor, for those examples that get past the gate."""
    probe = onnx.ModelProto.FromString(model.SerializeToString())
    probe.graph.output.append(helper.make_empty_tensor_value_info(name))
    some = np.ascontiguousarray(features[:: -(-len(features) // (20 * EXAMPLES))])
    (values,) = open_session(probe.SerializeToString()).run([name], {"features": some})
    return values[:: -(-len(values) // EXAMPLES)]
