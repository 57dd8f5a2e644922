"""The `tenon` command: run, build, check and bench."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from google.protobuf import text_format

from support.backends import every_backend
from support.small_models import CASES, mlp_output, mlp_proto, rows
from tenon.runtime.gpu.profiling import nodes_by_kernel
from tenon.tools.main import main


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs a command line in a folder with mlp.onnx and x.npy. Gives its status and its text."""
    monkeypatch.chdir(tmp_path)
    Path("mlp.onnx").write_bytes(mlp_proto().SerializeToString())
    np.save("x.npy", rows(3))

    def run(line):
        status, printed = main(line.split()), capsys.readouterr()
        if "--json" in line:
            return status, json.loads(printed.out, parse_constant=pytest.fail)
        return status, printed.out + printed.err

    return run


def write_model(signature, body):
    header = '<ir_version: 9, opset_import: ["" : 18]>'
    Path("m.onnxtxt").write_text(f"{header} m {signature} {{ {body} }}")


@every_backend
def test_run_saves_and_prints_the_outputs(command, backend):
    assert command(f"run mlp.onnx -i x=x.npy -o out.npz --backend {backend}")[0] == 0
    _, facts = command(f"run mlp.onnx -i x.npy --json --backend {backend}")
    for y in (np.load("out.npz")["y"], facts["outputs"]["y"]["values"]):
        np.testing.assert_allclose(y, mlp_output(rows(3)), rtol=1e-4, atol=1e-5)


def test_run_makes_up_the_inputs_that_are_missing(command):
    status, text = command("run mlp.onnx -i x.npy --wrt w1 --of y")
    assert status == 0
    assert "grad_w1: f32[4, 32]" in text
    assert "random values for grad_y [3, 2]" in text
    assert "y: f32[7, 2]" in command("run mlp.onnx --dim batch=1:7:9")[1]


def test_made_up_sizes_meet_the_conditions(command):
    assert command(f"run {CASES}/reshape_wildcard_needs_divisibility/model.onnxtxt")[0] == 0


@pytest.mark.builder
def test_a_built_plan_runs(command):
    _, facts = command(
        "build mlp.onnx --minShapes=x:1x4 --optShapes=x:2x4 --maxShapes=x:5x4 --json"
    )
    assert (facts["path"], facts["engines"]) == ("mlp.plan", 1)
    assert facts["ranges"] == {"batch": [1, 2, 5]}
    assert command("run mlp.plan -i x.npy -o y.npy")[0] == 0
    np.testing.assert_allclose(np.load("y.npy"), mlp_output(rows(3)), rtol=1e-4, atol=1e-5)


@pytest.mark.builder
def test_examples_need_no_cotangent(command):
    np.save("long.npy", rows(6))
    _, facts = command("build mlp.onnx --wrt x -i x.npy -i long.npy --json")
    assert facts["ranges"] == {"batch": [3, 6, 6]}


@pytest.mark.builder
@pytest.mark.parametrize("flags", ["--engine bare", "--engine -o bare"])
def test_build_writes_a_bare_engine(command, flags):
    command("build mlp.onnx -i x.npy --precision f32")
    assert command(f"build mlp.onnx -i x.npy --precision f32 {flags}")[0] == 0
    assert len(engine := Path("bare").read_bytes()) > 1000
    assert engine in Path("mlp.plan").read_bytes()


@pytest.mark.builder
def test_tritons_schema_reads_the_config(command):
    write_model(
        r'(float[n, 4] "a\"b", int64[2] i, float k) => (float y)',
        r'g = Gather("a\"b", i) s = ReduceSum<keepdims = 0>(g) y = Mul(s, k)',
    )
    # Not at the top: a host that runs only the `gpu` tests may lack it.
    from tritonclient.grpc import model_config_pb2 as schema

    assert command("build m.onnxtxt --dim n=1:8 --triton models")[0] == 0
    config = text_format.Parse(Path("models/m/config.pbtxt").read_text(), schema.ModelConfig())
    assert (config.platform, config.max_batch_size) == ("tensorrt_plan", 0)
    tensors = (*config.input, *config.output)
    assert {t.name: (schema.DataType.Name(t.data_type), list(t.dims)) for t in tensors} == {
        'a"b': ("TYPE_FP32", [-1, 4]),
        "i": ("TYPE_INT64", [2]),
        "k": ("TYPE_FP32", [1]),
        "y": ("TYPE_FP32", [1]),
        "tenon.status": ("TYPE_INT32", [1]),
    }
    assert Path("models/m/1/model.plan").stat().st_size > 1000


