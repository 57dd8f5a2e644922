"""The layers of `dialects/trt/` that work on elements, move them, or combine them."""

from typing import Any

import numpy as np

from tenon.dialects.dtypes import I64
from tenon.dialects.tenon.constants import constant_of
from tenon.dialects.trt import arithmetic, indexing, movement, pointwise
from tenon.dialects.types import rank_of
from tenon.lowering.network import EMITTERS, NetworkEmitter, axes_mask
from tenon.lowering.tensorrt_api import add_normalization, data_type


@EMITTERS.on(pointwise.ElementwiseLayer)
def elementwise(op: pointwise.ElementwiseLayer, net: NetworkEmitter) -> Any:
    operation = getattr(net.trt.ElementWiseOperation, op.operation)
    return net.network.add_elementwise(net[op.lhs], net[op.rhs], operation)


@EMITTERS.on(pointwise.UnaryLayer)
def unary(op: pointwise.UnaryLayer, net: NetworkEmitter) -> Any:
    return net.network.add_unary(net[op.data], getattr(net.trt.UnaryOperation, op.operation))


@EMITTERS.on(pointwise.ActivationLayer)
def activation(op: pointwise.ActivationLayer, net: NetworkEmitter) -> Any:
    return net.network.add_activation(net[op.data], getattr(net.trt.ActivationType, op.operation))


@EMITTERS.on(pointwise.SelectLayer)
def select(op: pointwise.SelectLayer, net: NetworkEmitter) -> Any:
    return net.network.add_select(net[op.condition], net[op.on_true], net[op.on_false])


@EMITTERS.on(pointwise.CastLayer)
def cast(op: pointwise.CastLayer, net: NetworkEmitter) -> Any:
    return net.network.add_cast(net[op.data], data_type(op.dtype))


@EMITTERS.on(movement.ShapeLayer)
def shape(op: movement.ShapeLayer, net: NetworkEmitter) -> Any:
    return net.network.add_shape(net[op.data])


@EMITTERS.on(movement.IdentityLayer)
def identity(op: movement.IdentityLayer, net: NetworkEmitter) -> Any:
    return net.network.add_identity(net[op.data])


@EMITTERS.on(movement.ShuffleLayer)
def shuffle(op: movement.ShuffleLayer, net: NetworkEmitter) -> Any:
    layer = net.network.add_shuffle(net[op.data])
    layer.zero_is_placeholder = op.zero_is_placeholder
    if op.first_transpose:
        layer.first_transpose = op.first_transpose
    if op.target is not None:
        if (target := constant_of(op.target)) is not None:
            layer.reshape_dims = target.tolist()
        else:
            layer.set_input(1, net[op.target])
    if op.second_transpose:
        layer.second_transpose = op.second_transpose
    return layer


@EMITTERS.on(movement.SliceLayer)
def slice_(op: movement.SliceLayer, net: NetworkEmitter) -> Any:
    known = [constant_of(vector) for vector in op.operands[1:]]
    settings = ([1] * rank_of(op.data) if vector is None else vector.tolist() for vector in known)
    layer = net.network.add_slice(net[op.data], *settings)
    for position, vector in enumerate(known, 1):
        if vector is None:
            layer.set_input(position, net[op.operands[position]])
    return layer


@EMITTERS.on(movement.ConcatenationLayer)
def concatenation(op: movement.ConcatenationLayer, net: NetworkEmitter) -> Any:
    layer = net.network.add_concatenation([net[part] for part in op.parts])
    layer.axis = op.axis
    return layer


@EMITTERS.on(movement.FillLayer)
def fill(op: movement.FillLayer, net: NetworkEmitter) -> Any:
    layer = net.network.add_fill([1], net.trt.FillOperation.LINSPACE, data_type(I64))
    layer.set_input(0, net[op.length])
    layer.set_input(1, net.add_constant(np.array(0, I64)).get_output(0))
    layer.set_input(2, net.add_constant(np.array([1], I64)).get_output(0))
    return layer


@EMITTERS.on(indexing.GatherLayer)
def gather(op: indexing.GatherLayer, net: NetworkEmitter) -> Any:
    mode = getattr(net.trt.GatherMode, op.mode)
    layer = net.network.add_gather_v2(net[op.data], net[op.indices], mode)
    if op.mode != "ND":
        layer.axis = op.axis
    return layer


@EMITTERS.on(indexing.ScatterLayer)
def scatter(op: indexing.ScatterLayer, net: NetworkEmitter) -> Any:
    mode = getattr(net.trt.ScatterMode, op.mode)
    layer = net.network.add_scatter(net[op.data], net[op.indices], net[op.updates], mode)
    if op.mode != "ND":
        layer.axis = op.axis
    return layer


@EMITTERS.on(arithmetic.ReduceLayer)
def reduce(op: arithmetic.ReduceLayer, net: NetworkEmitter) -> Any:
    operation = getattr(net.trt.ReduceOperation, "AVG" if op.kind == "mean" else op.kind.upper())
    return net.network.add_reduce(net[op.data], operation, axes_mask(op.axes), op.keepdims)


@EMITTERS.on(arithmetic.CumulativeLayer)
def cumulative(op: arithmetic.CumulativeLayer, net: NetworkEmitter) -> Any:
    axis = net.add_constant(np.array(op.axis, I64)).get_output(0)
    operation = net.trt.CumulativeOperation.SUM
    return net.network.add_cumulative(net[op.data], axis, operation, op.exclusive, op.reverse)


@EMITTERS.on(arithmetic.MatrixMultiplyLayer)
def matrix_multiply(op: arithmetic.MatrixMultiplyLayer, net: NetworkEmitter) -> Any:
    reading = {False: net.trt.MatrixOperation.NONE, True: net.trt.MatrixOperation.TRANSPOSE}
    return net.network.add_matrix_multiply(
        net[op.lhs], reading[op.transpose_lhs], net[op.rhs], reading[op.transpose_rhs]
    )


@EMITTERS.on(arithmetic.SoftmaxLayer)
def softmax(op: arithmetic.SoftmaxLayer, net: NetworkEmitter) -> Any:
    layer = net.network.add_softmax(net[op.data])
    layer.axes = axes_mask([op.axis])
    return layer


@EMITTERS.on(arithmetic.NormalizationLayer)
def normalization(op: arithmetic.NormalizationLayer, net: NetworkEmitter) -> Any:
    tensors = net[op.data], net[op.scale], net[op.bias]
    layer = add_normalization(net.network, *tensors, axes_mask(op.axes))
    layer.epsilon = op.epsilon
    return layer
