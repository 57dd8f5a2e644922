"""What another package needs to define an op of its own."""

from tenon.dialects.base import TensorOp, tensor_op
from tenon.dialects.checks import Check
from tenon.dialects.dtypes import FLOATS, INTEGERS, NUMBERS
from tenon.dialects.properties import bool_prop, choice_prop, float_prop, int_prop, ints_prop
from tenon.dialects.tensor import Tensor
from tenon.dialects.types import Spec, dims_of, dtype_of
from tenon.formats.onnx_export.writer import EXPORTERS
from tenon.formats.onnx_import.node import converts
from tenon.lowering.legalize import LOWERING
from tenon.transforms.backward import GRADIENTS, Step, inactive
from tenon.transforms.patterns import CANONICAL

__all__ = [
    "CANONICAL",
    "EXPORTERS",
    "FLOATS",
    "GRADIENTS",
    "INTEGERS",
    "LOWERING",
    "NUMBERS",
    "Check",
    "Spec",
    "Step",
    "Tensor",
    "TensorOp",
    "bool_prop",
    "choice_prop",
    "converts",
    "dims_of",
    "dtype_of",
    "float_prop",
    "inactive",
    "int_prop",
    "ints_prop",
    "tensor_op",
]
