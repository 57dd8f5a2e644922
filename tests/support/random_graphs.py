"""Random graphs of shape ops, each with what NumPy gives for it at several sizes.

A graph starts as ONNX nodes, and ends with the ops that only the dialect has. Every step is drawn
so that NumPy can run it at the first sizes; at the others it may fail.
"""

import math
import random
from dataclasses import dataclass

import numpy as np
from onnx import helper, numpy_helper

import tenon

DIM_NAMES = ("n", "m", "k")
MAX_ELEMENTS = 4000


@dataclass(eq=False)
class Value:
    name: str
    arrays: list
    """One for each set of sizes, or None after a failure."""

    @property
    def shape(self):
        return self.arrays[0].shape

    @property
    def rank(self):
        return len(self.shape)


class RandomGraph(random.Random):
    def __init__(self, seed, onnx_steps, native_steps, dtype="float32"):
        super().__init__(seed)
        self.dtype = np.dtype(dtype)
        self.element = helper.np_dtype_to_tensor_dtype(self.dtype)
        self.sizes = [self._draw_sizes((1, 2, 2, 3, 4, 6) if seed % 4 else (0, 1, 2))]
        self.sizes += [self._draw_sizes((0, 1, 1, 2, 3, 4)) for _ in range(4)]
        self.runs = [True] * len(self.sizes)
        """Whether NumPy can run the graph at each set of sizes. None if it has no one answer."""
        self.nodes, self.constants, self.native, self.values, self.inputs = [], [], [], [], {}
        for _ in range(self.randint(1, 3)):
            self._add_input()
        self.tensors = list(self.values)
        self._grow(onnx_steps, self.randint(2, 10))
        self._grow(native_steps, self.randint(0, 3))

    def _draw_sizes(self, choices):
        return {name: self.choice(choices) for name in DIM_NAMES}

    def _add_input(self):
        dims = [self.choice((*DIM_NAMES, "n", 1, 2, 3, 4)) for _ in range(self.randint(0, 4))]
        numbers = np.random.default_rng(self.getrandbits(32))
        shapes = ([sizes.get(dim, dim) for dim in dims] for sizes in self.sizes)
        arrays = [np.asarray(numbers.integers(-9, 10, shape), self.dtype) for shape in shapes]
        self.values.append(value := Value(f"x{len(self.inputs)}", arrays))
        self.inputs[value.name] = dims

    def _grow(self, steps, count):
        for _ in range(count):
            saved = [list(part) for part in (self.nodes, self.values, self.runs, self.native)]
            try:
                result = self.choice(steps)(self, self.tensor())
            except (ValueError, IndexError):
                self.nodes, self.values, self.runs, self.native = saved
            else:
                self.tensors.append(result)

    def tensor(self):
        """Most often the latest, so that chains form."""
        return self.tensors[-1] if self.random() < 0.6 else self.choice(self.tensors)

    def axis(self, value):
        return self.randrange(value.rank)

    def constant(self, values, dtype="int64"):
        array = np.asarray(values, dtype)
        self.constants.append(numpy_helper.from_array(array, f"c{len(self.constants)}"))
        return Value(self.constants[-1].name, [array] * len(self.sizes))

    def node(self, op_type, reference, *inputs, **attributes):
        value = self._computed(reference, inputs)
        names = [operand.name for operand in inputs]
        self.nodes.append(helper.make_node(op_type, names, [value.name], **attributes))
        return value

    def op(self, build, reference, *inputs):
        value = self._computed(reference, inputs)
        self.native.append((value.name, build, [operand.name for operand in inputs]))
        return value

    def _computed(self, reference, inputs):
        arrays = []
        for sample, runs in enumerate(self.runs):
            try:
                array = np.asarray(reference(*(v.arrays[sample] for v in inputs))) if runs else None
                if runs and (math.prod(max(size, 1) for size in array.shape) > MAX_ELEMENTS):
                    raise UnspecifiedError
            except (ValueError, IndexError) as error:
                if sample == 0:
                    raise
                array, self.runs[sample] = None, None if type(error) is UnspecifiedError else False
            arrays.append(array)
        if arrays[0].ndim > 6:
            raise UnspecifiedError
        self.values.append(value := Value(f"v{len(self.values)}", arrays))
        return value

    def outputs(self):
        """The values that nothing reads, so that each op has to run."""
        read = {name for node in self.nodes for name in node.input}
        read |= {name for _, _, inputs in self.native for name in inputs}
        return [value for value in self.values if value.name not in read]

    def onnx_model(self):
        inputs = [helper.make_tensor_value_info(n, self.element, d) for n, d in self.inputs.items()]
        wanted = {value.name for value in self.outputs()}
        wanted |= {name for _, _, operands in self.native for name in operands}
        made = [node.output[0] for node in self.nodes]
        outputs = [helper.make_empty_tensor_value_info(name) for name in made if name in wanted]
        outputs = outputs or [helper.make_empty_tensor_value_info("x0")]
        graph = helper.make_graph(self.nodes, "random", inputs, outputs, self.constants)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 19)])

    def module(self):
        imported = tenon.load(self.onnx_model())

        def function(*arguments):
            tensors = dict(zip(self.inputs, arguments, strict=True))
            tensors |= tenon.call(imported, tensors)
            for name, build, operands in self.native:
                tensors[name] = build(*(tensors[operand] for operand in operands))
            return {f"y_{value.name}": tensors[value.name] for value in self.outputs()}

        return tenon.trace(function, {n: (self.dtype, dims) for n, dims in self.inputs.items()})

    def feed(self, sample):
        return {value.name: value.arrays[sample] for value in self.values[: len(self.inputs)]}

    def expected(self, sample):
        return {f"y_{value.name}": value.arrays[sample] for value in self.outputs()}


class UnspecifiedError(ValueError):
    """The sizes are of no use to the test, though they may be right."""
