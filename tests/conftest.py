import pytest

from tenon.lowering.tensorrt_api import installed_package


def pytest_collection_modifyitems(items):
    if installed_package() is None:
        for item in items:
            if item.get_closest_marker("builder"):
                item.add_marker(pytest.mark.skip(reason="TensorRT is not installed"))
