"""Random numbers."""

from tenon.dialects.dtypes import F32
from tenon.dialects.errors import UnsupportedError
from tenon.dialects.tenon.random import UNSEEDED, RandomOp
from tenon.dialects.tensor import Tensor
from tenon.dialects.trt.random import RandomFillLayer
from tenon.lowering.legalize import LOWERING


@LOWERING.on(RandomOp)
def random(op: RandomOp, shape: Tensor) -> Tensor:
    if op.seed != UNSEEDED:
        raise UnsupportedError("TensorRT's generator takes no seed")
    if op.dtype != F32:
        raise UnsupportedError("TensorRT's generator gives no f64")
    dims = op.infer()[0].dims
    samples = shape.builder.dims(dims or [1]).apply(RandomFillLayer, distribution=op.distribution)
    return samples.reshape(dims)
