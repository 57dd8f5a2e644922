"""The arrays of ONNX tensors, as views of the files that hold them."""

import math
from pathlib import Path

import ml_dtypes
import numpy as np
import onnx
from onnx import TensorProto

from tenon.dialects.dtypes import ALL_DTYPES, FLOATS, Array, DType
from tenon.dialects.errors import TenonError, UnsupportedError
from tenon.formats.sources import companion_path, reading, source_bytes

OWN_FILE = "\0"
"""The location of bytes that lie in the model's own file. No path can be spelt this way."""


class TensorReader:
    """Reads the tensors of the model at `path`, whose bytes are `contents`, or of one in memory."""

    def __init__(self, path: Path | None = None, contents: Array | None = None) -> None:
        self._path = path
        self._files = {} if contents is None else {OWN_FILE: contents}

    def array(self, tensor: TensorProto) -> Array:
        try:
            return self._array(tensor)
        except TenonError as error:
            raise type(error)(f"tensor {tensor.name!r}: {error}") from None
        except (ValueError, TypeError, OverflowError) as error:
            raise TenonError(f"tensor {tensor.name!r} is damaged: {error}") from None

    def _array(self, tensor: TensorProto) -> Array:
        dtype, shape = _dtype(tensor.data_type), tuple(tensor.dims)
        if min(shape, default=0) < 0:
            raise TenonError(f"{list(shape)} is not a shape")
        size = packed_size(dtype, shape)
        if tensor.data_location == TensorProto.EXTERNAL:
            raw = self._external_bytes(tensor, size)
        elif tensor.HasField("raw_data"):
            raw = np.frombuffer(tensor.raw_data, np.uint8)
        else:
            return onnx.numpy_helper.to_array(tensor)
        if raw.size != size:
            raise TenonError(f"{dtype}{list(shape)} takes {size} bytes, but there are {raw.size}")
        if bit_width(dtype) >= 8:
            return raw.view(dtype).reshape(shape)
        packed = TensorProto(data_type=tensor.data_type, dims=shape, raw_data=raw.tobytes())
        return onnx.numpy_helper.to_array(packed)

    def _external_bytes(self, tensor: TensorProto, size: int) -> Array:
        entries = {entry.key: entry.value for entry in tensor.external_data}
        location = entries.get("location", "")
        offset, length = int(entries.get("offset", 0)), int(entries.get("length", 0)) or size
        if length == 0:
            return np.empty(0, np.uint8)
        contents = self._file(location)
        if not 0 <= offset <= offset + length <= contents.size:
            raise TenonError(
                f"its weights file {location!r} is cut short: it has {contents.size} bytes, "
                f"and the tensor takes {length} from {offset} on"
            )
        return contents[offset : offset + length]

    def _file(self, location: str) -> Array:
        if location not in self._files:
            if self._path is None:
                raise TenonError(
                    f"its data is in the file {location!r}; pass the model's path to tenon.load"
                )
            path = companion_path(self._path, location)
            with reading(path):
                self._files[location] = source_bytes(path)
        return self._files[location]


def external_tensor(location: str, offset: int, length: int) -> TensorProto:
    """The fields that say where a tensor's bytes lie."""
    tensor = TensorProto(data_location=TensorProto.EXTERNAL)
    for key, value in {"location": location, "offset": offset, "length": length}.items():
        tensor.external_data.add(key=key, value=str(value))
    return tensor


def packed_size(dtype: DType, shape: tuple[int, ...]) -> int:
    return -(-math.prod(shape) * bit_width(dtype) // 8)


def bit_width(dtype: DType) -> int:
    """ONNX packs the types that are narrower than a byte."""
    if dtype.kind != "V" or dtype.itemsize > 1:
        return 8 * dtype.itemsize
    return int((ml_dtypes.finfo if dtype in FLOATS else ml_dtypes.iinfo)(dtype).bits)


def _dtype(code: int) -> DType:
    if code not in onnx.helper.get_all_tensor_dtypes():
        raise TenonError(f"{code} is not an element type")
    if (dtype := onnx.helper.tensor_dtype_to_np_dtype(code)) not in ALL_DTYPES:
        raise UnsupportedError(f"tensors of {TensorProto.DataType.Name(code)} are not supported")
    return dtype
