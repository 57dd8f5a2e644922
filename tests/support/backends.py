import pytest

every_backend = pytest.mark.parametrize(
    "backend", ["numpy", "trt-sim", pytest.param("tensorrt", marks=pytest.mark.gpu)]
)
