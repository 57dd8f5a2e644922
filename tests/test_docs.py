"""Runs every snippet of the manual, and checks its links and its generated pages."""

import re
import runpy
import shlex
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import onnx
import pytest

from tenon.runtime.backends import gpu_problem
from tenon.tools.main import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)

MODEL = """
<ir_version: 10, opset_import: ["" : 21]>
model (float[batch, 4] x) => (float[batch, 2] y) {
    [hidden] product = MatMul(x, w1)
    [activation] h = Tanh(product)
    [head] y = MatMul(h, w2)
}
"""


def write_model(path):
    model, rng = onnx.parser.parse_model(MODEL), np.random.default_rng(0)
    for name, shape in (("w1", (4, 8)), ("w2", (8, 2))):
        weight = rng.standard_normal(shape, np.float32)
        model.graph.initializer.append(onnx.numpy_helper.from_array(weight, name))
    onnx.save(model, path)


def can_run(needs):
    if "gpu" in needs and gpu_problem():
        return False
    return "torch" not in needs or find_spec("torch") is not None


@pytest.mark.builder
@each_page
def test_snippets_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_model("model.onnx")
    namespace = {}
    blocks = re.findall(r"^```(\w+)(.*?)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    for language, needs, code in blocks:
        if language == "python" and can_run(needs):
            exec(compile(code, str(page), "exec"), namespace)
        elif language == "console" and can_run(needs):
            for line in code.replace("\\\n", "").splitlines():
                if line.startswith(("$ tenon", "$ xdsl-opt")):
                    run_command(*shlex.split(line, comments=True)[1:])


def run_command(program, *arguments):
    if program == "tenon":
        assert main(arguments) == 0
    else:
        subprocess.run([Path(sys.executable).with_name(program), *arguments], check=True)


@each_page
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_the_references_are_up_to_date():
    for name, text in runpy.run_path(ROOT / "docs" / "generate.py")["pages"]().items():
        assert (ROOT / "docs" / name).read_text() == text, "run docs/generate.py"
