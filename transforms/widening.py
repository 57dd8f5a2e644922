"""The same function in float64, as a reference."""

from xdsl.dialects.func import FuncOp
from xdsl.ir import SSAValue
from xdsl.rewriter import Rewriter

from tenon.dialects.base import TensorOp
from tenon.dialects.dtypes import BF16, F16, F32, F64
from tenon.dialects.tenon.constants import DataOp
from tenon.dialects.tensor_data import TensorData
from tenon.dialects.types import dims_of, dtype_of, tensor_type
from tenon.transforms.backward import is_differentiable

WIDENED = (F16, BF16, F32)


def widen_to_f64(function: FuncOp) -> None:
    """Gives each f16, bf16 and f32 tensor the type f64, the inputs and outputs too."""
    for block in function.walk_blocks():
        for argument in block.args:
            _widen(argument)
    for op in function.body.walk():
        if isinstance(op, DataOp) and op.data.dtype in WIDENED:
            op.properties.update(
                op.wrap_properties({"data": TensorData.of(op.data.array.astype(F64))})
            )
        elif isinstance(op, TensorOp) and op.plain_properties().get("dtype", F64) in WIDENED:
            op.properties.update(op.wrap_properties({"dtype": F64}))
        for result in op.results:
            _widen(result)
    function.update_function_type()


def _widen(value: SSAValue) -> None:
    if is_differentiable(value) and dtype_of(value) in WIDENED:
        Rewriter.replace_value_with_new_type(value, tensor_type(F64, dims_of(value)))
