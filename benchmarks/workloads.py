"""The models of the GPU benchmark, each written once for torch and JAX alike.

A model takes the framework's `layers` and a dict of arrays. Weights are seeded and random.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise

import numpy as np


@dataclass
class Workload:
    model: Callable
    inputs: dict
    wrt: tuple
    kind: str = "gradient"
    """What to do with the sum of the output: its "gradient", an "hvp", or a descent "step"."""
    weights: dict = field(default_factory=dict)


RNG = np.random.default_rng(0)
LEARNING_RATE = 0.01


def noise(*shape, scale=1.0):
    return RNG.standard_normal(shape, np.float32) * np.float32(scale)


def dense_weights(name, inputs, outputs):
    return {
        f"{name}.w": noise(inputs, outputs, scale=inputs**-0.5),
        f"{name}.b": noise(outputs, scale=0.1),
    }


def dense(values, name, x):
    return x @ values[f"{name}.w"] + values[f"{name}.b"]


def mlp_weights(name, *widths):
    pairs = enumerate(pairwise(widths))
    return {k: v for i, pair in pairs for k, v in dense_weights(f"{name}{i}", *pair).items()}


def mlp(layers, values, name, depth, x):
    for i in range(depth - 1):
        x = layers.softplus(dense(values, f"{name}{i}", x))
    return dense(values, f"{name}{depth - 1}", x)


def signed_distance(points, width, kind="gradient"):
    def model(layers, values):
        return mlp(layers, values, "sdf", 5, values["points"])

    weights = mlp_weights("sdf", 3, *[width] * 4, 1)
    return Workload(model, {"points": noise(points, 3)}, ("points",), kind, weights)


def forces(atoms, edges, width=64, rounds=3):
    def model(layers, values):
        senders, receivers, state = values["senders"], values["receivers"], values["species"]
        offsets = values["positions"][senders] - values["positions"][receivers]
        distances = ((offsets * offsets).sum(-1)[:, None] + 0.01) ** 0.5
        for i in range(rounds):
            messages = state[senders] * mlp(layers, values, f"filter{i}.", 2, distances)
            gathered = layers.segment_sum(messages, receivers, state) * (atoms / edges)
            state = state + mlp(layers, values, f"update{i}.", 2, gathered)
        return dense(values, "energy", state)

    weights = dense_weights("energy", width, 1)
    for i in range(rounds):
        weights |= mlp_weights(f"filter{i}.", 1, width, width)
        weights |= mlp_weights(f"update{i}.", width, width, width)
    inputs = {"positions": noise(atoms, 3), "species": noise(atoms, width)}
    inputs |= {name: RNG.integers(atoms, size=edges) for name in ("senders", "receivers")}
    return Workload(model, inputs, ("positions",), weights=weights)


def encoder_weights(depth, width):
    weights = dense_weights("head", width, 1)
    for i in range(depth):
        for name in "qkvo":
            weights |= dense_weights(f"{i}.{name}", width, width)
        weights |= mlp_weights(f"{i}.mlp", width, 4 * width, width)
        for name in ("norm0", "norm1"):
            weights |= {f"{i}.{name}.w": 1 + noise(width) / 10, f"{i}.{name}.b": noise(width) / 10}
    return weights


def encoder(layers, values, x, depth, norm_first):
    def attend(i, x):
        heads = (dense(values, f"{i}.{name}", x).reshape(*x.shape[:2], 12, -1) for name in "qkv")
        return dense(values, f"{i}.o", layers.attention(*heads).reshape(x.shape))

    def feed_forward(i, x):
        return dense(values, f"{i}.mlp1", layers.gelu(dense(values, f"{i}.mlp0", x)))

    for i in range(depth):
        for j, block in enumerate((attend, feed_forward)):
            scale, bias = values[f"{i}.norm{j}.w"], values[f"{i}.norm{j}.b"]
            if norm_first:
                x = x + block(i, layers.layer_norm(x, scale, bias))
            else:
                x = layers.layer_norm(x + block(i, x), scale, bias)
    return x


def minilm(batch, length=128):
    def model(layers, values):
        hidden = encoder(layers, values, values["embedded"], 6, norm_first=False)
        return dense(values, "head", hidden.mean(1))

    inputs = {"embedded": noise(batch, length, 384)}
    return Workload(model, inputs, ("embedded",), weights=encoder_weights(6, 384))


def vit(batch):
    def model(layers, values):
        patches = layers.conv(values["image"], values["patch.w"], values["patch.b"], 16, 0)
        x = patches.reshape(batch, 768, -1).swapaxes(1, 2) + values["positions"]
        return dense(values, "head", encoder(layers, values, x, 12, norm_first=True)[:, 0])

    weights = encoder_weights(12, 768) | conv_weights("patch", 3, 768, 16)
    weights["positions"] = noise(196, 768)
    return Workload(model, {"image": noise(batch, 3, 224, 224)}, ("image",), weights=weights)


def conv_weights(name, inputs, outputs, taps):
    kernel = noise(outputs, inputs, taps, taps, scale=(inputs * taps * taps) ** -0.5)
    return {f"{name}.w": kernel, f"{name}.b": noise(outputs, scale=0.1)}


def resnet_grad_cam(batch):
    """Batch norm is folded. `probe` is zero, and has the gradient of the last features."""
    weights, blocks, channels = conv_weights("stem", 3, 64, 7), [], 64
    for stage, count in enumerate((3, 4, 6, 3)):
        for i in range(count):
            blocks.append((name := f"{stage}.{i}", 2 if stage and not i else 1))
            width = 64 << stage
            weights |= conv_weights(f"{name}.a", channels, width, 1)
            weights |= conv_weights(f"{name}.b", width, width, 3)
            weights |= conv_weights(f"{name}.c", width, 4 * width, 1)
            weights |= {} if i else conv_weights(f"{name}.skip", channels, 4 * width, 1)
            channels = 4 * width

    def model(layers, values):
        def conv(name, x, stride=1):
            kernel = values[f"{name}.w"]
            padding = weights[f"{name}.w"].shape[-1] // 2
            return layers.conv(x, kernel, values[f"{name}.b"], stride, padding)

        x = layers.max_pool(layers.relu(conv("stem", values["image"], 2)))
        for name, stride in blocks:
            y = layers.relu(conv(f"{name}.b", layers.relu(conv(f"{name}.a", x)), stride))
            skip = conv(f"{name}.skip", x, stride) if f"{name}.skip.w" in values else x
            x = layers.relu(conv(f"{name}.c", y) + skip)
        logits = dense(values, "head", (x + values["probe"]).mean((2, 3)))
        # The gradient of a linear score would be a constant, which needs no forward pass.
        return (logits * logits).mean(1)

    weights |= dense_weights("head", 2048, 1000)
    inputs = {"image": noise(batch, 3, 224, 224), "probe": np.zeros((batch, 2048, 7, 7), "f")}
    return Workload(model, inputs, ("probe",), weights=weights)


def training_step(batch):
    def model(layers, values):
        errors = mlp(layers, values, "net", 3, values["x"]) - values["target"]
        return (errors * errors).mean(0)

    weights = mlp_weights("net", 784, 256, 256, 10)
    inputs = {"x": noise(batch, 784), "target": noise(batch, 10), **weights}
    return Workload(model, inputs, tuple(weights), "step")


WORKLOADS = {
    "normals small": partial(signed_distance, 4096, 64),
    "normals large": partial(signed_distance, 262144, 256),
    "forces small": partial(forces, 100, 2000),
    "forces large": partial(forces, 10000, 100000),
    "minilm small": partial(minilm, 1),
    "minilm large": partial(minilm, 32),
    "grad-cam small": partial(resnet_grad_cam, 1),
    "grad-cam large": partial(resnet_grad_cam, 32),
    "vit small": partial(vit, 1),
    "vit large": partial(vit, 16),
    "hvp small": partial(signed_distance, 4096, 64, "hvp"),
    "hvp large": partial(signed_distance, 65536, 256, "hvp"),
    "training small": partial(training_step, 64),
    "training large": partial(training_step, 4096),
}
