"""Reading other libraries' arrays as NumPy's."""

import sys
from typing import Any

import numpy as np

from tenon.dialects.dtypes import BF16, Array


def host_array(value: Any) -> Array:
    """A copy if the value is on a GPU, and otherwise a view where that is possible."""
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    if torch and isinstance(value, torch.Tensor):
        if value.dtype == torch.bfloat16:
            return value.detach().view(torch.int16).numpy(force=True).view(BF16)
        return value.numpy(force=True)
    if cupy and isinstance(value, cupy.ndarray):
        return value.get()
    if hasattr(value, "__dlpack__") and not hasattr(value, "__array__"):
        return np.from_dlpack(value, device="cpu")
    return np.asarray(value)
