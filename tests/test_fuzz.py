"""A damaged file loads and optimizes, or raises a short `TenonError`.

Set `TENON_FUZZ_ROUNDS` for a longer search. A failure names the file that it leaves behind.
"""

import os
import random
from functools import cache
from pathlib import Path

import onnx
import pytest

import tenon
from support.cases import all_cases
from support.files import linear_model
from support.mutations import mutate_bytes, mutate_proto, mutate_text
from support.onnx_files import to_onnx
from tenon.formats.mlir_text import print_module

ROUNDS = int(os.environ.get("TENON_FUZZ_ROUNDS", "200"))
ONNX_TEXTS = sorted(Path(__file__).parent.glob("cases/*/model.onnxtxt"))


@cache
def _module(index):
    return all_cases()[index].module()


def any_module(rng):
    return _module(rng.randrange(len(all_cases())))


def any_proto(rng):
    if rng.random() < 0.5:
        return to_onnx(any_module(rng))
    return onnx.parser.parse_model(rng.choice(ONNX_TEXTS).read_text())


def custom_text(rng):
    return mutate_text(rng, print_module(any_module(rng), locations=False)).encode()


def generic_text(rng):
    return mutate_text(rng, print_module(any_module(rng), generic=True, locations=False)).encode()


def onnx_text(rng):
    return mutate_text(rng, rng.choice(ONNX_TEXTS).read_text()).encode()


def onnx_bytes(rng):
    return mutate_bytes(rng, any_proto(rng).SerializeToString())


def onnx_fields(rng):
    return mutate_proto(rng, any_proto(rng)).SerializeToString()


def error_of(path):
    try:
        print_module(tenon.optimize(tenon.load(path)))
    except tenon.TenonError as error:
        return str(error)
    return ""


MUTATORS = {
    custom_text: "mlir",
    generic_text: "mlir",
    onnx_text: "onnxtxt",
    onnx_bytes: "onnx",
    onnx_fields: "onnx",
}


@pytest.mark.parametrize("mutated", MUTATORS)
def test_mutated_models(mutated, tmp_path):
    path = tmp_path / f"m.{MUTATORS[mutated]}"
    for seed in range(ROUNDS):
        path.write_bytes(mutated(random.Random(seed)))
        assert len(error_of(path)) < 2000


def test_mutated_weights_headers(tmp_path):
    tenon.save(linear_model(), path := tmp_path / "m.mlir")
    (weights,) = tmp_path.glob("*.safetensors")
    contents = weights.read_bytes()
    end = 8 + int.from_bytes(contents[:8], "little")
    for rng in map(random.Random, range(ROUNDS)):
        header = mutate_text(rng, contents[8:end].decode()).encode()
        restated = len(header).to_bytes(8, "little") + header
        weights.write_bytes(
            rng.choice([restated, mutate_bytes(rng, contents[:end])]) + contents[end:]
        )
        assert len(error_of(path)) < 2000
