"""The examples that the README and the embedding page lead to."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"


def run_example(name, *arguments):
    command = [sys.executable, EXAMPLES / name, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.mark.builder
def test_the_main_job():
    result = run_example("minilm_attribution.py", "A cat sleeps.", "A kitten takes a nap.")
    assert "built 1 engine" in result.stdout
    assert "0 ops left on the host" in result.stdout
    assert 0.5 < float(re.search(r"similarity (\S+)", result.stdout)[1]) < 0.9
    sizes = dict(re.findall(r"^(\w+) +\S+ +([\d.]+)  #", result.stdout, re.MULTILINE))
    assert float(sizes["kitten"]) > float(sizes["takes"])


def test_the_main_job_names_a_missing_model():
    result = run_example("minilm_attribution.py", "--model", "absent.onnx")
    assert result.returncode == 1
    assert re.fullmatch(r"error: .*absent\.onnx.*\n", result.stderr)


@pytest.mark.builder
def test_an_op_from_another_package(capsys):
    centres = runpy.run_path(EXAMPLES / "custom_op.py")["main"]()
    assert "on the host: []" in capsys.readouterr().out
    assert sorted(centres.round().tolist()) == [[-5, 0], [0, 5], [5, 0]]
