"""Functions of each element."""

from xdsl.ir import Operation

from tenon.dialects.dtypes import FLOATS, extremes
from tenon.dialects.tenon import binary, unary
from tenon.dialects.tenon import trigonometry as trig
from tenon.dialects.tensor import Tensor
from tenon.formats.onnx_export.graph import Value
from tenon.formats.onnx_export.writer import EXPORTERS, GraphWriter, Source

_SAME_MEANING: dict[type[Operation], str] = {
    **{
        op: op.__name__.removesuffix("Op")
        for op in (
            *(unary.NegOp, unary.AbsOp, unary.SignOp, unary.ExpOp, unary.LogOp, unary.SqrtOp),
            *(unary.ErfOp, unary.FloorOp, unary.CeilOp, unary.RoundOp, unary.TanhOp),
            *(unary.SigmoidOp, unary.SoftplusOp, unary.IsInfOp, unary.NotOp),
            *(trig.SinOp, trig.CosOp, trig.TanOp, trig.AsinOp, trig.AcosOp, trig.AtanOp),
            *(trig.SinhOp, trig.CoshOp, trig.AsinhOp, trig.AcoshOp, trig.AtanhOp),
            *(binary.AddOp, binary.SubOp, binary.MulOp, binary.DivOp, binary.PowOp),
            *(binary.MinOp, binary.MaxOp, binary.AndOp, binary.OrOp),
            *(binary.EqualOp, binary.LessOp),
        )
    },
    unary.IsNanOp: "IsNaN",
    binary.SelectOp: "Where",
}


@EXPORTERS.on(*_SAME_MEANING)
def export_as_is(op: Operation, graph: GraphWriter, *operands: Tensor) -> Value:
    return graph.node(_SAME_MEANING[type(op)], *operands)


@EXPORTERS.on(unary.ReluOp)
def export_relu(op: unary.ReluOp, graph: GraphWriter, data: Tensor) -> Source:
    if data.dtype in FLOATS:
        return graph.node("Relu", data)
    return data if extremes(data.dtype)[0] == 0 else data.maximum(0)


@EXPORTERS.on(unary.GeluOp)
def export_gelu(op: unary.GeluOp, graph: GraphWriter, data: Tensor) -> Value:
    return graph.node("Gelu", data, approximate="tanh" if op.approximate else None)


@EXPORTERS.on(unary.CastOp)
def export_cast(op: unary.CastOp, graph: GraphWriter, data: Tensor) -> Value:
    return graph.cast(data, op.dtype)


@EXPORTERS.on(binary.ModOp)
def export_mod(op: binary.ModOp, graph: GraphWriter, lhs: Tensor, rhs: Tensor) -> Value:
    if lhs.dtype not in FLOATS:
        return graph.node("Mod", lhs, rhs)
    # For floats, ONNX has only the remainder with the sign of `lhs`.
    remainder = graph.node("Mod", lhs, rhs, fmod=1)
    agreement = graph.node("Mul", remainder, rhs.apply(unary.SignOp))
    differs = graph.node("Less", agreement, graph.builder.scalar(0, lhs.dtype))
    return graph.node("Where", differs, graph.node("Add", remainder, rhs), remainder)
