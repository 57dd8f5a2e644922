"""Teaches MiniLM a team's jargon by tuning its biases. The whole training step is one engine.

uv run examples/fine_tuning.py
"""

from fnmatch import fnmatchcase

import numpy as np
from huggingface_hub import hf_hub_download
from minilm_attribution import INPUTS, REPOSITORY, encode

import tenon
from tenon.dialects.tenon.normalization import LogSoftmaxOp

MEANINGS = {
    "the walrus is asleep": "the build server is down",
    "feed the goat": "renew the certificate",
    "it is raining frogs": "the tests are flaky",
    "paint the lighthouse": "update the documentation",
    "the kettle is singing": "the release is ready",
    "count the spoons": "check the budget",
}
PAIRS = len(MEANINGS)
TOKENS = dict.fromkeys(INPUTS, ("int64", [2 * PAIRS, "tokens"]))


def matching_loss(encoder):
    """The cross-entropy of finding each phrase's meaning. The phrases come first in the batch."""

    def loss(ids, mask, types):
        (hidden,) = tenon.call(encoder, dict(zip(INPUTS, (ids, mask, types), strict=True))).values()
        pooled = (hidden * mask.cast(hidden.dtype).unsqueeze(-1)).sum([1])
        unit = pooled / (pooled * pooled).sum([1], keepdims=True).sqrt()
        cosines = unit.slice(0, 0, PAIRS) @ unit.slice(0, PAIRS, PAIRS).transpose([1, 0])
        is_right = ids.builder.constant(np.eye(PAIRS), np.float32)
        return {"loss": -((cosines * 20).apply(LogSoftmaxOp, axis=1) * is_right).sum() / PAIRS}

    return tenon.trace(loss, TOKENS)


def training_step(model, inputs, pattern, rate, momentum=0.8):
    """A step of gradient descent on `loss` and its first state, for weights that match `pattern`.

    The step takes `inputs` and the state. It gives `loss`, and `next <name>` for the state.
    """
    weights = {name: w for name, w in tenon.weights(model).items() if fnmatchcase(name, pattern)}
    state = weights | {f"velocity {name}": np.zeros_like(w) for name, w in weights.items()}
    with_gradients = tenon.grad(model, wrt=list(weights), of="loss")

    def step(*tensors):
        given = dict(zip([*inputs, *state], tensors, strict=True))
        outputs = tenon.call(with_gradients, {name: given[name] for name in [*inputs, *weights]})
        results = {"loss": outputs["loss"]}
        for name in weights:
            velocity = given[f"velocity {name}"] * momentum - outputs[f"grad_{name}"] * rate
            results |= {f"next velocity {name}": velocity, f"next {name}": given[name] + velocity}
        return results

    return tenon.trace(step, inputs | {n: (a.dtype, a.shape) for n, a in state.items()}), state


def losses(run, feed, state, steps):
    for _ in range(steps):
        outputs = run(feed | state)
        state = {name: outputs[f"next {name}"] for name in state}
        yield float(outputs["loss"])


def main():
    model = matching_loss(tenon.load(hf_hub_download(REPOSITORY, "onnx/model.onnx")))
    step, state = training_step(model, TOKENS, "*.bias", rate=0.02)
    run = (plan := tenon.build(step, dims={"tokens": (2, 8, 32)})).load()
    print(f"{plan}, running on {run.backend}")
    _, feed = encode([*MEANINGS, *MEANINGS.values()])
    for number, loss in enumerate(losses(run, feed, state, steps=12)):
        print(f"step {number:>2}  loss {loss:.4f}  {'#' * round(15 * loss)}")


if __name__ == "__main__":
    main()
