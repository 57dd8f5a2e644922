"""The speed rewrites keep the values of random attention blocks, and the builder takes them.

TENON_SEEDS=START:STOP asks for a longer run.
"""

import numpy as np
import pytest

import tenon
from support.backends import every_backend
from support.compare import assert_as_written
from support.seeds import seeds
from tenon.dialects.tenon.attention import AttentionOp
from tenon.dialects.tenon.normalization import SoftmaxOp
from tenon.dialects.tenon.unary import ReluOp, TanhOp

SEEDS = seeds(12)
WIDTH, SIZES = 16, {"batch": 2, "queries": 5, "keys": 7}


class Block:
    def __init__(self, seed, dtype="float32"):
        self.rng, self.dtype = np.random.default_rng(seed), dtype
        self.heads, self.is_biased = self.pick(1, 2, 4), self.pick(False, True)
        batch, queries = self.pick(2, "batch"), self.pick(1, 4, 5, 129, "queries", "queries")
        self.inputs = {"x": (dtype, [batch, queries, WIDTH])}
        if self.pick(False, False, True):
            self.inputs["memory"] = (dtype, [batch, self.pick(1, 3, 6, "keys"), WIDTH])
        self.module = tenon.trace(self.attend, self.inputs)

    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def weight(self, x, *shape):
        values = self.rng.standard_normal(shape) / shape[0] ** 0.5
        return x.builder.weight(f"w{self.rng.integers(2**62)}", values.astype(self.dtype))

    def split(self, x):
        product = x @ self.weight(x, WIDTH, WIDTH)
        if self.is_biased and self.pick(False, True, True):
            product += self.weight(x, WIDTH)
        heads = product.reshape([*x.dims[:2], self.heads, WIDTH // self.heads])
        return self.pick(*[heads] * 5, heads.apply(TanhOp))

    def masks(self, x, memory):
        queries, keys = x.builder.iota(x.dims[1]).unsqueeze(1), x.builder.iota(memory.dims[1])
        causal, is_token = keys <= queries, memory.slice(2, 0, 1).unsqueeze(1).move_axis(2, 3) < 1
        distances = (keys - queries).cast(x.dtype) * self.weight(x, self.heads, 1, 1) * 0.01
        return self.pick([], [], [causal], [is_token], [distances], [distances, causal])

    def attend(self, x, memory=None):
        memory = memory or x
        query, key, value = (self.split(source) for source in (x, memory, memory))
        query, value = (heads.transpose([0, 2, 1, 3]) for heads in (query, value))
        masks = self.masks(x, memory)
        if self.pick(False, True):
            options = self.pick({"fill": -1e4}, {"nan_to_zero": True})
            key = key.transpose([0, 2, 1, 3])
            attended = query.apply(AttentionOp, key, value, *masks, scale=0.5, **options)
        else:
            attended = self.weights(query @ key.transpose([0, 2, 3, 1]), masks) @ value
        joined = attended.transpose([0, 2, 1, 3]).reshape(x.dims)
        return {"y": x + joined @ self.weight(x, WIDTH, WIDTH)}

    def weights(self, scores, masks):
        scores = self.pick(scores * 0.5, scores.apply(TanhOp) * 3)
        for mask in masks:
            scores = mask.where(scores, -1e4) if mask.dtype == bool else scores + mask
        positive = scores.apply(ReluOp) + 1
        flat = scores.reshape([scores.dims[0] * self.heads, *scores.dims[2:]])
        return self.pick(
            scores.apply(SoftmaxOp, axis=3),
            scores.apply(SoftmaxOp, axis=2),
            flat.apply(SoftmaxOp, axis=2).reshape(scores.dims),
            positive / positive.sum([3], keepdims=True),
            positive / positive.mean([2, 3], keepdims=True),
            (scores - scores.reduce("max", [3], keepdims=True)).exp(),
        )

    def feed(self, **sizes):
        feed = {
            name: self.rng.standard_normal([(SIZES | sizes).get(d, d) for d in dims]).astype(dtype)
            for name, (dtype, dims) in self.inputs.items()
        }
        return feed, feed | {"grad_y": feed["x"][::-1]}


@every_backend
@pytest.mark.parametrize("seed", SEEDS)
def test_values_and_gradients(seed, backend):
    block = Block(seed)
    modules = block.module, tenon.grad(block.module, list(block.inputs))
    for sizes in ({}, {"queries": 2, "keys": 1}):
        for module, feed in zip(modules, block.feed(**sizes), strict=True):
            assert_as_written(module, backend, feed, rtol=1e-3, atol=1e-2)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_nan_stays_in_its_own_sequence(seed):
    block = Block(seed)
    _, feed = block.feed()
    feed["x"] = feed["x"].copy()
    feed["x"][0, -1] = np.nan
    assert_as_written(tenon.grad(block.module, "x"), "trt-sim", feed, rtol=1e-3, atol=1e-2)


@pytest.mark.builder
@pytest.mark.parametrize("seed", SEEDS)
def test_one_engine_is_built(seed):
    block = Block(seed, ["float32", "float16"][seed % 2])
    is_gradient = seed % 4 > 1
    module = tenon.grad(block.module, list(block.inputs)) if is_gradient else block.module
    examples = [block.feed(**sizes)[is_gradient] for sizes in ({}, dict.fromkeys(SIZES, 1))]
    assert len(tenon.build(module, examples=examples, require_full=True).engines) == 1
