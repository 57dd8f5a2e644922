"""One bare engine, for programs other than Tenon to load."""

from collections.abc import Iterator

from google.protobuf.text_encoding import CEscape
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import CallOp, FuncOp
from xdsl.rewriter import InsertPoint

from tenon.dialects.dtypes import DType
from tenon.dialects.errors import TenonError
from tenon.dialects.functions import entry_function, input_names, output_names, returned_values
from tenon.dialects.types import Spec, dtype_of, rank_of, spec_of, tensor_type
from tenon.lowering.legalize import LayerBuilder
from tenon.lowering.partition import engines_in
from tenon.lowering.shape_layers import lower_shapes_and_constants


def only_engine(module: ModuleOp) -> FuncOp:
    """The engine of a partitioned module, if it does all the work under the model's own names."""
    engines, main = engines_in(module), entry_function(module)
    if len(engines) != 1:
        raise _not_bare(f"the model becomes {len(engines)} engines")
    (call,) = (op for op in main.walk() if isinstance(op, CallOp))
    inputs = dict(zip(input_names(main), main.args, strict=True))
    for name, operand in zip(input_names(engines[0]), call.operands, strict=True):
        if inputs.get(name) is not operand:
            raise _not_bare(f"the host computes the engine's input {name!r}")
    results = dict(zip(output_names(engines[0]), call.results, strict=True))
    for name, value in zip(output_names(main), returned_values(main), strict=True):
        if results.get(name) is not value:
            raise _not_bare(f"the host supplies the output {name!r}")
    return engines[0]


def _not_bare(reason: str) -> TenonError:
    return TenonError(f"one bare engine cannot run this model: {reason}; build a plan instead")


def triton_config(engine: FuncOp) -> str:
    """The text of config.pbtxt. The batch axis is an ordinary one, as in the model."""

    def tensors(kind: str, names: list[str], specs: Iterator[Spec]) -> Iterator[str]:
        for name, spec in zip(names, specs, strict=True):
            dims = ", ".join(str(dim if isinstance(dim, int) else -1) for dim in spec.dims)
            yield (
                f'{kind} {{\n  name: "{CEscape(name.encode(), as_utf8=False)}"\n'
                f"  data_type: {_triton_type(spec.dtype)}\n  dims: [{dims}]\n}}\n"
            )

    return "".join(
        [
            'platform: "tensorrt_plan"\nmax_batch_size: 0\n',
            *tensors("input", input_names(engine), map(spec_of, engine.args)),
            *tensors("output", output_names(engine), map(spec_of, returned_values(engine))),
        ]
    )


def _triton_type(dtype: DType) -> str:
    return "TYPE_" + dtype.name.replace("bfloat", "bf").replace("float", "fp").upper()


def without_scalars(engine: FuncOp) -> FuncOp:
    """A copy that takes and gives a vector of one element for each scalar, as Triton needs."""
    block = (engine := engine.clone()).body.block
    terminator = block.last_op
    assert terminator is not None
    builder = LayerBuilder(InsertPoint.before(terminator))
    outputs = [builder[value] for value in terminator.operands]
    terminator.set_operands([(t if rank_of(t.value) else t.reshape([1])).value for t in outputs])
    builder = LayerBuilder(InsertPoint.at_start(block))
    for scalar in [argument for argument in block.args if not rank_of(argument)]:
        vector = block.insert_arg(tensor_type(dtype_of(scalar), [1]), scalar.index)
        scalar.replace_all_uses_with(builder[vector].reshape([]).value)
        block.erase_arg(scalar)
    engine.update_function_type()
    lower_shapes_and_constants(engine)
    return engine
