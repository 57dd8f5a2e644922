"""Checks on modules."""

import io

from xdsl.parser import Parser
from xdsl.printer import Printer

from tenon.dialects.registry import new_context
from tenon.dialects.types import dims_of, dtype_of
from tenon.dialects.verification import verify
from tenon.lowering import tensorrt_api
from tenon.lowering.network import NetworkEmitter
from tenon.lowering.partition import engines_in


def to_text(module, generic=False):
    Printer(stream := io.StringIO(), print_generic_format=generic).print_op(module)
    return stream.getvalue()


def parse(text):
    module = Parser(new_context(), text).parse_module()
    verify(module)
    return module


def assert_tensorrt_infers_our_types(partitioned):
    """Compares each layer's type with what the real network infers for it."""
    builder = tensorrt_api.tensorrt().Builder(tensorrt_api.logger())
    for engine in engines_in(partitioned):
        emitter = NetworkEmitter(tensorrt_api.create_network(builder))
        emitter.emit_function(engine)
        for value, tensor in emitter.tensors.items():
            assert tensor.dtype == tensorrt_api.data_type(dtype_of(value)), value.owner
            for ours, theirs in zip(dims_of(value), tensor.shape, strict=True):
                assert theirs == -1 or not isinstance(ours, int) or ours == theirs, value.owner
