"""MLIR text gives back exactly what was saved, wherever the files are moved."""

import glob
import shutil
import subprocess
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import tenon
from support.cases import all_cases
from support.compare import assert_outputs
from support.files import ODD_NAMES, linear_model, model_with_odd_names, run
from tenon.dialects.dtypes import ALL_DTYPES, BOOL, FLOATS
from tenon.dialects.file_mapping import MAPPED_BYTES
from tenon.dialects.functions import entry_function, input_dim_names, input_names, output_names
from tenon.dialects.locations import source_node
from tenon.formats.mlir_file import FORMAT_VERSION, pack_module, unpack_module
from tenon.formats.mlir_text import parse_module, print_module
from tenon.formats.onnx_tensors import bit_width
from tenon.formats.weights import map_arrays
from tenon.lowering.passes import PartitionPass
from tenon.optimizing import transformed

both_forms = pytest.mark.parametrize("generic", [False, True], ids=["custom", "generic"])
each_dtype = pytest.mark.parametrize("dtype", sorted(ALL_DTYPES, key=str), ids=str)
STORED = Path(__file__).parent / "stored"
MLIR_OPT = shutil.which("mlir-opt") or max(glob.glob("/usr/bin/mlir-opt-[12][0-9]"), default=None)


def bit_patterns(dtype):
    """Every value of a narrow type. Of a wide one, those at the edges and some between."""
    width = 1 if dtype == BOOL else bit_width(dtype)
    if width <= 8:
        return np.arange(2**width, dtype=np.uint8).view(dtype)
    mantissa = ml_dtypes.finfo(dtype).nmant if dtype in FLOATS else width - 2
    infinity = 2 ** (width - 1) - 2**mantissa
    edges = [0, 1, 2**mantissa - 1, infinity - 1, infinity, infinity + 1, 2 ** (width - 1) - 1]
    storage = np.dtype(f"u{dtype.itemsize}")
    signed = np.array([*edges, *(edge + 2 ** (width - 1) for edge in edges)], storage)
    between = np.random.default_rng(0).integers(0, 2**width, 178, storage)
    return np.concatenate([signed, between]).view(dtype)


def constants_model(arrays):
    def outputs(x):
        return {f"y{i}": x.builder.constant(array) for i, array in enumerate(arrays)}

    return tenon.trace(outputs, {"x": ("float32", [])})


def constant_bytes(module):
    return b"".join(op.data.array.tobytes() for op in module.walk() if hasattr(op, "data"))


@each_dtype
@both_forms
def test_inline_constants_keep_their_bits(dtype, generic):
    values = bit_patterns(dtype)
    text = print_module(constants_model(np.array_split(values, 4)), generic)
    assert constant_bytes(parse_module(text, "text")) == values.tobytes()


def test_a_float_whose_shortest_form_rounds_twice():
    value = np.array([0x15AE43FD], np.uint32).view(np.float32)
    text = print_module(constants_model([value]))
    assert constant_bytes(parse_module(text, "text")) == value.tobytes()


@each_dtype
def test_stored_constants_keep_their_bits(dtype, tmp_path):
    values = np.tile(bit_patterns(dtype), 40)
    tenon.save(constants_model([values]), tmp_path / "m.mlir")
    assert constant_bytes(tenon.load(tmp_path / "m.mlir")) == values.tobytes()


@both_forms
def test_any_names_and_locations_survive(generic):
    module = tenon.load(model_with_odd_names())
    parsed = parse_module(print_module(module, generic), "text")
    function = entry_function(parsed)
    assert input_names(function) == input_dim_names(function) == ODD_NAMES
    assert output_names(function) == [f"{name} out" for name in ODD_NAMES]
    assert {f"{name} node" for name in ODD_NAMES} <= set(map(source_node, function.walk()))
    assert print_module(parsed) == print_module(module)


def test_an_op_without_a_location_gets_its_line():
    module = parse_module("\n\nfunc.func @main() {\n  func.return\n}", "a.mlir")
    assert [source_node(op) for op in entry_function(module).walk()] == ["a.mlir:3", "a.mlir:4"]


@pytest.mark.skipif(MLIR_OPT is None, reason="upstream mlir-opt is not installed")
def test_upstream_mlir_reads_the_generic_form():
    modules = [case.module() for case in all_cases()]
    modules += [transformed(module, PartitionPass()) for module in modules[::8]]
    modules += [tenon.load(model_with_odd_names()), linear_model()]
    modules.append(constants_model(np.array_split(bit_patterns(np.dtype("float32")), 4)))
    command = [MLIR_OPT, "--allow-unregistered-dialect", "--split-input-file"]
    texts = "// -----\n".join(print_module(module, generic=True) for module in modules)
    result = subprocess.run(command, input=texts, capture_output=True, encoding="utf-8")
    assert result.returncode == 0, result.stderr[:2000]
    for module, text in zip(modules, result.stdout.split("// -----"), strict=True):
        returned = parse_module(text, "upstream")
        assert [op.name for op in returned.walk()] == [op.name for op in module.walk()]


