"""Convolutions of `[batch, channels, *spatial]` data, with any number of spatial axes."""

from xdsl.ir import SSAValue
from xdsl.irdl import operand_def, opt_operand_def, result_def

from tenon.dialects.base import tensor_op
from tenon.dialects.checks import Check
from tenon.dialects.dims import Dim, Shape, mod
from tenon.dialects.dtypes import NUMBERS, Array
from tenon.dialects.properties import int_prop
from tenon.dialects.spatial import numerics
from tenon.dialects.spatial.window import SlidingOp
from tenon.dialects.tenon.constants import sizes_operand
from tenon.dialects.types import Spec, dims_of, rank_of


class FilteringOp(SlidingOp):
    """The kernel is `[outputs, inputs / groups, *taps]`. A transposed op maps outputs to inputs."""

    groups = int_prop(1)
    result = result_def()

    def filtered(
        self,
        check: Check,
        operands: tuple[SSAValue, SSAValue, SSAValue | None],
        sizes: Shape,
        transposed: bool = False,
    ) -> Spec:
        """The result's type, given the data, the kernel, the bias and its own spatial sizes."""
        data, kernel, bias = operands
        check.that(self.groups > 0, "needs at least one group")
        outputs, inputs = dims_of(kernel)[0], dims_of(kernel)[1] * self.groups
        check.equal(mod(outputs, self.groups), 0, "the groups must divide the kernel's first axis")
        taken, given = (outputs, inputs) if transposed else (inputs, outputs)
        check.equal(
            dims_of(data)[1], taken, "the data must have the channels that the kernel takes"
        )
        if bias is not None:
            _check_bias(check, bias, given)
        dtype = check.dtype([operand for operand in operands if operand is not None], NUMBERS)
        return Spec(dtype, (dims_of(data)[0], given, *sizes))


def _check_bias(check: Check, bias: SSAValue, channels: Dim) -> None:
    reason = "the bias must be a vector with an entry for each channel of the result"
    check.that(rank_of(bias) == 1, reason)
    check.equal(dims_of(bias)[0], channels, reason)


class AnyConvOp(FilteringOp):
    data = operand_def()
    kernel = operand_def()
    bias = opt_operand_def()

    def shape_rule(self, check: Check) -> Spec:
        counts = self.window_counts(check, dims_of(self.kernel)[2:], dims_of(self.data)[2:])
        return self.filtered(check, (self.data, self.kernel, self.bias), counts)

    def evaluate(self, data: Array, kernel: Array, bias: Array | None = None) -> Array:
        return numerics.conv(data, kernel, bias, self.window(kernel.shape[2:]), self.groups)


@tensor_op
class ConvOp(AnyConvOp):
    """Correlates the zero-padded data with the kernel, and adds the bias."""

    name = "tenon.conv"


@tensor_op
class ConvTransposeOp(FilteringOp):
    """The transpose of the `conv` that has this kernel and reads these `sizes`, plus the bias.

    The sizes are an operand since, with a stride, several of them give the same number of windows.
    """

    name = "tenon.conv_transpose"

    data = operand_def()
    kernel = operand_def()
    sizes = operand_def()
    bias = opt_operand_def()

    def shape_rule(self, check: Check) -> Spec:
        sizes = sizes_operand(check, self.sizes)
        self.require_counts(check, dims_of(self.kernel)[2:], sizes, dims_of(self.data)[2:])
        return self.filtered(check, (self.data, self.kernel, self.bias), sizes, transposed=True)

    def evaluate(
        self, data: Array, kernel: Array, sizes: Array, bias: Array | None = None
    ) -> Array:
        window = self.window(kernel.shape[2:])
        return numerics.conv_transpose(data, kernel, bias, window, self.groups, sizes.tolist())
