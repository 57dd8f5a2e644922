"""Random numbers."""

from typing import ClassVar
from weakref import WeakKeyDictionary

import numpy as np
from xdsl.irdl import operand_def, result_def, traits_def

from tenon.dialects.base import TensorOp, tensor_op
from tenon.dialects.checks import Check
from tenon.dialects.dtypes import F32, F64, Array, DType
from tenon.dialects.properties import choice_prop, dtype_prop, int_prop
from tenon.dialects.tenon.constants import sizes_operand
from tenon.dialects.types import Spec

UNSEEDED = -1
SEEDS = range(2**32)


class AnyRandomOp(TensorOp):
    FOLDS: ClassVar = False
    REPEATS: ClassVar = False

    shape = operand_def()
    distribution = choice_prop("uniform", "normal")
    result = result_def()

    # With no stated effects, xDSL's own passes leave the op where it is.
    traits = traits_def()

    def draw(self, generator: np.random.RandomState, shape: Array, dtype: DType) -> Array:
        if self.distribution == "normal":
            return generator.standard_normal(shape.tolist())
        # Rounding to a narrower type must not reach 1.
        return np.minimum(generator.random_sample(shape.tolist()), 1 - np.finfo(dtype).epsneg)


@tensor_op
class RandomOp(AnyRandomOp):
    """New samples each time it runs: uniform in [0, 1), or standard normal.

    With a `seed`, each compiled model draws the same sequence.
    """

    name = "tenon.random"

    dtype = dtype_prop(F32)
    seed = int_prop(UNSEEDED)

    def shape_rule(self, check: Check) -> Spec:
        check.that(self.dtype in (F32, F64), "gives f32 or f64")
        check.that(self.seed == UNSEEDED or self.seed in SEEDS, "the seed must fit 32 bits")
        return Spec(self.dtype, sizes_operand(check, self.shape))

    def evaluate(self, shape: Array) -> Array:
        if self not in _GENERATORS:
            _GENERATORS[self] = np.random.RandomState(None if self.seed == UNSEEDED else self.seed)
        return self.draw(_GENERATORS[self], shape, self.dtype)


_GENERATORS = WeakKeyDictionary[RandomOp, np.random.RandomState]()
