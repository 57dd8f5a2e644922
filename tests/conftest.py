import os

import pytest

from tenon.lowering.tensorrt_api import installed_package
from tenon.runtime.backends import gpu_problem


@pytest.fixture(scope="session", autouse=True)
def temporary_cache(tmp_path_factory):
    """Keeps the tests, and the commands that they start, out of the user's cache folder."""
    os.environ["TENON_CACHE_DIR"] = str(tmp_path_factory.mktemp("cache"))


def pytest_runtest_setup(item):
    if item.get_closest_marker("builder") and installed_package() is None:
        pytest.skip("TensorRT is not installed")
    if item.get_closest_marker("gpu") and (problem := gpu_problem()):
        pytest.skip(f"no GPU is usable: {problem}")
