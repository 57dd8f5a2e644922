"""Renders a signed-distance MLP. Its gradient is the surface's normal.

uv run examples/sdf_normals.py [normals.png]
"""

import sys

import numpy as np
from PIL import Image

import tenon
from tenon.dialects.tenon.trigonometry import SinOp


def distance_model(layers):
    """An MLP with sines between its layers, each a pair of a matrix and a bias."""

    def distance(x):
        for i, (matrix, bias) in enumerate(layers):
            x = x.apply(SinOp) if i else x
            x = x @ x.builder.weight(f"w{i}", matrix) + x.builder.weight(f"b{i}", bias)
        return {"distance": x.squeeze(1)}

    return tenon.trace(distance, {"points": ("float32", ["count", 3])})


def ring_with_bead(points):
    x, y, z = points.T
    across, along = 0.7 * y - 0.7 * z, 0.7 * y + 0.7 * z
    ring = np.hypot(np.hypot(x, along) - 0.6, across) - 0.2
    bead = np.linalg.norm(points - [0.45, 0.3, 0.3], axis=1) - 0.32
    return -np.logaddexp(-16 * ring, -16 * bead) / 16


def fitted_layers(shape, width=768, samples=20_000):
    """Random features, and a last layer by least squares that favours points near the surface."""
    rng = np.random.default_rng(0)
    first, phases = rng.normal(0, 3.5, (3, width)), rng.uniform(0, 2 * np.pi, width)
    points = rng.uniform(-1, 1, (samples, 3))
    distances = shape(points)[:, None]
    importance = 1 / (np.abs(distances) + 0.05)
    features = np.sin(points @ first + phases) * importance
    last = np.linalg.solve(
        features.T @ features + np.eye(width), features.T @ (distances * importance)
    )
    return [(np.float32(first), np.float32(phases)), (np.float32(last), np.zeros(1, np.float32))]


def render(model, size=320):
    """Marches a ray for each pixel along -z, and colours each hit by its normal."""
    distance = tenon.compile(model)
    gradient = tenon.compile(tenon.grad(model, wrt="points"))
    y, x = np.mgrid[1 : -1 : size * 1j, -1 : 1 : size * 1j]
    points = np.float32([x, y, np.ones_like(x)]).reshape(3, -1).T.copy()
    marching = np.arange(len(points))
    for _ in range(64):
        steps = distance(points=points[marching])["distance"]
        points[marching, 2] -= steps
        marching = marching[(steps > 1e-3) & (points[marching, 2] > -1)]
    is_hit = points[:, 2] > -1
    is_hit[marching] = False
    ones = np.ones(is_hit.sum(), np.float32)
    normals = gradient(points=points[is_hit], grad_distance=ones)["grad_points"]
    colours = np.ones_like(points)
    colours[is_hit] = 0.5 + 0.5 * normals / np.linalg.norm(normals, axis=1, keepdims=True)
    return Image.fromarray(np.uint8(255 * colours).reshape(size, size, 3))


if __name__ == "__main__":
    path = sys.argv[1] if len(sys.argv) > 1 else "normals.png"
    render(distance_model(fitted_layers(ring_with_bead))).save(path)
    print(f"wrote {path}")
