"""Another package's op, with a shape rule, a NumPy meaning, a gradient and a lowering.

uv run examples/custom_op.py
"""

import numpy as np
from xdsl.ir import Dialect
from xdsl.irdl import operand_def, result_def
from xdsl.universe import Universe

import tenon
from tenon.extending import (
    FLOATS,
    GRADIENTS,
    LOWERING,
    Spec,
    TensorOp,
    dims_of,
    float_prop,
    tensor_op,
)


@tensor_op
class DistancesOp(TensorOp):
    """The distance from each row of `points` to each row of `centres`, smoothed by `epsilon`."""

    name = "geometry.distances"

    points = operand_def()
    centres = operand_def()
    epsilon = float_prop(1e-6)
    result = result_def()

    def shape_rule(self, check):
        points, centres = dims_of(self.points), dims_of(self.centres)
        check.that(len(points) == len(centres) == 2, "takes two matrices")
        check.equal(points[1], centres[1], "the rows must have the same length")
        return Spec(check.dtype(self.operands, FLOATS), (points[0], centres[0]))

    def evaluate(self, points, centres):
        return np.sqrt(np.square(points[:, None] - centres).sum(-1) + self.epsilon)


@GRADIENTS.on(DistancesOp)
def distances_gradient(step, points, centres):
    pulls = (step.cotangent / step.result).unsqueeze(-1) * (points.unsqueeze(1) - centres)
    return pulls.sum([1]), -pulls.sum([0])


@LOWERING.on(DistancesOp)
def distances_to_layers(op, points, centres):
    offsets = points.unsqueeze(1) - centres
    return ((offsets * offsets).sum([-1]) + op.epsilon).sqrt()


# A package names this in its `xdsl.universe` entry point, and every driver then parses the op.
UNIVERSE = Universe(all_dialects={"geometry": lambda: Dialect("geometry", [DistancesOp])})


def clustering_loss(points, centres):
    return {"loss": points.apply(DistancesOp, centres).reduce("min", [1]).mean()}


def main():
    inputs = {"points": ("float32", ["n", 2]), "centres": ("float32", [3, 2])}
    module = tenon.grad(tenon.trace(clustering_loss, inputs), wrt=["centres"], of="loss")
    plan = tenon.build(module, dims={"n": (1, 100, 1000)})
    print(f"{plan.num_layers} layers; on the host: {plan.fallback_ops}")

    run, rng = plan.load(), np.random.default_rng(0)
    points = np.float32(rng.normal(size=(300, 2)) + np.repeat([[0, 5], [5, 0], [-5, 0]], 100, 0))
    centres = rng.standard_normal((3, 2), np.float32)
    for _ in range(30):
        outputs = run(points=points, centres=centres)
        centres = centres - 2 * outputs["grad_centres"]
    print(f"mean distance {outputs['loss']:.2f}, with the centres at\n{centres.round(1)}")
    return centres


if __name__ == "__main__":
    main()
