"""The parts of GPU execution that need no GPU."""

import gc
import weakref

import numpy as np
import pytest
from xdsl.dialects.func import CallOp

from support.compare import assert_outputs
from support.small_models import stored_case
from tenon.dialects.dtypes import BF16, BOOL, F32, I64
from tenon.dialects.functions import entry_function, output_names
from tenon.lowering.passes import PartitionPass
from tenon.optimizing import transformed
from tenon.runtime.gpu import dlpack
from tenon.runtime.gpu.frequent import USES_TO_ENTER, FrequentCache
from tenon.runtime.interpreter import Interpreter
from tenon.runtime.steps import Steps, alone


class Lender:
    def __init__(self, array):
        self.array = array

    def __dlpack_device__(self):
        return dlpack.CPU, 0

    def __dlpack__(self, **_):
        a = self.array
        return dlpack.make_capsule(self, a.ctypes.data, a.shape, a.dtype, (dlpack.CPU, 0))


@pytest.mark.parametrize("library", ["numpy", "torch", "jax.numpy"])
@pytest.mark.parametrize("shape", [(), (0, 3), (3, 0), (1, 1), (2, 3)])
def test_other_libraries_read_our_capsules(library, shape):
    importer = pytest.importorskip(library).from_dlpack
    for dtype in (F32, BOOL, *([BF16] if library != "numpy" else [I64])):
        array = np.random.default_rng(0).integers(0, 2, shape).astype(dtype)
        imported = importer(Lender(array))
        assert (tuple(imported.shape), imported.tolist()) == (shape, array.tolist())
        assert str(imported.dtype).endswith(dtype.name)


def test_a_capsule_keeps_its_owner_until_the_consumer_lets_go():
    imported = np.from_dlpack(lender := Lender(np.ones(3)))
    owner = weakref.ref(lender)
    del lender
    gc.collect()
    assert owner() is not None
    del imported
    assert owner() is None


def test_reading_a_capsule_finds_the_address_and_the_gaps():
    array = np.zeros((4, 6), F32)
    for view in (array, array[1:], array[:, 1:], array.T, array[1:2, 1:], array[:0, ::2]):
        contents = dlpack.read_capsule(capsule := view.__dlpack__())
        assert contents == (view.ctypes.data, view.shape, F32, view.flags.c_contiguous)
        del capsule


def ask(cache, keys):
    """The keys for which a value was made."""
    made = []
    for key in keys:
        if cache.get(key) is None:
            cache.offer(key, lambda key=key: made.append(key) or True)
    return made


def test_a_key_enters_the_cache_once_it_repeats():
    assert ask(FrequentCache(2), ["rare"] * (USES_TO_ENTER - 1) + ["common"] * 9) == ["common"]


@pytest.mark.parametrize("distinct", [20, 200, 2000])
def test_more_keys_than_places_do_not_thrash_the_cache(distinct):
    cache = FrequentCache(16)
    assert len(ask(cache, np.random.default_rng(0).integers(0, distinct, 30_000).tolist())) <= 20
    assert len(cache.values) == 16
    assert ask(cache, ["new favourite"] * 500) == ["new favourite"]


@pytest.mark.parametrize("name", ["boolean_mask_nonzero_gather_nd", "shape_from_input_value"])
def test_steps_run_the_entry_function(name):
    module, feeds, outputs = stored_case(name)
    function = entry_function(module := transformed(module, PartitionPass()))
    assert any(isinstance(op, CallOp) for op in function.body.ops)
    steps = Steps(function, lambda op: lambda inputs, runner: runner.run(alone(op), inputs))
    for feed, expected in zip(feeds, outputs, strict=True):
        results = steps.run(list(feed.values()), Interpreter(module))
        assert_outputs(dict(zip(output_names(function), results, strict=True)), expected)
