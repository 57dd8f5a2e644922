"""Each bad file gets a short error that names it and the cause, through every way in."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest

import tenon
from support.files import linear_model, run
from support.onnx_files import to_onnx
from tenon.tools import main as tenon_command
from tenon.tools import opt

LFS_POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:0123\nsize 90387606\n"
VECTOR = "tensor<2xf32>"
BAD_FILES = {}


def bad(name, cause):
    def register(make):
        BAD_FILES[name] = make, cause
        return make

    return register


def bad_text(name, cause, text):
    bad(name, cause)(lambda path: path.write_text(text))


def onnx_text(body, signature="(float[2] x) => (float[2] y)"):
    return f'<ir_version: 10, opset_import: ["": 21]> g {signature} {{ {body} }}'


def bad_onnx(stem, cause, text):
    bad_text(f"{stem}.onnxtxt", cause, text)
    bad(f"{stem}.onnx", cause)(lambda path: onnx.save(onnx.parser.parse_model(text), path))


def mlir_text(*lines, type=VECTOR):
    body = "\n".join(line.replace("TYPE", type) for line in lines)
    return f"func.func @main(%x: {type}) -> {type} {{\n{body}\nfunc.return %y : {type}\n}}"


def neg(result, operand):
    return f"%{result} = tenon.neg %{operand} : (TYPE) -> TYPE"


def cut(path, source=None):
    contents = (source or path).read_bytes()
    path.write_bytes(contents[: len(contents) * 2 // 3])


def saved(path, location=None):
    """Saves a model with a weights file, and gives that file. `location` replaces its name."""
    if path.suffix == ".mlir":
        tenon.save(linear_model(), path)
        (weights,) = path.parent.glob("*.safetensors")
        path.write_text(path.read_text().replace(weights.name, location or weights.name))
        return weights
    model, weights = to_onnx(linear_model()), path.with_name("weights.bin")
    weights.write_bytes(model.graph.initializer[0].raw_data)
    model.graph.initializer[0].ClearField("raw_data")
    model.graph.initializer[0].data_location = onnx.TensorProto.EXTERNAL
    model.graph.initializer[0].external_data.add(key="location", value=location or weights.name)
    path.write_bytes(model.SerializeToString())
    return weights


def weights_outside(path, location):
    saved(path, location).rename(path.parent.parent / "outside")


def linked_outside(path):
    weights_outside(path, "link")
    path.with_name("link").symlink_to("../outside")


for suffix in ("onnx", "onnxtxt", "mlir"):
    bad_text(f"empty.{suffix}", "is empty", "")
    bad_text(f"pointer.{suffix}", "Git LFS pointer", LFS_POINTER)
    bad(f"absent.{suffix}", "No such file")(lambda path: None)
    bad(f"folder.{suffix}", "Is a directory")(Path.mkdir)

for suffix in ("onnx", "mlir"):
    bad(f"no_weights.{suffix}", "is missing")(lambda path: saved(path).unlink())
    bad(f"short_weights.{suffix}", "cut short")(lambda path: cut(saved(path)))
    bad(f"pointer_weights.{suffix}", "Git LFS")(lambda path: saved(path).write_text(LFS_POINTER))
    leaves = "leaves the model's folder"
    bad(f"parent.{suffix}", leaves)(lambda path: weights_outside(path, "../outside"))
    bad(f"absolute.{suffix}", leaves)(
        lambda path: weights_outside(path, str(path.parent.parent / "outside"))
    )
    bad(f"link.{suffix}", leaves)(linked_outside)
    bad(f"long_name.{suffix}", "too long")(lambda path: saved(path, "w" * 300))
    bad(f"long_path.{suffix}", "too long")(lambda path: saved(path, "w" * 5000))

bad("cut.onnx", "cut short")(lambda path: (saved(path), cut(path)))
bad("cut.mlir", "the text ends here")(lambda path: (saved(path), cut(path)))
bad_text("cut.onnxtxt", "line: 1", onnx_text("y = Neg(x)")[:-4])
bad_text("page.onnx", "not an ONNX model", "<!DOCTYPE html><html>Sign in</html>")
bad("binary.mlir", "not UTF-8")(lambda path: path.write_bytes(b"ML\xefR\x00"))
bad_text(
    "overflow.mlir",
    "out of the range of float16",
    mlir_text("%y = tenon.constant data = <[1.0e9] : TYPE> : () -> TYPE", type="tensor<1xf16>"),
)
bad("name.onnx", "not UTF-8")(
    lambda path: path.write_bytes(
        to_onnx(linear_model()).SerializeToString().replace(b"bat", b"\xffat")
    )
)
bad_onnx("opset", "-5", onnx_text("y = Neg(x)").replace("21", "-5"))
bad_text("model.pt", "expected the extension", "weights")

bad_onnx("cycle", "cycle", onnx_text("a = Add(x, y)  y = Neg(a)"))
bad_text("cycle.mlir", "before its definition", mlir_text(neg("a", "y"), neg("y", "a")))
bad_onnx("undefined", "nothing defines the tensor 'a'", onnx_text("y = Neg(a)"))
bad_text("undefined.mlir", "used but not defined", mlir_text(neg("y", "a")))
bad_text("late.mlir", "before its definition", mlir_text(neg("y", "a"), neg("a", "x")))

bad_text("deep.mlir", "regions nest deeper", "builtin.module {" * 5000 + "}" * 5000)
bad_text("deep_list.mlir", "nests too deeply", f"#a = {'[' * 5000}{']' * 5000}")
bad_text(
    "deep.onnxtxt",
    "nest too deeply",
    onnx_text("y = If(x) <then_branch = g () => (y) {" * 5000 + "}>" * 5000),
)


@bad("deep.onnx", "nest too deeply")
def deep_graphs(path):
    from tenon.formats.protobuf_wire import field_header

    contents = b""
    for field in [6, 5, 1] * 5000 + [7]:
        contents = field_header(field, len(contents)) + contents
    path.write_bytes(contents)


MILLIONS = "s = Constant<value_ints = [1000000, 1000000]>()"
bad_onnx("terabytes", "too large", onnx_text(f"{MILLIONS} c = ConstantOfShape(s) y = Exp(c)"))
bad_text(
    "terabytes.mlir",
    "too large",
    mlir_text("%y = arith.constant dense<1.0> : TYPE", type="tensor<1000000x1000000xf32>"),
)

SUM = " + ".join(f"d{i}" for i in range(30))
bad_text(
    "explosion.mlir",
    "shape expression grows past",
    mlir_text(neg("y", "x"), type=f"tensor<?xf32, #tenon.dims<{'*'.join([f'({SUM})'] * 30)}>>"),
)
bad_text(
    "code.mlir",
    "'>' expected",
    mlir_text(neg("y", "x"), type='tensor<?xf32, #tenon.dims<print("hello")>>'),
)
bad_text(
    "aliases.mlir",
    "stands for too long a text",
    "#a0 = 0\n" + "".join(f"#a{i + 1} = [#a{i}, #a{i}]\n" for i in range(64)),
)


def make(name, folder):
    (path := folder / "model" / name).parent.mkdir(parents=True)
    BAD_FILES[name][0](path)
    return path


def assert_short(message, path):
    assert str(path) in message
    assert BAD_FILES[path.name][1] in message
    assert len(message) < 800
    assert "Traceback" not in message


@pytest.mark.parametrize("name", BAD_FILES)
def test_bad_files(name, tmp_path, capsys):
    path = make(name, tmp_path)
    with pytest.raises(tenon.TenonError) as caught:
        tenon.load(path)
    assert_short(str(caught.value), path)
    assert opt.main([str(path)]) == 1
    assert_short(capsys.readouterr().err, path)
    if path.suffix != ".pt":
        assert tenon_command.main(["run", str(path)]) == 1
        assert_short(capsys.readouterr().err, path)


@pytest.mark.skipif(os.name != "posix", reason="the cap is a POSIX resource limit")
def test_bad_files_under_a_memory_cap(tmp_path):
    paths = [str(make(name, tmp_path / name)) for name in BAD_FILES]
    script = (
        "import resource, sys; resource.setrlimit(resource.RLIMIT_AS, (8 << 30, 8 << 30))\n"
        "from tenon.tools.opt import main\n"
        "print(sum(main([path]) for path in sys.argv[1:]))"
    )
    result = subprocess.run([sys.executable, "-c", script, *paths], capture_output=True, text=True)
    assert result.stdout.strip() == str(len(paths)), result.stderr
    assert "memory" not in result.stderr.replace(str(tmp_path), "")


@pytest.mark.parametrize("step", ["Mul(v{i}, v{i})", "Concat<axis = 0>(v{i}, v{i})"])
def test_shape_arithmetic_that_doubles_at_each_node(step):
    start = "s = Shape(x)  one = Constant<value_ints = [1]>()  v0 = Add(s, one) "
    steps = " ".join(f"v{i + 1} = {step.format(i=i)}" for i in range(200))
    model = onnx.parser.parse_model(onnx_text(start + steps, "(float[n] x) => (v200)"))
    if step.startswith("Mul"):
        outputs = tenon.compile(tenon.load(model), "numpy")(x=np.zeros(0, np.float32))
        assert outputs["v200"] == [1]
    else:
        with pytest.raises(tenon.TenonError, match="too large"):
            tenon.load(model)


@pytest.mark.parametrize("suffix", ["onnx", "mlir"])
def test_files_that_a_model_cache_links_to_its_blobs(tmp_path, suffix):
    for folder in ("blobs", "snapshot"):
        (tmp_path / folder).mkdir()
    path = tmp_path / "snapshot" / f"m.{suffix}"
    for number, file in enumerate((saved(path), path)):
        file.rename(tmp_path / "blobs" / str(number))
        file.symlink_to(f"../blobs/{number}")
    np.testing.assert_array_equal(run(path), run(linear_model()))


@pytest.mark.parametrize("suffix", ["onnxtxt", "mlir"])
def test_text_as_windows_saves_it(tmp_path, suffix, capsys):
    if suffix == "mlir":
        saved(path := tmp_path / "m.mlir")
    else:
        (path := tmp_path / "m.onnxtxt").write_text(onnx.printer.to_text(to_onnx(linear_model())))
    variant = shutil.copy(path, tmp_path / f"VARIANT.{suffix.upper()}")
    variant.write_text(path.read_text(), "utf-8-sig", newline="\r\n")
    np.testing.assert_array_equal(run(variant), run(path))
    assert [opt.main([str(path)]), capsys.readouterr()] == [
        opt.main([str(variant)]),
        capsys.readouterr(),
    ]


@pytest.mark.parametrize("source", [None, b"bytes", onnx.GraphProto(), onnx.ModelProto()])
def test_objects_that_are_no_model(source):
    with pytest.raises(tenon.TenonError, match=r"onnx\.ModelProto|no graph"):
        tenon.load(source)
