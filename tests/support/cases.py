"""A small program with an independent NumPy reference, at static or dynamic sizes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

import tenon
from tenon.dialects.discovery import import_children


@dataclass(frozen=True)
class Input:
    dims: tuple
    dtype: str | None
    """None for a float whose width the test picks."""
    sample: Callable
    """Takes a generator, the shape and the sizes by name."""


def floats(*dims, low=-2.0, high=2.0):
    return Input(dims, None, lambda rng, shape, sizes: rng.uniform(low, high, shape))


def integers(*dims, low=-9, high=10, dtype="int64"):
    return Input(dims, dtype, lambda rng, shape, sizes: rng.integers(low, high, shape))


def booleans(*dims):
    return Input(dims, "bool", lambda rng, shape, sizes: rng.random(shape) < 0.5)


def indices(*dims, into):
    """Indices, negative and repeated ones too, into an axis of this size or name."""

    def sample(rng, shape, sizes):
        size = max(sizes.get(into, into), 1)
        return rng.integers(-size, size, shape)

    return Input(dims, "int64", sample)


def fixed(values, dtype="int64"):
    """An input that always holds these values, which the compiler does not know."""
    return Input(np.shape(values), dtype, lambda rng, shape, sizes: np.array(values, dtype))


SIZES = ({"n": 2, "m": 3}, {"n": 1, "m": 5}, {"n": 4, "m": 1}, {"n": 0, "m": 2})


@dataclass(frozen=True)
class Case:
    name: str
    build: Callable
    reference: Callable
    inputs: Sequence[Input]
    sizes: Sequence[dict] = SIZES
    """The first set is also the static form."""
    differentiable: bool = True
    on_host: Sequence[str] = ()
    """The ops that TensorRT cannot take."""

    def module(self, float_type="float32", static=False):
        sizes = self.sizes[0] if static else {}
        inputs = {
            f"x{i}": (spec.dtype or float_type, [sizes.get(dim, dim) for dim in spec.dims])
            for i, spec in enumerate(self.inputs)
        }
        return tenon.trace(lambda *tensors: _by_name(self.build(*tensors)), inputs)

    def feeds(self, float_type="float32", static=False):
        rng = np.random.default_rng(0)
        return [
            {
                f"x{i}": np.asarray(
                    spec.sample(rng, [sizes.get(dim, dim) for dim in spec.dims], sizes),
                    spec.dtype or float_type,
                )
                for i, spec in enumerate(self.inputs)
            }
            for sizes in (self.sizes[:1] if static else self.sizes)
        ]

    def expected(self, feed):
        with np.errstate(all="ignore"):
            return _by_name(self.reference(*feed.values()))

    @property
    def float_inputs(self):
        return [f"x{i}" for i, spec in enumerate(self.inputs) if spec.dtype is None]


def _by_name(results):
    results = results if isinstance(results, list | tuple) else [results]
    return {f"y{i}": result for i, result in enumerate(results)}


_CASES = []


def case(name, build, reference, *inputs, **options):
    _CASES.append(Case(name, build, reference, inputs, **options))


def all_cases():
    import_children("op_cases")
    return _CASES
