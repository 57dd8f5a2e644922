"""Forces on atoms, as the gradient of a message-passing energy. One engine serves every molecule.

uv run examples/forces.py
"""

import numpy as np

import tenon
from tenon.dialects.tenon.composites import SiluOp
from tenon.dialects.tenon.indexing import ScatterNDOp
from tenon.dialects.tenon.trigonometry import CosOp

ELEMENTS, CUTOFF = 4, 2.5
INPUTS = {
    "positions": ("float32", ["atoms", 3]),
    "elements": ("int64", ["atoms"]),
    "senders": ("int64", ["edges"]),
    "receivers": ("int64", ["edges"]),
}


def energy_model(width=32, rounds=2, basis=16):
    """Atoms pass messages that their distances filter, as in SchNet. The weights are random."""
    rng = np.random.default_rng(0)

    def energy(positions, elements, senders, receivers):
        builder = positions.builder

        def weight(name, rows, columns):
            return builder.weight(
                name, rng.standard_normal((rows, columns), np.float32) / rows**0.5
            )

        offsets = positions.gather(receivers, 0) - positions.gather(senders, 0)
        distances = (offsets * offsets).sum([1], keepdims=True).sqrt()
        gaps = distances - builder.constant(np.linspace(0, CUTOFF, basis), np.float32)
        fading = (distances * (np.pi / CUTOFF)).apply(CosOp) * 0.5 + 0.5
        radial = (gaps * gaps * -4).exp() * fading

        states = weight("embedding", ELEMENTS, width).gather(elements, 0)
        for i in range(rounds):
            messages = states.gather(senders, 0) * (radial @ weight(f"filter{i}", basis, width))
            inbox = states.full_like(0).apply(
                ScatterNDOp, receivers.unsqueeze(1), messages, reduction="add"
            )
            states += (inbox @ weight(f"update{i}", width, width)).apply(SiluOp)
        return {"energy": (states @ weight("readout", width, 1)).sum()}

    return tenon.trace(energy, INPUTS)


def molecule(atoms):
    """Random atoms, with an edge each way between those within the cutoff."""
    rng = np.random.default_rng(atoms)
    positions = rng.uniform(0, 1.5 * atoms ** (1 / 3), (atoms, 3)).astype(np.float32)
    distances = np.linalg.norm(positions[:, None] - positions, axis=2)
    edges = np.nonzero((distances > 0) & (distances < CUTOFF))
    return dict(zip(INPUTS, (positions, rng.integers(0, ELEMENTS, atoms), *edges), strict=True))


def main():
    module = tenon.grad(energy_model(), wrt="positions", of="energy")
    plan = tenon.build(module, dims={"atoms": (1, 100, 2000), "edges": (0, 2000, 100_000)})
    run = plan.load()
    print(f"{plan}, running on {run.backend}")
    print(f"{'atoms':>6}{'edges':>7}{'energy':>11}{'largest force':>15}{'net force':>11}")
    for feed in map(molecule, (3, 40, 500)):
        outputs = run(feed)
        forces = -outputs["grad_positions"]
        print(
            f"{len(forces):>6}{len(feed['senders']):>7}{outputs['energy']:>11.3f}"
            f"{np.linalg.norm(forces, axis=1).max():>15.3f}{np.linalg.norm(forces.sum(0)):>11.1e}"
        )


if __name__ == "__main__":
    main()
