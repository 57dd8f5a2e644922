"""The Grad-CAM example, run as a user would."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image


@pytest.mark.models
def test_grad_cam_finds_the_cat_and_the_coffee(tmp_path):
    script = Path(__file__).parents[1] / "examples" / "grad_cam.py"
    printed = subprocess.check_output([sys.executable, script], cwd=tmp_path, text=True)
    peaks = {name: int(x) for name, x in re.findall(r"(\w+): .* x=(\d+)", printed)}
    assert peaks["tabby"] < Image.open(tmp_path / "grad_cam.png").width / 2 < peaks["espresso"]
