"""Comparisons of outputs, and of gradients with finite differences."""

import numpy as np

import tenon
from tenon.dialects.functions import entry_function, output_names
from tenon.runtime.interpreter import Interpreter


def assert_outputs(actual, expected, rtol=1e-4, atol=1e-5):
    for name, wanted in expected.items():
        wanted = np.asarray(wanted)
        assert actual[name].shape == wanted.shape, name
        assert actual[name].dtype.kind == wanted.dtype.kind, name
        if wanted.dtype.kind in "biu":
            np.testing.assert_array_equal(actual[name], wanted, err_msg=name)
        else:
            np.testing.assert_allclose(actual[name], wanted, rtol, atol, err_msg=name)


def assert_as_written(module, backend, feed, **tolerances):
    """Compares with the ops as they stand, before any rewrite."""
    function = entry_function(module)
    expected = Interpreter(module).run(function, list(feed.values()))
    named = dict(zip(output_names(function), expected, strict=True))
    assert_outputs(tenon.compile(module, backend)(feed), named, **tolerances)


def relative_error(actual, expected):
    return np.linalg.norm(actual - expected) / np.linalg.norm(expected)


def with_cotangent(feed, of, output, seed=1):
    """The feed that the gradient of `output` takes."""
    if output.ndim == 0:
        return feed
    cotangent = np.random.default_rng(seed).uniform(0.5, 1.5, output.shape).astype(output.dtype)
    return {**feed, f"grad_{of}": cotangent}


def assert_gradient(module, feeds, wrt, of, step=1e-6):
    """Checks `tenon.grad` of a float64 module along a random direction in each input."""
    forward = tenon.compile(module, backend="numpy")
    backward = tenon.compile(tenon.grad(module, wrt=wrt, of=of), backend="numpy")
    rng = np.random.default_rng(2)
    for feed in feeds:
        seeded = with_cotangent(feed, of, forward(feed)[of])
        gradients = backward(seeded)
        for name in wrt:
            direction = rng.uniform(-1, 1, feed[name].shape)
            above, below = (
                forward({**feed, name: np.asarray(feed[name] + sign * step * direction)})[of]
                for sign in (1, -1)
            )
            numeric = np.sum((above - below) * seeded.get(f"grad_{of}", 1)) / (2 * step)
            assert gradients[f"grad_{name}"].shape == feed[name].shape
            analytic = np.sum(gradients[f"grad_{name}"] * direction)
            np.testing.assert_allclose(analytic, numeric, rtol=1e-5, atol=1e-6, err_msg=name)
