import numpy as np
from scipy import special

from support.cases import booleans, case, fixed, floats, integers
from tenon.dialects.tenon import binary, unary
from tenon.dialects.tenon import trigonometry as trig


def unary_case(op, reference, low=-2.0, high=2.0, **options):
    data = floats("n", 3, low=low, high=high)
    case(op.name.removeprefix("tenon."), lambda x: x.apply(op), reference, data, **options)


for op in (unary.NegOp, unary.AbsOp, unary.ExpOp, unary.TanhOp):
    unary_case(op, getattr(np, op.name.removeprefix("tenon.").replace("neg", "negative")))
for op in (trig.SinOp, trig.CosOp, trig.AtanOp, trig.SinhOp, trig.CoshOp, trig.AsinhOp):
    unary_case(op, getattr(np, op.name.removeprefix("tenon.")))
for op in (trig.TanOp, trig.AsinOp, trig.AcosOp, trig.AtanhOp):
    unary_case(op, getattr(np, op.name.removeprefix("tenon.")), low=-0.9, high=0.9)
for op in (unary.LogOp, unary.SqrtOp, trig.AcoshOp):
    unary_case(op, getattr(np, op.name.removeprefix("tenon.")), low=1.1, high=3.0)
unary_case(unary.ErfOp, special.erf)
unary_case(unary.SigmoidOp, special.expit)
unary_case(unary.SoftplusOp, lambda x: np.log1p(np.exp(x.astype(float))), low=-100, high=100)
unary_case(unary.ReluOp, lambda x: x * (x > 0))
unary_case(unary.GeluOp, lambda x: x * special.ndtr(x))

case(
    "gelu_tanh",
    lambda x: x.apply(unary.GeluOp, approximate=True),
    lambda x: x * special.expit(2 * np.sqrt(2 / np.pi) * (x + 0.044715 * x**3)),
    floats("n", 3),
)
case(
    "step_functions",
    lambda x: (
        x * sum(x.apply(op) for op in (unary.SignOp, unary.FloorOp, unary.CeilOp, unary.RoundOp))
    ),
    lambda x: x * (np.sign(x) + np.floor(x) + np.ceil(x) + np.round(x)),
    floats("n", 3),
)
case(
    "special_values",
    lambda x: [x.apply(op) for op in (unary.IsNanOp, unary.IsInfOp, unary.ReluOp, unary.RoundOp)],
    lambda x: [np.isnan(x), np.isinf(x), np.where(x < 0, 0, x), np.round(x)],
    fixed([np.nan, np.inf, -np.inf, 2.5, -0.5], "float32"),
)
case(
    "cast",
    lambda x: [x.cast(np.dtype(dtype)) for dtype in ("int32", "bool", "float16")],
    lambda x: [x.astype(dtype) for dtype in ("int32", "bool", "float16")],
    floats("n", 3),
    differentiable=False,
)

for op, reference in {
    binary.AddOp: np.add,
    binary.SubOp: np.subtract,
    binary.MulOp: np.multiply,
    binary.DivOp: np.divide,
    binary.PowOp: np.power,
    binary.MinOp: np.minimum,
    binary.MaxOp: np.maximum,
}.items():
    operands = floats("n", 1, 3, low=0.5), floats("m", 1, low=0.5)
    case(op.name.removeprefix("tenon."), lambda x, y, op=op: x.apply(op, y), reference, *operands)

case(
    "broadcast_decided_at_run_time",
    lambda x, y: x * y,
    np.multiply,
    floats("n", 2),
    floats("m", 2),
    sizes=[{"n": n, "m": m} for n, m in [(3, 3), (1, 1), (3, 1), (1, 3), (0, 1), (1, 0), (0, 0)]],
)
case(
    "float_mod",
    lambda x, y: x.apply(binary.ModOp, y),
    np.mod,
    floats("n", 3),
    floats(3, low=0.5),
)
case(
    "integer_arithmetic",
    lambda x, y: [x / y, x / -y, x.apply(binary.ModOp, y), x.apply(unary.ReluOp)],
    lambda x, y: [np.sign(x) * (abs(x) // y), -np.sign(x) * (abs(x) // y), x % y, x * (x > 0)],
    integers("n", 3, low=-(2**60), high=2**60),
    integers(3, low=1),
)
case(
    "comparisons",
    lambda x, y: [x < y, x <= y, x > y, x >= y, x.equals(y)],
    lambda x, y: [x < y, x <= y, x > y, x >= y, x == y],
    integers("n", 3, low=0, high=3),
    integers(3, low=0, high=3),
)
case(
    "logic",
    lambda x, y: [x & y, x | y, ~x, x.equals(y)],
    lambda x, y: [x & y, x | y, ~x, x == y],
    booleans("n", 3),
    booleans(3),
)
case(
    "select",
    lambda c, x, y: c.where(x, y),
    np.where,
    booleans("n", 1, 1),
    floats("m", 1),
    floats(2),
)
