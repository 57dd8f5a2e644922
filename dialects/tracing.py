"""Writing a model as a Python function of tensors."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from numpy.typing import DTypeLike
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block
from xdsl.rewriter import InsertPoint

from tenon.dialects.builder import TensorBuilder
from tenon.dialects.dims import Dim, symbol
from tenon.dialects.functions import make_function
from tenon.dialects.requirements import record_requirements
from tenon.dialects.tensor import Tensor
from tenon.dialects.types import tensor_type


def trace(
    function: Callable[..., Mapping[str, Tensor]],
    inputs: Mapping[str, tuple[DTypeLike, Sequence[Dim | str]]],
) -> ModuleOp:
    """The module that computes `function`, which takes the inputs in order and names its outputs.

    `inputs` gives each input's element type and dims, as in `{"x": ("float32", ["batch", 3])}`.
    """
    block = Block(
        arg_types=[
            tensor_type(np.dtype(dtype), [symbol(d) if isinstance(d, str) else d for d in dims])
            for dtype, dims in inputs.values()
        ]
    )
    builder = TensorBuilder(InsertPoint.at_end(block))
    outputs = function(*(builder[argument] for argument in block.args))
    named = [(name, tensor.value) for name, tensor in outputs.items()]
    traced = make_function(block, list(inputs), named)
    if builder.assumed:
        record_requirements(traced, builder.assumed)
    return ModuleOp([traced])