@every_backend
def test_check_passes_a_right_model(command, backend):
    status, facts = command(f"check mlp.onnx --wrt x --json --backend {backend}")
    assert (status, list(facts["errors"]), facts["differs"]) == (0, ["y", "grad_x"], False)


def test_check_finds_the_node_that_loses_precision(command):
    write_model(
        "(float[8, 8] x) => (float[8, 8] y)",
        "[exact] a = Neg(x) [lossy] b = MatMul(a, a) [later] y = Tanh(b)",
    )
    status, facts = command("check m.onnxtxt --precision bf16 --tolerance 1e-6 --json")
    assert (status, facts["first_difference"]["node"]) == (1, "lossy")


def test_check_finds_the_node_that_makes_nan(command):
    write_model(
        "(float[4] x) => (float[4] y)", "[flip] a = Neg(x) [root] b = Sqrt(a) [later] y = Tanh(b)"
    )
    status, text = command("check m.onnxtxt")
    assert status == 1
    assert "NaN, from node 'root'" in text
    assert command("run m.onnxtxt --json")[1]["outputs"]["y"]["values"] == ["nan"] * 4


@every_backend
def test_bench_gives_percentiles_and_nodes(command, backend):
    _, facts = command(f"bench mlp.onnx --iterations 7 --json --backend {backend}")
    assert facts["iterations"] == 7
    assert list(facts["latency_ms"].values()) == sorted(facts["latency_ms"].values())
    assert facts["nodes_ms"]
    if backend != "tensorrt":
        assert {"first", "squash", "second"} <= facts["nodes_ms"].keys()


def test_fused_kernels_are_traced_to_their_nodes():
    layers = [{"Name": "fused", "Metadata": "[node: a[0]]\x1f[node: /b]\x1e[node: /b]"}, "plain"]
    assert nodes_by_kernel(json.dumps({"Layers": layers})) == {"fused": ["a[0]", "/b"]}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("run absent.onnx", "absent.onnx: No such file"),
        ("run absent.plan", "absent.plan: No such file"),
        ("run mlp.onnx -i absent.npy", "absent.npy: No such file"),
        ("run mlp.onnx -i mlp.onnx", "not a whole .npy or .npz"),
        ("run mlp.onnx -i z=x.npy", "no input is named 'z'"),
        ("run mlp.onnx -i x.npy -i x.npy", "given twice"),
        ("run mlp.onnx -i x.npy -o x.npy", "one of the command's inputs"),
        ("run mlp.onnx -i x.npy --dim batch=1:2", "batch = 3, outside the range"),
        ("run mlp.onnx --wrt x -o y.npy", "several outputs"),
        ("run mlp.onnx --of y", "--of needs --wrt"),
        ("run mlp.onnx --dim n=1", "no dim is named 'n'"),
        ("check mlp.onnx --minShapes x:1x5", "does not fit the input 'x'"),
        ("build mlp.onnx", "--dim batch=MIN:OPT:MAX"),
        ("build mlp.onnx --dim batch=9:2:1", "min <= opt <= max"),
        ("build mlp.onnx -i x.npy -o mlp.onnx", "one of the command's inputs"),
        ("build mlp.onnx -i x.npy -o absent/m.plan", "there is no folder absent"),
    ],
)
def test_bad_input_gets_one_short_error_and_changes_no_file(command, line, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    status, text = command(line)
    assert status == 1
    assert message in text.splitlines()[-1]
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_help_imports_nothing_heavy():
    code = "from tenon.tools.main import main; main(['--help'])"
    result = subprocess.run([sys.executable, "-X", "importtime", "-c", code], capture_output=True)
    assert b"bench" in result.stdout
    assert not {b"numpy", b"xdsl", b"onnx"} & set(result.stderr.split())
