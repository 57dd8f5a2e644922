import os
import tempfile

import pytest

from tenon.lowering.tensorrt_api import installed_package
from tenon.runtime.backends import gpu_problem


def pytest_configure(config):
    """Keeps the tests, and the commands that they start, out of the user's cache folder."""
    folder = tempfile.TemporaryDirectory(prefix="tenon-cache-")
    config.add_cleanup(folder.cleanup)
    os.environ["TENON_CACHE_DIR"] = folder.name


def pytest_runtest_setup(item):
    if item.get_closest_marker("builder") and installed_package() is None:
        pytest.skip("TensorRT is not installed")
    if item.get_closest_marker("gpu") and (problem := gpu_problem()):
        pytest.skip(f"no GPU is usable: {problem}")
