"""What a model may ask for. Each limit is far above any real model."""

import math

from xdsl.dialects.builtin import ModuleOp, TensorType
from xdsl.ir import Attribute, SSAValue

from tenon.dialects.errors import UnsupportedError
from tenon.dialects.locations import describe

MAX_REGION_DEPTH = 48
"""Parsing, cloning and printing recurse through regions, and must fit Python's stack."""
MAX_RANK = 64
"""NumPy's own limit."""
MAX_ELEMENTS = 2**37
"""In one tensor: 512 GiB of f32."""
MAX_SPLAT_ELEMENTS = 2**24
"""xDSL stores every element of a `dense<...>` attribute, even if the text states only one."""
MAX_ALIAS_GROWTH = 2**20
"""The characters that an alias in MLIR text may stand for, beyond the length of the file."""
MAX_INTEGER_BITS = 2**16


def check_tensor_sizes(module: ModuleOp) -> None:
    checked: set[int] = set()
    for op in module.walk():
        arguments = (arg for region in op.regions for block in region.blocks for arg in block.args)
        values: tuple[SSAValue, ...] = (*arguments, *op.results)
        for value in values:
            if id(value.type) not in checked and (problem := _problem(value.type)):
                raise UnsupportedError(f"{describe(op)} has a tensor {problem}")
            checked.add(id(value.type))


def _problem(type: Attribute) -> str | None:
    shape = type.get_shape() if isinstance(type, TensorType) else ()
    if len(shape) > MAX_RANK:
        return f"of rank {len(shape)}, and the limit is {MAX_RANK}"
    fixed = [size for size in shape if size > 0]
    if math.prod(fixed) > MAX_ELEMENTS:
        sizes = " x ".join(map(str, fixed))
        return f"that is too large: {sizes} elements, and the limit is {MAX_ELEMENTS:,}"
    return None
