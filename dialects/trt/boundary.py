"""What stands between the engines and the host. None of these ops is a layer or a fallback."""

from xdsl.irdl import operand_def, result_def, traits_def

from tenon.dialects.base import TensorOp, tensor_op
from tenon.dialects.checks import Check, ShapeError
from tenon.dialects.dtypes import I32, Array, widened
from tenon.dialects.properties import dtype_prop, strings_prop
from tenon.dialects.tenon.constants import sizes_operand
from tenon.dialects.types import Spec, dims_of, dtype_of, spec_of

STATUS = Spec(I32, ())


class BoundaryOp(TensorOp):
    """The host runs it on an engine's input or output."""


@tensor_op
class ConvertOp(BoundaryOp):
    """Moves elements of a type that TensorRT lacks into the type that carries them, or back."""

    name = "trt.convert"

    data = operand_def()
    dtype = dtype_prop()
    result = result_def()

    def shape_rule(self, check: Check) -> Spec:
        return Spec(self.dtype, dims_of(self.data))

    def evaluate(self, data: Array) -> Array:
        return widened(data).astype(self.dtype)


@tensor_op
class ViewOp(BoundaryOp):
    """Reshapes from or to more axes than TensorRT takes."""

    name = "trt.view"

    data = operand_def()
    shape = operand_def()
    result = result_def()

    def shape_rule(self, check: Check) -> Spec:
        return Spec(dtype_of(self.data), sizes_operand(check, self.shape))

    def evaluate(self, data: Array, shape: Array) -> Array:
        return data.reshape(shape.tolist())


@tensor_op
class CheckOp(BoundaryOp):
    """Reads an engine's status. A number from 1 on picks one of `problems`, and raises it."""

    name = "trt.check"

    status = operand_def()
    problems = strings_prop()

    traits = traits_def()

    def shape_rule(self, check: Check) -> list[Spec]:
        check.that(spec_of(self.status) == STATUS, f"the status must be {STATUS}")
        return []

    def evaluate(self, status: Array) -> list[Array]:
        if 1 <= (code := int(status)) <= len(self.problems):
            raise ShapeError(*self.problems[code - 1].rsplit(": ", 1))
        return []
