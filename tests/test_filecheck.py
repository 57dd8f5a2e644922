"""Runs each file under filecheck/ with lit."""

import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent / "filecheck"
FILES = sorted(path for path in ROOT.rglob("*") if path.suffix in (".mlir", ".onnxtxt"))


@pytest.mark.parametrize("path", FILES, ids=lambda path: str(path.relative_to(ROOT)))
def test_filecheck(path, tmp_path):
    lit = Path(sys.executable).with_name("lit")
    command = [lit, "--verbose", f"--param=output={tmp_path}", path]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
