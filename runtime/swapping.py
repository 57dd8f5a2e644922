"""A swappable weight is an argument that the runtime supplies, so no engine holds its value."""

from collections.abc import Collection

from xdsl.dialects.builtin import ModuleOp
from xdsl.rewriter import Rewriter

from tenon.dialects.dtypes import FLOATS, Array
from tenon.dialects.errors import unknown_name
from tenon.dialects.functions import input_names, output_names, set_names
from tenon.formats.names import UniqueNames
from tenon.transforms.calling import weights_of
from tenon.transforms.grad import flat_entry_function


def lift_weights(module: ModuleOp, names: bool | Collection[str]) -> dict[str, Array]:
    """Makes the named weights, or else all of floats, the entry function's last arguments."""
    function = flat_entry_function(module)
    block = function.body.block
    weights = weights_of(block)
    if isinstance(names, bool):
        names = [name for name, weight in weights.items() if weight.data.dtype in FLOATS]
    inputs, outputs = input_names(function), output_names(function)
    unique, arrays = UniqueNames([*inputs, *outputs]), {}
    for name in dict.fromkeys([names] if isinstance(names, str) else names):
        if (weight := weights.get(name)) is None:
            raise unknown_name("weight", name, weights)
        arrays[name] = weight.data.array
        inputs.append(unique.claim(name))
        Rewriter.replace_op(weight, [], [block.insert_arg(weight.result.type, len(block.args))])
    function.update_function_type()
    set_names(function, inputs, outputs)
    return arrays
