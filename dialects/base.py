"""The base of every op in both dialects: a shape rule and a NumPy meaning, each stated once."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
from xdsl.dialects.builtin import FunctionType
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.irdl import IRDLOperation, irdl_op_definition, traits_def
from xdsl.parser import Parser
from xdsl.pattern_rewriter import RewritePattern
from xdsl.printer import Printer
from xdsl.traits import HasCanonicalizationPatternsTrait, NoMemoryEffect

from tenon.dialects.checks import Check, Requirement, ShapeError
from tenon.dialects.dims import is_named, symbol_name
from tenon.dialects.dtypes import Array
from tenon.dialects.errors import TenonError
from tenon.dialects.properties import PlainPropertyDef
from tenon.dialects.types import Spec, dtype_of, spec_of, verify_encoding

RunBlock = Callable[[Block, Sequence[Array]], list[Array]]


class HasCanonicalPatterns(HasCanonicalizationPatternsTrait):
    @classmethod
    def get_canonicalization_patterns(cls) -> tuple[RewritePattern, ...]:
        from tenon.transforms.stock import CanonicalPatterns

        return (CanonicalPatterns(),)


class TensorOp(IRDLOperation):
    """An op on ranked tensors, whose result types follow from its operands and properties.

    All such ops share one custom form, which leaves out properties at their defaults:

        %y = tenon.transpose %x permutation = [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
    """

    PLAIN_PROPERTIES: ClassVar[Mapping[str, PlainPropertyDef]] = {}
    FOLDS: ClassVar[bool] = True
    """Whether constant operands may turn the op into a constant."""
    REPEATS: ClassVar[bool] = True
    """Whether equal operands give equal results, so that the op may be merged, moved or copied."""

    traits = traits_def(NoMemoryEffect(), HasCanonicalPatterns())

    def shape_rule(self, check: Check) -> Spec | list[Spec]:
        """The result's type, or a list for an op with several results."""
        raise NotImplementedError

    def evaluate(self, *arrays: Any) -> Any:
        """The NumPy meaning: an array, or a list of them. It never writes to its arguments."""
        raise NotImplementedError

    def evaluate_symbolically(self, *arrays: Any) -> Any:
        """`evaluate` on object arrays of dims, for ops that take part in shape arithmetic."""
        return None

    def evaluate_regions(self, run_block: RunBlock, *arrays: Array) -> list[Array]:
        """What an op with regions defines in place of `evaluate`."""
        raise NotImplementedError

    def infer(self, check: Check | None = None) -> list[Spec]:
        specs = self.shape_rule(check or Check(self))
        return specs if isinstance(specs, list) else [specs]

    def run(self, arrays: Sequence[Array]) -> list[Array]:
        """`evaluate`, with each result as an array of its element type."""
        values = self.evaluate(*arrays)
        results = values if isinstance(values, list) else [values]
        return [
            np.asarray(value, dtype_of(result))
            for value, result in zip(results, self.results, strict=True)
        ]

    def requirements(self) -> list[Requirement]:
        """Verifies the op, and gives the conditions that depend on the sizes."""
        check = Check(self)
        specs = self.infer(check)
        check.that(len(specs) == len(self.results), f"gives {len(specs)} results")
        for inferred, result in zip(specs, self.results, strict=True):
            declared = spec_of(result)
            if declared == inferred:
                continue
            problem = f"gives {inferred}, not the declared {declared}"
            check.that(declared.dtype == inferred.dtype, problem)
            check.that(len(declared.dims) == len(inferred.dims), problem)
            for stated, actual in zip(declared.dims, inferred.dims, strict=True):
                if is_named(stated) and (is_named(actual) or not symbol_name(stated)):
                    check.equal(actual, stated, problem)
        return check.requirements()

    def verify_(self) -> None:
        try:
            for value in (*self.operands, *self.results):
                verify_encoding(value.type)
            self.requirements()
        except ShapeError:
            raise
        except TenonError as error:
            raise ShapeError(self.name, str(error)) from None

    @classmethod
    def wrap_properties(cls, values: Mapping[str, Any]) -> dict[str, Attribute]:
        return {name: cls.PLAIN_PROPERTIES[name].codec.wrap(v) for name, v in values.items()}

    def plain_properties(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.PLAIN_PROPERTIES}

    def print(self, printer: Printer) -> None:
        if self.operands:
            printer.print_string(" ")
            printer.print_list(self.operands, printer.print_operand)
        for name, definition in self.PLAIN_PROPERTIES.items():
            if self.properties[name] != definition.default_value:
                printer.print_string(f" {name} = ")
                definition.codec.print(printer, getattr(self, name))
        printer.print_regions(self.regions)
        printer.print_op_attributes(self.attributes)
        printer.print_string(" : ")
        printer.print_function_type(self.operand_types, self.result_types)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        position = parser.pos
        operands = parser.parse_optional_undelimited_comma_separated_list(
            parser.parse_optional_unresolved_operand, parser.parse_unresolved_operand
        )
        values: dict[str, Any] = {}
        while (name := parser.parse_optional_identifier()) is not None:
            if name not in cls.PLAIN_PROPERTIES:
                parser.raise_error(f"{cls.name} has no property '{name}'")
            parser.parse_punctuation("=")
            values[name] = cls.PLAIN_PROPERTIES[name].codec.parse(parser)
        regions: list[Region] = parser.parse_region_list()
        attributes = parser.parse_optional_attr_dict()
        parser.parse_punctuation(":")
        signature: FunctionType = parser.parse_function_type()
        return cls.create(
            operands=parser.resolve_operands(operands or (), signature.inputs.data, position),
            result_types=signature.outputs.data,
            properties=cls.wrap_properties(values),
            attributes=attributes,
            regions=regions,
        )


class RearrangingOp(TensorOp):
    """An op that only moves the elements of its first operand, whatever they are."""

    def evaluate_symbolically(self, data: Array, *others: Array) -> Any:
        return None if any(o.dtype == object for o in others) else self.evaluate(data, *others)


OpT = TypeVar("OpT", bound=TensorOp)

DEFINED_OPS: list[type[TensorOp]] = []


def tensor_op(cls: type[OpT]) -> type[OpT]:
    """`irdl_op_definition`, which also makes properties read as plain values and lists the op."""
    irdl_op_definition(cls)
    plain = {
        name: definition
        for name, definition in cls.get_irdl_definition().properties.items()
        if isinstance(definition, PlainPropertyDef)
    }
    cls.PLAIN_PROPERTIES = plain
    for name, definition in plain.items():
        setattr(cls, name, _plain_accessor(name, definition.codec.unwrap))
    DEFINED_OPS.append(cls)
    return cls


def _plain_accessor(name: str, unwrap: Callable[[Attribute], Any]) -> property:
    return property(lambda op: unwrap(op.properties[name]))


def inputs_of(op: Operation) -> Sequence[SSAValue]:
    """The op's operands, then the outer values that its regions read."""
    if not op.regions:
        return tuple(op.operands)
    inner_ops = list(op.walk())[1:]
    inside = {*inner_ops, *op.walk_blocks()}
    read = (value for inner in inner_ops for value in inner.operands if value.owner not in inside)
    return (*op.operands, *dict.fromkeys(read))
