"""`tenon-opt`, and Tenon's formats in a stock `xdsl-opt`."""

import subprocess
import sys

import numpy as np
import onnx
import pytest
from xdsl.xdsl_opt_main import xDSLOptMain

import tenon
from support.files import linear_model, run
from tenon.tools.opt import main

GOOD = "func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {\n func.return %x : tensor<2xf32>\n}\n"
UNVERIFIED = GOOD.replace(" func.", "%y = tenon.not %x : (tensor<2xf32>) -> tensor<2xf32>\n func.")


@pytest.fixture(autouse=True)
def models(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("m.onnx", "m.mlir"):
        tenon.save(linear_model(), name)


@pytest.mark.parametrize("source", ["m.onnx", "m.mlir"])
@pytest.mark.parametrize("destination", ["other/n.onnx", "other/n.MLIR", "m.onnx", "m.mlir"])
def test_the_output_keeps_the_weights(tmp_path, source, destination):
    (tmp_path / "other").mkdir()
    assert main([source, "-p", "tenon-optimize", "--print-op-generic", "-o", destination]) == 0
    np.testing.assert_array_equal(run(tmp_path / destination), run(linear_model()))


def test_a_gradient_goes_to_onnx():
    assert main(["m.onnx", "-p", 'tenon-grad{wrt="w"}', "-t", "onnx", "-o", "g.bin"]) == 0
    assert [output.name for output in onnx.load("g.bin").graph.output] == ["y", "grad_w"]


def test_printed_text_pipes_on_but_cannot_pose_as_a_model(tmp_path, capsys):
    main(["m.onnx"])
    (tmp_path / "printed.mlir").write_text(capsys.readouterr().out)
    assert main(["printed.mlir", "-p", "tenon-optimize"]) == 0
    assert main(["printed.mlir", "-o", "out.mlir"]) == 1
    assert "without its weights file" in capsys.readouterr().err
    with pytest.raises(tenon.TenonError, match="names no weights file"):
        tenon.load("printed.mlir")


@pytest.mark.parametrize("options", [[], ["--split-input-file"]])
def test_a_failure_leaves_the_output_as_it_was(tmp_path, options):
    (tmp_path / "bad.mlir").write_text(f"{GOOD}// -----\n{UNVERIFIED.replace('main', 'other')}")
    (tmp_path / "out.mlir").write_text("before")
    assert main(["bad.mlir", "-o", "out.mlir", *options]) == 1
    assert (tmp_path / "out.mlir").read_text() == "before"


def test_diagnostics_give_the_line_in_the_whole_file(tmp_path, capsys):
    (tmp_path / "parts.mlir").write_text("// -----\n".join([GOOD, UNVERIFIED, "nonsense\n", GOOD]))
    options = ["--split-input-file", "--verify-diagnostics", "--parsing-diagnostics"]
    assert main(["parts.mlir", *options]) == 0
    printed = capsys.readouterr().out
    assert "parts.mlir:6: tenon.not of f32[2]: does not take f32" in printed
    assert "parts.mlir:11:1: " in printed
    assert printed.count("func.func @main") == 2


def test_print_between_passes(capsys):
    main(["m.onnx", "-p", "tenon-freeze-weights,cse", "--print-between-passes"])
    printed = capsys.readouterr().out
    assert printed.startswith("IR after tenon-freeze-weights:")
    assert printed.count("tenon.constant") == 2


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["-p", "tenon-optimise"], "tenon-optimise"),
        (["-p", "tenon-grad"], "wrt"),
        (["-p", "tenon-grad{"], "pipeline"),
        (["-p", 'tenon-grad{wrt="z"}'], "m.onnx: no input, weight or tensor is named 'z'"),
        (["-t", "onnx"], "needs -o"),
        (["-o", "absent/m.mlir"], "cannot write absent/m.mlir"),
    ],
)
def test_wrong_options(options, cause, capsys):
    assert main(["m.onnx", *options]) == 1
    assert cause in capsys.readouterr().err


def test_help_imports_nothing_heavy():
    script = (
        "import atexit, sys; from tenon.tools.opt import main\n"
        "atexit.register(lambda: print({'numpy', 'onnx'} & set(sys.modules))); main(['--help'])"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.stdout.endswith("set()\n")


def test_a_stock_xdsl_opt_reads_and_writes_models(tmp_path):
    xDSLOptMain(args=["m.onnx", "-p", "tenon-optimize", "-t", 'tenon{path="a.mlir"}']).run()
    xDSLOptMain(args=["a.mlir", "-f", "tenon", "-t", 'onnx{path="b.onnx"}']).run()
    np.testing.assert_array_equal(run(tmp_path / "b.onnx"), run(linear_model()))
