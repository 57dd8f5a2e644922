"""Made-up values for the inputs that the user did not give."""

from argparse import Namespace
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain, islice, product

import numpy as np

from tenon.dialects.dims import evaluate
from tenon.dialects.dtypes import BOOL, FLOATS, Array, DType
from tenon.dialects.errors import TenonError, unknown_name
from tenon.dialects.requirements import first_broken
from tenon.dialects.types import static_shape
from tenon.lowering.profiles import Span
from tenon.runtime.ranges import checked_ranges
from tenon.runtime.signature import Signature
from tenon.tools import flags

_LIKELY_SIZES = (2, 1, 3, 4, 6, 8, 12, 16, 24, 32, 64, 96, 128, 224, 256, 512)
_MAX_TRIES = 5000


def one_feed(args: Namespace, signature: Signature) -> tuple[dict[str, Array], list[str]]:
    """The inputs by name, and the names of those that are made up."""
    given, *more = flags.given_feeds(args, signature) or [{}]
    if more:
        raise TenonError(f"the input {next(iter(more[0]))!r} is given twice")
    stated = checked_ranges(flags.given_dims(args, signature), signature.dim_names)
    missing = {name: spec for name, spec in signature.inputs.items() if name not in given}
    sizes = _valid_sizes(signature, _sizes_in(given, signature), {**signature.ranges, **stated})
    rng, made = np.random.default_rng(args.seed), {}
    for name, spec in missing.items():
        if (shape := static_shape(evaluate(dim, sizes) for dim in spec.dims)) is None:
            raise TenonError(f"the sizes of the input {name!r} are not known; pass it with -i")
        made[name] = _values(rng, shape, spec.dtype)
    return given | made, list(made)


def example_feeds(args: Namespace, signature: Signature) -> list[dict[str, Array]]:
    """An example may leave out floats whose shape it implies, such as a gradient's cotangent."""
    feeds, rng = flags.given_feeds(args, signature), np.random.default_rng(0)
    for feed in feeds:
        sizes = _sizes_in(feed, signature)
        for name, spec in signature.inputs.items():
            shape = static_shape(evaluate(dim, sizes) for dim in spec.dims)
            if name not in feed and spec.dtype in FLOATS and shape is not None:
                feed[name] = _values(rng, shape, spec.dtype)
    return feeds


def _sizes_in(given: Mapping[str, Array], signature: Signature) -> dict[str, int]:
    """Checks the given inputs by themselves."""
    for name in given:
        if name not in signature.inputs:
            raise unknown_name("input", name, signature.inputs)
    partial = replace(signature, inputs={name: signature.inputs[name] for name in given})
    return partial.sizes([array.shape for array in partial.arrays(given)])


def _valid_sizes(
    signature: Signature, fixed: Mapping[str, int], ranges: Mapping[str, Span]
) -> dict[str, int]:
    """The first choice that meets the model's conditions, or else simply the first."""
    options = {
        name: list(_options(ranges.get(name))) for name in signature.dim_names if name not in fixed
    }
    # Sizes that move together first: a product reaches them late when there are many dims.
    picks = chain(zip(*options.values(), strict=False), product(*options.values()))
    choices = [{**fixed, **dict(zip(options, p, strict=True))} for p in islice(picks, _MAX_TRIES)]
    return next((c for c in choices if not first_broken(signature.requirements, c)), choices[0])


def _options(span: Span | None) -> Iterator[int]:
    if span is None:
        return iter(_LIKELY_SIZES)
    least, usual, greatest = span
    return (size for size in (usual, *_LIKELY_SIZES, greatest, least) if least <= size <= greatest)


def _values(rng: np.random.Generator, shape: tuple[int, ...], dtype: DType) -> Array:
    """Integers are ones, which pass as an index, a mask and a size alike."""
    if dtype in FLOATS:
        return np.asarray(rng.random(shape), dtype)
    return np.asarray(rng.random(shape) < 0.5) if dtype == BOOL else np.ones(shape, dtype)
