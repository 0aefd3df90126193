"""Rewrites the network in memory, so that it runs in a fraction of its time."""

import copy
from collections.abc import Sequence
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

#: Convolutions on feature maps of these sides get 8-bit weights, which moves a landmark by half a
#: pixel of the 256. On larger or smaller maps the error is several times that.
_EIGHT_BIT_SIDES = (8, 16)
#: The side of the last feature map that may be narrow. The layers after it need the whole square.
_LAST_NARROW_SIDE = 16


def slim(weights: bytes, outputs: Sequence[int], width: int) -> bytes:
    """The TensorFlow Lite model with only the layers that the tensors `outputs` need.

    It takes the middle `width` columns of its square input, a multiple of 32.
    """
    model = schema.ModelT.InitFromPackedBuf(weights, 0)
    graph = model.subgraphs[0]
    _widen_constants(model)
    for layer in _layers(model, schema.BuiltinOperator.CONV_2D):
        features, kernel = (graph.tensors[each] for each in layer.inputs[:2])
        if features.shape[1] in _EIGHT_BIT_SIDES:
            _to_eight_bits(kernel, model.buffers[kernel.buffer])

    needed, kept = set(outputs), []
    for layer in reversed(graph.operators):
        if needed.intersection(layer.outputs):
            needed.update(layer.inputs)
            kept.append(layer)
    graph.operators, graph.outputs = kept[::-1], list(outputs)
    _narrow(model, width)
    builder = flatbuffers.Builder(2 * len(weights))
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def _layers(model: Any, code: int) -> list[Any]:
    layers = model.subgraphs[0].operators
    return [each for each in layers if model.operatorCodes[each.opcodeIndex].builtinCode == code]


def _narrow(model: Any, width: int) -> None:
    """Convolutions take any width, so the columns left out need only be put back as zeros, by a
    layer that pads anyway. On 128 columns, that moves a landmark by under two pixels."""
    graph = model.subgraphs[0]
    _, side, _, colors = graph.tensors[graph.inputs[0]].shape
    graph.tensors[graph.inputs[0]].shape = np.array([1, side, width, colors], np.int32)
    (layer,) = (
        each
        for each in _layers(model, schema.BuiltinOperator.PAD)
        if graph.tensors[each.inputs[0]].shape[1] == _LAST_NARROW_SIDE
    )
    tensor = copy.copy(graph.tensors[layer.inputs[1]])  # other layers share the original
    amounts = model.buffers[tensor.buffer].data.view(np.int32).reshape(4, 2).copy()
    amounts[2] += (side - width) // 2 * _LAST_NARROW_SIDE // side
    model.buffers.append(schema.BufferT())
    model.buffers[-1].data, tensor.buffer = amounts.ravel().view(np.uint8), len(model.buffers) - 1
    graph.tensors.append(tensor)
    layer.inputs = [layer.inputs[0], len(graph.tensors) - 1]


def _widen_constants(model: Any) -> None:
    """Store 16-bit constants as 32-bit ones: the runtime takes no others beside 8-bit weights."""
    graph = model.subgraphs[0]
    widening = _layers(model, schema.BuiltinOperator.DEQUANTIZE)
    sources = {layer.outputs[0]: layer.inputs[0] for layer in widening}
    for index in set(sources.values()):
        tensor = graph.tensors[index]
        buffer = model.buffers[tensor.buffer]
        buffer.data = buffer.data.view(np.float16).astype(np.float32).view(np.uint8)
        tensor.type = schema.TensorType.FLOAT32
    for layer in graph.operators:
        layer.inputs = [sources.get(each, each) for each in layer.inputs]


def _to_eight_bits(kernel: Any, buffer: Any) -> None:
    filters = buffer.data.view(np.float32).reshape(kernel.shape[0], -1)
    scales = np.abs(filters).max(axis=1) / 127 + 1e-12
    buffer.data = np.rint(filters / scales[:, None]).astype(np.int8).ravel().view(np.uint8)
    kernel.type = schema.TensorType.INT8
    kernel.quantization = schema.QuantizationParametersT()
    kernel.quantization.scale = scales
    kernel.quantization.zeroPoint = np.zeros(len(scales), np.int64)
