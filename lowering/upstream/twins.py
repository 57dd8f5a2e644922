"""The elementwise ops that mean the same in `tenon` as in arith and math."""

from xdsl.dialects import arith, math
from xdsl.ir import Operation

from tenon.dialects.base import TensorOp
from tenon.dialects.tenon import binary, trigonometry, unary

FLOAT_TWINS: dict[type[TensorOp], type[Operation]] = {
    binary.AddOp: arith.AddfOp,
    binary.SubOp: arith.SubfOp,
    binary.MulOp: arith.MulfOp,
    binary.DivOp: arith.DivfOp,
    binary.MinOp: arith.MinimumfOp,
    binary.MaxOp: arith.MaximumfOp,
    binary.PowOp: math.PowFOp,
    unary.NegOp: arith.NegfOp,
    unary.AbsOp: math.AbsFOp,
    unary.ExpOp: math.ExpOp,
    unary.LogOp: math.LogOp,
    unary.SqrtOp: math.SqrtOp,
    unary.ErfOp: math.ErfOp,
    unary.FloorOp: math.FloorOp,
    unary.CeilOp: math.CeilOp,
    unary.RoundOp: math.RoundEvenOp,
    unary.TanhOp: math.TanhOp,
    trigonometry.SinOp: math.SinOp,
    trigonometry.CosOp: math.CosOp,
    trigonometry.TanOp: math.TanOp,
    trigonometry.AsinOp: math.AsinOp,
    trigonometry.AcosOp: math.AcosOp,
    trigonometry.AtanOp: math.AtanOp,
    trigonometry.SinhOp: math.SinhOp,
    trigonometry.CoshOp: math.CoshOp,
    trigonometry.AsinhOp: math.AsinhOp,
    trigonometry.AcoshOp: math.AcoshOp,
    trigonometry.AtanhOp: math.AtanhOp,
}
INTEGER_TWINS: dict[type[TensorOp], type[Operation]] = {
    binary.AddOp: arith.AddiOp,
    binary.SubOp: arith.SubiOp,
    binary.MulOp: arith.MuliOp,
    binary.DivOp: arith.DivSIOp,
    binary.MinOp: arith.MinSIOp,
    binary.MaxOp: arith.MaxSIOp,
    binary.PowOp: math.IPowIOp,
    unary.AbsOp: math.AbsIOp,
}
BOOLEAN_TWINS: dict[type[TensorOp], type[Operation]] = {
    binary.AndOp: arith.AndIOp,
    binary.OrOp: arith.OrIOp,
}
TENON_TWINS = {
    upstream: ours
    for twins in (FLOAT_TWINS, INTEGER_TWINS, BOOLEAN_TWINS)
    for ours, upstream in twins.items()
}