def test_a_saved_model_can_be_moved_and_renamed(tmp_path):
    (folder := tmp_path / "before").mkdir()
    tenon.save(module := linear_model(), folder / "m.mlir")
    moved = folder.rename(tmp_path / "après move")
    np.testing.assert_array_equal(run((moved / "m.mlir").rename(moved / "N.MLIR")), run(module))


def test_saving_over_the_loaded_file_is_safe(tmp_path):
    path, width = tmp_path / "m.mlir", MAPPED_BYTES // 16
    tenon.save(original := linear_model(width), path)
    loaded = tenon.load(path)
    tenon.save(loaded, path)
    tenon.save(other := linear_model(width, seed=1), path)
    np.testing.assert_array_equal(run(loaded), run(original))
    np.testing.assert_array_equal(run(path), run(other))
    assert sorted(file.suffix for file in tmp_path.iterdir()) == [".mlir", ".safetensors"]


@pytest.mark.parametrize("make_copy", [shutil.copy, Path.rename], ids=["copied", "renamed"])
def test_saving_leaves_a_backup_its_weights(tmp_path, make_copy):
    tenon.save(original := linear_model(), path := tmp_path / "m.mlir")
    make_copy(path, tmp_path / "backup.mlir")
    tenon.save(linear_model(seed=1), path)
    np.testing.assert_array_equal(run(tmp_path / "backup.mlir"), run(original))


def test_a_weights_file_that_is_overwritten_in_use_is_an_error(tmp_path):
    tenon.save(linear_model(MAPPED_BYTES // 16), tmp_path / "m.mlir")
    loaded = tenon.load(tmp_path / "m.mlir")
    next(tmp_path.glob("*.safetensors")).write_bytes(b"short")
    with pytest.raises(tenon.TenonError, match="was overwritten"):
        run(loaded)


def test_the_weights_file_is_standard_safetensors(tmp_path):
    from safetensors.numpy import load_file

    tenon.save(linear_model(), tmp_path / "m.mlir")
    (path,) = tmp_path.glob("*.safetensors")
    np.testing.assert_equal(load_file(path), map_arrays(path)[0])
    assert list(load_file(path)) == ["w"]


def test_a_packed_module_unpacks():
    module = linear_model()
    np.testing.assert_array_equal(run(unpack_module(*pack_module(module), "pack")), run(module))


@pytest.mark.parametrize("path", sorted(STORED.glob("*.mlir")), ids=lambda path: path.stem)
def test_files_that_earlier_versions_wrote_give_the_same_results(path):
    """Never regenerate these. A change that breaks one needs a new version, and an upgrade."""
    arrays, _ = map_arrays(path.with_suffix(".arrays.safetensors"))
    module = tenon.load(path)
    feed = {name: arrays.pop(name) for name in input_names(entry_function(module))}
    assert_outputs(tenon.compile(module, "numpy")(feed), arrays)


def test_the_current_version_has_a_stored_file():
    assert (STORED / f"version_{FORMAT_VERSION}.mlir").exists()


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    tenon.save(linear_model(), path := tmp_path / "m.mlir")
    stated = f"tenon.format_version = {FORMAT_VERSION}"
    path.write_text(path.read_text().replace(stated, f"{stated}00").replace("matmul", "future"))
    with pytest.raises(tenon.TenonError, match="upgrade xdsl-tenon"):
        tenon.load(path)


@pytest.mark.parametrize("suffix", [".mlir", ".onnx"])
def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch, suffix):
    tenon.save(original := linear_model(), path := tmp_path / f"m{suffix}")
    before = sorted(tmp_path.iterdir())

    def disk_full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", disk_full)
    with pytest.raises(tenon.TenonError, match=r"cannot write .*No space left"):
        tenon.save(linear_model(seed=1), path)
    assert sorted(tmp_path.iterdir()) == before
    np.testing.assert_array_equal(run(path), run(original))


def test_outputs_keep_their_ssa_names_through_rewrites(tmp_path):
    (path := tmp_path / "model.mlir").write_text("""
        func.func private @grown(%v: tensor<f32>) -> tensor<f32> {
          %inner = "tenon.exp"(%v) : (tensor<f32>) -> tensor<f32>
          return %inner : tensor<f32>
        }
        func.func @main(%x: tensor<f32>) -> (tensor<f32>, tensor<f32>) {
          %minus = "tenon.neg"(%x) : (tensor<f32>) -> tensor<f32>
          %same = "tenon.neg"(%minus) : (tensor<f32>) -> tensor<f32>
          %called = func.call @grown(%x) : (tensor<f32>) -> tensor<f32>
          return %same, %called : tensor<f32>, tensor<f32>
        }""")
    module, x = tenon.load(path), np.float32(0)
    for form in (module, tenon.optimize(module)):
        assert tenon.compile(form, backend="numpy")(x=x) == {"same": 0, "called": 1}
    assert tenon.compile(tenon.grad(module, "x", "called"), backend="numpy")(x=x)["grad_x"] == 1
